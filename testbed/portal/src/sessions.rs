//! Cookie sessions.

use std::collections::HashMap;

use crate::call::{Call, digest};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::User;

pub(crate) const COOKIE: &str = "session";

pub(crate) const MODULE: Module = Module {
    routes: &[("GET /logout", logout)],
    menu: &[("/logout", "Log out")],
    pages: &[("GET /logout", Role::Member)],
    ..Module::EMPTY
};

/// The user of each session that is logged in. A visitor's session is only its cookie.
#[derive(Default)]
struct Sessions(HashMap<String, u64>);

/// The id of the user whose session cookie came.
pub(crate) fn identify(call: &mut Call) -> Option<u64> {
    let session = call.session.clone()?;
    call.lasting::<Sessions>().0.get(&session).copied()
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
    call.set_cookie(&format!("{COOKIE}={session}; Path=/; HttpOnly"));
    call.session = Some(session.clone());
    session
}

pub(crate) fn start(call: &mut Call, user: &User) {
    end(call);
    let session = renew(call);
    call.lasting::<Sessions>().0.insert(session, user.id);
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
}

fn logout(call: &mut Call) -> Answer {
    end(call);
    call.set_cookie(&format!("{COOKIE}=; Path=/; Max-Age=0"));
    Ok(Reply::redirect("/login"))
}
