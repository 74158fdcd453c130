//! Stubs and the calls that reach them. A stub must still work when it is stored, so a token that it
//! gives is replaced by a stand-in and not by a mark.

use std::sync::Arc;

use serde_json::Value;
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::stub::Service;
use shakedown_model::{Content, Request, Slot, Step, Stub, UpstreamCall, pointer, wire};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{EVIDENCE_BYTES, JWT, REDACTED, Redactor, is_secret_cookie};

/// Anything shorter is redacted in the usual way: its stand-in would help to guess it.
const SHORTEST_TOKEN: usize = 12;
/// A stand-in starts with so many of the least characters of their kinds, and is thereby known again.
const MARK: usize = 6;
const MOST_CALLS: usize = 50;

impl Redactor {
    /// A redactor that writes a stand-in wherever a token from these steps' stubs shows.
    pub(super) fn with_tokens_of(&self, steps: &[Step]) -> Self {
        let mut tokens = Vec::new();
        steps.iter().flat_map(|step| &step.stubs).for_each(|stub| self.gives(stub, &mut tokens));
        let is_password =
            |token: &String| self.known.passwords.iter().any(|own| own.1.value == *token);
        tokens.retain(|token| {
            token.len() >= SHORTEST_TOKEN && !token.contains(' ') && !is_password(token)
        });
        tokens.sort();
        tokens.dedup();
        Self { known: Arc::clone(&self.known), tokens }
    }

    fn gives(&self, stub: &Stub, tokens: &mut Vec<String>) {
        let mut look = |name: &str, text: &str| {
            let found = JWT.find_iter(text).map(|token| token.range()).chain(self.find(text));
            tokens.extend(found.map(|range| text[range].to_owned()));
            if is_secret_name(name) && !is_password_name(name) {
                tokens.extend(text.rsplit(' ').next().map(str::to_owned));
            }
        };
        for header in &stub.reply.headers {
            let pair = header.value.split(';').next().and_then(|pair| pair.split_once('='));
            match pair.filter(|_| header.name.eq_ignore_ascii_case("set-cookie")) {
                Some((name, value)) if is_secret_cookie(name, value) => look("cookie", value),
                Some(_) => {}
                None => look(&header.name, &header.value),
            }
        }
        match stub.reply.body.as_ref().map(|body| &body.content) {
            Some(Content::Json(json)) => pointer::walk(json, &mut |at, value| {
                look(&Slot::Json(at.to_owned()).name(), value.as_str().unwrap_or_default());
            }),
            Some(Content::Form(fields)) => {
                fields.iter().for_each(|own| look(&own.name, &own.value))
            }
            Some(Content::Text(text)) => look("", text),
            _ => {}
        }
    }

    pub(super) fn stub(&self, stub: &mut Stub) {
        // A variable matches whatever the app sends in the secret's place.
        let hidden = Self { known: Arc::clone(&self.known), tokens: Vec::new() }.text(&stub.path);
        let is_token = |segment: &str| self.tokens.iter().any(|token| segment.contains(token));
        let segments = hidden.split('/').map(|segment| {
            if segment.contains(REDACTED) || is_token(segment) { "{secret}" } else { segment }
        });
        stub.path = Vec::from_iter(segments).join("/");
        let reply = &mut stub.reply;
        let mut message = Request {
            headers: std::mem::take(&mut reply.headers),
            body: reply.body.take(),
            ..Request::default()
        };
        self.request(&mut message);
        (reply.headers, reply.body) = (message.headers, message.body);
    }

    /// Bounded evidence of a call. The app's own keys are not known, so names count too.
    pub fn call(&self, call: &UpstreamCall) -> UpstreamCall {
        let mut call = call.clone();
        let request = &mut call.request;
        self.sent(request);
        request.cookies.iter_mut().for_each(|cookie| cookie.value = REDACTED.to_owned());
        for param in &mut request.query {
            if is_secret_name(&param.name) || matches!(param.name.as_str(), "key" | "sig") {
                param.value = REDACTED.to_owned();
            }
        }
        let in_body = |slot: &Slot| matches!(slot, Slot::Field(_) | Slot::Json(_));
        for slot in
            request.slots().iter().filter(|slot| in_body(slot) && is_secret_name(&slot.name()))
        {
            if matches!(request.get(slot), Some(Value::String(_) | Value::Number(_))) {
                request.set(slot, REDACTED.into());
            }
        }
        if let Some(body) = &mut request.body {
            let bytes = wire::body(body).1;
            if bytes.len() > EVIDENCE_BYTES || matches!(body.content, Content::Text(_)) {
                body.content = Content::Text(self.body(&String::from_utf8_lossy(&bytes)).0);
            }
        }
        call
    }

    /// A secret may be part of a path, or of what the app was seen to expect in an answer.
    pub fn service(&self, mut service: Service) -> Service {
        service.name = self.text(&service.name);
        for called in &mut service.calls {
            called.path = self.text(&called.path);
            called.shape = called.shape.take().map(|shape| self.schema(shape));
        }
        service
    }

    /// Unlike in a body, a name such as `token` tells nothing of what stands under it.
    fn schema(&self, schema: Value) -> Value {
        match schema {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items.into_iter().map(|own| self.schema(own)).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(key, own)| (self.text(&key), self.schema(own))).collect()
            }
            other => other,
        }
    }

    pub(super) fn calls(&self, calls: &[UpstreamCall]) -> Vec<UpstreamCall> {
        calls.iter().take(MOST_CALLS).map(|call| self.call(call)).collect()
    }
}

/// The same for the same token, with digits for digits and hex for hex. A JWT keeps its header and
/// claims, which the app may read, and which are worthless without the signature.
pub fn stand_in(token: &str) -> String {
    let signature =
        token.rfind('.').filter(|_| JWT.find(token).is_some_and(|jwt| jwt.start() == 0));
    let (kept, secret) = token.split_at(signature.unwrap_or(0));
    let mut start = secret.chars().filter(char::is_ascii_alphanumeric).take(MARK);
    if start.all(|c| matches!(c, '0' | 'a' | 'A')) {
        return token.to_owned();
    }
    let is_hex = !secret.contains(|c: char| c.is_ascii_alphabetic() && !c.is_ascii_hexdigit());
    let letters = if is_hex { 6 } else { 26 };
    let mut count = 0;
    let replaced = secret.chars().map(|c| {
        let (least, choices) = match c {
            '0'..='9' => (b'0', 10),
            'a'..='z' => (b'a', letters),
            'A'..='Z' => (b'A', letters),
            other => return other,
        };
        count += 1;
        let random = xxh3_64_with_seed(token.as_bytes(), count as u64) % choices;
        char::from(if count <= MARK { least } else { least + random as u8 })
    });
    kept.chars().chain(replaced).collect()
}
