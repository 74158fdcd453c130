//! The app's calls to outside services, and the search over their answers.
//!
//! Each call that a mock has logged becomes a `route`, and from then on its operation carries a `reply` for it. `learn`
//! looks for one that the app accepts, from `samples`, the agent's shapes and `guess`es. Once there is one, this file
//! sweeps the `oddities` over it. `hosts` tries whether a request can choose the callee.

mod guess;
mod hosts;
mod learn;
mod oddities;
pub mod reply;
pub mod route;
mod samples;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use shakedown_model::stub::{CONNECTION, Called, Origins, Service};
use shakedown_model::{Fault, Reply, Scenario, UpstreamCall};
use shakedown_oracle::{Check, Checks};
use shakedown_schema::Rng;

use self::route::Route;
use self::samples::Harvest;
pub use self::samples::Known;
use crate::chance::Chance;
use crate::genome::{Call, Extra, Test};
use crate::guide::schemas::Schemas;
use crate::surface::Surface;
use crate::vary::{Change, Operator};

const MOST_QUEUED: usize = 4000;
/// Waiting for an upstream that never answers may take so much of a run, and find so many hangs.
const SLOW_TIME: Duration = Duration::from_secs(20);
const MOST_HANGS: usize = 2;

pub struct Outside<'a> {
    known: &'a Known,
    checks: &'a Checks,
    harvest: Harvest,
    schemas: Schemas,
    routes: IndexMap<Rc<Route>, Sighting>,
    /// By operation and route.
    uses: IndexMap<(usize, Rc<Route>), Use>,
    /// Tests that look for an answer which the app accepts. They go before the sweeps.
    lessons: VecDeque<Test>,
    /// Lessons with a bare value or text, each with its use. They are left out once a type is known and accepted.
    long_shots: VecDeque<((usize, Rc<Route>), Test)>,
    sweeps: VecDeque<Test>,
    /// The uses that have a new best reply, and those that have yet to meet a silent upstream.
    unswept: IndexSet<usize>,
    unslowed: VecDeque<usize>,
    /// Honest scenarios for the probes.
    pub unprobed: Vec<Scenario>,
    /// The operations and hosts for which the chosen host has been offered.
    offered: HashSet<(usize, String)>,
    timeout: Duration,
    slow_time: Duration,
    hangs: usize,
}

/// What is known of one route, whichever operation calls it.
#[derive(Default)]
struct Sighting {
    count: u64,
    latest: UpstreamCall,
    /// Of the types that its answers are parsed into, or from its document.
    shapes: Vec<Value>,
}

/// One operation's use of one route.
#[derive(Default)]
struct Use {
    /// The reply with which it got furthest, and the test in which it did.
    best: Value,
    base: Rc<Test>,
    rank: learn::Rank,
    sweeps: u32,
    complaints: HashSet<u64>,
}

/// The reply that a call carries for a route.
fn reply_of<'c>(call: &'c Call, route: &Route) -> Option<&'c Value> {
    call.extras
        .iter()
        .find(|(own, _)| matches!(own, Extra::Reply(own) if **own == *route))
        .map(|(_, reply)| reply)
}

/// The test with this in place of its last call.
fn ending(base: &Test, call: Call) -> Test {
    let mut test = base.clone();
    test.calls.pop();
    let change = Some(Change::by(Operator::Aimed));
    test.calls.push(Call {
        honest: false,
        exemplar: None,
        invalid: None,
        aim: None,
        change,
        ..call
    });
    test
}

/// The test with this reply in its last call.
fn answered(base: &Test, route: &Rc<Route>, reply: Value) -> Option<Test> {
    let (mut call, extra) = (base.calls.last()?.clone(), Extra::Reply(route.clone()));
    match call.extras.iter_mut().find(|(own, _)| *own == extra) {
        Some((_, own)) => *own = reply,
        None => call.extras.push((extra, reply)),
    }
    Some(ending(base, call))
}

impl<'a> Outside<'a> {
    pub fn new(
        known: &'a Known,
        origins: &[Origins],
        checks: &'a Checks,
        timeout: Duration,
    ) -> Self {
        Self {
            known,
            checks,
            timeout,
            harvest: Harvest::new(origins),
            schemas: Default::default(),
            routes: Default::default(),
            uses: Default::default(),
            lessons: Default::default(),
            long_shots: Default::default(),
            sweeps: Default::default(),
            unswept: Default::default(),
            unslowed: Default::default(),
            unprobed: Default::default(),
            offered: Default::default(),
            slow_time: Duration::ZERO,
            hangs: 0,
        }
    }

    /// None leaves the turn to the rest of the search. The tests of an operation that `must_wait` keep their places.
    pub fn next(
        &mut self,
        surface: &Surface,
        rng: &mut Rng,
        must_wait: &dyn Fn(usize) -> bool,
    ) -> Option<Test> {
        let may_go = |test: &Test| !test.calls.iter().any(|call| must_wait(call.op));
        if let Some(place) = self.lessons.iter().position(may_go) {
            return self.lessons.remove(place);
        }
        while let Some(place) = self.long_shots.iter().position(|(_, test)| may_go(test)) {
            let (key, test) = self.long_shots.remove(place)?;
            let mut shapes = self.routes.get(&key.1).into_iter().flat_map(|own| &own.shapes);
            let is_typed = shapes.any(|own| own["type"] == "object" || own["type"] == "array");
            if !is_typed || !self.uses.get(&key).is_some_and(|own| own.rank.is_success()) {
                return Some(test);
            }
        }
        if rng.chance(0.3) {
            return None;
        }
        loop {
            if let Some(place) = self.sweeps.iter().position(may_go) {
                return self.sweeps.remove(place);
            }
            let is_due = |index: &usize| may_go(&self.uses[*index].base);
            match self
                .unswept
                .iter()
                .position(is_due)
                .and_then(|own| self.unswept.shift_remove_index(own))
            {
                Some(index) => self.sweep(surface, index),
                None => return self.slowed(),
            }
        }
    }

    fn sweep(&mut self, surface: &Surface, index: usize) {
        let ((_, route), own) = self.uses.get_index_mut(index).expect("uses are never removed");
        // Without an agent, a crash with any answer could not be told from one that an odd answer causes.
        if own.rank.is_blind_crash() {
            return;
        }
        own.sweeps += 1;
        let mut replies = Vec::new();
        if own.sweeps == 1 {
            replies.extend(oddities::outages(&own.best));
        }
        if route.method != CONNECTION {
            replies.extend(oddities::of_whole().into_iter().filter(|_| own.sweeps == 1));
            replies.extend(oddities::of_fields(&own.best));
            self.unslowed
                .extend((own.sweeps == 1 && self.checks.has(Check::Hang)).then_some(index));
        }
        self.sweeps
            .extend(replies.into_iter().filter_map(|reply| answered(&own.base, route, reply)));
        self.unprobed.extend(
            (own.rank.is_success() && route.method != CONNECTION).then(|| own.base.lower(surface)),
        );
    }

    fn slowed(&mut self) -> Option<Test> {
        let index = self
            .unslowed
            .pop_front()
            .filter(|_| self.slow_time < SLOW_TIME && self.hangs < MOST_HANGS)?;
        let ((_, route), own) = self.uses.get_index(index)?;
        let milliseconds =
            u64::try_from(self.timeout.as_millis()).unwrap_or(u64::MAX).saturating_mul(2);
        answered(&own.base, route, oddities::failing(&own.best, Fault::Slow { milliseconds }))
    }

    /// Gives each call the replies that its operation is known to need. Now and then an honest call gets another.
    pub fn furnish(&self, test: &mut Test, rng: &mut Rng) {
        let last = test.calls.len().saturating_sub(1);
        for (index, call) in test.calls.iter_mut().enumerate() {
            // What the search has just varied in the request must not be put down to an odd reply.
            let is_aimed = call.is_aimed();
            let is_stale = |reply: &Value| !is_aimed && !reply::is_plain(reply);
            call.extras
                .retain(|(extra, reply)| !matches!(extra, Extra::Reply(_)) || !is_stale(reply));
            for ((_, route), own) in self.uses.iter().filter(|((op, _), _)| *op == call.op) {
                if reply_of(call, route).is_none() {
                    call.extras.push((Extra::Reply(route.clone()), own.best.clone()));
                }
            }
            let is_free = index == last && !test.batch && (call.honest || is_aimed);
            let count = call.extras.len();
            if let Some((Extra::Reply(route), reply)) =
                call.extras.get_mut(rng.below(count)).filter(|_| is_free)
                && reply::is_plain(reply)
                && rng.chance(if is_aimed { 0.03 } else { 0.3 })
                && let Some(other) = self.another(route, reply, rng)
            {
                (*reply, call.honest, call.exemplar) = (other, false, None);
            }
        }
    }

    fn another(&self, route: &Rc<Route>, reply: &Value, rng: &mut Rng) -> Option<Value> {
        let latest = &self.routes.get(route)?.latest;
        let harvested = rng.chance(0.3).then(|| self.harvest.select(latest, rng)).flatten();
        harvested.or_else(|| oddities::any(reply, rng))
    }

    /// A call to repeat at the real service.
    pub fn next_harvest(&mut self) -> Option<UpstreamCall> {
        self.harvest.wanted.pop()
    }

    pub fn harvested(&mut self, call: &UpstreamCall, reply: &Reply) {
        let reply = self.harvest.store(call, reply);
        for ((_, route), own) in self.uses.iter().filter(|((_, route), _)| route.takes(call)) {
            self.lessons.extend(answered(&own.base, route, reply.clone()));
        }
    }

    /// The scenario in which an operation got furthest, if that is a success.
    pub fn honest(&self, surface: &Surface, op: usize) -> Option<Scenario> {
        let own = self
            .uses
            .iter()
            .filter(|((own, _), _)| *own == op)
            .map(|(_, own)| own)
            .max_by_key(|own| own.rank)?;
        own.rank.is_success().then(|| own.base.lower(surface))
    }

    /// `others` are those that the app called outside of the search's steps.
    pub fn services(&self, surface: &Surface, others: Vec<String>) -> Vec<Service> {
        let mut services = IndexMap::<String, Vec<Called>>::new();
        for (route, seen) in &self.routes {
            let uses = || self.uses.iter().filter(|((_, own), _)| own == route);
            let accepted = uses()
                .map(|(_, own)| own)
                .filter(|own| own.rank.is_success())
                .max_by_key(|own| own.rank);
            let typed = seen
                .shapes
                .iter()
                .max_by_key(|own| own.to_string().len())
                .filter(|own| own.to_string().contains("properties"));
            services.entry(route.upstream.clone()).or_default().push(Called {
                method: route.method.clone(),
                path: route.path.clone(),
                count: seen.count,
                operations: uses().map(|((op, _), _)| surface.ops[*op].name.clone()).collect(),
                shape: typed
                    .cloned()
                    .or_else(|| accepted?.best.get("body").map(reply::shape))
                    .filter(|_| route.method != CONNECTION),
            });
        }
        for name in others.into_iter().filter(|own| !own.contains(".invalid:")) {
            services.entry(name).or_default();
        }
        services.into_iter().map(|(name, calls)| Service { name, calls }).collect()
    }
}
