//! JSON, strict or as editors and lax serializers write it.

use serde_json::Value;

use super::index::{Index, Indexer};
use super::yaml;
use crate::error::SyntaxError;

pub(super) fn parse(text: &str) -> Result<(Value, Index), SyntaxError> {
    let error = match serde_json::from_str(text) {
        Ok(value) => return Ok((value, index(text))),
        Err(error) => error,
    };
    if let Some(mended) = without_lone_surrogates(text) {
        return parse(&mended);
    }
    // YAML's flow style covers trailing commas, single quotes, bare keys, NaN and Infinity.
    yaml::parse(&yaml::mended(&without_comments(text))).map_err(|lax| {
        let message = error.to_string();
        let strict_cause = message.split(" at line ").next().unwrap_or_default().to_owned();
        // Strict parsing may have stopped at something harmless, such as a comment.
        let stopped_early = matches!(
            strict_cause.as_str(),
            "trailing comma" | "key must be a string" | "expected value"
        ) && lax.line > error.line();
        let (line, column, cause) = if stopped_early {
            (lax.line, lax.column, lax.cause)
        } else {
            (error.line(), error.column().max(1), strict_cause)
        };
        let fix = if error.is_eof() {
            "The file seems cut short: save or download it again."
        } else {
            "Check the commas, quotes and brackets there."
        };
        SyntaxError { language: "JSON", line, column, cause, fix }
    })
}

/// Replaces each half of a `\uD83D\uDE00` pair that stands alone, as in a description cut short. `None` if there is none.
fn without_lone_surrogates(text: &str) -> Option<String> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.get_or_insert_with(|| text.to_owned()).replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ if *byte == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

/// The length of the string literal that opens `text`, quotes included.
fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while let Some(byte) = bytes.get(at) {
        if Some(byte) == bytes.first() {
            return at + 1;
        }
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    text.len()
}

/// Blanks comments and tabs outside strings, keeping every position.
fn without_comments(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        // A bare `http://host` or `*/*` holds no comment.
        let between_tokens = !out.ends_with(|c: char| c.is_alphabetic() || ":*/".contains(c))
            || ["true", "false", "null"].iter().any(|word| out.ends_with(word));
        let (length, blank) = match first {
            '"' | '\'' if !out.ends_with(char::is_alphanumeric) => (literal_length(rest), false),
            '/' if between_tokens && rest.starts_with("//") => {
                (rest.find('\n').unwrap_or(rest.len()), true)
            }
            '/' if between_tokens && rest.starts_with("/*") => {
                (rest.find("*/").map_or(rest.len(), |end| end + 2), true)
            }
            other => (other.len_utf8(), matches!(other, '\t' | '\u{a0}')),
        };
        let (token, after) = rest.split_at(length);
        if blank {
            out.extend(token.chars().map(|c| if c == '\n' { c } else { ' ' }));
        } else {
            out.push_str(token);
        }
        rest = after;
    }
    out
}

/// Indexes text that is known to be valid JSON.
fn index(text: &str) -> Index {
    let mut indexer = Indexer::default();
    // For each open container, the number of items so far; `None` for an object.
    let mut open: Vec<Option<usize>> = Vec::new();
    let (mut at, mut line, mut expects_member) = (0, 1, false);
    while let Some(&byte) = text.as_bytes().get(at) {
        let length = if byte == b'"' { literal_length(&text[at..]) } else { 1 };
        match byte {
            b'\n' => line += 1,
            b' ' | b'\t' => {}
            b',' | b'}' | b']' => {
                if !expects_member {
                    indexer.leave();
                }
                expects_member = byte == b',';
                if !expects_member {
                    open.pop();
                }
            }
            _ => {
                match open.last_mut().filter(|_| expects_member) {
                    Some(Some(count)) => {
                        indexer.enter(&count.to_string(), line);
                        *count += 1;
                    }
                    Some(None) => {
                        let key: String =
                            serde_json::from_str(&text[at..at + length]).unwrap_or_default();
                        indexer.enter(&key, line);
                    }
                    None => {}
                }
                expects_member = matches!(byte, b'{' | b'[');
                if expects_member {
                    open.push((byte == b'[').then_some(0));
                }
            }
        }
        at += length;
    }
    indexer.index
}
