//! The plain data that every other part of Shakedown shares. Nothing here does I/O.
//!
//! A [`Scenario`] is a list of steps; the runner turns it into a [`Trace`]; a [`Finding`] holds
//! scenarios and the [`Assertion`]s that prove a flaw; [`Event`]s carry all of it to the reports.

pub mod access;
pub mod api;
pub mod assertion;
pub mod coverage;
pub mod database;
pub mod event;
pub mod filter;
pub mod finding;
pub mod gesture;
pub mod hello;
pub mod heuristic;
pub mod html;
pub mod iots;
pub mod media;
pub mod pointer;
pub mod recording;
pub mod request;
pub mod route;
pub mod row;
pub mod scenario;
pub mod sensed;
pub mod site;
pub mod statement;
pub mod stored;
pub mod stub;
pub mod target;
pub mod text;
pub mod trace;
pub mod watch;
pub mod wire;
pub mod work;

pub use access::{Access, Login, LoginKind, Secret, User};
pub use api::{Api, Operation};
pub use assertion::{Assertion, Fact, JsonFact, JsonType};
pub use event::{Event, Events, Place, Warning};
pub use finding::{Finding, Role, Run, Severity};
pub use heuristic::Heuristic;
pub use request::{Body, Content, Param, Part, Request, Slot};
pub use row::Row;
pub use scenario::{
    Account, Action, Binding, Channel, Credentials, Extract, Forgery, Fresh, Label, Scenario,
    Source, Step,
};
pub use stub::{Fault, Reply, Stub, Upstream, UpstreamCall};
pub use target::Target;
pub use trace::{Exchange, Failure, Outcome, Response, Skip, StepTrace, Trace};
pub use watch::{Credential, HeldCookie, Watch};
pub use work::{Shard, Work};

/// For `skip_serializing_if`: stored files leave out what has its default value.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
