//! The index of values that later requests may take from earlier steps.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use shakedown_model::recording::Recorded;
use shakedown_model::{Extract, Request, Response, Source, pointer};

use crate::carried::set_cookies;
use crate::names::{
    Meaning, is_csrf, is_distinctive, is_number, is_password, is_secret, scalar, things,
};
use crate::noise::is_reply_noise;
use crate::path::looks_like_id;
use crate::recent::{Recent, key};

/// How many origins of one value are kept, and how many values of one answer.
const MOST_ORIGINS: usize = 8;
const MOST_VALUES: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// A name that was there before the recording. It marks a path's variable, but stays as it is.
    Name,
    /// Shown by an answer. Only the same test case takes it from there.
    Shown,
    /// It came into being with its step, so whoever uses it needs that step.
    Made,
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// Its step is counted over the whole recording.
    pub source: Source,
    pub meaning: Meaning,
    pub kind: Kind,
}

/// What was made is kept apart, so that long lists never push it out.
pub(crate) struct Values {
    made: Recent<Vec<Origin>>,
    shown: Recent<Vec<Origin>>,
}

impl Values {
    pub fn new() -> Self {
        Self { made: Recent::new(30_000), shown: Recent::new(30_000) }
    }

    pub fn clear(&mut self) {
        self.made.clear();
        self.shown.clear();
    }

    pub fn add(&mut self, service: usize, value: &str, origin: Origin) {
        let index = if origin.kind == Kind::Made { &mut self.made } else { &mut self.shown };
        let mut origins = index.remove(key(service, value)).unwrap_or_default();
        if origins.len() >= MOST_ORIGINS {
            let same = origins.iter().position(|own| own.meaning == origin.meaning);
            origins.remove(same.unwrap_or(0));
        }
        origins.reserve_exact(1);
        origins.push(origin);
        index.insert(key(service, value), origins);
    }

    /// The origins that may fill a place of this meaning: what was made before what was shown, the latest first.
    pub fn find<'s>(
        &'s self,
        service: usize,
        value: &str,
        wanted: &'s Meaning,
    ) -> impl Iterator<Item = &'s Origin> + use<'s> {
        let distinctive = is_distinctive(value);
        self.all(service, value).filter(move |origin| distinctive || origin.meaning.serves(wanted))
    }

    pub fn all(&self, service: usize, value: &str) -> impl Iterator<Item = &Origin> + use<'_> {
        let lists = [&self.made, &self.shown].map(|index| index.get(key(service, value)));
        lists.into_iter().flatten().flat_map(|origins| origins.iter().rev())
    }
}

/// What the name of a field in an answer says.
struct Field {
    meaning: Meaning,
    is_issued: bool,
    is_chosen: bool,
    is_secret: bool,
}

impl Field {
    fn at(pointer: &str, things: &[String]) -> Self {
        let meaning = Meaning::of_field(pointer, things);
        let name = pointer.rsplit('/').next().unwrap_or_default();
        let is_secret = is_secret(name) && !is_password(name);
        Self { is_issued: meaning.is_issued(), is_chosen: meaning.is_chosen(), is_secret, meaning }
    }
}

/// Where a step's answer is indexed.
pub(crate) struct Answer<'a> {
    pub service: usize,
    pub step: usize,
    /// The words for what the request's path is about.
    pub things: &'a [String],
    /// The request made something.
    pub creates: bool,
    /// The values of the request, which its answer may merely repeat.
    pub sent: HashSet<&'a str>,
}

impl Answer<'_> {
    /// Indexes the ids, tokens and names in an answer, and gives those that are secrets to `secret`.
    pub fn index(&self, recorded: &Recorded, values: &mut Values, secret: &mut dyn FnMut(&str)) {
        if let Some(response) = &recorded.response {
            let (mut left, mut fields) = (MOST_VALUES, HashMap::new());
            let mut visit = |at: &str, value: &Value| {
                let is_short =
                    |text: &String| text.len() <= if text.contains(' ') { 100 } else { 4096 };
                let Some(text) = scalar(value).filter(|text| left > 0 && is_short(text)) else {
                    return;
                };
                left -= 1;
                // The items of a list have the same fields, which are read once.
                let pattern: String = at
                    .split('/')
                    .filter(|key| !is_number(key))
                    .flat_map(|key| ["/", key])
                    .collect();
                let is_listed = pattern.len() < at.len();
                let field = fields.entry(pattern).or_insert_with(|| Field::at(at, self.things));
                if field.is_secret && is_distinctive(&text) {
                    secret(&text);
                }
                if let Some(kind) = self.kind(&text, field, is_listed, &recorded.request, values) {
                    self.add(
                        values,
                        &text,
                        Extract::Json(at.to_owned()),
                        field.meaning.clone(),
                        kind,
                    );
                }
            };
            response.json().into_iter().for_each(|json| pointer::walk(json, &mut visit));
            self.index_head(response, !recorded.request.is_safe(), values);
            let short =
                (response.body.len() <= 512 && response.json().is_none()).then(|| response.text());
            if let Some(text) = short.as_deref().map(str::trim).filter(|text| is_distinctive(text))
            {
                let kind = if recorded.request.is_safe() { Kind::Shown } else { Kind::Made };
                self.add(values, text, Extract::Text, Meaning::default(), kind);
            }
        }
        for (text, at) in &recorded.gives {
            self.add(
                values,
                text,
                Extract::Json(at.clone()),
                Meaning::of_field(at, self.things),
                Kind::Made,
            );
        }
    }

    /// What a value in the body is to later requests, if anything.
    fn kind(
        &self,
        text: &str,
        field: &Field,
        is_listed: bool,
        request: &Request,
        values: &Values,
    ) -> Option<Kind> {
        let Field { ref meaning, is_issued, is_chosen, .. } = *field;
        let (distinctive, writes) = (is_distinctive(text), !request.is_safe());
        if is_chosen && !(distinctive && writes && !self.sent.contains(text)) {
            return Some(Kind::Name);
        }
        if !is_issued && !distinctive {
            return None;
        }
        // A new thing's small id may equal a number in the request by chance.
        if self.creates
            && !is_listed
            && is_number(text)
            && meaning.property == "id"
            && meaning.is_about(self.things)
        {
            return Some(Kind::Made);
        }
        if self.sent.contains(text) {
            return None;
        }
        let is_new = || values.find(self.service, text, meaning).next().is_none();
        if writes
            && !is_listed
            && is_issued
            && (request.method == "POST" || self.creates || distinctive)
            && is_new()
        {
            return Some(Kind::Made);
        }
        // An id that reads as words was chosen by somebody, and outlasts its place in a list.
        let is_wordy =
            text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_. ".contains(&byte));
        Some(if is_listed && is_wordy { Kind::Name } else { Kind::Shown })
    }

    fn index_head(&self, response: &Response, writes: bool, values: &mut Values) {
        for (name, value) in response
            .headers
            .iter()
            .filter(|(name, _)| !is_reply_noise(name) && name != "set-cookie")
        {
            let meaning = Meaning::of_field(&pointer::child("", name), self.things);
            if (meaning.is_issued() || is_distinctive(value)) && !self.sent.contains(value.as_str())
            {
                self.add(values, value, Extract::Header(name.clone()), meaning, Kind::Shown);
            }
        }
        for (name, value) in set_cookies(response).filter(|(name, _)| is_csrf(name)) {
            self.add(
                values,
                value,
                Extract::Cookie(name.to_owned()),
                Meaning::default(),
                Kind::Shown,
            );
        }
        let location = response.header("location").and_then(|url| url.split(['?', '#']).next());
        let location = location.unwrap_or_default();
        let path = location
            .split_once("//")
            .map_or(location, |(_, rest)| rest.split_once('/').map_or("", |(_host, path)| path));
        let segments: Vec<_> = path.rsplit('/').filter(|segment| !segment.is_empty()).collect();
        for index in 0..segments.len() {
            let is_made = response.status == 201 && index == 0;
            let take =
                if index == 0 { Extract::LocationId } else { Extract::LocationSegment(index) };
            if let Some(id) = response.extract(&take).as_ref().and_then(scalar)
                && (is_made || looks_like_id(&id, index > 0 && index + 1 == segments.len()))
                && (is_made && is_number(&id) || !self.sent.contains(id.as_str()))
            {
                let owner = segments.get(index + 1).copied().unwrap_or_default();
                let meaning = Meaning { property: "id".into(), things: things(owner) };
                self.add(values, &id, take, meaning, if writes { Kind::Made } else { Kind::Shown });
                // Ids further up are those of its parents, which were there before.
                break;
            }
        }
    }

    fn add(&self, values: &mut Values, value: &str, take: Extract, meaning: Meaning, kind: Kind) {
        let source = Source::Answer { step: self.step, take };
        values.add(self.service, value, Origin { source, meaning, kind });
    }
}
