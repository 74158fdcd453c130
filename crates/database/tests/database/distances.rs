use serde_json::{Value, json};
use shakedown_model::row::Engine;

use crate::{miss, shop, statement, survey};

#[test]
fn a_nearer_value_scores_higher_and_the_row_names_the_one_that_matches() {
    let shop = shop();
    for (text, far, near, wanted) in [
        ("select * from pet where age = ?", json!(900), json!(11), json!(9)),
        ("select * from pet where age > ?", json!(900), json!(11), json!(8)),
        ("select * from pet where age between ? and 1000", json!(900), json!(11), json!(9)),
        (
            "select * from pet p where p.name in ('?', ?)",
            json!("Quartz"),
            json!("Rez"),
            json!("Rex"),
        ),
        (
            "select 1 from pet p join owner o on o.id = p.owner_id where o.name = ?",
            json!("Quartz"),
            json!("Adz"),
            json!("Ada"),
        ),
        (
            "select 1 from owner where id in (select owner_id from pet where age = ?)",
            json!(900),
            json!(11),
            json!(9),
        ),
        (
            "select id from visit where day is null union select id from pet where age = ?",
            json!(900),
            json!(11),
            json!(9),
        ),
        (
            "update pet set name = 'a' where age = ? and name is not null",
            json!(900),
            json!(11),
            json!(9),
        ),
    ] {
        let [far, close] =
            [far, near.clone()].map(|own| miss(&shop, &statement(&shop, text, json!([own])), &[]));
        assert!(far.score <= close.score && close.score < 0.99, "{text}: {far:?} {close:?}");
        assert!(
            close.wishes.iter().any(|own| (&own.had, &own.wanted) == (&near, &wanted)),
            "{text}: {close:?}"
        );
    }
    let score = |age: i32| {
        miss(&shop, &statement(&shop, "select * from pet where age = ?", json!([age])), &[]).score
    };
    assert!(score(900) < score(50) && score(50) < score(10));
}

#[test]
fn a_like_pattern_wishes_for_the_stored_text() {
    let shop = shop();
    let found =
        miss(&shop, &statement(&shop, "select * from pet where name like ?", json!(["%zz%"])), &[]);
    assert_eq!((&found.wishes[0].had, &found.wishes[0].wanted), (&json!("zz"), &json!("Rex")));
}

#[test]
fn what_cannot_be_parsed_is_known_as_such() {
    let shop = shop();
    let deep = format!("select {}1{}", "(".repeat(5000), ")".repeat(5000));
    for text in ["select from where", "sél'ect", "", &deep] {
        let statement = statement(&shop, text, json!([]));
        assert!(
            !shop.meaning(&statement).is_parsed && miss(&shop, &statement, &[]).wishes.is_empty()
        );
    }
}

#[test]
fn a_mongodb_filter_is_held_against_nested_fields_and_arrays() {
    let documents =
        json!({"pets": [{"_id": 1, "tags": ["old"], "size": {"kg": {"$numberInt": "9"}}}]});
    let shop = survey(Engine::Mongodb, json!({}), documents);
    let filter = json!({"tags": {"$in": ["new"]}, "size.kg": {"$gt": 40}});
    let found = miss(&shop, &statement(&shop, "find pets", json!([{"filter": filter}])), &[]);
    assert_eq!(Value::from_iter(found.wishes.into_iter().map(|own| own.wanted)), json!(["old", 8]));
}
