//! Changes a refused call as its answer asks, and remembers the changes that led to a success.

use serde_json::Value;
use shakedown_model::{Fresh, Response, pointer};

use crate::build::{Builder, Fill};
use crate::chance::Chance;
use crate::complaint::{Complaint, Wish, complaints};
use crate::genome::{Call, Origin, Root, Spot, Test};
use crate::names::{self, noun};
use crate::surface::Place;

/// A rule that the document does not state.
#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    pub spot: Spot,
    pub wish: Wish,
}

impl Lesson {
    /// The chance that a new call obeys it. Dropping a field was only a guess, and costs what the field could reach.
    pub fn trust(&self) -> f64 {
        if matches!(self.wish, Wish::Other | Wish::Existing) { 0.6 } else { 0.95 }
    }
}

impl Builder<'_> {
    /// The test with its last call repaired; none if the answer gives no lead.
    pub fn repair(&mut self, mut test: Test, response: &Response) -> Option<Test> {
        let mut call = test.calls.pop()?;
        let places = self.surface.places(&call);
        let mut lessons: Vec<Lesson> = Vec::new();
        for complaint in complaints(response) {
            for lesson in self.read(&call, &places, &complaint) {
                // Several complaints about one field are the branches of a union, and one of them will do.
                match lessons.iter().position(|known| known.spot == lesson.spot) {
                    Some(known) if self.rng.chance(0.5) => lessons[known] = lesson,
                    Some(_) => {}
                    None => lessons.push(lesson),
                }
            }
        }
        let mut changed = false;
        for lesson in lessons {
            if self.apply(&mut call, &lesson) {
                self.tie_references(&mut test, &mut call, Some(&lesson.spot));
                call.lessons.retain(|old| old.spot != lesson.spot || old.wish == Wish::Present);
                call.lessons.push(lesson);
                changed = true;
            }
        }
        if !changed && !self.guess(&mut test, &mut call, places) {
            return None;
        }
        (call.exemplar, call.change) = (None, None);
        test.calls.push(call);
        Some(test)
    }

    /// With no field named, drops half of what is optional, or adds some if there is nothing to drop.
    fn guess(&mut self, test: &mut Test, call: &mut Call, places: Vec<Place>) -> bool {
        let (present, absent): (Vec<Place>, Vec<Place>) =
            places.into_iter().filter(|place| !place.required).partition(|place| place.present);
        let mut changed = false;
        if present.len() > 1 {
            for place in present.iter().rev() {
                changed |= self.rng.chance(0.5) && call.remove(&place.spot);
            }
            return changed;
        }
        for place in absent {
            if self.rng.chance(0.5) {
                let value = self.value(place.shape, &place.name, Fill::MINIMAL);
                changed |= call.set(&place.spot, value);
                self.tie_references(test, call, Some(&place.spot));
            }
        }
        changed
    }

    fn read(&mut self, call: &Call, places: &[Place], complaint: &Complaint) -> Vec<Lesson> {
        let wish = complaint.wish();
        let located = self.locate(call, places, &complaint.path);
        let vague = located.as_ref().is_none_or(|spot| {
            call.get(spot).is_some_and(Value::is_object)
                && matches!(wish, Wish::Other | Wish::Present | Wish::Absent)
        });
        let mut spot =
            if vague { mentioned(call, places, complaint, &wish, located.as_ref()) } else { None }
                .or(located);
        if spot.is_none() && wish == Wish::Present {
            spot = complaint
                .missing_name()
                .filter(|_| call.body.is_some())
                .map(|name| Spot::body(format!("/{}", name.replace('.', "/"))));
        }
        if spot.is_none() && wish == Wish::Unique {
            let texts = places.iter().filter(|place| {
                call.get(&place.spot).is_some_and(Value::is_string)
                    && call.tie_at(&place.spot).is_none()
            });
            return texts
                .take(4)
                .map(|place| Lesson { spot: place.spot.clone(), wish: Wish::Unique })
                .collect();
        }
        let Some(spot) = spot else { return Vec::new() };
        let mut lessons = Vec::new();
        if call.get(&spot).is_none() && wish != Wish::Present {
            lessons.push(Lesson { spot: spot.clone(), wish: Wish::Present });
        }
        if lessons.is_empty() || !matches!(wish, Wish::Absent | Wish::Other | Wish::Existing) {
            lessons = vec![Lesson { spot, wish }];
        }
        lessons
    }

    /// The place that a complaint's path leads to. Keys that the value lacks are the names of union branches, unless last.
    fn locate(&self, call: &Call, places: &[Place], path: &[String]) -> Option<Spot> {
        let (first, rest) = path.split_first()?;
        let labelled = matches!(
            first.as_str(),
            "body" | "query" | "querystring" | "path" | "header" | "cookie" | "params"
        );
        let keys = if labelled && call.get(&Spot::body(pointer::child("", first))).is_none() {
            rest
        } else {
            path
        };
        let parameters = &self.surface.operation(call.op).parameters;
        let parameter = keys
            .first()
            .and_then(|name| parameters.iter().position(|parameter| same(&parameter.name, name)));
        if let Some(index) = parameter.filter(|_| first != "body") {
            return Some(Spot::whole(Root::Param(index)));
        }
        let mut spot = Spot::body("");
        let mut value = call.get(&spot)?;
        for (index, key) in keys.iter().enumerate() {
            let member = value
                .as_object()
                .and_then(|members| members.iter().find(|(name, _)| same(name, key)));
            let item = key
                .parse()
                .ok()
                .and_then(|position: usize| value.as_array()?.get(position))
                .map(|item| (key, item));
            if let Some((name, inner)) = member.or(item) {
                (spot.pointer, value) = (pointer::child(&spot.pointer, name), inner);
            } else if index + 1 == keys.len()
                && value.is_object()
                && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
            {
                let known = places
                    .iter()
                    .filter(|place| place.spot.within(&spot) && same(&place.name, key))
                    .min_by_key(|place| place.spot.pointer.len());
                return Some(known.map_or_else(
                    || Spot::body(pointer::child(&spot.pointer, key)),
                    |place| place.spot.clone(),
                ));
            }
        }
        Some(spot)
    }

    /// Makes a call obey a lesson. False if that changes nothing.
    pub fn apply(&mut self, call: &mut Call, lesson: &Lesson) -> bool {
        let spot = &lesson.spot;
        let parent_is_there = pointer::split_last(&spot.pointer).is_none_or(|(parent, _)| {
            call.get(&Spot { root: spot.root, pointer: parent.into() }).is_some()
        });
        if !parent_is_there && spot.pointer.matches('/').count() > 2 {
            return false;
        }
        let place = self.surface.places(call).into_iter().find(|place| place.spot == *spot);
        let name = place
            .as_ref()
            .map_or_else(|| spot.keys().pop().unwrap_or_default(), |place| place.name.clone());
        let old = call.get(spot).cloned();
        let optional = place.as_ref().is_none_or(|place| !place.required);
        let value = match &lesson.wish {
            Wish::Absent => {
                return !self.surface.is_path(call.op, spot)
                    && !spot.pointer.is_empty() | optional
                    && call.remove(spot);
            }
            Wish::Other | Wish::Existing if old.is_none() => return false,
            Wish::Other | Wish::Existing if optional && self.rng.chance(0.7) => {
                return call.remove(spot);
            }
            Wish::Existing => {
                return self
                    .pool
                    .draw(&name, &mut self.rng)
                    .is_some_and(|value| borrow(call, spot, value));
            }
            Wish::Unique => return old.is_some() && self.make_unique(call, spot, place.as_ref()),
            Wish::Present if old.as_ref().is_some_and(|old| !is_hollow(old)) => return false,
            Wish::Present if place.is_none() && names::is_unique(&noun(&name)) => {
                return self.make_unique(call, spot, None);
            }
            Wish::Present | Wish::Other => Some(self.another(place.as_ref(), &name)),
            Wish::OneOf(choices) => self.rng.pick(choices).map(|choice| like(choice, old.as_ref())),
            Wish::Format(format) => {
                shakedown_schema::of_format(format, &mut self.rng).map(Value::from)
            }
            Wish::Pattern(pattern) => {
                shakedown_schema::of_pattern(pattern, &mut self.rng).map(Value::from)
            }
            Wish::Like(Value::Array(_)) => {
                Some(old.iter().filter(|old| !old.is_array()).cloned().collect())
            }
            Wish::Like(example) => Some(example.clone()),
            Wish::Between(low, high) => old.as_ref().and_then(|old| bounded(old, *low, *high)),
        };
        value.is_some_and(|mut value| {
            shakedown_schema::defuse(&mut value);
            Some(&value) != old.as_ref() && call.set(spot, value)
        })
    }

    fn make_unique(&mut self, call: &mut Call, spot: &Spot, place: Option<&Place>) -> bool {
        if let Some(place) =
            place.filter(|place| !self.surface.shapes.get(place.shape).is_untyped())
        {
            return self.freshen(call, place);
        }
        let mail = spot.pointer.to_lowercase().ends_with("mail");
        let fresh = Fresh::Text {
            prefix: String::new(),
            letters: 10,
            suffix: if mail { "@mail.invalid".into() } else { String::new() },
        };
        let done = call.set(spot, fresh.value(|| rand::Rng::next_u64(&mut self.rng)));
        call.tie(spot.clone(), Origin::Fresh(fresh), None);
        done
    }

    /// Some other value for a place: from its schema, from answers, or from its name alone.
    fn another(&mut self, place: Option<&Place>, name: &str) -> Value {
        let typed = place.filter(|place| !self.surface.shapes.get(place.shape).is_untyped());
        let seen = if self.rng.chance(0.3) { self.pool.draw(name, &mut self.rng) } else { None };
        match (typed, seen) {
            (Some(place), Some(seen)) if self.surface.shapes.admits(place.shape, &seen) => seen,
            (Some(place), _) => {
                let fill = Fill {
                    examples: 0.5,
                    optional: if self.rng.chance(0.5) { 0.0 } else { 0.6 },
                    ..Fill::MINIMAL
                };
                self.value(place.shape, name, fill)
            }
            (None, Some(seen)) => seen,
            (None, None) => self.value(self.surface.text, name, Fill::MINIMAL),
        }
    }
}

fn borrow(call: &mut Call, spot: &Spot, value: Value) -> bool {
    call.borrowed = true;
    // A value from the pool never names the item that a write acts on.
    spot.root == Root::Body && call.set(spot, value)
}

fn same(ours: &str, theirs: &str) -> bool {
    let letters = |name: &str| {
        name.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    ours == theirs || letters(ours) == letters(theirs)
}

/// The place that a complaint's text names, below `within` if that is given.
fn mentioned(
    call: &Call,
    places: &[Place],
    complaint: &Complaint,
    wish: &Wish,
    within: Option<&Spot>,
) -> Option<Spot> {
    let places = || {
        places.iter().filter(|place| {
            !place.name.is_empty()
                && within.is_none_or(|outer| place.spot.within(outer) && place.spot != *outer)
        })
    };
    let mentions = complaint.mentions();
    let by_name = mentions.iter().enumerate().find_map(|(index, mention)| {
        let last = mention.rsplit('.').next().unwrap_or(mention);
        let pair = format!("{mention}{}", mentions.get(index + 1).map_or("", String::as_str));
        let named = places().filter(|place| same(&place.name, &pair) || same(&place.name, last));
        let fitting = named
            .filter(|place| *wish != Wish::Present || call.get(&place.spot).is_none_or(is_hollow));
        fitting.min_by_key(|place| {
            (!place.present, !same(&place.name, &pair), place.spot.pointer.len())
        })
    });
    let is_quoted = |place: &&Place| {
        call.get(&place.spot)
            .and_then(Value::as_str)
            .is_some_and(|sent| sent.len() >= 3 && mentions.iter().any(|mention| mention == sent))
    };
    places().find(is_quoted).or(by_name).map(|place| place.spot.clone())
}

fn is_hollow(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(serde_json::Map::is_empty)
}

/// A choice that was read as text, as a number if the field held one.
fn like(choice: &Value, old: Option<&Value>) -> Value {
    let number = choice
        .as_str()
        .and_then(|text| text.parse::<i64>().ok())
        .filter(|_| old.is_none_or(Value::is_number));
    number.map_or_else(|| choice.clone(), Value::from)
}

/// The value, or its length, moved inside the bounds.
fn bounded(old: &Value, low: Option<f64>, high: Option<f64>) -> Option<Value> {
    let clamp = |number: f64| number.max(low.unwrap_or(f64::MIN)).min(high.unwrap_or(f64::MAX));
    let length = |length: usize| clamp(length as f64).clamp(0.0, 4096.0) as usize;
    Some(match old {
        Value::Number(number) => match clamp(number.as_f64()?) {
            whole if whole.fract() == 0.0 => (whole as i64).into(),
            fraction => fraction.into(),
        },
        Value::String(text) => text
            .chars()
            .chain("Aa1".chars().cycle())
            .take(length(text.chars().count()))
            .collect::<String>()
            .into(),
        Value::Array(items) => items
            .iter()
            .cloned()
            .chain(std::iter::repeat(items.first().cloned().unwrap_or_else(|| "item".into())))
            .take(length(items.len()).min(64))
            .collect(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn bounds_apply_to_numbers_and_lengths() {
        assert_eq!(bounded(&json!(900), None, Some(50.0)), Some(json!(50)));
        assert_eq!(bounded(&json!("ab"), Some(5.0), None), Some(json!("abAa1")));
        assert_eq!(bounded(&json!([7]), Some(2.0), None), Some(json!([7, 7])));
    }
}
