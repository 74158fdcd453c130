//! The language through its public interface, against a host that only takes notes.
#![allow(clippy::unwrap_used)]

mod diagnostics;
mod editor;
mod evaluation;
mod fuzz;
mod limits;
mod relations;
mod support;
