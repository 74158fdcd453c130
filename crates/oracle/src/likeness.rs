//! What answers have in common once their noise is masked.

use serde_json::Value;
use shakedown_model::access::is_secret_name;
use shakedown_model::{Fact, JsonFact, JsonType, Response, Slot, Step, pointer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The places in which two answers to the same request differ.
pub(crate) struct Noise(Vec<String>);

impl Noise {
    pub fn learn(first: &Response, second: &Response) -> Self {
        Self(differences(first, second))
    }

    /// Whether two answers differ in nothing but noise.
    pub fn alike(&self, first: &Response, second: &Response) -> bool {
        let noisy = |place: &String| self.0.iter().any(|noise| pointer::within(place, noise));
        first.status == second.status && differences(first, second).iter().all(noisy)
    }
}

/// Pointers into JSON bodies; `/N` for the Nth word of other bodies.
fn differences(first: &Response, second: &Response) -> Vec<String> {
    let words = |response: &Response| {
        response.text().split_whitespace().map(Value::from).collect::<Value>()
    };
    let mut places = Vec::new();
    match (first.json(), second.json()) {
        (Some(first), Some(second)) => compare(first, second, "", &mut places),
        _ => compare(&words(first), &words(second), "", &mut places),
    }
    places
}

fn compare(first: &Value, second: &Value, at: &str, places: &mut Vec<String>) {
    match (first, second) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for key in ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))) {
                match (ours.get(key), theirs.get(key)) {
                    (Some(ours), Some(theirs)) => {
                        compare(ours, theirs, &pointer::child(at, key), places)
                    }
                    _ => places.push(pointer::child(at, key)),
                }
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
                compare(ours, theirs, &format!("{at}/{index}"), places);
            }
        }
        _ if first != second => places.push(at.to_owned()),
        _ => {}
    }
}

/// A hash of a value's member names and types, three levels deep. An array counts as its first item, and
/// names that look like data are left out.
pub fn structure(value: &Value) -> u64 {
    fn hash(value: &Value, depth: u8) -> u64 {
        match value {
            Value::Object(members) if depth < 3 => members
                .iter()
                .filter(|(key, _)| is_member_name(key))
                .take(64)
                .fold(7, |sum, (key, member)| {
                    sum.wrapping_add(xxh3_64_with_seed(key.as_bytes(), hash(member, depth + 1)))
                }),
            Value::Array(items) if depth < 3 => {
                items.first().map_or(8, |item| hash(item, depth + 1).rotate_left(9))
            }
            other => JsonType::of(other) as u64,
        }
    }
    hash(value, 0)
}

fn is_member_name(key: &str) -> bool {
    (1..40).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// The most members that one step's test asserts.
const MEMBERS: usize = 8;

/// What all these answers to one step share and a fresh instance would too: the status, the media type, the
/// members that repeat what the step sent, and the types of the others. None if the statuses differ.
pub fn stable_facts(step: &Step, answers: &[&Response]) -> Option<Vec<Fact>> {
    let (first, others) = answers.split_first()?;
    if others.iter().any(|other| other.status != first.status) {
        return None;
    }
    let mut facts = vec![Fact::status(first.status)];
    facts.extend(first.media_type().filter(|_| !first.body.is_empty()).map(Fact::MediaType));
    if let Some(root) = first.json().filter(|_| first.is_success()) {
        facts.extend(member_facts(step, root));
    }
    facts.retain(|fact| others.iter().all(|other| fact.holds_of(other)));
    facts.truncate(2 + MEMBERS);
    Some(facts)
}

fn member_facts(step: &Step, root: &Value) -> Vec<Fact> {
    let Some(members) = root.as_object() else {
        return vec![Fact::Json { at: String::new(), is: JsonFact::OfType(JsonType::of(root)) }];
    };
    // An envelope such as {"data": {...}} is looked into.
    let inner = members
        .iter()
        .filter(|_| members.len() <= 2)
        .filter_map(|(key, member)| Some((key, member.as_object()?)));
    let outer = members.iter().map(|(key, member)| (String::new(), key, member));
    let nested = inner.flat_map(|(parent, members)| {
        members.iter().map(|(key, member)| (pointer::child("", parent), key, member))
    });
    let mut facts = Vec::new();
    for (parent, key, member) in outer.chain(nested) {
        if member.is_null() || !is_member_name(key) {
            continue;
        }
        let at = pointer::child(&parent, key);
        let slot = Slot::Json(at.clone());
        let literal =
            !is_secret_name(key) && !step.bindings.iter().any(|binding| binding.into == slot);
        let scalar = !member.is_object() && !member.is_array();
        let echoed = literal
            && scalar
            && step.request().and_then(|request| request.get(&slot)).as_ref() == Some(member);
        let is = if echoed {
            JsonFact::Equal(member.clone())
        } else {
            JsonFact::OfType(JsonType::of(member))
        };
        facts.push(Fact::Json { at, is });
    }
    facts.sort_by_key(|fact| !matches!(fact, Fact::Json { is: JsonFact::Equal(_), .. }));
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use shakedown_model::Request;

    fn answer(body: Value) -> Response {
        Response::new(200, vec![], body.to_string())
    }

    #[test]
    fn only_learnt_noise_is_masked() {
        let noise = Noise::learn(
            &answer(json!({"at": 1, "state": "open"})),
            &answer(json!({"at": 2, "state": "open"})),
        );
        let before = answer(json!({"at": 3, "state": "open"}));
        assert!(noise.alike(&before, &answer(json!({"at": 4, "state": "open"}))));
        assert!(!noise.alike(&before, &answer(json!({"at": 4, "state": "closed"}))));
        assert!(!noise.alike(&before, &answer(json!({"at": 4, "state": "open", "gone": true}))));
    }

    #[test]
    fn structure_ignores_values_and_lengths() {
        assert_eq!(
            structure(&json!({"a": [1, 2], "b": "x"})),
            structure(&json!({"b": "y", "a": [3], "9f": 1}))
        );
        assert_ne!(structure(&json!({"a": [1]})), structure(&json!({"a": []})));
    }

    #[test]
    fn stable_facts_leave_out_what_varies() {
        let step = Step::send(Request::new("POST", "/a").with_json(json!({"size": 3})), None);
        let first = answer(json!({"id": 1, "size": 3, "note": "x"}));
        let second = answer(json!({"id": 2, "size": 3, "note": null}));
        let facts = stable_facts(&step, &[&first, &second]).unwrap();
        let texts: Vec<String> = facts.iter().map(Fact::to_string).collect();
        assert_eq!(texts, ["the status is 200", "/size is 3", "/id is a number"]);
        assert!(stable_facts(&step, &[&first, &Response::new(409, vec![], "")]).is_none());
    }
}
