//! Tests of the practice loan services over real connections.

#![expect(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod flaws;
mod program;
mod stack;
mod twin;
