//! A stored run, read back whole so that another can go on from it or several can be joined.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_model::coverage::{Coverage, Gap, Totals};
use shakedown_model::database::Usage;
use shakedown_model::event::{
    Inconclusive, OperatorTally, Progress, RelationTally, RunInfo, Skipped, Status, Tally,
};
use shakedown_model::site::Site;
use shakedown_model::stub::Service;
use shakedown_model::{Finding, Scenario, Warning, text};

use crate::error::ReportError;
use crate::folder::{CHECKPOINT, COVERAGE, INFERRED, REPORT};
use crate::reader::{read_if_there, read_run, read_site, read_stored};
use crate::report::{Imported, Operation, Point, ShardRecord};
use crate::sum;

/// What a run that has not ended keeps for its resumption.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub tried: Vec<u64>,
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Debug)]
pub struct Past {
    pub info: RunInfo,
    pub status: Status,
    pub shard: Option<ShardRecord>,
    pub progress: Progress,
    pub findings: Vec<Finding>,
    pub scenarios: Vec<Scenario>,
    pub checkpoint: Checkpoint,
    /// Of joined shards, the indexes of those that are not among them.
    pub missing_shards: Vec<u32>,
    pub(crate) details: Details,
    /// By operation, why it never succeeded.
    pub(crate) reasons: Vec<(String, String)>,
    pub(crate) code: Option<Coverage>,
    pub(crate) site: Option<Site>,
    pub(crate) inferred: Option<String>,
}

/// The parts of `report.json` that only another report needs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    pub started: String,
    pub operators: Vec<OperatorTally>,
    pub relations: Vec<RelationTally>,
    pub document_gaps: Vec<Gap>,
    pub services: Vec<Service>,
    pub databases: Vec<Usage>,
    pub imported: Option<Imported>,
    pub skipped: Vec<Skipped>,
    pub inconclusive: Vec<Inconclusive>,
    pub warnings: Vec<Warning>,
    pub timeline: Vec<Point>,
}

#[derive(Deserialize)]
struct Head {
    status: Status,
    seed: u64,
    requests: u64,
    seconds: f64,
    #[serde(default)]
    document: Option<String>,
    #[serde(default)]
    shard: Option<ShardRecord>,
    #[serde(default)]
    checks: Vec<String>,
    operations: Vec<Operation>,
    #[serde(default)]
    coverage: Option<Measured>,
    #[serde(default)]
    crawled: Vec<serde::de::IgnoredAny>,
    #[serde(default)]
    inferred: Option<String>,
}

#[derive(Deserialize)]
struct Measured {
    #[serde(flatten)]
    totals: Totals,
    agent: Option<String>,
}

impl Past {
    pub fn read(out: &Path) -> Result<Self, ReportError> {
        let (run, report) = (read_run(out)?, out.join(REPORT));
        let head: Head = read_stored(&report, "report")?;
        let operations = || head.operations.iter().map(|own| (own.name.clone(), own));
        let tally =
            |own: &Operation| Tally { requests: own.requests, statuses: own.statuses.clone() };
        let inferred = head.inferred.as_ref().and_then(|_| fs::read(out.join(INFERRED)).ok());
        Ok(Self {
            status: head.status,
            progress: Progress {
                elapsed: Duration::try_from_secs_f64(head.seconds).unwrap_or_default(),
                requests: head.requests,
                operations: operations().map(|(name, own)| (name, tally(own))).collect(),
                code: head.coverage.as_ref().map(|own| own.totals),
            },
            reasons: operations()
                .filter_map(|(name, own)| Some((name, own.reason.clone()?)))
                .collect(),
            code: read_if_there(&out.join(COVERAGE), "coverage file")?,
            checkpoint: read_if_there(&out.join(CHECKPOINT), "checkpoint")?.unwrap_or_default(),
            site: if head.crawled.is_empty() { None } else { read_site(out)? },
            inferred: inferred.map(|bytes| text::decode_file(&bytes)),
            details: read_stored(&report, "report")?,
            info: RunInfo {
                command: run.command,
                url: run.url,
                title: run.title,
                access: run.access,
                upstreams: run.upstreams,
                operations: operations().map(|(name, own)| (name, own.place.clone())).collect(),
                document: head.document,
                seed: head.seed,
                checks: head.checks,
                agent: head.coverage.and_then(|own| own.agent),
                ..RunInfo::default()
            },
            shard: head.shard,
            findings: run.findings,
            scenarios: run.scenarios,
            missing_shards: Vec::new(),
        })
    }

    /// Without what it said of its own end, which its resumption will say anew.
    pub fn unfinished(mut self) -> Self {
        let details = &mut self.details;
        details.warnings.clear();
        details.skipped.clear();
        details.inconclusive.clear();
        details.relations.iter_mut().for_each(|own| own.untried = 0);
        Self { reasons: Vec::new(), ..self }
    }

    /// Takes in a run that went on beside this one. Of two findings with one id, this run's stays.
    pub fn join(mut self, other: Self) -> Self {
        let badness = |status: &Status| match status {
            Status::Complete => 0,
            Status::Interrupted | Status::Running => 1,
            Status::TargetLost => 2,
        };
        self.status = std::cmp::max_by_key(self.status, other.status, badness);
        self.shard = None;
        self.checkpoint = Checkpoint::default();
        sum::by_key(
            &mut self.info.operations,
            other.info.operations,
            |own| own.0.clone(),
            |_, _| {},
        );
        sum::by_key(&mut self.info.checks, other.info.checks, String::clone, |_, _| {});
        sum::by_key(&mut self.findings, other.findings, |own| own.id.clone(), |_, _| {});
        self.info.agent = self.info.agent.or(other.info.agent);
        self.scenarios.extend(other.scenarios);
        self.reasons.extend(other.reasons);
        self.site = self.site.or(other.site);
        self.inferred = self.inferred.or(other.inferred);
        if let Some(theirs) = other.code {
            self.code.get_or_insert_default().add(&theirs);
        }
        let (own, theirs) = (&mut self.progress, other.progress);
        own.elapsed = own.elapsed.max(theirs.elapsed);
        own.requests = own.requests.saturating_add(theirs.requests);
        own.code = own.code.or(theirs.code);
        for (name, tally) in theirs.operations {
            own.operations.entry(name).or_default().add(&tally);
        }
        self.details.join(other.details);
        self
    }
}

impl Details {
    fn join(&mut self, other: Self) {
        self.started = other.started.min(std::mem::take(&mut self.started));
        sum::operators(&mut self.operators, other.operators);
        sum::relations(&mut self.relations, other.relations);
        sum::services(&mut self.services, other.services);
        sum::databases(&mut self.databases, other.databases);
        self.timeline = sum::timelines(&self.timeline, &other.timeline);
        self.document_gaps.extend(other.document_gaps);
        self.inconclusive.extend(other.inconclusive);
        self.warnings.extend(other.warnings);
        self.imported = self.imported.or(other.imported);
        // What one run had nothing to try on, the other may have run.
        self.skipped.retain(|own| other.skipped.iter().any(|theirs| theirs.check == own.check));
    }
}
