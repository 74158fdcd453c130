//! Changes to the values of a call's request.

use serde_json::Value as Json;
use shakedown_model::request::PartData;
use shakedown_model::{Binding, Content, Fresh, Param, Part, Request, Slot, Source, pointer, wire};
use shakedown_oracle::probe::Spot;

use super::Call;

/// Stand-ins for values that each run makes anew. Their brackets are characters for private use.
pub(crate) const CALLBACK: &str = "\u{e000}callback\u{e001}";
pub(crate) const UNIQUE: &str = "\u{e000}unique\u{e001}";

/// The binding that a text with a stand-in asks for, and a sample of its value.
fn binding_for(slot: &Slot, text: &str) -> Option<(Binding, String)> {
    let letters = Fresh::Text { prefix: String::new(), letters: 10, suffix: String::new() };
    let kinds = [
        (CALLBACK, Source::Callback, "http://127.0.0.1/callback"),
        (UNIQUE, Source::Fresh(letters), "uniqueword"),
    ];
    kinds.into_iter().find_map(|(stand_in, from, sample)| {
        let (prefix, suffix) = text.split_once(stand_in)?;
        let binding =
            Binding { into: slot.clone(), from, prefix: prefix.into(), suffix: suffix.into() };
        Some((binding, format!("{prefix}{sample}{suffix}")))
    })
}

fn content(request: &mut Request) -> Option<&mut Content> {
    request.body.as_mut().map(|body| &mut body.content)
}

/// The list in which a slot of plain text stands.
fn params<'a>(request: &'a mut Request, slot: &Slot) -> Option<&'a mut Vec<Param>> {
    match (slot, request.body.as_mut().map(|body| &mut body.content)) {
        (Slot::Path(_), _) => Some(&mut request.path_params),
        (Slot::Query(_), _) => Some(&mut request.query),
        (Slot::Header(_), _) => Some(&mut request.headers),
        (Slot::Cookie(_), _) => Some(&mut request.cookies),
        (Slot::Field(_), Some(Content::Form(fields))) => Some(fields),
        _ => None,
    }
}

impl Call {
    fn changing(mut self, slot: &Slot) -> Self {
        self.changed = Some(slot.clone());
        self
    }

    /// For a file, the value is its name.
    pub fn with(&self, slot: &Slot, value: Json) -> Self {
        if self.file(slot).is_some() {
            let rename = |request: &mut Request| {
                let Some(Content::Multipart(parts)) = content(request) else { return };
                let named = parts.iter_mut().filter(|part| part.name == slot.name());
                named.take(1).for_each(|part| part.filename = Some(pointer::plain(&value)));
            };
            return self.edit_request(rename).changing(slot);
        }
        let (binding, sample) = value.as_str().and_then(|text| binding_for(slot, text)).unzip();
        let change = |step: &mut _| {
            *step = Spot::Request(slot.clone()).with(step, Some(sample.map_or(value, Json::from)));
            step.bindings.splice(..0, binding);
        };
        self.edit(change).changing(slot)
    }

    pub fn without(&self, slot: &Slot) -> Self {
        self.edit(|step| *step = Spot::Request(slot.clone()).with(step, None)).changing(slot)
    }

    /// With text around a value, which stays bound if it was.
    pub fn around(&self, slot: &Slot, value: &Json, prefix: &str, suffix: &str) -> Self {
        let text = format!("{prefix}{}{suffix}", pointer::plain(value));
        let bound = self.step().bindings.iter().rposition(|own| own.into == *slot);
        let Some(bound) = bound.filter(|_| binding_for(slot, &text).is_none()) else {
            return self.with(slot, text.into());
        };
        let mut call = self.edit(|step| {
            step.bindings[bound].prefix.insert_str(0, prefix);
            step.bindings[bound].suffix += suffix;
            step.request_mut().map(|request| request.set(slot, text.into()));
        });
        call.changed = Some(slot.clone());
        call
    }

    pub fn with_encoded(&self, slot: &Slot, text: &str) -> Self {
        self.with(slot, text.into()).edit_request(|request| {
            let named =
                params(request, slot).into_iter().flatten().filter(|own| own.name == slot.name());
            named.take(1).for_each(|param| param.encoded = true);
        })
    }

    /// Where a value of this name would go: into the body if there is one, else into the query.
    pub fn slot_for(&self, place: Option<&str>, name: &str) -> Option<Slot> {
        let body = self.step().request().and_then(|request| request.body.as_ref());
        let place = place.unwrap_or(match body.map(|body| &body.content) {
            Some(Content::Json(_)) => "json",
            Some(Content::Form(_) | Content::Multipart(_)) => "form",
            _ => "query",
        });
        Some(match place {
            "query" => Slot::Query(name.into()),
            "header" => Slot::Header(name.into()),
            "cookie" => Slot::Cookie(name.into()),
            "form" => Slot::Field(name.into()),
            "json" if name.starts_with('/') => Slot::Json(name.into()),
            "json" => Slot::Json(pointer::child("", name)),
            _ => return None,
        })
    }

    /// With one more value. Outside JSON, one that the request has already is repeated.
    pub fn adding(&self, slot: &Slot, value: Json) -> Self {
        let is_there = self.step().request().is_some_and(|request| request.get(slot).is_some());
        if !is_there || matches!(slot, Slot::Json(_)) {
            return self.with_body_for(slot).with(slot, value);
        }
        let (name, text) = (slot.name(), pointer::plain(&value));
        let repeat = |request: &mut Request| match (slot, content(request)) {
            (Slot::Field(_), Some(Content::Multipart(parts))) => {
                parts.push(Part {
                    name,
                    filename: None,
                    media_type: None,
                    data: PartData::Text(text),
                });
            }
            _ => {
                params(request, slot).into_iter().for_each(|all| all.push(Param::new(&name, &text)))
            }
        };
        self.edit_request(repeat).changing(slot)
    }

    /// With an empty body of the slot's kind, if it has none.
    fn with_body_for(&self, slot: &Slot) -> Self {
        let (media_type, content) = match slot {
            Slot::Json(_) => ("application/json", Content::Json(serde_json::json!({}))),
            Slot::Field(_) => ("application/x-www-form-urlencoded", Content::Form(Vec::new())),
            _ => return self.clone(),
        };
        self.edit_request(|request| {
            request
                .body
                .get_or_insert(shakedown_model::Body { media_type: media_type.into(), content });
        })
    }

    /// A segment that is the value of a bound id stays bound, so that the call still names its own object.
    pub fn with_path(&self, target: &str) -> Self {
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        self.edit(|step| {
            let bindings = step.bindings.clone();
            let Some(request) = step.request_mut() else { return };
            let mut segments: Vec<String> = path.split('/').map(str::to_owned).collect();
            request.path_params.retain(|param| {
                let is_bound =
                    bindings.iter().any(|own| own.into == Slot::Path(param.name.clone()));
                let segment =
                    segments.iter_mut().find(|own| is_bound && **own == wire::value(param));
                segment.map(|segment| *segment = format!("{{{}}}", param.name)).is_some()
            });
            request.path = segments.join("/");
            if let Some(query) = query {
                let pairs = query.split('&').filter(|pair| !pair.is_empty());
                let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or(("", pair)));
                let param = |(name, value)| Param {
                    encoded: true,
                    ..Param::new(wire::decode(name), value)
                };
                request.query = pairs.map(param).collect();
            }
            let kept = request.slots();
            step.bindings.retain(|own| match own.into {
                Slot::Path(_) => kept.contains(&own.into),
                Slot::Query(_) => query.is_none(),
                _ => true,
            });
        })
    }
}
