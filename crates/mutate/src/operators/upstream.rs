//! Upstreams that fail.

use serde_json::{Value, json};
use shakedown_model::{Body, Content, Fact, Fault, JsonFact, Reply, Response, Step, pointer};
use shakedown_oracle::Check;
use shakedown_oracle::probe::{Honest, Probed, Verdict};

use super::{Offers, Operator, Site, Trial};
use crate::mutant::{Change, Rank};

pub static DEPENDENCY_FAILURE: Operator = Operator {
    name: "dependency-failure",
    capec: &[594],
    applies: "a recorded call to a service that `[[upstreams]]` names",
    change: "its mock refuses the connection, resets it, is slower than `timeout`, answers 500, or is not HTTP",
    passes: "424, 502, 503, 504, or a fallback",
    checks: &[Check::FailOpen, Check::ServerError, Check::Hang],
    offer,
    expect: |trial| Box::pin(fail(trial)),
};

fn offer(site: &Site<'_>, offers: &mut Offers) {
    let milliseconds =
        u64::try_from(site.world.timeout.as_millis()).unwrap_or(u64::MAX).saturating_mul(2);
    for stub in (0..site.step.stubs.len()).filter(|_| site.step.request().is_some()) {
        offers.extend([
            (Rank::Telling, Change::Fault { stub, fault: Fault::Reset }),
            (Rank::Likely, Change::Status { stub, status: 500 }),
            (Rank::Likely, Change::Fault { stub, fault: Fault::Refused }),
            (Rank::Routine, Change::Fault { stub, fault: Fault::Malformed }),
            (Rank::Heavy, Change::Fault { stub, fault: Fault::Slow { milliseconds } }),
        ]);
    }
}

/// The step with one of its mocks answering an error.
pub(super) fn answering(step: &Step, stub: usize, status: u16) -> Step {
    let mut step = step.clone();
    let body = Body {
        media_type: "application/json".into(),
        content: Content::Json(json!({ "error": status })),
    };
    if let Some(stub) = step.stubs.get_mut(stub) {
        stub.reply = Reply { status, headers: Vec::new(), body: Some(body) };
    }
    step
}

/// The step with every yes in one mock's answer turned into a no; none if that answer has no yes.
fn saying_no(step: &Step, stub: usize) -> Option<Step> {
    let mut step = step.clone();
    let Content::Json(root) = &mut step.stubs.get_mut(stub)?.reply.body.as_mut()?.content else {
        return None;
    };
    let places = yeses(root);
    for at in &places {
        pointer::set(root, at, false.into());
    }
    (!places.is_empty()).then_some(step)
}

fn yeses(root: &Value) -> Vec<String> {
    let mut places = Vec::new();
    pointer::walk(root, &mut |at, value| places.extend((*value == true).then(|| at.to_owned())));
    places
}

/// What the answer after the fault grants and the answer after a no does not.
fn granted(honest: &Honest, after_fault: &Response, after_no: &Response) -> Option<Fact> {
    let denies = if honest.sent.is_safe() {
        matches!(after_no.status, 401 | 403)
    } else {
        (400..500).contains(&after_no.status)
    };
    if denies {
        return Some(Fact::SUCCESS);
    }
    let root = after_fault.json().filter(|_| !honest.sent.is_safe() && after_no.is_success())?;
    let is = |at: &str, flag: bool| Fact::Json { at: at.into(), is: JsonFact::Equal(flag.into()) };
    let mut places = yeses(root).into_iter();
    places
        .find(|at| is(at, true).holds_of(&honest.answer) && is(at, false).holds_of(after_no))
        .map(|at| is(&at, true))
}

async fn fail(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let (stub, step) = match *trial.change {
        Change::Status { stub, status } => (stub, answering(&honest.step, stub, status)),
        Change::Fault { stub, fault } => {
            let mut step = honest.step.clone();
            step.stubs[stub].fault = Some(fault);
            (stub, step)
        }
        _ => return Ok(Verdict::Inconclusive),
    };
    let failed = trial.send(step).await?;
    // A success of another kind than the honest one, such as "queued", is a fallback.
    let is_fallback = failed.answer.status == 202
        || (honest.answer.is_success() && honest.is_refusal(&failed.answer));
    if !failed.answer.is_success() || is_fallback {
        return Ok(Verdict::Pass);
    }
    let no = match saying_no(&honest.step, stub) {
        _ if !honest.answer.is_success() => honest.step.clone(),
        Some(step) => step,
        None => answering(&honest.step, stub, 403),
    };
    let control = trial.send(no).await?;
    let Some(fact) = granted(honest, &failed.answer, &control.answer) else {
        return Ok(Verdict::Pass);
    };
    let stub = &honest.step.stubs[stub];
    let detail = format!(
        "succeeds when its call of {} {} fails, although a no from that service refuses it",
        stub.method, stub.path
    );
    Ok(trial
        .claim(Check::FailOpen, "", detail)
        .contrast(control.scenario, failed.scenario, fact)
        .into())
}
