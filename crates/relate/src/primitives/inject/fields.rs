//! The values that are probed for injection.

use std::collections::HashSet;

use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::{Slot, Source};
use shakedown_oracle::probe::is_named;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::host::*;
use crate::sources::by_turns;
use crate::vocabulary;

/// Words in the names of the headers that clients send by themselves, or that only steer HTTP.
const STANDARD_HEADERS: &str = "accept content cache connection host origin referer agent sec if range upgrade \
    pragma dnt te priority requested authorization cookie";

/// Eight letters that stay the same for a parameter, so that relations share their probes.
pub(super) fn word(seed: u64, parameter: &Parameter) -> String {
    let place = format!("{} {}", parameter.call.operation(), parameter.slot);
    let bytes = xxh3_64_with_seed(place.as_bytes(), seed).to_le_bytes();
    "sd".chars().chain(bytes.into_iter().take(6).map(|byte| char::from(b'a' + byte % 26))).collect()
}

pub(super) fn all(world: &World) -> Vec<Parameter> {
    let listed = |name| vocabulary::data(world, name).unwrap_or_default();
    let mut fields: Vec<Parameter> =
        listed("Parameter").iter().filter_map(thing).cloned().collect();
    for field in fields.iter_mut().filter(|field| world.is_login(&field.call)) {
        *field = in_working_login(world, field).unwrap_or_else(|| field.clone());
    }
    let calls = listed("Call");
    for call in calls.iter().filter_map(thing::<Call>).filter(|call| call.method() != "DELETE") {
        fields.extend(nobodys_password(world, call));
        fields.extend(call.parameters().into_iter().filter(is_own_header));
    }
    let mut known = HashSet::new();
    fields.retain(|field| known.insert((field.call.operation().to_owned(), field.slot.clone())));
    // Reads are cheaper and run side by side, so a short budget goes to them first.
    fields.sort_by_key(|field| (field.rank() > 1, field.call.writes()));
    by_turns(fields, |field| field.call.operation().to_owned())
}

fn is_own_header(parameter: &Parameter) -> bool {
    let (Slot::Header(name) | Slot::Cookie(name)) = &parameter.slot else { return false };
    !is_named(name, STANDARD_HEADERS)
        && !is_secret_name(name)
        && !parameter.call.is_csrf_token(&parameter.slot)
}

/// The name and the password of a form that asks for just one of each.
fn credentials(call: &Call) -> Option<(Parameter, Parameter)> {
    let is_password =
        |own: &Parameter| own.kind() == "password" || is_password_name(&own.slot.name());
    let (passwords, others): (Vec<_>, Vec<_>) =
        call.parameters().into_iter().partition(is_password);
    let [password] = <[Parameter; 1]>::try_from(passwords).ok()?;
    let is_typed =
        |own: &&Parameter| matches!(own.kind(), "text" | "email" | "string") && own.is_varied();
    let mut typed = others.iter().filter(is_typed);
    let named =
        typed.clone().find(|own| is_named(&own.slot.name(), "user username login email name"));
    Some((named.or_else(|| typed.next())?.clone(), password))
}

/// A crawl sends a login with made-up credentials, whose answer no condition could narrow.
fn in_working_login(world: &World, field: &Parameter) -> Option<Parameter> {
    let (name, password) = credentials(&field.call)?;
    let users = world.access.users.iter().filter(|user| user.password.is_some());
    let user = users.min_by_key(|user| user.admin)?;
    let from = Source::Password { user: user.name.clone() };
    let call =
        field.call.with(&name.slot, user.login_name().into()).with(&password.slot, "".into());
    let call = call.edit(|step| *step = step.clone().bind(password.slot.clone(), from));
    Call { changed: None, ..call }.parameters().into_iter().find(|own| own.slot == field.slot)
}

/// The password under a name that nobody has, so that wrong ones lock no account.
fn nobodys_password(world: &World, call: &Call) -> Option<Parameter> {
    let names_account = !call.sent().path_params.is_empty() || world.is_signup(call);
    let (name, password) = credentials(call).filter(|_| !names_account)?;
    let nobody =
        if name.value.as_str()?.contains('@') { "sdnobody@example.invalid" } else { "sdnobody" };
    let call = call.with(&name.slot, nobody.into()).with(&password.slot, "Not-known-7301".into());
    Call { changed: None, ..call }.parameters().into_iter().find(|own| own.slot == password.slot)
}
