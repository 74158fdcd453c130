//! The API's document as a judge of requests and answers.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;
use shakedown_model::api::In;
use shakedown_model::{Api, Content, Operation, Request, Response, Slot, Step, media};
use shakedown_schema::{Breach, Direction, Validator};
use xxhash_rust::xxh3::xxh3_64;

/// An operation, one of its responses (none for its request body) and a media type, as indexes.
type Key = (usize, Option<usize>, usize);

type Breaches = Rc<[Breach]>;

/// How many broken bodies are remembered, so that an answer that repeats is explained once.
const REMEMBERED: usize = 1024;

pub(crate) struct Contract {
    api: Rc<Api>,
    by_name: HashMap<String, usize>,
    /// None where the schema did not compile; the reader has warned of it.
    validators: RefCell<HashMap<Key, Option<Rc<Validator>>>>,
    broken: RefCell<HashMap<(Key, u64), Breaches>>,
}

impl Contract {
    pub fn new(api: Rc<Api>) -> Self {
        let by_name = api
            .operations
            .iter()
            .enumerate()
            .map(|(index, operation)| (operation.name(), index))
            .collect();
        Self { api, by_name, validators: RefCell::default(), broken: RefCell::default() }
    }

    pub fn operation(&self, step: &Step) -> Option<(usize, &Operation)> {
        let index = *self.by_name.get(step.operation.as_ref()?)?;
        Some((index, &self.api.operations[index]))
    }

    fn validator(&self, key: Key, schema: &Value) -> Option<Rc<Validator>> {
        let direction = if key.1.is_some() { Direction::Response } else { Direction::Request };
        let compile = || Validator::new(schema, &self.api.definitions, direction).ok().map(Rc::new);
        self.validators.borrow_mut().entry(key).or_insert_with(compile).clone()
    }

    /// How a JSON answer breaks the schema of the operation's `media`th type for its status.
    pub fn breaches(
        &self,
        index: usize,
        response: &Response,
        media: usize,
    ) -> Option<Rc<[Breach]>> {
        let operation = &self.api.operations[index];
        let spec = operation.response(response.status)?;
        let key = (
            index,
            operation.responses.iter().position(|other| other.status == spec.status),
            media,
        );
        let (validator, body) =
            (self.validator(key, &spec.content[media].schema)?, response.json()?);
        if validator.is_valid(body) {
            return None;
        }
        let mut broken = self.broken.borrow_mut();
        if broken.len() >= REMEMBERED {
            broken.clear();
        }
        Some(
            broken
                .entry((key, xxh3_64(&response.body)))
                .or_insert_with(|| validator.breaches(body).into())
                .clone(),
        )
    }

    /// How many of the document's rules a step's request breaks, counting its JSON body as one.
    pub fn faults(&self, step: &Step) -> usize {
        let (Some((index, operation)), Some(request)) = (self.operation(step), step.request())
        else {
            return 0;
        };
        let missing = operation.parameters.iter().filter(|parameter| parameter.required).filter(
            |parameter| {
                let name = parameter.name.clone();
                match parameter.location {
                    In::Query => request.get(&Slot::Query(name)).is_none(),
                    In::Header => request.get(&Slot::Header(name)).is_none(),
                    In::Cookie => request.get(&Slot::Cookie(name)).is_none(),
                    In::Path | In::QueryString => false,
                }
            },
        );
        missing.count() + usize::from(self.body_is_valid(index, request) == Some(false))
    }

    fn body_is_valid(&self, index: usize, request: &Request) -> Option<bool> {
        let body = request.body.as_ref()?;
        let Content::Json(value) = &body.content else { return None };
        let content = &self.api.operations[index].body.as_ref()?.content;
        let media =
            content.iter().position(|media| media::covers(&media.media_type, &body.media_type))?;
        Some(self.validator((index, None, media), &content[media].schema)?.is_valid(value))
    }
}
