//! Object authorization: someone else reads or changes what is private to the honest user.
//!
//! An object is private when it shows in nothing that the other can list, and nothing shared it. Of an object
//! that the other can list, only values under a confidential name are private.

mod object;
mod privacy;
mod read;
mod write;

use shakedown_model::{Scenario, Step};

pub use self::object::{ObjectId, is_inside_listed, is_listed};
pub use self::privacy::{
    creates_object, is_confidential, is_for_admins, opens_to_all, read_of, read_of_origin,
    was_shared,
};
use super::access::anonymous;
use super::{Bench, Honest, Probed, Verdict};
use crate::catalogue::Check;

/// A user who has no right to the honest user's objects.
#[derive(Clone, Debug, Default)]
pub struct Stranger {
    pub user: String,
    pub login_name: String,
    /// The steps that sign the stranger up, for one who is not configured.
    pub arrival: Scenario,
}

/// Who tries, and what is known of the honest user.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    /// Without credentials, the stranger serves only as a control.
    pub anonymous: bool,
    pub stranger: Option<&'a Stranger>,
    /// An account that the run registers, and that therefore has no part in anything.
    pub newcomer: Option<&'a Stranger>,
    pub owner_is_admin: bool,
}

struct Trial<'a> {
    bench: &'a Bench<'a>,
    honest: &'a Honest,
    attempt: Attempt<'a>,
}

pub async fn probe(bench: &Bench<'_>, honest: &Honest, attempt: Attempt<'_>) -> Probed {
    let trial = Trial { bench, honest, attempt };
    let tried = bench.run(trial.ending(&honest.scenario, trial.intruder(), &honest.step)).await?;
    if honest.is_refusal(&tried.answer) {
        return Ok(Verdict::Pass);
    }
    if honest.sent.is_safe() { trial.read().await } else { trial.write().await }
}

impl Trial<'_> {
    fn intruder(&self) -> Option<&Stranger> {
        self.attempt.stranger.filter(|_| !self.attempt.anonymous)
    }

    fn check(&self) -> Check {
        if self.attempt.anonymous {
            Check::MissingAuthentication
        } else {
            Check::ObjectAuthorization
        }
    }

    fn who(&self) -> &'static str {
        if self.attempt.anonymous { "a visitor without credentials" } else { "another user" }
    }

    /// Whether the app lets the intruder read the object and refuses a newcomer. The intruder then has a part in it
    /// that a list may show only on a later page, as a seller has in an order.
    async fn is_party(&self, read: &Step) -> bool {
        let status = async |sender: Option<&Stranger>| {
            let scenario = self.ending(&self.honest.scenario, Some(sender?), read);
            Some(self.bench.run(scenario).await.ok()?.answer.status)
        };
        matches!(status(self.intruder()).await, Some(200..=299))
            && matches!(status(self.attempt.newcomer).await, Some(403 | 404))
    }

    /// The scenario with its last step replaced by one that a stranger or a visitor sends.
    fn ending(&self, scenario: &Scenario, sender: Option<&Stranger>, step: &Step) -> Scenario {
        let mut scenario = scenario.clone();
        scenario.steps.pop();
        scenario.append(sender.map(|own| own.arrival.clone()).unwrap_or_default());
        self.honest.push(&mut scenario, sent_by(sender, step));
        scenario
    }
}

fn sent_by(sender: Option<&Stranger>, step: &Step) -> Step {
    match sender {
        Some(stranger) => Step { user: Some(stranger.user.clone()), ..step.clone() },
        None => anonymous(step),
    }
}
