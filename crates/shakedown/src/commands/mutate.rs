//! `mutate`: gathers the test cases of one service, and gives them to the operators.

use std::rc::Rc;
use std::time::Instant;

use shakedown_model::event::RunInfo;
use shakedown_model::{Events, Stub};
use shakedown_mutate::{Selection, Settings, Strategy};
use shakedown_runner::Runner;

use crate::cli::{Mutate, Shared};
use crate::error::{Error, Exit};
use crate::inputs::Input;
use crate::session::Session;
use crate::{services, setup};

const COMMAND: &str = "mutate";

pub async fn run(shared: &Shared, mutate: &Mutate, started: Instant) -> Result<Exit, Error> {
    let mut config = setup::configure(shared, &mutate.app)?;
    let selection = setup::selection(&config, shared)?;
    let (input, api) =
        Input::gather(COMMAND, &mutate.files, mutate.service.as_deref(), &mut config).await?;
    let session = Session::new(COMMAND, shared, &config, started)?;
    let login_stubs = services::login_stubs(input.scenarios.iter());
    let mut settings = settings(&session, selection, mutate.strategy, login_stubs);
    let test = async |runner: &Runner, events: &Events| {
        runner.default_base_path(&input.base_path);
        runner.set_standing_stubs(settings.login_stubs.clone());
        runner.prepare(&[]).await?;
        let info = RunInfo { title: api.title.clone(), ..session.info(runner, &settings.checks()) };
        settings.work = input.announce(input.deal(info), &config, runner, events)?.work;
        let engine =
            shakedown_mutate::mutate(runner, Rc::new(api), input.scenarios, &settings, events);
        session.drive(runner, events, engine).await
    };
    session.conduct(test).await
}

/// For the whole of a session's budget.
pub fn settings(
    session: &Session<'_>,
    selection: Selection,
    strategy: Strategy,
    login_stubs: Vec<Stub>,
) -> Settings {
    Settings {
        seed: session.seed,
        workers: session.workers,
        deadline: session.deadline(),
        max_requests: session.config.max_requests,
        strategy,
        selection,
        filter: session.config.target.filter.clone(),
        login_stubs,
        noise: Default::default(),
        work: session.work.clone(),
        known: session.known().map(|own| own.id.clone()).collect(),
        explains_cases: true,
        cleanup: session.config.cleanup,
    }
}
