//! Looking at the log, the body and the cookies after a step, and for its user's secrets in them.

use std::time::Duration;

use shakedown_model::{Credential, Skip, Step, Watch, wire};
use tokio::time::sleep;

use super::Run;
use crate::session::Session;

/// Apps write their access log after they have answered.
const LATE_LINE: Duration = Duration::from_millis(25);
/// So often a log that is still growing is waited for.
const MOST_WAITS: usize = 8;

impl<'a> Run<'a> {
    pub(super) fn can_watch(&self, step: &Step) -> Result<(), Skip> {
        if step.watch.contains(&Watch::Log) && self.context.target.app.logs.is_empty() {
            return Err(Skip::Unavailable("it needs app.logs".into()));
        }
        Ok(())
    }

    /// What the logs gained since this was last called. Nothing, if no step of the scenario watches them.
    pub(super) async fn new_lines(&mut self) -> String {
        let mut lines = String::new();
        let Some(mark) = &mut self.log_mark else { return lines };
        for _ in 0..MOST_WAITS {
            sleep(LATE_LINE).await;
            let gained = mark.advance();
            if gained.is_empty() {
                break;
            }
            lines += &gained;
        }
        lines
    }

    /// `session` is the one in which the step went out.
    pub(super) fn watch(
        &mut self,
        index: usize,
        step: &'a Step,
        session: Option<&Session>,
        log: &str,
    ) {
        let held = self.holdings(step, session);
        if let Some(name) = &step.keep {
            self.kept.push((name, held.clone()));
        }
        let password = self.password_of(step);
        let redactor = self.context.link.secrets.redactor();
        let entry = &mut self.trace.steps[index];
        for place in &step.watch {
            let text = match place {
                Watch::Log => {
                    entry.watched.log = log.to_owned();
                    log.to_owned()
                }
                Watch::Body => entry.response().map(|own| own.text().into()).unwrap_or_default(),
                Watch::Cookies => {
                    entry.watched.cookies = held.held_cookies();
                    let values = entry.watched.cookies.iter().map(|own| wire::decode(&own.value));
                    values.collect::<Vec<_>>().join("\n")
                }
            };
            // An everyday word may stand on any page.
            let weak_too = *place != Watch::Body;
            let shows = |secret: &String| redactor.reveals(&text, secret, weak_too);
            if password.iter().any(shows) {
                entry.watched.revealed.push((Credential::Password, *place));
            }
            if held.tokens().iter().any(shows) {
                entry.watched.revealed.push((Credential::Token, *place));
            }
        }
    }
}
