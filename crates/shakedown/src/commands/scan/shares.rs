//! Divides one budget among the engines. What one leaves unspent goes to those after it.

use std::time::{Duration, Instant};

use shakedown_fuzz::Budget;

/// A share of what is left when the engine starts.
#[derive(Clone, Copy)]
pub struct Share(f64);

impl Share {
    pub const CRAWL_ALONE: Self = Self(0.6);
    pub const CRAWL_BESIDE_FUZZ: Self = Self(0.2);
    /// The search goes on after the other engines, if they leave it time.
    pub const FUZZ: Self = Self(0.4);
    pub const FUZZ_INFERRED: Self = Self(0.2);
    pub const RELATE: Self = Self(0.85);
    /// Recordings are what the operators are best at.
    pub const RELATE_BESIDE_RECORDINGS: Self = Self(0.5);
    /// On other source inputs the operators add little to the relations, and a longer search adds more.
    pub const MUTATE_BEFORE_FUZZ: Self = Self(0.3);
    pub const ALL: Self = Self(1.0);

    /// The budget that ends once this share is spent. `elapsed` and `sent` are what is gone of the whole.
    pub fn of(self, whole: Budget, elapsed: Duration, sent: u64) -> Budget {
        let time = |all: Duration| all - all.saturating_sub(elapsed).mul_f64(1.0 - self.0);
        let requests = |all: u64| all - (all.saturating_sub(sent) as f64 * (1.0 - self.0)) as u64;
        Budget { time: whole.time.map(time), requests: whole.requests.map(requests), ..whole }
    }
}

/// The requests after which a search has as a rule reached what it can, so that the relations need not wait longer.
pub fn first_search(operations: usize) -> u64 {
    1000 + 300 * operations as u64
}

pub fn deadline(budget: Budget) -> Option<Instant> {
    budget.started.checked_add(budget.time?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_of_what_is_left() {
        let (started, time) = (Instant::now(), Some(Duration::from_secs(60)));
        let whole = Budget { started, time, requests: Some(1000) };
        let part = Share(0.5).of(whole, Duration::from_secs(20), 200);
        assert_eq!((part.time, part.requests), (Some(Duration::from_secs(40)), Some(600)));
        let late = Share(0.5).of(whole, Duration::from_secs(70), 1000);
        assert_eq!((late.time, late.requests), (time, Some(1000)));
    }
}
