//! Why a command could not do its job, and the exit status of each outcome.

use std::io;
use std::path::PathBuf;

use shakedown_config::{ConfigError, ValueError};
use shakedown_init::{DocumentError, InitError};
use shakedown_model::event::Status;
use shakedown_mutate::UnknownName;
use shakedown_report::{ReportError, Verdict};
use shakedown_runner::RunnerError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Findings = 1,
    Usage = 2,
    Untestable = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn of(status: Status, verdict: Verdict) -> Self {
        match (status, verdict.failing) {
            (Status::Interrupted, _) => Self::Interrupted,
            (Status::TargetLost, 0) => Self::Untestable,
            (_, 0) => Self::Clean,
            _ => Self::Findings,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{flag}: {cause}")]
    Flag { flag: &'static str, cause: ValueError },
    #[error(transparent)]
    Name(#[from] UnknownName),
    #[error(
        "there is nothing to {command} in {place}; name a recording, or run `shakedown import`, `record`, `crawl` or `fuzz` first"
    )]
    NoInputs { command: String, place: String },
    #[error(
        "nothing says what to scan; give the app's URL or its OpenAPI document, or run `shakedown init URL` first"
    )]
    NothingToScan,
    #[error(
        "{0} serves no page, and no OpenAPI document at the usual paths; give the URL of its start page or its document, or configure a user who may open it"
    )]
    NothingAt(String),
    #[error(transparent)]
    Catalogue(#[from] shakedown_relate::CatalogueError),
    #[error("crawl.noise: {0}")]
    Selector(#[from] shakedown_oracle::page::BadSelector),
    #[error(
        "the app served no page, starting from {0}; give the URL of its start page, or configure a user who may open it"
    )]
    NoPage(String),
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error(transparent)]
    Agent(#[from] shakedown_agent::AgentError),
    #[error(transparent)]
    Report(#[from] ReportError),
    #[error(transparent)]
    Merge(#[from] crate::commands::merge::MergeError),
    #[error("the run under {} was `shakedown {was}`; resume it with that, or leave out --resume to replace it", out.display())]
    OtherRun { out: PathBuf, was: String },
    #[error(transparent)]
    Recording(#[from] shakedown_traffic::ReadError),
    #[error("--service: no scenario tests {name}; the recorded services are: {known}")]
    NoSuchService { name: String, known: String },
    #[error("{} holds no scenarios or findings; `shakedown import` and `shakedown fuzz` make them", .0.display())]
    EmptyFolder(PathBuf),
    #[error(transparent)]
    Init(#[from] InitError),
    #[error(
        "no OpenAPI document is named; give its file or URL, or run `shakedown init URL` first"
    )]
    NoDocument,
    #[error("{0} serves no OpenAPI document at the usual paths; give its file or URL")]
    DocumentNotFound(String),
    #[error(
        "nothing says where the app is; give --url, or the command that starts it after `--`{hint}"
    )]
    NoTarget { hint: String },
    #[error("{0} has no operations to test; its `paths` are empty")]
    NoOperations(String),
    #[error(
        "--include and --exclude leave none of the {0} operations; `shakedown list operations` shows their names"
    )]
    NoneSelected(usize),
    #[error(
        "the budget ended before the app was ready to be tested; raise --budget or --max-requests"
    )]
    BudgetTooSmall,
    #[error("`{name}` is neither a file nor the id of a finding in {}; `shakedown replay` alone replays them all", out.display())]
    NoSuchFinding { name: String, out: PathBuf },
    #[error("the run logged in with {0}, which is not set; set it, or give the run's --config")]
    MissingSecret(String),
    #[error("{} is there already, and is not as an export left it; choose another --to, or pass --force to replace it", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("cannot write {}: {cause}; check that the folder is writable and the disk is not full", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Mock(#[from] shakedown_mock::MockError),
    #[error("{} has no stubs; they come from a recording that holds the app's calls to other services", .0.display())]
    NoStubs(PathBuf),
    #[error(
        "nothing says where the app listens; give --url, or record only with --service or --proxy"
    )]
    NothingToRecord,
    #[error(
        "--service: write a name, a URL and optionally the proxy's port, as in rates=http://localhost:8081@9081"
    )]
    BadService,
    #[error("cannot run `{program}`: {cause}; check the command after `--`")]
    Suite { program: String, cause: io::Error },
    #[error("cannot read {}: {cause}; name a .smrl file, or a folder of them", path.display())]
    Relations { path: PathBuf, cause: io::Error },
    #[error("{} holds no .smrl files; the folders in it are not searched", .0.display())]
    NoRelations(PathBuf),
    #[error("the editor does not speak the Language Server Protocol: {0}")]
    Editor(io::Error),
    #[error("the practice app stopped: {0}")]
    Demo(io::Error),
    #[error("cannot start: {0}")]
    Runtime(io::Error),
    #[error("interrupted")]
    Interrupted,
    #[error(
        "Shakedown itself failed; the results so far are written. Please report this with the message above"
    )]
    Bug,
}

impl Error {
    pub fn exit(&self) -> Exit {
        let is_usage = match self {
            Self::Interrupted => return Exit::Interrupted,
            Self::Document(error) => error.is_usage(),
            Self::Runner(error) => error.is_usage(),
            Self::Init(error) => error.is_usage(),
            Self::NoPage(_)
            | Self::NothingAt(_)
            | Self::BudgetTooSmall
            | Self::Demo(_)
            | Self::Runtime(_)
            | Self::Bug => false,
            _ => true,
        };
        if is_usage { Exit::Usage } else { Exit::Untestable }
    }
}
