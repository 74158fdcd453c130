//! The members of `Answer`.

use shakedown_model::{Fact, JsonFact, Response};
use shakedown_oracle::page::is_html;
use shakedown_oracle::probe::is_named;

use crate::host::*;

pub(super) fn is_value(sign: &Sign) -> bool {
    matches!(sign.0, Fact::BodyContains(_) | Fact::Json { .. })
}

/// What would make this answer a refusal: its way to a login if it has one, else a 4xx.
fn refusal(answer: &Answer) -> Fact {
    let is_login = |target: &&str| {
        let path = target.split('?').next().unwrap_or_default();
        is_named(path, "login signin logon auth authorize sso")
            || path.contains("sign_in")
            || path.contains("sign-in")
    };
    let redirect = answer.response().filter(|own| (300..400).contains(&own.status));
    if let Some(target) = redirect.and_then(|own| own.header("location")).filter(is_login) {
        let path = target.split('?').next().unwrap_or_default();
        // The origin differs from run to run.
        let text = path
            .split_once("://")
            .and_then(|(_, rest)| Some(&rest[rest.find('/')?..]))
            .unwrap_or(path);
        return Fact::HeaderContains { name: "location".into(), text: text.into() };
    }
    let landed = answer.ran().redirects.last().map(|own| own.to.as_str()).filter(is_login);
    let fields = ["type=\"password\"", "type='password'", "type=password"]
        .map(|own| Fact::BodyContains(own.into()));
    let form = landed.and_then(|_| fields.into_iter().find(|fact| fact.holds_at(answer.ran())));
    form.unwrap_or(Fact::Status { min: 400, max: 499 })
}

pub(super) fn answer(cx: &Cx<'_>, member: &str, args: &Args<'_>) -> Native {
    let answer = args.get::<Answer>(0)?;
    let response = answer.response();
    let observe = |fact| give(cx.observe(answer, fact));
    let status = |index| Ok::<_, Fault>(args.int(index)?.clamp(0, 999) as u16);
    let other = || Ok::<_, Fault>(args.get::<Answer>(1)?.response());
    match member {
        "succeeded" => observe(Fact::SUCCESS),
        "refused" => observe(refusal(answer)),
        "crashed" => observe(Fact::Status { min: 500, max: 599 }),
        "hasStatus" => observe(Fact::Status { min: status(1)?, max: status(args.len() - 1)? }),
        "contains" | "shows" if args.is_null(1) => give(false),
        "contains" => observe(Fact::BodyContains(args.text(1)?.into())),
        "shows" => observe(args.get::<Sign>(1)?.0.clone()),
        "headerContains" => observe(Fact::HeaderContains {
            name: args.text(1)?.to_ascii_lowercase(),
            text: args.text(2)?.into(),
        }),
        "hasMediaType" => observe(Fact::MediaType(args.text(1)?.to_ascii_lowercase())),
        "json" => {
            observe(Fact::Json { at: args.text(1)?.into(), is: JsonFact::Equal(args.json(2)?) })
        }
        "calledBack" => observe(Fact::CalledBack {}),
        "at" => {
            let (index, steps) = (args.int(1)?, answer.run.trace.steps.len());
            let step =
                usize::try_from(if index < 0 { index.saturating_add(steps as i64) } else { index });
            let missing =
                || Fault::Error(format!("the call has {steps} steps, so there is no step {index}"));
            give(answer.at(step.ok().filter(|step| *step < steps).ok_or_else(missing)?))
        }
        "call" => give(answer.run.call.clone()),
        "answered" => give(response.is_some()),
        "status" => give(response.map_or(0, |own| own.status)),
        "text" => give(response.map(|own| own.text().into_owned()).unwrap_or_default()),
        "header" => {
            let name = args.text(1)?;
            give(response.and_then(|own| own.header(name)))
        }
        "value" => {
            let at = args.text(1)?;
            give(response.and_then(|own| own.json()?.pointer(at)).cloned())
        }
        "isHtml" => give(response.is_some_and(is_html)),
        "isJson" => give(response.and_then(Response::json).is_some()),
        "isError" => give(response.is_none_or(|own| cx.world.options.is_error(own))),
        "marks" | "markAgainst" => {
            let studied = cx.study(answer);
            let marks = studied.iter().flat_map(|own| &own.marks);
            let mut texts =
                marks.filter(|own| matches!(own.fact, Fact::BodyContains(_))).map(|own| &own.text);
            if member == "marks" {
                return give(Vec::from_iter(texts));
            }
            let theirs = other()?.map(Response::text);
            give(theirs.and_then(|theirs| texts.find(|text| !theirs.contains(*text))))
        }
        "signAgainst" => {
            let both = cx.study(answer).zip(other()?);
            give(both.and_then(|(ours, theirs)| ours.evidence(&ours.answer, theirs)).map(Sign))
        }
        "isWithheldIn" => {
            let both = cx.study(answer).zip(other()?);
            give(both.is_none_or(|(ours, theirs)| ours.is_refusal(theirs)))
        }
        _ => Err(Fault::Unknown),
    }
}
