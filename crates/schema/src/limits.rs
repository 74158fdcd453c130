//! The keywords that constrain a value without a subschema, and how they combine.

use std::ops::{BitAnd, BitOr};
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::choices::{Choices, among};
use crate::format::Format;
use crate::number::Range;
use crate::pattern::Pattern;

/// A set of JSON types, in which whole numbers and fractions are apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(12);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ALL: Self = Self(127);

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|n| n.fract() != 0.0) => {
                Self::FRACTION
            }
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::ALL,
        }
    }

    /// Whether both sets share a kind.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// This set, or the other if it is empty.
    pub fn or(self, other: Self) -> Self {
        if self == Self::NONE { other } else { self }
    }

    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        (0..7).map(|bit| Self(1 << bit)).filter(move |kind| self.has(*kind))
    }
}

impl BitOr for Kinds {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Inclusive bounds on a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub min: usize,
    pub max: usize,
}

impl Default for Span {
    fn default() -> Self {
        Self { min: 0, max: usize::MAX }
    }
}

impl Span {
    pub fn exactly(count: usize) -> Self {
        Self { min: count, max: count }
    }

    pub fn read(keywords: &Map<String, Value>, min: &str, max: &str) -> Self {
        let count = |keyword| keywords.get(keyword)?.as_f64().map(|count| count as usize);
        Self { min: count(min).unwrap_or(0), max: count(max).unwrap_or(usize::MAX) }
    }

    pub fn contains(self, count: usize) -> bool {
        self.min <= count && count <= self.max
    }

    /// The nearest count within the bounds; `max` wins if they cross.
    pub fn nearest(self, count: usize) -> usize {
        count.max(self.min).min(self.max)
    }

    fn meet(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub kinds: Kinds,
    pub choices: Option<Choices>,
    pub range: Range,
    pub length: Span,
    pub patterns: Vec<Arc<Pattern>>,
    pub format_name: Option<String>,
    pub format: Option<Format>,
    pub items: Span,
    pub unique: bool,
    pub members: Span,
}

impl Default for Limits {
    fn default() -> Self {
        Self::read(&Map::new(), None)
    }
}

impl Limits {
    pub fn read(keywords: &Map<String, Value>, pattern: Option<Arc<Pattern>>) -> Self {
        let kinds = match keywords.get("type") {
            Some(Value::Array(names)) => {
                names.iter().map(Kinds::named).fold(Kinds::NONE, BitOr::bitor)
            }
            Some(name) => Kinds::named(name),
            None => Kinds::ALL,
        };
        let format_name = keywords.get("format").and_then(Value::as_str);
        let encoded = keywords.get("contentEncoding").is_some_and(|name| name == "base64");
        let mut limits = Self {
            kinds,
            choices: keywords
                .get("enum")
                .and_then(Value::as_array)
                .map(|own| own.iter().cloned().collect()),
            range: Range::read(keywords, format_name),
            length: Span::read(keywords, "minLength", "maxLength"),
            patterns: pattern.into_iter().collect(),
            format_name: format_name.map(str::to_owned),
            format: format_name.and_then(Format::named).or(encoded.then_some(Format::Base64)),
            items: Span::read(keywords, "minItems", "maxItems"),
            unique: keywords.get("uniqueItems") == Some(&Value::Bool(true)),
            members: Span::read(keywords, "minProperties", "maxProperties"),
        };
        if let Some(constant) = keywords.get("const") {
            limits.restrict(&Choices::from_iter([constant.clone()]));
        }
        limits
    }

    /// Adds the other's constraints.
    pub fn meet(&mut self, other: &Self) {
        self.kinds = self.kinds & other.kinds;
        if let Some(choices) = &other.choices {
            self.restrict(choices);
        }
        self.range.meet(&other.range);
        self.length = self.length.meet(other.length);
        self.patterns.extend(other.patterns.iter().cloned());
        if self.format.is_none() && other.format_name.is_some() {
            self.format_name.clone_from(&other.format_name);
        }
        self.format = self.format.or(other.format);
        self.items = self.items.meet(other.items);
        self.unique |= other.unique;
        self.members = self.members.meet(other.members);
    }

    fn restrict(&mut self, allowed: &Choices) {
        self.choices = Some(match &self.choices {
            Some(choices) => choices.iter().filter(|own| allowed.has(own)).cloned().collect(),
            None => allowed.clone(),
        });
    }

    pub fn allow(&self, value: &Value) -> bool {
        if !self.kinds.has(Kinds::of(value)) {
            return false;
        }
        if self.choices.as_ref().is_some_and(|choices| !choices.has(value)) {
            return false;
        }
        match value {
            Value::Null | Value::Bool(_) => true,
            Value::Number(number) => self.range.contains(number),
            // Documents give enums formats that their own values lack.
            Value::String(_) if self.choices.is_some() && self.format.is_some() => true,
            Value::String(text) => self.allow_text(text),
            Value::Array(items) => {
                self.items.contains(items.len()) && !(self.unique && has_duplicates(items))
            }
            Value::Object(members) => self.members.contains(members.len()),
        }
    }

    pub fn allow_text(&self, text: &str) -> bool {
        self.length.contains(text.chars().count())
            && self.format.is_none_or(|format| format.accepts(text))
            && self.match_patterns(text)
    }

    pub fn match_patterns(&self, text: &str) -> bool {
        self.patterns.iter().all(|pattern| pattern.allows(text))
    }
}

fn has_duplicates(mut items: &[Value]) -> bool {
    while let Some((first, rest)) = items.split_first() {
        if among(rest, first) {
            return true;
        }
        items = rest;
    }
    false
}
