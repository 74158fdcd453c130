//! The plain HTTP login behind a page's form. With it, later logins, replays and exported tests need
//! no browser.

use shakedown_browser::Resource;
use shakedown_model::access::{Setting, TokenPlace, TokenSource, TokenUse, is_secret_name};
use shakedown_model::{Content, Login, LoginKind, Response, Slot, User, pointer};

use super::login::{Observed, bare};
use super::relay::texts;
use crate::link::Link;
use crate::login::token;
use crate::session::{Session, set_cookies};

/// The login that repeats what the page did, if that can be written as one. It is still to be tried.
pub(super) fn guess(link: &Link, observed: &Observed, user: &User, page: &Login) -> Option<Login> {
    let call = observed.call.as_ref()?;
    let mut login =
        Login { logout: page.logout.clone(), signup: page.signup.clone(), ..Login::default() };
    if call.resource != Resource::Call {
        return Some(Login { kind: LoginKind::Form, ..page.clone() });
    }
    login.kind = match &call.request.body.as_ref()?.content {
        Content::Json(_) => LoginKind::Json,
        Content::Form(fields) if fields.iter().any(|own| own.name == "grant_type") => {
            LoginKind::Oauth2
        }
        Content::Form(_) | Content::Multipart(_) => LoginKind::Form,
        _ => return None,
    };
    (login.method, login.path) = (call.request.method.clone(), link.relative(&call.url));
    let (name, password) = (user.login_name(), user.password.as_ref()?.expose());
    let is_personal = |text: &str| text.contains(name) || text.contains(password);
    for (slot, text) in texts(&call.request) {
        let key = match &slot {
            Slot::Json(at) if at.matches('/').count() > 1 => at.clone(),
            Slot::Query(key) if is_personal(&text) || is_secret_name(key) => return None,
            Slot::Query(_) => continue,
            other => other.name(),
        };
        let configured = page.fields.values().find(|own| own.expose() == text);
        if text == name && login.username_field.is_none() {
            login.username_field = Some(key);
        } else if text == password && login.password_field.is_none() {
            login.password_field = Some(key);
        } else if let Some(setting) = configured {
            login.fields.insert(key, setting.clone());
        } else if is_personal(&text) || is_secret_name(&slot.name()) {
            // It would be wrong for another user, or be stored in the report.
            return None;
        } else {
            login.fields.insert(key, Setting::Plain(text));
        }
    }
    for header in &call.request.headers {
        if header.name.to_lowercase().starts_with("x-") && !is_secret_name(&header.name) {
            login.headers.insert(header.name.clone(), Setting::Plain(header.value.clone()));
        }
    }
    let answer = call.answer.as_ref().ok()?;
    if let Some((source, send)) = token_use(observed, answer) {
        (login.token, login.send) = (Some(source), send);
    } else if let Some((source, _)) = unused_token(observed, page) {
        (login.token, login.send) = (Some(source), page.send.clone());
    }
    (login.username_field.is_some() && login.password_field.is_some()).then_some(login)
}

/// Whether a session has every kind of credential that the page ended up with.
pub(super) fn gives_as_much(session: &Session, observed: &Observed) -> bool {
    let has_cookie = |name: &str| {
        session.jar.has(name) || session.cookies.iter().any(|cookie| cookie.name == name)
    };
    let is_needed = |name: &str, value: &str| {
        crate::redact::is_secret_cookie(name, value) && !name.starts_with("_g")
    };
    observed.headers.iter().all(|header| session.headers.contains_key(header.name.as_str()))
        && observed
            .cookies
            .iter()
            .all(|own| has_cookie(&own.name) || !is_needed(&own.name, &own.value))
}

/// Where the answer holds what the page then sent, and how it sent it.
fn token_use(observed: &Observed, answer: &Response) -> Option<(TokenSource, TokenUse)> {
    let headers = observed.credential().map(|header| (TokenPlace::Header, header));
    let by_script =
        observed.cookies.iter().filter(|own| set_cookies(answer).all(|set| set.name() != own.name));
    headers.into_iter().chain(by_script.map(|cookie| (TokenPlace::Cookie, cookie))).find_map(
        |(place, own)| {
            let token = Some(bare(&own.value)).filter(|token| token.len() >= 8)?;
            let prefix = own.value.strip_suffix(token)?.to_owned();
            Some((source_of(token, answer)?, TokenUse { place, name: own.name.clone(), prefix }))
        },
    )
}

fn source_of(token: &str, answer: &Response) -> Option<TokenSource> {
    let mut found = (answer.text().trim() == token).then(String::new);
    if let Some(json) = answer.json() {
        pointer::walk(json, &mut |at, value| {
            if found.is_none() && value.as_str().is_some_and(|text| bare(text) == token) {
                found = Some(at.to_owned());
            }
        });
    }
    let header = answer.headers.iter().find(|(_, value)| bare(value) == token);
    found.map(TokenSource::Json).or(header.map(|(name, _)| TokenSource::Header(name.clone())))
}

/// A token that the page was given and has not sent yet, since its first view makes no call.
pub(super) fn unused_token(observed: &Observed, page: &Login) -> Option<(TokenSource, String)> {
    let answer = observed.call.as_ref().filter(|_| observed.credential().is_none())?;
    let answer = answer.answer.as_ref().ok()?;
    let source = page.token.clone().or_else(|| token::locate(answer))?;
    let token = token::read(answer, &source)?;
    let is_kept = observed.storage.iter().any(|entry| entry.value.contains(&token));
    (is_kept || page.token.is_some() || observed.cookies.is_empty()).then_some((source, token))
}
