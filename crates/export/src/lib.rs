//! Writes findings and scenarios as tests and commands. Values go in and files come out: no I/O.
//!
//! `plan` decides what each test does; one writer for each format spells it out. The code that
//! every suite of a format shares lives in `assets/`.

mod command;
mod curl;
mod hurl;
mod junit;
mod plan;
mod pytest;
mod readme;
mod shell;
mod source;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use shakedown_model::{Access, Finding, Scenario};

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
}

#[derive(Clone, Copy, Debug)]
pub struct Suite<'a> {
    pub title: &'a str,
    /// The default of `BASE_URL`.
    pub url: &'a str,
    pub access: &'a Access,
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
    pub tests: usize,
    /// The command that runs the tests, from the suite's directory.
    pub run: String,
    /// The environment variables that the tests need. `BASE_URL` has a default and is not among them.
    pub variables: Vec<String>,
    /// What the format could not express, by test.
    pub notes: Vec<String>,
}

pub fn export(format: Format, suite: &Suite<'_>) -> Exported {
    let mut plan = Plan::of(suite);
    let (mut files, run) = match format {
        Format::Pytest => (pytest::write(&plan), "python3 -m pytest"),
        Format::Junit => (junit::write(&plan), "mvn test"),
        Format::Hurl => (hurl::write(&mut plan), "bash run.sh"),
        Format::Curl => (curl::write(&plan), "bash run.sh"),
    };
    files.push(File::text("README.md", readme::write(format, &plan, run)));
    Exported {
        files,
        tests: plan.tests.len(),
        run: run.to_owned(),
        variables: plan.variables().into_iter().collect(),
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
    pub const ALL: [Self; 4] = [Self::Pytest, Self::Junit, Self::Hurl, Self::Curl];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Junit => "junit",
            Self::Hurl => "hurl",
            Self::Curl => "curl",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a test format; use pytest, junit, hurl or curl")]
pub struct UnknownFormat(String);

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |format: &Self| format.name().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownFormat(text.to_owned()))
    }
}
