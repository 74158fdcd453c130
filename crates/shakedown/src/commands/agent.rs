//! `agent jvm`: the flag for an app that Shakedown does not start.

use shakedown_agent::jvm;

use crate::cli::{Agent, Shared};
use crate::error::{Error, Exit};
use crate::{output, setup};

pub fn run(shared: &Shared, Agent::Jvm { port, to }: Agent) -> Result<Exit, Error> {
    let config = setup::configure_without_secrets(shared)?;
    let folder = to.clone().unwrap_or_else(jvm::home);
    output::say(jvm::install(&folder, &config.target.agent, port.get())?);
    let secret = to.map(|_| format!(", with {} set to the secret there", jvm::SECRET_VARIABLE));
    output::note(format_args!(
        "Start the app with this in {}. Then pass --agent {port}{}.",
        jvm::OPTIONS,
        secret.unwrap_or_default()
    ));
    Ok(Exit::Clean)
}
