//! The rows that would match a query: one from each of some tables, under a condition without negations.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value;
use shakedown_model::pointer;
use shakedown_model::sensed::Wish;

use crate::{Record, Table, cell};

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// A term names a table by its place here: its alias.
    pub tables: Vec<Arc<Table>>,
    pub condition: Condition,
    /// Aliases that may go without rows, and the condition under which they join.
    pub outer: Vec<(Range<usize>, Condition)>,
}

#[derive(Clone, Debug, Default)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Compare(Term, Operator, Term),
    /// Each test has whether it is to pass.
    Null(Term, bool),
    /// A term, a `LIKE` pattern and its escape character.
    Like(Term, Term, char, bool),
    Matches(Term, Regex, bool),
    /// What cannot be judged is taken to hold.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

#[derive(Clone, Debug)]
pub enum Term {
    /// An alias, and a column or the keys that lead into a document.
    Cell(usize, Vec<String>),
    Literal(Value),
    Bound(usize),
    /// In upper case if true, else in lower case.
    Cased(Box<Term>, bool),
    Length(Box<Term>),
    Concat(Vec<Term>),
    /// The first plus the second times the factor.
    Sum(Box<Term>, Box<Term>, f64),
    Unknown,
}

/// The values that a condition is judged with.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// By alias. One without a row has only nulls, and one beyond the end is unknown.
    pub rows: &'a [Option<&'a Record>],
    pub bound: &'a [Value],
}

impl Operator {
    /// With its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::Above => Self::Below,
            Self::AtLeast => Self::AtMost,
            same => same,
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Below => Self::AtLeast,
            Self::AtMost => Self::Above,
            Self::Above => Self::AtMost,
            Self::AtLeast => Self::Below,
        }
    }

    fn holds(self, one: &Value, other: &Value) -> bool {
        cell::order(one, other).is_some_and(|order| match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Above => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        })
    }

    /// A left side that passes against this right side, `by` away from it if it cannot be the same.
    pub fn passing(self, other: &Value, by: f64) -> Value {
        match self {
            Self::Equal | Self::AtMost | Self::AtLeast => other.clone(),
            Self::Unequal if other.is_boolean() => (*other == false).into(),
            Self::Above | Self::Unequal => cell::stepped(other, by),
            Self::Below => cell::stepped(other, -by),
        }
    }
}

impl Term {
    /// None if it is unknown.
    pub fn value(&self, scene: Scene<'_>) -> Option<Value> {
        let known = |value: &&Value| value.get("unknown").is_none();
        let of = |term: &Self, change: &dyn Fn(Value) -> Value| {
            term.value(scene).map(|own| if own.is_null() { own } else { change(own) })
        };
        match self {
            Self::Cell(alias, path) => {
                let found = scene.rows.get(*alias)?.and_then(|row| follow(row, path));
                Some(found.cloned().unwrap_or_default())
            }
            Self::Literal(value) => Some(value).filter(known).cloned(),
            Self::Bound(index) => scene.bound.get(*index).filter(known).cloned(),
            Self::Cased(term, true) => of(term, &|own| pointer::plain(&own).to_uppercase().into()),
            Self::Cased(term, false) => of(term, &|own| pointer::plain(&own).to_lowercase().into()),
            Self::Length(term) => of(term, &|own| {
                own.as_array().map_or_else(|| pointer::plain(&own).chars().count(), Vec::len).into()
            }),
            Self::Concat(terms) => {
                let parts = terms.iter().map(|term| Some(pointer::plain(&term.value(scene)?)));
                parts.collect::<Option<String>>().map(Value::from)
            }
            Self::Sum(one, other, factor) => {
                let [one, other] = [one, other].map(|term| cell::number(&term.value(scene)?));
                Some(cell::from_number(one? + other? * factor))
            }
            Self::Unknown => None,
        }
    }

    pub fn uses(&self, aliases: &Range<usize>) -> bool {
        match self {
            Self::Cell(alias, _) => aliases.contains(alias),
            Self::Cased(term, _) | Self::Length(term) => term.uses(aliases),
            Self::Concat(terms) => terms.iter().any(|term| term.uses(aliases)),
            Self::Sum(one, other, _) => one.uses(aliases) || other.uses(aliases),
            Self::Literal(_) | Self::Bound(_) | Self::Unknown => false,
        }
    }

    pub fn is_constant(&self) -> bool {
        !self.uses(&(0..usize::MAX))
    }
}

/// A key goes through an array to its first element, unless it is an index.
pub fn follow<'a>(row: &'a Record, path: &[String]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(row.get(first)?, |value, key| match (value, key.parse::<usize>()) {
        (Value::Array(items), Ok(index)) => items.get(index),
        (Value::Array(items), Err(_)) => items.first()?.get(key),
        _ => value.get(key),
    })
}

impl Condition {
    pub fn negated(self) -> Self {
        let each = |all: Vec<Self>| all.into_iter().map(Self::negated).collect();
        match self {
            Self::All(all) => Self::Any(each(all)),
            Self::Any(any) => Self::All(each(any)),
            Self::Compare(one, operator, other) => Self::Compare(one, operator.negated(), other),
            Self::Null(term, is) => Self::Null(term, !is),
            Self::Like(term, like, escape, is) => Self::Like(term, like, escape, !is),
            Self::Matches(term, regex, is) => Self::Matches(term, regex, !is),
            Self::Unknown => Self::Unknown,
        }
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated { self.negated() } else { self }
    }

    pub fn one_of(term: &Term, values: impl IntoIterator<Item = Term>) -> Self {
        let equal = |value| Self::Compare(term.clone(), Operator::Equal, value);
        Self::Any(values.into_iter().map(equal).collect())
    }

    pub fn matches(term: Term, regex: &str) -> Self {
        Regex::new(regex).map_or(Self::Unknown, |regex| Self::Matches(term, regex, true))
    }

    /// Whether it may need a row of one of these aliases.
    pub fn needs(&self, aliases: &Range<usize>) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.needs(aliases)),
            Self::Compare(one, _, other) | Self::Like(one, other, ..) => {
                one.uses(aliases) || other.uses(aliases)
            }
            Self::Null(term, false) | Self::Matches(term, ..) => term.uses(aliases),
            Self::Null(_, true) | Self::Unknown => false,
        }
    }

    /// 0 if it holds, and else at most 1: the mean over an `AND`, and the least over an `OR`.
    /// A comparison with null holds if `is_check`, as it does in a constraint.
    pub fn distance(&self, scene: Scene<'_>, is_check: bool) -> f64 {
        let test = |term: &Term, is: bool, passes: &dyn Fn(&str) -> bool| match term.value(scene) {
            None => 0.0,
            Some(Value::Null) => f64::from(!is_check),
            Some(value) => {
                let any = items(&value).iter().any(|item| passes(&pointer::plain(item)));
                f64::from(any != is) * 0.9
            }
        };
        let each = |part: &Self| part.distance(scene, is_check);
        match self {
            Self::All(parts) => parts.iter().map(each).sum::<f64>() / parts.len().max(1) as f64,
            Self::Any(parts) => parts.iter().map(each).fold(1.0, f64::min),
            Self::Compare(one, operator, other) => match one.value(scene).zip(other.value(scene)) {
                None => 0.0,
                Some((one, other)) if is_check && (one.is_null() || other.is_null()) => 0.0,
                Some((one, other)) if operator.holds(&one, &other) => 0.0,
                Some((one, other)) => {
                    let gap = |own| {
                        if operator.holds(own, &other) { 0.0 } else { cell::gap(own, &other) }
                    };
                    items(&one).iter().map(gap).fold(1.0, f64::min)
                }
            },
            Self::Null(term, is) => {
                f64::from(term.value(scene).is_some_and(|own| own.is_null() != *is))
            }
            Self::Like(term, like, escape, is) => like.value(scene).map_or(0.0, |like| {
                let like = Like::new(&pointer::plain(&like), *escape);
                test(term, *is, &|text| like.matches(text))
            }),
            Self::Matches(term, regex, is) => test(term, *is, &|text| regex.is_match(text)),
            Self::Unknown => 0.0,
        }
    }

    /// For each constant that stands against these rows, one that would not.
    pub fn wishes(&self, scene: Scene<'_>, found: &mut Vec<Wish>) {
        let distance = |part: &Self| part.distance(scene, false);
        if distance(self) == 0.0 {
            return;
        }
        let wish = |constant: &Term, operator: Operator, stored: &Term| {
            let stored = stored.value(scene)?;
            let stored = cell::bare(items(&stored).first().filter(|own| !own.is_null())?);
            let had = cell::bare(&constant.value(scene).filter(|_| constant.is_constant())?);
            Some(Wish { had, wanted: operator.passing(&stored, 1.0) })
        };
        match self {
            Self::All(parts) => parts.iter().for_each(|part| part.wishes(scene, found)),
            Self::Any(parts) => {
                let nearest =
                    parts.iter().min_by(|one, other| distance(one).total_cmp(&distance(other)));
                nearest.into_iter().for_each(|part| part.wishes(scene, found));
            }
            Self::Compare(one, operator, other) => {
                found.extend(wish(one, *operator, other).or(wish(other, operator.mirrored(), one)));
            }
            Self::Like(term, like, _, true) => {
                found.extend(wish(like, Operator::Equal, term).map(|Wish { had, wanted }| Wish {
                    had: pointer::plain(&had).trim_matches('%').into(),
                    wanted,
                }));
            }
            _ => {}
        }
    }
}

/// MongoDB holds an array against a value by its elements.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A `LIKE` pattern: the runs between its `%`s, with none for each `_`.
pub struct Like(Vec<Vec<Option<char>>>);

impl Like {
    pub fn new(pattern: &str, escape: char) -> Self {
        let (mut runs, mut run, mut letters) = (Vec::new(), Vec::new(), pattern.chars());
        while let Some(letter) = letters.next() {
            match letter {
                _ if letter == escape => run.push(letters.next()),
                '%' => runs.push(std::mem::take(&mut run)),
                _ => run.push(Some(letter).filter(|own| *own != '_')),
            }
        }
        runs.push(run);
        Self(runs)
    }

    /// A text that matches, with this for each `%`.
    pub fn example(&self, filling: &str) -> String {
        let spell =
            |run: &Vec<Option<char>>| String::from_iter(run.iter().map(|own| own.unwrap_or('x')));
        Vec::from_iter(self.0.iter().map(spell)).join(filling)
    }

    fn matches(&self, text: &str) -> bool {
        let text = Vec::from_iter(text.chars());
        let mut at = 0;
        for (index, run) in self.0.iter().enumerate() {
            let Some(last) = text.len().checked_sub(run.len()) else { return false };
            let from = if index + 1 == self.0.len() { last.max(at) } else { at };
            let fits = |start: &usize| {
                run.iter()
                    .zip(&text[*start..])
                    .all(|(own, letter)| own.is_none_or(|own| own == *letter))
            };
            let Some(start) = (from..=if index == 0 { 0 } else { last }).find(fits) else {
                return false;
            };
            at = start + run.len();
        }
        true
    }
}
