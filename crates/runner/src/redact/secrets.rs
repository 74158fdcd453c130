//! The secrets seen so far, and where each counts as showing in a text.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::Regex;
use shakedown_model::access::{Setting, is_secret_name};
use shakedown_model::{Access, Secret, wire};

use super::{Redactor, pattern};
use crate::lock;
use crate::session::{basic, split_cookies};

/// Of each of the two kinds of secret that a run gains, only the latest so many are remembered.
const REMEMBERED: usize = 256;
/// Default passwords that are also everyday words in an API.
const EVERYDAY: [&str; 10] =
    ["admin", "root", "user", "test", "guest", "demo", "default", "true", "false", "null"];

/// Where a secret's text is taken to be the secret. The weaker it is, the likelier a coincidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Anywhere,
    /// Not inside a longer word.
    Word,
    /// Nor in a path, a key or a JSON number.
    Value,
    /// Only after a name such as `password`.
    Labelled,
}

#[derive(Debug)]
pub(super) struct Needle {
    pub value: String,
    /// As it is, and as it looks in URLs and in JSON.
    forms: Vec<String>,
    reach: Reach,
}

impl Needle {
    fn new(value: &str, names: &[String]) -> Self {
        let uniform = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
        let lower = value.to_lowercase();
        let everyday = value.len() < 3
            || EVERYDAY.contains(&lower.as_str())
            || (uniform && value.len() <= 8 && is_secret_name(value));
        let reach = match value.len() {
            _ if everyday || names.contains(&lower) => Reach::Labelled,
            12.. => Reach::Anywhere,
            _ if uniform => Reach::Value,
            8.. => Reach::Anywhere,
            _ => Reach::Word,
        };
        let quoted = serde_json::Value::from(value).to_string();
        let json = &quoted[1..quoted.len() - 1];
        let ascii_json = json.encode_utf16().map(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        });
        let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut forms = vec![
            value.to_owned(),
            wire::encode(value).into_owned(),
            wire::encode(value).replace("%20", "+"),
            wire::encode_illegal(value).into_owned(),
            json.to_owned(),
            json.replace('/', "\\/"),
            json.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e"),
            ascii_json.collect(),
            html.replace('"', "&quot;"),
        ];
        forms.sort();
        forms.dedup();
        Self { value: value.to_owned(), forms, reach }
    }

    /// Whether a value that equals this secret may well be something else.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self.reach, Reach::Value | Reach::Labelled)
    }

    pub fn find(&self, text: &str, names: &[String], found: &mut Vec<Range<usize>>) {
        for form in self.forms.iter().filter(|form| text.contains(form.as_str())) {
            let places =
                text.match_indices(form.as_str()).map(|(start, form)| start..start + form.len());
            found.extend(places.filter(|at| self.shows(&text[..at.start], &text[at.end..], names)));
        }
    }

    fn shows(&self, before: &str, after: &str, names: &[String]) -> bool {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(%[0-9A-Fa-f]{2}|\\[nrt])$"));
        static KEY_END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(\\?["']\s*:|=|>)"#));
        if self.reach == Reach::Anywhere {
            return true;
        }
        let before = &before[before.floor_char_boundary(before.len().saturating_sub(80))..];
        let in_word = after.starts_with(char::is_alphanumeric)
            || (before.ends_with(char::is_alphanumeric) && !ESCAPE.is_match(before));
        if in_word || self.reach == Reach::Word || is_labelled(before, names) {
            return !in_word;
        }
        let joined = |mut chars: std::iter::Take<&mut dyn Iterator<Item = char>>| match chars.next()
        {
            Some('/' | '_' | '@') => true,
            Some('-' | '.') => chars.next().is_some_and(char::is_alphanumeric),
            _ => false,
        };
        let sides: [&mut dyn Iterator<Item = char>; 2] =
            [&mut before.chars().rev(), &mut after.chars()];
        self.reach == Reach::Value
            && !sides.into_iter().any(|side| joined(side.take(2)))
            && !KEY_END.is_match(after)
            && !before.trim_end().ends_with("\":")
    }
}

impl Redactor {
    /// Whether a text gives a secret away: as it is, escaped, or anywhere inside Base64. Unless
    /// `weak_too`, a secret that could be there by chance counts in Base64 alone.
    pub(crate) fn reveals(&self, text: &str, secret: &str, weak_too: bool) -> bool {
        let (needle, mut found) = (Needle::new(secret, &self.known.names), Vec::new());
        if !secret.is_empty() && (weak_too || !needle.is_ambiguous()) {
            needle.find(text, &self.known.names, &mut found);
        }
        let is_in = |form: String| {
            text.contains(&form) || text.contains(&form.replace('+', "-").replace('/', "_"))
        };
        !found.is_empty() || in_base64(secret).any(is_in)
    }
}

/// For each of the three alignments, the characters of Base64 that depend on the secret alone.
fn in_base64(secret: &str) -> impl Iterator<Item = String> {
    let forms = (0..3).filter_map(|offset: usize| {
        let encoded = STANDARD_NO_PAD.encode([&b"  "[..offset], secret.as_bytes()].concat());
        encoded.get((offset * 4).div_ceil(3)..(offset + secret.len()) * 4 / 3).map(str::to_owned)
    });
    forms.filter(|form| form.len() >= 8)
}

/// Whether the text ends as in `password=`, `"token": "`, `Bearer ` or `alice:`.
fn is_labelled(before: &str, names: &[String]) -> bool {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"([\w.@-]+)[\\"']*\s*[:=]\s*[\\"']*$"#));
    let Some((whole, [label])) = LABEL.captures(before).map(|found| found.extract()) else {
        return before.ends_with("Bearer ");
    };
    is_secret_name(label)
        || (whole.strip_suffix(':') == Some(label) && names.contains(&label.to_lowercase()))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Known {
    /// The users' names, in lower case.
    pub names: Vec<String>,
    /// Each user's name and password.
    pub passwords: Vec<(String, Arc<Needle>)>,
    configured: Vec<Arc<Needle>>,
    /// Of the shared sessions: apart from the rest, so that short-lived ones never push them out.
    shared: VecDeque<Arc<Needle>>,
    passing: VecDeque<Arc<Needle>>,
}

impl Known {
    pub fn needles(&self) -> impl Iterator<Item = &Arc<Needle>> {
        self.configured.iter().chain(&self.shared).chain(&self.passing)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<Mutex<Arc<Known>>>);

impl Secrets {
    pub fn new(access: &Access) -> Self {
        let names = access.users.iter().flat_map(|user| [&user.name, user.login_name()]);
        let mut known = Known { names: names.map(str::to_lowercase).collect(), ..Known::default() };
        for user in &access.users {
            let password = user.password.iter().map(Secret::expose).filter(|text| !text.is_empty());
            known.passwords.extend(
                password.map(|text| (user.name.clone(), Arc::new(Needle::new(text, &known.names)))),
            );
        }
        let secrets = Self(Arc::new(Mutex::new(Arc::new(known))));
        let logins = access.login.iter().chain(access.users.iter().flat_map(|user| &user.login));
        let mut settings: Vec<_> = access.headers.iter().collect();
        for login in logins {
            login.client_secret.iter().for_each(|secret| secrets.keep(secret.expose()));
            settings.extend(login.headers.iter().chain(&login.fields));
        }
        for user in &access.users {
            user.password
                .iter()
                .chain(&user.token)
                .for_each(|secret| secrets.keep(secret.expose()));
            user.password
                .iter()
                .for_each(|password| secrets.keep(&basic(user.login_name(), password.expose())));
            settings.extend(&user.headers);
        }
        for (name, setting) in settings {
            match setting {
                _ if name.eq_ignore_ascii_case("cookie") => split_cookies(setting.expose())
                    .filter(|cookie| is_secret_cookie(&cookie.name, &cookie.value))
                    .for_each(|cookie| secrets.keep(&cookie.value)),
                Setting::Secret(secret) => secrets.keep(secret.expose()),
                Setting::Plain(value) => secrets.keep_if_named(name, value),
            }
        }
        secrets
    }

    pub fn redactor(&self) -> Redactor {
        Redactor { known: lock(&self.0).clone(), tokens: Vec::new() }
    }

    /// Remembers a configured secret for good.
    pub fn keep(&self, value: &str) {
        self.add(value, |known, needle| {
            if !known.configured.iter().any(|kept| kept.value == needle.value) {
                known.configured.push(needle);
            }
        });
    }

    pub fn keep_if_named(&self, name: &str, value: &str) {
        if is_secret_name(name) {
            self.keep(value);
        }
    }

    /// Remembers a credential of a shared session.
    pub fn hold(&self, value: &str) {
        self.add(value, |known, needle| push(&mut known.shared, needle));
    }

    /// Remembers something that the target issued, for a while.
    pub fn note(&self, value: &str) {
        self.add(value, |known, needle| push(&mut known.passing, needle));
    }

    pub fn note_cookie(&self, name: &str, value: &str) {
        if is_secret_cookie(name, value) {
            self.note(value.trim_matches('"'));
        }
    }

    fn add(&self, value: &str, put: impl FnOnce(&mut Known, Arc<Needle>)) {
        let schemes = ["bearer", "basic", "token", "jwt", "apikey", "api-key"];
        let value = match value.split_once(' ') {
            Some((scheme, rest)) if schemes.contains(&scheme.to_lowercase().as_str()) => rest,
            _ => value,
        };
        if !value.trim().is_empty() {
            let mut known = lock(&self.0);
            let needle = Arc::new(Needle::new(value.trim(), &known.names));
            put(Arc::make_mut(&mut known), needle);
        }
    }
}

fn push(latest: &mut VecDeque<Arc<Needle>>, needle: Arc<Needle>) {
    latest.retain(|kept| kept.value != needle.value);
    if latest.len() >= REMEMBERED {
        latest.pop_front();
    }
    latest.push_back(needle);
}

/// Logins also set cookies such as `lang=en`, which are no secret.
pub(crate) fn is_secret_cookie(name: &str, value: &str) -> bool {
    value.len() >= 16
        || (value != "deleted" && (is_secret_name(name) || name.to_lowercase().contains("sess")))
}
