//! A request plus credentials gives a message. Nothing here does I/O.

use std::borrow::Cow;

use bytes::Bytes;
use http::Method;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::uri::PathAndQuery;
use shakedown_model::{Param, Request, wire};
use url::Url;

use crate::http::{Message, Peer};
use crate::session::{Jar, Session, csrf_header, split_cookies};

const USER_AGENT: &str = concat!("shakedown/", env!("CARGO_PKG_VERSION"));
const BAD_HEADER: &str = "a header's name or value is not valid in HTTP";

/// Everything that adds to a request, weakest first. Both sessions beat the request's own values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sender<'a> {
    /// Cookies that the scenario has picked up.
    pub jar: Option<&'a Jar>,
    /// The headers that go with every request.
    pub common: Option<&'a Session>,
    pub session: Option<&'a Session>,
}

impl Sender<'_> {
    fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.common.into_iter().chain(self.session)
    }
}

/// The error says why HTTP cannot carry the request.
pub(crate) fn compose(
    peer: &Peer,
    base: &str,
    request: &Request,
    sender: Sender<'_>,
) -> Result<Message, &'static str> {
    let method = Method::from_bytes(request.method.as_bytes())
        .map_err(|_| "its method is not valid in HTTP")?;
    let target = target(base, request, sender.session.and_then(|session| session.query.as_ref()));
    let target = PathAndQuery::try_from(target).map_err(|_| "its URL is too long or not valid")?;

    let mut headers = HeaderMap::with_capacity(8);
    headers.insert(header::HOST, peer.authority.clone());
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    headers.insert(header::ACCEPT, HeaderValue::from_static("*/*"));
    if !peer.is_local() {
        // On loopback, compression would only cost both sides time.
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, deflate, br"));
    }
    let (media_type, body) = request.body.as_ref().map(wire::body).unwrap_or_default();
    if !media_type.is_empty() {
        headers.insert(header::CONTENT_TYPE, value(&wire::header_value(&media_type))?);
    }
    add_own_headers(&mut headers, &request.headers)?;
    if let Some(login) = &peer.login {
        headers.insert(header::AUTHORIZATION, value(login)?);
    }
    add_cookies(&mut headers, peer, target.path(), request, sender)?;
    for (name, value) in sender.sessions().flat_map(|session| &session.headers) {
        if name != header::CONTENT_TYPE || media_type.is_empty() {
            headers.insert(name, value.clone());
        }
    }

    // A length that differs from the body's would make the server wait, which would look like a hang.
    headers.remove(header::TRANSFER_ENCODING);
    if request.body.is_some() || matches!(method, Method::POST | Method::PUT | Method::PATCH) {
        headers.insert(header::CONTENT_LENGTH, body.len().into());
    } else {
        headers.remove(header::CONTENT_LENGTH);
    }
    Ok(Message { method, target: target.into(), headers, body: Bytes::from(body) })
}

/// The URL by which cookies are chosen and stored.
pub(crate) fn cookie_url(peer: &Peer, path: &str) -> Option<Url> {
    Url::parse(&[&peer.origin, path].concat()).ok()
}

fn value(text: &str) -> Result<HeaderValue, &'static str> {
    HeaderValue::try_from(text).map_err(|_| BAD_HEADER)
}

fn target(base: &str, request: &Request, token: Option<&Param>) -> String {
    let mut request = Cow::Borrowed(request);
    if let Some(token) = token {
        let query = &mut request.to_mut().query;
        query.retain(|param| param.name != token.name);
        query.push(token.clone());
    }
    let base = wire::encode_illegal(request.base.as_deref().unwrap_or(base).trim_end_matches('/'));
    let path = wire::target(&request);
    let slash = |missing: bool| if missing { "/" } else { "" };
    let bare_base = !base.is_empty() && (path.is_empty() || path.starts_with('?'));
    let before_base = slash(!base.is_empty() && !base.starts_with('/'));
    [before_base, &base, slash(!bare_base && !path.starts_with('/')), &path].concat()
}

/// The request's headers replace the defaults, and may repeat.
fn add_own_headers(headers: &mut HeaderMap, own: &[Param]) -> Result<(), &'static str> {
    for (index, param) in own.iter().enumerate() {
        let name = HeaderName::try_from(&param.name).map_err(|_| BAD_HEADER)?;
        if !own.iter().take(index).any(|earlier| earlier.name.eq_ignore_ascii_case(&param.name)) {
            headers.remove(&name);
        }
        if headers.len() >= 1000 {
            return Err("it has too many headers");
        }
        headers.append(name, value(&wire::header_value(&param.value))?);
    }
    Ok(())
}

fn add_cookies(
    headers: &mut HeaderMap,
    peer: &Peer,
    path: &str,
    request: &Request,
    sender: Sender<'_>,
) -> Result<(), &'static str> {
    let stored = |jar: Option<&Jar>| match jar.filter(|jar| !jar.is_empty()) {
        Some(jar) => cookie_url(peer, path).map(|url| jar.for_url(&url)).unwrap_or_default(),
        None => Vec::new(),
    };
    let picked_up = stored(sender.jar);
    let mut credentials: Vec<Param> =
        sender.sessions().flat_map(|session| session.cookies.clone()).collect();
    credentials.extend(stored(sender.session.map(|session| &session.jar)));
    if picked_up.is_empty() && credentials.is_empty() && request.cookies.is_empty() {
        return Ok(());
    }
    let echoes = !sender.sessions().any(|session| session.cross_site);
    for cookie in picked_up.iter().chain(&credentials).filter(|_| echoes) {
        let Some(name) = csrf_header(&cookie.name) else { continue };
        headers.insert(name, value(&wire::header_value(&wire::decode(&cookie.value)))?);
        if peer.is_secure() && !headers.contains_key(header::REFERER) {
            // Over TLS, Django also wants to see where the request comes from.
            headers.insert(header::REFERER, value(&format!("{}/", peer.origin))?);
        }
    }
    let written = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    let mut own: Vec<Param> = written.flat_map(split_cookies).collect();
    own.extend(split_cookies(&wire::cookies(&request.cookies)));
    let mut merged = indexmap::IndexMap::new();
    for cookie in picked_up.iter().chain(&own).chain(&credentials) {
        merged.insert(&cookie.name, [&cookie.name, "=", &cookie.value].concat());
    }
    let joined = merged.into_values().collect::<Vec<_>>().join("; ");
    headers.insert(header::COOKIE, value(&joined)?);
    Ok(())
}
