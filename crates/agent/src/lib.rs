//! Talks to the agent inside an app, and keeps the map of that app's code. `docs/agent-protocol.md` has the protocol.
//!
//! A [`Connection`] serves one process. It turns that process's numbers for its targets into those of the
//! [`Atlas`], which all instances and restarts of one run share.

mod atlas;
mod connection;
mod error;
pub mod jvm;
mod protocol;

pub use atlas::Atlas;
pub use connection::{Ask, Connection, Reading};
pub use error::AgentError;
