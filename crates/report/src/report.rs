//! The types of `report.json`. They are a promise to users: add fields, but rename none.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shakedown_model::coverage::{self, Gap};
use shakedown_model::event::{
    Inconclusive, OperatorTally, RelationTally, RunInfo, Skipped, Status,
};
use shakedown_model::finding::{Location, Role};
use shakedown_model::site::Site;
use shakedown_model::{
    Access, Finding, Place, Request, Severity, Shard, Step, Upstream, Warning, text,
};

use crate::coverage::Coverage;
use crate::trees::Trees;

/// Whether a subcommand tests the app. The others only make test cases.
pub fn is_test(command: &str) -> bool {
    !matches!(command, "import" | "record")
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub tool: &'static str,
    pub version: &'static str,
    pub status: Status,
    /// None for a run that tests nothing.
    pub verdict: Option<Judgement>,
    pub failing: usize,
    pub fail_on: Severity,
    pub command: String,
    pub url: String,
    pub title: String,
    pub document: Option<String>,
    pub started: String,
    pub seed: u64,
    pub shard: Option<ShardRecord>,
    /// Only of merged shards.
    pub missing_shards: Vec<u32>,
    pub requests: u64,
    pub seconds: f64,
    pub checks: Vec<String>,
    pub operations: Vec<Operation>,
    pub operators: Vec<OperatorTally>,
    #[serde(default)]
    pub relations: Vec<RelationTally>,
    /// The most severe first.
    pub findings: Vec<Entry>,
    /// Whether the run was compared with a baseline.
    pub baseline: bool,
    pub fixed: Vec<Earlier>,
    pub not_tested: Vec<NotTested>,
    pub unused_acceptances: Vec<String>,
    /// None in a black-box run.
    pub coverage: Option<Coverage>,
    pub document_gaps: Vec<Gap>,
    pub services: Vec<shakedown_model::stub::Service>,
    pub databases: Vec<shakedown_model::database::Usage>,
    pub imported: Option<Imported>,
    /// Empty without a crawl.
    pub crawled: Vec<Crawled>,
    /// The path of the document that a crawl inferred.
    pub inferred: Option<&'static str>,
    pub skipped: Vec<Skipped>,
    pub inconclusive: Vec<Inconclusive>,
    pub warnings: Vec<Warning>,
    pub timeline: Vec<Point>,
    pub scenarios: Vec<String>,
    pub access: Access,
    pub upstreams: Vec<Upstream>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardRecord {
    #[serde(flatten)]
    pub shard: Shard,
    /// The same in all shards that split the same operations.
    pub deal: String,
}

/// One visitor's part of a crawl.
#[derive(Debug, Serialize)]
pub struct Crawled {
    /// None is the anonymous visitor.
    pub user: Option<String>,
    pub states: usize,
    pub complete: bool,
}

/// The entries of the recordings. Together they are all that were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub exchanges: u64,
    pub skipped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judgement {
    Passed,
    Failed,
    /// Nothing fails so far, but the run did not reach its end.
    Incomplete,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Operation {
    pub name: String,
    /// In the API's document.
    pub place: Place,
    pub requests: u64,
    pub statuses: BTreeMap<u16, u64>,
    pub succeeded: bool,
    /// Why it never succeeded.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: String,
    pub check: String,
    pub title: String,
    pub severity: Severity,
    pub cwe: Vec<u32>,
    pub owasp: Option<String>,
    pub operation: String,
    pub engine: String,
    pub detail: String,
    pub scenario: String,
    pub location: Option<Location>,
    pub state: State,
    /// True of known findings, and of accepted ones that the baseline has too.
    pub in_baseline: bool,
    pub accepted_reason: Option<String>,
    pub failing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    New,
    /// In the baseline.
    Known,
    Accepted,
}

/// A finding of the baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Earlier {
    pub id: String,
    pub check: String,
    pub title: String,
    pub severity: Severity,
    pub operation: String,
}

#[derive(Debug, Serialize)]
pub struct NotTested {
    #[serde(flatten)]
    pub finding: Earlier,
    pub reason: &'static str,
}

/// The totals at one moment of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub seconds: f64,
    pub requests: u64,
    /// Operations that have answered with a 2xx.
    pub succeeded: usize,
    pub findings: usize,
    /// Covered so far; only with an agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branches: Option<usize>,
}

impl Report {
    pub fn never_succeeded(&self) -> impl Iterator<Item = (&Operation, &str)> {
        self.operations
            .iter()
            .filter_map(|operation| Some((operation, operation.reason.as_deref()?)))
    }

    pub fn count(&self, counts: impl Fn(&Entry) -> bool) -> usize {
        self.findings.iter().filter(|entry| counts(entry)).count()
    }
}

/// A report together with what its views need beyond `report.json`.
pub struct View<'a> {
    pub report: Report,
    pub info: &'a RunInfo,
    /// In the order of `report.findings`.
    pub full: Vec<&'a Finding>,
    /// The command that replays a finding, without the id.
    pub replay: &'a str,
    pub trees: &'a Trees,
    pub site: Option<&'a Site>,
    pub code: Option<&'a coverage::Coverage>,
}

impl View<'_> {
    pub fn findings(&self) -> impl Iterator<Item = (&Entry, &Finding)> {
        self.report.findings.iter().zip(self.full.iter().copied())
    }

    /// Shell lines that show the flaw, if there are some of at most `limit` bytes. Clipped ones would not run.
    pub fn curl(&self, finding: &Finding, limit: usize) -> Option<String> {
        // Writing out thousands of values takes seconds. A long one that repeats itself takes few bytes.
        let steps = finding.run(Role::FollowUp).into_iter().flat_map(|run| &run.scenario.steps);
        let texts = steps.filter_map(Step::request).flat_map(Request::texts);
        if texts.map(|text| 1 + text.len().min(16)).sum::<usize>() > limit {
            return None;
        }
        let command = shakedown_export::curl_command(finding, &self.info.access, &self.info.url);
        let command = text::inert_lines(command.trim_end()).into_owned();
        (1..=limit).contains(&command.len()).then_some(command)
    }

    pub fn replay(&self, finding: &Finding) -> String {
        format!("{} {}", text::inert(self.replay), crate::folder::finding_stem(&finding.id))
    }

    /// The curl command if it is short enough to read, else `replay`.
    pub fn command(&self, finding: &Finding, limit: usize) -> String {
        self.curl(finding, limit).unwrap_or_else(|| self.replay(finding))
    }
}
