//! From the bytes of a file to a JSON value and the lines of its parts.

mod index;
mod json;
mod yaml;

use serde_json::Value;
use shakedown_model::text;

use crate::error::Problem;
pub(crate) use index::Index;

/// Parses JSON or YAML, told apart by content.
pub(crate) fn parse(bytes: &[u8]) -> Result<(Value, Index), Problem> {
    if [&b"\x1f\x8b"[..], b"PK\x03\x04", b"%PDF-"].iter().any(|magic| bytes.starts_with(magic)) {
        return Err(Problem::NotText);
    }
    let text = unfenced(text::decode_file(bytes));
    if text.contains('\0') {
        return Err(Problem::NotText);
    }
    let start = text.trim_start();
    if start.starts_with('<') && !start.starts_with("<<") {
        return Err(markup(start));
    }
    let looks_like_json = ["{", "[", "//", "/*"].iter().any(|opening| start.starts_with(opening));
    match if looks_like_json { json::parse(&text) } else { yaml::parse(&yaml::mended(&text)) } {
        Ok((Value::Null, _)) => Err(Problem::Empty),
        // A server that serializes its document twice sends it as one JSON string.
        Ok((Value::String(inner), _)) if inner.starts_with('{') => {
            json::parse(&inner).map_err(Problem::Syntax)
        }
        Ok(parsed) => Ok(parsed),
        Err(error) => Err(Problem::Syntax(error)),
    }
}

/// Drops a Markdown code fence around the whole text, keeping the line numbers.
fn unfenced(text: String) -> String {
    let inner = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    match inner.and_then(|inner| inner.split_once('\n')) {
        Some((_, body)) => {
            let blank_lines = text.split("```").next().unwrap_or_default();
            format!("{blank_lines}\n{body}")
        }
        None => text,
    }
}

fn markup(page: &str) -> Problem {
    if page.starts_with("<?xml") && !page.contains("<html") {
        return Problem::OtherFormat("an XML file");
    }
    let document = ["spec-url=", "url:", "\"url\":"].iter().find_map(|marker| {
        let quoted = page.split_once(marker)?.1.trim_start().strip_prefix(['"', '\''])?;
        let url = quoted.split_once(['"', '\''])?.0;
        (!url.is_empty()).then(|| text::clip(url, 200).into_owned())
    });
    Problem::Html { document }
}
