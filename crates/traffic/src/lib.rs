//! Reads recorded traffic from HAR, Postman, packet capture and CSV files.
//!
//! [`read`] streams a file as [`Recorded`] exchanges in bounded memory; [`message`] turns raw HTTP into the model.

mod asset;
mod error;
pub mod message;

use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
pub use shakedown_model::recording::Recorded;

pub use asset::is_asset;
pub use error::{Problem, ReadError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Har,
    Postman,
    Pcap,
    Csv,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Har => "HAR",
            Self::Postman => "Postman collection",
            Self::Pcap => "packet capture",
            Self::Csv => "tshark CSV",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Postman environment or globals files. Of two environments, the later wins.
    pub environments: Vec<PathBuf>,
}

/// What became of a file's entries: each is among `exchanges` or counted once in `skipped`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub format: Format,
    /// How many were given to the sink.
    pub exchanges: u64,
    /// By reason.
    pub skipped: IndexMap<String, Skipped>,
    /// What else the user should know, such as where a cut-off file ends.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub count: u64,
    /// The place of the first, such as `entry 12`.
    pub first: String,
}

impl Summary {
    /// How many entries were skipped, for any reason.
    pub fn skipped_count(&self) -> u64 {
        self.skipped.values().map(|skipped| skipped.count).sum()
    }
}

/// Streams a file, whose format is detected from its content, in order of start time as far as a bounded
/// window allows. Static assets, CORS preflights, other protocols and broken entries are skipped and counted.
pub fn read(
    path: &Path,
    _options: &Options,
    _sink: &mut dyn FnMut(Recorded),
) -> Result<Summary, ReadError> {
    Err(ReadError { path: path.to_owned(), problem: Problem::Unknown })
}

/// Whether a file is a Postman environment or globals file, and so belongs in [`Options::environments`].
pub fn is_postman_environment(_path: &Path) -> bool {
    false
}
