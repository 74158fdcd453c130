//! Tells the objects that the app came with from those that the crawl created, whose ids a replay must read anew.

use std::collections::HashSet;

use shakedown_model::text::words;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Binding, Extract, Request, Slot, Source, Step, StepTrace, Trace, pointer};

use crate::hash;
use crate::locate::between;
use crate::trail::{Job, from_page};
use crate::words::{is_keyword, is_made_up, is_token, listed};

pub(crate) struct Id {
    pub slot: Slot,
    value: String,
    /// The value, with the part of the path or the name that says what it identifies.
    key: u64,
}

/// The values in a request that name an object.
pub(crate) fn ids(request: &Request) -> Vec<Id> {
    let mut ids = Vec::new();
    let mut before = "";
    for piece in wire::pieces(&request.path) {
        match piece {
            Piece::Literal(text) => before = text,
            Piece::Variable(name) => {
                let slot = Slot::Path(name.into());
                let value = request.get(&slot).as_ref().map(pointer::plain).unwrap_or_default();
                ids.push(Id { key: hash(&(before, &value)), slot, value });
            }
        }
    }
    for slot in
        request.slots().into_iter().filter(|slot| matches!(slot, Slot::Query(_) | Slot::Field(_)))
    {
        let (name, value) =
            (slot.name(), request.get(&slot).as_ref().map(pointer::plain).unwrap_or_default());
        let by_name =
            words(&name).last().is_some_and(|last| listed("id pk uuid delete remove edit", last));
        // A sample is all one letter; any other made-up name came from a page.
        let is_ours = is_made_up(&value) && !value.contains("aaaaaaa");
        if !is_token(&name) && !value.is_empty() && (is_ours || (by_name && !is_keyword(&value))) {
            ids.push(Id { key: hash(&(&request.path, name, &value)), slot, value });
        }
    }
    ids
}

/// Whose objects a request is about, from the best known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// It names none, or only those that were there before the first write.
    Seeded,
    /// The path to this page has created it.
    Own,
    /// It shows for the first time, with no sign of who made it.
    Unknown,
    /// Another path has left it behind.
    Litter,
}

/// The answer on which an id was found.
pub(crate) struct Found<'a> {
    pub job: &'a Job,
    pub ran: &'a StepTrace,
    pub html: &'a str,
    /// The page shows a made-up name.
    pub marked: bool,
}

#[derive(Default)]
pub(crate) struct Objects {
    seeded: HashSet<u64>,
    seeded_values: HashSet<String>,
    later: HashSet<u64>,
}

impl Objects {
    pub fn note(&mut self, request: &Request, seeded: bool) {
        for id in ids(request) {
            if seeded {
                self.seeded.insert(id.key);
                self.seeded_values.insert(id.value);
            } else {
                self.later.insert(id.key);
            }
        }
    }

    fn unseeded(&self, request: &Request) -> Vec<Id> {
        let mut ids = ids(request);
        ids.retain(|id| !self.seeded.contains(&id.key));
        ids
    }

    /// `marked` says that the link's row shows a made-up name.
    pub fn origin(&self, step: &Step, marked: bool, found: &Found<'_>) -> Origin {
        let of_id = |id: Id| match () {
            () if found.carried(&id).is_some() && found.job.own => Origin::Own,
            () if found.carried(&id).is_some() => Origin::Unknown,
            () if found.was_sent(&id) => Origin::Seeded,
            () if found.redirected(&id).is_some() && found.marked => Origin::Own,
            () if found.redirected(&id).is_some() => Origin::Unknown,
            () if self.later.contains(&id.key) => Origin::Litter,
            () if marked || is_made_up(&id.value) => Origin::Own,
            () if step.bindings.iter().any(|binding| binding.into == id.slot) => Origin::Seeded,
            () => Origin::Unknown,
        };
        let ids = step.request().map(|request| self.unseeded(request)).unwrap_or_default();
        ids.into_iter().map(of_id).max().unwrap_or(Origin::Seeded)
    }

    /// Has the step read its new ids from its page. False if one of them cannot be told from its neighbours.
    pub fn bind(&self, step: &mut Step, found: &Found<'_>) -> bool {
        let mut all = true;
        let new = step.request().map(|request| self.unseeded(request)).unwrap_or_default();
        let in_path = Vec::from_iter(new.iter().filter(|id| matches!(id.slot, Slot::Path(_))));
        for id in &new {
            if step.bindings.iter().any(|binding| binding.into == id.slot) {
                continue;
            }
            let twins = Vec::from_iter(in_path.iter().filter(|own| own.value == id.value));
            if let [_, .., last] = twins[..] {
                let source = found.source_of_twin(id, id.slot == last.slot);
                all &= source.is_some();
                step.bindings.extend(source.map(|source| Binding::new(id.slot.clone(), source)));
                continue;
            }
            let in_page =
                || between(found.html, &id.value, &|word| self.seeded_values.contains(word));
            let sent = found.carried(id).map(|slot| Source::Sent { step: 1, slot });
            match sent.or_else(|| found.redirected(id).or_else(in_page).map(from_page)) {
                _ if found.carried(id).is_none() && found.was_sent(id) => {}
                Some(source) => step.bindings.push(Binding::new(id.slot.clone(), source)),
                None => all = false,
            }
        }
        all
    }

    /// Whether a step that was made for a new object is about to be sent to one that the app came with.
    pub fn strays(&self, step: &Step, trace: &Trace) -> bool {
        let is_by_place = |binding: &&Binding| {
            matches!(binding.from, Source::Answer { take: Extract::Between { .. }, .. })
        };
        step.bindings.iter().filter(is_by_place).any(|binding| {
            let (Some(mut request), Some(value)) =
                (step.request().cloned(), trace.read(&binding.from))
            else {
                return false;
            };
            request.set(&binding.into, value);
            ids(&request).iter().any(|id| id.slot == binding.into && self.seeded.contains(&id.key))
        })
    }
}

impl Found<'_> {
    /// The bound slot in which the page's own request had the id.
    fn carried(&self, id: &Id) -> Option<Slot> {
        let request = self.ran.request.as_ref()?;
        let mut bound = self.job.step.bindings.iter().filter(|binding| {
            !matches!(binding.from, Source::Answer { take: Extract::HtmlField(_), .. })
                || self.job.own
        });
        let has_id =
            |binding: &&Binding| request.get(&binding.into).is_some_and(|own| own == *id.value);
        bound.find(has_id).map(|binding| binding.into.clone())
    }

    /// An object and its part may have the same number by chance, and then the value says nothing.
    fn source_of_twin(&self, id: &Id, is_innermost: bool) -> Option<Source> {
        let same = self.ran.request.iter().flat_map(ids).find(|own| own.key == id.key);
        let sent = same.map(|own| Source::Sent { step: 1, slot: own.slot });
        sent.or_else(|| self.redirected(id).filter(|_| is_innermost).map(from_page))
    }

    fn was_sent(&self, id: &Id) -> bool {
        self.ran.request.iter().flat_map(ids).any(|own| own.value == id.value)
    }

    fn redirected(&self, id: &Id) -> Option<Extract> {
        let mut takes =
            [Extract::LocationId, Extract::LocationSegment(1), Extract::LocationSegment(2)]
                .into_iter();
        takes.find(|take| self.ran.extract(take).is_some_and(|own| own == *id.value))
    }
}
