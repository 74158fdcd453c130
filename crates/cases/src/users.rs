//! The users of one service, and how they log in.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::access::{Endpoint, Setting, TokenSource, TokenUse, variable_name};
use shakedown_model::text::clip;
use shakedown_model::{Access, Login, LoginKind, Secret, User};
use shakedown_runner::recognize::claims;

use crate::carried::Carried;
use crate::login::Attempt;

pub(crate) const MOST_USERS: usize = 2000;

pub(crate) struct Users {
    pub access: Access,
    /// The login is the configuration's, which the recording only completes.
    configured: bool,
    /// Indexes into the users: by login name in lower case, and by a fixed token.
    by_name: HashMap<String, usize>,
    by_token: HashMap<String, usize>,
    /// The recorded passwords, which may differ from the configured ones.
    passwords: HashMap<String, String>,
    names: IndexSet<String>,
    /// Cookies that answers set outside a login. The runner's jar picks them up anew.
    pub jar_cookies: IndexSet<String>,
    nameless: usize,
}

/// The value of each variable, which all services share.
#[derive(Default)]
pub(crate) struct Variables(HashMap<String, String>);

impl Variables {
    /// A secret under its conventional variable, numbered if that holds another value.
    pub fn secret(&mut self, parts: &[&str], value: &str) -> Secret {
        let conventional = variable_name(parts);
        let numbered = (2_usize..).map(|number| format!("{conventional}_{number}"));
        let name = std::iter::once(conventional.clone())
            .chain(numbered)
            .find(|name| self.0.get(name).is_none_or(|held| held == value))
            .unwrap_or_default();
        self.0.insert(name.clone(), value.to_owned());
        Secret::new(value, name)
    }
}

impl Users {
    pub fn new(access: &Access) -> Self {
        let (mut by_name, mut by_token) = (HashMap::new(), HashMap::new());
        for (index, user) in access.users.iter().enumerate() {
            by_name.insert(user.login_name().to_lowercase(), index);
            by_name.entry(user.name.to_lowercase()).or_insert(index);
            let headers = user.headers.values().filter(|value| matches!(value, Setting::Secret(_)));
            for token in user.token.iter().map(Secret::expose).chain(headers.map(Setting::expose)) {
                by_token.insert(crate::carried::split_scheme(token).1.to_owned(), index);
            }
        }
        Self {
            access: access.clone(),
            configured: access.login.is_some(),
            by_name,
            by_token,
            passwords: HashMap::new(),
            names: access.users.iter().map(|user| user.name.clone()).collect(),
            jar_cookies: IndexSet::new(),
            nameless: 0,
        }
    }

    pub fn named(&self, login_name: &str) -> Option<&User> {
        self.access.users.get(*self.by_name.get(&login_name.to_lowercase())?)
    }

    /// The user whose password this is, as recorded; the sender's before any other's.
    pub fn with_password<'a>(&'a self, password: &str, sender: Option<&'a str>) -> Option<&'a str> {
        let is_own = |name: &&str| self.passwords.get(*name).is_some_and(|own| own == password);
        sender.filter(is_own).or_else(|| self.names.iter().map(String::as_str).find(is_own))
    }

    /// Whether a throwaway account could log in.
    pub fn has_password_login(&self) -> bool {
        self.access.login.as_ref().is_some_and(|login| login.kind != LoginKind::Header)
    }

    /// Makes a login the common one, unless there is one. Gives it back if it is of another kind than that.
    pub fn adopt(&mut self, login: Login) -> Option<Login> {
        let common = self.access.login.get_or_insert_with(|| login.clone());
        let same = common.kind == login.kind && common.path == login.path;
        (!same && (!self.configured || common.kind != login.kind)).then_some(login)
    }

    /// The name of the user who logs in so; none if there are too many.
    pub fn logging_in(&mut self, attempt: Attempt, variables: &mut Variables) -> Option<String> {
        let Attempt { name: login_name, secret, is_client, login, .. } = attempt;
        let name = match self.named(&login_name).map(|user| user.name.clone()) {
            Some(name) => {
                self.adopt(login);
                name
            }
            None => {
                let name = self.free_name(&login_name);
                let secret = Some(
                    variables
                        .secret(&[&name, if is_client { "secret" } else { "password" }], &secret),
                );
                let (token, password) = if is_client { (secret, None) } else { (None, secret) };
                let username = Some(login_name.clone()).filter(|own| *own != name);
                let user = User {
                    name,
                    username,
                    password,
                    token,
                    login: self.adopt(login),
                    ..User::default()
                };
                self.by_name.insert(login_name.to_lowercase(), self.access.users.len());
                self.add(user)?
            }
        };
        self.passwords.entry(name.clone()).or_insert(secret);
        Some(name)
    }

    /// The name of the user who shows a token that no recorded login of this service gave. `holder` is who got it elsewhere.
    pub fn showing(
        &mut self,
        carried: &Carried,
        holder: Option<&str>,
        variables: &mut Variables,
    ) -> Option<String> {
        if let Some(user) =
            self.by_token.get(&carried.value).and_then(|index| self.access.users.get(*index))
        {
            return Some(user.name.clone());
        }
        let claimed = claimed_names(&carried.value);
        let mut candidates = holder.into_iter().chain(claimed.iter().map(String::as_str));
        if let Some(user) = candidates.clone().find_map(|name| self.named(name)) {
            return Some(user.name.clone());
        }
        let known = candidates.next().map(str::to_owned);
        self.nameless += usize::from(known.is_none());
        let name = self.free_name(known.as_deref().unwrap_or(&format!("user{}", self.nameless)));
        let login = Login {
            kind: LoginKind::Header,
            method: "POST".into(),
            send: carried.how.clone(),
            ..Login::default()
        };
        if self.access.users.len() >= MOST_USERS {
            return None;
        }
        let token = Some(variables.secret(&[&name, "token"], &carried.value));
        self.by_token.insert(carried.value.clone(), self.access.users.len());
        self.by_name.extend(known.map(|known| (known.to_lowercase(), self.access.users.len())));
        self.add(User { name, token, login: Some(login), ..User::default() })
    }

    fn add(&mut self, user: User) -> Option<String> {
        if self.access.users.len() >= MOST_USERS {
            self.by_name.remove(&user.login_name().to_lowercase());
            return None;
        }
        let name = user.name.clone();
        self.names.insert(name.clone());
        self.access.users.push(user);
        Some(name)
    }

    /// A short name that no user has, such as `ann` for `ann@example.com`.
    pub fn free_name(&self, login_name: &str) -> String {
        let local = login_name.split('@').next().unwrap_or_default();
        let plain: String =
            local.chars().filter(|c| c.is_alphanumeric() || "-_.".contains(*c)).collect();
        let plain = if plain.is_empty() { "user" } else { &clip(&plain, 40) };
        let numbered = (2_usize..).map(|number| format!("{plain}-{number}"));
        std::iter::once(plain.to_owned())
            .chain(numbered)
            .find(|name| !self.names.contains(name))
            .unwrap_or_default()
    }

    fn login_mut(&mut self, user: &str) -> Option<&mut Login> {
        let own = self.names.get_index_of(user).and_then(|index| self.access.users.get_mut(index));
        own.and_then(|user| user.login.as_mut()).or(self.access.login.as_mut())
    }

    /// Learns from the first use of a login's token where it comes from, and where it goes.
    pub fn learn_token(&mut self, user: &str, source: &TokenSource, how: &TokenUse) {
        if !self.configured
            && let Some(login) = self.login_mut(user).filter(|login| login.token.is_none())
        {
            (login.token, login.send) = (Some(source.clone()), how.clone());
        }
    }

    /// False if the user has a fixed token, which must not be revoked.
    pub fn learn_logout(&mut self, user: &str, endpoint: Endpoint) -> bool {
        let login = self.login_mut(user).filter(|login| login.kind != LoginKind::Header);
        login.map(|login| login.logout.get_or_insert(endpoint)).is_some()
    }

    /// The access, in which a token that all users send alike is the common login.
    pub fn into_access(mut self, signup: Option<Endpoint>) -> Access {
        let access = &mut self.access;
        let mut own = access.users.iter().map(|user| &user.login);
        if let Some(Some(first)) = own.next().filter(|first| own.all(|other| other == *first))
            && access.login.is_none()
        {
            access.login = Some(first.clone());
            access.users.iter_mut().for_each(|user| user.login = None);
        }
        if let Some(login) = access.login.as_mut().filter(|login| login.kind != LoginKind::Header) {
            login.signup = login.signup.take().or(signup);
        }
        self.access
    }

    /// A credential that goes with every request, whoever the user is.
    pub fn common_headers(&mut self) -> &mut IndexMap<String, Setting> {
        &mut self.access.headers
    }
}

/// What a JWT calls its holder, the likeliest first.
pub(crate) fn claimed_names(token: &str) -> Vec<String> {
    let claims = claims(token).unwrap_or_default();
    let names = ["preferred_username", "username", "user_name", "email", "sub", "name"];
    let names = names.iter().filter_map(|claim| claims.get(claim)?.as_str());
    names
        .filter(|name| {
            !name.is_empty() && !crate::names::is_number(name) && !crate::names::is_uuid(name)
        })
        .map(str::to_owned)
        .collect()
}
