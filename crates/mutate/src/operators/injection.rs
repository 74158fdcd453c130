//! Values that the app takes for code, or for an address to call.

use shakedown_model::{Fact, Slot, Source};
use shakedown_oracle::Check;
use shakedown_oracle::probe::{Probed, Spot, Unjudged, Verdict, is_named, script, sql};

use super::site::is_token_name;
use super::{Offers, Operator, Site, Trial};
use crate::mutant::{Change, Rank};

pub static SCRIPT_INJECTION: Operator = Operator {
    name: "script-injection",
    capec: &[63],
    applies: "text in a request or a mock's answer",
    change: "inert markup is appended, and looked for in the answer and on later pages",
    passes: "refused or escaped",
    checks: &[Check::ScriptInjection],
    offer: offer_markup,
    expect: |trial| {
        Box::pin(async move { script::probe(trial.bench, trial.honest()?, spot(trial)?).await })
    },
};

pub static SQL_INJECTION: Operator = Operator {
    name: "sql-injection",
    capec: &[153],
    applies: "text or a number in a request",
    change: "a true and a false condition are appended; a lone and a doubled quote",
    passes: "treated as data",
    checks: &[Check::SqlInjection],
    offer: offer_conditions,
    expect: |trial| {
        Box::pin(async move { sql::probe(trial.bench, trial.honest()?, spot(trial)?).await })
    },
};

pub static REQUEST_FORGERY: Operator = Operator {
    name: "request-forgery",
    capec: &[594],
    applies: "a URL in a request",
    change: "it becomes that of Shakedown's own loopback listener",
    passes: "no call arrives",
    checks: &[Check::RequestForgery],
    offer: offer_urls,
    expect: |trial| Box::pin(call_back(trial)),
};

fn spot<'a>(trial: &Trial<'a>) -> Result<&'a Spot, Unjudged> {
    trial.change.spot().ok_or_else(|| Unjudged::needs("a value"))
}

fn offer_markup(site: &Site<'_>, offers: &mut Offers) {
    let is_page = site
        .event
        .seen
        .as_ref()
        .is_some_and(|(_, answer)| answer.media_type().as_deref() == Some("text/html"));
    let stores = site.success().is_some_and(|request| !request.is_safe());
    for (spot, _) in
        site.values.iter().filter(|(spot, value)| value.is_string() && !is_token_name(&spot.name()))
    {
        let is_id = matches!(spot, Spot::Request(Slot::Path(_)));
        offers.push((
            if is_page || (stores && !is_id) { Rank::Likely } else { Rank::Routine },
            Change::Probe(spot.clone()),
        ));
    }
}

fn offer_conditions(site: &Site<'_>, offers: &mut Offers) {
    let rank = if site.success().is_some_and(|request| request.is_safe()) {
        Rank::Telling
    } else {
        Rank::Likely
    };
    let values = site.request_values().filter(|(_, value)| !value.is_boolean());
    offers.extend(values.map(|(spot, _)| (rank, Change::Probe(spot.clone()))));
}

fn offer_urls(site: &Site<'_>, offers: &mut Offers) {
    for (spot, value) in site.request_values() {
        let Some(text) = value.as_str() else { continue };
        if text.starts_with("http://")
            || text.starts_with("https://")
            || is_named(&spot.name(), "url uri webhook callback")
        {
            offers.push((Rank::Telling, Change::Probe(spot.clone())));
        }
    }
}

async fn call_back(trial: &Trial<'_>) -> Probed {
    let (honest, spot) = (trial.honest()?, spot(trial)?);
    let Spot::Request(slot) = spot else { return Ok(Verdict::Inconclusive) };
    let unbound = spot.with(&honest.step, spot.get(&honest.step));
    let ran = trial.send(unbound.bind(slot.clone(), Source::Callback)).await?;
    if !ran.trace.steps.last().is_some_and(|step| step.called_back) {
        return Ok(Verdict::Pass);
    }
    Ok(trial
        .claim(Check::RequestForgery, spot, format!("calls the loopback URL in its {spot}"))
        .contrast(honest.scenario.clone(), ran.scenario, Fact::CalledBack {})
        .into())
}
