//! How many scenarios run at once: more while the app answers as fast as ever, fewer before it breaks.
//!
//! Failures alone prove no overload, since the search looks for them. So when they rise, requests go one at a time for a
//! moment. If the failures go away, load caused them; if they stay, so many are normal for this app.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::lock;

/// A round ends after this many answers and this long, or after [`LONGEST_ROUND`].
const ROUND: (u32, Duration) = (40, Duration::from_millis(500));
const TRIAL: (u32, Duration) = (20, Duration::from_millis(100));
const LONGEST_ROUND: Duration = Duration::from_secs(3);
/// The share of failures, above the normal one, that calls for a trial.
const ALARM: f64 = 0.1;
/// With quicker answers than this, more at once would only queue in the tester.
const WORTH_WIDENING: f64 = 0.005;
/// Answers a second beyond which the tester sets the pace. Twice as many at once then leave in longer bursts, and
/// wake the app less often.
const BRISK: f64 = 10_000.0;
/// So many calm rounds earn one more than the width at which the app last broke.
const FORGIVENESS: u32 = 20;
const MOST_KINDS: usize = 20_000;

pub(crate) struct Width(Mutex<State>);

struct State {
    width: usize,
    first: usize,
    most: usize,
    /// Lowered by an overload.
    ceiling: usize,
    calm_rounds: u32,
    /// The time limit of a request, in seconds.
    limit: f64,
    open: usize,
    round: Round,
    /// The share of failures that load does not explain.
    normal: f64,
    /// During a trial, the width and the share of failures before it.
    trial: Option<(usize, f64)>,
    /// By operation and status, in seconds.
    quickest: HashMap<u64, f64>,
}

#[derive(Default)]
struct Round {
    began: Option<Instant>,
    answers: u32,
    failures: u32,
    seconds: f64,
    /// What the same requests took at their quickest.
    unhindered: f64,
    widest: usize,
}

/// A request that is open.
pub(crate) struct Flight<'a> {
    width: &'a Width,
    /// How many were open when it left, itself included.
    abreast: usize,
}

impl Width {
    pub fn new(first: usize, most: usize, limit: Duration) -> Self {
        Self(Mutex::new(State {
            width: first,
            first,
            most,
            ceiling: most,
            calm_rounds: 0,
            limit: limit.as_secs_f64(),
            open: 0,
            round: Round::default(),
            normal: 0.0,
            trial: None,
            quickest: HashMap::default(),
        }))
    }

    pub fn get(&self) -> usize {
        lock(&self.0).width
    }

    pub fn depart(&self) -> Flight<'_> {
        let mut state = lock(&self.0);
        state.open += 1;
        Flight { width: self, abreast: state.open }
    }
}

impl Flight<'_> {
    /// `status` is none if no answer came.
    pub fn land(self, operation: &str, status: Option<u16>, elapsed: Duration, now: Instant) {
        let (state, seconds) = (&mut *lock(&self.width.0), elapsed.as_secs_f64());
        if state.trial.is_none() || self.abreast == 1 {
            let kind = xxh3_64_with_seed(operation.as_bytes(), status.unwrap_or(0).into());
            let quickest = state.quickest.get(&kind).map_or(seconds, |own| own.min(seconds));
            if state.quickest.len() < MOST_KINDS {
                state.quickest.insert(kind, quickest);
            }
            // A pool that has run dry answers 500 after its wait; a bug answers at once.
            let failed = matches!(status, None | Some(502..=504))
                || (status == Some(500) && seconds > state.limit / 10.0);
            let round = &mut state.round;
            (round.answers, round.failures) =
                (round.answers + 1, round.failures + u32::from(failed));
            (round.seconds, round.unhindered) =
                (round.seconds + seconds, round.unhindered + quickest);
            round.widest = round.widest.max(self.abreast);
        }
        let (answers, time) = if state.trial.is_some() { TRIAL } else { ROUND };
        let length = now.duration_since(*state.round.began.get_or_insert(now));
        if (state.round.answers >= answers && length >= time) || length >= LONGEST_ROUND {
            let round = std::mem::take(&mut state.round);
            state.judge(&round);
        }
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        lock(&self.width.0).open -= 1;
    }
}

impl State {
    fn judge(&mut self, round: &Round) {
        let answers = f64::from(round.answers.max(1));
        let (failing, mean) = (f64::from(round.failures) / answers, round.seconds / answers);
        let stretch = round.seconds / round.unhindered.max(f64::MIN_POSITIVE);
        if let Some((width, before)) = self.trial.take() {
            if failing < before / 2.0 && round.answers > 0 {
                (self.width, self.ceiling, self.calm_rounds) = (width / 2, width / 2, 0);
            } else {
                (self.width, self.normal) = (width, before);
            }
        } else if failing > self.normal + ALARM && round.failures >= 4 && self.width > 1 {
            self.trial = Some((std::mem::replace(&mut self.width, 1), failing));
        } else if stretch > 2.0 && mean > self.limit / 4.0 {
            // The queue in the app would soon pass for a hang.
            self.width = (self.width * 3 / 4).max(1);
        } else if round.widest as f64 / mean > BRISK && self.ceiling >= 2 * self.first {
            self.width = 2 * self.first;
        } else if stretch > 3.0 && self.width > self.first {
            self.width = (self.width * 3 / 4).max(self.first);
        } else {
            self.calm_rounds += 1;
            if self.calm_rounds.is_multiple_of(FORGIVENESS) {
                self.ceiling = self.most.min(self.ceiling + 1);
            }
            let is_idle = stretch < 1.5 && mean > WORTH_WIDENING && round.widest >= self.width;
            let recovers = self.width < self.first && mean < self.limit / 8.0;
            let step = if is_idle { self.width.div_ceil(2) } else { recovers.into() };
            self.width = self.ceiling.min(self.width + step);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The usual width over the last of some simulated minutes. `app` gives the status and the milliseconds of
    /// the nth answer, given how many requests are open.
    fn settles_at(app: impl Fn(usize, u64) -> (u16, u64)) -> usize {
        let width = Width::new(8, 32, Duration::from_secs(10));
        let (mut now, mut sent, mut widths) = (Instant::now(), 0, Vec::new());
        for _ in 0..2000 {
            let open = width.get();
            widths.push(open);
            now += Duration::from_millis(app(open, 0).1);
            for flight in Vec::from_iter((0..open).map(|_| width.depart())) {
                sent += 1;
                let (status, time) = app(if flight.abreast == 1 { 1 } else { open }, sent);
                flight.land("GET /a", Some(status), Duration::from_millis(time), now);
            }
        }
        let late = &mut widths[1000..];
        late.sort_unstable();
        late[500]
    }

    #[test]
    fn an_app_that_only_waits_gets_more_and_one_that_queues_does_not() {
        assert_eq!(settles_at(|_, _| (200, 50)), 32);
        assert_eq!(settles_at(|open, _| (200, 50 * open as u64)), 8);
        assert_eq!(settles_at(|_, _| (200, 1)), 8);
    }

    #[test]
    fn an_app_that_outruns_the_tester_gets_twice_as_many_if_it_may() {
        let width_after = |ceiling: usize| {
            let width = Width::new(8, ceiling, Duration::from_secs(10));
            let round = Round {
                answers: 1000,
                seconds: 0.3,
                unhindered: 0.03,
                widest: 8,
                ..Round::default()
            };
            lock(&width.0).judge(&round);
            width.get()
        };
        assert_eq!([32, 8].map(width_after), [16, 8]);
    }

    #[test]
    fn it_backs_off_from_failures_and_queues_that_load_causes() {
        assert!((2..=3).contains(&settles_at(|open, _| (if open > 3 { 503 } else { 200 }, 20))));
        assert!(settles_at(|open, _| (200, 900 * open as u64)) <= 4);
    }

    #[test]
    fn failures_that_come_without_load_cost_no_width() {
        assert_eq!(settles_at(|_, nth| (if nth % 3 == 0 { 503 } else { 200 }, 1)), 8);
    }
}
