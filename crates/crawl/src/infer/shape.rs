//! The least JSON Schema that covers some values.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_runner::Redactor;

const DEEPEST: usize = 8;
const MOST_MEMBERS: usize = 200;
const ITEMS_READ: usize = 20;
const MOST_EXAMPLES: usize = 4;
const LONGEST_EXAMPLE: usize = 200;

#[derive(Default)]
pub(super) struct Shape {
    /// How many values it covers, and how many of them are objects.
    count: usize,
    objects: usize,
    types: IndexSet<&'static str>,
    /// One entry for each format that a string had; none is plain text.
    formats: IndexSet<Option<&'static str>>,
    members: IndexMap<String, Shape>,
    /// The members whose keys are data, such as ids.
    keyed: Option<Box<Shape>>,
    items: Option<Box<Shape>>,
    examples: Vec<Value>,
}

impl Shape {
    /// `quotable` says that its scalars may become examples.
    pub fn add(&mut self, value: &Value, quotable: bool) {
        self.add_at(value, quotable, 0);
    }

    fn add_at(&mut self, value: &Value, quotable: bool, depth: usize) {
        self.count += 1;
        self.types.insert(type_of(value));
        match value {
            Value::Object(_) | Value::Array(_) if depth >= DEEPEST => {}
            Value::Object(members) => {
                self.objects += 1;
                for (key, member) in members.iter().take(MOST_MEMBERS) {
                    let quotable = quotable && !is_secret(key);
                    self.member(key).add_at(member, quotable, depth + 1);
                }
            }
            Value::Array(items) => {
                for item in items.iter().take(ITEMS_READ) {
                    self.items.get_or_insert_default().add_at(item, quotable, depth + 1);
                }
            }
            Value::Null => {}
            scalar => {
                let text = scalar.as_str();
                self.formats.extend(text.filter(|text| !text.is_empty()).map(format_of));
                let is_short = text.is_none_or(|text| text.len() <= LONGEST_EXAMPLE);
                if quotable
                    && is_short
                    && self.examples.len() < MOST_EXAMPLES
                    && !self.examples.contains(scalar)
                {
                    self.examples.push(scalar.clone());
                }
            }
        }
    }

    /// Marks a member as an upload.
    pub fn note_file(&mut self, name: &str) {
        if let Some(member) = self.members.get_mut(name) {
            member.formats = [Some("binary")].into();
            member.examples.clear();
        }
    }

    fn member(&mut self, key: &str) -> &mut Shape {
        let digits = key.bytes().filter(u8::is_ascii_digit).count();
        let is_data = digits >= 6 || digits == key.len() || key.len() > 80 || key.contains('@');
        if is_data || (self.members.len() >= MOST_MEMBERS && !self.members.contains_key(key)) {
            return self.keyed.get_or_insert_default();
        }
        self.members.entry(key.to_owned()).or_default()
    }

    /// An object's members, each with whether it was always there.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Shape, bool)> {
        self.members.iter().map(|(name, shape)| (name.as_str(), shape, shape.count >= self.objects))
    }

    pub fn schema(&self, redactor: &Redactor) -> Value {
        let mut schema = Map::new();
        let mut types = self.types.clone();
        if types.contains("number") {
            types.shift_remove("integer");
        }
        // That a value was null says nothing of what else it may be.
        match Vec::from_iter(types)[..] {
            [] | ["null"] => {}
            [only] => schema.extend([("type".to_owned(), json!(only))]),
            ref several => schema.extend([("type".to_owned(), json!(several))]),
        }
        if let [Some(format)] = Vec::from_iter(&self.formats)[..] {
            schema.insert("format".into(), json!(format));
        }
        let is_clean = |text: &str| redactor.text(text) == text;
        let members = || self.members().filter(|(name, ..)| is_clean(name));
        let required: Vec<_> =
            members().filter(|(.., always)| *always).map(|(name, ..)| name).collect();
        if !self.members.is_empty() {
            let properties = members().map(|(name, shape, _)| (name, shape.schema(redactor)));
            schema.insert("properties".into(), properties.collect());
        }
        if !required.is_empty() {
            schema.insert("required".into(), json!(required));
        }
        for (keyword, shape) in [("additionalProperties", &self.keyed), ("items", &self.items)] {
            schema.extend(shape.as_ref().map(|shape| (keyword.to_owned(), shape.schema(redactor))));
        }
        let examples =
            self.examples.iter().filter(|own| is_clean(&shakedown_model::pointer::plain(own)));
        let examples: Vec<_> = examples.collect();
        if !examples.is_empty() {
            schema.insert("examples".into(), json!(examples));
        }
        schema.into()
    }
}

pub(super) fn is_secret(name: &str) -> bool {
    is_secret_name(name) || is_password_name(name)
}

/// What a text in a path, query or form stands for. `007` and `1.50` stay text, which alone keeps them as they are.
pub(super) fn typed(text: &str) -> Value {
    let plain = |value: &Value| value.is_boolean() || value.is_i64() || value.is_f64();
    let value = serde_json::from_str(text).ok().filter(plain);
    value
        .filter(|value| shakedown_model::pointer::plain(value) == text)
        .unwrap_or_else(|| text.into())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn format_of(text: &str) -> Option<&'static str> {
    // In a mask, `9` is a digit and `f` a hexadecimal one.
    let starts_like = |mask: &str| {
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'f' => byte.is_ascii_hexdigit(),
            _ => byte == wanted,
        };
        text.len() >= mask.len() && text.bytes().zip(mask.bytes()).all(fits)
    };
    match text.len() {
        _ if text.contains(char::is_whitespace) => None,
        10 if starts_like("9999-99-99") => Some("date"),
        36 if starts_like("ffffffff-ffff-ffff-ffff-ffffffffffff") => Some("uuid"),
        _ if starts_like("9999-99-99T99:99:99") => Some("date-time"),
        _ if text.starts_with("http://") || text.starts_with("https://") => Some("uri"),
        _ => text
            .split_once('@')
            .filter(|(name, host)| !name.is_empty() && host.contains('.'))
            .map(|_| "email"),
    }
}
