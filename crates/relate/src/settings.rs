//! What a run of relations is given.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use regex::Regex;
use shakedown_model::site::Site;
use shakedown_model::{Response, Scenario, Stub, Target, Work};
use shakedown_oracle::Checks;
use shakedown_runner::Runner;

/// What is kept of the budget, so that the last case can end and clean up.
const RESERVE: (Duration, u64) = (Duration::from_secs(1), 20);

/// The source inputs: from crawls, recordings and the fuzzer.
#[derive(Clone, Default)]
pub struct Sources {
    pub scenarios: Vec<Scenario>,
    pub site: Option<Site>,
}

#[derive(Clone)]
pub struct Settings {
    pub seed: u64,
    pub workers: usize,
    /// When the run must be over, and after how many of the runner's requests.
    pub deadline: Option<Instant>,
    pub max_requests: Option<u64>,
    /// The checks that are on and that it can report.
    pub checks: Checks,
    /// The names of the relations that are on.
    pub relations: HashSet<String>,
    /// The ids of findings that are reported already. Their causes are not probed or confirmed again.
    pub known: HashSet<String>,
    /// What a login needs from the mocks; the runner has them as its standing stubs.
    pub login_stubs: Vec<Stub>,
    /// Remove what the run created.
    pub cleanup: bool,
    pub options: Options,
}

/// What the configuration tells the relations.
#[derive(Clone, Default)]
pub struct Options {
    /// Its filter chooses the operations to test; others still run where a call rests on them.
    pub target: Target,
    pub work: Work,
    /// A body that matches is an error page, whatever its status.
    pub error_pattern: Option<Regex>,
    pub lists: IndexMap<String, Vec<String>>,
    /// For one case of a relation.
    pub case_timeout: Option<Duration>,
}

impl Options {
    pub fn list(&self, name: &str) -> &[String] {
        self.lists.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn is_error(&self, answer: &Response) -> bool {
        answer.status >= 400
            || self.error_pattern.as_ref().is_some_and(|own| own.is_match(&answer.text()))
    }
}

impl Settings {
    /// Whether nothing more should be begun.
    pub(crate) fn is_spent(&self, runner: &Runner) -> bool {
        runner.is_over()
            || self.deadline.is_some_and(|end| Instant::now() + RESERVE.0 > end)
            || self.max_requests.is_some_and(|most| runner.requests() + RESERVE.1 > most)
    }
}

/// Where the budget stood when the run began.
pub(crate) struct Start {
    time: Instant,
    requests: u64,
}

impl Start {
    pub fn now(runner: &Runner) -> Self {
        Self { time: Instant::now(), requests: runner.requests() }
    }

    /// Whether more than this share of the time or of the requests is used.
    pub fn has_used(&self, share: f64, settings: &Settings, runner: &Runner) -> bool {
        let time = settings.deadline.map(|end| end.saturating_duration_since(self.time));
        let requests = settings.max_requests.map(|most| most.saturating_sub(self.requests));
        settings.is_spent(runner)
            || time.is_some_and(|all| self.time.elapsed() > all.mul_f64(share))
            || requests
                .is_some_and(|all| (runner.requests() - self.requests) as f64 > all as f64 * share)
    }
}
