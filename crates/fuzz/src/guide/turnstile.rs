//! Learns the fields in which the framework refuses whatever the document forbids, before any of the app's code runs.
//! Such requests are slow and reach nothing, so few more of them are sent.

use std::collections::HashMap;

use shakedown_model::Trace;
use shakedown_schema::Rng;

use super::gene::genes;
use crate::chance::{Chance, Odds};
use crate::genome::{Call, Test};
use crate::surface::Surface;

/// So many refusals, with no value let through, close a field.
const PROOF: f64 = 60.0;
const MOST_FIELDS: usize = 50_000;

/// By field, how often a forbidden value got in.
#[derive(Default)]
pub struct Turnstile(HashMap<u64, Odds>);

/// The first field with a forbidden value of its own.
fn breach(surface: &Surface, call: &Call) -> Option<u64> {
    let is_broken = |gene: &super::gene::Gene| {
        gene.get(call)
            .is_some_and(|own| !own.is_object() && !own.is_array() && !gene.admits(surface, &own))
    };
    (!call.honest)
        .then(|| genes(surface, call).into_iter().find(is_broken))?
        .map(|gene| gene.key(call.op))
}

impl Turnstile {
    /// Drops the calls that would likely be turned away, unless that is all of them. Gives each other call's breach.
    pub fn thin(&self, surface: &Surface, test: &mut Test, rng: &mut Rng) -> Vec<Option<u64>> {
        let mut breaches = Vec::from_iter(test.calls.iter().map(|call| breach(surface, call)));
        let passes = Vec::from_iter(breaches.iter().map(|field| {
            let closed = field.and_then(|own| self.0.get(&own)).filter(|odds| odds.wins == 0);
            closed.is_none_or(|odds| rng.chance((PROOF / f64::from(odds.tries)).powi(2)))
        }));
        if !test.batch && passes.contains(&true) && passes.contains(&false) {
            let mut kept = test.needed(|index| passes[index]).into_iter();
            breaches.retain(|_| kept.next() == Some(true));
            *test = test.keep(|index| passes[index]);
        }
        breaches
    }

    pub fn record(&mut self, breaches: &[Option<u64>], trace: &Trace) {
        for (field, ran) in breaches.iter().zip(&trace.steps) {
            if let Some((field, sensed)) =
                field.zip(ran.sensed.as_ref()).filter(|_| self.0.len() < MOST_FIELDS)
            {
                self.0
                    .entry(field)
                    .or_default()
                    .record(sensed.has_entered || ran.status().is_none_or(|own| own >= 500));
            }
        }
    }
}
