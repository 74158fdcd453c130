//! Drives Chromium over DevTools.
//!
//! The browser has no network of its own. Each request of a [`Page`] is paused and handed to a
//! [`Network`], which the runner serves, so the scope and the guard hold for all that a page loads.
//! Every wait has a time limit.

mod browser;
mod connection;
mod error;
mod events;
mod find;
mod input;
mod login;
mod network;
mod page;
mod probe;
mod process;
mod state;
mod windows;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use browser::{Browser, Settings};
pub use error::BrowserError;
pub use input::Locator;
pub use login::LoginForm;
pub use network::{Answer, Exchange, Network, Outgoing, Resource};
pub use page::{Page, Snapshot};
pub use state::{Dialog, DialogAnswer, Seen};

/// A run outlives a panic in one task, so a poisoned lock is used as it is.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
