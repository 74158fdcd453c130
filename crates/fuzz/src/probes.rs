//! The checks that need several runs of one honest scenario with other replies.

use serde_json::Value;
use shakedown_model::{Content, Fault, Finding, Scenario, pointer};
use shakedown_oracle::probe::{Bench, Honest, Spot, Verdict, outage, script, sql};
use shakedown_oracle::{Check, Checks, Confirmation, Lab, page};

const MOST_TEXTS: usize = 8;

/// The findings that the scenario's last step has, apart from those with the `known` ids.
pub async fn of_replies(
    lab: &Lab<'_>,
    checks: &Checks,
    scenario: Scenario,
    known: &[String],
) -> Vec<Finding> {
    let bench = Bench::beside(lab.runner, &lab.seed);
    let ran = bench.run(scenario).await.ok().filter(|ran| ran.answer.is_success());
    let mut verdicts = Vec::new();
    if let Some(honest) = ran.and_then(|ran| Honest::of(&bench, ran)) {
        for stub in (0..honest.step.stubs.len()).filter(|_| checks.has(Check::FailOpen)) {
            let mut reset = honest.step.clone();
            reset.stubs[stub].fault = Some(Fault::Reset);
            for failing in [reset, outage::answering(&honest.step, stub, 500)] {
                verdicts.push(outage::probe(&bench, &honest, stub, failing).await);
            }
        }
        for spot in texts(&honest) {
            if checks.has(Check::ScriptInjection) && page::is_html(&honest.answer) {
                verdicts.push(script::probe(&bench, &honest, &spot).await);
            }
            // The agent sees an injection for itself.
            if checks.has(Check::SqlInjection) && !lab.runner.sees_databases() {
                verdicts.push(sql::probe(&bench, &honest, &spot).await);
            }
        }
    }
    bench.take_log().iter().for_each(|(scenario, trace)| (lab.observe)(scenario, trace));
    let mut findings: Vec<Finding> = Vec::new();
    for verdict in verdicts {
        if let Ok(Verdict::Fail(claim)) = verdict
            && !known.iter().chain(findings.iter().map(|own| &own.id)).any(|id| *id == claim.id())
            && let Confirmation::Confirmed(finding) = lab.confirm_claim(&claim).await
        {
            findings.push(*finding);
        }
    }
    findings
}

fn texts(honest: &Honest) -> Vec<Spot> {
    let mut spots = Vec::new();
    for (stub, own) in honest.step.stubs.iter().enumerate() {
        if let Some(Content::Json(root)) = own.reply.body.as_ref().map(|body| &body.content) {
            pointer::walk(root, &mut |at, value| {
                spots.extend(
                    matches!(value, Value::String(_)).then(|| Spot::Reply { stub, at: at.into() }),
                );
            });
        }
    }
    spots.truncate(MOST_TEXTS);
    spots
}
