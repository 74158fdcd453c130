use std::collections::BTreeSet;

use serde_json::{Value, json};
use shakedown_schema::{Rule, Violation};

use crate::{Subject, catalogue, optional};

fn violations(schema: &Value, textual: bool, count: usize) -> Vec<(Value, Violation)> {
    let mut subject = Subject::new(schema);
    let mut values = subject.sample(count, &optional(0.8));
    let broken = values.drain(..).filter_map(|mut value| {
        let violation =
            subject.shapes.violate(subject.id, &mut value, textual, &mut subject.rng)?;
        // The validator knows no aliases of formats, such as `url`.
        let alias = violation.rule == Rule::Format
            && ["url", "iri", "idn-email", "time-delta"]
                .iter()
                .any(|name| schema["format"] == *name);
        assert!(
            !subject.validator.is_valid(&value) || (alias && !violation.definite),
            "{schema} takes {value}: {violation:?}"
        );
        Some((value, violation))
    });
    broken.collect()
}

fn definite_rules(schema: Value, textual: bool) -> BTreeSet<Rule> {
    let violations = violations(&schema, textual, 150).into_iter();
    violations
        .filter(|(_, violation)| violation.definite)
        .map(|(_, violation)| violation.rule)
        .collect()
}

#[test]
fn violations_are_invalid() {
    for schema in catalogue::all() {
        violations(&schema, true, 10);
        assert_eq!(
            violations(&schema, false, 20).is_empty(),
            schema == true || schema.get("not").is_some_and(|not| not["type"].is_array()),
            "{schema}"
        );
    }
}

#[test]
fn every_rule_is_broken_and_one_at_a_time() {
    let violations = violations(&catalogue::pet(), false, 400);
    let rules: BTreeSet<Rule> = violations.iter().map(|(_, violation)| violation.rule).collect();
    assert_eq!(rules, Rule::ALL.into());
    let validator = Subject::new(&catalogue::pet()).validator;
    for (value, violation) in violations {
        // A value of another type is also outside an enum, and a fraction no multiple of 5.
        let breaches = validator.breaches(&value);
        assert!(
            breaches.len() == 1 || matches!(violation.rule, Rule::Type | Rule::Null),
            "{violation:?}: {breaches:?}"
        );
        assert_eq!(value.pointer(&violation.pointer).is_none(), violation.rule == Rule::Required);
    }
}

#[test]
fn a_description_names_the_value_and_the_bound() {
    let violations = violations(&json!({"type": "integer", "minimum": 0}), true, 20);
    let (value, violation) =
        violations.iter().find(|(_, violation)| violation.rule == Rule::Minimum).unwrap();
    assert_eq!(
        (value, &*violation.description, violation.definite),
        (&json!(-1), "is -1, below the minimum 0", true)
    );
}

#[test]
fn plain_text_cannot_be_invalid() {
    assert_eq!(violations(&json!({"type": "string"}), true, 20), []);
    assert_eq!(violations(&json!({"type": ["integer", "string"], "minimum": 1}), true, 20), []);
}

#[test]
fn what_servers_coerce_is_not_definite() {
    let member = |schema: Value, required: &[&str]| json!({"required": required, "properties": {"a": schema}, "additionalProperties": false});
    let text = json!({"type": "string"});
    assert_eq!(
        definite_rules(member(text.clone(), &["a"]), false),
        [Rule::Type, Rule::Null, Rule::Required].into()
    );
    assert_eq!(definite_rules(member(text.clone(), &[]), false), [Rule::Type].into());
    assert_eq!(
        definite_rules(member(json!({"type": "string", "default": "x"}), &["a"]), false),
        [Rule::Type].into()
    );
    assert_eq!(definite_rules(json!({"type": "string", "format": "email"}), true), [].into());
    assert_eq!(definite_rules(json!({"type": "boolean"}), true), [].into());
    assert_eq!(
        definite_rules(json!({"anyOf": [{"type": "integer", "minimum": 5}, text]}), false),
        [].into()
    );
    assert_eq!(
        definite_rules(json!({"properties": {"limit": {"type": "integer", "maximum": 50}}}), true),
        [Rule::Type].into()
    );
    assert!(definite_rules(catalogue::tile(), false).contains(&Rule::Required));
    for (value, violation) in violations(&json!({"type": "integer"}), false, 100) {
        assert_eq!(violation.definite, value.is_object() || value == "no such thing", "{value}");
    }
}
