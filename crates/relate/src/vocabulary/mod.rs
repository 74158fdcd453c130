//! The natives of `library/calls.smrl`.

mod answers;
mod calls;

use std::collections::HashSet;

use shakedown_model::{Request, Role, Scenario, Step};
use shakedown_oracle::probe::is_named;

use crate::call::{CALLBACK, UNIQUE};
use crate::host::*;
use crate::sources::by_turns;

pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    let world = cx.world;
    match name.split_once('.') {
        Some(("Call", member)) => return calls::call(cx, member, args),
        Some(("Parameter", member)) => return calls::parameter(member, args),
        Some(("Answer", member)) => return answers::answer(cx, member, args),
        _ => {}
    }
    match name {
        "source" => give(cx.source(args.get(0)?).await?),
        "control" => give(cx.run(Role::Control, args.get(0)?).await?),
        "send" => give(cx.run(Role::FollowUp, args.get(0)?).await?),
        "probe" => give(cx.probe(args.get(0)?).await?),
        "calls" => give(world.calls.clone()),
        "request" => give(request(world, args.text(0)?, args.text(1)?)?),
        "marker" => give(cx.marker()),
        "callbackUrl" => give(CALLBACK),
        "unique" => give(UNIQUE),
        "users" => give(world.users.clone()),
        "others" => give(world.others(args.optional(0)?)),
        "strangers" => give(world.strangers(args.get(0)?)),
        "newAccount" => give(world.new_account(args.text(0)?)),
        "signUp" => give(world.sign_up.as_ref().map(|own| Call::of(own.enrol("newcomer")))),
        "isNamed" => give(is_named(args.text(0)?, args.text(1)?)),
        "configured" => give(world.options.list(args.text(0)?).to_vec()),
        "explain" | "cause" | "blame" | "forget" => {
            let mut notes = cx.notes.borrow_mut();
            match name {
                "explain" => notes.detail = Some(args.value(0)?.to_string()),
                "cause" => notes.cause = Some(args.value(0)?.to_string()),
                "blame" => notes.operation = Some(args.get::<Call>(0)?.operation().to_owned()),
                _ => notes.forget(),
            }
            give(true)
        }
        "inconclusive" => Err(Fault::Inconclusive(args.text(0)?.into())),
        "skip" => Err(Fault::Skip(args.text(0)?.into())),
        "Sign.isValue" => give(answers::is_value(args.get(0)?)),
        "User.name" => give(&args.get::<User>(0)?.name),
        "User.loginName" => give(&args.get::<User>(0)?.login_name),
        "User.isAdmin" => give(args.get::<User>(0)?.admin),
        "User.isThrowaway" => give(world.access.user(&args.get::<User>(0)?.name).is_none()),
        "User.supervises" => {
            let user = args.get::<User>(0)?;
            give(args.optional(1)?.is_none_or(|other| user.has_rights_over(other)))
        }
        _ => Err(Fault::Unknown),
    }
}

pub(crate) fn data(world: &World, name: &str) -> Option<Vec<Value>> {
    let tested = || world.calls.iter().filter(|call| is_tested(world, call));
    Some(match name {
        "Call" => tested().cloned().map(value).collect(),
        "User" => world.users.iter().cloned().map(value).collect(),
        "Parameter" => {
            let mut all: Vec<Parameter> = tested().flat_map(Call::parameters).collect();
            // One that worked tells more, and an anonymous one may only have been sent to the login.
            all.sort_by_key(|own| (!own.call.is_accepted(), own.call.step().user.is_none()));
            let mut known = HashSet::new();
            all.retain(|own| {
                own.is_varied() && known.insert((own.call.operation().to_owned(), own.slot.clone()))
            });
            all.sort_by_key(|own| (own.rank(), !own.call.is_accepted()));
            by_turns(all, |own| own.call.operation().to_owned()).into_iter().map(value).collect()
        }
        _ => return None,
    })
}

/// Whether `--include`, `--exclude` and `--shard` let relations vary it.
fn is_tested(world: &World, call: &Call) -> bool {
    let name = call.operation().split_once(' ');
    name.is_none_or(|(method, path)| world.options.target.filter.allows(method, path))
        && world.options.work.owns(call.operation())
}

fn request(world: &World, method: &str, target: &str) -> Result<Call, Fault> {
    let path = calls::path(target)?.split('?').next().unwrap_or_default();
    // Paths are written as those of the source inputs are.
    let base = world.calls.first().and_then(|call| call.step().request()?.base.clone());
    let request = Request { base, ..Request::new(calls::method(method)?, path) };
    Ok(Call::of(Scenario::of(vec![Step::send(request, None)])).with_path(target))
}
