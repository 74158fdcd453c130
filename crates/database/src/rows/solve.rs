//! Changes the cells of draft rows until a condition holds.

use std::rc::Rc;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::Value;
use shakedown_model::pointer;
use shakedown_schema::{Rng, of_pattern};

use super::domain::Domain;
use crate::pattern::{Condition, Like, Operator, Scene, Term, follow};
use crate::{Record, cell};

#[derive(Clone)]
pub struct Draft {
    pub domain: Rc<Domain>,
    pub entity: Option<usize>,
    pub record: Record,
    /// The cells that an equality has fixed.
    pub pinned: Vec<Vec<String>>,
    /// The row is there already, so all of it is fixed.
    pub is_old: bool,
}

pub struct Solver<'a> {
    pub drafts: &'a mut [Draft],
    /// By alias, its draft.
    pub aliases: &'a [Option<usize>],
    pub bound: &'a [Value],
    pub is_check: bool,
    pub rng: &'a mut Rng,
}

impl Draft {
    pub fn new(domain: Rc<Domain>, entity: Option<usize>, rng: &mut Rng) -> Self {
        Self {
            record: domain.draft(entity, rng),
            domain,
            entity,
            pinned: Vec::new(),
            is_old: false,
        }
    }

    pub fn is_pinned(&self, path: &[String]) -> bool {
        self.is_old || self.pinned.iter().any(|own| own == path)
    }

    pub fn set(&mut self, path: &[String], value: Value, pins: bool) {
        let Some((first, rest)) = path.split_first() else { return };
        let mut place = self.record.entry(first).or_insert(Value::Null);
        for key in rest {
            while place.as_array().is_some_and(|items| !items.is_empty()) {
                place = &mut place[0];
            }
            if !place.is_object() {
                *place = Record::new().into();
            }
            place = &mut place[key];
        }
        match place {
            Value::Array(items) if !value.is_array() && !value.is_null() => items.insert(0, value),
            _ => *place = self.domain.fit(first, value),
        }
        self.pinned.extend((pins && !place.is_array()).then(|| path.to_vec()));
    }

    /// Mends the cells that break the table's checks.
    pub fn pass_checks(&mut self, rng: &mut Rng) {
        let (domain, drafts) = (self.domain.clone(), std::slice::from_mut(self));
        let mut solver = Solver { drafts, aliases: &[Some(0)], bound: &[], is_check: true, rng };
        (0..4).for_each(|_| solver.satisfy(&domain.checks));
    }
}

impl Solver<'_> {
    pub fn look<T>(&self, look: impl FnOnce(Scene<'_>) -> T) -> T {
        let rows =
            Vec::from_iter(self.aliases.iter().map(|own| Some(&self.drafts[(*own)?].record)));
        look(Scene { rows: &rows, bound: self.bound })
    }

    pub fn holds(&self, condition: &Condition) -> bool {
        self.look(|scene| condition.distance(scene, self.is_check)) == 0.0
    }

    fn value(&self, term: &Term) -> Option<Value> {
        self.look(|scene| term.value(scene))
    }

    /// One pass. A later part may undo an earlier one, so the caller repeats it.
    pub fn satisfy(&mut self, condition: &Condition) {
        if let Condition::All(parts) = condition {
            return parts.iter().for_each(|part| self.satisfy(part));
        }
        if self.holds(condition) {
            return;
        }
        match condition {
            Condition::Any(parts) => {
                let mut parts = Vec::from_iter(parts);
                parts.shuffle(self.rng);
                for part in parts.into_iter().take(8) {
                    self.satisfy(part);
                    if self.holds(part) {
                        break;
                    }
                }
            }
            Condition::Compare(one, operator, other) => {
                self.compare(condition, one, *operator, other)
            }
            Condition::Null(term, true) => self.write(term, Value::Null, true),
            Condition::Like(term, like, escape, true) => {
                let like =
                    Like::new(&pointer::plain(&self.value(like).unwrap_or_default()), *escape);
                let filling = String::from_iter(
                    (0..self.rng.random_range(0..4)).map(|_| self.rng.random_range('a'..='z')),
                );
                self.write(term, like.example(&filling).into(), false);
            }
            Condition::Matches(term, regex, true) => {
                let text = of_pattern(regex.as_str().trim_start_matches("(?i)"), self.rng);
                text.into_iter().for_each(|text| self.write(term, text.into(), false));
            }
            Condition::Null(term, _) | Condition::Like(term, ..) | Condition::Matches(term, ..) => {
                self.redraw(term)
            }
            Condition::All(_) | Condition::Unknown => {}
        }
    }

    fn compare(&mut self, whole: &Condition, one: &Term, operator: Operator, other: &Term) {
        let is_null = |term| self.value(term).is_some_and(|own| own.is_null());
        let mut sides = vec![(one, operator, other), (other, operator.mirrored(), one)];
        sides.retain(|side| self.free(side.0).is_some());
        if sides.iter().any(|side| is_null(side.0)) {
            sides.retain(|side| is_null(side.0));
        }
        let Some(&(target, operator, source)) = sides.choose(self.rng) else { return };
        if self.value(source).is_some_and(|own| own.is_null()) {
            self.redraw(source);
        }
        if operator != Operator::Equal {
            // A value of its own is likelier to suit its column and its entity.
            self.redraw(target);
            if self.holds(whole) && self.rng.random_bool(0.5) {
                return;
            }
        }
        let Some(source_value) = self.value(source) else { return };
        let by = [1.0, 1.0, 1.0, 2.0, 10.0, 0.5, 0.01].choose(self.rng).copied().unwrap_or(1.0);
        let by =
            if self.value(target).is_some_and(|own| own.is_f64()) { by } else { f64::ceil(by) };
        let pins = operator == Operator::Equal && !self.is_check && self.free(source).is_none();
        self.write(target, operator.passing(&source_value, by), pins);
    }

    /// The draft and the cell that decide a term, if that cell may change.
    fn free<'t>(&self, term: &'t Term) -> Option<(usize, &'t [String])> {
        match term {
            Term::Cell(alias, path) => {
                let draft = (*self.aliases.get(*alias)?)?;
                (!self.drafts[draft].is_pinned(path)).then_some((draft, path))
            }
            Term::Cased(inner, _) | Term::Length(inner) => self.free(inner),
            Term::Sum(one, other, _) => self.free(one).or_else(|| self.free(other)),
            _ => None,
        }
    }

    fn redraw(&mut self, term: &Term) {
        let Some((index, path)) = self.free(term) else { return };
        let draft = &mut self.drafts[index];
        let value = match draft.domain.is_documents {
            true => follow(&draft.domain.draft(draft.entity, self.rng), path).cloned(),
            false => None,
        };
        let value = value.unwrap_or_else(|| draft.domain.draw(&path[0], draft.entity, self.rng));
        draft.set(path, value, false);
    }

    /// Makes a term have this value.
    fn write(&mut self, term: &Term, value: Value, pins: bool) {
        let Some((index, path)) = self.free(term) else { return };
        match term {
            Term::Cased(inner, _) => self.write(inner, value, pins),
            Term::Length(inner) => {
                let length = cell::number(&value).unwrap_or_default().clamp(0.0, 1000.0) as usize;
                let resized = match self.value(inner).unwrap_or_default() {
                    Value::Array(items) => items
                        .into_iter()
                        .chain(std::iter::once(1.into()))
                        .cycle()
                        .take(length)
                        .collect(),
                    old => String::from_iter(
                        pointer::plain(&old).chars().chain(['a']).cycle().take(length),
                    )
                    .into(),
                };
                self.write(inner, resized, false);
            }
            Term::Sum(one, other, factor) => {
                let number = |term| cell::number(&self.value(term)?);
                let Some((sum, (first, second))) =
                    cell::number(&value).zip(number(one).zip(number(other)))
                else {
                    return;
                };
                match self.free(one) {
                    Some(_) => self.write(one, cell::from_number(sum - second * factor), false),
                    None => self.write(other, cell::from_number((sum - first) / factor), false),
                }
            }
            _ => self.drafts[index].set(path, value, pins),
        }
    }
}
