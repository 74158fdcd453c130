//! The operators. Each is a condition and a change (`offer`), and an expectation (`expect`).

mod body;
mod cookies;
mod identity;
mod injection;
mod load;
mod routing;
mod site;
mod tokens;
mod upstream;
mod workflow;

use futures_util::future::LocalBoxFuture;
use shakedown_model::Step;
use shakedown_oracle::probe::{Bench, Honest, Probed, Ran, Unjudged, Verdict};
use shakedown_oracle::{Check, Claim};

pub(crate) use self::site::Site;
use crate::mutant::{Change, Rank};
use crate::world::World;

pub static OPERATORS: [&Operator; 17] = [
    &routing::VERB_CHANGE,
    &routing::PATH_MANIPULATION,
    &tokens::SESSION_MANAGEMENT,
    &tokens::TOKEN_REMOVAL,
    &workflow::TOKEN_CREATION_REMOVAL,
    &tokens::TOKEN_ALTERATION,
    &identity::IDENTITY_SWAP,
    &cookies::COOKIE_MANIPULATION,
    &body::BODY_MANIPULATION,
    &body::OVERSIZED_VALUE,
    &injection::SCRIPT_INJECTION,
    &injection::SQL_INJECTION,
    &injection::REQUEST_FORGERY,
    &workflow::EVENT_DUPLICATION,
    &upstream::DEPENDENCY_FAILURE,
    &load::LOGIN_REPETITION,
    &load::FLOODING,
];

type Offers = Vec<(Rank, Change)>;

pub struct Operator {
    pub name: &'static str,
    pub capec: &'static [u32],
    /// The condition in words; it also says why an operator had nothing to do.
    pub applies: &'static str,
    pub change: &'static str,
    pub passes: &'static str,
    /// What its own findings are reported under. Every operator also fails on the common failures.
    pub checks: &'static [Check],
    /// Adds the changes that apply to a step. It must not look at more than a few other steps.
    pub(crate) offer: fn(&Site<'_>, &mut Offers),
    /// Runs one of those changes and judges the answers.
    pub(crate) expect: for<'a> fn(&'a Trial<'a>) -> LocalBoxFuture<'a, Probed>,
}

impl Operator {
    pub fn is_opt_in(&self) -> bool {
        self.checks.iter().all(|check| check.is_opt_in())
    }
}

/// One mutant, ready to run.
pub(crate) struct Trial<'a> {
    pub bench: &'a Bench<'a>,
    pub world: &'a World,
    /// As its test case has it.
    pub step: &'a Step,
    pub change: &'a Change,
    pub honest: Option<&'a Honest>,
}

impl Trial<'_> {
    /// The step with only the earlier ones that it needs.
    fn honest(&self) -> Result<&Honest, Unjudged> {
        self.honest
            .ok_or_else(|| Unjudged::needs("a step that answers the same when it is repeated"))
    }

    fn claim(&self, check: Check, cause: impl ToString, detail: impl ToString) -> Claim {
        Claim::new(check, self.step.operation.as_deref().unwrap_or_default(), cause, detail)
    }

    /// Sends this in place of the honest step.
    async fn send(&self, step: Step) -> Result<Ran, Unjudged> {
        self.bench.run(self.honest()?.with(step)).await
    }

    /// For a change that the app may refuse or handle: only the common failures count.
    async fn survives(&self, step: Step) -> Probed {
        Ok(if self.send(step).await?.answer.status == 429 {
            Verdict::Inconclusive
        } else {
            Verdict::Pass
        })
    }

    /// For a change that the app should refuse, where accepting it proves no flaw.
    async fn refuses(&self, step: Step) -> Probed {
        let refused = self.honest()?.is_refusal(&self.send(step).await?.answer);
        Ok(if refused { Verdict::Pass } else { Verdict::Inconclusive })
    }
}
