//! Words a confirmed symptom as a finding, with its runs and its verdict.

use shakedown_model::sensed::Sensed;
use shakedown_model::text::clip;
use shakedown_model::{Assertion, Fact, Finding, Role, Run, Scenario, Severity, Trace};

use super::Lab;
use super::controls::Control;
use crate::catalogue::Check;
use crate::inspect::Symptom;
use crate::{replies, rows, signature};

/// Leads in the part of a finding's text that names what is to blame.
const WHEN: &str = " when ";

impl Lab<'_> {
    pub(super) fn finding(
        &self,
        symptom: Symptom,
        scenario: &Scenario,
        trace: &Trace,
        control: Option<Control>,
    ) -> Finding {
        let redactor = self.runner.redactor();
        let run = |role, scenario: &Scenario, trace: &Trace| Run {
            role,
            scenario: redactor.scenario(scenario),
            evidence: trace.steps.iter().map(|step| redactor.exchange(step)).collect(),
        };
        let mut runs = vec![run(Role::FollowUp, scenario, trace)];
        let mut verdict = Vec::new();
        let mut detail = format!("{} {}", symptom.operation, symptom.detail);
        if let Some(control) = control {
            let is_said = symptom.is_of_parser()
                || matches!(symptom.check, Check::SqlInjection | Check::ChosenHost);
            let difference = control.difference.filter(|_| !is_said);
            detail.extend(difference.map(|difference| format!("{WHEN}{difference}")));
            verdict.extend(control.fact.map(|fact| Assertion {
                run: 1,
                step: control.scenario.steps.len() - 1,
                fact,
            }));
            runs.push(run(Role::Control, &control.scenario, &control.trace));
        }
        let stubs = scenario.steps.last().into_iter().flat_map(|step| &step.stubs);
        let latest =
            stubs.max_by_key(|stub| stub.oddity.is_some()).filter(|_| self.engine == "fuzz");
        if let Some(stub) = latest.filter(|_| {
            !detail.contains(WHEN) && matches!(symptom.check, Check::ServerError | Check::Hang)
        }) {
            detail += &format!("{WHEN}{}", replies::describe(stub, None));
        }
        detail.push('.');
        detail.extend(rows::needed(&scenario.rows));
        let said = trace.steps[symptom.step]
            .response()
            .filter(|_| symptom.check == Check::ServerError)
            .map(signature::message);
        if let Some(said) = said.filter(|said| !said.is_empty()) {
            detail += &format!(" It says: \"{}\"", clip(&redactor.text(&said), 160));
        }
        let sensed = trace.steps[symptom.step].sensed.as_deref();
        let thrown = sensed.and_then(|sensed| sensed.thrown.as_ref());
        if let Some(thrown) = thrown.filter(|_| symptom.check == Check::ServerError) {
            detail.extend(detail.ends_with('"').then_some('.'));
            detail += &format!(" {} throws {}", thrown.function, thrown.short_kind());
            let message = thrown.message.as_deref().filter(|message| !message.is_empty());
            detail += &message.map_or(".".to_owned(), |message| {
                format!(": \"{}\"", clip(&redactor.text(message), 160))
            });
        }
        let is_failure = symptom.check.severity() >= Severity::Medium;
        let injected = rows::injected(&trace.steps[symptom.step])
            .filter(|_| symptom.check == Check::SqlInjection);
        let location = match injected {
            Some(statement) => {
                detail += &format!(" The statement: {}", rows::excerpt(statement));
                statement.location.clone()
            }
            None => sensed.filter(|_| is_failure).and_then(Sensed::origin),
        };

        let facts = symptom.given.iter().cloned().chain([(symptom.step, symptom.fact.clone())]);
        verdict.extend(facts.map(|(step, fact)| Assertion {
            run: 0,
            step,
            fact: redacted(fact, &redactor),
        }));
        // A control that follows a crash would find the app gone wherever nothing restarts it.
        if symptom.check == Check::AppDied && runs.len() == 2 {
            runs.reverse();
            verdict.iter_mut().for_each(|assertion| assertion.run = 1);
        }
        let is_spoilt = rows::with_sound_rows(&symptom.cause).is_some();
        Finding {
            severity: if is_spoilt { Severity::Low } else { symptom.check.severity() },
            id: symptom.id(),
            cause: redactor.text(&symptom.cause),
            operation: symptom.operation,
            detail: redactor.text(&detail),
            location,
            ..self.bare_finding(symptom.check, runs, verdict)
        }
    }
}

/// Whether a finding is worth a [`Lab::recheck`]: it is cheap to replay, and stored data can be its cause. Where a
/// value of the request is to blame, or the answer is a refusal, it is not.
pub fn may_lean_on_state(finding: &Finding) -> bool {
    let last = |role| finding.run(role).and_then(|run| run.evidence.last());
    let status = last(Role::FollowUp).and_then(|exchange| exchange.status).unwrap_or_default();
    let checks = [Check::ServerError, Check::StackTrace, Check::ResponseSchema];
    let is_blamed = finding.detail.contains(WHEN);
    checks.iter().any(|check| check.name() == finding.check)
        && !is_blamed
        && !(400..500).contains(&status)
}

/// A fact that quotes a secret is weakened to the type of that value.
fn redacted(fact: Fact, redactor: &shakedown_runner::Redactor) -> Fact {
    use shakedown_model::{JsonFact, JsonType};
    match fact {
        Fact::Json { at, is: JsonFact::Equal(value) }
            if redactor.holds_secret(&value.to_string()) =>
        {
            Fact::Json { at, is: JsonFact::OfType(JsonType::of(&value)) }
        }
        other => other,
    }
}
