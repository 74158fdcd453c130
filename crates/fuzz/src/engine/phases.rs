//! The order of a run: it searches, then closes within what is left of the budget.

use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt};
use shakedown_model::{Event, Severity};
use shakedown_runner::Mode;

use super::jobs::{Done, Job};
use super::{CHECKPOINTS, Engine};

/// The most of the budget that is held back for the closing phases.
const RESERVE: f64 = 0.2;
/// So many tests in a row that sent nothing mean that nothing can be sent.
const IDLE: u32 = 2000;

impl<'a> Engine<'a, '_> {
    pub(super) async fn run(&mut self) {
        self.explore(true).await;
        self.clean().await;
        self.recheck().await;
        self.verify_suite().await;
        self.clean().await;
        // The reserve was an estimate; what is left of it goes back to the search.
        self.use_the_rest().await;
    }

    pub(super) async fn use_the_rest(&mut self) {
        let goes_on = |engine: &mut Self| {
            engine.room() > 40.0 && engine.idle < IDLE && !engine.runner.is_over()
        };
        while goes_on(self)
            && self.budget.time_left().is_none_or(|left| left > Duration::from_millis(1200))
        {
            let before = self.runner.requests();
            self.explore(false).await;
            self.clean().await;
            if self.runner.requests() == before {
                break;
            }
        }
        self.pump(true, |engine| engine.confirmation(Severity::Info)).await;
        self.clean().await;
    }

    /// Searches until only the reserve is left, then lets the lab catch up.
    async fn explore(&mut self, with_suite: bool) {
        let total = self.room();
        self.pump(false, |engine| {
            let total = if with_suite {
                engine.room() + engine.runner.requests() as f64
            } else {
                total * 2.5
            };
            let reserve = engine.reserve(with_suite).min(total * RESERVE);
            let opening = engine.search.borrow().is_opening();
            (engine.room() > if opening { 0.0 } else { reserve } && engine.idle < IDLE)
                .then(|| engine.search_job(reserve))?
        })
        .await;
        let suite = if with_suite {
            (self.search.borrow().suite.cost() as f64 * 1.4).min(self.room() * 0.6)
        } else {
            0.0
        };
        self.pump(false, |engine| {
            let owed = engine.search.borrow().litter.len() as f64 * 1.2;
            let least =
                if engine.room() > owed + suite + 20.0 { Severity::Info } else { Severity::Medium };
            engine.confirmation(least)
        })
        .await;
    }

    /// Runs the jobs that `next` gives until it gives no more. Confirmations may outlast this, unless `all`.
    async fn pump(&mut self, all: bool, mut next: impl FnMut(&mut Self) -> Option<Job<'a>>) {
        loop {
            if self.adapts {
                self.workers = self.runner.width(self.settings.workers);
            }
            self.checkpoint();
            self.search.borrow_mut().litter.note_resets(self.runner.resets());
            let mut dry = false;
            while self.jobs.len() < self.workers && !dry {
                let job = if self.runner.is_over() { None } else { next(self) };
                dry = job.is_none();
                self.jobs.extend(job);
            }
            if dry && !all && self.jobs.len() == self.in_lab {
                return;
            }
            let Some(done) = self.next_done().await else { return };
            // This sends the first request of a test that waited for that one.
            let also = self.jobs.next().now_or_never().flatten();
            [done].into_iter().chain(also).for_each(|done| self.finish(done));
            if self.idle > 0 {
                // A test that sent nothing never waited, and timers and signals need their turn.
                tokio::task::yield_now().await;
            }
        }
    }

    /// The set of jobs gives way to the runtime after every two that wake themselves, as each exchange does. Polling it
    /// on lets all that are ready go first, so that their requests leave in one burst.
    async fn next_done(&mut self) -> Option<Done<'a>> {
        poll_fn(|context| {
            let mut polls = (0..=self.jobs.len()).map(|_| self.jobs.poll_next_unpin(context));
            polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
        })
        .await
    }

    /// However large the suite grows, this takes at most a hundredth of the time.
    fn checkpoint(&mut self) {
        let began = Instant::now();
        if began < self.checkpoint_due {
            return;
        }
        if let Some(scenarios) = self.search.borrow().checkpoint() {
            let redactor = self.runner.redactor();
            self.events
                .send(Event::Checkpoint(scenarios.map(|own| redactor.scenario(&own)).collect()));
        }
        self.checkpoint_due = began + CHECKPOINTS.max(began.elapsed() * 100);
    }

    pub(super) fn room(&mut self) -> f64 {
        let sent = self.runner.requests();
        let room = self.budget.room(sent, self.pace.rate(sent));
        let room = room.min(self.allowance.end.saturating_sub(sent) as f64);
        self.hurry.set(room < 30.0 * self.in_lab as f64);
        room
    }

    /// About how many requests the closing phases will take.
    fn reserve(&mut self, with_suite: bool) -> f64 {
        let search = self.search.borrow();
        let lab = search.ledger.backlog() + self.in_lab * 10;
        let suite = if with_suite {
            search.suite.cost() * 3 / 2 + search.ledger.findings().count() * 2 + 3 * self.workers
        } else {
            0
        };
        let moment =
            if self.budget.is_timed() { self.pace.rate(self.runner.requests()) * 0.4 } else { 0.0 };
        (lab + suite + search.litter.len()) as f64 * 1.2 + 20.0 + moment
    }

    /// Takes the app back to where it was: by its reset hook, else by deleting.
    async fn clean(&mut self) {
        if self.runner.has_reset() && self.settings.cleanup {
            self.pump(true, |_| None).await;
            self.runner.exclusive().await.reset().await;
        }
        self.pump(false, Self::cleaning).await;
    }

    /// Without a reset hook a finding may have leant on what other scenarios created, which is gone by now.
    async fn recheck(&mut self) {
        if self.runner.has_reset() || !self.settings.cleanup {
            return;
        }
        let search = self
            .search
            .borrow()
            .ledger
            .findings()
            .map(|(finding, spare)| (finding.clone(), spare.cloned()))
            .collect::<Vec<_>>();
        let mut findings =
            search.into_iter().filter(|(finding, _)| shakedown_oracle::may_lean_on_state(finding));
        let lab = self.lab;
        self.pump(false, |engine| {
            let (finding, spare) = findings.next().filter(|_| engine.room() > 20.0)?;
            Some(
                async move { Done::Rechecked(lab.recheck(finding, spare).await.map(Box::new)) }
                    .boxed_local(),
            )
        })
        .await;
        self.clean().await;
    }

    async fn verify_suite(&mut self) {
        let mut candidates = {
            let search = &mut *self.search.borrow_mut();
            search.suite.minimize(&search.builder.resources).into_iter()
        };
        self.pump(false, |engine| {
            let owed =
                engine.search.borrow().litter.len() as f64 * 1.3 + 3.0 * engine.workers as f64;
            let candidate = (engine.room() > owed).then(|| candidates.next())??;
            let (runner, mode) = (engine.runner, Mode { whole_coverage: true, ..engine.mode() });
            Some(
                async move {
                    let trace = runner.run(&candidate.scenario, mode).await;
                    Done::Verified(candidate, trace)
                }
                .boxed_local(),
            )
        })
        .await;
        if candidates.len() > 0 && !self.runner.is_over() {
            self.events.warn(format!("{} scenarios were not kept, since the budget ended before their second run; raise --budget for a fuller regression suite", candidates.len()));
        }
    }
}
