//! What names and shapes say about a value.

use serde_json::Value;
pub(crate) use shakedown_model::access::is_csrf_name as is_csrf;
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::request::PartData;
use shakedown_model::text::{singular, words};
use shakedown_model::{Content, Param, Request, Slot, pointer};

/// Last words of names whose values the server issues.
const ISSUED: &str = "id ids uuid guid pk key code token ref reference number no slug sku cursor version \
    revision rev etag nonce otp hash ticket handle identifier";
/// Last words of names whose values people choose, and that may still identify something.
const CHOSEN: &str = "name username login email title";
/// Words that wrap or act on a thing without naming it.
const NO_THING: &str = "data item result content value attribute payload response body entry edge node \
    api rest add new create edit change update delete remove get list all by search view detail";

pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// What a value is: which property of which thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meaning {
    /// Such as `id` or `title`; empty in a path, which does not tell.
    pub property: String,
    /// Singular words for the thing, such as `order`.
    pub things: Vec<String>,
}

impl Meaning {
    /// Of a field. A bare name such as `id` belongs to the object around it, or else to what `path` names.
    pub fn of_field(at: &str, path: &[String]) -> Self {
        let mut keys = pointer::keys(at).rev().filter(|key| key.parse::<usize>().is_err());
        let mut own = words(&keys.next().unwrap_or_default());
        let property = match own.first() {
            Some(first) if first == "id" => own.remove(0),
            _ => own.pop().unwrap_or_default(),
        };
        let property = if listed("ids uuid guid pk", &property) { "id".into() } else { property };
        let things = std::iter::once(things(&own.join(" ")))
            .chain(keys.map(|key| things(&key)))
            .find(|things| !things.is_empty());
        Self { property, things: things.unwrap_or_else(|| path.to_vec()) }
    }

    pub fn of_slot(slot: &Slot, path: &[String]) -> Self {
        match slot {
            Slot::Json(at) => Self::of_field(at, path),
            other => Self::of_field(&pointer::child("", &other.name()), path),
        }
    }

    pub fn is_issued(&self) -> bool {
        listed(ISSUED, &self.property)
    }

    pub fn is_chosen(&self) -> bool {
        listed(CHOSEN, &self.property)
    }

    /// Whether a value that means this may be used where `wanted` is meant.
    pub fn serves(&self, wanted: &Self) -> bool {
        let same_property = wanted.property.is_empty() || wanted.property == self.property;
        // A field called `order` holds an order's id.
        let refers = self.property == "id" && self.is_about(&things(&wanted.property));
        refers || (same_property && (self.is_about(&wanted.things) || self.things == wanted.things))
    }

    pub fn is_about(&self, things: &[String]) -> bool {
        let within = |long: &str, short: &str| {
            short.len() >= 4 && (long.ends_with(short) || long.starts_with(short))
        };
        self.things.iter().any(|own| {
            things.iter().any(|other| own == other || within(own, other) || within(other, own))
        })
    }
}

/// The words of a name that may name a thing, in the singular.
pub(crate) fn things(name: &str) -> Vec<String> {
    let words = words(name).into_iter().map(|word| singular(&word).into_owned());
    words.filter(|word| !listed(NO_THING, word) && !is_version(word)).collect()
}

pub(crate) fn is_version(segment: &str) -> bool {
    let digits = segment.strip_prefix(['v', 'V']).unwrap_or_default();
    let dotted = segment.len() == 3 && segment.contains('.') && segment.parse::<f32>().is_ok();
    dotted
        || (digits.starts_with(|c: char| c.is_ascii_digit())
            && (digits.len() <= 4 || digits.contains("beta") || digits.contains("alpha")))
}

pub(crate) fn is_plural(segment: &str) -> bool {
    words(segment).last().is_some_and(|word| singular(word) != word.as_str())
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.len() == 36
        && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Whether a value is too unlikely to occur twice by chance, so that no name need agree.
pub(crate) fn is_distinctive(text: &str) -> bool {
    if !(8..=4096).contains(&text.len()) || text.contains(char::is_whitespace) {
        return false;
    }
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
    let small = count(u8::is_ascii_lowercase);
    let is_date = text.split_once('-').is_some_and(|(year, _)| year.len() == 4 && is_number(year))
        && capitals + small <= 2;
    let mixed = digits >= 2 && capitals + small > 0;
    let scrambled = capitals * 4 >= text.len() && small * 5 >= text.len();
    !is_date
        && !text.contains("://")
        && (mixed || scrambled || (digits >= 9 && !text.contains('.')) || is_postman_value(text))
}

/// Whether a text stands for a value that a Postman script takes from an answer.
fn is_postman_value(text: &str) -> bool {
    text.starts_with("postman-value-")
}

pub(crate) fn is_password(name: &str) -> bool {
    is_password_name(name) || words(name).last().is_some_and(|word| listed("pw passcode", word))
}

pub(crate) fn is_secret(name: &str) -> bool {
    is_secret_name(name) || words(name).last().is_some_and(|word| listed("pw passcode pin", word))
}

/// The text of a string or a whole number.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}

/// The first so many slots that hold a text or a whole number, in the order in which they are bound.
pub(crate) fn scalars(request: &Request) -> Vec<(Slot, String)> {
    const MOST: usize = 500;
    let mut found = indexmap::IndexMap::new();
    let mut add = |slot, text: Option<String>| {
        if let Some(text) = text.filter(|text| !text.is_empty() && found.len() < MOST) {
            found.entry(slot).or_insert(text);
        }
    };
    let form: &[Param] = match request.body.as_ref().map(|body| &body.content) {
        Some(Content::Form(fields)) => fields,
        _ => &[],
    };
    let lists = [
        (Slot::Path as fn(String) -> Slot, &request.path_params[..]),
        (Slot::Query, &request.query),
        (Slot::Header, &request.headers),
        (Slot::Field, form),
    ];
    for (slot, params) in lists {
        params.iter().for_each(|param| add(slot(param.name.clone()), Some(param.value.clone())));
    }
    match request.body.as_ref().map(|body| &body.content) {
        Some(Content::Json(root)) => {
            pointer::walk(root, &mut |at, value| add(Slot::Json(at.to_owned()), scalar(value)));
        }
        Some(Content::Multipart(parts)) => {
            for part in parts.iter().filter(|part| part.filename.is_none()) {
                if let PartData::Text(text) = &part.data {
                    add(Slot::Field(part.name.clone()), Some(text.clone()));
                }
            }
        }
        _ => {}
    }
    found.into_iter().collect()
}

pub(crate) fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
    found.map(|header| header.value.as_str())
}

/// The runs of a text that may be ids or tokens, each with its offset.
pub(crate) fn runs<'t>(text: &'t str, inner: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
    let mut next = 0;
    let is_gap = move |c: char| !c.is_alphanumeric() && !inner.contains(c);
    text.split_inclusive(is_gap).filter_map(move |piece| {
        let start = next;
        next += piece.len();
        Some((start, piece.trim_end_matches(is_gap))).filter(|(_, run)| !run.is_empty())
    })
}
