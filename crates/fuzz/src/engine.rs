//! Runs the search against the app: keeps the workers busy, gives the lab its turns, and ends within the budget.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use rand::SeedableRng;
use shakedown_model::coverage::Gap;
use shakedown_model::{
    Api, Event, Events, Finding, Heuristic, Reply, Scenario, Severity, Target, Trace, UpstreamCall,
};
use shakedown_oracle::{Check, Confirmation, Inspector, Lab, Suspect};
use shakedown_runner::{Mode, Runner};
use shakedown_schema::Rng;

use crate::budget::{Budget, Pace};
use crate::build::Builder;
use crate::conclusion::conclude;
use crate::guide::Guide;
use crate::litter::Sweep;
use crate::outside::Outside;
use crate::probes;
use crate::search::{Search, Trial};
use crate::settings::Settings;
use crate::sources::Sources;
use crate::suite::Candidate;
use crate::surface::Surface;

/// How many created things may wait for their DELETE. Some must stay, so that lists have something to show.
const LITTER: usize = 48;
/// The most of the budget that is held back for the closing phases.
const RESERVE: f64 = 0.2;
/// The most of the search's requests that go to confirming broken contracts.
const CONTRACT_SHARE: f64 = 0.1;
/// So many tests in a row that sent nothing mean that nothing can be sent.
const IDLE: u32 = 2000;
/// A test that has taken this long gives way to a confirmation, for which all the others are waiting too.
const LONG: Duration = Duration::from_secs(1);
/// The least time between two checkpoints.
const CHECKPOINTS: Duration = Duration::from_secs(3);

/// Fuzzes the API until the budget is spent or the runner stops. Everything that it finds goes to `events`.
pub async fn fuzz(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
) {
    run(runner, api, target, settings, events, None).await;
}

/// Other work in the middle of a search.
pub struct Interlude<'a> {
    /// The part of the budget that the search has before it.
    pub after: Budget,
    /// It comes sooner if the search has sent so many requests.
    pub after_requests: u64,
    /// It is given honest scenarios for the operations that the search has reached.
    pub work: Box<dyn FnOnce(Vec<Scenario>) -> LocalBoxFuture<'a, ()> + 'a>,
}

/// Like [`fuzz`], with an interlude. The search then goes on from what it has learnt, in what is left of the budget.
pub async fn fuzz_around(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
    interlude: Interlude<'_>,
) {
    run(runner, api, target, settings, events, Some(interlude)).await;
}

async fn run(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
    interlude: Option<Interlude<'_>>,
) {
    let surface = Surface::new(api.clone(), target).for_work(&settings.work);
    let inspector = Inspector::new(api, settings.checks.clone());
    let builder = Builder::new(&surface, Rng::seed_from_u64(settings.seed));
    let search =
        RefCell::new(Search::new(builder, &inspector, runner.has_reset(), runner.can_restart()));
    settings.pass_on(&mut search.borrow_mut(), events);
    let guide = runner
        .agent()
        .map(|_| Guide::new(&surface, target.agent.without.clone(), &settings.checks));
    // With an agent, an instance runs one scenario at a time.
    // The next one waits behind it, so that the app has work while the search reads a trace.
    let turns = if guide.is_some() { settings.workers.min(2) } else { 0 };
    let all = [runner].into_iter().chain(&settings.copies);
    let instances = Vec::from_iter(all.flat_map(|instance| std::iter::repeat_n(instance, turns)));
    search.borrow_mut().guide = guide;
    let outside =
        || Outside::new(&settings.upstreams, &target.origins, &settings.checks, runner.timeout());
    let has_mocks = runner.has_mocks() && target.agent.uses(Heuristic::MOCKS);
    search.borrow_mut().outside = has_mocks.then(outside);
    // Calls are put down to the step that runs, so only one does at a time.
    let workers = if has_mocks { settings.workers.min(2) } else { settings.workers };
    let (hurry, lab_requests) = (Cell::new(false), Cell::new(0));
    let observe = |scenario: &Scenario, trace: &Trace| {
        let search = &mut *search.borrow_mut();
        search.litter.collect(&mut search.builder, scenario, trace);
        lab_requests.set(lab_requests.get() + trace.steps.len() as u64);
    };
    // The lab's fresh values come from the far half of the seeds, so that they never repeat the search's.
    let seed = Cell::new(settings.seed.rotate_left(32) ^ (1 << 63));
    let lab = Lab {
        runner,
        inspector: &inspector,
        engine: "fuzz",
        observe: &observe,
        hurry: &|| hurry.get(),
        seed,
    };
    let mut engine = Engine {
        runner,
        lab: &lab,
        search: &search,
        settings,
        budget: interlude.as_ref().map_or(settings.budget, |interlude| interlude.after),
        allowance: runner.requests()
            ..interlude.as_ref().map_or(u64::MAX, |own| runner.requests() + own.after_requests),
        events,
        hurry: &hurry,
        lab_requests: &lab_requests,
        workers: if instances.is_empty() { workers } else { instances.len() },
        adapts: instances.is_empty() && !has_mocks,
        checkpoint_due: Instant::now() + CHECKPOINTS,
        probed: settings.known.iter().map(|own| own.id.clone()).collect(),
        instances,
        jobs: FuturesUnordered::new(),
        in_lab: 0,
        pace: Pace::new(runner.requests()),
        latency: 0.0,
        idle: 0,
        serial: settings.seed.rotate_left(32),
    };
    search.borrow_mut().sources = interlude.as_ref().map(|_| Sources::default());
    runner.isolate(true);
    engine.run().await;
    if let Some(interlude) = interlude {
        let sources = search.borrow_mut().sources.take().unwrap_or_default().take();
        // The other engines let one scenario see what another wrote.
        runner.run(&Scenario::default(), Mode::default()).await;
        runner.isolate(false);
        (interlude.work)(sources).await;
        runner.isolate(true);
        (engine.budget, engine.pace) = (settings.budget, engine.pace.resumed(runner.requests()));
        engine.allowance.end = u64::MAX;
        engine.use_the_rest().await;
    }
    drop(engine);
    let others = runner.redirected().await;
    if let Some(outside) = &search.borrow().outside {
        let services = outside.services(&surface, others).into_iter();
        events.send(Event::Services(services.map(|own| runner.redactor().service(own)).collect()));
    }
    join_all(settings.copies.iter().map(Runner::shutdown)).await;
    conclude(runner, &search.borrow(), target, settings, events);
}

enum Done<'a> {
    /// With whether its time limit was cut short, and the instance that it had to itself.
    Tried(Trial, Trace, bool, Option<&'a Runner>),
    Judged(Box<Suspect>, Confirmation),
    Verified(Candidate, Trace),
    Rechecked(Option<Box<Finding>>),
    Cleaned(Sweep, Trace),
    Harvested(Box<UpstreamCall>, Option<Reply>),
    Probed(Vec<Finding>),
}

type Job<'a> = LocalBoxFuture<'a, Done<'a>>;

struct Engine<'a, 's> {
    runner: &'a Runner,
    lab: &'a Lab<'a>,
    search: &'a RefCell<Search<'s>>,
    settings: &'a Settings,
    budget: Budget,
    /// The runner's count of requests at the start, and at which an interlude is due at the latest.
    allowance: Range<u64>,
    events: &'a Events,
    hurry: &'a Cell<bool>,
    lab_requests: &'a Cell<u64>,
    workers: usize,
    /// The runner says how many workers there are.
    adapts: bool,
    checkpoint_due: Instant,
    /// Those that have an agent and no test. The one that the lab uses is taken last.
    instances: Vec<&'a Runner>,
    jobs: FuturesUnordered<Job<'a>>,
    /// The ids of the findings that probes need not make again.
    probed: Vec<String>,
    /// How many of the jobs are confirmations.
    in_lab: usize,
    pace: Pace,
    /// Of an average request, in seconds.
    latency: f64,
    idle: u32,
    serial: u64,
}

impl<'a> Engine<'a, '_> {
    async fn run(&mut self) {
        self.explore(true).await;
        self.clean().await;
        self.recheck().await;
        self.verify_suite().await;
        self.clean().await;
        // The reserve was an estimate; what is left of it goes back to the search.
        self.use_the_rest().await;
    }

    async fn use_the_rest(&mut self) {
        let goes_on = |engine: &mut Self| {
            engine.room() > 40.0 && engine.idle < IDLE && !engine.runner.is_over()
        };
        while goes_on(self)
            && self.budget.time_left().is_none_or(|left| left > Duration::from_millis(1200))
        {
            let before = self.runner.requests();
            self.explore(false).await;
            self.clean().await;
            if self.runner.requests() == before {
                break;
            }
        }
        self.pump(true, |engine| engine.confirmation(Severity::Info)).await;
        self.clean().await;
    }

    /// Searches until only the reserve is left, then lets the lab catch up.
    async fn explore(&mut self, with_suite: bool) {
        let total = self.room();
        self.pump(false, |engine| {
            let total = if with_suite {
                engine.room() + engine.runner.requests() as f64
            } else {
                total * 2.5
            };
            let reserve = engine.reserve(with_suite).min(total * RESERVE);
            let opening = engine.search.borrow().is_opening();
            (engine.room() > if opening { 0.0 } else { reserve } && engine.idle < IDLE)
                .then(|| engine.search_job(reserve))?
        })
        .await;
        let suite = if with_suite {
            (self.search.borrow().suite.cost() as f64 * 1.4).min(self.room() * 0.6)
        } else {
            0.0
        };
        self.pump(false, |engine| {
            let owed = engine.search.borrow().litter.len() as f64 * 1.2;
            let least =
                if engine.room() > owed + suite + 20.0 { Severity::Info } else { Severity::Medium };
            engine.confirmation(least)
        })
        .await;
    }

    /// Runs the jobs that `next` gives until it gives no more. Confirmations may outlast this, unless `all`.
    async fn pump(&mut self, all: bool, mut next: impl FnMut(&mut Self) -> Option<Job<'a>>) {
        loop {
            if self.adapts {
                self.workers = self.runner.width(self.settings.workers);
            }
            self.checkpoint();
            let mut dry = false;
            while self.jobs.len() < self.workers && !dry {
                let job = if self.runner.is_over() { None } else { next(self) };
                dry = job.is_none();
                self.jobs.extend(job);
            }
            if dry && !all && self.jobs.len() == self.in_lab {
                return;
            }
            let Some(done) = self.jobs.next().await else { return };
            // This sends the first request of a test that waited for that one.
            let also = self.jobs.next().now_or_never().flatten();
            [done].into_iter().chain(also).for_each(|done| self.finish(done));
            if self.idle > 0 {
                // A test that sent nothing never waited, and timers and signals need their turn.
                tokio::task::yield_now().await;
            }
        }
    }

    /// However large the suite grows, this takes at most a hundredth of the time.
    fn checkpoint(&mut self) {
        let began = Instant::now();
        if began < self.checkpoint_due {
            return;
        }
        if let Some(scenarios) = self.search.borrow().checkpoint() {
            let redactor = self.runner.redactor();
            self.events
                .send(Event::Checkpoint(scenarios.map(|own| redactor.scenario(&own)).collect()));
        }
        self.checkpoint_due = began + CHECKPOINTS.max(began.elapsed() * 100);
    }

    fn room(&mut self) -> f64 {
        let sent = self.runner.requests();
        let room = self.budget.room(sent, self.pace.rate(sent));
        let room = room.min(self.allowance.end.saturating_sub(sent) as f64);
        self.hurry.set(room < 30.0 * self.in_lab as f64);
        room
    }

    /// About how many requests the closing phases will take.
    fn reserve(&mut self, with_suite: bool) -> f64 {
        let search = self.search.borrow();
        let lab = search.ledger.backlog() + self.in_lab * 10;
        let suite = if with_suite {
            search.suite.cost() * 3 / 2 + search.ledger.findings().count() * 2 + 3 * self.workers
        } else {
            0
        };
        let moment =
            if self.budget.is_timed() { self.pace.rate(self.runner.requests()) * 0.4 } else { 0.0 };
        (lab + suite + search.litter.len()) as f64 * 1.2 + 20.0 + moment
    }

    fn mode(&mut self) -> Mode {
        self.serial = self.serial.wrapping_add(1);
        Mode { seed: self.serial, ..Mode::default() }
    }

    fn search_job(&mut self, reserve: f64) -> Option<Job<'a>> {
        let sent = self.runner.requests();
        let (opening, littered) =
            (self.search.borrow().is_opening(), self.search.borrow().litter.len() > LITTER);
        if !opening && self.in_lab < self.workers.div_ceil(2) {
            let least = if (self.lab_requests.get() as f64) < sent as f64 * CONTRACT_SHARE {
                Severity::Info
            } else {
                Severity::Medium
            };
            if let Some(job) = self.confirmation(least) {
                return Some(job);
            }
        }
        if let Some(job) = littered.then(|| self.cleaning()).flatten() {
            return Some(job);
        }
        if let Some(job) = self.upstream_job() {
            return Some(job);
        }
        let Range { start, end } = self.allowance;
        let spent = self.budget.spent(sent).max((sent - start) as f64 / (end - start) as f64);
        let trial = self.search.borrow_mut().next(spent.min(1.0))?;
        let distances =
            trial.test.calls.iter().flat_map(|call| &call.aim).any(|aim| aim.is_at_query());
        let listens = self.search.borrow().outside.is_some();
        let mut mode = Mode { distances, listens, ..self.mode() };
        let hangs = trial
            .test
            .calls
            .iter()
            .any(|call| self.search.borrow().builder.experience[call.op].hangs);
        let limit = if hangs {
            Duration::from_secs_f64((self.latency * 30.0).clamp(0.3, 60.0))
        } else {
            self.runner.timeout()
        };
        // A request that hangs near the end must not take the closing phases' time.
        let closing = Duration::from_secs_f64((reserve / self.pace.rate(sent)).min(3600.0));
        let left = self
            .budget
            .time_left()
            .map_or(Duration::MAX, |left| left.saturating_sub(closing) + Duration::from_secs(1));
        mode.timeout = Some(limit.min(self.runner.timeout()).min(left));
        let instance = self.instances.pop();
        let (runner, impatient) = (instance.unwrap_or(self.runner), left < limit);
        self.search.borrow().guide.iter().for_each(|guide| runner.watch(guide.watched()));
        Some(
            async move {
                let goes_on = |trace: &Trace, step| {
                    let is_long =
                        || trace.steps.iter().map(|step| step.elapsed).sum::<Duration>() > LONG;
                    trial.ladder.as_ref().is_none_or(|ladder| ladder.holds(trace, step))
                        && !(instance.is_none() && runner.is_wanted_alone() && is_long())
                };
                let trace = runner.run_while(&trial.scenario, mode, &goes_on).await;
                Done::Tried(trial, trace, impatient, instance)
            }
            .boxed_local(),
        )
    }

    fn upstream_job(&mut self) -> Option<Job<'a>> {
        let mut search = self.search.borrow_mut();
        let (outside, runner, lab, settings) =
            (search.outside.as_mut()?, self.runner, self.lab, self.settings);
        if let Some(call) = outside.next_harvest() {
            let harvest = async move {
                let reply = runner.harvest(&call).await;
                Done::Harvested(call.into(), reply)
            };
            return Some(harvest.boxed_local());
        }
        let (scenario, known) =
            ((self.in_lab == 0).then(|| outside.unprobed.pop())??, self.probed.clone());
        self.in_lab += 1;
        Some(
            async move {
                Done::Probed(probes::of_replies(lab, &settings.checks, scenario, &known).await)
            }
            .boxed_local(),
        )
    }

    fn confirmation(&mut self, least: Severity) -> Option<Job<'a>> {
        let suspect = (self.room() > 4.0).then(|| self.search.borrow_mut().suspect(least))??;
        let too_late = suspect.symptom.check == Check::Hang
            && self
                .budget
                .time_left()
                .is_some_and(|left| left < self.runner.timeout().mul_f64(1.3));
        let lab = self.lab;
        self.in_lab += 1;
        Some(
            async move {
                let late = Confirmation::Inconclusive("too little of the budget was left to wait for it again; raise --budget or lower timeout");
                let confirmation = if too_late { late } else { lab.confirm(&suspect).await };
                Done::Judged(Box::new(suspect), confirmation)
            }
            .boxed_local(),
        )
    }

    fn cleaning(&mut self) -> Option<Job<'a>> {
        let sweep = self.search.borrow_mut().litter.take()?;
        let (runner, mode, wanted) = (self.runner, self.mode(), self.settings.cleanup);
        Some(
            async move {
                let trace =
                    if wanted { runner.run(&sweep.scenario, mode).await } else { Trace::default() };
                Done::Cleaned(sweep, trace)
            }
            .boxed_local(),
        )
    }

    /// Takes the app back to where it was: by its reset hook, else by deleting.
    async fn clean(&mut self) {
        if self.runner.has_reset() && self.settings.cleanup {
            self.pump(true, |_| None).await;
            if self.runner.exclusive().await.reset().await {
                self.search.borrow_mut().litter.clear();
            }
        }
        self.pump(false, Self::cleaning).await;
    }

    /// Without a reset hook a finding may have leant on what other scenarios created, which is gone by now.
    async fn recheck(&mut self) {
        if self.runner.has_reset() || !self.settings.cleanup {
            return;
        }
        let search = self
            .search
            .borrow()
            .ledger
            .findings()
            .map(|(finding, spare)| (finding.clone(), spare.cloned()))
            .collect::<Vec<_>>();
        let mut findings =
            search.into_iter().filter(|(finding, _)| shakedown_oracle::may_lean_on_state(finding));
        let lab = self.lab;
        self.pump(false, |engine| {
            let (finding, spare) = findings.next().filter(|_| engine.room() > 20.0)?;
            Some(
                async move { Done::Rechecked(lab.recheck(finding, spare).await.map(Box::new)) }
                    .boxed_local(),
            )
        })
        .await;
        self.clean().await;
    }

    async fn verify_suite(&mut self) {
        let mut candidates = self.search.borrow_mut().suite.minimize().into_iter();
        self.pump(false, |engine| {
            let owed =
                engine.search.borrow().litter.len() as f64 * 1.3 + 3.0 * engine.workers as f64;
            let candidate = (engine.room() > owed).then(|| candidates.next())??;
            let (runner, mode) = (engine.runner, Mode { whole_coverage: true, ..engine.mode() });
            Some(
                async move {
                    let trace = runner.run(&candidate.scenario, mode).await;
                    Done::Verified(candidate, trace)
                }
                .boxed_local(),
            )
        })
        .await;
        if candidates.len() > 0 && !self.runner.is_over() {
            self.events.warn(format!("{} scenarios were not kept, since the budget ended before their second run; raise --budget for a fuller regression suite", candidates.len()));
        }
    }

    fn release(&mut self, instance: &'a Runner) {
        if std::ptr::eq(instance, self.runner) {
            self.instances.insert(0, instance);
        } else if instance.is_lost() {
            self.workers -= 1;
        } else {
            self.instances.push(instance);
        }
    }

    fn finish(&mut self, done: Done<'a>) {
        let search = &mut *self.search.borrow_mut();
        match done {
            Done::Tried(trial, trace, impatient, instance) => {
                instance.into_iter().for_each(|instance| self.release(instance));
                let sent = trace
                    .steps
                    .iter()
                    .filter(|step| !matches!(step.outcome, shakedown_model::Outcome::Skipped(_)))
                    .count() as f64;
                let seconds: f64 = trace.steps.iter().map(|step| step.elapsed.as_secs_f64()).sum();
                self.idle = if sent == 0.0 { self.idle + 1 } else { 0 };
                if sent > 0.0 {
                    self.latency += (seconds / sent - self.latency)
                        * if self.latency == 0.0 { 1.0 } else { 0.02 };
                }
                search.guide.iter_mut().for_each(|guide| guide.meet(self.runner.databases()));
                let timed = self.budget.is_timed() && self.latency > 0.0;
                if timed {
                    search.fairness.record(&trial.test, &trace);
                }
                search.absorb(
                    trial,
                    &trace,
                    if timed { seconds / self.latency } else { sent }.max(1.0),
                    impatient,
                );
            }
            Done::Judged(suspect, confirmation) => {
                self.in_lab -= 1;
                if let Confirmation::Confirmed(finding) = &confirmation {
                    search.confirmed(finding);
                    self.events.send(Event::Finding(finding.clone()));
                }
                search.ledger.settle(*suspect, confirmation);
            }
            Done::Verified(candidate, trace) => {
                search.litter.collect(&mut search.builder, &candidate.scenario, &trace);
                if let Some(scenario) = search.suite.verify(candidate, &trace, self.lab.inspector) {
                    self.events.send(Event::Scenario(Box::new(
                        self.runner.redactor().scenario(&scenario),
                    )));
                }
            }
            Done::Rechecked(finding) => {
                finding.into_iter().for_each(|finding| self.events.send(Event::Finding(finding)))
            }
            Done::Harvested(call, reply) => {
                search
                    .outside
                    .iter_mut()
                    .zip(reply)
                    .for_each(|(outside, reply)| outside.harvested(&call, &reply));
            }
            Done::Probed(findings) => {
                self.in_lab -= 1;
                self.probed.extend(findings.iter().map(|own| own.id.clone()));
                findings.into_iter().for_each(|own| self.events.send(Event::Finding(own.into())));
            }
            Done::Cleaned(sweep, trace) => search.litter.settle(sweep, &trace),
        }
        let Some(guide) = &mut search.guide else { return };
        guide.close(&self.runner.covered_after(guide.closed));
        for gap in guide.new_gaps() {
            let [name, detail] =
                [&gap.name, &gap.detail].map(|own| self.runner.redactor().text(own));
            self.events.send(Event::Gap(Gap { name, detail, ..gap }));
        }
    }
}
