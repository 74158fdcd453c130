//! The messages as they are on the wire. Numbers of targets are the sending process's own.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use shakedown_model::database::Database;
use shakedown_model::sensed::{Checked, Hint, Lookup, Parsed, Thrown};

pub const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Request<'a> {
    Hello {
        protocol: u32,
        secret: &'a str,
        without: Vec<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        mocks: Option<&'a Value>,
    },
    Take {
        key: u32,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        all: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        watch: Option<&'a [String]>,
    },
    Halt,
    Schema {
        db: usize,
    },
    Run {
        db: usize,
        statements: &'a RawValue,
    },
}

#[derive(Deserialize)]
pub struct Results<T> {
    pub error: Option<String>,
    #[serde(default = "Vec::new")]
    pub results: Vec<T>,
}

#[derive(Deserialize)]
pub struct Connected {
    #[serde(default)]
    pub id: usize,
    #[serde(flatten)]
    pub database: Database,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Statement {
    pub db: usize,
    pub id: Option<u64>,
    pub text: Option<String>,
    pub values: Vec<Value>,
    pub rows: Option<i64>,
    pub failed: bool,
    pub line: Option<i64>,
    pub mapped: Option<String>,
}

/// What every version of the protocol says first.
#[derive(Deserialize)]
pub struct Greeting {
    pub protocol: Option<u32>,
    pub error: Option<String>,
}

/// The answer to any request.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub error: Option<String>,
    pub runtime: String,
    pub packages: Vec<String>,
    pub units: Vec<Unit>,
    pub startup: Vec<usize>,
    pub covered: Vec<usize>,
    pub near: Vec<Near>,
    pub last: Option<usize>,
    pub thrown: Option<Thrown>,
    pub hints: Vec<Hint>,
    pub checked: Vec<Checked>,
    pub read: Vec<(Lookup, String)>,
    pub parsed: Vec<Parsed>,
    pub busy: bool,
    pub exhausted: bool,
    pub skipped: Vec<Skipped>,
    pub databases: Vec<Connected>,
    pub statements: Vec<Statement>,
    pub overflow: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Unit {
    pub name: String,
    pub file: String,
    pub first: usize,
    pub targets: Vec<Target>,
}

/// A kind, a line, a group and a label.
#[derive(Deserialize)]
pub struct Target(pub Kind, pub i64, #[serde(default)] pub i64, #[serde(default)] pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Line,
    Branch,
    /// It guides the search, and is in no report.
    #[serde(other)]
    Other,
}

/// A target, its score, what the code had and what it wanted.
#[derive(Deserialize)]
pub struct Near(pub usize, pub f64, #[serde(default)] pub Value, #[serde(default)] pub Value);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}
