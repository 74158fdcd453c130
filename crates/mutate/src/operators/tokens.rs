//! Credentials that are ended, missing or forged.

use shakedown_model::{Action, Credentials, Forgery, Slot, Step};
use shakedown_oracle::Check;
use shakedown_oracle::probe::access::bypass;
use shakedown_oracle::probe::{Probed, Spot, Verdict};

use super::site::is_token_name;
use super::{Offers, Operator, Site, Trial, identity};
use crate::mutant::{Change, Edit, Rank};

const YEAR_IN_MILLISECONDS: u64 = 366 * 24 * 3_600_000;

pub static SESSION_MANAGEMENT: Operator = Operator {
    name: "session-management",
    capec: &[21],
    applies: "a user's request, and `login.logout` or `app.clock`",
    change: "sent after the logout, or a year after the login",
    passes: "refused",
    checks: &[Check::StaleSession],
    offer: offer_endings,
    expect: |trial| Box::pin(outlive(trial)),
};

pub static TOKEN_REMOVAL: Operator = Operator {
    name: "token-removal",
    capec: &[115],
    applies: "a request or a mock's answer with a token",
    change: "the token is dropped",
    passes: "refused, or public",
    checks: &[Check::MissingAuthentication, Check::WorkflowBypass],
    offer: offer_removals,
    expect: |trial| Box::pin(remove(trial)),
};

pub static TOKEN_ALTERATION: Operator = Operator {
    name: "token-alteration",
    capec: &[21],
    applies: "a user's request with a token or a session cookie",
    change: "the signature is changed or left out (`alg: none`), a claim is edited, or the token has expired",
    passes: "refused, or public",
    checks: &[Check::ForgedToken],
    offer: offer_forgeries,
    expect: |trial| Box::pin(forge(trial)),
};

fn offer_endings(site: &Site<'_>, offers: &mut Offers) {
    let (Some(_), Some(name)) = (site.signed_in(), &site.step.user) else { return };
    let access = &site.world.access;
    let login = access.user(name).map_or(access.login.as_ref(), |user| access.login_of(user));
    if login.is_some_and(|login| login.logout.is_some()) {
        offers.push((Rank::Likely, Change::Credentials(Credentials::Stale)));
    }
    // A password or a fixed key is not meant to expire.
    if site.world.has_clock && login.is_some_and(|login| !login.path.is_empty()) {
        offers.push((Rank::Routine, Change::Expired));
    }
}

async fn outlive(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let act = |action| Step { user: honest.step.user.clone(), ..Step::new(action) };
    let (steps, cause) = match trial.change {
        Change::Expired => {
            let wait = Step::new(Action::Wait { milliseconds: YEAR_IN_MILLISECONDS });
            (vec![act(Action::Login {}), wait, honest.step.clone()], "a year")
        }
        _ => {
            let logout = Step { stubs: trial.world.logout_stubs.clone(), ..act(Action::Logout {}) };
            (
                vec![logout, Step { credentials: Credentials::Stale, ..honest.step.clone() }],
                "their logout",
            )
        }
    };
    let claim =
        trial.claim(Check::StaleSession, cause, format!("still accepts credentials after {cause}"));
    bypass(trial.bench, honest, honest.with_all(steps), claim).await
}

fn offer_removals(site: &Site<'_>, offers: &mut Offers) {
    if site.signed_in().is_some() {
        offers.push((Rank::Telling, Change::Credentials(Credentials::Dropped)));
    }
    let carried = site.tokens().map(|(slot, _)| slot).filter(|slot| !matches!(slot, Slot::Path(_)));
    offers.extend(
        carried.map(|slot| (Rank::Likely, Change::Edit(Spot::Request(slot.clone()), Edit::Drop))),
    );
    let issued = site
        .values
        .iter()
        .filter(|(spot, _)| matches!(spot, Spot::Reply { .. }) && is_token_name(&spot.name()));
    offers.extend(issued.map(|(spot, _)| (Rank::Routine, Change::Edit(spot.clone(), Edit::Drop))));
}

async fn remove(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let Change::Edit(spot, _) = trial.change else { return identity::trespass(trial, true).await };
    let without = spot.with(&honest.step, None);
    if trial.change.is_of_mock() {
        // The next mock says yes whatever the app sends it, so success proves nothing.
        return trial.refuses(without).await;
    }
    let without = trial.send(without).await?;
    if honest.is_refusal(&without.answer) {
        return Ok(Verdict::Pass);
    }
    let wrong = trial.send(spot.with(&honest.step, Some(trial.bench.marker().into()))).await?;
    // The runner repeats a cookie against forged requests in a header, where the app may rightly find it.
    let is_echoed = spot.name().to_ascii_lowercase().contains("srf");
    let evidence = honest.evidence(&without.answer, &wrong.answer);
    Ok(match evidence.filter(|_| !is_echoed && honest.is_refusal(&wrong.answer)) {
        Some(fact) => trial
            .claim(
                Check::WorkflowBypass,
                spot.name(),
                format!("refuses a wrong {spot}, but succeeds without one"),
            )
            .contrast(wrong.scenario, without.scenario, fact)
            .into(),
        None => Verdict::Inconclusive,
    })
}

fn offer_forgeries(site: &Site<'_>, offers: &mut Offers) {
    if site.signed_in().is_none() {
        return;
    }
    let claim = |name: &str, value| Forgery::Claim { name: name.into(), value };
    let forgeries = [
        (Rank::Likely, Forgery::Unsigned),
        (Rank::Likely, Forgery::Signature),
        (Rank::Routine, claim("role", "admin".into())),
        (Rank::Routine, claim("exp", 1_000_000_000.into())),
    ];
    offers.extend(
        forgeries.map(|(rank, forgery)| (rank, Change::Credentials(Credentials::Forged(forgery)))),
    );
}

async fn forge(trial: &Trial<'_>) -> Probed {
    let (honest, Change::Credentials(credentials)) = (trial.honest()?, trial.change) else {
        return Ok(Verdict::Inconclusive);
    };
    let how = match credentials {
        Credentials::Forged(Forgery::Unsigned) => {
            "that has the algorithm none and no signature".into()
        }
        Credentials::Forged(Forgery::Claim { name, .. }) => {
            format!("whose claim {name} was edited")
        }
        _ => "whose signature was changed".to_owned(),
    };
    let attempt = honest.with(Step { credentials: credentials.clone(), ..honest.step.clone() });
    bypass(
        trial.bench,
        honest,
        attempt,
        trial.claim(Check::ForgedToken, "", format!("accepts a token {how}")),
    )
    .await
}
