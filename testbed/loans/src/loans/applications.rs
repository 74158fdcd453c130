//! Making, reading and changing applications.

use serde_json::{Value, json};

use super::Loans;
use super::pricing::instalment;
use super::store::{Application, Stage};
use crate::flaws::{FOREIGN_APPLICATION, OPTIONAL_TOKEN, SELF_APPROVAL, UNSIGNED_TOKEN};
use crate::web::call::{AMOUNT, Call, TEXT};
use crate::web::reply::{Outcome, created, ok};
use crate::web::tokens::Laxity;

const TERM_MONTHS: u64 = 36;

impl Loans {
    pub(super) fn apply(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let body = call.json()?;
        let (purpose, amount) = (body.text("purpose", TEXT)?, body.number("amount", AMOUNT)?);
        let notes = body.optional_text("notes")?.unwrap_or_default();
        created(self.store().add(&user, purpose, notes, amount).view())
    }

    pub(super) fn list(&self, call: &Call) -> Outcome {
        let laxity =
            Laxity { accept_unsigned: self.flaws.has(&UNSIGNED_TOKEN), ..Laxity::default() };
        let user = self.tokens.lax_session(call, laxity)?.user;
        let items: Value = self.store().of(&user).map(Application::view).collect();
        ok(json!({ "applications": items }))
    }

    pub(super) fn read(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        if self.flaws.has(&FOREIGN_APPLICATION) {
            return ok(self.store().any(id)?.view());
        }
        ok(self.store().readable(id, &user)?.view())
    }

    pub(super) fn change(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let body = call.json()?;
        let (purpose, notes) = (body.optional_text("purpose")?, body.optional_text("notes")?);
        let mut store = self.store();
        let application = store.owned(id, &user)?;
        application.require(Stage::Pending)?;
        if let Some(purpose) = purpose {
            purpose.clone_into(&mut application.purpose);
        }
        if let Some(notes) = notes {
            notes.clone_into(&mut application.notes);
        }
        if self.flaws.has(&SELF_APPROVAL) && body.get("approved") == Some(&Value::Bool(true)) {
            application.stage = Stage::Approved;
        }
        ok(application.view())
    }

    pub(super) fn schedule(&self, call: &Call, id: &str) -> Outcome {
        let mut store = self.store();
        let application = if self.flaws.has(&OPTIONAL_TOKEN) && call.is_anonymous() {
            store.any(id)?
        } else {
            store.readable(id, &self.tokens.session(call)?.user)?
        };
        ok(json!({
            "application": application.view(),
            "months": TERM_MONTHS,
            "instalment": instalment(application.amount, TERM_MONTHS),
        }))
    }
}
