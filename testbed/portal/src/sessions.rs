//! Cookie sessions.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::call::{Call, digest};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::User;
use crate::{Needs, tokens};

pub(crate) const COOKIE: &str = "session";
const REMEMBER: &str = "remember";
/// In seconds: a working day.
pub(crate) const LIFETIME: i64 = 8 * 3600;

crate::plant! {
    KEPT_SESSION_ID: "kept-session-id", "session-fixation", "POST /login", Needs::Nothing,
        "Logs in the session that the visitor came with, under its old id.";
    REMEMBERED_PASSWORD: "remembered-password", "password-in-cookie", "POST /login", Needs::Nothing,
        "Remembers the user by their name and password, in Base64.";
    LOGGED_FORM: "logged-form", "secret-in-log", "POST /login", Needs::Logs,
        "Writes the login form to the log as it came.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[("GET /logout", logout)],
    flaws: FLAWS,
    menu: &[("/logout", "Log out")],
    pages: &[("GET /logout", Role::Member)],
    ..Module::EMPTY
};

#[derive(Clone, Copy)]
struct Session {
    user: u64,
    /// By which a pass names it.
    number: u64,
    end: i64,
}

/// The sessions that are logged in. A visitor's session is only its cookie.
#[derive(Default)]
struct Sessions(HashMap<String, Session>);

/// The id of the user whose session cookie came.
pub(crate) fn identify(call: &mut Call) -> Option<u64> {
    let session = call.session.clone()?;
    let session = *call.lasting::<Sessions>().0.get(&session)?;
    (call.now() < session.end).then_some(session.user)
}

/// Whether the session with this number has not been logged out.
pub(crate) fn is_open(call: &mut Call, number: u64) -> bool {
    call.lasting::<Sessions>().0.values().any(|session| session.number == number)
}

/// The id of the caller's session, which is opened if there is none.
pub(crate) fn current(call: &mut Call) -> String {
    call.session.clone().unwrap_or_else(|| renew(call))
}

pub(crate) fn csrf_token(call: &mut Call) -> String {
    digest(&format!("csrf {}", current(call)))
}

fn renew(call: &mut Call) -> String {
    let session = call.token();
    adopt(call, session)
}

fn adopt(call: &mut Call, session: String) -> String {
    set_cookie(call, COOKIE, &session, LIFETIME);
    call.session = Some(session.clone());
    session
}

fn set_cookie(call: &mut Call, name: &str, value: &str, seconds: i64) {
    call.set_cookie(&format!("{name}={value}; Path=/; HttpOnly; Max-Age={seconds}"));
}

pub(crate) fn start(call: &mut Call, user: &User) {
    let is_plain = |id: &String| id.chars().all(|c| c.is_ascii_alphanumeric());
    let kept = call.session.clone().filter(is_plain).filter(|_| call.has(&KEPT_SESSION_ID));
    end(call);
    let id = kept.unwrap_or_else(|| call.token());
    let id = adopt(call, id);
    let session = Session { user: user.id, number: call.serial(), end: call.now() + LIFETIME };
    call.lasting::<Sessions>().0.insert(id, session);
    set_cookie(call, tokens::PASS, &tokens::pass(call, user, session.number), LIFETIME);
    let proof = if call.has(&REMEMBERED_PASSWORD) { &user.password } else { &user.email };
    set_cookie(call, REMEMBER, &URL_SAFE_NO_PAD.encode(format!("{}:{proof}", user.name)), LIFETIME);
    call.caller = Some(user.clone());
}

pub(crate) fn end(call: &mut Call) {
    if let Some(session) = call.session.take() {
        call.lasting::<Sessions>().0.remove(&session);
    }
    call.caller = None;
}

/// Sees every reply before it is sent.
pub(crate) fn finish(call: &mut Call, reply: &mut Reply) {
    call.log(&format!("{} {} {}", call.method, call.path, reply.status));
    if call.path == "/login" && call.method == "POST" {
        let form = String::from_utf8_lossy(&call.body).into_owned();
        let told = if call.has(&LOGGED_FORM) { form } else { call.field("username") };
        call.log(&format!("login: {}", told.escape_debug()));
    }
}

fn logout(call: &mut Call) -> Answer {
    end(call);
    for name in [COOKIE, tokens::PASS, REMEMBER] {
        set_cookie(call, name, "", 0);
    }
    Ok(Reply::redirect("/login"))
}
