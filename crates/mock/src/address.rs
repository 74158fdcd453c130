//! A host and port, however they are spelt.

use std::fmt;

use url::{Host, Url};

pub(crate) const LOOPBACK: &str = "127.0.0.1";
/// The names under which a listener on loopback is usually called.
pub(crate) const LOOPBACK_NAMES: [&str; 3] = [LOOPBACK, "localhost", "::1"];

#[derive(Clone, Debug)]
pub(crate) struct Address {
    /// In lower case; an IPv6 address has no brackets.
    pub host: String,
    /// None stands for either default port.
    pub port: Option<u16>,
}

impl Address {
    /// Reads `host`, `host:port` or a URL.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.contains("://") {
            return Self::of(&Url::parse(text).ok()?);
        }
        // A URL forgets its scheme's default port, so only two readings tell whether one was written.
        let [plain, secure] =
            ["http", "https"].map(|scheme| Url::parse(&format!("{scheme}://{text}")));
        let (plain, secure) = (plain.ok()?, secure.ok()?);
        Some(Self { port: plain.port().or(secure.port()), ..Self::of(&plain)? })
    }

    pub fn of(url: &Url) -> Option<Self> {
        let host = match url.host()? {
            Host::Ipv6(address) => address.to_string(),
            other => other.to_string(),
        };
        Some(Self { host, port: url.port_or_known_default() })
    }

    pub fn loopback(port: u16) -> Self {
        Self { host: LOOPBACK.into(), port: Some(port) }
    }

    pub fn is_loopback(&self) -> bool {
        LOOPBACK_NAMES.contains(&self.host.as_str())
            || self
                .host
                .parse::<std::net::IpAddr>()
                .is_ok_and(|own| own.is_loopback() || own.is_unspecified())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let same_port = match (self.port, other.port) {
            (None, Some(port)) | (Some(port), None) => matches!(port, 80 | 443),
            (own, other) => own == other,
        };
        same_port && (self.host == other.host || self.is_loopback() && other.is_loopback())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]", self.host)?;
        } else {
            f.write_str(&self.host)?;
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

pub(crate) fn scheme(tls: bool) -> &'static str {
    if tls { "https" } else { "http" }
}

/// The base URL of one of our listeners.
pub(crate) fn local_url(tls: bool, port: u16) -> String {
    format!("{}://{LOOPBACK}:{port}", scheme(tls))
}
