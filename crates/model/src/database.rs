//! The app's databases, and what a run may do to them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::row::Engine;
use crate::text::{clip, inert};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Database {
    pub engine: Engine,
    pub version: String,
    pub name: String,
    /// A host and a port, or a file.
    pub address: String,
    /// It ends with the app's process.
    pub memory: bool,
}

/// What the user allows.
#[derive(Clone, Debug, Default)]
pub struct Permit {
    /// The databases that may be filled and reset, beside those in memory: `NAME` or `ADDRESS/NAME`.
    pub writable: Vec<String>,
    /// What to do with the snapshot of a run that was killed.
    pub snapshot: Option<Leftover>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leftover {
    Restore,
    Discard,
}

/// What a run saw of a database, and did to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    #[serde(flatten)]
    pub database: Database,
    pub writable: bool,
    /// Statements that differ in more than their values.
    pub statements: usize,
    pub unparsed: usize,
    /// Those that looked for rows, and never found any.
    pub unmatched: usize,
    pub inserted: u64,
    pub refused: u64,
    pub resets: u64,
}

impl Permit {
    pub fn allows(&self, database: &Database) -> bool {
        let is_named = || self.writable.iter().any(|own| database.is_named(own));
        database.engine != Engine::Other && (database.memory || is_named())
    }
}

impl Database {
    pub fn is_named(&self, entry: &str) -> bool {
        entry == self.name || entry == format!("{}/{}", self.address, self.name)
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} database `{}`", self.engine.name(), inert(&clip(&self.name, 80)))
    }
}
