//! The servers as real clients see them: curl, and plain sockets where the bytes matter.
#![allow(clippy::unwrap_used)]

mod authority;
mod callback;
mod mocks;
mod proxy;
mod support;
