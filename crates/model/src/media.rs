//! Media types.

use std::borrow::Cow;

/// How a body of some media type is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Json,
    Form,
    Multipart,
    Xml,
    Text,
    Binary,
}

/// The type without its parameters, in lower case.
pub fn essence(media_type: &str) -> String {
    bare(media_type).into_owned()
}

fn bare(media_type: &str) -> Cow<'_, str> {
    let end = media_type.bytes().position(|byte| byte == b';').unwrap_or(media_type.len());
    let bare = media_type[..end].trim();
    let has_upper = bare.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_upper { bare.to_ascii_lowercase().into() } else { bare.into() }
}

pub fn kind(media_type: &str) -> Kind {
    match &*bare(media_type) {
        "application/x-www-form-urlencoded" => Kind::Form,
        other if other.ends_with("/json") || other.ends_with("+json") => Kind::Json,
        other if other.ends_with("/xml") || other.ends_with("+xml") => Kind::Xml,
        other if other.starts_with("multipart/") => Kind::Multipart,
        other if other.starts_with("text/") => Kind::Text,
        _ => Kind::Binary,
    }
}

/// Whether a concrete type falls under a documented one, which may be `*/*`, `text/*` or `application/*+json`.
pub fn covers(documented: &str, actual: &str) -> bool {
    let (documented, actual) = (bare(documented), bare(actual));
    documented == actual || crate::text::glob_matches(&documented, &actual)
}

pub fn charset(media_type: &str) -> Option<&str> {
    media_type.split(';').skip(1).find_map(|parameter| {
        let (name, value) = parameter.split_once('=')?;
        name.trim().eq_ignore_ascii_case("charset").then(|| value.trim().trim_matches('"'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_parameters_and_wildcards_are_understood() {
        assert_eq!(kind("Application/vnd.note.v2+JSON; charset=utf-8"), Kind::Json);
        assert_eq!(kind("application/atom+xml"), Kind::Xml);
        assert_eq!(charset("text/plain; Charset=\"latin1\""), Some("latin1"));
        assert!(covers("text/*", "text/html; charset=utf-8"));
        assert!(!covers("application/json", "application/problem+json"));
    }
}
