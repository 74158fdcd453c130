//! The order of a crawl: all visitors read, then write, then delete, and last of all log out.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use shakedown_model::site::Site;
use shakedown_model::{Api, Event, Events, Scenario};
use shakedown_oracle::{Inspector, Judge, Lab};
use shakedown_runner::{Redactor, Runner};
use url::Url;

use crate::address::Address;
use crate::browse::browse;
use crate::knowledge::Knowledge;
use crate::offers::{Link, Offers};
use crate::plan::Plan;
use crate::trail::Phase;
use crate::visitor::Visitor;
use crate::walk::Walk;
use crate::{Crawled, Settings, script, start};

/// Of the budget, reading may spend the first share, so that forms are sent on a large site too, and
/// the whole crawl the second, so that suspects are confirmed.
const READING_SHARE: f64 = 0.75;
const CRAWLING_SHARE: f64 = 0.9;

/// Crawls the runner's target, which must be prepared. Findings, source inputs and the site go to `events` too.
pub async fn crawl(runner: &Runner, settings: &Settings, events: &Events) -> Crawled {
    let Ok(base) = Url::parse(&runner.url()) else { return Crawled::default() };
    let access = runner.access();
    let users =
        std::iter::once(None).chain(access.users.iter().map(|user| Some(user.name.as_str())));
    let visitors = users.map(|user| Visitor::new(user, settings.sample)).collect();
    let inspector = Inspector::new(Rc::new(Api::default()), settings.checks.clone());
    let walk = Walk {
        runner,
        knowledge: Knowledge::new(settings, access, base),
        inspector: &inspector,
        inference: Default::default(),
        entrances: Default::default(),
        suspects: Default::default(),
        seed: Cell::new(settings.seed.rotate_left(24)),
    };
    let mut engine =
        Engine { walk, visitors, settings, began: (Instant::now(), runner.requests()) };
    engine.read().await;
    // Scripts are written for the data that the app comes with.
    let mut further =
        Box::pin(script::run(runner, settings, &mut engine.walk.inference, events)).await;
    engine.phase(Phase::Write, CRAWLING_SHARE).await;
    let Walk { entrances, inference, .. } = &mut engine.walk;
    further.merge(Box::pin(browse(runner, settings, &entrances.pages, inference, events)).await);
    for phase in [Phase::DeleteOwn, Phase::DeleteOther, Phase::Logout] {
        engine.phase(phase, CRAWLING_SHARE).await;
    }
    engine.confirm(events).await;
    engine.restore(&further).await;
    engine.finish(further, events)
}

struct Engine<'a> {
    walk: Walk<'a>,
    visitors: Vec<Visitor>,
    settings: &'a Settings,
    /// The time, and the requests that the runner had sent.
    began: (Instant, u64),
}

impl Engine<'_> {
    fn has_spent(&self, share: f64) -> bool {
        let ((time, sent), runner) = (self.began, self.walk.runner);
        let late = self.settings.deadline.is_some_and(|end| {
            time.elapsed() >= end.saturating_duration_since(time).mul_f64(share)
        });
        let allowed =
            self.settings.max_requests.map(|most| most.saturating_sub(sent) as f64 * share);
        late || runner.is_over()
            || allowed.is_some_and(|allowed| (runner.requests() - sent) as f64 >= allowed)
    }

    async fn read(&mut self) {
        for index in 0..self.visitors.len() {
            let user = self.visitors[index].user.as_deref();
            let links = start::pages(self.walk.runner, &self.walk.knowledge, user);
            self.type_in(index, links);
        }
        self.phase(Phase::Read, READING_SHARE).await;
        // Only now, so that a page to which a link leads is reached by that link.
        let mapped = start::mapped(self.walk.runner, &self.walk.knowledge).await;
        (0..self.visitors.len()).for_each(|index| self.type_in(index, mapped.clone()));
        self.phase(Phase::Read, READING_SHARE).await;
        if !self.has_spent(READING_SHARE) {
            self.walk.entrances.read_scripts(self.walk.runner, &self.walk.knowledge).await;
        }
    }

    fn type_in(&mut self, index: usize, links: Vec<Link>) {
        let (knowledge, visitor) = (&mut self.walk.knowledge, &mut self.visitors[index]);
        let mut plan =
            Plan { knowledge, visitor, here: &Address::default(), page: None, dull: None };
        plan.weigh(&Offers { links, ..Offers::default() });
    }

    /// The visitors take turns until none has a job left. Only reads go out side by side.
    async fn phase(&mut self, phase: Phase, share: f64) {
        let most = if phase == Phase::Read { self.settings.workers.max(1) * 4 } else { 1 };
        let mut busy = true;
        while std::mem::take(&mut busy) {
            for index in 0..self.visitors.len() {
                let spent = self.has_spent(share);
                let visitor = &mut self.visitors[index];
                let room = if phase == Phase::Read {
                    self.settings.max_pages.saturating_sub(visitor.requests)
                } else {
                    most
                };
                let batch =
                    visitor.frontier.take(phase, most.min(room).max(1), &mut visitor.sampler);
                if spent || room == 0 {
                    visitor.cut_short |= !batch.is_empty();
                } else if !batch.is_empty() {
                    busy = true;
                    self.walk.send(visitor, batch).await;
                }
            }
        }
        let is_over = self.walk.runner.is_over();
        self.visitors.iter_mut().for_each(|visitor| visitor.cut_short |= is_over);
    }

    /// After the crawl, since a confirmation may reset the app.
    async fn confirm(&mut self, events: &Events) {
        let mut suspects: Vec<_> = std::mem::take(&mut self.walk.suspects).into_values().collect();
        suspects.retain(|(scenario, _)| is_own(self.settings, scenario));
        let lab = Lab {
            runner: self.walk.runner,
            inspector: self.walk.inspector,
            engine: "crawl",
            observe: &|_, _| {},
            hurry: &|| self.has_spent(CRAWLING_SHARE),
            seed: Cell::new(self.settings.seed.rotate_left(40)),
        };
        let judge = Judge::new(&lab, &self.settings.checks, events, &[]);
        for suspect in
            suspects.chunks(1).take_while(|_| !self.has_spent(1.0) || self.walk.runner.is_over())
        {
            judge.common_failures(suspect, None, false).await;
        }
        judge.conclude();
    }

    /// Brings back what the crawl deleted, which its source inputs may rest on.
    async fn restore(&self, further: &Crawled) {
        let mut visits = self.visitors.iter().flat_map(|visitor| &visitor.trail.visits);
        let in_browser = !self.settings.keep_data && !further.scenarios.is_empty();
        if self.walk.runner.has_reset()
            && (in_browser || visits.any(|visit| visit.job.phase == Phase::DeleteOther))
        {
            self.walk.runner.exclusive().await.reset().await;
        }
    }

    fn finish(self, further: Crawled, events: &Events) -> Crawled {
        let Self { walk: Walk { runner, knowledge, inference, .. }, visitors, settings, .. } = self;
        let mut inputs: Vec<(Phase, Scenario)> =
            visitors.iter().flat_map(|visitor| visitor.trail.source_inputs()).collect();
        inputs.sort_by_key(|(phase, _)| *phase);
        let last = inputs.split_off(inputs.partition_point(|(phase, _)| *phase < Phase::DeleteOwn));
        if visitors.iter().any(|visitor| visitor.cut_short)
            || further.site.graphs.iter().any(|graph| !graph.complete)
        {
            events.warn("the crawl ended before it had seen everything; raise --budget, --max-requests or crawl.max_pages");
        }
        let graphs =
            visitors.into_iter().map(|visitor| visitor.chart.finish(!visitor.cut_short)).collect();
        let mut crawled = Crawled {
            site: Site { graphs, noise: knowledge.noise.selectors(), ..knowledge.site },
            scenarios: inputs.into_iter().map(|(_, scenario)| scenario).collect(),
            spared: knowledge.spared,
            document: inference.send(runner, events),
        };
        crawled.merge(further);
        crawled.scenarios.extend(last.into_iter().map(|(_, scenario)| scenario));
        // A form that was refused for one object may have been sent for another.
        let edges = crawled.site.graphs.iter().flat_map(|graph| &graph.edges);
        edges.for_each(|edge| drop(crawled.spared.remove(&edge.operation)));
        let redactor = runner.redactor();
        redact(&mut crawled.site, &redactor);
        for (number, scenario) in crawled.scenarios.iter_mut().enumerate() {
            scenario.name = name(number, scenario);
            *scenario = redactor.scenario(scenario);
            if is_own(settings, scenario) {
                events.send(Event::Scenario(Box::new(scenario.clone())));
            }
        }
        events.send(Event::Site(Arc::new(crawled.site.clone())));
        crawled
    }
}

fn is_own(settings: &Settings, scenario: &Scenario) -> bool {
    let last = scenario.steps.iter().rev().find_map(|step| step.operation.as_deref());
    settings.work.owns(last.unwrap_or_default())
}

/// Files are replayed in the order of their names, in which deletions must stay last.
fn name(number: usize, scenario: &Scenario) -> String {
    let last = scenario.steps.iter().rfind(|step| step.operation.is_some());
    let user = last.and_then(|step| step.user.as_deref()).unwrap_or("anonymous");
    let own = Some(scenario.name.as_str()).filter(|own| !own.is_empty());
    let what = own.or(last.and_then(|step| step.operation.as_deref())).unwrap_or_default();
    format!("crawl {:05} {user}: {what}", number + 1)
}

fn redact(site: &mut Site, redactor: &Redactor) {
    let address =
        |target: &String| shakedown_runner::recognize::named_values(&redactor.text(target));
    site.account_forms.iter_mut().for_each(|form| *form = redactor.scenario(form));
    for graph in &mut site.graphs {
        for state in &mut graph.states {
            state.url = address(&state.url);
            state.page.title = redactor.text(&state.page.title);
            state.page.text = redactor.text(&state.page.text);
        }
        graph.edges.iter_mut().for_each(|edge| edge.text = redactor.text(&edge.text));
        graph.offered = graph.offered.iter().map(address).collect();
    }
}
