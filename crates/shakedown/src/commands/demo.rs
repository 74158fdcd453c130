//! `demo`: an ordinary scan of a practice app, which this binary serves from a child process.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::{Duration, Instant};

use practice_market as market;
use practice_portal as portal;
use shakedown_config::Config;
use shakedown_model::Access;
use tokio::net::TcpListener;

use crate::cli::{App, Demo, PracticeApp, Scan, Shared};
use crate::error::{Error, Exit};
use crate::{output, setup};

pub const COMMAND: &str = "demo";
const BUDGET: Duration = Duration::from_secs(30);

pub async fn run(shared: &Shared, demo: &Demo, started: Instant) -> Result<Exit, Error> {
    if let Some(port) = demo.serve {
        return serve(demo, port).await.map(|()| Exit::Clean).map_err(Error::Demo);
    }
    let mut config = configure(shared, demo.app, demo.repaired)?;
    config.budget = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
    let flaws = match demo.app {
        PracticeApp::Portal => {
            portal::FLAWS.iter().filter(|flaw| flaw.needs == portal::Needs::Nothing).count()
        }
        PracticeApp::Market => market::FLAWS.len(),
    };
    output::note(if demo.repaired {
        "Testing the repaired practice app, which should draw no finding.".to_owned()
    } else {
        format!("Testing the practice app, which has {flaws} planted flaws.")
    });
    let exit = super::scan::run(COMMAND, shared, &Scan::default(), config, started).await?;
    output::note("To test your own app, start with `shakedown init URL`.");
    Ok(exit)
}

async fn serve(demo: &Demo, port: u16) -> std::io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    output::note(format_args!("The practice app is at http://{}", listener.local_addr()?));
    match (demo.app, demo.repaired) {
        (PracticeApp::Portal, true) => portal::serve(listener, portal::Flaws::none()).await,
        (PracticeApp::Portal, false) => portal::serve(listener, portal::Flaws::all()).await,
        (PracticeApp::Market, true) => market::serve(listener, market::Flaws::none()).await,
        (PracticeApp::Market, false) => market::serve(listener, market::Flaws::all()).await,
    }
}

/// The app that a stored demo ran against: only the portal logs in by a form.
pub fn app_of(access: &Access) -> PracticeApp {
    let is_form =
        access.login.as_ref().is_some_and(|login| login.kind == shakedown_model::LoginKind::Form);
    if is_form { PracticeApp::Portal } else { PracticeApp::Market }
}

/// The practice app's configuration under the user's flags. It always names the app's own port.
pub fn configure(shared: &Shared, app: PracticeApp, repaired: bool) -> Result<Config, Error> {
    let url = "http://127.0.0.1:{port}";
    let (name, text) = match app {
        PracticeApp::Portal => ("portal", portal::config(url)),
        PracticeApp::Market => ("market", market::config(url)),
    };
    let own = shakedown_config::parse(&text, Path::new(setup::CONFIG_FILE), &|_| None)?;
    let program = std::env::current_exe().map_err(Error::Demo)?.to_string_lossy().into_owned();
    let mut command =
        [&program, COMMAND, "--app", name, "--serve", "{port}"].map(String::from).to_vec();
    command.extend(repaired.then(|| "--repaired".into()));
    let url = own.target.url.clone();
    let mut config = setup::overlay(own, shared, &App { command })?;
    config.target.url = url;
    Ok(config)
}
