//! What the runner notes of a step besides its answer, where the step asks for it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place that the runner looks at once a step has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Watch {
    /// What `app.logs` gained since the request step before, so a login on the way is included.
    /// The scenario then has the app to itself.
    Log,
    Body,
    /// The cookies that the sender holds afterwards, those of its login included.
    Cookies,
}

/// A secret of a step's user. Facts name it, so that no file has to hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    Password,
    /// The token or a session cookie.
    Token,
}

#[derive(Clone, Debug, Default)]
pub struct Watched {
    /// The user's secrets that showed: as they are, URL-encoded or in Base64.
    pub revealed: Vec<(Credential, Watch)>,
    /// Not redacted.
    pub log: String,
    /// What the app printed while it failed after a call to a mock. Not redacted.
    pub output: String,
    pub cookies: Vec<HeldCookie>,
    /// The name of the weak cipher that the server chose.
    pub weak_cipher: Option<&'static str>,
}

/// A cookie in a client's jar.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeldCookie {
    pub name: String,
    /// Not redacted.
    pub value: String,
    /// None if it lasts until the browser closes.
    pub seconds_left: Option<i64>,
    /// It looks like a session's id, and is no CSRF token.
    pub is_credential: bool,
    pub same_site: Option<SameSite>,
}

/// The values of the attribute that keep a cookie from other sites' requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SameSite {
    Lax,
    Strict,
}

impl fmt::Display for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Log => "the app's log",
            Self::Body => "the body",
            Self::Cookies => "a cookie",
        })
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Password => "password",
            Self::Token => "token",
        })
    }
}
