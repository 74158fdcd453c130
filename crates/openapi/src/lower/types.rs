//! `type`, and the values that must agree with it.

use std::collections::HashSet;

use serde_json::{Number, Value, json};
use shakedown_model::media::{self, Kind};

use super::{Schema, Schemas};
use crate::shape::Types;
use crate::source::Node;

/// The type and format that a name from a programming language stands for.
fn alias(name: &str) -> Option<(&'static str, Option<&'static str>)> {
    Some(match name.to_ascii_lowercase().as_str() {
        "integer" | "int" | "short" | "uint" | "bigint" => ("integer", None),
        "int32" => ("integer", Some("int32")),
        "int64" | "long" => ("integer", Some("int64")),
        "number" | "float" | "double" | "decimal" | "numeric" => ("number", None),
        "boolean" | "bool" => ("boolean", None),
        "string" | "str" | "text" => ("string", None),
        "date" => ("string", Some("date")),
        "datetime" | "date-time" => ("string", Some("date-time")),
        "uuid" | "guid" => ("string", Some("uuid")),
        "file" | "binary" => ("string", Some("binary")),
        "array" | "list" => ("array", None),
        "object" | "dict" | "map" => ("object", None),
        "null" => ("null", None),
        _ => return None,
    })
}

/// A number, quoted or not.
pub(super) fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

/// A part as a value of one of the types, where it can be read as one: `1.10` for a string, `"3"` for an integer.
fn coerce(node: &Node<'_>, types: Types) -> Option<Value> {
    if types.accepts(node.value) {
        return Some(node.value.clone());
    }
    let parsed = node.value.as_str().and_then(|text| serde_json::from_str(text).ok());
    [node.text().map(Value::from), parsed, node.boolean().map(Value::from)]
        .into_iter()
        .flatten()
        .find(|value| types.accepts(value))
}

/// An example or default, read as the type of its schema where that is possible.
pub(crate) fn sample(node: &Node<'_>, types: Types) -> Value {
    coerce(node, types).unwrap_or_else(|| node.value.clone())
}

impl<'a> Schemas<'a> {
    pub(super) fn type_and_format(&mut self, node: &Node<'a>, schema: &mut Schema) {
        let mut format = node.str("format");
        let mut names = Vec::new();
        for entry in node.items_of("type") {
            // A bare `null` in a YAML list is not a string.
            let written = if entry.value.is_null() { Some("null") } else { entry.value.as_str() };
            let Some((written, (name, implied))) = written.and_then(|w| Some((w, alias(w)?)))
            else {
                self.source.expected(&entry, "string, number, integer, boolean, array or object");
                names.clear();
                break;
            };
            if written != name && written != "file" {
                self.source
                    .warn(&entry, format!("`{written}` is not a type; it is read as {name}"));
            }
            format = if written == "file" { implied } else { format.or(implied) };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let content = node.str("contentMediaType");
        let implied = match (node.str("contentEncoding"), content) {
            (Some("base64"), _) => Some("byte"),
            (Some("binary"), _) => Some("binary"),
            (None, Some(content)) if names.is_empty() || media::kind(content) == Kind::Binary => {
                Some("binary")
            }
            _ => None,
        };
        format = format.or(implied);
        if format == Some("binary") {
            if names.is_empty() {
                names.push("string");
            }
            schema.extend(content.map(|content| ("contentMediaType".into(), content.into())));
        }
        match names.as_slice() {
            [] => {}
            [name] => drop(schema.insert("type".into(), json!(name))),
            _ => drop(schema.insert("type".into(), json!(names))),
        }
        schema.extend(format.map(|format| ("format".into(), format.into())));
    }

    /// `enum` and `const`. It runs after `type` and `items` are lowered.
    pub(super) fn allowed_values(&mut self, node: &Node<'a>, schema: &mut Schema) {
        if let Some(constant) = node.value.get("const") {
            let value = sample(&node.child("const", constant), Types::declared(schema));
            schema.insert("const".into(), value);
        }
        let Some(list) = node.get("enum") else { return };
        if list.value.as_array().is_none_or(Vec::is_empty) {
            return self.source.expected(&list, "a list of values");
        }
        // Swagger tools put the values of an array's items beside the array.
        let is_of_items = Types::declared(schema) == Types::ARRAY
            && list.items().iter().all(|entry| !entry.value.is_array());
        if is_of_items {
            let items = schema.entry("items").or_insert(true.into());
            if *items == true {
                *items = json!({});
            }
            if let Some(items) = items.as_object_mut().filter(|items| !items.contains_key("enum")) {
                self.enumeration(&list, items);
            }
        } else {
            self.enumeration(&list, schema);
        }
    }

    fn enumeration(&mut self, list: &Node<'a>, schema: &mut Schema) {
        let types = Types::declared(schema);
        let entries = list.items();
        let mut values: Vec<Value> = entries.iter().filter_map(|e| coerce(e, types)).collect();
        if values.is_empty() {
            self.source.warn(list, "no value here is of the schema's type; the type is ignored");
            schema.shift_remove("type");
            values = entries.iter().map(|entry| entry.value.clone()).collect();
        } else if values.len() < entries.iter().filter(|entry| !entry.value.is_null()).count() {
            self.source
                .warn(list, "some values here are not of the schema's type; they are ignored");
        }
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        schema.insert("enum".into(), values.into());
    }
}
