//! Runs a test case unmutated, and ends it before its first step that fails.

use shakedown_model::{
    Action, Credentials, Fact, Outcome, Scenario, Skip, Source, Step, StepTrace, Trace,
};
use shakedown_oracle::probe::Bench;

use crate::case::Case;

/// Whether a step deletes something that no earlier write of its scenario made.
fn deletes_foreign(scenario: &Scenario, index: usize) -> bool {
    let step = &scenario.steps[index];
    let Some(request) = step.request().filter(|request| request.method == "DELETE") else {
        return false;
    };
    if scenario.accounts.iter().any(|account| step.user.as_ref() == Some(&account.name)) {
        return false;
    }
    let is_made = |source: &Source| {
        let maker = source.step().and_then(|maker| scenario.steps.get(maker)?.request());
        maker.is_some_and(|maker| matches!(maker.method.as_str(), "POST" | "PUT"))
    };
    let path = |request| shakedown_model::wire::target(request);
    let was_put = scenario.steps[..index]
        .iter()
        .filter_map(Step::request)
        .any(|own| own.method == "PUT" && path(own) == path(request));
    let names_made = step.bindings.iter().any(|own| {
        matches!(own.into, shakedown_model::Slot::Path(_) | shakedown_model::Slot::Query(_))
            && is_made(&own.from)
    });
    !was_put && !names_made
}

/// The scenario without the deletions of what was there before it, and their operations.
pub(crate) fn spare_existing(scenario: Scenario) -> (Scenario, Vec<String>) {
    let foreign: Vec<bool> =
        (0..scenario.steps.len()).map(|index| deletes_foreign(&scenario, index)).collect();
    let dropped = scenario.steps.iter().zip(&foreign).filter(|(_, foreign)| **foreign);
    let operations = dropped.filter_map(|(step, _)| step.operation.clone()).collect();
    (scenario.retain(|index| !foreign[index]), operations)
}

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

#[cfg(test)]
mod tests {
    use shakedown_model::{Extract, Request, Slot};

    use super::*;

    #[test]
    fn only_what_the_scenario_made_is_deleted() {
        let send = |method| Step::send(Request::new(method, "/notes/{id}"), Some("alice"));
        let delete = |step| {
            send("DELETE")
                .bind(Slot::Path("id".into()), Source::Answer { step, take: Extract::Text })
        };
        let steps = vec![send("POST"), send("GET"), delete(0), delete(1), send("DELETE")];
        let (kept, dropped) = spare_existing(Scenario::of(steps));
        assert_eq!((kept.steps.len(), dropped.len()), (3, 2));
    }
}
