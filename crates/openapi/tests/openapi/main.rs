//! Tests through `load`, `encode` and `slot`, on documents held in memory.
#![allow(clippy::unwrap_used)]

mod bodies;
mod corpus;
mod corruption;
mod discriminators;
mod files;
mod operations;
mod references;
mod schemas;
mod styles;

use std::io;

use serde_json::{Value, json};
use shakedown_model::Api;
use shakedown_openapi::{LoadError, Loaded, load};

/// Loads the first of some files, and lists what was fetched.
fn load_files(files: &[(&str, &str)]) -> (Result<Loaded, LoadError>, Vec<String>) {
    let mut fetched = Vec::new();
    let loaded = load(files[0].0, &mut |location| {
        fetched.push(location.to_owned());
        let file = files.iter().find(|(name, _)| *name == location);
        file.map(|(_, text)| text.as_bytes().to_vec()).ok_or_else(|| io::Error::other("refused"))
    });
    (loaded, fetched)
}

fn read(text: &str) -> Loaded {
    load_files(&[("api.yaml", text)]).0.unwrap()
}

/// Loads a document that must give no warning.
fn clean(text: &str) -> Api {
    let loaded = read(text);
    assert_eq!(loaded.warnings, []);
    loaded.api
}

fn names(api: &Api) -> Vec<String> {
    api.operations.iter().map(|operation| operation.name()).collect()
}

fn warned_at(loaded: &Loaded) -> Vec<&str> {
    loaded.warnings.iter().map(|warning| warning.place.as_ref().unwrap().pointer.as_str()).collect()
}

/// A document with one operation, whose body has a media type object and may use some named schemas.
fn with_body(version: &str, media_type: &str, media: &str, schemas: &str) -> String {
    format!(
        "openapi: {version}\n\
         paths: {{/a: {{post: {{requestBody: {{content: {{'{media_type}': {media}}}}}}}}}}}\n\
         components: {{schemas: {{{schemas}}}}}"
    )
}

fn with_schema(version: &str, schema: &str, schemas: &str) -> String {
    with_body(version, "application/json", &format!("{{schema: {schema}}}"), schemas)
}

fn body_schema(api: &Api) -> &Value {
    &api.operations[0].body.as_ref().unwrap().content[0].schema
}

fn validator(api: &Api, schema: &Value) -> jsonschema::Validator {
    let whole = json!({"allOf": [schema], "$defs": api.definitions});
    jsonschema::draft202012::options().offline().build(&whole).unwrap()
}

#[track_caller]
fn assert_body(api: &Api, valid: Value, invalid: Value) {
    let validator = validator(api, body_schema(api));
    for (values, expected) in [(valid, true), (invalid, false)] {
        for value in values.as_array().unwrap() {
            assert_eq!(validator.is_valid(value), expected, "{value} in {:#?}", api.definitions);
        }
    }
}

/// One schema that holds every schema of the operations, and every definition.
fn all_schemas(api: &Api) -> Value {
    let mut schemas = vec![json!(true)];
    for operation in &api.operations {
        let requests = operation.body.iter().flat_map(|body| &body.content);
        let answers = operation.responses.iter().flat_map(|response| &response.content);
        schemas.extend(requests.chain(answers).map(|media| media.schema.clone()));
        schemas.extend(operation.parameters.iter().map(|parameter| parameter.schema.clone()));
    }
    schemas.extend(api.definitions.keys().map(|name| json!({"$ref": format!("#/$defs/{name}")})));
    json!({"prefixItems": schemas})
}
