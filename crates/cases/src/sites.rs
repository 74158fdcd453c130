//! Tells the user's own hosts from third parties.

use std::net::IpAddr;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::recording::Recorded;
use shakedown_traffic::weight;

use crate::names::{header, is_password, listed, scalars};

/// So much of a recording's start decides which site it is about.
const STUDIED_EXCHANGES: usize = 1000;
const STUDIED_BYTES: usize = 16 << 20;
/// The one site of all loopback, private and unqualified hosts.
const LOCAL: &str = "";

pub(crate) struct Seen {
    pub recorded: Recorded,
    /// `host:port`.
    pub host: String,
    /// It is the main site or one of its siblings.
    pub own: bool,
}

#[derive(Default)]
pub(crate) struct Sites {
    held: Vec<Recorded>,
    bytes: usize,
    own: Option<IndexSet<String>>,
}

impl Sites {
    pub fn push(&mut self, recorded: Recorded, next: &mut dyn FnMut(Seen)) {
        self.bytes += weight(&recorded);
        self.held.push(recorded);
        if self.own.is_some() || self.held.len() >= STUDIED_EXCHANGES || self.bytes > STUDIED_BYTES
        {
            self.release(next);
        }
    }

    pub fn end(&mut self, next: &mut dyn FnMut(Seen)) {
        self.release(next);
        *self = Self::default();
    }

    fn release(&mut self, next: &mut dyn FnMut(Seen)) {
        let sites = self.own.get_or_insert_with(|| own_sites(&self.held));
        for recorded in self.held.drain(..) {
            let host = host_of(&recorded.origin);
            // Somebody wrote a named request on purpose.
            let own = recorded.name.is_some() || sites.contains(site_of(&host));
            next(Seen { recorded, host, own });
        }
        self.bytes = 0;
    }
}

/// The local site, those that were sent a password, and the one that the traffic is most about. A request
/// that a page made speaks for that page's site, however many go to its trackers.
fn own_sites(exchanges: &[Recorded]) -> IndexSet<String> {
    let mut votes = IndexMap::<String, usize>::new();
    let mut own = IndexSet::from([LOCAL.to_owned()]);
    for Recorded { request, origin, .. } in exchanges {
        let page = header(request, "origin").or(header(request, "referer"));
        let navigates = header(request, "sec-fetch-dest") == Some("document");
        let voter = page.filter(|url| url.contains("://") && !navigates).unwrap_or(origin);
        *votes.entry(site_of(&host_of(voter)).to_owned()).or_default() += 1;
        let holds_password = |(slot, _): &(shakedown_model::Slot, _)| is_password(&slot.name());
        if !request.is_safe() && scalars(request).iter().any(holds_password) {
            own.insert(site_of(&host_of(origin)).to_owned());
        }
    }
    let asked: IndexSet<String> =
        exchanges.iter().map(|recorded| site_of(&host_of(&recorded.origin)).to_owned()).collect();
    votes.retain(|site, _| asked.contains(site));
    let main = votes.into_iter().rev().max_by_key(|(_, votes)| *votes).map(|(site, _)| site);
    own.extend(main.or(asked.first().cloned()));
    own
}

/// The `host:port` of a URL, in lower case and with the scheme's own port filled in.
pub fn host_of(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let authority = authority.rsplit('@').next().unwrap_or_default().to_ascii_lowercase();
    match split_port(&authority) {
        (_, Some(_)) => authority,
        _ if scheme.eq_ignore_ascii_case("https") => authority + ":443",
        _ => authority + ":80",
    }
}

/// Whether a URL, `host:port`, host or port means this `host:port`. All names of loopback are one.
pub fn names_host(given: &str, host: &str) -> bool {
    let given = if given.contains("://") { host_of(given) } else { given.to_ascii_lowercase() };
    let ((name, port), (own_name, own_port)) = (split_port(&given), split_port(host));
    let same_name =
        name == own_name || name.is_empty() || (is_loopback(name) && is_loopback(own_name));
    Some(given.as_str()) == own_port
        || (!given.is_empty() && same_name && (port.is_none() || port == own_port))
}

pub(crate) fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port))
            if !port.contains(']') && (!name.contains(':') || name.ends_with(']')) =>
        {
            (name, Some(port))
        }
        _ => (host, None),
    }
}

pub(crate) fn address(name: &str) -> Option<IpAddr> {
    name.trim_matches(['[', ']']).parse().ok()
}

pub(crate) fn is_loopback(name: &str) -> bool {
    name == "localhost" || address(name).is_some_and(|address| address.is_loopback())
}

/// The domain that a host's owner registered, as far as its form tells.
fn site_of(host: &str) -> &str {
    let name = split_port(host).0.trim_end_matches('.');
    match address(name) {
        Some(IpAddr::V4(address)) if !address.is_private() && !address.is_loopback() => {
            return name;
        }
        Some(_) => return LOCAL,
        None => {}
    }
    let labels: Vec<&str> = name.rsplit('.').collect();
    let kept = match labels[..] {
        [top, ..] if listed("localhost local internal test invalid lan svc consul", top) => 0,
        [top, second, _, ..]
            if top.len() == 2 && listed("co com org net ac gov edu or ne", second) =>
        {
            3
        }
        [_, _, ..] => 2,
        _ => 0,
    };
    let length: usize = labels.iter().take(kept).map(|label| label.len() + 1).sum();
    name.get((name.len() + 1).saturating_sub(length)..).unwrap_or(LOCAL)
}
