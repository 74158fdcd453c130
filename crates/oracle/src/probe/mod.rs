//! Probes: each varies the last step of an honest scenario, compares the answers, and may make a [`Claim`].
//!
//! A probe detects and does no harm: its conditions only narrow a query, its markup runs nothing, and it
//! climbs out of a folder only in a read.

pub mod access;
pub mod accounts;
mod honest;
pub mod leak;
pub mod outage;
pub mod ownership;
pub mod script;
pub mod slice;
mod spot;
pub mod sql;
pub mod traversal;

use std::cell::{Cell, RefCell};

use shakedown_model::text::{singular, words};
use shakedown_model::{Fact, Outcome, Response, Scenario, Skip, Step, StepTrace, Trace, pointer};
use shakedown_runner::{Mode, Runner};

pub use self::honest::{Honest, Mark, View, marks};
pub use self::spot::Spot;
use crate::claim::Claim;
pub use crate::control::unknown_id;

#[derive(Debug)]
pub enum Verdict {
    Pass,
    /// The answer is neither one that passes nor one that fails.
    Inconclusive,
    Fail(Box<Claim>),
}

impl From<Claim> for Verdict {
    fn from(claim: Claim) -> Self {
        Self::Fail(Box::new(claim))
    }
}

/// Why a probe has no answer to judge.
#[derive(Debug)]
pub enum Unjudged {
    Unsent(Skip),
    Unanswered,
}

impl Unjudged {
    pub fn needs(what: &str) -> Self {
        Self::Unsent(Skip::Unavailable(format!("needs {what}")))
    }
}

/// Why a step has no answer, if it has none.
pub fn unjudged(step: &StepTrace) -> Option<Unjudged> {
    match &step.outcome {
        Outcome::Answered(_) => None,
        Outcome::Skipped(skip) => Some(Unjudged::Unsent(skip.clone())),
        Outcome::Failed(_) | Outcome::Done => Some(Unjudged::Unanswered),
    }
}

pub type Probed = Result<Verdict, Unjudged>;

/// A scenario that has run, with the answer to its last step.
#[derive(Clone, Debug)]
pub struct Ran {
    pub scenario: Scenario,
    pub trace: Trace,
    pub answer: Response,
}

impl Ran {
    pub fn shows(&self, fact: &Fact) -> bool {
        fact.holds_of(&self.answer)
    }
}

/// Runs the scenarios of one probe so that they disturb no other, and keeps them for the inspector.
pub struct Bench<'a> {
    pub runner: &'a Runner,
    seed: &'a Cell<u64>,
    /// Whether the app was written to since its last reset. None where the caller keeps probes apart.
    dirty: Option<&'a Cell<bool>>,
    log: RefCell<Vec<(Scenario, Trace)>>,
}

impl<'a> Bench<'a> {
    pub fn new(runner: &'a Runner, seed: &'a Cell<u64>, dirty: &'a Cell<bool>) -> Self {
        Self { runner, seed, dirty: Some(dirty), log: RefCell::default() }
    }

    /// One that never resets the app or takes it for itself, for a caller that keeps probes apart.
    pub fn beside(runner: &'a Runner, seed: &'a Cell<u64>) -> Self {
        Self { runner, seed, dirty: None, log: RefCell::default() }
    }

    /// A scenario that writes has the app to itself. Each starts from a reset state, if there is a hook.
    pub async fn trace(&self, scenario: &Scenario) -> Trace {
        let mode = Mode { seed: self.next_seed(), ..Mode::default() };
        let writes = writes(scenario);
        let dirty = self.dirty.filter(|dirty| writes || (dirty.get() && self.runner.has_reset()));
        let trace = if let Some(dirty) = dirty {
            let alone = self.runner.exclusive().await;
            if dirty.replace(writes) {
                alone.reset().await;
            }
            alone.run(scenario, mode).await
        } else {
            self.runner.run(scenario, mode).await
        };
        self.log.borrow_mut().push((scenario.clone(), trace.clone()));
        trace
    }

    pub async fn run(&self, scenario: Scenario) -> Result<Ran, Unjudged> {
        let trace = self.trace(&scenario).await;
        let last = trace.steps.last();
        match last.and_then(StepTrace::response).cloned() {
            Some(answer) => Ok(Ran { scenario, trace, answer }),
            None => Err(last.and_then(unjudged).unwrap_or(Unjudged::Unanswered)),
        }
    }

    /// Twelve letters that no app holds by chance.
    pub fn marker(&self) -> String {
        let bytes = xxhash_rust::xxh3::xxh3_128(&self.next_seed().to_le_bytes()).to_le_bytes();
        let letters = bytes.into_iter().take(10).map(|byte| char::from(b'a' + byte % 26));
        "sd".chars().chain(letters).collect()
    }

    /// Everything that has run since the last call.
    pub fn take_log(&self) -> Vec<(Scenario, Trace)> {
        self.log.take()
    }

    fn next_seed(&self) -> u64 {
        self.seed.replace(self.seed.get().wrapping_add(1))
    }
}

/// Whether a scenario can disturb another: it does more than read, or it sends a burst.
pub fn writes(scenario: &Scenario) -> bool {
    scenario
        .steps
        .iter()
        .any(|step| step.together || step.request().is_none_or(|own| !own.is_safe()))
}

/// Puts a step before the one at `index`, and renumbers what refers to those after it.
pub fn insert_step(scenario: &mut Scenario, index: usize, step: Step) {
    let bound = scenario.steps.iter_mut().flat_map(|step| &mut step.bindings);
    let accounts =
        scenario.accounts.iter_mut().flat_map(|own| [&mut own.username, &mut own.password]);
    for source in bound.map(|binding| &mut binding.from).chain(accounts) {
        source.step_mut().filter(|step| **step >= index).into_iter().for_each(|step| *step += 1);
    }
    scenario.steps.insert(index.min(scenario.steps.len()), step);
}

/// Whether a word of a name, in the singular, is in a list that is written with spaces.
pub fn is_named(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| list.split(' ').any(|own| own == word || own == singular(word)))
}

/// The patterns of the places where an answer has a field of this name.
pub fn places_of(answer: &Response, name: &str) -> Vec<String> {
    let mut places = Vec::new();
    if let Some(root) = answer.json() {
        pointer::walk(root, &mut |at, _| {
            if pointer::split_last(at).is_some_and(|(_, key)| key == name) {
                places.push(pointer::generalize(root, at));
            }
        });
    }
    places.dedup();
    places
}
