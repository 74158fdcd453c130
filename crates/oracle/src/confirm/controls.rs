//! Runs the controls, which must fare otherwise than the suspect.

use std::time::Duration;

use shakedown_model::{Fact, Scenario, Trace};

use super::{Confirmation, Lab, Setting, Suspect};
use crate::catalogue::Check;
use crate::control::{self, Twin};
use crate::inspect::Symptom;
use crate::likeness::Noise;
use crate::replies;

const SPOILT: &str = "a request that worked earlier now fails too, so data that the run stored broke the operation; set app.reset to find which";
const UNWELL: &str = "harmless requests failed in the same way at the time";

/// A control that has run.
pub(super) struct Control {
    pub scenario: Scenario,
    pub trace: Trace,
    pub difference: Option<String>,
    /// What the verdict says of its last step.
    pub fact: Option<Fact>,
}

impl Lab<'_> {
    /// The nearest scenario that does not show the symptom. If even those that used to work show it, the app is unwell.
    pub(super) async fn harmless_control(
        &self,
        suspect: &Suspect,
        scenario: &Scenario,
        setting: Setting,
        timeout: Option<Duration>,
    ) -> Result<Option<Control>, Confirmation> {
        let only = suspect.invalid.as_ref().and_then(|invalid| invalid.slot.as_ref());
        let accepted = suspect.symptom.check == Check::InvalidInputAccepted;
        let honest_step = suspect.honest.as_ref().and_then(|honest| honest.steps.last());
        let mut twins = honest_step
            .filter(|_| !accepted)
            .map(|step| replies::twins(scenario, step))
            .unwrap_or_default();
        twins.extend(
            honest_step
                .into_iter()
                .flat_map(|step| control::twins(scenario, step, only.filter(|_| accepted))),
        );
        let tries = if accepted || (self.hurry)() { 1 } else { 4 };
        let near = twins
            .into_iter()
            .take(tries)
            .map(|Twin { scenario, difference }| (scenario, Some(difference)));
        let far = [&suspect.honest, &suspect.healthy].into_iter().flatten().filter(|_| !accepted);
        let mut unwell = false;
        for (scenario, difference) in near.chain(far.map(|scenario| (scenario.clone(), None))) {
            let trace =
                self.run(&scenario, setting, timeout.filter(|_| difference.is_some())).await;
            let Some(last) = trace.steps.last() else { continue };
            unwell = difference.is_none()
                && last.status().is_none_or(|status| status >= 500)
                && last.request.is_some();
            let differs = accepted || self.symptom(suspect, &scenario, &trace).is_none();
            // A read that stored data breaks gets its recheck; a write would go on failing, and prove nothing about its request.
            let writes = last.request.as_ref().is_some_and(|sent| !sent.is_safe());
            if !differs && difference.is_none() && writes && !self.runner.has_reset() {
                return Err(Confirmation::Inconclusive(SPOILT));
            }
            // A twin that is refused in good order still shows which value is to blame.
            let refused = difference.is_some()
                && !accepted
                && matches!(last.status(), Some(400 | 404 | 409 | 422));
            if differs && (last.succeeded() || refused) {
                return Ok(Some(Control {
                    scenario,
                    trace,
                    difference: difference.filter(|_| !accepted),
                    fact: None,
                }));
            }
        }
        if unwell { Err(Confirmation::Inconclusive(UNWELL)) } else { Ok(None) }
    }

    /// A deleted resource is a flaw only if it reads as it did before, and an id that never existed is refused.
    /// Both run alone, since a dismissal is final and other scenarios may delete what they rest on.
    pub(super) async fn deletion_control(
        &self,
        symptom: &Symptom,
        scenario: &Scenario,
        trace: &Trace,
    ) -> Result<Control, Confirmation> {
        let unproven =
            || Confirmation::Inconclusive("the resource could not be read before it was deleted");
        let delete = symptom.given.first().ok_or_else(unproven)?.0;
        let sent = trace.steps.last().and_then(|step| step.request.as_ref());
        let unknown =
            sent.and_then(|sent| control::unknown_id(scenario, sent)).ok_or_else(unproven)?;
        let refused = Fact::Status { min: 400, max: 499 };
        let control = self.run(&unknown, Setting::Clean, None).await;
        // Its set-up may have used up what it rested on, which says nothing of the app.
        let asked = control.steps.last().filter(|step| step.response().is_some());
        if !refused.holds(&asked.ok_or_else(unproven)?.outcome) {
            return Err(Confirmation::Dismissed);
        }
        let around = self
            .run(
                &control::read_around(scenario, delete).ok_or_else(unproven)?,
                Setting::Clean,
                None,
            )
            .await;
        let answer = |index: usize| around.steps.get(index).and_then(|step| step.response());
        let before =
            answer(delete).zip(answer(delete + 1)).filter(|(_, second)| second.is_success());
        let ((first, second), after) = before.zip(answer(delete + 4)).ok_or_else(unproven)?;
        if !Noise::learn(first, second).alike(second, after) {
            return Err(Confirmation::Dismissed);
        }
        Ok(Control { scenario: unknown, trace: control, difference: None, fact: Some(refused) })
    }
}
