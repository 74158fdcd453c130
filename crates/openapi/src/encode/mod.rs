//! Writes values into a request as an operation describes. Any value is accepted, valid or not.

mod body;
mod files;
mod style;
mod xml;

use serde_json::{Map, Value};
use shakedown_model::api::{Field, In, Parameter, Style};
use shakedown_model::media::Kind;
use shakedown_model::{Api, Operation, Param, Request, Slot, pointer};

use crate::shape::{Shape, Types};

/// Builds a request. `values[i]` belongs to `operation.parameters[i]`, and `None` leaves it out.
/// `body` is an index into the content of the operation's body, and the value.
pub fn encode(
    api: &Api,
    operation: &Operation,
    values: &[Option<Value>],
    body: Option<(usize, &Value)>,
) -> Request {
    let mut request = Request::new(&operation.method, &operation.template);
    request.base.clone_from(&operation.base_path);
    for (parameter, value) in operation.parameters.iter().zip(values) {
        if let Some(value) = value {
            add(api, parameter, value, &mut request);
        }
    }
    request.body = body.and_then(|(index, value)| {
        Some(body::encode(api, operation.body.as_ref()?.content.get(index)?, value))
    });
    request
}

fn add(api: &Api, parameter: &Parameter, value: &Value, request: &mut Request) {
    let Parameter { name, location, encoding, schema, .. } = parameter;
    let params = match location {
        In::Path => &mut request.path_params,
        In::Query | In::QueryString => &mut request.query,
        In::Header => &mut request.headers,
        In::Cookie => &mut request.cookies,
    };
    let shape = || Shape::new(&api.definitions, [schema]);
    match (location, encoding.media_type.as_deref()) {
        (In::QueryString, Some(media_type))
            if body::concrete(media_type, schema).1 != Kind::Form =>
        {
            params.push(Param::new("", body::text(media_type, &shape(), value)));
        }
        (In::QueryString, _) => match value {
            Value::Object(fields) => {
                params.extend(body::form(&shape(), &Default::default(), fields))
            }
            other => params.push(Param { encoded: true, ..Param::new("", pointer::plain(other)) }),
        },
        (_, Some(media_type)) => {
            params.push(Param::new(name, body::text(media_type, &shape(), value)))
        }
        (In::Path, None) => params.push(style::path(name, encoding, value)),
        (In::Header, None) => params.push(style::header(name, encoding, value)),
        (In::Query, None) => style::pairs(name, encoding, value, style::Within::Url, params),
        (In::Cookie, None) => style::pairs(name, encoding, value, style::Within::Text, params),
    }
}

/// The slot of the encoded request that holds a field's value as a whole, where there is one: any place
/// in a JSON body, a top-level scalar text field of a form or multipart body, or a scalar parameter in a
/// plain style. `media` is the index into the content of the operation's body.
pub fn slot(operation: &Operation, media: Option<usize>, field: &Field) -> Option<Slot> {
    // Loading leaves in the operation all that the definitions would add here.
    let none = Map::new();
    let is_scalar = |schema: &Value| !Types::of(&none, schema).is_only(Types::CONTAINERS);
    match field {
        Field::Parameter(index) => {
            let Parameter { name, location, encoding, schema, .. } =
                operation.parameters.get(*index)?;
            let is_plain = match &encoding.media_type {
                Some(media_type) => media_type == "text/plain",
                None => !matches!(encoding.style, Style::Label | Style::Matrix | Style::DeepObject),
            };
            let slot = match location {
                In::Path => Slot::Path,
                In::Query => Slot::Query,
                In::Header => Slot::Header,
                In::Cookie => Slot::Cookie,
                In::QueryString => return None,
            };
            (is_plain && is_scalar(schema)).then(|| slot(name.clone()))
        }
        Field::Body(at) => {
            let media = operation.body.as_ref()?.content.get(media?)?;
            match body::concrete(&media.media_type, &media.schema).1 {
                Kind::Json => Some(Slot::Json(at.clone())),
                Kind::Form | Kind::Multipart => {
                    let (_, name) =
                        pointer::split_last(at).filter(|(parent, _)| parent.is_empty())?;
                    (!media.encodings.contains_key(&name)).then_some(Slot::Field(name))
                }
                _ => None,
            }
        }
    }
}
