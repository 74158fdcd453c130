//! What every format writes, decided once: names, sessions, variables, calls and checks.
//!
//! A test is a flat list of [`Statement`]s. Set-up that a scenario needs before its first step is
//! one more kind of statement, which [`steps`] puts in front and each writer renders.

mod login;
mod mocks;
mod names;
mod proxy;
mod request;
mod rows;
mod statement;
mod steps;
mod template;

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use shakedown_model::access::Endpoint;
use shakedown_model::{Access, Fact, Failure, Finding, JsonFact};
use shakedown_model::{Action, Channel, Role, Scenario, Step, Watch};

pub use login::{Form, Handshake, Login, PASSWORD, USERNAME};
pub use mocks::{Mock, Stub, stubs_of};
pub use names::{Names, camel_case, pascal_case};
pub use request::{FormPart, Json, Request, Root};
pub use rows::{Cell, Database, Insert, inserts};
pub use statement::{Call, Change, Check, Follow, Secrets, Session, SignIn, Statement, Verdict};
pub use template::{Argument, Encoding, Input, Piece, Template};

use crate::Suite;
use mocks::Honest;
use steps::Builder;

/// The variable with the shell command that stands in for the reset hook.
pub const RESET_COMMAND: &str = "RESET_COMMAND";

/// The variable with the shell command that stands in for the clock hook.
pub const CLOCK_COMMAND: &str = "CLOCK_COMMAND";

/// The variable with the paths of the app's logs, between colons.
pub const LOG_FILES: &str = "LOG_FILES";

/// The variable with the origin at which the app takes plain HTTP.
pub const PLAIN_URL: &str = "PLAIN_URL";

/// The variables with the paths of client certificates, each in one PEM file with its key.
pub const CLIENT_CERTIFICATE: &str = "CLIENT_CERTIFICATE";
pub const EXPIRED_CERTIFICATE: &str = "EXPIRED_CERTIFICATE";

pub struct Plan {
    pub title: String,
    /// Without a slash at its end.
    pub url: String,
    /// Sent with every request.
    pub headers: Pairs,
    pub logins: Vec<Login>,
    pub mocks: Vec<Mock>,
    pub databases: Vec<Database>,
    /// The request with which each test begins.
    reset: Option<Endpoint>,
    /// The recorded logins that call upstreams: the first of each user.
    stubbed_logins: Vec<Step>,
    /// In the order in which they run.
    pub tests: Vec<Test>,
    pub notes: Vec<String>,
}

pub type Pairs = Vec<(String, Template)>;

pub struct Test {
    /// In snake case, without a prefix.
    pub name: String,
    pub group: Group,
    /// Paragraphs of untrusted text.
    pub description: Vec<String>,
    pub statements: Vec<Statement>,
    /// A stub differs from what the real upstream answers.
    pub needs_mocks: bool,
}

/// The names sort in the order in which the groups run, which is all that some runners go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Behavior,
    Findings,
    StopsTheApp,
}

/// Why a test cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum Gap {
    #[error("its user `{0}` is not configured")]
    UnknownUser(String),
    #[error("`{0}` has no password")]
    NoPassword(String),
    #[error("it logs out, and no logout is configured")]
    NoLogout,
    #[error("it uses stale credentials before any logout")]
    NothingStale,
    #[error("it uses credentials that no step before it keeps")]
    NothingKept,
    #[error("a value is bound from a step that does not provide it")]
    Unbound,
    #[error("`{0}` is not a legal method or header name")]
    IllegalName(String),
    #[error("a check is about a callback, a stub or a secret that its step lacks")]
    NoSubject,
    #[error("it checks no request")]
    NothingChecked,
    #[error(
        "only the agent sees the SQL that the app runs; it needs `shakedown replay` with the agent"
    )]
    NeedsAgent,
    #[error("this format cannot insert its rows into {rows}; it needs {ways}")]
    NoDriver { rows: String, ways: &'static str },
    #[error(
        "its row in `{0}` has no key by which to delete it; it needs `shakedown replay` with the agent"
    )]
    NoKey(String),
    #[error(
        "the app opens a bare socket to {0}, which no proxy setting redirects; it needs `shakedown replay` with the agent"
    )]
    BareSocket(String),
    #[error("this format cannot {0}")]
    Unsupported(&'static str),
}

impl Gap {
    pub fn note(&self, test: &str) -> String {
        format!("{test}: left out, because {}", shakedown_model::text::inert(&self.to_string()))
    }
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Behavior => "behavior",
            Self::Findings => "findings",
            Self::StopsTheApp => "stops_the_app",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::Behavior => "Regression tests: what the app did each time it was asked.",
            Self::Findings => "One test for each finding. It fails while the flaw is there.",
            Self::StopsTheApp => "Findings that stop the app, and therefore run last.",
        }
    }
}

impl Plan {
    pub fn of(suite: &Suite<'_>) -> Self {
        let mut plan = Self::without_tests(suite);
        let honest = Honest::of(suite.scenarios, suite.findings);
        let mut names = Names::default();
        let mut findings: Vec<&Finding> = suite.findings.iter().collect();
        // A hang can tie up the app for the tests that follow it.
        findings.sort_by_key(|finding| {
            (lacks_answer(finding, Failure::Timeout), &finding.operation, &finding.id)
        });
        for finding in findings {
            let name = names.of_finding(finding);
            let statements = Builder::new(suite.access, &mut plan).finding(finding);
            let died = lacks_answer(finding, Failure::Died);
            let group = if died { Group::StopsTheApp } else { Group::Findings };
            let needs_mocks = !finding.runs.iter().all(|run| honest.covers(&run.scenario));
            plan.add(name, group, describe(finding), statements, needs_mocks);
        }
        for scenario in suite.scenarios {
            let name = names.of_scenario(scenario);
            let statements = Builder::new(suite.access, &mut plan).regression(scenario);
            plan.add(
                name,
                Group::Behavior,
                vec![outline(scenario)],
                statements,
                !honest.covers(scenario),
            );
        }
        plan.tests.sort_by_key(|test| test.group);
        plan
    }

    pub fn without_tests(suite: &Suite<'_>) -> Self {
        let mut plan = Self::empty(suite.title, suite.url, suite.access);
        plan.reset = suite.reset.filter(|hook| hook.path.starts_with('/')).cloned();
        suite.upstreams.iter().for_each(|upstream| plan.add_mock(upstream.clone()));
        let runs = suite.findings.iter().filter_map(|finding| finding.run(Role::Source));
        let scenarios = suite.scenarios.iter().chain(runs.map(|run| &run.scenario));
        for step in scenarios.flat_map(|scenario| &scenario.steps) {
            let is_known = plan.stubbed_logins.iter().any(|known| known.user == step.user);
            if matches!(step.action, Action::Login {}) && !step.stubs.is_empty() && !is_known {
                plan.stubbed_logins.push(step.clone());
            }
        }
        plan
    }

    /// The steps of a finding's follow-up run, up to the decisive one, without any check.
    pub fn of_follow_up(
        finding: &Finding,
        access: &Access,
        url: &str,
    ) -> Result<(Self, Vec<Statement>), Gap> {
        let mut plan = Self::empty("", url, access);
        let statements = Builder::new(access, &mut plan).follow_up(finding)?;
        Ok((plan, statements))
    }

    fn empty(title: &str, url: &str, access: &Access) -> Self {
        Self {
            title: if title.is_empty() { url } else { title }.to_owned(),
            url: shakedown_model::wire::encode_illegal(url.trim_end_matches('/')).into_owned(),
            headers: login::headers(&access.headers),
            logins: Vec::new(),
            mocks: Vec::new(),
            databases: Vec::new(),
            reset: None,
            stubbed_logins: Vec::new(),
            tests: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn add(
        &mut self,
        name: String,
        group: Group,
        description: Vec<String>,
        statements: Result<Vec<Statement>, Gap>,
        needs_mocks: bool,
    ) {
        match statements {
            Ok(statements) => {
                self.tests.push(Test { name, group, description, statements, needs_mocks })
            }
            Err(gap) => self.notes.push(gap.note(&name)),
        }
    }

    /// The scheme, host and port of the base URL.
    pub fn origin(&self) -> &str {
        let authority = self.url.find("://").map_or(0, |scheme| scheme + 3);
        let path = self.url[authority..].find('/');
        &self.url[..path.map_or(self.url.len(), |path| authority + path)]
    }

    /// The host and the port of the base URL.
    pub fn address(&self) -> String {
        let (scheme, address) = self.origin().split_once("://").unwrap_or_default();
        let has_port = address.rsplit(']').next().is_some_and(|end| end.contains(':'));
        let usual = if scheme == "https" { ":443" } else { ":80" };
        [address, if has_port { "" } else { usual }].concat()
    }

    /// The first record of a handshake that offers only weak ciphers, in Base64.
    pub fn weak_hello(&self) -> String {
        let address = self.address();
        let host = address.rsplit_once(':').map(|(host, _)| host);
        let name = host.filter(|host| host.ends_with(|c: char| c.is_ascii_alphabetic()));
        STANDARD.encode(shakedown_model::hello::offer(name))
    }

    /// The tests in files of one group each, small enough for a Java class, with the files' names.
    pub fn files(&self) -> Vec<(String, Group, &[Test])> {
        let mut files = Vec::new();
        for tests in self.tests.chunk_by(|one, other| one.group == other.group) {
            for (index, tests) in tests.chunks(100).enumerate() {
                let group = tests[0].group;
                let number = if index == 0 { String::new() } else { format!("_{}", index + 1) };
                files.push((format!("{}{number}", group.name()), group, tests));
            }
        }
        files
    }

    /// The headers of a request, after the common ones and those of its session that it does not replace.
    pub fn headers_of(&self, session: &Pairs, request: &Request) -> Pairs {
        let mut headers = self.headers.clone();
        for layer in [session, &request.headers] {
            headers
                .retain(|(own, _)| !layer.iter().any(|(name, _)| name.eq_ignore_ascii_case(own)));
            headers.extend(layer.iter().cloned());
        }
        if request.body.is_none() && ["POST", "PUT", "PATCH"].contains(&request.method.as_str()) {
            headers.push(("Content-Length".into(), Template::text("0")));
        }
        headers
    }

    /// Every template that these statements send, with each login's arguments filled in.
    pub fn spelled_out(&self, statements: &[Statement]) -> Vec<Template> {
        let values = |pairs: &Pairs| pairs.iter().map(|pair| pair.1.clone()).collect::<Vec<_>>();
        let mut templates = values(&self.headers);
        for statement in statements {
            match statement {
                Statement::Open(session) => {
                    templates.extend(values(&session.headers));
                    if let Some(sign_in) = &session.sign_in {
                        let own = self.logins[sign_in.login].templates();
                        templates.extend(own.iter().map(|own| own.filled(&sign_in.arguments())));
                    }
                }
                Statement::Send(calls) => {
                    templates
                        .extend(calls.iter().flat_map(|call| call.request.templates()).cloned());
                }
                _ => {}
            }
        }
        templates
    }

    /// The environment variables without which a test cannot run.
    pub fn variables_of(&self, test: &Test) -> BTreeSet<String> {
        let templates = self.spelled_out(&test.statements);
        let inputs = templates.iter().flat_map(Template::inputs).map(|(input, _)| input);
        let secrets = inputs.filter(|input| matches!(input, Input::Secret(_))).map(Input::name);
        let of_channel = |call: &Call| match call.channel {
            Channel::Usual | Channel::WeakCiphers => &[][..],
            Channel::Plain => &[PLAIN_URL],
            Channel::ExpiredCertificate => &[CLIENT_CERTIFICATE, EXPIRED_CERTIFICATE],
            Channel::NoCertificate => &[CLIENT_CERTIFICATE],
        };
        let hooks = test.statements.iter().flat_map(|own| match own {
            Statement::Reset => vec![RESET_COMMAND],
            Statement::MoveClock { .. } => vec![CLOCK_COMMAND],
            Statement::MarkLogs => vec![LOG_FILES],
            Statement::Send(calls) => calls.iter().flat_map(of_channel).copied().collect(),
            _ => Vec::new(),
        });
        let databases = inserts(&test.statements).map(|own| own.database.url_variable());
        secrets.chain(hooks).map(str::to_owned).chain(databases).collect()
    }

    pub fn variables(&self) -> BTreeSet<String> {
        self.tests.iter().flat_map(|test| self.variables_of(test)).collect()
    }
}

impl Test {
    /// Whether any statement uses this session once it is open.
    pub fn uses(&self, name: &str) -> bool {
        self.statements.iter().any(|statement| match statement {
            Statement::Keep { session, .. } | Statement::Alter { session, .. } => session == name,
            Statement::Send(calls) => {
                calls.iter().any(|call| call.session.as_deref() == Some(name))
            }
            _ => false,
        })
    }

    /// Whether any statement looks at this answer.
    pub fn reads(&self, name: &str) -> bool {
        self.statements.iter().any(|statement| match statement {
            Statement::Admitted { answer }
            | Statement::PassIfRefused { answer }
            | Statement::Take { answer, .. }
            | Statement::Require(Check { answer, .. })
            | Statement::Expect(Check { answer, .. }) => answer == name,
            Statement::Verdict(verdict) => {
                verdict.premises.iter().chain([&verdict.decisive]).any(|check| check.answer == name)
            }
            _ => false,
        })
    }
}

pub fn heading(role: Role) -> &'static str {
    match role {
        Role::Source => "Honest use.",
        Role::Control => "The control, which differs in a harmless way.",
        Role::FollowUp => "The attempt.",
    }
}

/// What every language calls the text of a place that was watched.
pub fn watched(place: Watch) -> &'static str {
    match place {
        Watch::Log => "log",
        Watch::Body => "text",
        Watch::Cookies => "held_cookies",
    }
}

/// The helper that tests a JSON fact, by the name that it has in every language, and its argument.
pub fn predicate(fact: &JsonFact) -> (&'static str, Value) {
    match fact {
        JsonFact::OfType(kind) => ("is_type", serde_json::to_value(kind).unwrap_or_default()),
        JsonFact::Without(key) => ("lacks", key.as_str().into()),
        JsonFact::With(key) => ("has_member", key.as_str().into()),
        JsonFact::Equal(value) => ("is_equal_to", value.clone()),
        JsonFact::Outside(values) => ("is_none_of", values.clone().into()),
        JsonFact::Below(bound) => ("is_below", bound.clamp(f64::MIN, f64::MAX).into()),
        JsonFact::Above(bound) => ("is_above", bound.clamp(f64::MIN, f64::MAX).into()),
        JsonFact::Shorter(bound) => ("is_shorter_than", (*bound).into()),
        JsonFact::Longer(bound) => ("is_longer_than", (*bound).into()),
        JsonFact::NotMatching(pattern) => ("does_not_match", pattern.as_str().into()),
    }
}

fn lacks_answer(finding: &Finding, failure: Failure) -> bool {
    finding.verdict.iter().any(|assertion| assertion.fact == Fact::NoAnswer(failure))
}

fn describe(finding: &Finding) -> Vec<String> {
    let cwe: String = finding.cwe.iter().map(|cwe| format!(", CWE-{cwe}")).collect();
    let fix = if finding.fix.is_empty() { String::new() } else { format!("Fix: {}", finding.fix) };
    let label = format!("Finding {} ({}, {}{cwe}).", finding.id, finding.check, finding.severity);
    let paragraphs = [finding.title.clone(), finding.detail.clone(), fix, label];
    paragraphs.into_iter().filter(|paragraph| !paragraph.trim().is_empty()).collect()
}

fn outline(scenario: &Scenario) -> String {
    let requests = scenario.steps.iter().filter_map(|step| step.request());
    let calls: Vec<String> =
        requests.map(|request| format!("{} {}", request.method, request.path)).collect();
    format!("{}.", calls.join(", then "))
}
