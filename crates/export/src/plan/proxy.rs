//! Which upstreams a suite's proxy plays, and the tests that no proxy can serve.

use std::collections::HashSet;
use std::net::IpAddr;

use shakedown_model::{Fault, Upstream};

use super::{Gap, Plan, Statement, Stub, Test};

/// For an upstream that the app knows only by a remote address: a regular expression for its `Host` header.
pub(super) fn host_pattern(upstream: &Upstream) -> Option<String> {
    let address =
        upstream.host.as_deref().filter(|_| upstream.env.is_none() && upstream.port.is_none())?;
    let address = address.to_ascii_lowercase();
    let (host, port) = match address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse::<u16>().ok()?)),
        None => (address.as_str(), None),
    };
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let is_name =
        !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let is_local =
        host == "localhost" || ip.is_some_and(|ip| ip.is_loopback() || ip.is_unspecified());
    // A bare word in a stub is the name of an upstream that is no longer configured.
    let is_word =
        upstream.name.eq_ignore_ascii_case(host) && !host.contains(['.', ':']) && port.is_none();
    if is_local || is_word || !(is_name || ip.is_some()) {
        return None;
    }
    let port = match port {
        None => "(:80|:443)?".into(),
        Some(port @ (80 | 443)) => format!("(:{port})?"),
        Some(port) => format!(":{port}"),
    };
    Some(host.replace('[', r"\[").replace(']', r"\]").replace('.', "[.]") + &port)
}

fn armed(test: &Test) -> impl Iterator<Item = &Stub> {
    test.statements.iter().flat_map(|statement| match statement {
        Statement::Arm(stubs) => stubs.as_slice(),
        _ => &[],
    })
}

impl Plan {
    pub fn has_proxy(&self) -> bool {
        self.mocks.iter().any(|mock| mock.host.is_some())
    }

    /// An HTTP client that finds its host down gets no further than a connection either. So a connection is
    /// a bare socket only if no test has a request for that host.
    pub fn keep_within_proxy(&mut self) {
        let requests = self.tests.iter().flat_map(armed).filter(|stub| !stub.is_connection());
        let speak_http: HashSet<String> = requests.map(|stub| stub.upstream.clone()).collect();
        let proxied: HashSet<String> = self
            .mocks
            .iter()
            .filter(|mock| mock.host.is_some())
            .map(|mock| mock.name.clone())
            .collect();
        let mut bare = HashSet::new();
        self.tests.retain(|test| {
            let upstreams = armed(test).map(|stub| &stub.upstream);
            let own: Vec<_> = upstreams
                .filter(|name| proxied.contains(*name) && !speak_http.contains(*name))
                .collect();
            self.notes
                .extend(own.first().map(|name| Gap::BareSocket((*name).clone()).note(&test.name)));
            bare.extend(own.iter().copied().cloned());
            own.is_empty()
        });
        self.mocks.retain(|mock| !bare.contains(&mock.name));
        let is_down = |stub: &Stub| {
            stub.fault.is_some_and(Fault::is_down) && proxied.contains(&stub.upstream)
        };
        let resets = self.tests.iter().filter(|test| armed(test).any(is_down)).count();
        if resets > 0 {
            self.notes.push(format!(
                "a proxy cannot refuse a connection or leave a name unresolved, so in {resets} of the tests it resets the connection"
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(host: &str) -> Option<String> {
        host_pattern(&Upstream {
            name: host.into(),
            host: Some(host.into()),
            ..Upstream::default()
        })
    }

    #[test]
    fn a_default_port_may_be_left_out() {
        assert_eq!(pattern("Rates.test:443").unwrap(), "rates[.]test(:443)?");
        assert_eq!(pattern("rates.test").unwrap(), "rates[.]test(:80|:443)?");
        assert_eq!(pattern("rates:8080").unwrap(), "rates:8080");
        assert_eq!(pattern("[2001:db8::1]:81").unwrap(), r"\[2001:db8::1\]:81");
    }

    #[test]
    fn only_a_remote_address_is_proxied() {
        for host in ["localhost:81", "127.0.0.2:81", "[::1]", "rates", "a(b:80", "a.test:x", ":80"]
        {
            assert_eq!(pattern(host), None, "{host}");
        }
    }
}
