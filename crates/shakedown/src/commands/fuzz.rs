//! `fuzz`: finds the document, and gives it to the search.

use std::rc::Rc;
use std::time::Instant;

use shakedown_config::Config;
use shakedown_fuzz::{Budget, Known, Settings, selected};
use shakedown_model::event::RunInfo;
use shakedown_model::{Event, Events, Place, Warning};
use shakedown_mutate::Selection;
use shakedown_oracle::{Check, Checks, Engine};
use shakedown_runner::Runner;

use crate::cli::Shared;
use crate::connect::{self, Document};
use crate::error::{Error, Exit};
use crate::session::Session;
use crate::{setup, upstreams};

pub async fn run(shared: &Shared, config: Config, started: Instant) -> Result<Exit, Error> {
    let selection = setup::selection(&config, shared)?;
    let session = Session::new("fuzz", shared, &config, started)?;
    let mut settings = settings(&session, &selection)?;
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
        add_inner_checks(&mut settings, &selection.checks, runner);
        settings.upstreams = upstreams::known(runner, &config, &[]).await?;
        settings.copies = connect::copies(runner, &target, events).await?;
        let info = describe(&session, runner, &document, &settings.checks, events);
        settings.work = info.work.clone();
        events.send(Event::Started(Box::new(info)));
        let engine =
            shakedown_fuzz::fuzz(runner, Rc::new(document.api), &target, &settings, events);
        session.drive(runner, events, engine).await
    };
    session.conduct(test).await
}

/// For the whole of a session's budget.
pub fn settings(session: &Session<'_>, selection: &Selection) -> Result<Settings, Error> {
    let Session { started, time, config, .. } = *session;
    Ok(Settings {
        seed: session.seed,
        workers: session.workers,
        budget: Budget { started, time, requests: config.max_requests },
        checks: selection.checks.of(Engine::Fuzz),
        cleanup: config.cleanup,
        copies: Vec::new(),
        upstreams: Known::default(),
        work: session.work.clone(),
        inherited: session.inherited()?,
        known: session.known().cloned().collect(),
    })
}

/// Adds the checks that the search can run only with an agent, or with mocks.
pub fn add_inner_checks(settings: &mut Settings, selected: &Checks, runner: &Runner) {
    let mut inner = Vec::from_iter(runner.sees_databases().then_some(Check::SqlInjection));
    if runner.has_mocks() {
        inner.extend([
            Check::SqlInjection,
            Check::ScriptInjection,
            Check::FailOpen,
            Check::ChosenHost,
        ]);
    }
    inner.retain(|check| selected.has(*check));
    settings.checks.switch(&[], &inner);
}

/// Sends the document's warnings, and gives what there is to announce of a run over it.
pub fn describe(
    session: &Session<'_>,
    runner: &Runner,
    document: &Document,
    checks: &Checks,
    events: &Events,
) -> RunInfo {
    let shown = |place: &Place| Place { file: connect::shown(&place.file), ..place.clone() };
    for warning in &document.warnings {
        let message = runner.redactor().text(&warning.message);
        events.send(Event::Warning(Warning { message, place: warning.place.as_ref().map(shown) }));
    }
    let operations = selected(&document.api, &session.config.target.filter);
    RunInfo {
        title: document.api.title.clone(),
        document: Some(connect::shown(&document.location)),
        operations: operations
            .map(|operation| (operation.name(), shown(&operation.place)))
            .collect(),
        ..session.info(runner, checks)
    }
    .dealt()
}
