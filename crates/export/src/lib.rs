//! Writes findings and scenarios as tests and commands. Values go in and files come out: no I/O.
//!
//! `plan` decides what each test does; one writer for each format spells it out. The code that
//! every suite of a format shares lives in `assets/`.

mod command;
mod curl;
mod hurl;
mod junit;
mod mappings;
mod plan;
mod pytest;
mod readme;
mod shell;
mod source;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use shakedown_model::access::Endpoint;
use shakedown_model::{Access, Finding, Scenario, Upstream};

pub use command::curl_command;
use plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pytest,
    /// JUnit 5 with REST Assured, as a Maven project.
    Junit,
    Hurl,
    /// Bash scripts that use curl and jq.
    Curl,
    /// No tests, but their stubs as WireMock mappings.
    Wiremock,
    /// No tests, but their stubs as MockServer expectations.
    Mockserver,
}

#[derive(Clone, Copy, Debug)]
pub struct Suite<'a> {
    pub title: &'a str,
    /// The default of `BASE_URL`.
    pub url: &'a str,
    pub access: &'a Access,
    /// The configured ones. A stub may name others, by their recorded host.
    pub upstreams: &'a [Upstream],
    /// The app's reset hook, if that is a request. Each test then begins with it.
    pub reset: Option<&'a Endpoint>,
    pub findings: &'a [Finding],
    /// Minimized already. A test asserts each step's `expect`.
    pub scenarios: &'a [Scenario],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Relative to the suite's directory.
    pub path: PathBuf,
    pub content: Vec<u8>,
    pub executable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exported {
    pub files: Vec<File>,
    /// For a format of stubs, the tests that have any.
    pub tests: usize,
    /// The command that runs the tests or serves the stubs, from the suite's directory.
    pub run: String,
    /// The environment variables that the tests need. `BASE_URL` has a default and is not among them.
    pub variables: Vec<String>,
    /// The upstreams for which the tests start mocks.
    pub mocks: Vec<String>,
    /// What the format could not express, by test.
    pub notes: Vec<String>,
}

pub fn export(format: Format, suite: &Suite<'_>) -> Exported {
    const BASH: &str = "bash run.sh";
    match format {
        Format::Pytest => {
            tests(suite, "python3 -m pytest", readme::PYTEST, |plan| pytest::write(plan))
        }
        Format::Junit => tests(suite, "mvn test", readme::JUNIT, |plan| junit::write(plan)),
        Format::Hurl => tests(suite, BASH, readme::HURL, hurl::write),
        Format::Curl => tests(suite, BASH, readme::CURL, |plan| curl::write(plan)),
        Format::Wiremock => mappings::write(mappings::Server::WireMock, suite),
        Format::Mockserver => mappings::write(mappings::Server::MockServer, suite),
    }
}

fn tests(
    suite: &Suite<'_>,
    run: &str,
    tool: readme::Tool,
    write: fn(&mut Plan) -> Vec<File>,
) -> Exported {
    let mut plan = Plan::of(suite);
    plan.keep_rows_within(tool.drivers);
    if tool.serves {
        plan.keep_within_proxy();
        plan.note_limits_of_mocks();
    } else {
        plan.do_without_servers();
    }
    let mut files = write(&mut plan);
    files.push(File::text("README.md", readme::write(&tool, &plan, run)));
    Exported {
        files,
        tests: plan.tests.len(),
        run: run.to_owned(),
        variables: plan.variables().into_iter().collect(),
        mocks: plan.mocks.into_iter().map(|mock| mock.name).collect(),
        notes: plan.notes,
    }
}

impl File {
    fn text(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        let content = content.into();
        Self {
            path: path.into(),
            executable: content.starts_with("#!"),
            content: content.into_bytes(),
        }
    }
}

impl Format {
    pub const ALL: [Self; 6] =
        [Self::Pytest, Self::Junit, Self::Hurl, Self::Curl, Self::Wiremock, Self::Mockserver];

    pub fn has_tests(self) -> bool {
        !matches!(self, Self::Wiremock | Self::Mockserver)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Junit => "junit",
            Self::Hurl => "hurl",
            Self::Curl => "curl",
            Self::Wiremock => "wiremock",
            Self::Mockserver => "mockserver",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a format; use pytest, junit, hurl, curl, wiremock or mockserver")]
pub struct UnknownFormat(String);

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |format: &Self| format.name().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownFormat(text.to_owned()))
    }
}
