//! New tests, and changes to the structure of old ones: create, use, link, delete, use again.

use crate::build::{Builder, Fill, LONGEST};
use crate::chance::Chance;
use crate::genome::{Call, Origin, Test, Who};
use crate::vary::choices;
use shakedown_runner::Hazard;

/// The most operations that share one set-up.
const BATCH: usize = 6;

/// The tests that every operation gets before the search proper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// Only what is required.
    Minimal,
    /// Again with what is known by now, if it has not succeeded.
    Retry,
    /// The document's examples, every optional value, each user and nobody; for a DELETE, a read after it.
    Survey,
    /// The values that are listed for its fields. They break less code than the survey's, so on a slow app they wait.
    Choices,
    /// A read of an item after each thing that it refers to has been deleted, and of a new item after its own
    /// deletion: the survey's may be of seed data, which can be deleted only once. A POST, sent twice.
    Aftermath,
}

impl Builder<'_> {
    /// Every operation in each opening, those that make things before those that need them. Operations on the
    /// same resource form a batch, which shares one set-up.
    pub fn openings(&self) -> Vec<(Opening, Vec<usize>)> {
        let surface = self.surface;
        let resource = |op: usize| {
            let shares = surface.method(op) != "DELETE" && surface.ops[op].hazard == Hazard::None;
            surface.ops[op].variables.last().filter(|_| shares).map(|variable| &variable.prefix)
        };
        let mut ops: Vec<usize> = surface.enabled().collect();
        ops.sort_by_key(|op| {
            let own = &surface.ops[*op];
            let rank = ["POST", "PUT", "GET", "PATCH"]
                .iter()
                .position(|method| *method == surface.method(*op))
                .unwrap_or(4);
            let references =
                own.names.iter().filter(|name| name.to_lowercase().ends_with("id")).count();
            let place = (
                surface.is_sweeping(*op),
                own.variables.len(),
                resource(*op).is_none(),
                resource(*op),
            );
            (place, rank, own.route.matches('/').count(), references)
        });
        let families =
            ops.chunk_by(|one, next| resource(*one).is_some() && resource(*one) == resource(*next));
        let batches: Vec<&[usize]> = families.flat_map(|family| family.chunks(BATCH)).collect();
        let order =
            [Opening::Minimal, Opening::Retry, Opening::Retry, Opening::Survey, Opening::Choices];
        let batched = order
            .into_iter()
            .flat_map(|opening| batches.iter().map(move |batch| (opening, batch.to_vec())));
        let aftermaths = ops.iter().map(|op| (Opening::Aftermath, vec![*op]));
        // A long set-up often fails by chance, and nothing else in the search builds these tests as surely.
        let reads = aftermaths.clone().filter(|(_, ops)| surface.method(ops[0]) == "GET");
        let mut openings = Vec::from_iter(batched.chain(aftermaths).chain(reads));
        for (opening, ops) in &mut openings {
            let is_first_try = matches!(opening, Opening::Minimal | Opening::Retry);
            ops.retain(|op| is_first_try || surface.ops[*op].is_own);
        }
        openings
    }

    /// Appends an operation's part of an opening. For a survey, gives the call from which to make mutants.
    pub fn opening(&mut self, test: &mut Test, opening: Opening, op: usize) -> Option<Call> {
        let wish = test.calls.last().map(|call| call.who).filter(|who| matches!(who, Who::User(_)));
        let who = match wish {
            Some(wish) => self.user_for(op, wish),
            None => self.choose_user(op),
        };
        match opening {
            Opening::Survey => return self.survey(test, op, who),
            Opening::Choices => self.listed_values(test, op, who),
            Opening::Aftermath => self.aftermath(test, op, who),
            Opening::Retry if self.experience[op].has_succeeded() => {}
            Opening::Minimal | Opening::Retry => {
                let shows_examples = opening == Opening::Retry && self.rng.chance(0.4);
                let fill = if shows_examples { Fill::EXAMPLE } else { Fill::MINIMAL };
                let call = self.new_call(op, who, fill);
                self.push(test, call);
            }
        }
        None
    }

    fn listed_values(&mut self, test: &mut Test, op: usize, who: Who) {
        if self.surface.method(op) == "DELETE" || !self.experience[op].has_succeeded() {
            return;
        }
        let before = test.calls.len();
        let last = self.push_likely(test, op, who, true);
        let mutants = choices(self, &test.calls[last]);
        // Without mutants, their set-up is of no use either.
        test.calls.truncate(if mutants.is_empty() { before } else { last });
        test.guest.take_if(|guest| guest.call >= test.calls.len());
        test.calls.extend(mutants);
    }

    fn aftermath(&mut self, test: &mut Test, op: usize, who: Who) {
        test.makes_its_own = true;
        let own = &self.surface.ops[op];
        match (self.surface.method(op), own.item()) {
            ("DELETE", Some(_)) => self.delete_own(test, op, who),
            ("GET", Some(_)) => self.read_orphan(test, op, who),
            ("POST", _) if own.hazard == Hazard::None && self.experience[op].has_succeeded() => {
                self.push_likely(test, op, who, true);
                self.repeat(test);
            }
            _ => {}
        }
        test.batch = false;
    }

    fn delete_own(&mut self, test: &mut Test, op: usize, who: Who) {
        let mut call = self.new_call(op, who, Fill::MINIMAL);
        let Some(item) = self.surface.ops[op].item() else { return };
        let Some(edge) = self.resources.maker(&item.prefix) else { return };
        // `push` keeps only the edge of a tie to another call, and appends that call.
        call.tie(item.spot(), Origin::Sent(0, item.spot()), Some(edge));
        self.push(test, call);
        self.read_again(test);
    }

    fn read_orphan(&mut self, test: &mut Test, op: usize, who: Who) {
        let read = self.push_likely(test, op, who, true);
        let again = Call { honest: false, exemplar: None, ..test.calls[read].clone() };
        let maker = again.ties.iter().filter_map(|tie| tie.origin.call()).max();
        let referred: Vec<usize> = maker
            .iter()
            .flat_map(|maker| &test.calls[*maker].ties)
            .filter_map(|tie| tie.origin.call())
            .collect();
        for index in (0..read).rev().filter(|index| referred.contains(index)) {
            if let Some((deleter, _)) = self.resources.deleter(self.surface, test.calls[index].op) {
                let who = self.user_for(deleter, test.calls[index].who);
                self.push_trusting(test, deleter, who, true);
                test.calls.push(again.clone());
            }
        }
        if test.calls.len() == read + 1 {
            *test = Test::default();
        }
    }

    fn survey(&mut self, test: &mut Test, op: usize, who: Who) -> Option<Call> {
        let (surface, operation) = (self.surface, self.surface.operation(op));
        let last = self.push_likely(test, op, who, true);
        let base = test.calls[last].clone();
        let mut others: Vec<Who> = Vec::new();
        if surface.ops[op].hazard == Hazard::None {
            others.extend(
                (0..surface.access.users.len())
                    .map(Who::User)
                    .chain([Who::Anonymous])
                    .filter(|other| *other != who),
            );
        }
        let as_others = others.into_iter().map(|who| Call { who, exemplar: None, ..base.clone() });
        if operation.method == "DELETE" {
            // The others go first, while there is still something to delete.
            test.calls.splice(last..last, as_others);
            self.read_again(test);
        } else {
            // An exemplar has shown what it does already.
            test.calls.truncate(last + usize::from(base.exemplar.is_none()));
            test.calls.extend(as_others);
        }
        let media = operation.body.iter().flat_map(|body| &body.content);
        let mut examples = operation
            .parameters
            .iter()
            .map(|parameter| &parameter.examples)
            .chain(media.map(|media| &media.examples));
        if examples.any(|examples| !examples.is_empty()) {
            let call = self.new_call(op, who, Fill::EXAMPLE);
            // As the document gives it, the example may name a resource that the app really has.
            if surface.is_safe(op) {
                test.calls.push(Call { borrowed: true, ..call.clone() });
            }
            self.push(test, call);
        }
        if surface.places(&base).iter().any(|place| !place.present) {
            let call = self.new_call(op, who, Fill::FULL);
            self.push(test, call);
        }
        Some(base).filter(|_| operation.method != "DELETE" && self.experience[op].has_succeeded())
    }

    /// A new call of an operation after its set-up.
    pub fn sample(&mut self, op: usize) -> Test {
        let mut test = Test::default();
        let who = self.choose_user(op);
        let fill = Fill::random(&mut self.rng);
        let call = self.new_call(op, who, fill);
        self.push(&mut test, call);
        if self.rng.chance(0.5) {
            self.follow_link_constants(&mut test);
        }
        test
    }

    /// One change to the calls of a test. False if none applies.
    pub fn restructure(&mut self, test: &mut Test) -> bool {
        match self.rng.below(10) {
            0..=3 => (0..=self.rng.below(3)).filter(|_| self.use_something(test)).count() > 0,
            4..=6 => self.delete_and_use(test),
            7 => self.repeat(test),
            8 => self.insert_before_last(test),
            _ => {
                let (dropped, before) = (self.rng.below(test.calls.len() - 1), test.calls.len());
                *test = test.keep(|index| index != dropped || index + 1 == before);
                test.calls.len() < before
            }
        }
    }

    /// Appends a call that uses or shows what one of the test's calls made, mostly the last.
    pub fn use_something(&mut self, test: &mut Test) -> bool {
        let (surface, length) = (self.surface, test.calls.len());
        let from = if self.rng.chance(0.5) { length - 1 } else { self.rng.below(length) };
        let (op, wish) = (test.calls[from].op, test.calls[from].who);
        let route = &surface.ops[op].route;
        let readers = surface.enabled().filter(|other| {
            surface.method(*other) == "GET"
                && route.starts_with(&surface.ops[*other].route)
                && !surface.ops[*other].route.is_empty()
        });
        let mut options: Vec<(usize, f64)> = self.resources.consumers(op).collect();
        options.extend(readers.map(|reader| (reader, 0.7)));
        let Some(next) = self.rng.weighted(options).filter(|_| length < LONGEST) else {
            return false;
        };
        let who = self.user_for(next, wish);
        let plain = self.rng.chance(0.5);
        self.push_trusting(test, next, who, plain);
        true
    }

    /// Like `push_likely`, but what the test made is used even if it was made with an odd value.
    fn push_trusting(&mut self, test: &mut Test, op: usize, who: Who, plain: bool) {
        let honesty: Vec<bool> =
            test.calls.iter_mut().map(|call| std::mem::replace(&mut call.honest, true)).collect();
        let last = self.push_likely(test, op, who, plain);
        test.calls.iter_mut().zip(honesty).for_each(|(call, honest)| call.honest = honest);
        // Whatever the test did before may be why it fails, so its exemplar is not to blame.
        test.calls[last].exemplar = None;
        test.calls[last].honest = false;
    }

    /// Deletes one of the things that the test made, then reads it and uses the others.
    fn delete_and_use(&mut self, test: &mut Test) -> bool {
        let surface = self.surface;
        let deletable = test.calls.iter().filter_map(|call| {
            Some(((self.resources.deleter(surface, call.op)?.0, call.who), 1.0))
        });
        let Some((deleter, wish)) = self.rng.weighted(deletable) else { return false };
        let (made, who) = (test.calls.len(), self.user_for(deleter, wish));
        self.push_trusting(test, deleter, who, true);
        if self.rng.chance(0.3) {
            self.read_again(test);
        }
        for _ in 0..=self.rng.below(3) {
            let from = &test.calls[made - 1 - self.rng.below(made).min(self.rng.below(made))];
            let wish = from.who;
            let options: Vec<(usize, f64)> = self
                .resources
                .consumers(from.op)
                .map(|(op, weight)| (op, if surface.is_safe(op) { 2.0 * weight } else { weight }))
                .collect();
            if let Some(next) = self.rng.weighted(options) {
                let who = self.user_for(next, wish);
                self.push_trusting(test, next, who, true);
            }
        }
        true
    }

    /// Appends a GET on the path of the last call.
    fn read_again(&mut self, test: &mut Test) {
        let surface = self.surface;
        let Some(last) = test.calls.last().cloned() else { return };
        let same_path = |op: &usize| {
            surface.method(*op) == "GET" && surface.ops[*op].route == surface.ops[last.op].route
        };
        let Some(op) = surface.enabled().find(same_path) else { return };
        let mut read = self.new_call(op, last.who, Fill::MINIMAL);
        read.honest = false;
        for (ours, theirs) in surface.ops[op].variables.iter().zip(&surface.ops[last.op].variables)
        {
            let [ours, theirs] = [ours, theirs].map(|variable| variable.spot());
            let origin = last
                .tie_at(&theirs)
                .map(|tie| tie.origin.clone())
                .filter(|origin| origin.call().is_some());
            if let Some(placeholder) = last.get(&theirs) {
                read.set(&ours, placeholder.clone());
            }
            read.tie(ours, origin.unwrap_or(Origin::Sent(test.calls.len() - 1, theirs)), None);
        }
        test.calls.push(read);
    }

    /// Sends the last call twice with the very same values.
    fn repeat(&mut self, test: &mut Test) -> bool {
        let last = test.calls.len() - 1;
        let mut again =
            Call { honest: false, exemplar: None, change: None, ..test.calls[last].clone() };
        for tie in again.ties.iter_mut().filter(|tie| tie.origin.is_new()) {
            tie.origin = Origin::Sent(last, tie.spot.clone());
        }
        let writes = !self.surface.is_safe(again.op);
        test.calls.extend(writes.then_some(again));
        writes
    }

    /// Puts another use of the set-up before the last call, which may move a resource into the state that it needs.
    pub fn insert_before_last(&mut self, test: &mut Test) -> bool {
        let Some(last) = test.calls.pop() else { return false };
        let inserted = !test.calls.is_empty() && self.use_something(test);
        test.calls.push(Call { exemplar: None, change: None, ..last });
        inserted
    }
}
