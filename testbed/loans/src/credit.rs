//! `credit`: scores and decisions, for a client that presents a short-lived token. It asks `accounts` for the limit.

use serde_json::{Value, json};

use crate::flaws::{Flaws, LONG_PURPOSE};
use crate::web::call::{AMOUNT, Call, NAME};
use crate::web::client::Peer;
use crate::web::reply::{Outcome, Refusal, ok};
use crate::web::server::App;
use crate::web::throttle::Throttle;
use crate::web::tokens::Tokens;

/// The one client's name and password.
pub const CLIENT: &str = "loans";
pub const PASSWORD: &str = "Cobalt-Thistle-3907";

const PURPOSE_COLUMN_WIDTH: usize = 1_000;
const AMOUNT_PER_POINT: u64 = 40;

pub struct Credit {
    flaws: Flaws,
    tokens: Tokens,
    throttle: Throttle,
    accounts: Peer,
}

impl App for Credit {
    async fn route(&self, call: &Call, path: &[&str]) -> Outcome {
        match path {
            ["tokens"] => self.issue_token(call.allow("POST")?),
            ["scores"] => self.score(call.allow("GET")?),
            ["decisions"] => self.decide(call.allow("POST")?).await,
            _ => Err(Refusal::not_found()),
        }
    }

    fn reset(&self) {
        self.throttle.clear();
    }
}

impl Credit {
    pub fn new(flaws: Flaws, accounts: Peer) -> Self {
        let tokens = Tokens::new("practice key of credit: c83a51e7d02f964b", 600);
        Self { flaws, tokens, throttle: Throttle::default(), accounts }
    }

    fn issue_token(&self, call: &Call) -> Outcome {
        let body = call.json()?;
        let (name, password) = body.credentials()?;
        self.throttle.admit(name)?;
        self.throttle.settle(name, (name, password) == (CLIENT, PASSWORD))?;
        self.tokens.grant(name, None)
    }

    fn score(&self, call: &Call) -> Outcome {
        self.tokens.session(call)?;
        ok(json!({ "score": score_of(call.query().text("customer", NAME)?) }))
    }

    async fn decide(&self, call: &Call) -> Outcome {
        self.tokens.session(call)?;
        let body = call.json()?;
        let (score, amount) =
            (score_of(body.text("customer", NAME)?), body.number("amount", AMOUNT)?);
        if !self.flaws.has(&LONG_PURPOSE) {
            body.text("purpose", 1..=PURPOSE_COLUMN_WIDTH)?;
        } else if body.text("purpose", 1..=usize::MAX)?.chars().count() > PURPOSE_COLUMN_WIDTH {
            return Err(Refusal::crash());
        }
        let policy = self.accounts.ask("GET /policy", None, Value::Null).await?;
        let limit = policy.member("lending_limit", Value::as_u64)?;
        ok(json!({ "approved": amount <= limit.min(score * AMOUNT_PER_POINT), "score": score }))
    }
}

fn score_of(customer: &str) -> u64 {
    match customer {
        "alice" => 742,
        "bob" => 568,
        _ => 615,
    }
}
