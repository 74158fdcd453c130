use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};
use shakedown_model::{Fresh, JsonType};
use shakedown_schema::{Rng, Shapes, Style, of_format, of_pattern};

use crate::{Subject, catalogue, optional};

/// Checks that all the values which `make` gives for each schema of the catalogue are valid.
fn check(make: impl Fn(&mut Subject) -> Vec<Value>) {
    let mut failures = Vec::new();
    for schema in catalogue::all() {
        let mut subject = Subject::new(&schema);
        let values = make(&mut subject);
        let valid = |value: &&Value| {
            subject.validator.is_valid(value) && subject.shapes.admits(subject.id, value)
        };
        failures.extend(
            values.iter().find(|value| !valid(value)).map(|value| format!("{schema} gave {value}")),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn generated_values_are_valid() {
    let rough = Style { optional: 0.7, boundary: 0.5, examples: 0.5, name: "limit".into() };
    check(|subject| {
        let styles = [optional(0.0), optional(0.5), optional(1.0), rough.clone()];
        styles.iter().flat_map(|style| subject.sample(25, style)).collect()
    });
}

#[test]
fn boundary_values_are_valid() {
    check(|subject| subject.boundaries(50));
}

#[test]
fn mutated_values_stay_valid() {
    check(|subject| {
        let start = subject.generate(&optional(0.5));
        [subject.lineage(start.clone(), 50, 0.0), subject.lineage(start, 50, 1.0)].concat()
    });
}

#[test]
fn a_seed_decides_the_values() {
    for schema in [catalogue::pet(), catalogue::tile(), catalogue::folder()] {
        let run = || Subject::new(&schema).sample(10, &optional(0.5));
        assert_eq!(run(), run());
    }
}

#[test]
fn read_only_members_are_left_out_even_of_examples() {
    let values =
        Subject::new(&catalogue::bike()).sample(30, &Style { examples: 0.5, ..optional(1.0) });
    assert!(
        values.iter().all(|value| value.get("serial").is_none() && value["colour"].is_string())
    );
    assert!(values.contains(&json!({"colour": "teal", "pin": "0"})));
}

#[test]
fn hopeless_schemas_give_values_of_bounded_size() {
    let me = json!({"$ref": "#/$defs/A"});
    let huge = 4_000_000_000_u64;
    let schemas = [
        json!(false),
        json!({"type": "object", "required": ["a", "b", "c"], "additionalProperties": me}),
        json!({"type": "array", "minItems": huge, "items": me}),
        json!({"type": "array", "minItems": huge, "items": {"type": "string", "minLength": huge}}),
        json!({"type": "object", "minProperties": huge}),
        json!({"allOf": [me, me], "not": me}),
        json!({"type": "string", "pattern": "^((a{1000}){1000}){1000}$"}),
        json!({"type": "string", "pattern": "^(?=a)(a*)*\\1b$", "minLength": 60, "examples": ["a".repeat(70)]}),
        json!({"type": "integer", "minimum": 1e300, "maximum": -1e300, "multipleOf": 1e-300}),
        json!({"type": "integer", "multipleOf": 1e300, "minimum": 1}),
        json!({"type": "string", "minLength": 5, "maxLength": 2, "enum": []}),
        json!({"type": 3, "properties": [], "required": "a", "items": 1, "$ref": "#/nowhere", "pattern": "(("}),
    ];
    let mut rng = Rng::seed_from_u64(1);
    for schema in schemas {
        let mut shapes = Shapes::new(&Map::from_iter([("A".to_owned(), schema.clone())]));
        let id = shapes.compile(&me);
        let mut value = shapes.generate(id, &optional(1.0), &mut rng);
        shapes.mutate(id, &mut value, f64::NAN, &mut rng);
        shapes.violate(id, &mut value, false, &mut rng);
        for value in [value, shapes.boundary(id, &mut rng)] {
            assert!(value.to_string().len() < 2_000_000, "{schema}");
        }
    }
}

#[test]
fn a_value_too_large_to_build_is_small_and_one_that_can_be_built_is_whole() {
    let doubling = |levels: usize| {
        let level = |nth: usize| {
            let inner = json!({"$ref": format!("#/$defs/{}", nth + 1)});
            json!({"type": "object", "required": ["a", "b"], "properties": {"a": inner, "b": inner}})
        };
        let mut definitions = Map::from_iter((0..levels).map(|nth| (nth.to_string(), level(nth))));
        definitions.insert(levels.to_string(), json!({"type": "boolean"}));
        Subject::new(&json!({"$ref": "#/$defs/0", "$defs": definitions}))
    };
    let mut endless = doubling(40);
    let first = endless.generate(&optional(0.0));
    for value in [endless.boundaries(3), endless.lineage(first, 5, 0.5)].concat() {
        assert!(value.to_string().len() < 20_000);
    }
    let mut large = doubling(12);
    let value = large.generate(&optional(0.0));
    assert!(large.validator.is_valid(&value));
}

#[test]
fn patterns_mean_what_their_dialect_says() {
    let cases = [
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^\p{Alnum}+\z", "a1", "é"),
        (r"^\d$", "7", "٧"),
        (r"^\Qa.b\E$", "a.b", "axb"),
        (r"/^abc$/i", "ABC", "/abc/"),
        (r"/api/", "/api/x", "api"),
        (r"^[+-\d]$", "-", ","),
        (r"^[a-z&&[^b]]$", "a", "b"),
        (r"^(?=.*\d).+$", "a1", "ab"),
    ];
    for (pattern, good, bad) in cases {
        let subject = Subject::new(&json!({"pattern": pattern}));
        for (text, expected) in [(good, true), (bad, false)] {
            assert_eq!(
                subject.shapes.admits(subject.id, &json!(text)),
                expected,
                "{pattern} on {text}"
            );
            assert_eq!(subject.validator.is_valid(&json!(text)), expected, "{pattern} on {text}");
        }
    }
    let broken = Subject::new(&json!({"type": "string", "pattern": "([a-"}));
    assert!(broken.validator.is_valid(&json!("x")) && broken.shapes.admits(broken.id, &json!("x")));
    assert!(!broken.validator.is_valid(&json!(1)));
}

#[test]
fn formats_and_patterns_can_be_asked_for_by_name() {
    let mut rng = Rng::seed_from_u64(1);
    for format in catalogue::FORMATS.split(' ') {
        let text = of_format(format, &mut rng).unwrap();
        assert!(
            Subject::new(&json!({"format": format})).validator.is_valid(&json!(text)),
            "{format}"
        );
    }
    assert_eq!(of_format("cron", &mut rng).unwrap().split(' ').count(), 5);
    assert_eq!(of_format("nonesuch", &mut rng), None);
    assert_eq!(of_pattern(r"^a{3}\.b$", &mut rng).as_deref(), Some("aaa.b"));
    assert_eq!(of_pattern("((", &mut rng), None);
}

#[test]
fn fresh_recipes_give_valid_values() {
    let mut recipes = 0;
    for schema in catalogue::all() {
        let mut subject = Subject::new(&schema);
        let Some(recipe) = subject.shapes.fresh(subject.id, "") else { continue };
        recipes += 1;
        assert!(
            (0..30).all(|_| subject.validator.is_valid(&recipe.value(|| subject.rng.random()))),
            "{schema}"
        );
    }
    assert!(recipes > 15, "{recipes}");
    let fresh = |schema: Value, name| {
        let subject = Subject::new(&schema);
        subject.shapes.fresh(subject.id, name)
    };
    assert_eq!(fresh(json!({"format": "uuid"}), "id"), Some(Fresh::Uuid));
    assert!(
        matches!(fresh(json!({"type": "string"}), "userEmail"), Some(Fresh::Text { suffix, .. }) if suffix == "@mail.invalid")
    );
    assert_eq!(fresh(json!({"type": "integer", "minimum": 1, "maximum": 9}), "id"), None);
    assert_eq!(fresh(json!({"enum": ["a"]}), "id"), None);
}

#[test]
fn a_shape_answers_through_its_alternatives() {
    let subject = Subject::new(
        &json!({"anyOf": [{"$ref": "#/$defs/Key"}, {"type": "null"}], "default": null,
        "$defs": {"Key": {"type": "string", "format": "uuid", "examples": ["no uuid"]}}}),
    );
    let shape = subject.shapes.get(subject.id);
    assert_eq!((shape.format(), shape.title()), (Some("uuid"), Some("Key")));
    assert!(
        shape.allows(JsonType::String)
            && shape.allows(JsonType::Null)
            && !shape.allows(JsonType::Number)
    );
    assert!(!shape.is_untyped() && !shape.is_integer() && !shape.has_pattern());
    assert_eq!(shape.examples(), [Value::Null]);
}

#[test]
fn sites_cover_what_is_there_and_what_is_lacking() {
    let subject = Subject::new(&catalogue::folder());
    let sites = subject.shapes.sites(subject.id, &json!({"label": "a", "folders": [{"x/y": 1}]}));
    let seen: Vec<_> = sites
        .iter()
        .map(|site| (&*site.pointer, &*site.name, site.required, site.present))
        .collect();
    let expected = [
        ("", "", true, true),
        ("/label", "label", true, true),
        ("/folders", "folders", false, true),
        ("/folders/0", "folders", false, true),
        ("/folders/0/x~1y", "x/y", false, true),
        ("/folders/0/label", "label", true, false),
        ("/folders/0/parent", "parent", false, false),
        ("/folders/0/folders", "folders", false, false),
        ("/parent", "parent", false, false),
    ];
    assert_eq!(seen, expected);
    assert_eq!(subject.shapes.get(sites[3].shape).title(), Some("Folder"));
}
