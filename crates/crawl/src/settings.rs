//! What a crawl is told.

use std::time::Instant;

use indexmap::IndexMap;
use shakedown_model::Work;
use shakedown_model::filter::Filter;
use shakedown_oracle::Checks;
use shakedown_oracle::page::PageNoise;
use shakedown_traffic::side::Project;

/// When pages are opened in a real browser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BrowserUse {
    /// Only the pages that seem to need their scripts.
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    pub workers: usize,
    pub deadline: Option<Instant>,
    /// The crawl ends when the runner has sent this many, counted from the runner's start.
    pub max_requests: Option<u64>,
    pub filter: Filter,
    /// A page is found only from the one before it, so a shard walks all, and confirms and stores its own.
    pub work: Work,
    /// Paths from the origin's root, with their queries. Default: the runner's URL.
    pub start: Vec<String>,
    /// What to type into a field, by its name or a glob.
    pub values: IndexMap<String, String>,
    pub noise: PageNoise,
    /// How many pages of one kind may in a row show nothing new, before the rest of them are left out.
    pub sample: usize,
    /// For each visitor.
    pub max_pages: usize,
    /// Delete only what the crawl itself has created.
    pub keep_data: bool,
    pub browser: BrowserUse,
    /// Played in the browser, each test for one more source input.
    pub scripts: Vec<Project>,
    /// Those that every answer is inspected for.
    pub checks: Checks,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            workers: 8,
            deadline: None,
            max_requests: None,
            filter: Filter::default(),
            work: Work::default(),
            start: Vec::new(),
            values: IndexMap::new(),
            noise: PageNoise::default(),
            sample: 5,
            max_pages: 20_000,
            keep_data: false,
            browser: BrowserUse::Auto,
            scripts: Vec::new(),
            checks: Checks::default(),
        }
    }
}
