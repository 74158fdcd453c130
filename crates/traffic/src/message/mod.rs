//! Raw HTTP to the model, for recordings, the mock server and the recording proxy.

pub mod coding;
mod multipart;

use std::borrow::Cow;

use encoding_rs::Encoding;
use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};
use serde_json::Value;
use shakedown_model::media::{self, Kind};
use shakedown_model::{Body, Content, Param, Part, Request, Response, text, wire};

/// The most bytes of a body that a recording keeps, and that a compressed body may expand to.
pub const BODY_LIMIT: usize = 8 << 20;

/// A parsed body takes many times the room of its text, so a larger one stays text.
const PARSE_LIMIT: usize = 1 << 20;

/// Headers that belong to one connection or one encoding, which whoever sends the request again sets anew.
const TRANSPORT: [&str; 13] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// A request in parts, which `wire` renders back to an equivalent one. `target` is the path and query,
/// and `body` is without its chunks but may be compressed.
pub fn request(method: &str, target: &str, headers: &[(String, String)], body: &[u8]) -> Request {
    let target = target.split('#').next().unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    // Escaping also keeps literal braces from being read as a path template.
    let mut request =
        Request::new(method, if path.is_empty() { "/".into() } else { wire::encode_illegal(path) });
    request.query = pairs(query.as_bytes());
    let plain = header(headers, "content-encoding")
        .and_then(|codings| coding::undo(codings, body, BODY_LIMIT));
    let plain = plain.filter(|plain| plain.whole);
    for (name, value) in headers {
        match name.to_ascii_lowercase().as_str() {
            "cookie" => request.cookies.extend(cookies(value)),
            "content-type" | "" => {}
            "content-encoding" if plain.is_some() => {}
            other if other.starts_with(':') || TRANSPORT.contains(&other) => {}
            _ => request.headers.push(Param::new(name, value)),
        }
    }
    let bytes = plain.as_ref().map_or(body, |plain| &plain.bytes);
    request.body = self::body(header(headers, "content-type").unwrap_or_default(), bytes);
    request
}

/// An answer with its content codings undone, and without the headers that described them. A body whose
/// coding is unknown, or that is not coded as it claims, stays as it came.
pub fn response(status: u16, headers: Vec<(String, String)>, body: Vec<u8>) -> Response {
    match header(&headers, "content-encoding")
        .and_then(|codings| coding::undo(codings, &body, BODY_LIMIT))
    {
        Some(plain) => {
            let mut response = decoded_response(status, headers, plain.bytes);
            response.truncated |= !plain.whole;
            response
        }
        None => capped_response(status, headers, body),
    }
}

/// An answer whose body is plain already, whatever its headers say.
pub(crate) fn decoded_response(
    status: u16,
    mut headers: Vec<(String, String)>,
    body: Vec<u8>,
) -> Response {
    if header(&headers, "content-encoding").is_some() {
        headers.retain(|(name, _)| {
            !name.eq_ignore_ascii_case("content-encoding")
                && !name.eq_ignore_ascii_case("content-length")
        });
    }
    capped_response(status, headers, body)
}

fn capped_response(status: u16, mut headers: Vec<(String, String)>, mut body: Vec<u8>) -> Response {
    headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
    headers.retain(|(name, _)| !name.starts_with(':') && name != "transfer-encoding");
    let truncated = body.len() > BODY_LIMIT;
    body.truncate(BODY_LIMIT);
    body.shrink_to_fit();
    let mut response = Response::new(status, headers, body);
    response.truncated = truncated;
    response
}

/// A body in parts; none if it is empty. A JSON object or array is JSON under any type, since `curl -d`
/// and `fetch` label it as a form or as text. An empty `media_type` is guessed.
pub fn body(media_type: &str, bytes: &[u8]) -> Option<Body> {
    if bytes.is_empty() {
        return None;
    }
    let kind = media::kind(media_type);
    if kind == Kind::Multipart
        && let Some(parts) = multipart::parts(media_type, bytes)
    {
        return Some(Body {
            media_type: media::essence(media_type),
            content: Content::Multipart(parts),
        });
    }
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let parses = bytes.len() <= PARSE_LIMIT;
    let content = match (text.filter(|_| parses).and_then(|text| json(text, kind)), text) {
        (Some(value), _) => Content::Json(value),
        _ if kind == Kind::Form && parses && !bytes.starts_with(b"<") => {
            Content::Form(pairs(bytes))
        }
        (_, Some(text)) => Content::Text(text.to_owned()),
        (_, None) => Content::Binary(bytes.to_vec()),
    };
    let media_type = match (media_type.trim(), &content) {
        ("", Content::Json(_)) => "application/json",
        ("", Content::Text(_)) => "text/plain",
        ("", _) => "application/octet-stream",
        (declared, _) => declared,
    };
    Some(Body { media_type: media_type.to_owned(), content })
}

fn json(text: &str, kind: Kind) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if kind != Kind::Json && !text.starts_with(['{', '[']) {
        return None;
    }
    let value: Value = serde_json::from_str(text).ok()?;
    // An integer beyond 64 bits would go out rounded.
    let mut long_integers = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .filter(|digits| digits.len() >= 20 && !digits.contains('.'))
        .take(100)
        .peekable();
    if long_integers.peek().is_some() {
        let written = value.to_string();
        return long_integers.all(|digits| written.contains(digits)).then_some(value);
    }
    Some(value)
}

/// The first header of that name.
pub fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// Headers as `httparse` found them, as text. Bytes that are not UTF-8 are Latin-1.
pub(crate) fn owned_headers(headers: &[httparse::Header<'_>]) -> Vec<(String, String)> {
    let value = |bytes| {
        std::str::from_utf8(bytes)
            .map_or_else(|_| text::decode_body(bytes, Some("latin1")), Cow::Borrowed)
    };
    headers
        .iter()
        .map(|header| (header.name.to_owned(), value(header.value).into_owned()))
        .collect()
}

/// The pairs of a query or a form. What decoding would lose stays encoded.
fn pairs(bytes: &[u8]) -> Vec<Param> {
    let decode = |raw: &str| {
        percent_decode_str(&raw.replace('+', " ")).decode_utf8().ok().map(Cow::into_owned)
    };
    let as_written = |name: String, raw: &str| Param { encoded: true, ..Param::new(name, raw) };
    let pair = |raw: &str| match raw.split_once('=') {
        None if wire::encode(raw) == raw => Param::new("", raw),
        None => as_written(String::new(), raw),
        Some((name, value)) => {
            match (decode(name).filter(|name| !name.is_empty()), decode(value)) {
                (Some(name), Some(value)) => Param::new(name, value),
                (Some(name), None) => as_written(name, value),
                (None, _) => as_written(String::new(), raw),
            }
        }
    };
    let ascii: Cow<'_, str> = percent_encode(bytes, CONTROLS).into();
    ascii.split('&').filter(|raw| !raw.is_empty()).map(pair).collect()
}

fn cookies(header: &str) -> impl Iterator<Item = Param> {
    header.split(';').map(str::trim).filter(|pair| !pair.is_empty()).map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        // The quotes are not part of the value, and `wire` would escape them.
        Param::new(name.trim(), unquoted(value.trim()))
    })
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// Adds a header unless it is there already or its value is empty.
pub(crate) fn add_header(headers: &mut Vec<(String, String)>, name: &str, value: &str) {
    if !value.is_empty() && header(headers, name).is_none() {
        headers.push((name.to_owned(), value.to_owned()));
    }
}

/// A form of fields that a source lists one by one; none if there are none.
pub(crate) fn form(fields: Vec<Param>) -> Option<Body> {
    let media_type = "application/x-www-form-urlencoded".to_owned();
    (!fields.is_empty()).then_some(Body { media_type, content: Content::Form(fields) })
}

/// The same for a multipart form.
pub(crate) fn multipart_form(parts: Vec<Part>) -> Option<Body> {
    let media_type = "multipart/form-data".to_owned();
    (!parts.is_empty()).then_some(Body { media_type, content: Content::Multipart(parts) })
}

/// Text that a tool has decoded, in the charset that its media type declares.
pub(crate) fn encoded_text(text: &str, media_type: &str) -> Vec<u8> {
    let declared =
        media::charset(media_type).and_then(|label| Encoding::for_label(label.as_bytes()));
    match declared {
        // `encoding_rs` writes no UTF-16, but a byte order mark overrules the declared charset.
        Some(encoding) if encoding.output_encoding() != encoding && !text.is_empty() => {
            ["\u{feff}", text].concat().into_bytes()
        }
        Some(encoding) => encoding.encode(text).0.into_owned(),
        None => text.as_bytes().to_vec(),
    }
}
