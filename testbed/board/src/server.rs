//! The routes: the API, the script's files, and the one page for every other address.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use tokio::net::TcpListener;

use crate::call::{Answer, Call, done, not_found, refusal};
use crate::flaws::Flaws;
use crate::store::Store;
use crate::{accounts, admin, boards};

type Handler = fn(&mut Call) -> Answer;

const API: &[(&str, &str, Handler)] = &[
    ("POST", "/api/login", accounts::log_in),
    ("POST", "/api/logout", accounts::log_out),
    ("POST", "/api/signup", accounts::sign_up),
    ("GET", "/api/me", accounts::me),
    ("DELETE", "/api/me", accounts::close),
    ("PUT", "/api/me/password", accounts::change_password),
    ("GET", "/api/preferences", accounts::preferences),
    ("PUT", "/api/preferences", accounts::set_preferences),
    ("GET", "/api/boards", boards::list),
    ("POST", "/api/boards", boards::create),
    ("GET", "/api/boards/{id}", boards::read),
    ("PATCH", "/api/boards/{id}", boards::rename),
    ("DELETE", "/api/boards/{id}", boards::delete),
    ("POST", "/api/boards/{id}/cards", boards::add_card),
    ("GET", "/api/cards/{id}", boards::card),
    ("PATCH", "/api/cards/{id}", boards::mark_card),
    ("DELETE", "/api/cards/{id}", boards::delete_card),
    ("GET", "/api/cards/{id}/history", boards::history),
    ("GET", "/api/search", boards::search),
    ("GET", "/api/news", admin::news),
    ("POST", "/api/admin/news", admin::publish),
    ("GET", "/api/admin/users", admin::users),
    ("DELETE", "/api/admin/users/{id}", admin::remove_user),
    ("GET", "/api/admin/audit", admin::audit),
    ("POST", "/_reset", reset),
];

const PAGE: &str = include_str!("../web/index.html");
const FILES: &[(&str, &str, &str)] = &[
    ("/assets/app.css", "text/css", include_str!("../web/app.css")),
    ("/assets/app.js", "text/javascript", include_str!("../web/app.js")),
    ("/assets/accounts.js", "text/javascript", include_str!("../web/accounts.js")),
    ("/assets/boards.js", "text/javascript", include_str!("../web/boards.js")),
    ("/assets/parts.js", "text/javascript", include_str!("../web/parts.js")),
];

struct App {
    store: Mutex<Store>,
    flaws: Flaws,
}

/// Serves the board until the future is dropped. A listener that is not on loopback is refused.
pub async fn serve(listener: TcpListener, flaws: Flaws) -> io::Result<()> {
    if !listener.local_addr()?.ip().is_loopback() {
        return Err(io::Error::other("the practice board listens on loopback only"));
    }
    let app = Arc::new(App { store: Mutex::new(Store::new()), flaws });
    axum::serve(listener, Router::new().fallback(answer).with_state(app)).await
}

fn reset(call: &mut Call) -> Answer {
    call.store.reset();
    done()
}

/// The id in a path that fits the pattern.
fn id_in(path: &str, pattern: &str) -> Option<u64> {
    let Some((before, after)) = pattern.split_once("{id}") else {
        return (path == pattern).then_some(0);
    };
    let id = path.strip_prefix(before)?.strip_suffix(after).filter(|id| !id.contains('/'))?;
    Some(id.parse().unwrap_or(0))
}

async fn answer(
    State(app): State<Arc<App>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path();
    if method == Method::GET && !path.starts_with("/api/") {
        let file =
            FILES.iter().find(|(own, ..)| *own == path).map(|(_, kind, text)| (*kind, *text));
        let (kind, text) = file.unwrap_or(("text/html", PAGE));
        return ([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], text).into_response();
    }
    let fitting = || {
        API.iter()
            .filter_map(|(own, pattern, handler)| Some((*own, id_in(path, pattern)?, handler)))
    };
    let answer = match fitting().find(|(own, ..)| *own == method.as_str()) {
        Some((_, id, handler)) => {
            let shown = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
            handler(&mut Call {
                store: &mut app.store.lock().unwrap_or_else(PoisonError::into_inner),
                flaws: &app.flaws,
                token: shown.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default(),
                id,
                query: uri.query().unwrap_or_default(),
                body: serde_json::from_slice(&body).unwrap_or_default(),
            })
        }
        None if fitting().next().is_some() => {
            Err(refusal(StatusCode::METHOD_NOT_ALLOWED, "Not with this method"))
        }
        None => Err(not_found()),
    };
    match answer.unwrap_or_else(|refusal| refusal) {
        (StatusCode::NO_CONTENT, _) => StatusCode::NO_CONTENT.into_response(),
        (status, value) => (status, Json(value)).into_response(),
    }
}
