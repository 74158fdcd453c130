//! An OpenAPI document from the requests that a crawl sent, so that an app without one can be fuzzed.

mod operation;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};
use shakedown_model::text::clip;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Event, Events, Param, Request, Step, StepTrace};
use shakedown_runner::{Redactor, Runner};
use url::Url;

use operation::Operation;

const MOST_PATHS: usize = 2000;
/// Beyond so many, paths that differ only in their last segment are taken for items of one list.
const MOST_SIBLINGS: usize = 30;
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const DESCRIPTION: &str = "Inferred from a crawl: it holds what was seen, not what the app promises. \
    Correct it and remove x-generator to have the app checked against it.";

#[derive(Default)]
pub struct Inference {
    /// By the template without its variables' names, which OpenAPI does not tell apart.
    paths: BTreeMap<String, PathItem>,
    siblings: HashMap<String, usize>,
}

struct PathItem {
    template: String,
    /// The template is from the origin's root, and not from the target's URL.
    from_root: bool,
    operations: BTreeMap<usize, Operation>,
}

fn nameless(template: &str) -> String {
    let text = |piece| if let Piece::Literal(text) = piece { text } else { "{}" };
    wire::pieces(template).into_iter().map(text).collect()
}

impl Inference {
    /// Takes a step that has run. Memory does not grow with the number of steps.
    pub fn see(&mut self, step: &Step, ran: &StepTrace) {
        let first = ran.redirects.first().map(|redirect| &redirect.response);
        let (Some(request), Some(response)) = (&ran.request, first.or(ran.response())) else {
            return;
        };
        let Some(method) = METHODS.iter().position(|own| *own == request.method) else { return };
        // These say that there is no such operation.
        if matches!(response.status, 404 | 405 | 501 | ..200 | 600..) {
            return;
        }
        let mut request = request.clone();
        request.path.insert_str(0, request.base.as_deref().unwrap_or_default());
        self.fold_into_list(&mut request);
        let key = nameless(&request.path);
        if self.paths.len() >= MOST_PATHS && !self.paths.contains_key(&key) {
            return;
        }
        let item = self.paths.entry(key).or_insert_with(|| PathItem {
            template: request.path.clone(),
            from_root: request.base.is_some(),
            operations: BTreeMap::new(),
        });
        let operation = item.operations.entry(method).or_default();
        if let Some(gesture) = step.gesture.as_ref().filter(|_| operation.summary.is_empty()) {
            operation.summary = clip(&gesture.text, 80).into_owned();
        }
        operation.add(&request, response);
    }

    /// Makes a variable of the last segment where its like are too many to be different operations.
    fn fold_into_list(&mut self, request: &mut Request) {
        let stem = request.path.trim_end_matches('/');
        let Some((parent, last)) = stem.rsplit_once('/').filter(|(_, last)| !last.contains('{'))
        else {
            return;
        };
        if self.paths.len() >= MOST_PATHS && !self.siblings.contains_key(&nameless(parent))
            || self.paths.contains_key(&nameless(&request.path))
            // A program's name is no value, and a form is too valuable to lose among pages.
            || last.contains(".php")
            || request.body.is_some()
        {
            return;
        }
        let count = self.siblings.entry(nameless(parent)).or_default();
        *count += 1;
        if *count > MOST_SIBLINGS {
            request.path_params.push(Param::new("page_name", wire::decode(last)));
            request.path = format!("{parent}/{{page_name}}{}", &request.path[stem.len()..]);
        }
    }

    /// The document as JSON, without secrets; none if nothing was seen. `url` is the target's.
    pub fn document(&self, url: &str, redactor: &Redactor) -> Option<String> {
        let url = Url::parse(url).ok().filter(|_| !self.paths.is_empty())?;
        let (origin, base) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        let mut paths = Map::new();
        for PathItem { template, from_root, operations } in self.paths.values() {
            let below = template.strip_prefix(base).filter(|rest| rest.starts_with('/'));
            let path = below.filter(|_| *from_root).unwrap_or(template);
            if redactor.text(path) != path || !path.starts_with('/') {
                continue;
            }
            let describe = |(method, operation): (&usize, &Operation)| {
                (METHODS[*method].to_lowercase(), Value::from(operation.describe(path, redactor)))
            };
            let mut item: Value = operations.iter().map(describe).collect();
            if *from_root && below.is_none() {
                item["servers"] = json!([{"url": origin}]);
            }
            // Of two paths that the base path alone tells apart, the one under it stays.
            if below.is_some() || !paths.contains_key(path) {
                paths.insert(path.to_owned(), item);
            }
        }
        let title = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let document = json!({
            "openapi": "3.1.0",
            "x-generator": "Shakedown",
            "info": {"title": title, "version": "inferred", "description": DESCRIPTION},
            "servers": [{"url": format!("{origin}{base}")}],
            "paths": paths,
        });
        Some(format!("{document:#}\n"))
    }

    /// Gives the document to the reports, and returns it.
    pub fn send(&self, runner: &Runner, events: &Events) -> Option<String> {
        let document = self.document(&runner.url(), &runner.redactor())?;
        events.send(Event::Inferred(document.clone()));
        Some(document)
    }
}
