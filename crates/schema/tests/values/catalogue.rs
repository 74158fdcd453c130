//! Schemas that can be satisfied, at least one for each keyword.

use serde_json::{Value, json};

const PATTERNS: [&str; 27] = [
    r"^\p{Lu}\p{L}{2,8}$",
    r"^[\w-.]+$",
    r"\A\p{Alnum}{4}\p{Punct}\z",
    r"^\d{3}-\d{2}\Z",
    r"^\Qa.b*\E[0-9]$",
    r"(?i)^abc[x-z]$",
    r"/^[a-f]{4}$/i",
    r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[@$!%*?&])[A-Za-z\d@$!%*?&]{8,}$",
    r"^(?=.*[0-9])(?=.*[^\w\s])(?=\S+$).{12,20}$",
    r"(?=.*[A-Z])(?=.*[0-9])(?=.{8,})",
    r"^(?!admin)(?!.*--)[a-z-]{3,}(?<!-)$",
    r"^(?=SKU)[A-Z]{6}$",
    r"^([a-c]{2})-\1$",
    r"^(?<year>\d{4})/(?P<n>\d++)$",
    r"^[\u4e00-\u9fa5]{2}\uD83E\uDD80$",
    r"^[a-z&&[^aeiou]]{5}$",
    r"^[[:upper:]]{,3}x$",
    r"^{[a-z]+}$",
    r"^[^/%&><]+$",
    r"^[+-\d]\/[\[\]]$",
    r"^[^]{2}$",
    r"^https?://.+",
    r"^[^@\s]+@[^@\s]+\.[a-z]{2,}$",
    r"^(\d{1,3}\.){3}\d{1,3}$",
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
    r"\bcat\b",
    r"^$|^v\d+$",
];

pub const FORMATS: &str = "uuid date time date-time duration email idn-email uri url uri-reference iri hostname \
    ipv4 ipv6 byte binary password int64 json-pointer relative-json-pointer regex decimal time-delta uri-template";

pub fn all() -> Vec<Value> {
    let patterns = PATTERNS.map(|pattern| json!({"type": "string", "pattern": pattern}));
    let formats = FORMATS.split(' ').map(|format| json!({"type": "string", "format": format}));
    let named = [pet(), folder(), tile(), bike()];
    [scalars(), containers(), compositions()]
        .concat()
        .into_iter()
        .chain(patterns)
        .chain(formats)
        .chain(named)
        .collect()
}

fn scalars() -> Vec<Value> {
    vec![
        json!(true),
        json!({"type": ["boolean", "null"]}),
        json!({"type": "integer", "format": "int32"}),
        json!({"type": "integer", "exclusiveMinimum": 4, "exclusiveMaximum": 6}),
        json!({"type": "integer", "maximum": -5000, "multipleOf": 7}),
        json!({"type": "integer", "minimum": 9223372036854775800_i64, "maximum": 18446744073709551615_u64}),
        json!({"type": "integer", "minimum": 0.5, "multipleOf": 2.5}),
        json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.001}),
        json!({"type": "number", "minimum": 0.01, "multipleOf": 0.01}),
        json!({"type": "number", "minimum": 1e300}),
        json!({"type": "number", "minimum": -1.7e308, "maximum": 1.7e308, "format": "double"}),
        json!({"allOf": [{"multipleOf": 4}, {"multipleOf": 6}], "type": "integer", "minimum": 1}),
        json!({"type": "string", "minLength": 300, "maxLength": 301}),
        json!({"type": "string", "maxLength": 0}),
        json!({"type": "string", "format": "email", "maxLength": 14}),
        json!({"type": "string", "format": "uri", "minLength": 60, "maxLength": 2083}),
        json!({"type": "string", "pattern": "^[a-z]+(-[0-9]+)*$", "minLength": 40, "maxLength": 41}),
        json!({"type": "string", "pattern": "^ab", "minLength": 9}),
        json!({"type": "string", "allOf": [{"pattern": "[A-Z]"}, {"pattern": "[0-9]"}, {"pattern": "!"}]}),
        json!({"type": ["string", "null"], "enum": ["ebb", "flood", null, 3]}),
        json!({"const": {"a": [1]}}),
    ]
}

fn containers() -> Vec<Value> {
    let int = json!({"type": "integer"});
    vec![
        json!({"type": "array", "items": {"enum": [1, 2, 3, 4]}, "minItems": 4, "uniqueItems": true}),
        json!({"type": "array", "items": int, "minItems": 60, "maxItems": 61, "uniqueItems": true}),
        json!({"type": "array", "items": {"type": "boolean"}, "uniqueItems": true}),
        json!({"type": "array", "items": {"type": "object", "properties": {"a": int}}, "minItems": 3, "uniqueItems": true}),
        json!({"type": "array", "prefixItems": [int, {"type": "string"}], "items": false, "minItems": 1}),
        json!({"type": "array", "items": int, "contains": {"minimum": 5000}, "minContains": 2, "maxContains": 3}),
        json!({"type": "object", "minProperties": 3, "maxProperties": 4, "properties": {"a": int}}),
        json!({"type": "object", "maxProperties": 1, "required": ["c"], "properties": {"a": int, "b": int, "c": int}}),
        json!({"type": "object", "patternProperties": {"^x-": int, r"^\d+$": {"type": "null"}}, "additionalProperties": false, "minProperties": 3}),
        json!({"type": "object", "propertyNames": {"pattern": "^[A-Z]{2}$"}, "additionalProperties": int, "minProperties": 1}),
        json!({"type": "object", "propertyNames": {"enum": ["a", "b"]}, "minProperties": 2}),
        json!({"properties": {"a": int, "b": int, "c": false}, "dependentRequired": {"a": ["b"], "b": ["z"]}}),
        json!({"properties": {"a": int}, "dependentSchemas": {"a": {"required": ["b"], "properties": {"b": {"const": 1}}}}}),
        json!({"allOf": [{"properties": {"a": int}}], "properties": {"b": int}, "unevaluatedProperties": false}),
        json!({"type": "object", "required": ["a/b", "~", "7"], "additionalProperties": {"type": "boolean"}}),
    ]
}

fn compositions() -> Vec<Value> {
    let int = json!({"type": "integer"});
    let rules: Vec<Value> = (0..12)
        .map(|kind| json!({"if": {"properties": {"kind": {"const": kind}}}, "then": {"required": [format!("m{kind}")]}}))
        .collect();
    vec![
        json!({"oneOf": [int, {"type": "number"}]}),
        json!({"type": "integer", "oneOf": [{"multipleOf": 3}, {"multipleOf": 5}]}),
        json!({"type": "object", "properties": {"a": int, "b": int}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}),
        json!({"oneOf": [{"type": "object", "properties": {"a": int}}, {"type": "object", "properties": {"b": int}}]}),
        json!({"anyOf": [{"type": "string", "format": "uuid"}, {"type": "null"}]}),
        json!({"not": {"type": ["object", "string"]}}),
        json!({"type": "integer", "minimum": 0, "maximum": 3, "not": {"enum": [0, 1, 2]}}),
        json!({"type": "object", "properties": {"a": int, "b": int}, "not": {"required": ["a", "b"]}}),
        json!({"type": "object", "required": ["country", "code"], "properties": {"country": {"enum": ["US", "NL"]}},
            "if": {"properties": {"country": {"const": "US"}}},
            "then": {"properties": {"code": {"type": "string", "pattern": r"^\d{5}$"}}},
            "else": {"properties": {"code": int}}}),
        json!({"type": "object", "required": ["kind"], "properties": {"kind": {"enum": (0..12).collect::<Vec<_>>()}}, "allOf": rules}),
        json!({"$ref": "#/$defs/E", "$defs": {"E": {"oneOf": [
            {"type": "array", "items": {"$ref": "#/$defs/E"}, "minItems": 3},
            {"type": "object", "required": ["l", "r"], "additionalProperties": {"$ref": "#/$defs/E"}},
            int]}}}),
        json!({"$ref": "#/$defs/Animal", "$defs": {
            "Animal": {"type": "object", "required": ["is"], "oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]},
            "Cat": {"allOf": [{"$ref": "#/$defs/Animal"}], "properties": {"is": {"const": "cat"}}},
            "Dog": {"allOf": [{"$ref": "#/$defs/Animal"}], "properties": {"is": {"const": "dog"}}}}}),
    ]
}

pub fn pet() -> Value {
    json!({"type": "object", "required": ["name", "photos"], "additionalProperties": false, "properties": {
        "id": {"type": "string", "format": "uuid"},
        "name": {"type": "string", "minLength": 2, "maxLength": 20},
        "chip": {"type": "string", "pattern": "^[0-9]{6}$"},
        "weight": {"type": "integer", "minimum": 0, "maximum": 100, "multipleOf": 5},
        "status": {"type": "string", "enum": ["available", "pending", "sold"]},
        "photos": {"type": "array", "minItems": 1, "maxItems": 4, "uniqueItems": true, "items": {"type": "string", "format": "uri"}},
        "owner": {"type": "object", "properties": {"email": {"type": "string"}, "adult": {"type": "boolean"}}}}})
}

pub fn folder() -> Value {
    let folder = json!({"$ref": "#/$defs/Folder"});
    json!({"$ref": "#/$defs/Folder", "$defs": {"Folder": {"type": "object", "required": ["label"], "properties": {
        "label": {"type": "string"}, "parent": folder, "folders": {"type": "array", "items": folder}}}}})
}

pub fn tile() -> Value {
    let kind = |name: &str, size: &str| {
        json!({"allOf": [{"$ref": "#/$defs/Tile"},
            {"required": [size], "properties": {"shape": {"const": name}, size: {"type": "integer"}}}]})
    };
    json!({"oneOf": [{"$ref": "#/$defs/Disc"}, {"$ref": "#/$defs/Square"}], "$defs": {
        "Tile": {"type": "object", "required": ["shape"], "properties": {"shape": {"type": "string"}}},
        "Disc": kind("Disc", "radius"), "Square": kind("Square", "side")}})
}

/// `required` and `readOnly` meet only through `allOf` and references.
pub fn bike() -> Value {
    json!({"allOf": [{"$ref": "#/$defs/Base"}, {"properties": {
            "serial": {"$ref": "#/$defs/Serial"}, "colour": {"type": "string"}, "pin": {"type": "string", "writeOnly": true}}}],
        "examples": [{"serial": 1, "colour": "teal", "pin": "0"}],
        "$defs": {"Base": {"type": "object", "required": ["serial", "colour", "pin"]}, "Serial": {"type": "integer", "readOnly": true}}})
}
