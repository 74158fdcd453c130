//! What a trace teaches.

use std::rc::Rc;

use shakedown_model::{Failure, Outcome, Response, Skip, StepTrace, Trace};

use super::{Search, Trial};
use crate::archive::Goal;
use crate::build::LONGEST;
use crate::chance::{Chance, glide};
use crate::genome::{Call, Origin, Test, Who};
use crate::sample::Opening;
use crate::targets;
use crate::vary::Operator;

/// How often one call is repaired before it is given up.
const REPAIRS: u8 = 6;

/// The chance that a change which went unread counts as untried. Below 1, since the change itself may be the cause.
const RETRY: f64 = 0.7;

/// Whether a call was turned away for who sent it, for what it named or for the state of that.
fn went_unread(ran: &StepTrace) -> bool {
    matches!(ran.outcome, Outcome::Skipped(Skip::Unbound))
        || matches!(ran.status(), Some(401 | 403 | 404 | 409))
}

/// Whether a crash is the app's way to say 404.
fn misses_an_item(response: &Response) -> bool {
    const WORDS: [&str; 5] = ["notfound", "not found", "noresult", "nosuchelement", "doesnotexist"];
    let head =
        || String::from_utf8_lossy(&response.body[..response.body.len().min(2048)]).to_lowercase();
    (response.status == 500)
        .then(head)
        .is_some_and(|head| WORDS.iter().any(|word| head.contains(word)))
}

impl Search<'_> {
    /// `cost` is what the trial took, in average requests. `impatient`: its time limit was cut short by the budget's end.
    pub fn absorb(&mut self, mut trial: Trial, trace: &Trace, cost: f64, impatient: bool) {
        // A row that is broken on purpose may show a crash, and nothing is built on it.
        if trial.test.rows.iter().any(|row| row.breaks.is_some()) {
            for index in 0..trace.steps.len() {
                self.accuse(&trial, trace, index);
            }
            return;
        }
        let excused =
            self.outside.as_mut().map(|own| own.absorb(&mut self.builder, &mut trial.test, trace));
        let is_guided =
            trial.test.calls.last().is_some_and(|call| call.aim.is_some() || call.is_aimed());
        if let Some(guide) = &mut self.guide {
            guide.turnstile.record(&trial.breaches, trace);
            guide.absorb(&mut self.builder, &mut trial.test, trace, cost);
        }
        match (trial.turn, trial.test.calls.last()) {
            (Some(turn), _) => self.archive.settle(turn, cost),
            _ if is_guided => {}
            (None, Some(call)) if !trial.test.batch => {
                self.archive.charge(call.op, Goal::Fault, cost)
            }
            _ => {}
        }
        if let Some((probation, ladder)) = self.probation.as_mut().zip(trial.ladder.as_ref()) {
            probation.record(ladder, &trial.test, trace);
        }
        let mut written = None;
        let mut repairs: Vec<(usize, &Response)> = Vec::new();
        for (index, (call, ran)) in trial.test.calls.iter().zip(&trace.steps).enumerate() {
            let mut crashed = false;
            let is_excused = excused.as_ref().is_some_and(|excused| excused[index]);
            let is_cut = impatient && matches!(ran.outcome, Outcome::Failed(Failure::Timeout));
            if !is_excused && !is_cut {
                crashed = self.accuse(&trial, trace, index);
            }
            let experience = &mut self.builder.experience[call.op];
            if call.honest && !ran.succeeded() && !experience.has_succeeded() {
                experience.refusals.record(&ran.outcome);
            }
            if let Outcome::Failed(failure @ (Failure::Timeout | Failure::Died)) = ran.outcome {
                experience.setbacks += 1;
                experience.hangs |= failure == Failure::Timeout;
                self.archive.charge(
                    call.op,
                    Goal::Fault,
                    10.0 * 2_f64.powi(experience.setbacks.min(12).cast_signed()),
                );
            }
            if matches!(ran.outcome, Outcome::Skipped(Skip::Unbound)) {
                self.blame_empty_sources(call, trace);
                // An operation whose set-up gives nothing is still called, with made-up ids.
                if call.honest
                    && !self.builder.experience[call.op].has_succeeded()
                    && call.who != Who::Guest
                    && self.repaired.len() < 64
                {
                    let mut alone = call.clone();
                    alone.ties.retain(|tie| tie.origin.call().is_none());
                    let test = Test { calls: vec![alone], ..Test::default() };
                    self.repaired.extend((trial.repairs < REPAIRS).then_some((test, REPAIRS)));
                }
            }
            if let Some(change) = call.change.as_ref().filter(|_| went_unread(ran))
                && self.builder.rng.chance(RETRY)
            {
                self.mutator.retract(call.op, change);
            }
            let Some(response) = ran.response() else { continue };
            let novel = self.score(&trial.test, trace, index, written);
            self.learn(&trial.test, trace, index, novel);
            if let Some(change) = &call.change {
                self.credit(call, change, crashed, novel, response.is_success());
                if let Some((probation, place)) = self
                    .probation
                    .as_mut()
                    .zip(change.place.as_ref())
                    .filter(|_| response.is_success())
                {
                    probation.accepted(call, &place.spot);
                }
            }
            if response.is_success() && !self.builder.surface.is_safe(call.op) {
                written = Some(call.op);
            }
            let is_first = repairs.iter().all(|(other, _)| trial.test.calls[*other].op != call.op);
            if is_first && self.is_worth_repair(call, response, novel, trial.repairs) {
                repairs.push((index, response));
            }
        }
        for (index, response) in
            repairs.into_iter().take(64_usize.saturating_sub(self.repaired.len()))
        {
            let repaired = self.builder.repair(trial.test.keep(|other| other == index), response);
            self.repaired.extend(repaired.map(|test| (test, trial.repairs + 1)));
        }
        self.litter.collect(&mut self.builder, &trial.scenario, trace);
        if trial.test.batch {
            self.resurvey_the_unread(&trial.test, trace);
        }
    }

    /// In a batch, one operation may put the shared item into a state in which the next is refused.
    fn resurvey_the_unread(&mut self, test: &Test, trace: &Trace) {
        let mutants =
            || test.calls.iter().zip(&trace.steps).filter(|(own, _)| own.change.is_some());
        for (call, _) in mutants() {
            if mutants().all(|(other, ran)| other.op != call.op || went_unread(ran))
                && !std::mem::replace(&mut self.builder.experience[call.op].is_resurveyed, true)
            {
                self.openings.push_back((Opening::Survey, vec![call.op]));
            }
        }
    }

    /// A source that succeeded and yet gave no value, such as an empty list, is a poor one.
    fn blame_empty_sources(&mut self, call: &Call, trace: &Trace) {
        for tie in &call.ties {
            if let (Origin::Answer(source, take), Some(edge)) = (&tie.origin, tie.via)
                && trace.steps[*source]
                    .response()
                    .is_some_and(|answer| answer.is_success() && answer.extract(take).is_none())
            {
                self.builder.resources.record(edge, false);
            }
        }
    }

    fn is_worth_repair(
        &mut self,
        call: &Call,
        response: &Response,
        novel: bool,
        repairs: u8,
    ) -> bool {
        let unproven = !self.builder.experience[call.op].has_succeeded();
        let keen = (novel && (unproven || repairs > 0 || self.openings.is_empty()))
            || (unproven && repairs < 2)
            || self.builder.rng.chance(if repairs > 0 { 0.5 } else { 0.1 });
        call.honest && matches!(response.status, 400 | 409 | 422) && repairs < REPAIRS && keen
    }

    /// Offers a call to the archive. True if it covered something new.
    fn score(&mut self, test: &Test, trace: &Trace, index: usize, written: Option<usize>) -> bool {
        let (surface, call, ran) = (self.builder.surface, &test.calls[index], &trace.steps[index]);
        let (Some(sent), Some(response)) = (&ran.request, ran.response()) else { return false };
        let mut made: Option<Rc<Test>> = None;
        let mut individual = || {
            made.get_or_insert_with(|| Rc::new(targets::individual(surface, test, trace, index)))
                .clone()
        };
        let size = glide(10.0, 1.0, self.builder.focus) as usize;
        let fresh = ran.sensed.as_ref().and_then(|sensed| sensed.fresh.first());
        let fertile = call.raw.is_none()
            && (test.batch || index < LONGEST + 16)
            && (response.is_success()
                || (fresh.is_some() && response.status < 500)
                || (call.honest && !matches!(response.status, 401 | 404 | 500..)));
        if call.honest || response.is_success() {
            self.archive.offer(
                call.op,
                Goal::Success,
                targets::success(response),
                size,
                &mut individual,
            );
        }
        let mut covered = targets::covered(
            surface,
            &self.builder.resources,
            call,
            sent,
            response,
            written.filter(|_| call.change.is_none() && !test.batch),
        );
        covered.extend(fresh.map(|target| (targets::Kind::Code, u64::from(*target))));
        let novel = self.archive.cover(call.op, &covered, fertile, index + 1, &mut individual) > 0;
        if fertile && (novel || self.builder.rng.chance(0.05)) {
            self.archive.offer(
                call.op,
                Goal::Fault,
                targets::fault(response),
                size,
                &mut individual,
            );
        }
        novel
    }

    fn learn(&mut self, test: &Test, trace: &Trace, index: usize, novel: bool) {
        let (builder, call) = (&mut self.builder, &test.calls[index]);
        let (Some(sent), Some(response)) =
            (&trace.steps[index].request, trace.steps[index].response())
        else {
            return;
        };
        let (surface, success) = (builder.surface, response.is_success());
        let set_up_worked = call
            .ties
            .iter()
            .filter_map(|tie| tie.origin.call())
            .all(|earlier| trace.steps[earlier].succeeded());
        let experience = &mut builder.experience[call.op];
        experience.says_created |= response.status == 201;
        if success || matches!(response.status, 401 | 403) {
            experience.record_user(call.who, !success);
        }
        if call.honest
            && set_up_worked
            && (success
                || matches!(response.status, 400 | 403 | 404 | 422)
                || misses_an_item(response))
        {
            call.ties
                .iter()
                .filter_map(|tie| tie.via)
                .for_each(|edge| builder.resources.record(edge, success));
        }
        if !success && call.exemplar.is_some() && set_up_worked && response.status < 500 {
            experience.fail(call);
        }
        // A call that had rows made for it is no example for one without them.
        let is_example = success && test.rows.is_empty();
        let first = is_example && !experience.has_succeeded() && call.raw.is_none();
        if first
            || (is_example
                && call.honest
                && (novel || call.exemplar.is_some() || builder.rng.chance(0.1)))
        {
            experience.succeed(call);
        }
        // The later openings need a call that works, so they are made up for.
        let is_due =
            |(own, ops): &(Opening, Vec<usize>)| *own == Opening::Survey && ops.contains(&call.op);
        if first && surface.ops[call.op].is_own && !self.openings.iter().any(is_due) {
            let missed = [Opening::Survey, Opening::Choices, Opening::Aftermath];
            self.openings.extend(missed.map(|opening| (opening, vec![call.op])));
        }
        if success
            && call.honest
            && experience.honest.as_ref().is_none_or(|known| {
                (!test.rows.is_empty(), index + 1) < (!known.rows.is_empty(), known.steps.len())
            })
        {
            let scenario = targets::individual(surface, test, trace, index).lower(surface);
            if surface.method(call.op) == "GET"
                && call.params.iter().all(Option::is_none)
                && test.rows.is_empty()
                && self.healthy.is_none()
            {
                self.healthy = Some(scenario.clone());
            }
            experience.honest = Some(scenario);
        }
        if success && (novel || builder.rng.chance(0.02)) {
            if call.honest || first {
                builder.resources.observe(surface, call, sent, response);
            }
            if let Some(body) = response.json().filter(|_| call.honest && is_example) {
                builder.pool.harvest(body, &mut builder.rng);
            }
        }
        if let Some(sources) = self.sources.as_mut().filter(|_| test.rows.is_empty()) {
            sources.offer(surface, test, trace, index);
        }
        if call.honest
            || (!success && call.invalid.is_some())
            || call.change.as_ref().is_none_or(|change| change.operator == Operator::Orphan)
        {
            self.suite.offer(builder, test, trace, index, self.resets);
        }
        self.suite.offer_for_code(builder, test, trace, index, self.resets);
    }
}
