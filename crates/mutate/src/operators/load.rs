//! The opt-in operators: one locks a throwaway account, and one sends a burst.

use shakedown_model::{Action, Fact, Outcome, Request, Role, Step, StepTrace};
use shakedown_oracle::probe::accounts::STRONG;
use shakedown_oracle::probe::{Probed, Unjudged, Verdict};
use shakedown_oracle::{Check, Claim};

use super::{Offers, Operator, Site, Trial};
use crate::mutant::{Change, Rank};

const GUESSES: usize = 20;
const BURST: usize = 48;
/// How often a burst that made requests fail is sent, to see which of them fail every time.
const ROUNDS: usize = 4;

pub static LOGIN_REPETITION: Operator = Operator {
    name: "login-repetition",
    capec: &[115],
    applies: "a login, and a sign-up for a throwaway account",
    change: "20 wrong passwords, then the right one",
    passes: "throttled or locked",
    checks: &[Check::UnlimitedLogins],
    offer: offer_guesses,
    expect: |trial| Box::pin(guess(trial)),
};

pub static FLOODING: Operator = Operator {
    name: "flooding",
    capec: &[125],
    applies: "a read that calls no mock",
    change: "sent 48 times at once",
    passes: "429 or 503, or all are served",
    checks: &[Check::Overload],
    offer: offer_burst,
    expect: |trial| Box::pin(flood(trial)),
};

fn offer_guesses(site: &Site<'_>, offers: &mut Offers) {
    if matches!(site.step.action, Action::Login {}) {
        offers.push((Rank::Heavy, Change::WrongPasswords));
    }
}

async fn guess(trial: &Trial<'_>) -> Probed {
    let sign_up = trial
        .world
        .sign_up
        .as_ref()
        .ok_or_else(|| Unjudged::needs("a sign-up, since it locks an account"))?;
    let (door, enrolled) = (trial.world.door()?, sign_up.enrol("target"));
    let Some(account) = enrolled.accounts.last() else { return Ok(Verdict::Inconclusive) };
    let wrong = || door.knock(account, Some(&format!("{STRONG}{}", trial.bench.marker())));
    let after_sign_up = |steps: Vec<Step>| {
        let mut scenario = enrolled.clone();
        scenario.steps.extend(steps);
        trial.bench.run(scenario)
    };
    let source = after_sign_up(vec![door.knock(account, None)]).await?;
    let control = after_sign_up(vec![wrong()]).await?;
    // Behind a mock that says yes to every password, the two look the same.
    let Some(success) = door.success(&source.answer, &control.answer) else {
        return Ok(Verdict::Inconclusive);
    };
    let guessed =
        after_sign_up((0..GUESSES).map(|_| wrong()).chain([door.knock(account, None)]).collect())
            .await?;
    let guesses = enrolled.steps.len()..enrolled.steps.len() + GUESSES;
    let ran = &guessed.trace.steps[guesses.clone()];
    let is_slowed =
        ran[GUESSES - 1].elapsed > ran[0].elapsed * 4 + std::time::Duration::from_millis(500);
    if !guessed.shows(&success)
        || is_slowed
        || ran.iter().any(|step| step.status() != Some(control.answer.status))
    {
        return Ok(Verdict::Pass);
    }
    let refused = Fact::Not(Box::new(success.clone()));
    let detail = format!("accepts the right password straight after {GUESSES} wrong ones");
    let claim = Claim::new(Check::UnlimitedLogins, door.operation(), "", detail)
        .run(Role::Control, control.scenario)
        .finally(refused.clone())
        .run(Role::FollowUp, guessed.scenario);
    Ok(guesses.fold(claim, |claim, step| claim.at(step, refused.clone())).finally(success).into())
}

fn offer_burst(site: &Site<'_>, offers: &mut Offers) {
    if site.success().is_some_and(Request::is_safe) && site.step.stubs.is_empty() {
        offers.push((Rank::Heavy, Change::Burst));
    }
}

/// How a request of a burst failed. A 503 sheds load on purpose.
fn breakdown(step: &StepTrace) -> Option<Fact> {
    match &step.outcome {
        Outcome::Answered(answer) if answer.status >= 500 && answer.status != 503 => {
            Some(Fact::status(answer.status))
        }
        Outcome::Failed(failure) => Some(Fact::NoAnswer(*failure)),
        _ => None,
    }
}

async fn flood(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let scenario = honest
        .with_all((0..BURST).map(|index| Step { together: index > 0, ..honest.step.clone() }));
    let mut rounds: Vec<Vec<(usize, Fact)>> = Vec::new();
    while rounds.len() < ROUNDS && rounds.first().is_none_or(|first| !first.is_empty()) {
        let trace = trial.bench.trace(&scenario).await;
        if trace.stopped() {
            return Err(Unjudged::Unsent(shakedown_model::Skip::Stopped));
        }
        let burst = trace.steps.iter().enumerate().skip(honest.last());
        rounds.push(burst.filter_map(|(index, step)| Some((index, breakdown(step)?))).collect());
    }
    // A verdict names one request. The first ones are served and the last may find room again, so it is
    // an early one of those that failed most often.
    let times = |failure: &(usize, Fact)| rounds.iter().filter(|own| own.contains(failure)).count();
    let failures = rounds.iter().max_by_key(|own| own.len()).cloned().unwrap_or_default();
    let most = failures.iter().map(times).max();
    let steady: Vec<_> = failures.iter().filter(|own| Some(times(own)) == most).collect();
    let Some((step, fact)) = steady.get(steady.len() / 4).map(|own| (*own).clone()) else {
        return Ok(Verdict::Pass);
    };
    Ok(trial
        .claim(
            Check::Overload,
            "",
            format!("fails for {} of {BURST} requests that are sent at once", failures.len()),
        )
        .run(Role::Control, honest.scenario.clone())
        .finally(Fact::status(honest.answer.status))
        .run(Role::FollowUp, scenario)
        .at(step, fact)
        .into())
}
