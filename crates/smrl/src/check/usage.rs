//! What a relation or function needs from the host.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{DataUse, Span};

#[derive(Default)]
pub(super) struct Usage {
    /// Natives and members.
    pub hosted: BTreeSet<String>,
    /// Data functions, with the indexes that are written out.
    pub data: BTreeMap<String, BTreeSet<i64>>,
    /// The `n` of each `CREATE(Input(n), ...)`.
    pub slots: BTreeSet<i64>,
    /// Defined functions, by where their names stand.
    pub calls: BTreeSet<Span>,
}

impl Usage {
    /// With the needs of every function that it reaches.
    pub fn with_calls(mut self, functions: &HashMap<Span, Usage>) -> Self {
        let mut waiting: Vec<Span> = self.calls.iter().copied().collect();
        while let Some(next) = waiting.pop() {
            let Some(called) = functions.get(&next) else { continue };
            self.hosted.extend(called.hosted.iter().cloned());
            self.slots.extend(&called.slots);
            for (name, indexes) in &called.data {
                self.data.entry(name.clone()).or_default().extend(indexes);
            }
            waiting.extend(called.calls.iter().filter(|further| self.calls.insert(**further)));
        }
        self
    }

    pub fn data(&self) -> Vec<DataUse> {
        let used = self.data.iter().map(|(name, indexes)| {
            let highest =
                indexes.iter().rfind(|index| name != "Input" || !self.slots.contains(index));
            let items = highest.and_then(|index| usize::try_from(*index).ok()).unwrap_or(1);
            DataUse { name: name.clone(), items: items.max(1) }
        });
        used.collect()
    }
}
