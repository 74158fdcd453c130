//! Conditions on a record's name in LDAP, XPath and a document store. None stands for a syntax error.

use serde_json::Value;

/// A filter of the form `(&(key=value)...)`.
pub fn ldap(filter: &str, name: &str) -> Option<bool> {
    let terms = filter.strip_prefix("(&(")?.strip_suffix("))")?.split(")(");
    let holds = |term: &str| match term.split_once('=').filter(|_| !term.contains(['(', ')']))? {
        ("objectClass", class) => Some(matches!(class, "*" | "group")),
        ("cn", wanted) => Some(wanted == "*" || wanted == name),
        _ => Some(false),
    };
    all(terms.map(holds))
}

/// A predicate of comparisons that are joined by `and`.
pub fn xpath(predicate: &str, name: &str) -> Option<bool> {
    let value = |operand: &str| match operand {
        "@name" => Some(name.to_owned()),
        "count(/)" => Some("1".to_owned()),
        _ if operand.parse::<u32>().is_ok() => Some(operand.to_owned()),
        _ => {
            let text = operand.strip_prefix('\'')?.strip_suffix('\'')?;
            (!text.contains('\'')).then(|| text.to_owned())
        }
    };
    all(predicate.split(" and ").map(|term| {
        let (left, right) = term.split_once('=')?;
        let (left, equal) = left.strip_suffix('!').map_or((left, true), |left| (left, false));
        Some((value(left)? == value(right)?) == equal)
    }))
}

/// A value, or an object of operators.
pub fn document(wanted: &Value, name: &str) -> Option<bool> {
    let Some(operators) = wanted.as_object() else { return Some(wanted == name) };
    all(operators.iter().map(|(operator, operand)| match operator.as_str() {
        "$eq" => Some(operand == name),
        "$ne" => Some(operand != name),
        _ => None,
    }))
}

fn all(mut terms: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    terms.try_fold(true, |all, term| Some(term? && all))
}
