//! Bodies, and any other value that is written as a media type.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::{Map, Value};
use shakedown_model::api::{Encoding, Media, Style};
use shakedown_model::media::{self, Kind};
use shakedown_model::request::PartData;
use shakedown_model::{Api, Body, Content, Param, Part, pointer, wire};

use super::style::{self, Within};
use super::{files, xml};
use crate::shape::Shape;

type Encodings = IndexMap<String, Encoding>;

const JSON: &str = "application/json";
const OCTETS: &str = "application/octet-stream";

/// The type to send for a documented one, which may be a wildcard.
pub(super) fn concrete<'a>(documented: &'a str, schema: &Value) -> (&'a str, Kind) {
    let chosen = without_wildcard(documented, schema["format"] == "binary");
    (chosen, if chosen == JSON { Kind::Json } else { media::kind(chosen) })
}

fn without_wildcard(documented: &str, is_file: bool) -> &str {
    if !documented.split(';').next().is_some_and(|essence| essence.contains('*')) {
        return documented;
    }
    let usual = if is_file { OCTETS } else { JSON };
    let choices =
        [usual, "text/plain", "image/png", "multipart/form-data", "audio/mpeg", "video/mp4"];
    let fitting = choices.into_iter().find(|choice| media::covers(documented, choice));
    fitting.unwrap_or_else(|| match media::kind(documented) {
        Kind::Json => JSON,
        Kind::Xml => "application/xml",
        _ => OCTETS,
    })
}

pub(super) fn encode(api: &Api, media: &Media, value: &Value) -> Body {
    let (media_type, kind) = concrete(&media.media_type, &media.schema);
    let shape = || Shape::new(&api.definitions, [&media.schema]);
    let content = match (kind, value) {
        (Kind::Json, _) => Content::Json(value.clone()),
        (Kind::Form, Value::Object(fields)) => {
            Content::Form(form(&shape(), &media.encodings, fields))
        }
        (Kind::Multipart, _) => Content::Multipart(multipart(&shape(), &media.encodings, value)),
        _ => match data(media_type, &shape(), value) {
            PartData::Text(text) => Content::Text(text),
            PartData::Binary(bytes) => Content::Binary(bytes),
        },
    };
    Body { media_type: media_type.to_owned(), content }
}

/// A value as the content of a body or a part.
fn data(media_type: &str, shape: &Shape<'_>, value: &Value) -> PartData {
    let is_base64 = shape.all("format").any(|format| format == "byte" || format == "base64");
    let file = if is_base64 { None } else { files::wrap(media_type, value) };
    match (file, value) {
        (Some(file), _) => file,
        (None, Value::String(content)) if shape.is_binary() => PartData::Text(content.clone()),
        (None, _) => PartData::Text(text(media_type, shape, value)),
    }
}

/// A value as text of a media type.
pub(super) fn text(media_type: &str, shape: &Shape<'_>, value: &Value) -> String {
    match (media::kind(media_type), value) {
        (Kind::Json, _) => return value.to_string(),
        (Kind::Xml, _) => return xml::document(shape, value),
        (Kind::Form, Value::Object(fields)) => {
            return wire::form(&form(shape, &Encodings::new(), fields));
        }
        (_, Value::String(text)) => return text.clone(),
        _ => {}
    }
    let essence = media::essence(media_type);
    let (before, after) = match essence.rsplit(['/', '+']).next().unwrap_or_default() {
        "x-ndjson" | "ndjson" | "jsonl" | "x-jsonl" | "jsonlines" | "x-jsonlines" => ("", "\n"),
        "json-seq" => ("\u{1e}", "\n"),
        // JSON is also YAML.
        _ => return pointer::plain(value),
    };
    items(value).iter().map(|record| format!("{before}{record}{after}")).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The values that a field with a media type sends: each item of a list, unless JSON can hold them all.
fn pieces<'v>(media_type: &str, value: &'v Value) -> &'v [Value] {
    if media::kind(media_type) == Kind::Json { std::slice::from_ref(value) } else { items(value) }
}

pub(super) fn form(
    shape: &Shape<'_>,
    encodings: &Encodings,
    fields: &Map<String, Value>,
) -> Vec<Param> {
    let mut params = Vec::with_capacity(fields.len());
    for (name, value) in fields {
        match encodings.get(name) {
            Some(Encoding { media_type: Some(media_type), .. }) => {
                let shape = shape.property(name);
                let pieces = pieces(media_type, value).iter();
                params
                    .extend(pieces.map(|piece| Param::new(name, text(media_type, &shape, piece))));
            }
            Some(encoding) => style::pairs(name, encoding, value, Within::Url, &mut params),
            None => params
                .extend(items(value).iter().map(|item| Param::new(name, pointer::plain(item)))),
        }
    }
    params
}

fn multipart(shape: &Shape<'_>, encodings: &Encodings, value: &Value) -> Vec<Part> {
    let mut parts = Vec::new();
    match value {
        Value::Object(fields) => {
            for (name, value) in fields {
                field(name, &shape.property(name), encodings.get(name), value, &mut parts);
            }
        }
        // Every part needs a name, and generators describe a lone upload without one.
        other => field("file", shape, None, other, &mut parts),
    }
    parts
}

fn field(
    name: &str,
    shape: &Shape<'_>,
    encoding: Option<&Encoding>,
    value: &Value,
    parts: &mut Vec<Part>,
) {
    let declared = encoding.and_then(|encoding| encoding.media_type.as_deref());
    let part = |name: &str, media_type: Option<&str>, data| Part {
        name: name.to_owned(),
        filename: None,
        media_type: media_type.map(str::to_owned),
        data,
    };
    // OpenAPI 3.1 describes a file by its part's type alone.
    let is_raw = |media_type: &&str| {
        media::kind(media_type) == Kind::Binary && !shape.all("type").any(|name| name == "object")
    };
    if let Some(file_type) = shape.file_type().or(declared.filter(is_raw)) {
        let media_type = without_wildcard(declared.unwrap_or(file_type), true);
        for (index, item) in items(value).iter().enumerate() {
            let data = files::wrap(media_type, item)
                .unwrap_or_else(|| PartData::Text(pointer::plain(item)));
            let filename = Some(files::name(name, index, media_type));
            parts.push(Part { filename, ..part(name, Some(media_type), data) });
        }
    } else if let Some(media_type) = declared.map(|declared| without_wildcard(declared, false)) {
        let shape = if value.is_array() { Cow::Owned(shape.item(0)) } else { Cow::Borrowed(shape) };
        for piece in pieces(media_type, value) {
            parts.push(part(
                name,
                Some(media_type),
                PartData::Text(text(media_type, &shape, piece)),
            ));
        }
    } else if let Some(encoding) =
        encoding.filter(|e| !e.explode || e.style == Style::DeepObject || value.is_object())
    {
        let mut params = Vec::new();
        style::pairs(name, encoding, value, Within::Text, &mut params);
        parts.extend(
            params.into_iter().map(|param| part(&param.name, None, PartData::Text(param.value))),
        );
    } else {
        for item in items(value) {
            let media_type = (item.is_object() || item.is_array()).then_some(JSON);
            parts.push(part(name, media_type, PartData::Text(pointer::plain(item))));
        }
    }
}
