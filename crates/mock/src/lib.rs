//! Mock servers, recording proxies, a local certificate authority and the callback listener.
//!
//! Everything here speaks HTTP/1 on 127.0.0.1, runs on the tokio runtime that starts it, and stops when dropped.

mod address;
mod authority;
mod callback;
mod error;
mod messages;
mod mocks;
mod net;
pub mod proxy;
mod tunnel;

pub use authority::Authority;
pub use callback::Callback;
pub use error::MockError;
pub use mocks::{Miscount, Mocks, miscounts, proxy_variables, trust_file, trust_variables};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update here leaves its data half done, so a panic elsewhere need not spread.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
