//! An unmodified scenario, and what its last answer holds each time that it runs.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;
use shakedown_model::access::is_secret_name;
use shakedown_model::{
    Fact, JsonFact, Request, Response, Scenario, Slot, Step, Trace, pointer, wire,
};

use super::{Bench, Ran, is_named};
use crate::likeness::structure;
use crate::page::{PageNoise, is_html};

/// The most values that are taken from one answer.
const MARKS: usize = 200;

/// A value by which an answer can be recognized.
#[derive(Clone, Debug)]
pub struct Mark {
    /// Its field's name; empty in a page.
    pub name: String,
    pub text: String,
    pub fact: Fact,
}

/// A read that may follow an honest scenario, to see what became of its data.
#[derive(Clone, Debug)]
pub struct View {
    pub step: Step,
    /// What it gave in honest use.
    pub answer: Rc<Response>,
}

impl View {
    pub fn is_page(&self) -> bool {
        is_page(&self.answer)
    }
}

pub struct Honest {
    /// It ends with the step that is varied.
    pub scenario: Scenario,
    pub step: Step,
    pub trace: Trace,
    pub sent: Request,
    pub answer: Response,
    /// The values that both runs gave and that the request did not send, the most telling first.
    pub marks: Vec<Mark>,
    pub views: Vec<View>,
}

impl Honest {
    /// Runs a scenario again to learn its noise. None if even the kind of its answer varies.
    pub async fn learn(bench: &Bench<'_>, first: Ran) -> Option<Self> {
        let second = bench.run(first.scenario.clone()).await.ok()?;
        if first.answer.status / 100 != second.answer.status / 100 {
            return None;
        }
        let mut honest = Self::of(bench, second)?;
        honest.marks.retain(|mark| first.shows(&mark.fact));
        Some(honest)
    }

    /// From a single run, so that its marks may hold noise.
    pub fn of(bench: &Bench<'_>, ran: Ran) -> Option<Self> {
        let sent = ran.trace.steps.last()?.request.clone()?;
        let echo = format!("{} {}", wire::decode(&wire::target(&sent)), body_text(&sent));
        let mut marks = marks(bench, &ran.answer);
        marks.retain(|mark| !echo.contains(&mark.text));
        let Ran { scenario, trace, answer } = ran;
        let step = scenario.steps.last()?.clone();
        Some(Self { scenario, step, trace, sent, answer, marks, views: Vec::new() })
    }

    /// Two loads may show the same one of a few banners, so only a crawl's knowledge keeps those out of the marks.
    pub fn drop_noise(&mut self, noise: &PageNoise) {
        if is_html(&self.answer) {
            let noisy = noise.texts(&self.answer);
            self.marks.retain(|mark| !noisy.contains(&mark.text));
        }
    }

    pub fn operation(&self) -> &str {
        self.step.operation.as_deref().unwrap_or_default()
    }

    /// The index of the last step.
    pub fn last(&self) -> usize {
        self.scenario.steps.len().saturating_sub(1)
    }

    /// The scenario with another step in place of its last.
    pub fn with(&self, step: Step) -> Scenario {
        self.with_all([step])
    }

    /// The scenario with these steps in place of its last. Each may read its own slots as that one did.
    pub fn with_all(&self, steps: impl IntoIterator<Item = Step>) -> Scenario {
        let mut scenario = self.scenario.clone();
        scenario.steps.pop();
        steps.into_iter().for_each(|step| self.push(&mut scenario, step));
        scenario
    }

    /// Adds a variant of the last step to a scenario that starts as this one does.
    pub fn push(&self, scenario: &mut Scenario, mut step: Step) {
        let sources = step.bindings.iter_mut().filter_map(|binding| binding.from.step_mut());
        sources.filter(|own| **own == self.last()).for_each(|own| *own = scenario.steps.len());
        scenario.steps.push(step);
    }

    /// Whether an answer withholds what the honest one gave: by its status, by a redirect elsewhere, or, as
    /// with a refusal that is sent with 200, by being another kind of document.
    pub fn is_refusal(&self, answer: &Response) -> bool {
        if answer.status / 100 != self.answer.status / 100 {
            return true;
        }
        if (300..400).contains(&answer.status) {
            return destination(answer) != destination(&self.answer);
        }
        let kept = self.marks.iter().filter(|mark| mark.fact.holds_of(answer)).count();
        let keeps_most = kept * 2 > self.marks.len();
        match (self.answer.json(), answer.json()) {
            (Some(ours), Some(theirs)) => structure(ours) != structure(theirs) && !keeps_most,
            (None, None) if asks_password(answer) && !asks_password(&self.answer) => true,
            (None, None) => !keeps_most && self.answer.body != answer.body,
            _ => true,
        }
    }

    /// A fact of the honest answer that `shown` shares and `control` lacks: a value if there is one.
    pub fn evidence(&self, shown: &Response, control: &Response) -> Option<Fact> {
        let redirect = self.answer.header("location").filter(|_| !self.answer.is_success());
        let redirect = redirect.map(|_| Fact::HeaderContains {
            name: "location".into(),
            text: destination(&self.answer).into(),
        });
        let values = self.marks.iter().map(|mark| mark.fact.clone());
        let mut facts = values.chain([Fact::status(self.answer.status)]).chain(redirect);
        facts.find(|fact| fact.holds_of(shown) && !fact.holds_of(control))
    }
}

/// Where a redirect leads, up to the first part that may be an id.
fn destination(answer: &Response) -> &str {
    let location = answer.header("location").unwrap_or_default();
    let after_origin =
        location.split_once("://").and_then(|(_, rest)| Some(&rest[rest.find('/')?..]));
    let mut parts =
        after_origin.unwrap_or(location).split(|c: char| c == '?' || c.is_ascii_digit());
    parts.next().unwrap_or_default()
}

fn asks_password(answer: &Response) -> bool {
    answer.text().contains("type=\"password\"")
}

pub(super) fn body_text(request: &Request) -> String {
    let bytes = request.body.as_ref().map(|body| wire::body(body).1).unwrap_or_default();
    wire::decode(&String::from_utf8_lossy(&bytes)).into_owned()
}

pub(super) fn is_page(answer: &Response) -> bool {
    answer.media_type().as_deref() == Some("text/html")
}

/// The values of an answer that a verdict may quote, the longest first. Secrets and times are left out.
pub fn marks(bench: &Bench<'_>, answer: &Response) -> Vec<Mark> {
    let (body, redactor) = (answer.text(), bench.runner.redactor());
    let quote = |name: String, text: &str| {
        let quotable =
            (4..200).contains(&text.len()) && body.contains(text) && redactor.text(text) == text;
        quotable.then(|| Mark { name, text: text.into(), fact: Fact::BodyContains(text.into()) })
    };
    let mut marks = Vec::new();
    if let Some(root) = answer.json() {
        pointer::walk(root, &mut |at, value| {
            let name = Slot::Json(at.into()).name();
            let is_time = is_named(&name, "at time timestamp date modified created updated expire");
            match value {
                _ if marks.len() >= MARKS || is_time || is_secret_name(&name) => {}
                Value::String(text) => marks.extend(quote(name, text)),
                Value::Number(number) if number.to_string().len() > 2 && !is_named(&name, "id") => {
                    let is = JsonFact::Equal(value.clone());
                    let fact = Fact::Json { at: pointer::generalize(root, at), is };
                    marks.push(Mark { name, text: number.to_string(), fact });
                }
                _ => {}
            }
        });
    } else if is_page(answer) {
        let page = shakedown_model::html::parse(&body);
        let texts = page.root_element().text();
        marks.extend(texts.filter_map(|text| quote(String::new(), text.trim())).take(MARKS));
    } else {
        marks.extend(body.lines().filter_map(|line| quote(String::new(), line.trim())).take(MARKS));
    }
    let mut seen = HashSet::new();
    marks.retain(|mark| seen.insert(mark.text.clone()));
    marks.sort_by_key(|mark| std::cmp::Reverse(mark.text.len()));
    marks
}
