//! Script injection: inert markup that an HTML parser takes for an event handler.

use scraper::Html;
use shakedown_model::{Fact, Response, Scenario, Step};

use super::honest::is_page;
use super::{Bench, Honest, Probed, Spot, Verdict};
use crate::catalogue::Check;
use crate::claim::Claim;

/// The most later pages that are searched for a stored value.
const PAGES: usize = 4;

/// What to send, and the part of it that a page must hold unchanged. The handler names nothing that exists.
fn markups(marker: &str) -> [(String, String); 3] {
    let element = format!("<img onerror={marker}>");
    let attribute = |quote: char| {
        let part = format!("{quote} onblur={marker} ");
        (format!("{part}x={quote}"), part)
    };
    [
        (format!("\"'></title></textarea></script>{element}"), element),
        attribute('"'),
        attribute('\''),
    ]
}

/// Whether a browser would show the answer as a page in which the marker is an event handler.
pub fn is_active(answer: &Response, marker: &str) -> bool {
    let saved =
        answer.header("content-disposition").is_some_and(|own| own.starts_with("attachment"));
    if !is_page(answer) || saved || (300..400).contains(&answer.status) {
        return false;
    }
    let page = Html::parse_document(&answer.text());
    let mut attributes =
        page.root_element().descendent_elements().flat_map(|own| own.value().attrs());
    attributes.any(|(name, value)| name.starts_with("on") && value == marker)
}

pub async fn probe(bench: &Bench<'_>, honest: &Honest, spot: &Spot) -> Probed {
    let stores = !honest.sent.is_safe();
    let pages = honest.views.iter().filter(|view| stores && view.is_page()).take(PAGES);
    let pages: Vec<Step> = pages.map(|view| view.step.clone()).collect();
    let marker = bench.marker();
    let with = |text: &str| {
        let mut scenario = honest.with(spot.followed_by(&honest.step, text));
        scenario.steps.extend(pages.iter().cloned());
        scenario
    };
    for (markup, part) in markups(&marker) {
        let scenario = with(&markup);
        let trace = bench.trace(&scenario).await;
        if let Some(unjudged) = trace.steps.get(honest.last()).and_then(super::unjudged) {
            return Err(unjudged);
        }
        let answers = trace.steps.iter().enumerate().skip(honest.last());
        let mut echoes = answers
            .filter_map(|(index, step)| Some((index, step.response()?)))
            .filter(|(_, answer)| is_page(answer) && answer.text().contains(&marker))
            .peekable();
        if echoes.peek().is_none() {
            break;
        }
        let fact = Fact::BodyContains(part);
        let Some((page, _)) = echoes.find(|(_, own)| is_active(own, &marker) && fact.holds_of(own))
        else {
            continue;
        };
        let up_to_page =
            |all: &Scenario| all.retain(|index| index <= honest.last() || index == page);
        let operation = scenario.steps[page].operation.as_deref().unwrap_or_default();
        let detail = format!("writes the {spot} of {} into its page as markup", honest.operation());
        return Ok(Claim::new(Check::ScriptInjection, operation, spot.name(), detail)
            .contrast(up_to_page(&with(&marker)), up_to_page(&scenario), fact)
            .into());
    }
    Ok(Verdict::Pass)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn active(media_type: &str, template: &str, escape: fn(&str) -> String) -> bool {
        markups("sdmark").iter().any(|(markup, _)| {
            let headers = vec![("content-type".into(), media_type.into())];
            is_active(
                &Response::new(200, headers, template.replace("{}", &escape(markup))),
                "sdmark",
            )
        })
    }

    #[test]
    fn markup_counts_only_where_a_parser_makes_a_handler_of_it() {
        let no_tags = |text: &str| text.replace('<', "&lt;").replace('>', "&gt;");
        for template in ["<p>{}</p>", "<textarea>{}</textarea>", "<script>f('{}')</script>"] {
            assert!(active("text/html", template, str::to_owned), "{template}");
            assert!(!active("text/html", template, no_tags), "{template}");
        }
        assert!(active("text/html", "<input value='{}'>", no_tags));
        assert!(!active("text/html", "<!-- {} -->", str::to_owned));
        assert!(!active("application/json", "<p>{}</p>", str::to_owned));
    }
}
