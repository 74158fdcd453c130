//! Without an agent or a document, an answer's fields are learnt from what the app says when it misses them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use shakedown_model::{StepTrace, pointer, text};
use shakedown_oracle::probe::is_named;

use super::oddities::with;

const MOST_NAMES: usize = 4;
const TRUTHS: &str =
    "is has ok valid allowed approved success enabled active verified authorized blocked available";
const TEXTS: &str =
    "name title text status message code url email label description token type key currency";

/// A quoted word, as in `KeyError: 'rate'`, "(reading 'rate')" or "missing field `rate`".
static QUOTED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"['"`]([A-Za-z_][\w-]{0,39})['"`]"#).ok());

/// What the app said of a step that failed: the answer's message, and the end of what it printed.
pub fn complaint(ran: &StepTrace) -> String {
    let printed = ran.watched.output.lines().filter(|line| !line.contains(" HTTP/1."));
    let lines =
        Vec::from_iter(printed.map(str::trim).filter(|line| line.contains(char::is_alphabetic)));
    let stack = lines.iter().position(|line| line.starts_with("at ")).unwrap_or(lines.len());
    // Python ends with the error, and most others put it before the stack.
    let lines = &lines[stack.saturating_sub(3)..stack];
    let said = ran.response().map(shakedown_oracle::message).unwrap_or_default();
    format!("{} {}", text::clip(&said, 500), text::clip(&lines.join(" "), 1000))
}

/// The likeliest first.
fn values(name: &str) -> Vec<Value> {
    let mut all = vec![json!(7), json!("shakedown"), json!(true), json!({}), json!([{}])];
    all.swap(0, if is_named(name, TRUTHS) { 2 } else { usize::from(is_named(name, TEXTS)) });
    all
}

/// Replies with one more of the fields that the complaint names: at the top, and in each empty object.
pub fn further(reply: &Value, complaint: &str) -> Vec<Value> {
    let quoted = QUOTED.iter().flat_map(|own| own.captures_iter(complaint));
    let mut names = Vec::from_iter(quoted.filter_map(|own| Some(own.get(1)?.as_str())));
    let (mut homes, mut present) = (Vec::new(), Vec::new());
    pointer::walk(reply, &mut |at, value| {
        if pointer::within(at, "/body") {
            present.extend(pointer::split_last(at).filter(|_| at != "/body").map(|(_, key)| key));
            homes.extend(value.is_object().then(|| at.to_owned()));
        }
    });
    names.reverse();
    names.dedup();
    names.retain(|name| {
        !present.iter().any(|own| own == name)
            && !["NoneType", "str", "int", "dict", "list", "bool"].contains(name)
    });
    let mut found = Vec::new();
    for (name, home) in names
        .iter()
        .take(MOST_NAMES)
        .flat_map(|name| homes.iter().rev().take(3).map(move |home| (name, home)))
    {
        found.extend(
            values(name).into_iter().map(|value| with(reply, &pointer::child(home, name), value)),
        );
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_missing_field_goes_into_the_innermost_object_first() {
        let reply = json!({"body": {"risk": {}}});
        let found = further(&reply, r#"return data["risk"]["approved"] KeyError: 'approved'"#);
        assert_eq!(found[0], json!({"body": {"risk": {"approved": true}}}));
        assert!(found.contains(&json!({"body": {"risk": {}, "approved": 7}})));
        assert!(further(&reply, "'NoneType' object is not subscriptable").is_empty());
    }
}
