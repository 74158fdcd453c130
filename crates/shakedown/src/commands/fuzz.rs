//! `fuzz`: finds the document, and gives it to the search.

use std::rc::Rc;
use std::time::Instant;

use shakedown_config::Config;
use shakedown_fuzz::{Budget, Settings, selected};
use shakedown_model::event::RunInfo;
use shakedown_model::{Event, Events, Place, Warning};
use shakedown_oracle::Engine;
use shakedown_runner::Runner;

use crate::cli::Shared;
use crate::connect::{self, Document};
use crate::error::{Error, Exit};
use crate::session::Session;
use crate::setup;

/// `command` is the subcommand's name, for the report.
pub async fn run(
    command: &str,
    shared: &Shared,
    config: Config,
    started: Instant,
) -> Result<Exit, Error> {
    let checks = setup::selection(&config, shared)?.checks.of(Engine::Fuzz);
    let session = Session::new(command, shared, &config, started);
    let settings = Settings {
        seed: session.seed,
        workers: session.workers,
        budget: Budget { started, time: session.time, requests: config.max_requests },
        checks,
        cleanup: config.cleanup,
    };
    let local = connect::check_file(config.openapi.as_deref()).await?;
    let test = async |runner: &Runner, events: &Events| {
        let mut target = config.target.clone();
        let document = connect::document(runner, config.openapi.as_deref(), local).await?;
        let (location, api) = (connect::shown(&document.location), &document.api);
        if api.operations.is_empty() {
            return Err(Error::NoOperations(location));
        }
        if selected(api, &target.filter).next().is_none() {
            return Err(Error::NoneSelected(api.operations.len()));
        }
        connect::prepare(runner, &target, &document).await?;
        target.access = runner.access();
        announce(&session, runner, &document, &settings, events);
        let engine =
            shakedown_fuzz::fuzz(runner, Rc::new(document.api), &target, &settings, events);
        session.drive(runner, events, engine).await
    };
    session.conduct(test).await
}

fn announce(
    session: &Session<'_>,
    runner: &Runner,
    document: &Document,
    settings: &Settings,
    events: &Events,
) {
    let shown = |place: &Place| Place { file: connect::shown(&place.file), ..place.clone() };
    for warning in &document.warnings {
        let message = runner.redactor().text(&warning.message);
        events.send(Event::Warning(Warning { message, place: warning.place.as_ref().map(shown) }));
    }
    let operations = selected(&document.api, &session.config.target.filter);
    events.send(Event::Started(Box::new(RunInfo {
        title: document.api.title.clone(),
        document: Some(connect::shown(&document.location)),
        operations: operations
            .map(|operation| (operation.name(), shown(&operation.place)))
            .collect(),
        ..session.info(runner, &settings.checks)
    })));
}
