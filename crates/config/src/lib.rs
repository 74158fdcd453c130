//! Reads and describes `shakedown.toml`.
//!
//! `file` declares the keys once. Their JSON Schema drives editors, the manual and `check`, which
//! turns TOML into well-typed JSON; `lower` and `access` then build the model's types. No message
//! repeats a value that could be a secret: see `source`.

mod access;
mod agent;
mod check;
mod crawl;
mod error;
mod expand;
mod file;
mod lower;
mod relate;
mod schema;
mod source;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_model::filter::Pattern;
use shakedown_model::{Severity, Target, Warning, text};

pub use agent::{BadAddress, parse_agent_address};
pub use crawl::Crawl;
pub use error::ConfigError;
pub use relate::Relate;
pub use schema::{json_schema, reference};
pub use values::{ValueError, is_credential_name, parse_duration, parse_header, parse_url};

/// What a configuration file says. Its paths are resolved against the file's folder.
#[derive(Clone, Debug)]
pub struct Config {
    pub target: Target,
    /// A URL or a path.
    pub openapi: Option<String>,
    pub out: Option<PathBuf>,
    pub budget: Option<Duration>,
    pub max_requests: Option<u64>,
    pub seed: Option<u64>,
    pub workers: Option<usize>,
    pub fail_on: Option<Severity>,
    pub baseline: Option<PathBuf>,
    pub enable: Vec<String>,
    pub disable: Vec<String>,
    /// Whether to delete what the run created.
    pub cleanup: bool,
    pub crawl: Crawl,
    pub relate: Relate,
    pub accepted: Vec<Accepted>,
    pub warnings: Vec<Warning>,
}

/// Findings that the team has decided to live with. It has an `id`, a `check` or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accepted {
    pub id: Option<String>,
    pub check: Option<String>,
    pub operation: Option<Pattern>,
    pub reason: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            target: Target::default(),
            openapi: None,
            out: None,
            budget: None,
            max_requests: None,
            seed: None,
            workers: None,
            fail_on: None,
            baseline: None,
            enable: Vec::new(),
            disable: Vec::new(),
            cleanup: true,
            crawl: Crawl::default(),
            relate: Relate::default(),
            accepted: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// Reads a file. `env` gives the values of `${VAR}`.
pub fn load(path: &Path, env: &dyn Fn(&str) -> Option<String>) -> Result<Config, ConfigError> {
    let bytes = std::fs::read(path)
        .map_err(|cause| ConfigError::Unreadable { path: path.to_owned(), cause })?;
    parse(&text::decode_file(&bytes), path, env)
}

/// Reads the text of the file at `path`, which names it in messages and anchors its relative paths.
pub fn parse(
    text: &str,
    path: &Path,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Config, ConfigError> {
    let text = text::decode_file(text.as_bytes());
    let schema = schema::strict();
    let (source, table) = source::Source::parse(&text, path, &schema)?;
    let (file, origins) = check::check(&source, &table, &schema, env)?;
    lower::Lower::new(&source, origins, env).config(file)
}
