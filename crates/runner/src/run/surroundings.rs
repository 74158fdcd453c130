//! What a step does besides its request: stubs, the callback listener and the app's clock.

use std::time::Duration;

use serde_json::Value;
use shakedown_model::scenario::LONGEST_SLEEP;
use shakedown_model::{Action, Failure, Outcome, Scenario, Skip, Step, Stub, Watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::Run;
use crate::context::Context;
use crate::http::after;
use crate::upstreams::Armed;

/// How long after its answer an app may still make a call that belongs to the step.
const LATE_CALL: Duration = Duration::from_millis(100);
const LATE_CALLBACK: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(5);
/// Without a clock hook, a wait of up to so many milliseconds is slept.
const LONGEST_REAL_WAIT: u64 = 600_000;

impl Context {
    fn is_mocked(&self, stub: &Stub) -> bool {
        self.has_upstream(&stub.upstream)
    }

    pub fn has_upstream(&self, name: &str) -> bool {
        self.upstreams
            .as_ref()
            .is_some_and(|upstreams| upstreams.has(name, self.inside.is_attached()))
    }

    fn has_stubs(&self, scenario: &Scenario) -> bool {
        scenario.steps.iter().flat_map(|step| &step.stubs).any(|stub| self.is_mocked(stub))
    }

    fn moves_clock(&self, milliseconds: u64) -> bool {
        milliseconds > LONGEST_SLEEP && self.target.app.clock.is_some()
    }

    pub(super) fn watches_logs(&self, scenario: &Scenario) -> bool {
        !self.target.app.logs.is_empty()
            && scenario.steps.iter().any(|step| step.watch.contains(&Watch::Log))
    }

    /// Whether the scenario changes something that all scenarios would feel, or reads what they all change.
    pub fn needs_app_alone(&self, scenario: &Scenario) -> bool {
        self.inside.is_attached()
            || self.has_stubs(scenario)
            || self.watches_logs(scenario)
            || scenario.steps.iter().any(|step| match step.action {
                Action::Reset {} => true,
                Action::Wait { milliseconds } => self.moves_clock(milliseconds),
                _ => false,
            })
    }
}

/// The stubs of steps that run at once, in their order.
pub(super) struct Staged {
    stubs: Vec<Stub>,
    /// For each stub, its step and its index there.
    owners: Vec<(usize, usize)>,
    first: usize,
    armed: Armed,
    /// How much the app had printed before.
    printed: u64,
}

async fn wait_until(limit: Duration, is_done: impl Fn() -> bool) {
    let deadline = after(limit);
    while !is_done() && Instant::now() < deadline {
        sleep(POLL).await;
    }
}

impl Run<'_> {
    pub(super) fn is_stubbed(&self, step: &Step) -> bool {
        step.stubs.iter().any(|stub| self.context.is_mocked(stub))
    }

    /// Arms the stubs of these steps. None if the scenario has none and does not listen: the calls may then be another's.
    pub(super) async fn stage(&self, indices: &[usize]) -> Option<Staged> {
        let context = self.context;
        let upstreams = context
            .upstreams
            .as_ref()
            .filter(|_| self.mode.listens || context.has_stubs(self.scenario))?;
        let first = *indices.first()?;
        let (mut stubs, mut owners) = (Vec::new(), Vec::new());
        for &index in indices {
            let own = self.scenario.steps[index].stubs.iter().enumerate();
            for (number, stub) in own.filter(|(_, stub)| context.is_mocked(stub)) {
                stubs.push(stub.clone());
                owners.push((index, number));
            }
        }
        context.link.health.excuse(stubs.iter().any(|stub| stub.fault.is_some()));
        let printed = context.link.app.printed();
        Some(Staged { armed: upstreams.arm(&stubs).await, stubs, owners, first, printed })
    }

    /// Gives each call to the step whose stub answered it, and the unmatched ones to the first step.
    pub(super) async fn unstage(&mut self, staged: Option<Staged>) {
        let (Some(staged), Some(upstreams)) = (staged, &self.context.upstreams) else { return };
        let Staged { stubs, owners, first, armed, printed } = staged;
        if owners.iter().any(|(step, _)| self.trace.steps[*step].succeeded()) {
            let sound = stubs.iter().filter(|stub| stub.fault.is_none());
            let expected = sound.fold(0, |sum: usize, stub| sum.saturating_add(stub.calls));
            wait_until(LATE_CALL, || upstreams.calls(&armed).len() >= expected).await;
        }
        let calls = upstreams.calls(&armed);
        let has_failed = self.trace.steps[first].status().is_some_and(|status| status >= 500);
        if self.mode.listens
            && has_failed
            && !calls.is_empty()
            && !self.context.inside.is_attached()
        {
            let app = &self.context.link.app;
            wait_until(POLL, || app.printed() > printed).await;
            self.trace.steps[first].watched.output = app.printed_since(printed);
        }
        let is_stuck = |outcome: &Outcome| {
            matches!(outcome, Outcome::Failed(Failure::Timeout) | Outcome::Skipped(_))
        };
        if owners.iter().any(|(step, _)| is_stuck(&self.trace.steps[*step].outcome)) {
            upstreams.hang_up(&stubs).await;
        }
        for mut call in calls {
            let (step, stub) = call.stub.and_then(|index| owners.get(index).copied()).unzip();
            call.stub = stub;
            self.trace.steps[step.unwrap_or(first)].calls.push(call);
        }
        self.context.rest_mocks().await;
    }

    pub(super) async fn wait(&self, milliseconds: u64) -> Result<(), Skip> {
        if self.context.moves_clock(milliseconds) {
            let seconds = i64::try_from(milliseconds.div_ceil(1000)).unwrap_or(i64::MAX);
            let moved = self.context.move_clock(seconds).await;
            return moved.map_err(|error| self.context.skip_for(&error));
        }
        if milliseconds > LONGEST_REAL_WAIT {
            return Err(Skip::Unavailable("it needs app.clock".into()));
        }
        sleep_until(after(Duration::from_millis(milliseconds))).await;
        Ok(())
    }

    /// A URL that nothing but this step of this run knows.
    pub(super) async fn callback_url(&mut self, step: usize) -> Result<Value, Skip> {
        let context = self.context;
        if context.link.base().is_some_and(|base| !base.peer.is_local()) {
            return Err(Skip::Unavailable(
                "a remote app cannot reach the callback listener".into(),
            ));
        }
        let (url, token) =
            context.callback_url().await.map_err(|error| context.skip_for(&error))?;
        self.callbacks.push((step, token));
        Ok(url.into())
    }

    /// Looks at the URLs of all steps so far, since an app may visit one only when a later step makes it.
    /// It waits for those of the steps from `first` on.
    pub(super) async fn notice_callbacks(&mut self, first: usize) {
        let Some(listener) = self.context.callback.get() else { return };
        let is_open = |(step, token): &(usize, String)| {
            *step >= first
                && self.trace.steps[*step].request.is_some()
                && !listener.was_called(token)
        };
        wait_until(LATE_CALLBACK, || !self.callbacks.iter().any(is_open)).await;
        for (step, token) in &self.callbacks {
            self.trace.steps[*step].called_back |= listener.was_called(token);
        }
    }
}
