//! The mutants that every operation gets in the opening. Most try a value in many places at once.

use serde_json::Value;

use super::{Change, Mutator, Operator, pour};
use crate::build::Builder;
use crate::chance::Chance;
use crate::complaint::Wish;
use crate::edges::EDGES;
use crate::genome::{Call, Spot};
use crate::repair::Lesson;
use crate::surface::Place;

/// Edge values of this prior are among them.
const FIRST: f64 = 5.0;
/// Of a longer list of allowed values, the rest are left to the search.
const MOST_CHOICES: usize = 8;

impl Mutator {
    /// The mutants of a call that are likeliest to crash it: the few best edge values, each in every place that allows it;
    /// every number at the highest, and at the lowest, that its schema states; and more than a loose pattern asks for.
    pub fn first_mutants(&mut self, builder: &mut Builder<'_>, base: &Call) -> Vec<Call> {
        let surface = builder.surface;
        let mut places = surface.places(base);
        let best = (0..EDGES.len()).filter(|edge| EDGES[*edge].prior >= FIRST);
        let mut mutants = Vec::from_iter(best.filter_map(|edge| {
            let (mut call, mut change) = (mutant(base), Change::by(Operator::Flood));
            self.is_first_flood(call.op, edge);
            pour(builder, &mut call, &places, edge, 1.0, &mut change)
                .then_some(Call { change: Some(change), ..call })
        }));
        places.retain(|own| base.tie_at(&own.spot).is_none());
        let is_free = |own: &&Place| !surface.is_path(base.op, &own.spot);
        for highest in [true, false] {
            let extremes = places.iter().filter(is_free).filter_map(|place| {
                Some((&place.spot, surface.shapes.get(place.shape).extreme(highest)?))
            });
            let mut call = mutant(base);
            mutants.extend(write(&mut call, extremes).then_some(call));
        }
        for place in places.iter().filter(is_free) {
            if !self.padded.contains(&place.name)
                && let Some(value) =
                    surface.shapes.padded(place.shape, &place.name, &mut builder.rng)
            {
                let mut call = mutant(base);
                call.change.iter_mut().for_each(|own| own.place = Some(place.clone()));
                mutants.extend(call.set(&place.spot, value).then_some(call));
                // A crash is tried in the other fields of that name anyway. One refusal may have another cause.
                self.padded.extend(builder.rng.chance(0.4).then(|| place.name.clone()));
            }
        }
        mutants
    }
}

/// Mutants that between them have each value that is listed for a place.
pub fn choices(builder: &mut Builder<'_>, base: &Call) -> Vec<Call> {
    let mut places = builder.surface.places(base);
    places.retain(|own| base.tie_at(&own.spot).is_none());
    (0..MOST_CHOICES).filter_map(|nth| choosing(builder, base, &places, nth)).collect()
}

/// The call with the nth of the values that the document, or an error message, lists for each place.
fn choosing(builder: &mut Builder<'_>, base: &Call, places: &[Place], nth: usize) -> Option<Call> {
    let (shapes, mut call) = (&builder.surface.shapes, mutant(base));
    let listed = places
        .iter()
        .filter_map(|own| Some((&own.spot, shapes.get(own.shape).choices().get(nth)?.clone())));
    let mut changed = write(&mut call, listed);
    for Lesson { spot, wish } in builder.experience[base.op].lessons.clone() {
        if let Wish::OneOf(told) = wish
            && let Some(choice) = told.into_iter().nth(nth)
        {
            changed |= builder.apply(&mut call, &Lesson { spot, wish: Wish::OneOf(vec![choice]) });
        }
    }
    changed.then_some(call)
}

fn mutant(base: &Call) -> Call {
    let change = Some(Change::by(Operator::Boundary));
    Call { honest: false, exemplar: None, change, ..base.clone() }
}

/// False if the call has all these values already.
fn write<'a>(call: &mut Call, values: impl Iterator<Item = (&'a Spot, Value)>) -> bool {
    let written = values
        .filter(|(spot, value)| call.get(spot) != Some(value) && call.set(spot, value.clone()));
    written.count() > 0
}
