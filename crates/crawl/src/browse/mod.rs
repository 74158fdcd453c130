//! The crawl in a real browser, for pages that their scripts draw or drive.
//!
//! An `explorer` takes jobs from its `agenda` and does them in its `tab`: a link, a click or a form that the
//! `survey` of some view listed. The `gate` holds back the requests that must wait or never be sent. `notes`
//! charts each view and call, and `steps` turns the calls into scenarios that replay over plain HTTP.

mod agenda;
mod explorer;
mod gate;
mod need;
mod notes;
pub(crate) mod steps;
mod survey;
mod tab;
mod typist;

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use shakedown_model::text::clip;
use shakedown_model::{Access, Events, Request};
use shakedown_runner::Runner;
use url::Url;

use crate::address::Address;
use crate::care::{Care, Verdict};
use crate::entrances::Entrance;
use crate::infer::Inference;
use crate::{BrowserUse, Crawled, Settings};
use explorer::Explorer;
use gate::{Phase, operation};
pub(crate) use need::{calls_server, needs_browser, script_files};
use typist::Typist;

/// A page waits much, and yet is heavy: so many are open at a time.
const MOST_PAGES: usize = 4;
/// Of the time that is left, exploring takes at most this share. The rest is for deleting and logging out.
const EXPLORING_SHARE: f64 = 0.85;
const PAGES_NAMED: usize = 3;
const MOST_WARNINGS: usize = 20;

/// What the visitors have in common.
struct Shared<'a> {
    runner: &'a Runner,
    settings: &'a Settings,
    events: &'a Events,
    entrances: &'a [Entrance],
    /// Who has read which page over HTTP.
    read: HashSet<(Option<&'a str>, String)>,
    base: Url,
    access: Access,
    care: Arc<Care>,
    typist: Typist,
    deadline: std::cell::Cell<Option<Instant>>,
    inference: RefCell<Inference>,
    crawled: RefCell<Crawled>,
    warned: RefCell<HashSet<String>>,
    /// The places of the jobs that crash or hang the browser.
    fatal: RefCell<HashSet<(String, String)>>,
}

/// Opens the entrances that the settings ask for, as their visitors, and goes on from there.
pub(crate) async fn browse(
    runner: &Runner,
    settings: &Settings,
    entrances: &[Entrance],
    inference: &mut Inference,
    events: &Events,
) -> Crawled {
    let Ok(base) = Url::parse(&runner.url()) else { return Crawled::default() };
    let mut by_user: IndexMap<Option<&str>, Vec<Url>> = IndexMap::new();
    for entrance in
        entrances.iter().filter(|own| own.scripted || settings.browser == BrowserUse::Always)
    {
        by_user.entry(entrance.user.as_deref()).or_default().extend(base.join(&entrance.url).ok());
    }
    if by_user.is_empty() {
        return Crawled::default();
    }
    let read = entrances.iter().filter_map(|own| {
        Some((own.user.as_deref(), Address::of(&base.join(&own.url).ok()?).key()))
    });
    let access = runner.access();
    let now = Instant::now();
    let shared = Shared {
        runner,
        settings,
        events,
        entrances,
        read: read.collect(),
        base,
        care: Arc::new(Care::new(&access)),
        access,
        typist: Typist::new(settings),
        deadline: settings
            .deadline
            .map(|end| now + end.saturating_duration_since(now).mul_f64(EXPLORING_SHARE))
            .into(),
        inference: std::mem::take(inference).into(),
        crawled: RefCell::default(),
        warned: RefCell::default(),
        fatal: RefCell::default(),
    };
    match runner.has_browser() {
        _ if settings.browser == BrowserUse::Never => {
            shared.warn_of_missed(&"the browser is turned off")
        }
        Err(error) => shared.warn_of_missed(&error),
        Ok(()) => shared.explore(&by_user).await,
    }
    *inference = shared.inference.take();
    shared.crawled.take()
}

impl<'a> Shared<'a> {
    async fn explore(&'a self, by_user: &IndexMap<Option<&'a str>, Vec<Url>>) {
        let mut explorers: Vec<_> =
            by_user.iter().map(|(user, urls)| Explorer::new(self, *user, urls)).collect();
        let at_once = self.settings.workers.clamp(1, MOST_PAGES);
        // Nobody deletes anything before everybody has seen it.
        for phase in [Phase::Exploring, Phase::Deleting, Phase::Leaving] {
            let runs =
                stream::iter(&mut explorers).for_each_concurrent(at_once, |explorer| async move {
                    explorer.run(phase).await;
                    if by_user.len() > MOST_PAGES {
                        explorer.rest();
                    }
                });
            runs.await;
            self.deadline.set(self.settings.deadline);
        }
        let (graphs, scenarios): (_, Vec<_>) = explorers.into_iter().map(Explorer::finish).unzip();
        let mut scenarios: Vec<_> = scenarios.into_iter().flatten().collect();
        scenarios.sort_by_key(|(_, phase)| *phase);
        let crawled = &mut *self.crawled.borrow_mut();
        crawled.site.graphs = graphs;
        crawled.scenarios = scenarios.into_iter().map(|(scenario, _)| scenario).collect();
    }

    /// The result of some work; none if the budget ends first.
    async fn in_time<T>(&self, has_room: bool, work: impl Future<Output = T>) -> Option<T> {
        let is_spent =
            self.settings.max_requests.is_some_and(|most| self.runner.requests() >= most);
        match self.deadline.get() {
            _ if !has_room || is_spent || self.runner.is_over() => None,
            Some(end) if Instant::now() >= end => None,
            Some(end) => tokio::time::timeout_at(end.into(), work).await.ok(),
            None => Some(work.await),
        }
    }

    fn is_here(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    /// The filter knows paths under the base path.
    fn allows(&self, url: &Url) -> bool {
        let path =
            url.path().strip_prefix(self.base.path().trim_end_matches('/')).unwrap_or(url.path());
        self.settings.filter.allows("GET", if path.is_empty() { "/" } else { path })
    }

    fn was_read(&self, user: Option<&'a str>, url: &Url) -> bool {
        self.read.contains(&(user, Address::of(url).key()))
    }

    fn recognize(&self, verdict: Verdict, request: &Request) {
        let site = &mut self.crawled.borrow_mut().site;
        let known = match verdict {
            Verdict::Login => &mut site.login,
            Verdict::Signup => &mut site.signup,
            Verdict::Logout => &mut site.logout,
            _ => return,
        };
        known.get_or_insert_with(|| operation(request));
    }

    fn spare(&self, what: String, reason: &str) {
        let what = self.runner.redactor().text(&what);
        self.crawled.borrow_mut().spared.entry(what).or_insert_with(|| reason.to_owned());
    }

    fn warn(&self, message: String) {
        let mut warned = self.warned.borrow_mut();
        if warned.len() < MOST_WARNINGS && warned.insert(message.clone()) {
            self.events.warn(self.runner.redactor().text(&message));
        }
    }

    fn warn_of_outside(&self, url: &Url) {
        let origin = url.origin().ascii_serialization();
        self.warn(format!(
            "a page calls {}, which is outside the scope; those calls were not sent",
            clip(&origin, 100)
        ));
    }

    fn warn_of_missed(&self, why: &dyn std::fmt::Display) {
        let scripted = self.entrances.iter().filter(|own| own.scripted);
        let pages: indexmap::IndexSet<_> = scripted.map(|own| clip(&own.url, 60)).collect();
        let named = Vec::from_iter(pages.iter().take(PAGES_NAMED).cloned()).join(", ");
        let which = match pages.len() {
            0 if self.settings.browser == BrowserUse::Always => "any page".to_owned(),
            ..=PAGES_NAMED => named,
            more => format!("{named} and {} more pages", more - PAGES_NAMED),
        };
        self.warn(format!("the crawl may have missed the links, forms and calls that scripts make on {which}: {why}"));
    }
}
