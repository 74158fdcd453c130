//! Builds valid values.

mod array;
mod edge;
mod object;

use serde_json::Value;

use crate::dice::Dice;
use crate::format::Hint;
use crate::limits::Kinds;
use crate::shape::{ENDLESS, Form, Shape, ShapeId, Shapes};
use crate::{Rng, string};
pub(crate) use array::MOST_ITEMS;

/// Once a value has this many pieces, it only gets what it must have.
const ROOMY: usize = 250;
/// Once this many pieces were built, failed attempts included, even required ones are left out.
const EXHAUSTED: usize = 30_000;
const DEEPEST: usize = 48;
const ATTEMPTS: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Style {
    /// The chance of each optional member, thinning with depth; 0 gives the minimal value.
    pub optional: f64,
    /// The chance that a leaf is a boundary value.
    pub boundary: f64,
    /// The chance of a valid example or default, where there is one.
    pub examples: f64,
    /// The name of the root value, such as the parameter's; may be empty.
    pub name: String,
}

impl Shapes {
    /// A valid value if the schema can be satisfied, else a best effort. It is always finite.
    pub fn generate(&self, id: ShapeId, style: &Style, rng: &mut Rng) -> Value {
        let mut generator = Generator::new(self, style.optional, rng);
        (generator.boundary, generator.examples) = (style.boundary, style.examples);
        generator.value(id, Place { hint: self.hint(&style.name), ..Place::default() })
    }
}

/// Where in the whole a value goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub hint: Hint,
    /// How many containers hold it.
    pub level: usize,
    /// How many of the steps down to it could have been left out.
    pub optionals: usize,
}

impl Place {
    pub fn below(self, hint: Hint, optional: bool) -> Self {
        Self { hint, level: self.level + 1, optionals: self.optionals + usize::from(optional) }
    }
}

pub(crate) struct Generator<'a> {
    shapes: &'a Shapes,
    rng: &'a mut Rng,
    optional: f64,
    boundary: f64,
    examples: f64,
    /// Plain values have failed, so choose from all that is allowed.
    wide: bool,
    size: usize,
    spent: usize,
}

impl<'a> Generator<'a> {
    pub fn new(shapes: &'a Shapes, optional: f64, rng: &'a mut Rng) -> Self {
        Self { shapes, rng, optional, boundary: 0.0, examples: 0.0, wide: false, size: 0, spent: 0 }
    }

    pub fn value(&mut self, id: ShapeId, place: Place) -> Value {
        let is_outermost = self.spent == 0;
        let value = self.attempt(id, place);
        let is_bloated = is_outermost && self.is_exhausted() && self.size > 10 * ROOMY;
        if !is_bloated || self.shapes.admits(id, &value) {
            return value;
        }
        // A huge value that was cut short is no more valid than a small one, and slows all that handles it.
        (self.size, self.spent) = (0, EXHAUSTED - ROOMY);
        self.attempt(id, place)
    }

    fn attempt(&mut self, id: ShapeId, place: Place) -> Value {
        let shape = self.shapes.get(id);
        self.size += 1;
        self.spent += 1;
        if !self.wide && !shape.examples.is_empty() && self.rng.chance(self.examples) {
            let mut example = self.rng.pick(&shape.examples).cloned().unwrap_or_default();
            self.shapes.drop_read_only(id, &mut example);
            if self.shapes.admits(id, &example) {
                return example;
            }
        }
        let saved = (self.optional, self.boundary, self.wide, self.size);
        let mut first = None;
        let mut chosen = None;
        for attempt in 0..ATTEMPTS {
            // A form gets a few tries, or those that are hard to hit would hardly ever show up.
            chosen = match chosen {
                Some(form) if attempt % 4 == 0 => Some(next_form(shape, form)),
                Some(form) => Some(form),
                None => self.form(shape, place),
            };
            let Some(form) = chosen else { break };
            let mut value = self.of_form(form, place);
            let settled = !form.checked || shape.height == ENDLESS || self.is_exhausted();
            if settled || self.shapes.admits(id, &value) || self.repair(id, form, &mut value, place)
            {
                first = Some(value);
                break;
            }
            first.get_or_insert(value);
            self.size = saved.3;
            if attempt > 0 {
                self.optional = self.rng.one_of([0.0, 0.5, 1.0]);
                self.wide = attempt > 2;
                self.boundary = if attempt > 8 { self.rng.one_of([0.0, 0.5]) } else { saved.1 };
            }
        }
        (self.optional, self.boundary, self.wide, _) = saved;
        first.unwrap_or_default()
    }

    fn is_exhausted(&self) -> bool {
        self.spent > EXHAUSTED
    }

    /// Whether to take the shortest way out of recursion.
    fn is_cramped(&self, place: Place) -> bool {
        self.size > 2 * ROOMY || place.level > if self.optional > 0.0 { 10 } else { 4 }
    }

    /// Whether to add something that may be left out.
    fn wants_more(&mut self, place: Place) -> bool {
        const THINNING: [f64; 7] = [1.0, 0.7, 0.45, 0.3, 0.2, 0.1, 0.05];
        let room = place.level == 0 || (self.size < ROOMY && place.level < 14);
        let share = THINNING.get(place.optionals).copied().unwrap_or(0.0);
        room && !self.is_exhausted() && self.rng.chance(self.optional * share)
    }

    /// The weight of null beside 20 for anything else.
    fn null_weight(&self) -> usize {
        if self.wide {
            20
        } else {
            usize::from(self.optional > 0.0) + (self.boundary * 8.0).min(8.0) as usize
        }
    }

    fn form(&mut self, shape: &'a Shape, place: Place) -> Option<&'a Form> {
        if let [only] = shape.forms.as_slice() {
            return Some(only);
        }
        let (cramped, null) = (self.is_cramped(place), self.null_weight());
        let highest = if cramped { shape.height } else { shape.height.max(ENDLESS - 1) };
        let forms = shape.forms.iter().filter(|form| form.height <= highest);
        let weighted =
            forms.clone().map(|form| (form, if form.viable == Kinds::NULL { null } else { 20 }));
        self.rng.weighted(weighted).or_else(|| forms.clone().next())
    }

    fn kind(&mut self, form: &Form, place: Place) -> Kinds {
        let likely = if self.wide && self.rng.chance(0.3) { Kinds::ALL } else { form.likely };
        let mut kinds = (likely & form.viable).or(form.viable).or(form.likely);
        if kinds.each().nth(1).is_none() {
            return kinds;
        }
        if self.is_cramped(place) {
            let high = kinds.each().filter(|kind| self.shapes.height(form, *kind) > form.height);
            kinds = high.fold(kinds, Kinds::without).or(form.viable).or(kinds);
        }
        let (untyped, null) = (form.is_untyped(), self.null_weight());
        let weight = |kind| match kind {
            _ if self.wide => 20,
            Kinds::NULL => null,
            Kinds::STRING if untyped && place.hint.format.is_some() => 400,
            Kinds::OBJECT if untyped && place.level == 0 => 240,
            Kinds::OBJECT if untyped && place.optionals < 2 => 100,
            Kinds::STRING if untyped => 60,
            Kinds::ARRAY | Kinds::OBJECT | Kinds::FRACTION if untyped => 8,
            _ => 20,
        };
        self.rng.weighted(kinds.each().map(|kind| (kind, weight(kind)))).unwrap_or(Kinds::NULL)
    }

    fn of_form(&mut self, form: &Form, place: Place) -> Value {
        let limits = &form.limits;
        if let Some(choices) = limits.choices.as_ref().filter(|choices| !choices.is_empty()) {
            let null = self.null_weight();
            let weighted =
                choices.iter().map(|choice| (choice, if choice.is_null() { null } else { 20 }));
            return self.rng.weighted(weighted).cloned().unwrap_or_default();
        }
        let kind = self.kind(form, place);
        self.of_kind(form, kind, place)
    }

    fn of_kind(&mut self, form: &Form, kind: Kinds, place: Place) -> Value {
        let limits = &form.limits;
        match kind {
            Kinds::BOOLEAN => self.rng.chance(0.5).into(),
            Kinds::INTEGER | Kinds::FRACTION => {
                let fraction = kind == Kinds::FRACTION;
                if self.rng.chance(self.boundary) {
                    return limits.range.edge(fraction, self.rng);
                }
                limits.range.plain(fraction, place.hint.quantity, self.wide, self.rng)
            }
            Kinds::STRING => {
                let hint = if self.wide && self.rng.chance(0.5) {
                    place.hint.only_addresses()
                } else {
                    place.hint
                };
                let make =
                    if self.rng.chance(self.boundary) { string::edge } else { string::plain };
                let text = make(limits, hint, self.rng);
                self.spent += text.len() / 32 + 4 * limits.patterns.len();
                text.into()
            }
            Kinds::ARRAY => self.array(form, None, place).into(),
            Kinds::OBJECT => self.object(form, place).into(),
            _ => Value::Null,
        }
    }

    /// Whether a container is cut short because nothing else would end it.
    fn is_cut(&self, form: &Form, place: Place) -> bool {
        let hopeless = form.height == ENDLESS && (place.level > 4 || self.size > ROOMY);
        hopeless || place.level > DEEPEST || self.is_exhausted()
    }
}

/// The next alternative that can be satisfied, going round.
fn next_form<'a>(shape: &'a Shape, after: &'a Form) -> &'a Form {
    let from_here = shape.forms.iter().skip_while(|form| !std::ptr::eq(*form, after));
    from_here.skip(1).chain(&shape.forms).find(|form| form.height < ENDLESS).unwrap_or(after)
}
