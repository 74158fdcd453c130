//! Crawls a web app as each of its users.
//!
//! `offers` and `form` read a page. `plan` weighs what it offers: `care` says whether and when a request
//! may go, `submit` fills a form, and `objects` binds the ids of what the crawl has created. The jobs wait
//! in the `frontier` until the `sampler` wants them. `walk` sends them and keeps each answer in the
//! `chart` of states and in the `trail`, whose paths are the source inputs. `engine` orders the phases.
//! `browse` does the like in Chromium, `script` plays Selenium IDE projects there, and `infer` describes
//! what was sent as an OpenAPI document.

mod address;
mod answer;
mod browse;
mod care;
mod chart;
mod crawled;
mod engine;
mod entrances;
mod filters;
mod form;
mod frontier;
pub mod infer;
mod knowledge;
mod locate;
mod objects;
mod offers;
mod plan;
mod sampler;
mod script;
mod settings;
mod start;
mod submit;
mod trail;
mod values;
mod visitor;
mod walk;
mod words;

use std::hash::{Hash, Hasher};

pub use crawled::Crawled;
pub use engine::crawl;
pub use settings::{BrowserUse, Settings};

/// The same at every run, so that a seeded crawl repeats.
fn hash(value: &impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
