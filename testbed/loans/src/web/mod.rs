//! What the three services have in common: HTTP in both directions, tokens and the limit on wrong passwords.

pub mod call;
pub mod client;
pub mod reply;
pub mod server;
pub mod throttle;
pub mod tokens;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most rows that a table holds.
pub const MAX_ROWS: usize = 2_000;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Hashes under a new random key, which is unpredictable enough for practice and cannot fail.
pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// 32 hexadecimal digits that no recording holds.
pub fn nonce() -> String {
    format!("{:016x}{:016x}", random(), random())
}
