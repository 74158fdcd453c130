//! Ends a run on Ctrl-C, on a CI job's SIGTERM, or at its deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use shakedown_runner::Stop;

use crate::error::Exit;

pub struct Interrupt {
    pub stop: Stop,
    signalled: Arc<AtomicBool>,
}

impl Interrupt {
    /// The first signal stops the run, which then writes its results; a second one exits at once.
    pub fn watch(deadline: Option<Instant>) -> Self {
        let interrupt = Self { stop: Stop::default(), signalled: Arc::default() };
        let (stop, signalled, mut signals) =
            (interrupt.stop.clone(), interrupt.signalled.clone(), Signals::new());
        tokio::spawn(async move {
            signals.next().await;
            signalled.store(true, Ordering::Relaxed);
            stop.stop();
            // Some shells and `timeout` deliver one signal twice, to the process and to its group.
            let first = Instant::now();
            while first.elapsed().as_millis() < 300 {
                signals.next().await;
            }
            std::process::exit(Exit::Interrupted as i32);
        });
        if let Some(deadline) = deadline {
            let stop = interrupt.stop.clone();
            tokio::spawn(async move {
                tokio::time::sleep_until(deadline.into()).await;
                stop.stop();
            });
        }
        interrupt
    }

    pub fn signalled(&self) -> bool {
        self.signalled.load(Ordering::Relaxed)
    }
}

#[cfg(unix)]
struct Signals(Vec<tokio::signal::unix::Signal>);

#[cfg(unix)]
impl Signals {
    fn new() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        Self(
            [SignalKind::interrupt(), SignalKind::terminate()]
                .into_iter()
                .filter_map(|kind| signal(kind).ok())
                .collect(),
        )
    }

    async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let arrived = self.0.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
            if arrived { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        })
        .await;
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn new() -> Self {
        Self
    }

    async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
