//! Values as Python expressions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use shakedown_model::text;

use crate::plan::{Encoding, Input, Json, Piece, Template};
use crate::source::{self, enclose};

pub fn any_json(value: &Value) -> String {
    Json::of(value)
        .map_or_else(|| format!("from_json({})", string(&value.to_string())), |tree| json(&tree))
}

pub fn bytes(bytes: &[u8]) -> String {
    std::str::from_utf8(bytes).map_or_else(|_| binary(bytes), string)
}

pub fn binary(bytes: &[u8]) -> String {
    format!("from_base64({})", string(&STANDARD.encode(bytes)))
}

pub fn json(tree: &Json) -> String {
    match tree {
        Json::Scalar(Value::Null) => "None".into(),
        Json::Scalar(Value::Bool(value)) => if *value { "True" } else { "False" }.into(),
        Json::Scalar(Value::String(text)) => string(text),
        Json::Scalar(number) => number.to_string(),
        Json::Hole(input, Encoding::Json) => value(input),
        Json::Hole(input, _) => format!("as_text({})", value(input)),
        Json::Joined(text) => template(text),
        Json::Array(items) => enclose("[", &items.iter().map(json).collect::<Vec<_>>(), "]"),
        Json::Object(members) => {
            let member =
                |(key, member): &(String, Json)| format!("{}: {}", string(key), json(member));
            enclose("{", &members.iter().map(member).collect::<Vec<_>>(), "}")
        }
    }
}

fn value(input: &Input) -> String {
    match input {
        Input::Variable(name) | Input::Random(name) => name.clone(),
        Input::Secret(name) => format!("secret(\"{name}\")"),
    }
}

pub fn terms(template: &Template) -> Vec<String> {
    let term = |piece: &Piece| match piece {
        Piece::Text(text) => string(text),
        Piece::Bytes(bytes) => binary(bytes),
        Piece::Hole(input @ Input::Secret(_), Encoding::Plain) => value(input),
        Piece::Hole(input, encoding) => format!("{}({})", encoding.helper(), value(input)),
    };
    template.0.iter().map(term).collect()
}

pub fn template(template: &Template) -> String {
    sum(&terms(template))
}

fn sum(terms: &[String]) -> String {
    match terms.len() {
        0 => "\"\"".into(),
        1..=8 => terms.join(" + "),
        // A very long sum overflows the stack of Python's compiler.
        _ => enclose("\"\".join([", terms, "])"),
    }
}

pub fn string(text: &str) -> String {
    let run = |(unit, count)| {
        if count == 1 { literal(unit) } else { format!("{} * {count}", literal(unit)) }
    };
    sum(&source::runs(text).into_iter().map(run).collect::<Vec<_>>())
}

fn literal(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let escape = |c: char| match c {
        '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c == quote => format!("\\{c}"),
        _ if text::is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_escaped_and_long_runs_multiplied() {
        assert_eq!(string("\"\"\"'\\u\0\n"), r#""\"\"\"'\\u\u0000\n""#);
        assert_eq!(string(&format!("{{\"{}", "ab".repeat(500))), r#"'{"' + "ab" * 500"#);
    }
}
