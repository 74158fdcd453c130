//! Three practice services that approve loans, with planted security flaws and repaired twins.
//!
//! The flaws are contained: no service reads a real file or runs a command, and every connection stays on loopback.
//! The services share no code with Shakedown, so that a mistake in the tester cannot hide behind the same one here.

mod accounts;
mod credit;
mod flaws;
mod honest;
mod loans;
mod program;
mod service;
mod web;

pub use flaws::{FLAWS, Flaws, Planted};
pub use honest::honest_use;
pub use program::main;
pub use service::{Service, USERS, config, serve};
