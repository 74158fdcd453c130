//! `multipart/form-data` bodies (RFC 7578).

use memchr::memmem;
use shakedown_model::request::{Part, PartData};
use shakedown_model::{media, wire};

use super::{header, owned_headers, unquoted};

const MOST_PARTS: usize = 10_000;

/// The parts; none unless the body is a whole form, every part of which has a name.
pub(super) fn parts(media_type: &str, bytes: &[u8]) -> Option<Vec<Part>> {
    if media::essence(media_type) != "multipart/form-data" {
        return None;
    }
    let delimiter = format!("\n--{}", parameter(media_type, "boundary")?).into_bytes();
    let opening = delimiter.get(1..)?;
    let mut rest = bytes.get(memmem::find(bytes, opening)? + opening.len()..)?;
    let mut parts = Vec::new();
    while !rest.starts_with(b"--") {
        let (block, after) = rest.split_at(memmem::find(rest, &delimiter)?);
        let block = block.get(memchr::memchr(b'\n', block)? + 1..)?;
        parts.push(part(block).filter(|_| parts.len() < MOST_PARTS)?);
        rest = after.get(delimiter.len()..)?;
    }
    Some(parts)
}

fn part(block: &[u8]) -> Option<Part> {
    let mut slots = [httparse::EMPTY_HEADER; 16];
    let httparse::Status::Complete((length, headers)) =
        httparse::parse_headers(block, &mut slots).ok()?
    else {
        return None;
    };
    let headers = owned_headers(headers);
    let disposition = header(&headers, "content-disposition")?;
    let data = block.get(length..)?;
    let data = data.strip_suffix(b"\r").unwrap_or(data).to_vec();
    let extended = || {
        Some(wire::decode(parameter(disposition, "filename*")?.rsplit('\'').next()?).into_owned())
    };
    Some(Part {
        name: parameter(disposition, "name")?.to_owned(),
        filename: parameter(disposition, "filename").map(str::to_owned).or_else(extended),
        media_type: header(&headers, "content-type").map(str::to_owned),
        data: String::from_utf8(data)
            .map_or_else(|error| PartData::Binary(error.into_bytes()), PartData::Text),
    })
}

/// A parameter of a header such as `form-data; name="a;b"`.
fn parameter<'a>(value: &'a str, name: &str) -> Option<&'a str> {
    let mut quoted = false;
    let separator = move |c: char| {
        quoted ^= c == '"';
        c == ';' && !quoted
    };
    value.split(separator).find_map(|parameter| {
        let (own, value) = parameter.split_once('=')?;
        own.trim().eq_ignore_ascii_case(name).then(|| unquoted(value.trim()))
    })
}
