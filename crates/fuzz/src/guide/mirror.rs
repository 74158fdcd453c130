//! One value of a test is written over another, between any of its calls and rows. Code often matches things by a
//! name that no key declares, in a helper whose own branches were covered long ago and so give no distance.

use serde_json::Value;
use shakedown_database::Cell;
use shakedown_runner::Hazard;

use super::Guide;
use super::gene::{Gene, genes};
use crate::build::Builder;
use crate::chance::Chance;
use crate::genome::Test;
use crate::surface::Surface;

enum Holder {
    Call(usize, Gene),
    Row(Cell),
}

/// Makes a test send the same values each time, which only a reset database can bear. The runner's guard knows a new
/// account by its fresh name, so that stays fresh.
pub fn freeze(surface: &Surface, test: &mut Test) {
    for call in test.calls.iter_mut().filter(|own| surface.ops[own.op].hazard == Hazard::None) {
        call.ties.retain(|tie| !tie.origin.is_new());
    }
}

impl Guide {
    /// None unless the databases are reset.
    pub(super) fn mirrored(&mut self, builder: &mut Builder<'_>, parent: &Test) -> Option<Test> {
        let (surface, rng, feeder) = (builder.surface, &mut builder.rng, &mut self.queries.feeder);
        feeder.surveys.iter().find(|own| own.is_writable())?;
        let mut test = parent.clone();
        freeze(surface, &mut test);
        let of_calls = test.calls.iter().enumerate().flat_map(|(index, call)| {
            let own = genes(surface, call).into_iter();
            own.filter_map(move |gene| Some((gene.get(call)?, Holder::Call(index, gene))))
        });
        let of_rows =
            Cell::all(&test.rows).into_iter().map(|cell| (cell.value.clone(), Holder::Row(cell)));
        let mut all = Vec::from_iter(of_calls.chain(of_rows));
        all.retain(|(value, _)| value.is_string() || value.is_number());
        let mut left = 1 + usize::from(rng.chance(0.3));
        for _ in 0..12 {
            let ((value, _), (old, holder)) = (rng.pick(&all)?, rng.pick(&all)?);
            let is_like = value != old
                && value.is_string() == old.is_string()
                && (value.is_string() || rng.chance(0.3));
            let mut write = |value: &Value| match holder {
                Holder::Call(index, gene) => {
                    test.calls[*index].exemplar = None;
                    gene.admits(surface, value) && gene.set(&mut test.calls[*index], value.clone())
                }
                Holder::Row(cell) => feeder
                    .with(&test.rows, cell, value.clone(), rng)
                    .map(|rows| test.rows = rows)
                    .is_some(),
            };
            left -= usize::from(is_like && write(value));
            if left == 0 {
                return Some(test);
            }
        }
        None
    }
}
