//! One case of one relation: what it can run, and what it has seen.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_model::{Fact, Outcome, Role, Scenario, Skip, Trace};
use shakedown_oracle::probe::{Bench, Honest};
use shakedown_runner::Runner;

use super::proof::Notes;
use super::{Answer, Call, Fault, Memory, Run, Slots, Value, World};
use crate::catalogue::Entry;
use crate::settings::Settings;

/// The most calls that one case may run.
const RUNS: usize = 2000;

/// What all cases share.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub runner: &'a Runner,
    pub world: &'a World,
    pub settings: &'a Settings,
    pub memory: &'a Memory,
    pub seed: &'a Cell<u64>,
}

/// What each data function gives in one case: `F(1)` first.
pub(crate) type Views = Vec<(Rc<str>, Vec<Value>)>;

pub(crate) struct Cx<'a> {
    pub world: &'a World,
    pub entry: &'a Entry,
    stage: Stage<'a>,
    views: &'a Views,
    of_relation: &'a Slots,
    of_case: Slots,
    bench: Bench<'a>,
    /// Runs what is not searched for crashes.
    quiet: Bench<'a>,
    random: RefCell<ChaCha8Rng>,
    runs: Cell<usize>,
    pub(crate) notes: RefCell<Notes>,
}

/// The runs of a case: those to inspect, and the others.
pub(crate) type Logs = [Vec<(Scenario, Trace)>; 2];

impl<'a> Cx<'a> {
    pub fn new(
        stage: Stage<'a>,
        entry: &'a Entry,
        views: &'a Views,
        of_relation: &'a Slots,
    ) -> Self {
        let seed = stage.seed.replace(stage.seed.get().wrapping_add(1));
        Self {
            world: stage.world,
            entry,
            stage,
            views,
            of_relation,
            of_case: Slots::default(),
            bench: Bench::beside(stage.runner, stage.seed),
            quiet: Bench::beside(stage.runner, stage.seed),
            random: ChaCha8Rng::seed_from_u64(seed).into(),
            runs: Cell::new(0),
            notes: RefCell::default(),
        }
    }

    pub fn runner(&self) -> &'a Runner {
        self.stage.runner
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.stage.settings.seed
    }

    pub fn marker(&self) -> String {
        self.bench.marker()
    }

    /// From 0 up to 1.
    pub fn random(&self) -> f64 {
        self.random.borrow_mut().random()
    }

    /// Item `number` of a data function in this case, counted from 1.
    pub fn view(&self, function: &str, number: i64) -> Option<Value> {
        let (_, items) = self.views.iter().find(|(name, _)| **name == *function)?;
        let index = number.saturating_sub(1).checked_rem_euclid(items.len().try_into().ok()?)?;
        items.get(usize::try_from(index).ok()?).cloned()
    }

    /// A value that lasts for this case.
    pub fn state<T: Default + 'static>(&self) -> Rc<RefCell<T>> {
        self.of_case.get()
    }

    /// A value that lasts for all cases of this relation.
    pub fn memory<T: Default + 'static>(&self) -> Rc<RefCell<T>> {
        self.of_relation.get()
    }

    /// A value that lasts for the whole run.
    pub fn shared<T: Default + 'static>(&self) -> Rc<RefCell<T>> {
        self.stage.memory.slots.get()
    }

    pub async fn run(&self, role: Role, call: &Call) -> Result<Answer, Fault> {
        let answer = self.run_on(&self.bench, role, call).await?;
        if role == Role::FollowUp {
            self.notes.borrow_mut().note_follow_up(&answer);
        }
        Ok(answer)
    }

    /// Runs a call once for all relations, and does not search its answer for crashes.
    pub async fn probe(&self, call: &Call) -> Result<Answer, Fault> {
        self.check_limits()?;
        let (memory, run) = (self.stage.memory, self.run_on(&self.quiet, Role::Control, call));
        let answer = memory.probes.get(call, memory.version(call), run).await?;
        self.notes.borrow_mut().note_follow_up(&answer);
        Ok(answer)
    }

    /// An answer's marks and kind. Only those of a source are free of noise.
    pub fn study(&self, answer: &Answer) -> Option<Rc<Honest>> {
        answer.study(&self.quiet, self.world)
    }

    /// Whether the fact holds. It, or its negation, becomes part of the proof if the assertion fails.
    pub fn observe(&self, answer: &Answer, fact: Fact) -> bool {
        self.notes.borrow_mut().observe(answer, fact)
    }

    pub fn take_logs(&self) -> Logs {
        [self.bench.take_log(), self.quiet.take_log()]
    }

    pub(super) fn check_limits(&self) -> Result<(), Fault> {
        if self.stage.settings.is_spent(self.runner()) {
            Err(Fault::Stopped)
        } else if self.runs.get() >= RUNS {
            Err(Fault::Error(format!("a case ran more than {RUNS} calls")))
        } else {
            Ok(())
        }
    }

    async fn run_on(&self, bench: &Bench<'_>, role: Role, call: &Call) -> Result<Answer, Fault> {
        self.check_limits()?;
        self.runs.update(|runs| runs + 1);
        let trace = bench.trace(&call.scenario).await;
        match trace.steps.last().map(|step| &step.outcome) {
            None => Err(Fault::Error("this call has no steps".into())),
            Some(Outcome::Skipped(Skip::Stopped)) => Err(Fault::Stopped),
            Some(_) => Ok(Run::new(role, call, trace).answer()),
        }
    }

    /// Honest use, with its noise learnt.
    pub async fn source(&self, call: &Call) -> Result<Answer, Fault> {
        self.check_limits()?;
        let version = self.stage.memory.version(call);
        let learn = async {
            let first = match call.seen.as_ref().filter(|_| version == 0).and_then(Answer::as_ran) {
                Some(seen) => seen,
                None => self.bench.run(call.scenario.clone()).await?,
            };
            let Some(mut honest) = Honest::learn(&self.bench, first).await else {
                self.check_limits()?;
                return Err(Fault::Skip(
                    "its calls answer differently when they are repeated".into(),
                ));
            };
            honest.drop_noise(&self.world.noise);
            Ok(Run::of_source(call, Rc::new(honest)).answer())
        };
        self.stage.memory.sources.get(call, version, learn).await
    }
}
