//! Small changes that keep a value valid.

use serde_json::{Map, Value};

use crate::dice::Dice;
use crate::generate::{Generator, Place};
use crate::limits::Kinds;
use crate::shape::{Form, ShapeId, Shapes};
use crate::{Rng, string};

/// Arrays and maps grow to this many entries, unless the schema names a bound.
const USUAL_ENTRIES: usize = 5;
/// Nothing is added below this level, so repeated changes cannot grow a value without end.
const DEEPEST_GROWTH: usize = 8;

impl Shapes {
    /// Changes a value a little, keeping it valid. Steps get shorter as `focus` goes from 0 to 1.
    /// A value that has no valid neighbour, such as a constant, stays as it is.
    pub fn mutate(&self, id: ShapeId, value: &mut Value, focus: f64, rng: &mut Rng) {
        self.mutate_named(id, "", value, focus, rng);
    }

    /// Like [`Shapes::mutate`], for a field whose name may tell what it holds.
    pub fn mutate_named(
        &self,
        id: ShapeId,
        name: &str,
        value: &mut Value,
        focus: f64,
        rng: &mut Rng,
    ) {
        let focus = if focus > 0.0 { focus.min(1.0) } else { 0.0 };
        let mut mutator = Mutator { shapes: self, focus, rng };
        let place = Place { hint: self.hint(name), ..Place::default() };
        for _ in 0..16 {
            if mutator.change(id, value, place) {
                return;
            }
        }
    }
}

struct Mutator<'a> {
    shapes: &'a Shapes,
    focus: f64,
    rng: &'a mut Rng,
}

impl Mutator<'_> {
    fn generator(&mut self) -> Generator<'_> {
        Generator::new(self.shapes, 0.3, self.rng)
    }

    /// False if the value is still the same.
    fn change(&mut self, id: ShapeId, value: &mut Value, place: Place) -> bool {
        let shapes = self.shapes;
        let shape = shapes.get(id);
        let Some(form) = shapes.form_of(id, value) else {
            return self.renew(id, value, place);
        };
        let varied = shape.forms.len() > 1
            || (form.likely != Kinds::NUMBER && form.likely.each().count() > 1);
        if varied && self.rng.chance(0.1) {
            return self.renew(id, value, place);
        }
        // A value that was invalid to begin with may change freely.
        let backup = (form.checked && shapes.admits(id, value)).then(|| value.clone());
        let limits = &form.limits;
        let changed = match value {
            _ if limits.choices.is_some() => self.renew(id, value, place),
            Value::Null => self.renew(id, value, place),
            Value::Bool(flag) => {
                *flag = !*flag;
                true
            }
            Value::Number(number) => {
                let near = limits.range.near(
                    number,
                    form.viable.has(Kinds::FRACTION),
                    self.focus,
                    self.rng,
                );
                self.replace(id, value, near)
            }
            Value::String(text) => {
                let near = string::near(text, limits, place.hint, self.focus, self.rng);
                self.replace(id, value, near.into())
            }
            Value::Array(items) => self.change_array(form, items, place),
            Value::Object(members) => self.change_object(form, members, place),
        };
        match backup {
            Some(backup) if changed && !shapes.admits(id, value) => {
                *value = backup;
                false
            }
            _ => changed,
        }
    }

    fn renew(&mut self, id: ShapeId, value: &mut Value, place: Place) -> bool {
        let new = self.generator().value(id, place);
        self.replace(id, value, new)
    }

    fn replace(&self, id: ShapeId, value: &mut Value, new: Value) -> bool {
        let better =
            new != *value && (self.shapes.admits(id, &new) || !self.shapes.admits(id, value));
        if better {
            *value = new;
        }
        better
    }

    fn change_array(&mut self, form: &Form, items: &mut Vec<Value>, place: Place) -> bool {
        let below = place.below(place.hint, false);
        if !items.is_empty() && self.rng.chance(0.8) {
            let index = self.rng.between(0, items.len() - 1);
            return self.change(form.item_shape(index), &mut items[index], below);
        }
        let count = form.limits.items;
        let most =
            if count.max <= 100 { count.max } else { count.min.saturating_add(USUAL_ENTRIES) };
        let shape = form.item_shape(items.len());
        let grows =
            items.len() < most && place.level < DEEPEST_GROWTH && self.shapes.is_satisfiable(shape);
        let shrinks = items.len() > count.min;
        if grows && (!shrinks || self.rng.chance(0.5)) {
            let item = self.generator().item(form, shape, items, 8, below);
            return item.map(|item| items.push(item)).is_some();
        }
        if shrinks {
            // Taking an item out of a tuple would shift the others to the wrong places.
            let last = items.len() - 1;
            items.remove(self.rng.between(form.prefix.len().min(last), last));
        }
        shrinks
    }

    fn change_object(
        &mut self,
        form: &Form,
        members: &mut Map<String, Value>,
        place: Place,
    ) -> bool {
        if (members.is_empty() || self.rng.chance(0.2)) && self.grow(form, members, place) {
            return true;
        }
        if self.rng.chance(0.1) {
            let optional = members.keys().map(|key| (key, usize::from(!form.requires(key))));
            if let Some(key) = self.rng.weighted(optional).cloned() {
                return members.shift_remove(&key).is_some();
            }
        }
        let index = self.rng.weighted(members.values().map(weight).enumerate());
        let Some((key, member)) = index.and_then(|index| members.iter_mut().nth(index)) else {
            return false;
        };
        let hint = form.members.get(key).map(|member| member.hint).unwrap_or_default();
        self.change(form.member_shape(key), member, place.below(hint, !form.requires(key)))
    }

    fn grow(&mut self, form: &Form, members: &mut Map<String, Value>, place: Place) -> bool {
        if place.level >= DEEPEST_GROWTH {
            return false;
        }
        let open = self.shapes.is_map(form) && members.len() < form.members.len() + USUAL_ENTRIES;
        let mut generator = self.generator();
        let grown = generator.add_declared(form, members, place)
            || (open && generator.add_entry(form, members, place));
        if grown {
            generator.add_dependents(form, members, place);
        }
        grown
    }
}

/// A leaf weighs 1, and a container about as much as its parts.
fn weight(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().take(USUAL_ENTRIES).map(weight).sum::<usize>(),
        Value::Object(members) => 1 + members.values().map(weight).sum::<usize>(),
        _ => 1,
    }
}
