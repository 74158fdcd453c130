//! The real binary against loopback servers.
#![allow(clippy::unwrap_used)]

mod corpus;
mod errors;
mod exported;
mod hostile;
mod import;
mod isolated;
mod lifecycle;
mod mock;
mod mutate;
mod ownership;
mod practice;
mod record;
mod safety;
mod search;
mod serving;
mod stub;
mod support;
