//! The regression suite: few scenarios that together show each operation's statuses, and with an agent run the code
//! that the search reached, and would on a fresh instance too.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use shakedown_model::sensed::TargetId;
use shakedown_model::{Fact, Response, Scenario, Trace};
use shakedown_oracle::{Check, Inspector, lacks_stub, stable_facts};

use crate::build::Builder;
use crate::genome::{Call, Origin, Test};
use crate::resources::Resources;
use crate::targets;

const MOST_FOR_CODE: usize = 2000;

/// A scenario, and the answers that it got during the search.
pub struct Candidate {
    pub scenario: Scenario,
    answers: Vec<Response>,
    covers: Vec<(usize, u16)>,
    size: usize,
    /// The needs that it fills with literals, since no operation was known to make such things.
    unmade: Vec<usize>,
    /// It is there only for the code that it ran.
    is_for_code: bool,
}

#[derive(Default)]
pub struct Suite {
    by_status: BTreeMap<(usize, u16), Candidate>,
    /// Each was the first to run some line or branch.
    for_code: Vec<Candidate>,
    /// The lines and branches that the kept scenarios ran.
    ran: HashSet<TargetId>,
}

impl Suite {
    /// Keeps a call with its set-up if that is the smallest sound way to its status so far.
    /// `resets` says whether the suite will be checked from the app's seed data.
    pub fn offer(
        &mut self,
        builder: &mut Builder<'_>,
        test: &Test,
        trace: &Trace,
        index: usize,
        resets: bool,
    ) {
        let Some(status) = trace.steps[index].status() else { return };
        let key = (test.calls[index].op, status);
        let known = self.by_status.get(&key).filter(|known| known.still_holds(&builder.resources));
        let best = known.map_or(usize::MAX, |known| known.size);
        let candidate = Candidate::new(builder, (test, trace, index), resets, best);
        self.by_status.extend(candidate.map(|candidate| (key, candidate)));
    }

    /// Keeps a call with its set-up if it was the first to run some line or branch.
    pub fn offer_for_code(
        &mut self,
        builder: &mut Builder<'_>,
        test: &Test,
        trace: &Trace,
        index: usize,
        resets: bool,
    ) {
        let ran = &trace.steps[index];
        let Some(place) = ran.sensed.as_ref().and_then(|own| own.first_fresh.as_ref()) else {
            return;
        };
        // An invalid request that is served shows a flaw, which no regression test should pin.
        if self.for_code.len() >= MOST_FOR_CODE
            || (ran.succeeded() && test.calls[index].invalid.is_some())
        {
            return;
        }
        if let Some(mut own) = Candidate::new(builder, (test, trace, index), resets, usize::MAX) {
            let class = place.file.rsplit('/').next().and_then(|name| name.split('.').next());
            own.scenario.name +=
                &format!(" through {} line {}", class.unwrap_or_default(), place.line);
            self.for_code.push(Candidate { is_for_code: true, ..own });
        }
    }

    /// The candidates as they stand, each with the status that it ended in.
    pub fn unverified(&self) -> impl Iterator<Item = Scenario> {
        self.by_status.values().chain(&self.for_code).map(|candidate| {
            let mut scenario = candidate.scenario.clone();
            for (step, answer) in scenario.steps.iter_mut().zip(&candidate.answers) {
                step.expect = vec![Fact::status(answer.status)];
            }
            scenario
        })
    }

    /// About how many requests checking the suite takes.
    pub fn cost(&self) -> usize {
        self.by_status.values().chain(&self.for_code).map(|own| own.answers.len()).sum()
    }

    /// The scenario with what held in both runs as its expectations; none if it went otherwise, showed a flaw, or
    /// is there for code that the scenarios before it run too.
    pub fn verify(
        &mut self,
        candidate: Candidate,
        trace: &Trace,
        inspector: &Inspector,
    ) -> Option<Scenario> {
        let is_for_code = candidate.is_for_code;
        let scenario = candidate.verify(trace, inspector)?;
        let known = self.ran.len();
        self.ran.extend(trace.steps.iter().flat_map(|step| &step.sensed).flat_map(|own| &own.ran));
        (!is_for_code || self.ran.len() > known).then_some(scenario)
    }

    /// The candidates that are not covered by longer ones, successes first. Then those for code, the latest first,
    /// since on its way it runs what earlier ones reached.
    pub fn minimize(&mut self, resources: &Resources) -> Vec<Candidate> {
        self.by_status.retain(|_, own| own.still_holds(resources));
        self.for_code.retain(|own| own.still_holds(resources));
        let mut all: Vec<((usize, u16), Candidate)> =
            std::mem::take(&mut self.by_status).into_iter().collect();
        all.sort_by_key(|((_, status), candidate)| {
            (*status >= 300, std::cmp::Reverse(candidate.covers.len()))
        });
        let mut covered = BTreeSet::new();
        all.retain(|(key, candidate)| {
            let adds = !covered.contains(key);
            covered.extend(candidate.covers.iter().copied().filter(|_| adds));
            adds
        });
        all.into_iter().map(|(_, own)| own).chain(self.for_code.drain(..).rev()).collect()
    }
}

/// Odd values make a test hard to read, so an honest call wins over any other.
fn own_size(call: &Call) -> usize {
    call.size() + if call.honest { 0 } else { 10 }
}

fn is_made(resources: &Resources, need: usize) -> bool {
    resources.edges(need).iter().any(|edge| resources.edge(*edge).made)
}

/// Whether a call would fare the same on a fresh instance: it names only what its scenario made, what cannot
/// exist, or what the run cannot have made. The needs of that last kind are added to `unmade`.
fn stands_alone(
    builder: &mut Builder<'_>,
    call: &Call,
    resets: bool,
    unmade: &mut Vec<usize>,
) -> bool {
    let surface = builder.surface;
    let resources = &mut builder.resources;
    !call.borrowed
        && surface.places(call).iter().filter(|place| place.present).all(|place| {
            let tie = call.tie_at(&place.spot);
            let is_path = surface.is_path(call.op, &place.spot);
            match tie.map(|tie| (&tie.origin, tie.via.map(|edge| resources.edge(edge).made))) {
                Some((Origin::Fresh(_) | Origin::Own(_), _) | (_, None | Some(true))) => true,
                // Writing to seed data would change what the other tests find.
                _ if is_path && !surface.is_safe(call.op) => false,
                None if !is_path
                    && !call.get(&place.spot).is_some_and(serde_json::Value::is_number) =>
                {
                    true
                }
                Some(_) if resets => true,
                _ => {
                    let need = resources.need(surface, call.op, place);
                    unmade.extend(need);
                    need.is_none_or(|need| !is_made(resources, need))
                }
            }
        })
}

impl Candidate {
    /// A call with its set-up, if that is sound and its size is below `best`.
    fn new(
        builder: &mut Builder<'_>,
        (test, trace, index): (&Test, &Trace, usize),
        resets: bool,
        best: usize,
    ) -> Option<Self> {
        let (call, surface) = (&test.calls[index], builder.surface);
        let status =
            trace.steps[index].status().filter(|status| *status < 500 && *status != 429)?;
        if call.raw.is_some()
            || !surface.ops[call.op].is_own
            || lacks_stub(&trace.steps[index])
            || surface.is_sweeping(call.op)
            || own_size(call) >= best
        {
            return None;
        }
        let kept = targets::lineage(surface, test, trace, index);
        let steps = || (0..=index).filter(|step| kept[*step]);
        // A set-up that the document forbids would fail once the app enforces it.
        if steps().any(|step| step < index && test.calls[step].invalid.is_some()) {
            return None;
        }
        let size = steps()
            .map(|step| own_size(&test.calls[step]) + if step < index { 30 } else { 0 })
            .sum::<usize>()
            + 100 * test.rows.len();
        // With rows, the scenario has run from a reset database, and names what it brought.
        let mut unmade = Vec::new();
        let is_sound = |step: usize| {
            !test.rows.is_empty() || stands_alone(builder, &test.calls[step], resets, &mut unmade)
        };
        if size >= best || !steps().all(is_sound) {
            return None;
        }
        let answers: Vec<_> =
            steps().map(|step| trace.steps[step].response().cloned()).collect::<Option<_>>()?;
        let covers = steps()
            .zip(&answers)
            .map(|(step, answer)| (test.calls[step].op, answer.status))
            .collect();
        let mut scenario = test.keep(|step| kept[step]).lower(surface);
        scenario.name = format!("{} answers {status}", surface.ops[call.op].name);
        Some(Self { scenario, answers, covers, size, unmade, is_for_code: false })
    }

    /// False once the search has learnt that the run makes what the scenario names by a literal.
    fn still_holds(&self, resources: &Resources) -> bool {
        !self.unmade.iter().any(|need| is_made(resources, *need))
    }

    fn verify(mut self, trace: &Trace, inspector: &Inspector) -> Option<Scenario> {
        for (index, earlier) in self.answers.iter().enumerate() {
            let symptoms = inspector.inspect(&self.scenario, trace, index, None);
            let mut facts = stable_facts(
                &self.scenario.steps[index],
                &[trace.steps.get(index)?.response()?, earlier],
            )?;
            // A regression test must outlive the repair of a flaw, so it says nothing of a flawed part.
            for symptom in symptoms {
                match symptom.check {
                    Check::ResponseSchema | Check::UndocumentedMediaType => facts.truncate(1),
                    Check::UndocumentedStatus => {
                        let class = earlier.status / 100 * 100;
                        facts = vec![Fact::Status { min: class, max: class + 99 }];
                    }
                    _ => return None,
                }
            }
            self.scenario.steps[index].expect = facts;
            for (number, stub) in self.scenario.steps[index].stubs.iter_mut().enumerate() {
                let is_down = stub.fault.is_some_and(|fault| fault.is_down());
                let calls =
                    trace.steps[index].calls.iter().filter(|call| call.stub == Some(number));
                stub.calls = if is_down { 0 } else { calls.count() };
            }
        }
        Some(self.scenario)
    }
}
