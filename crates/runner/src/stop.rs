//! The signal that ends a run.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

/// Ends everything at once, waits and requests in flight too. Clones share one signal.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    stopped: AtomicBool,
    waiters: Notify,
}

impl Stop {
    /// May be called from any thread.
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::SeqCst);
        self.0.waiters.notify_waiters();
    }

    pub fn is_stopped(&self) -> bool {
        self.0.stopped.load(Ordering::SeqCst)
    }

    pub async fn stopped(&self) {
        // Made before the check, so that a stop between the two still wakes it.
        let notified = pin!(self.0.waiters.notified());
        if !self.is_stopped() {
            notified.await;
        }
    }

    /// The result of `work`, or none if the stop comes first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        if self.is_stopped() {
            return None;
        }
        tokio::select! {
            biased;
            result = work => Some(result),
            () = self.stopped() => None,
        }
    }
}
