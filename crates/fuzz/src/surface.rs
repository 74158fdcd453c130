//! The operations under test, compiled for the search.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use rand::SeedableRng;
use shakedown_model::api::In;
use shakedown_model::filter::Filter;
use shakedown_model::wire::{Piece, pieces};
use shakedown_model::{Access, Api, Operation, Target, Work, target::Hook};
use shakedown_runner::{Hazard, hazard};
use shakedown_schema::{Rng, ShapeId, Shapes, Style};

use crate::genome::{Call, Root, Spot};
use crate::names::{self, Noun};

pub struct Surface {
    pub api: Rc<Api>,
    pub shapes: Shapes,
    /// In the order of the API's operations.
    pub ops: Vec<Op>,
    pub access: Access,
    /// The shape of any string, for fields that the document lacks.
    pub text: ShapeId,
    by_name: HashMap<String, usize>,
}

pub struct Op {
    pub name: String,
    /// Whether the search may call it.
    pub enabled: bool,
    /// Whether this run tests it. Another shard's is called only to learn what it gives, and as a set-up.
    pub is_own: bool,
    pub params: Vec<ShapeId>,
    pub bodies: Vec<ShapeId>,
    pub hazard: Hazard,
    /// The path without the names of its variables or a trailing slash, such as `/shops/{}/products`.
    pub route: String,
    pub variables: Vec<Variable>,
    /// What the path says that the operation deals with, and how surely.
    pub nouns: Vec<(Noun, f64)>,
    /// The names of its parameters and fields.
    pub names: BTreeSet<String>,
    /// The parameters that tell the app how long to wait.
    pub waits: Vec<usize>,
    /// Its fair share of the budget, which grows with what there is to vary.
    pub room: f64,
}

/// A path parameter.
pub struct Variable {
    pub param: usize,
    /// The route up to and including it.
    pub prefix: String,
    /// The literal segments before it, the nearest first.
    pub after: Vec<Noun>,
    /// Values that would make the path that of another operation.
    pub taken: Vec<String>,
}

/// A value that a call has, or that its schema would let it have.
#[derive(Clone, Debug)]
pub struct Place {
    pub spot: Spot,
    /// The spot's [`Spot::pattern`].
    pub pattern: u64,
    pub name: String,
    pub shape: ShapeId,
    pub required: bool,
    pub present: bool,
}

impl Place {
    /// One that is required and present.
    pub fn new(spot: Spot, name: String, shape: ShapeId) -> Self {
        Self { pattern: spot.pattern(), spot, name, shape, required: true, present: true }
    }
}

impl Variable {
    pub fn spot(&self) -> Spot {
        Spot::whole(Root::Param(self.param))
    }
}

impl Op {
    /// The variable that ends the path, if one does: the operation then acts on one item.
    pub fn item(&self) -> Option<&Variable> {
        self.variables.last().filter(|variable| variable.prefix == self.route)
    }
}

/// The operations that a filter lets through.
pub fn selected<'a>(api: &'a Api, filter: &'a Filter) -> impl Iterator<Item = &'a Operation> {
    api.operations.iter().filter(|operation| filter.allows(&operation.method, &operation.path))
}

impl Surface {
    pub fn new(api: Rc<Api>, target: &Target) -> Self {
        let mut shapes = Shapes::new(&api.definitions);
        let routes: BTreeSet<String> =
            api.operations.iter().map(|operation| route(&operation.template)).collect();
        let ops: Vec<Op> = api
            .operations
            .iter()
            .map(|operation| compile(operation, &mut shapes, &routes, target))
            .collect();
        let by_name = ops.iter().enumerate().map(|(index, op)| (op.name.clone(), index)).collect();
        let text = shapes.compile(&serde_json::json!({"type": "string"}));
        Self { api, shapes, ops, access: target.access.clone(), text, by_name }
    }

    pub fn for_work(mut self, work: &Work) -> Self {
        self.ops.iter_mut().for_each(|op| op.is_own = work.owns(&op.name));
        self
    }

    pub fn operation(&self, op: usize) -> &Operation {
        &self.api.operations[op]
    }

    pub fn method(&self, op: usize) -> &str {
        &self.operation(op).method
    }

    pub fn is_safe(&self, op: usize) -> bool {
        shakedown_model::request::is_safe_method(self.method(op))
    }

    /// Whether an operation deletes a whole collection or resets the app, and with it what other scenarios are
    /// working on.
    pub fn is_sweeping(&self, op: usize) -> bool {
        let name = self.ops[op].route.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let resets = ["reset", "resetdb", "createdb"].contains(&name.trim_matches('_'))
            && self.operation(op).body.is_none();
        (self.method(op) == "DELETE" || resets)
            && self.ops[op].variables.is_empty()
            && self.ops[op].hazard == Hazard::None
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn enabled(&self) -> impl Iterator<Item = usize> {
        (0..self.ops.len()).filter(|op| self.ops[*op].enabled)
    }

    pub fn tested(&self) -> impl Iterator<Item = usize> {
        self.enabled().filter(|op| self.ops[*op].is_own)
    }

    pub fn is_path(&self, op: usize, spot: &Spot) -> bool {
        matches!(spot.root, Root::Param(index) if self.operation(op).parameters[index].location == In::Path)
    }

    pub fn parameter(&self, op: usize, index: usize) -> Place {
        let name = self.operation(op).parameters[index].name.clone();
        Place::new(Spot::whole(Root::Param(index)), name, self.ops[op].params[index])
    }

    pub fn places(&self, call: &Call) -> Vec<Place> {
        let (op, operation) = (&self.ops[call.op], self.operation(call.op));
        let mut places = Vec::new();
        for (index, parameter) in operation.parameters.iter().enumerate() {
            let (root, shape, value) = (Root::Param(index), op.params[index], &call.params[index]);
            let (required, present) = (parameter.required, value.is_some());
            places.push(Place { required, present, ..self.parameter(call.op, index) });
            if let Some(value) =
                value.as_ref().filter(|value| value.is_array() || value.is_object())
            {
                places.extend(self.inside(root, shape, value, &parameter.name).skip(1));
            }
        }
        if let Some((media, value)) = &call.body {
            places.extend(self.inside(Root::Body, op.bodies[*media], value, ""));
        }
        places
    }

    fn inside(
        &self,
        root: Root,
        shape: ShapeId,
        value: &serde_json::Value,
        outer: &str,
    ) -> impl Iterator<Item = Place> {
        self.shapes.sites(shape, value).into_iter().map(move |site| {
            let name = if site.name.is_empty() { outer.to_owned() } else { site.name };
            Place {
                required: site.required || site.pointer.is_empty(),
                present: site.present,
                ..Place::new(Spot { root, pointer: site.pointer }, name, site.shape)
            }
        })
    }
}

fn route(template: &str) -> String {
    let path = template.split('?').next().unwrap_or_default();
    let text = |piece| if let Piece::Literal(text) = piece { text } else { "{}" };
    pieces(path).into_iter().map(text).collect::<String>().trim_end_matches('/').to_owned()
}

fn compile(
    operation: &Operation,
    shapes: &mut Shapes,
    routes: &BTreeSet<String>,
    target: &Target,
) -> Op {
    let params: Vec<ShapeId> =
        operation.parameters.iter().map(|parameter| shapes.compile(&parameter.schema)).collect();
    let content = operation.body.iter().flat_map(|body| &body.content);
    let bodies: Vec<ShapeId> = content.map(|media| shapes.compile(&media.schema)).collect();

    let mut names: BTreeSet<String> =
        operation.parameters.iter().map(|parameter| parameter.name.clone()).collect();
    let mut size = params.len();
    if let Some(body) = bodies.first() {
        let style = Style { optional: 1.0, boundary: 0.0, examples: 0.0, name: String::new() };
        let sites =
            shapes.sites(*body, &shapes.generate(*body, &style, &mut Rng::seed_from_u64(0)));
        size += sites.len();
        names.extend(sites.into_iter().map(|site| site.name).filter(|name| !name.is_empty()));
    }
    let hazard = hazard(
        &operation.method,
        &operation.template,
        &Vec::from_iter(names.iter().cloned()),
        &target.access,
    );
    let own_route = route(&operation.template);
    let resets = matches!(&target.app.reset, Some(Hook::Request(hook)) if hook.method == operation.method && route(&hook.path) == own_route);
    let sweeps = operation.method == "DELETE" && !own_route.contains("{}");
    Op {
        name: operation.name(),
        enabled: target.filter.allows(&operation.method, &operation.path)
            && !resets
            && hazard != Hazard::AllAccounts,
        is_own: true,
        params,
        bodies,
        hazard,
        variables: variables(operation, routes),
        nouns: nouns(&own_route, hazard),
        route: own_route,
        waits: (0..operation.parameters.len())
            .filter(|index| shakedown_oracle::means_waiting(&operation.parameters[*index].name))
            .collect(),
        names,
        room: (0.03 + (size as f64).sqrt().min(6.0) - if size > 0 { 0.6 } else { 0.0 })
            * if sweeps { 0.3 } else { 1.0 },
    }
}

fn variables(operation: &Operation, routes: &BTreeSet<String>) -> Vec<Variable> {
    let mut variables = Vec::new();
    let mut prefix = String::new();
    for piece in pieces(&operation.template) {
        let name = match piece {
            Piece::Literal(text) => {
                prefix += text;
                continue;
            }
            Piece::Variable(name) => name,
        };
        let siblings =
            routes.range(prefix.clone()..).map_while(|route| route.strip_prefix(&prefix));
        let taken: BTreeSet<&str> = siblings
            .filter_map(|rest| rest.split('/').next())
            .filter(|segment| !segment.contains("{}"))
            .collect();
        let literals = prefix
            .rsplit('/')
            .filter(|segment| !names::is_filler(segment) && !segment.contains("{}"));
        let after = literals.take(2).map(names::noun).collect();
        prefix += "{}";
        let declared = operation
            .parameters
            .iter()
            .position(|parameter| parameter.location == In::Path && parameter.name == name);
        let taken = taken.into_iter().map(str::to_owned).collect();
        variables.extend(declared.map(|param| Variable {
            param,
            prefix: prefix.clone(),
            after,
            taken,
        }));
    }
    variables
}

/// The last literal segment, and less surely the one before it, which an action such as `/users/register` follows.
fn nouns(route: &str, hazard: Hazard) -> Vec<(Noun, f64)> {
    let segments =
        route.trim_end_matches("/{}").rsplit('/').filter(|segment| !names::is_filler(segment));
    let mut nouns: Vec<(Noun, f64)> = segments
        .take_while(|segment| !segment.contains("{}"))
        .map(names::noun)
        .zip([1.0, 0.75])
        .collect();
    // `/createOrder` deals with an order.
    if let Some((verb, rest)) =
        nouns.first().and_then(|(noun, _)| noun.split_first()).filter(|(_, rest)| !rest.is_empty())
        && matches!(verb.as_str(), "create" | "add" | "new" | "list" | "get" | "find")
    {
        nouns.push((rest.to_vec(), 0.9));
    }
    if hazard == Hazard::SignUp {
        nouns.extend(["user", "account"].map(|noun| (names::noun(noun), 0.9)));
    }
    nouns
}
