//! Honest calls for the other engines to start from. Where the suite wants the smallest way to each status, they
//! want every parameter that an operation takes, and each user's own use of it.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_model::{Fact, Scenario, Trace};

use crate::genome::{Call, Test, Who};
use crate::surface::Surface;
use crate::targets;

/// The most calls that are kept for one operation, caller and outcome.
const KEPT: usize = 3;

struct Source {
    scenario: Scenario,
    /// The places that its last call fills.
    places: BTreeSet<u64>,
    /// Lower is better: it needs nothing that another scenario made, and has few steps.
    cost: (bool, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reception {
    Served,
    Refused,
    /// Kept only for an operation that never served: a file name or an address that the search cannot guess may
    /// still be open to injection.
    Declined,
}

#[derive(Default)]
pub struct Sources(BTreeMap<(usize, Reception, Who), Vec<Source>>);

impl Sources {
    /// Keeps an honest call with its set-up if it fills a new place, or the same places at less cost.
    pub fn offer(&mut self, surface: &Surface, test: &Test, trace: &Trace, index: usize) {
        let call = &test.calls[index];
        let reception = match trace.steps[index].status() {
            _ if !call.honest || call.raw.is_some() || surface.is_sweeping(call.op) => return,
            Some(200..=399) => Reception::Served,
            Some(401 | 403) if call.who != Who::Anonymous => Reception::Refused,
            Some(400 | 404) => Reception::Declined,
            _ => return,
        };
        if reception == Reception::Declined && self.has_served(call.op) {
            return;
        }
        let kept = targets::lineage(surface, test, trace, index);
        let steps = || (0..=index).filter(|step| kept[*step]);
        if steps().any(|step| step < index && !trace.steps[step].succeeded()) {
            return;
        }
        let places = match reception {
            Reception::Served | Reception::Declined => filled(surface, call),
            Reception::Refused => BTreeSet::new(),
        };
        let leans = |step: usize| {
            let own = &test.calls[step];
            own.borrowed || own.who != call.who || names_an_untied_item(surface, own)
        };
        let cost = (steps().any(leans), steps().count());
        let known = self.0.entry((call.op, reception, call.who)).or_default();
        let is_covered = |place: &u64| {
            known.iter().any(|own| own.cost.0 <= cost.0 && own.places.contains(place))
        };
        let is_outdone = |own: &Source| {
            own.places.is_subset(&places)
                && cost.0 <= own.cost.0
                && (own.places != places || cost < own.cost)
        };
        let adds = known.is_empty() || (known.len() < KEPT && !places.iter().all(is_covered));
        if adds || known.iter().any(is_outdone) {
            known.retain(|own| !is_outdone(own));
            let mut scenario = test.keep(|step| kept[step]).lower(surface);
            scenario.name.clone_from(&surface.ops[call.op].name);
            if let Some(last) = scenario.steps.last_mut().filter(|_| reception != Reception::Served)
            {
                last.expect = Vec::from_iter(trace.steps[index].status().map(Fact::status));
            }
            known.push(Source { scenario, places, cost });
        }
    }

    fn has_served(&self, op: usize) -> bool {
        self.0.keys().any(|(own, reception, _)| (*own, *reception) == (op, Reception::Served))
    }

    /// Users' calls before the visitor's, and one call of each operation before a second.
    pub fn take(&mut self) -> Vec<Scenario> {
        let (mut all, mut served) = (Vec::new(), None);
        for ((op, reception, who), mut sources) in std::mem::take(&mut self.0) {
            served = if reception == Reception::Served { Some(op) } else { served };
            if reception == Reception::Declined && served == Some(op) {
                continue;
            }
            sources.sort_by_key(|own| (own.cost.0, std::cmp::Reverse(own.places.len())));
            let rank = |place: usize| (reception, place, who == Who::Anonymous, who);
            all.extend(sources.into_iter().enumerate().map(|(at, own)| (rank(at), own.scenario)));
        }
        all.sort_by_key(|(rank, _)| *rank);
        all.into_iter().map(|(_, scenario)| scenario).collect()
    }
}

fn filled(surface: &Surface, call: &Call) -> BTreeSet<u64> {
    let places = surface.places(call).into_iter().filter(|place| place.present);
    places.map(|place| place.pattern).collect()
}

/// Such an item may be one that another scenario made, and that is deleted by now.
fn names_an_untied_item(surface: &Surface, call: &Call) -> bool {
    surface.ops[call.op].variables.iter().any(|variable| call.tie_at(&variable.spot()).is_none())
}
