//! The pages that were read over HTTP, and which of them need a browser.

use indexmap::IndexMap;
use scraper::Html;
use shakedown_model::gesture::GestureKind;
use shakedown_model::{Scenario, Step};
use shakedown_runner::{Mode, Runner};
use url::Url;

use crate::browse::{calls_server, needs_browser, script_files};
use crate::knowledge::Knowledge;
use crate::plan::link_step;

const MOST_SCRIPTS: usize = 40;

/// A page that the crawl over HTTP has seen, and that a browser could open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entrance {
    pub user: Option<String>,
    /// The path from the origin's root, and the query.
    pub url: String,
    /// It shows signs of needing its scripts: an empty shell, click handlers, buttons outside forms.
    pub scripted: bool,
}

#[derive(Default)]
pub(crate) struct Entrances {
    pub pages: Vec<Entrance>,
    /// For each script file, the first page of each visitor that loads it.
    loaders: IndexMap<String, (Url, Vec<usize>)>,
}

impl Entrances {
    pub fn add(&mut self, user: Option<&str>, target: String, document: &Html, url: &Url) {
        for file in script_files(document, url) {
            if self.loaders.len() < MOST_SCRIPTS || self.loaders.contains_key(file.path()) {
                let (_, pages) =
                    self.loaders.entry(file.path().to_owned()).or_insert((file, Vec::new()));
                if pages.iter().all(|page| {
                    self.pages.get(*page).is_some_and(|own| own.user.as_deref() != user)
                }) {
                    pages.push(self.pages.len());
                }
            }
        }
        self.pages.push(Entrance {
            user: user.map(str::to_owned),
            url: target,
            scripted: needs_browser(document),
        });
    }

    /// A page that looks plain may load a script that calls the server, which only that script's text tells.
    pub async fn read_scripts(&mut self, runner: &Runner, knowledge: &Knowledge<'_>) {
        for (file, pages) in self.loaders.values() {
            let Some(plain) = pages.iter().map(|page| &self.pages[*page]).find(|own| !own.scripted)
            else {
                continue;
            };
            let step =
                link_step(&knowledge.address(file), GestureKind::Script, "", plain.user.as_deref());
            let trace = runner
                .run(&Scenario::of(vec![Step { operation: None, ..step }]), Mode::default())
                .await;
            let mut answers = trace.steps.iter().filter_map(|ran| ran.response());
            if answers.any(|answer| answer.is_success() && calls_server(&answer.text())) {
                pages.iter().for_each(|page| self.pages[*page].scripted = true);
            }
        }
    }
}
