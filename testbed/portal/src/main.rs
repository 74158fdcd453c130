//! Serves the practice portal on loopback.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use practice_portal::{FLAWS, Flaws, Needs, USERS, serve, serve_logging, serve_tls};
use tokio::net::TcpListener;

/// A practice web app with planted flaws, all of them on by default.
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
    /// Append the app's log to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Speak https to clients with a certificate, and write the certificates to this folder
    #[arg(long, value_name = "DIR")]
    tls: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = Options::parse();
    if options.list {
        for (name, password, admin) in USERS {
            println!("user\t{name}\t{password}\t{admin}");
        }
        for flaw in FLAWS.iter().filter(|flaw| flaw.needs == Needs::Nothing) {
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
    match listen(&options, flaws).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: port {}: {error}", options.port);
            ExitCode::FAILURE
        }
    }
}

async fn listen(options: &Options, flaws: Flaws) -> std::io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;
    if let Some(folder) = &options.tls {
        let plain = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (secure_address, plain_address) = (listener.local_addr()?, plain.local_addr()?);
        let serving = serve_tls(listener, plain, flaws, folder, options.log.as_deref())?;
        println!("listening on https://{secure_address} and http://{plain_address}");
        return serving.await;
    }
    println!("listening on http://{}", listener.local_addr()?);
    match &options.log {
        Some(log) => serve_logging(listener, flaws, log).await,
        None => serve(listener, flaws).await,
    }
}
