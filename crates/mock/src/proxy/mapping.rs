//! The origins of reverse proxies and of their targets, and the translation of headers between them.

use std::borrow::Cow;

use http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, ALT_SVC, HOST, ORIGIN, REFERER, SET_COOKIE,
    STRICT_TRANSPORT_SECURITY,
};
use http::{HeaderMap, HeaderValue};
use shakedown_model::wire;

use super::dial::Target;
use crate::address::{LOOPBACK, scheme};

/// A route that listens.
#[derive(Clone, Debug)]
pub(super) struct Reverse {
    pub name: String,
    pub port: u16,
    pub tls: bool,
    pub target: Target,
}

/// Pairs of an origin and the one that takes its place.
#[derive(Clone, Debug, Default)]
pub(super) struct Swaps(Vec<(String, String)>);

impl Swaps {
    /// Replaces whole origins only: neither port 80 in 8080, nor a host in a longer one.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (from, to) in &self.0 {
            let mut swapped = String::new();
            let mut rest = text.as_ref();
            while let Some((before, after)) = rest.split_once(from.as_str()) {
                let mut next = after.chars();
                let goes_on = match next.next() {
                    Some('.' | ':' | '-') => next.next().is_some_and(|c| c.is_ascii_alphanumeric()),
                    other => other.is_some_and(|c| c.is_ascii_alphanumeric()),
                };
                swapped.extend([before, if goes_on { from } else { to }]);
                rest = after;
            }
            if !swapped.is_empty() {
                text = (swapped + rest).into();
            }
        }
        text
    }

    fn apply_to(&self, value: &mut HeaderValue) {
        if let Ok(Cow::Owned(text)) = value.to_str().map(|text| self.apply(text)) {
            replace(value, &text);
        }
    }
}

/// The translation of one exchange through a reverse proxy.
pub(super) struct Mapping<'a> {
    route: &'a Reverse,
    /// The route's origin as this client calls it.
    called: String,
    /// The client's own `Origin`, and the one that the target is told.
    origins: Option<(HeaderValue, HeaderValue)>,
    to_targets: Swaps,
    to_proxies: Swaps,
}

impl<'a> Mapping<'a> {
    /// Covers all routes, since a page of one service may call or redirect to another.
    pub fn new(route: &'a Reverse, routes: &[Reverse], request: &HeaderMap) -> Self {
        let own =
            |route: &Reverse, host: &str| format!("{}://{host}:{}", scheme(route.tls), route.port);
        let called = request.get(HOST).and_then(|host| host.to_str().ok());
        let called =
            called.and_then(|host| Target::parse(&format!("{}://{host}", scheme(route.tls))));
        // Cookies belong to a host name, so a browser has to stay with the one that it chose.
        let name = if called.as_ref().is_some_and(|called| called.host == "localhost") {
            "localhost"
        } else {
            LOOPBACK
        };
        let called = called.map_or_else(|| own(route, name), |called| called.origin);

        let mut to_targets = vec![(called.clone(), route.target.origin.clone())];
        let mut to_proxies = vec![(route.target.origin.clone(), called.clone())];
        for other in routes {
            let target = &other.target;
            let proxy = if other.port == route.port { called.clone() } else { own(other, name) };
            to_proxies.push((target.origin.clone(), proxy.clone()));
            for host in [LOOPBACK, "localhost"] {
                to_targets.push((own(other, host), target.origin.clone()));
                let host = if target.is_loopback() { host } else { &target.host };
                to_proxies.push((
                    format!("{}://{host}:{}", scheme(target.tls), target.port),
                    proxy.clone(),
                ));
            }
        }
        Self {
            route,
            called,
            origins: None,
            to_targets: Swaps(to_targets),
            to_proxies: Swaps(to_proxies),
        }
    }

    /// A local app is left to believe that it lives at the proxy's port, so that the absolute links in its
    /// bodies lead there too. Any other is told its own name, which virtual hosts and host checks need.
    /// Either way `Host`, `Origin` and `Referer` agree, as CSRF checks demand.
    pub fn request(&mut self, headers: &mut HeaderMap) {
        let target = &self.route.target;
        let keeps_host =
            target.is_loopback() && target.tls == self.route.tls && headers.contains_key(HOST);
        let mut swaps = self.to_targets.clone();
        if keeps_host {
            swaps.0.retain(|(from, _)| *from != self.called);
        } else if let Ok(host) = HeaderValue::from_str(target.authority()) {
            headers.insert(HOST, host);
        }
        let sent = headers.get(ORIGIN).cloned();
        let sources = headers.iter_mut().filter(|(name, _)| *name == ORIGIN || *name == REFERER);
        sources.for_each(|(_, value)| swaps.apply_to(value));
        self.origins = sent.zip(headers.get(ORIGIN).cloned());
    }

    pub fn response(&self, headers: &mut HeaderMap) {
        // They would bind the browser to HTTPS, or to another port, for everything on this machine.
        headers.remove(STRICT_TRANSPORT_SECURITY);
        headers.remove(ALT_SVC);
        for (name, value) in headers.iter_mut() {
            if name == SET_COOKIE {
                if let Ok(cookie) = std::str::from_utf8(value.as_bytes()) {
                    replace(value, &local_cookie(cookie, self.route.tls));
                }
            } else if name == ACCESS_CONTROL_ALLOW_ORIGIN {
                if let Some((sent, _)) = self.origins.as_ref().filter(|(_, told)| told == value) {
                    *value = sent.clone();
                }
            } else {
                self.to_proxies.apply_to(value);
            }
        }
    }

    /// What turns the proxies into their targets in a recording: as written, in a query, and in escaped JSON.
    pub fn for_recording(&self) -> Swaps {
        let spellings = |origin: &String| {
            [origin.clone(), wire::encode(origin).into(), origin.replace('/', "\\/")]
        };
        let pairs = self.to_targets.0.iter();
        Swaps(pairs.flat_map(|(from, to)| spellings(from).into_iter().zip(spellings(to))).collect())
    }
}

fn replace(value: &mut HeaderValue, text: &str) {
    if let Ok(new) = HeaderValue::from_str(text) {
        *value = new;
    }
}

/// A `Set-Cookie` without the attributes for which a client of the proxy would drop it or hold it back.
fn local_cookie(cookie: &str, tls: bool) -> String {
    // A browser rejects these without `Secure`, and takes them with it from loopback.
    let stays_secure =
        tls || ["__Host-", "__Secure-"].iter().any(|prefix| cookie.starts_with(prefix));
    let fits = |attribute: &&str| {
        let attribute = attribute.replace(' ', "").to_ascii_lowercase();
        let needs_tls = matches!(attribute.as_str(), "secure" | "samesite=none" | "partitioned");
        !attribute.starts_with("domain=") && (stays_secure || !needs_tls)
    };
    let mut parts = cookie.split(';');
    parts.next().into_iter().chain(parts.filter(fits)).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_origins_are_swapped() {
        let swaps =
            Swaps(vec![("http://a.test".into(), "X".into()), ("http://b:80".into(), "Y".into())]);
        let others = "http://a.test.evil http://a.test:81 http://a.tests http://b:8080";
        assert_eq!(swaps.apply(others), others);
        assert_eq!(
            swaps.apply("<http://a.test/p>, http://b:80 or http://a.test."),
            "<X/p>, Y or X."
        );
    }

    #[test]
    fn a_cookie_keeps_what_works_through_the_proxy() {
        let cookie = "domain=1; Domain=.a.test; Secure; SameSite=None; HttpOnly";
        assert_eq!(local_cookie(cookie, false), "domain=1; HttpOnly");
        assert_eq!(local_cookie(cookie, true), "domain=1; Secure; SameSite=None; HttpOnly");
        assert_eq!(local_cookie("__Host-a=1; Secure", false), "__Host-a=1; Secure");
    }
}
