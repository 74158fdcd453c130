//! The mocks of a suite, and stubs as every mock server takes them.

use std::collections::HashSet;
use std::fmt::Write;

use shakedown_model::access::variable_name;
use shakedown_model::stub::CONNECTION;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{self as model, Content, Fault, Finding, Role, Scenario, Upstream, text};

use super::request::is_token;
use super::{Gap, Pairs, Plan, Statement, Template, names, proxy};

/// The server frames each answer itself.
const UNSENT_HEADERS: [&str; 8] = [
    "connection",
    "content-length",
    "date",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Mock {
    pub name: String,
    /// A name for its files.
    pub slug: String,
    pub env: Option<String>,
    pub port_variable: String,
    pub port: Option<u16>,
    /// If the suite's proxy can play it: a regular expression for its `Host` header, in lower case.
    pub host: Option<String>,
    source: Upstream,
}

#[derive(Clone, Debug)]
pub struct Stub {
    /// The name of one of [`Plan::mocks`].
    pub upstream: String,
    pub method: String,
    pub template: String,
    pub status: u16,
    pub headers: Pairs,
    pub body: Vec<u8>,
    pub fault: Option<Fault>,
    /// 0 is any number.
    pub calls: usize,
}

impl Stub {
    /// Whether it is for a connection over which no request came.
    pub fn is_connection(&self) -> bool {
        self.method == CONNECTION
    }

    /// A regular expression for the whole path, escaped or not, in the syntax that Python and Java share.
    pub fn pattern(&self) -> String {
        let mut pattern = String::from(if self.template.starts_with('/') { "" } else { "/" });
        for piece in wire::pieces(&self.template) {
            match piece {
                Piece::Variable(_) => pattern += "[^/]+",
                Piece::Literal(literal) => {
                    let segments =
                        literal.split('/').map(|own| literal_pattern(&wire::decode(own)));
                    pattern += &segments.collect::<Vec<_>>().join("/");
                }
            }
        }
        pattern
    }

    /// Whether one call might match both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|stub| Vec::from_iter(stub.template.split('/')));
        let alike =
            |(one, other): (&&str, &&str)| one == other || one.contains('{') || other.contains('{');
        self.method == other.method
            && own.len() == others.len()
            && own.iter().zip(&others).all(alike)
    }

    /// In milliseconds, within what Java's servers take.
    pub fn delay(&self) -> Option<u64> {
        let Some(Fault::Slow { milliseconds }) = self.fault else { return None };
        Some(milliseconds.min(i32::MAX.unsigned_abs().into()))
    }

    /// The word for a fault that takes the place of the reply.
    pub fn failure(&self) -> Option<&'static str> {
        match self.fault? {
            Fault::Refused | Fault::Unresolved => Some("refused"),
            Fault::Reset => Some("reset"),
            Fault::Malformed => Some("malformed"),
            Fault::Slow { .. } => None,
        }
    }
}

fn literal_pattern(segment: &str) -> String {
    let mut pattern = String::new();
    for c in segment.chars() {
        let encoded = wire::encode(c.encode_utf8(&mut [0; 4])).into_owned();
        let backslash = if c.is_ascii_punctuation() { "\\" } else { "" };
        let _ = match c {
            '.' => write!(pattern, "[.]"),
            _ if encoded.len() == 1 => write!(pattern, "{c}"),
            _ if c == '/' || text::is_unprintable(c) => write!(pattern, "(?i:{encoded})"),
            _ => write!(pattern, "(?:{backslash}{c}|(?i:{encoded}))"),
        };
    }
    pattern
}

/// The port of a recorded `host:port` on this machine.
fn loopback_port(host: &str) -> Option<u16> {
    let (name, port) = host.rsplit_once(':')?;
    port.parse().ok().filter(|_| ["127.0.0.1", "localhost"].contains(&name))
}

/// The replies in honest use, by which a finding's own changes to them are known.
pub struct Honest(HashSet<String>);

impl Honest {
    pub fn of(scenarios: &[Scenario], findings: &[Finding]) -> Self {
        let sources = findings.iter().filter_map(|finding| finding.run(Role::Source));
        let scenarios = scenarios.iter().chain(sources.map(|run| &run.scenario));
        Self(
            scenarios
                .flat_map(stubs_of)
                .filter(|stub| stub.fault.is_none() && !stub.invented && stub.oddity.is_none())
                .map(Self::key)
                .collect(),
        )
    }

    fn key(stub: &model::Stub) -> String {
        format!("{:?}", (&stub.upstream, &stub.method, &stub.path, &stub.reply, stub.fault))
    }

    /// Whether the real upstreams would do.
    pub fn covers(&self, scenario: &Scenario) -> bool {
        stubs_of(scenario).all(|stub| self.0.contains(&Self::key(stub)))
    }
}

pub fn stubs_of(scenario: &Scenario) -> impl Iterator<Item = &model::Stub> {
    scenario.steps.iter().flat_map(|step| &step.stubs)
}

impl Plan {
    pub(super) fn add_mock(&mut self, upstream: Upstream) {
        let mut slug = names::snake_case(&upstream.name, 8, "upstream");
        while self.mocks.iter().any(|mock| mock.slug == slug) {
            slug += "_too";
        }
        // An app that cannot be told where its mock is still calls the port that it was recorded with.
        let recorded = upstream.host.as_deref().filter(|_| upstream.env.is_none());
        self.mocks.push(Mock {
            name: upstream.name.clone(),
            env: upstream.env.clone(),
            port_variable: variable_name(&["mock", &slug, "port"]),
            port: upstream.port.or(recorded.and_then(loopback_port)),
            host: proxy::host_pattern(&upstream),
            slug,
            source: upstream,
        });
    }

    /// An upstream that is not configured gets a mock under its recorded host.
    pub fn stub(&mut self, stub: &model::Stub) -> Stub {
        let known = self.mocks.iter().find(|mock| mock.source.is(&stub.upstream));
        let upstream = known.map(|mock| mock.name.clone()).unwrap_or_else(|| {
            let (name, host) = (stub.upstream.clone(), Some(stub.upstream.clone()));
            self.add_mock(Upstream { name, host, ..Upstream::default() });
            stub.upstream.clone()
        });
        let content = stub.reply.body.as_ref();
        let (media_type, body) = content.map(wire::body).unwrap_or_default();
        let is_opaque = content.is_some_and(|body| matches!(body.content, Content::Binary(_)));
        let fits = |name: &str| match name.to_ascii_lowercase().as_str() {
            "content-type" => media_type.is_empty(),
            "content-encoding" => is_opaque,
            name => is_token(name) && !UNSENT_HEADERS.contains(&name),
        };
        let headers = stub.reply.headers.iter().filter(|header| fits(&header.name));
        let headers = headers.map(|header| (header.name.as_str(), header.value.as_str()));
        let typed = (!media_type.is_empty()).then_some(("Content-Type", media_type.as_ref()));
        let pair =
            |(name, value): (&str, &str)| (name.into(), Template::text(wire::header_value(value)));
        Stub {
            upstream,
            method: stub.method.to_ascii_uppercase(),
            template: stub.path.clone(),
            status: match stub.reply.status {
                0 => 200,
                status @ 200..=999 => status,
                _ => 500,
            },
            headers: typed.into_iter().chain(headers).map(pair).collect(),
            body,
            fault: stub.fault,
            // No server counts connections.
            calls: if stub.method == CONNECTION { 0 } else { stub.calls.min(1000) },
        }
    }

    pub fn note_limits_of_mocks(&mut self) {
        for mock in self.mocks.iter().filter(|mock| mock.host.is_none()) {
            let (name, variable) = (text::inert(&mock.name), &mock.port_variable);
            if mock.source.tls {
                self.notes.push(format!("{name}: its mock speaks HTTP here, not HTTPS"));
            }
            if mock.env.is_none() && mock.port.is_none() {
                self.notes.push(format!(
                    "{name}: [[upstreams]] gives it no `env` or `port`, so point the app at its mock, and set {variable}"
                ));
            }
        }
    }

    /// For a format that cannot listen. Tests that need only honest replies run against the real upstreams.
    pub fn do_without_servers(&mut self) {
        let mut unmocked = 0;
        self.tests.retain_mut(|test| {
            let has = |is: fn(&Statement) -> bool| test.statements.iter().any(is);
            let gap = if has(|own| matches!(own, Statement::Callback { .. })) {
                "listen for a callback"
            } else if test.needs_mocks || has(|own| matches!(own, Statement::Count { .. })) {
                "start the mocks that it needs"
            } else {
                unmocked += usize::from(has(|own| matches!(own, Statement::Arm(_))));
                test.statements
                    .retain(|own| !matches!(own, Statement::Arm(_) | Statement::VerifyCalls));
                return true;
            };
            self.notes.push(Gap::Unsupported(gap).note(&test.name));
            false
        });
        self.mocks.clear();
        if unmocked > 0 {
            self.notes.push(format!(
                "this format starts no mocks and counts no calls, so {unmocked} of the tests need the app's upstreams"
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_takes_a_character_escaped_or_not() {
        assert_eq!(literal_pattern("a.b-c"), "a[.]b-c");
        assert_eq!(literal_pattern("@/"), r"(?:\@|(?i:%40))(?i:%2F)");
    }
}
