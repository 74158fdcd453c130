//! Builds calls, and puts before each the calls that make what it needs.

use serde_json::Value;
use shakedown_model::api::{Field, In, LinkValue};
use shakedown_model::media::{self, Kind};

use shakedown_runner::Hazard;
use shakedown_schema::{Rng, ShapeId, Style};

use crate::chance::Chance;
use crate::experience::Experience;
use crate::genome::{Call, Origin, Root, Spot, Test, Tie, Who};
use crate::names;
use crate::pool::Pool;
use crate::resources::{EdgeId, Resources, Take};
use crate::surface::{Place, Surface};

/// No more calls are added to set others up once a test is this long.
pub const LONGEST: usize = 12;
const DEEPEST: usize = 5;

/// How a new call is filled.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub optional: f64,
    pub boundary: f64,
    pub examples: f64,
    /// The chance of a value from the pool.
    pub pool: f64,
}

impl Fill {
    pub const MINIMAL: Self = Self { optional: 0.0, boundary: 0.0, examples: 0.0, pool: 0.0 };
    pub const EXAMPLE: Self = Self { examples: 1.0, ..Self::MINIMAL };
    pub const FULL: Self = Self { optional: 1.0, examples: 0.3, ..Self::MINIMAL };

    pub fn random(rng: &mut Rng) -> Self {
        let optional = [0.0, 0.15, 0.3, 0.5, 0.9][rng.below(5)];
        Self {
            optional,
            boundary: 0.0,
            examples: 0.25,
            pool: if rng.chance(0.4) { 0.6 } else { 0.0 },
        }
    }
}

/// Everything that making and changing tests draws on.
pub struct Builder<'a> {
    pub surface: &'a Surface,
    pub rng: Rng,
    pub resources: Resources,
    pub pool: Pool,
    /// By operation.
    pub experience: Vec<Experience>,
    /// From 0 at the start to 1 in the focused phase.
    pub focus: f64,
    /// The operations that are waiting for their set-up, so that a cycle of needs ends.
    waiting: Vec<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(surface: &'a Surface, rng: Rng) -> Self {
        let experience = surface.ops.iter().map(|_| Experience::default()).collect();
        Self {
            surface,
            rng,
            resources: Resources::new(surface),
            pool: Pool::default(),
            experience,
            focus: 0.0,
            waiting: Vec::new(),
        }
    }

    pub fn value(&mut self, shape: ShapeId, name: &str, fill: Fill) -> Value {
        let style = Style {
            optional: fill.optional,
            boundary: fill.boundary,
            examples: fill.examples,
            name: name.to_owned(),
        };
        self.surface.shapes.generate(shape, &style, &mut self.rng)
    }

    fn example_or_value(
        &mut self,
        examples: &[Value],
        shape: ShapeId,
        name: &str,
        fill: Fill,
    ) -> Value {
        let example =
            if self.rng.chance(fill.examples) { self.rng.pick(examples).cloned() } else { None };
        let Some(mut example) = example else { return self.value(shape, name, fill) };
        self.surface.shapes.drop_read_only(shape, &mut example);
        if self.surface.shapes.get(shape).choices().is_empty() {
            shakedown_schema::defuse(&mut example);
        }
        example
    }

    /// A call with new values and no ties to other calls.
    pub fn new_call(&mut self, op: usize, who: Who, fill: Fill) -> Call {
        let (compiled, operation) = (&self.surface.ops[op], self.surface.operation(op));
        let mut params = Vec::new();
        for (parameter, shape) in operation.parameters.iter().zip(&compiled.params) {
            // Optional headers are mostly preconditions, which turn a good request away.
            let optional =
                if parameter.location == In::Header { fill.optional * 0.3 } else { fill.optional };
            let shown = fill.examples >= 1.0 && !parameter.examples.is_empty();
            let wanted = parameter.required || shown || self.rng.chance(optional);
            params.push(wanted.then(|| {
                self.example_or_value(&parameter.examples, *shape, &parameter.name, fill)
            }));
        }
        // Documents often fail to mark the body as required.
        let sends_body =
            |rng: &mut Rng, required| required || fill.optional == 0.0 || rng.chance(0.95);
        let body =
            operation.body.as_ref().filter(|body| sends_body(&mut self.rng, body.required)).map(
                |body| {
                    let json = body
                        .content
                        .iter()
                        .position(|media| media::kind(&media.media_type) == Kind::Json)
                        .unwrap_or(0);
                    let index = if fill.optional > 0.0 && self.rng.chance(0.3) {
                        self.rng.below(body.content.len())
                    } else {
                        json
                    };
                    (
                        index,
                        self.example_or_value(
                            &body.content[index].examples,
                            compiled.bodies[index],
                            "",
                            fill,
                        ),
                    )
                },
            );
        let mut call = Call::new(op, who, params, body);
        call.honest = fill.boundary == 0.0;
        for lesson in self.experience[op].lessons.clone() {
            if self.rng.chance(lesson.trust()) {
                self.apply(&mut call, &lesson);
            }
        }
        self.individualize(&mut call, fill);
        call
    }

    /// Makes the names of a new resource fresh, and swaps other values for ones seen in answers.
    fn individualize(&mut self, call: &mut Call, fill: Fill) {
        let (op, method) = (&self.surface.ops[call.op], self.surface.method(call.op));
        let item = op.item().map(|item| {
            (item.spot(), &self.surface.operation(call.op).parameters[item.param].name)
        });
        for place in self.surface.places(call) {
            if !call.get(&place.spot).is_some_and(|value| value.is_string() || value.is_number())
                || call.tie_at(&place.spot).is_some()
            {
                continue;
            }
            let near_top =
                place.spot.root == Root::Body && place.spot.pointer.matches('/').count() <= 2;
            let keeps_value = fill.boundary > 0.0 && self.rng.chance(0.5);
            if let Some((spot, _)) =
                item.as_ref().filter(|(_, name)| near_top && place.name.eq_ignore_ascii_case(name))
                && call.get(&place.spot).is_some_and(Value::is_string)
            {
                call.tie(place.spot, Origin::Own(spot.clone()), None);
            } else if near_top
                && !keeps_value
                && matches!(method, "POST" | "PUT" | "PATCH")
                && names::is_unique(&names::noun(&place.name))
            {
                self.freshen(call, &place);
            } else if (method == "GET" || !self.surface.is_path(call.op, &place.spot))
                && self.rng.chance(fill.pool)
            {
                let drawn = self
                    .pool
                    .draw(&place.name, &mut self.rng)
                    .filter(|value| self.surface.shapes.admits(place.shape, value));
                call.borrowed |= drawn.is_some_and(|value| call.set(&place.spot, value));
            }
        }
    }

    /// Gives the places that are drawn for each test their new values.
    pub fn draw(&mut self, call: &mut Call) {
        for index in 0..call.ties.len() {
            if let Tie { spot, origin: Origin::Drawn(shape), .. } = call.ties[index].clone()
                && let Some(value) =
                    call.root_mut(spot.root).and_then(|root| root.pointer_mut(&spot.pointer))
            {
                *value = self.value(shape, "", Fill::MINIMAL);
            }
        }
    }

    /// Ties a place to a value that is new each time, if its schema allows one.
    pub fn freshen(&mut self, call: &mut Call, place: &Place) -> bool {
        let Some(fresh) = self.surface.shapes.fresh(place.shape, &place.name) else {
            let drawn = self.surface.shapes.get(place.shape).has_pattern()
                && call.get(&place.spot).is_some();
            if drawn {
                call.tie(place.spot.clone(), Origin::Drawn(place.shape), None);
            }
            return drawn;
        };
        let sample = fresh.value(|| rand::Rng::next_u64(&mut self.rng));
        let done = call.set(&place.spot, sample);
        call.tie(place.spot.clone(), Origin::Fresh(fresh), None);
        done
    }

    pub fn choose_user(&mut self, op: usize) -> Who {
        let hazard = self.surface.ops[op].hazard;
        let (configured, guest, anonymous) = match hazard {
            Hazard::OwnAccount => (0.0, 1.0, 0.1),
            Hazard::NamedAccount | Hazard::OwnSession => (1.0, 1.0, 0.05),
            Hazard::Login | Hazard::SignUp => (0.2, 0.0, 1.0),
            Hazard::None | Hazard::AllAccounts => (1.0, 0.0, 0.03),
        };
        let users = (0..self.surface.access.users.len()).map(|user| (Who::User(user), configured));
        let all = users.chain([(Who::Guest, guest), (Who::Anonymous, anonymous)]);
        self.rng
            .weighted(all.map(|(who, weight)| (who, weight * self.experience[op].welcome(who))))
            .unwrap_or(Who::Anonymous)
    }

    /// The wished user, unless the operation has always refused them.
    pub fn user_for(&mut self, op: usize, wish: Who) -> Who {
        let suits =
            self.surface.ops[op].hazard == Hazard::None && self.experience[op].welcome(wish) > 0.1;
        if suits { wish } else { self.choose_user(op) }
    }

    /// Appends a call that is likely to work, after its set-up. Returns its index.
    pub fn push_likely(&mut self, test: &mut Test, op: usize, who: Who, plain: bool) -> usize {
        match self.experience[op].exemplar(plain, &mut self.rng) {
            Some(exemplar) => self.push(test, Call { who, ..exemplar }),
            None => {
                let fill = if plain && self.rng.chance(0.5) {
                    Fill::MINIMAL
                } else {
                    Fill::random(&mut self.rng)
                };
                let call = self.new_call(op, who, fill);
                self.push(test, call)
            }
        }
    }

    /// Ties a call that comes from outside this test, and appends it after its set-up. Returns its index.
    pub fn push(&mut self, test: &mut Test, mut call: Call) -> usize {
        let followed: Vec<(Spot, EdgeId)> =
            call.ties.iter().filter_map(|tie| Some((tie.spot.clone(), tie.via?))).collect();
        call.ties.retain(|tie| tie.origin.call().is_none());
        self.waiting.push(call.op);
        self.involve_guest(test, &mut call);
        self.tie_path(test, &mut call, &followed);
        for (spot, edge) in followed
            .iter()
            .filter(|(spot, _)| !self.surface.is_path(call.op, spot))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.supply(test, &mut call, &spot, self.resources.edge(edge).need, Some(edge));
        }
        // An exemplar's literal id may have worked only because the app has such a record.
        if call.exemplar.is_none() || test.makes_its_own || self.rng.chance(0.85) {
            self.tie_references(test, &mut call, None);
        }
        self.waiting.pop();
        test.calls.push(call);
        test.calls.len() - 1
    }

    /// Ties the innermost path parameter first; the call that provides it then knows the outer ones.
    fn tie_path(&mut self, test: &mut Test, call: &mut Call, followed: &[(Spot, EdgeId)]) {
        let surface = self.surface;
        let op = &surface.ops[call.op];
        let mut provider: Option<usize> = None;
        for variable in op.variables.iter().rev() {
            let spot = variable.spot();
            if call.tie_at(&spot).is_some() {
                continue;
            }
            let shared = provider.and_then(|index| {
                let theirs = surface.ops[test.calls[index].op]
                    .variables
                    .iter()
                    .find(|theirs| theirs.prefix == variable.prefix)?;
                Some((index, theirs.spot()))
            });
            if let Some((index, theirs)) = shared {
                let tie =
                    test.calls[index].tie_at(&theirs).filter(|tie| tie.origin.call().is_some());
                let (origin, via) = tie.map_or((Origin::Sent(index, theirs), None), |tie| {
                    (tie.origin.clone(), tie.via)
                });
                call.tie(spot, origin, via);
                continue;
            }
            let place = surface.parameter(call.op, variable.param);
            let Some(need) = self.resources.need(surface, call.op, &place) else { continue };
            let preferred = followed.iter().find(|(own, _)| *own == spot).map(|(_, edge)| *edge);
            let may_create = call.exemplar.is_none()
                && variable.prefix == op.route
                && matches!(surface.method(call.op), "PUT" | "POST");
            let nothing_makes_it =
                !self.resources.edges(need).iter().any(|edge| self.resources.edge(*edge).made);
            if may_create
                && self.rng.chance(if nothing_makes_it { 0.6 } else { 0.25 })
                && self.freshen(call, &place)
            {
                continue;
            }
            // The literal of a call that worked, or of the document's example, is worth sending as it is.
            let keeps_literal = preferred.is_none()
                && !test.makes_its_own
                && (call.exemplar.is_some() || call.borrowed)
                && self.rng.chance(0.3);
            if !keeps_literal {
                provider = self.supply(test, call, &spot, need, preferred).or(provider);
            }
        }
    }

    /// Ties the fields and parameters, at and below `only` if it is given, that refer to resources.
    pub fn tie_references(&mut self, test: &mut Test, call: &mut Call, only: Option<&Spot>) {
        let surface = self.surface;
        for place in surface.places(call) {
            let scalar =
                call.get(&place.spot).is_some_and(|value| value.is_string() || value.is_number());
            let wanted = only.is_none_or(|only| place.spot.within(only))
                && !surface.is_path(call.op, &place.spot);
            let tied = call.tie_at(&place.spot).map(|tie| tie.origin.is_new());
            if !scalar
                || !wanted
                || tied == Some(false)
                || (tied.is_some() && call.exemplar.is_some())
            {
                continue;
            }
            let Some(need) = self.resources.need(surface, call.op, &place) else { continue };
            let best = self
                .resources
                .edges(need)
                .first()
                .map_or(0.0, |edge| self.resources.edge(*edge).prior);
            let sure = if tied.is_some() { best >= 2.5 } else { best >= 0.6 };
            if sure && self.rng.chance(if place.required { 0.97 } else { 0.8 }) {
                self.supply(test, call, &place.spot, need, None);
            }
        }
    }

    /// Ties a spot to a call of the test that gives what it needs, adding one if there is none. Returns that call.
    fn supply(
        &mut self,
        test: &mut Test,
        call: &mut Call,
        spot: &Spot,
        need: usize,
        preferred: Option<EdgeId>,
    ) -> Option<usize> {
        let surface = self.surface;
        // What the run did not create is written to only when nothing else is on offer; an account, never.
        let writes_to_it = !surface.is_safe(call.op) && surface.is_path(call.op, spot);
        let only_made = writes_to_it && surface.ops[call.op].hazard != Hazard::None;
        let weight = |id: EdgeId| {
            let edge = self.resources.edge(id);
            let tried = if self.experience[edge.op].has_succeeded() { 1.0 } else { 0.02 };
            let foreign = if edge.made {
                1.0
            } else if only_made {
                0.0
            } else if writes_to_it || test.makes_its_own {
                1e-4
            } else {
                1.0
            };
            edge.weight() * tried * foreign * if preferred == Some(id) { 30.0 } else { 1.0 }
        };
        let edges: Vec<(EdgeId, f64)> =
            self.resources.edges(need).iter().map(|id| (*id, weight(*id))).collect();
        let best = edges.iter().map(|(_, weight)| *weight).fold(0.0, f64::max);
        let provider_of = |edge: EdgeId| {
            let op = self.resources.edge(edge).op;
            test.calls
                .iter()
                .rposition(|other| other.op == op && other.honest && other.who != Who::Anonymous)
                .or_else(|| test.calls.iter().rposition(|other| other.op == op && other.honest))
        };
        let present = edges.iter().filter(|(_, weight)| *weight * 300.0 >= best);
        let reused = self.rng.weighted(
            present.filter_map(|(edge, weight)| Some(((*edge, provider_of(*edge)?), *weight))),
        );
        let may_add = (test.batch || test.calls.len() + self.waiting.len() < LONGEST)
            && self.waiting.len() < DEEPEST;
        let (edge, provider) = match reused {
            Some(reused) if !may_add || self.rng.chance(0.95) => reused,
            _ => {
                // A resource may refer to one of its own kind, once.
                let free = |op: usize| {
                    self.waiting.iter().filter(|waiting| **waiting == op).count()
                        < if op == call.op && !surface.is_path(op, spot) { 2 } else { 1 }
                };
                let open =
                    edges.iter().filter(|(edge, _)| may_add && free(self.resources.edge(*edge).op));
                let edge = self.rng.weighted(open.copied().collect::<Vec<_>>())?;
                (edge, self.push_provider(test, edge, call.who))
            }
        };
        let origin = match self.resources.edge(edge).take.clone() {
            Take::Answer(extract) => Origin::Answer(provider, extract),
            Take::Sent(theirs) => test.calls[provider]
                .get(&theirs)
                .is_some()
                .then_some(Origin::Sent(provider, theirs))?,
        };
        self.set_placeholder(call, spot);
        call.tie(spot.clone(), origin, Some(edge));
        Some(provider)
    }

    fn push_provider(&mut self, test: &mut Test, edge: EdgeId, wish: Who) -> usize {
        let (op, take) = (self.resources.edge(edge).op, self.resources.edge(edge).take.clone());
        let who = self.user_for(op, wish);
        let exemplar = self.experience[op].exemplar(true, &mut self.rng);
        let mut call = exemplar.map_or_else(
            || self.new_call(op, who, Fill::MINIMAL),
            |exemplar| Call { who, ..exemplar },
        );
        let item = self.surface.ops[op]
            .item()
            .filter(|_| self.resources.edge(edge).made)
            .map(|item| item.spot());
        let named = if let Take::Sent(spot) = take { Some(spot) } else { None };
        for spot in item.into_iter().chain(named) {
            let has_it = call.tie_at(&spot).is_some_and(|tie| tie.origin.call().is_none());
            if let Some(place) = self
                .surface
                .places(&call)
                .into_iter()
                .find(|place| place.spot == spot)
                .filter(|_| !has_it)
            {
                let linked = self.resources.edge(edge).is_link() || !self.resources.edge(edge).made;
                if (linked || !self.freshen(&mut call, &place)) && !place.present {
                    let value = self.value(place.shape, &place.name, Fill::MINIMAL);
                    call.set(&spot, value);
                }
            }
        }
        self.push(test, call)
    }

    /// A small number under a tie would name somebody's record if shrinking cut the tie.
    fn set_placeholder(&mut self, call: &mut Call, spot: &Spot) {
        if call.get(spot).is_some_and(|value| value.as_i64().is_some_and(|number| number < 100_000))
        {
            let place = self.surface.places(call).into_iter().find(|place| place.spot == *spot);
            let unlikely = Value::from(900_000 + self.rng.below(99_999));
            if place.is_some_and(|place| self.surface.shapes.admits(place.shape, &unlikely)) {
                call.set(spot, unlikely);
            }
        }
    }

    /// Sets the constants that the document's links from earlier calls give to the last one.
    pub fn follow_link_constants(&mut self, test: &mut Test) {
        let Some((last, earlier)) = test.calls.split_last_mut() else { return };
        let responses = earlier.iter().flat_map(|call| &self.surface.operation(call.op).responses);
        let links =
            responses.flat_map(|response| &response.links).filter(|link| link.operation == last.op);
        let constants: Vec<(&Field, &LinkValue)> =
            links.flat_map(|link| &link.values).map(|(field, value)| (field, value)).collect();
        for (field, value) in constants {
            if let LinkValue::Constant(constant) = value {
                let mut constant = constant.clone();
                shakedown_schema::defuse(&mut constant);
                last.set(&Spot::of(field), constant);
            }
        }
    }
}
