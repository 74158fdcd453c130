//! The search: proposes the next test, and learns from its trace. It does no I/O and reads no clock.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use serde_json::Value;
use shakedown_model::{
    Fact, Failure, Finding, Outcome, Response, Role, Scenario, Skip, Slot, Trace,
};
use shakedown_oracle::{Check, Inspector, Ledger, Suspect};
use shakedown_runner::Hazard;

use crate::archive::{Archive, Goal, Turn};
use crate::build::{Builder, Fill, LONGEST};
use crate::chance::{Chance, glide};
use crate::edges::Raw;
use crate::fairness::Fairness;
use crate::genome::{Call, Origin, Root, Test, Who};
use crate::guide::Guide;
use crate::litter::Litter;
use crate::outside::Outside;
use crate::probation::{Ladder, Probation};
use crate::sample::Opening;
use crate::sources::Sources;
use crate::suite::Suite;
use crate::surface::Op;
use crate::targets;
use crate::vary::{Change, Mutator, Operator};

/// How often one call is repaired before it is given up.
const REPAIRS: u8 = 6;
/// So many tests in a row may be passed over for being slow. Then there seem to be no others.
const PASSES: u8 = 20;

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

/// What crashed one operation, to be tried on another.
#[derive(Clone)]
enum Trick {
    /// A value, for the field of this name.
    Value(String, Value),
    Damage(Raw),
}

/// A value that is known to hang or kill the app, and the harmless one to send instead.
struct Hurt {
    operation: String,
    slot: Slot,
    value: Option<Value>,
    harmless: Option<Value>,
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

fn with_used_stubs(scenario: &Scenario, trace: &Trace) -> Scenario {
    let mut scenario = scenario.clone();
    for (step, ran) in scenario.steps.iter_mut().zip(&trace.steps) {
        let mut numbers = 0..;
        step.stubs.retain(|stub| {
            let number = numbers.next();
            stub.fault.is_some() || ran.calls.iter().any(|call| call.stub == number)
        });
    }
    scenario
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
                    test.calls.extend(self.mutator.first_floods(&mut self.builder, &base));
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

    fn trick(&mut self) -> Option<Test> {
        if self.is_opening() {
            return None;
        }
        let (op, trick) = self.tricks.pop_front_if(|(_, trick)| {
            self.builder.rng.chance(if matches!(trick, Trick::Value(..)) { 0.6 } else { 0.3 })
        })?;
        let mut test = Test::default();
        let who = self.builder.choose_user(op);
        if matches!(trick, Trick::Damage(_)) {
            // A body is parsed before anything is looked up, so this needs no set-up.
            test.calls.push(self.builder.new_call(op, who, Fill::MINIMAL));
        } else {
            self.builder.push_likely(&mut test, op, who, true);
        }
        let last = test.calls.len() - 1;
        let call = &mut test.calls[last];
        (call.honest, call.exemplar) = (false, None);
        let mut places = self.builder.surface.places(call).into_iter();
        match trick {
            Trick::Value(name, value) => {
                call.set(&places.find(|place| place.name == name)?.spot, value);
            }
            Trick::Damage(Raw::Literal { literal, .. }) => {
                let at = places.rfind(|place| place.spot.root == Root::Body)?.spot.pointer;
                call.raw = Some(Raw::Literal { at, literal });
            }
            Trick::Damage(raw) => call.raw = Some(raw),
        }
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
        for _ in 0..mutants {
            let mut mutant = base.clone();
            self.mutator.vary(builder, &mut test, &mut mutant);
            test.calls.push(mutant);
        }
        if !builder.surface.is_safe(op) && builder.rng.chance(0.15) {
            builder.use_something(&mut test);
        }
        test
    }

    fn spare_the_app(&self, test: &mut Test, scenario: &mut Scenario) {
        for hurt in &self.hurts {
            let steps = scenario
                .steps
                .iter_mut()
                .zip(&mut test.calls)
                .filter(|(step, _)| step.operation.as_ref() == Some(&hurt.operation));
            for (step, call) in steps {
                if let Some(request) =
                    step.request_mut().filter(|request| request.get(&hurt.slot) == hurt.value)
                {
                    match &hurt.harmless {
                        Some(value) => request.set(&hurt.slot, value.clone()),
                        None => request.remove(&hurt.slot),
                    };
                    (call.honest, call.invalid) = (false, None);
                }
            }
        }
    }

    /// Learns from the value that a finding's control blames. One that crashes is tried elsewhere; one that hangs or
    /// kills the app is not sent again, since each repeat costs seconds.
    pub fn confirmed(&mut self, finding: &Finding) {
        let last = |role| finding.run(role)?.scenario.steps.last()?.request();
        let Some((suspect, control)) = last(Role::FollowUp).zip(last(Role::Control)) else {
            return;
        };
        let differing =
            suspect.slots().into_iter().rfind(|slot| suspect.get(slot) != control.get(slot));
        let Some(slot) = differing.filter(|_| suspect.path == control.path) else { return };
        let (value, harmless) = (suspect.get(&slot), control.get(&slot));
        if [Check::Hang, Check::AppDied].iter().any(|check| check.name() == finding.check) {
            self.hurts.push(Hurt { operation: finding.operation.clone(), slot, value, harmless });
        } else if let Some((value, op)) = value.zip(self.builder.surface.named(&finding.operation))
            && finding.check == Check::ServerError.name()
        {
            self.spread(format!("{} {value}", slot.name()), Trick::Value(slot.name(), value), op);
        }
    }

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
        let is_aimed = |call: &Call| {
            call.aim.is_some()
                || call.change.as_ref().is_some_and(|own| own.operator == Operator::Aimed)
        };
        let is_guided = trial.test.calls.last().is_some_and(is_aimed);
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

    /// Hands the symptoms of a step to the ledger. True if one is a new serious cause.
    fn accuse(&mut self, trial: &Trial, trace: &Trace, index: usize) -> bool {
        let call = &trial.test.calls[index];
        let mut crashed = false;
        for symptom in
            self.inspector.inspect(&trial.scenario, trace, index, call.invalid.as_deref())
        {
            let serious = symptom.check.severity() >= shakedown_model::Severity::Medium;
            let of_parser = symptom.is_of_parser();
            // Its own shard will meet this too, unlike a crash that needs this shard's calls before it.
            if !self.builder.surface.ops[call.op].is_own && (!serious || of_parser) {
                continue;
            }
            // An operation that fails on everything has one cause.
            if of_parser && self.builder.experience[call.op].refusals.crashes() {
                continue;
            }
            // Without a reset, only an item that the scenario makes can be deleted a second time.
            let is_write = |step: usize| !self.builder.surface.is_safe(trial.test.calls[step].op);
            let is_own = || {
                symptom.given.iter().any(|(delete, _)| trial.scenario.needs(*delete).any(is_write))
            };
            if symptom.check == Check::DeletedResource && !self.resets && !is_own() {
                continue;
            }
            let prepares = (0..index).any(|earlier| {
                trace.steps[earlier].succeeded()
                    && !self.builder.surface.is_safe(trial.test.calls[earlier].op)
            });
            let suspect = |symptom| Suspect {
                invalid: call.invalid.as_deref().cloned(),
                ..Suspect::new(symptom, &with_used_stubs(&trial.scenario, trace), trace)
            };
            if self.ledger.note(symptom, prepares, suspect) && serious {
                crashed = true;
                if !of_parser {
                    self.archive.record_fault(call.op);
                }
            }
        }
        crashed
    }

    /// The next suspect for the lab, with the best controls that are known by now.
    pub fn suspect(&mut self, least: shakedown_model::Severity) -> Option<Suspect> {
        let suspect = self.ledger.take(least)?;
        let op = self.builder.surface.named(&suspect.symptom.operation);
        let has_stubs = suspect.scenario.steps.last().is_some_and(|step| !step.stubs.is_empty());
        let answered = op
            .filter(|_| has_stubs)
            .and_then(|op| self.outside.as_ref()?.honest(self.builder.surface, op));
        Some(Suspect {
            honest: answered.or_else(|| self.builder.experience[op?].honest.clone()),
            healthy: self.healthy.clone(),
            ..suspect
        })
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

    fn credit(&mut self, call: &Call, change: &Change, crashed: bool, novel: bool, accepted: bool) {
        // Damage that has crashed a parser is swept over the operations as a trick, and need not be favoured too.
        self.mutator.record(change, crashed && call.raw.is_none(), accepted);
        let impact = &mut self.builder.experience[call.op].impact;
        if let Some(place) = change.place.as_ref().filter(|_| impact.len() < 2000) {
            impact.entry(place.spot.pattern()).or_default().record(novel);
        }
        if !crashed {
            return;
        }
        let value =
            change.place.as_ref().and_then(|place| Some((&place.name, call.get(&place.spot)?)));
        let (key, trick) = match (&call.raw, value) {
            (Some(Raw::BadEscape(_) | Raw::ExtraQuery(_)), _) | (None, None) => return,
            (Some(raw @ Raw::Literal { literal, .. }), _) => {
                ((*literal).to_owned(), Trick::Damage(raw.clone()))
            }
            (Some(raw), _) => (format!("{raw:?}"), Trick::Damage(raw.clone())),
            (None, Some((name, value))) => {
                (format!("{name} {value}"), Trick::Value(name.clone(), value.clone()))
            }
        };
        self.spread(key, trick, call.op);
    }

    fn spread(&mut self, key: String, trick: Trick, origin: usize) {
        if !self.known_tricks.insert(key) {
            return;
        }
        let surface = self.builder.surface;
        let suits = |op: &Op| match &trick {
            Trick::Value(name, _) if !name.is_empty() => op.names.contains(name),
            _ => !op.bodies.is_empty() && op.hazard == Hazard::None,
        };
        for op in surface.tested().filter(|op| *op != origin && suits(&surface.ops[*op])) {
            // A value points to the app's own code, and damage only to its parser.
            match trick {
                Trick::Value(..) => self.tricks.push_front((op, trick.clone())),
                Trick::Damage(_) => self.tricks.push_back((op, trick.clone())),
            }
        }
    }
}
