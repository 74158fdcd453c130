//! The OpenAPI document of everything under `/api`, joined from the modules' parts.

use serde_json::{Map, Value, json};

use crate::module::MODULES;

pub fn document() -> Value {
    let mut paths = Map::new();
    for module in MODULES {
        if let Value::Object(own) = (module.paths)() {
            paths.extend(own);
        }
    }
    json!({
        "openapi": "3.0.3",
        "info": { "title": "Harbour Portal", "version": "1.0" },
        "security": [{ "bearer": [] }, { "cookie": [] }],
        "components": { "securitySchemes": {
            "bearer": { "type": "http", "scheme": "bearer" },
            "cookie": { "type": "apiKey", "in": "cookie", "name": "session" },
        } },
        "paths": paths,
    })
}

pub struct Operation(Value);

/// An operation that needs a login, and whose answers may be anything.
pub fn operation(summary: &str) -> Operation {
    Operation(json!({
        "summary": summary,
        "parameters": [],
        "responses": { "default": { "description": "The result, or the reason for a refusal" } },
    }))
}

/// An object of which every member is a required, short text.
pub fn texts(names: &[&str]) -> Value {
    let text = json!({ "type": "string", "minLength": 1, "maxLength": 200 });
    let members: Map<_, _> = names.iter().map(|name| ((*name).into(), text.clone())).collect();
    json!({ "type": "object", "required": names, "properties": members })
}

impl Operation {
    pub fn path(self, name: &str, schema: Value) -> Self {
        self.parameter("path", name, schema)
    }

    /// A row's number in the path.
    pub fn id(self, name: &str) -> Self {
        self.path(name, json!({ "type": "integer", "minimum": 1 }))
    }

    fn parameter(mut self, place: &str, name: &str, schema: Value) -> Self {
        if let Some(parameters) = self.0["parameters"].as_array_mut() {
            parameters
                .push(json!({ "in": place, "name": name, "required": true, "schema": schema }));
        }
        self
    }

    pub fn body(mut self, schema: Value) -> Self {
        self.0["requestBody"] =
            json!({ "required": true, "content": { "application/json": { "schema": schema } } });
        self
    }

    pub fn public(mut self) -> Self {
        self.0["security"] = json!([]);
        self
    }

    pub fn json(self) -> Value {
        self.0
    }
}
