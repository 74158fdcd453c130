//! YAML as JSON data: keys are text, and only `true`, `false`, null and numbers are not strings.
//!
//! Values are built from parser events, since one pass must also give lines and spellings.

use std::collections::HashMap;

use serde_json::{Map, Number, Value};
use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use shakedown_model::pointer;

use super::index::{Index, Indexer};
use crate::error::SyntaxError;

const MAX_DEPTH: usize = 128;
/// How many values aliases may copy, beyond one for each byte of the file.
const ALIAS_BUDGET: usize = 500_000;

struct Anchored {
    value: Value,
    weight: usize,
    height: usize,
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Where the last event began.
    at: Marker,
    indexer: Indexer,
    anchors: HashMap<usize, Anchored>,
    budget: usize,
}

/// Replaces what pasted text brings along and YAML refuses or misreads: control characters, and
/// no-break spaces in indentation or after a colon. Every position stays.
pub(super) fn mended(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut indenting = true;
    for c in text.chars() {
        out.push(match c {
            '\u{a0}' if indenting || out.ends_with(':') => ' ',
            '\n' | '\t' => c,
            _ if c.is_control() => char::REPLACEMENT_CHARACTER,
            _ => c,
        });
        indenting = c == '\n' || (indenting && matches!(c, ' ' | '\u{a0}' | '-'));
    }
    out
}

/// Parses a stream that holds one document, beside any empty ones.
pub(super) fn parse(text: &str) -> Result<(Value, Index), SyntaxError> {
    let mut builder = Builder {
        text,
        parser: Parser::new_from_str(text),
        at: Marker::new(0, 1, 0),
        indexer: Indexer::default(),
        anchors: HashMap::new(),
        budget: ALIAS_BUDGET + text.len(),
    };
    let mut root = Value::Null;
    while let Some(event) = builder.next()? {
        if event.is_node() {
            if !root.is_null() {
                match builder.value(event, 0)? {
                    Value::Null => continue,
                    _ => return Err(builder.error("a second document starts here", ONE_DOCUMENT)),
                }
            }
            root = builder.value(event, 0)?;
        }
    }
    Ok((root, builder.indexer.index))
}

const ONE_DOCUMENT: &str = "Keep one document in the file, or remove the `---` above.";
const FLATTEN: &str = "Use `$ref` for shared or deeply nested parts.";

impl<'a> Builder<'a> {
    fn error(&self, cause: impl Into<String>, fix: &'static str) -> SyntaxError {
        let (line, column) = (self.at.line(), self.at.col() + 1);
        SyntaxError { language: "YAML", line, column, cause: cause.into(), fix }
    }

    fn next(&mut self) -> Result<Option<Event<'a>>, SyntaxError> {
        match self.parser.next_event() {
            None => Ok(None),
            Some(Ok((event, span))) => {
                self.at = span.start;
                Ok(Some(event))
            }
            Some(Err(error)) => {
                self.at = *error.marker();
                let line = self.text.lines().nth(self.at.line().saturating_sub(1));
                Err(self.error(error.info(), fix_for(line.unwrap_or_default())))
            }
        }
    }

    /// The next node of the open collection; `None` at its end.
    fn member(&mut self) -> Result<Option<Event<'a>>, SyntaxError> {
        loop {
            match self.next()? {
                None | Some(Event::SequenceEnd { .. } | Event::MappingEnd { .. }) => {
                    return Ok(None);
                }
                Some(event) if event.is_node() => return Ok(Some(event)),
                Some(_) => {}
            }
        }
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, SyntaxError> {
        let copied = event.alias_id().and_then(|id| self.anchors.get(&id));
        if depth + copied.map_or(0, |copied| copied.height) > MAX_DEPTH {
            return Err(self.error(format!("nested deeper than {MAX_DEPTH} levels"), FLATTEN));
        }
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar { value: text, style, tag, .. } => {
                let quoted = !matches!(style, ScalarStyle::Plain { .. });
                let is_text = tag.and_then(|tag| tag.core_suffix().map(|name| name == "str"));
                match if is_text.unwrap_or(quoted) { None } else { typed(&text) } {
                    Some(value) => {
                        if !value.is_null() && pointer::plain(&value) != text {
                            self.indexer.spelled(&text);
                        }
                        value
                    }
                    None => Value::String(text.into_owned()),
                }
            }
            Event::SequenceStart { .. } => self.sequence(depth)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            _ => {
                let Some((value, weight)) = copied.map(|c| (c.value.clone(), c.weight)) else {
                    return Err(self.error("an alias refers to a part that holds it", FLATTEN));
                };
                self.spend(weight)?;
                value
            }
        };
        if let Some(id) = anchor {
            let (weight, height) = measure(&value);
            self.spend(weight)?;
            self.anchors.insert(id, Anchored { value: value.clone(), weight, height });
        }
        Ok(value)
    }

    fn spend(&mut self, weight: usize) -> Result<(), SyntaxError> {
        let left = self.budget.checked_sub(weight);
        self.budget = left.ok_or_else(|| self.error("aliases expand to too much data", FLATTEN))?;
        Ok(())
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        while let Some(event) = self.member()? {
            self.indexer.enter(&items.len().to_string(), self.at.line());
            items.push(self.value(event, depth + 1)?);
            self.indexer.leave();
        }
        Ok(Value::Array(items))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut members = Map::new();
        while let Some(event) = self.member()? {
            let line = self.at.line();
            let merges = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = match event {
                Event::Scalar { value, anchor_id: 0, .. } => value.into_owned(),
                other => self.complex_key(other, depth)?,
            };
            let Some(event) = self.member()? else { break };
            self.indexer.enter(&key, line);
            let value = self.value(event, depth + 1)?;
            self.indexer.leave();
            match value {
                Value::Array(sources) if merges => {
                    sources.into_iter().for_each(|source| merge(&mut members, source));
                }
                source if merges => merge(&mut members, source),
                value => drop(members.insert(key, value)),
            }
        }
        Ok(Value::Object(members))
    }

    /// A key that is an alias or a collection, as an unquoted `{{placeholder}}` makes.
    fn complex_key(&mut self, event: Event<'a>, depth: usize) -> Result<String, SyntaxError> {
        let outer = std::mem::take(&mut self.indexer);
        let key = self.value(event, depth + 1);
        self.indexer = outer;
        // Keys within keys double their escapes at each level.
        Ok(shakedown_model::text::clip(&pointer::plain(&key?), 1024).into_owned())
    }
}

fn merge(members: &mut Map<String, Value>, source: Value) {
    if let Value::Object(source) = source {
        for (key, value) in source {
            members.entry(key).or_insert(value);
        }
    }
}

/// The size of a value, roughly in values, and its depth.
fn measure(value: &Value) -> (usize, usize) {
    let add = |(weight, height): (usize, usize), (key, member): (usize, &Value)| {
        let (member_weight, member_height) = measure(member);
        (weight + key / 64 + member_weight, height.max(member_height + 1))
    };
    match value {
        Value::String(text) => (1 + text.len() / 64, 0),
        Value::Array(items) => items.iter().map(|item| (0, item)).fold((1, 0), add),
        Value::Object(members) => members.iter().map(|(k, v)| (k.len(), v)).fold((1, 0), add),
        _ => (1, 0),
    }
}

/// The value of a bare scalar under the YAML 1.2 core schema. JSON has no infinity, so `.inf` stays text.
fn typed(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(true.into()),
        "false" | "False" | "FALSE" => return Some(false.into()),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => return None,
        _ => {}
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok().map(Value::from);
        }
    }
    let integer =
        text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<u64>().map(Value::from));
    integer.ok().or_else(|| Number::from_f64(text.parse().ok()?).map(Value::Number))
}

fn fix_for(line: &str) -> &'static str {
    let content = line.trim_start();
    let indentation = &line[..line.len() - content.len()];
    if indentation.contains(|c| c != ' ') {
        "Indent with plain spaces, not tabs."
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        "Resolve the merge conflict."
    } else if content.contains("*/*") {
        "Put quotes around `*/*`."
    } else {
        "Check the indentation there, and put quotes around text that holds `: ` or starts with a symbol."
    }
}
