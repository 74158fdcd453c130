//! The index of values that later requests may take from earlier steps.

use std::collections::HashSet;

use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::recording::Recorded;
use shakedown_model::{Extract, Source, pointer};

use crate::names::{Meaning, is_distinctive, scalar, things};
use crate::noise::is_reply_noise;
use crate::recent::{Recent, key};

/// How many origins of one value are kept, and how many values of one answer.
const MOST_ORIGINS: usize = 8;
const MOST_VALUES: usize = 2000;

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
        let writes = !recorded.request.is_safe();
        let mut add = |value: &str, take: Extract, meaning: Meaning, kind: Kind| {
            let source = Source::Answer { step: self.step, take };
            values.add(self.service, value, Origin { source, meaning, kind });
        };
        if let Some(response) = &recorded.response {
            let mut left = MOST_VALUES;
            let mut visit = |at: &str, value: &serde_json::Value| {
                let Some(text) = scalar(value).filter(|text| left > 0 && text.len() <= 4096) else {
                    return;
                };
                let meaning = Meaning::of_field(at, self.things);
                let name = at.rsplit('/').next().unwrap_or_default();
                let distinctive = is_distinctive(&text);
                if distinctive && is_secret_name(name) && !is_password_name(name) {
                    secret(&text);
                }
                let listed = at.split('/').any(crate::names::is_number);
                let is_own_id = self.creates
                    && !listed
                    && meaning.property == "id"
                    && meaning.is_about(self.things);
                let kind = match meaning.is_issued() || distinctive {
                    _ if is_own_id && text.parse::<i64>().is_ok() => Kind::Made,
                    _ if self.sent.contains(text.as_str()) && !meaning.is_chosen() => return,
                    true if self.sent.contains(text.as_str()) => Kind::Name,
                    true if writes
                        && (self.creates || distinctive)
                        && !listed
                        && meaning.is_issued() =>
                    {
                        Kind::Made
                    }
                    true if !meaning.is_chosen() || writes => Kind::Shown,
                    _ if meaning.is_chosen() => Kind::Name,
                    _ => return,
                };
                left -= 1;
                add(&text, Extract::Json(at.to_owned()), meaning, kind);
            };
            response.json().into_iter().for_each(|json| pointer::walk(json, &mut visit));
            let kind = if self.creates { Kind::Made } else { Kind::Shown };
            for (name, value) in response.headers.iter().filter(|(name, _)| !is_reply_noise(name)) {
                let meaning = Meaning::of_field(&pointer::child("", name), self.things);
                if name != "set-cookie"
                    && (meaning.is_issued() || is_distinctive(value))
                    && !self.sent.contains(value.as_str())
                {
                    add(value, Extract::Header(name.clone()), meaning, Kind::Shown);
                }
            }
            for (name, value) in crate::carried::set_cookies(response)
                .filter(|(name, _)| crate::names::is_csrf(name))
            {
                add(value, Extract::Cookie(name.to_owned()), Meaning::default(), Kind::Shown);
            }
            let location = response
                .header("location")
                .unwrap_or_default()
                .split(['?', '#'])
                .next()
                .unwrap_or_default();
            let owner = location.rsplit('/').filter(|segment| !segment.is_empty()).nth(1);
            if let Some(id) = response.extract(&Extract::LocationId).as_ref().and_then(scalar)
                && (response.status == 201 || crate::path::looks_like_id(&id, false))
                && !self.sent.contains(id.as_str())
            {
                let meaning =
                    Meaning { property: "id".into(), things: things(owner.unwrap_or_default()) };
                add(&id, Extract::LocationId, meaning, if writes { Kind::Made } else { kind });
            }
            if response.body.len() <= 512
                && response.json().is_none()
                && is_distinctive(response.text().trim())
            {
                add(response.text().trim(), Extract::Text, Meaning::default(), kind);
            }
        }
        for (text, at) in &recorded.gives {
            add(text, Extract::Json(at.clone()), Meaning::of_field(at, self.things), Kind::Made);
        }
    }
}
