//! Reads recorded traffic from HAR, Postman, packet capture and CSV files.
//!
//! [`read`] streams a file as [`Recorded`] exchanges in bounded memory; [`message`] turns raw HTTP into the model.
//! [`side`] reads Selenium IDE projects, which hold commands for a browser and no traffic.

mod address;
mod asset;
mod collect;
mod csv;
mod document;
mod error;
mod har;
mod json;
pub mod message;
mod pcap;
mod postman;
pub mod side;
mod source;

use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
pub use shakedown_model::recording::Recorded;

pub use asset::is_asset;
pub use collect::{Reason, reason_to_skip, weight};
pub use error::{Problem, ReadError};

use collect::Collector;
use postman::Environment;
use source::{Content, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Har,
    Postman,
    Pcap,
    Csv,
    Side,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Har => "HAR",
            Self::Postman => "Postman collection",
            Self::Pcap => "packet capture",
            Self::Csv => "tshark CSV",
            Self::Side => "Selenium IDE project",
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
    options: &Options,
    sink: &mut dyn FnMut(Recorded),
) -> Result<Summary, ReadError> {
    let environments = options
        .environments
        .iter()
        .map(|path| environment(path).map_err(|problem| ReadError { path: path.clone(), problem }))
        .collect::<Result<Vec<_>, _>>()?;
    stream(path, environments, Collector::new(sink))
        .map_err(|problem| ReadError { path: path.to_owned(), problem })
}

/// Whether a file is a Postman environment or globals file, and so belongs in [`Options::environments`].
pub fn is_postman_environment(path: &Path) -> bool {
    environment(path).is_ok()
}

fn stream(
    path: &Path,
    environments: Vec<Environment>,
    mut out: Collector<'_>,
) -> Result<Summary, Problem> {
    let Source { content, failure } = source::open(path)?;
    let format = match content {
        Content::Pcap(input) => pcap::read_classic(input, &mut out).map(|()| Format::Pcap),
        Content::PcapNg(input) => pcap::read_ng(input, &mut out).map(|()| Format::Pcap),
        Content::Json(input) => document::read(input, environments, &mut out),
        Content::Text { head, input } => csv::read(&head, input, &mut out).map(|()| Format::Csv),
    }?;
    if let Some(error) = failure.take() {
        out.note(format!("The file could not be read to its end: {error}."));
    }
    Ok(out.finish(format))
}

fn environment(path: &Path) -> Result<Environment, Problem> {
    match source::open(path)?.content {
        Content::Json(input) => document::environment(input),
        _ => Err(Problem::NotEnvironment),
    }
}
