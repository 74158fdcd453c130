//! What the servers here share in reading and writing HTTP messages.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use serde_json::Value;
use shakedown_traffic::message::BODY_LIMIT;

/// Headers about one connection, which are never passed on.
pub(crate) const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(crate) fn json(status: StatusCode, body: &Value) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(body.to_string()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub(crate) fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
        .collect()
}

/// The path and query.
pub(crate) fn target(uri: &Uri) -> String {
    uri.query().map_or_else(|| uri.path().to_owned(), |query| format!("{}?{query}", uri.path()))
}

/// The start of a body.
#[derive(Default)]
pub(crate) struct Kept {
    pub bytes: Vec<u8>,
    /// There was more.
    pub cut: bool,
}

impl Kept {
    pub fn add(&mut self, data: &[u8]) {
        let room = BODY_LIMIT.saturating_sub(self.bytes.len());
        self.bytes.extend_from_slice(data.get(..room).unwrap_or(data));
        self.cut |= data.len() > room;
    }

    /// Reads a body to its end, since many clients take an answer that comes sooner for a failure.
    pub async fn read(mut body: Incoming) -> Self {
        let mut kept = Self::default();
        while let Some(Ok(frame)) = body.frame().await {
            if let Some(data) = frame.data_ref() {
                kept.add(data);
            }
        }
        kept
    }
}
