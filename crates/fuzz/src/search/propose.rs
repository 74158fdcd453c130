//! Which test is sent next.

use shakedown_runner::Hazard;

use super::{Search, Trial};
use crate::archive::{Goal, Turn};
use crate::build::Builder;
use crate::chance::{Chance, glide};
use crate::genome::{Call, Test};

/// So many tests in a row may be passed over for being slow. Then there seem to be no others.
const PASSES: u8 = 20;

impl Search<'_> {
    /// The next test; none if there is no operation to call. `spent` is the share of the budget that is gone.
    pub fn next(&mut self, spent: f64) -> Option<Trial> {
        self.builder.focus = (spent / 0.8).min(1.0);
        let (mut test, turn, repairs) = match self.repaired.pop_front() {
            Some((test, repairs)) => (test, None, repairs),
            None => match self.prompted() {
                Some(test) => (test, None, 0),
                None => self.evolved().map(|(test, turn)| (test, Some(turn), 0))?,
            },
        };
        for call in &mut test.calls {
            self.builder.draw(call);
            crate::restraint::restrain(self.builder.surface, call);
        }
        let Builder { surface, rng, .. } = &mut self.builder;
        self.outside.iter().for_each(|outside| outside.furnish(&mut test, rng));
        let breaches = self.guide.as_ref().map(|own| own.turnstile.thin(surface, &mut test, rng));
        let ladder = self
            .probation
            .as_ref()
            .and_then(|probation| probation.guard(self.builder.surface, &mut test));
        let mut scenario = test.lower(self.builder.surface);
        self.spare_the_app(&mut test, &mut scenario);
        // A ladder adds calls of its own.
        let breaches = breaches.filter(|_| ladder.is_none()).unwrap_or_default();
        Some(Trial { test, scenario, turn, repairs, ladder, breaches })
    }

    /// A test that follows from what has been learnt.
    fn prompted(&mut self) -> Option<Test> {
        if let Some(test) = self.fairness.release() {
            return Some(test);
        }
        if let Some(test) = self.scripted() {
            return self.fairness.admit(test, true);
        }
        self.guided().and_then(|test| self.fairness.admit(test, false))
    }

    fn evolved(&mut self) -> Option<(Test, Turn)> {
        let mut passes = 0..PASSES;
        loop {
            let turn = self.archive.choose()?;
            let test = self.evolve(turn.op, turn.goal);
            if !self.fairness.bars(&test) || passes.next().is_none() {
                return Some((test, turn));
            }
        }
    }

    fn scripted(&mut self) -> Option<Test> {
        let Builder { surface, rng, .. } = &mut self.builder;
        let fairness = &self.fairness;
        let answering = self
            .outside
            .as_mut()
            .and_then(|own| own.next(surface, rng, &|op| fairness.bars_op(op)));
        let known = answering.or_else(|| self.inherited.pop_front());
        known.or_else(|| self.trick()).or_else(|| self.opening()).or_else(|| self.haunting())
    }

    fn guided(&mut self) -> Option<Test> {
        self.guide.as_mut()?.next(&mut self.builder, &mut self.mutator)
    }

    fn opening(&mut self) -> Option<Test> {
        while let Some((opening, ops)) = self.openings.pop_front() {
            let mut test = Test { batch: true, ..Test::default() };
            for op in ops {
                if let Some(base) = self.builder.opening(&mut test, opening, op) {
                    test.calls.extend(self.mutator.first_mutants(&mut self.builder, &base));
                }
            }
            if !test.calls.is_empty() {
                return Some(test);
            }
        }
        None
    }

    fn haunting(&mut self) -> Option<Test> {
        let test = self.builder.ghost(self.hauntings.last()?)?;
        self.hauntings.pop();
        Some(test)
    }

    /// One round of MIO for a goal: a fresh sample or a test from the archive, then its mutants. They go in one
    /// test after the set-up that they share, since each call of a set-up costs a request.
    fn evolve(&mut self, op: usize, goal: Goal) -> Test {
        let (focus, builder) = (self.builder.focus, &mut self.builder);
        let samples =
            builder.rng.chance(if goal == Goal::Success { 0.5 } else { glide(0.3, 0.05, focus) });
        let parent = if samples { None } else { self.archive.parent(op, goal, &mut builder.rng) };
        let mut test = match parent {
            Some(parent) if goal == Goal::Success || builder.rng.chance(0.6) => Test::clone(parent),
            _ if !samples && goal == Goal::Fault => {
                let (mut test, who) = (Test::default(), builder.choose_user(op));
                builder.push_likely(&mut test, op, who, true);
                test
            }
            _ => return builder.sample(op),
        };
        test.calls.iter_mut().for_each(|call| call.change = None);
        if goal == Goal::Success && builder.rng.chance(0.4) && builder.insert_before_last(&mut test)
        {
            return test;
        }
        if goal == Goal::Fault && builder.rng.chance(0.15) && builder.restructure(&mut test) {
            return test;
        }
        let Some(base) = test.calls.pop() else { return test };
        if !test.calls.is_empty() && builder.rng.chance(0.1) {
            // What an earlier call stores, the last may trip over.
            let index = builder.rng.below(test.calls.len());
            let mut earlier = test.calls[index].clone();
            self.mutator.vary_alone(builder, &mut earlier);
            test.calls[index] = earlier;
            test.calls.push(Call { honest: false, exemplar: None, ..base });
            return test;
        }
        let ends_the_item = builder.surface.method(op) == "DELETE"
            || builder.surface.ops[op].hazard != Hazard::None;
        let mutants = if ends_the_item {
            2
        } else {
            (glide(3.0, 5.0, focus) as usize + 3 * test.calls.len()).min(12)
        };
        let mutants = mutants.min(1 + (builder.surface.ops[op].room * 5.0) as usize);
        self.mutator.breed(builder, &mut test, &base, mutants);
        if !builder.surface.is_safe(op) && builder.rng.chance(0.15) {
            builder.use_something(&mut test);
        }
        test
    }
}
