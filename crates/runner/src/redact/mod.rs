//! Keeping secrets out of everything that is written or printed.

mod secrets;
mod stubs;

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::request::PartData;
use shakedown_model::{
    Binding, Content, Credentials, Exchange, Outcome, Param, Request, Response, Scenario, Source,
    Step, StepTrace, Watch, pointer,
};

use self::secrets::Known;
pub(crate) use self::secrets::{Secrets, is_secret_cookie};
pub use self::stubs::stand_in;

/// What stands where a secret stood.
pub const REDACTED: &str = "[redacted]";
const EVIDENCE_BYTES: usize = 16 << 10;
/// So much of a body is searched. The last part of it is thrown away, since it may end in half a secret.
const SEARCHED_BYTES: usize = 8 * EVIDENCE_BYTES;

static JWT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"eyJ[A-Za-z0-9_-]{7,}=*(\.[A-Za-z0-9_-]*=*){2,4}"));

/// Compiles a pattern that is a literal in this crate.
fn pattern(literal: &'static str) -> Regex {
    Regex::new(literal).expect("the crate's own patterns are valid")
}

/// A snapshot of the secrets seen so far; a later login needs a new one.
#[derive(Clone, Default)]
pub struct Redactor {
    known: Arc<Known>,
    /// The secrets that get a stand-in.
    tokens: Vec<String>,
}

impl Redactor {
    /// The text without known secrets and without anything shaped like a JWT.
    pub fn text(&self, text: &str) -> String {
        let mut found = self.find(text);
        found.extend(JWT.find_iter(text).map(|token| token.range()));
        for token in &self.tokens {
            found.extend(text.match_indices(token).map(|(start, _)| start..start + token.len()));
        }
        found.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
        for range in found {
            if range.start >= done {
                clean.extend([&text[done..range.start], &self.instead_of(&text[range.clone()])]);
            }
            done = done.max(range.end);
        }
        clean + &text[done..]
    }

    fn instead_of(&self, secret: &str) -> String {
        let is_token = self.tokens.iter().any(|token| token == secret);
        if is_token { stand_in(secret) } else { REDACTED.to_owned() }
    }

    /// Whether a known secret shows in the text.
    pub fn holds_secret(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// Bounded evidence of a step. A request's body and query keep the values that are no known secret,
    /// even under a name such as `password`: the run made them up, and a reproduction needs them.
    pub fn exchange(&self, step: &StepTrace) -> Exchange {
        let mut exchange = Exchange {
            request: step.request.clone(),
            milliseconds: u64::try_from(step.elapsed.as_millis()).unwrap_or(u64::MAX),
            calls: self.calls(&step.calls),
            redirects: step.redirects.iter().map(|hop| self.evidence(&hop.to)).collect(),
            ..Exchange::default()
        };
        exchange.request.iter_mut().for_each(|request| self.sent(request));
        match &step.outcome {
            Outcome::Answered(response) => {
                let header = |(name, value): &(String, String)| {
                    Param::new(name, self.header(name, value, false))
                };
                let (body, clipped) = self.body(&response.text());
                exchange.status = Some(response.status);
                exchange.headers = response.headers.iter().map(header).collect();
                exchange.body = body;
                exchange.truncated = response.truncated || clipped;
            }
            Outcome::Failed(failure) => exchange.problem = Some(failure.to_string()),
            Outcome::Skipped(skip) => exchange.problem = Some(self.text(&skip.to_string())),
            Outcome::Done => {}
        }
        if let Some(cipher) = step.watched.weak_cipher {
            exchange.problem = Some(format!("the server chose the cipher {cipher}"));
        }
        // A secret that was found may be there in a form that redaction does not know.
        let hides = |place| step.watched.revealed.iter().any(|(_, own)| *own == place);
        if hides(Watch::Body) {
            exchange.body = without_long_words(&exchange.body);
        }
        exchange.log = self.body(&step.watched.log).0;
        if hides(Watch::Log) {
            exchange.log = without_long_words(&exchange.log);
        }
        exchange
    }

    /// The scenario as it may be stored. A configured password becomes a binding, and a token
    /// that a stub gives becomes its [`stand_in`] everywhere, so it still replays.
    pub fn scenario(&self, scenario: &Scenario) -> Scenario {
        self.with_tokens_of(&scenario.steps).cleaned(scenario)
    }

    fn cleaned(&self, scenario: &Scenario) -> Scenario {
        let mut clean = scenario.clone();
        clean.name = self.text(&clean.name);
        for value in clean.rows.iter_mut().flat_map(|row| row.values.values_mut()) {
            // A row has only what the search made up or sent, so a name such as `password` hides nothing.
            let written = value.to_string();
            if self.holds_secret(&written) {
                *value = serde_json::from_str(&self.text(&written)).unwrap_or(REDACTED.into());
            }
        }
        for step in &mut clean.steps {
            self.bind_passwords(step);
            step.request_mut().into_iter().for_each(|request| self.request(request));
            step.stubs.iter_mut().for_each(|stub| self.stub(stub));
            for binding in &mut step.bindings {
                (binding.prefix, binding.suffix) =
                    (self.text(&binding.prefix), self.text(&binding.suffix));
            }
            if let Credentials::Cookie { name, value } = &mut step.credentials {
                self.value(name, value);
            }
            step.expect.retain(|fact| {
                serde_json::to_string(fact).is_ok_and(|written| self.text(&written) == written)
            });
        }
        clean
    }

    /// Like [`Self::text`], and also without the values of secret-named members, elements and parameters.
    pub(crate) fn evidence(&self, text: &str) -> String {
        named_values(&self.text(text))
    }

    pub(crate) fn header(&self, name: &str, value: &str, secret: bool) -> String {
        let cookie = |pair: &str| match pair.split_once('=') {
            Some((_, "")) => pair.to_owned(),
            Some((name, _)) => format!("{name}={REDACTED}"),
            None => REDACTED.to_owned(),
        };
        match name.to_ascii_lowercase().as_str() {
            "set-cookie" => match value.split_once(';') {
                Some((pair, attributes)) => format!("{};{}", cookie(pair), self.text(attributes)),
                None => cookie(value),
            },
            "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join(";"),
            _ if secret || (is_secret_name(name) && !matches!(value, "true" | "false")) => {
                REDACTED.to_owned()
            }
            _ => self.evidence(value),
        }
    }

    fn find(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let mut found = Vec::new();
        self.known.needles().for_each(|needle| needle.find(text, &self.known.names, &mut found));
        found
    }

    fn body(&self, text: &str) -> (String, bool) {
        let searched = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
        let mut clean = self.evidence(searched);
        let cut = searched.len() < text.len();
        let safe = if cut { clean.len().saturating_sub(EVIDENCE_BYTES) } else { clean.len() };
        let clipped = cut || clean.len() > EVIDENCE_BYTES;
        clean.truncate(clean.floor_char_boundary(safe.min(EVIDENCE_BYTES)));
        (clean, clipped)
    }

    fn bind_passwords(&self, step: &mut Step) {
        let Some(request) = step.request() else { return };
        let mut bindings = Vec::new();
        for slot in request.slots() {
            let Some(value) = request.get(&slot).as_ref().map(pointer::plain) else { continue };
            let owners = self.known.passwords.iter().filter(|(_, password)| {
                password.value == value
                    && (!password.is_ambiguous() || is_password_name(&slot.name()))
            });
            if let Some((user, _)) = owners.min_by_key(|(user, _)| step.user.as_ref() != Some(user))
                && !step.bindings.iter().any(|binding| binding.into == slot)
            {
                bindings.push(Binding::new(slot, Source::Password { user: user.clone() }));
            }
        }
        // First, since a later binding may copy the slot.
        step.bindings.splice(..0, bindings);
    }

    /// Redacts one named value. A weak secret counts only under a secret's name.
    fn value(&self, name: &str, value: &mut String) {
        *value = match self.known.needles().find(|needle| needle.value == *value) {
            Some(needle) if needle.is_ambiguous() && !is_secret_name(name) => return,
            Some(_) => self.instead_of(value),
            None => self.text(value),
        };
    }

    fn json(&self, name: &str, json: &mut Value) {
        match json {
            Value::String(text) => self.value(name, text),
            Value::Number(number)
                if is_secret_name(name)
                    && self.known.needles().any(|needle| needle.value == number.to_string()) =>
            {
                *json = REDACTED.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(name, item)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, member)| self.json(key, member))
            }
            _ => {}
        }
    }

    fn bytes(&self, bytes: &mut Vec<u8>) {
        if self.holds_secret(&String::from_utf8_lossy(bytes)) {
            let chunks = bytes.utf8_chunks();
            *bytes = chunks
                .flat_map(|chunk| [self.text(chunk.valid()).as_bytes(), chunk.invalid()].concat())
                .collect();
        }
    }

    /// For a request that is only shown, and need not be sent again.
    fn sent(&self, request: &mut Request) {
        self.request(request);
        for header in &mut request.headers {
            header.value = self.header(&header.name, &header.value, false);
        }
        let cookies = request.cookies.iter_mut().filter(|cookie| is_secret_name(&cookie.name));
        cookies.for_each(|cookie| cookie.value = REDACTED.to_owned());
    }

    fn request(&self, request: &mut Request) {
        let params = |params: &mut Vec<Param>| {
            params.iter_mut().for_each(|param| self.value(&param.name, &mut param.value));
        };
        request.path = self.text(&request.path);
        [&mut request.path_params, &mut request.query, &mut request.headers, &mut request.cookies]
            .into_iter()
            .for_each(params);
        match request.body.as_mut().map(|body| &mut body.content) {
            Some(Content::Json(json)) => self.json("", json),
            Some(Content::Form(fields)) => params(fields),
            Some(Content::Text(text)) => *text = self.text(text),
            Some(Content::Binary(bytes)) => self.bytes(bytes),
            Some(Content::Multipart(parts)) => {
                for part in parts {
                    match &mut part.data {
                        PartData::Text(text) => self.value(&part.name, text),
                        PartData::Binary(bytes) => self.bytes(bytes),
                    }
                }
            }
            None => {}
        }
    }
}

/// Without whatever could be Base64.
fn without_long_words(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/_-]{8,}"));
    let redact = |found: &Captures<'_>| {
        let is_prose = !found[0][1..].contains(|c: char| c.is_ascii_uppercase());
        if is_prose { found[0].to_owned() } else { REDACTED.to_owned() }
    };
    WORD.replace_all(text, redact).into_owned()
}

/// Redacts by name alone. It works on the text, so that the layout stays and a cut-off body is covered.
pub fn named_values(text: &str) -> String {
    /// Each pattern has a name and a value; and what replaces the value.
    static NAMED: LazyLock<[(Regex, String); 4]> = LazyLock::new(|| {
        [
            (
                r#""(?<name>[\w.$-]+)"\s*:\s*(?<value>"(?:[^"\\]|\\.)*"?|-?\d[\d.]*|\[(?:\s*"(?:[^"\\]|\\.)*"\s*,?)+\])"#,
                format!("\"{REDACTED}\""),
            ),
            (r"<(?<name>[\w:.-]+)>(?<value>[^<\s][^<]*)</", REDACTED.to_owned()),
            (r#"(?:^|[?&#\s])(?<name>[\w.-]+)=(?<value>[^&#?\s"'<>\\]+)"#, REDACTED.to_owned()),
            (r#"name=["'](?<name>[\w.-]+)["'][^<>]*?(?:value|content)=["'](?<value>[^"'<>]+)"#, REDACTED.to_owned()),
        ]
        .map(|(literal, replacement)| (pattern(literal), replacement))
    });
    NAMED.iter().fold(text.to_owned(), |text, (named, replacement)| {
        let redact = |found: &Captures<'_>| {
            let whole = found.get_match();
            match found.name("value") {
                Some(value) if value.as_str() != "\"\"" && is_secret_name(&found["name"]) => [
                    &text[whole.start()..value.start()],
                    replacement,
                    &text[value.end()..whole.end()],
                ]
                .concat(),
                _ => whole.as_str().to_owned(),
            }
        };
        named.replace_all(&text, redact).into_owned()
    })
}

/// The answer to a login as a log may show it: the token could be anywhere in it.
pub(crate) fn withheld(response: &Response) -> Response {
    if response.status >= 400 {
        return response.clone();
    }
    let harmless = ["content-type", "content-length", "date", "server", "location", "set-cookie"];
    let headers = response.headers.iter().map(|(name, value)| {
        (
            name.clone(),
            if harmless.contains(&name.as_str()) { value.clone() } else { REDACTED.to_owned() },
        )
    });
    Response::new(
        response.status,
        headers.collect(),
        if response.body.is_empty() { "" } else { REDACTED },
    )
}

#[cfg(test)]
mod tests;
