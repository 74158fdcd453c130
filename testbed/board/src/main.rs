//! Serves the practice board on loopback.

use std::process::ExitCode;

use clap::Parser;
use practice_board::{FLAWS, USERS, serve};
use practice_kit::Options;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let listed = FLAWS.iter().map(|flaw| [flaw.name, flaw.check, flaw.operation]);
    Options::parse().run(USERS, listed, serve).await
}
