//! The search, in real SQL. Each one runs on a copy of the applications that lives for one request.

use hyper::StatusCode;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::{Value, json};

use super::Loans;
use crate::flaws::SPLICED_SEARCH;
use crate::web::call::{Call, TEXT};
use crate::web::reply::{Outcome, Refusal, ok};

const SELECT: &str = "SELECT id, purpose, notes FROM applications WHERE owner = ?1 AND purpose =";
const MAX_RESULTS: usize = 100;
const MAX_VALUE_BYTES: i32 = 10_000;
const MAX_INSTRUCTIONS: i32 = 200_000;

impl Loans {
    pub(super) fn search(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let query = call.query();
        let purpose = query.text("purpose", TEXT)?;
        let results = if self.flaws.has(&SPLICED_SEARCH) {
            // A 400 and not a 500, so that a stray quote from another operator draws no finding.
            self.select(&format!("{SELECT} '{purpose}'"), &[&user]).map_err(|error| {
                Refusal::new(StatusCode::BAD_REQUEST, format!("SQLite error: {error}"))
            })
        } else {
            self.select(&format!("{SELECT} ?2"), &[&user, purpose]).map_err(|_| {
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "The search is not available")
            })
        };
        ok(json!({ "results": results? }))
    }

    fn select(&self, sql: &str, parameters: &[&str]) -> rusqlite::Result<Vec<Value>> {
        let mut database = Connection::open_in_memory()?;
        database.execute_batch(
            "PRAGMA temp_store = MEMORY;
             CREATE TABLE applications (id INTEGER PRIMARY KEY, owner TEXT, purpose TEXT, notes TEXT)",
        )?;
        let mut insert = database.prepare("INSERT INTO applications VALUES (?, ?, ?, ?)")?;
        for row in self.store().applications.values() {
            insert.execute((row.id.cast_signed(), &row.owner, &row.purpose, &row.notes))?;
        }
        drop(insert);
        confine(&mut database)?;
        let mut statement = database.prepare(sql)?;
        statement.query_map(params_from_iter(parameters), result)?.take(MAX_RESULTS).collect()
    }
}

/// Lets injected SQL read the copy and no more: no ATTACH or PRAGMA, and bounded time and memory.
fn confine(database: &mut Connection) -> rusqlite::Result<()> {
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    database.progress_handler(MAX_INSTRUCTIONS, Some(|| true))?;
    database.authorizer(Some(|context: AuthContext<'_>| match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))
}

/// Takes any type in any column, as a dynamic language would, so that a UNION shows its rows.
fn result(row: &Row) -> rusqlite::Result<Value> {
    let cell = |index: usize| {
        row.get_ref(index).map(|cell| match cell {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        })
    };
    Ok(json!({ "id": cell(0)?, "purpose": cell(1)?, "notes": cell(2)? }))
}
