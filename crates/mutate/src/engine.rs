//! Runs the test cases and then their mutants, the most telling first, until they or the budget end.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use shakedown_model::event::{OperatorTally, Skipped};
use shakedown_model::filter::Filter;
use shakedown_model::{Api, Event, Events, Scenario, Skip, Stub, Work, work};
use shakedown_oracle::page::PageNoise;
use shakedown_oracle::probe::slice::spare_existing;
use shakedown_oracle::probe::{Bench, Honest, Spot, Unjudged, Verdict, writes};
use shakedown_oracle::{Check, Checks, Engine as Name, Inspector, Judge, Lab};
use shakedown_runner::Runner;

use crate::case::Case;
use crate::completion::is_unforeseen;
use crate::mutant::{Change, Mutant, Strategy, mutants};
use crate::operators::{OPERATORS, Trial};
use crate::selection::Selection;
use crate::world::World;
use crate::{baseline, slice};

/// So many mutants are prepared together, and those of them that only read run side by side.
const BATCH: usize = 32;
/// The most warnings about test cases.
const NOTES: usize = 20;
const OUT_OF_TURN: &str = "the run ended before its turn";
/// What is kept of the budget, so that the last mutant can end and the reset hook can run.
const RESERVE: (Duration, u64) = (Duration::from_secs(1), 20);

pub struct Settings {
    pub seed: u64,
    pub workers: usize,
    /// When the runner will be stopped, and after how many requests.
    pub deadline: Option<Instant>,
    pub max_requests: Option<u64>,
    pub strategy: Strategy,
    pub selection: Selection,
    /// The operations to mutate. Others still run where a mutant needs them, unless they are excluded.
    pub filter: Filter,
    pub work: Work,
    /// What a login needs from the mocks; the runner has them as its standing stubs.
    pub login_stubs: Vec<Stub>,
    /// The parts of pages that a crawl saw change by themselves.
    pub noise: PageNoise,
    /// The ids of findings that another engine has proven.
    pub known: HashSet<String>,
    /// Warn of steps that cannot be mutated. That helps only a user who made the test cases.
    pub explains_cases: bool,
    /// Call the reset hook at the end.
    pub cleanup: bool,
}

impl Settings {
    /// The checks that are on and that mutation runs.
    pub fn checks(&self) -> Checks {
        self.selection.checks.of(Name::Mutate)
    }

    /// Whether nothing more should be begun.
    fn is_spent(&self, runner: &Runner) -> bool {
        runner.is_over()
            || self.deadline.is_some_and(|end| Instant::now() + RESERVE.0 > end)
            || self.max_requests.is_some_and(|most| runner.requests() + RESERVE.1 > most)
    }
}

/// Mutates the scenarios. `api` may be empty. Everything that it finds goes to `events`.
pub async fn mutate(
    runner: &Runner,
    api: Rc<Api>,
    scenarios: Vec<Scenario>,
    settings: &Settings,
    events: &Events,
) {
    let checks = settings.checks();
    let inspector = Inspector::new(api, checks.clone());
    let dirty = Cell::new(false);
    let lab = Lab {
        runner,
        inspector: &inspector,
        engine: "mutate",
        observe: &|scenario, _| dirty.set(dirty.get() || writes(scenario)),
        hurry: &|| settings.is_spent(runner),
        seed: Cell::new(settings.seed.rotate_left(32)),
    };
    let judge =
        Judge::new(&lab, &checks, events, &settings.login_stubs).knowing(settings.known.clone());
    let mut engine = Engine {
        lab: &lab,
        dirty: &dirty,
        judge: &judge,
        settings,
        events,
        world: World {
            has_clock: runner.has_clock(),
            timeout: runner.timeout(),
            noise: settings.noise.clone(),
            login_stubs: settings.login_stubs.clone(),
            ..World::new(runner.access())
        },
        cases: Vec::new(),
        honest: HashMap::new(),
        tallies: RefCell::default(),
        obstacles: RefCell::default(),
        explained: RefCell::default(),
    };
    engine.admit(scenarios).await;
    engine.run().await;
    judge.conclude();
    let owes_reset = settings.cleanup && dirty.get() && runner.has_reset() && !runner.is_lost();
    if owes_reset && !runner.exclusive().await.reset().await {
        events.warn(
            "the run ended without a last reset, so the app still has what the mutants wrote",
        );
    }
}

struct Engine<'a> {
    lab: &'a Lab<'a>,
    dirty: &'a Cell<bool>,
    judge: &'a Judge<'a>,
    settings: &'a Settings,
    events: &'a Events,
    world: World,
    cases: Vec<Case>,
    /// By case and step; none for a step that does not repeat.
    honest: HashMap<(usize, usize), Option<Honest>>,
    tallies: RefCell<IndexMap<&'static str, OperatorTally>>,
    /// Why an operator's first mutant that could not be sent was not.
    obstacles: RefCell<HashMap<&'static str, String>>,
    /// Values that are known to be run as SQL, by operation. That explains the crashes which they cause.
    explained: RefCell<Vec<(String, Spot)>>,
}

impl<'a> Engine<'a> {
    fn bench(&self) -> Bench<'a> {
        Bench::new(self.lab.runner, &self.lab.seed, self.dirty)
    }

    /// Runs the cases unmutated, and learns from them.
    async fn admit(&mut self, scenarios: Vec<Scenario>) {
        let (runner, bench) = (self.lab.runner, self.bench());
        let (mut known, mut notes) = (HashSet::new(), Vec::new());
        // Half of the budget is kept for the mutants of the cases that were admitted by then.
        let (began, sent) = (Instant::now(), runner.requests());
        let is_half_spent = || {
            self.settings.deadline.is_some_and(|end| began + began.elapsed() * 2 > end)
                || self
                    .settings
                    .max_requests
                    .is_some_and(|most| runner.requests() * 2 > most + sent)
        };
        let mut scenarios = scenarios.into_iter();
        while !runner.is_over()
            && (self.cases.is_empty() || !is_half_spent())
            && let Some(scenario) = scenarios.next()
        {
            let (mut scenario, spared) = spare_existing(scenario);
            scenario
                .steps
                .iter_mut()
                .for_each(|step| step.stubs.retain(|stub| runner.has_upstream(&stub.upstream)));
            let mut case = Case::new(scenario, &self.world.access);
            if self.settings.strategy == Strategy::OncePerEvent
                && case.events.iter().all(|own| known.contains(&own.key))
            {
                continue;
            }
            let spared = spared.iter().map(|own| {
                format!("{own} is not sent: it would delete what the test case did not create")
            });
            let own: Vec<String> = spared.chain(baseline::run(&bench, &mut case).await).collect();
            notes.extend(
                own.iter()
                    .map(|note| format!("in the test case \"{}\", {note}", case.scenario.name)),
            );
            self.judge.common_failures(&bench.take_log(), None, false).await;
            known.extend(case.events.iter().map(|event| event.key));
            self.cases.push(case);
        }
        if scenarios.len() > 0 && !runner.is_lost() {
            self.events.warn(format!(
                "{} test cases were left out for want of time; raise --budget or --max-requests",
                scenarios.len()
            ));
        }
        notes.retain(|_| self.settings.explains_cases);
        notes.iter().take(NOTES).for_each(|note| self.events.warn(runner.redactor().text(note)));
        if notes.len() > NOTES {
            self.events.warn(format!(
                "{} more steps of test cases did not run as recorded",
                notes.len() - NOTES
            ));
        }
        self.world.learn(&self.cases);
        for user in &self.world.access.users {
            self.world.cookies.insert(user.name.clone(), runner.open_cookies(&user.name));
        }
    }

    async fn run(&mut self) {
        let (runner, settings) = (self.lab.runner, self.settings);
        let operators = settings.selection.operators();
        for operator in &operators {
            let tally =
                OperatorTally { operator: operator.name.into(), ..OperatorTally::default() };
            self.tallies.get_mut().insert(operator.name, tally);
        }
        let mut all = mutants(&self.cases, &self.world, &operators, self.settings.strategy);
        all.retain(|mutant| {
            let operation =
                self.cases[mutant.case].scenario.steps[mutant.step].operation.as_deref();
            let name = operation.and_then(|name| name.split_once(' '));
            name.is_none_or(|(method, path)| settings.filter.allows(method, path))
                && settings.work.owns(operation.unwrap_or_default())
                && (settings.work.tried.is_empty()
                    || !settings.work.tried.contains(&self.key(mutant)))
        });
        all.sort_by_key(|mutant| mutant.priority);
        let done = Cell::new(0);
        for batch in all.chunks(BATCH).take_while(|_| !settings.is_spent(runner)) {
            for mutant in batch.iter().filter(|mutant| !mutant.change.stands_alone()) {
                self.prepare(mutant).await;
            }
            let (readers, writers): (Vec<_>, Vec<_>) =
                batch.iter().partition(|mutant| self.only_reads(mutant));
            let try_one = async |mutant| {
                if !settings.is_spent(runner) {
                    self.try_mutant(mutant).await;
                    if !runner.is_over() {
                        done.set(done.get() + 1);
                        self.events.send(Event::Tried(self.key(mutant)));
                    }
                }
            };
            stream::iter(readers)
                .for_each_concurrent(runner.width(settings.workers), &try_one)
                .await;
            stream::iter(writers).for_each(&try_one).await;
            self.send_tallies();
        }
        self.send_tallies();
        self.explain_gaps(&all, done.get());
    }

    fn key(&self, Mutant { case, step, operator, change, .. }: &Mutant) -> u64 {
        let scenario = &self.cases[*case].scenario;
        let (name, user) = (&scenario.name, &scenario.steps[*step].user);
        let (operation, operator) = (&scenario.steps[*step].operation, operator.name);
        work::key(&format!("{name} {step} {user:?} {operation:?} {operator} {change:?}"))
    }

    async fn prepare(&mut self, mutant: &Mutant) {
        let place = (mutant.case, mutant.step);
        if self.honest.contains_key(&place) || self.settings.is_spent(self.lab.runner) {
            return;
        }
        let case = &self.cases[mutant.case];
        let honest = slice::honest(&self.bench(), &self.world, case, mutant.step).await;
        if honest.is_none() && self.settings.explains_cases && !self.lab.runner.is_over() {
            let operation =
                case.scenario.steps[mutant.step].operation.as_deref().unwrap_or_default();
            let advice =
                if self.lab.runner.has_reset() { "" } else { "; app.reset lets such steps repeat" };
            self.events.warn(format!("{operation} is not mutated, since it answers differently when it is repeated{advice}"));
        }
        self.honest.insert(place, honest);
    }

    fn honest(&self, mutant: &Mutant) -> Option<&Honest> {
        self.honest.get(&(mutant.case, mutant.step))?.as_ref()
    }

    fn only_reads(&self, mutant: &Mutant) -> bool {
        !matches!(mutant.change, Change::Burst)
            && self.honest(mutant).is_some_and(|own| !writes(&own.scenario))
    }

    async fn try_mutant(&self, mutant: &Mutant) {
        let (bench, honest, name) = (self.bench(), self.honest(mutant), mutant.operator.name);
        let step = &self.cases[mutant.case].scenario.steps[mutant.step];
        let trial =
            Trial { bench: &bench, world: &self.world, step, change: &mutant.change, honest };
        let verdict = (mutant.operator.expect)(&trial).await;
        let log = bench.take_log();
        let target = step.operation.clone().zip(mutant.change.spot().cloned());
        let failed = match &verdict {
            Ok(Verdict::Fail(claim)) if self.judge.claim(claim).await => {
                self.explained
                    .borrow_mut()
                    .extend(target.filter(|_| claim.check == Check::SqlInjection));
                true
            }
            Err(Unjudged::Unsent(Skip::Stopped)) => return,
            Err(Unjudged::Unsent(skip @ (Skip::Unavailable(_) | Skip::Guarded(_)))) => {
                self.obstacles.borrow_mut().entry(name).or_insert_with(|| skip.to_string());
                return;
            }
            // One request of a burst says nothing alone.
            _ if matches!(mutant.change, Change::Burst) => false,
            _ if target.is_some_and(|own| self.explained.borrow().contains(&own)) => false,
            _ => self.judge.common_failures(&log, honest, mutant.change.is_of_mock()).await,
        };
        let passed = matches!(verdict, Ok(Verdict::Pass))
            && !honest.is_some_and(|own| is_unforeseen(&log, own));
        if let Some(tally) = self.tallies.borrow_mut().get_mut(name) {
            tally.mutants += 1;
            match (failed, passed) {
                (true, _) => tally.fail += 1,
                (_, true) => tally.pass += 1,
                _ => tally.inconclusive += 1,
            }
        }
    }

    fn send_tallies(&self) {
        self.events.send(Event::Operators(self.tallies.borrow().values().cloned().collect()));
    }

    /// Says which operators did not run, and why.
    fn explain_gaps(&self, all: &[Mutant], done: usize) {
        let runner = self.lab.runner;
        let left = all.len() - done;
        if left > 0 && !runner.is_lost() {
            self.events.warn(format!(
                "the run ended with {left} of {} mutants left; raise --budget or --max-requests",
                all.len()
            ));
        }
        for operator in OPERATORS {
            let reason = match self.tallies.borrow().get(operator.name) {
                Some(tally) if tally.mutants > 0 => continue,
                None if operator.is_opt_in() => {
                    format!("it is opt-in; pass --enable {}", operator.name)
                }
                None => continue,
                Some(_) if runner.is_over() && all.is_empty() => OUT_OF_TURN.into(),
                Some(_) if left > 0 && all.iter().any(|own| own.operator.name == operator.name) => {
                    OUT_OF_TURN.into()
                }
                Some(_) => match self.obstacles.borrow().get(operator.name) {
                    Some(obstacle) => runner.redactor().text(obstacle),
                    None => format!("needs {}", operator.applies),
                },
            };
            self.events.send(Event::Skipped(Skipped { check: operator.name.into(), reason }));
        }
    }
}
