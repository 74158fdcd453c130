//! One user's request, sent by another.

use shakedown_model::access::is_password_name;
use shakedown_model::{
    Account, Binding, Credentials, Fact, LoginKind, Role, Scenario, Slot, Source, Step,
};
use shakedown_oracle::Check;
use shakedown_oracle::probe::accounts::{STRONG, hazard_of};
use shakedown_oracle::probe::ownership::{self, Attempt};
use shakedown_oracle::probe::{Probed, Spot, Unjudged, Verdict, is_named};
use shakedown_runner::Hazard;

use super::{Offers, Operator, Site, Trial};
use crate::case::is_admin;
use crate::mutant::{Change, Rank};

pub static IDENTITY_SWAP: Operator = Operator {
    name: "identity-swap",
    capec: &[151],
    applies: "a user's request, and a second plain user or a sign-up",
    change: "another user sends it, for the object that the first one made; one throwaway account sets another's password",
    passes: "refused, or that user's own or shared data",
    checks: &[Check::ObjectAuthorization, Check::FunctionAuthorization],
    offer,
    expect: |trial| Box::pin(swap(trial)),
};

fn offer(site: &Site<'_>, offers: &mut Offers) {
    let (Some(request), Some(user)) = (site.signed_in(), &site.step.user) else { return };
    if let Some(slot) = account_slot(site, user) {
        offers.push((Rank::Telling, Change::OtherAccount(slot)));
    } else if site.world.has_stranger(site.step) {
        let names_object = !request.path_params.is_empty() || !request.query.is_empty();
        // A write that names no object would only change the other user's own data.
        if request.is_safe() || !request.path_params.is_empty() {
            offers
                .push((if names_object { Rank::Telling } else { Rank::Likely }, Change::OtherUser));
        }
    }
}

/// The slot in which a change of password names its sender's account.
fn account_slot(site: &Site<'_>, user: &str) -> Option<Slot> {
    let request = site.step.request().filter(|request| !request.is_safe())?;
    let slots = request.slots();
    if !slots.iter().any(|slot| is_password_name(&slot.name()))
        || matches!(hazard_of(request, &site.world.access), Hazard::Login | Hazard::SignUp)
    {
        return None;
    }
    let account = site.case.scenario.accounts.iter().find(|account| account.name == user);
    let login_name = site.world.access.user(user).map(|user| user.login_name());
    slots.into_iter().find(|slot| {
        let is_bound = |own: &Binding| {
            own.into == *slot && account.is_some_and(|account| account.username == own.from)
        };
        site.step.bindings.iter().any(is_bound)
            || request
                .get(slot)
                .is_some_and(|value| value.as_str().is_some_and(|own| Some(own) == login_name))
    })
}

async fn swap(trial: &Trial<'_>) -> Probed {
    match trial.change {
        Change::OtherAccount(slot) => take_over(trial, slot).await,
        _ => trespass(trial, false).await,
    }
}

/// Sends the honest step as a stranger or as a visitor.
pub(super) async fn trespass(trial: &Trial<'_>, anonymous: bool) -> Probed {
    let honest = trial.honest()?;
    let stranger = trial.world.stranger(&honest.scenario.steps);
    if stranger.is_none() && !anonymous {
        return Err(Unjudged::needs("a plain user who has no part in the test case, or a sign-up"));
    }
    let owner_is_admin = is_admin(&honest.step, &trial.world.access);
    let newcomer = trial.world.newcomer();
    let (stranger, newcomer) = (stranger.as_ref(), newcomer.as_ref());
    ownership::probe(trial.bench, honest, Attempt { anonymous, stranger, newcomer, owner_is_admin })
        .await
}

/// The recorded change of password, sent by one account for another.
fn change_of_password(
    step: &Step,
    names: &Slot,
    sender: &Account,
    target: &Account,
    password: &str,
) -> Step {
    let mut step =
        Step { user: Some(sender.name.clone()), credentials: Credentials::Intact, ..step.clone() };
    step.bindings.retain(|own| own.from.step().is_none() && own.into != *names);
    let slots = step.request().map(|request| request.slots()).unwrap_or_default();
    let passwords: Vec<Slot> =
        slots.into_iter().filter(|slot| is_password_name(&slot.name())).collect();
    let has_new = passwords.iter().any(|slot| is_named(&slot.name(), "new"));
    for slot in passwords {
        let name = slot.name();
        let is_current = is_named(&name, "old current existing")
            || (has_new && !is_named(&name, "new confirm confirmation repeat"));
        step = Spot::Request(slot.clone()).with(&step, Some(password.into()));
        if is_current {
            step = step.bind(slot, sender.password.clone());
        }
    }
    step.bind(names.clone(), target.username.clone())
}

async fn take_over(trial: &Trial<'_>, names: &Slot) -> Probed {
    let sign_up = trial
        .world
        .sign_up
        .as_ref()
        .ok_or_else(|| Unjudged::needs("a sign-up, for two throwaway accounts"))?;
    let mut accounts = sign_up.enrol("victim");
    accounts.append(sign_up.enrol("intruder"));
    let [.., victim, intruder] = &accounts.accounts[..] else { return Ok(Verdict::Inconclusive) };
    let password = format!("{STRONG}{}", trial.bench.marker());
    let change = |sender, target| change_of_password(trial.step, names, sender, target, &password);
    let is_basic =
        trial.world.access.login.as_ref().is_some_and(|login| login.kind == LoginKind::Basic);
    let door = if is_basic { None } else { Some(trial.world.door()?) };
    // After the change, the victim's name and the new password try to get in.
    let after = |change: Step| {
        let mut scenario: Scenario = accounts.clone();
        let new = change.request().and_then(|sent| {
            sent.slots().into_iter().find(|slot| {
                sent.get(slot).is_some_and(|own| own == *password)
                    && change.bindings.iter().all(|own| own.into != *slot)
            })
        });
        scenario.steps.push(change);
        match (&door, new) {
            (Some(door), _) => scenario.steps.push(door.knock(victim, Some(&password))),
            (None, slot) => {
                let password = slot.map_or_else(
                    || victim.password.clone(),
                    |slot| Source::Sent { step: accounts.steps.len(), slot },
                );
                let account = Account {
                    name: "victim-afterwards".into(),
                    username: victim.username.clone(),
                    password,
                };
                scenario.steps.push(change_of_password(
                    trial.step,
                    names,
                    &account,
                    victim,
                    &format!("{STRONG}{}", trial.bench.marker()),
                ));
                scenario.accounts.push(account);
            }
        }
        trial.bench.run(scenario)
    };
    let source = after(change(victim, victim)).await?;
    let control = after(change(intruder, intruder)).await?;
    let success = match &door {
        Some(door) => door.success(&source.answer, &control.answer),
        None => Some(Fact::SUCCESS).filter(|fact| source.shows(fact) && !control.shows(fact)),
    };
    let Some(success) = success else { return Ok(Verdict::Inconclusive) };
    let follow_up = after(change(intruder, victim)).await?;
    if !follow_up.shows(&success) {
        return Ok(Verdict::Pass);
    }
    Ok(trial
        .claim(
            Check::ObjectAuthorization,
            "",
            "lets one user set the password of another, and the new password logs in",
        )
        .run(Role::Source, source.scenario)
        .finally(success.clone())
        .contrast(control.scenario, follow_up.scenario, success)
        .into())
}
