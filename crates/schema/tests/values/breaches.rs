use serde_json::{Map, Value, json};
use shakedown_model::{Fact, Response};
use shakedown_schema::{Direction, SchemaError, Validator};

use crate::{Subject, catalogue, optional, validator};

fn holds(fact: &Fact, body: &Value) -> bool {
    fact.holds_of(&Response::new(200, vec![], body.to_string()))
}

#[track_caller]
fn check(schema: Value, body: Value, expected: &[(&str, &str)]) {
    let breaches = validator(&schema, Direction::Response).breaches(&body);
    let found: Vec<_> =
        breaches.iter().map(|breach| (&*breach.cause, breach.fact.to_string())).collect();
    let expected: Vec<_> =
        expected.iter().map(|(cause, fact)| (*cause, fact.to_string())).collect();
    assert_eq!(found, expected);
    assert!(breaches.iter().all(|breach| holds(&breach.fact, &body)));
}

#[test]
fn a_cause_is_free_of_indices_and_map_keys() {
    let item = json!({"required": ["id"], "properties": {"price": {"type": "integer"}, "properties": {"maximum": 1}}});
    check(
        json!({"properties": {"items": {"items": item}}}),
        json!({"items": [{"id": 1, "price": "1"}, {"id": 2, "price": "2", "properties": 2}]}),
        &[
            ("/items/*/price type", "/items/*/price is a string"),
            ("/items/*/properties maximum", "/items/*/properties is above 1"),
        ],
    );
    check(
        json!({"properties": {"n": true}, "additionalProperties": {"anyOf": [{"$ref": "#/$defs/Item"}, {"type": "null"}]}, "$defs": {"Item": {"type": "object", "allOf": [item]}}}),
        json!({"price": {"id": 1, "price": 1.5}, "k2": {}}),
        &[("/*/price type", "/price/price is a fraction"), ("/* required id", "/k2 lacks \"id\"")],
    );
    check(
        json!({"additionalProperties": false}),
        json!({"k1": 1}),
        &[("additionalProperties", "the body has \"k1\"")],
    );
}

#[test]
fn a_failed_choice_is_explained_by_its_nearest_branch() {
    check(
        catalogue::tile(),
        json!({"shape": "Square", "radius": 1}),
        &[("required side", "the body lacks \"side\"")],
    );
    let nullable = json!({"anyOf": [{"type": "string", "enum": ["ebb"]}, {"type": "null"}]});
    check(nullable.clone(), json!(1), &[("type", "the body is a number")]);
    check(nullable, json!("null"), &[("enum", "the body is \"null\"")]);
}

#[test]
fn doubtful_answers_are_no_breach() {
    check(json!({"oneOf": [{"type": "object"}, {"required": ["a"]}]}), json!({"a": 1}), &[]);
    check(json!({"items": {"format": "email"}}), json!(["nobody"]), &[]);
    check(json!({"format": "int32"}), json!(1_i64 << 40), &[]);
    check(json!({"pattern": r"^\w+$"}), json!("café"), &[]);
    check(json!({"multipleOf": 0.01}), json!(19.99), &[]);
    check(
        json!({"patternProperties": {"((": true}, "additionalProperties": false}),
        json!({"a": 1}),
        &[],
    );
    check(
        json!({"format": "date"}),
        json!("2023-02-30"),
        &[("format", "the body is \"2023-02-30\"")],
    );
    check(
        json!({"pattern": r"^[\w-.]+$"}),
        json!("a b"),
        &[("pattern", r"the body does not match ^[0-9A-Za-z_\-\.]+$")],
    );
}

#[test]
fn each_direction_excuses_its_own_members() {
    let (sent, answered) =
        (json!({"colour": "red", "pin": "1"}), json!({"colour": "red", "serial": 1}));
    let request = validator(&catalogue::bike(), Direction::Request);
    assert!(request.is_valid(&sent) && !request.is_valid(&answered));
    check(catalogue::bike(), answered, &[]);
    check(catalogue::bike(), sent, &[("required serial", "the body lacks \"serial\"")]);
}

#[test]
fn a_fact_tells_a_broken_body_from_conforming_ones() {
    let mut tiles = catalogue::tile();
    tiles["items"] = json!({"oneOf": tiles.as_object_mut().unwrap().remove("oneOf")});
    for (schema, exact) in [(catalogue::pet(), true), (catalogue::folder(), true), (tiles, false)] {
        let mut subject = Subject::new(&schema);
        let judge = validator(&schema, Direction::Response);
        let sound = subject.sample(40, &optional(0.6));
        let mut facts = 0;
        for original in &sound {
            let mut broken = original.clone();
            subject.shapes.violate(subject.id, &mut broken, false, &mut subject.rng);
            for breach in judge.breaches(&broken) {
                facts += 1;
                assert!(holds(&breach.fact, &broken), "{breach:?}");
                // No fact can say "a square that lacks its side"; it can only point at the item.
                let others = if exact { &sound[..] } else { &[] };
                assert!(!others.iter().any(|body| holds(&breach.fact, body)), "{breach:?}");
                let general = exact || ["type", "/* type"].contains(&&*breach.cause);
                assert!(general || !breach.fact.to_string().contains('*'), "{breach:?}");
            }
        }
        assert!(facts > 20, "{facts}");
    }
}

#[test]
fn breaches_are_few() {
    let names: Vec<String> = (0..50).map(|n| format!("m{n}")).collect();
    assert_eq!(
        validator(&json!({"required": names}), Direction::Response).breaches(&json!({})).len(),
        10
    );
}

#[test]
fn a_broken_schema_is_an_error() {
    let error = |schema| Validator::new(&schema, &Map::new(), Direction::Response).unwrap_err();
    assert!(matches!(error(json!({"$ref": "#/$defs/Gone"})), SchemaError::Undefined { .. }));
    assert!(
        matches!(error(json!({"minimum": "1"})), SchemaError::Malformed { at, .. } if at == "#/minimum")
    );
}
