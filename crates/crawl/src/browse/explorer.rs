//! One visitor's walk through the app in a browser.

use std::collections::HashSet;
use std::rc::Rc;

use shakedown_browser::{BrowserError, Resource, Seen};
use shakedown_model::Scenario;
use shakedown_model::site::{Graph, Page};
use shakedown_runner::RunnerError;
use url::Url;

use super::Shared;
use super::agenda::{Agenda, Job};
use super::gate::{Gate, Phase, operation};
use super::notes::Notes;
use super::survey::{Use, route};
use super::tab::Tab;
use crate::care::Verdict;

/// For each visitor, whatever `max_pages` allows.
const MOST_GESTURES: usize = 2000;
const MOST_LOGINS: usize = 5;
/// After so many crashes or hangs, the browser is given up for this visitor.
const MOST_LOSSES: usize = 12;
const KEPT_DATA: &str = "it would delete what the crawl did not create";

pub(super) struct Explorer<'a> {
    shared: &'a Shared<'a>,
    user: Option<&'a str>,
    tab: Option<Tab>,
    here: Option<Url>,
    agenda: Agenda,
    gate: Gate,
    notes: Notes<'a>,
    gestures: usize,
    logins: usize,
    losses: usize,
    /// Where the browser was lost once.
    suspected: HashSet<(String, String)>,
    /// It was stopped while there was more to do.
    is_cut_short: bool,
}

impl<'a> Explorer<'a> {
    pub fn new(shared: &'a Shared<'a>, user: Option<&'a str>, entrances: &[Url]) -> Self {
        let mut agenda = Agenda::new(shared.settings.sample);
        entrances.iter().for_each(|url| agenda.enter(url));
        Self {
            shared,
            user,
            tab: None,
            here: None,
            agenda,
            gate: Gate::new(shared.care.clone(), shared.settings.keep_data),
            notes: Notes::new(shared, user),
            gestures: 0,
            logins: 0,
            losses: 0,
            suspected: HashSet::new(),
            is_cut_short: false,
        }
    }

    /// Does all that a phase allows.
    pub async fn run(&mut self, phase: Phase) {
        self.gate.phase = phase;
        while !self.is_cut_short
            && let Some(job) = self.agenda.next(phase, self.here.as_ref())
        {
            if self.shared.fatal.borrow().contains(&job.place()) {
                self.agenda.finish(&job, None);
                continue;
            }
            self.gestures += 1;
            let shared = self.shared;
            let has_room = self.gestures <= MOST_GESTURES.min(shared.settings.max_pages);
            match shared.in_time(has_room, Box::pin(self.attempt(&job))).await {
                Some(Ok(shown)) => self.agenda.finish(&job, shown.as_ref()),
                Some(Err(error)) => {
                    self.agenda.finish(&job, None);
                    self.fail(&job, &error);
                }
                None => self.is_cut_short = true,
            }
            if job.verdict == Verdict::Logout {
                break;
            }
        }
    }

    /// Frees the window. The next job opens another.
    pub fn rest(&mut self) {
        (self.tab, self.here) = (None, None);
    }

    pub fn finish(self) -> (Graph, Vec<(Scenario, Phase)>) {
        self.notes.finish(!self.is_cut_short)
    }

    fn fail(&mut self, job: &Job, error: &RunnerError) {
        let who = self.user.unwrap_or("the anonymous visitor");
        match error {
            RunnerError::Browser(error) if error.is_fatal() => {
                // A browser takes every visitor's page down with it, so only a second loss blames this one.
                if self.suspected.insert(job.place()) {
                    self.agenda.push(job.postponed(job.verdict));
                } else {
                    let page = job.place().0;
                    self.shared
                        .warn(format!("{error} on {page}; the crawl goes on without that page"));
                    self.shared.fatal.borrow_mut().insert(job.place());
                }
                self.losses += 1;
                self.is_cut_short = self.losses >= MOST_LOSSES;
                self.rest();
            }
            RunnerError::Browser(error) if !error.is_unavailable() && self.tab.is_some() => {
                self.tab.iter_mut().for_each(|tab| tab.is_spoilt = true);
            }
            RunnerError::Browser(error) => {
                self.shared.warn_of_missed(error);
                self.is_cut_short = true;
            }
            _ => {
                if !self.shared.runner.is_over() {
                    self.shared.warn(format!("the browser could not crawl as {who}: {error}"));
                }
                self.is_cut_short = true;
            }
        }
    }

    async fn open(&mut self) -> Result<Tab, RunnerError> {
        let page = self.shared.runner.open_page(self.user).await?;
        // A login may lead to a page that nothing links to.
        let landing = page.url().await?;
        if self.shared.is_here(&landing) && !self.shared.was_read(self.user, &landing) {
            self.agenda.enter(&landing);
        }
        Ok(Tab::new(page))
    }

    /// Uses a job's control, and gives what that showed.
    async fn attempt(&mut self, job: &Job) -> Result<Option<Page>, RunnerError> {
        let mut tab = match self.tab.take() {
            Some(tab) => tab,
            None => self.open().await?,
        };
        let shown = self.attempt_in(&mut tab, job).await;
        // Whoever has signed up may be anonymous no longer.
        if !matches!(job.verdict, Verdict::Login | Verdict::Signup) {
            self.tab = Some(tab);
        }
        shown
    }

    async fn attempt_in(&mut self, tab: &mut Tab, job: &Job) -> Result<Option<Page>, RunnerError> {
        let (typist, control) = (&self.shared.typist, &job.control);
        self.guard(tab, "", Vec::new());
        let index = match &job.view {
            Some(view) => tab.reach(&view.spot, control, typist).await?,
            None => None,
        };
        let on_the_way = tab.page.take();
        let from = tab.page.url().await?;
        let before = match (index, Url::parse(&control.href)) {
            (Some(index), _) => {
                self.guard(tab, &control.text, control.fields());
                tab.operate(index, control, typist).await
            }
            (None, Ok(url)) => tab.load(&url).await,
            (None, Err(_)) => {
                if self.is_logged_out(tab, job, &on_the_way).await? {
                    self.log_in_again(tab, job).await?;
                }
                return Ok(None);
            }
        };
        let seen = tab.page.take();
        tab.page.close_popups();
        let was_held = self.review(job, &seen);
        tab.is_spoilt |= was_held;
        before?;
        if self.is_logged_out(tab, job, &seen).await? {
            self.log_in_again(tab, job).await?;
            return Ok(None);
        }
        if was_held {
            return Ok(None);
        }
        let snapshot = tab.page.snapshot().await?;
        let loaded = seen.exchanges.iter().any(|exchange| exchange.resource == Resource::Document);
        tab.has_router =
            !loaded && (tab.has_router || route(&snapshot.url).target != route(&from).target);
        self.here = Some(snapshot.url.clone());
        let (shown, view) = self.notes.take(job, &on_the_way, &seen, &snapshot, &mut self.gate);
        if let Some(view) = view.map(Rc::new) {
            let mut controls = super::survey::survey(&tab.page).await?;
            let frames = seen
                .exchanges
                .iter()
                .filter(|own| own.resource == Resource::Frame)
                .map(|own| own.url.clone());
            let popups = seen.popups.iter().filter_map(|url| Url::parse(url).ok());
            controls.extend(frames.chain(popups).map(|url| super::survey::Control::link(&url)));
            self.notes.plan(&view, controls, &self.gate, &mut self.agenda);
        }
        Ok(Some(shown))
    }

    /// Puts the gate in front of the page, for the use of one control.
    fn guard(&mut self, tab: &Tab, text: &str, fields: Vec<crate::form::Field>) {
        (self.gate.text, self.gate.fields) = (text.to_owned(), fields);
        let gate = self.gate.clone();
        tab.page.hold_back(move |request| !gate.admits(request));
    }

    /// Looks at what was not sent. True if that was what the job's control is for.
    fn review(&mut self, job: &Job, seen: &Seen) -> bool {
        let mut was_held = false;
        for exchange in seen.exchanges.iter().filter(|own| own.resource != Resource::Asset) {
            let request = &exchange.request;
            if !self.shared.is_here(&exchange.url) {
                if exchange.answer.is_err() && exchange.resource == Resource::Call {
                    self.shared.warn_of_outside(&exchange.url);
                }
                continue;
            }
            let verdict = self.gate.judge(request);
            self.shared.recognize(verdict, request);
            let Err(why) = &exchange.answer else { continue };
            // What a page sends as it loads is not the purpose of the link that led to it.
            let is_purpose =
                job.control.kind != Use::Link || exchange.resource == Resource::Document;
            let is_refused = !self.gate.admits(request);
            was_held |= is_purpose
                && (is_refused || !request.is_safe() || exchange.resource == Resource::Document);
            match verdict {
                Verdict::Never(reason) => self.shared.spare(operation(request), reason),
                Verdict::Delete | Verdict::Logout
                    if is_refused && verdict != job.verdict && is_purpose =>
                {
                    self.agenda.push(job.postponed(verdict));
                }
                Verdict::Delete if is_refused && self.shared.settings.keep_data => {
                    self.shared.spare(operation(request), KEPT_DATA)
                }
                _ if !is_refused && !request.is_safe() => {
                    self.shared.spare(operation(request), why)
                }
                _ => {}
            }
        }
        if !seen.sockets.is_empty() {
            self.shared.warn("a page asked for a WebSocket, which is never connected; what comes through it was not crawled".into());
        }
        was_held
    }

    async fn is_logged_out(&self, tab: &Tab, job: &Job, seen: &Seen) -> Result<bool, BrowserError> {
        if self.user.is_none() || job.verdict == Verdict::Logout || self.logins >= MOST_LOGINS {
            return Ok(false);
        }
        let is_refusal = |own: &shakedown_browser::Exchange| {
            own.answer.as_ref().is_ok_and(|answer| answer.status == 401)
        };
        let says_login = |text: &str| crate::words::Words::of(text).has(crate::words::LOGIN);
        let was_sent_there =
            says_login(&route(&tab.page.url().await?).template) && !says_login(&job.control.href);
        Ok((was_sent_there || seen.exchanges.iter().any(is_refusal))
            && tab.page.offers_login().await?)
    }

    async fn log_in_again(&mut self, tab: &mut Tab, job: &Job) -> Result<(), RunnerError> {
        self.logins += 1;
        if !job.is_retry {
            self.agenda.push(job.postponed(job.verdict));
        }
        *tab = self.open().await?;
        self.here = None;
        Ok(())
    }
}
