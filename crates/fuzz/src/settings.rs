//! What a search is given.

use shakedown_model::{Events, Finding, Scenario, Work};
use shakedown_oracle::Checks;
use shakedown_runner::Runner;

use crate::budget::Budget;
use crate::outside::Known;
use crate::search::Search;

pub struct Settings {
    pub seed: u64,
    /// How many scenarios run at once, unless the runner adapts that.
    pub workers: usize,
    pub budget: Budget,
    pub checks: Checks,
    /// Delete what the run created.
    pub cleanup: bool,
    /// Further instances of an app that has an agent. Only the search's own tests go to them.
    pub copies: Vec<Runner>,
    pub upstreams: Known,
    pub work: Work,
    /// What earlier runs reached. It is sent first, and then varied like the search's own.
    pub inherited: Vec<Scenario>,
    /// What the run found before it was resumed.
    pub known: Vec<Finding>,
}

impl Settings {
    /// Tells a new search what earlier ones have learnt.
    pub(crate) fn pass_on(&self, search: &mut Search<'_>, events: &Events) {
        if search.inherit(&self.inherited) == 0
            && !self.inherited.is_empty()
            && self.known.is_empty()
        {
            events.warn("none of the earlier scenarios fits this run's operations and users, so the search starts afresh");
        }
        for finding in &self.known {
            search.ledger.know(finding);
            search.confirmed(finding);
        }
    }
}
