use std::sync::Arc;

use rand::SeedableRng;
use serde_json::{Value, json};
use shakedown_database::Feeder;
use shakedown_model::Row;
use shakedown_schema::Rng;

use crate::{miss, shop, statement};

fn feeder() -> Feeder {
    let mut feeder = Feeder::default();
    feeder.surveys.push(Arc::new(shop()));
    feeder
}

fn fed(feeder: &mut Feeder, text: &str, values: Value, rng: &mut Rng) -> Vec<Row> {
    let statement = statement(&feeder.surveys[0], text, values);
    let rows =
        feeder.feed(&statement, &[], &|_| false, rng).unwrap_or_else(|| panic!("{text}")).rows;
    let found = miss(&feeder.surveys[0], &statement, &rows);
    assert!(found.score >= 0.99 && found.wishes.is_empty(), "{text}: {rows:?}");
    rows
}

fn assert_valid(rows: &[Row]) {
    for (index, row) in rows.iter().enumerate() {
        let (number, text) = (
            |name: &str| row.values[name].as_i64().unwrap(),
            |name: &str| row.values[name].as_str().unwrap(),
        );
        let has_parent = |table: &str| {
            let id = &row.values[&format!("{table}_id")];
            id == 1 || rows[..index].iter().any(|own| own.table == table && own.values["id"] == *id)
        };
        let is_valid = match row.table.as_str() {
            "owner" => text("name") != "Ada" && text("name").chars().count() <= 12,
            "pet" => has_parent("owner") && (3..=30).contains(&number("age")),
            _ => {
                has_parent("pet")
                    && (7100..=7102).contains(&number("fee"))
                    && text("code").starts_with("VX-")
                    && text("code").chars().count() <= 6
                    && ["jab", "trim"].contains(&text("kind"))
            }
        };
        assert!(is_valid, "{row} in {rows:?}");
    }
}

#[test]
fn rows_match_their_query_and_keep_to_keys_checks_and_entities() {
    let (mut feeder, rng) = (feeder(), &mut Rng::seed_from_u64(1));
    for (text, values) in [
        ("select * from visit", json!([])),
        ("select * from pet where name like ? and age > ?", json!(["Bo_%", 28])),
        (
            "select * from visit v join pet p on p.id = v.pet_id, owner o \
          where o.id = p.owner_id and o.name = ? and p.age between 20 and 21 and v.day is null",
            json!(["Kim"]),
        ),
        (
            "select * from owner o where name = 'Ada' and exists (select 1 from pet where owner_id = o.id and age = ?)",
            json!([4]),
        ),
    ] {
        (0..20).for_each(|_| assert_valid(&fed(&mut feeder, text, values.clone(), rng)));
    }
}

#[test]
fn varied_rows_stay_valid_and_spoilt_ones_say_what_they_break() {
    let (mut feeder, rng) = (feeder(), &mut Rng::seed_from_u64(2));
    let first = fed(
        &mut feeder,
        "select * from visit v join pet p on p.id = v.pet_id where p.age = 5",
        json!([]),
        rng,
    );
    let varied = Vec::from_iter((0..200).filter_map(|_| feeder.vary(&first, 0.0, rng)));
    assert!(varied.len() > 150 && varied.iter().any(|rows| rows.len() > first.len()));
    varied.iter().for_each(|rows| assert_valid(rows));
    let spoilt = (0..20).find_map(|_| feeder.spoil(&first, rng)).unwrap();
    let broken = spoilt.iter().find(|row| row.breaks.is_some()).unwrap();
    assert!(broken.values["age"].as_i64().is_none_or(|age| !(3..=30).contains(&age)));
    assert!(broken.breaks.as_ref().unwrap().starts_with("pet.age is "));
}

#[test]
fn a_value_that_no_row_can_hold_gives_way_and_a_read_only_database_gets_nothing() {
    let (mut feeder, rng) = (feeder(), &mut Rng::seed_from_u64(3));
    let query = statement(&feeder.surveys[0], "select * from visit where fee = ?", json!([5]));
    let food = feeder.feed(&query, &[], &|own| *own == 5, rng).unwrap();
    assert_eq!(food.wishes[0].wanted, food.rows.last().unwrap().values["fee"]);
    feeder.surveys[0].set_writable(false);
    assert!(feeder.feed(&query, &[], &|own| *own == 5, rng).is_none());
}
