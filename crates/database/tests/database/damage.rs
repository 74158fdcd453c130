//! Statements and check constraints, damaged at random.

use std::sync::Arc;

use practice_damage::damaged;
use rand::SeedableRng;
use serde_json::json;
use shakedown_database::Feeder;
use shakedown_model::row::Engine;
use shakedown_schema::Rng;

use crate::{miss, shop, statement, survey};

/// Unoptimized, the parser's 50 levels need the stack of a main thread, which a run gives them.
fn as_on_the_main_thread(work: fn()) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_damaged_statement_is_measured_and_fed_or_passed_over() {
    as_on_the_main_thread(read_damaged_statements);
}

fn read_damaged_statements() {
    let statements = [
        "select * from visit v join pet p on p.id = v.pet_id where p.name like ? escape '!' and v.fee between ? and 7101",
        "select count(*) from pet where not (age + 1 > ? or lower(name) in ('a', ?)) union select 1 from owner",
        "with own as (select id from owner where name = $1) select * from pet where owner_id in (select id from own)",
        "update \"pet\" set age = age * 2 /* ? */ where exists (select 1 from visit where day < date '2020-02-29')",
    ];
    let (shop, rng) = (Arc::new(shop()), &mut Rng::seed_from_u64(1));
    let (mut feeder, mut fed, mut unparsed) = (Feeder::default(), 0, 0);
    feeder.surveys.push(shop.clone());
    for text in damaged(&statements, 1500) {
        let statement = statement(&shop, &text, json!(["Bo%", 7]));
        assert!((0.0..=1.0).contains(&miss(&shop, &statement, &[]).score), "{text}");
        unparsed += usize::from(!shop.meaning(&statement).is_parsed);
        fed += usize::from(feeder.feed(&statement, &[], &|_| false, rng).is_some());
    }
    assert!(fed > 100 && unparsed > 100, "{fed} fed, {unparsed} not parsed");
}

#[test]
fn rows_are_still_made_beside_a_damaged_check() {
    as_on_the_main_thread(read_damaged_checks);
}

fn read_damaged_checks() {
    let checks = [
        "CHECK (((size)::numeric >= 1.5) AND (size <= 90))",
        "((kind)::text = ANY ((ARRAY['a'::character varying, 'b'])::text[]))",
        "char_length(`kind`) between 2 and 4 or kind regexp '^x{2}$'",
    ];
    let (rng, mut fed) = (&mut Rng::seed_from_u64(1), 0);
    for check in damaged(&checks, 500) {
        let columns = json!([{"name": "size", "type": "integer", "bits": 32, "required": true},
                             {"name": "kind", "type": "text", "length": 9, "required": true}]);
        let schema = json!({"tables": [{"name": "box", "checks": [check], "columns": columns}]});
        let mut feeder = Feeder::default();
        feeder.surveys.push(survey(Engine::Postgresql, schema, json!({})).into());
        let query = statement(&feeder.surveys[0], "select * from box", json!([]));
        fed += usize::from(feeder.feed(&query, &[], &|_| false, rng).is_some());
    }
    assert!(fed > 400, "{fed}");
}
