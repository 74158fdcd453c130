//! Runs metamorphic relations over source inputs.
//!
//! `sources` turns scenarios into calls, which `world` holds. `schedule` picks the next case of some relation
//! of the [`Catalogue`], and `engine` has the interpreter run it against the `host`. The natives are in
//! `vocabulary`, `primitives` and `published`. A failed assertion becomes a claim, which the oracle confirms.

mod answer;
mod call;
mod catalogue;
mod engine;
mod footprint;
mod host;
mod litter;
mod needs;
mod parameter;
mod primitives;
mod published;
mod roles;
mod schedule;
mod settings;
mod sources;
mod views;
mod vocabulary;
mod world;

pub use catalogue::{Catalogue, CatalogueError, Entry, annotation_errors, builtin_sources};
pub use engine::relate;
pub use settings::{Options, Settings, Sources};
