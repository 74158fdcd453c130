//! How much of the app's code a run reached, and what the app takes that its document leaves out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    pub covered: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub lines: Ratio,
    pub branches: Ratio,
    /// The lines that had run before the first request. They count as covered.
    pub startup_lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub units: Vec<Unit>,
    /// Each unit that ran unmeasured, with the reason.
    pub skipped: Vec<(String, String)>,
}

/// A class or a module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    pub file: String,
    /// Each line in order, and whether it ran.
    pub lines: Vec<(u32, bool)>,
    pub decisions: Vec<Decision>,
}

/// A jump or a switch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub line: u32,
    /// The label of each way, and whether it was taken.
    pub ways: Vec<(String, bool)>,
}

/// Something that an operation's code reads or demands, and its document does not say.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Gap {
    pub operation: String,
    pub kind: GapKind,
    pub name: String,
    /// For a body its fields, and for a rule its JSON Schema.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GapKind {
    Query,
    Header,
    Body,
    Field,
    Rule,
}

impl Ratio {
    pub fn of(covered: impl IntoIterator<Item = bool>) -> Self {
        let mut ratio = Self::default();
        covered.into_iter().for_each(|covered| ratio.add(covered));
        ratio
    }

    pub fn add(&mut self, covered: bool) {
        self.covered += usize::from(covered);
        self.total += 1;
    }
}

impl Coverage {
    /// Adds what another run of the same code reached.
    pub fn add(&mut self, other: &Self) {
        let mut units =
            BTreeMap::from_iter(self.units.drain(..).map(|own| (own.name.clone(), own)));
        for theirs in &other.units {
            units.entry(theirs.name.clone()).or_insert_with(|| theirs.clone()).add(theirs);
        }
        self.units = units.into_values().collect();
        self.skipped.extend(other.skipped.iter().cloned());
        self.skipped.sort();
        self.skipped.dedup();
    }

    pub fn totals(&self, startup_lines: usize) -> Totals {
        let lines = self.units.iter().flat_map(|own| &own.lines);
        let ways = self.units.iter().flat_map(|own| &own.decisions).flat_map(|own| &own.ways);
        Totals {
            lines: Ratio::of(lines.map(|(_, ran)| *ran)),
            branches: Ratio::of(ways.map(|(_, taken)| *taken)),
            startup_lines,
        }
    }
}

impl Unit {
    /// A unit of another build, whose lines have moved, adds nothing.
    fn add(&mut self, other: &Self) {
        if !self.lines.iter().map(|own| own.0).eq(other.lines.iter().map(|own| own.0)) {
            return;
        }
        self.lines.iter_mut().zip(&other.lines).for_each(|(own, theirs)| own.1 |= theirs.1);
        for (own, theirs) in self.decisions.iter_mut().zip(&other.decisions) {
            own.ways.iter_mut().zip(&theirs.ways).for_each(|(own, theirs)| own.1 |= theirs.1);
        }
    }

    pub fn line_ratio(&self) -> Ratio {
        Ratio::of(self.lines.iter().map(|(_, ran)| *ran))
    }

    pub fn branch_ratio(&self) -> Ratio {
        Ratio::of(self.decisions.iter().flat_map(|own| &own.ways).map(|(_, taken)| *taken))
    }
}

impl Decision {
    pub fn was_reached(&self) -> bool {
        self.ways.iter().any(|(_, taken)| *taken)
    }
}
