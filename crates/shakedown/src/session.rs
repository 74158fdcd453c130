//! What every testing command shares: the runner, the reporter, progress, and the exit status.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use shakedown_config::Config;
use shakedown_model::event::{Progress, RunInfo, Status};
use shakedown_model::{Event, Events, Finding, Scenario, Severity, Work};
use shakedown_oracle::Checks;
use shakedown_report::{Accepted, Baseline, Past, Reporter};
use shakedown_runner::{Options, Runner};

use crate::cli::Shared;
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::{connect, earlier, output, setup};

const BUDGET: Duration = Duration::from_secs(60);
/// Whatever is still going on is stopped this long before the budget ends, so that the reports are written within it.
const LAST_MOMENT: Duration = Duration::from_millis(150);
const WORKERS: usize = 8;
const MOST_WORKERS: usize = 32;
const PROGRESS: Duration = Duration::from_millis(250);
/// At every so many reports of progress the coverage goes along, for the checkpoint.
const COVERAGE_EVERY: u32 = 40;

pub struct Session<'a> {
    /// The subcommand's name, for the report.
    command: &'a str,
    shared: &'a Shared,
    pub config: &'a Config,
    /// Of a resumed run, as if it had never paused.
    pub started: Instant,
    pub time: Option<Duration>,
    /// For the engines. That of a resumed run is not the announced one, so that it does not repeat itself.
    pub seed: u64,
    announced_seed: u64,
    pub workers: usize,
    /// Before any operations are dealt out.
    pub work: Work,
    /// The run that this one resumes.
    past: Option<Past>,
    interrupt: Interrupt,
}

impl<'a> Session<'a> {
    pub fn new(
        command: &'a str,
        shared: &'a Shared,
        config: &'a Config,
        started: Instant,
    ) -> Result<Self, Error> {
        let time = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
        let past = earlier::resumed(command, shared, &setup::out(config))?;
        let Progress { elapsed, requests, .. } =
            past.as_ref().map(|own| own.progress.clone()).unwrap_or_default();
        let started = started.checked_sub(elapsed).unwrap_or(started);
        let seed = config
            .seed
            .or(past.as_ref().map(|own| own.info.seed))
            .unwrap_or_else(setup::random_seed);
        let tried = past.iter().flat_map(|own| &own.checkpoint.tried).copied().collect();
        let until_stop = time.map(|time| time - LAST_MOMENT.min(time / 10));
        Ok(Self {
            command,
            shared,
            config,
            started,
            time,
            seed: seed ^ requests.reverse_bits(),
            announced_seed: seed,
            work: Work::new(shared.shard, tried),
            past,
            workers: config.workers.unwrap_or(WORKERS),
            interrupt: Interrupt::watch(until_stop.and_then(|time| started.checked_add(time))),
        })
    }

    /// Whether the run to resume has ended already, so that only its results are given again.
    pub fn is_over(&self) -> bool {
        self.past.as_ref().is_some_and(|own| own.status == Status::Complete)
    }

    /// What the run found before it was resumed.
    pub fn known(&self) -> impl Iterator<Item = &Finding> {
        self.past.iter().flat_map(|own| &own.findings)
    }

    /// What a search starts from.
    pub fn inherited(&self) -> Result<Vec<Scenario>, Error> {
        let own =
            self.past.iter().flat_map(|own| own.checkpoint.scenarios.iter().chain(&own.scenarios));
        let named = self.shared.start_from.as_deref().map(earlier::scenarios).transpose()?;
        Ok(own.cloned().chain(named.unwrap_or_default()).collect())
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
        let mut reporter = reporter(shared, config)?;
        if let Some(past) = self.past.clone() {
            if self.is_over() {
                output::note("The run is complete, so nothing is sent.");
                return Ok(Exit::of(Status::Complete, reporter.retell(past)?));
            }
            let Progress { elapsed, requests, .. } = past.progress;
            let found = output::count(past.findings.len(), "finding");
            output::note(format_args!(
                "Resuming after {} s and {requests} requests, with {found}.",
                elapsed.as_secs()
            ));
            reporter = reporter.carrying(past.unfinished());
        }
        let ((events, receiver), stop) = (Events::channel(), interrupt.stop.clone());
        // A run whose results have nowhere to go ends at once.
        let reporting =
            std::thread::spawn(move || reporter.consume(receiver).inspect_err(|_| stop.stop()));
        config.warnings.iter().for_each(|warning| events.send(Event::Warning(warning.clone())));

        let options = Options {
            events: events.clone(),
            log_exchanges: shared.verbose || shared.har.is_some(),
            max_requests: config.max_requests,
            earlier: self.past.as_ref().map(|own| own.progress.clone()).unwrap_or_default(),
            workers: Some((self.workers, config.workers.unwrap_or(MOST_WORKERS))),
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
        let verdict = reporting.join().map_err(|_| Error::Bug)??;
        Ok(Exit::of(outcome?, verdict))
    }

    /// All that is announced of a run, but for its document and operations.
    pub fn info(&self, runner: &Runner, checks: &Checks) -> RunInfo {
        RunInfo {
            command: self.command.to_owned(),
            url: runner.url(),
            seed: self.announced_seed,
            work: self.work.clone(),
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
        let coverage = || {
            runner.coverage().into_iter().for_each(|own| events.send(Event::Coverage(own.into())))
        };
        let mut count = 0_u32;
        let mut engine = Box::pin(AssertUnwindSafe(engine).catch_unwind());
        let mut ticks = tokio::time::interval(PROGRESS);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let ended = loop {
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    progress();
                    count = count.wrapping_add(1);
                    count.is_multiple_of(COVERAGE_EVERY).then(coverage);
                }
                ended = &mut engine => break ended,
            }
        };
        progress();
        coverage();
        ended.map_err(|_| Error::Bug)?;
        Ok(match (self.interrupt.signalled(), runner.is_lost()) {
            (true, _) => Status::Interrupted,
            (_, true) => Status::TargetLost,
            _ => Status::Complete,
        })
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

pub fn reporter(shared: &Shared, config: &Config) -> Result<Reporter, Error> {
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
