//! Which of the values that a client made up must be new at each run, and of what shape.

use shakedown_model::recording::Recorded;
use shakedown_model::text::words;
use shakedown_model::{Fresh, Request, Slot};

use crate::login::went_through;
use crate::names::{Meaning, is_number, is_plural, is_uuid, listed};
use crate::path::Template;

const LETTERS: usize = 6;
/// A value is not made longer than it was, unless it stays within this many characters.
const SAFE_LENGTH: usize = 16;
const READING: &str = "search query find filter lookup check validate verify preview graphql rpc";

/// Whether a request made something.
pub(crate) fn creates(recorded: &Recorded, template: &Template) -> bool {
    let status = recorded.response.as_ref().map(|response| response.status);
    let mut literals = template
        .path
        .rsplit('/')
        .filter(|segment| !segment.is_empty() && !crate::names::is_version(segment));
    let last = literals.next().unwrap_or_default();
    let reads = words(last).iter().any(|word| listed(READING, word));
    let says_so = is_plural(last)
        || words(last).iter().any(|word| listed("add new create register signup", word));
    let gives_id = || {
        let json = recorded.response.as_ref().and_then(|response| response.json());
        json.is_some_and(|json| json.get("id").or(json.pointer("/data/id")).is_some())
    };
    let posts = recorded.request.method == "POST" && !reads && !last.contains('{');
    went_through(recorded) && (status == Some(201) || (posts && (says_so || gives_id())))
}

/// Whether a header or field holds a value that a client makes for one request.
pub(crate) fn is_once_only(slot: &Slot) -> bool {
    let name = words(&slot.name()).concat();
    name.contains("idempoten")
        || ["requestid", "correlationid", "nonce"].iter().any(|end| name.ends_with(end))
}

/// Whether a field of a write names the thing itself, and so may have to be unique.
pub(crate) fn identifies(slot: &Slot, meaning: &Meaning, things: &[String], creates: bool) -> bool {
    let is_near = match slot {
        Slot::Json(at) => at.matches('/').count() <= 3 && !at.split('/').any(is_number),
        Slot::Field(_) => true,
        _ => false,
    };
    let is_bare = words(&slot.name()).len() == 1;
    let is_own = meaning.is_about(things) || (is_bare && meaning.things == things);
    is_near
        && match meaning.property.as_str() {
            "email" | "username" => is_bare || is_own,
            "name" | "title" | "slug" | "sku" | "handle" | "login" => is_own,
            "id" => is_own && creates && (is_bare || slot.name().to_lowercase().ends_with("uuid")),
            _ => false,
        }
}

/// A maker of values for a slot that held this one.
pub(crate) fn maker(slot: &Slot, value: &str, request: &Request) -> Fresh {
    let is_string =
        matches!(slot, Slot::Json(_)) && request.get(slot).is_some_and(|own| own.is_string());
    let is_mail = words(&slot.name()).last().is_some_and(|word| word == "email");
    match value {
        // A Postman variable that has no value.
        _ if value.contains("{{") => like(if is_mail { "user@example.com" } else { "name" }),
        // A fresh number would not be a string.
        _ if is_string && is_number(value) => {
            Fresh::Text { prefix: value.into(), letters: LETTERS, suffix: String::new() }
        }
        _ => like(value),
    }
}

/// A maker of values like this one.
pub(crate) fn like(value: &str) -> Fresh {
    let start = |text: &str| {
        let length = text.chars().count();
        text.chars().take(length.max(SAFE_LENGTH) - LETTERS).collect::<String>()
    };
    match value.split_once('@').filter(|(_, domain)| domain.contains('.') && !value.contains(' ')) {
        _ if is_uuid(value) => Fresh::Uuid,
        _ if is_number(value) => Fresh::Integer { min: 100_000, max: 999_999_999 },
        // Mail that the app sends must reach nobody, and many validators refuse `.invalid`.
        Some((local, _)) => {
            Fresh::Text { prefix: start(local), letters: LETTERS, suffix: "@example.com".into() }
        }
        None if value.len() >= 3 && value.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            Fresh::Capitals { letters: value.len() }
        }
        None => Fresh::Text { prefix: start(value), letters: LETTERS, suffix: String::new() },
    }
}

/// A password that the usual policies accept.
pub(crate) fn password() -> Fresh {
    Fresh::Text { prefix: "Q7!".into(), letters: 13, suffix: String::new() }
}
