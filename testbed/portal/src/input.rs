//! A request, read whole.

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::HeaderMap;
use serde_json::Value;
use url::form_urlencoded;

const MAX_BODY_BYTES: usize = 256 * 1024;

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Input {
    pub method: String,
    /// As it was sent, with its escapes.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Null unless the body is declared as JSON and parses.
    pub json: Value,
    pub queries: Vec<(String, String)>,
    /// Those of a form, the text parts of a multipart body, or the members of a JSON object.
    pub fields: Vec<(String, String)>,
    pub params: Vec<(String, String)>,
    files: Vec<(String, Upload)>,
}

impl Input {
    /// None when the body is too large or cut short.
    pub async fn read(request: Request) -> Option<Self> {
        let (head, body) = request.into_parts();
        let raw_query = head.uri.query().unwrap_or_default();
        let mut input = Self {
            method: head.method.to_string(),
            path: head.uri.path().into(),
            queries: pairs(raw_query.as_bytes()),
            headers: head.headers.clone(),
            body: to_bytes(body, MAX_BODY_BYTES).await.ok()?,
            ..Self::default()
        };
        let media_type = input.header("content-type").unwrap_or_default();
        if media_type.starts_with("application/json") {
            input.json = serde_json::from_slice(&input.body).unwrap_or_default();
            let members = input.json.as_object().into_iter().flatten();
            input.fields = members.map(|(name, value)| (name.clone(), plain(value))).collect();
        } else if media_type.starts_with("multipart/form-data") {
            input.read_parts(Request::from_parts(head, Body::from(input.body.clone()))).await;
        } else if media_type.starts_with("application/x-www-form-urlencoded") {
            input.fields = pairs(&input.body);
        }
        Some(input)
    }

    /// Keeps the parts that come before the first broken one.
    async fn read_parts(&mut self, request: Request) {
        let Ok(mut parts) = Multipart::from_request(request, &()).await else { return };
        while let Ok(Some(part)) = parts.next_field().await {
            let field = part.name().unwrap_or_default().to_owned();
            let file_name = part.file_name().map(str::to_owned);
            let media_type = part.content_type().unwrap_or("application/octet-stream").to_owned();
            let Ok(bytes) = part.bytes().await else { return };
            match file_name {
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    self.files.push((field, Upload { name, media_type, bytes: bytes.into() }));
                }
                None => self.fields.push((field, String::from_utf8_lossy(&bytes).into())),
            }
        }
    }

    pub fn param(&self, name: &str) -> String {
        first(&self.params, name)
    }

    /// A parameter of the path as a row's id; 0, which no row has, if it is no number.
    pub fn id(&self, name: &str) -> u64 {
        self.param(name).parse().unwrap_or(0)
    }

    pub fn query(&self, name: &str) -> String {
        first(&self.queries, name)
    }

    pub fn field(&self, name: &str) -> String {
        first(&self.fields, name)
    }

    pub fn file(&self, name: &str) -> Option<Upload> {
        self.files.iter().find(|(own, _)| own == name).map(|(_, upload)| upload.clone())
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into())
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        let lines = self.headers.get_all("cookie").iter().filter_map(|line| line.to_str().ok());
        let mut cookies =
            lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        cookies.find(|(own, _)| *own == name).map(|(_, value)| value.into())
    }

    pub fn is_api(&self) -> bool {
        self.path.starts_with("/api/")
    }
}

fn pairs(encoded: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

fn first(pairs: &[(String, String)], name: &str) -> String {
    pairs.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone()).unwrap_or_default()
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
