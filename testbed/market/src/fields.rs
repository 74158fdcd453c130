//! Validation of named values from a path, a query or a body.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::reply::Failure;

/// Where values come from. Outside JSON they are all text; in a URL, a bad one draws 400 instead of 422.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Url,
    Form,
    Json,
}

pub struct Fields {
    place: Place,
    /// The names of the enclosing objects, each with a dot after it.
    prefix: String,
    members: Map<String, Value>,
}

/// The rule that a value breaks, worded to follow the field's name.
#[derive(Debug, thiserror::Error)]
pub enum Broken {
    #[error("is required")]
    Missing,
    #[error("is not allowed")]
    Unknown,
    #[error("must be {0}")]
    Kind(&'static str),
    #[error("must be at least {0}")]
    Low(i64),
    #[error("must be at most {0}")]
    High(i64),
    #[error("must be between {} and {} characters long", .0.start(), .0.end())]
    Length(RangeInclusive<usize>),
    #[error("must have at most {0} items")]
    Items(usize),
    #[error("must be one of: {}", .0.join(", "))]
    Choice(&'static [&'static str]),
    #[error("must match {0}")]
    Pattern(&'static str),
}

pub trait Rule<T>: Fn(&Value, Place) -> Result<T, Broken> {}

impl<T, F: Fn(&Value, Place) -> Result<T, Broken>> Rule<T> for F {}

impl Fields {
    pub fn from_json(members: Map<String, Value>) -> Self {
        Self { place: Place::Json, prefix: String::new(), members }
    }

    /// A name that comes twice has no single value, and so passes no rule.
    pub fn from_pairs(
        place: Place,
        pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let mut members = Map::new();
        for (name, text) in pairs {
            members
                .entry(name)
                .and_modify(|value| *value = Value::Null)
                .or_insert(text.into().into());
        }
        Self { place, prefix: String::new(), members }
    }

    pub fn raw(&self, name: &str) -> Option<&Value> {
        self.members.get(name)
    }

    pub fn optional<T>(&self, name: &str, rule: impl Rule<T>) -> Result<Option<T>, Failure> {
        let checked = self.raw(name).map(|value| rule(value, self.place)).transpose();
        checked.map_err(|broken| self.refuse(name, &broken))
    }

    pub fn required<T>(&self, name: &str, rule: impl Rule<T>) -> Result<T, Failure> {
        self.optional(name, rule)?.ok_or_else(|| self.refuse(name, &Broken::Missing))
    }

    /// The members of an optional object.
    pub fn nested(&self, name: &str) -> Result<Option<Self>, Failure> {
        let members = self.optional(name, |value: &Value, _| {
            value.as_object().cloned().ok_or(Broken::Kind("an object"))
        })?;
        let prefix = format!("{}{name}.", self.prefix);
        Ok(members.map(|members| Self { place: self.place, prefix, members }))
    }

    /// Refuses every member but these.
    pub fn only(&self, names: &[&str]) -> Result<(), Failure> {
        let unknown = self.members.keys().find(|name| !names.contains(&name.as_str()));
        unknown.map_or(Ok(()), |name| Err(self.refuse(name, &Broken::Unknown)))
    }

    fn refuse(&self, name: &str, broken: &Broken) -> Failure {
        match self.place {
            Place::Url => Failure::bad_request(&format!("Parameter '{name}' {broken}")),
            _ => Failure::invalid(&format!("{}{name}", self.prefix), &broken.to_string()),
        }
    }
}

fn string(value: &Value) -> Result<&str, Broken> {
    value.as_str().ok_or(Broken::Kind("a string"))
}

/// A string whose length in characters is in the range.
pub fn text(length: RangeInclusive<usize>) -> impl Rule<String> {
    move |value: &Value, _| match string(value)? {
        text if length.contains(&text.chars().count()) => Ok(text.to_owned()),
        _ => Err(Broken::Length(length.clone())),
    }
}

pub fn integer(range: RangeInclusive<i64>) -> impl Rule<i64> {
    move |value: &Value, place| {
        let number = match value {
            // Only the plain spelling counts, which rules out `+1` and `01`.
            Value::String(text) if place != Place::Json => {
                text.parse().ok().filter(|number: &i64| number.to_string() == *text)
            }
            _ => value.as_i64(),
        };
        match number.ok_or(Broken::Kind("an integer"))? {
            number if number < *range.start() => Err(Broken::Low(*range.start())),
            number if number > *range.end() => Err(Broken::High(*range.end())),
            number => Ok(number),
        }
    }
}

pub fn boolean(value: &Value, place: Place) -> Result<bool, Broken> {
    let flag = match value {
        Value::String(text) if place != Place::Json => text.parse().ok(),
        _ => value.as_bool(),
    };
    flag.ok_or(Broken::Kind("true or false"))
}

pub fn one_of(choices: &'static [&'static str]) -> impl Rule<&'static str> {
    move |value: &Value, _| {
        choices.iter().copied().find(|choice| value == choice).ok_or(Broken::Choice(choices))
    }
}

pub fn list<T>(most: usize, item: impl Rule<T>) -> impl Rule<Vec<T>> {
    move |value: &Value, place| match value.as_array().ok_or(Broken::Kind("an array"))? {
        items if items.len() > most => Err(Broken::Items(most)),
        items => items.iter().map(|value| item(value, place)).collect(),
    }
}

/// A regular expression that is compiled on first use.
pub struct Pattern(&'static str, OnceLock<Regex>);

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self(source, OnceLock::new())
    }
}

pub fn matching(pattern: &'static Pattern) -> impl Rule<String> {
    move |value: &Value, _| {
        let regex = pattern.1.get_or_init(|| Regex::new(pattern.0).expect("a valid pattern"));
        let text = string(value)?;
        regex.is_match(text).then(|| text.to_owned()).ok_or(Broken::Pattern(pattern.0))
    }
}

/// Takes only plain addresses, which every reading of the format `email` allows.
pub fn email(value: &Value, place: Place) -> Result<String, Broken> {
    static ADDRESS: Pattern = Pattern::new(concat!(
        r"^[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+(\.[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+)*",
        r"@([A-Za-z0-9]+(-[A-Za-z0-9]+)*\.)+[A-Za-z][A-Za-z0-9]*(-[A-Za-z0-9]+)*$"
    ));
    text(3..=64)(value, place)?;
    matching(&ADDRESS)(value, place).map_err(|_| Broken::Kind("an email address"))
}

/// Dates in this form sort as text.
pub fn date(value: &Value, place: Place) -> Result<String, Broken> {
    static DATE: Pattern = Pattern::new("^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$");
    matching(&DATE)(value, place).map_err(|_| Broken::Kind("a date like YYYY-MM-DD"))
}
