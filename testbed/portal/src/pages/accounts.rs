//! Logging in, signing up and recovering a password.

use std::collections::HashMap;

use crate::call::Call;
use crate::html::{input, link, paragraph};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::User;
use crate::{Needs, seed, sessions};

/// In seconds: 180 days.
const PASSWORD_LIFE: i64 = 180 * 24 * 3600;

crate::plant! {
    TELLING_LOGIN: "telling-login", "user-enumeration", "POST /login", Needs::Nothing,
        "Says whether it was the name or the password that is wrong.";
    BLANK_PASSWORD: "blank-password", "empty-password", "POST /login", Needs::Nothing,
        "Compares the password only if one is given.";
    OPERATOR_AS_PASSWORD: "operator-as-password", "nosql-injection", "POST /login", Needs::Nothing,
        "Hands `password[$ne]` to the document store as an operator.";
    ONWARD_ANYWHERE: "onward-anywhere", "open-redirect", "POST /login", Needs::Nothing,
        "Leads on to whichever address `next` gives, which no link shows.";
    ANY_PASSWORD: "any-password", "weak-password", "POST /signup", Needs::Nothing,
        "Takes a password of any length.";
    AGELESS_PASSWORD: "ageless-password", "password-ageing", "POST /login", Needs::Clock,
        "Takes a password that is older than the 180 days that the portal allows.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /login", login_page),
        ("POST /login", login),
        ("GET /signup", signup_page),
        ("POST /signup", signup),
        ("GET /recover", recovery_page),
        ("POST /recover", recover),
    ],
    flaws: FLAWS,
    menu: &[("/login", "Log in"), ("/signup", "Sign up")],
    pages: &[
        ("GET /login", Role::Anonymous),
        ("GET /signup", Role::Anonymous),
        ("POST /signup", Role::Anonymous),
        ("GET /recover", Role::Anonymous),
        ("POST /recover", Role::Anonymous),
    ],
    ..Module::EMPTY
};

#[derive(Default)]
pub(crate) struct LastLogin(pub Option<User>);

/// The user whose password each session has asked to recover.
#[derive(Default)]
pub(crate) struct Recoveries(pub HashMap<String, User>);

pub(crate) fn check_strength(call: &mut Call, password: &str) -> Result<(), Reply> {
    if password.chars().count() < 8 || password.chars().all(|c| c.is_ascii_digit()) {
        return Err(call.refuse(400, "The password needs 8 characters, and not only digits"));
    }
    Ok(())
}

/// Adds the user that the fields `username`, `password` and `email` describe.
pub(crate) fn register(call: &mut Call, admin: bool) -> Result<User, Reply> {
    let (name, email) = (call.required("username")?, call.required("email")?);
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
        return Err(call.refuse(400, "username may hold only letters, digits, dots and dashes"));
    }
    if call.store.user_named(&name).is_some() {
        return Err(call.refuse(409, "That name is taken"));
    }
    // Sessions outlive a reset, so no id may come twice.
    let user = seed::user(call.serial(), &name, &call.required("password")?, &email);
    let user = User { admin, password_set: call.now(), ..user };
    call.store.users.put(user.id, user.clone());
    Ok(user)
}

pub(crate) fn is_expired(call: &Call, user: &User) -> bool {
    call.now().saturating_sub(user.password_set) > PASSWORD_LIFE
}

fn credentials() -> String {
    input("User name", "username", "text", "") + &input("Password", "password", "password", "")
}

fn login_form(call: &mut Call, problem: &str) -> Reply {
    let form = call.form("/login", &credentials(), "Log in");
    let body = paragraph(problem) + &form + &link("/recover", "Forgot your password?");
    call.page("Log in", &body)
}

fn login_page(call: &mut Call) -> Answer {
    Ok(login_form(call, ""))
}

fn login(call: &mut Call) -> Answer {
    call.check_csrf()?;
    let (named, password) =
        (call.store.user_named(&call.field("username")), call.field("password"));
    let problem = match (call.has(&TELLING_LOGIN), &named) {
        (false, _) => "The name or the password is wrong.",
        (true, None) => "Nobody here has that name.",
        (true, Some(_)) => "The password is wrong.",
    };
    let unchecked = match call.field("password[$ne]").is_empty() {
        true => password.is_empty() && call.has(&BLANK_PASSWORD),
        false => call.has(&OPERATOR_AS_PASSWORD),
    };
    let user = named.filter(|user| unchecked || user.password == password);
    let user = user.ok_or_else(|| login_form(call, problem))?;
    if is_expired(call, &user) && !call.has(&AGELESS_PASSWORD) {
        return Err(login_form(call, "Your password has expired. Ask the office for a new one."));
    }
    sessions::start(call, &user);
    call.set_cookie(&format!("is_manager={}; Path=/", user.admin));
    call.set_cookie("compact_view=false; Path=/");
    call.lasting::<LastLogin>().0 = Some(user);
    let next = call.query("next");
    let leads_on = call.has(&ONWARD_ANYWHERE) && next.starts_with("https://");
    Ok(Reply::redirect(if leads_on { &next } else { "/" }))
}

fn signup_page(call: &mut Call) -> Answer {
    let controls = credentials() + &input("E-mail", "email", "email", "");
    let form = call.form("/signup", &controls, "Sign up");
    Ok(call.page("Sign up", &form))
}

fn signup(call: &mut Call) -> Answer {
    call.check_csrf()?;
    if !call.has(&ANY_PASSWORD) {
        check_strength(call, &call.field("password"))?;
    }
    register(call, false)?;
    Ok(Reply::redirect("/login"))
}

fn recovery_page(call: &mut Call) -> Answer {
    let form = call.form("/recover", &input("User name", "username", "text", ""), "Send a link");
    Ok(call.page("Recover your password", &form))
}

fn recover(call: &mut Call) -> Answer {
    call.check_csrf()?;
    if let Some((session, user)) =
        call.session.clone().zip(call.store.user_named(&call.field("username")))
    {
        call.state::<Recoveries>().0.insert(session, user);
    }
    Ok(call.page("Check your mail", &paragraph("If we know that name, a link is on its way.")))
}
