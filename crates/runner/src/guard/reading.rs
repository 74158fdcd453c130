//! A request as a server reads it: its route, its methods, its fields and their values.

use serde_json::Value;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Content, Param, Request, Slot, pointer, text};

use super::segment::listed;

/// The request's method, and any that it asks the framework to use instead.
pub(super) fn methods(request: &Request) -> Vec<String> {
    let fields = match request.body.as_ref().map(|body| &body.content) {
        Some(Content::Form(fields)) => fields.as_slice(),
        _ => &[],
    };
    let overrides = ["_method", "x-http-method-override", "x-http-method", "x-method-override"];
    let asked = request.headers.iter().chain(&request.query).chain(fields);
    let asked =
        asked.filter(|param| overrides.iter().any(|name| param.name.eq_ignore_ascii_case(name)));
    [&request.method]
        .into_iter()
        .chain(asked.map(|param| &param.value))
        .map(|method| method.to_uppercase())
        .collect()
}

/// A piece of a path template with its values, decoded.
pub(super) fn filled(template: &str, request: &Request) -> String {
    let piece = |piece| match piece {
        Piece::Literal(text) => wire::decode(text),
        Piece::Variable(name) => {
            match request.path_params.iter().find(|param| param.name == name) {
                Some(param) if param.encoded => wire::decode(&param.value),
                Some(param) => param.value.as_str().into(),
                None => name.into(),
            }
        }
    };
    wire::pieces(template).into_iter().map(piece).collect()
}

/// The path as a server routes it, and whether its values made that another route than the template's.
pub(super) fn concrete_path(request: &Request) -> (String, bool) {
    let template = request.path.split('?').next().unwrap_or_default();
    let written = filled(template, request);
    let mut kept = Vec::new();
    for segment in written.split(['/', '\\']) {
        match segment.split(';').next().unwrap_or_default() {
            "" | "." => {}
            ".." => drop(kept.pop()),
            name => kept.push(name),
        }
    }
    let path =
        ["/", &kept.join("/"), if written.ends_with('/') && !kept.is_empty() { "/" } else { "" }]
            .concat();
    let routes = |value: &str| {
        value.is_empty() || value.contains(['/', '%']) || listed("user users accounts me", value)
    };
    let changed = path != written || request.path_params.iter().any(|param| routes(&param.value));
    (path, changed)
}

pub(super) fn has_field(request: &Request, test: fn(&str) -> bool) -> bool {
    fn has_key(json: &Value, test: fn(&str) -> bool) -> bool {
        match json {
            Value::Object(members) => {
                members.iter().any(|(key, member)| test(key) || has_key(member, test))
            }
            Value::Array(items) => items.iter().any(|item| has_key(item, test)),
            _ => false,
        }
    }
    request.query.iter().any(|param| test(&param.name))
        || match request.body.as_ref().map(|body| &body.content) {
            Some(Content::Json(json)) => has_key(json, test),
            Some(Content::Form(fields)) => fields.iter().any(|field| test(&field.name)),
            Some(Content::Multipart(parts)) => parts.iter().any(|part| test(&part.name)),
            Some(Content::Text(body)) => words_of(body).any(test),
            Some(Content::Binary(_)) | None => false,
        }
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-.@+".contains(c))
        .filter(|word| !word.is_empty())
}

/// The name and text of each value in the path, the query and the body. Repeated names all count.
pub(super) fn values(request: &Request) -> Vec<(String, String)> {
    let pair = |param: &Param| {
        (
            param.name.clone(),
            if param.encoded {
                wire::decode(&param.value).into_owned()
            } else {
                param.value.clone()
            },
        )
    };
    let mut values: Vec<_> = request.path_params.iter().chain(&request.query).map(pair).collect();
    match request.body.as_ref().map(|body| &body.content) {
        Some(Content::Form(fields)) => values.extend(fields.iter().map(pair)),
        Some(Content::Json(json)) => pointer::walk(json, &mut |at, value| {
            if value.is_string() || value.is_number() {
                values.push((json_name(at), pointer::plain(value)));
            }
        }),
        Some(Content::Multipart(parts)) => values.extend(parts.iter().filter_map(|part| {
            Some((
                part.name.clone(),
                pointer::plain(&request.get(&Slot::Field(part.name.clone()))?),
            ))
        })),
        _ => {}
    }
    values
}

/// The last key of a pointer. An id inside another thing gets that thing's name too, as in `role id`.
fn json_name(at: &str) -> String {
    let mut keys = pointer::keys(at).rev().filter(|key| key.parse::<usize>().is_err());
    match (keys.next().unwrap_or_default(), keys.next()) {
        (key, Some(parent))
            if (key == "id" || key == "name")
                && !listed("data user account attribute", &text::singular(&parent)) =>
        {
            format!("{parent} {key}")
        }
        (key, _) => key,
    }
}
