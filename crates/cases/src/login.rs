//! Recognizes logins, sign-ups and renewals of a token, and how to repeat a login.

use indexmap::IndexMap;
use serde_json::Value;
use shakedown_init::fields::{self, Field};
use shakedown_init::says_login;
use shakedown_model::access::{Setting, TokenSource, variable_name};
use shakedown_model::recording::Recorded;
use shakedown_model::{Content, Login, LoginKind, Request, Response, Secret, Slot, pointer};
use shakedown_runner::Hazard;
use shakedown_runner::recognize::{locate, read, reports_failure};

use crate::carried::{Carried, carried, is_session_cookie, set_cookies};
use crate::names::{is_csrf, is_distinctive, is_password, is_secret, listed, scalars};
use crate::secrets::is_jwt;

/// A name and a password in a request.
pub(crate) struct Offered {
    /// The place is missing where the name is in the path.
    pub name: Option<(Slot, String)>,
    pub password: (Slot, String),
}

/// The fields of a request's body, or without one of its query, each with its slot.
fn fields(request: &Request) -> (Vec<Field>, IndexMap<String, Slot>) {
    let mut slots = IndexMap::new();
    let mut fields = Vec::new();
    for (slot, text) in scalars(request) {
        let at = match &slot {
            Slot::Json(at) => at.clone(),
            Slot::Field(name) => pointer::child("", name),
            Slot::Query(name) if request.body.is_none() => pointer::child("", name),
            _ => continue,
        };
        if !is_csrf(&slot.name()) {
            fields.push(Field {
                pointer: at.clone(),
                required: true,
                is_text: true,
                value: Some(text.into()),
            });
            slots.insert(at, slot);
        }
    }
    (fields, slots)
}

pub(crate) fn offered(request: &Request, hazard: Hazard) -> Option<Offered> {
    let (fields, slots) = fields(request);
    let place = |field: &Field| {
        Some((slots.get(&field.pointer)?.clone(), pointer::plain(field.value.as_ref()?)))
    };
    let password = fields::password(&fields).filter(|_| !fields::changes_password(&fields))?;
    // `secret` and `pin` are passwords only where an account is at stake.
    if hazard == Hazard::None && !is_password(&password.name()) {
        return None;
    }
    Some(Offered {
        name: fields::username(&fields, password).and_then(place),
        password: place(password)?,
    })
}

/// A request for a session.
pub(crate) struct Attempt {
    pub name: String,
    /// Or an OAuth client's secret.
    pub secret: String,
    /// Where the name stands; none if it is in a Basic header.
    pub name_slot: Option<Slot>,
    /// It is an OAuth client, which has no password.
    pub is_client: bool,
    pub login: Login,
}

pub(crate) fn attempt(recorded: &Recorded, request: &Request, hazard: Hazard) -> Option<Attempt> {
    let sent = scalars(request);
    let field = |name: &str| {
        let in_form = |slot: &Slot| matches!(slot, Slot::Field(own) if own == name);
        sent.iter().find(|(slot, _)| in_form(slot)).map(|(_, value)| value.clone())
    };
    let mut login =
        Login { path: request.path.clone(), method: request.method.clone(), ..Login::default() };
    let grant = field("grant_type").filter(|grant| listed("password client_credentials", grant));
    if let Some(grant) = &grant {
        let basic = carried(request).iter().find_map(Carried::basic);
        let (id, secret) = basic
            .map_or((field("client_id"), field("client_secret")), |(id, secret)| {
                (Some(id), Some(secret))
            });
        (login.kind, login.scope) = (LoginKind::Oauth2, field("scope"));
        if grant == "client_credentials" {
            let name_slot = field("client_id").map(|_| Slot::Field("client_id".into()));
            return Some(Attempt { name: id?, secret: secret?, name_slot, is_client: true, login });
        }
        login.client_id = id;
        login.client_secret = secret
            .filter(|secret| !secret.is_empty())
            .map(|secret| Secret::new(secret, "CLIENT_SECRET"));
    }
    let Offered { name, password: (password_slot, secret) } = offered(request, hazard)?;
    let (name_slot, name) = name?;
    let last = request.path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
    let says_so = grant.is_some() || hazard == Hazard::Login || says_login(last);
    let opens_session = || {
        hazard == Hazard::None
            && !request.is_safe()
            && request.path_params.is_empty()
            && !issued(recorded).is_empty()
    };
    if !says_so && !opens_session() {
        return None;
    }
    login.path = shakedown_model::wire::target(&Request { query: Vec::new(), ..request.clone() });
    let key = |slot: &Slot| match slot {
        Slot::Json(at) if at.matches('/').count() > 1 => at.clone(),
        other => other.name(),
    };
    login.username_field = Some(key(&name_slot)).filter(|name| name != "username");
    login.password_field = Some(key(&password_slot)).filter(|name| name != "password");
    if grant.is_none() {
        let is_json =
            matches!(request.body.as_ref().map(|body| &body.content), Some(Content::Json(_)));
        login.kind = if is_json { LoginKind::Json } else { LoginKind::Form };
        for (slot, value) in &sent {
            let name = slot.name();
            // A page's own form gives its hidden fields anew at each login.
            let constant = match slot {
                Slot::Json(_) => request.get(slot).is_some_and(|value| value.is_string()),
                Slot::Field(_) => !is_distinctive(value) && !is_secret(&name),
                _ => false,
            };
            if constant && !is_csrf(&name) && ![&name_slot, &password_slot].contains(&slot) {
                let is_hidden = is_secret(&name) || *value == secret || is_jwt(value);
                let hidden = Setting::Secret(Secret::new(value, variable_name(&["login", &name])));
                login.fields.insert(
                    key(slot),
                    if is_hidden { hidden } else { Setting::Plain(value.clone()) },
                );
            }
        }
    }
    Some(Attempt { name, secret, name_slot: Some(name_slot), is_client: false, login })
}

/// Whether the service did what was asked. Without an answer, it is taken to have.
pub(crate) fn went_through(recorded: &Recorded) -> bool {
    recorded
        .response
        .as_ref()
        .is_none_or(|response| response.status < 400 && !reports_failure(response))
}

/// Whether a login went through. Forms refuse with a 200 or a redirect.
pub(crate) fn logged_in(recorded: &Recorded) -> bool {
    let Some(response) = &recorded.response else { return true };
    let sent_back = response.header("location").is_some_and(|location| {
        let (path, query) = location.split_once('?').unwrap_or((location, ""));
        let own = recorded.request.path.trim_start_matches('/');
        let last = path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
        (!own.is_empty() && path.ends_with(own)) || says_login(last) || query.contains("error")
    });
    let asks_again = response.json().is_none()
        && ["type=\"password\"", "type='password'", "type=password"]
            .iter()
            .any(|input| response.text().contains(input));
    let keeps_cookie = recorded
        .request
        .cookies
        .iter()
        .any(|cookie| is_session_cookie(&cookie.name, &cookie.value));
    let gives = !issued(recorded).is_empty()
        || keeps_cookie
        || response.truncated
        || response.body.is_empty();
    went_through(recorded) && !sent_back && !asks_again && gives
}

/// What an answer gives that later requests may show as a credential, the likeliest first. A cookie has no source.
pub(crate) fn issued(recorded: &Recorded) -> Vec<(String, Option<TokenSource>)> {
    let is_token = |at: &str, text: &str| {
        let name = Slot::Json(at.to_owned()).name();
        (is_secret(&name) && !is_csrf(&name) && !is_password(&name)) || is_jwt(text)
    };
    let given = recorded
        .gives
        .iter()
        .filter(|(text, at)| is_token(at, text) || text.to_lowercase().contains("token"));
    let mut found: Vec<_> =
        given.map(|(text, at)| (text.clone(), Some(TokenSource::Json(at.clone())))).collect();
    let Some(response) = &recorded.response else { return found };
    found.extend(token(response).map(|(text, source)| (text, Some(source))));
    if let Some(json) = response.json() {
        pointer::walk(json, &mut |at, value| match value {
            Value::String(text) if text.len() >= 8 && found.len() < 16 && is_token(at, text) => {
                found.push((text.clone(), Some(TokenSource::Json(at.to_owned()))));
            }
            _ => {}
        });
    }
    let (named, other): (Vec<_>, Vec<_>) = set_cookies(response)
        .filter(|(name, _)| !is_csrf(name))
        .partition(|(name, value)| is_session_cookie(name, value));
    let other = other.into_iter().filter(|(_, value)| value.len() >= 16 && named.is_empty());
    found.extend(named.iter().copied().chain(other).map(|(_, value)| (value.to_owned(), None)));
    found
}

/// The token that the runner would take from an answer.
pub(crate) fn token(response: &Response) -> Option<(String, TokenSource)> {
    let source = locate(response)?;
    Some((crate::carried::split_scheme(&read(response, &source)?).1.to_owned(), source))
}
