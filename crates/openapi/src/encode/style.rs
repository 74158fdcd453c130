//! Parameter styles: how lists and objects are flattened into text.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use shakedown_model::api::{Encoding, Style};
use shakedown_model::{Param, pointer, wire};

/// What even `allowReserved` must escape, lest the value end early or change its meaning.
const ENDS_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?').add(b'[').add(b']');
const ENDS_QUERY: &AsciiSet = &ENDS_PATH.remove(b'?').add(b'&').add(b'+');
/// Deeper values are written as JSON.
const MAX_DEPTH: usize = 32;

/// Where a value goes, which decides whether it is percent-encoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Within {
    Url,
    Text,
}

#[derive(Clone, Copy)]
enum Escape {
    Nothing,
    Reserved,
    Only(&'static AsciiSet),
}

impl Escape {
    fn of(encoding: &Encoding, unsafe_anyway: &'static AsciiSet) -> Self {
        if encoding.allow_reserved { Self::Only(unsafe_anyway) } else { Self::Reserved }
    }

    fn push(self, out: &mut String, text: &str) {
        match self {
            Self::Nothing => out.push_str(text),
            Self::Reserved => out.push_str(&wire::encode(text)),
            Self::Only(set) => {
                for (index, piece) in text.split('%').enumerate() {
                    if index > 0 {
                        let digits = piece.as_bytes().get(..2);
                        let is_escape = digits.is_some_and(|d| d.iter().all(u8::is_ascii_hexdigit));
                        out.push_str(if is_escape { "%" } else { "%25" });
                    }
                    out.extend(utf8_percent_encode(piece, set));
                }
            }
        }
    }
}

fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| pointer::plain(value).into(), Cow::Borrowed)
}

fn is_container(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

/// The members of a value with `between` between them, and `assign` between each key and its value.
fn join(value: &Value, between: &str, assign: &str, escape: Escape) -> String {
    let mut out = String::new();
    let mut count = 0;
    let mut member = |key: Option<&str>, value: &Value| {
        if count > 0 {
            out.push_str(between);
        }
        count += 1;
        if let Some(key) = key {
            escape.push(&mut out, key);
            out.push_str(assign);
        }
        match value {
            // Swagger's lists of lists are comma-separated inside by default.
            Value::Array(inner) if !inner.iter().any(is_container) => {
                out.push_str(&join(value, ",", ",", escape));
            }
            other => escape.push(&mut out, &text(other)),
        }
    };
    match value {
        Value::Array(items) => items.iter().for_each(|item| member(None, item)),
        Value::Object(members) => members.iter().for_each(|(key, value)| member(Some(key), value)),
        scalar => member(None, scalar),
    }
    out
}

fn delimiter(style: Style, escape: Escape) -> &'static str {
    match (style, escape) {
        (Style::SpaceDelimited, Escape::Nothing) => " ",
        (Style::SpaceDelimited, _) => "%20",
        (Style::TabDelimited, Escape::Nothing) => "\t",
        (Style::TabDelimited, _) => "%09",
        (Style::PipeDelimited, Escape::Nothing) => "|",
        (Style::PipeDelimited, _) => "%7C",
        _ => ",",
    }
}

/// One value that holds all members. It stays plain text unless a delimiter or reserved character must survive.
fn delimited(name: &str, style: Style, explode: bool, value: &Value, escape: Escape) -> Param {
    if !is_container(value) {
        let text = text(value);
        if !matches!(escape, Escape::Only(_)) || wire::encode(&text) == text {
            return Param::new(name, text);
        }
    }
    let between = delimiter(style, escape);
    let joined = join(value, between, if explode { "=" } else { between }, escape);
    Param { encoded: !matches!(escape, Escape::Nothing), ..Param::new(name, joined) }
}

pub(super) fn path(name: &str, encoding: &Encoding, value: &Value) -> Param {
    let escape = Escape::of(encoding, ENDS_PATH);
    let written = match (encoding.style, encoding.explode) {
        (Style::Label, true) => format!(".{}", join(value, ".", "=", escape)),
        (Style::Label, false) => format!(".{}", join(value, ",", ",", escape)),
        (Style::Matrix, true) if value.is_object() => format!(";{}", join(value, ";", "=", escape)),
        (Style::Matrix, explode) => {
            let head = format!(";{}=", wire::encode(name));
            match join(value, if explode { &head } else { "," }, ",", escape) {
                members if members.is_empty() => head.trim_end_matches('=').to_owned(),
                members => head + &members,
            }
        }
        (style, explode) => return delimited(name, style, explode, value, escape),
    };
    Param { encoded: true, ..Param::new(name, written) }
}

pub(super) fn header(name: &str, encoding: &Encoding, value: &Value) -> Param {
    delimited(name, encoding.style, encoding.explode, value, Escape::Nothing)
}

/// Adds the `name=value` pairs of a query parameter, a cookie or a form field.
pub(super) fn pairs(
    name: &str,
    encoding: &Encoding,
    value: &Value,
    within: Within,
    out: &mut Vec<Param>,
) {
    let escape =
        if within == Within::Url { Escape::of(encoding, ENDS_QUERY) } else { Escape::Nothing };
    let mut repeat = |name: &str, value: &Value| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        out.extend(items.iter().map(|item| single(name, item, escape)));
    };
    match value {
        _ if encoding.style == Style::DeepObject => deep(name, value, escape, 0, out),
        _ if !encoding.explode => out.push(delimited(name, encoding.style, false, value, escape)),
        Value::Object(members) => members.iter().for_each(|(key, member)| repeat(key, member)),
        other => repeat(name, other),
    }
}

/// A pair with the whole of a value; a list or object is written as JSON.
fn single(name: &str, value: &Value, escape: Escape) -> Param {
    if is_container(value) {
        return Param::new(name, value.to_string());
    }
    delimited(name, Style::Form, false, value, escape)
}

/// The specification covers flat objects only; the rest follows the brackets of PHP, Rails and `qs`.
fn deep(name: &str, value: &Value, escape: Escape, depth: usize, out: &mut Vec<Param>) {
    match value {
        Value::Object(members) if depth < MAX_DEPTH => {
            for (key, member) in members {
                deep(&format!("{name}[{key}]"), member, escape, depth + 1, out);
            }
        }
        Value::Array(items) if depth < MAX_DEPTH => {
            for (index, item) in items.iter().enumerate() {
                let name = if is_container(item) {
                    format!("{name}[{index}]")
                } else {
                    format!("{name}[]")
                };
                deep(&name, item, escape, depth + 1, out);
            }
        }
        other => out.push(single(name, other, escape)),
    }
}
