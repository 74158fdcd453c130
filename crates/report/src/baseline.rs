//! Findings that do not fail a run: those of an earlier report, and those that the user accepts.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use shakedown_model::Finding;
use shakedown_model::filter::Pattern;
use shakedown_model::stored::StoredError;

use crate::error::ReportError;
use crate::folder::REPORT;
use crate::reader::read_stored;
use crate::report::Earlier;

/// Accepts the findings that match all of its given parts. With no part given it accepts none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accepted {
    pub id: Option<String>,
    pub check: Option<String>,
    pub operation: Option<Pattern>,
    pub reason: String,
}

impl Accepted {
    pub fn matches(&self, finding: &Finding) -> bool {
        let (method, path) = finding.operation.split_once(' ').unwrap_or(("", &finding.operation));
        let parts = [
            self.id.as_ref().map(|id| id.trim().eq_ignore_ascii_case(&finding.id)),
            self.check.as_ref().map(|check| *check == finding.check),
            self.operation.as_ref().map(|pattern| pattern.matches(method, path)),
        ];
        parts.contains(&Some(true)) && !parts.contains(&Some(false))
    }
}

impl fmt::Display for Accepted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.id.as_ref().map(|id| format!("id {id}")),
            self.check.as_ref().map(|check| format!("check {check}")),
            self.operation.as_ref().map(|pattern| format!("operation {pattern}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// The findings of an earlier run, held in memory so that this run may replace their file.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    findings: IndexMap<String, Earlier>,
    never_succeeded: HashSet<String>,
}

#[derive(Deserialize)]
struct File {
    findings: Vec<Earlier>,
    #[serde(default)]
    not_tested: Vec<Earlier>,
    #[serde(default)]
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    name: String,
    succeeded: Option<bool>,
}

impl Baseline {
    /// Reads an earlier `report.json`, or the one in a folder.
    pub fn read(path: &Path) -> Result<Self, ReportError> {
        let path = if path.is_dir() { path.join(REPORT) } else { path.to_owned() };
        let file: File = read_stored(&path, "baseline").map_err(|error| match error {
            ReportError::Malformed { path, cause: StoredError::Malformed(cause), .. } => {
                ReportError::NotABaseline { path, cause }
            }
            _ if error.is_not_found() => ReportError::NoBaseline { path: path.clone() },
            _ => error,
        })?;
        // What the earlier run could not test stays known, so that a partial run which replaces
        // its own baseline forgets nothing.
        let findings = file.findings.into_iter().chain(file.not_tested);
        let failed = file.operations.into_iter().filter(|entry| entry.succeeded == Some(false));
        Ok(Self {
            findings: findings.map(|finding| (finding.id.clone(), finding)).collect(),
            never_succeeded: failed.map(|operation| operation.name).collect(),
        })
    }

    pub fn contains(&self, id: &str) -> bool {
        self.findings.contains_key(id)
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Earlier> {
        self.findings.values()
    }

    pub(crate) fn never_succeeded(&self, operation: &str) -> bool {
        self.never_succeeded.contains(operation)
    }
}
