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
    let text = text::decode_file(bytes);
    let start = text.trim_start();
    if start.starts_with('<') && !start.starts_with("<<") {
        return Err(markup(start));
    }
    let looks_like_json = ["{", "[", "//", "/*"].iter().any(|opening| start.starts_with(opening));
    match if looks_like_json { json::parse(&text) } else { yaml::parse(&text) } {
        Ok((Value::Null, _)) => Err(Problem::Empty),
        Ok(parsed) => Ok(parsed),
        Err(_) if text.contains('\0') => Err(Problem::NotText),
        Err(error) => Err(Problem::Syntax(error)),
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
