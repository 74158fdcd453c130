//! What makes a request somebody's: headers, a token and cookies.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cookie_store::{CookieExpiration, CookieStore, RawCookie};
use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use shakedown_model::access::{Setting, TokenPlace, TokenUse};
use shakedown_model::watch::SameSite;
use shakedown_model::{HeldCookie, Param, Response};
use tokio::time::Instant;
use url::Url;

use crate::error::RunnerError;
use crate::lock;
use crate::login::replica::LoginSteps;
use crate::redact::is_secret_cookie;

/// A clone is a snapshot: it keeps its cookies when the original loses them.
#[derive(Clone, Default)]
pub(crate) struct Session {
    pub user: Option<String>,
    pub headers: HeaderMap,
    /// Cookies from the configuration or a command, as they go out.
    pub cookies: Vec<Param>,
    pub query: Option<Param>,
    /// The cookies that the login set.
    pub jar: Jar,
    /// The cookies that the login form came with.
    pub before_login: Jar,
    /// The URL at which a form login ended.
    pub landing: Option<Url>,
    /// Its CSRF cookies are not repeated in headers, which another site could not do.
    pub cross_site: bool,
    /// How it was opened, if steps can say that.
    pub login_steps: Option<Arc<LoginSteps>>,
    pub token: Option<String>,
    /// Shortly before the token says that it expires.
    pub renew_at: Option<Instant>,
}

impl Session {
    pub fn add_headers(&mut self, headers: &IndexMap<String, Setting>) -> Result<(), RunnerError> {
        headers.iter().try_for_each(|(name, value)| {
            self.add_header(name, value.expose(), matches!(value, Setting::Secret(_)))
        })
    }

    pub fn add_header(&mut self, name: &str, value: &str, secret: bool) -> Result<(), RunnerError> {
        let bad =
            || RunnerError::BadHeader { name: shakedown_model::text::inert(name).into_owned() };
        let header = HeaderName::try_from(name.trim()).map_err(|_| bad())?;
        let mut encoded = HeaderValue::try_from(value.trim()).map_err(|_| bad())?;
        if header == http::header::COOKIE {
            self.cookies.extend(split_cookies(value));
        } else {
            encoded.set_sensitive(secret);
            self.headers.insert(header, encoded);
        }
        Ok(())
    }

    pub fn add_token(&mut self, token: &str, how: &TokenUse) -> Result<(), RunnerError> {
        let token = token.trim();
        let prefixed = token
            .get(..how.prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(&how.prefix));
        let value = if prefixed { token.to_owned() } else { format!("{}{token}", how.prefix) };
        self.token = Some(token.rsplit(' ').next().unwrap_or(token).to_owned());
        match how.place {
            TokenPlace::Header => return self.add_header(&how.name, &value, true),
            TokenPlace::Query => self.query = Some(Param::new(&how.name, value)),
            TokenPlace::Cookie => self.cookies.push(Param::new(&how.name, value)),
        }
        Ok(())
    }

    /// The values that must never be shown.
    pub fn secrets(&self) -> Vec<String> {
        let headers = self.headers.values().filter(|value| value.is_sensitive());
        let cookies = self.cookies.iter().cloned().chain(self.jar.all());
        let cookies = cookies.filter(|cookie| is_secret_cookie(&cookie.name, &cookie.value));
        headers
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            .chain(cookies.map(|cookie| cookie.value))
            .chain(self.token.clone())
            .chain(self.query.iter().map(|param| param.value.clone()))
            .collect()
    }

    pub fn credential_headers(&self) -> impl Iterator<Item = &HeaderValue> {
        let secret = self.headers.iter().filter(|(_, value)| value.is_sensitive());
        secret.filter(|(name, _)| !is_against_csrf(name.as_str())).map(|(_, value)| value)
    }

    pub fn held_cookies(&self) -> Vec<HeldCookie> {
        self.cookies.iter().map(held).chain(self.jar.held()).collect()
    }

    /// The values that would let somebody else act as the user, without a scheme such as `Bearer`.
    pub fn tokens(&self) -> Vec<String> {
        let headers = self.credential_headers().filter_map(|value| value.to_str().ok());
        let bare = headers.filter_map(|text| text.rsplit(' ').next()).map(str::to_owned);
        let cookies = self.held_cookies().into_iter().filter(|cookie| cookie.is_credential);
        let cookies = cookies.map(|cookie| cookie.value.trim_matches('"').to_owned());
        self.token.clone().into_iter().chain(bare).chain(cookies).collect()
    }

    /// Whether the server cannot tell the two apart.
    pub fn same_credentials(&self, other: &Self) -> bool {
        (&self.headers, &self.cookies, &self.query)
            == (&other.headers, &other.cookies, &other.query)
            && self.jar.all() == other.jar.all()
    }
}

pub(crate) fn is_against_csrf(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("csrf") || name.contains("xsrf")
}

fn held(Param { name, value, .. }: &Param) -> HeldCookie {
    let words = ["sess", "sid", "auth", "token", "jwt", "login", "remember"];
    let is_named = words.iter().any(|word| name.to_ascii_lowercase().contains(word));
    let is_credential = !is_against_csrf(name) && value.len() >= if is_named { 8 } else { 24 };
    HeldCookie { name: name.clone(), value: value.clone(), is_credential, ..HeldCookie::default() }
}

/// The value of an `Authorization` header.
pub(crate) fn basic(name: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{name}:{password}")))
}

pub(crate) fn split_cookies(header: &str) -> impl Iterator<Item = Param> {
    let pairs = header.split(';').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| Param::new(name.trim(), value.trim()))
}

/// The header in which frameworks expect a CSRF cookie of this name back.
pub fn csrf_header(cookie: &str) -> Option<HeaderName> {
    let name =
        cookie.strip_prefix("__Host-").or(cookie.strip_prefix("__Secure-")).unwrap_or(cookie);
    let headers = [
        ("csrftoken", "x-csrftoken"),
        ("xsrf-token", "x-xsrf-token"),
        ("_xsrf", "x-xsrftoken"),
        ("csrf-token", "x-csrf-token"),
        ("csrf_token", "x-csrf-token"),
        ("csrf_access_token", "x-csrf-token"),
        ("_csrf", "x-csrf-token"),
    ];
    let (_, header) = headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some(HeaderName::from_static(header))
}

/// The cookies that an answer sets.
pub(crate) fn set_cookies(response: &Response) -> impl Iterator<Item = RawCookie<'_>> {
    let headers = response.headers.iter().filter(|(name, _)| name == "set-cookie");
    headers.filter_map(|(_, value)| RawCookie::parse(value.as_str()).ok())
}

#[derive(Default)]
pub(crate) struct Jar(Mutex<CookieStore>);

impl Clone for Jar {
    fn clone(&self) -> Self {
        Self(Mutex::new(lock(&self.0).clone()))
    }
}

impl Jar {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).iter_any().next().is_none()
    }

    pub fn has(&self, name: &str) -> bool {
        lock(&self.0).iter_any().any(|cookie| cookie.name() == name)
    }

    pub fn store(&self, cookie: &RawCookie<'_>, url: &Url) {
        // A cookie for another domain is refused, as a browser would.
        let _ = lock(&self.0).insert_raw(cookie, url);
    }

    pub fn all(&self) -> Vec<Param> {
        ordered(lock(&self.0).iter_unexpired().collect())
    }

    pub fn held(&self) -> Vec<HeldCookie> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let describe = |cookie: &cookie_store::Cookie<'static>| HeldCookie {
            seconds_left: match cookie.expires {
                CookieExpiration::AtUtc(end) => {
                    Some(end.unix_timestamp().saturating_sub_unsigned(now))
                }
                CookieExpiration::SessionEnd => None,
            },
            same_site: cookie.same_site().and_then(|rule| {
                rule.is_strict()
                    .then_some(SameSite::Strict)
                    .or(rule.is_lax().then_some(SameSite::Lax))
            }),
            ..held(&Param::new(cookie.name(), cookie.value()))
        };
        let mut cookies: Vec<_> = lock(&self.0).iter_unexpired().map(describe).collect();
        cookies.sort_by(|one, other| one.name.cmp(&other.name));
        cookies
    }

    /// Takes in the cookies of another jar, where it has none of that name.
    pub fn fill_from(&self, other: &Self) {
        let mut cookies: Vec<_> = lock(&other.0).iter_unexpired().cloned().collect();
        cookies.retain(|cookie| !self.has(cookie.name()));
        let mut store = lock(&self.0);
        cookies.extend(store.iter_unexpired().cloned());
        let cookies = cookies.into_iter().map(Ok::<_, std::convert::Infallible>);
        let Ok(joined) = CookieStore::from_cookies(cookies, false);
        *store = joined;
    }

    pub fn for_url(&self, url: &Url) -> Vec<Param> {
        ordered(lock(&self.0).matches(url))
    }
}

/// The store's own order changes from run to run. Of two cookies of one name, the more specific is last.
fn ordered(mut cookies: Vec<&cookie_store::Cookie<'static>>) -> Vec<Param> {
    cookies.sort_by(|a, b| (a.name(), a.path.len()).cmp(&(b.name(), b.path.len())));
    cookies.iter().map(|cookie| Param::new(cookie.name(), cookie.value())).collect()
}
