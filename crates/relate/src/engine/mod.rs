//! Runs the source inputs and then the relations' cases, until they or the budget end.

mod case;
mod record;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use shakedown_model::{Api, Event, Events};
use shakedown_oracle::page::PageNoise;
use shakedown_oracle::probe::accounts::SignUp;
use shakedown_oracle::probe::slice::spare_existing;
use shakedown_oracle::probe::{Bench, writes};
use shakedown_oracle::{Inspector, Judge, Lab};
use shakedown_runner::Runner;

use self::record::Record;
use crate::catalogue::{Catalogue, Entry};
use crate::host::{Call, Memory, Slots, Stage, User, World};
use crate::litter::Litter;
use crate::schedule::{Cases, Lists, Schedule};
use crate::settings::{Settings, Sources, Start};
use crate::sources::Admission;
use crate::{needs, roles};

/// The most of the budget that goes to running the source inputs.
const ADMISSION: f64 = 0.4;
/// After this share of the budget, findings are no longer shrunk.
const SHRINKING: f64 = 0.6;
const TALLIES: Duration = Duration::from_secs(1);

/// Tests the relations that are on. `api` may be empty. Everything that it finds goes to `events`.
pub async fn relate(
    runner: &Runner,
    api: Rc<Api>,
    sources: Sources,
    catalogue: &Catalogue,
    settings: &Settings,
    events: &Events,
) {
    let (start, dirty, litter) = (Start::now(runner), Cell::new(false), OnceCell::<Litter>::new());
    let inspector = Inspector::new(api.clone(), settings.checks.clone());
    let lab = Lab {
        runner,
        inspector: &inspector,
        engine: "relate",
        observe: &|scenario, trace| {
            dirty.set(dirty.get() || writes(scenario));
            litter.get().inspect(|litter| litter.note(scenario, trace));
        },
        hurry: &|| start.has_used(SHRINKING, settings, runner),
        seed: Cell::new(settings.seed.rotate_left(16) ^ runner.requests().rotate_left(40)),
    };
    let judge = Judge::new(&lab, &settings.checks, events, &settings.login_stubs)
        .knowing(settings.known.clone());

    let bench = Bench::beside(runner, &lab.seed);
    let is_late = || start.has_used(ADMISSION, settings, runner);
    let world = learn(&bench, api, sources, settings, &is_late, events).await;
    let sweeps = settings.cleanup && !runner.has_reset();
    let litter =
        litter.get_or_init(|| if sweeps { Litter::new(&world) } else { Litter::default() });
    let log = bench.take_log();
    log.iter().for_each(|(scenario, trace)| (lab.observe)(scenario, trace));
    judge.common_failures(&log, None, false).await;
    drop(log);
    if dirty.get() && runner.has_reset() {
        runner.exclusive().await.reset().await;
    }

    let memory = Memory::default();
    let stage = Stage { runner, world: &world, settings, memory: &memory, seed: &lab.seed };
    let mut engine = Engine {
        stage,
        catalogue,
        lab: &lab,
        judge: &judge,
        litter,
        events,
        relations: Vec::new(),
    };
    let records = engine.run().await;
    engine.sweep().await;
    record::explain_gaps(&records, runner, events);
    judge.conclude();
    let owes_reset = settings.cleanup && dirty.get() && runner.has_reset() && !runner.is_lost();
    if owes_reset && !runner.exclusive().await.reset().await {
        events.warn(
            "the run ended without a last reset, so the app still has what the relations wrote",
        );
    }
}

async fn learn(
    bench: &Bench<'_>,
    api: Rc<Api>,
    sources: Sources,
    settings: &Settings,
    is_late: &dyn Fn() -> bool,
    events: &Events,
) -> World {
    let (runner, access) = (bench.runner, bench.runner.access());
    let mut inputs: Vec<_> =
        sources.scenarios.into_iter().map(|own| spare_existing(own).0).collect();
    for step in inputs.iter_mut().flat_map(|input| &mut input.steps) {
        step.stubs.retain(|stub| runner.has_upstream(&stub.upstream));
    }
    let admission = Admission { bench, access: &access, workers: settings.workers, is_late };
    let mut admitted = admission.admit(&inputs).await;
    let others = admission.admit(&roles::missing(&admitted.calls, &access, &api)).await.calls;
    admitted.calls.splice(..0, others.into_iter().filter(Call::is_accepted));
    record::explain_admission(&admitted, runner, events);
    let sign_ups = admitted.calls.iter().filter_map(|call| call.sign_up(&access));
    let recorded =
        sign_ups.min_by_key(|own| own.scenario.steps.iter().any(|step| step.user.is_some()));
    let mut world = World {
        sign_up: recorded.or_else(|| SignUp::configured(&access)),
        users: access.users.iter().map(User::configured).collect(),
        calls: admitted.calls,
        noise: sources
            .site
            .as_ref()
            .and_then(|site| PageNoise::new(&site.noise).ok())
            .unwrap_or_default(),
        site: sources.site,
        options: settings.options.clone(),
        access: access.clone(),
        api,
        inputs,
    };
    let forms = roles::account_forms(&world);
    let sent = admission.admit(&forms).await.calls;
    world.calls.extend(sent.into_iter().filter(|call| {
        !call.is_safe() && call.is_accepted() && call.step().user.as_deref() == Some(roles::EDITOR)
    }));
    world
}

struct Engine<'a> {
    stage: Stage<'a>,
    catalogue: &'a Catalogue,
    lab: &'a Lab<'a>,
    judge: &'a Judge<'a>,
    litter: &'a Litter,
    events: &'a Events,
    /// Those that are scheduled, each with what its natives remember.
    relations: Vec<(&'a Entry, Slots)>,
}

impl<'a> Engine<'a> {
    /// Gives a record of each relation that is on or opt-in; first those that are scheduled.
    fn plan(&mut self) -> (Schedule, Vec<Record<'a>>) {
        let Stage { runner, world, settings, .. } = self.stage;
        let (mut schedule, mut lists, mut left_out) =
            (Schedule::new(settings.options.work.clone()), Lists::default(), Vec::new());
        for entry in self.catalogue.entries() {
            if !settings.relations.contains(entry.name()) {
                let name = if entry.check.is_opt_in() { entry.check.name() } else { entry.name() };
                let reason = format!("it is opt-in; pass --enable {name}");
                left_out.extend(entry.is_opt_in().then(|| Record::left_out(entry, reason)));
                continue;
            }
            if let Some(reason) = needs::unmet(&entry.relation.texts("needs"), world, runner) {
                left_out.push(Record::left_out(entry, reason));
                continue;
            }
            let cases = Cases::of(entry, world, &mut lists, settings.seed);
            if let Some(function) = cases.empty_function() {
                let reason = match function {
                    "User" => "needs a user under [[users]]".into(),
                    _ => format!("{function}() has no items"),
                };
                left_out.push(Record::left_out(entry, reason));
                continue;
            }
            schedule.add(entry, cases);
            self.relations.push((entry, Slots::default()));
        }
        let scheduled = self.relations.iter().map(|(entry, _)| Record::new(entry));
        (schedule, scheduled.chain(left_out).collect())
    }

    async fn run(&mut self) -> Vec<Record<'a>> {
        let (mut schedule, mut records) = self.plan();
        let (engine, Stage { runner, settings, .. }) = (&*self, self.stage);
        let (mut running, mut told) = (FuturesUnordered::new(), Instant::now());
        let tell = |records: &[Record]| {
            let tallies = records[..engine.relations.len()].iter().map(|own| own.tally.clone());
            engine.events.send(Event::Relations(tallies.collect()));
        };
        loop {
            while running.len() < runner.width(settings.workers)
                && !settings.is_spent(runner)
                && let Some((ticket, case)) = schedule.start()
            {
                running.push(async move {
                    (ticket, case.relation, case.key, engine.try_case(&case).await)
                });
            }
            let Some((ticket, relation, key, (ending, requests))) = running.next().await else {
                break;
            };
            if requests > 0 && !runner.is_over() {
                engine.events.send(Event::Tried(key));
            }
            schedule.finish(ticket, relation, requests);
            records[relation].note(ending, requests, runner, engine.events);
            if told.elapsed() > TALLIES {
                tell(&records);
                told = Instant::now();
            }
            // Cases that send nothing never wait, and the run's timers share this thread.
            tokio::task::yield_now().await;
        }
        for (relation, record) in records[..engine.relations.len()].iter_mut().enumerate() {
            record.tally.untried =
                record.tally.untried.saturating_add(schedule.untried(relation) as u64);
            record.tally.repeats = crate::published::repeats(&engine.relations[relation].1);
        }
        tell(&records);
        records
    }

    async fn sweep(&self) {
        let bench = Bench::beside(self.stage.runner, self.stage.seed);
        for deletion in self.litter.take() {
            bench.trace(&deletion).await;
        }
    }
}
