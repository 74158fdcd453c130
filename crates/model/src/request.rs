//! A request in parts, so that each value can be bound, mutated, shrunk and exported.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{is_default, pointer};

/// An HTTP request without its origin and credentials, which the runner adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub method: String,
    /// Relative to the base URL. Each `{name}` is filled from `path_params`.
    pub path: String,
    /// A base path that replaces the target's own, for this request.
    #[serde(skip_serializing_if = "is_default")]
    pub base: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub path_params: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub query: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub cookies: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Body>,
}

/// A named value in a path, query, header, cookie or form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    /// In a query, an empty name sends the value alone, without `=`.
    pub name: String,
    pub value: String,
    /// The value is percent-encoded already and goes out as it stands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoded: bool,
}

impl Param {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), encoded: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// The `Content-Type`, without a multipart boundary.
    pub media_type: String,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Json(Value),
    Form(Vec<Param>),
    Multipart(Vec<Part>),
    /// Text of any kind, XML and broken JSON included.
    Text(String),
    #[serde(rename = "base64")]
    Binary(#[serde(with = "base64_bytes")] Vec<u8>),
}

/// One part of a multipart body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub filename: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub media_type: Option<String>,
    #[serde(flatten)]
    pub data: PartData,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartData {
    Text(String),
    #[serde(rename = "base64")]
    Binary(#[serde(with = "base64_bytes")] Vec<u8>),
}

/// The place of one value in a request. Where a name repeats, it is the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Path(String),
    Query(String),
    Header(String),
    Cookie(String),
    /// A field of a form, or a text part of a multipart body.
    Field(String),
    /// A pointer into a JSON body.
    Json(String),
}

impl Slot {
    /// The parameter's name, or the last key of a pointer that is not an index.
    pub fn name(&self) -> String {
        match self {
            Self::Path(name)
            | Self::Query(name)
            | Self::Header(name)
            | Self::Cookie(name)
            | Self::Field(name) => name.clone(),
            Self::Json(at) => pointer::keys(at)
                .rfind(|key| key != "*" && key.parse::<usize>().is_err())
                .unwrap_or_default(),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(name) => write!(f, "path parameter {name}"),
            Self::Query(name) => write!(f, "query parameter {name}"),
            Self::Header(name) => write!(f, "header {name}"),
            Self::Cookie(name) => write!(f, "cookie {name}"),
            Self::Field(name) => write!(f, "form field {name}"),
            Self::Json(at) if at.is_empty() => f.write_str("body"),
            Self::Json(at) => write!(f, "body field {at}"),
        }
    }
}

impl Request {
    pub fn new(method: impl Into<String>, path: impl Into<String>) -> Self {
        Self { method: method.into(), path: path.into(), ..Self::default() }
    }

    pub fn with_json(mut self, value: Value) -> Self {
        self.body =
            Some(Body { media_type: "application/json".into(), content: Content::Json(value) });
        self
    }

    /// Whether the method promises to change nothing.
    pub fn is_safe(&self) -> bool {
        is_safe_method(&self.method)
    }

    fn content(&self) -> Option<&Content> {
        self.body.as_ref().map(|body| &body.content)
    }

    /// The value in a slot: a string everywhere but in a JSON body.
    pub fn get(&self, slot: &Slot) -> Option<Value> {
        let text = |params: &[Param], name: &str| {
            params
                .iter()
                .find(|param| param.name == name)
                .map(|param| Value::from(param.value.as_str()))
        };
        match (slot, self.content()) {
            (Slot::Path(name), _) => text(&self.path_params, name),
            (Slot::Query(name), _) => text(&self.query, name),
            (Slot::Header(name), _) => text(&self.headers, name),
            (Slot::Cookie(name), _) => text(&self.cookies, name),
            (Slot::Field(name), Some(Content::Form(fields))) => text(fields, name),
            (Slot::Field(name), Some(Content::Multipart(parts))) => {
                match &parts.iter().find(|part| part.name == *name)?.data {
                    PartData::Text(text) => Some(Value::from(text.as_str())),
                    PartData::Binary(_) => None,
                }
            }
            (Slot::Json(at), Some(Content::Json(root))) => pointer::get(root, at).cloned(),
            _ => None,
        }
    }

    /// Writes a slot, adding it if it is absent. False if the body is not of the slot's kind.
    pub fn set(&mut self, slot: &Slot, value: Value) -> bool {
        fn put(params: &mut Vec<Param>, name: &str, value: &Value) {
            let new = Param::new(name, pointer::plain(value));
            match params.iter_mut().find(|param| param.name == name) {
                Some(param) => *param = new,
                None => params.push(new),
            }
        }
        match (slot, self.body.as_mut().map(|body| &mut body.content)) {
            (Slot::Path(name), _) => put(&mut self.path_params, name, &value),
            (Slot::Query(name), _) => put(&mut self.query, name, &value),
            (Slot::Header(name), _) => put(&mut self.headers, name, &value),
            (Slot::Cookie(name), _) => put(&mut self.cookies, name, &value),
            (Slot::Field(name), Some(Content::Form(fields))) => put(fields, name, &value),
            (Slot::Field(name), Some(Content::Multipart(parts))) => {
                let data = PartData::Text(pointer::plain(&value));
                match parts.iter_mut().find(|part| part.name == *name) {
                    Some(part) => part.data = data,
                    None => parts.push(Part {
                        name: name.clone(),
                        filename: None,
                        media_type: None,
                        data,
                    }),
                }
            }
            (Slot::Json(at), Some(Content::Json(root))) => return pointer::set(root, at, value),
            _ => return false,
        }
        true
    }

    /// Takes a slot out, with all its repeats. False if it is absent or in the path, which needs it.
    pub fn remove(&mut self, slot: &Slot) -> bool {
        fn take<T>(items: &mut Vec<T>, named: impl Fn(&T) -> bool) -> bool {
            let before = items.len();
            items.retain(|item| !named(item));
            items.len() < before
        }
        match (slot, self.body.as_mut().map(|body| &mut body.content)) {
            (Slot::Query(name), _) => take(&mut self.query, |param| param.name == *name),
            (Slot::Header(name), _) => take(&mut self.headers, |param| param.name == *name),
            (Slot::Cookie(name), _) => take(&mut self.cookies, |param| param.name == *name),
            (Slot::Field(name), Some(Content::Form(fields))) => {
                take(fields, |field| field.name == *name)
            }
            (Slot::Field(name), Some(Content::Multipart(parts))) => {
                take(parts, |part| part.name == *name)
            }
            (Slot::Json(at), Some(Content::Json(root))) => pointer::remove(root, at).is_some(),
            _ => false,
        }
    }

    /// Every slot that the request has, once each. In a JSON body, containers come before their members.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = indexmap::IndexSet::new();
        slots.extend(self.path_params.iter().map(|param| Slot::Path(param.name.clone())));
        slots.extend(self.query.iter().map(|param| Slot::Query(param.name.clone())));
        slots.extend(self.headers.iter().map(|param| Slot::Header(param.name.clone())));
        slots.extend(self.cookies.iter().map(|param| Slot::Cookie(param.name.clone())));
        match self.content() {
            Some(Content::Form(fields)) => {
                slots.extend(fields.iter().map(|field| Slot::Field(field.name.clone())))
            }
            Some(Content::Multipart(parts)) => {
                slots.extend(parts.iter().map(|part| Slot::Field(part.name.clone())))
            }
            Some(Content::Json(root)) => pointer::walk(root, &mut |at, _| {
                slots.insert(Slot::Json(at.to_owned()));
            }),
            _ => {}
        }
        slots.into_iter().collect()
    }

    /// The slots that tell one kind of request from another: no headers or cookies, and of a list only the first item.
    pub fn outline(&self) -> Vec<Slot> {
        let mut slots = self.slots();
        slots.retain(|slot| match slot {
            Slot::Header(_) | Slot::Cookie(_) => false,
            Slot::Json(at) => !pointer::is_in_later_item(at),
            _ => true,
        });
        slots
    }

    /// The strings that its slots hold.
    pub fn texts(&self) -> Vec<&str> {
        fn gather<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
            match value {
                Value::Object(members) => members.values().for_each(|own| gather(own, texts)),
                Value::Array(items) => items.iter().for_each(|own| gather(own, texts)),
                other => texts.extend(other.as_str()),
            }
        }
        let params = [&self.path_params, &self.query, &self.headers, &self.cookies];
        let mut texts = Vec::from_iter(params.into_iter().flatten().map(|own| own.value.as_str()));
        match self.content() {
            Some(Content::Form(fields)) => texts.extend(fields.iter().map(|own| &*own.value)),
            Some(Content::Multipart(parts)) => {
                texts.extend(parts.iter().filter_map(|part| match &part.data {
                    PartData::Text(text) => Some(text.as_str()),
                    PartData::Binary(_) => None,
                }));
            }
            Some(Content::Json(root)) => gather(root, &mut texts),
            _ => {}
        }
        texts
    }
}

pub fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY")
}

mod base64_bytes {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn slots_keep_json_types_and_turn_the_rest_into_text() {
        let mut request = Request::new("POST", "/a/{id}").with_json(json!({"tags": ["x"]}));
        assert!(request.set(&Slot::Path("id".into()), json!(7)));
        assert!(request.set(&Slot::Json("/tags/0".into()), json!(7)));
        assert!(!request.set(&Slot::Field("id".into()), json!(7)));
        let values: Vec<_> = request.slots().iter().filter_map(|slot| request.get(slot)).collect();
        assert_eq!(values, [json!("7"), json!({"tags": [7]}), json!([7]), json!(7)]);
        assert_eq!(Slot::Json("/tags/0".into()).name(), "tags");
        assert!(request.set(&Slot::Json("/owner/name".into()), json!("Ada")));
        assert_eq!(request.texts(), ["7", "Ada"]);
    }
}
