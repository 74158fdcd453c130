//! Small recordings, and the test cases that they give.
#![allow(clippy::unwrap_used)]

mod bindings;
mod secrets;
mod services;
mod sessions;
mod support;
