//! Writes take turns where the app cannot bear them side by side.
//!
//! An app on SQLite, or one with coarse locks, answers 503 when two writes collide. Such a write is sent again
//! alone. Once that has helped a few times, every write waits for its turn; reads never do.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use shakedown_model::Request;
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::lock;

/// So many retries settle a question: whether writes collide, or whether an operation's 503 is deliberate.
const PROOF: u32 = 3;
/// A write that hangs must not hold up all the others.
const PATIENCE: Duration = Duration::from_secs(1);
/// A POST to a path that ends in one of these only reads.
const QUERIES: [&str; 6] = ["filter", "search", "query", "count", "paginate", "list"];

#[derive(Default)]
pub(crate) struct Lane {
    road: RwLock<()>,
    started: AtomicU64,
    ended: AtomicU64,
    /// How often a 503 went away when the write was alone.
    collisions: AtomicU32,
    /// By operation, how often it did not.
    deliberate: Mutex<HashMap<String, u32>>,
}

/// Held while a write is in flight.
pub(crate) struct Ticket<'a> {
    lane: &'a Lane,
    _shared: Option<RwLockReadGuard<'a, ()>>,
    _alone: Option<RwLockWriteGuard<'a, ()>>,
    /// How many writes had ended when this one started.
    ended_before: u64,
    is_retry: bool,
}

impl Lane {
    /// None for a request that only reads.
    pub async fn enter(&self, request: &Request, is_retry: bool) -> Option<Ticket<'_>> {
        let last = request.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        if request.is_safe() || (request.method == "POST" && QUERIES.contains(&last)) {
            return None;
        }
        let (mut shared, mut alone) = (None, None);
        if is_retry || self.collisions.load(Relaxed) >= PROOF {
            alone = tokio::time::timeout(PATIENCE, self.road.write()).await.ok();
        } else {
            shared = match self.road.try_read() {
                Ok(guard) => Some(guard),
                Err(_) => tokio::time::timeout(PATIENCE, self.road.read()).await.ok(),
            };
        }
        self.started.fetch_add(1, Relaxed);
        let ended_before = self.ended.load(Relaxed);
        Some(Ticket { lane: self, _shared: shared, _alone: alone, ended_before, is_retry })
    }
}

impl Ticket<'_> {
    /// Takes note of the answer. True if the write may have collided, and should be sent again alone.
    pub fn collided(self, operation: &str, status: u16) -> bool {
        let lane = self.lane;
        if status != 503 {
            lane.collisions.fetch_add(
                (self.is_retry && lane.collisions.load(Relaxed) < PROOF).into(),
                Relaxed,
            );
            return false;
        }
        let mut deliberate = lock(&lane.deliberate);
        let count = deliberate.entry(operation.to_owned()).or_default();
        *count += u32::from(self.is_retry);
        let had_company = lane.started.load(Relaxed) > self.ended_before + 1;
        had_company && !self.is_retry && *count < PROOF
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.lane.ended.fetch_add(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Two writes at once, of which the first gets a 503, and `again` when it is retried.
    async fn collide(lane: &Lane, again: u16) -> bool {
        let write = Request::new("POST", "/a");
        let (first, second) = (lane.enter(&write, false).await, lane.enter(&write, false).await);
        drop(second);
        let retried = first.unwrap().collided("POST /a", 503);
        assert!(!retried || !lane.enter(&write, true).await.unwrap().collided("POST /a", again));
        retried
    }

    #[tokio::test]
    async fn writes_take_turns_once_retries_have_helped() {
        let lane = Lane::default();
        for _ in 0..PROOF {
            assert!(collide(&lane, 201).await);
        }
        let write = Request::new("PUT", "/b");
        let _first = lane.enter(&write, false).await;
        assert!(lane.enter(&write, false).now_or_never().is_none());
        assert!(lane.enter(&Request::new("POST", "/b/search"), false).now_or_never().is_some());
    }

    #[tokio::test]
    async fn a_deliberate_503_is_soon_left_alone() {
        let lane = Lane::default();
        let write = Request::new("POST", "/a");
        assert!(!lane.enter(&write, false).await.unwrap().collided("POST /a", 503));
        for attempt in 0..2 * PROOF {
            assert_eq!(collide(&lane, 503).await, attempt < PROOF);
        }
    }
}
