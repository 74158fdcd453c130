//! Guesses the body that tshark flattened to `key:value` pairs.

use serde_json::{Map, Value};

use crate::message;

/// The key under which tshark lists the items of any array.
const ITEM: &str = "[]";

/// The bytes of a body. The headers get its media type, where the row tells it.
pub(super) fn body(protocol: &str, text: &str, headers: &mut Vec<(String, String)>) -> Vec<u8> {
    if text.is_empty() {
        return Vec::new();
    }
    let structured = text.starts_with(['{', '[']) && serde_json::from_str::<Value>(text).is_ok();
    let guess = match pairs(text) {
        _ if structured => Some(text.to_owned()),
        Some(pairs) => Some(nest(pairs).to_string()),
        None => protocol.to_ascii_uppercase().contains("JSON").then(|| scalar(text).to_string()),
    };
    let is_form = text.contains('=') && !text.contains([' ', '<']);
    let media_type = match guess {
        Some(_) => "application/json",
        None if is_form => "application/x-www-form-urlencoded",
        None => "text/plain",
    };
    message::add_header(headers, "Content-Type", media_type);
    guess.unwrap_or_else(|| text.to_owned()).into_bytes()
}

/// A comma starts a pair only if a key follows it; otherwise it belongs to the value.
fn pairs(text: &str) -> Option<Vec<(&str, String)>> {
    let is_key = |key: &str| {
        key == ITEM
            || !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.@$".contains(c))
    };
    let mut pairs: Vec<(&str, String)> = Vec::new();
    for piece in text.split(',') {
        match piece.split_once(':').filter(|(key, value)| is_key(key) && !value.starts_with("//")) {
            Some((key, value)) => pairs.push((key, value.to_owned())),
            None => pairs.last_mut()?.1.extend([",", piece]),
        }
    }
    Some(pairs)
}

/// An object; or a list of objects if the first key comes again, or of values if none has a key.
fn nest(pairs: Vec<(&str, String)>) -> Value {
    if pairs.iter().all(|(key, _)| *key == ITEM) {
        return pairs.iter().map(|(_, value)| scalar(value)).collect();
    }
    let mut objects = Vec::new();
    let mut object = Map::new();
    for (key, value) in pairs {
        if key != ITEM && object.keys().next().is_some_and(|first| first == key) {
            objects.push(Value::Object(std::mem::take(&mut object)));
        }
        let empty = || if key == ITEM { Value::Array(Vec::new()) } else { scalar(&value) };
        if let Value::Array(items) = object.entry(key).or_insert_with(empty) {
            items.push(scalar(&value));
        }
    }
    if objects.is_empty() {
        return Value::Object(object);
    }
    objects.push(Value::Object(object));
    Value::Array(objects)
}

/// A number only if it is written back the same, so that `007` and `1e5` stay text.
fn scalar(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(Value::Number(number)) if number.to_string() == text || text.contains('.') => {
            Value::Number(number)
        }
        Ok(value @ (Value::Bool(_) | Value::Null)) => value,
        _ => Value::from(text),
    }
}
