//! The command line of a practice app.

use std::io;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use tokio::net::TcpListener;

use crate::{Flaw, Flaws, User};

/// A practice app with planted flaws, all of them on by default.
#[derive(clap::Parser)]
#[command(version)]
pub struct Options {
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

impl Options {
    /// `listed` has the name, check and operation of each flaw for `--list`.
    pub async fn run<F: Flaw>(
        &self,
        users: &[User],
        listed: impl Iterator<Item = [&'static str; 3]>,
        serve: impl AsyncFnOnce(TcpListener, Flaws<F>) -> io::Result<()>,
    ) -> ExitCode {
        if self.list {
            for (name, password, admin) in users {
                println!("user\t{name}\t{password}\t{admin}");
            }
            listed.for_each(|flaw| println!("flaw\t{}", flaw.join("\t")));
            return ExitCode::SUCCESS;
        }
        let names: Vec<&str> = self.flaws.iter().map(String::as_str).collect();
        let flaws = match Flaws::only(&names) {
            Ok(_) if names.is_empty() && !self.repaired => Flaws::all(),
            Ok(flaws) => flaws,
            Err(error) => {
                eprintln!("error: {error}");
                return ExitCode::from(2);
            }
        };
        let serving = async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await?;
            println!("listening on http://{}", listener.local_addr()?);
            serve(listener, flaws).await
        };
        match serving.await {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: port {}: {error}", self.port);
                ExitCode::FAILURE
            }
        }
    }
}
