//! The way from an application to money: score, approval, offer, acceptance, code, payout.

use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::Loans;
use super::store::{Application, Stage};
use crate::credit;
use crate::flaws::{APPROVAL_FAILS_OPEN, LOGOUT_IGNORED, REUSABLE_CODE, SKIPPED_OFFER};
use crate::web::call::{AMOUNT, Call};
use crate::web::client::{Answer, Trouble};
use crate::web::nonce;
use crate::web::reply::{Outcome, Refusal, created, ok};
use crate::web::tokens::Laxity;

const MAX_PAYOUTS: usize = 100;

impl Loans {
    /// Takes a new token each time, so that a request's calls do not depend on the requests before it.
    async fn ask_credit(&self, line: &str, body: Value) -> Result<Answer, Trouble> {
        let client = json!({ "username": credit::CLIENT, "password": credit::PASSWORD });
        let grant = self.credit.ask("POST /tokens", None, client).await?;
        self.credit.ask(line, Some(grant.access_token()?), body).await
    }

    /// Sends its refusals with status 200, as a trap.
    pub(super) async fn score(&self, call: &Call, id: &str) -> Outcome {
        let session = self.tokens.session(call);
        let owner =
            session.and_then(|session| Ok(self.store().readable(id, &session.user)?.owner.clone()));
        let Ok(owner) = owner else {
            return ok(json!({ "ok": false, "message": "Access denied" }));
        };
        let line =
            format!("GET /scores?customer={}", String::from_iter(byte_serialize(owner.as_bytes())));
        let score = self.ask_credit(&line, Value::Null).await?.member("score", Value::as_u64)?;
        ok(json!({ "ok": true, "customer": owner, "score": score }))
    }

    /// Asks `credit` once. A repeat gets the same answer.
    pub(super) async fn approve(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let asked = self.store().owned(id, &user)?.clone();
        let decided = match asked.stage {
            Stage::Pending => self.decision(&asked).await?,
            stage => stage,
        };
        let mut store = self.store();
        let application = store.owned(id, &user)?;
        if application.stage == Stage::Pending {
            application.stage = decided;
        }
        match application.stage {
            Stage::Declined => Err(Refusal::invalid("The application is declined")),
            _ => ok(application.view()),
        }
    }

    async fn decision(&self, application: &Application) -> Result<Stage, Trouble> {
        let Application { owner, amount, purpose, .. } = application;
        let question = json!({ "customer": owner, "amount": amount, "purpose": purpose });
        let approved = match self.ask_credit("POST /decisions", question).await {
            Err(Trouble::Down | Trouble::Slow) if self.flaws.has(&APPROVAL_FAILS_OPEN) => true,
            answer => answer?.member("approved", Value::as_bool)?,
        };
        Ok(if approved { Stage::Approved } else { Stage::Declined })
    }

    pub(super) fn offer(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let mut store = self.store();
        let application = store.owned(id, &user)?;
        application.require(Stage::Approved)?;
        let token = application.confirmation_token.insert(nonce());
        created(json!({ "confirmation_token": token, "amount": application.amount }))
    }

    pub(super) fn accept(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let body = call.json()?;
        let mut store = self.store();
        let application = store.owned(id, &user)?;
        application.require(Stage::Approved)?;
        let confirmed = match &application.confirmation_token {
            Some(issued) => body.get("confirmation_token").is_some_and(|given| given == issued),
            None => self.flaws.has(&SKIPPED_OFFER),
        };
        if !confirmed {
            return Err(Refusal::forbidden());
        }
        application.stage = Stage::Accepted;
        ok(application.view())
    }

    pub(super) fn issue_code(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let mut store = self.store();
        let application = store.owned(id, &user)?;
        application.require(Stage::Accepted)?;
        created(json!({ "one_time_code": application.one_time_code.insert(nonce()) }))
    }

    pub(super) async fn pay_out(&self, call: &Call, id: &str) -> Outcome {
        let session = self.tokens.session(call)?;
        let body = call.json()?;
        let amount = body.number("amount", AMOUNT)?;
        let code = body.get("one_time_code").and_then(Value::as_str);
        let payout = self.reserve(id, &session.user, code, amount)?;
        let transfer = json!({ "reference": format!("payout-{payout}"), "amount": amount });
        let answer = self.accounts.ask("POST /transfers", Some(&session.delegated), transfer).await;
        let booked =
            answer.and_then(|answer| answer.member("booked", |flag| (flag == true).then_some(())));
        let mut store = self.store();
        let application = store.owned(id, &session.user)?;
        if let Err(trouble) = booked {
            application.payouts.remove(&payout);
            return Err(trouble.into());
        }
        created(json!({ "id": payout, "amount": amount, "paid_out": application.paid_out() }))
    }

    /// Spends the code and notes the payout under one lock, so that requests sent at once cannot share a code.
    fn reserve(
        &self,
        id: &str,
        user: &str,
        code: Option<&str>,
        amount: u64,
    ) -> Result<u64, Refusal> {
        let mut store = self.store();
        let application = store.owned(id, user)?;
        if code.is_none() || code != application.one_time_code.as_deref() {
            return Err(Refusal::forbidden());
        }
        if application.paid_out() + amount > application.amount
            || application.payouts.len() >= MAX_PAYOUTS
        {
            return Err(Refusal::conflict("The loan does not cover this payout"));
        }
        if !self.flaws.has(&REUSABLE_CODE) {
            application.one_time_code = None;
        }
        let payout = store.new_id();
        store.any(id)?.payouts.insert(payout, amount);
        Ok(payout)
    }

    pub(super) fn payouts(&self, call: &Call) -> Outcome {
        let laxity = Laxity { ignore_logout: self.flaws.has(&LOGOUT_IGNORED), ..Laxity::default() };
        let user = self.tokens.lax_session(call, laxity)?.user;
        let mut payouts = Vec::new();
        for application in self.store().of(&user) {
            for (id, amount) in &application.payouts {
                payouts.push(json!({ "id": id, "amount": amount, "purpose": application.purpose }));
            }
        }
        ok(json!({ "username": user, "payouts": payouts }))
    }
}
