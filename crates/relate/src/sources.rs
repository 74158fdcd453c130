//! From source inputs to calls: one of each kind, with the fewest steps after which it works.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use serde_json::Value;
use shakedown_model::access::is_secret_name;
use shakedown_model::{
    Access, Action, Credentials, Fact, Outcome, Role, Scenario, Skip, Slot, Source, Step,
};
use shakedown_oracle::probe::slice::{closure, writes_before};
use shakedown_oracle::probe::{Bench, insert_step};
use shakedown_runner::Hazard;

use crate::call::is_write;
use crate::host::{Answer, Call, Run};

/// So many calls are admitted together, and those of them that only read run side by side.
const BATCH: usize = 32;
const SIBLINGS: usize = 7;
/// So many other steps of a kind are tried if its first no longer works.
const RETRIES: usize = 2;
/// Beyond so many calls of one operation and kind of user, another must bring a new parameter.
const SHAPES: usize = 2;

/// A step of a source input.
#[derive(Clone, Copy)]
struct Place<'a> {
    input: &'a Scenario,
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Sender {
    Member,
    Admin,
    Visitor,
}

/// Steps that differ only in their values, the best first.
struct Kind<'a> {
    sender: Sender,
    slots: Vec<Slot>,
    places: Vec<Place<'a>>,
}

/// The items in their order, except that each key gets its first turn before any gets a second.
pub(crate) fn by_turns<T, K: Eq + Hash>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut turns = HashMap::<K, usize>::new();
    let turn = |item| (*turns.entry(key(&item)).and_modify(|own| *own += 1).or_default(), item);
    let mut numbered: Vec<_> = items.into_iter().map(turn).collect();
    numbered.sort_by_key(|(turn, _)| *turn);
    numbered.into_iter().map(|(_, item)| item).collect()
}

fn expected_status(step: &Step) -> Option<u16> {
    step.expect.iter().find_map(|fact| match fact {
        Fact::Status { min, .. } => Some(*min),
        _ => None,
    })
}

impl<'a> Place<'a> {
    fn step(self) -> &'a Step {
        &self.input.steps[self.index]
    }

    fn was_refused(self) -> bool {
        expected_status(self.step()).is_some_and(|status| status >= 400)
    }

    /// Ever larger calls. A crawl's writes are all on the way to its last page, so they stay.
    fn choices(self) -> Vec<Call> {
        let Self { input, index } = self;
        let wrote = |index| is_write(&input.steps[index]) && !Self { input, index }.was_refused();
        let mut choices = writes_before(input, index, wrote, |own| input.steps[own].request());
        if self.step().gesture.is_some() {
            choices.drain(..choices.len() - 1);
        }
        choices.push(closure(input, index, |_| true));
        choices.dedup();
        let call = |kept: Vec<bool>| {
            let mut scenario = input.retain(|own| kept.get(own) == Some(&true));
            for step in &mut scenario.steps {
                (step.together, step.expect) = (false, Vec::new());
            }
            Call::of(scenario)
        };
        choices.into_iter().map(call).collect()
    }

    /// Whether an answer is of the kind that the source input got.
    fn fits(self, answer: &Answer) -> bool {
        answer.ran().status().is_some_and(|status| match expected_status(self.step()) {
            Some(expected) => status / 100 == expected / 100,
            None => status < 400,
        })
    }
}

fn kinds<'a>(inputs: &'a [Scenario], access: &Access) -> Vec<Kind<'a>> {
    let mut groups = IndexMap::<_, Vec<Place>>::new();
    for place in inputs
        .iter()
        .flat_map(|input| (0..input.steps.len()).map(move |index| Place { input, index }))
    {
        let step = place.step();
        let Some(request) = step.request().filter(|_| step.credentials == Credentials::Intact)
        else {
            continue;
        };
        let sender = match step.user.as_deref().map(|name| access.user(name)) {
            None => Sender::Visitor,
            Some(Some(user)) if user.admin => Sender::Admin,
            Some(_) => Sender::Member,
        };
        let mut slots = request.outline();
        slots.sort();
        // An object that the input made tells more than one that was there, so the two are different kinds.
        let names_own = step.bindings.iter().any(|own| {
            matches!(own.into, Slot::Path(_) | Slot::Query(_))
                && own
                    .from
                    .step()
                    .and_then(|maker| place.input.steps.get(maker))
                    .is_some_and(is_write)
        });
        groups.entry((sender, &step.operation, slots, names_own)).or_default().push(place);
    }
    let kind = |((sender, _, slots, _), mut places): (_, Vec<Place<'a>>)| {
        places.sort_by_key(|place| place.was_refused());
        Kind { sender, slots, places }
    };
    let mut kinds: Vec<Kind> = groups.into_iter().map(kind).collect();
    kinds.sort_by_key(|kind| (kind.places[0].was_refused(), kind.slots.is_empty(), kind.sender));
    let mut known = HashMap::<_, (usize, HashSet<Slot>)>::new();
    kinds.retain(|kind| {
        let (count, slots) =
            known.entry((kind.sender, &kind.places[0].step().operation)).or_default();
        let before = slots.len();
        slots.extend(kind.slots.iter().cloned());
        *count += 1;
        *count == 1 || (!kind.places[0].was_refused() && (*count <= SHAPES || slots.len() > before))
    });
    by_turns(kinds, |kind| kind.places[0].step().operation.clone())
}

pub(crate) struct Admission<'a> {
    pub bench: &'a Bench<'a>,
    pub access: &'a Access,
    pub workers: usize,
    /// True once no more of the budget should go to this.
    pub is_late: &'a dyn Fn() -> bool,
}

#[derive(Default)]
pub(crate) struct Admitted {
    /// The most telling first.
    pub calls: Vec<Call>,
    /// How many the budget left unrun.
    pub untried: usize,
    /// The operations of the calls that no longer work as they did.
    pub broken: Vec<String>,
}

impl Admission<'_> {
    /// Runs one call of each kind.
    pub async fn admit(&self, inputs: &[Scenario]) -> Admitted {
        let mut admitted = Admitted::default();
        for batch in kinds(inputs, self.access).chunks(BATCH) {
            let firsts: Vec<Call> = batch
                .iter()
                .filter_map(|kind| kind.places[0].choices().into_iter().next())
                .collect();
            let read = async |call: &Call| match call.writes() || (self.is_late)() {
                true => None,
                false => Some(self.run(call).await),
            };
            let reads: Vec<_> = stream::iter(&firsts)
                .map(read)
                .buffered(self.bench.runner.width(self.workers))
                .collect()
                .await;
            for (kind, read) in batch.iter().zip(reads) {
                let Some((place, answer)) = self.first_that_works(kind, read).await else {
                    admitted.untried += 1;
                    continue;
                };
                let hazard = answer.run.call.hazard(self.access);
                let is_held = matches!(answer.ran().outcome, Outcome::Skipped(Skip::Guarded(_)));
                if !place.fits(&answer) && !is_held {
                    admitted.broken.push(answer.operation().to_owned());
                }
                // A call that would harm a configured user can still be sent by a throwaway account.
                if answer.response().is_some() || (is_held && hazard != Hazard::None) {
                    admitted.calls.push(call_of(kind, answer));
                }
            }
        }
        admitted
    }

    async fn run(&self, call: &Call) -> Answer {
        Run::new(Role::Source, call, self.bench.trace(&call.scenario).await).answer()
    }

    /// A source input may have worked by chance, as with an id that two collections happened to share.
    async fn first_that_works<'k>(
        &self,
        kind: &Kind<'k>,
        read: Option<Answer>,
    ) -> Option<(Place<'k>, Answer)> {
        let first = self.first_that_fits(kind.places[0], read).await?;
        let is_refused = first.response().is_some() && !kind.places[0].fits(&first);
        let others = kind.places.iter().skip(1).filter(|place| is_refused && !place.was_refused());
        for place in others.take(RETRIES) {
            if let Some(answer) =
                self.first_that_fits(*place, None).await.filter(|own| place.fits(own))
            {
                return Some((*place, answer));
            }
        }
        Some((kind.places[0], first))
    }

    /// The answer to the smallest choice that works, or else to the smallest. None if there is no time.
    async fn first_that_fits(&self, place: Place<'_>, mut read: Option<Answer>) -> Option<Answer> {
        let mut fallback: Option<Answer> = None;
        for call in place.choices() {
            let answer = match read.take() {
                Some(answer) => answer,
                None if (self.is_late)() => break,
                None => self.run_repeatably(place, &call).await,
            };
            match &answer.ran().outcome {
                Outcome::Skipped(Skip::Stopped) => break,
                Outcome::Skipped(Skip::Guarded(_)) | Outcome::Failed(_) => return Some(answer),
                _ if !place.fits(&answer) && fallback.is_some() => {}
                // An empty list hides what a full one would show.
                _ if place.fits(&answer) && !(call.is_safe() && is_empty(&answer)) => {
                    return Some(answer);
                }
                _ if fallback.as_ref().is_some_and(|own| place.fits(own)) => {}
                _ => fallback = Some(answer),
            }
        }
        fallback
    }

    /// A write that cannot be repeated, as when it takes a name, gets a reset before it if there is a hook.
    async fn run_repeatably(&self, place: Place<'_>, call: &Call) -> Answer {
        let first = self.run(call).await;
        if !call.writes() || !self.bench.runner.has_reset() || first.response().is_none() {
            return first;
        }
        if place.fits(&first) && place.fits(&self.run(call).await) {
            return first;
        }
        let afresh =
            call.edit_scenario(|scenario| insert_step(scenario, 0, Step::new(Action::Reset {})));
        Some(self.run(&afresh).await).filter(|answer| place.fits(answer)).unwrap_or(first)
    }
}

fn is_empty(answer: &Answer) -> bool {
    let is_empty_list = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    answer.response().and_then(|own| own.json()).is_some_and(|root| {
        is_empty_list(root)
            || root.as_object().is_some_and(|own| own.len() <= 4 && own.values().any(is_empty_list))
    })
}

/// The call that was run, with the values that its bindings had as samples.
fn call_of(kind: &Kind<'_>, answer: Answer) -> Call {
    let mut call = answer.run.call.clone();
    for (step, ran) in call.scenario.steps.iter_mut().zip(&answer.run.trace.steps) {
        let (Action::Request(request), Some(sent)) = (&mut step.action, &ran.request) else {
            continue;
        };
        for binding in &step.bindings {
            let is_secret = matches!(binding.from, Source::Password { .. })
                || is_secret_name(&binding.into.name());
            if let Some(value) = sent.get(&binding.into).filter(|_| !is_secret) {
                request.set(&binding.into, value);
            }
        }
    }
    let mut known = Vec::new();
    let distinct = kind.places.iter().filter(|place| {
        let identity = (&place.step().user, place.step().request());
        let is_new =
            known.len() <= 8 * SIBLINGS && !known.contains(&identity) && !place.was_refused();
        known.extend(is_new.then_some(identity));
        is_new
    });
    let places = by_turns(distinct.collect(), |place| place.step().user.clone());
    let siblings = places
        .into_iter()
        .skip(1)
        .take(SIBLINGS)
        .filter_map(|place| place.choices().into_iter().next());
    Call { siblings: siblings.collect(), seen: Some(answer), ..call }
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Param, Request};

    use super::*;

    fn input(path: &str, query: &[(&str, &str)], user: &str) -> Scenario {
        let query = query.iter().map(|(name, value)| Param::new(*name, *value)).collect();
        Scenario::of(vec![Step::send(Request { query, ..Request::new("GET", path) }, Some(user))])
    }

    #[test]
    fn repeats_are_one_kind_and_each_operation_gets_a_turn_before_any_gets_two() {
        let inputs = [
            input("/about", &[], "alice"),
            input("/search", &[("q", "a")], "alice"),
            input("/search", &[("q", "b")], "bob"),
            input("/search", &[("tag", "c")], "bob"),
        ];
        let kinds = kinds(&inputs, &Access::default());
        let summary = kinds
            .iter()
            .map(|kind| (kind.places[0].step().operation.as_deref().unwrap(), kind.places.len()));
        assert_eq!(
            Vec::from_iter(summary),
            [("GET /search", 2), ("GET /about", 1), ("GET /search", 1)]
        );
    }
}
