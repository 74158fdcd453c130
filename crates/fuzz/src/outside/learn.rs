//! Learning from the calls that the mocks have logged.

use std::rc::Rc;

use serde_json::{Value, json};
use shakedown_model::sensed::{Lookup, marker_number};
use shakedown_model::stub::{CHOSEN_HOST, CONNECTION};
use shakedown_model::{Failure, Outcome, StepTrace, Trace, UpstreamCall, pointer};
use shakedown_oracle::Check;

use super::oddities::{self, MISSING};
use super::route::Route;
use super::{MOST_QUEUED, Outside, Use, answered, ending, guess, hosts, reply, reply_of};
use crate::build::Builder;
use crate::genome::{Call, Extra, Test};
use crate::targets;

const MOST_ROUTES: usize = 500;
/// Of one operation.
const MOST_USES: usize = 40;
const MOST_SHAPES: usize = 8;
const MOST_COMPLAINTS: usize = 16;
const MOST_SWEEPS: u32 = 4;

/// How far an operation got with a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    stage: Stage,
    /// The values that the reply has, up to a few. One that the app looks into is worth more than one that it takes as empty.
    values: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Untried,
    BlindCrash,
    Crash,
    Declined,
    Refused,
    Served,
}

impl Rank {
    fn new(ran: &StepTrace, reply: &Value) -> Self {
        let stage = match ran.status() {
            Some(..400) => Stage::Served,
            Some(424 | 502..=504) => Stage::Declined,
            Some(400..500) => Stage::Refused,
            _ if ran.sensed.is_some() => Stage::Crash,
            _ => Stage::BlindCrash,
        };
        let mut values = 0;
        pointer::walk(&reply["body"], &mut |at, own| {
            values += usize::from(
                !own.is_null() && !at.is_empty() && own.as_str().and_then(marker_number).is_none(),
            );
        });
        Self { stage, values: values.min(24) }
    }

    pub fn is_success(self) -> bool {
        self.stage == Stage::Served
    }

    pub fn is_blind_crash(self) -> bool {
        self.stage <= Stage::BlindCrash
    }
}

fn replies(call: &Call) -> impl Iterator<Item = (&Rc<Route>, &Value)> {
    call.extras.iter().filter_map(|(extra, reply)| match extra {
        Extra::Reply(route) => Some((route, reply)),
        _ => None,
    })
}

/// The values that the app had when it made its calls.
fn given(call: &Call, ran: &StepTrace) -> Vec<String> {
    let sent = ran
        .request
        .iter()
        .flat_map(|sent| sent.slots().into_iter().filter_map(|slot| sent.get(&slot)));
    let mut values = Vec::from_iter(sent);
    replies(call).for_each(|(_, reply)| {
        pointer::walk(&reply["body"], &mut |_, own| values.push(own.clone()))
    });
    values.retain(|own| own.is_string() || own.is_number());
    values.iter().map(|own| pointer::plain(own).to_lowercase()).collect()
}

impl Outside<'_> {
    /// Leaves each call with the replies that were used. Gives the steps that may be accused of nothing: those that
    /// got an answer which was only a guess.
    pub fn absorb(
        &mut self,
        builder: &mut Builder<'_>,
        test: &mut Test,
        trace: &Trace,
    ) -> Vec<bool> {
        let mut excused = vec![false; test.calls.len()];
        for (index, ran) in trace.steps.iter().enumerate() {
            let routes =
                Vec::from_iter(replies(&test.calls[index]).map(|(route, _)| route.clone()));
            let is_used = |route: &Rc<Route>| {
                ran.calls
                    .iter()
                    .any(|call| call.stub.and_then(|own| routes.get(own)) == Some(route))
            };
            // A closed port logs nothing.
            test.calls[index].extras.retain(|(extra, reply)| match extra {
                Extra::Reply(route) => is_used(route) || !reply["fault"].is_null(),
                _ => true,
            });
            let seen = Seen { test, trace, index };
            if test.calls[index].raw.is_none() && self.lessons.len() < MOST_QUEUED {
                self.offer_host(builder, &seen);
                for call in &ran.calls {
                    match call.stub.and_then(|own| routes.get(own)) {
                        Some(route) => self.note_call(builder, &seen, route, call),
                        None => self.meet(builder, &seen, call),
                    }
                }
                self.note_replies(builder, &seen);
            }
            let is_guess = ran.sensed.is_none()
                && replies(&test.calls[index]).any(|(_, reply)| reply["guess"] == true);
            excused[index] = is_guess || ran.calls.iter().any(|call| call.stub.is_none());
        }
        excused
    }

    fn offer_host(&mut self, builder: &Builder<'_>, seen: &Seen<'_>) {
        let (call, surface) = (seen.call(), builder.surface);
        if !self.checks.has(Check::ChosenHost) || self.offered.len() >= MOST_QUEUED {
            return;
        }
        let mut variants = Vec::new();
        if call.honest && self.offered.insert((call.op, String::new())) {
            variants = hosts::by_name(surface, call);
        }
        for host in seen
            .ran()
            .calls
            .iter()
            .filter(|own| own.stub.is_none())
            .map(|own| hosts::host_of(&own.upstream))
        {
            let offers = self.offered.iter().filter(|(op, _)| *op == call.op).count();
            if host != CHOSEN_HOST && offers < 8 && self.offered.insert((call.op, host.into())) {
                variants.extend(hosts::by_value(surface, call, host));
            }
        }
        self.lessons.extend(variants.into_iter().map(|own| ending(&seen.individual(builder), own)));
    }

    /// A call that had no stub.
    fn meet(&mut self, builder: &mut Builder<'_>, seen: &Seen<'_>, call: &UpstreamCall) {
        let (op, host) = (seen.call().op, hosts::host_of(&call.upstream));
        let old = self.routes.keys().find(|route| route.takes(call)).cloned();
        let documented = self.known.documented(call);
        let route = old.unwrap_or_else(|| {
            let own = Route::of(call, &given(seen.call(), seen.ran()));
            Rc::new(Route {
                path: documented.as_ref().map_or(own.path, |(path, _)| path.clone()),
                ..own
            })
        });
        let base = Rc::new(seen.individual(builder));
        if host == CHOSEN_HOST && reply_of(seen.call(), &route).is_none() {
            return self.lessons.extend(answered(&base, &route, reply::of_body(json!({}))));
        }
        let is_full = self.routes.len() >= MOST_ROUTES
            || self.uses.keys().filter(|own| own.0 == op).count() >= MOST_USES;
        if host.ends_with(".invalid") || is_full || self.uses.contains_key(&(op, route.clone())) {
            return;
        }
        let sighting = self.routes.entry(route.clone()).or_default();
        sighting.latest = call.clone();
        sighting.shapes.extend(
            documented.map(|own| own.1).filter(|own| own.is_object() && sighting.shapes.is_empty()),
        );
        self.harvest.want(&route, call);
        let others =
            self.uses.iter().filter(|((_, own), other)| *own == route && other.rank.is_success());
        let mut tries = Vec::from_iter(others.map(|(_, other)| other.best.clone()).take(2));
        tries.extend(self.known.replies(call, &mut builder.rng));
        tries.extend(self.harvest.select(call, &mut builder.rng));
        let empty = oddities::odd(reply::of_body(json!({})), MISSING);
        let best = tries.first().cloned().unwrap_or_else(|| empty.clone());
        tries.push(empty);
        if route.method != CONNECTION {
            tries.extend([json!([]), json!([{}])].map(reply::of_body).map(guessed));
            let scalars = [json!("shakedown"), json!(7), json!(true)].map(reply::of_body);
            let rare = scalars.into_iter().chain([reply::of_text("shakedown")]).map(guessed);
            self.long_shots.extend(
                rare.filter_map(|reply| {
                    Some(((op, route.clone()), answered(&base, &route, reply)?))
                }),
            );
        }
        self.lessons.extend(tries.into_iter().filter_map(|reply| answered(&base, &route, reply)));
        self.uses.insert((op, route), Use { best, base, ..Use::default() });
    }

    fn note_call(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        route: &Rc<Route>,
        call: &UpstreamCall,
    ) {
        let Some(sighting) = self.routes.get_mut(route) else { return };
        sighting.count += 1;
        if seen.call().honest {
            sighting.latest = call.clone();
            self.harvest.want(route, call);
        }
        for schema in &call.shapes {
            let is_new = sighting.shapes.len() < MOST_SHAPES && !sighting.shapes.contains(schema);
            sighting.shapes.extend(is_new.then(|| schema.clone()));
            let own = self.uses.get_mut(&(seen.call().op, route.clone()));
            let hash = xxhash_rust::xxh3::xxh3_64(schema.to_string().as_bytes());
            if !own.is_some_and(|own| {
                own.complaints.len() < MOST_COMPLAINTS && own.complaints.insert(hash)
            }) {
                continue;
            }
            // The type may be that of the items of a list that was parsed before.
            let is_item = reply_of(seen.call(), route).is_some_and(|own| own["body"].is_array())
                && schema["type"] != "array";
            let base = seen.individual(builder);
            for _ in 0..3 {
                let mut body = self.schemas.draw(schema, &mut builder.rng);
                if let Some(items) = body.as_array_mut().filter(|own| own.is_empty()) {
                    items.push(json!({}));
                }
                self.lessons.extend(answered(
                    &base,
                    route,
                    reply::of_body(if is_item { json!([body]) } else { body }),
                ));
            }
        }
    }

    /// Keeps the replies with which the call got further than before, and follows what the app says of them.
    fn note_replies(&mut self, builder: &mut Builder<'_>, seen: &Seen<'_>) {
        let (call, ran, mut served) = (seen.call(), seen.ran(), Vec::new());
        for (route, reply) in replies(call) {
            let Some((index, _, own)) = self.uses.get_full_mut(&(call.op, route.clone())) else {
                continue;
            };
            if reply["fault"].get("slow").is_some() {
                self.slow_time += ran.elapsed;
                self.hangs += usize::from(matches!(ran.outcome, Outcome::Failed(Failure::Timeout)));
            }
            let mut plain = reply.clone();
            let is_first = reply["body"] == json!({}) && own.rank.stage < Stage::Served;
            let members = plain.as_object_mut().into_iter();
            members.for_each(|own| {
                own.retain(|key, _| key != "guess" && !(is_first && key == "oddity"))
            });
            if !reply::is_plain(&plain) || call.invalid.is_some() {
                continue;
            }
            let rank = Rank::new(ran, reply);
            let is_new = ran.sensed.as_ref().is_some_and(|own| !own.fresh.is_empty());
            if rank > own.rank || (rank == own.rank && is_new) {
                let Some(base) = answered(&seen.individual(builder), route, plain.clone()) else {
                    continue;
                };
                // Of a crash, the guess stays the known cause.
                let best = if rank.is_blind_crash() {
                    oddities::odd(reply::of_body(json!({})), MISSING)
                } else {
                    plain.clone()
                };
                let is_leap = rank.stage > own.rank.stage;
                self.unswept.extend((is_leap || own.sweeps < MOST_SWEEPS).then_some(index));
                (own.rank, own.best, own.base) = (rank, best, base.into());
                served
                    .extend((is_leap && rank.is_success()).then(|| (route.clone(), plain.clone())));
            }
            let mut further = Vec::new();
            let read = ran
                .sensed
                .iter()
                .flat_map(|own| &own.read)
                .filter(|(lookup, _)| *lookup == Lookup::Reply);
            for (_, name) in read.filter(|_| route.method != CONNECTION) {
                let value = if name.eq_ignore_ascii_case("content-type") {
                    "application/json"
                } else {
                    "shakedown"
                };
                further.push(oddities::with(
                    &plain,
                    &pointer::child("/headers", name),
                    value.into(),
                ));
            }
            if ran.sensed.is_none() && !rank.is_success() && own.complaints.len() < MOST_COMPLAINTS
            {
                let complaint = guess::complaint(ran);
                let words = complaint.replace(|own: char| own.is_ascii_digit(), "");
                if own.complaints.insert(xxhash_rust::xxh3::xxh3_64(words.as_bytes())) {
                    further.extend(guess::further(&plain, &complaint).into_iter().map(guessed));
                }
            }
            self.lessons.extend(
                further
                    .into_iter()
                    .filter_map(|reply| answered(&seen.individual(builder), route, reply)),
            );
        }
        // Operations that share the code which reads an answer share its targets too, and only one is led to them.
        for (source, reply) in served {
            let alike = self
                .uses
                .iter()
                .filter(|((_, own), other)| own.path == source.path && !other.rank.is_success());
            self.lessons.extend(alike.filter_map(|((_, route), other)| {
                answered(&other.base, route, guessed(reply.clone()))
            }));
        }
    }
}

fn guessed(mut reply: Value) -> Value {
    reply["guess"] = true.into();
    reply
}

struct Seen<'a> {
    test: &'a Test,
    trace: &'a Trace,
    index: usize,
}

impl Seen<'_> {
    fn call(&self) -> &Call {
        &self.test.calls[self.index]
    }

    fn ran(&self) -> &StepTrace {
        &self.trace.steps[self.index]
    }

    fn individual(&self, builder: &Builder<'_>) -> Test {
        targets::individual(builder.surface, self.test, self.trace, self.index)
    }
}
