//! Sessions, accounts and preferences.

use std::hash::{BuildHasher, RandomState};

use axum::http::StatusCode;
use serde_json::json;

use crate::call::{Answer, Call, created, done, invalid, not_found, ok, refusal};
use crate::store::User;

pub fn log_in(call: &mut Call) -> Answer {
    let (name, password) = (call.text("username")?, call.text("password")?);
    let mut users = call.store.users.rows.iter();
    let (user, _) = users
        .find(|(_, user)| user.name == name && user.password == password)
        .ok_or_else(|| refusal(StatusCode::UNAUTHORIZED, "Wrong name or password"))?;
    let token = [0, 1].map(|half| format!("{:016x}", RandomState::new().hash_one(half))).concat();
    call.store.sessions.add((token.clone(), *user));
    ok(json!({ "token": token }))
}

pub fn log_out(call: &mut Call) -> Answer {
    call.member()?;
    call.store.sessions.rows.retain(|_, (token, _)| token != call.token);
    done()
}

pub fn sign_up(call: &mut Call) -> Answer {
    let (name, password) = (call.text("username")?, call.text("password")?);
    if call.store.users.rows.values().any(|user| user.name == name) {
        return Err(refusal(StatusCode::CONFLICT, "That name is taken"));
    }
    let id = call.store.users.add(User::new(&name, &password, false));
    created(json!({ "id": id, "username": name }))
}

fn own<'a>(call: &'a mut Call) -> Result<&'a mut User, crate::call::Reply> {
    let id = call.member()?;
    call.store.users.rows.get_mut(&id).ok_or_else(not_found)
}

pub fn me(call: &mut Call) -> Answer {
    let user = own(call)?;
    ok(json!({ "username": user.name, "admin": user.admin }))
}

pub fn change_password(call: &mut Call) -> Answer {
    let password = call.text("password");
    let user = own(call)?;
    user.password = password?;
    done()
}

pub fn close(call: &mut Call) -> Answer {
    let id = call.member()?;
    call.store.users.rows.remove(&id);
    done()
}

pub fn preferences(call: &mut Call) -> Answer {
    let user = own(call)?;
    ok(json!({ "theme": user.theme, "digest": user.digest }))
}

pub fn set_preferences(call: &mut Call) -> Answer {
    call.member()?;
    let (theme, digest) = (call.text("theme")?, call.flag("digest")?);
    if !matches!(theme.as_str(), "light" | "dark") {
        return Err(invalid("theme must be light or dark"));
    }
    let user = own(call)?;
    (user.theme, user.digest) = (theme, digest);
    preferences(call)
}
