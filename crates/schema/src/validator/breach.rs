//! Turns validation errors into facts that a finding can assert.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use serde_json::Value;
use shakedown_model::{Fact, JsonFact, JsonType, pointer, text};

use crate::pattern::Pattern;

const MOST_BREACHES: usize = 10;
/// A long list tends to repeat its first errors.
const MOST_ERRORS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    /// The place as a pattern: array indices are `*`, and the keys of maps stay.
    pub at: String,
    /// A key for merging that is free of data, such as `/items/*/price type`: array indices and the
    /// keys of maps are `*`.
    pub cause: String,
    /// Holds of this body, and as far as a fact can say so, of no body that conforms.
    pub fact: Fact,
    /// May hold the target's text: make it inert before showing it.
    pub message: String,
}

/// How far an error speaks for the whole schema.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Scope {
    Whole,
    /// It comes from the only branch that takes this type, so other types may be valid there.
    Typed,
    /// It comes from one of several branches, which other items of the same array need not follow.
    Branch,
}

pub(super) fn explain<'a>(
    errors: impl Iterator<Item = ValidationError<'a>>,
    root: &Value,
) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for error in errors.take(MOST_ERRORS) {
        collect(&error, Scope::Whole, root, &mut breaches);
    }
    breaches
}

fn collect(error: &ValidationError, scope: Scope, root: &Value, breaches: &mut Vec<Breach>) {
    if breaches.len() >= MOST_BREACHES {
        return;
    }
    let place = error.instance_path().as_str();
    if let Kind::AnyOf { context } | Kind::OneOfNotValid { context } = error.kind() {
        let typed: Vec<_> = context.iter().filter(|branch| !rejects_type(branch, place)).collect();
        let own = if typed.len() > 1 { Scope::Branch } else { Scope::Typed };
        if let Some(best) = typed.into_iter().min_by_key(|branch| distance(branch, place)) {
            let scope = if own > scope { own } else { scope };
            return best.iter().for_each(|inner| collect(inner, scope, root, breaches));
        }
    }
    let Some(value) = root.pointer(place) else { return };
    let (rule, fact, expectation) = describe(error.kind(), value, scope);
    let at = pointer::generalize(root, place);
    let cause = format!("{} {rule}", data_free(error, root)).trim_start().to_owned();
    if breaches.iter().any(|known| known.cause == cause) {
        return;
    }
    let path = error.evaluation_path().as_str();
    let positional = ["/prefixItems/", "/then/", "/else/"].iter().any(|step| path.contains(step));
    let is = fact.filter(|fact| fact.holds(value));
    let exact = scope == Scope::Branch || positional;
    let fact = Fact::Json {
        at: if exact { place.to_owned() } else { at.clone() },
        is: is.unwrap_or_else(|| JsonFact::Equal(value.clone())),
    };
    breaches.push(Breach { at, cause, message: format!("{fact}, but {expectation}"), fact });
}

/// Whether a branch has no use for a value of this type at all.
fn rejects_type(branch: &[ValidationError], place: &str) -> bool {
    branch.iter().filter(|error| error.instance_path().as_str() == place).any(|error| {
        match error.kind() {
            Kind::Type { .. } | Kind::FalseSchema => true,
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                context.iter().all(|inner| rejects_type(inner, place))
            }
            _ => false,
        }
    })
}

/// How far a value is from a branch. A wrong tag says most, then members that are missing or too many.
fn distance(branch: &[ValidationError], place: &str) -> (usize, usize, usize) {
    let (mut tags, mut members) = (0, 0);
    for error in branch {
        let below = error.instance_path().as_str().strip_prefix(place).unwrap_or_default();
        match (error.kind(), below.matches('/').count()) {
            (Kind::Constant { .. }, 1) => tags += 2,
            (Kind::Enum { options }, 1) => tags += if options.get(1).is_none() { 2 } else { 1 },
            (Kind::Required { .. } | Kind::AdditionalProperties { .. }, 0) => members += 1,
            _ => {}
        }
    }
    (tags, members, branch.len())
}

/// The place of an error, with only the keys that the schema names.
fn data_free(error: &ValidationError, root: &Value) -> String {
    let mut steps = pointer::keys(error.evaluation_path().as_str());
    let mut named = Vec::new();
    while let Some(keyword) = steps.next() {
        match keyword.as_str() {
            "properties" => named.push(steps.next()),
            "additionalProperties" | "unevaluatedProperties" => named.push(None),
            "patternProperties" => named.push(steps.next().and(None)),
            "dependentSchemas" => drop(steps.next()),
            _ => {}
        }
    }
    let mut named = named.into_iter();
    let (mut current, mut place) = (Some(root), String::new());
    for key in pointer::keys(error.instance_path().as_str()) {
        let name = if current.is_some_and(Value::is_array) { None } else { named.next().flatten() };
        place = pointer::child(&place, name.as_deref().unwrap_or("*"));
        current = current.and_then(|value| value.pointer(&pointer::child("", &key)));
    }
    place
}

/// The rule's name, the fact if there is a better one than the value itself, and what was expected.
fn describe(kind: &Kind, value: &Value, scope: Scope) -> (String, Option<JsonFact>, String) {
    let of_type = JsonFact::OfType(JsonType::of(value));
    let shown = |value: &Value| text::clip(&value.to_string(), 120).into_owned();
    let mut rule = kind.keyword().to_owned();
    let (fact, expectation) = match kind {
        Kind::Type { kind } => {
            let names: Vec<String> = match kind {
                TypeKind::Single(one) => vec![one.to_string()],
                TypeKind::Multiple(set) => set.iter().map(|one| one.to_string()).collect(),
            };
            let fraction = value.is_number() && names.iter().any(|name| name == "integer");
            let fact = if fraction { JsonFact::OfType(JsonType::Fraction) } else { of_type };
            (Some(fact), format!("its type must be {}", names.join(" or ")))
        }
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => {
            rule = "type".into();
            let fraction = JsonFact::OfType(JsonType::Fraction);
            (
                Some(if fraction.holds(value) { fraction } else { of_type }),
                "no alternative has that type".into(),
            )
        }
        Kind::FalseSchema => (Some(of_type), "no value is allowed there".into()),
        Kind::Required { property } => {
            let name = pointer::plain(property);
            rule = format!("required {name}");
            (Some(JsonFact::Without(name)), "that member is required".into())
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => (
            unexpected.first().cloned().map(JsonFact::With),
            "the schema allows no such member".into(),
        ),
        Kind::PropertyNames { error } => (
            error.instance().as_str().map(|key| JsonFact::With(key.into())),
            "the schema allows no such name".into(),
        ),
        Kind::Enum { options } => {
            let outside = options.as_array().filter(|_| scope == Scope::Whole).cloned();
            (outside.map(JsonFact::Outside), "the schema lists the allowed values".into())
        }
        Kind::Constant { expected_value } => {
            let outside = JsonFact::Outside(vec![Value::clone(expected_value)]);
            (
                (scope == Scope::Whole).then_some(outside),
                format!("it must be {}", shown(expected_value)),
            )
        }
        Kind::Minimum { limit } => {
            (limit.as_f64().map(JsonFact::Below), format!("the minimum is {limit}"))
        }
        Kind::Maximum { limit } => {
            (limit.as_f64().map(JsonFact::Above), format!("the maximum is {limit}"))
        }
        Kind::ExclusiveMinimum { limit } => {
            (limit.as_f64().map(JsonFact::Below), format!("it must be above {limit}"))
        }
        Kind::ExclusiveMaximum { limit } => {
            (limit.as_f64().map(JsonFact::Above), format!("it must be below {limit}"))
        }
        Kind::MinLength { limit } | Kind::MinItems { limit } => {
            (Some(JsonFact::Shorter(*limit as usize)), format!("the least length is {limit}"))
        }
        Kind::MaxLength { limit } | Kind::MaxItems { limit } => {
            (Some(JsonFact::Longer(*limit as usize)), format!("the greatest length is {limit}"))
        }
        Kind::Custom { message: source, .. } => {
            rule = "pattern".into();
            let portable = Pattern::new(source).portable().map(str::to_owned);
            (
                portable.map(JsonFact::NotMatching),
                format!("the schema has the pattern {}", text::clip(source, 80)),
            )
        }
        Kind::Format { format } => {
            (outline(format).map(JsonFact::NotMatching), format!("its format must be {format}"))
        }
        Kind::MultipleOf { multiple_of } => {
            (None, format!("it must be a multiple of {multiple_of}"))
        }
        Kind::UniqueItems => (None, "its items must differ".into()),
        Kind::OneOfMultipleValid { .. } => (None, "it must match only one alternative".into()),
        _ => (None, format!("that breaks the schema's \"{rule}\"")),
    };
    (rule, fact, expectation)
}

/// A regular expression that every string of a format matches.
fn outline(format: &str) -> Option<String> {
    let date = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
    match format {
        "date" => Some(format!("^{date}$")),
        "date-time" => Some(format!(r"^{date}[Tt][0-9:]{{8}}(\.[0-9]+)?([Zz]|[+-][0-9:]{{5}})$")),
        "uuid" => Some("^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$".into()),
        _ => None,
    }
}
