//! The jobs that keep the workers busy, and what is done with each one's result.

use std::ops::Range;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use shakedown_model::coverage::Gap;
use shakedown_model::{Event, Finding, Reply, Severity, Trace, UpstreamCall};
use shakedown_oracle::{Check, Confirmation, Suspect};
use shakedown_runner::{Mode, Runner};

use super::Engine;
use crate::litter::Sweep;
use crate::probes;
use crate::search::Trial;
use crate::suite::Candidate;

/// How many created things may wait for their DELETE. Some must stay, so that lists have something to show.
const LITTER: usize = 48;
/// The most of the search's requests that go to confirming broken contracts.
const CONTRACT_SHARE: f64 = 0.1;
/// A test that has taken this long gives way to a confirmation, for which all the others are waiting too.
const LONG: Duration = Duration::from_secs(1);

pub(super) enum Done<'a> {
    /// With whether its time limit was cut short, and the instance that it had to itself.
    Tried(Trial, Trace, bool, Option<&'a Runner>),
    Judged(Box<Suspect>, Confirmation),
    Verified(Candidate, Trace),
    Rechecked(Option<Box<Finding>>),
    Cleaned(Sweep, Trace),
    Harvested(Box<UpstreamCall>, Option<Reply>),
    Probed(Vec<Finding>),
}

pub(super) type Job<'a> = LocalBoxFuture<'a, Done<'a>>;

impl<'a> Engine<'a, '_> {
    pub(super) fn mode(&mut self) -> Mode {
        self.serial = self.serial.wrapping_add(1);
        Mode { seed: self.serial, ..Mode::default() }
    }

    pub(super) fn search_job(&mut self, reserve: f64) -> Option<Job<'a>> {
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

    pub(super) fn confirmation(&mut self, least: Severity) -> Option<Job<'a>> {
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

    pub(super) fn cleaning(&mut self) -> Option<Job<'a>> {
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

    fn release(&mut self, instance: &'a Runner) {
        if std::ptr::eq(instance, self.runner) {
            self.instances.insert(0, instance);
        } else if instance.is_lost() {
            self.workers -= 1;
        } else {
            self.instances.push(instance);
        }
    }

    pub(super) fn finish(&mut self, done: Done<'a>) {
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
