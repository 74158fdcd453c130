//! Why `init` did not finish.

use std::io;
use std::path::PathBuf;

use shakedown_config::{ConfigError, ValueError};
use shakedown_runner::RunnerError;

use crate::DocumentError;

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error(
        "no OpenAPI document is in this folder; name the app or its document, as in \
         `shakedown init http://127.0.0.1:8080`"
    )]
    NoTarget,
    #[error("{} does not say where the app is; set `url` there, or pass --url", .0.display())]
    NoUrl(PathBuf),
    #[error("the target is {0}")]
    Url(#[from] ValueError),
    #[error("each --user needs a name of its own, as in `--user alice` or `--user alice:PASSWORD`")]
    UserName,
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: this is not valid YAML or JSON; check the line's quotes and indentation", path.display())]
    AuthSyntax { path: PathBuf, line: u64 },
    #[error(
        "{}:{line}: this does not fit a Web Fuzzing Commons auth file, which has a list `auth` of entries \
         with a `name`, and `fixedHeaders` or `loginEndpointAuth`",
        path.display()
    )]
    AuthShape { path: PathBuf, line: u64 },
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error(
        "{failed} of {tried} users could not log in; correct {} or the passwords, and run `shakedown init` \
         to try again",
        path.display()
    )]
    Logins { failed: usize, tried: usize, path: PathBuf },
    #[error(
        "the users have passwords, but no login was found in the app or its document; give [login] a kind \
         and a path, such as kind = \"json\" and path = \"/login\", or kind = \"basic\""
    )]
    NoLogin,
    #[error(
        "no login is configured, and the one that was found ({tried}) did not let `{user}` in; check the \
         password, or give [login] a kind and a path"
    )]
    NotLetIn { user: String, tried: String },
}

impl InitError {
    /// Whether the input is at fault (exit status 2) rather than the target (3).
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Document(error) => error.is_usage(),
            Self::Runner(error) => error.is_usage(),
            Self::Logins { .. } | Self::NotLetIn { .. } => false,
            _ => true,
        }
    }
}
