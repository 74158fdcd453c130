//! Tells a mutant that passed from one that the test case cannot judge.

use shakedown_model::{Scenario, Trace};
use shakedown_oracle::lacks_stub;
use shakedown_oracle::probe::Honest;

use crate::baseline::call_counts;

/// Completion: whether the runs hold an output that the test case does not foresee. That is silence or a 500
/// that was not confirmed, a call without a stub, or success with other numbers of calls than in honest use.
pub(crate) fn is_unforeseen(log: &[(Scenario, Trace)], honest: &Honest) -> bool {
    let expected =
        honest.trace.steps.last().map(|ran| call_counts(&honest.step, ran)).unwrap_or_default();
    let mut steps =
        log.iter().flat_map(|(scenario, trace)| scenario.steps.iter().zip(&trace.steps));
    steps.any(|(step, ran)| {
        let is_subject = step.operation == honest.step.operation
            && step.stubs == honest.step.stubs
            && !step.together;
        let counts = call_counts(step, ran);
        let miscounted = is_subject
            && ran.succeeded()
            && counts.iter().any(|own| *own > 0)
            && counts != expected;
        let silent = matches!(ran.outcome, shakedown_model::Outcome::Failed(_));
        lacks_stub(ran) || miscounted || silent || ran.status() == Some(500)
    })
}
