//! Getting round a login: an attempt without the right gets what a visitor is refused.

use shakedown_model::{Credentials, Fact, Scenario, Step};

use super::{Bench, Honest, Probed, Verdict};
use crate::claim::Claim;

pub fn anonymous(step: &Step) -> Step {
    Step { credentials: Credentials::Dropped, ..step.clone() }
}

/// `attempt` ends with a variant of the honest step that has no right to its answer.
pub async fn bypass(bench: &Bench<'_>, honest: &Honest, attempt: Scenario, claim: Claim) -> Probed {
    let attempt = bench.run(attempt).await?;
    if honest.is_refusal(&attempt.answer) {
        return Ok(Verdict::Pass);
    }
    let visitor = bench.run(honest.with(anonymous(&honest.step))).await?;
    if !honest.is_refusal(&visitor.answer) {
        return Ok(Verdict::Pass);
    }
    Ok(match honest.evidence(&attempt.answer, &visitor.answer) {
        // An answer that has values must show one: a bare 200 may be a visitor's view or a catch-all page.
        Some(Fact::Status { .. }) if honest.sent.is_safe() && !honest.marks.is_empty() => {
            Verdict::Inconclusive
        }
        Some(fact) if visitor.answer.status < 500 && visitor.answer.status != 429 => claim
            .source(honest.scenario.clone(), &fact)
            .contrast(visitor.scenario, attempt.scenario, fact)
            .into(),
        _ => Verdict::Inconclusive,
    })
}
