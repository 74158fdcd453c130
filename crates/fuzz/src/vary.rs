//! Adaptive mutation of one call: operators, places and edge values are each chosen by what they have brought so far.

use serde_json::Value;
use shakedown_model::{JsonType, Param, Slot, pointer};
use shakedown_runner::Hazard;

use crate::build::{Builder, Fill};
use crate::chance::{Chance, Odds, glide};
use crate::edges::{Class, EDGES, EdgeValue, LITERALS, Raw};
use crate::genome::{Call, Root, Spot, Test, Who};
use crate::invalid::Violator;
use crate::novelty::Novelty;
use crate::surface::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// An edge value in one place, valid or not.
    Edge,
    /// One edge value in every place whose schema allows it.
    Flood,
    /// A value at the edge of one place's schema.
    Boundary,
    /// One rule of the schema broken.
    Violate,
    /// Small valid steps in some places.
    Nudge,
    /// An optional place added or dropped.
    Toggle,
    /// Several optional places added at once, some with boundary values.
    Enrich,
    /// A reference to something that does not exist.
    Orphan,
    SwitchUser,
    Damage,
    /// Not one of the mutator's: the guide made the change.
    Aimed,
}

const OPERATORS: [(Operator, f64); 10] = [
    (Operator::Edge, 6.0),
    (Operator::Flood, 7.0),
    (Operator::Boundary, 4.0),
    (Operator::Violate, 2.0),
    (Operator::Nudge, 1.5),
    (Operator::Toggle, 1.5),
    (Operator::Enrich, 2.0),
    (Operator::Orphan, 0.7),
    (Operator::SwitchUser, 0.3),
    (Operator::Damage, 1.0),
];

#[derive(Clone, Debug)]
pub struct Change {
    pub operator: Operator,
    pub place: Option<Place>,
    /// An index into [`EDGES`].
    pub edge: Option<usize>,
    /// The place's schema does not allow that value.
    forbidden: bool,
}

impl Change {
    pub fn by(operator: Operator) -> Self {
        Self { operator, place: None, edge: None, forbidden: false }
    }
}

/// Edge values of this prior are tried on every operation in the opening.
const FIRST: f64 = 5.0;

/// What each operator and edge value has brought, and which have been tried where.
pub struct Mutator {
    operators: [Odds; OPERATORS.len()],
    edges: Vec<Odds>,
    /// Of the edge values that their place's schema did not allow.
    forbidden: Odds,
    /// By edge value, its prior and its [`favour`].
    weights: Vec<f64>,
    /// By operation and edge value.
    flooded: Vec<Vec<bool>>,
    edge_novelty: Novelty,
    boundary_novelty: Novelty,
    violator: Violator,
}

/// A factor around 1 that favours what has paid, without ever starving the rest.
fn favour(odds: Odds) -> f64 {
    ((f64::from(odds.wins) + 0.5) / (f64::from(odds.tries) * 0.05 + 0.5)).clamp(0.4, 4.0)
}

impl Default for Mutator {
    fn default() -> Self {
        Self {
            operators: Default::default(),
            edges: vec![Odds::default(); EDGES.len()],
            forbidden: Odds::default(),
            weights: EDGES.iter().map(|edge| edge.prior).collect(),
            flooded: Vec::new(),
            edge_novelty: Novelty::default(),
            boundary_novelty: Novelty::default(),
            violator: Violator::default(),
        }
    }
}

impl Mutator {
    /// `crashed`: it brought a new fault. `accepted`: it got a 2xx.
    pub fn record(&mut self, change: &Change, crashed: bool, accepted: bool) {
        let Some(odds) = self.operators.get_mut(change.operator as usize) else { return };
        odds.record(crashed);
        if let Some(edge) = change.edge {
            self.edges[edge].record(crashed);
            self.weights[edge] = EDGES[edge].prior * favour(self.edges[edge]);
        }
        if change.forbidden {
            self.forbidden.record(crashed || accepted);
        }
    }

    /// Changes a call of this test in one way. The calls that its new references need are appended to the test.
    pub fn vary(&mut self, builder: &mut Builder<'_>, test: &mut Test, call: &mut Call) {
        let places = builder.surface.places(call);
        (call.invalid, call.raw, call.exemplar, call.change) = (None, None, None, None);

        for _ in 0..6 {
            let weights = OPERATORS
                .iter()
                .zip(self.operators)
                .map(|((operator, prior), odds)| (*operator, prior * favour(odds)));
            let Some(operator) = builder.rng.weighted(weights) else { return };
            let mut change = Change::by(operator);
            let changed = match operator {
                Operator::Edge => self.edge(builder, call, &places, &mut change),
                Operator::Flood => self.flood(builder, call, &places, &mut change),
                Operator::Boundary => self.boundary(builder, call, &places, &mut change),
                Operator::Violate => self.violator.violate(builder, call, &places),
                Operator::Nudge => nudge(builder, call, &places),
                Operator::Toggle => toggle(builder, test, call, &places, &mut change),
                Operator::Enrich => enrich(builder, test, call, &places),
                Operator::Orphan => orphan(builder, call, &places),
                Operator::SwitchUser => switch_user(builder, call),
                Operator::Damage => damage(builder, call, &places),
                Operator::Aimed => false,
            };
            if changed {
                call.honest &= matches!(
                    operator,
                    Operator::Nudge | Operator::Toggle | Operator::Enrich | Operator::SwitchUser
                );
                call.change = Some(change);
                return;
            }
        }
    }

    /// The mutants of a call that are likeliest to crash it: the few best edge values, each in every place that allows it;
    /// and every number at the highest, and at the lowest, that its schema states.
    pub fn first_floods(&mut self, builder: &mut Builder<'_>, base: &Call) -> Vec<Call> {
        let places = builder.surface.places(base);
        let best = (0..EDGES.len()).filter(|edge| EDGES[*edge].prior >= FIRST);
        let flooded = best.filter_map(|edge| {
            let mut call = Call { honest: false, exemplar: None, ..base.clone() };
            let mut change = Change::by(Operator::Flood);
            self.is_first_flood(call.op, edge);
            pour(builder, &mut call, &places, edge, 1.0, &mut change)
                .then_some(Call { change: Some(change), ..call })
        });
        let mut mutants = Vec::from_iter(flooded);
        mutants.extend(
            [true, false].into_iter().filter_map(|high| at_bounds(builder, base, &places, high)),
        );
        mutants
    }

    /// Changes a call in the middle of a test, where no set-up can be added for it.
    pub fn vary_alone(&mut self, builder: &mut Builder<'_>, call: &mut Call) {
        let places = builder.surface.places(call);
        let mut change = Change::by(Operator::Flood);
        if self.flood(builder, call, &places, &mut change)
            || self.boundary(builder, call, &places, &mut change)
        {
            (call.honest, call.exemplar, call.invalid) = (false, None, None);
        }
    }

    fn edge_for(
        &self,
        builder: &mut Builder<'_>,
        op: usize,
        weight: impl Fn(usize, &EdgeValue) -> f64,
    ) -> Option<usize> {
        let deletes = builder.surface.method(op) == "DELETE";
        let allowed = EDGES.iter().enumerate().filter(|(_, edge)| !(deletes && edge.is_wildcard()));
        builder.rng.weighted(
            allowed.map(|(index, edge)| (index, self.weights[index] * weight(index, edge))),
        )
    }

    fn is_first_flood(&mut self, op: usize, edge: usize) -> bool {
        self.flooded.resize_with(self.flooded.len().max(op + 1), || vec![false; EDGES.len()]);
        !std::mem::replace(&mut self.flooded[op][edge], true)
    }

    fn edge(
        &mut self,
        builder: &mut Builder<'_>,
        call: &mut Call,
        places: &[Place],
        change: &mut Change,
    ) -> bool {
        for attempt in (0..self.edge_novelty.attempts(call.op, 8)).rev() {
            let Some(place) = choose_place(builder, call, places, |_| true) else { return false };
            let (own, in_body) = (class(builder, place), place.spot.root == Root::Body);
            let weight = |_, edge: &EdgeValue| match edge.class {
                class if class == own => 1.0,
                Class::Any => {
                    if in_body {
                        0.7
                    } else {
                        0.05
                    }
                }
                Class::Text if own == Class::Time => 0.05,
                _ if !in_body || own == Class::Any => 0.08,
                _ => 0.02,
            };
            let Some(edge) = self.edge_for(builder, call.op, weight) else { return false };
            // Where a framework validates, what the schema forbids never reaches the app's code.
            change.forbidden = !builder.surface.shapes.admits(place.shape, &EDGES[edge].value);
            let passed_over = change.forbidden && !builder.rng.chance(0.4 * favour(self.forbidden));
            let is_first = !passed_over
                && self.edge_novelty.is_first_try(call.op, place.spot.pattern(), edge as u64);
            if is_first || attempt == 0 {
                (change.place, change.edge) = (Some(place.clone()), Some(edge));
                return call.set(&place.spot, EDGES[edge].value.clone());
            }
        }
        false
    }

    /// Prefers a value that the place has not had, and fails now and then once none turns up.
    fn boundary(
        &mut self,
        builder: &mut Builder<'_>,
        call: &mut Call,
        places: &[Place],
        change: &mut Change,
    ) -> bool {
        let is_scalar = |place: &Place| {
            call.get(&place.spot).is_none_or(|value| !value.is_object())
                && call.tie_at(&place.spot).is_none_or(|tie| tie.origin.is_new())
        };
        let scalars_only = builder.rng.chance(0.8);
        let Some(place) =
            choose_place(builder, call, places, |place| !scalars_only || is_scalar(place))
        else {
            return false;
        };
        change.place = Some(place.clone());
        for attempt in (0..self.boundary_novelty.attempts(call.op, 8)).rev() {
            let value =
                builder.surface.shapes.boundary_named(place.shape, &place.name, &mut builder.rng);
            let hash = xxhash_rust::xxh3::xxh3_64(pointer::plain(&value).as_bytes());
            if self.boundary_novelty.is_first_try(
                call.op,
                place.spot.pattern(),
                hash ^ u64::from(value.is_string()),
            ) || (attempt == 0 && builder.rng.chance(0.3))
            {
                return call.set(&place.spot, value);
            }
        }
        false
    }

    /// Mostly fails once each value has flooded the operation, which hands the turn to the other operators.
    fn flood(
        &mut self,
        builder: &mut Builder<'_>,
        call: &mut Call,
        places: &[Place],
        change: &mut Change,
    ) -> bool {
        let classes = places.iter().fold(0, |all, place| all | 1 << class(builder, place) as u8);
        let flooded = self.flooded.get(call.op).map_or(&[][..], Vec::as_slice);
        let weight = |index, edge: &EdgeValue| {
            let again = if flooded.get(index) == Some(&true) { 0.05 } else { 1.0 };
            if edge.value.is_null() || classes & 1 << edge.class as u8 != 0 {
                edge.prior * again
            } else {
                0.0
            }
        };
        let Some(edge) = self.edge_for(builder, call.op, weight) else { return false };
        let first = self.is_first_flood(call.op, edge);
        (first || builder.rng.chance(0.3))
            && pour(builder, call, places, edge, if first { 1.0 } else { 0.5 }, change)
    }
}

/// Writes an edge value into this share of the places that allow it, apart from references and the path.
fn pour(
    builder: &mut Builder<'_>,
    call: &mut Call,
    places: &[Place],
    edge: usize,
    share: f64,
    change: &mut Change,
) -> bool {
    let (surface, value) = (builder.surface, &EDGES[edge].value);
    let mut written: Vec<&Place> = Vec::new();
    for place in places {
        let refers =
            call.ties.iter().any(|tie| tie.spot.within(&place.spot) && tie.origin.call().is_some());
        let free =
            !refers && !surface.is_path(call.op, &place.spot) && place.spot != Spot::body("");
        let fits = || {
            (value.is_null() || class(builder, place) == EDGES[edge].class)
                && surface.shapes.admits(place.shape, value)
        };
        let replaced = written.iter().any(|outer| place.spot.within(&outer.spot));
        if free
            && !replaced
            && fits()
            && builder.rng.chance(share)
            && call.set(&place.spot, value.clone())
        {
            written.push(place);
        }
    }
    change.edge = Some(edge);
    change.place = written.first().filter(|_| written.len() == 1).map(|place| (*place).clone());
    !written.is_empty()
}

fn at_bounds(builder: &Builder<'_>, base: &Call, places: &[Place], highest: bool) -> Option<Call> {
    let (surface, change) = (builder.surface, Some(Change::by(Operator::Boundary)));
    let mut call = Call { honest: false, exemplar: None, change, ..base.clone() };
    let free = places
        .iter()
        .filter(|own| base.tie_at(&own.spot).is_none() && !surface.is_path(base.op, &own.spot));
    let written = free.filter(|place| {
        let value = surface.shapes.get(place.shape).extreme(highest);
        value.is_some_and(|value| {
            call.get(&place.spot) != Some(&value) && call.set(&place.spot, value)
        })
    });
    (written.count() > 0).then_some(call)
}

fn class(builder: &Builder<'_>, place: &Place) -> Class {
    let shape = builder.surface.shapes.get(place.shape);
    match shape.format() {
        Some("date" | "date-time") => Class::Time,
        _ if shape.is_untyped() => Class::Any,
        _ if shape.allows(JsonType::Number) => Class::Number,
        _ if shape.allows(JsonType::String) => Class::Text,
        _ => Class::Any,
    }
}

/// A place by its impact. Ids and enums are mostly refused before any code sees them, so they count for less.
fn choose_place<'p>(
    builder: &mut Builder<'_>,
    call: &Call,
    places: &'p [Place],
    wanted: impl Fn(&Place) -> bool,
) -> Option<&'p Place> {
    let (shapes, impact) = (&builder.surface.shapes, &builder.experience[call.op].impact);
    builder.rng.weighted(places.iter().filter(|place| wanted(place)).map(|place| {
        let shape = shapes.get(place.shape);
        let closed = !shape.choices().is_empty()
            || shape.format() == Some("uuid")
            || (shape.allows(JsonType::Boolean) && !shape.is_untyped());
        let odds = impact.get(&place.spot.pattern()).copied().unwrap_or_default();
        (place, if closed { 0.15 } else { 1.0 } * (0.1 + odds.rate()))
    }))
}

/// Hypermutation: about a quarter of the values at first, and one in the focused phase, each by its impact.
fn nudge(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let is_gene = |call: &Call, place: &Place| {
        let untied = !call.ties.iter().any(|tie| tie.spot.within(&place.spot));
        untied
            && call.get(&place.spot).is_some_and(|value| {
                !value.is_object() || value.as_object().is_some_and(|members| members.len() < 2)
            })
    };
    let genes = places.iter().filter(|place| is_gene(call, place)).count();
    let count = 1 + builder.rng.below(glide(genes as f64 / 2.0, 1.0, builder.focus) as usize);
    let mut changed = false;
    for _ in 0..count {
        let Some(place) = choose_place(builder, call, places, |place| is_gene(call, place)) else {
            break;
        };
        if let Some(value) =
            call.root_mut(place.spot.root).and_then(|root| root.pointer_mut(&place.spot.pointer))
        {
            builder.surface.shapes.mutate_named(
                place.shape,
                &place.name,
                value,
                builder.focus,
                &mut builder.rng,
            );
            changed = true;
        }
    }
    changed
}

fn add(
    builder: &mut Builder<'_>,
    test: &mut Test,
    call: &mut Call,
    place: &Place,
    fill: Fill,
) -> bool {
    let seen = if builder.rng.chance(0.3) {
        builder.pool.draw(&place.name, &mut builder.rng)
    } else {
        None
    };
    let seen = seen.filter(|seen| builder.surface.shapes.admits(place.shape, seen));
    call.borrowed |= seen.is_some();
    let value = seen.unwrap_or_else(|| builder.value(place.shape, &place.name, fill));
    let added = call.set(&place.spot, value);
    builder.tie_references(test, call, Some(&place.spot));
    added
}

fn toggle(
    builder: &mut Builder<'_>,
    test: &mut Test,
    call: &mut Call,
    places: &[Place],
    change: &mut Change,
) -> bool {
    let optional: Vec<&Place> = places.iter().filter(|place| !place.required).collect();
    let Some(place) = builder
        .rng
        .weighted(optional.iter().map(|place| (*place, if place.present { 0.3 } else { 1.0 })))
    else {
        return false;
    };
    change.place = Some(place.clone());
    if place.present {
        call.remove(&place.spot)
    } else {
        add(builder, test, call, place, Fill { optional: 0.6, examples: 0.2, ..Fill::MINIMAL })
    }
}

fn enrich(builder: &mut Builder<'_>, test: &mut Test, call: &mut Call, places: &[Place]) -> bool {
    let fill = Fill {
        optional: 0.7,
        boundary: if builder.rng.chance(0.5) { 0.3 } else { 0.0 },
        examples: 0.1,
        pool: 0.0,
    };
    let share = [0.2, 0.5, 0.9][builder.rng.below(3)];
    let mut changed = false;
    for place in places.iter().filter(|place| !place.present) {
        changed |= builder.rng.chance(share) && add(builder, test, call, place, fill);
    }
    call.honest &= !changed || fill.boundary == 0.0;
    changed
}

fn orphan(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let refers = |place: &Place| call.tie_at(&place.spot).is_some_and(|tie| !tie.origin.is_new());
    let candidates: Vec<&Place> = places
        .iter()
        .filter(|place| {
            refers(place)
                || (!place.present
                    && builder.surface.shapes.get(place.shape).format() == Some("uuid"))
        })
        .collect();
    builder.rng.pick(&candidates).is_some_and(|place| builder.freshen(call, place))
}

fn switch_user(builder: &mut Builder<'_>, call: &mut Call) -> bool {
    let users = builder.surface.access.users.len();
    let index = builder.rng.below(users + 1);
    let who = if index < users && builder.surface.ops[call.op].hazard != Hazard::OwnAccount {
        Who::User(index)
    } else {
        Who::Anonymous
    };
    std::mem::replace(&mut call.who, who) != who
}

fn damage(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let surface = builder.surface;
    // The runner cannot see into a damaged request, so none goes where accounts are at stake.
    if !matches!(surface.ops[call.op].hazard, Hazard::None) {
        return false;
    }
    let place = choose_place(builder, call, places, |_| true);
    let slot = place.and_then(|place| place.spot.slot(surface, call.op, call.media()));
    let rng = &mut builder.rng;
    let odd = rng
        .pick(&EDGES)
        .filter(|edge| !edge.is_wildcard())
        .map(|edge| pointer::plain(&edge.value))
        .filter(|text| text.len() <= 20)
        .unwrap_or_default();
    call.raw = match slot {
        Some(Slot::Json(at)) if rng.chance(0.7) => {
            rng.pick(&LITERALS).map(|literal| Raw::Literal { at, literal })
        }
        Some(Slot::Query(name)) if rng.chance(0.4) => Some(Raw::ExtraQuery(Param::new(name, odd))),
        Some(Slot::Query(_)) if rng.chance(0.5) => Some(Raw::ExtraQuery(Param::new("extra", odd))),
        Some(slot @ (Slot::Path(_) | Slot::Query(_)))
            if place.is_some_and(|place| call.get(&place.spot).is_some_and(Value::is_string)) =>
        {
            Some(Raw::BadEscape(slot))
        }
        _ if call.body.is_some() => rng
            .pick(&[
                Raw::CutShort,
                Raw::EmptyBody,
                Raw::NotUtf8,
                Raw::DeepNesting,
                Raw::MediaType("text/plain"),
                Raw::MediaType("application/xml"),
            ])
            .cloned(),
        _ => None,
    };
    call.raw.is_some()
}
