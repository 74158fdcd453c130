//! Builds arrays.

use serde_json::Value;

use super::{Generator, Place};
use crate::choices::among;
use crate::dice::Dice;
use crate::shape::{Form, ShapeId};

/// No array is made longer, whatever `minItems` says.
pub(crate) const MOST_ITEMS: usize = 2000;

impl Generator<'_> {
    /// An array of the wanted length, or of a usual one, as far as the form allows it.
    pub(super) fn array(&mut self, form: &Form, wanted: Option<usize>, place: Place) -> Vec<Value> {
        let mut items = Vec::new();
        if self.is_cut(form, place) {
            return items;
        }
        let tuple = form.prefix.len();
        let contained =
            form.contained.iter().flat_map(|(shape, count)| std::iter::repeat_n(*shape, *count));
        let contained: Vec<ShapeId> = contained.take(MOST_ITEMS).collect();
        let wanted = wanted.unwrap_or_else(|| self.usual_length(form, place));
        let needed = if contained.is_empty() { 0 } else { tuple + contained.len() };
        let length = form.limits.items.nearest(wanted.max(needed)).min(MOST_ITEMS);
        for index in 0..length {
            let optional = index >= form.limits.items.min.max(needed);
            let special = contained.get(length - 1 - index).filter(|_| index >= tuple);
            let shape = special.copied().unwrap_or(form.item_shape(index));
            if self.is_cut(form, place) || (optional && !self.shapes.is_satisfiable(shape)) {
                break;
            }
            // The array was the optional step, so its first item is as full as it would be.
            let below = place.below(place.hint, optional && index > 0);
            match self.item(form, shape, &items, if optional { 8 } else { 200 }, below) {
                Some(item) => items.push(item),
                None => break,
            }
        }
        items
    }

    fn usual_length(&mut self, form: &Form, place: Place) -> usize {
        let filled = self.optional > 0.0 && place.optionals < 4 && !self.is_cramped(place);
        match form.prefix.len() {
            0 if !(filled && self.rng.chance(0.9)) => 0,
            0 if self.wants_more(place) => self.rng.one_of([1, 2, 2, 3, 5]),
            0 => 1,
            tuple => tuple + usize::from(form.item != ShapeId::ANY && self.wants_more(place)),
        }
    }

    /// An item to go with the others; `None` if they must differ and no new one was found.
    pub fn item(
        &mut self,
        form: &Form,
        shape: ShapeId,
        others: &[Value],
        tries: usize,
        place: Place,
    ) -> Option<Value> {
        let saved = (self.wide, self.optional);
        let mut found = None;
        for attempt in 0..tries {
            let item = self.value(shape, place);
            if !form.limits.unique || !among(others, &item) {
                found = Some(item);
                break;
            }
            if self.is_exhausted() {
                break;
            }
            (self.wide, self.optional) = (attempt > 2, self.optional.max(0.5));
        }
        (self.wide, self.optional) = saved;
        found
    }
}
