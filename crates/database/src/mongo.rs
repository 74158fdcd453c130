//! Lowers a MongoDB command's filter to a pattern.

use serde_json::{Map, Value};

use crate::Catalog;
use crate::pattern::{Condition, Operator, Pattern, Term};

/// Objects with these keys are values, and not operators.
const WRAPPERS: [&str; 7] = ["$oid", "$date", "$number", "$binary", "$uuid", "$timestamp", "$ref"];

/// None for a command that looks for nothing.
pub fn pattern(catalog: &Catalog, text: &str, command: &Value) -> Option<Pattern> {
    let (name, collection) = text.split_once(' ')?;
    let filter = match name {
        "find" => &command["filter"],
        "count" | "distinct" | "findAndModify" | "findandmodify" => &command["query"],
        "update" => &command["updates"][0]["q"],
        "delete" => &command["deletes"][0]["q"],
        "aggregate" => &command["pipeline"][0]["$match"],
        _ => return None,
    };
    let tables = vec![catalog.table(None, collection)?];
    Some(Pattern { tables, condition: of_filter(filter, &[]), outer: Vec::new() })
}

fn of_filter(filter: &Value, at: &[String]) -> Condition {
    let member = |(key, value): (&String, &Value)| {
        let parts =
            || value.as_array().into_iter().flatten().map(|own| of_filter(own, at)).collect();
        match key.as_str() {
            "$and" => Condition::All(parts()),
            "$or" => Condition::Any(parts()),
            "$nor" => Condition::Any(parts()).negated(),
            _ if key.starts_with('$') => Condition::Unknown,
            _ => of_field(
                value,
                &Vec::from_iter(at.iter().cloned().chain(key.split('.').map(Into::into))),
            ),
        }
    };
    Condition::All(filter.as_object().into_iter().flatten().map(member).collect())
}

fn operators(value: &Value) -> Option<&Map<String, Value>> {
    let is_operator =
        |key: &String| key.starts_with('$') && !WRAPPERS.iter().any(|own| key.starts_with(own));
    value.as_object().filter(|members| members.keys().next().is_some_and(is_operator))
}

fn of_field(wanted: &Value, at: &[String]) -> Condition {
    let cell = || Term::Cell(0, at.to_vec());
    let compare = |operator, value: &Value| {
        Condition::Compare(cell(), operator, Term::Literal(value.clone()))
    };
    let Some(members) = operators(wanted) else {
        return if wanted.is_null() {
            Condition::Null(cell(), true)
        } else {
            compare(Operator::Equal, wanted)
        };
    };
    let regex = |pattern: &Value, options: &Value| {
        let flag = if options.as_str().is_some_and(|own| own.contains('i')) { "(?i)" } else { "" };
        Condition::matches(
            cell(),
            &format!("{flag}{}", unquoted(pattern.as_str().unwrap_or_default())),
        )
    };
    let member = |(key, value): (&String, &Value)| {
        let each = || value.as_array().into_iter().flatten().map(|own| of_field(own, at)).collect();
        // A negation also matches a document that lacks the field.
        let not =
            |own: Condition| Condition::Any(vec![own.negated(), Condition::Null(cell(), true)]);
        match key.as_str() {
            "$eq" => of_field(value, at),
            "$ne" if value.is_null() => Condition::Null(cell(), false),
            "$ne" | "$not" => not(of_field(value, at)),
            "$lt" => compare(Operator::Below, value),
            "$lte" => compare(Operator::AtMost, value),
            "$gt" => compare(Operator::Above, value),
            "$gte" => compare(Operator::AtLeast, value),
            "$in" => Condition::Any(each()),
            "$nin" => not(Condition::Any(each())),
            "$all" => Condition::All(each()),
            "$exists" => Condition::Null(cell(), *value == false || *value == 0),
            "$size" => Condition::Compare(
                Term::Length(cell().into()),
                Operator::Equal,
                Term::Literal(value.clone()),
            ),
            "$elemMatch" if operators(value).is_some() => of_field(value, at),
            "$elemMatch" => of_filter(value, at),
            "$regex" if value.is_string() => regex(value, &wanted["$options"]),
            "$regex" => of_field(value, at),
            "$regularExpression" => regex(&value["pattern"], &value["options"]),
            _ => Condition::Unknown,
        }
    };
    Condition::All(members.iter().map(member).collect())
}

/// Spring Data puts a request's text between `\Q` and `\E`.
fn unquoted(pattern: &str) -> String {
    let mut parts = pattern.split("\\Q");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let (text, rest) = part.split_once("\\E").unwrap_or((part, ""));
        done + &regex::escape(text) + rest
    })
}
