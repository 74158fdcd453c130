//! The origins that the user named. Only the scope makes a [`Peer`], and only a peer can connect.

use std::path::Path;
use std::sync::{Arc, Mutex};

use shakedown_model::{text, wire};
use url::{Host, Url};

use crate::error::RunnerError;
use crate::http::Peer;
use crate::lock;
use crate::redact::Secrets;
use crate::session::basic;
use crate::tls::Connector;

pub(crate) struct Scope {
    allow_hosts: Vec<String>,
    tls: Connector,
    http2: bool,
    secrets: Secrets,
    peers: Mutex<Vec<Arc<Peer>>>,
}

impl Scope {
    pub fn new(allow_hosts: Vec<String>, tls: Connector, http2: bool, secrets: Secrets) -> Self {
        Self { allow_hosts, tls, http2, secrets, peers: Mutex::default() }
    }

    /// A peer that may be named but is not in scope yet. A user and password in the URL become its Basic login.
    pub fn candidate(&self, url: &Url) -> Result<Arc<Peer>, RunnerError> {
        let host = allowed_host(url, &self.allow_hosts)?;
        let tls = (url.scheme() == "https").then(|| self.tls.for_url(url)).transpose()?;
        let login = (!url.username().is_empty() || url.password().is_some()).then(|| {
            let password = wire::decode(url.password().unwrap_or_default());
            let header = basic(&wire::decode(url.username()), &password);
            self.secrets.keep(&password);
            self.secrets.keep(&header);
            header
        });
        Ok(Arc::new(Peer::new(url, host.to_owned(), tls, login, self.http2)))
    }

    /// A peer for an https origin in scope that shows another client certificate, or none.
    pub fn peer_showing(
        &self,
        origin: &str,
        certificate: Option<&Path>,
    ) -> Result<Arc<Peer>, RunnerError> {
        let url = parse_url(origin)?;
        let (usual, host) = (self.peer(&url)?, allowed_host(&url, &self.allow_hosts)?);
        let tls = self.tls.showing(certificate)?.for_url(&url)?;
        let mut peer =
            Peer::new(&url, host.to_owned(), Some(tls), usual.login.clone(), usual.speaks_http2());
        peer.is_intruder = true;
        Ok(Arc::new(peer))
    }

    pub fn admit(&self, peer: Arc<Peer>) {
        lock(&self.peers).push(peer);
    }

    /// Brings the URL's origin into scope.
    pub fn allow(&self, url: &Url) -> Result<Arc<Peer>, RunnerError> {
        let peer = self.candidate(url)?;
        match self.peer(url) {
            Ok(known) if peer.login.is_none() => Ok(known),
            _ => {
                self.admit(peer.clone());
                Ok(peer)
            }
        }
    }

    pub fn peer(&self, url: &Url) -> Result<Arc<Peer>, RunnerError> {
        let origin = url.origin().ascii_serialization();
        let known = lock(&self.peers).iter().rfind(|peer| peer.origin == origin).cloned();
        known.ok_or_else(|| RunnerError::OutOfScope { url: shown_url(url.as_str()) })
    }
}

/// Refuses a URL whose host is neither loopback nor covered by an `--allow-host` entry.
pub fn check_host(url: &str, allow_hosts: &[String]) -> Result<(), RunnerError> {
    allowed_host(&parse_url(url)?, allow_hosts).map(drop)
}

fn allowed_host<'a>(url: &'a Url, allow_hosts: &[String]) -> Result<Host<&'a str>, RunnerError> {
    let host = url.host().ok_or_else(|| bad_url(url.as_str(), "it has no host"))?;
    if is_loopback(&host) || allow_hosts.iter().any(|entry| names(entry, url)) {
        Ok(host)
    } else {
        Err(RunnerError::HostNotAllowed { host: host.to_string() })
    }
}

/// Whether an `--allow-host` entry, which is a host, a host and port, or a URL, covers the URL.
fn names(entry: &str, url: &Url) -> bool {
    let entry = entry.trim().to_lowercase();
    let authority = entry.split_once("://").map_or(entry.as_str(), |(_, rest)| rest);
    let authority = authority.split('/').next().unwrap_or_default();
    let is_host = |name: &str| {
        let parsed = Host::parse(name).or_else(|_| Host::parse(&format!("[{name}]")));
        parsed.ok() == url.host().map(|host| host.to_owned())
    };
    is_host(authority)
        || authority.rsplit_once(':').is_some_and(|(name, port)| {
            is_host(name) && port.parse().ok() == url.port_or_known_default()
        })
}

pub(crate) fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
        Host::Domain(name) => {
            name.as_ref().trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
    }
}

pub(crate) fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic))
}

pub(crate) fn parse_url(text: &str) -> Result<Url, RunnerError> {
    if !is_url(text.trim()) {
        return Err(bad_url(text, "it does not start with http:// or https://"));
    }
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(bad_url(text, "only http and https are supported")),
        Err(error) => Err(bad_url(text, &error.to_string())),
    }
}

fn bad_url(text: &str, problem: &str) -> RunnerError {
    RunnerError::BadUrl { url: shown_url(text), problem: problem.to_owned() }
}

/// A URL, well-formed or not, as it may be printed: without its user and password or a secret in its query.
pub fn shown_url(url: &str) -> String {
    let bare = match Url::parse(url) {
        Ok(mut parsed) if parsed.has_host() => {
            let _ = (parsed.set_username(""), parsed.set_password(None));
            parsed.into()
        }
        _ => match url.rsplit_once('@') {
            Some((before, after)) => match before.split_once("://") {
                Some((scheme, _)) => format!("{scheme}://{after}"),
                None => after.to_owned(),
            },
            None => url.to_owned(),
        },
    };
    text::inert(&crate::redact::named_values(&bare)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(url: &str, hosts: &[&str]) -> bool {
        let tls = Connector::new(&Default::default()).unwrap();
        let hosts = hosts.iter().map(|host| host.to_string()).collect();
        Scope::new(hosts, tls, false, Secrets::default())
            .candidate(&parse_url(url).unwrap())
            .is_ok()
    }

    #[test]
    fn only_loopback_needs_no_permission() {
        for host in ["127.0.0.1", "127.9.0.1:81", "[::1]", "LOCALHOST", "app.localhost"] {
            assert!(allowed(&format!("http://{host}"), &[]), "{host}");
        }
        for host in ["localhost.invalid", "127.0.0.1.invalid", "localhost@a.invalid", "192.0.2.1"] {
            assert!(!allowed(&format!("http://{host}"), &[]), "{host}");
        }
    }

    #[test]
    fn a_permission_covers_its_host_and_port_alone() {
        for entry in ["a.invalid", "A.invalid:81", "http://a.invalid:81/x"] {
            assert!(allowed("http://a.invalid:81", &[entry]), "{entry}");
        }
        for entry in ["a.invalid:82", "invalid", "*", ""] {
            assert!(!allowed("http://a.invalid:81", &[entry]), "{entry}");
        }
        assert!(allowed("http://[2001:db8::1]", &["2001:db8::1"]));
    }

    #[test]
    fn a_shown_url_has_no_credentials() {
        assert_eq!(
            shown_url("http://u:p@a.invalid/@x?token=abc"),
            "http://a.invalid/@x?token=[redacted]"
        );
        assert_eq!(shown_url("http://u:p/w@a.invalid:x"), "http://a.invalid:x");
        assert_eq!(shown_url("u:p@a.invalid"), "a.invalid");
    }
}
