//! SARIF 2.1.0, in the shape that GitHub code scanning needs.
//!
//! Fixed findings are left out, not marked `absent`: code scanning closes an alert when its result is gone.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};
use shakedown_model::event::Status;
use shakedown_model::{Finding, Place, Severity};

use super::markdown::prose;
use super::repository::Repository;
use crate::report::{Entry, View};
use crate::wording::{self, line};

/// Code scanning rejects a file with more results, or a rule with more tags.
const MAX_RESULTS: usize = 25_000;
const MAX_TAGS: usize = 20;

pub fn render(view: &View) -> String {
    let report = &view.report;
    let places = Places::new(view);
    let mut checks: IndexMap<&str, Vec<&Finding>> = IndexMap::new();
    let mut results = Vec::new();
    for (entry, finding) in view.findings().take(MAX_RESULTS) {
        let rule = checks.entry(&finding.check);
        results.push(result(view, entry, finding, rule.index(), places.of(finding)));
        rule.or_default().push(finding);
    }
    let skipped = report.skipped.iter();
    let notes: Vec<_> = skipped
        .map(|entry| format!("The check {} was skipped: {}", entry.check, entry.reason))
        .chain(wording::caveat(report).map(str::to_owned))
        .map(|note| json!({"level": "warning", "message": message(&note)}))
        .collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": report.tool,
                "semanticVersion": report.version,
                "rules": checks.values().filter_map(|findings| rule(findings)).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.status == Status::Complete,
                "startTimeUtc": report.started,
                "toolExecutionNotifications": notes,
            }],
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

/// The rule of one check, from its findings, of which the first is the most severe.
fn rule(findings: &[&Finding]) -> Option<Value> {
    let first = findings.first()?;
    let one_title = findings.iter().all(|finding| finding.title == first.title);
    let cwes: BTreeSet<_> = findings.iter().flat_map(|finding| &finding.cwe).collect();
    let cwes = cwes.iter().map(|cwe| format!("external/cwe/cwe-{cwe:03}"));
    let tags: Vec<_> = ["security".to_owned()].into_iter().chain(cwes).take(MAX_TAGS).collect();
    let mut help = message(&format!("{} How to fix it: {}", first.why, first.fix));
    help["markdown"] = json!(format!(
        "**Why it matters:** {}\n\n**How to fix it:** {}{}",
        prose(&first.why, 2000),
        prose(&first.fix, 2000),
        first
            .owasp
            .iter()
            .map(|class| format!("\n\nOWASP {}", prose(class, 100)))
            .collect::<String>()
    ));
    Some(json!({
        "id": line(&first.check, 200),
        "name": line(&first.check, 200),
        "shortDescription": message(if one_title { &first.title } else { &first.check }),
        "fullDescription": message(if first.why.is_empty() { &first.title } else { &first.why }),
        "help": help,
        "defaultConfiguration": {"level": level(first.severity)},
        "properties": {
            "tags": tags,
            "precision": "high",
            "security-severity": score(first.severity),
        },
    }))
}

fn result(view: &View, entry: &Entry, finding: &Finding, rule: usize, place: Value) -> Value {
    let id = line(&finding.id, 64);
    let text = format!("{} in {}: {}", finding.title, finding.operation, finding.detail);
    let mut result = json!({
        "ruleId": line(&finding.check, 200),
        "ruleIndex": rule,
        "level": level(finding.severity),
        "message": message(&text),
        "locations": [{
            "physicalLocation": place,
            "logicalLocations": [{"name": line(&finding.operation, 400), "kind": "resource"}],
        }],
        // Code scanning reads only the first key. Left to itself it would hash the line, which
        // findings share and edits change.
        "partialFingerprints": {"primaryLocationLineHash": format!("{id}:1"), "shakedownId/v1": id},
        "properties": {"severity": finding.severity, "replay": view.replay(finding)},
    });
    if view.report.baseline {
        result["baselineState"] = json!(if entry.in_baseline { "unchanged" } else { "new" });
    }
    // An empty list says "not suppressed", where a missing one would say "unknown".
    result["suppressions"] = (entry.accepted_reason.iter())
        .map(|reason| {
            json!({"kind": "external", "status": "accepted", "justification": line(reason, 1000)})
        })
        .collect();
    result
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as a placeholder. Other braces
/// stay single, because viewers show a message without arguments as it stands.
fn message(text: &str) -> Value {
    let mut text = line(text, 900).replace("](", "] (");
    for digit in 0..10 {
        text = text.replace(&format!("{{{digit}"), &format!("{{ {digit}"));
    }
    json!({"text": text})
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// A score inside the band that code scanning gives the same name; zero has none.
fn score(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        Severity::Info => "0.0",
    }
}

struct Places<'a> {
    repository: Repository,
    operations: HashMap<&'a str, &'a Place>,
    fallback: String,
}

impl<'a> Places<'a> {
    fn new(view: &View<'a>) -> Self {
        let repository = Repository::around(Path::new("."));
        let document = view.info.document.as_ref().and_then(|path| repository.file(path));
        Self {
            operations: view.info.operations.iter().map(|(name, at)| (name.as_str(), at)).collect(),
            fallback: document.unwrap_or_else(|| repository.fallback()),
            repository,
        }
    }

    fn of(&self, finding: &Finding) -> Value {
        let in_source = finding.location.as_ref();
        let in_source = in_source.and_then(|at| Some((self.repository.source(&at.file)?, at.line)));
        let in_document = || {
            let at = self.operations.get(finding.operation.as_str())?;
            Some((self.repository.file(&at.file)?, at.line.unwrap_or(1)))
        };
        let (uri, line) =
            in_source.or_else(in_document).unwrap_or_else(|| (self.fallback.clone(), 1));
        json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}})
    }
}
