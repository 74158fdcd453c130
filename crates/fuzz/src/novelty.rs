//! What an operator has tried on each operation, so that its choices are swept and not just sampled.

use foldhash::HashSet;

/// Some operators never run out of new values, and a run's memory must stop growing early.
const MOST_KEYS: usize = 100_000;
/// Below this share of first tries, looking for one costs more than the request that it saves.
const STALE: f64 = 0.02;
/// About so many of the latest tries make up that share.
const WINDOW: f64 = 500.0;

/// One choice in one place of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Try(u64);

#[derive(Default)]
pub struct Novelty {
    tried: HashSet<Try>,
    /// By operation, the share of recent tries that were not the first.
    repeats: Vec<f64>,
}

impl Novelty {
    /// How often to draw in search of a first try: `most` times, and once when hardly any is left.
    pub fn attempts(&self, op: usize, most: usize) -> usize {
        if self.repeats.get(op).is_some_and(|share| *share > 1.0 - STALE) { 1 } else { most }
    }

    /// Notes a try, and gives it if it is the first.
    pub fn first(&mut self, op: usize, place: u64, choice: u64) -> Option<Try> {
        let key = [op as u64, place, choice].map(u64::to_le_bytes);
        let key = Try(xxhash_rust::xxh3::xxh3_64(key.as_flattened()));
        let is_first = self.tried.len() < MOST_KEYS && self.tried.insert(key);
        self.repeats.resize(self.repeats.len().max(op + 1), 0.0);
        self.repeats[op] += (f64::from(!is_first) - self.repeats[op]) / WINDOW;
        is_first.then_some(key)
    }

    pub fn forget(&mut self, tried: Try) {
        self.tried.remove(&tried);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_is_swept_until_little_is_new_and_again_when_more_is() {
        let mut novelty = Novelty::default();
        let firsts = (0..4000).filter(|draw| novelty.first(1, 7, draw % 50).is_some()).count();
        assert_eq!((firsts, novelty.attempts(1, 8), novelty.attempts(0, 8)), (50, 1, 8));
        assert!((0..20).all(|choice| novelty.first(1, 8, choice).is_some()));
        assert_eq!(novelty.attempts(1, 8), 8);
    }

    #[test]
    fn a_forgotten_try_is_a_first_once_more() {
        let mut novelty = Novelty::default();
        let tried = novelty.first(0, 1, 2).unwrap();
        novelty.forget(tried);
        assert_eq!([novelty.first(0, 1, 2), novelty.first(0, 1, 2)], [Some(tried), None]);
    }
}
