//! A write by someone else takes effect on a private object.

use shakedown_model::{Fact, Scenario, Slot, Step};

use super::{Trial, creates_object, is_inside_listed, is_listed, read_of};
use crate::claim::Claim;
use crate::probe::{Probed, Spot, Verdict, marks};

impl Trial<'_> {
    pub(super) async fn write(&self) -> Probed {
        let (bench, honest) = (self.bench, self.honest);
        // A write that names no object acts on the sender's own data, or is open to all.
        let Some(end) = honest.sent.path.rfind('}').filter(|_| !self.was_shared()) else {
            return Ok(Verdict::Pass);
        };
        if !creates_object(&honest.trace, honest.last(), &honest.sent) {
            return Ok(Verdict::Inconclusive);
        }
        let (read, write) =
            (read_of(&honest.step, &honest.sent, &honest.sent.path[..=end]), self.marked());
        let then_read = |mut scenario: Scenario| {
            scenario.steps.push(read.clone());
            bench.run(scenario)
        };
        let before = bench.run(honest.with(read.clone())).await?;
        let after = then_read(self.ending(&honest.scenario, self.intruder(), &write)).await?;
        let intended = then_read(honest.with(write.clone())).await?;
        let values = marks(bench, &after.answer).into_iter().map(|mark| mark.fact);
        let mut effects = values.chain([Fact::status(after.answer.status)]);
        let Some(effect) = effects.find(|fact| intended.shows(fact) && !before.shows(fact)) else {
            return Ok(if before.answer.is_success() {
                Verdict::Pass
            } else {
                Verdict::Inconclusive
            });
        };
        if !self.attempt.anonymous {
            let visitor = then_read(self.ending(&honest.scenario, None, &write)).await?;
            if visitor.shows(&effect) {
                return Ok(Verdict::Inconclusive);
            }
        }
        // Others may be meant to review, order or edit what they can list.
        let lists = self.listings(&honest.scenario).await;
        let inherits = (is_inside_listed(&honest.sent, &lists.theirs)
            || lists.are_common(&honest.sent))
            && !is_listed(&honest.sent, &lists.owners);
        if is_listed(&honest.sent, &lists.theirs) || inherits || self.is_party(&read).await {
            return Ok(Verdict::Inconclusive);
        }
        let detail = format!("lets {} change an object that only its owner can list", self.who());
        Ok(Claim::new(self.check(), honest.operation(), "", detail)
            .contrast(before.scenario, after.scenario, effect)
            .into())
    }

    /// The honest write with a marker in its first free text.
    fn marked(&self) -> Step {
        let Self { honest, bench, .. } = self;
        let is_prose = |slot: &Slot| {
            let value = honest.sent.get(slot).unwrap_or_default();
            matches!(slot, Slot::Json(_) | Slot::Field(_))
                && value.as_str().is_some_and(|own| own.contains(' '))
        };
        match honest.sent.slots().into_iter().find(is_prose) {
            Some(slot) => Spot::Request(slot).with(&honest.step, Some(bench.marker().into())),
            None => honest.step.clone(),
        }
    }
}
