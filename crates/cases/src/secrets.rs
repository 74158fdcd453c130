//! Replaces the recording's secrets with stand-ins.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use shakedown_model::request::PartData;
use shakedown_model::{Body, Content, Param, Step, wire};
use shakedown_runner::REDACTED;
use shakedown_runner::recognize::{claims, named_values};
use xxhash_rust::xxh3::xxh3_64;

use crate::carried::{is_credential_header, is_session_cookie, split_scheme};
use crate::names::{is_csrf, is_password, is_secret, runs};
use crate::recent::{Recent, key};

/// Stands for any password, since even a password's shape says too much.
pub(crate) const PASSWORD: &str = "Stand-in-4-it";
/// `nobody:wrong`, as HTTP Basic writes it.
const NOBODY: &str = "bm9ib2R5Ondyb25n";
/// A shorter secret could be anything, and is replaced only under a secret's name.
const SHORTEST: usize = 8;
/// So many passwords that are more than one word are searched for within texts.
const MOST_PHRASES: usize = 32;
/// What may stand within a token, from the most to the least.
const INNER: [&str; 3] = ["-_.~+/=%|", "-_.~+%|", "-_"];

/// A name and a quoted value, as in GraphQL or a script.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)(?<head>(?<name>[A-Za-z_]+) *[:=] *\\?["'])(?<value>[^"'\\]+)"#)
        .expect("the pattern is valid")
});

pub(crate) struct Secrets {
    /// The number of each token, and none for a password. A stand-in depends on that number alone.
    known: Recent<Option<u64>>,
    phrases: VecDeque<String>,
    count: u64,
}

impl Secrets {
    pub fn new() -> Self {
        Self { known: Recent::new(100_000), phrases: VecDeque::new(), count: 0 }
    }

    pub fn note_token(&mut self, token: &str) -> u64 {
        let number = self.known.get(key(0, token)).copied().flatten().unwrap_or_else(|| {
            self.count += 1;
            self.count
        });
        self.known.insert(key(0, token), Some(number));
        number
    }

    pub fn note_password(&mut self, password: &str) {
        if password.len() < SHORTEST
            || is_secret(password) && password.chars().all(char::is_alphabetic)
        {
            return;
        }
        self.known.insert(key(0, password), None);
        let is_one_run = runs(password, INNER[2]).next().is_some_and(|(_, run)| run == password);
        if !is_one_run && !self.phrases.iter().any(|known| known == password) {
            self.phrases.push_front(password.to_owned());
            self.phrases.truncate(MOST_PHRASES);
        }
    }

    pub fn clean_step(&mut self, step: &mut Step) {
        if let Some(request) = step.request_mut() {
            request.path = self.text(&request.path);
            self.params(&mut request.path_params);
            self.params(&mut request.query);
            self.headers(&mut request.headers);
            self.params(&mut request.cookies);
            request.body.iter_mut().for_each(|body| self.body(body));
        }
        step.operation = step.operation.as_deref().map(|name| self.text(name));
        for binding in &mut step.bindings {
            (binding.prefix, binding.suffix) =
                (self.text(&binding.prefix), self.text(&binding.suffix));
        }
        for stub in &mut step.stubs {
            stub.path = self.text(&stub.path);
            self.headers(&mut stub.reply.headers);
            stub.reply.body.iter_mut().for_each(|body| self.body(body));
        }
    }

    /// The text without known secrets, JWTs, and values that a secret's name stands before.
    pub fn text(&mut self, text: &str) -> String {
        if text.len() < SHORTEST {
            return text.to_owned();
        }
        let mut clean = self.known_stand_in(text).unwrap_or_else(|| self.within(text, &INNER));
        for phrase in self.phrases.iter().filter(|phrase| text.contains(phrase.as_str())) {
            clean = clean.replace(phrase, PASSWORD);
        }
        if clean.contains(['=', '"', '\'', '<']) {
            let unquoted = QUOTED.replace_all(&clean, |found: &Captures<'_>| {
                let kept = if is_secret(&found["name"]) { REDACTED } else { &found["value"] };
                [&found["head"], kept].concat()
            });
            clean = named_values(&unquoted);
        }
        clean
    }

    fn within(&mut self, text: &str, inner: &[&str]) -> String {
        let Some((widest, narrower)) = inner.split_first() else { return text.to_owned() };
        let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
        for (start, run) in runs(text, widest).filter(|(_, run)| run.len() >= SHORTEST) {
            clean.push_str(&text[done..start]);
            let known =
                self.known_stand_in(run).or_else(|| self.known_stand_in(&wire::decode(run)));
            clean.push_str(&known.unwrap_or_else(|| self.within(run, narrower)));
            done = start + run.len();
        }
        clean + &text[done..]
    }

    fn known_stand_in(&mut self, text: &str) -> Option<String> {
        match self.known.get(key(0, text)) {
            Some(Some(number)) => Some(stand_in(text, *number)),
            Some(None) => Some(PASSWORD.to_owned()),
            None => is_jwt(text).then(|| self.token(text)),
        }
    }

    fn token(&mut self, token: &str) -> String {
        stand_in(token, self.note_token(token))
    }

    fn named(&mut self, name: &str, value: &mut String) {
        let is_switch = value.is_empty() || matches!(value.as_str(), "true" | "false" | "null");
        *value = match name {
            _ if is_switch => return,
            _ if is_password(name) => PASSWORD.to_owned(),
            _ if is_secret(name) || is_csrf(name) => {
                let (scheme, token) = split_scheme(value);
                let is_basic = scheme.trim().eq_ignore_ascii_case("basic");
                scheme.to_owned() + &if is_basic { NOBODY.to_owned() } else { self.token(token) }
            }
            _ => self.text(value),
        };
    }

    fn params(&mut self, params: &mut [Param]) {
        params.iter_mut().for_each(|param| self.named(&param.name, &mut param.value));
    }

    fn headers(&mut self, headers: &mut [Param]) {
        for Param { name, value, .. } in headers {
            let end = value.find(';').unwrap_or(value.len());
            match value[..end].split_once('=').filter(|_| name == "set-cookie") {
                Some((cookie, old)) => {
                    let secret = is_session_cookie(cookie, old) || is_csrf(cookie);
                    let new = if secret { self.token(old) } else { self.text(old) };
                    *value = format!("{cookie}={new}{}", &value[end..]);
                }
                None if is_credential_header(name) => self.named("token", value),
                None => self.named(name, value),
            }
        }
    }

    fn body(&mut self, body: &mut Body) {
        match &mut body.content {
            Content::Json(json) => self.json("", json),
            Content::Form(fields) => self.params(fields),
            Content::Text(text) => *text = self.text(text),
            Content::Binary(bytes) => self.bytes(bytes),
            Content::Multipart(parts) => {
                for part in parts {
                    match &mut part.data {
                        PartData::Text(text) => self.named(&part.name, text),
                        PartData::Binary(bytes) => self.bytes(bytes),
                    }
                }
            }
        }
    }

    fn bytes(&mut self, bytes: &mut Vec<u8>) {
        let mut clean = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            clean.extend(self.text(chunk.valid()).bytes().chain(chunk.invalid().iter().copied()));
        }
        *bytes = clean;
    }

    fn json(&mut self, name: &str, json: &mut Value) {
        match json {
            Value::String(text) => self.named(name, text),
            Value::Number(number) if is_secret(name) && number.to_string().len() >= 4 => {
                *json = 1234.into()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(name, item)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, member)| self.json(key, member))
            }
            _ => {}
        }
    }
}

pub(crate) fn is_jwt(text: &str) -> bool {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.=".contains(&byte);
    text.starts_with("eyJ")
        && text.matches('.').count() == 2
        && text.bytes().all(is_part)
        && claims(text).is_some()
}

/// A value of the same length and kinds of characters. A signed JWT keeps its claims, which a service may read.
fn stand_in(secret: &str, number: u64) -> String {
    let signature = secret.rfind('.').filter(|dot| is_jwt(secret) && dot + 1 < secret.len());
    let (kept, rest) = secret.split_at(signature.unwrap_or(0));
    let is_hex = rest.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let letters = if is_hex { 6 } else { 26 };
    let scrambled = rest.chars().zip(0_u64..).map(|(c, place)| {
        let random = xxh3_64(&[number, place].map(u64::to_le_bytes).concat());
        let pick = |first: u8, choices: u64| char::from(first + (random % choices) as u8);
        match c {
            _ if c.is_ascii_digit() => pick(b'0', 10),
            _ if c.is_uppercase() => pick(b'A', letters),
            _ if c.is_alphanumeric() => pick(b'a', letters),
            _ => c,
        }
    });
    kept.chars().chain(scrambled).collect()
}
