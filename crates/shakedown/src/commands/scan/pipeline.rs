//! The order of the engines, and what each hands to the next.

use std::collections::HashSet;
use std::rc::Rc;

use futures_util::FutureExt;
use shakedown_crawl::Crawled;
use shakedown_fuzz::{Budget, Interlude, selected};
use shakedown_init::origin_of;
use shakedown_model::event::RunInfo;
use shakedown_model::gesture::GestureKind;
use shakedown_model::site::Site;
use shakedown_model::{Api, Event, Events, Scenario, Target, Work};
use shakedown_oracle::page::PageNoise;
use shakedown_relate::{Catalogue, Sources};
use shakedown_runner::Runner;

use super::align::align;
use super::collate::Collator;
use super::shares::{Share, deadline, first_search};

/// Each engine's settings, as for the whole budget.
pub struct Engines {
    pub crawl: shakedown_crawl::Settings,
    pub fuzz: shakedown_fuzz::Settings,
    pub mutate: shakedown_mutate::Settings,
    pub relate: shakedown_relate::Settings,
    pub catalogue: Catalogue,
}

impl Engines {
    /// All must agree on a shard's operations, since each attacks what the one before has reached.
    pub fn assign(&mut self, work: &Work) {
        let Self { crawl, fuzz, mutate, relate, .. } = self;
        for own in [&mut crawl.work, &mut fuzz.work, &mut mutate.work, &mut relate.options.work] {
            own.clone_from(work);
        }
    }
}

pub struct Pipeline<'a> {
    pub runner: &'a Runner,
    pub target: Target,
    pub budget: Budget,
    pub collator: Collator,
    pub events: Events,
    /// What was announced.
    pub info: RunInfo,
}

impl Pipeline<'_> {
    /// `start` is the page to crawl from, and `recorded` the user's own scenarios. False if no page or
    /// operation was there to test.
    pub async fn run(
        mut self,
        engines: Engines,
        documented: Option<Api>,
        start: Option<String>,
        recorded: Vec<Scenario>,
    ) -> bool {
        let Engines { crawl, fuzz, mut mutate, relate, catalogue } = engines;
        let is_alone = documented.is_none() && recorded.is_empty();
        let crawled = match start {
            Some(start) => self.crawl(crawl, start, is_alone).await,
            None => Crawled::default(),
        };
        let api = Rc::new(documented.or_else(|| calls_of_scripts(&crawled)).unwrap_or_default());
        let Crawled { site, mut scenarios, .. } = crawled;
        let url = self.runner.url();
        scenarios.iter_mut().for_each(|own| align(own, &api, &url[origin_of(&url).len()..]));
        self.info.add_operations(&scenarios);
        self.events.send(Event::Started(Box::new(self.info.clone())));

        let saw_a_page = site.graphs.iter().flat_map(|own| &own.states).any(|own| own.status < 400);
        if is_alone && !saw_a_page {
            return false;
        }
        mutate.noise = PageNoise::new(&site.noise).unwrap_or_default();
        let site = Some(site).filter(|site| !site.graphs.is_empty());
        let operations = selected(&api, &self.target.filter).count();
        let searches = operations > 0;
        let (relations, operators) = match (recorded.is_empty(), searches) {
            (true, true) => (Share::RELATE, Share::MUTATE_BEFORE_FUZZ),
            (true, false) => (Share::RELATE, Share::ALL),
            (false, _) => (Share::RELATE_BESIDE_RECORDINGS, Share::ALL),
        };
        let attack = async |fuzzed: Vec<Scenario>| {
            let scenarios = [recorded, scenarios, fuzzed].concat();
            if !scenarios.is_empty() {
                self.relate(relate, &catalogue, relations, &api, scenarios.clone(), site).await;
                self.mutate(mutate, operators, &api, scenarios).await;
            }
        };
        if !searches {
            attack(Vec::new()).await;
            return true;
        }
        let interlude = Interlude {
            after: self.part(if api.inferred { Share::FUZZ_INFERRED } else { Share::FUZZ }),
            after_requests: first_search(
                operations.div_ceil(self.info.work.shard.map_or(1, |own| own.count as usize)),
            ),
            work: Box::new(|fuzzed| attack(fuzzed).boxed_local()),
        };
        let Self { runner, target, events, .. } = &self;
        shakedown_fuzz::fuzz_around(runner, api.clone(), target, &fuzz, events, interlude).await;
        true
    }

    fn part(&self, share: Share) -> Budget {
        share.of(self.budget, self.budget.started.elapsed(), self.runner.requests())
    }

    async fn crawl(
        &self,
        mut settings: shakedown_crawl::Settings,
        start: String,
        is_alone: bool,
    ) -> Crawled {
        let part = self.part(if is_alone { Share::CRAWL_ALONE } else { Share::CRAWL_BESIDE_FUZZ });
        (settings.deadline, settings.max_requests) = (deadline(part), part.requests);
        settings.start[0] = start;
        // The other engines need what is there.
        settings.keep_data = true;
        shakedown_crawl::crawl(self.runner, &settings, &self.events).await
    }

    async fn relate(
        &self,
        mut settings: shakedown_relate::Settings,
        catalogue: &Catalogue,
        share: Share,
        api: &Rc<Api>,
        scenarios: Vec<Scenario>,
        site: Option<Site>,
    ) {
        let part = self.part(share);
        (settings.deadline, settings.max_requests) = (deadline(part), part.requests);
        settings.known = self.collator.known();
        let (sources, Self { runner, events, .. }) = (Sources { scenarios, site }, self);
        shakedown_relate::relate(runner, api.clone(), sources, catalogue, &settings, events).await;
    }

    async fn mutate(
        &self,
        mut settings: shakedown_mutate::Settings,
        share: Share,
        api: &Rc<Api>,
        scenarios: Vec<Scenario>,
    ) {
        let part = self.part(share);
        (settings.deadline, settings.max_requests) = (deadline(part), part.requests);
        settings.known = self.collator.known();
        shakedown_mutate::mutate(self.runner, api.clone(), scenarios, &settings, &self.events)
            .await;
    }
}

/// The part of the inferred document that the pages' scripts call. Forms are left to the relations, since the
/// search cannot fetch a form's token before it posts.
fn calls_of_scripts(crawled: &Crawled) -> Option<Api> {
    let text = crawled.document.as_ref()?;
    let mut api = shakedown_openapi::load("inferred", &mut |_| Ok(text.clone().into())).ok()?.api;
    let mut called = HashSet::new();
    for mut scenario in crawled.scenarios.iter().cloned() {
        align(&mut scenario, &api, &api.base_path);
        let steps = scenario.steps.into_iter();
        let of_scripts = steps.filter(|step| {
            step.gesture.as_ref().is_some_and(|own| own.kind == GestureKind::Script)
        });
        called.extend(of_scripts.filter_map(|step| step.operation));
    }
    api.operations.retain(|operation| called.contains(&operation.name()));
    // A link names its operation by a place in the list.
    api.operations.iter_mut().flat_map(|own| &mut own.responses).for_each(|own| own.links.clear());
    Some(api).filter(|api| !api.operations.is_empty())
}
