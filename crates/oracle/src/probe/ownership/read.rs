//! A read by someone else gives a private value.

use shakedown_model::access::is_password_name;
use shakedown_model::{Fact, Role, Scenario, Source, wire};

use super::{ObjectId, Trial, is_confidential, is_for_admins, is_inside_listed, is_listed};
use crate::catalogue::Check;
use crate::claim::Claim;
use crate::control::unknown_id;
use crate::probe::honest::body_text;
use crate::probe::{Mark, Probed, Spot, Verdict};

/// A short value may by chance be the end of another word, as in the title of a refusal.
fn stands_whole(text: &str, page: &str) -> bool {
    page.match_indices(text).any(|(at, _)| {
        !page[..at].ends_with(char::is_alphanumeric)
            && !page[at + text.len()..].starts_with(char::is_alphanumeric)
    })
}

impl Trial<'_> {
    pub(super) async fn read(&self) -> Probed {
        let (bench, honest) = (self.bench, self.honest);
        let (source, mut values) = self.plant().await;
        let follow_up = bench.run(self.ending(&source, self.intruder(), &honest.step)).await?;
        let page = follow_up.answer.json().is_none().then(|| follow_up.answer.text());
        values.retain(|value| {
            follow_up.shows(&value.fact)
                && page.as_ref().is_none_or(|page| stands_whole(&value.text, page))
        });
        let Some(first) = values.first().map(|value| value.fact.clone()) else {
            return Ok(Verdict::Pass);
        };
        let claim = |check: Check, reason: &str, fact: &Fact| {
            let detail = format!("gives {} what it gave its user, {reason}", self.who());
            Claim::new(check, honest.operation(), "", detail).source(source.clone(), fact)
        };
        let control = match (self.intruder(), self.attempt.stranger) {
            (Some(_), _) => Some(self.ending(&source, None, &honest.step)),
            (None, stranger) => {
                if stranger.is_some() {
                    let other = bench.run(self.ending(&source, stranger, &honest.step)).await?;
                    if matches!(other.answer.status, 401 | 403 | 404) && !other.shows(&first) {
                        let claim = claim(self.check(), "although it refuses other users", &first);
                        return Ok(claim
                            .contrast(other.scenario, follow_up.scenario, first)
                            .into());
                    }
                }
                unknown_id(&follow_up.scenario, &honest.sent)
            }
        };
        let Some(control) = control else { return Ok(Verdict::Pass) };
        let control = bench.run(control).await?;
        values.retain(|value| !control.shows(&value.fact));
        let Some(first) = values.first().map(|value| value.fact.clone()) else {
            return Ok(Verdict::Pass);
        };
        if self.attempt.owner_is_admin
            && is_for_admins(&honest.sent.path)
            && !self.attempt.anonymous
        {
            // Some admin sites let in staff of several ranks, so a page that they share proves nothing.
            if honest.answer.json().is_none() {
                return Ok(Verdict::Inconclusive);
            }
            let claim = claim(Check::FunctionAuthorization, "who is an admin", &first);
            return Ok(claim.contrast(control.scenario, follow_up.scenario, first).into());
        }
        // A long random id may be meant as the key to its object.
        let is_key = |id: ObjectId| self.attempt.anonymous && id.is_unguessable();
        if ObjectId::of(&honest.sent).is_none_or(is_key) || self.was_shared() {
            return Ok(Verdict::Pass);
        }
        let lists = self.listings(&source).await;
        values.retain(|value| lists.theirs.iter().all(|(_, list)| !value.fact.holds_of(list)));
        let listed = is_listed(&honest.sent, &lists.theirs);
        let owned = is_listed(&honest.sent, &lists.owners) && !self.attempt.owner_is_admin;
        let inherits = is_inside_listed(&honest.sent, &lists.theirs);
        let is_private = |value: &&Mark| {
            let stored = source
                .steps
                .iter()
                .filter_map(|step| step.request())
                .any(|sent| !sent.is_safe() && body_text(sent).contains(&value.text));
            if listed {
                stored && is_confidential(&value.name)
            } else {
                owned || (stored && !inherits && !lists.are_common(&honest.sent))
            }
        };
        let Some(Mark { fact, .. }) = values.iter().find(is_private) else {
            return Ok(Verdict::Pass);
        };
        if !listed && self.is_party(&honest.step).await {
            return Ok(Verdict::Inconclusive);
        }
        let mut claim = claim(self.check(), "with a value that no list shows to others", fact);
        if lists.scenario.steps.len() > lists.first {
            claim =
                claim.run(Role::Control, lists.scenario).finally(Fact::Not(Box::new(fact.clone())));
        }
        Ok(claim.contrast(control.scenario, follow_up.scenario, fact.clone()).into())
    }

    /// The honest scenario with a marker in each free text that it stores and its last answer shows, and
    /// those markers. Where there is none, the scenario as it is, and the values of its answer.
    async fn plant(&self) -> (Scenario, Vec<Mark>) {
        let honest = self.honest;
        let (shown, asked) =
            (honest.answer.text(), wire::decode(&wire::target(&honest.sent)).into_owned());
        let (mut scenario, mut planted) = (honest.scenario.clone(), Vec::new());
        for (index, ran) in honest.trace.steps.iter().enumerate().take(honest.last()) {
            let by_owner = scenario.steps[index].user == honest.step.user;
            let Some(sent) = ran.request.as_ref().filter(|sent| by_owner && !sent.is_safe()) else {
                continue;
            };
            for slot in sent.slots() {
                let (name, value) = (slot.name(), sent.get(&slot).unwrap_or_default());
                let Some(text) = value.as_str().filter(|text| text.len() >= 4) else { continue };
                let source = Source::Sent { step: index, slot: slot.clone() };
                let is_read = scenario
                    .steps
                    .iter()
                    .flat_map(|step| &step.bindings)
                    .any(|own| own.from == source);
                let is_free = text.contains(' ') || is_confidential(&name);
                if is_free
                    && !is_read
                    && !is_password_name(&name)
                    && shown.contains(text)
                    && !asked.contains(text)
                {
                    let text = self.bench.marker();
                    scenario.steps[index] =
                        Spot::Request(slot).with(&scenario.steps[index], Some(text.clone().into()));
                    planted.push(Mark { name, fact: Fact::BodyContains(text.clone()), text });
                }
            }
        }
        if !planted.is_empty()
            && let Ok(ran) = self.bench.run(scenario).await
        {
            planted.retain(|mark| ran.shows(&mark.fact));
            if !planted.is_empty() {
                return (ran.scenario, planted);
            }
        }
        (honest.scenario.clone(), honest.marks.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_another_word_is_no_value() {
        assert!(stands_whole("y - Shop", "<title>y - Shop</title>"));
        assert!(!stands_whole("y - Shop", "<title>Sorry - Shop</title>"));
    }
}
