//! What loan officers see.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Loans;
use super::store::{Application, Stage, is_officer};
use crate::flaws::{GUARD_ONLY_ON_GET, TRUSTED_ROLE_COOKIE};
use crate::web::call::Call;
use crate::web::reply::{Outcome, Refusal, ok};

impl Loans {
    /// The pending applications: everyone's for an officer, else the user's own. `scope=all` insists on the former.
    pub(super) fn queue(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let officer = match call.cookie("role") {
            Some(role) if self.flaws.has(&TRUSTED_ROLE_COOKIE) => role == "admin",
            _ => is_officer(&user),
        };
        if !officer && call.query().optional_text("scope")? == Some("all") {
            return Err(Refusal::forbidden());
        }
        let shown =
            |item: &&Application| item.stage == Stage::Pending && (officer || item.owner == user);
        let pending: Value =
            self.store().applications.values().filter(shown).map(Application::view).collect();
        ok(json!({ "pending": pending }))
    }

    pub(super) fn customers(&self, call: &Call) -> Outcome {
        let guarded = call.method() == "GET" || !self.flaws.has(&GUARD_ONLY_ON_GET);
        if guarded && !is_officer(&self.tokens.session(call.allow("GET")?)?.user) {
            return Err(Refusal::forbidden());
        }
        let store = self.store();
        let mut latest = BTreeMap::new();
        for Application { owner, amount, notes, .. } in store.applications.values() {
            latest.insert(owner, json!({ "username": owner, "amount": amount, "notes": notes }));
        }
        ok(json!({ "customers": Value::from_iter(latest.into_values()) }))
    }
}
