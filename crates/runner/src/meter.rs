//! How many requests were sent, in all and by operation.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use shakedown_model::Response;
use shakedown_model::event::{Progress, Tally};

use crate::lock;

pub(crate) struct Meter {
    sent: AtomicU64,
    most: u64,
    tallies: Mutex<HashMap<String, Tally>>,
}

impl Meter {
    pub fn new(most: Option<u64>, earlier: &Progress) -> Self {
        let tallies = Mutex::new(earlier.operations.clone().into_iter().collect());
        Self { sent: earlier.requests.into(), most: most.unwrap_or(u64::MAX), tallies }
    }

    /// Counts one more request, if one more is allowed.
    pub fn take(&self) -> bool {
        let one_more = |sent: u64| (sent < self.most).then(|| sent + 1);
        self.sent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok()
    }

    pub fn sent(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    pub fn is_spent(&self) -> bool {
        self.sent() >= self.most
    }

    pub fn tally(&self, operation: Option<&str>, response: Option<&Response>) {
        let Some(operation) = operation else { return };
        let mut tallies = lock(&self.tallies);
        let tally = match tallies.get_mut(operation) {
            Some(tally) => tally,
            None => tallies.entry(operation.to_owned()).or_default(),
        };
        tally.requests += 1;
        if let Some(response) = response {
            *tally.statuses.entry(response.status).or_default() += 1;
        }
    }

    pub fn tallies(&self) -> BTreeMap<String, Tally> {
        lock(&self.tallies).iter().map(|(name, tally)| (name.clone(), tally.clone())).collect()
    }
}
