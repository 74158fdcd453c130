//! Fields that are dropped, retyped, negated, added or enlarged.

use serde_json::{Value, json};
use shakedown_model::{
    Content, Fact, JsonFact, Request, Response, Scenario, Slot, Step, Trace, pointer,
};
use shakedown_oracle::Check;
use shakedown_oracle::probe::{Honest, Probed, Spot, Verdict, is_named, places_of, unjudged};

use super::{Offers, Operator, Site, Trial};
use crate::case::is_admin;
use crate::mutant::{Change, Edit, Rank};
use crate::world::RIGHTS;

/// Past the usual columns and buffers, and within what servers take in a request line and in a body.
const LONG_IN_URL: usize = 3000;
const LONG_IN_BODY: usize = 20_000;
const DEPTH: usize = 64;
/// The most later reads that are searched for a field.
const READS: usize = 4;

pub static BODY_MANIPULATION: Operator = Operator {
    name: "body-manipulation",
    capec: &[22, 153],
    applies: "a request or a mock's answer with a JSON or form body",
    change: "fields are dropped, retyped or negated; privileged fields are added",
    passes: "refused or ignored",
    checks: &[Check::MassAssignment, Check::ServerError],
    offer: offer_fields,
    expect: |trial| Box::pin(change_value(trial)),
};

pub static OVERSIZED_VALUE: Operator = Operator {
    name: "oversized-value",
    capec: &[153],
    applies: "a value in a request",
    change: "text of up to 20,000 characters, a huge number, or 64 nested arrays",
    passes: "refused or handled",
    checks: &[Check::ServerError],
    offer: offer_sizes,
    expect: |trial| Box::pin(change_value(trial)),
};

fn offer_fields(site: &Site<'_>, offers: &mut Offers) {
    if let Some(request) =
        site.success().filter(|own| !own.is_safe() && !is_admin(site.step, &site.world.access))
    {
        let signs_up = site.world.sign_up.as_ref().is_some_and(|own| own.is(site.step));
        // Elsewhere, a role is something that an owner may rightly give out.
        let last = request
            .path
            .rsplit('/')
            .find(|part| !part.is_empty() && !part.starts_with('{'))
            .unwrap_or_default();
        let is_account =
            signs_up || (request.method != "POST" && is_named(last, "user account me profile"));
        let common = [
            ("admin", json!(true)),
            ("is_admin", json!(true)),
            ("isAdmin", json!(true)),
            ("role", json!("admin")),
        ];
        let learnt =
            site.world.privileged.iter().map(|(name, value)| (Rank::Telling, name.as_str(), value));
        let guessed = common.iter().filter(|(name, _)| {
            !site.world.privileged.contains_key(*name) && !site.world.sent_fields.contains(*name)
        });
        for (rank, name, value) in
            learnt.chain(guessed.map(|(name, value)| (Rank::Likely, *name, value)))
        {
            if let Some(slot) =
                new_field(request, name).filter(|_| is_account || !is_named(name, RIGHTS))
            {
                offers.push((rank, Change::Add(slot, value.clone())));
            }
        }
    }
    for (spot, value) in &site.values {
        if matches!(spot, Spot::Request(Slot::Json(_) | Slot::Field(_)) | Spot::Reply { .. }) {
            let negates = value.is_number() || value.is_boolean();
            let edits =
                [Edit::Retype, Edit::Drop].into_iter().chain(negates.then_some(Edit::Negate));
            offers.extend(edits.map(|edit| (Rank::Routine, Change::Edit(spot.clone(), edit))));
        }
    }
}

/// Where a field of this name goes: beside the others, which may be in an envelope such as `data`.
fn new_field(request: &Request, name: &str) -> Option<Slot> {
    let slot = match &request.body.as_ref()?.content {
        Content::Json(Value::Object(members)) => {
            let envelope =
                members.iter().next().filter(|(_, only)| members.len() == 1 && only.is_object());
            Slot::Json(pointer::child(
                &envelope.map(|(key, _)| pointer::child("", key)).unwrap_or_default(),
                name,
            ))
        }
        Content::Form(_) | Content::Multipart(_) => Slot::Field(name.into()),
        _ => return None,
    };
    request.get(&slot).is_none().then_some(slot)
}

fn offer_sizes(site: &Site<'_>, offers: &mut Offers) {
    let mut nests = true;
    for (spot, _) in site.request_values().filter(|(_, value)| !value.is_boolean()) {
        offers.push((Rank::Heavy, Change::Edit(spot.clone(), Edit::Enlarge)));
        if matches!(spot, Spot::Request(Slot::Json(_))) && std::mem::take(&mut nests) {
            offers.push((Rank::Heavy, Change::Edit(spot.clone(), Edit::Nest)));
        }
    }
}

fn edited(edit: Edit, spot: &Spot, value: Value) -> Option<Value> {
    Some(match (edit, value) {
        (Edit::Drop, _) => return None,
        (Edit::Retype, Value::String(_)) => json!([7]),
        (Edit::Retype, _) => json!("seven"),
        (Edit::Negate, Value::Bool(flag)) => json!(!flag),
        (Edit::Negate, number) => {
            number.as_i64().map_or(json!(-1.5), |own| json!(own.max(1).saturating_neg()))
        }
        (Edit::Nest, value) => (0..DEPTH).fold(value, |inner, _| json!([inner])),
        // Its first character is repeated, so that the text keeps its form and no pattern backtracks on it.
        (Edit::Enlarge, Value::String(text)) => {
            let in_url = matches!(spot, Spot::Request(Slot::Path(_) | Slot::Query(_)));
            let first = text.chars().next().filter(char::is_ascii_alphanumeric).unwrap_or('a');
            json!(first.to_string().repeat(if in_url { LONG_IN_URL } else { LONG_IN_BODY }) + &text)
        }
        (Edit::Enlarge, _) => json!(u64::MAX),
    })
}

async fn change_value(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    match trial.change {
        Change::Add(slot, value) => assign(trial, honest, slot, value).await,
        Change::Edit(spot, edit) => {
            let value = edited(*edit, spot, spot.get(&honest.step).unwrap_or_default());
            trial.survives(spot.with(&honest.step, value)).await
        }
        _ => Ok(Verdict::Inconclusive),
    }
}

/// The write, then the reads that show the field or that only admins were seen to get.
fn with_reads(trial: &Trial<'_>, honest: &Honest, write: Step, name: &str) -> Scenario {
    let mut scenario = honest.with(write);
    let views = honest.views.iter().filter(|view| !places_of(&view.answer, name).is_empty());
    let mut reads: Vec<Step> = views.take(READS).map(|view| view.step.clone()).collect();
    let mut user = honest.step.user.clone();
    if let Some(sign_up) = trial.world.sign_up.as_ref().filter(|own| own.is(&honest.step)) {
        scenario.accounts.push(sign_up.account("newcomer", honest.last()));
        user = Some("newcomer".into());
    }
    reads.extend(
        trial.world.admin_reads.iter().filter(|_| is_named(name, RIGHTS)).take(READS).cloned(),
    );
    scenario.steps.extend(reads.into_iter().map(|read| Step { user: user.clone(), ..read }));
    scenario
}

/// The first step at which the added field had an effect that the control lacks, with that effect.
fn effect(
    write: usize,
    follow_up: &Trace,
    control: &Trace,
    name: &str,
    value: &Value,
) -> Option<(usize, Fact)> {
    let pairs = (write..follow_up.steps.len()).filter_map(|index| {
        Some((index, follow_up.steps[index].response()?, control.steps.get(index)?.response()?))
    });
    let pairs: Vec<_> = pairs.collect();
    // The write's own answer may only echo the field, so it counts where no read speaks against it. A list that has
    // the value does not, although it keeps it for the control too.
    let is_kept = |at: &String, ours: &Response| {
        at.contains('*')
            && Fact::Json { at: at.clone(), is: JsonFact::Equal(value.clone()) }.holds_of(ours)
    };
    let is_readable = pairs.iter().any(|(index, ours, theirs)| {
        *index > write && places_of(theirs, name).iter().any(|at| !is_kept(at, ours))
    });
    pairs
        .into_iter()
        .filter(|(index, ours, _)| ours.is_success() && (*index > write || !is_readable))
        .find_map(|(index, ours, theirs)| {
            if index > write && matches!(theirs.status, 401 | 403) {
                return Some((index, Fact::SUCCESS));
            }
            // A field that the control lacks is one that the app merely stores.
            let mut facts = places_of(theirs, name)
                .into_iter()
                .map(|at| Fact::Json { at, is: JsonFact::Equal(value.clone()) });
            facts
                .find(|fact| fact.holds_of(ours) && !fact.holds_of(theirs))
                .map(|fact| (index, fact))
        })
}

async fn assign(trial: &Trial<'_>, honest: &Honest, slot: &Slot, value: &Value) -> Probed {
    let (name, write) = (slot.name(), honest.last());
    let added = Spot::Request(slot.clone()).with(&honest.step, Some(value.clone()));
    let (follow_up, control) = (
        with_reads(trial, honest, added, &name),
        with_reads(trial, honest, honest.step.clone(), &name),
    );
    let ours = trial.bench.trace(&follow_up).await;
    if let Some(unjudged) = ours.steps.get(write).and_then(unjudged) {
        return Err(unjudged);
    }
    if ours.steps[write].status().is_some_and(|status| status >= 400) {
        return Ok(Verdict::Pass);
    }
    let theirs = trial.bench.trace(&control).await;
    let Some((shown, fact)) = effect(write, &ours, &theirs, &name, value) else {
        return Ok(Verdict::Pass);
    };
    let up_to_effect = |all: &Scenario| all.retain(|index| index <= write || index == shown);
    let witness = follow_up.steps[shown].operation.as_deref().unwrap_or_default();
    Ok(trial
        .claim(
            Check::MassAssignment,
            &name,
            format!("lets a plain user set {name} to {value}, as {witness} then shows"),
        )
        .contrast(up_to_effect(&control), up_to_effect(&follow_up), fact)
        .into())
}
