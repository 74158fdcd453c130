//! Logins, sign-ups and the user's own account.

use hyper::header::{HeaderValue, SET_COOKIE};
use serde_json::{Value, json};

use super::Loans;
use super::store::is_officer;
use crate::web::call::Call;
use crate::web::nonce;
use crate::web::reply::{Outcome, Refusal, created, ok};

impl Loans {
    pub(super) async fn log_in(&self, call: &Call) -> Outcome {
        let body = call.json()?;
        let (name, password) = body.credentials()?;
        self.throttle.admit(name)?;
        let credentials = json!({ "username": name, "password": password });
        let answer = self.accounts.ask("POST /login", None, credentials).await?;
        let delegated = match answer.status {
            401 => None,
            429 => return Err(Refusal::too_many()),
            _ => Some(answer.access_token()?),
        };
        self.throttle.settle(name, delegated.is_some())?;
        let mut response = self.tokens.grant(name, delegated)?;
        let role = if is_officer(name) {
            "role=admin; Path=/; HttpOnly; SameSite=Strict"
        } else {
            "role=customer; Path=/; HttpOnly; SameSite=Strict"
        };
        for cookie in [role, "dark_mode=false; Path=/; HttpOnly; SameSite=Strict"] {
            response.headers_mut().append(SET_COOKIE, HeaderValue::from_static(cookie));
        }
        Ok(response)
    }

    pub(super) async fn sign_up(&self, call: &Call) -> Outcome {
        let body = call.json()?;
        let (name, password) = body.new_credentials()?;
        let credentials = json!({ "username": name, "password": password });
        let answer = self.accounts.ask("POST /signup", None, credentials).await?;
        match answer.status {
            409 => Err(Refusal::conflict("The name is taken")),
            429 => Err(Refusal::too_many()),
            _ => {
                answer.member("username", Value::as_str)?;
                created(json!({ "username": name }))
            }
        }
    }

    pub(super) fn me(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        ok(json!({
            "username": user,
            "role": if is_officer(&user) { "admin" } else { "customer" },
            "theme": if call.cookie("dark_mode") == Some("true") { "dark" } else { "light" },
            "request_id": nonce(),
        }))
    }

    pub(super) async fn balance(&self, call: &Call) -> Outcome {
        let session = self.tokens.session(call)?;
        let answer =
            self.accounts.ask("GET /balance", Some(&session.delegated), Value::Null).await?;
        if answer.status == 401 {
            return Err(Refusal::unauthorized());
        }
        ok(json!({ "username": session.user, "balance": answer.member("balance", Value::as_u64)? }))
    }
}
