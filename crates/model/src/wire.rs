//! The bytes of a request: one rendering for the runner, the reports and the exported tests.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::request::{Body, Content, Param, Part, PartData, Request};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What cannot stand in a request line, even in text that is sent as written.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'`')
    .add(b'{')
    .add(b'}')
    .add(b'\\')
    .add(b'^')
    .add(b'|');
const NOT_IN_COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b';').add(b'\\');

/// Percent-encodes everything but the unreserved characters.
pub fn encode(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

/// Percent-encodes only what a request line cannot hold.
pub fn encode_illegal(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, ILLEGAL).into()
}

pub fn decode(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}

/// A parameter's value as it stands in a URL or a form.
pub fn value(param: &Param) -> Cow<'_, str> {
    if param.encoded { encode_illegal(&param.value) } else { encode(&param.value) }
}

/// A piece of a path template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Variable(&'a str),
}

/// Splits `/pets/{id}.json` into its literals and variables.
pub fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((literal, (name, after))) =
        rest.split_once('{').and_then(|(literal, tail)| Some((literal, tail.split_once('}')?)))
    {
        if !literal.is_empty() {
            pieces.push(Piece::Literal(literal));
        }
        pieces.push(Piece::Variable(name));
        rest = after;
    }
    if !rest.is_empty() {
        pieces.push(Piece::Literal(rest));
    }
    pieces
}

/// The path and query, without the base path.
pub fn target(request: &Request) -> String {
    let mut target = String::with_capacity(request.path.len() + 32);
    for piece in pieces(&request.path) {
        match piece {
            Piece::Literal(text) => target.push_str(&encode_illegal(text)),
            Piece::Variable(name) => {
                match request.path_params.iter().find(|param| param.name == name) {
                    Some(param) => target.push_str(&value(param)),
                    None => target.push_str(&encode(&format!("{{{name}}}"))),
                }
            }
        }
    }
    if !request.query.is_empty() {
        target.push(if target.contains('?') { '&' } else { '?' });
        target.push_str(&form(&request.query));
    }
    target
}

/// Pairs joined as in a query or an URL-encoded form.
pub fn form(params: &[Param]) -> String {
    let mut text = String::new();
    for (index, param) in params.iter().enumerate() {
        if index > 0 {
            text.push('&');
        }
        if !param.name.is_empty() {
            text.push_str(&encode(&param.name));
            text.push('=');
        }
        text.push_str(&value(param));
    }
    text
}

/// A header's value as every client can send it: printable ASCII, the rest percent-encoded, no outer space.
pub fn header_value(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text.trim_matches(' '), CONTROLS).into()
}

/// The value of the `Cookie` header.
pub fn cookies(params: &[Param]) -> String {
    let pair = |param: &Param| {
        format!(
            "{}={}",
            utf8_percent_encode(&param.name, NOT_IN_COOKIE),
            utf8_percent_encode(&param.value, NOT_IN_COOKIE)
        )
    };
    params.iter().map(pair).collect::<Vec<_>>().join("; ")
}

/// The `Content-Type` and the bytes of a body.
pub fn body(body: &Body) -> (Cow<'_, str>, Vec<u8>) {
    let bytes = match &body.content {
        Content::Json(value) => serde_json::to_vec(value).unwrap_or_default(),
        Content::Form(fields) => form(fields).into_bytes(),
        Content::Text(text) => text.clone().into_bytes(),
        Content::Binary(bytes) => bytes.clone(),
        Content::Multipart(parts) => {
            let (boundary, bytes) = multipart(parts);
            return (
                format!("{}; boundary={boundary}", crate::media::essence(&body.media_type)).into(),
                bytes,
            );
        }
    };
    (Cow::Borrowed(&body.media_type), bytes)
}

fn data(part: &Part) -> &[u8] {
    match &part.data {
        PartData::Text(text) => text.as_bytes(),
        PartData::Binary(bytes) => bytes,
    }
}

fn multipart(parts: &[Part]) -> (String, Vec<u8>) {
    // A boundary made from the content cannot occur in it, and keeps seeded runs identical.
    let hash =
        parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(data(part), seed));
    let boundary = format!("shakedown{hash:016x}");
    let quoted = |name: &str| name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut bytes = Vec::new();
    for part in parts {
        let mut head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"",
            quoted(&part.name)
        );
        if let Some(filename) = &part.filename {
            head += &format!("; filename=\"{}\"", quoted(filename));
        }
        if let Some(media_type) = &part.media_type {
            head += &format!("\r\nContent-Type: {}", header_value(media_type));
        }
        bytes.extend([head.as_bytes(), b"\r\n\r\n", data(part), b"\r\n"].concat());
    }
    bytes.extend(format!("--{boundary}--\r\n").into_bytes());
    (boundary, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_encoded_once() {
        let mut request = Request::new("GET", "/refs/{name}/{raw}.json");
        request.path_params = vec![
            Param::new("name", "a/b c%"),
            Param { encoded: true, ..Param::new("raw", ";x=%2e 1") },
        ];
        request.query = vec![Param::new("w[to]", "9&"), Param::new("", "flag")];
        assert_eq!(target(&request), "/refs/a%2Fb%20c%25/;x=%2e%201.json?w%5Bto%5D=9%26&flag");
        assert_eq!(header_value(" a\r\nb: é"), "a%0D%0Ab: %C3%A9");
    }

    #[test]
    fn a_multipart_body_names_its_boundary() {
        let part = Part {
            name: "f\"".into(),
            filename: Some("a.txt".into()),
            media_type: None,
            data: PartData::Text("hi".into()),
        };
        let upload = Body {
            media_type: "multipart/form-data".into(),
            content: Content::Multipart(vec![part]),
        };
        let (media_type, bytes) = body(&upload);
        let boundary = media_type.split_once("boundary=").unwrap().1;
        let head = "Content-Disposition: form-data; name=\"f%22\"; filename=\"a.txt\"";
        assert_eq!(
            String::from_utf8(bytes).unwrap(),
            format!("--{boundary}\r\n{head}\r\n\r\nhi\r\n--{boundary}--\r\n")
        );
    }
}
