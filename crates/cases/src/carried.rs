//! The credentials that a request carries, and those that an answer gives.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shakedown_config::is_credential_name;
use shakedown_model::access::{TokenPlace, TokenUse};
use shakedown_model::text::words;
use shakedown_model::{Request, Response};

use crate::names::{is_csrf, is_distinctive, is_password, is_secret, listed};
use crate::noise::is_tracker;
use crate::secrets::is_jwt;

/// A value in a request that may be a credential.
#[derive(Clone)]
pub(crate) struct Carried {
    pub how: TokenUse,
    pub value: String,
    /// Its name says that it is one. Any other counts only if a login gave it.
    pub evident: bool,
}

impl Carried {
    /// The name and password of HTTP Basic.
    pub fn basic(&self) -> Option<(String, String)> {
        let encoded =
            Some(&self.value).filter(|_| self.how.prefix.eq_ignore_ascii_case("basic "))?;
        let pair = STANDARD.decode(encoded).ok()?;
        let pair = String::from_utf8_lossy(&pair);
        pair.split_once(':').map(|(name, password)| (name.to_owned(), password.to_owned()))
    }

    pub fn is_cookie(&self) -> bool {
        self.how.place == TokenPlace::Cookie
    }

    pub fn remove_from(&self, request: &mut Request) {
        let params = match self.how.place {
            TokenPlace::Header => &mut request.headers,
            TokenPlace::Query => &mut request.query,
            TokenPlace::Cookie => &mut request.cookies,
        };
        params.retain(|param| param.name != self.how.name);
    }
}

/// `Authorization` first, then other headers, the query and the cookies.
pub(crate) fn carried(request: &Request) -> Vec<Carried> {
    let places = [
        (TokenPlace::Header, &request.headers),
        (TokenPlace::Query, &request.query),
        (TokenPlace::Cookie, &request.cookies),
    ];
    let mut found = Vec::new();
    for (place, params) in places {
        for param in params.iter().take(100).filter(|param| !is_csrf(&param.name)) {
            let name = param.name.as_str();
            let (prefix, value) = match place {
                TokenPlace::Header => split_scheme(&param.value),
                _ => ("", param.value.as_str()),
            };
            let evident = match place {
                TokenPlace::Header => is_credential_header(name),
                TokenPlace::Query => {
                    listed("accesstoken apikey authtoken apitoken jwt", &words(name).concat())
                        || (name == "key" && value.len() >= 24 && is_distinctive(value))
                }
                TokenPlace::Cookie => is_session_cookie(name, value),
            };
            if !listed(" null undefined Bearer", value) && (evident || value.len() >= 8) {
                let how = TokenUse { place, name: name.to_owned(), prefix: prefix.to_owned() };
                found.push(Carried { how, value: value.to_owned(), evident });
            }
        }
    }
    found.sort_by_key(|carried| !carried.how.name.eq_ignore_ascii_case("authorization"));
    found
}

/// Splits `Bearer abc` after the space.
pub(crate) fn split_scheme(value: &str) -> (&str, &str) {
    let is_scheme = |word: &str| {
        listed(
            "bearer basic token jwt apikey api-key key bot oauth digest",
            &word.to_ascii_lowercase(),
        )
    };
    match value.split_once(' ') {
        Some((scheme, rest)) if is_scheme(scheme) => {
            value.split_at(value.len() - rest.trim_start().len())
        }
        _ => ("", value),
    }
}

pub(crate) fn is_credential_header(name: &str) -> bool {
    let other_use = |word: &String| {
        listed(
            "idempotency idempotence cache partition routing continuation page next confirmation proxy www",
            word,
        )
    };
    is_credential_name(name)
        && !is_csrf(name)
        && !is_password(name)
        && !words(name).iter().any(other_use)
}

pub(crate) fn is_session_cookie(name: &str, value: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let hinted = ["sess", "auth", "identity", "remember", "logged_in", "aspnetcore.cookies"]
        .iter()
        .any(|word| lower.contains(word));
    let named = is_secret(name) || lower.ends_with("sid") || (hinted && value.len() >= 6);
    (named || is_jwt(value)) && !is_csrf(name) && !is_tracker(name)
}

/// The cookies that an answer sets, without those that it deletes.
pub(crate) fn set_cookies(response: &Response) -> impl Iterator<Item = (&str, &str)> {
    let headers = response.headers.iter().filter(|(name, _)| name == "set-cookie");
    let pairs = headers.flat_map(|(_, lines)| lines.lines()).filter_map(|line| {
        let (name, value) = line.split(';').next()?.split_once('=')?;
        Some((name.trim(), value.trim()))
    });
    pairs.filter(|(_, value)| !matches!(*value, "" | "\"\"" | "deleted"))
}
