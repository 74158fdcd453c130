//! What an answer keeps of the honest one.
//!
//! Unlike an honest answer's marks, these signs include echoes, counts and lists that are not empty: a look-up
//! often gives back nothing but the name that it was asked for.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use serde_json::Value as Json;
use shakedown_model::access::is_secret_name;
use shakedown_model::{Fact, JsonFact, Response, Slot, pointer};

use crate::host::*;

/// The most signs that are taken from one answer, and the most answers whose signs are kept.
const SIGNS: usize = 1000;
const KEPT: usize = 64;

#[derive(Default)]
struct Learnt(VecDeque<(Rc<Run>, Rc<[Fact]>)>);

/// The texts between tags, or the lines, as the body has them.
fn passages(text: &str) -> impl Iterator<Item = &str> {
    let outside_tags =
        text.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    outside_tags.flat_map(str::lines).map(str::trim).filter(|own| (3..200).contains(&own.len()))
}

fn body_facts(answer: &Response) -> Vec<Fact> {
    let Some(root) = answer.json() else {
        let text = answer.text();
        return passages(&text).take(SIGNS).map(|own| Fact::BodyContains(own.into())).collect();
    };
    let (mut lists, mut values) = (Vec::new(), Vec::new());
    pointer::walk(root, &mut |at, value| {
        let fact = |is| Fact::Json { at: pointer::generalize(root, at), is };
        match value {
            _ if lists.len() + values.len() >= SIGNS
                || is_secret_name(&Slot::Json(at.into()).name()) => {}
            Json::Array(items) if !items.is_empty() => lists.push(fact(JsonFact::Longer(0))),
            Json::Array(_) | Json::Object(_) | Json::Null => {}
            Json::String(text) if text.len() >= 200 => {}
            _ => values.push(fact(JsonFact::Equal(value.clone()))),
        }
    });
    lists.append(&mut values);
    lists
}

/// The facts that an answer has, or those that it lacks. A page is searched only for what is no passage of it.
fn sift<'a>(
    facts: impl IntoIterator<Item = &'a Fact>,
    answer: &Response,
    has: bool,
) -> Vec<&'a Fact> {
    let text = answer.text();
    let whole: HashSet<&str> =
        if answer.json().is_none() { passages(&text).collect() } else { HashSet::new() };
    let holds = |fact: &Fact| match fact {
        Fact::BodyContains(passage) => whole.contains(passage.as_str()) || text.contains(passage),
        other => other.holds_of(answer),
    };
    facts.into_iter().filter(|fact| holds(fact) == has).collect()
}

/// What two honest answers to a call share, the body's signs first. None if the call cannot be repeated.
async fn honest_signs(cx: &Cx<'_>, call: &Call) -> Result<Rc<[Fact]>, Fault> {
    let source = match cx.source(call).await {
        Err(Fault::Skip(_)) => return Ok(Rc::default()),
        other => other?,
    };
    let learnt = cx.shared::<Learnt>();
    if let Some((_, signs)) = learnt.borrow().0.iter().find(|(run, _)| Rc::ptr_eq(run, &source.run))
    {
        return Ok(signs.clone());
    }
    let other = match &call.seen {
        Some(seen) => seen.clone(),
        None => cx.probe(call).await?,
    };
    let (Some(first), Some(second)) = (source.response(), other.response()) else {
        return Ok(Rc::default());
    };
    let mut facts = body_facts(first);
    facts.push(Fact::status(first.status));
    facts.extend(
        first
            .header("location")
            .map(|to| Fact::HeaderContains { name: "location".into(), text: to.into() }),
    );
    let signs: Rc<[Fact]> = sift(&facts, second, true).into_iter().cloned().collect();
    let kept = &mut learnt.borrow_mut().0;
    kept.push_front((source.run.clone(), signs.clone()));
    kept.truncate(KEPT);
    Ok(signs)
}

/// The signs that one answer lacks and, if there is another, that one has.
fn telling<'a>(
    signs: impl IntoIterator<Item = &'a Fact>,
    keeping: Option<&Answer>,
    losing: &Answer,
) -> Vec<&'a Fact> {
    let lost = losing.response().map(|answer| sift(signs, answer, false)).unwrap_or_default();
    match keeping.filter(|_| !lost.is_empty()) {
        Some(keeping) => {
            keeping.response().map(|answer| sift(lost, answer, true)).unwrap_or_default()
        }
        None => lost,
    }
}

pub(super) async fn loses(
    cx: &Cx<'_>,
    honest: &Call,
    keeping: Option<&Answer>,
    losing: &Answer,
) -> Result<bool, Fault> {
    Ok(!telling(honest_signs(cx, honest).await?.iter(), keeping, losing).is_empty())
}

/// Both calls are sent again, the losing one first, so that neither a banner nor their order makes the difference.
pub(super) async fn steady(
    cx: &Cx<'_>,
    honest: &Call,
    keeping: &Answer,
    losing: &Answer,
) -> Result<Option<Sign>, Fault> {
    let signs = honest_signs(cx, honest).await?;
    let mut left = telling(signs.iter(), Some(keeping), losing);
    for round in ["second", "third"] {
        if left.is_empty() {
            return Ok(None);
        }
        // Under another name, a scenario is another probe.
        let again = |answer: &Answer| answer.run.call.edit_scenario(|own| own.name = round.into());
        let losing = cx.probe(&again(losing)).await?;
        left = telling(left, Some(&cx.probe(&again(keeping)).await?), &losing);
    }
    let redactor = cx.runner().redactor();
    let is_quotable =
        |fact: &&Fact| !redactor.holds_secret(&serde_json::to_string(fact).unwrap_or_default());
    Ok(left.into_iter().find(is_quotable).cloned().map(Sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(honest: &str, other: &str) -> Vec<String> {
        let [honest, other] =
            [honest, other].map(|body| Response::new(200, vec![], body.to_owned()));
        sift(&body_facts(&honest), &other, false).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_row_that_only_echoes_is_missed_when_it_goes() {
        let row = r#"{"rows": [{"name": "kiwi", "token": "abc"}], "page": 1}"#;
        assert_eq!(
            lost(row, r#"{"rows": [], "page": 1}"#),
            ["/rows is longer than 0", "/rows/*/name is \"kiwi\""]
        );
        let page = "<h1>Fruit</h1><p>For kiwi</p><td class=a>Green &amp; sour</td>";
        assert_eq!(
            lost(page, "<h1>Fruit</h1><p>For kiwi'</p>"),
            ["the body contains \"Green &amp; sour\""]
        );
    }
}
