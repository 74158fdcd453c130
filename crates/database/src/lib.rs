//! What Shakedown knows of an app's databases. Nothing here does I/O: the runner carries the [`Command`]s.
//!
//! A [`Survey`] holds one database's [`Catalog`] and a sample of its rows. It tells the [`Meaning`] of a statement:
//! what it may have written, and the patterns of rows that would match it. SQL and MongoDB filters lower to the
//! same patterns, so `distance` and `rows` serve both. `restore` reads a [`State`], and plans the way back to it.

mod catalog;
mod cell;
mod command;
mod distance;
mod effect;
mod mongo;
mod pattern;
pub mod restore;
mod rows;
mod sql;
mod survey;

pub use catalog::{Catalog, Table};
pub use command::{Command, Record, Reply};
pub use effect::{Effect, Write};
pub use restore::State;
pub use rows::{Cell, Fed, Feeder};
pub use survey::{Meaning, SAMPLE, Survey};
