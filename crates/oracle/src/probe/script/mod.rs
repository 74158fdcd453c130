//! Script injection: inert markup that a browser would take for a script.

mod lexer;
mod markup;

use shakedown_model::{Fact, Scenario, Step};

pub use self::markup::{Place, live, places};
use super::{Bench, Honest, Probed, Spot, Verdict};
use crate::catalogue::Check;
use crate::claim::Claim;

/// The most later pages that are searched for a stored value.
const PAGES: usize = 4;

pub async fn probe(bench: &Bench<'_>, honest: &Honest, spot: &Spot) -> Probed {
    let stores = !honest.sent.is_safe();
    let pages = honest.views.iter().filter(|view| stores && view.is_page()).take(PAGES);
    let pages: Vec<Step> = pages.map(|view| view.step.clone()).collect();
    let marker = bench.marker();
    let with = |step: Step| {
        let mut scenario = honest.with(step);
        scenario.steps.extend(pages.iter().cloned());
        scenario
    };
    // Most values are echoed as text or not at all. The first answers show where else this one is.
    let (mut to_try, mut tried) = (vec![Place::Text], 0);
    while let Some(&place) = to_try.get(tried) {
        tried += 1;
        let markup = place.breakout(&marker);
        let scenario = with(match place {
            Place::Address | Place::Code => spot.with(&honest.step, Some((markup + "0").into())),
            _ => spot.followed_by(&honest.step, &markup),
        });
        let trace = bench.trace(&scenario).await;
        if let Some(unjudged) = trace.steps.get(honest.last()).and_then(super::unjudged) {
            return Err(unjudged);
        }
        let answers = trace.steps.iter().enumerate().skip(honest.last());
        for (page, answer) in answers.filter_map(|(index, step)| Some((index, step.response()?))) {
            let Some(proof) = live(answer, &marker) else {
                let mut others = places(answer, &marker);
                others.retain(|other| !to_try.contains(other));
                to_try.extend(others);
                continue;
            };
            let up_to_page =
                |all: &Scenario| all.retain(|index| index <= honest.last() || index == page);
            let control = with(spot.followed_by(&honest.step, &marker));
            let operation = scenario.steps[page].operation.as_deref().unwrap_or_default();
            let detail =
                format!("writes the {spot} of {} into its page as markup", honest.operation());
            return Ok(Claim::new(Check::ScriptInjection, operation, spot.name(), detail)
                .contrast(up_to_page(&control), up_to_page(&scenario), Fact::BodyContains(proof))
                .into());
        }
    }
    Ok(Verdict::Pass)
}
