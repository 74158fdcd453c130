//! Builds the users and logins, and checks that each user has what their login needs.

use indexmap::IndexMap;
use shakedown_model::access::{Setting, TokenPlace, TokenSource, TokenUse, variable_name};
use shakedown_model::{Access, Login, LoginKind, Secret, User, pointer};

use crate::check::key_name;
use crate::error::nearest;
use crate::lower::{Lower, filled};
use crate::values::{self, is_credential_name};
use crate::{ConfigError, file};

type Settings = IndexMap<String, Setting>;

impl Lower<'_> {
    pub fn access(
        &mut self,
        login: Option<file::Login>,
        users: Vec<file::User>,
        headers: file::Strings,
    ) -> Result<Access, ConfigError> {
        let mut access = Access {
            login: login.map(|login| self.login("/login", login, &[])).transpose()?,
            users: Vec::new(),
            headers: self.headers("/headers", headers, &[])?,
        };
        // Then the run looks for the login in the app.
        let is_left_open = access.login.is_none()
            && users.iter().any(|user| user.password.is_some() && user.login.is_none());
        for (index, user) in users.into_iter().enumerate() {
            let at = format!("/users/{index}");
            let mut user = self.user(&at, user)?;
            if access.user(&user.name).is_some() {
                let problem = format!("two users are named `{}`", user.name);
                let fix = "give each its own name; `username` can hold what they log in with";
                return Err(self.error(&format!("{at}/name"), &problem, fix));
            }
            if !is_left_open {
                self.fit_login(&at, &mut user, &mut access.login)?;
            } else if user.password.is_none() || user.login.is_some() {
                let mut own = None;
                self.fit_login(&at, &mut user, &mut own)?;
                user.login = user.login.or(own);
            }
            access.users.push(user);
        }
        self.check_supervised(&access)?;
        Ok(access)
    }

    /// `owner` and `key` make the conventional variable, for a value that is not exactly `${VAR}`.
    fn secret(&mut self, at: &str, value: String, owner: &[&str], key: &str) -> Secret {
        let origin = self.origin(at);
        let Some(variable) = origin.variables.first().filter(|_| origin.sole) else {
            return Secret::new(value, variable_name(&[owner, &[key]].concat()));
        };
        if value.is_empty() {
            self.warn(at, &format!("the environment variable {variable} is empty"));
        }
        Secret::new(value, variable)
    }

    fn settings(&mut self, at: &str, values: file::Strings, owner: &[&str]) -> Settings {
        let setting = |(name, value): (String, String)| {
            let at = pointer::child(at, &name);
            let setting = if is_credential_name(&name) || !self.origin(&at).variables.is_empty() {
                Setting::Secret(self.secret(&at, value, owner, name.trim_start_matches('/')))
            } else {
                Setting::Plain(value)
            };
            (name, setting)
        };
        values.into_iter().map(setting).collect()
    }

    fn headers(
        &mut self,
        at: &str,
        mut headers: file::Strings,
        owner: &[&str],
    ) -> Result<Settings, ConfigError> {
        for (name, value) in &mut headers {
            let checked = match values::header_name(name) {
                Ok(trimmed) if trimmed == *name => values::header_value(value),
                _ => Err(values::ValueError::HeaderName),
            };
            *value = checked.map_err(|error| {
                let (problem, fix) = error.parts();
                let problem = format!("this entry of {} is {problem}", key_name(at));
                self.error(&pointer::child(at, name), &problem, fix)
            })?;
        }
        Ok(self.settings(at, headers, owner))
    }

    fn user(&mut self, at: &str, user: file::User) -> Result<User, ConfigError> {
        let key = |key: &str| pointer::child(at, key);
        let name = filled(Some(user.name)).filter(|name| !name.contains(char::is_control));
        let name = name.ok_or_else(|| {
            self.error(&key("name"), "a user needs a name on one line", "write name = \"alice\"")
        })?;
        let owner = [name.as_str()];
        let token = user.token.map(|token| values::header_value(&token)).transpose();
        let token = token.map_err(|error| self.bad_value(&key("token"), error))?;
        Ok(User {
            username: user.username,
            password: user
                .password
                .map(|text| self.secret(&key("password"), text, &owner, "password")),
            token: token.map(|text| self.secret(&key("token"), text, &owner, "token")),
            headers: self.headers(&key("headers"), user.headers, &owner)?,
            admin: user.admin,
            supervises: user.supervises,
            login: user.login.map(|login| self.login(&key("login"), login, &owner)).transpose()?,
            name,
        })
    }

    /// Gives a user with only fixed credentials a login of the kind `header`, and refuses one who cannot log in.
    fn fit_login(
        &self,
        at: &str,
        user: &mut User,
        common: &mut Option<Login>,
    ) -> Result<(), ConfigError> {
        let has_fixed = user.token.is_some() || !user.headers.is_empty();
        if user.password.is_none() && has_fixed && user.login.is_none() {
            let fixed = |send| Some(Login { kind: LoginKind::Header, send, ..Login::default() });
            match common {
                None => *common = fixed(TokenUse::default()),
                Some(login) if login.kind == LoginKind::Header => {}
                Some(login) if user.token.is_none() && needs_no_password(login) => {}
                Some(login) => user.login = fixed(login.send.clone()),
            }
        }
        let name = &user.name;
        let add = |key: &str| format!("add {key} = \"${{{}}}\"", variable_name(&[name, key]));
        let (problem, fix) = match (user.login.as_ref().or(common.as_ref()), &user.password) {
            (Some(login), _) if login.kind == LoginKind::Header && has_fixed => return Ok(()),
            (Some(login), Some(_)) if login.kind != LoginKind::Header => return Ok(()),
            (Some(login), None) if needs_no_password(login) => return Ok(()),
            (_, Some(_)) => (
                "has a password, but no login that uses one",
                "give [login] a kind and a path, such as kind = \"json\" and path = \"/login\", \
                 or kind = \"basic\""
                    .to_owned(),
            ),
            (Some(login), None) if login.kind == LoginKind::Header => {
                ("has no token or headers for the login to send", add("token"))
            }
            (Some(login), None) if login.kind == LoginKind::Oauth2 => (
                "has no password, and the login has no client",
                format!("{}, or give the login a client_id and a client_secret", add("password")),
            ),
            (_, None) => ("has no password", format!("{}, or a token", add("password"))),
        };
        Err(self.error(&format!("{at}/name"), &format!("the user `{name}` {problem}"), &fix))
    }

    fn check_supervised(&self, access: &Access) -> Result<(), ConfigError> {
        let names = || access.users.iter().map(|user| user.name.as_str());
        for (index, user) in access.users.iter().enumerate() {
            let mut supervised = user.supervises.iter().enumerate();
            if let Some((place, name)) = supervised.find(|(_, name)| access.user(name).is_none()) {
                let fix = match nearest(name, names()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the users are {}", names().collect::<Vec<_>>().join(", ")),
                };
                let at = format!("/users/{index}/supervises/{place}");
                return Err(self.error(&at, &format!("no user is named `{name}`"), &fix));
            }
        }
        Ok(())
    }

    fn login(
        &mut self,
        at: &str,
        login: file::Login,
        owner: &[&str],
    ) -> Result<Login, ConfigError> {
        let key = |key: &str| pointer::child(at, key);
        let kind = Self::kind(&login);
        let (method, path) = self.login_request(at, &login)?;
        let needs = |what: &str, example: &str| {
            let problem = format!("a login of this kind needs a `{what}`");
            Err(self.error(&key("kind"), &problem, &format!("add {what} = {example}")))
        };
        match kind {
            LoginKind::Json | LoginKind::Form if path.is_empty() => {
                return needs("path", "\"/login\"");
            }
            LoginKind::Oauth2 if path.is_empty() => return needs("path", "\"/oauth/token\""),
            LoginKind::Command if login.command.is_empty() => {
                return needs("command", "[\"./get-token\"]");
            }
            _ => {}
        }
        for index in 0..login.command.len() {
            let at = format!("{at}/command/{index}");
            if let Some(name) =
                self.origin(&at).variables.iter().find(|name| is_credential_name(name))
            {
                let message = format!(
                    "the login command is stored in reports, and with it the value of {name}; \
                     let the program read it from its environment"
                );
                self.warn(&at, &message);
            }
        }
        let login_owner = [owner, &["login"]].concat();
        Ok(Login {
            kind,
            path,
            method,
            token: self.token_source(at, kind, &login)?,
            send: self.token_use(at, &login)?,
            username_field: filled(login.username_field),
            password_field: filled(login.password_field),
            fields: self.settings(&key("fields"), login.fields, &login_owner),
            headers: self.headers(&key("headers"), login.headers, &login_owner)?,
            client_id: filled(login.client_id),
            client_secret: login
                .client_secret
                .map(|text| self.secret(&key("client_secret"), text, owner, "client_secret")),
            scope: filled(login.scope),
            command: login.command,
            logout: self.read(&key("logout"), login.logout, values::endpoint)?,
            signup: self.read(&key("signup"), login.signup, values::endpoint)?,
            cookieless: false,
        })
    }

    fn kind(login: &file::Login) -> LoginKind {
        match login.kind.as_deref() {
            Some("json") => LoginKind::Json,
            Some("form") => LoginKind::Form,
            Some("basic") => LoginKind::Basic,
            Some("header") => LoginKind::Header,
            Some("oauth2") => LoginKind::Oauth2,
            Some("command") => LoginKind::Command,
            // The schema has refused every other word.
            Some(_) => LoginKind::Browser,
            None if !login.command.is_empty() => LoginKind::Command,
            None if login.client_id.is_some() => LoginKind::Oauth2,
            None if login.path.is_some() => LoginKind::Json,
            None => LoginKind::Header,
        }
    }

    /// The method and the path. The path may bring its own method, as `logout` does.
    fn login_request(
        &self,
        at: &str,
        login: &file::Login,
    ) -> Result<(String, String), ConfigError> {
        let written = login.path.as_deref().unwrap_or_default().trim();
        let (own_method, path) = match written.split_once(' ') {
            Some((method, path)) if values::is_method(method) => (Some(method), path.trim()),
            _ => (None, written),
        };
        let method = login.method.as_deref().or(own_method).unwrap_or("POST").trim();
        if !values::is_method(method)
            || own_method.is_some_and(|own| !own.eq_ignore_ascii_case(method))
        {
            let fix =
                "give one of GET, POST, PUT, PATCH and DELETE, in `method` or before the path";
            return Err(self.error(
                &format!("{at}/method"),
                "the login cannot use this method",
                fix,
            ));
        }
        let path = self.read(&format!("{at}/path"), Some(path.to_owned()), |path| {
            let is_url = !path.starts_with('/') && path.contains("://");
            if is_url { values::parse_url(path) } else { Ok(values::rooted(path)) }
        })?;
        Ok((method.to_ascii_uppercase(), path.unwrap_or_default()))
    }

    fn token_source(
        &self,
        at: &str,
        kind: LoginKind,
        login: &file::Login,
    ) -> Result<Option<TokenSource>, ConfigError> {
        let header = login.token_header.clone();
        let header = self.read(&format!("{at}/token_header"), header, values::header_name)?;
        let Some(token) = login.token.as_deref().map(str::trim) else {
            return Ok(header.map(TokenSource::Header));
        };
        let refuse = |problem, fix| Err(self.error(&format!("{at}/token"), problem, fix));
        if matches!(kind, LoginKind::Header | LoginKind::Basic) {
            return refuse(
                "`token` says where a login's answer holds the token, and this kind of login has no answer",
                "put a fixed token under [[users]], or give the login a `path`",
            );
        }
        if header.is_some() {
            return refuse(
                "the token cannot be both in the body and in a header",
                "keep `token` or `token_header`",
            );
        }
        let pointer = match token.strip_prefix("$.") {
            Some(dotted) if !dotted.contains('[') => format!("/{}", dotted.replace('.', "/")),
            _ if token.is_empty() || token.starts_with('/') => token.to_owned(),
            _ if token.contains(['.', '[']) => {
                return refuse(
                    "`token` is not a JSON pointer",
                    "put a slash before each key: \"/data/token\"",
                );
            }
            _ => values::rooted(token.trim_start_matches('#')),
        };
        Ok(Some(TokenSource::Json(pointer)))
    }

    fn token_use(&self, at: &str, login: &file::Login) -> Result<TokenUse, ConfigError> {
        let default = TokenUse::default();
        let header =
            self.read(&format!("{at}/header"), login.header.clone(), values::header_name)?;
        let (place, name) =
            match (header, filled(login.query.clone()), filled(login.cookie.clone())) {
                (header, None, None) => {
                    (TokenPlace::Header, header.unwrap_or(default.name.clone()))
                }
                (None, Some(name), None) => (TokenPlace::Query, name),
                (None, None, Some(name)) => (TokenPlace::Cookie, name),
                (_, query, _) => {
                    let at = pointer::child(at, if query.is_some() { "query" } else { "cookie" });
                    let fix = "keep one of `header`, `query` and `cookie`";
                    return Err(self.error(&at, "the token can go to only one place", fix));
                }
            };
        let is_authorization =
            place == TokenPlace::Header && name.eq_ignore_ascii_case(&default.name);
        let prefix = match &login.prefix {
            None if is_authorization => default.prefix,
            None => String::new(),
            // A scheme is always followed by a space, which is easy to leave out.
            Some(scheme) if is_authorization && scheme.ends_with(char::is_alphanumeric) => {
                format!("{scheme} ")
            }
            Some(prefix) => prefix.clone(),
        };
        values::header_value(&format!("-{prefix}-"))
            .map_err(|error| self.bad_value(&format!("{at}/prefix"), error))?;
        Ok(TokenUse { place, name, prefix })
    }
}

fn needs_no_password(login: &Login) -> bool {
    login.kind == LoginKind::Command
        || (login.kind == LoginKind::Oauth2 && login.client_id.is_some())
}
