//! An API description: what Swagger 2.0 and every OpenAPI 3 version are lowered to.
//!
//! Every schema here is JSON Schema 2020-12 that a strict validator accepts. `nullable`, boolean
//! `exclusiveMinimum`, `type: file`, `example` and discriminators are rewritten into it, and each `$ref`
//! is `#/$defs/NAME` for a key of [`Api::definitions`] (names hold only letters, digits, `.`, `_` and `-`).
//! The annotations `readOnly`, `writeOnly`, `default`, `examples`, `format`, `title` and `xml` stay.
//! A file or other raw content is `{"type": "string", "format": "binary"}`.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::event::Place;
use crate::media;
use crate::scenario::Extract;

#[derive(Clone, Debug, Default)]
pub struct Api {
    pub title: String,
    /// The path of the first server, without a trailing slash; empty for the root.
    pub base_path: String,
    /// The document's own base URLs, variables filled. They are for messages: no request goes to them.
    pub servers: Vec<String>,
    pub operations: Vec<Operation>,
    pub definitions: Map<String, Value>,
    pub security_schemes: IndexMap<String, SecurityScheme>,
    /// Shakedown wrote the document from what a crawl saw, so it is no contract.
    pub inferred: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// In upper case.
    pub method: String,
    /// As the document writes it.
    pub path: String,
    /// The path to request: `path` without a `#fragment` or a `{name:regex}` constraint.
    /// Each of its variables has a parameter.
    pub template: String,
    /// The base path of the operation's own server, where it differs from the document's.
    pub base_path: Option<String>,
    pub id: Option<String>,
    pub summary: Option<String>,
    pub parameters: Vec<Parameter>,
    pub body: Option<RequestBody>,
    pub responses: Vec<ResponseSpec>,
    /// Alternatives, each a list of scheme names; empty if the operation asks for no credentials.
    pub security: Vec<Vec<String>>,
    /// A tag, a scope or a short sentence says that only admins may call it.
    pub is_for_admins: bool,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum In {
    Path,
    Query,
    /// The whole query string as one value, written as the parameter's media type.
    QueryString,
    Header,
    Cookie,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
}

/// How a value is flattened into a parameter or a form field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub style: Style,
    pub explode: bool,
    pub allow_reserved: bool,
    /// If set, the value is written as this media type and the style does not apply.
    pub media_type: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub location: In,
    pub required: bool,
    pub encoding: Encoding,
    pub schema: Value,
    pub examples: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct RequestBody {
    pub required: bool,
    /// Never empty.
    pub content: Vec<Media>,
}

#[derive(Clone, Debug, Default)]
pub struct Media {
    /// As documented, parameters and wildcards included.
    pub media_type: String,
    /// `true` where the document gives none.
    pub schema: Value,
    pub examples: Vec<Value>,
    /// For forms and multipart bodies, by field.
    pub encodings: IndexMap<String, Encoding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusRange {
    Exact(u16),
    /// `4XX` is `Class(4)`.
    Class(u16),
    Default,
}

#[derive(Clone, Debug)]
pub struct ResponseSpec {
    pub status: StatusRange,
    /// Empty if the document says nothing of a body. A Swagger 2.0 schema without `produces` is under `*/*`.
    pub content: Vec<Media>,
    pub links: Vec<Link>,
}

/// Says that values of this exchange fill the request of another operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// An index into [`Api::operations`].
    pub operation: usize,
    pub values: Vec<(Field, LinkValue)>,
}

/// A place in an operation's request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// An index into [`Operation::parameters`].
    Parameter(usize),
    /// A pointer into the body.
    Body(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LinkValue {
    Constant(Value),
    Answer(Extract),
    /// A place in the request of the operation that has the link.
    Sent(Field),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecurityScheme {
    Basic,
    Bearer,
    ApiKey {
        location: In,
        name: String,
    },
    /// With the token URLs of the two grants that need no browser.
    OAuth2 {
        password_url: Option<String>,
        client_credentials_url: Option<String>,
    },
    Other,
}

impl Operation {
    /// The name in reports and filters, such as `GET /pets/{id}`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The most specific entry that documents a status.
    pub fn response(&self, status: u16) -> Option<&ResponseSpec> {
        [StatusRange::Exact(status), StatusRange::Class(status / 100), StatusRange::Default]
            .into_iter()
            .find_map(|range| self.responses.iter().find(|response| response.status == range))
    }
}

impl ResponseSpec {
    /// The index of the most specific entry of `content` that covers a media type.
    pub fn media(&self, media_type: &str) -> Option<usize> {
        (0..self.content.len())
            .filter(|index| media::covers(&self.content[*index].media_type, media_type))
            .min_by_key(|index| self.content[*index].media_type.matches('*').count())
    }
}
