//! Serves the practice market on loopback.

use std::process::ExitCode;

use clap::Parser;
use practice_kit::Options;
use practice_market::{FLAWS, USERS, serve};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Only a run that starts the app can restart it.
    let listed = FLAWS.iter().filter(|flaw| flaw.check != "app-died");
    Options::parse().run(USERS, listed.map(|own| [own.name, own.check, own.operation]), serve).await
}
