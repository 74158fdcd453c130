//! Counts a run's work, and makes its strings and collections within the limits.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use regex::{Regex, RegexBuilder};

use crate::value::Items;
use crate::{Fault, Limits, Value};

const BYTES_READ_A_STEP: usize = 256;
const BYTES_MADE_A_STEP: usize = 32;
const COMPARISONS_A_STEP: usize = 16;
const STEPS_A_PATTERN: usize = 5_000;
const STEPS_A_TURN: u64 = 4_096;
const PATTERN_BYTES: usize = 2 << 20;
/// How many collections may lie in one another.
const MAX_LEVEL: u8 = 16;

pub(super) struct Meter {
    pub limits: Limits,
    steps: u64,
    turns: u64,
    started: Instant,
    patterns: HashMap<String, Rc<Regex>>,
}

/// The steps that reading all of a value takes.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Str(text) => text.len() / BYTES_READ_A_STEP,
        Value::Entry(entry) => weight(&entry.0) + weight(&entry.1),
        _ => value.items().map_or(0, |items| items.borrow().iter().map(weight).sum()),
    }
}

impl Meter {
    pub fn new(limits: Limits) -> Self {
        Self { limits, steps: 0, turns: 0, started: Instant::now(), patterns: HashMap::new() }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps > self.limits.steps {
            let limit = self.limits.steps;
            return Err(Fault::limit(format!(
                "the relation took more than {limit} steps; does a loop never end?"
            )));
        }
        match self.limits.time {
            limit if self.started.elapsed() > limit => {
                Err(Fault::limit(format!("the relation took more than {limit:?}")))
            }
            _ => Ok(()),
        }
    }

    /// True once after each stretch of work, when the other tasks of the thread should run.
    pub fn turn_is_over(&mut self) -> bool {
        let turns = self.steps / STEPS_A_TURN;
        std::mem::replace(&mut self.turns, turns) < turns
    }

    pub fn read(&mut self, value: &Value) -> Result<(), Fault> {
        self.spend(weight(value))
    }

    /// Pays for comparing every part of one with every part of the other.
    pub fn compare(&mut self, a: &Value, b: &Value) -> Result<(), Fault> {
        self.spend(match (a, b) {
            (Value::Str(_), Value::Str(_)) => weight(a).min(weight(b)),
            _ => weight(a).saturating_mul(weight(b)) / COMPARISONS_A_STEP,
        })
    }

    pub fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, Fault> {
        self.compare(a, b)?;
        Ok(a == b)
    }

    /// Asked before a string is made that may be far longer than what it is made from.
    pub fn allow_text(&self, bytes: usize) -> Result<(), Fault> {
        match self.limits.string_bytes {
            limit if bytes > limit => {
                Err(Fault::limit(format!("a string grew past {limit} bytes")))
            }
            _ => Ok(()),
        }
    }

    pub fn allow_items(&self, count: usize) -> Result<(), Fault> {
        match self.limits.list_items {
            limit if count > limit => Err(Fault::limit(format!("a list grew past {limit} items"))),
            _ => Ok(()),
        }
    }

    pub fn text(&mut self, text: impl AsRef<str>) -> Result<Value, Fault> {
        let text = text.as_ref();
        self.allow_text(text.len())?;
        self.spend(text.len() / BYTES_MADE_A_STEP)?;
        Ok(text.into())
    }

    pub fn joined(&mut self, values: &[Value], separator: &str) -> Result<Value, Fault> {
        let mut text = String::new();
        for (index, value) in values.iter().enumerate() {
            let weight = weight(value);
            self.spend(weight)?;
            self.allow_text(
                text.len() + weight.saturating_sub(self.limits.list_items) * BYTES_READ_A_STEP,
            )?;
            text.push_str(if index == 0 { "" } else { separator });
            text.push_str(&value.to_string());
        }
        self.text(text)
    }

    pub fn list(&mut self, values: &[Value]) -> Result<Value, Fault> {
        self.copied_items(values, 0).map(Value::List)
    }

    /// A copy to put in a collection. Since collections share nothing, none can hold itself, and
    /// none is larger than the steps that were paid for it.
    pub fn copied(&mut self, value: &Value, level: u8) -> Result<Value, Fault> {
        self.spend(1)?;
        if level > MAX_LEVEL {
            return Err(Fault::limit(format!(
                "lists lie more than {MAX_LEVEL} deep in one another"
            )));
        }
        Ok(match value {
            Value::List(items) => Value::List(self.copied_items(&items.borrow(), level)?),
            Value::Set(items) => Value::Set(self.copied_items(&items.borrow(), level)?),
            Value::Map(items) => Value::Map(self.copied_items(&items.borrow(), level)?),
            Value::Entry(entry) => {
                Value::entry(self.copied(&entry.0, level + 1)?, self.copied(&entry.1, level + 1)?)
            }
            other => other.clone(),
        })
    }

    fn copied_items(&mut self, values: &[Value], level: u8) -> Result<Items, Fault> {
        self.allow_items(values.len())?;
        let copies = values.iter().map(|value| self.copied(value, level + 1));
        Ok(Items::new(copies.collect::<Result<_, _>>()?, level))
    }

    pub fn pattern(&mut self, pattern: &str) -> Result<Rc<Regex>, Fault> {
        if let Some(known) = self.patterns.get(pattern) {
            return Ok(known.clone());
        }
        self.spend(STEPS_A_PATTERN + pattern.len())?;
        let compiled = Rc::new(compile(pattern).map_err(Fault::new)?);
        self.patterns.insert(pattern.to_owned(), compiled.clone());
        Ok(compiled)
    }
}

/// The error is one line.
pub(crate) fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).size_limit(PATTERN_BYTES).build().map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("this is not a valid pattern: {cause}")
    })
}
