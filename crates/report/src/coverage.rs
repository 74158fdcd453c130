//! The app's code in `report.json`: what was covered, class by class, and what never was.

use serde::Serialize;
use shakedown_model::coverage::{self, Ratio, Totals, Unit};

const MOST_UNFLIPPED: usize = 5000;

#[derive(Debug, Serialize)]
pub struct Coverage {
    #[serde(flatten)]
    pub totals: Totals,
    /// What the agent ran in and measured.
    pub agent: Option<String>,
    /// The lists are empty until the run ends.
    pub classes: Vec<Class>,
    pub unflipped: Vec<Unflipped>,
    pub uninstrumented: Vec<Uninstrumented>,
}

#[derive(Debug, Serialize)]
pub struct Class {
    pub name: String,
    pub file: String,
    pub lines: Ratio,
    pub branches: Ratio,
}

/// A condition that was reached, and did not go every way.
#[derive(Debug, Serialize)]
pub struct Unflipped {
    pub file: String,
    pub line: u32,
    /// The ways that it never went.
    pub never: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Uninstrumented {
    pub name: String,
    pub reason: String,
}

impl Coverage {
    pub fn new(totals: Totals, agent: Option<String>, detail: &coverage::Coverage) -> Self {
        let class = |unit: &Unit| Class {
            name: unit.name.clone(),
            file: unit.file.clone(),
            lines: unit.line_ratio(),
            branches: unit.branch_ratio(),
        };
        let skipped = detail.skipped.iter().cloned();
        Self {
            totals,
            agent,
            classes: detail.units.iter().map(class).collect(),
            unflipped: detail.units.iter().flat_map(unflipped).take(MOST_UNFLIPPED).collect(),
            uninstrumented: skipped.map(|(name, reason)| Uninstrumented { name, reason }).collect(),
        }
    }
}

fn unflipped(unit: &Unit) -> impl Iterator<Item = Unflipped> {
    unit.decisions.iter().filter(|own| own.was_reached()).filter_map(|decision| {
        let never = decision.ways.iter().filter(|(_, taken)| !taken);
        let never = Vec::from_iter(never.map(|(label, _)| label.clone()));
        (!never.is_empty()).then(|| Unflipped {
            file: unit.file.clone(),
            line: decision.line,
            never,
        })
    })
}
