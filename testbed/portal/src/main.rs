//! Serves the practice portal on loopback.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use practice_portal::{FLAWS, Flaws, Needs, USERS, serve, serve_logging, serve_tls};
use tokio::net::TcpListener;

/// A practice web app with planted flaws, all of them on by default.
#[derive(Parser)]
#[command(name = "practice-portal", version)]
struct Portal {
    #[command(flatten)]
    common: practice_kit::Options,
    /// Append the app's log to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Speak https to clients with a certificate, and write the certificates to this folder
    #[arg(long, value_name = "DIR")]
    tls: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let portal = Portal::parse();
    let listed = FLAWS.iter().filter(|flaw| flaw.needs == Needs::Nothing);
    let listed = listed.map(|flaw| [flaw.name, flaw.check, flaw.operation]);
    portal
        .common
        .run(USERS, listed, async |listener, flaws| portal.serve(listener, flaws).await)
        .await
}

impl Portal {
    async fn serve(&self, listener: TcpListener, flaws: Flaws) -> std::io::Result<()> {
        match (&self.tls, self.log.as_deref()) {
            (Some(folder), log) => {
                let plain = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
                println!("that port speaks https; plain http is on {}", plain.local_addr()?);
                serve_tls(listener, plain, flaws, folder, log)?.await
            }
            (None, Some(log)) => serve_logging(listener, flaws, log).await,
            (None, None) => serve(listener, flaws).await,
        }
    }
}
