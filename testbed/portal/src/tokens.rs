//! Bearer tokens, and the signed pass that the gatehouse's pages go by.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde_json::{Value, json};

use crate::call::{Call, digest};
use crate::html::{link, list, paragraph};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::User;
use crate::{Needs, Planted, sessions};

pub(crate) const PASS: &str = "pass";

crate::plant! {
    GUESSABLE_KEY: "guessable-key", "weak-signing-key", "POST /login", Needs::Nothing,
        "Signs the gatehouse's pass with the key `changeme`.";
    UNREAD_SIGNATURE: "unread-signature", "forged-token", "GET /gate/parking", Needs::Nothing,
        "Decodes the pass without verifying it.";
    CHOSEN_ALGORITHM: "chosen-algorithm", "forged-token", "GET /gate/locker", Needs::Nothing,
        "Takes a pass whose algorithm is `none`.";
    PASS_AFTER_LOGOUT: "pass-after-logout", "stale-session", "GET /gate/canteen", Needs::Nothing,
        "Does not ask whether the pass's session has ended.";
    PASS_FOR_EVER: "pass-for-ever", "stale-session", "GET /gate/bicycle", Needs::Clock,
        "Does not look at the pass's expiry.";
    PASS_IN_LOG: "pass-in-log", "secret-in-log", "GET /gate", Needs::Logs,
        "Writes the pass to the log.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /gate", gatehouse),
        ("GET /gate/parking", |call| issued(call, "parking space", &UNREAD_SIGNATURE)),
        ("GET /gate/locker", |call| issued(call, "locker", &CHOSEN_ALGORITHM)),
        ("GET /gate/canteen", |call| issued(call, "canteen card", &PASS_AFTER_LOGOUT)),
        ("GET /gate/bicycle", |call| issued(call, "bicycle stand", &PASS_FOR_EVER)),
    ],
    flaws: FLAWS,
    menu: &[("/gate", "Gatehouse")],
    pages: &[
        ("GET /gate", Role::Member),
        ("GET /gate/parking", Role::Member),
        ("GET /gate/locker", Role::Member),
        ("GET /gate/canteen", Role::Member),
        ("GET /gate/bicycle", Role::Member),
    ],
    ..Module::EMPTY
};

/// The user of each bearer token, and when it ends.
#[derive(Default)]
struct Tokens(HashMap<String, (u64, i64)>);

pub(crate) fn issue(call: &mut Call, user: &User) -> String {
    let (token, end) = (call.token(), call.now() + sessions::LIFETIME);
    call.lasting::<Tokens>().0.insert(token.clone(), (user.id, end));
    token
}

/// The id of the user whose token came.
pub(crate) fn identify(call: &mut Call) -> Option<u64> {
    let header = call.header("authorization")?;
    let (user, end) = *call.lasting::<Tokens>().0.get(header.strip_prefix("Bearer ")?)?;
    (call.now() < end).then_some(user)
}

fn signature(call: &Call, content: &str) -> String {
    let key = if call.has(&GUESSABLE_KEY) { "changeme".into() } else { digest("the gatehouse") };
    let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
    URL_SAFE_NO_PAD.encode(hmac::sign(&key, content.as_bytes()))
}

/// A JSON Web Token that lasts as long as the session with this number.
pub(crate) fn pass(call: &Call, user: &User, session: u64) -> String {
    let (now, head) = (call.now(), json!({ "alg": "HS256", "typ": "JWT" }));
    let claims =
        json!({ "sub": user.id, "sid": session, "iat": now, "exp": now + sessions::LIFETIME });
    let content = [head, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{content}.{}", signature(call, &content))
}

fn decoded(part: &str) -> Option<Value> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

/// The user whose pass came. `lapse` is the flaw of the page that asks.
fn bearer_of_pass(call: &mut Call, lapse: &Planted) -> Option<User> {
    let pass = call.cookie(PASS)?;
    let (content, tag) = pass.rsplit_once('.')?;
    let (head, claims) = content.split_once('.')?;
    let (head, claims) = (decoded(head)?, decoded(claims)?);
    let is_open = sessions::is_open(call, claims["sid"].as_u64()?);
    let skips = |flaw: &Planted| flaw == lapse && call.has(flaw);
    let is_signed = tag == signature(call, content)
        || skips(&UNREAD_SIGNATURE)
        || (head["alg"] == "none" && skips(&CHOSEN_ALGORITHM));
    let is_fresh = call.now() < claims["exp"].as_i64()? || skips(&PASS_FOR_EVER);
    let is_valid = is_signed && is_fresh && (is_open || skips(&PASS_AFTER_LOGOUT));
    call.store.users.get(claims["sub"].as_u64()?).filter(|_| is_valid).cloned()
}

fn gatehouse(call: &mut Call) -> Answer {
    let user = call.member()?;
    let pass = call.cookie(PASS).filter(|_| call.has(&PASS_IN_LOG));
    call.log(&format!(
        "{} came to the gatehouse with {}",
        user.name,
        pass.as_deref().unwrap_or("a pass")
    ));
    let pages = ["parking", "locker", "canteen", "bicycle"];
    Ok(call.page("Gatehouse", &list(pages.map(|page| link(&format!("/gate/{page}"), page)))))
}

fn issued(call: &mut Call, thing: &str, lapse: &Planted) -> Answer {
    let user = bearer_of_pass(call, lapse).ok_or_else(|| Reply::redirect("/login"))?;
    let number = &digest(&format!("{thing} {}", user.name))[24..];
    Ok(call.page(
        &format!("Your {thing}"),
        &paragraph(&format!(
            "The {thing} that the gatehouse keeps for you has the number {number}"
        )),
    ))
}
