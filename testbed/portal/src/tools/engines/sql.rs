//! SQLite, on tables that live for one statement.

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, params_from_iter};

const TABLES: &str = "PRAGMA temp_store = MEMORY;
    CREATE TABLE staff (name TEXT, desk INTEGER, duty TEXT, pin TEXT, browser TEXT);
    INSERT INTO staff VALUES ('Imke', 1, 'Harbour master', '90417-imke', 'Lynx'),
        ('Tomas', 2, 'Crane dispatcher', '55102-tomas', 'Dillo'),
        ('Yara', 3, 'Customs liaison', '73861-yara', 'Lynx')";
const MAX_VALUE_BYTES: i32 = 10_000;
const MAX_INSTRUCTIONS: i32 = 200_000;

/// The duties of the staff who meet a condition.
pub fn duties(condition: &str, values: &[&str]) -> rusqlite::Result<Vec<String>> {
    let mut database = Connection::open_in_memory()?;
    database.execute_batch(TABLES)?;
    confine(&mut database)?;
    let mut statement = database.prepare(&format!("SELECT duty FROM staff WHERE {condition}"))?;
    statement.query_map(params_from_iter(values), |row| row.get(0))?.take(100).collect()
}

/// Lets injected SQL read the copy and no more, in bounded time and memory.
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
