//! What the agent saw during a step.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{OptionFuture, join};
use shakedown_agent::Ask;
use shakedown_model::{Heuristic, Outcome};

use super::{Ready, Run};
use crate::databases::Cause;

const WARMING: Duration = Duration::from_millis(50);

impl Run<'_> {
    /// Steps that went out together cannot be told apart, so the last of them gets the reading.
    pub(super) async fn sense(&mut self, sent: &[Ready<'_>]) {
        let Some(Ready { index, step, .. }) = sent.last() else { return };
        let (context, entry) = (self.context, &mut self.trace.steps[*index]);
        let unanswered = matches!(entry.outcome, Outcome::Failed(_));
        let ask = Ask {
            operation: step.operation.as_deref().unwrap_or_default(),
            everything: self.mode.whole_coverage,
            last_line: unanswered || entry.status().is_some_and(|status| status >= 500),
            watch: None,
        };
        // Many servers close the connection after a 400, and can accept the next while the agent answers.
        let base = context.link.base().filter(|_| !unanswered);
        let warm = OptionFuture::from(base.as_ref().map(|own| own.peer.warm(WARMING)));
        let take = context.take(ask, Cause::Step { distances: self.mode.distances });
        let (Some(reading), _) = join(take, warm).await else { return };
        self.has_left_work |= reading.busy || unanswered;
        entry.sensed = Some(Arc::new(reading.sensed));
        if reading.exhausted {
            Box::pin(context.ran_out_of_memory(step.operation.as_deref().unwrap_or("a request")))
                .await;
        }
    }

    /// Ends what the scenario has left running inside the app.
    pub(super) async fn halt(&self) {
        if self.has_left_work && self.context.target.agent.uses(Heuristic::HALT) {
            Box::pin(self.context.halt()).await;
        }
    }
}
