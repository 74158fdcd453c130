//! `init`.

use crate::cli::{Init, Shared};
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::{output, setup};

pub async fn run(shared: &Shared, init: Init) -> Result<Exit, Error> {
    let user = |text: &String| match text.split_once(':') {
        Some((name, password)) => (name.to_owned(), Some(password.to_owned())),
        None => (text.clone(), None),
    };
    let options = shakedown_init::Options {
        target: init.target,
        url: shared.url.clone(),
        path: shared.config.clone().unwrap_or_else(|| setup::CONFIG_FILE.into()),
        users: init.users.iter().map(user).collect(),
        auth_file: init.auth,
        allow_hosts: shared.allow_hosts.clone(),
        headers: setup::headers(shared)?,
        command: init.app.command,
    };
    let interrupt = Interrupt::watch(None);
    let mut say = |line: &str| output::say(line);
    tokio::select! {
        done = shakedown_init::init(options, &setup::environment, &mut say) => Ok(done.map(|()| Exit::Clean)?),
        () = interrupt.stop.stopped() => Err(Error::Interrupted),
    }
}
