//! What can go wrong in writing a report or reading one back.

use std::io;
use std::path::{Path, PathBuf};

use shakedown_model::stored::StoredError;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("cannot write {}: {cause}; {}", path.display(), write_advice(cause))]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot read {} as a {kind}: {cause}", path.display())]
    Malformed { path: PathBuf, kind: &'static str, cause: StoredError },
    #[error(
        "there is no run under {}: it holds no report.json; run a scan first, or name its folder with --out",
        out.display()
    )]
    NoRun { out: PathBuf },
    #[error(
        "the baseline {} does not exist; name the report.json of an earlier run, or leave --baseline out for the first run",
        path.display()
    )]
    NoBaseline { path: PathBuf },
    #[error(
        "the baseline {} is not a Shakedown report: {cause}; name the report.json of an earlier run",
        path.display()
    )]
    NotABaseline { path: PathBuf, cause: serde_json::Error },
    #[error("{} lists `{entry}`, which lies outside its folder; run the scan again", path.display())]
    Outside { path: PathBuf, entry: String },
}

impl ReportError {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }

    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Read { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

fn write_advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space, or name another place"
        }
        _ => "name a place that you can write to",
    }
}
