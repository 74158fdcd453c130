//! What is never sent: excluded operations, the reset hook, and whatever could harm a configured user.

mod hazard;
mod identity;
mod reading;
mod segment;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::filter::Filter;
use shakedown_model::request::is_safe_method;
use shakedown_model::target::Hook;
use shakedown_model::{Access, Content, Request, Response, Target, text, wire};

pub use self::hazard::{Hazard, hazard};
use self::hazard::{classify, is_about_a_person, logins, same_path, sets_own_password};
use self::identity::{Identities, canonical, is_id_name, is_name_field};
use self::reading::{concrete_path, filled, has_field, methods, values, words_of};
use self::segment::listed;
use crate::lock;

pub(crate) const NAMES_USER: &str = "it names a configured user";
const EXCLUDED: &str = "it is excluded";
const RESET: &str = "it is the reset hook";
const ALL_ACCOUNTS: &str = "it would change every account";
const OWN_ACCOUNT: &str = "it could change the account of a configured user";
const FOREIGN_ACCOUNT: &str = "it would change an account that this run did not create";
const HOLDS_LOGIN: &str = "it would change what the users log in through";
const IN_BATCH: &str = "it is a batch that holds a guarded request";

/// How many answers about accounts are searched for the users' ids.
const MOST_STUDIED: u32 = 200;

/// One request, and what its scenario knows about it.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub request: &'a Request,
    pub operation: Option<&'a str>,
    pub base_path: &'a str,
    /// It carries the credentials of a configured user.
    pub as_user: bool,
    /// The password of the configured user who sends it.
    pub password: Option<&'a str>,
    /// Values that the scenario made up.
    pub fresh: &'a [String],
    /// Values that the scenario took from the answer to a sign-up of its own.
    pub made: &'a [String],
}

pub(crate) struct Guard {
    access: Access,
    filter: Filter,
    reset: Option<(String, String)>,
    identities: Mutex<Identities>,
    studied: AtomicU32,
}

impl Guard {
    pub fn new(target: &Target) -> Self {
        let reset = match &target.app.reset {
            Some(Hook::Request(endpoint)) => Some((endpoint.method.clone(), endpoint.path.clone())),
            _ => None,
        };
        Self {
            access: target.access.clone(),
            filter: target.filter.clone(),
            reset,
            identities: Mutex::new(Identities::new(&target.access)),
            studied: AtomicU32::new(0),
        }
    }

    /// The request's hazard if it may be sent, or else the reason why not.
    pub fn check(&self, case: Case<'_>) -> Result<Hazard, &'static str> {
        let request = case.request;
        if self.access.users.is_empty() && self.filter.exclude.is_empty() && self.reset.is_none() {
            return Ok(Hazard::None);
        }
        let operation = case.operation.and_then(|name| name.split_once(' '));
        if operation.is_some_and(|(method, path)| self.filter.excludes(method, path)) {
            return Err(EXCLUDED);
        }
        let (path, shape_changed) = concrete_path(request);
        let mut found = Hazard::None;
        for method in methods(request) {
            self.check_path(
                &method,
                &request.path,
                &path,
                request.base.as_deref().unwrap_or(case.base_path),
            )?;
            // A value such as `..` or `` sends the request to another operation than its template names.
            for path in [Some(&request.path), shape_changed.then_some(&path)].into_iter().flatten()
            {
                let hazard = self.check_users(&method, path, case)?;
                found = if hazard == Hazard::None { found } else { hazard };
            }
        }
        if !request.is_safe() && (path.contains("batch") || path.contains("bulk")) {
            self.check_batch(case)?;
        }
        Ok(found)
    }

    fn check_path(
        &self,
        method: &str,
        template: &str,
        path: &str,
        base: &str,
    ) -> Result<(), &'static str> {
        // Most frameworks serve HEAD with the handler of GET.
        let handled_as = if method == "HEAD" { "GET" } else { method };
        let bare = path.strip_suffix('/').filter(|bare| !bare.is_empty()).unwrap_or(path);
        if [template, path, bare].iter().any(|path| self.filter.excludes(method, path)) {
            return Err(EXCLUDED);
        }
        let Some((_, hook)) = self.reset.as_ref().filter(|(own, _)| own == handled_as) else {
            return Ok(());
        };
        let hook_path =
            url::Url::parse(hook).map_or_else(|_| hook.clone(), |url| url.path().to_owned());
        let hook_path = hook_path.split('?').next().unwrap_or_default().trim_matches('/');
        let is_hook = |path: &str| path.trim_matches('/').eq_ignore_ascii_case(hook_path);
        if is_hook(path) || is_hook(&[base, path].concat()) { Err(RESET) } else { Ok(()) }
    }

    fn check_users(
        &self,
        method: &str,
        path: &str,
        case: Case<'_>,
    ) -> Result<Hazard, &'static str> {
        let request = case.request;
        let (hazard, named) =
            classify(method, path, &|test| has_field(request, test), &self.access);
        match hazard {
            Hazard::None if is_safe_method(method) || self.access.users.is_empty() => {
                return Ok(hazard);
            }
            Hazard::None => return self.check_bystanders(method, path, request).map(|()| hazard),
            Hazard::OwnSession => return Ok(hazard),
            Hazard::AllAccounts => return Err(ALL_ACCOUNTS),
            Hazard::OwnAccount if case.as_user && !keeps_password(method, path, case) => {
                return Err(OWN_ACCOUNT);
            }
            _ => {}
        }
        let identities = lock(&self.identities);
        if names_a_user(request, hazard, &identities) {
            return Err(NAMES_USER);
        }
        let Some(id) = named.map(|segment| filled(segment, request)) else { return Ok(hazard) };
        if identities.is_user(&id) || listed("me self current ~ -", &canonical(&id)) {
            return Err(NAMES_USER);
        }
        let is_fresh = case.fresh.contains(&id) && !identities.may_be_user(&id);
        if is_fresh || case.made.contains(&id) || identities.is_created(&id) {
            Ok(hazard)
        } else {
            Err(FOREIGN_ACCOUNT)
        }
    }

    /// Writes that look harmless until their last path value is known.
    fn check_bystanders(
        &self,
        method: &str,
        path: &str,
        request: &Request,
    ) -> Result<(), &'static str> {
        let mut tail = path.trim_end_matches('/').rsplit('/');
        let (Some(last), Some(collection)) = (tail.next(), tail.next()) else { return Ok(()) };
        if method == "POST" || !last.contains('{') {
            return Ok(());
        }
        let id = filled(last, request);
        // Such as the realm in `/realms/test/protocol/openid-connect/token`, or the OAuth client.
        let holds_login = logins(&self.access).any(|login| {
            login.path.contains(&format!("/{collection}/{id}/"))
                || (collection.contains("client") && login.client_id.as_ref() == Some(&id))
        });
        if holds_login {
            return Err(HOLDS_LOGIN);
        }
        if lock(&self.identities).is_user(&id) && is_about_a_person(path) {
            Err(NAMES_USER)
        } else {
            Ok(())
        }
    }

    /// A batch carries requests in its body. Its `defaults` may give any of them any of its methods.
    fn check_batch(&self, case: Case<'_>) -> Result<(), &'static str> {
        let values = values(case.request);
        let named = |list: &'static str| {
            values.iter().filter(move |(name, _)| listed(list, name)).map(|(_, value)| value)
        };
        let mut methods: Vec<String> =
            named("method").map(|method| method.to_uppercase()).collect();
        methods.push("GET".to_owned());
        methods.sort();
        methods.dedup();
        for path in named("path url uri relative_url relativeUrl") {
            let path = path.strip_prefix(case.base_path).unwrap_or(path);
            let path = concrete_path(&Request::new("", path)).0;
            for method in &methods {
                let harmless = classify(method, &path, &|_| false, &self.access).0 == Hazard::None;
                if !harmless || self.check_path(method, &path, &path, case.base_path).is_err() {
                    return Err(IN_BATCH);
                }
            }
        }
        Ok(())
    }

    /// Learns from a successful answer. True if the request made an account.
    pub fn observe(&self, request: &Request, hazard: Hazard, response: &Response) -> bool {
        let puts_new =
            matches!(hazard, Hazard::OwnAccount | Hazard::NamedAccount) && response.status == 201;
        if hazard == Hazard::SignUp || puts_new {
            // A number that was sent may have been ignored, and then belongs to someone else.
            let sent = values(request).into_iter().filter(|(name, value)| {
                (is_name_field(name) || is_id_name(name)) && value.parse::<f64>().is_err()
            });
            lock(&self.identities).created(sent.map(|(_, value)| value), response);
            return true;
        }
        if request.is_safe() && !self.access.users.is_empty() && is_about_accounts(&request.path) {
            let mut identities = lock(&self.identities);
            if !identities.knows_all()
                && self.studied.fetch_add(1, Ordering::Relaxed) < MOST_STUDIED
            {
                response.json().into_iter().for_each(|json| identities.learn_any(json));
            }
        }
        false
    }

    /// Learns from JSON that describes the user: the answer to a login or to `/me`, or a token's claims.
    pub fn learn(&self, login_name: &str, json: &Value) {
        lock(&self.identities).learn_own(login_name, json);
    }

    pub fn is_user(&self, name: &str) -> bool {
        lock(&self.identities).is_name(name)
    }

    pub fn forget_created(&self) {
        lock(&self.identities).forget_created();
    }

    /// Whether a path is where some user logs in.
    pub fn is_login_path(&self, path: &str) -> bool {
        logins(&self.access)
            .any(|login| same_path(&login.path, path) || same_path(path, &login.path))
    }
}

/// Whether a GET of the path describes the caller.
pub(crate) fn is_about_caller(path: &str) -> bool {
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    listed("me self whoami user account profile userinfo currentuser", &text::words(last).concat())
        || path.ends_with("users/current")
}

pub(crate) fn is_about_accounts(path: &str) -> bool {
    ["user", "account", "profile", "whoami"].iter().any(|word| path.contains(word))
        || path.ends_with("/me")
}

/// Whether the request sets its user's password to what it is already.
fn keeps_password(method: &str, path: &str, case: Case<'_>) -> bool {
    let values = values(case.request);
    let mut passwords = values.iter().filter(|(name, _)| is_password_name(name)).peekable();
    passwords.peek().is_some()
        && passwords.all(|(_, value)| Some(value.as_str()) == case.password)
        && sets_own_password(method, path, &|test| has_field(case.request, test))
}

fn names_a_user(request: &Request, hazard: Hazard, identities: &Identities) -> bool {
    if let Some(Content::Text(body)) = request.body.as_ref().map(|body| &body.content) {
        let body = wire::decode(body).to_lowercase();
        if identities.names().any(|name| words_of(&body).any(|word| word == name)) {
            return true;
        }
    }
    values(request).iter().enumerate().any(|(index, (name, value))| {
        // A user called admin must not keep `"role": "admin"` from being tried.
        let is_role = text::words(name).iter().any(|word| {
            listed("role group type scope permission authority", &text::singular(word))
        });
        if is_role || is_password_name(name) || is_secret_name(name) {
            return false;
        }
        // An id in the path may be a group's or a realm's; the one that names the account is checked apart.
        let in_path = index < request.path_params.len();
        let is_id = hazard != Hazard::Login && !in_path && is_id_name(name);
        identities.is_name(value)
            || (is_id && (identities.is_user(value) || identities.may_be_user(value)))
    })
}
