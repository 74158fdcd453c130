//! A map that forgets what was written longest ago, so that memory does not grow with the input.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The key of a text within a scope, such as one service.
pub(crate) fn key(scope: usize, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), scope as u64)
}

/// Remembers at least the last `limit` writes, and at most twice as many.
pub(crate) struct Recent<V> {
    new: HashMap<u64, V>,
    old: HashMap<u64, V>,
    writes: usize,
    limit: usize,
}

impl<V> Recent<V> {
    pub fn new(limit: usize) -> Self {
        Self { new: HashMap::new(), old: HashMap::new(), writes: 0, limit }
    }

    pub fn get(&self, key: u64) -> Option<&V> {
        self.new.get(&key).or_else(|| self.old.get(&key))
    }

    pub fn remove(&mut self, key: u64) -> Option<V> {
        let old = self.old.remove(&key);
        self.new.remove(&key).or(old)
    }

    pub fn insert(&mut self, key: u64, value: V) {
        self.writes += 1;
        if self.writes > self.limit {
            std::mem::swap(&mut self.new, &mut self.old);
            self.new.clear();
            self.writes = 1;
        }
        self.new.insert(key, value);
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.limit);
    }
}
