//! What to type into a field: the configured value, else the page's own, else a plausible one.

use indexmap::IndexMap;
use rand_chacha::rand_core::SeedableRng;
use regex::Regex;
use shakedown_model::Fresh;
use shakedown_model::access::is_password_name;
use shakedown_model::text::glob_matches;
use shakedown_schema::{Rng, of_pattern};

use crate::Settings;
use crate::form::Field;
use crate::words::{MARK, MARK_LETTERS, Words, is_made_up};

/// By the words of a field's name or label; the first that fits. Hosts are reserved or loopback.
const BY_NAME: [(&str, &str); 17] = [
    ("url website homepage link uri webhook", "https://shakedown.invalid/"),
    ("ip host hostname", "127.0.0.1"),
    ("phone tel telephone mobile fax", "2025550142"),
    ("zip postcode postal", "12345"),
    ("card cardnumber", "4242424242424242"),
    ("cvv cvc", "123"),
    ("birthday birthdate dob born", "1990-06-15"),
    ("date deadline due", "2030-06-15"),
    ("time", "12:30"),
    ("year", "2030"),
    ("age", "30"),
    (
        "id quantity qty count number num amount price total month day rating size page position",
        "1",
    ),
    ("q query search keyword term filter", "e"),
    ("country", "US"),
    ("currency", "USD"),
    ("color colour", "#336699"),
    ("json", "{}"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Filling {
    Text(String),
    /// New at each run, since it may have to be unique.
    Fresh(Fresh),
}

impl Filling {
    /// One of the values that it stands for.
    pub fn sample(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Fresh(fresh) => shakedown_model::pointer::plain(&fresh.value(|| 0)),
        }
    }
}

pub(crate) struct Values {
    configured: IndexMap<String, String>,
}

impl Values {
    pub fn new(settings: &Settings) -> Self {
        Self { configured: settings.values.clone() }
    }

    pub fn configured(&self, name: &str) -> Option<&String> {
        let by_glob = || self.configured.iter().find(|(glob, _)| glob_matches(glob, name));
        self.configured.get(name).or_else(|| by_glob().map(|(_, value)| value))
    }

    pub fn text(&self, field: &Field) -> Filling {
        if let Some(value) = self.configured(&field.name) {
            return Filling::Text(value.clone());
        }
        if field.readonly || !(field.value.trim().is_empty() || is_made_up(&field.value)) {
            return Filling::Text(field.value.clone());
        }
        let plausible = plausible(field);
        let misfit = field.pattern.as_ref().map(|own| format!("^(?:{own})$")).filter(|pattern| {
            !Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&plausible.sample()))
        });
        let fitting = misfit.and_then(|pattern| of_pattern(&pattern, &mut Rng::seed_from_u64(0)));
        fitting.map_or(plausible, Filling::Text)
    }
}

fn plausible(field: &Field) -> Filling {
    let bounded = |usual: &str| {
        let early = field.min.as_deref().filter(|min| *min > usual);
        early
            .or(field.max.as_deref().filter(|max| !max.is_empty() && *max < usual))
            .unwrap_or(usual)
            .to_owned()
    };
    let (name, label) = (Words::of(&field.name), Words::of(&field.label));
    let by_name =
        |words: &Words| BY_NAME.iter().find(|(list, _)| words.has(list)).map(|(_, value)| *value);
    Filling::Text(match field.kind.as_str() {
        _ if field.is_password() || is_password_name(&field.name) => {
            let letters = 12
                .max(field.min_length.unwrap_or(0))
                .min(field.max_length.unwrap_or(99).saturating_sub(4));
            return Filling::Fresh(Fresh::Text {
                prefix: "Zq7!".into(),
                letters,
                suffix: String::new(),
            });
        }
        "number" | "range" => number(field),
        "date" if name.has("birthday birthdate birth dob") => bounded("1990-06-15"),
        "date" => bounded("2030-06-15"),
        "datetime-local" => bounded("2030-06-15T12:30"),
        "month" => bounded("2030-06"),
        "week" => bounded("2030-W24"),
        "time" => bounded("12:30"),
        "email" => return name_for(field, "@shakedown.invalid"),
        "url" | "tel" | "color" | "search" => {
            by_name(&Words::of(&field.kind)).unwrap_or_default().into()
        }
        _ if name.has("email mail") || label.has("email") => {
            return name_for(field, "@shakedown.invalid");
        }
        _ => {
            // A label may be a sentence, in which any word occurs.
            let by_label =
                || by_name(&label).filter(|_| field.label.split_whitespace().count() <= 2);
            match by_name(&name).or_else(by_label).filter(|_| !name.has("name title")) {
                Some(value) => value.chars().take(field.max_length.unwrap_or(usize::MAX)).collect(),
                None => return name_for(field, ""),
            }
        }
    })
}

fn number(field: &Field) -> String {
    let read =
        |bound: &Option<String>| bound.as_ref().and_then(|own| own.trim().parse::<f64>().ok());
    match (read(&field.min), read(&field.max)) {
        (Some(min), _) if min > 1.0 => min.to_string(),
        (_, Some(max)) if max < 1.0 => max.to_string(),
        _ => "1".to_owned(),
    }
}

/// A made-up name, as long as the field wants it.
fn name_for(field: &Field, suffix: &str) -> Filling {
    let length = MARK.len() + MARK_LETTERS + suffix.len();
    let missing = field.min_length.unwrap_or(0).saturating_sub(length).min(4096);
    Filling::Fresh(match field.max_length.filter(|most| *most < length) {
        Some(most) => {
            let letters = most.saturating_sub(suffix.len()).max(1);
            Fresh::Text { prefix: String::new(), letters, suffix: suffix.into() }
        }
        None => Fresh::Text {
            prefix: MARK.into(),
            letters: MARK_LETTERS,
            suffix: "0".repeat(missing) + suffix,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(name: &str, kind: &str, more: Field) -> String {
        let values = [("coupon*".to_owned(), "SPRING".to_owned())].into();
        let field = Field { name: name.into(), kind: kind.into(), ..more };
        Values::new(&Settings { values, ..Settings::default() }).text(&field).sample()
    }

    #[test]
    fn the_configuration_beats_the_page_which_beats_a_guess() {
        let filled = || Field { value: "old".into(), ..Field::default() };
        assert_eq!(typed("coupon_code", "text", filled()), "SPRING");
        assert_eq!(typed("title", "text", filled()), "old");
        assert!(is_made_up(&typed("title", "text", Field::default())));
        assert!(typed("contact_email", "text", Field::default()).ends_with(".invalid"));
    }

    #[test]
    fn values_keep_to_the_field_s_limits() {
        let none = Field::default;
        assert_eq!(typed("n", "number", Field { min: Some("18".into()), ..none() }), "18");
        assert_eq!(
            typed("d", "date", Field { max: Some("2001-01-01".into()), ..none() }),
            "2001-01-01"
        );
        assert_eq!(typed("t", "text", Field { max_length: Some(4), ..none() }).len(), 4);
        assert_eq!(typed("t", "text", Field { min_length: Some(30), ..none() }).len(), 30);
        let code =
            typed("t", "text", Field { pattern: Some("[A-Z]{2}-[0-9]{3}".into()), ..none() });
        assert!(Regex::new("^[A-Z]{2}-[0-9]{3}$").unwrap().is_match(&code), "{code}");
    }
}
