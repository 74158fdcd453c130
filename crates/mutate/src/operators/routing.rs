//! Other ways to the same handler: another method, another spelling of the path, or out of the folder.

use shakedown_model::{Param, Request, Step, pointer};
use shakedown_oracle::Check;
use shakedown_oracle::probe::access::{anonymous, bypass};
use shakedown_oracle::probe::ownership::creates_object;
use shakedown_oracle::probe::{Probed, Unjudged, Verdict, is_named, traversal};

use super::{Offers, Operator, Site, Trial};
use crate::mutant::{Change, Rank};

pub static VERB_CHANGE: Operator = Operator {
    name: "verb-change",
    capec: &[278],
    applies: "a request",
    change: "another method, or an override header; also without credentials",
    passes: "refused, or nothing that a visitor would not get",
    checks: &[Check::AccessRuleBypass],
    offer: offer_methods,
    expect: |trial| Box::pin(change_method(trial)),
};

pub static PATH_MANIPULATION: Operator = Operator {
    name: "path-manipulation",
    capec: &[153],
    applies: "a user's read, or a value that names a file",
    change: "dot segments, encodings, case and suffixes, in the path without credentials and in file names",
    passes: "refused, or the same rights",
    checks: &[Check::PathTraversal, Check::AccessRuleBypass],
    offer: offer_paths,
    expect: |trial| Box::pin(change_path(trial)),
};

fn offer_methods(site: &Site<'_>, offers: &mut Offers) {
    let Some(request) = site.success() else { return };
    let mut offer = |rank, method, overridden, signed_in| {
        if method != request.method {
            offers.push((rank, Change::Method { method, overridden, signed_in }));
        }
    };
    if site.step.user.is_some() {
        offer(Rank::Likely, if request.method == "POST" { "PUT" } else { "POST" }, false, false);
        offer(Rank::Routine, if request.is_safe() { "POST" } else { "GET" }, true, false);
    }
    offer(Rank::Routine, if request.is_safe() { "OPTIONS" } else { "GET" }, false, true);
}

async fn change_method(trial: &Trial<'_>) -> Probed {
    let (honest, &Change::Method { method, overridden, signed_in }) =
        (trial.honest()?, trial.change)
    else {
        return Ok(Verdict::Inconclusive);
    };
    let names_object = honest.sent.path.trim_end_matches('/').ends_with('}');
    if method == "PUT"
        && names_object
        && !creates_object(&honest.trace, honest.last(), &honest.sent)
    {
        return Err(Unjudged::needs(
            "an object that the test case made, since a PUT could replace it",
        ));
    }
    let mut step = honest.step.clone();
    if let Some(request) = step.request_mut() {
        if overridden {
            request.headers.push(Param::new("X-HTTP-Method-Override", &request.method));
        }
        request.method = method.into();
    }
    let path = honest.operation().split_once(' ').map_or("", |(_, path)| path);
    step.operation = Some(format!("{method} {path}"));
    if signed_in {
        return trial.survives(step).await;
    }
    let how = if overridden { " with an override header" } else { "" };
    let detail =
        format!("needs credentials, but a {method}{how} gets the same answer without them");
    let attempt = honest.with(anonymous(&step));
    // A public read of the same path answers much like a write does, so only a read's values prove anything.
    if !honest.sent.is_safe() && method == "GET" && honest.answer.status == 200 {
        return trial.refuses(anonymous(&step)).await;
    }
    bypass(trial.bench, honest, attempt, trial.claim(Check::AccessRuleBypass, "method", detail))
        .await
}

/// Spellings that a router may take for the path while an access rule does not.
const SPELLINGS: [fn(&str) -> String; 6] = [
    |path| format!("/.{path}"),
    |path| path.strip_suffix('/').map_or_else(|| format!("{path}/"), str::to_owned),
    |path| first_letter(path, |letter| letter.to_ascii_uppercase().to_string()),
    |path| first_letter(path, |letter| format!("%{:02x}", u32::from(letter))),
    |path| format!("/x/..;{path}"),
    |path| format!("{path}.json"),
];

fn first_letter(path: &str, change: fn(char) -> String) -> String {
    let mut rest = path.chars();
    match (rest.next(), rest.next()) {
        (Some('/'), Some(letter)) if letter.is_ascii_lowercase() => {
            format!("/{}{}", change(letter), rest.as_str())
        }
        _ => path.to_owned(),
    }
}

fn offer_paths(site: &Site<'_>, offers: &mut Offers) {
    if !site.success().is_some_and(Request::is_safe) {
        return;
    }
    for (spot, value) in site.request_values() {
        let text = pointer::plain(value);
        let has_extension = text.rsplit_once('.').is_some_and(|(_, end)| {
            (2..=4).contains(&end.len())
                && end.starts_with(|c: char| c.is_ascii_alphabetic())
                && !text.contains('@')
        });
        if has_extension
            || is_named(
                &spot.name(),
                "file filename path dir folder document doc template attachment image",
            )
        {
            offers.push((Rank::Telling, Change::Probe(spot.clone())));
        }
    }
    if site.step.user.is_some() {
        offers.extend((0..SPELLINGS.len()).map(|index| (Rank::Routine, Change::Spelling(index))));
    }
}

async fn change_path(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let spell = match trial.change {
        Change::Probe(spot) => return traversal::probe(trial.bench, honest, spot).await,
        Change::Spelling(index) => SPELLINGS[*index],
        _ => return Ok(Verdict::Inconclusive),
    };
    let (mut step, path): (Step, _) = (anonymous(&honest.step), spell(&honest.sent.path));
    step.request_mut().into_iter().for_each(|request| request.path.clone_from(&path));
    let detail = format!("needs credentials, but {path} gets the same answer without them");
    bypass(
        trial.bench,
        honest,
        honest.with(step),
        trial.claim(Check::AccessRuleBypass, "path", detail),
    )
    .await
}
