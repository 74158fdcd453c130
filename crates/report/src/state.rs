//! What the events have told so far, and the report that follows from it. No I/O.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::coverage::{self, Gap};
use shakedown_model::event::{
    Inconclusive, OperatorTally, Progress, RelationTally, RunInfo, Skipped, Status, Tally,
};
use shakedown_model::site::Site;
use shakedown_model::{Finding, Place, Warning};

use crate::baseline::Baseline;
use crate::coverage::Coverage;
use crate::folder;
use crate::past::{Checkpoint, Details, Past};
use crate::report::{Earlier, Entry, Judgement, NotTested, Operation, Point, Report, State, View};
use crate::report::{Imported, ShardRecord, is_test};
use crate::reporter::Options;
use crate::trees::Trees;
use crate::{site, sum, wording};

const MAX_POINTS: usize = 240;
const MAX_WARNINGS: usize = 5000;

/// Answers that a gate in front of the operation gives, without running its code.
const TURNED_AWAY: [u16; 9] = [401, 403, 404, 405, 407, 429, 502, 503, 504];

pub struct RunState {
    pub options: Options,
    pub info: RunInfo,
    pub status: Status,
    pub progress: Progress,
    pub findings: IndexMap<String, Finding>,
    /// The ids of findings that were symptoms of others.
    pub superseded: IndexSet<String>,
    pub inconclusive: IndexMap<String, Inconclusive>,
    pub skipped: Vec<Skipped>,
    pub reasons: IndexMap<String, String>,
    /// Paths under `--out`.
    pub scenarios: IndexSet<String>,
    pub trees: Trees,
    pub imported: Option<Imported>,
    pub operators: Vec<OperatorTally>,
    pub relations: Vec<RelationTally>,
    pub site: Option<Arc<Site>>,
    pub code: Option<Arc<coverage::Coverage>>,
    pub gaps: IndexSet<Gap>,
    pub services: Vec<shakedown_model::stub::Service>,
    pub databases: Vec<shakedown_model::database::Usage>,
    /// An inferred document was written.
    pub inferred: bool,
    /// No engine runs: the report is of stored runs alone.
    pub is_retold: bool,
    pub checkpoint: Checkpoint,
    pub shard: Option<ShardRecord>,
    missing_shards: Vec<u32>,
    /// The tallies of the runs that this one goes on from, to which its own are added.
    earlier: Details,
    warnings: IndexMap<String, Warning>,
    started: String,
    timeline: Vec<Point>,
    /// The least number of seconds between two points.
    spacing: f64,
}

impl RunState {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            info: RunInfo::default(),
            status: Status::Running,
            progress: Progress::default(),
            findings: IndexMap::new(),
            superseded: IndexSet::new(),
            inconclusive: IndexMap::new(),
            skipped: Vec::new(),
            reasons: IndexMap::new(),
            scenarios: IndexSet::new(),
            trees: Trees::default(),
            imported: None,
            operators: Vec::new(),
            relations: Vec::new(),
            site: None,
            code: None,
            gaps: IndexSet::new(),
            services: Vec::new(),
            databases: Vec::new(),
            inferred: false,
            warnings: IndexMap::new(),
            checkpoint: Checkpoint::default(),
            is_retold: false,
            shard: None,
            missing_shards: Vec::new(),
            earlier: Details::default(),
            started: wording::timestamp(SystemTime::now()),
            timeline: vec![Point::default()],
            spacing: 0.0,
        }
    }

    /// Goes on from all of a stored run but its files.
    pub fn carry(&mut self, past: Past) {
        let Past { mut details, progress, checkpoint, shard, missing_shards, .. } = past;
        (self.progress, self.checkpoint) = (progress, checkpoint);
        (self.shard, self.missing_shards) = (shard, missing_shards);
        self.findings.extend(past.findings.into_iter().map(|own| (own.id.clone(), own)));
        self.site = past.site.map(Arc::new);
        self.inferred = past.inferred.is_some();
        past.code.into_iter().for_each(|code| self.cover(&code));
        self.gaps.extend(details.document_gaps.drain(..));
        self.imported = details.imported;
        self.started = std::mem::take(&mut details.started);
        self.timeline = std::mem::take(&mut details.timeline);
        self.reasons.extend(past.reasons);
        self.skipped = std::mem::take(&mut details.skipped);
        self.inconclusive.extend(details.inconclusive.drain(..).map(|own| (own.id.clone(), own)));
        self.warnings.extend(details.warnings.drain(..).map(|own| (own.to_string(), own)));
        self.earlier = details;
    }

    /// What was covered stays so, whichever run reached it.
    pub fn cover(&mut self, code: &coverage::Coverage) {
        let mut all = code.clone();
        self.code.iter().for_each(|known| all.add(known));
        self.progress.code = self.progress.code.map(|own| all.totals(own.startup_lines));
        self.code = Some(all.into());
    }

    pub fn is_test(&self) -> bool {
        is_test(&self.info.command)
    }

    /// False for a repeat, and for a warning beyond what a report holds.
    pub fn warn(&mut self, warning: &Warning) -> bool {
        self.warnings.len() < MAX_WARNINGS
            && self.warnings.insert(warning.to_string(), warning.clone()).is_none()
    }

    pub fn advance(&mut self, mut progress: Progress) {
        // The agent of a resumed run counts from nothing.
        let totals = [self.progress.code, progress.code].into_iter().flatten();
        progress.code = totals.max_by_key(|own| own.lines.covered);
        self.progress = progress;
        let now = self.now();
        if self.timeline.last().is_none_or(|last| now.seconds - last.seconds > self.spacing) {
            self.timeline.push(now);
        }
        if self.timeline.len() >= MAX_POINTS {
            self.timeline = self.timeline.iter().copied().step_by(2).collect();
            self.spacing = now.seconds / self.timeline.len() as f64;
        }
    }

    pub fn now(&self) -> Point {
        let succeeded = |name: &str| self.tally(name).is_some_and(|own| self.has_succeeded(own));
        Point {
            seconds: self.progress.elapsed.as_millis() as f64 / 1000.0,
            requests: self.progress.requests,
            succeeded: self.info.operations.iter().filter(|(name, _)| succeeded(name)).count(),
            findings: self.findings.len(),
            lines: self.progress.code.map(|code| code.lines.covered),
            branches: self.progress.code.map(|code| code.branches.covered),
        }
    }

    fn tally(&self, operation: &str) -> Option<&Tally> {
        self.progress.operations.get(operation)
    }

    pub fn entry(&self, finding: &Finding) -> Entry {
        let accepted = self.options.accepted.iter().find(|rule| rule.matches(finding));
        let baseline = self.options.baseline.as_ref();
        let in_baseline = baseline.is_some_and(|baseline| baseline.contains(&finding.id));
        let state = match accepted {
            Some(_) => State::Accepted,
            None if in_baseline => State::Known,
            None => State::New,
        };
        Entry {
            id: finding.id.clone(),
            check: finding.check.clone(),
            title: finding.title.clone(),
            severity: finding.severity,
            cwe: finding.cwe.clone(),
            owasp: finding.owasp.clone(),
            operation: finding.operation.clone(),
            engine: finding.engine.clone(),
            detail: finding.detail.clone(),
            scenario: folder::finding_path(&finding.id),
            location: finding.location.clone(),
            state,
            in_baseline,
            accepted_reason: accepted.map(|rule| rule.reason.clone()),
            failing: state == State::New && finding.severity >= self.options.fail_on,
        }
    }

    pub fn view(&self) -> View<'_> {
        let mut findings: Vec<_> =
            self.findings.values().map(|finding| (self.entry(finding), finding)).collect();
        findings.sort_by_key(|(entry, finding)| {
            (Reverse(entry.severity), entry.state, &finding.operation, &finding.check, &finding.id)
        });
        let (findings, full) = findings.into_iter().unzip();
        let (replay, trees) = (&self.options.replay, &self.trees);
        let (site, code) = (self.site.as_deref(), self.code.as_deref());
        View { report: self.report(findings), info: &self.info, full, replay, trees, site, code }
    }

    fn report(&self, findings: Vec<Entry>) -> Report {
        let failing = findings.iter().filter(|entry| entry.failing).count();
        let (fixed, not_tested) = self.absent();
        let now = self.now();
        let earlier = self.timeline.iter().filter(|point| point.seconds < now.seconds);
        let open =
            self.inconclusive.values().filter(|entry| !self.findings.contains_key(&entry.id));
        let Details { operators, relations, services, databases, .. } = &self.earlier;
        let (mut operators, mut relations) = (operators.clone(), relations.clone());
        let (mut services, mut databases) = (services.clone(), databases.clone());
        sum::operators(&mut operators, self.operators.clone());
        sum::relations(&mut relations, self.relations.clone());
        sum::services(&mut services, self.services.clone());
        sum::databases(&mut databases, self.databases.clone());
        // Joined runs may have counted a finding or an operation twice.
        let earlier = earlier.map(|point| Point {
            findings: point.findings.min(now.findings + self.superseded.len()),
            succeeded: point.succeeded.min(now.succeeded),
            ..*point
        });
        Report {
            tool: "Shakedown",
            version: env!("CARGO_PKG_VERSION"),
            status: self.status,
            verdict: match (failing, self.status) {
                _ if !self.is_test() => None,
                (1.., _) => Some(Judgement::Failed),
                (0, Status::Complete) => Some(Judgement::Passed),
                (0, _) => Some(Judgement::Incomplete),
            },
            failing,
            fail_on: self.options.fail_on,
            command: self.info.command.clone(),
            url: self.info.url.clone(),
            title: self.info.title.clone(),
            document: self.info.document.clone(),
            started: self.started.clone(),
            seed: self.info.seed,
            shard: self.shard.clone(),
            missing_shards: self.missing_shards.clone(),
            requests: now.requests,
            seconds: now.seconds,
            checks: self.info.checks.clone(),
            operations: self
                .info
                .operations
                .iter()
                .map(|(name, place)| self.operation(name, place))
                .collect(),
            operators,
            relations,
            findings,
            baseline: self.options.baseline.is_some(),
            fixed,
            not_tested,
            unused_acceptances: self.unused_acceptances(),
            coverage: self.progress.code.map(|totals| {
                let detail = self.code.clone().unwrap_or_default();
                Coverage::new(totals, self.info.agent.clone(), &detail)
            }),
            databases,
            services,
            document_gaps: self.gaps.iter().cloned().collect(),
            imported: self.imported,
            crawled: self.site.as_deref().map(site::summary).unwrap_or_default(),
            inferred: self.inferred.then_some(folder::INFERRED),
            skipped: self.skipped().cloned().collect(),
            inconclusive: open.cloned().collect(),
            warnings: self.warnings.values().cloned().collect(),
            timeline: earlier.chain([now]).collect(),
            scenarios: self.scenarios.iter().cloned().collect(),
            access: self.info.access.clone(),
            upstreams: self.info.upstreams.clone(),
        }
    }

    /// A resumed run has nothing left to try of what it finished before.
    fn skipped(&self) -> impl Iterator<Item = &Skipped> {
        let Details { operators, relations, .. } = &self.earlier;
        self.skipped.iter().filter(|Skipped { check, .. }| {
            let mut judged = relations.iter().filter(|own| own.pass > 0 || own.fail > 0);
            !operators.iter().any(|own| own.operator == *check && own.mutants > 0)
                && !judged.any(|own| own.relation == *check || own.check == *check)
        })
    }

    /// A site answers a form that it accepts with a redirect.
    fn has_succeeded(&self, tally: &Tally) -> bool {
        tally.succeeded()
            || (self.site.is_some() && tally.statuses.range(301..=303).next().is_some())
    }

    fn operation(&self, name: &str, place: &Place) -> Operation {
        let tally = self.tally(name).cloned().unwrap_or_default();
        let succeeded = self.has_succeeded(&tally);
        let plain = match (tally.requests, tally.statuses.len()) {
            (0, _) => "no request was sent to it",
            (_, 0) => "no request got an answer",
            _ => "no answer was a 2xx",
        };
        // Recordings also hold requests that are meant to be refused, so only the engine can tell a gap.
        let plain = Some(plain).filter(|_| !matches!(&*self.info.command, "mutate" | "relate"));
        let reason = self.reasons.get(name).map(String::as_str).or(plain);
        Operation {
            name: name.to_owned(),
            place: place.clone(),
            requests: tally.requests,
            statuses: tally.statuses,
            succeeded,
            reason: reason.filter(|_| !succeeded).map(str::to_owned),
        }
    }

    fn unused_acceptances(&self) -> Vec<String> {
        let rules = self.options.accepted.iter().filter(|_| self.status == Status::Complete);
        rules
            .filter(|rule| !self.findings.values().any(|finding| rule.matches(finding)))
            .map(ToString::to_string)
            .collect()
    }

    /// The baseline's findings that this run lacks: the fixed ones, and those that it cannot vouch for.
    fn absent(&self) -> (Vec<Earlier>, Vec<NotTested>) {
        let (mut fixed, mut not_tested) = (Vec::new(), Vec::new());
        if let Some(baseline) = &self.options.baseline {
            for earlier in baseline.findings().filter(|old| !self.findings.contains_key(&old.id)) {
                match self.doubt(earlier, baseline) {
                    Some(reason) => not_tested.push(NotTested { finding: earlier.clone(), reason }),
                    None => fixed.push(earlier.clone()),
                }
            }
        }
        (fixed, not_tested)
    }

    /// Why the absence of a baseline's finding proves nothing.
    fn doubt(&self, earlier: &Earlier, baseline: &Baseline) -> Option<&'static str> {
        let listed = || self.info.operations.iter().any(|(name, _)| *name == earlier.operation);
        // An operation that has never been seen to succeed is exercised once its own code answers.
        let exercised = |tally: &Tally| {
            self.has_succeeded(tally)
                || (baseline.never_succeeded(&earlier.operation)
                    && tally.statuses.keys().any(|status| !TURNED_AWAY.contains(status)))
        };
        if self.status != Status::Complete {
            Some("the run did not complete")
        } else if !self.info.checks.contains(&earlier.check) {
            Some("its check was off")
        } else if self.skipped().any(|skipped| skipped.check == earlier.check) {
            Some("its check was skipped")
        } else if self.superseded.contains(&earlier.id) {
            Some("it still shows, as a symptom of another finding")
        } else if self.inconclusive.contains_key(&earlier.id) {
            Some("it was suspected again, but not confirmed")
        } else if !listed() {
            Some("its operation was not part of this run")
        } else if !self.tally(&earlier.operation).is_some_and(exercised) {
            Some("its operation never succeeded")
        } else {
            None
        }
    }
}
