//! From a probe's runs to findings: each cause goes to the lab until it is proven, and then never again.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use futures_util::lock::Mutex;
use indexmap::IndexMap;
use shakedown_model::event::Inconclusive;
use shakedown_model::{Action, Event, Events, Scenario, Step, StepTrace, Stub, Trace};

use crate::logins::spell_out;
use crate::probe::{Honest, insert_step, leak};
use crate::{Check, Checks, Claim, Confirmation, Lab, Suspect, Symptom};

/// How often one suspect is taken to the lab before it counts as noise.
const ATTEMPTS: u32 = 2;
/// More causes than this of one check in one operation are one problem, seen through noise.
const CAUSES: usize = 8;

pub struct Judge<'a> {
    lab: &'a Lab<'a>,
    checks: &'a Checks,
    events: &'a Events,
    login_stubs: &'a [Stub],
    proven: RefCell<HashSet<String>>,
    unproven: RefCell<IndexMap<String, (u32, Inconclusive)>>,
    causes: RefCell<HashMap<(Check, String), usize>>,
    turns: RefCell<HashMap<String, Rc<Mutex<()>>>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        lab: &'a Lab<'a>,
        checks: &'a Checks,
        events: &'a Events,
        login_stubs: &'a [Stub],
    ) -> Self {
        let (proven, unproven, causes, turns) = Default::default();
        Self { lab, checks, events, login_stubs, proven, unproven, causes, turns }
    }

    /// Takes the findings with these ids as proven, as when an earlier engine has reported them.
    pub fn knowing(self, ids: impl IntoIterator<Item = String>) -> Self {
        self.proven.borrow_mut().extend(ids);
        self
    }

    pub fn knows(&self, id: &str) -> bool {
        self.proven.borrow().contains(id)
    }

    /// Notes a suspect that cannot be taken to the lab.
    pub fn doubt(&self, entry: Inconclusive) {
        self.unproven.borrow_mut().entry(entry.id.clone()).or_insert((0, entry));
    }

    /// Whether the claim is, or becomes, a finding.
    pub async fn claim(&self, claim: &Claim) -> bool {
        // Which requests of a burst fail is partly chance.
        let tries = if claim.check == Check::Overload { ATTEMPTS } else { 1 };
        for _ in (0..tries).filter(|_| self.checks.has(claim.check)) {
            let confirm = self.lab.confirm_claim(claim);
            if self.settle(claim.id(), claim.check, &claim.operation, confirm).await {
                return true;
            }
        }
        false
    }

    /// Whether one of the common failures in these runs is, or becomes, a finding. `of_mock` says that a mock
    /// misbehaved on purpose, after which a 502, 503 or 504 is the right answer.
    pub async fn common_failures(
        &self,
        log: &[(Scenario, Trace)],
        honest: Option<&Honest>,
        of_mock: bool,
    ) -> bool {
        let (mut failed, access) = (false, self.lab.runner.access());
        for (scenario, trace) in log {
            for (index, ran) in trace.steps.iter().enumerate() {
                if lacks_stub(ran) || (of_mock && matches!(ran.status(), Some(502..=504))) {
                    continue;
                }
                if let Some(claim) = leak::claim(&access, scenario, trace, index) {
                    failed |= self.claim(&claim).await;
                }
                for symptom in self.lab.inspector.inspect(scenario, trace, index, None) {
                    let (id, check, operation) =
                        (symptom.id(), symptom.check, symptom.operation.clone());
                    failed |= self
                        .settle(
                            id,
                            check,
                            &operation,
                            self.confirm(symptom, scenario, trace, honest),
                        )
                        .await;
                }
            }
        }
        failed
    }

    async fn confirm(
        &self,
        symptom: Symptom,
        scenario: &Scenario,
        trace: &Trace,
        honest: Option<&Honest>,
    ) -> Confirmation {
        let honest =
            honest.filter(|own| own.operation() == symptom.operation && own.answer.is_success());
        let mut suspect = Suspect::new(symptom, scenario, trace);
        suspect.honest = honest.map(|own| own.scenario.clone());
        suspect.scenario.steps.iter_mut().for_each(|step| step.expect.clear());
        if suspect.prepares() && self.lab.runner.has_reset() {
            // Its writes may collide with their own first run. Shrinking drops the reset where they don't.
            insert_step(&mut suspect.scenario, 0, Step::new(Action::Reset {}));
            suspect.wrote.insert(0, true);
            suspect.symptom.step += 1;
        }
        self.lab.confirm(&suspect).await
    }

    async fn settle(
        &self,
        id: String,
        check: Check,
        operation: &str,
        confirm: impl Future<Output = Confirmation>,
    ) -> bool {
        // Probes that run side by side often meet one cause; the second waits for what the first finds.
        let turn = self.turns.borrow_mut().entry(id.clone()).or_default().clone();
        let _turn = turn.lock().await;
        if self.knows(&id) {
            return true;
        }
        let attempts = self.unproven.borrow().get(&id).map_or(0, |(attempts, _)| *attempts);
        let causes = {
            let mut causes = self.causes.borrow_mut();
            let count = causes.entry((check, operation.into())).or_default();
            *count += usize::from(attempts == 0);
            *count
        };
        if attempts >= ATTEMPTS || causes > CAUSES {
            return false;
        }
        let reason = match confirm.await {
            Confirmation::Confirmed(mut finding) => {
                spell_out(&mut finding, self.login_stubs);
                if self.proven.borrow_mut().insert(id) {
                    self.events.send(Event::Finding(finding));
                }
                return true;
            }
            Confirmation::Dismissed => return false,
            Confirmation::Inconclusive(reason) => reason,
            Confirmation::Cut => "the run ended before it could be confirmed",
        };
        let entry = Inconclusive {
            id: id.clone(),
            check: check.name().into(),
            operation: operation.into(),
            reason: reason.into(),
        };
        self.unproven.borrow_mut().insert(id, (attempts + 1, entry));
        false
    }

    /// Reports what was suspected and never proven.
    pub fn conclude(&self) {
        let unproven =
            self.unproven.take().into_iter().filter(|(id, _)| !self.proven.borrow().contains(id));
        unproven.for_each(|(_, (_, entry))| self.events.send(Event::Inconclusive(entry)));
    }
}

/// The app made a call that the test case does not have, so its answer says nothing of the real system.
pub fn lacks_stub(ran: &StepTrace) -> bool {
    ran.calls.iter().any(|call| call.stub.is_none())
}
