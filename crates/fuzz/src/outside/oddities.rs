//! The ways in which a real service's answer goes wrong.

use serde_json::{Value, json};
use shakedown_model::{Fault, pointer};
use shakedown_schema::Rng;

use super::reply;
use crate::chance::Chance;
use crate::edges::EDGES;

pub const MISSING: &str = "a missing field";
const WRONG_TYPE: &str = "a wrong type";
const MALFORMED: &str = "a malformed body";
const STATUSES: [u16; 8] = [500, 404, 401, 403, 400, 429, 503, 204];
const MOST_PLACES: usize = 40;
const HEADERS: [(&str, &str); 7] = [
    ("content-type", "text/html"),
    ("content-type", "application/json; charset=utf-16"),
    ("location", "/elsewhere"),
    ("retry-after", "0"),
    ("etag", "\"1\""),
    ("link", "<>; rel=\"last\""),
    ("x-ratelimit-remaining", "0"),
];

pub fn odd(mut reply: Value, oddity: &str) -> Value {
    reply["oddity"] = oddity.into();
    reply
}

pub fn failing(base: &Value, fault: Fault) -> Value {
    let mut reply = odd(
        base.clone(),
        if matches!(fault, Fault::Slow { .. }) { "no answer" } else { "an outage" },
    );
    reply["fault"] = json!(fault);
    reply
}

/// What can happen to any connection.
pub fn outages(base: &Value) -> Vec<Value> {
    [Fault::Refused, Fault::Unresolved, Fault::Reset, Fault::Malformed]
        .map(|fault| failing(base, fault))
        .into()
}

/// What can happen to any answer, whatever its shape.
pub fn of_whole() -> Vec<Value> {
    let statuses = STATUSES.map(|status| {
        let oddity = if status == 204 { MALFORMED } else { "an error status" };
        odd(json!({"status": status, "headers": {}, "body": {"error": "mocked"}}), oddity)
    });
    let texts = ["{\"cut\": [", "", "<html>Down for maintenance</html>"]
        .map(|text| odd(reply::of_text(text), MALFORMED));
    statuses.into_iter().chain(texts).collect()
}

fn places(base: &Value) -> Vec<(String, &Value)> {
    let mut places = Vec::new();
    pointer::walk(base, &mut |at, value| {
        if pointer::within(at, "/body") && !pointer::is_in_later_item(at) {
            places.push((at.to_owned(), value));
        }
    });
    places
}

pub fn with(base: &Value, at: &str, value: Value) -> Value {
    let mut reply = base.clone();
    pointer::set(&mut reply, at, value);
    reply
}

/// Each field missing, null, zero or empty, and of another type; and each truth turned round, which is no oddity.
pub fn of_fields(base: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    for (at, value) in places(base).into_iter().take(MOST_PLACES) {
        let mut without = base.clone();
        if at != "/body" && pointer::remove(&mut without, &at).is_some() {
            found.push(odd(without, MISSING));
        }
        let (least, other) = match value {
            Value::Number(_) => (vec![json!(0), json!(-1)], json!("seven")),
            Value::String(_) => (vec![json!("")], json!(7)),
            Value::Array(_) => (Vec::new(), json!({"a": 1})),
            Value::Object(_) => (Vec::new(), json!([7])),
            _ => (Vec::new(), json!("maybe")),
        };
        found.extend(value.as_bool().map(|truth| with(base, &at, (!truth).into())));
        found.push(odd(with(base, &at, Value::Null), "a null"));
        found.extend(
            least.into_iter().map(|own| odd(with(base, &at, own), "a zero or empty value")),
        );
        found.push(odd(with(base, &at, other), WRONG_TYPE));
    }
    found
}

/// One change, of these kinds or beyond them.
pub fn any(base: &Value, rng: &mut Rng) -> Option<Value> {
    match rng.below(10) {
        0 => rng.pick(&[of_whole(), outages(base)].concat()).cloned(),
        1 => {
            let (name, value) = rng.pick(&HEADERS)?;
            Some(odd(
                with(base, &pointer::child("/headers", name), (*value).into()),
                "an odd header",
            ))
        }
        2 => Some(odd(
            with(base, "/status", (*rng.pick(&[201, 202, 206, 301, 304, 409, 422, 502])?).into()),
            "an error status",
        )),
        3..=5 => rng.pick(&of_fields(base)).cloned(),
        _ => {
            let (all, edge) = (places(base), &rng.pick(&EDGES)?.value);
            let is_like = |own: &&(String, &Value)| {
                std::mem::discriminant(own.1) == std::mem::discriminant(edge)
            };
            let (at, _) = rng.pick(&Vec::from_iter(all.iter().filter(is_like))).copied()?;
            Some(odd(with(base, at, edge.clone()), "an odd value"))
        }
    }
}
