//! Values for the schemas in which the agent says what the app wants.

use std::collections::HashMap;

use serde_json::{Map, Value};
use shakedown_model::pointer;
use shakedown_schema::{Rng, ShapeId, Shapes, Style, of_format};

use super::gene::Gene;
use crate::chance::Chance;

const MOST_KEPT: usize = 2000;
/// An app that parses a URI often goes on to ask what kind it is. None of these leads anywhere.
const URLS: [&str; 5] = [
    "http://shakedown.invalid/a",
    "https://user@shakedown.invalid:8443/a/b?c=d#e",
    "ftp://shakedown.invalid/a.txt",
    "ftp://shakedown.invalid:2121/pub/a",
    "file:///shakedown-none/a.txt",
];
const OTHER_URIS: [&str; 4] =
    ["urn:example:shakedown", "data:text/plain;base64,YQ==", "mailto:a@shakedown.invalid", "/a/b"];

#[derive(Default)]
pub struct Schemas(HashMap<u64, (Shapes, ShapeId)>);

impl Schemas {
    /// Up to `count` values. Those of an `enum` come in its order.
    pub fn several(&mut self, schema: &Value, count: usize, rng: &mut Rng) -> Vec<Value> {
        match listed(schema) {
            Some(values) => values.into_iter().take(count).collect(),
            None => (0..count.min(3)).map(|_| self.draw(schema, rng)).collect(),
        }
    }

    pub fn draw(&mut self, schema: &Value, rng: &mut Rng) -> Value {
        let is_plain = schema["format"].is_string() && rng.chance(0.2);
        let plain = schema["format"].as_str().filter(|_| is_plain);
        let plain = plain.and_then(|format| of_format(format, rng)).map(Value::from);
        if let Some(value) = plain.or_else(|| rng.pick(&listed(schema)?).cloned()) {
            return value;
        }
        let (shapes, id) = self.compiled(schema);
        let style = Style { optional: 1.0, ..Style::default() };
        // Optional members thin out with depth, and code mostly expects its nested objects to be there.
        let tries =
            if schema["$defs"].is_object() || schema["properties"].is_object() { 4 } else { 1 };
        let values = (0..tries).map(|_| shapes.generate(*id, &style, rng));
        values.max_by_key(|value| value.to_string().matches(':').count()).unwrap_or_default()
    }

    pub fn admits(&mut self, schema: &Value, value: &Value) -> bool {
        let (shapes, id) = self.compiled(schema);
        shapes.admits(*id, value)
    }

    fn compiled(&mut self, schema: &Value) -> &(Shapes, ShapeId) {
        if self.0.len() >= MOST_KEPT {
            self.0.clear();
        }
        self.0.entry(xxhash_rust::xxh3::xxh3_64(schema.to_string().as_bytes())).or_insert_with(
            || {
                let mut shapes = Shapes::new(schema["$defs"].as_object().unwrap_or(&Map::new()));
                let id = shapes.compile(schema);
                (shapes, id)
            },
        )
    }
}

fn listed(schema: &Value) -> Option<Vec<Value>> {
    let others = match schema["format"].as_str() {
        Some("url") => &[][..],
        Some("uri") => &OTHER_URIS,
        _ => return schema["enum"].as_array().cloned(),
    };
    Some(URLS.iter().chain(others).copied().map(Value::from).collect())
}

/// A wanted value as it goes in the place of an old one: a text spells it, unless the place may hold any type.
pub fn fit(gene: &Gene, old: &Value, new: Value, rng: &mut Rng) -> Value {
    match (old, &new) {
        (Value::String(_), Value::String(_)) => new,
        (Value::String(_), _) if !(gene.is_untyped() && rng.chance(0.6)) => {
            pointer::plain(&new).into()
        }
        (Value::Number(_) | Value::Bool(_), Value::String(text)) => {
            serde_json::from_str(text).unwrap_or(new)
        }
        _ => new,
    }
}
