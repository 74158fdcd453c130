//! What a handler answers.

use std::pin::Pin;

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use serde_json::Value;

/// `Err` is a refusal, so that `?` ends a handler with it. Both are sent alike.
pub type Answer = Result<Reply, Reply>;

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    later: Option<Pin<Box<dyn Future<Output = Reply> + Send>>>,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), later: None }
    }

    pub fn bytes(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.with_header("content-type", media_type)
    }

    pub fn json(status: u16, value: Value) -> Self {
        Self::bytes(status, "application/json", value.to_string())
    }

    pub fn redirect(to: &str) -> Self {
        Self::empty(302).with_header("location", to)
    }

    /// An answer that takes time, which passes outside the portal's lock.
    pub fn later(reply: impl Future<Output = Self> + Send + 'static) -> Self {
        Self { later: Some(Box::pin(reply)), ..Self::empty(200) }
    }

    /// A header that HTTP cannot carry is left out.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub async fn into_response(mut self) -> Response {
        if let Some(later) = self.later.take() {
            let mut reply = later.await;
            reply.headers.append(&mut self.headers);
            self = reply;
        }
        let mut response = Response::new(Body::from(self.body));
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or_default();
        for (name, value) in self.headers {
            let name = HeaderName::from_bytes(name.as_bytes());
            if let (Ok(name), Ok(value)) = (name, HeaderValue::from_bytes(value.as_bytes())) {
                response.headers_mut().append(name, value);
            }
        }
        response
    }
}
