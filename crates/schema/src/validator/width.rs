//! How many subschemas apply to one value. Schemas that each use the next one twice make that exponential, and the
//! `jsonschema` crate keeps an error for every one.

use std::collections::HashMap;

use serde_json::Value;

use crate::prepare::DEFINITIONS;

const MOST: u32 = 50_000;
const DEEPEST: u32 = 1000;

/// `schema` has its definitions under `$defs`.
pub(super) fn is_too_wide(schema: &Value) -> bool {
    let mut width = Width { definitions: &schema["$defs"], known: HashMap::new() };
    let definitions = schema["$defs"].as_object().into_iter().flat_map(|all| all.values());
    definitions.chain([schema]).any(|own| width.of(own, 0) > MOST)
}

struct Width<'a> {
    definitions: &'a Value,
    known: HashMap<&'a str, u32>,
}

impl<'a> Width<'a> {
    fn of(&mut self, schema: &'a Value, depth: u32) -> u32 {
        if depth > DEEPEST {
            return u32::MAX;
        }
        let mut total: u32 = 1;
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let parts = match (keyword.as_str(), value) {
                ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => parts,
                ("not" | "if" | "then" | "else", _) => std::slice::from_ref(value),
                ("$ref", Value::String(reference)) => {
                    total = total.saturating_add(self.referred(reference, depth));
                    continue;
                }
                _ => continue,
            };
            total =
                parts.iter().fold(total, |sum, part| sum.saturating_add(self.of(part, depth + 1)));
        }
        total
    }

    fn referred(&mut self, reference: &'a str, depth: u32) -> u32 {
        if let Some(width) = self.known.get(reference) {
            return *width;
        }
        // A way back to this schema adds nothing.
        self.known.insert(reference, 0);
        let name = reference.strip_prefix(DEFINITIONS).unwrap_or_default();
        let width = self.of(&self.definitions[name], depth + 1);
        self.known.insert(reference, width);
        width
    }
}
