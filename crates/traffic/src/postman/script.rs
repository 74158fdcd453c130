//! Reads from a script, without running it, which variables it sets and to what.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use shakedown_model::pointer;

use super::variables::STAND_IN;
use crate::json::pattern;

const SCRIPT_LIMIT: usize = 256 << 10;
const LONGEST_EXPRESSION: usize = 200;
const MOST_TERMS: usize = 16;
const LONGEST_POINTER: usize = 1024;
const DEEPEST: usize = 8;

/// A piece of a concatenation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    /// It may hold `{{variables}}`.
    Text(String),
    /// A pointer into the answer's JSON.
    Answer(String),
}

pub(super) struct Assignment {
    pub variable: String,
    /// None if the value is computed.
    pub terms: Option<Vec<Term>>,
}

/// Splits JavaScript or JSON into strings, comments, `{{variables}}`, words and single characters, losing nothing.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#;
        pattern(&format!(
            r#"(?s){strings}|//[^\n]*|/\*.*?\*/|\{{\{{[^{{}}"]+\}}\}}|{STAND_IN}[0-9A-Za-z-]+|[0-9A-Za-z_$]+|."#
        ))
    });
    TOKEN.find_iter(source).map(|token| token.as_str())
}

pub(super) fn assignments(source: &str) -> Vec<Assignment> {
    let code =
        significant(source.get(..source.floor_char_boundary(SCRIPT_LIMIT)).unwrap_or_default());
    let mut aliases = Aliases::new();
    let mut found = Vec::new();
    for start in 0..code.len() {
        let is_member = start > 0 && code[start - 1] == ".";
        match &code[start..code.len().min(start + LONGEST_EXPRESSION)] {
            [
                "pm",
                ".",
                "environment" | "globals" | "collectionVariables" | "variables",
                ".",
                "set",
                "(",
                name,
                ",",
                rest @ ..,
            ]
            | [
                "postman",
                ".",
                "setEnvironmentVariable" | "setGlobalVariable",
                "(",
                name,
                ",",
                rest @ ..,
            ] => {
                found.extend(
                    literal(name)
                        .map(|variable| Assignment { variable, terms: whole(rest, &aliases) }),
                );
            }
            ["const" | "let" | "var", "{", rest @ ..] => destructure(rest, &mut aliases),
            [_, "=", "=" | ">", ..] => {}
            [name, "=", rest @ ..] if is_word(name) && !is_member => {
                aliases.insert(name, whole(rest, &aliases));
            }
            _ => {}
        }
    }
    found
}

/// The script's own variables.
type Aliases<'a> = HashMap<&'a str, Option<Vec<Term>>>;

fn significant(source: &str) -> Vec<&str> {
    tokens(source)
        .filter(|token| {
            !token.trim().is_empty() && !token.starts_with("//") && !token.starts_with("/*")
        })
        .collect()
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$')
}

/// Reads `a, b: c } = value`.
fn destructure<'a>(code: &[&'a str], aliases: &mut Aliases<'a>) {
    let Some(close) = code.iter().position(|token| *token == "}") else { return };
    let (names, ["}", "=", rest @ ..]) = code.split_at(close) else { return };
    let parent = whole(rest, aliases);
    for entry in names.split(|token| *token == ",") {
        if let [key @ name] | [key, ":", name] = entry {
            aliases.insert(name, parent.as_deref().and_then(|parent| member(parent, key)));
        }
    }
}

/// The value of the expression that starts here, if nothing that changes it follows.
fn whole(mut code: &[&str], aliases: &Aliases<'_>) -> Option<Vec<Term>> {
    let terms = sum(&mut code, aliases, 0)?;
    match code {
        [] | [";" | ")" | "," | "}", ..] | ["|", "|", ..] | ["?", "?", ..] => Some(terms),
        [next, ..] => is_word(next).then_some(terms),
    }
}

fn sum(code: &mut &[&str], aliases: &Aliases<'_>, depth: usize) -> Option<Vec<Term>> {
    let mut terms = path(code, aliases, depth)?;
    while let ["+", rest @ ..] = *code {
        // With a number it may be arithmetic.
        if rest.first()?.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        *code = rest;
        terms.extend(path(code, aliases, depth)?);
    }
    (terms.len() <= MOST_TERMS).then_some(terms)
}

fn path(code: &mut &[&str], aliases: &Aliases<'_>, depth: usize) -> Option<Vec<Term>> {
    let mut terms = operand(code, aliases, depth)?;
    loop {
        (terms, *code) = match *code {
            ["?", ".", "[", ..] => (terms, &code[2..]),
            ["?", ".", ..] => (terms, &code[1..]),
            [".", "toString" | "trim", "(", ")", rest @ ..] => (terms, rest),
            [".", "length", ..] => return None,
            [".", key, rest @ ..] => (member(&terms, key)?, rest),
            ["[", key, "]", rest @ ..] => (member(&terms, &literal(key)?)?, rest),
            _ => return Some(terms),
        };
    }
}

fn operand(code: &mut &[&str], aliases: &Aliases<'_>, depth: usize) -> Option<Vec<Term>> {
    let variable = |name| Some(vec![Term::Text(format!("{{{{{}}}}}", literal(name)?))]);
    let (terms, rest) = match *code {
        _ if depth > DEEPEST => return None,
        ["pm", ".", "response", ".", "json" | "text", "(", ")", rest @ ..]
        | ["responseBody", rest @ ..] => (vec![Term::Answer(String::new())], rest),
        ["pm", ".", _, ".", "get", "(", name, ")", rest @ ..]
        | [
            "postman",
            ".",
            "getEnvironmentVariable" | "getGlobalVariable",
            "(",
            name,
            ")",
            rest @ ..,
        ] => (variable(name)?, rest),
        ["JSON", ".", "parse", "(", rest @ ..]
        | ["pm", ".", _, ".", "replaceIn", "(", rest @ ..]
        | ["String" | "Number" | "parseInt", "(", rest @ ..]
        | ["(", rest @ ..] => {
            let mut inner = rest;
            let terms = sum(&mut inner, aliases, depth + 1)?;
            (terms, inner.strip_prefix(&[")"])?)
        }
        [token, rest @ ..] if token.starts_with('`') => {
            (template(token.trim_matches('`'), aliases, depth)?, rest)
        }
        [token, rest @ ..] => (
            literal(token)
                .map(|text| vec![Term::Text(text)])
                .or_else(|| aliases.get(token)?.clone())?,
            rest,
        ),
        [] => return None,
    };
    *code = rest;
    Some(terms)
}

fn template(mut text: &str, aliases: &Aliases<'_>, depth: usize) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    while let Some((before, rest)) = text.split_once("${") {
        let (inner, after) = rest.split_once('}')?;
        let code = significant(inner);
        let mut code = code.as_slice();
        terms.push(Term::Text(before.to_owned()));
        terms.extend(
            sum(&mut code, aliases, depth + 1)
                .filter(|_| code.is_empty() && terms.len() <= MOST_TERMS)?,
        );
        text = after;
    }
    terms.push(Term::Text(text.to_owned()));
    Some(terms)
}

fn member(parent: &[Term], key: &str) -> Option<Vec<Term>> {
    match parent {
        [Term::Answer(at)] if at.len() < LONGEST_POINTER => {
            Some(vec![Term::Answer(pointer::child(at, key))])
        }
        _ => None,
    }
}

/// The text of a string, an integer or a boolean.
fn literal(token: &str) -> Option<String> {
    let inner = |quote| token.strip_prefix(quote)?.strip_suffix(quote);
    match (inner('"'), inner('\'')) {
        (Some(text), _) => Some(serde_json::from_str(token).unwrap_or_else(|_| text.to_owned())),
        (_, Some(text)) => Some(text.replace("\\'", "'")),
        _ => (matches!(token, "true" | "false") || token.parse::<u64>().is_ok())
            .then(|| token.to_owned()),
    }
}
