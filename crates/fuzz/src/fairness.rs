//! Keeps slow operations from taking the time of all the others.
//!
//! The archive charges each operation for its time. Tests that follow from something just learnt do not pass through
//! it, and one operation that retries an upstream for seconds can have hundreds of those.

use std::collections::VecDeque;

use shakedown_model::Trace;

use crate::genome::Test;

/// The share of the time that slow operations may have while others have tests.
const SHARE: f64 = 0.4;
/// An operation is slow if its requests take this many seconds on average, and so many times the usual operation's.
const SLOW: (f64, f64) = (0.1, 20.0);
const MOST_WAITING: usize = 4000;
/// Tests that can be made again wait only behind so few.
const MOST_WAITING_CHEAP: usize = 32;

#[derive(Default)]
pub struct Fairness {
    /// By operation, its seconds and its requests.
    spent: Vec<(f64, f64)>,
    total: f64,
    /// Those that are slow, if they have had more than their share.
    barred: Vec<usize>,
    waiting: VecDeque<Test>,
}

impl Fairness {
    pub fn record(&mut self, test: &Test, trace: &Trace) {
        let mut has_waited = false;
        for (call, ran) in test.calls.iter().zip(&trace.steps) {
            self.spent.resize(self.spent.len().max(call.op + 1), (0.0, 0.0));
            let ((seconds, requests), took) = (&mut self.spent[call.op], ran.elapsed.as_secs_f64());
            (*seconds, *requests, self.total) =
                (*seconds + took, *requests + 1.0, self.total + took);
            has_waited |= took > SLOW.0;
        }
        if has_waited || !self.barred.is_empty() {
            self.judge();
        }
    }

    fn judge(&mut self) {
        let called = self.spent.iter().enumerate().filter(|(_, own)| own.1 > 0.0);
        let mut means =
            Vec::from_iter(called.map(|(op, (seconds, requests))| (seconds / requests, op)));
        means.sort_by(|one, other| one.0.total_cmp(&other.0));
        let least = means
            .get((means.len().max(1) - 1) / 2)
            .map_or(0.0, |usual| usual.0 * SLOW.1)
            .max(SLOW.0);
        self.barred =
            means.into_iter().filter(|(mean, _)| *mean > least).map(|(_, op)| op).collect();
        if self.barred.iter().map(|op| self.spent[*op].0).sum::<f64>() <= SHARE * self.total {
            self.barred.clear();
        }
    }

    pub fn bars_op(&self, op: usize) -> bool {
        self.barred.contains(&op)
    }

    pub fn bars(&self, test: &Test) -> bool {
        test.calls.iter().any(|call| self.bars_op(call.op))
    }

    /// Gives the test back if it may go now. `is_unique` says that it would not be made again.
    pub fn admit(&mut self, test: Test, is_unique: bool) -> Option<Test> {
        if !self.bars(&test) || test.batch {
            return Some(test);
        }
        if self.waiting.len() < if is_unique { MOST_WAITING } else { MOST_WAITING_CHEAP } {
            self.waiting.push_back(test);
        }
        None
    }

    /// A test that has waited, if its time has come.
    pub fn release(&mut self) -> Option<Test> {
        self.waiting.pop_front_if(|_| self.barred.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use shakedown_model::{Outcome, StepTrace};

    use super::*;
    use crate::genome::{Call, Who};

    fn test(op: usize) -> Test {
        Test { calls: vec![Call::new(op, Who::Anonymous, vec![], None)], ..Test::default() }
    }

    fn run(fairness: &mut Fairness, op: usize, milliseconds: u64) {
        let elapsed = Duration::from_millis(milliseconds);
        fairness.record(
            &test(op),
            &Trace { steps: vec![StepTrace { elapsed, ..StepTrace::new(Outcome::Done) }] },
        );
    }

    #[test]
    fn a_slow_operation_waits_until_the_others_have_had_their_time() {
        let mut fairness = Fairness::default();
        run(&mut fairness, 1, 4000);
        assert!(fairness.admit(test(1), true).is_some(), "nothing is slow beside nothing");
        run(&mut fairness, 0, 10);
        run(&mut fairness, 1, 4000);
        assert!(fairness.admit(test(1), true).is_none() && fairness.admit(test(0), true).is_some());
        let others = (0..).take_while(|_| {
            run(&mut fairness, 0, 10);
            fairness.release().is_none()
        });
        assert!((1190..1210).contains(&others.count()));
    }
}
