//! Valid values at the edges of what a schema allows.

use serde_json::{Map, Value, json};

use super::{Generator, Place};
use crate::Rng;
use crate::dice::Dice;
use crate::format::Hint;
use crate::limits::Kinds;
use crate::shape::{Form, ShapeId, Shapes};

/// Keys that stores and object mappers treat specially.
const ODD_KEYS: [&str; 10] = ["", " ", "a.b", "$a", "a/b", "0", "a\0b", "🦀", "id", "a[0]"];

impl Shapes {
    /// A valid value at an edge: a bound, an extreme length, awkward text, null, or junk where anything goes.
    pub fn boundary(&self, id: ShapeId, rng: &mut Rng) -> Value {
        self.boundary_named(id, "", rng)
    }

    /// Like [`Shapes::boundary`], for a field whose name may tell that it holds a date or a host.
    pub fn boundary_named(&self, id: ShapeId, name: &str, rng: &mut Rng) -> Value {
        let place = Place { hint: self.hint(name), ..Place::default() };
        for _ in 0..6 {
            let mut generator = Generator::new(self, 0.5, rng);
            if let Some(value) = generator.edge(id, place).filter(|value| self.admits(id, value)) {
                return value;
            }
            if generator.is_exhausted() {
                break;
            }
        }
        Generator::new(self, 0.5, rng).value(id, place)
    }

    /// A valid string that has more than its pattern asks for; none unless a missing anchor allows that.
    pub fn padded(&self, id: ShapeId, name: &str, rng: &mut Rng) -> Option<Value> {
        let mut forms = self.get(id).substantial();
        let text =
            forms.find_map(|form| crate::string::padded(&form.limits, self.hint(name), rng))?;
        Some(text.into()).filter(|value| self.admits(id, value))
    }
}

impl Generator<'_> {
    fn edge(&mut self, id: ShapeId, place: Place) -> Option<Value> {
        self.boundary = 1.0;
        let form = self.form(self.shapes.get(id), place)?;
        if form.limits.choices.is_some() {
            return Some(self.of_form(form, place));
        }
        let mut kind = self.kind(form, place);
        if form.is_untyped() && self.rng.chance(0.5) {
            kind = self.rng.weighted(form.viable.each().map(|kind| (kind, 1)))?;
        }
        Some(match kind {
            Kinds::ARRAY => self.edge_array(form, place).into(),
            Kinds::OBJECT => self.edge_object(form, place).into(),
            _ => self.of_kind(form, kind, place),
        })
    }

    fn edge_array(&mut self, form: &Form, place: Place) -> Vec<Value> {
        match self.rng.between(0, 3) {
            0 => self.array(form, Some(0), place),
            1 => self.array(form, Some(2), place),
            2 => {
                (self.boundary, self.optional) = (0.0, 0.0);
                let length = self.rng.one_of([33, 101, 257]);
                self.array(form, Some(length), place)
            }
            _ => {
                self.boundary = 0.0;
                let mut items = self.array(form, Some(2), place);
                if let Some(first) = items.first().cloned() {
                    items.fill(first);
                }
                items
            }
        }
    }

    fn edge_object(&mut self, form: &Form, place: Place) -> Map<String, Value> {
        let open = self.shapes.is_map(form);
        let way = self.rng.between(0, if open { 4 } else { 2 });
        (self.optional, self.boundary) = match way {
            1 => (1.0, 0.0),
            2 => (0.7, 0.5),
            _ => (0.0, 0.0),
        };
        let mut members = self.object(form, place);
        if way > 2 {
            let key = if way == 3 { self.rng.one_of(ODD_KEYS).to_owned() } else { self.rng.word() };
            let shape = form.member_shape(&key);
            self.boundary = 0.5;
            let member = match self.shapes.get(shape).is_untyped() && way == 4 {
                true => self.junk(),
                false => self.value(shape, place.below(Hint::default(), true)),
            };
            members.insert(key, member);
        }
        members
    }

    fn junk(&mut self) -> Value {
        let core = json!([null, {}, [], "", -1, 1e308, {"": null}]);
        (0..self.rng.one_of([0, 2, 8, 40])).fold(core, |inner, _| {
            if self.rng.chance(0.5) { json!([inner]) } else { json!({"a": inner}) }
        })
    }
}
