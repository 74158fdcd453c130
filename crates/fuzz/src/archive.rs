//! MIO's archive: a small population for each open target, and the shortest test for each covered one.

use std::rc::Rc;

use foldhash::HashMap;
use shakedown_schema::Rng;

use crate::chance::Chance;
use crate::genome::Test;
use crate::targets::{Kind, Target};

/// The targets that have a gradient. Neither is ever given up, since an operation can have several faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Success,
    Fault,
}

/// A goal's turn at the budget.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub op: usize,
    pub goal: Goal,
    advance: f64,
}

struct Member {
    test: Rc<Test>,
    score: f64,
}

#[derive(Default)]
struct Population {
    /// The best first.
    members: Vec<Member>,
    /// What has been spent on it, less a refund for each improvement. The least goes next.
    spent: f64,
    /// What its last test cost.
    last_cost: f64,
}

#[derive(Default)]
struct Shelf {
    /// By [`Goal`].
    goals: [Population; 2],
    holders: Vec<Rc<Test>>,
    index: HashMap<Target, usize>,
    counts: [u16; Kind::COUNT],
    succeeded: bool,
    faults: u32,
    /// The operation's share of the budget; 0 if it is not under test.
    room: f64,
}

pub struct Archive(Vec<Shelf>);

impl Archive {
    pub fn new(rooms: impl Iterator<Item = f64>) -> Self {
        Self(rooms.map(|room| Shelf { room, ..Shelf::default() }).collect())
    }

    /// Feedback-directed choice: the open goal that has cost the least since it last improved.
    pub fn choose(&mut self) -> Option<Turn> {
        let shelves = self.0.iter().enumerate().filter(|(_, shelf)| shelf.room > 0.0);
        let open = shelves.flat_map(|(op, shelf)| {
            let goals = [(!shelf.succeeded).then_some(Goal::Success), Some(Goal::Fault)];
            goals
                .into_iter()
                .flatten()
                .map(move |goal| (op, goal, shelf.goals[goal as usize].spent))
        });
        let (op, goal, _) = open.min_by(|a, b| a.2.total_cmp(&b.2))?;
        // Charged at once, so that tests in flight do not all go to the same goal.
        let advance = self.0[op].goals[goal as usize].last_cost.max(2.0);
        self.charge(op, goal, advance);
        Some(Turn { op, goal, advance })
    }

    /// Charges what a turn really cost.
    pub fn settle(&mut self, turn: Turn, cost: f64) {
        self.0[turn.op].goals[turn.goal as usize].last_cost = cost;
        self.charge(turn.op, turn.goal, cost + 1.0 - turn.advance);
    }

    pub fn charge(&mut self, op: usize, goal: Goal, cost: f64) {
        let shelf = &mut self.0[op];
        let share = match goal {
            Goal::Success => shelf.room.clamp(0.3, 2.0),
            Goal::Fault if !shelf.succeeded => shelf.room * 0.3,
            Goal::Fault => shelf.room / f64::from(1 + shelf.faults.min(1)),
        };
        shelf.goals[goal as usize].spent += cost / share.max(0.001);
    }

    /// A test to mutate for a goal: from its population, or for a fault also one that holds any target of the operation.
    pub fn parent(&self, op: usize, goal: Goal, rng: &mut Rng) -> Option<&Rc<Test>> {
        let shelf = &self.0[op];
        let members = &shelf.goals[goal as usize].members;
        if goal == Goal::Fault && rng.chance(0.6) {
            // The later a target was covered, the harder it was to reach.
            let index = rng.below(shelf.holders.len()).max(rng.below(shelf.holders.len()));
            return shelf.holders.get(index);
        }
        rng.pick(members).map(|member| &member.test)
    }

    /// Offers a test to a goal's population of at most `size`. `test` is called only if it gets in.
    pub fn offer(
        &mut self,
        op: usize,
        goal: Goal,
        score: f64,
        size: usize,
        test: &mut impl FnMut() -> Rc<Test>,
    ) {
        let shelf = &mut self.0[op];
        if score >= 1.0 {
            // A covering test is kept with its targets; mutating a crash mostly finds the same crash.
            shelf.succeeded |= goal == Goal::Success;
            return;
        }
        let population = &mut shelf.goals[goal as usize];
        population.members.truncate(size.max(1));
        let full = population.members.len() >= size;
        if (shelf.succeeded && goal == Goal::Success)
            || (full && population.members.last().is_some_and(|worst| score < worst.score))
        {
            return;
        }
        if population.members.first().is_some_and(|best| score > best.score) {
            population.spent *= 0.7;
        }
        let test = test();
        let ahead =
            |member: &Member| (member.score, test.calls.len()) > (score, member.test.calls.len());
        population
            .members
            .insert(population.members.partition_point(ahead), Member { test, score });
        population.members.truncate(size.max(1));
    }

    /// Records covered targets. Only a test that is worth mutating, `fertile`, is kept for them. Returns how many are new.
    pub fn cover(
        &mut self,
        op: usize,
        targets: &[Target],
        fertile: bool,
        length: usize,
        test: &mut impl FnMut() -> Rc<Test>,
    ) -> usize {
        let shelf = &mut self.0[op];
        let mut new = 0;
        let mut kept: Option<usize> = None;
        for target in targets {
            let count = &mut shelf.counts[target.0 as usize];
            match shelf.index.get(target) {
                // A sequence is covered by the calls before the last, which a shorter test may lack.
                Some(holder)
                    if fertile
                        && target.0 == Kind::Status
                        && shelf
                            .holders
                            .get(*holder)
                            .is_some_and(|old| length < old.calls.len()) =>
                {
                    shelf.holders.push(test());
                    shelf.index.insert(*target, shelf.holders.len() - 1);
                }
                None if *count < target.0.limit() => {
                    *count += 1;
                    new += 1;
                    if fertile && kept.is_none() {
                        shelf.holders.push(test());
                        kept = Some(shelf.holders.len() - 1);
                    }
                    shelf.index.insert(*target, kept.unwrap_or(usize::MAX));
                }
                _ => {}
            }
        }
        if new > 0 {
            let goal = if shelf.succeeded { Goal::Fault } else { Goal::Success };
            let spent = &mut shelf.goals[goal as usize].spent;
            *spent = (*spent - 0.7 / shelf.room.max(1.0)).max(0.0);
        }
        new
    }

    pub fn record_fault(&mut self, op: usize) {
        self.0[op].faults += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::{Call, Who};
    use rand::SeedableRng;

    fn test(length: usize) -> Rc<Test> {
        Rc::new(Test {
            calls: vec![Call::new(0, Who::Anonymous, vec![], None); length],
            ..Test::default()
        })
    }

    #[test]
    fn a_population_keeps_the_nearest_and_then_the_shortest() {
        let mut archive = Archive::new([1.0].into_iter());
        for (score, length) in [(0.1, 1), (0.4, 5), (0.4, 3), (0.4, 4), (0.2, 1)] {
            archive.offer(0, Goal::Success, score, 1, &mut || test(length));
        }
        assert_eq!(
            archive.parent(0, Goal::Success, &mut Rng::seed_from_u64(0)).unwrap().calls.len(),
            3
        );
    }

    #[test]
    fn the_budget_goes_by_room_and_a_success_closes_its_goal() {
        let mut archive = Archive::new([1.0, 3.0, 0.0].into_iter());
        (0..2).for_each(|op| archive.offer(op, Goal::Success, 1.0, 1, &mut || test(1)));
        let mut picks = [0; 3];
        for _ in 0..400 {
            let Turn { op, goal, .. } = archive.choose().unwrap();
            assert_eq!(goal, Goal::Fault);
            picks[op] += 1;
        }
        assert!((99..=101).contains(&picks[0]) && picks[2] == 0, "{picks:?}");
    }

    #[test]
    fn endless_novelty_is_capped() {
        let mut archive = Archive::new([1.0].into_iter());
        let new: usize = (0..1000)
            .map(|hash| archive.cover(0, &[(Kind::Message, hash)], true, 1, &mut || test(1)))
            .sum();
        assert_eq!(new, usize::from(Kind::Message.limit()));
    }
}
