//! The app's code as the agents have described it, and what of it has been covered.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use shakedown_model::coverage::{self, Coverage, Decision, Totals};
use shakedown_model::finding::Location;
use shakedown_model::sensed::TargetId;

use crate::protocol::{self, Kind};

#[derive(Default)]
pub struct Atlas {
    units: Vec<Unit>,
    /// By name and number of targets, since two loaders may hold different classes of one name.
    known: HashMap<(String, usize), usize>,
    targets: Vec<Target>,
    /// In the order in which they were covered.
    covered: Vec<TargetId>,
    /// Whether each line ran, by its unit and number. A line with a lambda on it has several targets.
    lines: HashMap<(usize, u32), bool>,
    totals: Totals,
    skipped: BTreeMap<String, String>,
}

struct Unit {
    name: String,
    file: String,
    targets: Range<usize>,
}

struct Target {
    unit: usize,
    kind: Kind,
    line: u32,
    group: i64,
    label: String,
    covered: bool,
}

impl Atlas {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// The targets that were covered after the first `known` ones.
    pub fn covered_after(&self, known: usize) -> &[TargetId] {
        self.covered.get(known..).unwrap_or_default()
    }

    pub fn coverage(&self) -> Coverage {
        let mut units = Vec::from_iter((0..self.units.len()).map(|unit| self.unit(unit)));
        units.retain(|unit| !unit.lines.is_empty() || !unit.decisions.is_empty());
        units.sort_by(|one, other| one.name.cmp(&other.name));
        Coverage { units, skipped: self.skipped.clone().into_iter().collect() }
    }

    fn unit(&self, index: usize) -> coverage::Unit {
        let Unit { name, file, targets } = &self.units[index];
        let (mut lines, mut decisions) = (BTreeMap::new(), BTreeMap::new());
        for Target { kind, line, group, label, covered, .. } in &self.targets[targets.clone()] {
            match kind {
                Kind::Line => *lines.entry(*line).or_default() |= covered,
                Kind::Branch => decisions
                    .entry((*line, *group))
                    .or_insert(Decision { line: *line, ways: Vec::new() })
                    .ways
                    .push((label.clone(), *covered)),
                Kind::Other => {}
            }
        }
        coverage::Unit {
            name: name.clone(),
            file: file.clone(),
            lines: lines.into_iter().collect(),
            decisions: decisions.into_values().collect(),
        }
    }

    /// Gives the unit's targets, which it has already if another instance described it.
    pub(crate) fn describe(&mut self, unit: protocol::Unit) -> Range<usize> {
        let protocol::Unit { name, file, targets, .. } = unit;
        let next = self.units.len();
        let index = *self.known.entry((name.clone(), targets.len())).or_insert(next);
        if index == next {
            let first = self.targets.len();
            for protocol::Target(kind, line, group, label) in targets {
                let line = u32::try_from(line).unwrap_or_default();
                match kind {
                    Kind::Line if self.lines.insert((index, line), false).is_none() => {
                        self.totals.lines.add(false)
                    }
                    Kind::Branch => self.totals.branches.add(false),
                    _ => {}
                }
                self.targets.push(Target { unit: index, kind, line, group, label, covered: false });
            }
            self.units.push(Unit { name, file, targets: first..self.targets.len() });
        }
        self.units[index].targets.clone()
    }

    pub(crate) fn skip(&mut self, skipped: protocol::Skipped) {
        self.skipped.insert(skipped.name, skipped.reason);
    }

    /// True if it was not covered before.
    pub(crate) fn cover(&mut self, id: TargetId, at_startup: bool) -> bool {
        let target = &mut self.targets[id as usize];
        if std::mem::replace(&mut target.covered, true) {
            return false;
        }
        self.covered.push(id);
        match target.kind {
            Kind::Line if self.lines.insert((target.unit, target.line), true) != Some(true) => {
                self.totals.lines.covered += 1;
                self.totals.startup_lines += usize::from(at_startup);
            }
            Kind::Branch => self.totals.branches.covered += 1,
            _ => {}
        }
        true
    }

    pub(crate) fn is_covered(&self, id: TargetId) -> bool {
        self.targets[id as usize].covered
    }

    /// Whether it is a line or a branch.
    pub(crate) fn is_reported(&self, id: TargetId) -> bool {
        self.targets[id as usize].kind != Kind::Other
    }

    pub(crate) fn location(&self, id: TargetId) -> Option<Location> {
        let Target { unit, line, .. } = self.targets[id as usize];
        (line > 0).then(|| Location { file: self.units[unit].file.clone(), line })
    }
}
