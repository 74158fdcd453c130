//! The reporter through its public interface: events in, files and terminal text out.

// Clippy allows `unwrap` in tests, but does not count their helpers among them.
#![allow(clippy::unwrap_used)]

mod baseline;
mod browser;
mod ci_formats;
mod files;
mod formats;
mod har;
mod hostile;
mod recorded;
mod site;
mod support;
mod terminal;
