//! Findings in many operations that are one bug in the code that those share.

use indexmap::{IndexMap, IndexSet};
use shakedown_model::Finding;

use crate::report::Entry;

/// From this many operations on, one finding stands for all.
const MANY: usize = 10;

pub struct Family<'a> {
    pub entry: &'a Entry,
    pub first: &'a Finding,
    pub others: Vec<&'a Finding>,
}

/// The findings in their order, but for those that an earlier one stands for.
pub fn families<'a>(findings: &[(&'a Entry, &'a Finding)]) -> Vec<Family<'a>> {
    let key = |finding: &'a Finding| Some((&finding.check, &finding.cause, trigger(finding)?));
    let mut operations: IndexMap<_, IndexSet<&String>> = IndexMap::new();
    for (_, finding) in findings {
        operations.entry(key(finding)).or_default().insert(&finding.operation);
    }
    let mut families: IndexMap<_, Family> = IndexMap::new();
    for (index, (entry, finding)) in findings.iter().enumerate() {
        let shared = key(finding).filter(|key| operations[&Some(*key)].len() >= MANY);
        families
            .entry(shared.ok_or(index))
            .and_modify(|family| family.others.push(finding))
            .or_insert(Family { entry, first: finding, others: Vec::new() });
    }
    families.into_values().collect()
}

/// The clause after "when", without the app's own words that may follow it.
fn trigger(finding: &Finding) -> Option<&str> {
    let (_, clause) = finding.detail.split_once(" when ")?;
    Some(clause.split(". It says: ").next().unwrap_or(clause).trim_end_matches('.'))
}
