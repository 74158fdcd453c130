//! A loopback server that answers by a function and remembers what it was asked.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, Response, Uri};
use serde_json::{Value, json};

pub struct Asked {
    /// Such as `GET /pets`.
    pub line: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Asked {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

pub type Answer = Response<String>;

pub fn answer(status: u16, headers: &[(&str, &str)], body: &str) -> Answer {
    let start = Response::builder().status(status);
    headers
        .iter()
        .fold(start, |so_far, (name, value)| so_far.header(*name, *value))
        .body(body.into())
        .unwrap()
}

pub fn status(status: u16) -> Answer {
    answer(status, &[], "")
}

pub fn ok(body: &Value) -> Answer {
    answer(200, &[("content-type", "application/json")], &body.to_string())
}

pub fn html(body: &str) -> Answer {
    answer(200, &[("content-type", "text/html")], body)
}

pub fn redirect(location: &str) -> Answer {
    answer(302, &[("location", location)], "")
}

pub struct App {
    pub url: String,
    log: Arc<Mutex<Vec<String>>>,
}

impl App {
    pub async fn serve(handle: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let app =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, handle) = (app.log.clone(), Arc::new(handle));
        let router =
            axum::Router::new().fallback(async move |method: Method, uri: Uri, headers, body| {
                let line = format!("{method} {}", uri.path());
                log.lock().unwrap().push(line.clone());
                handle(&Asked { line, headers, body })
            });
        tokio::spawn(async { axum::serve(listener, router).await });
        app
    }

    pub fn asked(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }
}

/// A document with `GET /me`, which needs the scheme if there is one, and further paths.
pub fn document(scheme: Option<Value>, mut paths: Value) -> Value {
    let security = if scheme.is_some() { json!([{"main": []}]) } else { json!([]) };
    paths["/me"] =
        json!({"get": {"security": security, "responses": {"200": {"description": ""}}}});
    let schemes = scheme.map_or(json!({}), |scheme| json!({"main": scheme}));
    json!({"openapi": "3.0.3", "info": {}, "components": {"securitySchemes": schemes}, "paths": paths})
}

pub fn bearer() -> Option<Value> {
    Some(json!({"type": "http", "scheme": "bearer"}))
}

pub fn object(names: &[&str]) -> Value {
    let properties: Value = names.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": names})
}

pub fn post(body: Value, answer: Value) -> Value {
    let content = |schema| json!({"application/json": {"schema": schema}});
    json!({"post": {
        "requestBody": {"content": content(body)},
        "responses": {"200": {"description": "", "content": content(answer)}},
    }})
}
