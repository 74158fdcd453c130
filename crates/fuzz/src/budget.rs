//! How much of the run is left, counted in requests.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub started: Instant,
    pub time: Option<Duration>,
    pub requests: Option<u64>,
}

impl Budget {
    /// Whether the clock may steer choices. It may not under a request limit, so that seeded runs repeat.
    pub(crate) fn is_timed(&self) -> bool {
        self.requests.is_none()
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        self.time.map(|time| time.saturating_sub(self.started.elapsed()))
    }

    /// The share that is spent, from 0 to 1. Under a request limit the clock counts only once it is far ahead.
    pub(crate) fn spent(&self, sent: u64) -> f64 {
        let by_time = self.time.map_or(0.0, |time| {
            self.started.elapsed().as_secs_f64() / time.as_secs_f64().max(0.001)
        });
        let by_requests = self.requests.map(|limit| sent as f64 / limit.max(1) as f64);
        by_requests.filter(|share| by_time < share + 0.5).unwrap_or(by_time).min(1.0)
    }

    /// How many more requests fit, at `rate` a second.
    pub(crate) fn room(&self, sent: u64, rate: f64) -> f64 {
        let by_requests =
            self.requests.map_or(f64::INFINITY, |limit| limit.saturating_sub(sent) as f64);
        // The last moments belong to stopping the app and writing the reports.
        let by_time = self
            .time_left()
            .map_or(f64::INFINITY, |left| (left.as_secs_f64() - 0.2).max(0.0) * rate);
        by_requests.min(by_time)
    }
}

/// The recent rate of requests.
pub(crate) struct Pace {
    since: Instant,
    sent: u64,
    rate: Option<f64>,
}

impl Pace {
    pub fn new(sent: u64) -> Self {
        Self { since: Instant::now(), sent, rate: None }
    }

    /// After a pause, which says nothing of the rate.
    pub fn resumed(&self, sent: u64) -> Self {
        Self { rate: self.rate, ..Self::new(sent) }
    }

    /// Requests a second, smoothed over some seconds; unbounded until a first measure exists.
    pub fn rate(&mut self, sent: u64) -> f64 {
        let seconds = self.since.elapsed().as_secs_f64();
        if seconds >= 0.25 && sent > self.sent {
            let current = (sent - self.sent) as f64 / seconds;
            let weight = (seconds / 4.0).min(0.5);
            self.rate = Some(self.rate.map_or(current, |rate| rate + (current - rate) * weight));
            (self.since, self.sent) = (Instant::now(), sent);
        }
        self.rate.unwrap_or(1e9)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_limit_keeps_the_clock_out() {
        let budget = Budget {
            started: Instant::now(),
            time: Some(Duration::from_secs(86_400)),
            requests: Some(1000),
        };
        assert!(!budget.is_timed());
        assert_eq!((budget.spent(250), budget.room(250, 100.0)), (0.25, 750.0));
    }
}
