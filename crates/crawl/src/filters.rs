//! Tells a list's filters, whose combinations are endless, from parameters that choose a page together.

use std::collections::HashSet;

use crate::address::Address;
use crate::hash;

/// The parameters that were offered alone, each with its page's template.
#[derive(Default)]
pub(crate) struct Filters(HashSet<u64>);

impl Filters {
    pub fn note(&mut self, address: &Address, name: &str) {
        self.0.insert(hash(&(&address.template, name)));
    }

    pub fn note_link(&mut self, address: &Address) {
        if let [only] = address.choices()[..] {
            self.note(address, &only.name);
        }
    }

    pub fn has(&self, address: &Address, name: &str) -> bool {
        self.0.contains(&hash(&(&address.template, name)))
    }

    /// Whether an address only combines what can be had one at a time.
    pub fn combine(&self, address: &Address) -> bool {
        let choices = address.choices();
        choices.len() > 1 && choices.iter().all(|param| self.has(address, &param.name))
    }
}
