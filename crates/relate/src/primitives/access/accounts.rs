//! Calls that name an account which they register.

use shakedown_model::{Account, Binding, Fresh, Scenario, Source};

use crate::host::*;

pub(super) fn not_an_account() -> Fault {
    Fault::Error("this takes an account from newAccount".into())
}

/// A sign-up and then its account's login; without one, the login of a name that nobody has.
pub(super) async fn log_in(
    cx: &Cx<'_>,
    arrival: Option<&Scenario>,
    password: Option<&str>,
) -> Option<Call> {
    let model = cx
        .world
        .users
        .iter()
        .find(|user| cx.world.access.user(&user.name).is_some_and(|own| own.login.is_none()))?;
    let login = Call::of(cx.runner().holdings(&model.name).await?.login?.scenario);
    let secret = login
        .step()
        .bindings
        .iter()
        .find(|own| matches!(own.from, Source::Password { .. }))?
        .into
        .clone();
    let is_name = |own: &Parameter| own.slot != secret && own.value == *model.login_name;
    let name = login.parameters().into_iter().find(is_name)?;

    let nobody = |suffix: &str| {
        Source::Fresh(Fresh::Text { prefix: "sd".into(), letters: 10, suffix: suffix.into() })
    };
    let mut scenario = arrival.cloned().unwrap_or_default();
    let (username, own_password) = match arrival {
        Some(_) => scenario
            .accounts
            .last()
            .map(|own| (own.username.clone(), Some(own.password.clone())))?,
        None => (nobody(if model.login_name.contains('@') { "@example.com" } else { "" }), None),
    };
    let login =
        login.with(&name.slot, "name".into()).with(&secret, password.unwrap_or_default().into());
    scenario.append(login.scenario);
    let bindings = &mut scenario.steps.last_mut()?.bindings;
    bindings.push(Binding::new(name.slot, username));
    bindings.extend(
        own_password.filter(|_| password.is_none()).map(|source| Binding::new(secret, source)),
    );
    Some(Call::of(scenario))
}

/// The parameter's call, with a part of an account in its place.
pub(super) fn bound(
    parameter: &Parameter,
    user: &User,
    part: fn(&Account) -> &Source,
) -> Result<Call, Fault> {
    let mut scenario: Scenario = user.arrival_for(&parameter.call.scenario).unwrap_or_default();
    scenario.append(parameter.call.with(&parameter.slot, "account".into()).scenario);
    let source = part(
        scenario.accounts.iter().find(|own| own.name == user.name).ok_or_else(not_an_account)?,
    )
    .clone();
    if let Some(step) = scenario.steps.last_mut() {
        step.bindings.push(Binding::new(parameter.slot.clone(), source));
    }
    Ok(Call::of(scenario))
}
