//! How much of the app's code a run reached, and what the app takes that its document leaves out.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ratio {
    pub covered: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub lines: Ratio,
    pub branches: Ratio,
    /// The lines that had run before the first request. They count as covered.
    pub startup_lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    pub units: Vec<Unit>,
    /// Each unit that ran unmeasured, with the reason.
    pub skipped: Vec<(String, String)>,
}

/// A class or a module.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    pub name: String,
    pub file: String,
    /// Each line in order, and whether it ran.
    pub lines: Vec<(u32, bool)>,
    pub decisions: Vec<Decision>,
}

/// A jump or a switch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub line: u32,
    /// The label of each way, and whether it was taken.
    pub ways: Vec<(String, bool)>,
}

/// Something that an operation's code reads or demands, and its document does not say.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Gap {
    pub operation: String,
    pub kind: GapKind,
    pub name: String,
    /// For a body its fields, and for a rule its JSON Schema.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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

impl Unit {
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
