//! The `shakedown` command.

mod cli;
mod commands;
mod connect;
mod earlier;
mod error;
mod inputs;
mod interrupt;
mod manual;
mod output;
mod recordings;
mod scripts;
mod services;
mod session;
mod setup;
mod shard;
mod upstreams;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::error::{Error, Exit};

// It hands out the block that was freed last, which is still in the CPU's cache. mimalloc works through whole pages.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

#[cfg(not(target_os = "linux"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let started = Instant::now();
    let cli = Cli::parse();
    // One thread runs every scenario: the app under test needs the other cores more.
    let exit = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let exit = runtime.block_on(run(cli, started));
            runtime.shutdown_background();
            exit
        }
        Err(cause) => Err(Error::Runtime(cause)),
    };
    let exit = exit.unwrap_or_else(|error| {
        output::complain(&error);
        error.exit()
    });
    ExitCode::from(exit as u8)
}

async fn run(cli: Cli, started: Instant) -> Result<Exit, Error> {
    let shared = &cli.shared;
    match cli.command {
        Command::Demo(demo) => commands::demo::run(shared, &demo, started).await,
        Command::Init(init) => commands::init::run(shared, init).await,
        Command::Scan(scan) => {
            let config = setup::configure(shared, &scan.app)?;
            commands::scan::run("scan", shared, &scan, config, started).await
        }
        Command::Fuzz(fuzz) => {
            let mut config = setup::configure(shared, &fuzz.app)?;
            config.openapi = fuzz.openapi.or(config.openapi);
            commands::fuzz::run(shared, config, started).await
        }
        Command::Crawl(crawl) => commands::crawl::run(shared, &crawl, started).await,
        Command::Import(import) => commands::import::run(shared, &import).await,
        Command::Record(record) => commands::record::run(shared, &record, started).await,
        Command::Mutate(mutate) => commands::mutate::run(shared, &mutate, started).await,
        Command::Relate(relate) => commands::relate::run(shared, &relate, started).await,
        Command::Replay(replay) => commands::replay::run(shared, &replay).await,
        Command::Export(export) => commands::export::run(shared, &export),
        Command::Mock { file } => commands::mock::run(shared, &file, started).await,
        Command::Merge { folders } => commands::merge::run(shared, &folders),
        Command::Agent(agent) => commands::agent::run(shared, agent),
        Command::List(list) => commands::list::run(shared, list).await,
        Command::Smrl(smrl) => commands::smrl::run(&smrl),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Schema => {
            output::say(shakedown_config::json_schema().trim_end());
            Ok(Exit::Clean)
        }
    }
}
