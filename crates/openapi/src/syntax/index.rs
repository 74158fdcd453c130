//! What parsing knows and a JSON value forgets: lines, repeated keys, and how numbers were written.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Keyed by a hash of the pointer, which keeps a large document's index small.
#[derive(Debug, Default)]
pub(crate) struct Index {
    lines: HashMap<u64, u32>,
    spellings: HashMap<u64, String>,
    /// The pointers of keys that their object has more than once.
    pub repeated: Vec<String>,
    /// Whether any key is `$id` or an anchor keyword.
    pub has_ids: bool,
}

/// The hash of each ancestor of a pointer, ending with its own.
fn hashes(pointer: &str) -> impl Iterator<Item = u64> {
    pointer.split('/').skip(1).scan(0, |hash, key| {
        *hash = xxh3_64_with_seed(key.as_bytes(), *hash);
        Some(*hash)
    })
}

impl Index {
    /// The line of a part. What a YAML alias brought in has the line of the alias.
    pub fn line(&self, pointer: &str) -> Option<u32> {
        hashes(pointer).map_while(|hash| self.lines.get(&hash).copied()).last()
    }

    /// The text of a YAML scalar that its value would not give back, such as `1.10` or `007`.
    pub fn spelling(&self, pointer: &str) -> Option<&str> {
        self.spellings.get(&hashes(pointer).last()?).map(String::as_str)
    }
}

struct Level {
    hash: u64,
    parent_length: usize,
    repeated: bool,
}

/// Follows a parser down and up a document.
#[derive(Default)]
pub(super) struct Indexer {
    pub index: Index,
    pointer: String,
    levels: Vec<Level>,
}

impl Indexer {
    pub fn enter(&mut self, key: &str, line: usize) {
        let parent_length = self.pointer.len();
        self.pointer.push('/');
        if key.contains(['~', '/']) {
            self.pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
        } else {
            self.pointer.push_str(key);
        }
        let (seed, within_repeat) = self.levels.last().map_or((0, false), |l| (l.hash, l.repeated));
        let hash = xxh3_64_with_seed(&self.pointer.as_bytes()[parent_length + 1..], seed);
        let line = u32::try_from(line).unwrap_or(u32::MAX);
        let repeated = self.index.lines.insert(hash, line).is_some();
        if repeated && !within_repeat && key != "<<" {
            self.index.repeated.push(self.pointer.clone());
        }
        self.index.has_ids |= matches!(key, "$id" | "$anchor" | "$dynamicAnchor");
        self.levels.push(Level { hash, parent_length, repeated });
    }

    pub fn leave(&mut self) {
        if let Some(level) = self.levels.pop() {
            self.pointer.truncate(level.parent_length);
        }
    }

    pub fn spelled(&mut self, text: &str) {
        if let Some(level) = self.levels.last() {
            self.index.spellings.insert(level.hash, text.to_owned());
        }
    }
}
