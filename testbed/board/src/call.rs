//! One call to the API, as its handler sees it.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::flaws::Flaws;
use crate::store::Store;

const LONGEST_TEXT: usize = 200;

pub type Reply = (StatusCode, Value);
/// A refusal is an `Err`, so that `?` ends a handler.
pub type Answer = Result<Reply, Reply>;

pub struct Call<'a> {
    pub store: &'a mut Store,
    pub flaws: &'a Flaws,
    pub token: &'a str,
    /// The path's id; 0, which no row has, if it is not a number.
    pub id: u64,
    pub query: &'a str,
    pub body: Value,
}

pub fn ok(value: Value) -> Answer {
    Ok((StatusCode::OK, value))
}

pub fn created(value: Value) -> Answer {
    Ok((StatusCode::CREATED, value))
}

pub fn done() -> Answer {
    Ok((StatusCode::NO_CONTENT, Value::Null))
}

pub fn refusal(status: StatusCode, why: &str) -> Reply {
    (status, json!({ "error": why }))
}

pub fn invalid(why: &str) -> Reply {
    refusal(StatusCode::BAD_REQUEST, why)
}

pub fn not_found() -> Reply {
    refusal(StatusCode::NOT_FOUND, "There is no such thing")
}

impl Call<'_> {
    /// The id of the user who is logged in.
    pub fn member(&self) -> Result<u64, Reply> {
        let session = self.store.sessions.rows.values().find(|(token, _)| token == self.token);
        let user = session.map(|(_, user)| *user);
        user.filter(|user| self.store.users.rows.contains_key(user))
            .ok_or_else(|| refusal(StatusCode::UNAUTHORIZED, "Log in first"))
    }

    pub fn admin(&self) -> Result<u64, Reply> {
        Some(self.member()?)
            .filter(|user| self.store.users.rows[user].admin)
            .ok_or_else(|| refusal(StatusCode::FORBIDDEN, "Only for admins"))
    }

    pub fn text(&self, name: &str) -> Result<String, Reply> {
        let text = self.body[name].as_str().filter(|text| (1..=LONGEST_TEXT).contains(&text.len()));
        text.map(str::to_owned)
            .ok_or_else(|| invalid(&format!("{name} must be a text of 1 to {LONGEST_TEXT} bytes")))
    }

    pub fn flag(&self, name: &str) -> Result<bool, Reply> {
        self.body[name].as_bool().ok_or_else(|| invalid(&format!("{name} must be true or false")))
    }
}
