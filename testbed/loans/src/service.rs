//! The three services: how they connect, who uses them, and how to start one.

use std::io;

use tokio::net::TcpListener;

use crate::accounts::Accounts;
use crate::credit::{self, Credit};
use crate::flaws::Flaws;
use crate::loans::Loans;
use crate::web::client::Peer;
use crate::web::server::host;

/// Each user's name and password, and whether the user is a loan officer.
pub const USERS: &[(&str, &str, bool)] = &[
    ("alice", "Walnut-Lantern-5182", false),
    ("bob", "Silver-Orchard-2746", false),
    ("root", "Basalt-Heron-8630", true),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Service {
    /// The front service, which users talk to
    Loans,
    /// Users, passwords and balances
    Accounts,
    /// Scores and decisions
    Credit,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Loans, Self::Accounts, Self::Credit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Loans => "loans",
            Self::Accounts => "accounts",
            Self::Credit => "credit",
        }
    }

    /// The services that this one calls, each with the variable that holds its base URL.
    pub fn upstreams(self) -> &'static [(Service, &'static str)] {
        const ACCOUNTS: (Service, &str) = (Service::Accounts, "ACCOUNTS_URL");
        match self {
            Self::Loans => &[ACCOUNTS, (Self::Credit, "CREDIT_URL")],
            Self::Accounts => &[],
            Self::Credit => &[ACCOUNTS],
        }
    }

    pub(crate) fn find_in(self, upstreams: &[(Service, String)]) -> io::Result<Peer> {
        let given = upstreams.iter().find(|(service, _)| *service == self);
        given.and_then(|(_, url)| Peer::at(url)).ok_or_else(|| {
            let name = self.name();
            let message = format!(
                "{}_URL must be the base URL of `{name}` on loopback, such as http://127.0.0.1:8081",
                name.to_uppercase()
            );
            io::Error::new(io::ErrorKind::InvalidInput, message)
        })
    }
}

/// Serves until the future is dropped. The listener and the base URLs in `upstreams` must be on loopback.
pub async fn serve(
    service: Service,
    listener: TcpListener,
    upstreams: &[(Service, String)],
    flaws: Flaws,
) -> io::Result<()> {
    let accounts = Service::Accounts.find_in(upstreams);
    match service {
        Service::Loans => {
            let credit = Service::Credit.find_in(upstreams)?;
            host(listener, Loans::new(flaws, accounts?, credit)).await
        }
        Service::Accounts => host(listener, Accounts::new(flaws)).await,
        Service::Credit => host(listener, Credit::new(flaws, accounts?)).await,
    }
}

/// A `shakedown.toml` without `url` and `command`. Top-level keys can go before it, and keys of `[app]` after it.
pub fn config(service: Service) -> String {
    let with_sessions = "path = \"/login\"\nlogout = \"POST /logout\"\nsignup = \"POST /signup\"\n";
    let (paths, users) = match service {
        Service::Loans | Service::Accounts => (with_sessions, USERS),
        Service::Credit => {
            ("path = \"/tokens\"\n", &[(credit::CLIENT, credit::PASSWORD, false)][..])
        }
    };
    let mut text =
        format!("timeout = \"2s\"\n\n[login]\nkind = \"json\"\ntoken = \"/access_token\"\n{paths}");
    for (name, password, officer) in users {
        let admin = if *officer { "admin = true\n" } else { "" };
        text += &format!("\n[[users]]\nname = \"{name}\"\npassword = \"{password}\"\n{admin}");
    }
    for (upstream, variable) in service.upstreams() {
        text += &format!("\n[[upstreams]]\nname = \"{}\"\nenv = \"{variable}\"\n", upstream.name());
    }
    text + "\n[app]\nreset = { request = \"POST /_reset\" }\n"
}
