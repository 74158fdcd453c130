//! What one visitor's gestures showed: the graph, the source inputs, and what to try next.

use std::rc::Rc;

use scraper::Html;
use shakedown_browser::{Exchange, Resource, Seen, Snapshot};
use shakedown_model::gesture::{Gesture, GestureKind};
use shakedown_model::site::{Edge, Graph, Page, State};
use shakedown_model::{Action, Label, Response, Scenario, Step};
use shakedown_oracle::page::{is_html, markup};
use shakedown_runner::{Hazard, hazard};
use url::Url;

use super::Shared;
use super::agenda::{Agenda, Job, View, is_plain};
use super::gate::{Gate, Phase, address, is_asset, only_asks, operation};
use super::need::is_shell;
use super::steps::{Call, Sources, bound, chart_call, extended};
use super::survey::{Control, Use, has_client_route, route};
use super::tab::Spot;
use crate::care::Verdict;
use crate::chart::Chart;
use crate::hash;
use crate::offers::Offers;
use crate::words::is_token;

/// A view that takes more clicks than this from its address is not searched for further controls.
const MOST_CLICKS: usize = 4;

pub(super) struct Notes<'a> {
    shared: &'a Shared<'a>,
    user: Option<&'a str>,
    chart: Chart,
    sources: Sources,
    logout: Option<Scenario>,
    /// What the present document offers without scripts, if the crawl over HTTP has read it.
    plain: Offers,
}

fn call(exchange: &Exchange, gesture: Gesture, writes: bool) -> Rc<Call> {
    Rc::new(Call { recorded: exchange.recorded(), gesture, writes })
}

fn document_of(response: &Response) -> Option<Html> {
    is_html(response).then(|| shakedown_model::html::parse(&markup(response)))
}

impl<'a> Notes<'a> {
    pub fn new(shared: &'a Shared<'a>, user: Option<&'a str>) -> Self {
        let (chart, sources) = (Chart::new(user), Sources::new(shared.settings.sample));
        Self { shared, user, chart, sources, logout: None, plain: Offers::default() }
    }

    /// The answered requests that could be steps. A user's session is the runner's to open and renew.
    fn answered<'s>(&self, seen: &'s Seen) -> Vec<(&'s Exchange, &'s Response)> {
        let is_step = |own: &&Exchange| {
            let kind = hazard(&own.request.method, &own.request.path, &[], &self.shared.access);
            let renews = self.user.is_some()
                && !own.request.is_safe()
                && matches!(kind, Hazard::Login | Hazard::OwnSession);
            own.resource != Resource::Asset
                && self.shared.is_here(&own.url)
                && !is_asset(&own.request)
                && !renews
        };
        seen.exchanges
            .iter()
            .filter(is_step)
            .filter_map(|own| Some((own, own.answer.as_ref().ok()?)))
            .collect()
    }

    /// Takes what a job led to. Gives the page by which it is sampled, and the view if that is worth searching.
    pub fn take(
        &mut self,
        job: &Job,
        on_the_way: &Seen,
        seen: &Seen,
        snapshot: &Snapshot,
        gate: &mut Gate,
    ) -> (Page, Option<View>) {
        let control = &job.control;
        let from = job.view.as_ref().map(|view| route(&view.spot.url).target).unwrap_or_default();
        let kind = match control.kind {
            _ if job.view.is_none() => GestureKind::Typed,
            Use::Form => GestureKind::Form,
            Use::Link | Use::Click => GestureKind::Link,
        };
        let by_script = Gesture {
            kind: GestureKind::Script,
            page: route(&snapshot.url).target,
            ..Gesture::default()
        };
        if job.verdict == Verdict::Logout {
            self.note_logout(seen, &control.gesture(kind, &from), gate);
            return (Page::default(), None);
        }
        let mut calls = Vec::new();
        // A page that was loaded again has new tokens.
        for (exchange, response) in self.answered(on_the_way) {
            self.note_document(exchange, response);
            if exchange.resource == Resource::Document || is_token(&exchange.request.path) {
                calls.push(call(exchange, by_script.clone(), false));
            }
        }
        let (mut news, mut called, mut status, mut has_acted) =
            (Vec::new(), Vec::new(), 200, false);
        for (exchange, response) in self.answered(seen) {
            let request = &exchange.request;
            let is_document = exchange.resource == Resource::Document;
            let writes = control.kind != Use::Link && !only_asks(request);
            // The first request is the control's own, unless the page only went on to another route.
            let is_first = !std::mem::replace(&mut has_acted, true)
                && (is_document || control.kind == Use::Form);
            let gesture = match (is_first, writes) {
                (true, _) => control.gesture(kind, &from),
                (_, true) => control.gesture(
                    if control.kind == Use::Form { kind } else { GestureKind::Script },
                    &from,
                ),
                _ => by_script.clone(),
            };
            let own = call(exchange, gesture, writes && response.status < 400);
            let is_known = self.note_document(exchange, response);
            status = if is_document { response.status } else { status };
            gate.learn(request, response);
            self.chart.offer(address(request).target);
            called.push(operation(request));
            if !is_known && self.sources.wants(request, response.status) {
                news.push((own.clone(), !is_document || !request.is_safe() || !is_html(response)));
            }
            calls.push(own);
        }
        let trail = extended(job.view.as_ref().map_or(&[], |view| &view.trail), &calls);

        let mut page =
            self.shared.settings.noise.page_of(&shakedown_model::html::parse(&snapshot.html));
        let here = route(&snapshot.url);
        let is_inside = self.shared.is_here(&snapshot.url);
        let is_stranger = matches!(job.verdict, Verdict::Login | Verdict::Signup);
        let origin = job.view.as_ref().map(|view| view.state);
        let state = (is_inside && !is_stranger).then(|| {
            let operation = format!("GET {}", here.template);
            let state = State {
                url: here.target.clone(),
                operation: operation.clone(),
                status,
                page: page.clone(),
            };
            let (to, _) = self.chart.state(state);
            if origin != Some(to) {
                self.chart.edge(Edge {
                    from: origin,
                    to,
                    kind,
                    operation,
                    text: control.text.clone(),
                });
            }
            to
        });
        for (own, _) in news.iter().filter(|(_, is_state)| *is_state) {
            let is_of_control = own.gesture != by_script;
            let from = if is_of_control { origin } else { state.or(origin) };
            chart_call(
                &mut self.chart,
                &self.shared.settings.noise,
                &own.recorded,
                &own.gesture,
                from,
            );
        }
        if !news.is_empty() {
            let news = news.into_iter().map(|(call, _)| call).collect();
            self.sources.add(
                self.user,
                &trail,
                news,
                gate.phase,
                &mut self.shared.inference.borrow_mut(),
            );
        }
        called.sort();
        called.dedup();
        page.shape = hash(&(page.shape, called));
        let wrote = calls.iter().any(|call| call.writes);
        // What follows a deletion was seen before it, and a source input cannot delete the same thing twice.
        let has_deleted = calls
            .iter()
            .any(|call| call.writes && gate.judge(&call.recorded.request) == Verdict::Delete);
        let view = state.zip(spot(job, &snapshot.url, wrote)).filter(|_| !has_deleted);
        (page, view.map(|(state, spot)| View { spot, state, trail, is_own: gate.shows_own(&here) }))
    }

    /// True of a document that needs no source input: a shell, or one that the crawl over HTTP has read.
    fn note_document(&mut self, exchange: &Exchange, response: &Response) -> bool {
        if exchange.resource != Resource::Document {
            return false;
        }
        let Some(document) = document_of(response) else { return false };
        let was_read = self.shared.was_read(self.user, &exchange.url);
        self.plain =
            if was_read { Offers::read(&document, &exchange.url) } else { Offers::default() };
        exchange.request.is_safe() && (was_read || is_shell(&document))
    }

    fn note_logout(&mut self, seen: &Seen, gesture: &Gesture, gate: &Gate) {
        let is_logout =
            |own: &&Exchange| own.answer.is_ok() && gate.judge(&own.request) == Verdict::Logout;
        let Some(exchange) = seen.exchanges.iter().find(is_logout) else { return };
        let login = Step { user: self.user.map(str::to_owned), ..Step::new(Action::Login {}) };
        let mut scenario = Scenario::of(vec![login]);
        scenario.append(bound(self.user, [(&exchange.recorded(), gesture)].into_iter()));
        scenario.steps.iter_mut().skip(1).for_each(|step| step.labels.push(Label::Logout));
        self.logout = Some(scenario);
    }

    /// Puts a view's controls on the agenda.
    pub fn plan(
        &mut self,
        view: &Rc<View>,
        controls: Vec<Control>,
        gate: &Gate,
        agenda: &mut Agenda,
    ) {
        agenda.is_new_route(&view.spot.url);
        let here = route(&view.spot.url);
        for control in controls {
            let url = Url::parse(&control.href).ok();
            // A page that was read over HTTP is an entrance of its own, if it needs a browser.
            let is_done =
                |url: &Url| !has_client_route(url) && self.shared.was_read(self.user, url);
            if url.as_ref().is_some_and(|url| !self.shared.is_here(url) || is_done(url))
                || is_plain(&control, url.as_ref(), &self.plain)
            {
                continue;
            }
            let (address, fields) =
                (url.as_ref().map_or_else(|| here.clone(), route), control.fields());
            let method =
                if fields.iter().any(|field| field.is_password()) { "POST" } else { "GET" };
            let verdict = gate.foresee(method, &address, &control.text, &fields);
            if url.is_some() {
                self.chart.offer(address.target.clone());
            }
            match (verdict, url) {
                (Verdict::Never(reason), None) => self
                    .shared
                    .spare(format!("\"{}\" on {}", control.text, address.template), reason),
                (Verdict::Never(reason), Some(_)) => {
                    self.shared.spare(format!("GET {}", address.template), reason)
                }
                (Verdict::Login | Verdict::Signup, _) if self.user.is_some() => {}
                (Verdict::Logout, _) if self.user.is_none() => {}
                (_, Some(url)) if self.shared.allows(&url) => {
                    agenda.add_link(view, control, &url, verdict)
                }
                (_, Some(_)) => {}
                (_, None) => agenda.add_control(view, control, verdict),
            }
        }
    }

    /// The graph, and the source inputs with the phase of each.
    pub fn finish(self, complete: bool) -> (Graph, Vec<(Scenario, Phase)>) {
        let mut scenarios = self.sources.finish();
        scenarios.extend(self.logout.map(|own| (own, Phase::Leaving)));
        (self.chart.finish(complete), scenarios)
    }
}

/// How the view after a job is had again; none if that takes too many clicks.
fn spot(job: &Job, url: &Url, wrote: bool) -> Option<Spot> {
    let stays =
        job.view.as_ref().filter(|view| view.spot.url == *url && job.control.kind != Use::Link);
    let mut clicks = stays.map(|view| view.spot.clicks.clone()).unwrap_or_default();
    if stays.is_some() && !wrote {
        clicks.push(job.control.clone());
    }
    (clicks.len() <= MOST_CLICKS).then(|| Spot { url: url.clone(), clicks })
}
