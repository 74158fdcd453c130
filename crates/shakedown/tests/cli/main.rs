//! The real binary against loopback servers.
#![allow(clippy::unwrap_used)]

mod corpus;
mod errors;
mod exported;
mod hostile;
mod lifecycle;
mod mock;
mod practice;
mod safety;
mod search;
mod serving;
mod stub;
mod support;
