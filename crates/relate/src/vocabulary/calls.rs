//! The members of `Call` and `Parameter`.

use shakedown_model::gesture::GestureKind;
use shakedown_model::{Content, Slot, pointer};

use crate::host::*;

/// A relation cannot name another host.
pub(super) fn path(text: &str) -> Result<&str, Fault> {
    let error =
        || Fault::Error("a path must start with `/`: a relation reaches only the target".into());
    text.starts_with('/').then_some(text).ok_or_else(error)
}

pub(super) fn method(text: &str) -> Result<&str, Fault> {
    let is_method =
        !text.is_empty() && text.bytes().all(|own| own.is_ascii_alphabetic() || own == b'-');
    let error = || Fault::Error("a method is a word such as GET, and not CONNECT".into());
    (is_method && !text.eq_ignore_ascii_case("CONNECT")).then_some(text).ok_or_else(error)
}

fn slot<'a>(args: &Args<'a>, index: usize) -> Result<&'a Slot, Fault> {
    Ok(&args.get::<Parameter>(index)?.slot)
}

pub(super) fn call(cx: &Cx<'_>, member: &str, args: &Args<'_>) -> Native {
    let (world, call) = (cx.world, args.get::<Call>(0)?);
    let body = || call.step().request().and_then(|own| own.body.as_ref()).map(|own| &own.content);
    match member {
        "method" => give(call.method()),
        "path" => give(call.path()),
        "url" => give(call.url()),
        "operation" => give(call.operation()),
        "user" => give(world.sender(call)),
        "isSafe" => give(call.is_safe()),
        "isForm" => give(
            matches!(body(), Some(Content::Form(_) | Content::Multipart(_)))
                || call.step().gesture.as_ref().is_some_and(|own| own.kind == GestureKind::Form),
        ),
        "isJson" => give(matches!(body(), Some(Content::Json(_)))),
        "isLogin" => give(world.is_login(call)),
        "isSignup" => give(world.is_signup(call)),
        "isLogout" => give(world.is_logout(call)),
        "isOnOwnObject" => give(call.makers().next().is_some()),
        "steps" => give(call.scenario.steps.len()),
        "parameters" => give(call.parameters()),
        "parameter" => {
            let name = args.text(1)?;
            give(call.parameters().into_iter().find(|own| own.slot.name() == name))
        }
        "seen" => give(call.seen.clone()),
        "variants" => give(Vec::from_iter([call].into_iter().chain(&*call.siblings).cloned())),
        "views" => give(world.views(call)),
        "with" => give(call.with(slot(args, 1)?, args.json(2)?)),
        "without" => give(call.without(slot(args, 1)?)),
        "adding" => {
            let place = (args.len() > 3).then(|| args.text(1)).transpose()?;
            let name = if place.is_some() { 2 } else { 1 };
            let unknown =
                || Fault::Error("the place must be query, header, cookie, form or json".into());
            let slot = call.slot_for(place, args.text(name)?).ok_or_else(unknown)?;
            give(call.adding(&slot, args.json(name + 1)?))
        }
        "withHeader" => {
            let name = args.text(1)?;
            let is_it =
                |slot: &Slot| matches!(slot, Slot::Header(own) if own.eq_ignore_ascii_case(name));
            let slot = call
                .sent()
                .slots()
                .into_iter()
                .find(is_it)
                .unwrap_or_else(|| Slot::Header(name.into()));
            give(Call { changed: call.changed.clone(), ..call.with(&slot, args.json(2)?) })
        }
        "withMethod" => {
            let method = method(args.text(1)?)?;
            give(call.edit_request(|request| request.method = method.into()))
        }
        "withPath" => give(call.with_path(path(args.text(1)?)?)),
        "by" if args.is_null(1) => give(call.anonymously(world)),
        "by" => give(call.by(world, args.get(1)?)),
        "whollyBy" => give(call.wholly_by(args.get(1)?)),
        "anonymously" => give(call.anonymously(world)),
        "following" => {
            let follow = args.flag(1)?;
            give(if call.step().follow == follow {
                call.clone()
            } else {
                call.edit(|step| step.follow = follow)
            })
        }
        "then" => give(call.then(args.get(1)?)),
        "after" => give(args.get::<Call>(1)?.then(call)),
        _ => Err(Fault::Unknown),
    }
}

pub(super) fn parameter(member: &str, args: &Args<'_>) -> Native {
    let parameter = args.get::<Parameter>(0)?;
    let Parameter { call, slot, value } = parameter;
    match member {
        "call" => give(Call::clone(call)),
        "name" => give(slot.name()),
        "value" => give(pointer::plain(value)),
        "place" => give(parameter.place()),
        "kind" => give(parameter.kind()),
        "label" => give(slot.to_string()),
        "isBound" => give(parameter.is_bound()),
        "isCsrfToken" => give(call.is_csrf_token(slot)),
        "set" => give(call.with(slot, args.json(1)?)),
        "append" => give(call.around(slot, value, "", args.text(1)?)),
        "prepend" => give(call.around(slot, value, args.text(1)?, "")),
        "setEncoded" => give(call.with_encoded(slot, args.text(1)?)),
        _ => Err(Fault::Unknown),
    }
}
