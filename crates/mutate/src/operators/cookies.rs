//! Cookies that the client edits.

use shakedown_model::{Credentials, Fact, Param, Step};
use shakedown_oracle::Check;
use shakedown_oracle::probe::{Probed, Verdict, is_named, marks};

use super::{Offers, Operator, Site, Trial};
use crate::case::is_admin;
use crate::mutant::{Change, Rank};
use crate::world::RIGHTS;

const IDENTITIES: &str =
    "user username uid userid account customer member owner tenant level access";

pub static COOKIE_MANIPULATION: Operator = Operator {
    name: "cookie-manipulation",
    capec: &[22],
    applies: "a plain user's request with a cookie that holds a flag, a role or an id",
    change: "flags are flipped; roles and ids become those of an admin or another user",
    passes: "refused, or no more access",
    checks: &[Check::TrustedCookie],
    offer,
    expect: |trial| Box::pin(edit(trial)),
};

fn bears_rights(name: &str) -> bool {
    is_named(name, RIGHTS) || is_named(name, IDENTITIES)
}

fn offer(site: &Site<'_>, offers: &mut Offers) {
    let (Some(request), Some(user)) = (site.step.request(), &site.step.user) else { return };
    let is_denied = matches!(site.event.status, Some(401 | 403));
    if is_admin(site.step, &site.world.access)
        || !(is_denied || (site.success().is_some() && request.is_safe()))
    {
        return;
    }
    let from_login = site.world.cookies.get(user).into_iter().flatten();
    let recorded =
        request.cookies.iter().filter(|own| from_login.clone().all(|other| other.name != own.name));
    for Param { name, value, .. } in from_login.clone().chain(recorded) {
        let others = site
            .world
            .cookies
            .values()
            .flatten()
            .filter(|other| other.name == *name && other.value != *value);
        let edited = match value.as_str() {
            "false" | "False" | "no" => "true".to_owned(),
            "0" => "1".to_owned(),
            _ if !bears_rights(name) => continue,
            _ => match (
                others.max_by_key(|other| is_named(&other.value, RIGHTS)),
                value.parse::<u32>(),
            ) {
                (Some(other), _) => other.value.clone(),
                (None, Ok(number)) => (number ^ 1).max(1).to_string(),
                (None, Err(_)) => "admin".to_owned(),
            },
        };
        let rank = if bears_rights(name) { Rank::Likely } else { Rank::Routine };
        offers.push((
            rank,
            Change::Credentials(Credentials::Cookie { name: name.clone(), value: edited }),
        ));
    }
}

async fn edit(trial: &Trial<'_>) -> Probed {
    let (honest, Change::Credentials(Credentials::Cookie { name, value })) =
        (trial.honest()?, trial.change)
    else {
        return Ok(Verdict::Inconclusive);
    };
    let with = |value: &str| {
        let credentials = Credentials::Cookie { name: name.clone(), value: value.into() };
        trial.send(Step { credentials, ..honest.step.clone() })
    };
    let edited = with(value).await?;
    if !edited.answer.is_success() || (honest.answer.is_success() && !bears_rights(name)) {
        return Ok(Verdict::Pass);
    }
    let mut gained = marks(trial.bench, &edited.answer);
    gained
        .retain(|mark| !mark.fact.holds_of(&honest.answer) && !mark.text.contains(value.as_str()));
    if honest.answer.is_success() {
        // One new value may be a greeting or a banner; access shows as several, each time.
        let again = with(value).await?;
        gained.retain(|mark| again.shows(&mark.fact));
        if gained.len() < 2 {
            return Ok(Verdict::Pass);
        }
    }
    let control = with(&trial.bench.marker()).await?;
    let facts = gained.into_iter().map(|mark| mark.fact).chain([Fact::SUCCESS]);
    let Some(fact) =
        facts.into_iter().find(|fact| !control.shows(fact) && !fact.holds_of(&honest.answer))
    else {
        return Ok(Verdict::Inconclusive);
    };
    Ok(trial
        .claim(
            Check::TrustedCookie,
            name,
            format!("gives a plain user more when the cookie {name} is set to {value}"),
        )
        .source(honest.scenario.clone(), &Fact::Not(Box::new(fact.clone())))
        .contrast(control.scenario, edited.scenario, fact)
        .into())
}
