//! Serves the practice board on loopback.

use std::net::Ipv4Addr;
use std::process::ExitCode;

use clap::Parser;
use practice_board::{FLAWS, Flaws, USERS, serve};
use tokio::net::TcpListener;

/// A single-page practice app with planted flaws, all of them on by default.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The loopback port; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Serve the twin that has no flaws
    #[arg(long, conflicts_with = "flaws")]
    repaired: bool,
    /// Plant only these flaws
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    flaws: Vec<String>,
    /// Print the users, and the flaws that a scan needs nothing else for, separated by tabs
    #[arg(long)]
    list: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = Options::parse();
    if options.list {
        for (name, password, admin) in USERS {
            println!("user\t{name}\t{password}\t{admin}");
        }
        for flaw in FLAWS {
            println!("flaw\t{}\t{}\t{}", flaw.name, flaw.check, flaw.operation);
        }
        return ExitCode::SUCCESS;
    }
    let names: Vec<&str> = options.flaws.iter().map(String::as_str).collect();
    let flaws = match Flaws::only(&names) {
        Ok(_) if names.is_empty() && !options.repaired => Flaws::all(),
        Ok(flaws) => flaws,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    };
    match listen(options.port, flaws).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: port {}: {error}", options.port);
            ExitCode::FAILURE
        }
    }
}

async fn listen(port: u16, flaws: Flaws) -> std::io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    serve(listener, flaws).await
}
