//! What surrounds a step: its stubs, and the checks that look at the mocks and the listener.

use shakedown_model::{self as model, Action, Credentials, Fact, Step};

use super::{Builder, Purpose, Run};
use crate::plan::{Check, Gap, Statement, names};

impl Builder<'_> {
    /// Arms the stubs of a step and of those that go out with it, after any login that they need.
    pub(super) fn stage(&mut self, run: &mut Run<'_>, index: usize) -> Result<(), Gap> {
        let steps = &run.scenario.steps[index..];
        if index > 0 && steps[0].together {
            return Ok(());
        }
        if self.armed && matches!(run.purpose, Purpose::Regression) {
            self.pending.push(Statement::VerifyCalls);
            self.armed = false;
        }
        let batch = &steps[..=steps[1..].iter().take_while(|step| step.together).count()];
        for user in batch.iter().filter_map(logged_in_user) {
            let stubs = self.login_stubs(run, user);
            if !self.sessions.contains_key(user) && !stubs.is_empty() {
                self.arm(stubs.iter());
                self.session(run, user)?;
            }
        }
        self.arm(batch.iter().flat_map(|step| &step.stubs));
        Ok(())
    }

    /// For a login that is no step of its own: the stubs of a recorded one, the same user's if possible.
    fn login_stubs(&self, run: &Run<'_>, user: &str) -> Vec<model::Stub> {
        let steps = run.scenario.steps.iter().chain(&self.plan.stubbed_logins);
        let logins =
            steps.filter(|step| matches!(step.action, Action::Login {}) && !step.stubs.is_empty());
        let best = logins.min_by_key(|step| step.user.as_deref() != Some(user));
        best.map(|step| step.stubs.clone()).unwrap_or_default()
    }

    fn arm<'s>(&mut self, stubs: impl Iterator<Item = &'s model::Stub>) {
        let stubs: Vec<_> = stubs.map(|stub| self.plan.stub(stub)).collect();
        if std::mem::replace(&mut self.armed, !stubs.is_empty()) || self.armed {
            self.pending.push(Statement::Arm(stubs));
        }
    }

    /// The check of a fact about a step that has been sent.
    pub(super) fn check(&mut self, run: &Run<'_>, index: usize, fact: &Fact) -> Result<Check, Gap> {
        let sent = run.sent.get(&index).ok_or(Gap::NothingChecked)?;
        let mut inner = fact;
        while let Fact::Not(negated) = inner {
            inner = negated;
        }
        if *fact == Fact::Not(Fact::CalledBack {}.into()) && !run.callbacks.contains_key(&index) {
            // A control that gives no callback URL is never called back, so any answer will do.
            return self.check(run, index, &Fact::Status { min: 100, max: 999 });
        }
        let subject = match inner {
            Fact::CalledBack {} => run.callbacks.get(&index).ok_or(Gap::NoSubject)?.clone(),
            Fact::Executes(_) => return Err(Gap::NeedsAgent),
            Fact::Reveals { secret, .. } => self.secrets(sent, *secret)?,
            Fact::Calls { stub, .. } => {
                let steps = &run.scenario.steps[..=index];
                let upstream = &steps[index].stubs.get(*stub).ok_or(Gap::NoSubject)?.upstream;
                let first = steps.iter().rposition(|step| !step.together).unwrap_or(0);
                let before: usize = steps[first..index].iter().map(|step| step.stubs.len()).sum();
                let name = self
                    .names
                    .claim(&format!("calls_to_{}", names::snake_case(upstream, 3, "mock")));
                let count = Statement::Count { name: name.clone(), stub: before + stub };
                self.blocks[sent.block].after.push(count);
                name
            }
            _ => String::new(),
        };
        Ok(Check { answer: sent.answer.clone(), fact: narrowed(run, index, fact), subject })
    }
}

/// A 502, 503 or 504 is how a repaired app meets a bad answer, so a crash behind stubs is known by its own status.
fn narrowed(run: &Run<'_>, index: usize, fact: &Fact) -> Fact {
    let recorded = run.purpose.evidence(index).and_then(|exchange| exchange.status);
    let is_stubbed = run.scenario.steps.get(index).is_some_and(|step| !step.stubs.is_empty());
    match (fact, recorded) {
        (Fact::Status { min: 500, max: 599 }, Some(status @ (500 | 501 | 505..600)))
            if is_stubbed =>
        {
            Fact::status(status)
        }
        _ => fact.clone(),
    }
}

/// The user who must have a session before the step can be sent.
fn logged_in_user(step: &Step) -> Option<&str> {
    let needs_session = matches!(step.action, Action::Request(_) | Action::Logout {})
        && !matches!(
            step.credentials,
            Credentials::Dropped | Credentials::Stale | Credentials::Kept(_)
        );
    step.user.as_deref().filter(|_| needs_session)
}
