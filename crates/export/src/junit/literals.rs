//! Values as Java expressions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::plan::{Argument, Encoding, Input, Json, Piece, Template, camel_case};
use crate::source::{self, enclose};

/// In characters, which take up to six of a constant's 65,535 bytes each.
const LONGEST_LITERAL: usize = 10_000;

pub fn json(tree: &Json) -> String {
    match tree {
        // Alone in a list of arguments, a bare null would stand for the whole list.
        Json::Scalar(Value::Null) => "(Object) null".into(),
        Json::Scalar(Value::String(text)) => string(text),
        Json::Scalar(Value::Number(number)) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => whole.to_string(),
            Some(whole) => format!("{whole}L"),
            None => format!("decimal(\"{number}\")"),
        },
        Json::Scalar(other) => other.to_string(),
        Json::Hole(input, Encoding::Json) => value(input),
        Json::Hole(input, _) => format!("asText({})", value(input)),
        Json::Joined(text) => template(text),
        Json::Array(items) => {
            let items: Vec<String> = items.iter().map(json).collect();
            enclose("array(", &items, ")")
        }
        Json::Object(members) => {
            let member = |(key, member): &(String, Json)| match member {
                Json::Scalar(Value::Null) => format!("{}, null", string(key)),
                _ => format!("{}, {}", string(key), json(member)),
            };
            enclose("object(", &members.iter().map(member).collect::<Vec<_>>(), ")")
        }
    }
}

pub fn any_json(value: &Value) -> String {
    match Json::of(value).filter(|tree| tree.size() <= 20) {
        Some(tree) => json(&tree),
        None => format!("fromJson({})", string(&value.to_string())),
    }
}

pub fn bytes(bytes: &[u8]) -> String {
    std::str::from_utf8(bytes).map_or_else(|_| term(&Piece::Bytes(bytes.to_vec())), string)
}

fn value(input: &Input) -> String {
    match input {
        Input::Variable(name) | Input::Random(name) => camel_case(name),
        Input::Secret(name) => format!("secret(\"{name}\")"),
    }
}

pub fn text(argument: &Argument) -> String {
    template(&argument.encoded(Encoding::Plain))
}

pub fn term(piece: &Piece) -> String {
    match piece {
        Piece::Text(text) => string(text),
        Piece::Bytes(bytes) => format!("fromBase64({})", string(&STANDARD.encode(bytes))),
        Piece::Hole(secret @ Input::Secret(_), Encoding::Plain) => value(secret),
        Piece::Hole(input, encoding) => {
            format!("{}({})", camel_case(encoding.helper()), value(input))
        }
    }
}

pub fn template(template: &Template) -> String {
    let terms: Vec<String> = template.0.iter().map(term).collect();
    if terms.is_empty() { literal("") } else { terms.join(" + ") }
}

/// The compiler folds a sum of literals into one constant, so long ones are joined at run time.
pub fn string(text: &str) -> String {
    let runs = Some(source::runs(text)).filter(|runs| runs.len() <= 100).unwrap_or(vec![(text, 1)]);
    let mut terms = Vec::new();
    for (unit, count) in runs {
        let repeat = if count == 1 { String::new() } else { format!(".repeat({count})") };
        let characters: Vec<char> = unit.chars().collect();
        terms.extend(
            characters
                .chunks(LONGEST_LITERAL)
                .map(|chunk| literal(&String::from_iter(chunk)) + &repeat),
        );
    }
    match terms.as_slice() {
        [] => literal(""),
        [term] => term.clone(),
        _ => enclose("concat(", &terms, ")"),
    }
}

fn literal(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if shakedown_model::text::is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_literal_outgrows_a_constant() {
        assert_eq!(string("\\u000a\"\0"), r#""\\u000a\"\u0000""#);
        assert_eq!(string(&"x".repeat(70_000)), r#""x".repeat(70000)"#);
        let varied: String = (0..20_000).map(|number| number.to_string()).collect();
        let code = string(&varied);
        assert!(code.starts_with("concat(") && code.lines().all(|line| line.len() < 10_010));
    }
}
