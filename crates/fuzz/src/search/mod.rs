//! The search: proposes the next test, and learns from its trace. It does no I/O and reads no clock.

mod accuse;
mod learn;
mod propose;
mod tricks;

use std::collections::{HashSet, VecDeque};

use shakedown_model::{Fact, Scenario};
use shakedown_oracle::{Inspector, Ledger};

use self::tricks::{Hurt, Trick};
use crate::archive::{Archive, Turn};
use crate::build::Builder;
use crate::fairness::Fairness;
use crate::genome::{Call, Test};
use crate::guide::Guide;
use crate::litter::Litter;
use crate::outside::Outside;
use crate::probation::{Ladder, Probation};
use crate::sample::Opening;
use crate::sources::Sources;
use crate::suite::Suite;
use crate::vary::Mutator;

/// A test on its way to the runner.
pub struct Trial {
    pub test: Test,
    pub scenario: Scenario,
    /// What it is charged to.
    turn: Option<Turn>,
    repairs: u8,
    pub ladder: Option<Ladder>,
    /// With an agent, by call: the field that breaks the document.
    breaches: Vec<Option<u64>>,
}

pub struct Search<'a> {
    pub builder: Builder<'a>,
    pub ledger: Ledger,
    pub litter: Litter,
    pub suite: Suite,
    /// Gathered only while another engine waits for them.
    pub sources: Option<Sources>,
    /// None where the app can be restarted, so that freezing it is a finding and no loss.
    pub probation: Option<Probation>,
    /// Only with an agent.
    pub guide: Option<Guide>,
    /// Only with mocks.
    pub outside: Option<Outside<'a>>,
    /// It is told of no test unless the clock may steer.
    pub fairness: Fairness,
    inspector: &'a Inspector,
    archive: Archive,
    mutator: Mutator,
    openings: VecDeque<(Opening, Vec<usize>)>,
    /// Groups of operations for a deleted account to call, once one can be deleted.
    hauntings: Vec<Vec<usize>>,
    repaired: VecDeque<(Test, u8)>,
    /// What earlier runs reached, which has yet to be sent.
    inherited: VecDeque<Test>,
    tricks: VecDeque<(usize, Trick)>,
    known_tricks: HashSet<String>,
    hurts: Vec<Hurt>,
    /// A read without parameters that has succeeded.
    healthy: Option<Scenario>,
    resets: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        builder: Builder<'a>,
        inspector: &'a Inspector,
        resets: bool,
        restarts: bool,
    ) -> Self {
        Self {
            archive: Archive::new(
                builder
                    .surface
                    .ops
                    .iter()
                    .map(|op| if op.enabled && op.is_own { op.room } else { 0.0 }),
            ),
            openings: builder.openings().into(),
            hauntings: [builder.hauntings(), builder.hauntings()].concat(),
            builder,
            inspector,
            resets,
            ledger: Ledger::default(),
            litter: Litter::default(),
            suite: Suite::default(),
            fairness: Fairness::default(),
            sources: None,
            guide: None,
            outside: None,
            probation: (!restarts).then(Probation::default),
            mutator: Mutator::default(),
            repaired: VecDeque::new(),
            inherited: VecDeque::new(),
            tricks: VecDeque::new(),
            known_tricks: HashSet::new(),
            hurts: Vec::new(),
            healthy: None,
        }
    }

    /// Has these sent before any test of its own. Gives how many of them it can use.
    pub fn inherit(&mut self, scenarios: &[Scenario]) -> usize {
        let surface = self.builder.surface;
        let tests = Vec::from_iter(scenarios.iter().filter_map(|own| Test::lift(surface, own)));
        let (usable, is_own) = (tests.len(), |call: &Call| surface.ops[call.op].is_own);
        self.inherited.extend(tests.into_iter().filter(|own| own.calls.last().is_some_and(is_own)));
        usable
    }

    /// What a later search would start from; none while an earlier one's is still being sent.
    pub fn checkpoint(&self) -> Option<impl Iterator<Item = Scenario>> {
        // These may name what only this instance of the app has, which the suite's may not.
        let successes = self.builder.experience.iter().filter_map(|own| {
            let mut scenario = own.honest.clone()?;
            scenario.steps.last_mut()?.expect = vec![Fact::SUCCESS];
            Some(scenario)
        });
        self.inherited.is_empty().then(|| successes.chain(self.suite.unverified()))
    }

    /// Whether some operation has yet to get its first tries.
    pub fn is_opening(&self) -> bool {
        self.openings
            .front()
            .is_some_and(|(opening, _)| matches!(opening, Opening::Minimal | Opening::Retry))
    }
}
