//! Which case runs next: of the relation that has had least of its share, the first that disturbs no other.

use std::collections::HashMap;
use std::iter::StepBy;
use std::ops::Range;
use std::rc::Rc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use shakedown_model::{Shard, Work, work};

use crate::catalogue::Entry;
use crate::footprint::{Family, Footprint};
use crate::host::{Call, Parameter, Value, Views, World, thing};
use crate::{primitives, published, vocabulary};

/// Where a relation reads two items of one list, so many second items go with each first.
const ORDERS: usize = 10;
/// These vary fastest, so that a short budget reaches every operation before it repeats one.
const SUBJECTS: [&str; 3] = ["Parameter", "Call", "Input"];
/// A shard has only its own items of these.
const OF_OPERATIONS: [&str; 3] = ["Parameter", "Call", "Field"];
/// Every shard runs so few cases of another relation, since only one may have the calls that they need.
const FEW: usize = 16;

/// The items of each data function, made once.
#[derive(Default)]
pub(crate) struct Lists(HashMap<String, Rc<[Value]>>);

impl Lists {
    fn get(&mut self, world: &World, name: &str) -> Rc<[Value]> {
        let owners = [
            vocabulary::data,
            primitives::inject::data,
            primitives::session::data,
            published::data,
        ];
        let items = || owners.iter().find_map(|data| data(world, name)).unwrap_or_default().into();
        self.0.entry(name.to_owned()).or_insert_with(items).clone()
    }
}

struct Dimension {
    name: Rc<str>,
    items: Rc<[Value]>,
    /// How many of them one case reads.
    reads: usize,
    /// For each order, how far the second item is from the one after the first.
    offsets: Vec<usize>,
}

/// The cases of one relation: every combination of the views of its data functions.
pub(crate) struct Cases(Vec<Dimension>);

impl Cases {
    pub fn of(entry: &Entry, world: &World, lists: &mut Lists, seed: u64) -> Self {
        let dimension = |data: &shakedown_smrl::DataUse| {
            let items = lists.get(world, &data.name);
            let mut offsets: Vec<usize> =
                (1..items.len().saturating_sub(1)).filter(|_| data.items > 1).collect();
            offsets.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            offsets.insert(0, 0);
            offsets.truncate(ORDERS);
            Dimension {
                name: data.name.as_str().into(),
                items,
                reads: data.items.clamp(1, 64),
                offsets,
            }
        };
        let mut dimensions: Vec<Dimension> = entry.relation.data.iter().map(dimension).collect();
        dimensions.sort_by_key(|own| {
            SUBJECTS.iter().position(|name| **name == *own.name).unwrap_or(SUBJECTS.len())
        });
        Self(dimensions)
    }

    pub fn len(&self) -> usize {
        self.0
            .iter()
            .fold(1, |count, own| count.saturating_mul(own.items.len() * own.offsets.len()))
    }

    /// A data function that has no items, so that there is no case.
    pub fn empty_function(&self) -> Option<&str> {
        self.0.iter().find(|own| own.items.is_empty()).map(|own| &*own.name)
    }

    /// The numbers of the cases that fall to a shard.
    fn numbers(&self, shard: Option<Shard>) -> StepBy<Range<usize>> {
        let is_split = self.0.iter().any(|own| OF_OPERATIONS.contains(&&*own.name));
        match shard.filter(|_| !is_split && self.len() > FEW) {
            Some(Shard { index, count }) => {
                (index as usize - 1..self.len()).step_by(count as usize)
            }
            None => (0..self.len()).step_by(1),
        }
    }

    /// The same for a case in another run, where the calls may come in another order.
    fn key(&self, relation: &str, number: usize, case: &Case) -> u64 {
        let of_call = case.call().zip(self.0.first()).map(|(call, subjects)| {
            let (step, slot) = (call.step(), case.parameter().map(|own| &own.slot));
            let shape = step.request().map(|request| request.slots());
            let rest = number / subjects.items.len();
            format!("{} {:?} {shape:?} {slot:?} {rest}", call.operation(), step.user)
        });
        work::key(&format!("{relation} {}", of_call.unwrap_or_else(|| number.to_string())))
    }

    fn get(&self, mut number: usize) -> Views {
        let mut digit = |base: usize| {
            let digit = number % base;
            number /= base;
            digit
        };
        let firsts: Vec<usize> = self.0.iter().map(|own| digit(own.items.len())).collect();
        let view = |(own, first): (&Dimension, usize)| {
            let (count, offset) = (own.items.len(), own.offsets[digit(own.offsets.len())]);
            let later =
                (0..own.reads - 1).map(|nth| first + 1 + (offset + nth) % (count - 1).max(1));
            let items =
                [first].into_iter().chain(later).map(|index| own.items[index % count].clone());
            (own.name.clone(), items.collect())
        };
        self.0.iter().zip(firsts).map(view).collect()
    }
}

pub(crate) struct Case {
    /// The index of its relation among those that are scheduled.
    pub relation: usize,
    pub views: Views,
    pub footprint: Footprint,
    pub key: u64,
}

impl Case {
    fn first<T: crate::host::Thing>(views: &Views) -> Option<&T> {
        views.iter().find_map(|(_, items)| thing(items.first()?))
    }

    pub fn parameter(&self) -> Option<&Parameter> {
        Self::first(&self.views)
    }

    /// The call that it varies.
    pub fn call(&self) -> Option<&Call> {
        self.parameter().map(|own| &*own.call).or_else(|| Self::first(&self.views))
    }
}

struct Queue {
    name: String,
    cases: Cases,
    /// The numbers of those that are left.
    numbers: StepBy<Range<usize>>,
    next: Option<Case>,
    /// What it has spent, in requests times its weight.
    spent: u64,
    weight: u64,
    writes: bool,
    alone: bool,
}

#[derive(Default)]
pub(crate) struct Schedule {
    work: Work,
    queues: Vec<Queue>,
    /// Each running case's ticket and footprint.
    running: Vec<(usize, Footprint)>,
    tickets: usize,
}

impl Schedule {
    pub fn new(work: Work) -> Self {
        Self { work, ..Self::default() }
    }

    pub fn add(&mut self, entry: &Entry, cases: Cases) {
        let rank = entry.relation.integers("rank").first().map_or(2, |rank| *rank as u32);
        let needs = entry.relation.texts("needs");
        let alone = entry.has("alone")
            || needs.iter().any(|need| ["app.logs", "app.clock", "app.reset"].contains(need));
        let weight = 3u64.pow(rank - 1);
        self.queues.push(Queue {
            name: entry.name().to_owned(),
            numbers: cases.numbers(self.work.shard),
            cases,
            next: None,
            spent: weight,
            weight,
            writes: entry.has("writes"),
            alone,
        });
        self.advance(self.queues.len() - 1);
    }

    /// Gives a relation's waiting case, and lets the next one wait.
    fn advance(&mut self, relation: usize) -> Option<Case> {
        let queue = &mut self.queues[relation];
        let next = queue.numbers.find_map(|number| {
            let footprint = Footprint { family: None, writes: true, alone: queue.alone };
            let mut case = Case { relation, views: queue.cases.get(number), footprint, key: 0 };
            case.key = queue.cases.key(&queue.name, number, &case);
            if let Some(call) = case.call() {
                case.footprint = Footprint {
                    family: Some(Family::of(call)),
                    writes: queue.writes || call.writes(),
                    alone: queue.alone,
                };
            }
            Some(case).filter(|case| !self.work.tried.contains(&case.key))
        });
        std::mem::replace(&mut queue.next, next)
    }

    /// A case that may start now, with the ticket for [`Self::finish`].
    pub fn start(&mut self) -> Option<(usize, Case)> {
        let mut waiting: Vec<_> = self
            .queues
            .iter()
            .filter_map(|queue| Some((queue.spent, queue.next.as_ref()?)))
            .collect();
        waiting.sort_by_key(|(spent, _)| *spent);
        let is_free =
            |case: &Case| self.running.iter().all(|(_, other)| !case.footprint.disturbs(other));
        // One that waits for the whole app would wait for ever if others could pass it.
        let holds_up = |case: &Case| case.footprint.alone || case.footprint.family.is_none();
        let (_, case) = waiting.into_iter().find(|(_, case)| is_free(case) || holds_up(case))?;
        let relation = is_free(case).then_some(case.relation)?;
        let case = self.advance(relation)?;
        self.queues[relation].spent += self.queues[relation].weight;
        self.tickets += 1;
        self.running.push((self.tickets, case.footprint.clone()));
        Some((self.tickets, case))
    }

    /// A case that sent nothing costs nothing, so a relation that seldom applies soon gets to where it does.
    pub fn finish(&mut self, ticket: usize, relation: usize, requests: u64) {
        self.running.retain(|(own, _)| *own != ticket);
        let queue = &mut self.queues[relation];
        queue.spent = queue.spent + queue.weight * requests - queue.weight;
    }

    pub fn untried(&self, relation: usize) -> usize {
        let queue = &self.queues[relation];
        queue.numbers.len() + usize::from(queue.next.is_some())
    }
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Request, Scenario, Step};
    use shakedown_smrl::Source;

    use super::*;
    use crate::Catalogue;

    /// The relations `first`, of rank 1, and `second`, over these operations.
    fn schedule(operations: &[(&str, &str)]) -> Schedule {
        let text = "package p { @rank(1) MR first {{ TRUE(Call().isSafe) }} MR second {{ TRUE(Call().isSafe) }} }";
        let catalogue = Catalogue::load([Source::new("own.smrl", text)]).unwrap();
        let call = |(method, path): &(&str, &str)| {
            Call::of(Scenario::of(vec![Step::send(Request::new(*method, *path), None)]))
        };
        let world = World { calls: operations.iter().map(call).collect(), ..World::default() };
        let mut schedule = Schedule::default();
        for entry in catalogue.entries().iter().filter(|own| !own.relation.builtin) {
            schedule.add(entry, Cases::of(entry, &world, &mut Lists::default(), 1));
        }
        schedule
    }

    #[test]
    fn a_rank_gets_three_times_the_requests_of_the_next() {
        let (mut schedule, mut turns) = (schedule(&[("GET", "/a"); 40]), [0; 2]);
        for _ in 0..40 {
            let (ticket, case) = schedule.start().unwrap();
            turns[case.relation] += 1;
            schedule.finish(ticket, case.relation, 2);
        }
        assert_eq!(turns, [30, 10]);
        assert_eq!(schedule.untried(1), 30);
    }

    #[test]
    fn a_write_has_its_resource_to_itself() {
        let mut schedule =
            schedule(&[("POST", "/notes"), ("GET", "/orders"), ("GET", "/notes/{id}")]);
        let started: Vec<_> = std::iter::from_fn(|| schedule.start()).collect();
        let operations: Vec<_> =
            started.iter().map(|(_, case)| case.call().unwrap().operation()).collect();
        assert_eq!(operations, ["POST /notes", "GET /orders"]);
        schedule.finish(started[0].0, 0, 1);
        assert!(schedule.start().is_some());
    }
}
