//! Values seen in answers, by name.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::access::is_secret_name;
use shakedown_schema::Rng;

use crate::chance::Chance;
use crate::names::noun;

const VALUES_PER_NAME: usize = 100;
const NAMES: usize = 4000;

#[derive(Default)]
pub struct Pool(HashMap<String, Vec<Value>>);

impl Pool {
    /// Keeps each short scalar under its name, and under its owner's and its own: `owner: {id}` is also `owner id`.
    pub fn harvest(&mut self, answer: &Value, rng: &mut Rng) {
        self.take(answer, "", "", 0, rng);
    }

    fn take(&mut self, value: &Value, owner: &str, name: &str, depth: u8, rng: &mut Rng) {
        match value {
            Value::Object(members) if depth < 5 => {
                for (key, member) in members.iter().take(60).filter(|(key, _)| !is_secret_name(key))
                {
                    self.take(member, name, &noun(key).concat(), depth + 1, rng);
                }
            }
            Value::Array(items) if depth < 5 => {
                let start = rng.below(items.len().saturating_sub(2));
                items
                    .iter()
                    .skip(start)
                    .take(3)
                    .for_each(|item| self.take(item, owner, name, depth + 1, rng));
            }
            Value::String(text) if text.is_empty() || text.len() > 100 => {}
            Value::String(_) | Value::Number(_) if !name.is_empty() => {
                self.add(name.to_owned(), value, rng);
                if !owner.is_empty() {
                    self.add(format!("{owner}{name}"), value, rng);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, name: String, value: &Value, rng: &mut Rng) {
        if self.0.len() >= NAMES && !self.0.contains_key(&name) {
            return;
        }
        let values = self.0.entry(name).or_default();
        if values.contains(value) {
            return;
        }
        if values.len() < VALUES_PER_NAME {
            values.push(value.clone());
        } else {
            // The first values are the app's own data, which outlives what the run adds.
            values[VALUES_PER_NAME / 2 + rng.below(VALUES_PER_NAME / 2)] = value.clone();
        }
    }

    /// A value seen under this name, else under its last word. It names no outside host.
    pub fn draw(&self, name: &str, rng: &mut Rng) -> Option<Value> {
        let words = noun(name);
        let values = self.0.get(&words.concat()).or_else(|| self.0.get(words.last()?))?;
        let mut value = rng.pick(values)?.clone();
        shakedown_schema::defuse(&mut value);
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use serde_json::json;

    #[test]
    fn values_are_found_by_name_and_secrets_are_not_kept() {
        let (mut pool, mut rng) = (Pool::default(), Rng::seed_from_u64(0));
        pool.harvest(&json!({"owners": [{"id": 7, "api_key": "k"}], "regionCode": "eu"}), &mut rng);
        assert_eq!(pool.draw("ownerId", &mut rng), Some(json!(7)));
        assert_eq!(pool.draw("region_code", &mut rng), Some(json!("eu")));
        assert_eq!(pool.draw("api_key", &mut rng), None);
    }
}
