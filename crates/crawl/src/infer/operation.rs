//! What was sent to one operation, and what it answered.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use shakedown_model::access::is_csrf_name;
use shakedown_model::request::PartData;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Body, Content, Param, Request, Response, media};
use shakedown_runner::Redactor;

use super::shape::{Shape, is_secret, typed};

/// So many answers of each status are parsed for their shape.
const ANSWERS_READ: usize = 30;
const MOST_MEDIA_TYPES: usize = 8;

#[derive(Default)]
pub(super) struct Operation {
    /// The text of the first link or button that led to it.
    pub summary: String,
    requests: usize,
    with_body: usize,
    /// The values of the path's variables, by their position.
    path: Vec<Shape>,
    query: Shape,
    headers: Shape,
    bodies: IndexMap<String, Shape>,
    answers: BTreeMap<u16, Answers>,
}

#[derive(Default)]
struct Answers {
    count: usize,
    by_media_type: IndexMap<String, Shape>,
}

pub(super) fn variables(template: &str) -> impl Iterator<Item = &str> {
    wire::pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable(name) => Some(name),
        Piece::Literal(_) => None,
    })
}

/// Named texts as an object, in which a name that repeats has a list. A token against CSRF is left out:
/// no made-up one is accepted, and the runner sends the session's own where a cookie gives it.
fn object<'a>(pairs: impl Iterator<Item = (&'a str, Value)>) -> Value {
    let mut members = Map::new();
    for (name, value) in pairs.filter(|(name, _)| !name.is_empty() && !is_csrf_name(name)) {
        match members.get_mut(name) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = json!([first.take(), value]),
            None => members.extend([(name.to_owned(), value)]),
        }
    }
    members.into()
}

fn pair(param: &Param) -> (&str, Value) {
    let text = if param.encoded { wire::decode(&param.value) } else { param.value.as_str().into() };
    (&param.name, typed(&text))
}

impl Operation {
    pub fn add(&mut self, request: &Request, response: &Response) {
        self.requests += 1;
        for (position, name) in variables(&request.path).enumerate() {
            if self.path.len() <= position {
                self.path.push(Shape::default());
            }
            let param = request.path_params.iter().find(|param| param.name == name);
            param.into_iter().for_each(|param| self.path[position].add(&pair(param).1, true));
        }
        self.query.add(&object(request.query.iter().map(pair)), true);
        let is_own = |header: &&Param| {
            let name = header.name.to_ascii_lowercase();
            name.starts_with("x-") && !is_secret(&name)
        };
        self.headers.add(&object(request.headers.iter().filter(is_own).map(pair)), true);
        request.body.iter().for_each(|body| self.add_body(body));

        let answers = self.answers.entry(response.status).or_default();
        answers.count += 1;
        let media_type =
            response.media_type().filter(|own| own.contains('/') && !response.body.is_empty());
        if let Some(media_type) = media_type
            && answers.count <= ANSWERS_READ
        {
            let json = (media::kind(&media_type) == media::Kind::Json).then(|| response.json());
            let shape = answers.by_media_type.entry(media_type).or_default();
            // An answer's values are some user's data, so none is quoted.
            json.flatten().into_iter().for_each(|json| shape.add(json, false));
        }
    }

    fn add_body(&mut self, body: &Body) {
        self.with_body += 1;
        let media_type = Some(media::essence(&body.media_type)).filter(|own| own.contains('/'));
        let media_type = media_type.unwrap_or_else(|| "application/octet-stream".into());
        if self.bodies.len() >= MOST_MEDIA_TYPES && !self.bodies.contains_key(&media_type) {
            return;
        }
        let shape = self.bodies.entry(media_type).or_default();
        match &body.content {
            Content::Json(value) => shape.add(value, true),
            Content::Form(fields) => shape.add(&object(fields.iter().map(pair)), true),
            Content::Multipart(parts) => {
                let fields = parts.iter().map(|part| match &part.data {
                    PartData::Text(text) if part.filename.is_none() => {
                        (part.name.as_str(), typed(text))
                    }
                    _ => (part.name.as_str(), json!("")),
                });
                shape.add(&object(fields), true);
                let files = parts.iter().filter(|part| part.filename.is_some());
                files.for_each(|part| shape.note_file(&part.name));
            }
            // Without names, nothing tells which part of it is secret.
            Content::Text(_) | Content::Binary(_) => shape.add(&json!(""), false),
        }
    }

    /// Its entry under `template` in the document.
    pub fn describe(&self, template: &str, redactor: &Redactor) -> Map<String, Value> {
        let in_path =
            variables(template).zip(&self.path).map(|(name, shape)| ("path", (name, shape, true)));
        let parameters = in_path
            .chain(self.query.members().map(|member| ("query", member)))
            .chain(self.headers.members().map(|member| ("header", member)))
            .filter(|(_, (name, ..))| !redactor.holds_secret(name))
            .map(|(place, (name, shape, required))| {
                json!({"name": name, "in": place, "required": required, "schema": shape.schema(redactor)})
            });
        let parameters: Vec<_> = parameters.collect();
        let content = |shapes: &IndexMap<String, Shape>| -> Value {
            shapes
                .iter()
                .map(|(name, shape)| (name, json!({"schema": shape.schema(redactor)})))
                .collect()
        };
        let mut entry = Map::new();
        if !self.summary.is_empty() {
            entry.insert("summary".into(), redactor.text(&self.summary).into());
        }
        if !parameters.is_empty() {
            entry.insert("parameters".into(), parameters.into());
        }
        if !self.bodies.is_empty() {
            let required = self.with_body == self.requests;
            entry.insert(
                "requestBody".into(),
                json!({"required": required, "content": content(&self.bodies)}),
            );
        }
        let seen = self.answers.iter().map(|(status, answers)| {
            let mut answer = json!({"description": "Seen during the crawl"});
            if !answers.by_media_type.is_empty() {
                answer["content"] = content(&answers.by_media_type);
            }
            (status.to_string(), answer)
        });
        let other = ("default".to_owned(), json!({"description": "Not seen"}));
        entry.insert("responses".into(), seen.chain([other]).collect());
        entry
    }
}
