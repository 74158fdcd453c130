//! Adaptive mutation of one call: operators, places and edge values are each chosen by what they have brought so far.

mod first;
mod plain;

use std::collections::HashSet;

use shakedown_model::{JsonType, pointer};

pub use self::first::choices;
use self::plain::{damage, enrich, nudge, orphan, switch_user, toggle};
use crate::build::Builder;
use crate::chance::{Chance, Odds};
use crate::edges::{Class, EDGES, EdgeValue};
use crate::genome::{Call, Root, Spot, Test};
use crate::invalid::violate;
use crate::novelty::{Novelty, Try};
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
    (Operator::Violate, 4.0),
    (Operator::Nudge, 1.5),
    (Operator::Toggle, 1.5),
    (Operator::Enrich, 2.0),
    (Operator::Orphan, 0.7),
    (Operator::SwitchUser, 0.3),
    (Operator::Damage, 1.0),
];

/// Of a call with more places, one flood reaches about so many. A long text in each would make megabytes.
const WIDEST_FLOOD: f64 = 300.0;

#[derive(Clone, Debug)]
pub struct Change {
    pub operator: Operator,
    pub place: Option<Place>,
    /// An index into [`EDGES`].
    pub edge: Option<usize>,
    /// The place's schema does not allow that value.
    forbidden: bool,
    /// Set if it was the first of its kind.
    pub first: Option<Try>,
}

impl Change {
    pub fn by(operator: Operator) -> Self {
        Self { operator, place: None, edge: None, forbidden: false, first: None }
    }
}

/// What each operator and edge value has brought, and which have been tried where.
pub struct Mutator {
    operators: [Odds; OPERATORS.len()],
    edges: Vec<Odds>,
    /// Of the edge values that their place's schema did not allow.
    forbidden: Odds,
    /// By edge value, its prior times its [`favour`]. Kept, since every draw reads them all.
    weights: Vec<f64>,
    /// By operation and edge value.
    flooded: Vec<Vec<bool>>,
    /// The names of the fields whose loose patterns the opening is done with.
    padded: HashSet<String>,
    edge_novelty: Novelty,
    boundary_novelty: Novelty,
    violation_novelty: Novelty,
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
            padded: HashSet::new(),
            edge_novelty: Novelty::default(),
            boundary_novelty: Novelty::default(),
            violation_novelty: Novelty::default(),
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

    /// Lets a change count as untried again, since the app never got as far as reading it.
    pub fn retract(&mut self, op: usize, change: &Change) {
        match (change.operator, change.first, change.edge) {
            (Operator::Edge, Some(first), _) => self.edge_novelty.forget(first),
            (Operator::Boundary, Some(first), _) => self.boundary_novelty.forget(first),
            (Operator::Violate, Some(first), _) => self.violation_novelty.forget(first),
            (Operator::Flood, _, Some(edge)) => self.flooded[op][edge] = false,
            _ => {}
        }
    }

    /// Changes a call of this test in one way. The calls that its new references need are appended to the test.
    pub fn vary(&mut self, builder: &mut Builder<'_>, test: &mut Test, call: &mut Call) {
        self.vary_at(builder, test, call, &builder.surface.places(call));
    }

    /// Appends so many mutants of a call to the test.
    pub fn breed(&mut self, builder: &mut Builder<'_>, test: &mut Test, base: &Call, count: usize) {
        let places = builder.surface.places(base);
        test.calls.reserve(count);
        for _ in 0..count {
            let mut mutant = base.clone();
            self.vary_at(builder, test, &mut mutant, &places);
            test.calls.push(mutant);
        }
    }

    fn vary_at(
        &mut self,
        builder: &mut Builder<'_>,
        test: &mut Test,
        call: &mut Call,
        places: &[Place],
    ) {
        (call.invalid, call.raw, call.exemplar, call.change) = (None, None, None, None);
        for _ in 0..6 {
            let weights = OPERATORS
                .iter()
                .zip(self.operators)
                .map(|((operator, prior), odds)| (*operator, prior * favour(odds)));
            let Some(operator) = builder.rng.weighted(weights) else { return };
            let mut change = Change::by(operator);
            let changed = match operator {
                Operator::Edge => self.edge(builder, call, places, &mut change),
                Operator::Flood => self.flood(builder, call, places, &mut change),
                Operator::Boundary => self.boundary(builder, call, places, &mut change),
                Operator::Violate => {
                    violate(builder, &mut self.violation_novelty, call, places, &mut change)
                }
                Operator::Nudge => nudge(builder, call, places),
                Operator::Toggle => toggle(builder, test, call, places, &mut change),
                Operator::Enrich => enrich(builder, test, call, places),
                Operator::Orphan => orphan(builder, call, places),
                Operator::SwitchUser => switch_user(builder, call),
                Operator::Damage => damage(builder, call, places),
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
            if !passed_over {
                change.first = self.edge_novelty.first(call.op, place.pattern, edge as u64);
            }
            if change.first.is_some() || attempt == 0 {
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
            let choice = hash ^ u64::from(value.is_string());
            change.first = self.boundary_novelty.first(call.op, place.pattern, choice);
            if change.first.is_some() || (attempt == 0 && builder.rng.chance(0.3)) {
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
    let share = share.min(WIDEST_FLOOD / places.len() as f64);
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
        let odds = impact.get(&place.pattern).copied().unwrap_or_default();
        (place, if closed { 0.15 } else { 1.0 } * (0.1 + odds.rate()))
    }))
}
