//! The limit on wrong passwords.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::reply::Refusal;
use super::{MAX_ROWS, lock};

const MAX_FAILURES: u8 = 5;

/// Counts the wrong passwords in a row for each name. A name that reaches the limit stays locked until a reset.
#[derive(Default)]
pub struct Throttle(Mutex<BTreeMap<String, u8>>);

impl Throttle {
    pub fn admit(&self, name: &str) -> Result<(), Refusal> {
        let locked = lock(&self.0).get(name).is_some_and(|&count| count >= MAX_FAILURES);
        if locked { Err(Refusal::too_many()) } else { Ok(()) }
    }

    /// Notes an attempt, and refuses it if the password was wrong.
    pub fn settle(&self, name: &str, right: bool) -> Result<(), Refusal> {
        let mut failures = lock(&self.0);
        let before = failures.remove(name).unwrap_or(0);
        if right {
            return Ok(());
        }
        if failures.len() >= MAX_ROWS {
            let least =
                failures.iter().min_by_key(|(_, count)| **count).map(|(name, _)| name.clone());
            failures.remove(&least.unwrap_or_default());
        }
        failures.insert(name.to_owned(), before.saturating_add(1));
        Err(Refusal::wrong_password())
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
