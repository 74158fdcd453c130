//! Runs scenarios against the target. This is the only crate that talks to it.
//!
//! From the bottom up: `scope` says where requests may go and `http` carries them; `link` paces, counts
//! and logs each one; `app` and `health` keep the app alive; `login` and `members` keep the users logged
//! in; `guard` says what must not be sent; `upstreams` arms the mocks; `inside` reads the agent,
//! and `databases` fills and resets what that finds;
//! `run` plays a scenario; `browsing` relays what Chromium loads; `redact` makes the result fit to show.

mod alter;
mod app;
mod browsing;
mod compose;
mod context;
mod databases;
mod error;
mod files;
mod guard;
mod harvest;
mod health;
mod holdings;
mod http;
mod inside;
mod lane;
mod link;
mod login;
mod members;
mod meter;
mod pace;
mod prepare;
mod redact;
mod run;
mod runner;
mod scope;
mod session;
mod stop;
mod tls;
mod upstreams;
mod width;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{HookError, LoginError, Output, RunnerError, Said};
pub use files::{AppFiles, LogMark};
pub use guard::{Hazard, hazard};
pub use holdings::Holdings;
pub use login::replica::LoginSteps;
pub use redact::{REDACTED, Redactor, stand_in};
pub use runner::{Exclusive, Mode, Options, Runner};
pub use scope::{check_host, shown_url};
pub use stop::Stop;

/// How tokens and secrets are recognized, for reading recorded traffic as the runner reads answers.
pub mod recognize {
    pub use crate::login::token::{claims, locate, read, reports_failure};
    pub use crate::redact::named_values;
    pub use crate::session::csrf_header;
}
pub use tls::client_config;

/// A run outlives a panic in one task, so a poisoned lock is used as it is.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
