//! `fuzz`: wires the runner, the engine and the reporter together.

use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use shakedown_config::Config;
use shakedown_fuzz::{Budget, Settings, selected};
use shakedown_model::event::{Progress, RunInfo, Status};
use shakedown_model::{Event, Events, Place, Severity};
use shakedown_openapi::Loaded;
use shakedown_report::{Accepted, Baseline, Reporter};
use shakedown_runner::{Options, Runner};

use crate::cli::Shared;
use crate::connect::{self, Document};
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::setup;

const BUDGET: Duration = Duration::from_secs(60);
const WORKERS: usize = 8;
const PROGRESS: Duration = Duration::from_millis(250);

/// `command` is the subcommand's name, for the report.
pub async fn run(
    command: &str,
    shared: &Shared,
    config: Config,
    started: Instant,
) -> Result<Exit, Error> {
    let time = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
    let settings = Settings {
        seed: config.seed.unwrap_or_else(setup::random_seed),
        workers: config.workers.unwrap_or(WORKERS),
        budget: Budget { started, time, requests: config.max_requests },
        checks: setup::checks(&config, shared)?,
        cleanup: config.cleanup,
    };
    let interrupt = Interrupt::watch(time.and_then(|time| started.checked_add(time)));
    let local = connect::check_file(config.openapi.as_deref()).await?;
    let reporter = reporter(shared, &config)?;
    let (events, receiver) = Events::channel();
    let reporting = std::thread::spawn(move || reporter.consume(receiver));
    config.warnings.iter().for_each(|warning| events.send(Event::Warning(warning.clone())));

    let options = Options {
        events: events.clone(),
        log_exchanges: shared.verbose || shared.har.is_some(),
        max_requests: config.max_requests,
        stop: interrupt.stop.clone(),
    };
    let run = Run {
        command,
        config: &config,
        settings: &settings,
        events: &events,
        interrupt: &interrupt,
    };
    let outcome = match connect::start(&config.target, config.openapi.as_deref(), options).await {
        Ok(runner) => {
            let outcome = run.test(&runner, local).await;
            let outcome = outcome.map_err(|error| {
                if runner.is_over() && !runner.is_lost() { run.cut_short(error) } else { error }
            });
            runner.shutdown().await;
            outcome
        }
        Err(error) if interrupt.stop.is_stopped() => Err(run.cut_short(error)),
        Err(error) => Err(error),
    };
    // Before the start, the reporter takes this as the end of the stream and writes nothing.
    events.send(Event::Finished(*outcome.as_ref().unwrap_or(&Status::Interrupted)));
    let verdict = reporting.join().map_err(|_| Error::Bug)?;
    Ok(match (outcome?, verdict?.failing) {
        (Status::Interrupted, _) => Exit::Interrupted,
        (Status::TargetLost, 0) => Exit::Untestable,
        (_, 0) => Exit::Clean,
        _ => Exit::Findings,
    })
}

fn reporter(shared: &Shared, config: &Config) -> Result<Reporter, Error> {
    let accepted = config.accepted.iter().cloned();
    Ok(Reporter::new(shakedown_report::Options {
        out: setup::out(config),
        fail_on: config.fail_on.unwrap_or(Severity::Medium),
        baseline: config.baseline.as_deref().map(Baseline::read).transpose()?,
        accepted: accepted
            .map(|own| Accepted {
                id: own.id,
                check: own.check,
                operation: own.operation,
                reason: own.reason,
            })
            .collect(),
        verbose: shared.verbose,
        har: shared.har.clone(),
        replay: setup::replay_command(shared),
    })?)
}

struct Run<'a> {
    command: &'a str,
    config: &'a Config,
    settings: &'a Settings,
    events: &'a Events,
    interrupt: &'a Interrupt,
}

impl Run<'_> {
    /// The true cause of an error that came because the run was over before it began.
    fn cut_short(&self, error: Error) -> Error {
        match error {
            Error::Bug => error,
            _ if self.interrupt.signalled() => Error::Interrupted,
            _ => Error::BudgetTooSmall,
        }
    }

    async fn test(&self, runner: &Runner, local: Option<Loaded>) -> Result<Status, Error> {
        let mut target = self.config.target.clone();
        let document = connect::document(runner, self.config.openapi.as_deref(), local).await?;
        let (location, api) = (connect::shown(&document.location), &document.api);
        if api.operations.is_empty() {
            return Err(Error::NoOperations(location));
        }
        if selected(api, &target.filter).next().is_none() {
            return Err(Error::NoneSelected(api.operations.len()));
        }
        connect::prepare(runner, &target, &document).await?;
        target.access = runner.access();
        self.announce(runner, &document);

        let progress = || {
            let elapsed = self.settings.budget.started.elapsed();
            self.events.send(Event::Progress(Progress {
                elapsed,
                requests: runner.requests(),
                operations: runner.tallies(),
            }));
        };
        let engine = shakedown_fuzz::fuzz(
            runner,
            Rc::new(document.api),
            &target,
            self.settings,
            self.events,
        );
        let mut engine = std::pin::pin!(AssertUnwindSafe(engine).catch_unwind());
        let mut ticks = tokio::time::interval(PROGRESS);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let ended = loop {
            tokio::select! {
                biased;
                _ = ticks.tick() => progress(),
                ended = &mut engine => break ended,
            }
        };
        progress();
        ended.map_err(|_| Error::Bug)?;
        Ok(match (self.interrupt.signalled(), runner.is_lost()) {
            (true, _) => Status::Interrupted,
            (_, true) => Status::TargetLost,
            _ => Status::Complete,
        })
    }

    fn announce(&self, runner: &Runner, document: &Document) {
        let shown = |place: &Place| Place { file: connect::shown(&place.file), ..place.clone() };
        for warning in &document.warnings {
            let message = runner.redactor().text(&warning.message);
            self.events.send(Event::Warning(shakedown_model::Warning {
                message,
                place: warning.place.as_ref().map(shown),
            }));
        }
        let operations = selected(&document.api, &self.config.target.filter);
        self.events.send(Event::Started(Box::new(RunInfo {
            command: self.command.to_owned(),
            url: runner.url(),
            title: document.api.title.clone(),
            document: Some(connect::shown(&document.location)),
            seed: self.settings.seed,
            budget: self.settings.budget.time,
            max_requests: self.settings.budget.requests,
            operations: operations
                .map(|operation| (operation.name(), shown(&operation.place)))
                .collect(),
            checks: self.settings.checks.iter().map(|check| check.name().to_owned()).collect(),
            access: runner.access(),
            upstreams: self.config.target.upstreams.clone(),
        })));
    }
}
