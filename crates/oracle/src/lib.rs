//! Decides what is a finding.
//!
//! The [`Inspector`] reads a trace and names its symptoms, without I/O. The [`Ledger`] merges them by
//! cause and queues suspects. The [`Lab`] replays each suspect, shrinks it and runs its control, and only
//! then makes a finding of it.

mod catalogue;
mod claim;
mod confirm;
mod contract;
mod control;
mod inspect;
mod judge;
mod ledger;
mod likeness;
mod logins;
pub mod page;
pub mod probe;
mod replay;
mod replies;
mod rows;
mod shrink;
mod signature;
mod stack_trace;

pub use catalogue::{About, Check, Checks, Definition, Engine, UnknownCheck};
pub use claim::Claim;
pub use confirm::{Confirmation, Lab, Suspect, may_lean_on_state};
pub use inspect::{Inspector, Invalid, Symptom, means_waiting};
pub use judge::{Judge, lacks_stub};
pub use ledger::Ledger;
pub use likeness::{stable_facts, structure};
pub use replay::{Replayed, replay};
pub use signature::{message, template};
