//! Turns the events of a run into terminal output and report files.
//!
//! A [`Reporter`] folds [`Event`](shakedown_model::Event)s into one report, of which the terminal
//! summary and every file are views. Any text in an event may be the target's, so each view makes
//! it inert in the way that its own format needs.

mod baseline;
mod coverage;
mod error;
mod folder;
mod formats;
mod har;
mod past;
mod reader;
mod report;
mod reporter;
mod site;
mod state;
mod sum;
mod terminal;
mod trees;
mod wording;

pub use baseline::{Accepted, Baseline};
pub use error::ReportError;
pub use folder::{INFERRED, scenario_file};
pub use past::{Checkpoint, Past};
pub use reader::{Stored, read_finding, read_run, read_scenario, read_site};
pub use report::ShardRecord;
pub use reporter::{Options, Reporter, Verdict};
