//! A request, read to its end so that handlers need not be asynchronous.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Multipart, RawPathParams, Request};
use axum::http::{HeaderMap, StatusCode, header};
use serde_json::Value;
use url::form_urlencoded;

use crate::fields::{Fields, Place, integer};
use crate::reply::Failure;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub struct Input {
    pub path: Fields,
    pub query: Fields,
    headers: HeaderMap,
    body: Bytes,
    /// `None` unless the body is well-formed multipart.
    parts: Option<Vec<Part>>,
}

struct Part {
    name: String,
    is_file: bool,
    content: Bytes,
}

impl Input {
    pub async fn read(request: Request) -> Result<Self, Failure> {
        let (mut head, body) = request.into_parts();
        let path = RawPathParams::from_request_parts(&mut head, &())
            .await
            .map_err(|_| Failure::bad_request("The path is not valid UTF-8"))?;
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let mut input = Self {
            path: Fields::from_pairs(Place::Url, &path),
            query: Fields::from_pairs(Place::Url, query),
            headers: head.headers.clone(),
            body: axum::body::to_bytes(body, usize::MAX)
                .await
                .map_err(|_| Failure::bad_request("The body is cut short"))?,
            parts: None,
        };
        if input.expect(MULTIPART).is_ok() {
            input.parts = read_parts(Request::from_parts(head, input.body.clone().into())).await;
        }
        Ok(input)
    }

    /// The path parameter `id`.
    pub fn id(&self) -> Result<i64, Failure> {
        self.path.required("id", integer(1..=i64::MAX))
    }

    pub fn bearer_token(&self) -> Option<&str> {
        let (scheme, token) = self.header(header::AUTHORIZATION)?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(token)
    }

    pub fn json(&self) -> Result<Fields, Failure> {
        self.expect(JSON)?;
        match serde_json::from_slice(&self.body) {
            Ok(Value::Object(members)) => Ok(Fields::from_json(members)),
            Ok(_) => Err(Failure::bad_request("The body must be a JSON object")),
            Err(_) => Err(Failure::bad_request("The body is not valid JSON")),
        }
    }

    pub fn form(&self) -> Result<Fields, Failure> {
        self.expect(FORM)?;
        Ok(Fields::from_pairs(Place::Form, form_urlencoded::parse(&self.body)))
    }

    /// The one file of a multipart body, which must come under this name, and the other fields.
    pub fn upload(&self, name: &str) -> Result<(&[u8], Fields), Failure> {
        self.expect(MULTIPART)?;
        let malformed = || Failure::bad_request("The body is not valid multipart");
        let (files, texts): (Vec<_>, Vec<_>) =
            self.parts.as_ref().ok_or_else(malformed)?.iter().partition(|part| part.name == name);
        let texts = texts.iter().map(|part| (&part.name, String::from_utf8_lossy(&part.content)));
        match files[..] {
            [file] if file.is_file => Ok((&file.content, Fields::from_pairs(Place::Form, texts))),
            [] => Err(Failure::invalid(name, "is required")),
            _ => Err(Failure::invalid(name, "must be one file")),
        }
    }

    fn header(&self, name: header::HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn expect(&self, media_type: &str) -> Result<(), Failure> {
        let sent = self.header(header::CONTENT_TYPE).and_then(|value| value.split(';').next());
        if sent.is_some_and(|sent| sent.trim().eq_ignore_ascii_case(media_type)) {
            return Ok(());
        }
        let message = format!("Content-Type must be {media_type}");
        Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, &message))
    }
}

async fn read_parts(request: Request) -> Option<Vec<Part>> {
    let mut multipart = Multipart::from_request(request, &()).await.ok()?;
    let mut parts = Vec::new();
    while let Some(field) = multipart.next_field().await.ok()? {
        let (name, is_file) = (field.name()?.to_owned(), field.file_name().is_some());
        parts.push(Part { name, is_file, content: field.bytes().await.ok()? });
    }
    Some(parts)
}
