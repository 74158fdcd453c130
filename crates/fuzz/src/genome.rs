//! What the search evolves: calls with typed values, and the ties between them. A test lowers to a scenario.

use std::rc::Rc;

use serde_json::Value;
use shakedown_model::api::Field;
use shakedown_model::{
    Account, Binding, Extract, Fresh, Row, Scenario, Slot, Source, Step, pointer,
};
use shakedown_oracle::Invalid;
use shakedown_schema::ShapeId;

use crate::edges::Raw;
use crate::guide::Aim;
use crate::outside::reply;
use crate::outside::route::Route;
use crate::repair::Lesson;
use crate::resources::EdgeId;
use crate::surface::Surface;
use crate::vary::{Change, Operator};

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub calls: Vec<Call>,
    pub guest: Option<Guest>,
    /// Its calls are unrelated, but for their set-up.
    pub batch: bool,
    /// A call that is added refers to what the test makes, wherever something can make it.
    pub makes_its_own: bool,
    /// Inserted before its first call.
    pub rows: Vec<Row>,
}

/// The throwaway account that one of the test's calls registers.
#[derive(Clone, Debug)]
pub struct Guest {
    pub call: usize,
    pub username: Spot,
    pub password: Spot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Who {
    Anonymous,
    User(usize),
    Guest,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub op: usize,
    pub who: Who,
    pub params: Vec<Option<Value>>,
    /// The index of a media type, and the value.
    pub body: Option<(usize, Value)>,
    pub ties: Vec<Tie>,
    /// Meant to succeed: nothing in it is odd on purpose.
    pub honest: bool,
    /// It holds a value that only this instance of the app may know.
    pub borrowed: bool,
    /// What makes it invalid, if that is beyond doubt.
    pub invalid: Option<Box<Invalid>>,
    /// Damage done after encoding.
    pub raw: Option<Raw>,
    /// The last change, so that its outcome can steer later ones.
    pub change: Option<Change>,
    /// The repairs that it has had, which become knowledge if it succeeds.
    pub lessons: Vec<Lesson>,
    /// The exemplar of which it is an unchanged copy.
    pub exemplar: Option<u32>,
    /// What it sends beyond its document.
    pub extras: Vec<(Extra, Value)>,
    /// Only of a call that the guide made.
    pub aim: Option<Rc<Aim>>,
}

/// Something that an operation's code reads and its document lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extra {
    Query(String),
    Header(String),
    Body,
    /// Not in the request: what a mock answers to one of its calls.
    Reply(Rc<Route>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Param(usize),
    Body,
}

/// A place in a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub root: Root,
    pub pointer: String,
}

#[derive(Clone, Debug)]
pub struct Tie {
    pub spot: Spot,
    pub origin: Origin,
    /// The dependency that it follows.
    pub via: Option<EdgeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Answer(usize, Extract),
    Sent(usize, Spot),
    /// Another place in the same call.
    Own(Spot),
    Fresh(Fresh),
    /// It must be unique and no recipe fits its schema, so it is generated anew for each test.
    Drawn(ShapeId),
}

impl Spot {
    pub fn whole(root: Root) -> Self {
        Self { root, pointer: String::new() }
    }

    pub fn body(pointer: impl Into<String>) -> Self {
        Self { root: Root::Body, pointer: pointer.into() }
    }

    pub fn of(field: &Field) -> Self {
        match field {
            Field::Parameter(index) => Self::whole(Root::Param(*index)),
            Field::Body(at) => Self::body(at),
        }
    }

    pub fn within(&self, outer: &Self) -> bool {
        self.root == outer.root && pointer::within(&self.pointer, &outer.pointer)
    }

    /// The member names on the way here, without array indexes.
    pub fn keys(&self) -> Vec<String> {
        pointer::keys(&self.pointer).filter(|key| key.parse::<usize>().is_err()).collect()
    }

    /// A hash that is the same for every item of an array.
    pub fn pattern(&self) -> u64 {
        let seed = if let Root::Param(index) = self.root { index as u64 + 1 } else { 0 };
        let keys = self.pointer.as_bytes().split(|byte| *byte == b'/');
        keys.map(|key| if key.iter().all(u8::is_ascii_digit) { &[] } else { key })
            .fold(seed, |hash, key| xxhash_rust::xxh3::xxh3_64_with_seed(key, hash))
    }

    /// The slot of the encoded request that holds this place whole.
    pub fn slot(&self, surface: &Surface, op: usize, media: Option<usize>) -> Option<Slot> {
        let field = match self.root {
            Root::Param(index) if self.pointer.is_empty() => Field::Parameter(index),
            Root::Param(_) => return None,
            Root::Body => Field::Body(self.pointer.clone()),
        };
        shakedown_openapi::slot(surface.operation(op), media, &field)
    }
}

impl Origin {
    /// The earlier call that it reads.
    pub fn call(&self) -> Option<usize> {
        match self {
            Self::Answer(call, _) | Self::Sent(call, _) => Some(*call),
            Self::Own(_) | Self::Fresh(_) | Self::Drawn(_) => None,
        }
    }

    /// Whether the value is made up, so that it names nothing that exists.
    pub fn is_new(&self) -> bool {
        matches!(self, Self::Fresh(_) | Self::Drawn(_))
    }
}

impl Call {
    pub fn new(
        op: usize,
        who: Who,
        params: Vec<Option<Value>>,
        body: Option<(usize, Value)>,
    ) -> Self {
        Self {
            op,
            who,
            params,
            body,
            ties: Vec::new(),
            honest: true,
            borrowed: false,
            invalid: None,
            raw: None,
            change: None,
            lessons: Vec::new(),
            exemplar: None,
            extras: Vec::new(),
            aim: None,
        }
    }

    /// Whether its last change was made for a goal, and not by chance.
    pub fn is_aimed(&self) -> bool {
        self.change.as_ref().is_some_and(|own| own.operator == Operator::Aimed)
    }

    pub fn media(&self) -> Option<usize> {
        self.body.as_ref().map(|(media, _)| *media)
    }

    pub fn get(&self, spot: &Spot) -> Option<&Value> {
        let root = match spot.root {
            Root::Param(index) => self.params.get(index)?.as_ref()?,
            Root::Body => &self.body.as_ref()?.1,
        };
        pointer::get(root, &spot.pointer)
    }

    pub fn root_mut(&mut self, root: Root) -> Option<&mut Value> {
        match root {
            Root::Param(index) => self.params.get_mut(index)?.as_mut(),
            Root::Body => self.body.as_mut().map(|(_, value)| value),
        }
    }

    /// Writes a place, and cuts the ties at and below it.
    pub fn set(&mut self, spot: &Spot, value: Value) -> bool {
        self.untie(spot);
        if let (Root::Param(index), "") = (spot.root, spot.pointer.as_str()) {
            return self.params.get_mut(index).map(|param| *param = Some(value)).is_some();
        }
        self.root_mut(spot.root).is_some_and(|root| pointer::set(root, &spot.pointer, value))
    }

    pub fn remove(&mut self, spot: &Spot) -> bool {
        self.untie(spot);
        match (spot.root, spot.pointer.as_str()) {
            (Root::Param(index), "") => self.params.get_mut(index).and_then(Option::take).is_some(),
            (Root::Body, "") => self.body.take().is_some(),
            (root, at) => self.root_mut(root).and_then(|root| pointer::remove(root, at)).is_some(),
        }
    }

    /// Cuts the ties at, below and above a place.
    pub fn untie(&mut self, spot: &Spot) {
        self.ties.retain(|tie| !tie.spot.within(spot) && !spot.within(&tie.spot));
    }

    pub fn tie(&mut self, spot: Spot, origin: Origin, via: Option<EdgeId>) {
        self.untie(&spot);
        self.ties.push(Tie { spot, origin, via });
    }

    pub fn tie_at(&self, spot: &Spot) -> Option<&Tie> {
        self.ties.iter().find(|tie| tie.spot == *spot)
    }

    /// How many values it holds.
    pub fn size(&self) -> usize {
        fn count(value: &Value) -> usize {
            1 + match value {
                Value::Object(members) => members.values().map(count).sum(),
                Value::Array(items) => items.iter().map(count).sum(),
                Value::String(text) => text.len() / 32,
                _ => 0,
            }
        }
        self.params
            .iter()
            .flatten()
            .chain(self.body.iter().map(|(_, value)| value))
            .chain(self.extras.iter().map(|(_, value)| value))
            .map(count)
            .sum()
    }
}

/// The name of the throwaway account in scenarios, unless a configured user has it.
fn guest_name(surface: &Surface) -> String {
    let mut name = String::from("guest");
    while surface.access.user(&name).is_some() {
        name.push('2');
    }
    name
}

impl Test {
    /// The calls that `wanted` picks, and all that those read.
    pub fn needed(&self, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut kept: Vec<bool> = (0..self.calls.len()).map(wanted).collect();
        for (index, call) in self.calls.iter().enumerate().rev() {
            if kept[index] {
                let signup =
                    self.guest.as_ref().filter(|_| call.who == Who::Guest).map(|guest| guest.call);
                call.ties
                    .iter()
                    .filter_map(|tie| tie.origin.call())
                    .chain(signup)
                    .for_each(|read| kept[read] = true);
            }
        }
        kept
    }

    /// The test with only the calls that are [`Test::needed`], renumbered.
    pub fn keep(&self, wanted: impl Fn(usize) -> bool) -> Self {
        let kept = self.needed(wanted);
        let renumber = |old: usize| kept[..old].iter().filter(|kept| **kept).count();
        let mut calls: Vec<Call> = self
            .calls
            .iter()
            .zip(&kept)
            .filter(|(_, kept)| **kept)
            .map(|(call, _)| call.clone())
            .collect();
        for tie in calls.iter_mut().flat_map(|call| &mut call.ties) {
            if let Origin::Answer(call, _) | Origin::Sent(call, _) = &mut tie.origin {
                *call = renumber(*call);
            }
        }
        let guest = self.guest.clone().filter(|guest| kept[guest.call]);
        Self {
            calls,
            guest: guest.map(|guest| Guest { call: renumber(guest.call), ..guest }),
            rows: self.rows.clone(),
            ..Self::default()
        }
    }

    /// One step for each call.
    pub fn lower(&self, surface: &Surface) -> Scenario {
        let sent = |call: usize, spot: &Spot| {
            let slot = spot.slot(surface, self.calls[call].op, self.calls[call].media())?;
            Some(Source::Sent { step: call, slot })
        };
        let account = self
            .guest
            .as_ref()
            .filter(|_| self.calls.iter().any(|call| call.who == Who::Guest))
            .and_then(|guest| {
                let (username, password) =
                    (sent(guest.call, &guest.username)?, sent(guest.call, &guest.password)?);
                Some(Account { name: guest_name(surface), username, password })
            });
        let steps = self.calls.iter().enumerate().map(|(index, call)| {
            let body = call.body.as_ref().map(|(media, value)| (*media, value));
            let mut request = shakedown_openapi::encode(
                &surface.api,
                surface.operation(call.op),
                &call.params,
                body,
            );
            let mut stubs = Vec::new();
            for (extra, value) in call.extras.iter().cloned() {
                match extra {
                    Extra::Query(name) => drop(request.set(&Slot::Query(name), value)),
                    Extra::Header(name) => drop(request.set(&Slot::Header(name), value)),
                    Extra::Body => request = request.with_json(value),
                    Extra::Reply(route) => stubs.push(reply::stub(&route, &value)),
                }
            }
            let mut step = Step::new(shakedown_model::Action::Request(request));
            step.stubs = stubs;
            step.operation = Some(surface.ops[call.op].name.clone());
            step.user = match call.who {
                Who::Anonymous => None,
                Who::User(user) => Some(surface.access.users[user].name.clone()),
                Who::Guest => account.as_ref().map(|account| account.name.clone()),
            };
            let binding = |tie: &Tie| {
                let from = match &tie.origin {
                    Origin::Answer(call, take) => {
                        Source::Answer { step: *call, take: take.clone() }
                    }
                    Origin::Sent(call, spot) => sent(*call, spot)?,
                    Origin::Own(spot) => call.get(spot).and(sent(index, spot))?,
                    Origin::Fresh(fresh) => Source::Fresh(fresh.clone()),
                    Origin::Drawn(_) => return None,
                };
                let into =
                    call.get(&tie.spot).and(tie.spot.slot(surface, call.op, call.media()))?;
                Some(Binding::new(into, from))
            };
            step.bindings = call.ties.iter().filter_map(binding).collect();
            step.bindings.sort_by_key(|binding| binding.from.step() == Some(index));
            if let Some(raw) = &call.raw {
                raw.apply(&mut step);
            }
            step
        });
        Scenario {
            name: String::new(),
            service: None,
            steps: steps.collect(),
            accounts: account.into_iter().collect(),
            rows: self.rows.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn call(op: usize) -> Call {
        Call::new(op, Who::Anonymous, vec![None], Some((0, json!({"a": {"id": 1}}))))
    }

    #[test]
    fn keeping_a_call_keeps_what_it_reads() {
        let mut last = call(2);
        last.tie(Spot::body("/a/id"), Origin::Answer(1, Extract::LocationId), None);
        let kept = Test { calls: vec![call(0), call(1), last], ..Test::default() }
            .keep(|index| index == 2);
        assert_eq!(kept.calls.iter().map(|call| call.op).collect::<Vec<_>>(), [1, 2]);
        assert_eq!(kept.calls[1].ties[0].origin.call(), Some(0));
    }

    #[test]
    fn writing_a_place_cuts_the_ties_below_it() {
        let mut call = call(0);
        call.tie(Spot::body("/a/id"), Origin::Fresh(Fresh::Uuid), None);
        assert!(call.set(&Spot::body("/ab"), json!(1)) && call.ties.len() == 1);
        assert!(call.set(&Spot::body("/a"), json!(null)) && call.ties.is_empty());
    }
}
