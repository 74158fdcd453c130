//! The regression suite: few scenarios that together show each operation's statuses and would on a fresh instance too.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_model::{Fact, Response, Scenario, Trace};
use shakedown_oracle::{Check, Inspector, stable_facts};

use crate::build::Builder;
use crate::genome::{Call, Origin, Test};
use crate::targets;

/// A scenario, and the answers that it got during the search.
pub struct Candidate {
    pub scenario: Scenario,
    answers: Vec<Response>,
    covers: Vec<(usize, u16)>,
    size: usize,
}

#[derive(Default)]
pub struct Suite(BTreeMap<(usize, u16), Candidate>);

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
        let (call, surface) = (&test.calls[index], builder.surface);
        let Some(status) =
            trace.steps[index].status().filter(|status| *status < 500 && *status != 429)
        else {
            return;
        };
        let best = self.0.get(&(call.op, status)).map_or(usize::MAX, |known| known.size);
        if call.raw.is_some() || surface.is_sweeping(call.op) || own_size(call) >= best {
            return;
        }
        let kept = targets::lineage(surface, test, trace, index);
        let steps = || (0..=index).filter(|step| kept[*step]);
        // A set-up that the document forbids would fail once the app enforces it.
        if steps().any(|step| step < index && test.calls[step].invalid.is_some()) {
            return;
        }
        let size = steps()
            .map(|step| own_size(&test.calls[step]) + if step < index { 30 } else { 0 })
            .sum();
        if size >= best || !steps().all(|step| stands_alone(builder, &test.calls[step], resets)) {
            return;
        }
        let Some(answers) =
            steps().map(|step| trace.steps[step].response().cloned()).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let covers = steps()
            .zip(&answers)
            .map(|(step, answer)| (test.calls[step].op, answer.status))
            .collect();
        let mut scenario = test.keep(|step| kept[step]).lower(surface);
        scenario.name = format!("{} answers {status}", surface.ops[call.op].name);
        self.0.insert((call.op, status), Candidate { scenario, answers, covers, size });
    }

    /// About how many requests checking the suite takes.
    pub fn cost(&self) -> usize {
        self.0.values().map(|candidate| candidate.answers.len()).sum()
    }

    /// The candidates that are not covered by longer ones, successes first.
    pub fn minimize(&mut self) -> Vec<Candidate> {
        let mut all: Vec<((usize, u16), Candidate)> =
            std::mem::take(&mut self.0).into_iter().collect();
        all.sort_by_key(|((_, status), candidate)| {
            (*status >= 300, std::cmp::Reverse(candidate.covers.len()))
        });
        let mut covered = BTreeSet::new();
        all.retain(|(key, candidate)| {
            let adds = !covered.contains(key);
            covered.extend(candidate.covers.iter().copied().filter(|_| adds));
            adds
        });
        all.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

/// Odd values make a test hard to read, so an honest call wins over any other.
fn own_size(call: &Call) -> usize {
    call.size() + if call.honest { 0 } else { 10 }
}

/// Whether a call would fare the same on a fresh instance: it names only what its scenario made, what cannot
/// exist, or what the run cannot have made.
fn stands_alone(builder: &mut Builder<'_>, call: &Call, resets: bool) -> bool {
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
                _ => {
                    let need = resources.need(surface, call.op, place);
                    (resets && tie.is_some())
                        || need.is_none_or(|need| {
                            !resources.edges(need).iter().any(|edge| resources.edge(*edge).made)
                        })
                }
            }
        })
}

impl Candidate {
    /// The scenario with what held in both runs as its expectations; none if it went otherwise or showed a flaw.
    pub fn verify(mut self, trace: &Trace, inspector: &Inspector) -> Option<Scenario> {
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
        }
        Some(self.scenario)
    }
}
