//! The white-box half of the search: tests aimed at the code that the agent has seen and nothing has covered.
//!
//! This file proposes the next test, and `observe` reads the agent's answer to it.
//!
//! - `goals` keeps the nearest tests for each target; `copy`, `stride`, `mirror` and `climb` move them nearer.
//! - `scout` and `taint` learn what the app does with each text.
//! - `undeclared` and `rules` learn what the document leaves out.
//! - `queries` and `injection` work from the statements that the app ran, and `recall` from its rows.

mod climb;
mod copy;
pub mod gene;
mod goals;
mod injection;
mod mirror;
mod number;
mod observe;
mod queries;
mod recall;
mod rules;
pub mod schemas;
mod scout;
mod stride;
mod taint;
mod turnstile;
mod undeclared;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::Heuristic;
use shakedown_model::coverage::Gap;
use shakedown_model::sensed::TargetId;
use shakedown_oracle::{Check, Checks};
use shakedown_runner::Hazard;

use self::climb::Slope;
use self::gene::genes;
use self::goals::{Goals, Key, Member, Rank};
use self::stride::Stride;
use self::undeclared::Undeclared;
use crate::build::Builder;
use crate::chance::{Chance, glide};
use crate::genome::{Call, Test};
use crate::surface::Surface;
use crate::vary::{Change, Mutator, Operator};

const MOST_QUEUED: usize = 2000;
/// A goal that has cost this many requests in vain leaves half of its turns to the black-box search.
const STALE: f64 = 2000.0;

/// Why the guide sent a call.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    goal: Option<Key>,
    /// How near its parent came.
    from: Option<Rank>,
    /// The keys of the genes that were changed.
    genes: Vec<u64>,
    stride: Option<Stride>,
    /// The queries that the test's latest rows were made for, in their order.
    fed: Vec<u64>,
}

impl Aim {
    pub fn is_at_query(&self) -> bool {
        matches!(self.goal, Some(Key::Query(_)))
    }
}

pub struct Guide {
    without: Vec<Heuristic>,
    goals: Goals,
    /// How many of the run's covered targets have been closed.
    pub closed: usize,
    /// Tests that follow from what has just been learnt.
    ready: VecDeque<Test>,
    /// Goals with a comparison to copy from.
    wishes: IndexSet<Key>,
    /// Tests that reached new code, and have yet to be sent with markers.
    unscouted: VecDeque<Rc<Test>>,
    is_scouted: Vec<bool>,
    schemas: schemas::Schemas,
    taint: taint::Taint,
    pub turnstile: turnstile::Turnstile,
    queries: queries::Queries,
    stock: recall::Stock,
    injection: injection::Injection,
    /// By operation.
    undeclared: Vec<Undeclared>,
    rules: Vec<rules::Rules>,
    /// The goals of validation that are met.
    valid: HashSet<Key>,
    /// Each with whether it has been handed out.
    gaps: IndexMap<Gap, bool>,
}

impl Guide {
    pub fn new(surface: &Surface, without: Vec<Heuristic>, checks: &Checks) -> Self {
        let (goals, ready, wishes, unscouted, schemas, taint, valid, gaps) = Default::default();
        Self {
            is_scouted: vec![false; surface.ops.len()],
            undeclared: surface.ops.iter().map(|_| Default::default()).collect(),
            rules: surface.ops.iter().map(|_| Default::default()).collect(),
            closed: 0,
            turnstile: Default::default(),
            queries: Default::default(),
            stock: Default::default(),
            injection: injection::Injection::new(checks.has(Check::SqlInjection)),
            without,
            goals,
            ready,
            wishes,
            unscouted,
            schemas,
            taint,
            valid,
            gaps,
        }
    }

    fn uses(&self, heuristic: Heuristic) -> bool {
        !self.without.contains(&heuristic)
    }

    /// Gives up the targets that have been covered, by whatever request.
    pub fn close(&mut self, covered: &[TargetId]) {
        covered.iter().for_each(|target| self.goals.close(Key::Code(*target)));
        self.closed += covered.len();
    }

    /// The texts that the agent should follow like markers.
    pub fn watched(&self) -> Vec<String> {
        self.taint.watched()
    }

    /// What has been found missing from the document since the last call.
    pub fn new_gaps(&mut self) -> Vec<Gap> {
        let unsent = self.gaps.iter_mut().rev().take_while(|(_, sent)| !**sent);
        let mut gaps = Vec::from_iter(unsent.map(|(gap, sent)| {
            *sent = true;
            gap.clone()
        }));
        gaps.reverse();
        gaps
    }

    /// None leaves the turn to the black-box search.
    pub fn next(&mut self, builder: &mut Builder<'_>, mutator: &mut Mutator) -> Option<Test> {
        if builder.rng.chance(0.2) {
            return None;
        }
        while self.ready.is_empty() {
            if let Some(key) = self.wishes.pop() {
                let best = self.goals.get(key).and_then(|goal| goal.members.first().cloned());
                best.into_iter().for_each(|best| self.copy(builder, key, &best));
            } else if let Some(test) = self.unscouted.pop_front() {
                let last = test.calls.len() - 1;
                let scouts = self.scouts(builder, &test.calls[last]).into_iter();
                self.queue(builder.surface, &test, scouts.map(|call| (last, call, Aim::default())));
            } else {
                return self.recalled(builder).or_else(|| self.evolve(builder, mutator));
            }
        }
        self.ready.pop_front()
    }

    fn copy(&mut self, builder: &mut Builder<'_>, key: Key, Member { test, wish, .. }: &Member) {
        let Some(wish) = wish.as_ref().filter(|_| self.uses(Heuristic::COPYING)) else { return };
        let variants =
            copy::variants(builder.surface, &mut self.schemas, test, wish, &mut builder.rng);
        let aim = Aim { goal: Some(key), ..Aim::default() };
        self.queue(
            builder.surface,
            test,
            variants.into_iter().map(|(at, call)| (at, call, aim.clone())),
        );
        if !test.rows.is_empty() && !aim.is_at_query() {
            self.copy_into_rows(test, wish, &aim, &mut builder.rng);
        }
    }

    /// Queues a test with each of these changes to one of its calls. Changes to the last call share one set-up.
    fn queue(
        &mut self,
        surface: &Surface,
        base: &Test,
        changes: impl Iterator<Item = (usize, Call, Aim)>,
    ) {
        let last = base.calls.len() - 1;
        let mut shared = Test { calls: base.calls[..last].to_vec(), ..base.clone() };
        for (index, call, aim) in changes.take(MOST_QUEUED.saturating_sub(self.ready.len())) {
            if index == last && !uses_up_its_item(surface, call.op) {
                shared.calls.push(aimed(call, aim));
                continue;
            }
            let mut test = base.clone();
            test.calls[index] = Call { exemplar: None, invalid: None, ..call };
            test.calls[last] = aimed(test.calls[last].clone(), aim);
            self.ready.push_back(test);
        }
        self.ready.extend((shared.calls.len() > last).then_some(shared));
    }

    /// One round of MIO: a fresh sample, or mutants of a test that came near to the goal whose turn it is.
    fn evolve(&mut self, builder: &mut Builder<'_>, mutator: &mut Mutator) -> Option<Test> {
        if builder.rng.chance(glide(0.15, 0.03, builder.focus)) {
            return self.sample(builder);
        }
        let (key, wasted) = self.goals.choose()?;
        if builder.rng.chance(0.7 * wasted / (wasted + STALE)) {
            return None;
        }
        // Charged at once, so that the turn passes on even if nothing can be sent.
        self.goals.charge(key, 0.5);
        let goal = self.goals.get(key)?;
        let (parent, has_slope) = (goal.parent(&mut builder.rng)?.clone(), goal.has_slope);
        if parent.wish.is_some() && builder.rng.chance(0.08) {
            self.copy(builder, key, &parent);
            return self.ready.pop_front();
        }
        let impact = std::mem::take(&mut self.goals.get(key)?.impact);
        let slope = Slope { rank: parent.rank, impact: &impact };
        let aim = Aim { goal: Some(key), from: Some(parent.rank), ..Aim::default() };
        let blind = if has_slope { 0.15 } else { 0.5 };
        let test = self.mutants(builder, mutator, &parent.test, (&slope, aim), blind);
        self.goals.get(key)?.impact = impact;
        test
    }

    /// `blind` is the share of the mutants that the black-box operators make.
    fn mutants(
        &mut self,
        builder: &mut Builder<'_>,
        mutator: &mut Mutator,
        parent: &Test,
        (slope, aim): (&Slope<'_>, Aim),
        blind: f64,
    ) -> Option<Test> {
        if (parent.calls.len() > 1 || !parent.rows.is_empty())
            && builder.rng.chance(0.3)
            && let Some(mut test) = self.mirrored(builder, parent)
        {
            let last = test.calls.pop()?;
            test.calls.push(aimed(last, aim));
            return Some(test);
        }
        let mut test = parent.clone();
        let base = test.calls.pop()?;
        if !test.rows.is_empty()
            && builder.rng.chance(0.45)
            && let Some(rows) =
                self.queries.feeder.vary(&test.rows, builder.focus, &mut builder.rng)
        {
            test.calls.push(aimed(base, aim));
            return Some(Test { rows, ..test });
        }
        if !test.calls.is_empty() && builder.rng.chance(0.25) {
            // The goal may rest on what an earlier call stored.
            let (index, mut aim) = (builder.rng.below(test.calls.len()), aim);
            let mut earlier = Call { exemplar: None, invalid: None, ..test.calls[index].clone() };
            self.climb(builder, &mut earlier, slope, &mut aim);
            test.calls[index] = earlier;
            test.calls.push(aimed(base, Aim { stride: None, ..aim }));
            return Some(test);
        }
        if builder.rng.chance(blind * 0.2) {
            test.calls.push(base);
            let changed = builder.insert_before_last(&mut test) || builder.use_something(&mut test);
            test.calls.last_mut()?.aim = Some(aim.into());
            return changed.then_some(test);
        }
        let shares = !uses_up_its_item(builder.surface, base.op);
        for _ in 0..if shares { (1 + 3 * test.calls.len()).min(8) } else { 1 } {
            let (mut mutant, mut aim) = (base.clone(), aim.clone());
            let changed = !builder.rng.chance(blind)
                && ((builder.rng.chance(0.1) && self.furnish(builder, &mut mutant, 0.5))
                    || self.climb(builder, &mut mutant, slope, &mut aim));
            if changed {
                test.calls.push(aimed(mutant, aim));
            } else {
                mutator.vary(builder, &mut test, &mut mutant);
                test.calls.push(Call { honest: false, aim: Some(aim.into()), ..mutant });
            }
        }
        Some(test)
    }

    /// A new test whose texts are markers, or what their fields are known to want.
    fn sample(&mut self, builder: &mut Builder<'_>) -> Option<Test> {
        let surface = builder.surface;
        let weight = |op: usize| {
            let Undeclared { names, body } = &self.undeclared[op];
            let room = surface.ops[op].room + f64::from(body.is_some() || !names.is_empty());
            room * if builder.experience[op].has_succeeded() { 1.0 } else { 4.0 }
        };
        let op = builder.rng.weighted(surface.tested().map(|op| (op, weight(op))))?;
        let mut test = builder.sample(op);
        let marks = if self.uses(Heuristic::TAINT) { glide(0.5, 0.0, builder.focus) } else { 0.0 };
        let last = test.calls.len() - 1;
        for (index, call) in test.calls.iter_mut().enumerate() {
            // What the set-up stores may be compared later, but the set-up must mostly succeed.
            let share = if index == last { 1.0 } else { 0.2 };
            self.furnish(builder, call, 0.6 * share);
            for gene in genes(surface, call) {
                let Self { taint, schemas, .. } = self;
                let adopted = builder.rng.chance(0.6 * share)
                    && taint.adopt(surface, schemas, call, &gene, &mut builder.rng);
                let marker = gene.get(call).filter(|own| own.is_string() && !adopted);
                let marker = marker.map(|_| taint.marker(call.op, &gene));
                if let Some(marker) = marker.filter(|own| gene.admits(surface, own))
                    && builder.rng.chance(marks * share)
                {
                    gene.set(call, marker);
                }
            }
            call.exemplar = None;
        }
        let call = test.calls.pop()?;
        test.calls.push(aimed(call, Aim::default()));
        Some(test)
    }
}

fn uses_up_its_item(surface: &Surface, op: usize) -> bool {
    surface.method(op) == "DELETE" || surface.ops[op].hazard != Hazard::None
}

/// The failure of such a call says nothing against its set-up, and calls for no repair.
fn aimed(call: Call, aim: Aim) -> Call {
    let change = Some(Change::by(Operator::Aimed));
    Call {
        honest: false,
        exemplar: None,
        invalid: None,
        raw: None,
        change,
        aim: Some(aim.into()),
        ..call
    }
}
