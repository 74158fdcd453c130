//! Hands symptoms to the ledger, and suspects to the lab.

use shakedown_model::{Scenario, Trace};
use shakedown_oracle::{Check, Suspect};

use super::{Search, Trial};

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

impl Search<'_> {
    /// Hands the symptoms of a step to the ledger. True if one is a new serious cause.
    pub(super) fn accuse(&mut self, trial: &Trial, trace: &Trace, index: usize) -> bool {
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
}
