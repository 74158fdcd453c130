//! Loads a document from disk or through the runner.

use std::io;

use shakedown_openapi::{LoadError, Loaded};
use shakedown_runner::{Runner, RunnerError};
use tokio::runtime::Handle;

#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// The document itself could not be fetched.
    #[error(transparent)]
    Fetch(#[from] RunnerError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("reading the document was cut short: {0}")]
    Aborted(#[from] tokio::task::JoinError),
}

impl DocumentError {
    /// Whether the input is at fault (exit status 2) rather than the target (3).
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Fetch(error) => error.is_usage(),
            Self::Load(_) | Self::Aborted(_) => true,
        }
    }
}

pub fn is_url(location: &str) -> bool {
    let scheme = location.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Reads the document in a file or at a URL. URLs go through the runner, so one outside its scope is
/// refused, as is any without a runner; for a `$ref` that gives a warning. A document from a URL cannot
/// refer to files.
pub async fn load_document(
    runner: Option<&Runner>,
    location: &str,
) -> Result<Loaded, DocumentError> {
    let is_remote = is_url(location);
    let mut root = match runner {
        Some(runner) if is_remote => Some(runner.fetch(location).await?),
        _ => None,
    };
    let (runner, location, runtime) = (runner.cloned(), location.to_owned(), Handle::current());
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
    // The reader asks for the document itself first.
    let mut fetch = move |wanted: &str| match (root.take(), &runner) {
        (Some(bytes), _) => Ok(bytes),
        (_, Some(runner)) if is_url(wanted) => {
            runtime.block_on(runner.fetch(wanted)).map_err(io::Error::other)
        }
        _ if is_url(wanted) => refuse("URLs are fetched only from the app under test"),
        _ if is_remote => refuse("a document from a URL cannot refer to a local file"),
        _ => std::fs::read(wanted),
    };
    Ok(tokio::task::spawn_blocking(move || shakedown_openapi::load(&location, &mut fetch))
        .await??)
}
