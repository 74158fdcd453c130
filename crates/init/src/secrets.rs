//! Gives each secret an environment variable of its own.

use indexmap::IndexMap;
use shakedown_model::Secret;
use shakedown_model::access::variable_name;

/// The variables that the written file refers to. An empty value is one that is not known yet.
#[derive(Clone, Default)]
pub(crate) struct Variables(IndexMap<String, String>);

impl Variables {
    /// The conventional variable for `parts`, numbered if another secret has it already.
    pub fn secret(&mut self, parts: &[&str], value: &str) -> Secret {
        let conventional = variable_name(parts);
        let mut name = conventional.clone();
        let mut number = 1_usize;
        while self.0.get(&name).is_some_and(|held| held != value || value.is_empty()) {
            number += 1;
            name = format!("{conventional}_{number}");
        }
        self.0.insert(name.clone(), value.to_owned());
        Secret::new(value, name)
    }
}
