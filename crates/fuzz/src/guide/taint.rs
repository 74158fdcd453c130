//! Markers, and what each field turns out to be from what the app does with its marker.

use std::collections::VecDeque;

use indexmap::IndexMap;
use serde_json::Value;
use shakedown_model::sensed::{DECOY_MEMBER, Hint, marker, marker_number};
use shakedown_schema::Rng;

use super::gene::{Gene, genes};
use super::schemas::{Schemas, fit};
use crate::chance::Chance;
use crate::genome::Call;
use crate::surface::Surface;

const MOST_FIELDS: usize = 100_000;
const MOST_LESSONS: usize = 64;
const MOST_WATCHED: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Lesson {
    /// The text should spell a value of this schema.
    Schema(Value),
    /// It is compared with the field that has this marker.
    Same(usize),
    /// The object that holds it is asked for this key.
    Member(String),
    /// That object should be a value of this schema.
    Holder(Value),
}

#[derive(Default)]
pub struct Taint {
    /// By [`Gene::key`]. A field's index is the number in its marker, so a marker that the app stored and
    /// uses much later still tells where it came from.
    fields: IndexMap<u64, Vec<Lesson>>,
    /// The latest texts made from patterns, with their fields. A marker would not get past the pattern, so the
    /// agent follows these instead.
    watched: VecDeque<(String, usize)>,
}

impl Taint {
    pub fn marker(&mut self, op: usize, gene: &Gene) -> Value {
        let is_full = self.fields.len() >= MOST_FIELDS;
        let entry = self.fields.entry(if is_full { 0 } else { gene.key(op) });
        let number = entry.index();
        entry.or_default();
        marker(number).into()
    }

    pub fn watched(&self) -> Vec<String> {
        self.watched.iter().map(|(text, _)| text.clone()).collect()
    }

    /// What the hint teaches, if that is news.
    pub fn learn(&mut self, hint: &Hint) -> Option<Lesson> {
        let watched = || self.watched.iter().find(|(text, _)| *text == hint.value).map(|own| own.1);
        let field = marker_number(&hint.value).or_else(watched)?;
        let same = hint.same.as_deref().and_then(marker_number).filter(|other| *other != field);
        let lesson = (hint.schema.clone().map(Lesson::Schema))
            .or(same.map(Lesson::Same))
            .or_else(|| hint.holder.clone().map(Lesson::Holder))
            .or_else(|| hint.member.clone().map(Lesson::Member))?;
        let (_, lessons) = self.fields.get_index_mut(field)?;
        let is_news = lessons.len() < MOST_LESSONS && !lessons.contains(&lesson);
        lessons.extend(is_news.then(|| lesson.clone()));
        is_news.then_some(lesson)
    }

    /// Variants of a call that has the hint's text, each with a value that the new lesson asks for.
    pub fn follow(
        &mut self,
        surface: &Surface,
        schemas: &mut Schemas,
        call: &Call,
        (hint, lesson): (&Hint, &Lesson),
        rng: &mut Rng,
    ) -> Vec<Call> {
        let all = genes(surface, call);
        let holds = |gene: &&Gene, text: &str| {
            gene.get(call)
                .is_some_and(|own| own.as_str().is_some_and(|own| own.eq_ignore_ascii_case(text)))
        };
        let Some(gene) = all.iter().find(|gene| holds(gene, &hint.value)) else {
            return Vec::new();
        };
        let mut variants = Vec::new();
        if let Lesson::Schema(schema) = lesson {
            for value in schemas.several(schema, 10, rng) {
                let mut variant = call.clone();
                self.write(&mut variant, gene, (schema, value), rng);
                variants.push(variant);
            }
        } else {
            let mut variant = call.clone();
            self.apply(surface, schemas, &mut variant, gene, lesson, rng);
            variants.push(variant);
        }
        // The app may stop at the first field that is wrong, so the other markers give way to what is known of them.
        for variant in &mut variants {
            for other in all.iter().filter(|other| *other != gene) {
                if other
                    .get(call)
                    .as_ref()
                    .and_then(Value::as_str)
                    .and_then(marker_number)
                    .is_some()
                {
                    self.adopt(surface, schemas, variant, other, rng);
                }
            }
        }
        variants
    }

    /// Gives a gene a value that the app has asked of its field. False if it has asked nothing.
    pub fn adopt(
        &mut self,
        surface: &Surface,
        schemas: &mut Schemas,
        call: &mut Call,
        gene: &Gene,
        rng: &mut Rng,
    ) -> bool {
        let lesson = self.fields.get(&gene.key(call.op)).and_then(|own| rng.pick(own)).cloned();
        lesson.is_some_and(|lesson| self.apply(surface, schemas, call, gene, &lesson, rng))
    }

    fn apply(
        &mut self,
        surface: &Surface,
        schemas: &mut Schemas,
        call: &mut Call,
        gene: &Gene,
        lesson: &Lesson,
        rng: &mut Rng,
    ) -> bool {
        match lesson {
            Lesson::Schema(schema) => {
                let value = schemas.draw(schema, rng);
                self.write(call, gene, (schema, value), rng)
            }
            Lesson::Same(field) => {
                let key = self.fields.get_index(*field).map(|(key, _)| *key);
                let other =
                    genes(surface, call).into_iter().find(|own| Some(own.key(call.op)) == key);
                other.and_then(|other| other.get(call)).is_some_and(|value| gene.set(call, value))
            }
            Lesson::Holder(schema) => {
                gene.parent().is_some_and(|object| object.set(call, schemas.draw(schema, rng)))
            }
            Lesson::Member(_) => self.add_members(call, gene),
        }
    }

    /// Gives the object around a decoy every key that it has been asked for and lacks.
    fn add_members(&mut self, call: &mut Call, decoy: &Gene) -> bool {
        let lessons = self.fields.get(&decoy.key(call.op)).cloned().unwrap_or_default();
        let Some(object) = decoy.parent() else { return false };
        let mut added = false;
        for lesson in lessons {
            let Lesson::Member(key) = lesson else { continue };
            let member = object.child(&key);
            if key != DECOY_MEMBER && member.get(call).is_none() {
                added |= member.set(call, self.marker(call.op, &member));
            }
        }
        added
    }

    fn write(
        &mut self,
        call: &mut Call,
        gene: &Gene,
        (schema, mut value): (&Value, Value),
        rng: &mut Rng,
    ) -> bool {
        let Some(old) = gene.get(call) else { return false };
        let field = self.fields.get_index_of(&gene.key(call.op));
        if let Some((text, field)) =
            value.as_str().zip(field).filter(|_| schema["pattern"].is_string())
        {
            self.watched.truncate(MOST_WATCHED - 1);
            self.watched.push_front((text.to_owned(), field));
        }
        if let Some(members) = value.as_object_mut().filter(|own| own.is_empty()) {
            members.insert(DECOY_MEMBER.into(), self.marker(call.op, &gene.child(DECOY_MEMBER)));
        }
        gene.set(call, fit(gene, &old, value, rng))
    }
}
