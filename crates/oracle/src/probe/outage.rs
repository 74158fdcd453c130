//! An upstream that fails, where its no would refuse the request.

use serde_json::{Value, json};
use shakedown_model::{Body, Content, Fact, JsonFact, Reply, Response, Step, pointer};

use super::{Bench, Honest, Probed, Verdict};
use crate::{Check, Claim};

/// The step with one of its mocks answering an error.
pub fn answering(step: &Step, stub: usize, status: u16) -> Step {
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

/// The steps in which one mock may be saying no.
fn nos(honest: &Honest, stub: usize) -> Vec<Step> {
    if !honest.answer.is_success() {
        return vec![honest.step.clone()];
    }
    match turned(&honest.step, stub, true) {
        Some(step) => vec![step],
        // Its no may be a flag such as `blocked`.
        None => turned(&honest.step, stub, false)
            .into_iter()
            .chain([answering(&honest.step, stub, 403)])
            .collect(),
    }
}

/// The step with every such truth in one mock's answer turned round; none if that answer has none.
fn turned(step: &Step, stub: usize, truth: bool) -> Option<Step> {
    let mut step = step.clone();
    let Content::Json(root) = &mut step.stubs.get_mut(stub)?.reply.body.as_mut()?.content else {
        return None;
    };
    let places = places_of(root, truth);
    for at in &places {
        pointer::set(root, at, (!truth).into());
    }
    (!places.is_empty()).then_some(step)
}

fn places_of(root: &Value, truth: bool) -> Vec<String> {
    let mut places = Vec::new();
    pointer::walk(root, &mut |at, value| places.extend((*value == truth).then(|| at.to_owned())));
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
    let mut places = places_of(root, true).into_iter();
    places
        .find(|at| is(at, true).holds_of(&honest.answer) && is(at, false).holds_of(after_no))
        .map(|at| is(&at, true))
}

/// `step` is the honest one with that stub failing.
pub async fn probe(bench: &Bench<'_>, honest: &Honest, stub: usize, step: Step) -> Probed {
    let failed = bench.run(honest.with(step)).await?;
    // A success of another kind than the honest one, such as "queued", is a fallback.
    let is_fallback = failed.answer.status == 202
        || (honest.answer.is_success() && honest.is_refusal(&failed.answer));
    if !failed.answer.is_success() || is_fallback {
        return Ok(Verdict::Pass);
    }
    let mut refusal = None;
    for no in nos(honest, stub) {
        let control = bench.run(honest.with(no)).await?;
        refusal = granted(honest, &failed.answer, &control.answer).map(|fact| (control, fact));
        if refusal.is_some() {
            break;
        }
    }
    let Some((control, fact)) = refusal else { return Ok(Verdict::Pass) };
    let stub = &honest.step.stubs[stub];
    let detail = format!(
        "succeeds when its call of {} {} fails, although a no from that service refuses it",
        stub.method, stub.path
    );
    Ok(Claim::new(Check::FailOpen, honest.operation(), "", detail)
        .contrast(control.scenario, failed.scenario, fact)
        .into())
}
