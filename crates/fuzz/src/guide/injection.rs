//! A value of the request that stands in a statement's text is sent again with a condition after it. The inspector
//! sees whether that ran as SQL.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::pointer;
use shakedown_model::row::Engine;
use shakedown_model::sensed::Sensed;
use shakedown_oracle::probe::sql::{INNER_CONDITION, INNER_PROBES};

use super::gene::{Gene, genes};
use super::observe::Seen;
use super::{Aim, Guide};

/// A field may be concatenated on one path through the code and not on another.
const TRIES: u8 = 3;
const MOST_KNOWN: usize = 50_000;

#[derive(Default)]
pub struct Injection {
    is_on: bool,
    /// How often each operation has run each text. A text that stays the same holds no value of a request.
    texts: HashMap<(usize, u64), u8>,
    /// By field, and the line that ran the statement.
    tries: HashMap<(u64, u64), u8>,
}

impl Injection {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }
}

/// Counts a use, and says whether it was one of the first `most`.
fn is_early<K: Eq + std::hash::Hash>(counts: &mut HashMap<K, u8>, key: K, most: u8) -> bool {
    if counts.len() >= MOST_KNOWN {
        counts.clear();
    }
    let count = counts.entry(key).or_default();
    *count = count.saturating_add(1);
    *count <= most
}

impl Guide {
    pub(super) fn probe_statements(&mut self, seen: &Seen<'_>, sensed: &Sensed) {
        let op = seen.call().op;
        let sql =
            sensed.statements.iter().filter(|own| own.engine != Engine::Mongodb && !own.failed);
        for statement in sql {
            let hash = xxhash_rust::xxh3::xxh3_64(statement.text.as_bytes());
            if !self.injection.is_on || !is_early(&mut self.injection.texts, (op, hash), 1) {
                continue;
            }
            let text = statement.text.to_lowercase();
            let place = statement.location.as_ref().map_or(0, |own| own.line.into());
            for (gene, value) in values(seen) {
                // A short value may be there by chance, which costs only the probes.
                if !text.contains(&value.to_lowercase()) || value.contains(INNER_CONDITION) {
                    continue;
                }
                if is_early(
                    &mut self.injection.tries,
                    (gene.key(op), if value.len() > 3 { place } else { 0 }),
                    TRIES,
                ) {
                    let test = seen.individual();
                    let last = test.calls.len() - 1;
                    let probes = INNER_PROBES.iter().filter_map(|probe| {
                        gene.variant(&test.calls[last], format!("{value}{probe}").into())
                    });
                    self.queue(
                        seen.surface,
                        &test,
                        probes.map(|call| (last, call, Aim::default())),
                    );
                }
            }
        }
    }
}

/// The texts and numbers that the call really sent, bound ones too.
fn values(seen: &Seen<'_>) -> Vec<(Gene, String)> {
    let (surface, call, sent) =
        (seen.surface, seen.call(), seen.trace.steps[seen.index].request.as_ref());
    let tied = call.ties.iter().filter_map(|tie| {
        Some((
            Gene::at(tie.spot.clone()),
            sent?.get(&tie.spot.slot(surface, call.op, call.media())?)?,
        ))
    });
    let free =
        genes(surface, call).into_iter().filter_map(|gene| Some((gene.clone(), gene.get(call)?)));
    let scalars =
        tied.chain(free).filter(|(_, value)| matches!(value, Value::String(_) | Value::Number(_)));
    scalars
        .map(|(gene, value)| (gene, pointer::plain(&value)))
        .filter(|(_, text)| !text.trim().is_empty())
        .collect()
}
