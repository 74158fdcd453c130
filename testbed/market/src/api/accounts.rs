//! Sign-up, sessions and users.

use axum::http::StatusCode;
use serde_json::json;

use super::paging::Paging;
use super::patch;
use crate::call::Call;
use crate::fields::{Pattern, boolean, email, matching, text};
use crate::reply::{Failure, Outcome, created, no_content, ok};
use crate::store::{Session, Store, User};

const TOKEN_USES: u32 = 5_000;

static USERNAME: Pattern = Pattern::new("^[A-Za-z0-9_.-]{3,40}$");

pub fn register(call: &mut Call) -> Outcome {
    let body = call.input.json()?;
    let username = body.required("username", matching(&USERNAME))?;
    let password = body.required("password", text(8..=128))?;
    let email = body.optional("email", email)?;
    let display_name = body.optional("display_name", text(1..=60))?.unwrap_or(username.clone());
    if call.store.users.iter().any(|user| user.username.eq_ignore_ascii_case(&username)) {
        return Err(Failure::conflict("This username is already taken"));
    }
    let user = User { username, password, email, display_name, ..User::default() };
    created(call.store.users.insert(|id| User { id, ..user }))
}

pub fn login(call: &mut Call) -> Outcome {
    let body = call.input.json()?;
    let username = body.required("username", text(1..=40))?;
    let password = body.required("password", text(1..=128))?;
    let user = (call.store.users.iter())
        .find(|user| user.username == username && user.password == password)
        .ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, "Wrong username or password"))?;
    let session =
        call.store.sessions.insert(|id| Session { id, user_id: user.id, uses_left: TOKEN_USES });
    ok(json!({ "access_token": session.token(), "token_type": "Bearer" }))
}

pub fn logout(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    call.store.sessions.remove(caller.session_id);
    no_content()
}

pub fn show(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    ok(find(call.store, caller.id)?)
}

pub fn update(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let body = call.input.json()?;
    body.only(&["display_name", "email", "newsletter"])?;
    let display_name = body.optional("display_name", text(1..=60))?;
    let email = body.optional("email", email)?;
    let newsletter = body.optional("newsletter", boolean)?;
    let user = find(call.store, caller.id)?;
    patch(&mut user.display_name, display_name);
    patch(&mut user.email, email.map(Some));
    patch(&mut user.newsletter, newsletter);
    ok(user)
}

pub fn close(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    call.store.users.remove(caller.id);
    no_content()
}

pub fn change_password(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let body = call.input.json()?;
    let current = body.required("current_password", text(1..=128))?;
    let new = body.required("new_password", text(8..=128))?;
    let user = find(call.store, caller.id)?;
    if user.password != current {
        return Err(Failure::forbidden("current_password is wrong"));
    }
    user.password = new;
    let sessions = &mut call.store.sessions;
    sessions.retain(|session| session.user_id != caller.id || session.id == caller.session_id);
    no_content()
}

pub fn list(call: &mut Call) -> Outcome {
    call.admin()?;
    Paging::read(&call.input.query)?.answer(call.store.users.iter())
}

pub fn delete(call: &mut Call) -> Outcome {
    call.admin()?;
    let id = find(call.store, call.input.id()?)?.id;
    call.store.users.remove(id);
    no_content()
}

fn find(store: &mut Store, id: i64) -> Result<&mut User, Failure> {
    store.users.get_mut(id).ok_or_else(|| Failure::not_found("User"))
}
