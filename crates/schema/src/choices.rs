//! The values that an `enum` lists.

use std::ops::Deref;

use foldhash::HashSet;
use serde_json::Value;

/// Reading a list of this length is as quick as hashing.
const SHORT: usize = 32;

/// A list in which a string is found at once, however long it is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    values: Vec<Value>,
    /// The strings among the values after the first [`SHORT`].
    later_texts: HashSet<String>,
}

impl Choices {
    pub fn has(&self, value: &Value) -> bool {
        match (value, self.values.get(..SHORT)) {
            (Value::String(text), Some(first)) => {
                self.later_texts.contains(text) || among(first, value)
            }
            _ => among(&self.values, value),
        }
    }
}

impl Deref for Choices {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

impl Extend<Value> for Choices {
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        let hashed = self.values.len().max(SHORT);
        self.values.extend(values);
        let texts = self.values.iter().skip(hashed).filter_map(Value::as_str);
        self.later_texts.extend(texts.map(str::to_owned));
    }
}

impl FromIterator<Value> for Choices {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut choices = Self::default();
        choices.extend(values);
        choices
    }
}

/// Whether the list holds the value. As in JSON Schema, 1 equals 1.0.
pub(crate) fn among(list: &[Value], value: &Value) -> bool {
    list.iter().any(|other| match (other, value) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => other == value,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_list_has_its_values_and_no_others() {
        let texts = (0..100).map(|nth| json!(nth.to_string()));
        let mut choices = Choices::from_iter(texts);
        choices.extend([json!("last"), json!(7)]);
        assert!(choices.iter().all(|own| choices.has(own)) && choices.has(&json!(7.0)));
        assert!(!choices.has(&json!("100")) && !choices.has(&json!(8)));
    }
}
