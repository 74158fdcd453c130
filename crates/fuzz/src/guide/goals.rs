//! MIO over the app's code: a population for each target that is reached and not covered, and whose turn it is.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use shakedown_model::sensed::{TargetId, Wish};
use shakedown_schema::Rng;

use super::number::Number;
use crate::chance::{Chance, Odds};
use crate::genome::Test;

/// How long a goal that has yet to improve is given at a stretch, in requests.
const FIRST_PATIENCE: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Code(TargetId),
    /// A valid object of some type, in some operation.
    Valid(usize, u64),
    /// A row for some query of some operation.
    Query(u64),
}

/// How near a test came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    score: f64,
    /// Between two compared numbers. A score cannot tell one huge gap from another.
    pub gap: Option<f64>,
}

#[derive(Clone)]
pub struct Member {
    /// Its last call is the one that came near.
    pub test: Rc<Test>,
    pub rank: Rank,
    pub wish: Option<Wish>,
}

#[derive(Default)]
pub struct Goal {
    /// The best first.
    pub members: Vec<Member>,
    /// Since it last improved.
    spent: f64,
    /// What its last improvement cost.
    price: Option<f64>,
    /// For each field, how often changing it moved the score.
    pub impact: HashMap<u64, Odds>,
    /// Its scores differ, so there is something to climb.
    pub has_slope: bool,
    pub improvements: u32,
}

#[derive(Default)]
pub struct Goals {
    open: IndexMap<Key, Goal>,
    current: Option<Key>,
}

impl Rank {
    pub fn new(score: f64, wish: Option<&Wish>) -> Self {
        let number = |value: &serde_json::Value| Number::of(value).filter(|_| value.is_number());
        let gap = wish.and_then(|wish| Some(number(&wish.had)?.minus(number(&wish.wanted)?)));
        Self { score, gap: gap.filter(|gap| gap.is_finite()) }
    }

    pub fn beats(self, other: Self) -> bool {
        let order = |own: Self| (own.score, -own.gap.map_or(f64::MAX, f64::abs));
        order(self) > order(other)
    }
}

impl Goal {
    /// A climb of many small steps is worth going on with, even if its last step came at once.
    fn patience(&self) -> f64 {
        self.price.map_or(FIRST_PATIENCE, |price| (2.0 * price).max(2.0 * FIRST_PATIENCE))
    }

    /// Mostly the best.
    pub fn parent(&self, rng: &mut Rng) -> Option<&Member> {
        if rng.chance(0.6) { self.members.first() } else { rng.pick(&self.members) }
    }
}

impl Goals {
    pub fn get(&mut self, key: Key) -> Option<&mut Goal> {
        self.open.get_mut(&key)
    }

    pub fn close(&mut self, key: Key) {
        self.open.swap_remove(&key);
    }

    pub fn charge(&mut self, key: Key, cost: f64) {
        self.get(key).into_iter().for_each(|goal| goal.spent += cost);
    }

    /// Feedback-directed choice: stay while the last goal may still pay; else the one that paid soonest; else the one
    /// that has cost least. Also gives what that goal has cost in vain.
    pub fn choose(&mut self) -> Option<(Key, f64)> {
        let is_hopeful = |goal: &Goal| goal.spent < goal.patience();
        let staying = self.current.and_then(|key| self.open.get_key_value(&key));
        let order = |goal: &Goal| match (is_hopeful(goal), goal.has_slope) {
            (true, _) => (0, goal.patience()),
            (false, true) => (1, goal.spent),
            (false, false) => (1, goal.spent * 3.0),
        };
        let (key, goal) = staying.filter(|(_, goal)| is_hopeful(goal)).or_else(|| {
            self.open.iter().min_by(|(_, one), (_, other)| {
                order(one).partial_cmp(&order(other)).unwrap_or(std::cmp::Ordering::Equal)
            })
        })?;
        self.current = Some(*key);
        Some((*key, goal.spent))
    }

    /// Offers a test to a population of at most `size`. One that only ties with the worst gets in if it is `welcome`.
    /// True if it is the best so far.
    pub fn offer(
        &mut self,
        key: Key,
        rank: Rank,
        (size, welcome): (usize, bool),
        member: impl FnOnce() -> Member,
    ) -> bool {
        let goal = self.open.entry(key).or_default();
        let best = goal.members.first().map(|best| best.rank);
        goal.has_slope |= best.is_some_and(|best| best.score != rank.score);
        let improves = best.is_none_or(|best| rank.beats(best));
        goal.members.truncate(size);
        let has_room = goal.members.len() < size;
        let gets_in = goal.members.last().is_none_or(|worst| {
            rank.beats(worst.rank) || (welcome && (has_room || !worst.rank.beats(rank)))
        });
        if gets_in {
            let member = member();
            let is_ahead = |own: &Member| {
                let is_shorter = own.test.calls.len() < member.test.calls.len();
                own.rank.beats(rank) || (is_shorter && !rank.beats(own.rank))
            };
            goal.members.insert(goal.members.partition_point(is_ahead), member);
            goal.members.truncate(size);
        }
        if improves && best.is_some() {
            goal.improvements += 1;
            // A distance that shrinks for ever without reaching zero must not keep the budget.
            if goal.improvements < 200 {
                goal.price = Some(std::mem::take(&mut goal.spent));
            }
        }
        improves
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn offer(goals: &mut Goals, target: TargetId, score: f64, had: i64) -> bool {
        let wish = Wish { had: json!(had), wanted: json!(0) };
        let rank = Rank::new(score, Some(&wish));
        goals.offer(Key::Code(target), rank, (2, false), || Member {
            test: Rc::default(),
            rank,
            wish: None,
        })
    }

    #[test]
    fn the_gap_decides_where_the_score_cannot() {
        let mut goals = Goals::default();
        assert!(offer(&mut goals, 1, 0.2, i64::MAX) && offer(&mut goals, 1, 0.2, -(1 << 60)));
        assert!(!offer(&mut goals, 1, 0.2, 1 << 61) && !offer(&mut goals, 1, 0.1, 0));
        assert_eq!(goals.get(Key::Code(1)).unwrap().members.len(), 2);
    }

    #[test]
    fn a_goal_keeps_the_turn_while_it_improves_and_then_all_share() {
        let mut goals = Goals::default();
        (1..=2).for_each(|target| assert!(offer(&mut goals, target, 0.1, 1000)));
        let mut turns = [0; 3];
        for round in 0..900 {
            let (key @ Key::Code(target), _) = goals.choose().unwrap() else { panic!() };
            goals.charge(key, 1.0);
            turns[target as usize] += 1;
            if round < 100 {
                assert!(target == 1 && offer(&mut goals, 1, 0.1, 999 - round));
            }
        }
        assert_eq!(turns, [0, 500, 400]);
    }
}
