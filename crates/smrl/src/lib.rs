//! Parses, checks and interprets SMRL, and serves editors.
//!
//! A [`Program`] is loaded from texts: library files, which declare what a [`Host`] offers, and
//! files of relations and functions. This crate knows nothing of HTTP, and only [`lsp`] opens files.

mod check;
mod diagnostic;
mod editor;
mod host;
mod interpret;
pub mod lsp;
mod manual;
mod program;
mod relation;
mod source;
mod symbols;
mod syntax;
mod types;
mod value;

pub use diagnostic::{Diagnostic, Severity};
pub use editor::{Description, NameKind};
pub use host::{AfterFailure, Fault, FaultKind, Host, Limits, Outcome, Reply};
pub use program::Program;
pub use relation::{Annotation, DataUse, Literal, Relation};
pub use source::{Location, Source, Span};
pub use value::{HostObject, Items, Value};
