//! The command line.

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use clap::Parser;
use tokio::net::TcpListener;

use crate::{Flaws, Service, serve};

/// One of three practice services, with all of its planted flaws on by default.
///
/// `loans` finds the others through ACCOUNTS_URL and CREDIT_URL, and `credit` through ACCOUNTS_URL.
#[derive(Parser)]
#[command(name = "practice-loans", version)]
struct Options {
    service: Service,
    /// The loopback port; 0 takes a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Serve the repaired twin
    #[arg(long, conflicts_with = "flaws")]
    repaired: bool,
    /// Switch on these flaws and no others
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    flaws: Option<Vec<String>>,
}

/// The whole program. `arguments` begin with the program's name. It starts a runtime, so call it outside of one.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let options = match Options::try_parse_from(arguments) {
        Ok(options) => options,
        Err(error) => {
            // With the output closed, there is nobody left to tell.
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    let Err(error) = run(&options) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(if error.kind() == io::ErrorKind::InvalidInput { 2 } else { 1 })
}

fn run(options: &Options) -> io::Result<()> {
    let flaws = match &options.flaws {
        Some(names) => Flaws::only(&names.iter().map(String::as_str).collect::<Vec<_>>())
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?,
        None if options.repaired => Flaws::none(),
        None => Flaws::all(),
    };
    let mut upstreams = Vec::new();
    for &(upstream, variable) in options.service.upstreams() {
        upstreams.extend(std::env::var(variable).map(|url| (upstream, url)));
        // Checked here as well as in `serve`, so that a service that cannot run never says that it listens.
        upstream.find_in(&upstreams)?;
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let port = options.port;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(|error| io::Error::new(error.kind(), format!("port {port}: {error}")))?;
        println!("listening on http://{}", listener.local_addr()?);
        serve(options.service, listener, &upstreams, flaws).await
    })
}
