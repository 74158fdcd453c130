//! `relate`: gathers the source inputs of one service, and gives them to the relations.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use shakedown_model::event::RunInfo;
use shakedown_model::{Event, Events};
use shakedown_mutate::Selection;
use shakedown_oracle::{Check, Engine};
use shakedown_relate::{Catalogue, Options, Settings, Sources};
use shakedown_runner::Runner;

use crate::cli::{Relate, Shared};
use crate::error::{Error, Exit};
use crate::inputs::Input;
use crate::session::Session;
use crate::{services, setup};

const COMMAND: &str = "relate";

pub async fn run(shared: &Shared, relate: &Relate, started: Instant) -> Result<Exit, Error> {
    let mut config = setup::configure(shared, &relate.app)?;
    config.relate.relations.extend(relate.relations.iter().cloned());
    let (catalogue, selection) = setup::catalogue_and_selection(&config, shared)?;
    let (input, api) =
        Input::gather(COMMAND, &relate.files, relate.service.as_deref(), &mut config).await?;
    let site = input.site()?;
    let session = Session::new(COMMAND, shared, &config, started)?;
    let login_stubs = services::login_stubs(input.scenarios.iter());
    let mut settings = Settings { login_stubs, ..settings(&session, &catalogue, &selection) };
    let test = async |runner: &Runner, events: &Events| {
        runner.default_base_path(&input.base_path);
        runner.set_standing_stubs(settings.login_stubs.clone());
        runner.prepare(&[]).await?;
        let info = RunInfo { title: api.title.clone(), ..session.info(runner, &settings.checks) };
        settings.options.work = input.announce(input.deal(info), &config, runner, events)?.work;
        site.iter().for_each(|site| events.send(Event::Site(site.clone().into())));
        let sources = Sources { scenarios: input.scenarios, site };
        let engine =
            shakedown_relate::relate(runner, Rc::new(api), sources, &catalogue, &settings, events);
        session.drive(runner, events, engine).await
    };
    session.conduct(test).await
}

/// For the whole of a session's budget.
pub fn settings(session: &Session<'_>, catalogue: &Catalogue, selection: &Selection) -> Settings {
    let config = session.config;
    let relations: HashSet<String> = selection.relations().map(str::to_owned).collect();
    let on = catalogue.entries().iter().filter(|entry| relations.contains(entry.name()));
    let theirs: Vec<Check> = on.map(|entry| entry.check).collect();
    let mut checks = selection.checks.of(Engine::Relate).of(Engine::Mutate);
    checks.switch(&[], &theirs);
    Settings {
        seed: session.seed,
        workers: session.workers,
        deadline: session.deadline(),
        max_requests: config.max_requests,
        checks,
        relations,
        known: session.known().map(|own| own.id.clone()).collect(),
        login_stubs: Vec::new(),
        cleanup: config.cleanup,
        options: Options {
            target: config.target.clone(),
            work: session.work.clone(),
            error_pattern: config.relate.error_pattern.clone(),
            lists: config.relate.lists.clone(),
            case_timeout: config.relate.case_timeout,
        },
    }
}
