//! The anonymous visitor or one user, and what they have seen so far.

use std::collections::HashSet;

use shakedown_model::Response;

use crate::chart::Chart;
use crate::filters::Filters;
use crate::frontier::Frontier;
use crate::sampler::Sampler;
use crate::trail::Trail;

pub(crate) struct Visitor {
    pub user: Option<String>,
    pub chart: Chart,
    pub trail: Trail,
    pub frontier: Frontier,
    pub sampler: Sampler,
    pub filters: Filters,
    /// The keys of the links that were weighed, each with whether it turns a page.
    pub queued: HashSet<(u64, bool)>,
    /// The kinds of links and forms that were offered.
    pub patterns: HashSet<u64>,
    /// The answers that were loaded again to find noise, each with its state if it made one.
    pub reloaded: Vec<(u64, Option<usize>, Response)>,
    /// The structures of pages that ask for a login even in a new session.
    pub asking: HashSet<u64>,
    pub requests: usize,
    /// A limit ended a phase early.
    pub cut_short: bool,
}

impl Visitor {
    pub fn new(user: Option<&str>, sample: usize) -> Self {
        Self {
            user: user.map(str::to_owned),
            chart: Chart::new(user),
            trail: Trail::default(),
            frontier: Frontier::default(),
            sampler: Sampler::new(sample),
            filters: Filters::default(),
            queued: HashSet::new(),
            patterns: HashSet::new(),
            reloaded: Vec::new(),
            asking: HashSet::new(),
            requests: 0,
            cut_short: false,
        }
    }
}
