//! The one stream from the engines to the reports. Engines print nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::access::Access;
use crate::coverage::{Coverage, Gap, Totals};
use crate::finding::Finding;
use crate::scenario::Scenario;
use crate::site::Site;
use crate::stub::Upstream;
use crate::trace::Exchange;
use crate::work::Work;

/// Text in an event is free of secrets, but may be the target's: a reader makes it inert.
#[derive(Clone, Debug)]
pub enum Event {
    /// Once, when the target is known. Warnings may come before it.
    Started(Box<RunInfo>),
    Warning(Warning),
    /// A few times a second, and once before `Finished`. Totals, not differences.
    Progress(Progress),
    /// A finding with an id seen before replaces the earlier one.
    Finding(Box<Finding>),
    /// The finding with this id has turned out to be a symptom of another one.
    Superseded {
        id: String,
    },
    Inconclusive(Inconclusive),
    Skipped(Skipped),
    /// The likely reason why an operation never succeeded.
    NeverSucceeded {
        operation: String,
        reason: String,
    },
    /// A scenario to keep under `scenarios/`.
    Scenario(Box<Scenario>),
    /// Every request, but only when the user asked to see or log them.
    Exchange(Box<Logged>),
    /// How many entries of the recordings were kept, and how many left out. Totals.
    Imported {
        exchanges: u64,
        skipped: u64,
    },
    /// Totals, not differences.
    Operators(Vec<OperatorTally>),
    /// Totals, not differences.
    Relations(Vec<RelationTally>),
    /// What a crawl saw. A later one replaces it.
    Site(Arc<Site>),
    /// The OpenAPI document that was inferred from a crawl, as JSON.
    Inferred(String),
    /// What the agent measured, class by class. A later one replaces it.
    Coverage(Arc<Coverage>),
    Gap(Gap),
    /// What the run saw of the app's databases, and did to them.
    Databases(Vec<crate::database::Usage>),
    /// The outside services that mocks stood in for.
    Services(Vec<crate::stub::Service>),
    /// What a resumed search would start from. A later one replaces it.
    Checkpoint(Vec<Scenario>),
    /// The key of a mutant or a case that a resumed run need not try again.
    Tried(u64),
    Finished(Status),
}

#[derive(Clone, Debug, Default)]
pub struct RunInfo {
    /// The subcommand, such as `fuzz`.
    pub command: String,
    /// The base URL, without a trailing slash.
    pub url: String,
    pub title: String,
    /// The file or URL of the API's document.
    pub document: Option<String>,
    pub seed: u64,
    pub budget: Option<Duration>,
    pub max_requests: Option<u64>,
    /// Each operation under test, with its place in the document.
    pub operations: Vec<(String, Place)>,
    /// The names of the checks that are on.
    pub checks: Vec<String>,
    pub access: Access,
    pub upstreams: Vec<Upstream>,
    /// What the agent runs in and measures, such as `Java 17.0.15, com.example`; none in a black-box run.
    pub agent: Option<String>,
    /// A shard reports only its own operations.
    pub work: Work,
}

impl RunInfo {
    /// With the operations that it lists by now dealt out among the shards.
    pub fn dealt(self) -> Self {
        let work = self.work.dealing(self.operations.iter().map(|(name, _)| name.as_str()));
        Self { work, ..self }
    }

    /// Lists the further operations that some scenarios send, in the order of their names.
    pub fn add_operations(&mut self, scenarios: &[Scenario]) {
        let steps = scenarios.iter().flat_map(|scenario| &scenario.steps);
        let mut names: BTreeSet<&String> = steps
            .filter(|step| step.request().is_some())
            .flat_map(|step| &step.operation)
            .collect();
        for (known, _) in &self.operations {
            names.remove(known);
        }
        self.operations.extend(names.into_iter().map(|name| (name.clone(), Place::default())));
    }
}

/// The verdicts on the mutants of one operator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OperatorTally {
    pub operator: String,
    pub mutants: u64,
    pub pass: u64,
    pub fail: u64,
    pub inconclusive: u64,
}

/// The verdicts on the cases to which one relation applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RelationTally {
    pub relation: String,
    pub check: String,
    pub cases: u64,
    pub pass: u64,
    pub fail: u64,
    pub inconclusive: u64,
    /// What it left out because `notTried` knew the key.
    pub repeats: u64,
    /// The requests that its cases sent, without confirmation.
    pub requests: u64,
    /// The cases that the budget left untried.
    pub untried: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub elapsed: Duration,
    /// Everything sent, logins and hooks included.
    pub requests: u64,
    pub operations: BTreeMap<String, Tally>,
    /// Only with an agent.
    pub code: Option<Totals>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub requests: u64,
    pub statuses: BTreeMap<u16, u64>,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.requests = self.requests.saturating_add(other.requests);
        for (status, count) in &other.statuses {
            let own = self.statuses.entry(*status).or_default();
            *own = own.saturating_add(*count);
        }
    }

    pub fn succeeded(&self) -> bool {
        self.statuses.range(200..300).next().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Running,
    Complete,
    Interrupted,
    TargetLost,
}

/// A suspect that failed a step of confirmation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inconclusive {
    /// The id that the finding would have had.
    pub id: String,
    pub check: String,
    pub operation: String,
    pub reason: String,
}

/// A check that could not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub check: String,
    pub reason: String,
}

/// One request on the wire.
#[derive(Clone, Debug)]
pub struct Logged {
    pub started: SystemTime,
    pub user: Option<String>,
    pub method: String,
    pub url: String,
    /// As sent, with credentials redacted.
    pub request_headers: Vec<(String, String)>,
    pub exchange: Exchange,
}

/// A place in a user's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// A path or URL.
    pub file: String,
    pub pointer: String,
    /// From 1.
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    pub place: Option<Place>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if self.pointer.is_empty() { Ok(()) } else { write!(f, " at {}", self.pointer) }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// The sending end of the stream. The default one drops everything.
#[derive(Clone, Default)]
pub struct Events(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Events")
    }
}

impl Events {
    /// The channel is bounded, so that a slow log slows the run instead of filling memory.
    pub fn channel() -> (Self, mpsc::Receiver<Event>) {
        let (sender, receiver) = mpsc::sync_channel(4096);
        // A reader that has stopped reports its own error; the run goes on to its end.
        (Self::from_fn(move |event| drop(sender.send(event))), receiver)
    }

    pub fn from_fn(take: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(take)))
    }

    pub fn send(&self, event: Event) {
        if let Some(take) = &self.0 {
            take(event);
        }
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.send(Event::Warning(Warning { message: message.into(), place: None }));
    }
}
