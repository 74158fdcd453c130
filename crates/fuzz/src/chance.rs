//! Seeded choices.

use rand::RngExt;
use shakedown_schema::Rng;

pub trait Chance {
    fn chance(&mut self, probability: f64) -> bool;
    /// A number below `bound`, or 0 if that is 0.
    fn below(&mut self, bound: usize) -> usize;
    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T>;
    /// An item with a chance in proportion to its weight; none if no weight is positive.
    fn weighted<T>(&mut self, items: impl IntoIterator<Item = (T, f64)>) -> Option<T>;
}

impl Chance for Rng {
    fn chance(&mut self, probability: f64) -> bool {
        self.random::<f64>() < probability
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random_range(0..bound.max(1) as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    fn weighted<T>(&mut self, items: impl IntoIterator<Item = (T, f64)>) -> Option<T> {
        // An item replaces the chosen one with the chance of its share of the total so far. One draw tells at which
        // total that next happens, so most items need no draw of their own.
        let (mut chosen, mut total, mut due) = (None, 0.0, 0.0);
        for (item, weight) in items.into_iter().filter(|(_, weight)| *weight > 0.0) {
            total += weight;
            if total > due {
                (chosen, due) = (Some(item), total / self.random::<f64>());
            }
        }
        chosen
    }
}

/// How often something was tried, and how often it paid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Odds {
    pub tries: u32,
    pub wins: u32,
}

impl Odds {
    pub fn record(&mut self, won: bool) {
        self.tries = self.tries.saturating_add(1);
        self.wins = self.wins.saturating_add(won.into());
    }

    /// The estimated chance of a win; one half before the first try.
    pub fn rate(self) -> f64 {
        (f64::from(self.wins) + 1.0) / (f64::from(self.tries) + 2.0)
    }
}

/// A parameter that moves from `start` to `end` as the search's focus goes from 0 to 1.
pub fn glide(start: f64, end: f64, focus: f64) -> f64 {
    start + (end - start) * focus.clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn weights_set_the_shares() {
        let mut rng = Rng::seed_from_u64(1);
        let mut counts = [0; 3];
        for _ in 0..4000 {
            counts[rng.weighted([(0, 1.0), (1, 0.0), (2, 3.0)]).unwrap()] += 1;
        }
        assert!(counts[1] == 0 && (900..1100).contains(&counts[0]), "{counts:?}");
    }
}
