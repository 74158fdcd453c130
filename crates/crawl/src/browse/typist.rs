//! What goes into the fields of a page, by the same rules as over HTTP.

use std::hash::{BuildHasher, RandomState};

use shakedown_model::pointer::plain;
use shakedown_model::request::PartData;

use crate::Settings;
use crate::form::Field;
use crate::submit::sample_file;
use crate::values::{Filling, Values};

pub(super) enum Entry {
    Keep,
    Text(String),
    File { name: String, media_type: String, bytes: Vec<u8> },
}

pub(super) struct Typist(Values);

impl Typist {
    pub fn new(settings: &Settings) -> Self {
        Self(Values::new(settings))
    }

    /// A made-up name, as for a prompt.
    pub fn name(&self) -> String {
        self.text(&Field::default())
    }

    /// Names are not seeded: a second crawl of the same instance would find them taken.
    fn text(&self, field: &Field) -> String {
        match self.0.text(field) {
            Filling::Text(text) => text,
            Filling::Fresh(fresh) => plain(&fresh.value(|| RandomState::new().hash_one(0))),
        }
    }

    /// An entry for each field. `is_alone` says that only a change of the field has any effect.
    pub fn fill(&self, fields: &[Field], is_alone: bool) -> Vec<Entry> {
        // Its repetition must be the same.
        let mut password = None;
        let entry = |field: &Field| match field.kind.as_str() {
            "password" => Entry::Text(password.get_or_insert_with(|| self.text(field)).clone()),
            "file" => {
                let file = sample_file(field, "", false);
                let bytes = match file.data {
                    PartData::Text(text) => text.into_bytes(),
                    PartData::Binary(bytes) => bytes,
                };
                Entry::File {
                    name: file.filename.unwrap_or_default(),
                    media_type: file.media_type.unwrap_or_default(),
                    bytes,
                }
            }
            "checkbox" | "radio" if field.chosen().is_empty() => Entry::Keep,
            "checkbox" | "radio" => Entry::Text("true".into()),
            "select" => {
                let other = field.choices.iter().find(|choice| is_alone && !choice.selected);
                let chosen = other.or(field.chosen().first().copied()).map(|choice| &choice.value);
                self.0.configured(&field.name).or(chosen).cloned().map_or(Entry::Keep, Entry::Text)
            }
            _ => Entry::Text(self.text(field)),
        };
        fields.iter().map(entry).collect()
    }
}
