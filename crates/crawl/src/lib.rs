//! Crawls a web app as each of its users.

mod crawled;
mod settings;

pub use crawled::{Crawled, Entrance};
pub use settings::{BrowserUse, Settings};
