//! Search-based fuzzing of an API from its description.
//!
//! [`search::Search`] is plain state that proposes tests and learns from their traces; [`engine`] is the only
//! part that waits on the runner and the clock.

mod accounts;
mod archive;
mod budget;
mod build;
mod chance;
mod complaint;
mod conclusion;
mod diagnosis;
mod edges;
mod engine;
mod experience;
mod fairness;
mod genome;
mod guide;
mod invalid;
mod lift;
mod litter;
mod names;
mod novelty;
mod outside;
mod pool;
mod probation;
mod probes;
mod repair;
mod resources;
mod restraint;
mod sample;
mod search;
mod settings;
mod sources;
mod suite;
mod surface;
mod targets;
mod vary;

pub use budget::Budget;
pub use engine::{Interlude, fuzz, fuzz_around};
pub use outside::Known;
pub use settings::Settings;
pub use surface::selected;
