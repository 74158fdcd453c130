//! Adds up the counts of two runs.

use std::collections::HashMap;
use std::hash::Hash;

use shakedown_model::database::Usage;
use shakedown_model::event::{OperatorTally, RelationTally};
use shakedown_model::stub::{Called, Service};

use crate::report::Point;

/// Appends the items whose keys are new, and has `add` put each other one into its match.
pub fn by_key<T, K: Eq + Hash>(
    own: &mut Vec<T>,
    others: Vec<T>,
    key: impl Fn(&T) -> K,
    add: impl Fn(&mut T, T),
) {
    let places: HashMap<K, usize> = own.iter().map(&key).zip(0..).collect();
    for other in others {
        match places.get(&key(&other)) {
            Some(place) => add(&mut own[*place], other),
            None => own.push(other),
        }
    }
}

fn add<const N: usize>(own: [&mut u64; N], theirs: [u64; N]) {
    own.into_iter().zip(theirs).for_each(|(own, theirs)| *own = own.saturating_add(theirs));
}

pub fn operators(own: &mut Vec<OperatorTally>, others: Vec<OperatorTally>) {
    let join = |a: &mut OperatorTally, b: OperatorTally| {
        let OperatorTally { mutants, pass, fail, inconclusive, .. } = a;
        add([mutants, pass, fail, inconclusive], [b.mutants, b.pass, b.fail, b.inconclusive]);
    };
    by_key(own, others, |own| own.operator.clone(), join);
}

pub fn relations(own: &mut Vec<RelationTally>, others: Vec<RelationTally>) {
    let join = |a: &mut RelationTally, b: RelationTally| {
        let RelationTally { cases, pass, fail, inconclusive, repeats, requests, untried, .. } = a;
        add([cases, pass, fail, inconclusive], [b.cases, b.pass, b.fail, b.inconclusive]);
        add([repeats, requests, untried], [b.repeats, b.requests, b.untried]);
    };
    by_key(own, others, |own| own.relation.clone(), join);
}

pub fn services(own: &mut Vec<Service>, others: Vec<Service>) {
    let call = |a: &mut Called, b: Called| {
        add([&mut a.count], [b.count]);
        by_key(&mut a.operations, b.operations, String::clone, |_, _| {});
        a.shape = a.shape.take().or(b.shape);
    };
    let join = |a: &mut Service, b: Service| {
        by_key(&mut a.calls, b.calls, |own| (own.method.clone(), own.path.clone()), call);
    };
    by_key(own, others, |own| own.name.clone(), join);
}

/// Which statements two runs had in common is not stored, so the counts of those are the larger one's.
pub fn databases(own: &mut Vec<Usage>, others: Vec<Usage>) {
    let join = |a: &mut Usage, b: Usage| {
        add([&mut a.inserted, &mut a.refused, &mut a.resets], [b.inserted, b.refused, b.resets]);
        if b.statements > a.statements {
            (a.statements, a.unparsed, a.unmatched) = (b.statements, b.unparsed, b.unmatched);
        }
    };
    by_key(own, others, |own| own.database.to_string(), join);
}

/// Of two runs that began together, at the moments of the one that took longer.
pub fn timelines(one: &[Point], other: &[Point]) -> Vec<Point> {
    let end = |points: &[Point]| points.last().map_or(0.0, |last| last.seconds);
    let (longer, shorter) = if end(one) >= end(other) { (one, other) } else { (other, one) };
    let join = |own: &Point| {
        let theirs = shorter.iter().rfind(|theirs| theirs.seconds <= own.seconds);
        let theirs = theirs.copied().unwrap_or_default();
        Point {
            seconds: own.seconds,
            requests: own.requests.saturating_add(theirs.requests),
            succeeded: own.succeeded.saturating_add(theirs.succeeded),
            findings: own.findings.saturating_add(theirs.findings),
            lines: own.lines.max(theirs.lines),
            branches: own.branches.max(theirs.branches),
        }
    };
    longer.iter().map(join).collect()
}
