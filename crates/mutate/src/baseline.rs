//! Runs a test case unmutated, and ends it before its first step that fails.

use shakedown_model::{Action, Credentials, Fact, Outcome, Skip, Step, StepTrace, Trace};
use shakedown_oracle::probe::Bench;

use crate::case::Case;

/// Why a step did not do what it was recorded to do. A status may vary within its class, as 201 and 200 do.
fn failure(step: &Step, ran: &StepTrace) -> Option<String> {
    match &ran.outcome {
        Outcome::Done => None,
        Outcome::Skipped(skip) => Some(format!("was not sent: {skip}")),
        Outcome::Failed(failure) => Some(format!("failed: {failure}")),
        Outcome::Answered(answer) => {
            if let Some(call) = ran.calls.iter().find(|call| call.stub.is_none()) {
                return Some(format!(
                    "called {} {}, for which it has no stub",
                    call.request.method, call.request.path
                ));
            }
            let broken = step.expect.iter().find(|fact| match fact {
                Fact::Status { min, max } => {
                    !(min / 100..=max / 100).contains(&(answer.status / 100))
                }
                Fact::Calls { .. } => false,
                other => !other.holds_at(ran),
            });
            broken.map(|fact| {
                format!("answered {}, and it no longer holds that {fact}", answer.status)
            })
        }
    }
}

/// The number of calls that each of a step's stubs got.
pub(crate) fn call_counts(step: &Step, ran: &StepTrace) -> Vec<usize> {
    (0..step.stubs.len())
        .map(|stub| ran.calls.iter().filter(|call| call.stub == Some(stub)).count())
        .collect()
}

/// Runs the case and notes its answers. Gives what the user should hear of it.
pub(crate) async fn run(bench: &Bench<'_>, case: &mut Case) -> Vec<String> {
    let trace = bench.trace(&case.scenario).await;
    if trace.stopped() {
        case.cut(0);
        return Vec::new();
    }
    absorb(case, &trace, |upstream| bench.runner.has_upstream(upstream))
}

fn absorb(case: &mut Case, trace: &Trace, is_mocked: impl Fn(&str) -> bool) -> Vec<String> {
    let mut notes = Vec::new();
    for (index, ran) in trace.steps.iter().enumerate() {
        let (step, event) = (&case.scenario.steps[index], &mut case.events[index]);
        let what = match (&step.operation, &step.action) {
            (Some(operation), _) => operation.as_str(),
            (None, Action::Logout {}) => "a logout",
            (None, _) => "a login",
        };
        let place = format!("step {} ({what})", index + 1);
        let reads_held = case
            .scenario
            .needs(index)
            .any(|own| matches!(trace.steps[own].outcome, Outcome::Skipped(_)));
        match &ran.outcome {
            Outcome::Skipped(Skip::Guarded(reason)) => {
                event.held = true;
                notes.push(format!("{place} is not sent: {reason}"));
                continue;
            }
            Outcome::Skipped(Skip::Unbound) if reads_held => {
                event.held = true;
                continue;
            }
            _ => {}
        }
        if let Some(failure) = failure(step, ran) {
            notes.push(format!("{place} {failure}; it and the steps after it are not mutated"));
            case.cut(index);
            break;
        }
        let counts = call_counts(step, ran);
        let mut stubs = step.stubs.iter().zip(counts).filter(|(stub, _)| is_mocked(&stub.upstream));
        if let Some((stub, calls)) =
            stubs.find(|(stub, calls)| step.request().is_some() && stub.calls != *calls)
        {
            notes.push(format!(
                "{place} called {} {} {calls} times instead of {}",
                stub.method, stub.path, stub.calls
            ));
        }
        event.held = step.credentials != Credentials::Intact;
        event.status = ran.status();
        event.seen = ran.request.clone().zip(ran.response().cloned().map(Into::into));
    }
    notes
}
