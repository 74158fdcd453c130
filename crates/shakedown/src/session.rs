//! What every testing command shares: the runner, the reporter, progress, and the exit status.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use shakedown_config::Config;
use shakedown_model::event::{Progress, RunInfo, Status};
use shakedown_model::{Event, Events, Severity};
use shakedown_oracle::Checks;
use shakedown_report::{Accepted, Baseline, Reporter};
use shakedown_runner::{Options, Runner};

use crate::cli::Shared;
use crate::connect;
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::setup;

const BUDGET: Duration = Duration::from_secs(60);
const WORKERS: usize = 8;
const PROGRESS: Duration = Duration::from_millis(250);

pub struct Session<'a> {
    /// The subcommand's name, for the report.
    command: &'a str,
    shared: &'a Shared,
    pub config: &'a Config,
    pub started: Instant,
    pub time: Option<Duration>,
    pub seed: u64,
    pub workers: usize,
    interrupt: Interrupt,
}

impl<'a> Session<'a> {
    pub fn new(command: &'a str, shared: &'a Shared, config: &'a Config, started: Instant) -> Self {
        let time = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
        Self {
            command,
            shared,
            config,
            started,
            time,
            seed: config.seed.unwrap_or_else(setup::random_seed),
            workers: config.workers.unwrap_or(WORKERS),
            interrupt: Interrupt::watch(time.and_then(|time| started.checked_add(time))),
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.time?)
    }

    /// Starts the reporter and the runner, has `test` use them, and ends both.
    pub async fn conduct(
        &self,
        test: impl AsyncFnOnce(&Runner, &Events) -> Result<Status, Error>,
    ) -> Result<Exit, Error> {
        let Self { config, shared, interrupt, .. } = self;
        let reporter = self.reporter()?;
        let (events, receiver) = Events::channel();
        let reporting = std::thread::spawn(move || reporter.consume(receiver));
        config.warnings.iter().for_each(|warning| events.send(Event::Warning(warning.clone())));

        let options = Options {
            events: events.clone(),
            log_exchanges: shared.verbose || shared.har.is_some(),
            max_requests: config.max_requests,
            stop: interrupt.stop.clone(),
            // A crawl finds nothing by the agent, and would lose its concurrency to it.
            measure: self.command != "crawl",
        };
        let outcome = match connect::start(&config.target, config.openapi.as_deref(), options).await
        {
            Ok(runner) => {
                let outcome = test(&runner, &events).await.map_err(|error| {
                    if runner.is_over() && !runner.is_lost() {
                        self.cut_short(error)
                    } else {
                        error
                    }
                });
                runner.shutdown().await;
                outcome
            }
            Err(error) if interrupt.stop.is_stopped() => Err(self.cut_short(error)),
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

    /// All that is announced of a run, but for its document and operations.
    pub fn info(&self, runner: &Runner, checks: &Checks) -> RunInfo {
        RunInfo {
            command: self.command.to_owned(),
            url: runner.url(),
            seed: self.seed,
            budget: self.time,
            max_requests: self.config.max_requests,
            checks: checks.iter().map(|check| check.name().to_owned()).collect(),
            access: runner.access(),
            upstreams: self.config.target.upstreams.clone(),
            agent: runner.agent().map(str::to_owned),
            ..RunInfo::default()
        }
    }

    /// Runs an engine to its end, and reports its progress meanwhile.
    pub async fn drive(
        &self,
        runner: &Runner,
        events: &Events,
        engine: impl Future<Output = ()>,
    ) -> Result<Status, Error> {
        let progress = || {
            events.send(Event::Progress(Progress {
                elapsed: self.started.elapsed(),
                requests: runner.requests(),
                operations: runner.tallies(),
                code: runner.code_totals(),
            }));
        };
        let mut engine = Box::pin(AssertUnwindSafe(engine).catch_unwind());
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
        runner.coverage().into_iter().for_each(|own| events.send(Event::Coverage(own.into())));
        ended.map_err(|_| Error::Bug)?;
        Ok(match (self.interrupt.signalled(), runner.is_lost()) {
            (true, _) => Status::Interrupted,
            (_, true) => Status::TargetLost,
            _ => Status::Complete,
        })
    }

    fn reporter(&self) -> Result<Reporter, Error> {
        let Self { config, shared, .. } = self;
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

    /// The true cause of an error that came because the run was over before it began.
    fn cut_short(&self, error: Error) -> Error {
        match error {
            Error::Bug => error,
            _ if self.interrupt.signalled() => Error::Interrupted,
            _ => Error::BudgetTooSmall,
        }
    }
}
