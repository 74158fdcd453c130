//! When the next request may go: `--rate`, and what the target asks for with 429 and `Retry-After`.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use shakedown_model::Response;
use tokio::time::{Instant, sleep_until};

use crate::lock;

const RETRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// The longest pause that one operation can impose on the whole run.
const SHORT_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// So many limited answers in a row show that the limit is the whole app's.
const WHOLE_APP: u32 = 8;
/// Timers fire late; a worker may catch up by this much, or high rates would never be reached.
const SLACK: Duration = Duration::from_millis(2);

pub(crate) struct Pace {
    interval: Duration,
    state: Mutex<State>,
}

struct State {
    next_turn: Instant,
    paused_until: Instant,
    /// The gap between requests that limits have taught: it doubles with each pause, then fades.
    spacing: Duration,
    streak: u32,
    limited: HashMap<String, Limited>,
}

/// An operation that has been limited.
#[derive(Default)]
struct Limited {
    /// Limited answers since its last other one.
    in_a_row: u32,
    /// How often waiting for it was in vain.
    vain: u32,
    /// So many of its limited answers are taken as they are, without a wait.
    passes: u64,
}

impl Pace {
    pub fn new(rate: Option<f64>) -> Self {
        let interval = rate.and_then(|rate| Duration::try_from_secs_f64(rate.recip()).ok());
        let now = Instant::now();
        let state = State {
            next_turn: now,
            paused_until: now,
            spacing: Duration::ZERO,
            streak: 0,
            limited: HashMap::new(),
        };
        Self {
            interval: interval.unwrap_or_default().min(Duration::from_secs(3600)),
            state: Mutex::new(state),
        }
    }

    pub async fn turn(&self) {
        loop {
            let turn = {
                let mut state = lock(&self.state);
                let now = Instant::now();
                let earliest = now.checked_sub(SLACK).unwrap_or(now);
                let turn = state.next_turn.max(state.paused_until).max(earliest);
                state.next_turn = turn + self.interval.max(state.spacing);
                if turn <= now {
                    return;
                }
                turn
            };
            sleep_until(turn).await;
            if lock(&self.state).paused_until <= turn {
                return;
            }
        }
    }

    /// Takes note of an answer. True if the request should be sent again, at its next turn.
    pub fn should_retry(&self, operation: &str, response: &Response, retries: u32) -> bool {
        let state = &mut *lock(&self.state);
        let told = matches!(response.status, 429 | 503).then(|| retry_after(response)).flatten();
        if response.status != 429 && told.is_none() {
            state.streak = 0;
            state.spacing -= state.spacing.min(state.spacing / 32 + Duration::from_micros(10));
            if let Some(limited) = state.limited.get_mut(operation) {
                limited.in_a_row = 0;
            }
            return false;
        }
        let limited = state.limited.entry(operation.to_owned()).or_default();
        if limited.passes > 0 {
            limited.passes -= 1;
            return false;
        }
        limited.in_a_row = limited.in_a_row.saturating_add(1);
        state.streak = state.streak.saturating_add(1);
        let wait = told.unwrap_or(FIRST_BACKOFF * (1 << retries.min(RETRIES))).min(LONGEST_WAIT);
        let out_of_patience = retries >= RETRIES || wait * retries > SHORT_WAIT;
        let local_and_long = wait > SHORT_WAIT && state.streak < WHOLE_APP;
        if out_of_patience || local_and_long {
            // Others get answers while this one does not, or it ignored every wait: the limit is its own.
            let own_limit = if out_of_patience {
                limited.in_a_row > retries
            } else {
                limited.in_a_row > state.streak
            };
            if own_limit {
                limited.vain += 1;
                limited.passes = 32 << (3 * limited.vain).min(48);
            }
            return false;
        }
        let now = Instant::now();
        if state.paused_until <= now {
            state.spacing =
                (state.spacing * 2).clamp(Duration::from_millis(2), Duration::from_secs(1));
        }
        state.paused_until = state.paused_until.max(now + wait);
        true
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.header("retry-after")?.trim();
    if let Ok(seconds) = value.parse::<f64>() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    // The server's own clock, so that a skew does not count as waiting time.
    let now = response.header("date").and_then(|date| httpdate::parse_http_date(date).ok());
    let until = httpdate::parse_http_date(value).ok()?;
    Some(until.duration_since(now.unwrap_or_else(SystemTime::now)).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limited(retry_after: &str) -> Response {
        let date = ("date".to_owned(), "Sun, 06 Nov 1994 08:49:37 GMT".to_owned());
        Response::new(429, vec![date, ("retry-after".into(), retry_after.into())], "")
    }

    /// Sends `count` requests that are all limited, and gives the seconds that passed on the paused clock.
    async fn waited(pace: &Pace, operations: &[&str], response: &Response, count: usize) -> u64 {
        let start = Instant::now();
        for operation in operations.iter().cycle().take(count) {
            for retries in 0.. {
                pace.turn().await;
                if !pace.should_retry(operation, response, retries) {
                    break;
                }
            }
            if operations.len() == 1 {
                pace.should_retry("other", &Response::new(200, Vec::new(), ""), 0);
            }
        }
        start.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn a_rate_spaces_the_turns() {
        let (pace, start) = (Pace::new(Some(10.0)), Instant::now());
        futures_util::future::join_all((0..51).map(|_| pace.turn())).await;
        assert_eq!(start.elapsed().as_secs(), 5);
    }

    #[tokio::test(start_paused = true)]
    async fn seconds_and_dates_pause_every_worker() {
        for told in ["3", "Sun, 06 Nov 1994 08:49:40 GMT"] {
            let (pace, start) = (Pace::new(None), Instant::now());
            assert!(pace.should_retry("a", &limited(told), 0));
            pace.turn().await;
            assert_eq!(start.elapsed().as_secs(), 3);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn one_operation_cannot_stall_the_run() {
        assert_eq!(waited(&Pace::new(None), &["a"], &limited("1"), 200).await, 3);
        assert_eq!(waited(&Pace::new(None), &["a"], &limited("3600"), 200).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_limit_of_the_whole_app_is_waited_for_up_to_the_cap() {
        assert_eq!(waited(&Pace::new(None), &["a", "b", "c"], &limited("3600"), 8).await, 60);
    }
}
