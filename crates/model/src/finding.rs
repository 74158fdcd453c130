//! Findings: confirmed flaws, each with the runs and the assertions that prove it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::assertion::Assertion;
use crate::is_default;
use crate::scenario::Scenario;
use crate::trace::{Exchange, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Hardening advice.
    Info,
    /// A broken contract.
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// See [`finding_id`].
    pub id: String,
    pub check: String,
    pub title: String,
    pub severity: Severity,
    pub cwe: Vec<u32>,
    /// The class in the OWASP API Security Top 10, such as `API8:2023 Security Misconfiguration`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owasp: Option<String>,
    pub operation: String,
    pub engine: String,
    /// What tells this cause from others of the check in the operation: a parameter or an error's signature.
    #[serde(default)]
    pub cause: String,
    /// What is wrong here, in a sentence or two.
    pub detail: String,
    /// Why it matters.
    pub why: String,
    /// How to fix it.
    pub fix: String,
    #[serde(default)]
    pub location: Option<Location>,
    /// Run in this order.
    pub runs: Vec<Run>,
    /// The flaw shows when all of these hold. The last is the decisive one, which a repair makes false;
    /// the others say that the set-up and the control went as they should.
    pub verdict: Vec<Assertion>,
    /// The time limit under which the verdict was reached, in seconds.
    pub timeout: f64,
}

/// A place in the app's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub role: Role,
    pub scenario: Scenario,
    /// What each step sent and got when the finding was confirmed.
    #[serde(default)]
    pub evidence: Vec<Exchange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Honest use, from which the follow-up was made.
    Source,
    /// The follow-up with a harmless difference, which behaves differently.
    Control,
    /// The run that shows the flaw.
    FollowUp,
}

impl Finding {
    /// Whether its verdict rests on what only an agent sees.
    pub fn is_seen_inside(&self) -> bool {
        self.verdict.iter().any(|own| matches!(own.fact, crate::Fact::Executes(_)))
    }

    /// Whether the flaw shows in these traces, one for each run.
    pub fn shows(&self, traces: &[Trace]) -> bool {
        !self.verdict.is_empty() && self.verdict.iter().all(|assertion| assertion.holds(traces))
    }

    pub fn decisive(&self) -> Option<&Assertion> {
        self.verdict.last()
    }

    pub fn run(&self, role: Role) -> Option<&Run> {
        self.runs.iter().find(|run| run.role == role)
    }
}

/// Eight hex digits from the kind of flaw, the operation and the cause alone, so that baselines outlive
/// seeds, engines and edits to the app. Changing this function invalidates every user's baseline.
pub fn finding_id(check: &str, operation: &str, cause: &str) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(format!("{check}\0{operation}\0{cause}").as_bytes());
    format!("{:08x}", hash >> 32)
}

impl Severity {
    pub const ALL: [Self; 5] = [Self::Critical, Self::High, Self::Medium, Self::Low, Self::Info];

    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a severity; use critical, high, medium, low or info")]
pub struct UnknownSeverity(String);

impl FromStr for Severity {
    type Err = UnknownSeverity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |severity: &Self| severity.name().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownSeverity(text.to_owned()))
    }
}
