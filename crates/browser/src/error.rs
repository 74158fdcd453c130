//! Why the browser could not do something.

use std::path::PathBuf;

/// Text in it that comes from a page is inert, but not redacted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BrowserError {
    #[error(
        "no Chromium or Chrome is on PATH; install one, or name it in `chromium` or SHAKEDOWN_CHROMIUM"
    )]
    NotFound,
    #[error("{} is not a program; correct `chromium` or SHAKEDOWN_CHROMIUM", .0.display())]
    NoSuchProgram(PathBuf),
    #[error("this system cannot drive a browser; use Linux, macOS or WSL")]
    Unsupported,
    #[error(
        "{} did not start: {problem}; name a working browser in `chromium` or SHAKEDOWN_CHROMIUM",
        program.display()
    )]
    Launch { program: PathBuf, problem: String },
    #[error("the browser crashed")]
    Crashed,
    #[error("the browser stopped answering")]
    Hung,
    #[error("the page did not load: {0}")]
    NotLoaded(String),
    #[error("the page has no {0}")]
    NoElement(String),
    #[error("the script failed: {0}")]
    Script(String),
    #[error("the browser refused {method}: {message}")]
    Refused { method: &'static str, message: String },
}

impl BrowserError {
    /// Whether the page is lost. A new one can be opened all the same.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Crashed | Self::Hung)
    }

    /// Whether there is no browser to be had, so that trying again is of no use.
    pub fn is_unavailable(&self) -> bool {
        matches!(
            self,
            Self::NotFound | Self::NoSuchProgram(_) | Self::Unsupported | Self::Launch { .. }
        )
    }
}

/// A page's or the browser's own words, as one short line.
pub(crate) fn quoted(words: &str) -> String {
    use shakedown_model::text::{clip, inert};
    inert(&clip(words.lines().next().unwrap_or_default().trim(), 200)).into_owned()
}
