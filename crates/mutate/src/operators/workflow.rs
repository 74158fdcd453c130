//! Steps that are skipped, reordered or repeated.

use shakedown_model::access::is_csrf_name;
use shakedown_model::{
    Action, Binding, Credentials, Fact, JsonFact, Response, Role, Scenario, Slot, Source, Step,
    pointer,
};
use shakedown_model::{Label, StepTrace};
use shakedown_oracle::Check;
use shakedown_oracle::probe::access::anonymous;
use shakedown_oracle::probe::{Honest, Probed, Spot, Unjudged, Verdict, is_named};

use super::site::is_one_time_name;
use super::{Offers, Operator, Site, Trial, identity};
use crate::case::is_write;
use crate::mutant::{Change, Rank};

pub static TOKEN_CREATION_REMOVAL: Operator = Operator {
    name: "token-creation-removal",
    capec: &[115],
    applies: "a step after a login, after a step or mock that issues a token, or after a write that it needs",
    change: "that step is skipped or sent later, or the mock issues no token; the rest goes on",
    passes: "the later step is refused",
    checks: &[Check::WorkflowBypass, Check::MissingAuthentication],
    offer: offer_skips,
    expect: |trial| Box::pin(skip(trial)),
};

pub static EVENT_DUPLICATION: Operator = Operator {
    name: "event-duplication",
    capec: &[594],
    applies: "a write that carries a one-time value",
    change: "sent twice, in turn and at once",
    passes: "the second is refused or has no effect",
    checks: &[Check::ReusedValue],
    offer: offer_repeats,
    expect: |trial| Box::pin(repeat(trial)),
};

fn offer_skips(site: &Site<'_>, offers: &mut Offers) {
    let Some(request) = site.success() else { return };
    let steps = &site.case.scenario.steps;
    // Every page hands out a token against forgery, so none is the proof of a step.
    let issued =
        site.tokens().filter(|(slot, issuer)| is_write(issuer) && !is_csrf_name(&slot.name()));
    offers.extend(issued.map(|(slot, _)| (Rank::Telling, Change::Unissued(slot.clone()))));
    if site.index > 0
        && matches!(steps[site.index - 1].action, Action::Login {})
        && site.step.user.is_some()
    {
        offers.push((Rank::Routine, Change::Credentials(Credentials::Dropped)));
    }
    let issuers = site
        .step
        .stubs
        .iter()
        .enumerate()
        .filter(|(_, stub)| stub.labels.contains(&Label::TokenCreation));
    offers.extend(issuers.map(|(stub, _)| (Rank::Routine, Change::Status { stub, status: 401 })));
    let on_same_object = |earlier: usize| {
        let is_shared =
            |source: &Source| steps[earlier].bindings.iter().any(|own| own.from == *source);
        site.step.bindings.iter().any(|own| own.from.step().is_some() && is_shared(&own.from))
    };
    if !request.is_safe() && site.event.previous_write.is_some_and(on_same_object) {
        offers.extend([false, true].map(|swapped| (Rank::Routine, Change::Disorder { swapped })));
    }
}

async fn skip(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    match trial.change {
        Change::Unissued(slot) => skip_issuer(trial, honest, slot).await,
        Change::Disorder { swapped } => disorder(trial, honest, *swapped).await,
        Change::Status { stub, status } => {
            trial
                .refuses(shakedown_oracle::probe::outage::answering(&honest.step, *stub, *status))
                .await
        }
        _ => identity::trespass(trial, true).await,
    }
}

/// The step with a token that nobody issued.
fn made_up(trial: &Trial<'_>, honest: &Honest, slot: &Slot) -> Step {
    Spot::Request(slot.clone()).with(&honest.step, Some(trial.bench.marker().into()))
}

async fn skip_issuer(trial: &Trial<'_>, honest: &Honest, slot: &Slot) -> Probed {
    let issuer =
        honest.step.bindings.iter().find(|own| own.into == *slot).and_then(|own| own.from.step());
    let picks_object = |own: &Binding| own.into != *slot && matches!(own.into, Slot::Path(_));
    if honest.step.bindings.iter().any(|own| picks_object(own) && own.from.step() == issuer) {
        return Err(Unjudged::needs(
            "a token from another step than the one that makes the object",
        ));
    }
    let step = made_up(trial, honest, slot);
    let with_issuer = honest.with(step.clone());
    let skipped = trial.bench.run(with_issuer.retain(|index| Some(index) != issuer)).await?;
    if honest.is_refusal(&skipped.answer) {
        return Ok(Verdict::Pass);
    }
    let mut control = trial.bench.run(with_issuer).await?;
    if !honest.is_refusal(&control.answer) {
        // The token is never checked, so what is left to show is that the operation can refuse at all.
        control = trial.send(anonymous(&step)).await?;
    }
    let Some(fact) = honest
        .evidence(&skipped.answer, &control.answer)
        .filter(|_| honest.is_refusal(&control.answer))
    else {
        return Ok(Verdict::Inconclusive);
    };
    let issuer = issuer
        .and_then(|index| honest.scenario.steps.get(index)?.operation.as_deref())
        .unwrap_or_default();
    Ok(trial
        .claim(
            Check::WorkflowBypass,
            slot.name(),
            format!("succeeds with a made-up {slot} when {issuer} is skipped"),
        )
        .contrast(control.scenario, skipped.scenario, fact)
        .into())
}

/// Only the common failures prove a flaw here, since nothing says that the order is a rule.
async fn disorder(trial: &Trial<'_>, honest: &Honest, swapped: bool) -> Probed {
    let scenario = &honest.scenario;
    let is_read = |index: usize| {
        (index..scenario.steps.len()).any(|later| scenario.needs(later).any(|own| own == index))
    };
    let earlier =
        (0..honest.last()).rfind(|index| is_write(&scenario.steps[*index]) && !is_read(*index));
    let earlier = earlier.ok_or_else(|| Unjudged::needs("a write that another one depends on"))?;
    let mut changed: Scenario = scenario.retain(|index| index != earlier);
    let position = changed.steps.len() - 1;
    if swapped {
        changed.steps.push(scenario.steps[earlier].clone());
    }
    let trace = trial.bench.trace(&changed).await;
    let refused = trace
        .steps
        .get(position)
        .and_then(StepTrace::response)
        .is_none_or(|answer| honest.is_refusal(answer));
    Ok(if refused { Verdict::Pass } else { Verdict::Inconclusive })
}

fn offer_repeats(site: &Site<'_>, offers: &mut Offers) {
    let slots =
        site.success().filter(|own| !own.is_safe()).map(|own| own.slots()).unwrap_or_default();
    if let Some(slot) = slots.into_iter().find(|slot| is_one_time_name(&slot.name())) {
        offers.push((Rank::Telling, Change::Repeat { slot: slot.clone(), together: false }));
        offers.push((Rank::Likely, Change::Repeat { slot, together: true }));
    }
}

/// What shows that the second answer is not just the first one again: a total that moved, or a second creation.
fn second_effect(first: &Response, second: &Response, honest: &Honest) -> Option<Fact> {
    let (mut total, mut new_id) = (None, false);
    let root = second.json()?;
    pointer::walk(first.json()?, &mut |at, value| {
        let name = Slot::Json(at.into()).name();
        if root.pointer(at).is_none_or(|other| other == value) {
            return;
        }
        let is_steady = honest.marks.iter().any(|mark| mark.name == name);
        new_id |= name == "id"
            || (is_named(&name, "id") && !is_named(&name, "request trace correlation"));
        if value.is_number() && is_steady && total.is_none() {
            total = Some(Fact::Json { at: at.into(), is: JsonFact::Outside(vec![value.clone()]) });
        }
    });
    total.or(new_id.then_some(Fact::SUCCESS))
}

async fn repeat(trial: &Trial<'_>) -> Probed {
    let (honest, Change::Repeat { slot, together }) = (trial.honest()?, trial.change) else {
        return Ok(Verdict::Inconclusive);
    };
    let (first, mut second) = (honest.last(), Step { together: *together, ..honest.step.clone() });
    // A fresh value would be new again, and the repeat must be exact.
    let fresh = second.bindings.iter_mut().filter(|own| matches!(own.from, Source::Fresh(_)));
    fresh.for_each(|own| {
        *own = Binding::new(own.into.clone(), Source::Sent { step: first, slot: own.into.clone() })
    });
    let mut scenario = honest.scenario.clone();
    scenario.steps.push(second);
    let twice = trial.bench.run(scenario).await?;
    let accepted = |answer: &&Response| answer.is_success() && !honest.is_refusal(answer);
    let (Some(once), true) =
        (twice.trace.steps[first].response().filter(accepted), accepted(&&twice.answer))
    else {
        return Ok(Verdict::Pass);
    };
    let Some(effect) = second_effect(once, &twice.answer, honest) else { return Ok(Verdict::Pass) };
    let control = trial.send(made_up(trial, honest, slot)).await?;
    if control.answer.is_success() {
        return Ok(Verdict::Inconclusive);
    }
    // Which of two simultaneous requests comes first is chance, so only their success can be asserted.
    let (effect, how) = if *together { (Fact::SUCCESS, "at once") } else { (effect, "in turn") };
    Ok(trial
        .claim(
            Check::ReusedValue,
            slot.name(),
            format!("takes effect twice when its {slot} is sent twice {how}"),
        )
        .run(Role::Control, control.scenario)
        .finally(Fact::Not(Box::new(Fact::SUCCESS)))
        .run(Role::FollowUp, twice.scenario)
        .at(first, Fact::SUCCESS)
        .finally(effect)
        .into())
}
