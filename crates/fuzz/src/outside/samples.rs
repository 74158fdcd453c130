//! Answers that are known beforehand: from an upstream's document, from recordings, and from the real service.

use std::collections::HashSet;

use serde_json::Value;
use shakedown_model::api::StatusRange;
use shakedown_model::route::path_matches;
use shakedown_model::stub::{Origins, Selection};
use shakedown_model::{Api, Reply, Stub, UpstreamCall, wire};
use shakedown_schema::{Rng, Shapes, Style};

use super::reply;
use super::route::Route;
use crate::chance::Chance;

const MOST_RECORDED: usize = 4;
/// The real service gets at most so many calls of one route.
const MOST_HARVESTED: usize = 8;

/// What the user has about the app's upstreams.
#[derive(Default)]
pub struct Known {
    /// Each with its upstream's name.
    pub documents: Vec<(String, Api)>,
    /// Named as the mocks name them.
    pub recorded: Vec<Stub>,
}

impl Known {
    /// The document's own template for a call, and the schema of its answer.
    pub fn documented(&self, call: &UpstreamCall) -> Option<(String, Value)> {
        let (_, api) = self.documents.iter().find(|(name, _)| *name == call.upstream)?;
        let operations = api.operations.iter().filter(|own| own.method == call.request.method);
        let paths = operations.flat_map(|own| {
            [&api.base_path, ""].map(|base| (format!("{base}{}", own.template), own))
        });
        let fitting = paths.filter(|(path, _)| path_matches(path, &call.request.path));
        let (path, operation) = fitting.min_by_key(|(path, _)| path.matches('{').count())?;
        let is_success = |status: &StatusRange| matches!(status, StatusRange::Exact(200..300));
        let success = operation
            .responses
            .iter()
            .find(|own| is_success(&own.status))
            .or(operation.response(200));
        let media = success.and_then(|own| own.content.first());
        Some((path, media.map(|own| own.schema.clone()).unwrap_or_default()))
    }

    pub fn replies(&self, call: &UpstreamCall, rng: &mut Rng) -> Vec<Value> {
        let fits = |own: &&Stub| {
            (&own.upstream, &own.method) == (&call.upstream, &call.request.method)
                && own.fault.is_none()
                && path_matches(&own.path, &call.request.path)
        };
        let mut recorded = Vec::from_iter(self.recorded.iter().filter(fits));
        recorded.sort_by_key(|own| own.reply.status / 100);
        let mut found =
            Vec::from_iter(recorded.iter().take(MOST_RECORDED).map(|own| reply::of(&own.reply)));
        let document = self.documents.iter().find(|(name, _)| *name == call.upstream);
        if let Some(((_, api), (_, schema))) =
            document.zip(self.documented(call)).filter(|own| own.1.1.is_object())
        {
            let mut shapes = Shapes::new(&api.definitions);
            let id = shapes.compile(&schema);
            let draw = |examples| {
                shapes.generate(id, &Style { optional: 1.0, examples, ..Style::default() }, rng)
            };
            found.extend([1.0, 0.0, 0.0, 0.0].map(draw).map(reply::of_body));
        }
        found
    }
}

/// The real services' answers.
#[derive(Default)]
pub struct Harvest {
    origins: Vec<Origins>,
    asked: HashSet<(String, String, Vec<u8>)>,
    routes: Vec<Route>,
    pub wanted: Vec<UpstreamCall>,
    /// Each with its upstream, and the method and target of its call.
    crop: Vec<(String, String, Value)>,
}

fn line(call: &UpstreamCall) -> String {
    format!("{} {}", call.request.method, wire::target(&call.request))
}

impl Harvest {
    pub fn new(origins: &[Origins]) -> Self {
        Self {
            origins: origins.iter().filter(|own| own.harvest.is_some()).cloned().collect(),
            ..Self::default()
        }
    }

    /// Puts a call on the list, unless the same has been there.
    pub fn want(&mut self, route: &Route, call: &UpstreamCall) {
        let is_open = self.origins.iter().any(|own| own.upstream == call.upstream)
            && self.routes.iter().filter(|own| *own == route).count() < MOST_HARVESTED;
        let body = || call.request.body.as_ref().map(|own| wire::body(own).1).unwrap_or_default();
        if is_open && self.asked.insert((call.upstream.clone(), line(call), body())) {
            self.routes.push(route.clone());
            self.wanted.push(call.clone());
        }
    }

    pub fn store(&mut self, call: &UpstreamCall, reply: &Reply) -> Value {
        let mut reply = reply::of(reply);
        // The app may call a URL that it finds there, and a mock takes only the hosts that it is led to.
        shakedown_schema::defuse(&mut reply);
        self.crop.push((call.upstream.clone(), line(call), reply.clone()));
        reply
    }

    pub fn select(&self, call: &UpstreamCall, rng: &mut Rng) -> Option<Value> {
        let selection = self.origins.iter().find(|own| own.upstream == call.upstream)?.selection;
        let (all, line) =
            (Vec::from_iter(self.crop.iter().filter(|own| own.0 == call.upstream)), line(call));
        let chosen = match selection {
            Selection::Exact => all.iter().find(|own| own.1 == line),
            Selection::Closest => all.iter().min_by_key(|own| strsim::levenshtein(&own.1, &line)),
            Selection::Random => rng.pick(&all),
        };
        chosen.map(|own| own.2.clone())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use shakedown_model::Request;

    use super::*;

    #[test]
    fn each_selection_picks_as_it_says_and_a_call_is_repeated_once() {
        let call = |path| UpstreamCall {
            upstream: "a".into(),
            request: Request::new("GET", path),
            ..UpstreamCall::default()
        };
        let picks = |selection, path| {
            let origins = Origins {
                upstream: "a".into(),
                harvest: Some(String::new()),
                selection,
                ..Origins::default()
            };
            let (mut harvest, rng) = (Harvest::new(&[origins]), &mut Rng::seed_from_u64(0));
            for (path, status) in [("/rates/eur", 200), ("/users", 201), ("/users", 201)] {
                harvest.want(&Route::of(&call(path), &[]), &call(path));
                harvest.store(&call(path), &Reply { status, ..Reply::default() });
            }
            assert_eq!(harvest.wanted.len(), 2);
            let statuses =
                (0..20).filter_map(|_| harvest.select(&call(path), rng)?["status"].as_u64());
            Vec::from_iter(std::collections::BTreeSet::from_iter(statuses))
        };
        assert_eq!(
            (picks(Selection::Exact, "/users"), picks(Selection::Exact, "/rates/usd")),
            (vec![201], vec![])
        );
        assert_eq!(picks(Selection::Closest, "/rates/usd"), [200]);
        assert_eq!(picks(Selection::Random, "/rates/usd"), [200, 201]);
    }
}
