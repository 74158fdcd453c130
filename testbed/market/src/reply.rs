//! What a handler gives back.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use serde_json::{Value, json};

pub type Outcome = Result<Response, Failure>;

#[derive(Debug)]
pub enum Failure {
    Answer(StatusCode, Box<Value>),
    Silence(Silence),
}

/// A way of not answering. It travels to the connection as an extension of an empty response.
#[derive(Clone, Copy, Debug)]
pub enum Silence {
    Hang,
    Drop,
    Exit,
}

pub fn ok(body: impl Serialize) -> Outcome {
    Ok(Json(body).into_response())
}

pub fn created(body: impl Serialize) -> Outcome {
    Ok((StatusCode::CREATED, Json(body)).into_response())
}

pub fn no_content() -> Outcome {
    Ok(StatusCode::NO_CONTENT.into_response())
}

impl Failure {
    pub fn new(status: StatusCode, message: &str) -> Self {
        Self::Answer(status, Box::new(json!({ "message": message })))
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// A member of the body breaks a rule.
    pub fn invalid(field: &str, message: &str) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "Validation failed")
            .with("errors", json!([{ "field": field, "message": message }]))
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(thing: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, &format!("{thing} not found"))
    }

    pub fn conflict(message: &str) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    /// What a framework answers for an exception that nobody caught.
    pub fn crash() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Internal server error")
    }

    /// Adds a member to the answer's body.
    pub fn with(mut self, name: &str, value: Value) -> Self {
        if let Self::Answer(_, body) = &mut self {
            body[name] = value;
        }
        self
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, body) = match self {
            Self::Answer(status, body) => (status, body),
            Self::Silence(silence) => return Extension(silence).into_response(),
        };
        let mut response = (status, Json(body)).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "0"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
