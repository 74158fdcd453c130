//! The members of `Action`.

use shakedown_model::gesture::GestureKind;
use shakedown_model::{Channel, Param, Request, Slot, Step, wire};

use super::input::{Act, Action};
use super::session::Session;
use super::{forms, payloads, text};
use crate::host::*;

/// The target's scheme and host, and its base path.
pub(super) fn site(cx: &Cx<'_>) -> (String, String) {
    let url = cx.runner().url();
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    let (origin, base) =
        url.split_at(url[host..].find('/').map_or(url.len(), |slash| host + slash));
    (origin.to_owned(), base.trim_end_matches('/').to_owned())
}

/// The path from the origin's root, and the query.
pub(super) fn target(cx: &Cx<'_>, request: &Request) -> String {
    request.base.clone().unwrap_or_else(|| site(cx).1) + &wire::target(request)
}

/// Empty for an action that sends no request.
pub(super) fn url(cx: &Cx<'_>, step: &Step) -> String {
    let origin = site(cx).0;
    let origin =
        if step.channel == Channel::Plain { origin.replacen("https:", "http:", 1) } else { origin };
    step.request().map(|request| origin + &target(cx, request)).unwrap_or_default()
}

/// The path and query of a URL, if it is the target's.
pub(super) fn within<'u>(cx: &Cx<'_>, url: &'u str) -> Option<&'u str> {
    let path = url.strip_prefix(&site(cx).0).unwrap_or(url);
    path.starts_with('/').then_some(path)
}

pub(super) fn opening(call: &Call, path: &str) -> Call {
    call.with_path(path).edit_request(|request| request.base = Some(String::new()))
}

/// The query's pairs that have a value, decoded.
pub(super) fn parameters(step: &Step) -> Vec<(String, String)> {
    let query = step.request().into_iter().flat_map(|request| &request.query);
    let decoded = |param: &Param| {
        if param.encoded { wire::decode(&param.value).into_owned() } else { param.value.clone() }
    };
    query
        .filter(|param| !param.value.is_empty())
        .map(|param| (param.name.clone(), decoded(param)))
        .collect()
}

pub(super) fn parameter(step: &Step, index: i64) -> Option<(String, String)> {
    parameters(step).into_iter().nth(usize::try_from(index).ok()?)
}

pub(super) fn member(cx: &Cx<'_>, action: &Action, member: &str, args: &Args<'_>) -> Native {
    let act = action.act();
    let gesture = act.step.gesture.as_ref().map(|gesture| gesture.kind);
    let own_url = || url(cx, &act.step);
    match member {
        "position" => give(action.position()),
        "user" => give(action.user().map(|name| cx.world.user(&name))),
        "url" => give(own_url()),
        "elementURL" => give(
            (act.step.request().is_some() && gesture != Some(GestureKind::Typed)).then(own_url),
        ),
        "urlPath" => give(own_url().split('?').next()),
        "currentURL" => {
            let before = action
                .position()
                .checked_sub(1)
                .and_then(|at| action.input.actions().into_iter().nth(at));
            give(before.map(|before| url(cx, &before.act().step)).unwrap_or_default())
        }
        "isClickOnButton" => give(
            gesture == Some(GestureKind::Form)
                || act.step.request().is_some_and(|own| own.body.is_some()),
        ),
        "parameters" => give(Vec::from_iter(
            parameters(&act.step).into_iter().map(|(name, own)| Value::entry(name, own)),
        )),
        "getParameterName" => give(parameter(&act.step, args.int(1)?).map(|(name, _)| name)),
        "getParameterValue" => give(parameter(&act.step, args.int(1)?).map(|(_, own)| own)),
        "randomString" => give(text::letters(cx, args.int(1)?)),
        "rephraseURL" => {
            let (url, separator) = (args.text(1)?, args.text(2)?);
            give(
                url.rsplit_once('/')
                    .map_or(url.to_owned(), |(head, tail)| format!("{head}{separator}{tail}")),
            )
        }
        _ if member.contains("FormInput") || member == "formInputs" => {
            forms::of_action(cx, action, member, args)
        }
        _ => set(cx, action, &act, member, args).map(value),
    }
}

fn set(
    cx: &Cx<'_>,
    action: &Action,
    act: &Act,
    member: &str,
    args: &Args<'_>,
) -> Result<bool, Fault> {
    let with = |name: &str, new: String| {
        action.change_request(|call| call.with(&Slot::Query(name.into()), new.into()))
    };
    match member {
        "setUrl" => match within(cx, args.text(1)?) {
            Some(path) => action.change_request(|call| opening(&call, path)),
            None => Ok(false),
        },
        "setChannel" => set_channel(cx, action, act, args.text(1)?),
        "setMethod" => set_method(cx, action, act, args.text(1)?),
        "setSession" => {
            let session = args.optional::<Session>(1)?.cloned();
            action.change(|act| act.session = session)
        }
        "setParameterValue" => match (parameter(&act.step, args.int(1)?), text::of(args.value(2)?))
        {
            (Some((name, _)), new) if !new.is_empty() => with(&name, new),
            _ => Ok(false),
        },
        "addParameter" => match (Slot::Query(args.text(1)?.into()), text::of(args.value(2)?)) {
            (_, new) if new.is_empty() => Ok(false),
            (slot, new) => action.change_request(|call| call.adding(&slot, new.into())),
        },
        "setValueForParametersOfType" => {
            let (name, all) = (args.text(1)?, parameters(&act.step));
            if all.iter().any(|(own, _)| own == name) {
                with(name, text::of(args.value(2)?))
            } else {
                Ok(!all.is_empty())
            }
        }
        _ => Err(Fault::Unknown),
    }
}

fn set_channel(cx: &Cx<'_>, action: &Action, act: &Act, scheme: &str) -> Result<bool, Fault> {
    let is_encrypted = url(cx, &act.step).starts_with("https:");
    let channel = match (scheme, act.step.channel) {
        ("http", _) if is_encrypted => Channel::Plain,
        ("https", Channel::Plain) => Channel::Usual,
        _ => return Ok(false),
    };
    cx.runner().has_channel(channel).map_err(|skip| Fault::Skip(skip.to_string()))?;
    action.change(|act| act.step.channel = channel)
}

fn set_method(cx: &Cx<'_>, action: &Action, act: &Act, method: &str) -> Result<bool, Fault> {
    let (method, call) = (method.to_ascii_uppercase(), act.call());
    let is_swap = [method.as_str(), call.method()].iter().all(|own| matches!(*own, "GET" | "POST"));
    // These could destroy what was there before the run, unless the input made the object or a reset restores it.
    let is_on_own_object = act.step.bindings.iter().any(|own| {
        matches!(own.into, Slot::Path(_)) && {
            let maker = own
                .from
                .step()
                .zip(act.origin.as_ref())
                .and_then(|(at, (stored, _))| stored.steps.get(at));
            maker.is_some_and(crate::call::is_write)
        }
    });
    let may_harm = matches!(method.as_str(), "PUT" | "PATCH" | "DELETE")
        && !is_on_own_object
        && !cx.runner().has_reset();
    if !payloads::METHODS.contains(&method.as_str())
        || method == call.method()
        || is_swap
        || may_harm
    {
        return Ok(false);
    }
    action.change_request(|call| call.edit_request(|request| request.method = method))
}
