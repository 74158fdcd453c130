//! Accounts.

use serde_json::{Value, json};

use crate::call::{Call, digest};
use crate::module::Module;
use crate::openapi::{operation, texts};
use crate::pages::accounts::{check_strength, is_expired, register};
use crate::reply::{Answer, Reply};
use crate::store::User;
use crate::{Needs, tokens};

crate::plant! {
    SELF_MADE_ADMIN: "self-made-admin", "mass-assignment", "POST /api/signup", Needs::Nothing,
        "Copies `admin` from the body.";
    HASHES_IN_DIRECTORY: "hashes-in-directory", "exposed-secret", "GET /api/users", Needs::Nothing,
        "Lists each user with the hash of their password.";
    PASSWORD_IN_PROFILE: "password-in-profile", "leaked-password", "GET /api/me", Needs::Nothing,
        "Gives the caller's password.";
    FOREIGN_PASSWORD: "foreign-password", "object-authorization", "PUT /api/users/{username}/password", Needs::Nothing,
        "Sets the password of whoever the path names.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("POST /api/login", login),
        ("POST /api/signup", signup),
        ("GET /api/me", me),
        ("GET /api/users", directory),
        ("PUT /api/users/{username}/password", set_password),
    ],
    flaws: FLAWS,
    paths,
    ..Module::EMPTY
};

fn paths() -> Value {
    let (login, signup) = (["username", "password"], ["username", "password", "email"]);
    json!({
        "/api/login": { "post": operation("Log in").body(texts(&login)).public().json() },
        "/api/signup": { "post": operation("Sign up").body(texts(&signup)).public().json() },
        "/api/me": { "get": operation("The caller").json() },
        "/api/users": { "get": operation("The staff directory").json() },
        "/api/users/{username}/password": { "put": operation("Set one's password")
            .path("username", json!({ "type": "string" })).body(texts(&["password"])).json() },
    })
}

fn view(user: &User) -> Value {
    json!({ "username": user.name, "email": user.email, "admin": user.admin })
}

fn login(call: &mut Call) -> Answer {
    let user = call.store.user_named(&call.field("username"));
    let user =
        user.filter(|user| user.password == call.field("password") && !is_expired(call, user));
    let user = user.ok_or_else(|| call.refuse(401, "The name or the password is wrong"))?;
    Ok(Reply::json(200, json!({ "access_token": tokens::issue(call, &user) })))
}

fn signup(call: &mut Call) -> Answer {
    check_strength(call, &call.field("password"))?;
    let admin = call.has(&SELF_MADE_ADMIN) && call.json["admin"] == true;
    Ok(Reply::json(201, view(&register(call, admin)?)))
}

fn me(call: &mut Call) -> Answer {
    let user = call.member()?;
    let mut profile = view(&user);
    if call.has(&PASSWORD_IN_PROFILE) {
        profile["password"] = user.password.into();
    }
    Ok(Reply::json(200, profile))
}

fn directory(call: &mut Call) -> Answer {
    call.member()?;
    let entry = |user: &User| {
        let mut entry = json!({ "username": user.name, "avatar_hash": digest(&user.email) });
        if call.has(&HASHES_IN_DIRECTORY) {
            let hash = digest(&user.password) + &digest(&user.name)[..21];
            entry["password_hash"] = format!("$2b$12${hash}").into();
        }
        entry
    };
    Ok(Reply::json(200, call.store.users.rows().take(20).map(|(_, user)| entry(user)).collect()))
}

fn set_password(call: &mut Call) -> Answer {
    let caller = call.member()?;
    let user = call.store.user_named(&call.param("username")).ok_or_else(|| call.not_found())?;
    if user.id != caller.id && !caller.admin && !call.has(&FOREIGN_PASSWORD) {
        return Err(call.refuse(403, "This is not your account"));
    }
    let (password, now) = (call.required("password")?, call.now());
    check_strength(call, &password)?;
    call.store.users.change(user.id, |user| (user.password, user.password_set) = (password, now));
    Ok(Reply::empty(204))
}
