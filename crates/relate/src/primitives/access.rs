//! The natives of `library/access.smrl`.

mod accounts;
mod forgery;
mod objects;
mod reach;
mod workflow;

use shakedown_model::access::is_password_name;
use shakedown_model::{Credentials, Fact};
use shakedown_oracle::probe::accounts::STRONG;
use shakedown_oracle::probe::ownership::{ObjectId, is_confidential, was_shared};
use shakedown_oracle::probe::places_of;

use self::reach::Reach;
use crate::host::*;

pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    let world = cx.world;
    if let Some(member) = name.strip_prefix("Call.") {
        return call(world, member, args);
    }
    match name {
        "reach" => give(Reach::of(cx, args.get(0)?, args.get(1)?).await?),
        "Reach.hasObject" => give(args.get::<Reach>(0)?.has_object()),
        "Reach.hasParent" => give(args.get::<Reach>(0)?.has_parent()),
        "Reach.ownerHasObject" => give(args.get::<Reach>(0)?.owner_has_object()),
        "Reach.sharesList" => give(args.get::<Reach>(0)?.shares_list()),
        "Reach.shows" => give(args.get::<Reach>(0)?.shows(world, args.text(1)?)),
        "logIn" => {
            let password = (!args.is_null(1)).then(|| args.text(1)).transpose()?;
            let Some(arrival) = &args.get::<User>(0)?.arrival else {
                return Err(accounts::not_an_account());
            };
            give(accounts::log_in(cx, Some(arrival), password).await)
        }
        "logInAfter" => give(
            accounts::log_in(cx, Some(&args.get::<Call>(0)?.scenario), Some(args.text(1)?)).await,
        ),
        "signUpBy" => give(
            args.get::<Call>(0)?.sign_up(&world.access).map(|own| Call::of(own.enrol("newcomer"))),
        ),
        "logInAsNobody" => give(accounts::log_in(cx, None, Some(args.text(0)?)).await),
        "strongPassword" => give(format!("{STRONG}{}", cx.marker())),
        "Parameter.isPassword" => give(is_password_name(&args.get::<Parameter>(0)?.slot.name())),
        "Parameter.naming" => {
            give(accounts::bound(args.get(0)?, args.get(1)?, |own| &own.username)?)
        }
        "Parameter.setPasswordOf" => {
            give(accounts::bound(args.get(0)?, args.get(1)?, |own| &own.password)?)
        }
        "Answer.wasSharedWith" => {
            let name = args.optional::<User>(1)?.map_or("", |user| &user.login_name);
            give(was_shared(&args.get::<Answer>(0)?.run.trace, name))
        }
        "Answer.matches" => {
            let pattern = args.text(1)?;
            regex::Regex::new(pattern)
                .map_err(|_| Fault::Error("this is no regular expression".into()))?;
            give(cx.observe(args.get(0)?, Fact::BodyMatches(pattern.into())))
        }
        "Answer.placesOf" => {
            let name = args.text(1)?;
            give(
                args.get::<Answer>(0)?
                    .response()
                    .map(|own| places_of(own, name))
                    .unwrap_or_default(),
            )
        }
        "User.plainCookies" => {
            let held = cx.runner().holdings(&args.get::<User>(0)?.name).await.unwrap_or_default();
            let redactor = cx.runner().redactor();
            let plain = held
                .cookies
                .into_iter()
                .filter(|own| !own.is_credential && !redactor.holds_secret(&own.value));
            give(Value::map(plain.map(|own| (own.name, value(own.value)))))
        }
        "User.wasShown" => give(reach::was_shown(world, args.get(0)?, args.text(1)?)),
        _ => Err(Fault::Unknown),
    }
}

fn call(world: &World, member: &str, args: &Args<'_>) -> Native {
    let call = args.get::<Call>(0)?;
    let documented = || world.api.operations.iter().find(|own| own.name() == call.operation());
    match member {
        "namesObject" => give(ObjectId::of(&call.sent()).is_some()),
        "isNested" => give(call.sent().path_params.len() > 1),
        "hasGuessableId" => give(ObjectId::of(&call.sent()).is_some_and(|id| id.is_small())),
        "isForAdmins" => give(crate::roles::is_for_admins(call, &world.api)),
        "isDeclaredProtected" => {
            let asks =
                |all: &[Vec<String>]| !all.is_empty() && all.iter().all(|own| !own.is_empty());
            give(!world.api.inferred && documented().is_some_and(|own| asks(&own.security)))
        }
        "isCrawled" => give(call.step().gesture.is_some()),
        "isOfferedTo" => give(reach::is_offered(world, call, args.optional(1)?)),
        "isHiddenFrom" => give(reach::is_hidden(world, call, args.optional(1)?)),
        "withUnknownId" => give(objects::with_unknown_id(call)),
        "objectRead" => give(objects::object_read(call)),
        "page" => give(objects::page(call)),
        "plantings" => give(objects::plantings(call, args.text(1)?)),
        "plantsSecret" => {
            give(call.changed.as_ref().is_some_and(|slot| is_confidential(&slot.name())))
        }
        "inParentOf" => give(objects::in_parent_of(call, args.get(1)?)),
        "withCookie" => {
            let (name, value) = (args.text(1)?.into(), args.text(2)?.into());
            give(call.edit(|step| step.credentials = Credentials::Cookie { name, value }))
        }
        "crossSite" => give(forgery::cross_site(call)),
        "withTokensOf" => give(forgery::with_tokens_of(world, call, args.get(1)?)),
        "earlierWrites" => give(workflow::earlier_writes(call)),
        "skipping" => give(workflow::skipping(call, args.text(1)?)),
        "repeated" => give(workflow::repeated(call)),
        _ => Err(Fault::Unknown),
    }
}
