//! Which operation's values fill which other's parameters.
//!
//! An *output* is a value that a successful call was seen to send or get. A *need* is a parameter or field that
//! names a resource. Names, paths and the document's links make *edges* between them, and answers say which work.

mod matching;

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;
use shakedown_model::api::LinkValue;
use shakedown_model::{Extract, Request, Response, pointer};
use shakedown_runner::Hazard;
use shakedown_schema::ShapeId;

use self::matching::{describe, score};
use crate::chance::Odds;
use crate::genome::{Call, Root, Spot};
use crate::names::{self, Noun, is_envelope};
use crate::surface::{Place, Surface};

const OUTPUTS_PER_OPERATION: usize = 80;
const EDGES_PER_NEED: usize = 12;
/// The prior of an edge that the document states.
const LINKED: f64 = 6.0;

pub type EdgeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Take {
    Answer(Extract),
    Sent(Spot),
}

struct Output {
    op: usize,
    take: Take,
    /// Empty for a bare value or a `Location`.
    name: Noun,
    /// The name of the nearest member around it that is no envelope.
    owner: Noun,
    sample: Value,
    /// The call made the thing; it did not just show it.
    made: bool,
}

struct Need {
    /// As written, such as `flow id`.
    name: Noun,
    /// Its last word, if that is a handle such as `id`.
    handle: Option<String>,
    /// What it refers to.
    entities: Vec<Noun>,
    /// For a path parameter, the route up to it.
    prefix: Option<String>,
    shape: ShapeId,
    edges: Vec<EdgeId>,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub need: usize,
    /// The operation that gives the value.
    pub op: usize,
    pub take: Take,
    pub made: bool,
    pub prior: f64,
    pub odds: Odds,
}

#[derive(Default)]
pub struct Resources {
    outputs: Vec<Output>,
    outputs_of: HashMap<usize, Vec<usize>>,
    needs: Vec<Need>,
    need_by_key: HashMap<String, usize>,
    need_by_place: HashMap<(usize, u64), Option<usize>>,
    /// The operations that have each need.
    users: Vec<BTreeSet<usize>>,
    edges: Vec<Edge>,
    edges_from: HashMap<usize, Vec<EdgeId>>,
}

impl Edge {
    pub fn weight(&self) -> f64 {
        self.prior.powi(3) * self.odds.rate()
    }

    pub fn is_link(&self) -> bool {
        self.prior >= LINKED
    }
}

impl Resources {
    /// Knows the needs of every path, and the document's links.
    pub fn new(surface: &Surface) -> Self {
        let mut resources = Self::default();
        for op in surface.enabled() {
            for variable in &surface.ops[op].variables {
                resources.need(surface, op, &surface.parameter(op, variable.param));
            }
        }
        for op in surface.enabled() {
            let successes = surface.operation(op).responses.iter();
            for link in successes
                .flat_map(|response| &response.links)
                .filter(|link| surface.ops[link.operation].enabled)
            {
                for (field, value) in &link.values {
                    let take = match value {
                        LinkValue::Answer(extract) => Take::Answer(extract.clone()),
                        LinkValue::Sent(field) => Take::Sent(Spot::of(field)),
                        LinkValue::Constant(_) => continue,
                    };
                    resources.link(surface, op, take, link.operation, Spot::of(field));
                }
            }
        }
        resources
    }

    fn link(&mut self, surface: &Surface, from: usize, take: Take, to: usize, spot: Spot) {
        let place = match (spot.root, surface.ops[to].bodies.first()) {
            (Root::Param(index), _) => surface.parameter(to, index),
            (Root::Body, Some(body)) => {
                let name = spot.keys().pop().unwrap_or_default();
                Place::new(spot, name, *body)
            }
            (Root::Body, None) => return,
        };
        let need = self.need(surface, to, &place).unwrap_or_else(|| {
            let name = names::noun(&place.name);
            let new = Need {
                name,
                handle: None,
                entities: Vec::new(),
                prefix: None,
                shape: place.shape,
                edges: Vec::new(),
            };
            let need = self.add_need(surface, new);
            self.users[need].insert(to);
            self.need_by_place.insert((to, place.pattern), Some(need));
            need
        });
        let made = matches!(surface.method(from), "POST" | "PUT");
        // A link from a read says where a value is shown; something that makes one is still the better source.
        self.add_edge(Edge {
            need,
            op: from,
            take,
            made,
            prior: if made { LINKED } else { 2.5 },
            odds: Odds::default(),
        });
    }

    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges[id]
    }

    pub fn edges(&self, need: usize) -> &[EdgeId] {
        &self.needs[need].edges
    }

    pub fn edges_from(&self, op: usize) -> &[EdgeId] {
        self.edges_from.get(&op).map_or(&[], Vec::as_slice)
    }

    /// The operations that have a need.
    pub fn users(&self, need: usize) -> impl Iterator<Item = usize> {
        self.users[need].iter().copied()
    }

    /// The operations that can use what this one makes, each with the weight of its best edge.
    pub fn consumers(&self, op: usize) -> impl Iterator<Item = (usize, f64)> {
        let edges = self
            .edges_from(op)
            .iter()
            .map(|edge| &self.edges[*edge])
            .filter(|edge| edge.prior >= 2.0);
        edges.flat_map(|edge| self.users(edge.need).map(|user| (user, edge.odds.rate())))
    }

    /// The DELETE on the item that an operation makes, and the edge that names the item.
    pub fn deleter(&self, surface: &Surface, op: usize) -> Option<(usize, &Edge)> {
        let edges = self
            .edges_from(op)
            .iter()
            .map(|edge| &self.edges[*edge])
            .filter(|edge| edge.made && edge.prior >= 1.5);
        let deleters = edges
            .flat_map(|edge| self.users(edge.need).map(move |user| (user, edge)))
            .filter(|(user, edge)| {
                let item = surface.ops[*user].item().filter(|_| surface.method(*user) == "DELETE");
                item.is_some_and(|item| self.needs[edge.need].prefix.as_ref() == Some(&item.prefix))
            });
        deleters.max_by(|(_, a), (_, b)| a.weight().total_cmp(&b.weight()))
    }

    /// The likeliest edge from an operation that makes the item at this path.
    pub fn maker(&self, prefix: &str) -> Option<EdgeId> {
        let makes =
            |edge: &Edge| edge.made && self.needs[edge.need].prefix.as_deref() == Some(prefix);
        let edges = self.edges.iter().enumerate().filter(|(_, edge)| makes(edge));
        edges.max_by(|(_, a), (_, b)| a.prior.total_cmp(&b.prior)).map(|(id, _)| id)
    }

    pub fn record(&mut self, edge: EdgeId, worked: bool) {
        self.edges[edge].odds.record(worked);
    }

    /// The need of a place, if it refers to a resource.
    pub fn need(&mut self, surface: &Surface, op: usize, place: &Place) -> Option<usize> {
        let cache_key = (op, place.pattern);
        if let Some(known) = self.need_by_place.get(&cache_key) {
            return *known;
        }
        let need = describe(surface, op, place).map(|need| {
            let key = match &need.prefix {
                Some(prefix) => format!("{prefix} {:?}", need.handle.as_ref().or(need.name.last())),
                None => format!(
                    "{:?} {:?} {}",
                    need.entities,
                    need.handle,
                    surface.shapes.get(need.shape).is_integer()
                ),
            };
            let index =
                self.need_by_key.get(&key).copied().unwrap_or_else(|| self.add_need(surface, need));
            self.need_by_key.insert(key, index);
            self.users[index].insert(op);
            index
        });
        // Free-form bodies bring endless names.
        if self.need_by_place.len() < 100_000 {
            self.need_by_place.insert(cache_key, need);
        }
        need
    }

    fn add_need(&mut self, surface: &Surface, need: Need) -> usize {
        self.needs.push(need);
        self.users.push(BTreeSet::new());
        let index = self.needs.len() - 1;
        (0..self.outputs.len()).for_each(|output| self.connect(surface, index, output));
        index
    }

    fn connect(&mut self, surface: &Surface, need: usize, output: usize) {
        let output = &self.outputs[output];
        let prior = score(surface, &self.needs[need], output);
        if prior > 0.0 {
            let made = output.made && prior >= 1.0;
            self.add_edge(Edge {
                need,
                op: output.op,
                take: output.take.clone(),
                made,
                prior,
                odds: Odds::default(),
            });
        }
    }

    fn add_edge(&mut self, edge: Edge) {
        let (all, own) = (&mut self.edges, &mut self.needs[edge.need].edges);
        if own.iter().any(|known| all[*known].op == edge.op && all[*known].take == edge.take) {
            return;
        }
        self.edges_from.entry(edge.op).or_default().push(all.len());
        own.push(all.len());
        all.push(edge);
        own.sort_by(|a, b| all[*b].prior.total_cmp(&all[*a].prior));
        own.truncate(EDGES_PER_NEED);
    }

    /// Learns the outputs of a successful call.
    pub fn observe(&mut self, surface: &Surface, call: &Call, sent: &Request, response: &Response) {
        let (op, method) = (&surface.ops[call.op], surface.method(call.op));
        if method == "DELETE" || !matches!(op.hazard, Hazard::None | Hazard::SignUp | Hazard::Login)
        {
            return;
        }
        let item = op.item().map(|item| item.spot());
        // Where the database is reset before each test, a fixed name is a new one every time.
        let names_new_item = item.as_ref().is_some_and(|item| {
            call.tie_at(item).map_or(response.status == 201, |tie| tie.origin.is_new())
        });
        let makes = matches!(method, "POST" | "PUT") && (names_new_item || item.is_none());
        let mut seen = Vec::new();
        let mut offer = |take: Take, at: &str, sample: &Value, made: bool| {
            let mut keys = Spot::body(at).keys();
            let name = keys.pop().map(|key| names::noun(&key)).unwrap_or_default();
            let owner = keys
                .iter()
                .rev()
                .map(|key| names::noun(key))
                .find(|key| !is_envelope(key))
                .unwrap_or_default();
            seen.push((
                keys.len(),
                Output { op: call.op, take, name, owner, sample: sample.clone(), made },
            ));
        };
        let is_list = |at: &str| at.split('/').any(|key| key == "0");
        match response.json() {
            Some(root) => scalars(root, &mut |at, value| {
                offer(
                    Take::Answer(Extract::Json(at.to_owned())),
                    at,
                    value,
                    makes && (!is_list(at) || response.status == 201),
                );
            }),
            None if makes && response.body.len() <= 64 && !response.text().trim().contains(' ') => {
                response
                    .extract(&Extract::Text)
                    .iter()
                    .for_each(|text| offer(Take::Answer(Extract::Text), "", text, true));
            }
            None => {}
        }
        if makes {
            response
                .extract(&Extract::LocationId)
                .iter()
                .for_each(|id| offer(Take::Answer(Extract::LocationId), "", id, true));
            let answers_with_list = response.json().is_some_and(Value::is_array);
            if let Some((_, body)) = call.body.as_ref().filter(|_| !answers_with_list) {
                scalars(body, &mut |at, value| {
                    let spot = Spot::body(at);
                    if call.tie_at(&spot).is_none_or(|tie| tie.origin.call().is_none())
                        && spot.keys().len() <= 2
                    {
                        offer(Take::Sent(spot), at, value, true);
                    }
                });
            }
            if let Some((spot, value)) = item
                .filter(|_| names_new_item)
                .and_then(|spot| Some((spot.clone(), call.get(&spot)?)))
            {
                offer(Take::Sent(spot), "", value, true);
            }
        }
        // An answer that repeats the id in its own path offers nothing that its set-up did not.
        let repeats = |output: &Output| {
            sent.path_params.iter().any(|param| param.value == pointer::plain(&output.sample))
        };
        seen.retain(|(_, output)| output.made || !repeats(output));
        seen.sort_by_key(|(depth, _)| *depth);
        for (_, output) in seen {
            self.add_output(surface, output);
        }
    }

    fn add_output(&mut self, surface: &Surface, output: Output) {
        let own = self.outputs_of.entry(output.op).or_default();
        if own.len() >= OUTPUTS_PER_OPERATION
            || own.iter().any(|known| self.outputs[*known].take == output.take)
        {
            return;
        }
        let index = self.outputs.len();
        own.push(index);
        self.outputs.push(output);
        (0..self.needs.len()).for_each(|need| self.connect(surface, need, index));
    }
}

/// Visits the strings and whole numbers near the top of a value; of each array, the first item.
fn scalars(root: &Value, visit: &mut impl FnMut(&str, &Value)) {
    fn go(value: &Value, at: &str, depth: u8, visit: &mut impl FnMut(&str, &Value)) {
        match value {
            Value::Object(members) if depth < 4 => {
                let named = members
                    .iter()
                    .filter(|(key, _)| key.bytes().filter(u8::is_ascii_digit).count() < 3);
                named.take(80).for_each(|(key, member)| {
                    go(member, &pointer::child(at, key), depth + 1, visit)
                });
            }
            Value::Array(items) if depth < 4 => {
                items.iter().take(1).for_each(|item| go(item, &format!("{at}/0"), depth + 1, visit))
            }
            Value::String(text) if !text.is_empty() => visit(at, value),
            Value::Number(number) if !number.is_f64() => visit(at, value),
            _ => {}
        }
    }
    go(root, "", 0, visit);
}
