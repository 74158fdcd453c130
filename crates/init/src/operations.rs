//! Recognizes the operations that log in, log out, sign up and reset, by their words and fields.

use shakedown_model::access::Endpoint;
use shakedown_model::api::{In, Media, StatusRange};
use shakedown_model::text::{singular, words};
use shakedown_model::{Api, Operation, Param, Request, media, pointer, wire};

use crate::fields::{self, Field};

const LOGIN: [&str; 5] = ["login", "signin", "logon", "authenticate", "authwithpassword"];
const LOGIN_NOUNS: [&str; 6] = ["token", "session", "auth", "authentication", "jwt", "authorize"];
const LOGOUT: [&str; 3] = ["logout", "signout", "logoff"];
const SIGNUP: [&str; 3] = ["register", "signup", "registration"];
const RESET: [&str; 6] = ["reset", "seed", "reseed", "populate", "repopulate", "reinitialize"];
/// What a GET may do although the method promises not to.
const ACTIONS: [&str; 24] = [
    "delete",
    "remove",
    "drop",
    "clear",
    "purge",
    "flush",
    "destroy",
    "truncate",
    "wipe",
    "shutdown",
    "restart",
    "stop",
    "kill",
    "revoke",
    "create",
    "init",
    "setup",
    "install",
    "migrate",
    "send",
    "refresh",
    "disable",
    "deactivate",
    "heapdump",
];

/// The words of a text in the singular, and each run of two or three joined: `sign_in` has `signin`.
fn terms(text: &str) -> Vec<String> {
    let words: Vec<_> = words(text).iter().map(|word| singular(word).into_owned()).collect();
    (1..=3).flat_map(|length| words.windows(length).map(<[String]>::concat)).collect()
}

fn says(text: &str, wanted: &[&str]) -> bool {
    terms(text).iter().any(|term| wanted.contains(&term.as_str()))
}

pub fn says_logout(text: &str) -> bool {
    says(text, &LOGOUT)
}

pub fn says_login(text: &str) -> bool {
    says(text, &LOGIN)
}

/// Whether a GET of such a path might change something.
pub(crate) fn says_action(text: &str) -> bool {
    says(text, &[&ACTIONS[..], &LOGIN, &LOGOUT, &RESET].concat())
}

fn last_segment(operation: &Operation) -> &str {
    operation.template.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default()
}

/// The end of the path and the id: what names the action rather than its area.
fn label(operation: &Operation) -> String {
    let id = operation.id.as_deref().unwrap_or_default();
    format!("{} {}", last_segment(operation), id.rsplit('.').next().unwrap_or_default())
}

/// The operations that a configuration can name: those without a path variable.
fn fixed(api: &Api) -> impl Iterator<Item = &Operation> {
    api.operations.iter().filter(|operation| !operation.template.contains('{'))
}

pub(crate) fn endpoint(operation: &Operation) -> Endpoint {
    let path = wire::encode_illegal(&operation.template).into_owned();
    Endpoint { method: operation.method.clone(), path }
}

fn nameable(operation: &&Operation) -> bool {
    let usual = ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&operation.method.as_str());
    usual && operation.base_path.is_none()
}

/// The body to send, JSON before a form, and its fields.
fn body<'a>(api: &Api, operation: &'a Operation) -> Option<(&'a Media, Vec<Field>)> {
    let content = &operation.body.as_ref()?.content;
    let media = content.iter().min_by_key(|media| match media::kind(&media.media_type) {
        media::Kind::Json => 0,
        media::Kind::Form => 1,
        _ => 2,
    })?;
    Some((media, media_fields(api, media)))
}

/// From the schema, or from an example where the schema names none.
pub(crate) fn media_fields(api: &Api, media: &Media) -> Vec<Field> {
    let fields = fields::of_schema(&media.schema, &api.definitions);
    let example = media.examples.first().or(media.schema["examples"].get(0));
    match example {
        Some(example) if fields.iter().all(|field| field.pointer.is_empty()) => {
            fields::of_value(example)
        }
        _ => fields,
    }
}

/// An operation that takes a name and a password and answers with a session.
pub(crate) struct LoginOperation<'a> {
    pub operation: &'a Operation,
    pub is_form: bool,
    /// Empty if the document names none.
    pub fields: Vec<Field>,
}

/// The likeliest first.
pub(crate) fn logins(api: &Api) -> Vec<LoginOperation<'_>> {
    let mut found: Vec<_> = fixed(api).filter_map(|operation| login(api, operation)).collect();
    found.sort_by_key(|(rank, login)| (*rank, login.operation.template.len()));
    found.into_iter().map(|(_, login)| login).collect()
}

fn login<'a>(api: &Api, operation: &'a Operation) -> Option<(u8, LoginOperation<'a>)> {
    let label = label(operation);
    let other_use =
        [&LOGOUT[..], &SIGNUP, &["reset", "change", "forgot", "refresh", "revoke"]].concat();
    if !matches!(operation.method.as_str(), "POST" | "PUT") || says(&label, &other_use) {
        return None;
    }
    let (kind, mut fields) = body(api, operation)
        .map_or((media::Kind::Json, Vec::new()), |(media, fields)| {
            (media::kind(&media.media_type), fields)
        });
    fields.retain(|field| !field.pointer.is_empty());
    let password = fields::password(&fields).filter(|_| !fields::changes_password(&fields));
    let has_both = password.is_some_and(|password| fields::username(&fields, password).is_some());
    let has_query = operation.parameters.iter().any(|parameter| parameter.location == In::Query);
    let last = last_segment(operation);
    let summary = operation.summary.as_deref().unwrap_or_default();
    let rank = match () {
        () if has_both && says_login(last) => 0,
        () if has_both && (says_login(&label) || says(last, &LOGIN_NOUNS)) => 1,
        () if has_both && (says_login(summary) || says(&label, &["token", "session"])) => 2,
        () if fields.is_empty() && !has_query && says_login(last) => 3,
        () => return None,
    };
    let is_form = matches!(kind, media::Kind::Form | media::Kind::Multipart);
    Some((rank, LoginOperation { operation, is_form, fields }))
}

fn is_logout(operation: &Operation) -> bool {
    says(&label(operation), &LOGOUT)
}

/// The one named so whose path is most like the login's, or a DELETE of the login's own path.
pub(crate) fn logout(api: &Api, login_path: &str) -> Option<Endpoint> {
    let ends_session = |operation: &&Operation| {
        is_logout(operation) || (operation.method == "DELETE" && operation.template == login_path)
    };
    nearest(fixed(api).filter(nameable).filter(ends_session), login_path)
}

/// One that takes a password and is named so, or that adds to the users.
pub(crate) fn signup(api: &Api, login_path: &str) -> Option<Endpoint> {
    let takes_password = |operation: &&Operation| {
        let fields = body(api, operation).map(|(_, fields)| fields).unwrap_or_default();
        operation.template != login_path && fields::password(&fields).is_some()
    };
    let posts = || fixed(api).filter(nameable).filter(|operation| operation.method == "POST");
    let named = posts().filter(|operation| says(&label(operation), &SIGNUP));
    let adds_user = posts().filter(|operation| {
        let is_open = operation.security.is_empty() || operation.security.iter().any(Vec::is_empty);
        let noun = terms(last_segment(operation)).concat();
        is_open && ["user", "account", "member", "customer"].contains(&noun.as_str())
    });
    nearest(named.filter(takes_password), login_path)
        .or_else(|| nearest(adds_user.filter(takes_password), login_path))
}

fn nearest<'a>(operations: impl Iterator<Item = &'a Operation>, path: &str) -> Option<Endpoint> {
    let rank = |operation: &&Operation| {
        let shared = operation.template.split('/').zip(path.split('/')).take_while(|(a, b)| a == b);
        (std::cmp::Reverse(shared.count()), operation.method == "GET", operation.template.len())
    };
    operations.min_by_key(rank).map(endpoint)
}

/// Whether it seems to replace all of the app's data, rather than a password or one object.
fn is_reset(operation: &Operation) -> bool {
    const DATA: [&str; 6] = ["db", "database", "data", "state", "fixture", "all"];
    const AREAS: [&str; 9] =
        ["api", "test", "testing", "dev", "debug", "admin", "internal", "e2e", "demo"];
    const VERBS: [&str; 7] = ["create", "init", "initialize", "clear", "recreate", "setup", "load"];
    let is_version =
        |word: &str| word.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
    let mut words = words(&operation.template);
    words.retain(|word| !AREAS.contains(&word.as_str()) && !is_version(word));
    let joined = words.iter().map(|word| singular(word)).collect::<String>();
    let on_data = |verb: &&str| {
        let rest = joined.strip_prefix(verb).or(joined.strip_suffix(verb));
        rest.is_some_and(|rest| DATA.contains(&rest))
    };
    RESET.contains(&joined.as_str()) || RESET.iter().chain(&VERBS).any(on_data)
}

pub(crate) fn reset(api: &Api) -> Option<&Operation> {
    let takes_no_credentials = |operation: &&Operation| {
        let fields = body(api, operation).map(|(_, fields)| fields).unwrap_or_default();
        !fields.iter().any(|field| field.required && !field.pointer.is_empty())
            && fields::password(&fields).is_none()
    };
    fixed(api).filter(nameable).filter(|operation| is_reset(operation)).find(takes_no_credentials)
}

/// A few GET requests that change nothing, to learn whether credentials are accepted. Those likeliest to
/// need credentials and to succeed with them come first.
pub fn probes(api: &Api) -> Vec<Request> {
    let mut operations: Vec<_> = api
        .operations
        .iter()
        .filter(|operation| operation.method == "GET" && !is_reset(operation))
        .filter(|operation| !says_action(&format!("{} {}", operation.template, label(operation))))
        .collect();
    operations.sort_by_cached_key(|operation| {
        let secured =
            !operation.security.is_empty() && !operation.security.iter().any(Vec::is_empty);
        let refuses = operation
            .responses
            .iter()
            .any(|response| matches!(response.status, StatusRange::Exact(401 | 403)));
        let inputs = operation.parameters.iter().filter(|parameter| parameter.required).count();
        let own = says(last_segment(operation), &["me", "whoami", "self", "profile", "current"]);
        (!secured, inputs, !refuses, !own, says(&operation.template, &["admin"]))
    });
    operations.into_iter().take(8).map(probe).collect()
}

fn probe(operation: &Operation) -> Request {
    let mut request = Request::new("GET", &operation.template);
    request.base = operation.base_path.clone();
    for parameter in operation.parameters.iter().filter(|parameter| parameter.required) {
        let value =
            parameter.examples.first().cloned().or_else(|| fields::suggested(&parameter.schema));
        let value = value.filter(|value| !value.is_array() && !value.is_object());
        let value = value.map_or("1".to_owned(), |value| pointer::plain(&value));
        let param = Param::new(&parameter.name, value);
        match parameter.location {
            In::Path => request.path_params.push(param),
            In::Query => request.query.push(param),
            In::Header if !shakedown_config::is_credential_name(&param.name) => {
                request.headers.push(param)
            }
            _ => {}
        }
    }
    request
}
