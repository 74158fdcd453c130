//! Decides when pages of one kind have stopped showing anything new.
//!
//! A link belongs to a few groups, from narrow to wide. Each group may yield only so many dull pages in
//! a row. Numbers, dates and words from the page's own addresses are never news, so calendars and
//! endless links end soon, while pages with a text of their own are all kept.

use std::collections::{HashMap, HashSet};

use shakedown_model::site::Page;

use crate::address::Address;
use crate::hash;
use crate::offers::Link;
use crate::words::{Words, is_made_up, listed};

/// Text is compared in runs of this many words.
const RUN: usize = 4;
/// More new runs than a name and a label or two make.
const NEWS: usize = 16;
/// Only so many pages of one structure are remembered; they hold its boilerplate.
const REMEMBERED_PAGES: usize = 32;
const REMEMBERED_RUNS: usize = 500_000;

const PAGING: &str = "next prev previous older newer earlier later first last more forward";
const ARRANGING: &str = "sort sortby order orderby o dir direction offset cursor perpage pagesize limit \
    year month week day date";
const CALENDAR: &str = "january february march april may june july august september october november december \
    jan feb mar apr jun jul aug sep oct nov dec monday tuesday wednesday thursday friday saturday sunday";

/// The groups of a link, each with its patience in samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    groups: Vec<(u64, usize)>,
    turns: bool,
    /// Not even a structure of its own makes its page news.
    combines: bool,
}

impl Kind {
    /// `turns` says that the link only turns the pages of a list or a calendar, or sorts it.
    pub fn of(address: &Address, turns: bool) -> Self {
        let template = address.template.trim_end_matches('/');
        let wide = if address.choices().is_empty() {
            (hash(&("folder", template.rsplit_once('/').map(|(folder, _)| folder), turns)), 8)
        } else {
            (hash(&("query", template, turns)), 2)
        };
        Self { groups: vec![(hash(&(address.pattern(), turns)), 1), wide], turns, combines: false }
    }

    /// Of a link that combines a list's filters.
    pub fn combining(address: &Address) -> Self {
        Self {
            groups: vec![(hash(&("combined", &address.template)), 1)],
            turns: true,
            combines: true,
        }
    }

    /// Of a link on a dull page of this structure. Such links may invent ever new folders.
    pub fn after_dull(mut self, shape: u64) -> Self {
        self.groups.push((hash(&("dull", shape)), 4));
        self
    }
}

pub(crate) fn turns(link: &Link, to: &Address, from: &Address) -> bool {
    let is_dated = |value: &str| {
        let year = value.get(..4).and_then(|year| year.parse::<u16>().ok());
        year.is_some_and(|year| (1900..2200).contains(&year))
            && value[4..].starts_with('-')
            && value.len() <= 10
    };
    if to.template != from.template {
        return false;
    }
    let is_arrow = !link.text.is_empty() && !link.text.contains(char::is_alphanumeric);
    let mut text = Words::default();
    text.add_brief(&link.text);
    let choices = to.choices();
    link.pages
        || is_arrow
        || text.has(PAGING)
        || to.ids.iter().chain(&to.query).any(|param| is_dated(&param.value))
        || choices.iter().any(|param| {
            let name = Words::of(&param.name);
            let is_id = name.has("id");
            !is_id
                && (name.has(ARRANGING)
                    || (name.has("page p start") && link.text.parse::<u32>().is_ok()))
        })
}

#[derive(Default)]
struct Group {
    dull_in_a_row: usize,
    open: usize,
    novel: usize,
}

pub(crate) struct Sampler {
    sample: usize,
    groups: HashMap<u64, Group>,
    pages_by_shape: HashMap<u64, usize>,
    runs: HashSet<u64>,
}

impl Sampler {
    pub fn new(sample: usize) -> Self {
        let (groups, pages_by_shape, runs) = Default::default();
        Self { sample: sample.max(1), groups, pages_by_shape, runs }
    }

    /// A no may turn into a yes, when a page of the same group brings news.
    pub fn wants(&self, kind: &Kind) -> bool {
        kind.groups.iter().all(|(key, samples)| {
            let patience = self.sample.saturating_mul(*samples);
            self.groups.get(key).is_none_or(|group| {
                // Open requests may all turn out dull, which is unlikely in a group that has been rich.
                let open = group.open.saturating_sub(group.novel / 4);
                group.dull_in_a_row + open < patience
            })
        })
    }

    /// Whether one more dull page would be the last of its kind.
    pub fn is_last_chance(&self, kind: &Kind) -> bool {
        let narrowest = kind.groups.first().and_then(|(key, _)| self.groups.get(key));
        narrowest.is_some_and(|group| {
            group.novel <= self.sample && group.dull_in_a_row + group.open + 1 == self.sample
        })
    }

    pub fn begin(&mut self, kind: &Kind) {
        kind.groups.iter().for_each(|(key, _)| self.groups.entry(*key).or_default().open += 1);
    }

    /// Whether the page brings news. `echo` holds its address and those that it links to.
    pub fn end(&mut self, kind: &Kind, page: &Page, echo: &str) -> bool {
        let seen = self.pages_by_shape.entry(page.shape).or_default();
        *seen += 1;
        let (seen, runs) = (*seen, runs(page, echo));
        let new = runs.iter().filter(|run| !self.runs.contains(run)).count();
        let has_news =
            (new >= NEWS && new * 20 >= runs.len()) || (new >= 2 && new * 2 >= runs.len());
        if seen <= REMEMBERED_PAGES && self.runs.len() < REMEMBERED_RUNS {
            self.runs.extend(runs);
        }
        let novel = (seen == 1 && !kind.combines) || (has_news && !kind.turns);
        self.settle(kind, novel);
        novel
    }

    /// Ends a request that gave no page.
    pub fn fail(&mut self, kind: &Kind) {
        self.settle(kind, false);
    }

    fn settle(&mut self, kind: &Kind, novel: bool) {
        for (key, _) in &kind.groups {
            let group = self.groups.entry(*key).or_default();
            group.open = group.open.saturating_sub(1);
            group.novel += usize::from(novel);
            group.dull_in_a_row = if novel { 0 } else { group.dull_in_a_row + 1 };
        }
    }
}

fn runs(page: &Page, echo: &str) -> HashSet<u64> {
    let (text, echo) = (page.text.to_lowercase(), echo.to_lowercase());
    let echo: HashSet<&str> = pieces(&echo).collect();
    let is_news = |word: &&str| {
        let is_date = word.len() <= 9
            && word.starts_with(['j', 'f', 'm', 'a', 's', 'o', 'n', 'd', 't', 'w'])
            && listed(CALENDAR, word);
        word.contains(char::is_alphabetic) && !echo.contains(word) && !is_date && !is_made_up(word)
    };
    let words: Vec<u64> = pieces(&text).filter(is_news).map(|word| hash(&word)).collect();
    words.windows(RUN).map(|run| hash(&(page.shape, run))).collect()
}

/// The words of a text. In scripts without spaces, each character is one.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|word| word.split_inclusive(|c| c >= '\u{2e80}'))
}
