//! Tests of the practice market over real connections.

mod client;
mod contract;
mod flaws;
mod program;
mod twin;
