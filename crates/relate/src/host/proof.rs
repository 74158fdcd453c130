//! From what a failed assertion observed to a claim, which replays with no SMRL.

use std::rc::Rc;

use shakedown_model::{Assertion, Fact, Outcome, Role, Skip};
use shakedown_oracle::{Check, Claim};
use shakedown_runner::Redactor;

use super::{Answer, Run};

const UNOBSERVED: &str = "the assertion observed nothing that a replay could check; use a member such as contains or hasStatus";
const UNANSWERED: &str = "the assertion rests on a request that got no answer";
const SECRET: &str = "its proof would quote a password or a token";

#[derive(Default)]
pub(crate) struct Notes {
    pub observed: Vec<(Answer, Fact)>,
    /// The assertion asked something of a step that has no answer.
    is_blind: bool,
    pub detail: Option<String>,
    pub cause: Option<String>,
    pub operation: Option<String>,
    /// A follow-up was sent, or an assertion observed something.
    pub applied: bool,
    pub asserted: bool,
    /// Why a follow-up was not sent.
    pub obstacle: Option<String>,
    pub accusations: Vec<Accusation>,
}

/// A failed assertion.
pub(crate) struct Accusation {
    /// The claim, or why it cannot be proven.
    pub claim: Result<Claim, &'static str>,
    pub operation: String,
    pub cause: String,
    /// The run of the decisive observation.
    pub decisive: Option<Rc<Run>>,
}

impl Notes {
    pub fn note_follow_up(&mut self, answer: &Answer) {
        match &answer.ran().outcome {
            Outcome::Skipped(skip @ (Skip::Guarded(_) | Skip::Unavailable(_))) => {
                self.obstacle = Some(skip.to_string())
            }
            _ => self.applied = true,
        }
    }

    pub fn observe(&mut self, answer: &Answer, fact: Fact) -> bool {
        let holds = fact.holds_at(answer.ran());
        let noted = match fact {
            fact if holds => fact,
            Fact::Not(fact) => *fact,
            fact => Fact::Not(Box::new(fact)),
        };
        if noted.holds_at(answer.ran()) {
            self.observed.push((answer.clone(), noted));
        } else {
            self.is_blind = true;
        }
        holds
    }

    pub fn forget(&mut self) {
        self.observed.clear();
        self.is_blind = false;
    }

    pub(super) fn end_assertion(&mut self) {
        self.asserted = true;
        self.applied |= !self.observed.is_empty() && self.obstacle.is_none();
        (self.detail, self.cause, self.operation) = (None, None, None);
    }

    /// `detail` serves unless the relation explains itself.
    pub(super) fn accuse(&mut self, check: Check, detail: String, redactor: &Redactor) {
        let answers = || self.observed.iter().rev().map(|(answer, _)| answer);
        let decisive = answers().next();
        let subject = answers().find(|own| own.run.role == Role::FollowUp).or(decisive);
        let operation =
            self.operation.clone().or_else(|| subject.map(|own| own.operation().to_owned()));
        let changed =
            subject.into_iter().chain(answers()).find_map(|own| own.run.call.changed.as_ref());
        let cause = self.cause.clone().or_else(|| changed.map(ToString::to_string));
        let (operation, cause) = (operation.unwrap_or_default(), cause.unwrap_or_default());
        let is_secret = |(_, fact): &(Answer, Fact)| {
            redactor.holds_secret(&serde_json::to_string(fact).unwrap_or_default())
        };
        let claim = if self.is_blind {
            Err(UNANSWERED)
        } else if self.observed.is_empty() {
            Err(UNOBSERVED)
        } else if self.observed.iter().any(is_secret) {
            Err(SECRET)
        } else {
            let detail = self.detail.clone().unwrap_or(detail);
            Ok(self.proof(Claim::new(check, &operation, &cause, detail.trim_end_matches('.'))))
        };
        let decisive = decisive.map(|answer| answer.run.clone());
        self.accusations.push(Accusation { claim, operation, cause, decisive });
    }

    /// The runs replay in the order in which they were first observed.
    fn proof(&self, mut claim: Claim) -> Claim {
        let has_follow_up = self.observed.iter().any(|(own, _)| own.run.role == Role::FollowUp);
        let decisive = self.observed.last().map(|(own, _)| &own.run).filter(|_| !has_follow_up);
        let (mut runs, mut verdict): (Vec<&Rc<Run>>, Vec<Assertion>) = Default::default();
        for (Answer { run, step }, fact) in &self.observed {
            let known = runs.iter().position(|own| Rc::ptr_eq(own, run));
            let assertion =
                Assertion { run: known.unwrap_or(runs.len()), step: *step, fact: fact.clone() };
            verdict.retain(|own| *own != assertion);
            verdict.push(assertion);
            if known.is_none() {
                let is_decisive = decisive.is_some_and(|own| Rc::ptr_eq(own, run));
                let role = if is_decisive { Role::FollowUp } else { run.role };
                claim = claim.run(role, run.call.scenario.clone());
                runs.push(run);
            }
        }
        verdict.into_iter().fold(claim, Claim::asserting)
    }
}
