//! `demo`: an ordinary run against the practice app, which this binary serves from a child process.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::{Duration, Instant};

use practice_market::{FLAWS, Flaws};
use shakedown_config::Config;
use tokio::net::TcpListener;

use crate::cli::{App, Demo, Shared};
use crate::error::{Error, Exit};
use crate::{output, setup};

pub const COMMAND: &str = "demo";
const BUDGET: Duration = Duration::from_secs(30);

pub async fn run(shared: &Shared, demo: &Demo, started: Instant) -> Result<Exit, Error> {
    if let Some(port) = demo.serve {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(Error::Demo)?;
        output::note(format_args!(
            "The practice app is at http://{}",
            listener.local_addr().map_err(Error::Demo)?
        ));
        let flaws = if demo.repaired { Flaws::none() } else { Flaws::all() };
        return practice_market::serve(listener, flaws)
            .await
            .map(|()| Exit::Clean)
            .map_err(Error::Demo);
    }
    let mut config = configure(shared, demo.repaired)?;
    config.budget = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
    output::note(if demo.repaired {
        "Testing the repaired practice app, which should draw no finding.".to_owned()
    } else {
        format!("Testing the practice app, which has {} planted flaws.", FLAWS.len())
    });
    let exit = super::fuzz::run(COMMAND, shared, config, started).await?;
    output::note("To test your own API, start with `shakedown init URL`.");
    Ok(exit)
}

/// The practice app's configuration under the user's flags. It always names the app's own port.
pub fn configure(shared: &Shared, repaired: bool) -> Result<Config, Error> {
    let text = practice_market::config("http://127.0.0.1:{port}");
    let own = shakedown_config::parse(&text, Path::new(setup::CONFIG_FILE), &|_| None)?;
    let program = std::env::current_exe().map_err(Error::Demo)?.to_string_lossy().into_owned();
    let mut command = vec![program, COMMAND.into(), "--serve".into(), "{port}".into()];
    command.extend(repaired.then(|| "--repaired".into()));
    let url = own.target.url.clone();
    let mut config = setup::overlay(own, shared, &App { command })?;
    config.target.url = url;
    Ok(config)
}
