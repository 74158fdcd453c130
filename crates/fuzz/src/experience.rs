//! What the search has learnt about one operation.

use std::collections::BTreeMap;

use foldhash::HashMap;
use shakedown_model::Scenario;
use shakedown_schema::Rng;

use crate::chance::{Chance, Odds};
use crate::diagnosis::Refusals;
use crate::genome::{Call, Who};
use crate::repair::Lesson;

const EXEMPLARS: usize = 6;
const LESSONS: usize = 32;

#[derive(Default)]
pub struct Experience {
    /// Calls that succeeded, the smallest first.
    exemplars: Vec<Exemplar>,
    serial: u32,
    pub lessons: Vec<Lesson>,
    users: BTreeMap<Who, Standing>,
    /// For each place, how often changing it brought something new.
    pub impact: HashMap<u64, Odds>,
    /// The shortest scenario that ended in an honest success.
    pub honest: Option<Scenario>,
    pub refusals: Refusals,
    /// It has answered 201, so its 200 means that nothing was created.
    pub says_created: bool,
    /// How often it hung or took the app down.
    pub setbacks: u32,
    pub hangs: bool,
    /// Its survey has been put on the list a second time.
    pub is_resurveyed: bool,
}

struct Exemplar {
    call: Call,
    size: usize,
    odds: Odds,
}

#[derive(Clone, Copy, Default)]
struct Standing {
    allowed: u32,
    denied: u32,
}

impl Experience {
    pub fn has_succeeded(&self) -> bool {
        self.serial > 0
    }

    pub fn succeed(&mut self, call: &Call) {
        if let Some(known) =
            self.exemplars.iter_mut().find(|known| known.call.exemplar == call.exemplar)
        {
            known.odds.record(true);
            return;
        }
        for lesson in &call.lessons {
            if !self.lessons.contains(lesson) && self.lessons.len() < LESSONS {
                self.lessons.push(lesson.clone());
            }
        }
        self.serial = self.serial.wrapping_add(1).max(1);
        // A borrowed value works on this instance only, so such a call ranks last.
        let size = call.size()
            + call.ties.iter().filter(|tie| tie.via.is_some()).count() * 3
            + usize::from(call.borrowed) * 1000;
        let call =
            Call { exemplar: Some(self.serial), change: None, lessons: Vec::new(), ..call.clone() };
        if self.exemplars.len() >= EXEMPLARS {
            self.exemplars.remove(1 + self.serial as usize % (EXEMPLARS - 1));
        }
        let place = self.exemplars.partition_point(|known| known.size <= size);
        self.exemplars.insert(place, Exemplar { call, size, odds: Odds::default() });
    }

    /// An exemplar that fails more often than it works is forgotten.
    pub fn fail(&mut self, call: &Call) {
        self.exemplars.retain_mut(|known| {
            if known.call.exemplar == call.exemplar {
                known.odds.record(false);
            }
            known.odds.rate() > 0.3
        });
    }

    /// A call that worked: mostly the smallest if `plain`, else any.
    pub fn exemplar(&self, plain: bool, rng: &mut Rng) -> Option<Call> {
        let index = if plain && rng.chance(0.85) { 0 } else { rng.below(self.exemplars.len()) };
        self.exemplars.get(index).map(|exemplar| exemplar.call.clone())
    }

    pub fn record_user(&mut self, who: Who, denied: bool) {
        let standing = self.users.entry(who).or_default();
        let count = if denied { &mut standing.denied } else { &mut standing.allowed };
        *count = count.saturating_add(1);
    }

    /// How promising it is to call the operation as someone, from 0 to 1.
    pub fn welcome(&self, who: Who) -> f64 {
        let Standing { allowed, denied } = self.users.get(&who).copied().unwrap_or_default();
        if allowed > 0 {
            1.0
        } else {
            (1.0 / f64::from(denied.saturating_add(1)).powi(3)).max(0.01)
        }
    }
}
