//! Requests as they go on the wire, with holes for what is bound.
//!
//! A bound slot is set to a marker, the model renders the request, and the result is cut at the
//! markers. So the encoding rules exist only in `model::wire`.

use serde_json::Value;
use shakedown_model::request::PartData;
use shakedown_model::{self as model, Content, Slot, media, wire};

use super::{Argument, Encoding, Gap, Input, Pairs, Piece, Template};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub root: Root,
    /// The path and query.
    pub target: Template,
    /// With the body's `Content-Type`.
    pub headers: Pairs,
    pub cookies: Pairs,
    pub body: Option<Template>,
    /// The same body as a tree, if a language's own literals would serialize to the same bytes.
    pub json: Option<Json>,
    /// The same body as its parts, if it is `multipart/form-data` of nothing but text.
    pub parts: Vec<FormPart>,
}

#[derive(Clone, Debug)]
pub struct FormPart {
    pub name: String,
    pub value: Template,
    pub filename: Option<String>,
    pub media_type: Option<String>,
}

/// What stands before a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    BaseUrl,
    Origin,
    /// The target is a whole URL.
    Nothing,
}

#[derive(Clone, Debug)]
pub enum Json {
    Scalar(Value),
    /// Encoded as `Json` or `JsonString`.
    Hole(Input, Encoding),
    /// A string with holes in it.
    Joined(Template),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

/// Markers, and the inputs for which they stand.
pub struct Markers {
    stem: String,
    /// With how the input goes into JSON: with its type, as a string, or as a part of one.
    inputs: Vec<(Input, Encoding)>,
}

impl Request {
    pub fn new(method: &str, root: Root, target: Template) -> Self {
        let (headers, cookies, parts) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            method: method.to_owned(),
            root,
            target,
            headers,
            cookies,
            body: None,
            json: None,
            parts,
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        let values = self.headers.iter().chain(&self.cookies).map(|(_, value)| value);
        values.chain([&self.target]).chain(&self.body)
    }

    /// For a writer whose `json` argument sets the usual `Content-Type` itself.
    pub fn headers_beside_json(&self) -> Pairs {
        let usual = ("Content-Type".to_owned(), Template::text("application/json"));
        let stated = |pair: &&(String, Template)| self.json.is_none() || **pair != usual;
        self.headers.iter().filter(stated).cloned().collect()
    }

    /// The target with one more query parameter.
    pub fn target_with(&self, name: &str, value: Template) -> Template {
        let queried = |piece: &Piece| matches!(piece, Piece::Text(text) if text.contains('?'));
        let separator = if self.target.0.iter().any(queried) { '&' } else { '?' };
        let name = Template::text(format!("{separator}{}=", wire::encode(name)));
        Template::join([self.target.clone(), name, value])
    }

    pub fn filled(&self, arguments: &[(&str, &Argument)]) -> Self {
        let fill = |(name, value): &(String, Template)| (name.clone(), value.filled(arguments));
        Self {
            headers: self.headers.iter().map(fill).collect(),
            body: self.body.as_ref().map(|body| body.filled(arguments)),
            ..self.clone()
        }
    }
}

impl Json {
    /// The tree of a value without holes, if it suits native literals.
    pub fn of(value: &Value) -> Option<Self> {
        Markers { stem: String::new(), inputs: Vec::new() }.tree(value)
    }

    pub fn size(&self) -> usize {
        1 + match self {
            Self::Scalar(_) | Self::Hole(..) | Self::Joined(_) => 0,
            Self::Array(items) => items.iter().map(Self::size).sum(),
            Self::Object(members) => members.iter().map(|(_, member)| member.size()).sum(),
        }
    }
}

impl Markers {
    /// Markers that occur nowhere in these requests, nor in the other text.
    pub fn avoiding<'a>(requests: impl Iterator<Item = &'a model::Request>, other: &str) -> Self {
        let mut text = other.to_owned();
        for request in requests {
            let body = request.body.as_ref().map(|body| wire::body(body).1).unwrap_or_default();
            text += &format!("{request:?}{}", String::from_utf8_lossy(&body));
        }
        let mut stems = (0u64..).map(|number| format!("Hole{number}x"));
        Self {
            stem: stems.find(|stem| !text.contains(stem)).unwrap_or_default(),
            inputs: Vec::new(),
        }
    }

    pub fn mark(&mut self, argument: Argument) -> Value {
        match argument {
            Argument::Text(text) => text.into(),
            Argument::Input(input) => self.add(input, Encoding::Json),
        }
    }

    fn add(&mut self, input: Input, in_json: Encoding) -> Value {
        self.inputs.push((input, in_json));
        format!("{}{}x", self.stem, self.inputs.len() - 1).into()
    }

    fn input(&self, marker: &str) -> Option<&(Input, Encoding)> {
        let number = marker.strip_prefix(&self.stem)?.strip_suffix('x')?;
        self.inputs.get(number.parse::<usize>().ok()?)
    }

    /// The marked value in a slot. Whatever passed through a slot outside a JSON body is text.
    pub fn read(&mut self, request: &model::Request, slot: &Slot) -> Result<Value, Gap> {
        let value = request.get(slot).ok_or(Gap::Unbound)?;
        Ok(match value.as_str().and_then(|marker| self.input(marker)) {
            Some((input, _)) if !matches!(slot, Slot::Json(_)) => {
                self.add(input.clone(), Encoding::JsonString)
            }
            _ => value,
        })
    }

    /// The marked value with a binding's text around it.
    pub fn wrap(&mut self, binding: &model::Binding, value: Value) -> Result<Value, Gap> {
        if binding.prefix.is_empty() && binding.suffix.is_empty() {
            return Ok(value);
        }
        match value.as_str().and_then(|marker| self.input(marker)) {
            Some((input, _)) => Ok(binding.wrap(self.add(input.clone(), Encoding::BetweenQuotes))),
            None if !value.is_string() && value.to_string().contains(&self.stem) => {
                Err(Gap::Unsupported("put text around an array or object with bound values"))
            }
            None => Ok(binding.wrap(value)),
        }
    }

    pub fn argument(&self, value: &Value) -> Result<Argument, Gap> {
        let text = model::pointer::plain(value);
        match self.input(&text) {
            Some((input, _)) => Ok(Argument::Input(input.clone())),
            None if text.contains(&self.stem) => {
                Err(Gap::Unsupported("log in with text around a bound value"))
            }
            None => Ok(Argument::Text(text)),
        }
    }

    fn cut(&self, text: &str, encoding: Encoding) -> Template {
        let mut parts = text.split(&self.stem);
        let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default().to_owned())];
        for part in parts {
            let hole = part.split_once('x').and_then(|(number, rest)| {
                Some((self.inputs.get(number.parse::<usize>().ok()?)?, rest))
            });
            let Some(((input, in_json), mut rest)) = hole else {
                pieces.push(Piece::Text(format!("{}{part}", self.stem)));
                continue;
            };
            let encoding = if encoding == Encoding::Json { *in_json } else { encoding };
            // The value takes the place of the whole string, quotes and all.
            if let (Encoding::Json | Encoding::JsonString, Some(Piece::Text(before))) =
                (encoding, pieces.last_mut())
            {
                before.pop();
                rest = rest.strip_prefix('"').unwrap_or(rest);
            }
            pieces.extend([Piece::Hole(input.clone(), encoding), Piece::Text(rest.into())]);
        }
        pieces.into_iter().collect()
    }

    fn text_parts(&self, parts: &[model::Part]) -> Option<Vec<FormPart>> {
        let part = |part: &model::Part| {
            let PartData::Text(text) = &part.data else { return None };
            let (filename, media_type) = (part.filename.clone(), part.media_type.clone());
            Some(FormPart {
                name: part.name.clone(),
                value: self.cut(text, Encoding::Plain),
                filename,
                media_type,
            })
        };
        parts.iter().map(part).collect()
    }

    /// Keeps the text around a binary part of a multipart body readable, and open to holes.
    fn cut_multipart(&self, bytes: &[u8], parts: &[model::Part]) -> Template {
        let mut templates = Vec::new();
        let mut rest = bytes;
        for part in parts {
            if let PartData::Binary(data) = &part.data
                && let Err(invalid) = std::str::from_utf8(data)
                && let Err(first) = std::str::from_utf8(rest)
                && let Some(start) = first.valid_up_to().checked_sub(invalid.valid_up_to())
                && let Some((before, after)) = rest.split_at_checked(start)
                && let Some(after) = after.strip_prefix(data.as_slice())
            {
                templates.push(self.cut(&String::from_utf8_lossy(before), Encoding::Plain));
                templates.push(Template(vec![Piece::Bytes(data.clone())]));
                rest = after;
            }
        }
        templates.push(self.cut(&String::from_utf8_lossy(rest), Encoding::Plain));
        Template::join(templates)
    }

    fn tree(&self, value: &Value) -> Option<Json> {
        self.branch(value, 0).filter(|tree| tree.size() <= 200)
    }

    fn branch(&self, value: &Value, depth: usize) -> Option<Json> {
        Some(match value {
            _ if depth > 12 => return None,
            // Languages differ in when and how they write an exponent, and in minus zero.
            Value::Number(number) if number.is_f64() => {
                let plain = (1e-4..1e15).contains(&number.as_f64()?.abs());
                (plain || number.to_string() == "0.0").then(|| Json::Scalar(value.clone()))?
            }
            Value::String(text) => match self.input(text) {
                Some((input, in_json)) => Json::Hole(input.clone(), *in_json),
                None if !self.inputs.is_empty() && text.contains(&self.stem) => {
                    Json::Joined(self.cut(text, Encoding::Plain))
                }
                None => Json::Scalar(value.clone()),
            },
            Value::Array(items) => Json::Array(
                items.iter().map(|item| self.branch(item, depth + 1)).collect::<Option<_>>()?,
            ),
            Value::Object(members) => Json::Object(
                members
                    .iter()
                    .map(|(key, member)| Some((key.clone(), self.branch(member, depth + 1)?)))
                    .collect::<Option<_>>()?,
            ),
            _ => Json::Scalar(value.clone()),
        })
    }

    pub fn render(&self, request: &model::Request) -> Result<Request, Gap> {
        let names = request.headers.iter().map(|header| &header.name).chain([&request.method]);
        if let Some(name) = names.into_iter().find(|name| !is_token(name)) {
            return Err(Gap::IllegalName(name.clone()));
        }
        let base = request.base.as_deref().map(|base| base.trim_end_matches('/'));
        let root = if base.is_some() { Root::Origin } else { Root::BaseUrl };
        let mut target =
            format!("{}{}", wire::encode_illegal(base.unwrap_or_default()), wire::target(request));
        // Without the slash, a path such as `@host` would change where the request goes.
        if !target.starts_with('/') {
            target.insert(0, '/');
        }
        let mut rendered = Request::new(&request.method, root, self.cut(&target, Encoding::Url));
        for header in request.headers.iter().filter(|header| !is_framing(&header.name)) {
            let value = self.cut(&wire::header_value(&header.value), Encoding::Header);
            rendered.headers.push((header.name.clone(), value));
        }
        for cookie in &request.cookies {
            let value = self.cut(&Encoding::Cookie.apply(&cookie.value), Encoding::Cookie);
            rendered.cookies.push((Encoding::Cookie.apply(&cookie.name), value));
        }
        if let Some(body) = &request.body {
            self.render_body(body, &mut rendered);
        }
        Ok(rendered)
    }

    fn render_body(&self, body: &model::Body, request: &mut Request) {
        let (media_type, bytes) = wire::body(body);
        let typed =
            request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        if !typed && !media_type.is_empty() {
            let value = Template::text(wire::header_value(&media_type));
            request.headers.push(("Content-Type".into(), value));
        }
        request.body = Some(match (&body.content, std::str::from_utf8(&bytes)) {
            (Content::Multipart(parts), _) => {
                if !typed && media::essence(&media_type) == "multipart/form-data" {
                    request.parts = self.text_parts(parts).unwrap_or_default();
                }
                self.cut_multipart(&bytes, parts)
            }
            (Content::Json(value), Ok(text)) => {
                let composite = value.is_object() || value.is_array();
                let native = composite && media::kind(&media_type) == media::Kind::Json;
                request.json = self.tree(value).filter(|_| native);
                self.cut(text, Encoding::Json)
            }
            (Content::Form(_), Ok(text)) => self.cut(text, Encoding::Url),
            (_, Ok(text)) => Template::text(text),
            (_, Err(_)) => Template(vec![Piece::Bytes(bytes.clone())]),
        });
    }
}

pub fn is_token(name: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    !name.is_empty() && name.chars().all(legal)
}

/// Each client frames the body itself.
fn is_framing(header: &str) -> bool {
    ["content-length", "transfer-encoding"].iter().any(|name| header.eq_ignore_ascii_case(name))
}
