//! `scan`: every engine that applies, inside one budget and into one report.

mod align;
pub mod collate;
mod pipeline;
mod shares;
mod subject;

use std::time::Instant;

use shakedown_config::Config;
use shakedown_model::event::RunInfo;
use shakedown_model::{Event, Events};
use shakedown_mutate::Strategy;
use shakedown_oracle::Checks;
use shakedown_runner::Runner;

use self::collate::Collator;
use self::pipeline::{Engines, Pipeline};
use self::subject::{Aim, Subject};
use super::{crawl, fuzz, mutate, relate};
use crate::cli::{Scan, Shared};
use crate::error::{Error, Exit};
use crate::inputs::Input;
use crate::session::Session;
use crate::{connect, services, setup};

const WITHOUT_USERS: &str = "no users are configured, so only what a visitor reaches is tested; two [[users]] would \
add all that is behind the login and the checks of sessions, tokens and access to another's objects, and an admin \
the checks of roles";

/// `command` is the subcommand's name, for the report.
pub async fn run(
    command: &str,
    shared: &Shared,
    scan: &Scan,
    mut config: Config,
    started: Instant,
) -> Result<Exit, Error> {
    config.crawl.browser = scan.browser.clone().or(config.crawl.browser);
    config.relate.relations.extend(scan.relations.iter().cloned());
    let (catalogue, selection) = setup::catalogue_and_selection(&config, shared)?;
    let aim = Aim::take(&mut config, scan.target.as_deref()).await?;
    let recorded = match &scan.recordings[..] {
        [] => None,
        files => Some(Input::gather(command, files, scan.service.as_deref(), &mut config).await?.0),
    };
    config.openapi = aim.entrance();

    let session = Session::new(command, shared, &config, started)?;
    let login_stubs = services::login_stubs(recorded.iter().flat_map(|input| &input.scenarios));
    let selected = selection.checks.clone();
    let mut engines = Engines {
        crawl: crawl::settings(&session, &selection)?,
        fuzz: fuzz::settings(&session, &selection)?,
        relate: relate::settings(&session, &catalogue, &selection),
        mutate: mutate::settings(&session, selection, Strategy::OncePerEvent, login_stubs.clone()),
        catalogue,
    };
    engines.relate.login_stubs.clone_from(&login_stubs);
    engines.mutate.explains_cases = recorded.is_some();

    let mut met_nothing = None;
    let test = async |runner: &Runner, events: &Events| {
        recorded.iter().for_each(|input| runner.default_base_path(&input.base_path));
        runner.set_standing_stubs(login_stubs);
        let subject = aim.examine(runner, &config).await?;
        fuzz::add_inner_checks(&mut engines.fuzz, &selected, runner);
        let given = recorded.as_ref().map_or(&[][..], |input| &input.scenarios);
        engines.fuzz.upstreams = crate::upstreams::known(runner, &config, given).await?;
        let mut info = announce(&session, runner, &subject, &checks(&engines, &subject), events);
        if let Some(input) = &recorded {
            info = input.announce(info, &config, runner, events)?;
        }
        let Subject { document, start } = subject;
        engines.assign(&info.work);
        let (collator, mut target) =
            (Collator::knowing(session.known().cloned()), config.target.clone());
        target.access = runner.access();
        if document.is_some() {
            engines.fuzz.copies = connect::copies(runner, &target, events).await?;
        }
        let (budget, collated) = (engines.fuzz.budget, collator.events(events));
        let pipeline = Pipeline { runner, target, budget, collator, events: collated, info };
        let recorded = recorded.map(|input| input.scenarios).unwrap_or_default();
        let mut has_met = false;
        let engine = async {
            has_met = pipeline.run(engines, document.map(|own| own.api), start, recorded).await;
        };
        let status = session.drive(runner, events, engine).await?;
        met_nothing = (!has_met).then(|| runner.url());
        Ok(status)
    };
    match (session.conduct(test).await?, met_nothing) {
        (Exit::Clean, Some(url)) => Err(Error::NothingAt(url)),
        (exit, _) => Ok(exit),
    }
}

/// Those that the engines which will run look for.
fn checks(engines: &Engines, subject: &Subject) -> Checks {
    let mut checks = engines.relate.checks.clone();
    let fuzz = subject.document.as_ref().map(|_| engines.fuzz.checks.clone());
    for theirs in fuzz.into_iter().chain([engines.mutate.checks()]) {
        checks.switch(&[], &theirs.iter().collect::<Vec<_>>());
    }
    checks
}

fn announce(
    session: &Session<'_>,
    runner: &Runner,
    subject: &Subject,
    checks: &Checks,
    events: &Events,
) -> RunInfo {
    let info = match &subject.document {
        Some(document) => fuzz::describe(session, runner, document, checks, events),
        None => session.info(runner, checks),
    };
    events.send(Event::Started(Box::new(info.clone())));
    if info.access.users.is_empty() {
        events.warn(WITHOUT_USERS);
    }
    info
}
