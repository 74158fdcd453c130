//! What every reader hands its entries to: it drops and counts what is not worth testing, and sorts the rest.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use shakedown_model::request::PartData;
use shakedown_model::{Content, Param};

use crate::{Format, Recorded, Skipped, Summary, is_asset};

const WINDOW_EXCHANGES: usize = 4096;
const WINDOW_BYTES: usize = 32 << 20;
const MOST_NOTES: usize = 50;

/// Why an entry was skipped. Its text is the key in [`Summary::skipped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Asset,
    Preflight,
    Scheme,
    Upgrade,
    Tunnel,
    Broken,
    CutOff,
    TooLarge,
    IncompleteRequest,
    NoRequest,
    Disabled,
    ComputedUrl,
    Tls,
    Http2,
    NotHttp,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asset => "static asset",
            Self::Preflight => "CORS preflight",
            Self::Scheme => "URL that is not HTTP",
            Self::Upgrade => "WebSocket or other protocol upgrade",
            Self::Tunnel => "CONNECT tunnel",
            Self::Broken => "broken entry",
            Self::CutOff => "cut off by the end of the file",
            Self::TooLarge => "too large",
            Self::IncompleteRequest => "request that was not captured whole",
            Self::NoRequest => "answer whose request was not recorded",
            Self::ComputedUrl => "URL taken from an earlier answer",
            Self::Disabled => "disabled in the collection",
            Self::Tls => "TLS connection",
            Self::Http2 => "HTTP/2 connection",
            Self::NotHttp => "connection without HTTP",
        })
    }
}

pub(crate) struct Collector<'a> {
    sink: &'a mut dyn FnMut(Recorded),
    /// With its weight, by start in microseconds and then by arrival.
    window: BTreeMap<(i64, u64), (Recorded, usize)>,
    weight: usize,
    exchanges: u64,
    skipped: IndexMap<String, Skipped>,
    notes: IndexSet<String>,
}

impl<'a> Collector<'a> {
    pub fn new(sink: &'a mut dyn FnMut(Recorded)) -> Self {
        Self {
            sink,
            window: BTreeMap::new(),
            weight: 0,
            exchanges: 0,
            skipped: IndexMap::new(),
            notes: IndexSet::new(),
        }
    }

    pub fn add(&mut self, recorded: Recorded) {
        if let Some(reason) = reason_to_skip(&recorded) {
            return self.skip(reason, &recorded.place);
        }
        if recorded.response.as_ref().is_some_and(|response| response.truncated) {
            self.note("Some answers lack all or part of their body, so values in them cannot be traced to later requests.");
        }
        let weight = weight(&recorded);
        self.weight += weight;
        self.exchanges += 1;
        self.window.insert(((recorded.started * 1e6) as i64, self.exchanges), (recorded, weight));
        while (self.window.len() > WINDOW_EXCHANGES || self.weight > WINDOW_BYTES)
            && let Some((_, (earliest, weight))) = self.window.pop_first()
        {
            self.weight -= weight;
            (self.sink)(earliest);
        }
    }

    pub fn skip(&mut self, reason: Reason, place: &str) {
        let first = || Skipped { count: 0, first: place.to_owned() };
        self.skipped.entry(reason.to_string()).or_insert_with(first).count += 1;
    }

    /// A note that repeats is kept once.
    pub fn note(&mut self, note: impl Into<String>) {
        if self.notes.len() < MOST_NOTES {
            self.notes.insert(note.into());
        }
    }

    pub fn finish(self, format: Format) -> Summary {
        self.window.into_values().for_each(|(recorded, _)| (self.sink)(recorded));
        Summary {
            format,
            exchanges: self.exchanges,
            skipped: self.skipped,
            notes: self.notes.into_iter().collect(),
        }
    }
}

/// Why no test case is made of an exchange, whatever it was read from.
pub fn reason_to_skip(recorded: &Recorded) -> Option<Reason> {
    let request = &recorded.request;
    let has =
        |name: &str| request.headers.iter().any(|header| header.name.eq_ignore_ascii_case(name));
    let switched = recorded.response.as_ref().is_some_and(|response| response.status == 101);
    match request.method.as_str() {
        _ if switched || has("sec-websocket-key") || has("sec-websocket-version") => {
            Some(Reason::Upgrade)
        }
        "CONNECT" => Some(Reason::Tunnel),
        "OPTIONS" if has("access-control-request-method") => Some(Reason::Preflight),
        method if !is_method(method) => Some(Reason::Broken),
        _ => is_asset(recorded).then_some(Reason::Asset),
    }
}

pub(crate) fn is_method(text: &str) -> bool {
    (1..=32).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte))
}

/// Roughly the memory that an exchange takes.
pub fn weight(recorded: &Recorded) -> usize {
    const NODE: usize = 128;
    fn json(value: &Value) -> usize {
        NODE + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(json).sum(),
            Value::Object(members) => {
                members.iter().map(|(key, member)| key.len() + json(member)).sum()
            }
            _ => 0,
        }
    }
    let params = |params: &[Param]| {
        params.iter().map(|param| NODE + param.name.len() + param.value.len()).sum::<usize>()
    };
    let data = |data: &PartData| match data {
        PartData::Text(text) => text.len(),
        PartData::Binary(bytes) => bytes.len(),
    };
    let request = &recorded.request;
    let body = request.body.as_ref().map_or(0, |body| match &body.content {
        Content::Json(value) => json(value),
        Content::Form(fields) => params(fields),
        Content::Multipart(parts) => {
            parts.iter().map(|part| NODE + part.name.len() + data(&part.data)).sum()
        }
        Content::Text(text) => text.len(),
        Content::Binary(bytes) => bytes.len(),
    });
    let response = recorded.response.as_ref().map_or(0, |response| {
        response.body.len()
            + response
                .headers
                .iter()
                .map(|(name, value)| NODE + name.len() + value.len())
                .sum::<usize>()
    });
    let head = request.path.len()
        + params(&request.query)
        + params(&request.headers)
        + params(&request.cookies);
    recorded.client.len() + head + body + response
}
