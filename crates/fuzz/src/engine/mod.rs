//! Runs the search against the app: keeps the workers busy, gives the lab its turns, and ends within the budget.

mod jobs;
mod phases;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use rand::SeedableRng;
use shakedown_model::{Api, Event, Events, Heuristic, Scenario, Target, Trace};
use shakedown_oracle::{Inspector, Lab};
use shakedown_runner::{Mode, Runner};
use shakedown_schema::Rng;

use self::jobs::Job;
use crate::budget::{Budget, Pace};
use crate::build::Builder;
use crate::conclusion::conclude;
use crate::guide::Guide;
use crate::outside::Outside;
use crate::search::Search;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::surface::Surface;

/// The least time between two checkpoints.
const CHECKPOINTS: Duration = Duration::from_secs(3);

/// Fuzzes the API until the budget is spent or the runner stops. Everything that it finds goes to `events`.
pub async fn fuzz(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
) {
    run(runner, api, target, settings, events, None).await;
}

/// Other work in the middle of a search.
pub struct Interlude<'a> {
    /// The part of the budget that the search has before it.
    pub after: Budget,
    /// It comes sooner if the search has sent so many requests.
    pub after_requests: u64,
    /// It is given honest scenarios for the operations that the search has reached.
    pub work: Box<dyn FnOnce(Vec<Scenario>) -> LocalBoxFuture<'a, ()> + 'a>,
}

/// Like [`fuzz`], with an interlude. The search then goes on from what it has learnt, in what is left of the budget.
pub async fn fuzz_around(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
    interlude: Interlude<'_>,
) {
    run(runner, api, target, settings, events, Some(interlude)).await;
}

async fn run(
    runner: &Runner,
    api: Rc<Api>,
    target: &Target,
    settings: &Settings,
    events: &Events,
    interlude: Option<Interlude<'_>>,
) {
    let surface = Surface::new(api.clone(), target).for_work(&settings.work);
    let inspector = Inspector::new(api, settings.checks.clone());
    let builder = Builder::new(&surface, Rng::seed_from_u64(settings.seed));
    let search =
        RefCell::new(Search::new(builder, &inspector, runner.has_reset(), runner.can_restart()));
    settings.pass_on(&mut search.borrow_mut(), events);
    let guide = runner
        .agent()
        .map(|_| Guide::new(&surface, target.agent.without.clone(), &settings.checks));
    // With an agent, an instance runs one scenario at a time.
    // The next one waits behind it, so that the app has work while the search reads a trace.
    let turns = if guide.is_some() { settings.workers.min(2) } else { 0 };
    let all = [runner].into_iter().chain(&settings.copies);
    let instances = Vec::from_iter(all.flat_map(|instance| std::iter::repeat_n(instance, turns)));
    search.borrow_mut().guide = guide;
    let outside =
        || Outside::new(&settings.upstreams, &target.origins, &settings.checks, runner.timeout());
    let has_mocks = runner.has_mocks() && target.agent.uses(Heuristic::MOCKS);
    search.borrow_mut().outside = has_mocks.then(outside);
    // Calls are put down to the step that runs, so only one does at a time.
    let workers = if has_mocks { settings.workers.min(2) } else { settings.workers };
    let (hurry, lab_requests) = (Cell::new(false), Cell::new(0));
    let observe = |scenario: &Scenario, trace: &Trace| {
        let search = &mut *search.borrow_mut();
        search.litter.collect(&mut search.builder, scenario, trace);
        lab_requests.set(lab_requests.get() + trace.steps.len() as u64);
    };
    // The lab's fresh values come from the far half of the seeds, so that they never repeat the search's.
    let seed = Cell::new(settings.seed.rotate_left(32) ^ (1 << 63));
    let lab = Lab {
        runner,
        inspector: &inspector,
        engine: "fuzz",
        observe: &observe,
        hurry: &|| hurry.get(),
        seed,
    };
    let mut engine = Engine {
        runner,
        lab: &lab,
        search: &search,
        settings,
        budget: interlude.as_ref().map_or(settings.budget, |interlude| interlude.after),
        allowance: runner.requests()
            ..interlude.as_ref().map_or(u64::MAX, |own| runner.requests() + own.after_requests),
        events,
        hurry: &hurry,
        lab_requests: &lab_requests,
        workers: if instances.is_empty() { workers } else { instances.len() },
        adapts: instances.is_empty() && !has_mocks,
        checkpoint_due: Instant::now() + CHECKPOINTS,
        probed: settings.known.iter().map(|own| own.id.clone()).collect(),
        instances,
        jobs: FuturesUnordered::new(),
        in_lab: 0,
        pace: Pace::new(runner.requests()),
        latency: 0.0,
        idle: 0,
        serial: settings.seed.rotate_left(32),
    };
    search.borrow_mut().sources = interlude.as_ref().map(|_| Sources::default());
    runner.isolate(true);
    engine.run().await;
    if let Some(interlude) = interlude {
        let sources = search.borrow_mut().sources.take().unwrap_or_default().take();
        // The other engines let one scenario see what another wrote.
        runner.run(&Scenario::default(), Mode::default()).await;
        runner.isolate(false);
        (interlude.work)(sources).await;
        runner.isolate(true);
        (engine.budget, engine.pace) = (settings.budget, engine.pace.resumed(runner.requests()));
        engine.allowance.end = u64::MAX;
        engine.use_the_rest().await;
    }
    drop(engine);
    let others = runner.redirected().await;
    if let Some(outside) = &search.borrow().outside {
        let services = outside.services(&surface, others).into_iter();
        events.send(Event::Services(services.map(|own| runner.redactor().service(own)).collect()));
    }
    join_all(settings.copies.iter().map(Runner::shutdown)).await;
    conclude(runner, &search.borrow(), target, settings, events);
}

struct Engine<'a, 's> {
    runner: &'a Runner,
    lab: &'a Lab<'a>,
    search: &'a RefCell<Search<'s>>,
    settings: &'a Settings,
    budget: Budget,
    /// The runner's count of requests at the start, and at which an interlude is due at the latest.
    allowance: Range<u64>,
    events: &'a Events,
    hurry: &'a Cell<bool>,
    lab_requests: &'a Cell<u64>,
    workers: usize,
    /// The runner says how many workers there are.
    adapts: bool,
    checkpoint_due: Instant,
    /// Those that have an agent and no test. The one that the lab uses is taken last.
    instances: Vec<&'a Runner>,
    jobs: FuturesUnordered<Job<'a>>,
    /// The ids of the findings that probes need not make again.
    probed: Vec<String>,
    /// How many of the jobs are confirmations.
    in_lab: usize,
    pace: Pace,
    /// Of an average request, in seconds.
    latency: f64,
    idle: u32,
    serial: u64,
}
