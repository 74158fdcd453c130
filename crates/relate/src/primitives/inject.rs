//! The natives of `library/inject.smrl`: what the relations about input handling rest on.

mod fields;
mod files;
mod signs;
mod uploads;
mod web;
mod xml;

use shakedown_model::Fact;
use shakedown_oracle::probe::{script, sql};

use crate::host::*;

pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    let response = |index| Ok::<_, Fault>(args.get::<Answer>(index)?.response());
    match name {
        "word" => give(fields::word(cx.seed(), args.get(0)?)),
        "loses" => give(signs::loses(cx, args.get(0)?, None, args.get(1)?).await?),
        "losesMore" => {
            give(signs::loses(cx, args.get(0)?, Some(args.get(2)?), args.get(1)?).await?)
        }
        "steadySign" => give(signs::steady(cx, args.get(0)?, args.get(1)?, args.get(2)?).await?),
        "sqlError" => give(response(0)?.and_then(sql::error_text)),
        "breakouts" => {
            let (word, marker) = (args.text(1)?, args.text(2)?);
            let places = response(0)?.map(|page| script::places(page, word)).unwrap_or_default();
            give(Vec::from_iter(places.into_iter().map(|place| place.breakout(marker))))
        }
        "liveScript" => {
            let marker = args.text(1)?;
            give(response(0)?.and_then(|page| script::live(page, marker)))
        }
        "systemFiles" => give(files::of_system()),
        "appFiles" => {
            let wanted = regex::Regex::new(args.text(0)?);
            give(files::of_app(cx, &wanted.map_err(|error| Fault::Error(error.to_string()))?))
        }
        "File.path" => give(&args.get::<files::File>(0)?.path),
        "File.route" => give(&args.get::<files::File>(0)?.route),
        "File.content" => give(args.get::<files::File>(0)?.content.as_ref()),
        "fetches" => give(uploads::fetches(cx, args.get(0)?, args.text(1)?).await?),
        "Parameter.setFile" => {
            give(uploads::with_file(args.get(0)?, args.text(1)?, args.text(2)?, args.text(3)?))
        }
        "withEntity" => give(xml::with_entity(args.text(0)?, args.text(1)?)),
        "Call.xml" => give(xml::body(args.get(0)?)),
        "Call.withXml" => give(xml::with_body(args.get(0)?, args.text(1)?)),
        "redirectTo" => {
            let site = args.text(1)?;
            give(response(0)?.and_then(|answer| web::redirect_to(answer, site)).map(Sign))
        }
        "sendsCookiesAlone" => {
            let held = cx.runner().holdings(&args.get::<User>(0)?.name).await;
            give(held.is_some_and(|held| !held.has_token && !held.cookies.is_empty()))
        }
        "Answer.headersWith" => give(web::headers_with(args.get(0)?, args.text(1)?)),
        "Answer.wasCalledBack" => give(args.get::<Answer>(0)?.ran().called_back),
        "Answer.isMalformedJson" => give(cx.observe(args.get(0)?, Fact::NotJson {})),
        "Answer.tookAtLeast" => {
            let milliseconds = args.int(1)?.max(0).unsigned_abs();
            give(cx.observe(args.get(0)?, Fact::Slower { milliseconds }))
        }
        _ => Err(Fault::Unknown),
    }
}

pub(crate) fn data(world: &World, name: &str) -> Option<Vec<Value>> {
    (name == "Field").then(|| fields::all(world).into_iter().map(value).collect())
}
