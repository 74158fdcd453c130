//! Rows with counted ids, in bounded memory.

use std::collections::BTreeMap;

const CAPACITY: usize = 2_000;

pub struct Table<T> {
    rows: BTreeMap<i64, T>,
    last_id: i64,
    /// Rows up to this id are never evicted.
    pinned: i64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), last_id: 0, pinned: 0 }
    }
}

impl<T> Table<T> {
    /// Adds the row made for the next id. A full table first loses its oldest row that is not seed data.
    pub fn insert(&mut self, row: impl FnOnce(i64) -> T) -> &T {
        if self.rows.len() >= CAPACITY
            && let Some((&oldest, _)) = self.rows.range(self.pinned + 1..).next()
        {
            self.rows.remove(&oldest);
        }
        self.last_id += 1;
        self.rows.entry(self.last_id).or_insert(row(self.last_id))
    }

    /// Adds a row that is never evicted, and gives its id.
    pub fn seed(&mut self, row: impl FnOnce(i64) -> T) -> i64 {
        self.insert(row);
        self.pinned = self.last_id;
        self.last_id
    }

    pub fn is_seed(&self, id: i64) -> bool {
        id <= self.pinned
    }

    pub fn get(&self, id: i64) -> Option<&T> {
        self.rows.get(&id)
    }

    pub fn get_mut(&mut self, id: i64) -> Option<&mut T> {
        self.rows.get_mut(&id)
    }

    pub fn remove(&mut self, id: i64) -> Option<T> {
        self.rows.remove(&id)
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.rows.retain(|_, row| keep(row));
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.rows.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.values_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_keeps_its_seed_and_its_newest_rows() {
        let mut table = Table::default();
        table.seed(|id| id);
        for _ in 0..CAPACITY + 1 {
            table.insert(|id| id);
        }
        let ids: Vec<i64> = table.iter().copied().collect();
        assert_eq!((ids.len(), &ids[..2]), (CAPACITY, &[1, 4][..]));
    }
}
