//! Who the users are and how they log in. It serializes without any secret, so a report can carry it to `export`.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// The login of every user who has none of their own.
    pub login: Option<Login>,
    pub users: Vec<User>,
    /// Sent with every request. Those of them that carry credentials are [`Secret`]s.
    pub headers: IndexMap<String, Setting>,
}

/// A value that may not be shown. Only the name of its environment variable is stored or printed.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    /// Empty when read back from a report.
    #[serde(skip)]
    value: String,
    /// The variable that exported tests read: the one that the configuration names, or one like `ALICE_PASSWORD`.
    pub variable: String,
}

impl Secret {
    pub fn new(value: impl Into<String>, variable: impl Into<String>) -> Self {
        Self { value: value.into(), variable: variable.into() }
    }

    pub fn expose(&self) -> &str {
        &self.value
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.variable)
    }
}

/// A configured value that may or may not be secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Setting {
    Plain(String),
    Secret(Secret),
}

impl Setting {
    pub fn expose(&self) -> &str {
        match self {
            Self::Plain(value) => value,
            Self::Secret(secret) => secret.expose(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    /// How scenarios and reports call the user.
    pub name: String,
    /// What the user logs in with, if it is not `name`.
    #[serde(skip_serializing_if = "is_default")]
    pub username: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub password: Option<Secret>,
    /// A fixed token, for the login kind `header`.
    #[serde(skip_serializing_if = "is_default")]
    pub token: Option<Secret>,
    /// Sent with each request of this user, whatever the login.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: IndexMap<String, Setting>,
    #[serde(skip_serializing_if = "is_default")]
    pub admin: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub supervises: Vec<String>,
    /// Replaces the common login for this user.
    #[serde(skip_serializing_if = "is_default")]
    pub login: Option<Login>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoginKind {
    /// Posts the name and password as JSON.
    #[default]
    Json,
    /// Fills the form on the page at `path`; where there is no such page, posts the fields there.
    Form,
    Basic,
    /// Sends the user's fixed `token` or `headers`.
    Header,
    /// The password grant; for a user without a password, client credentials.
    Oauth2,
    /// Runs `command`, which prints a token, or header lines, or JSON that `token` points into.
    Command,
    /// Fills the form that the page at `path` shows in Chromium, and takes over the page's session.
    Browser,
}

/// A login. Cookies that it sets are always kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Login {
    pub kind: LoginKind,
    /// A path under the base URL, or a whole URL, which then counts as named by the user.
    pub path: String,
    pub method: String,
    /// For `json`, a name or a pointer such as `/user/email`. Default: `username`, or the page's own field.
    #[serde(skip_serializing_if = "is_default")]
    pub username_field: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub password_field: Option<String>,
    /// Further fields of the login request. For `json`, a key may be a pointer.
    #[serde(skip_serializing_if = "is_default")]
    pub fields: IndexMap<String, Setting>,
    /// Further headers of the login request.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: IndexMap<String, Setting>,
    /// Where the answer holds the token.
    #[serde(skip_serializing_if = "is_default")]
    pub token: Option<TokenSource>,
    pub send: TokenUse,
    #[serde(skip_serializing_if = "is_default")]
    pub client_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub client_secret: Option<Secret>,
    #[serde(skip_serializing_if = "is_default")]
    pub scope: Option<String>,
    /// It gets `SHAKEDOWN_USER`, `SHAKEDOWN_PASSWORD` and `SHAKEDOWN_URL` in its environment.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub logout: Option<Endpoint>,
    #[serde(skip_serializing_if = "is_default")]
    pub signup: Option<Endpoint>,
    /// Learnt by the runner: the login set no cookie, so a client needs no jar for it.
    #[serde(skip_serializing_if = "is_default")]
    pub cookieless: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenSource {
    /// A pointer into the JSON answer; the empty pointer also takes a body of plain text.
    Json(String),
    Header(String),
}

/// How a token goes into a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenUse {
    pub place: TokenPlace,
    pub name: String,
    /// Text before the token, such as `Bearer `. A token that starts with it already is sent as it is.
    pub prefix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenPlace {
    Header,
    Query,
    Cookie,
}

/// A method and a path under the base URL, such as `POST /auth/logout`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub method: String,
    pub path: String,
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl Default for TokenUse {
    fn default() -> Self {
        Self { place: TokenPlace::Header, name: "Authorization".into(), prefix: "Bearer ".into() }
    }
}

impl Default for Login {
    fn default() -> Self {
        Self {
            kind: LoginKind::default(),
            path: String::new(),
            method: "POST".into(),
            username_field: None,
            password_field: None,
            fields: IndexMap::new(),
            headers: IndexMap::new(),
            token: None,
            send: TokenUse::default(),
            client_id: None,
            client_secret: None,
            scope: None,
            command: Vec::new(),
            logout: None,
            signup: None,
            cookieless: false,
        }
    }
}

impl User {
    pub fn login_name(&self) -> &str {
        self.username.as_deref().unwrap_or(&self.name)
    }
}

impl Access {
    pub fn user(&self, name: &str) -> Option<&User> {
        self.users.iter().find(|user| user.name == name)
    }

    /// Gives the secrets of an access that was read back their values. The error is a variable that `env` lacks.
    pub fn fill_secrets(&mut self, env: &dyn Fn(&str) -> Option<String>) -> Result<(), String> {
        let (mut secrets, mut logins) = (Vec::new(), Vec::from_iter(&mut self.login));
        let mut settings = Vec::from_iter(self.headers.values_mut());
        for user in &mut self.users {
            secrets.extend(user.password.iter_mut().chain(&mut user.token));
            settings.extend(user.headers.values_mut());
            logins.extend(&mut user.login);
        }
        for login in logins {
            secrets.extend(&mut login.client_secret);
            settings.extend(login.fields.values_mut().chain(login.headers.values_mut()));
        }
        for setting in settings {
            if let Setting::Secret(secret) = setting {
                secrets.push(secret);
            }
        }
        for secret in secrets {
            secret.value = env(&secret.variable).ok_or_else(|| secret.variable.clone())?;
        }
        Ok(())
    }

    pub fn login_of<'a>(&'a self, user: &'a User) -> Option<&'a Login> {
        user.login.as_ref().or(self.login.as_ref())
    }
}

/// Whether a field, parameter, header or cookie of this name holds a password.
pub fn is_password_name(name: &str) -> bool {
    let words = crate::text::words(name);
    words.iter().any(|word| {
        word.contains("password")
            || matches!(word.as_str(), "passwd" | "pwd" | "pass" | "passphrase")
    })
}

/// Whether a field, header or cookie of this name holds a token against request forgery.
pub fn is_csrf_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["csrf", "xsrf", "authenticity", "verificationtoken", "antiforgery"]
        .iter()
        .any(|word| name.contains(word))
        || ["_token", "_wpnonce"].contains(&name.as_str())
}

/// Whether a field, parameter, header or cookie of this name holds a credential of any kind.
pub fn is_secret_name(name: &str) -> bool {
    let words = crate::text::words(name);
    let joined = words.concat();
    let ends = [
        "token",
        "secret",
        "apikey",
        "accesskey",
        "privatekey",
        "secretkey",
        "sessionid",
        "credentials",
    ];
    let whole = [
        "authorization",
        "proxyauthorization",
        "cookie",
        "setcookie",
        "session",
        "sid",
        "jwt",
        "auth",
        "xauth",
    ];
    is_password_name(name)
        || ends.iter().any(|end| joined.ends_with(end))
        || whole.contains(&joined.as_str())
}

/// The conventional variable for a secret: `variable_name(&["alice", "password"])` is `ALICE_PASSWORD`.
pub fn variable_name(parts: &[&str]) -> String {
    let name: String = parts
        .join("_")
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
        .collect();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_neither_stored_nor_printed() {
        let secret = Secret::new("hunter2", variable_name(&["al-1", "password"]));
        let headers = IndexMap::from([("X-Key".to_owned(), Setting::Secret(secret.clone()))]);
        let user = User { name: "al-1".into(), password: Some(secret), headers, ..User::default() };
        let written = format!("{user:?} {}", serde_json::to_string(&user).unwrap());
        assert!(written.contains("AL_1_PASSWORD") && !written.contains("hunter2"));
    }

    #[test]
    fn credential_names_are_recognized() {
        assert!(
            ["X-API-Key", "newPassword", "auth_token", "JSESSIONID"]
                .into_iter()
                .all(is_secret_name)
        );
        assert!(!["author", "passenger", "token_type", "key"].into_iter().any(is_secret_name));
    }
}
