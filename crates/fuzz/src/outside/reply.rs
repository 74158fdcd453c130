//! A mock's reply as a JSON value, so that its parts are genes like a request's: `status`, `headers`, and a JSON
//! `body` or else a `text`. `fault` and `oddity` are those of the stub, and `guess` marks one that may not be what the app
//! expects at all.

use serde_json::{Value, json};
use shakedown_model::{Body, Content, Param, Reply, Stub, pointer};

use super::route::Route;

const JSON: &str = "application/json";

pub fn of_body(body: Value) -> Value {
    json!({"status": 200, "headers": {}, "body": body})
}

pub fn of_text(text: &str) -> Value {
    json!({"status": 200, "headers": {}, "text": text})
}

pub fn of(Reply { status, headers, body }: &Reply) -> Value {
    let headers = Value::from_iter(headers.iter().map(|own| (own.name.clone(), own.value.clone())));
    let mut reply = json!({"status": if *status == 0 { 200 } else { *status }, "headers": headers});
    match body.as_ref().map(|own| (&own.content, &own.media_type)) {
        Some((Content::Json(body), _)) => reply["body"] = body.clone(),
        Some((Content::Text(text), media_type)) => {
            reply["text"] = text.clone().into();
            reply["headers"]["content-type"] = media_type.clone().into();
        }
        _ => {}
    }
    reply
}

pub fn is_gene(at: &str) -> bool {
    ["/status", "/headers", "/body", "/text"].iter().any(|part| pointer::within(at, part))
}

/// Whether it is meant to be one that a sound service gives.
pub fn is_plain(reply: &Value) -> bool {
    ["oddity", "fault", "guess"].iter().all(|key| reply[key].is_null())
        && (200..300).contains(&status(reply))
}

/// A mutation may have left any value there.
fn status(reply: &Value) -> u16 {
    reply["status"].as_f64().map_or(200, |own| (own as u16).clamp(200, 599))
}

/// It may be called any number of times.
pub fn stub(route: &Route, reply: &Value) -> Stub {
    let (status, all) = (status(reply), reply["headers"].as_object().into_iter().flatten());
    let (types, headers): (Vec<_>, Vec<_>) = all
        .map(|(name, value)| Param::new(name, pointer::plain(value)))
        .partition(|own| own.name.eq_ignore_ascii_case("content-type"));
    let content = match (reply.get("text"), reply.get("body")) {
        (Some(text), _) => Some(Content::Text(pointer::plain(text))),
        (_, body) => body.cloned().map(Content::Json),
    };
    let media_type = types.into_iter().next().map_or(JSON.into(), |own| own.value);
    let body = content
        .filter(|_| !matches!(status, 204 | 304))
        .map(|content| Body { media_type, content });
    Stub {
        upstream: route.upstream.clone(),
        method: route.method.clone(),
        path: route.path.clone(),
        reply: Reply { status, headers, body },
        fault: serde_json::from_value(reply["fault"].clone()).ok(),
        invented: true,
        oddity: reply["oddity"].as_str().map(Into::into),
        ..Stub::default()
    }
}

/// A schema for a value.
pub fn shape(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let known =
                members.iter().filter(|(name, _)| *name != shakedown_model::sensed::DECOY_MEMBER);
            json!({"type": "object", "properties": Value::from_iter(known.map(|(name, own)| (name.clone(), shape(own))))})
        }
        Value::Array(items) => {
            json!({"type": "array", "items": items.first().map_or(json!({}), shape)})
        }
        Value::String(_) => json!({"type": "string"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Null => json!({}),
    }
}
