//! An app with accounts and every kind of login. Whatever it does not know, it echoes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use shakedown_model::{Access, Login, Target};
use shakedown_runner::Runner;

use crate::support::{endpoint, serve, start, target, user};

#[derive(Default)]
pub struct State {
    /// Names and passwords. An account's id is 500 plus its place.
    pub accounts: Vec<(String, String)>,
    pub sessions: HashMap<String, String>,
    pub logins: usize,
    /// The status for a caller who is not logged in.
    pub refusal: u16,
    pub seen: Vec<String>,
}

pub struct Shop {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Shop {
    pub async fn open() -> Self {
        let accounts =
            ["alice", "bob"].map(|name| (name.to_owned(), format!("{name}-Pass-1"))).into();
        let state = Arc::new(Mutex::new(State { accounts, refusal: 401, ..State::default() }));
        let shared = state.clone();
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            shared.lock().unwrap().handle(method.as_str(), &uri, &headers, &body)
        };
        Self { url: serve(Router::new().fallback(handler)).await, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn count(&self, operation: &str) -> usize {
        self.state().seen.iter().filter(|seen| *seen == operation).count()
    }

    pub fn target(&self, login: Login) -> Target {
        let access = Access {
            login: Some(login),
            users: vec![user("alice"), user("bob")],
            ..Access::default()
        };
        Target { access, ..target(&self.url) }
    }

    pub async fn runner(&self, login: Login) -> Runner {
        let runner = start(self.target(login)).await;
        runner.prepare(&[]).await.unwrap();
        runner
    }
}

pub fn json_login() -> Login {
    Login { path: "/login".into(), logout: Some(endpoint("POST /logout")), ..Login::default() }
}

const FORM: &str = r#"<form method=post action=/session><input type=hidden name=csrf value=hidden-1>
    <input name=who><input type=password name=pw></form>"#;

fn status(code: u16) -> Response {
    StatusCode::from_u16(code).unwrap().into_response()
}

impl State {
    fn log_in(&mut self, name: &str, password: &str) -> Option<String> {
        self.logins += 1;
        self.accounts.contains(&(name.into(), password.into())).then(|| {
            let token = format!("issued-to-{name}-{:08}", self.logins);
            self.sessions.insert(token.clone(), name.into());
            token
        })
    }

    fn handle(&mut self, method: &str, uri: &Uri, headers: &HeaderMap, body: &str) -> Response {
        self.seen.push(format!("{method} {}", uri.path()));
        let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
        let form: HashMap<_, _> = url::form_urlencoded::parse(body.as_bytes()).collect();
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let field =
            |name: &str| json[name].as_str().or(form.get(name).map(|value| &**value)).unwrap_or("");
        let cookie = header("cookie").split("; ").find_map(|pair| pair.strip_prefix("sid="));
        let token = header("authorization").strip_prefix("Bearer ").or(cookie).unwrap_or("");
        let basic = header("authorization")
            .strip_prefix("Basic ")
            .map(|text| STANDARD.decode(text).unwrap());
        let basic = String::from_utf8(basic.unwrap_or_default()).unwrap();
        let by_password =
            self.accounts.iter().find(|(name, password)| basic == format!("{name}:{password}"));
        let caller = self.sessions.get(token).or(by_password.map(|(name, _)| name)).cloned();
        match (method, uri.path(), caller) {
            ("POST", "/login", _) => match self.log_in(field("username"), field("password")) {
                Some(token) => Json(json!({"data": {"key": token}})).into_response(),
                None => Json(json!({"message": format!("{} is wrong", field("password"))}))
                    .into_response(),
            },
            ("POST", "/token", _) if basic != "app:client-secret-1" => status(401),
            ("POST", "/token", _) => {
                let token = match field("grant_type") {
                    "password" => self.log_in(field("username"), field("password")),
                    _ => self.log_in("bob", "bob-Pass-1"),
                };
                token.map_or(status(400), |token| {
                    Json(json!({"access_token": token})).into_response()
                })
            }
            ("GET", "/signin", _) => {
                ([("set-cookie", "csrftoken=cookie-1")], Html(FORM)).into_response()
            }
            ("POST", "/session", _)
                if field("csrf") != "hidden-1" || header("x-csrftoken") != "cookie-1" =>
            {
                status(403)
            }
            ("POST", "/session", _) => match self.log_in(field("who"), field("pw")) {
                Some(token) => {
                    ([("set-cookie", format!("sid={token}"))], Redirect::to("/me")).into_response()
                }
                None => Html(FORM).into_response(),
            },
            ("POST", "/logout", _) => {
                self.sessions.remove(token);
                ([("set-cookie", "sid=; Max-Age=0")], "").into_response()
            }
            ("POST", "/users", _) => {
                self.accounts.push((field("username").into(), field("password").into()));
                (StatusCode::CREATED, Json(json!({"id": 499 + self.accounts.len()})))
                    .into_response()
            }
            ("POST", "/_reset", _) => {
                self.sessions.clear();
                status(204)
            }
            (_, "/never", _) => status(self.refusal),
            (_, "/me" | "/private", None) if self.refusal == 302 => {
                Redirect::to("/signin?next=/").into_response()
            }
            (_, "/me" | "/private", None) => status(self.refusal),
            (_, "/me" | "/private", Some(name)) => {
                let id = 500 + self.accounts.iter().position(|(own, _)| *own == name).unwrap();
                Json(json!({"id": id, "username": name, "email": format!("{name}@shop.invalid")}))
                    .into_response()
            }
            (_, "/cookie", _) => ([("set-cookie", "theme=dark")], "").into_response(),
            (_, path, _) if path.starts_with("/api/") || path == "/missing" => status(404),
            _ => format!("{uri} {headers:?} {body}").into_response(),
        }
    }
}
