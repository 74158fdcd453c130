use std::collections::BTreeSet;

use serde_json::{Value, json};
use shakedown_model::pointer;
use shakedown_schema::Style;

use crate::{Subject, catalogue, optional};

fn distinct(values: &[Value], at: &str) -> usize {
    let found = values.iter().flat_map(|value| pointer::select(value, at));
    found.map(Value::to_string).collect::<BTreeSet<_>>().len()
}

#[test]
fn every_member_and_enum_value_shows_up() {
    let mut pet = Subject::new(&catalogue::pet());
    let minimal = pet.generate(&optional(0.0));
    assert_eq!(minimal.as_object().unwrap().keys().collect::<Vec<_>>(), ["name", "photos"]);
    assert_eq!(pet.generate(&optional(1.0)).as_object().unwrap().len(), 7);
    for values in [pet.sample(100, &optional(0.5)), pet.lineage(minimal, 600, 0.5)] {
        assert_eq!(distinct(&values, "/status"), 3);
        for at in ["/id", "/chip", "/weight", "/photos/1", "/owner/email", "/owner/adult"] {
            assert!(distinct(&values, at) > 1, "{at}");
        }
        assert!(values[50..].iter().any(|value| value.get("chip").is_none()));
    }
}

#[test]
fn every_branch_shows_up() {
    let mut tile = Subject::new(&catalogue::tile());
    let generated = tile.sample(30, &optional(0.0));
    let mutated = tile.lineage(generated[0].clone(), 100, 0.5);
    assert_eq!((distinct(&generated, "/shape"), distinct(&mutated, "/shape")), (2, 2));

    let conditional =
        catalogue::all().into_iter().find(|schema| schema["required"] == json!(["kind"]));
    assert_eq!(
        distinct(&Subject::new(&conditional.unwrap()).sample(200, &optional(0.0)), "/kind"),
        12
    );
}

#[test]
fn recursion_goes_some_way_and_stops() {
    let values = Subject::new(&catalogue::folder()).sample(30, &optional(1.0));
    assert!(distinct(&values, "/folders/*/parent/label") > 0);
    assert!(values.iter().all(|value| value.to_string().len() < 20_000));
}

#[test]
fn a_mutation_changes_the_value_and_focus_shortens_its_steps() {
    let mut pet = Subject::new(&catalogue::pet());
    let start = pet.generate(&optional(0.5));
    assert!(pet.lineage(start, 200, 0.5).windows(2).all(|pair| pair[0] != pair[1]));

    let longest = |focus| {
        let values = Subject::new(&json!({"type": "integer"})).lineage(json!(0), 200, focus);
        values
            .windows(2)
            .map(|pair| pair[0].as_i64().unwrap().abs_diff(pair[1].as_i64().unwrap()))
            .max()
    };
    assert_eq!(longest(1.0), Some(256));
    assert!(longest(0.0) > Some(1 << 24));
}

#[test]
fn boundaries_reach_the_edges() {
    let cases = [
        (json!({"type": "integer", "minimum": -7, "maximum": 900}), json!([-7, -1, 0, 900])),
        (json!({"type": "integer"}), json!([i64::MIN, i64::MAX, i32::MAX, 2147483648_i64])),
        (json!({"type": "number"}), json!([f64::MAX, 0])),
        (json!({"type": ["string", "null"]}), json!(["", "null", "a\0b", "🦀", null])),
        (json!({"type": "string", "maxLength": 3}), json!(["aaa"])),
        (
            json!({"type": "string", "format": "date"}),
            json!(["0001-01-01", "9999-12-31", "2024-02-29"]),
        ),
        (json!({"type": "array", "items": {"const": 1}, "maxItems": 4}), json!([[], [1, 1, 1, 1]])),
    ];
    for (schema, edges) in cases {
        let values = Subject::new(&schema).boundaries(600);
        for edge in edges.as_array().unwrap() {
            assert!(values.contains(edge), "{schema} never gave {edge}");
        }
    }
}

#[test]
fn names_guide_unconstrained_values() {
    let cases = [
        ("contactEmail", r"^\w+@mail\.invalid$"),
        ("avatar_urls", r"^https?://\w+\.invalid/"),
        ("created_at", r"^\d{4}-\d\d-\d\dT.*Z$"),
        ("birthDate", r"^\d{4}-\d\d-\d\d$"),
        ("currency_code", "^[A-Z]{3}$"),
        ("newPassword", r"^[A-Z][a-z]\d\W.{8,}$"),
        ("offset", "^0$"),
        ("title", "^[a-z0-9]{3,10}$"),
    ];
    for (name, expected) in cases {
        let value = Subject::new(&json!({"type": "string"}))
            .generate(&Style { name: name.into(), ..optional(0.0) });
        assert!(
            regex::Regex::new(expected).unwrap().is_match(value.as_str().unwrap()),
            "{name}: {value}"
        );
    }
    let untyped = Subject::new(&json!(true)).sample(100, &optional(0.5));
    assert!((51..100).contains(&untyped.iter().filter(|value| value.is_object()).count()));
}
