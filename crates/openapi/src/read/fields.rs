//! Settles what depends on the definitions, so that an operation alone tells which of its values are plain text.

use serde_json::{Map, Value};
use shakedown_model::Operation;
use shakedown_model::api::{Encoding, In, Media, Style};
use shakedown_model::media::{self, Kind};
use shakedown_model::pointer;

use super::parameters::default_encoding;
use crate::shape::{Shape, Types};

type Definitions = Map<String, Value>;

pub(super) fn settle(definitions: &Definitions, operation: &mut Operation) {
    for parameter in &mut operation.parameters {
        let types = Types::of(definitions, &parameter.schema);
        // Repeating the type of a referenced list or object changes no value's validity.
        if types.is_only(Types::CONTAINERS)
            && !Types::of(&Map::new(), &parameter.schema).is_only(Types::CONTAINERS)
            && let Some(schema) = parameter.schema.as_object_mut()
        {
            schema.insert("type".into(), types.to_keyword());
        }
        retype(&mut parameter.examples, types);
    }
    for media in operation.body.iter_mut().flat_map(|body| &mut body.content) {
        retype(&mut media.examples, Types::of(definitions, &media.schema));
        if matches!(media::kind(&media.media_type), Kind::Form | Kind::Multipart) {
            encodings(definitions, media);
        }
    }
}

/// Reads examples as the type of a referenced schema: JSON written as text, or a number for a string.
fn retype(examples: &mut [Value], types: Types) {
    for example in examples.iter_mut().filter(|example| !types.accepts(example)) {
        let other = match &*example {
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Number(_) | Value::Bool(_) => Some(pointer::plain(example).into()),
            _ => None,
        };
        if let Some(other) = other.filter(|other| types.accepts(other)) {
            *example = other;
        }
    }
}

/// Leaves an encoding for exactly the fields that are not one piece of plain text.
fn encodings(definitions: &Definitions, media: &mut Media) {
    let is_multipart = media::kind(&media.media_type) == Kind::Multipart;
    let shape = Shape::new(definitions, [&media.schema]);
    let mut special = Vec::new();
    for (name, schema) in shape.properties() {
        let file_type = Shape::new(definitions, [schema]).file_type().filter(|_| is_multipart);
        let types = Types::of(definitions, schema);
        if file_type.is_none() && !types.is_only(Types::CONTAINERS) {
            continue;
        }
        let encoding = media.encodings.entry(name.clone()).or_insert_with(|| Encoding {
            media_type: types.is_only(Types::OBJECT).then(|| "application/json".to_owned()),
            ..default_encoding(In::Query)
        });
        if encoding.media_type.is_none() {
            encoding.media_type = file_type.map(str::to_owned);
        }
        special.push(name);
    }
    media.encodings.retain(|name, encoding| {
        let is_plain = encoding.media_type.as_deref().is_none_or(|name| name == "text/plain")
            && encoding.style == Style::Form
            && encoding.explode
            && !encoding.allow_reserved;
        !is_plain || special.contains(&name)
    });
}
