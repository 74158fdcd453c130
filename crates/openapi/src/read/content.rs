//! Request bodies and responses.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use shakedown_model::api::{Encoding, In, Media, Parameter, RequestBody, StatusRange};
use shakedown_model::media::{self, Kind};

use super::parameters::{self, Declared};
use crate::lower::{Schemas, types};
use crate::shape::{Shape, Types};
use crate::source::{Node, Source};

const JSON: &str = "application/json";

fn bare(media_type: &str, schema: Value) -> Media {
    Media { media_type: media_type.to_owned(), schema, ..Media::default() }
}

fn is_form(media_type: &str) -> bool {
    matches!(media::kind(media_type), Kind::Form | Kind::Multipart)
}

/// The media types in a key or a list entry, which may join several with commas.
fn media_types<'a>(source: &mut Source<'a>, text: &str, node: &Node<'a>) -> Vec<String> {
    let is_valid = |text: &str| {
        let essence = media::essence(text);
        let tokens = essence.split_once('/').map(|(main, sub)| [main, sub]);
        tokens.is_some_and(|t| t.into_iter().all(parameters::is_token))
            && !text.contains(char::is_control)
    };
    let listed: Vec<_> = if text.contains('"') { vec![text] } else { text.split(',').collect() };
    if listed.iter().all(|text| is_valid(text)) {
        return listed.iter().map(|text| text.trim().to_owned()).collect();
    }
    source.warn(node, format!("`{text}` is not a media type; it is read as */*"));
    vec!["*/*".to_owned()]
}

/// The examples of a parameter or a media type, read as the type of its lowered schema.
pub(super) fn examples<'a>(
    schemas: &mut Schemas<'a>,
    node: &Node<'a>,
    schema: &Value,
) -> Vec<Value> {
    schemas.examples(node, Types::of(&Map::new(), schema))
}

/// The `content` of a request body, a response or a parameter.
pub(super) fn read<'a>(schemas: &mut Schemas<'a>, owner: &Node<'a>) -> Vec<Media> {
    let mut content = Vec::new();
    for (key, entry) in schemas.source.members_of(owner, "content") {
        if key.starts_with("x-") && !key.contains('/') {
            continue;
        }
        let node = if entry.value.is_null() { None } else { schemas.source.object(&entry) };
        for media_type in media_types(&mut schemas.source, key, &entry) {
            let mut media = bare(&media_type, true.into());
            if let Some(node) = &node {
                if let Some(schema) = node.get("schema") {
                    media.schema = schemas.lower(&schema);
                } else if let Some(item) = node.get("itemSchema") {
                    media.schema = json!({"type": "array", "items": schemas.lower(&item)});
                }
                media.examples = examples(schemas, node, &media.schema);
                media.encodings = encodings(&mut schemas.source, node, &media_type);
            }
            content.push(media);
        }
    }
    content
}

fn encodings<'a>(
    source: &mut Source<'a>,
    node: &Node<'a>,
    media_type: &str,
) -> IndexMap<String, Encoding> {
    let mut encodings = IndexMap::new();
    for (field, entry) in source.members_of(node, "encoding") {
        let Some(entry) = source.object(&entry) else { continue };
        let mut encoding = parameters::encoding(source, &entry, In::Query);
        let has_style = ["style", "explode", "allowReserved"].iter().any(|key| entry.has(key));
        if let Some(content_type) = entry.get("contentType")
            && (!has_style || media::kind(media_type) == Kind::Multipart)
        {
            let text = content_type.items().first().and_then(Node::text).unwrap_or_default();
            encoding.media_type = media_types(source, &text, &content_type).into_iter().next();
        }
        if has_style || encoding.media_type.is_some() {
            encodings.insert(field.to_owned(), encoding);
        }
    }
    encodings
}

/// Swagger's `consumes` or `produces`: the operation's own, else the document's.
fn inherited_types<'a>(source: &mut Source<'a>, operation: &Node<'a>, key: &str) -> Vec<String> {
    let list = operation.get(key).or_else(|| source.main.root().get(key));
    let entries = list.iter().flat_map(Node::items);
    entries
        .flat_map(|entry| media_types(source, &entry.text().unwrap_or_default(), &entry))
        .collect()
}

pub(super) fn request_body<'a>(
    schemas: &mut Schemas<'a>,
    operation: &Node<'a>,
    declared: &Declared<'a>,
) -> Option<RequestBody> {
    if let Some(entry) = operation.get("requestBody") {
        let mut body = RequestBody::default();
        if let Some(node) = schemas.source.object(&entry) {
            body.required = schemas.source.flag(&node, "required").unwrap_or(false);
            body.content = read(schemas, &node);
            if !node.has("content") {
                schemas.source.warn(&node, "this request body has no `content`; any JSON is sent");
            } else if body.content.is_empty()
                && !body.required
                && node.value["content"] == json!({})
            {
                return None;
            }
        }
        if body.content.is_empty() {
            body.content.push(bare(JSON, true.into()));
        }
        return Some(body);
    }
    let Some(node) = &declared.body else {
        let has_form = !declared.form.is_empty();
        let consumes =
            has_form.then(|| inherited_types(&mut schemas.source, operation, "consumes"))?;
        return Some(form_body(&declared.form, consumes));
    };
    if !declared.form.is_empty() {
        schemas
            .source
            .warn(node, "a body cannot stand beside formData parameters; they are ignored");
    }
    let mut consumes = inherited_types(&mut schemas.source, operation, "consumes");
    // Forms in a list shared by the whole document are there for other operations.
    if consumes.iter().any(|media_type| !is_form(media_type)) {
        consumes.retain(|media_type| !is_form(media_type));
    } else if consumes.is_empty() {
        consumes.push(JSON.to_owned());
    }
    let schema = schemas.lower(&node.get("schema").unwrap_or_else(|| node.clone()));
    let mut examples = examples(schemas, node, &schema);
    for (_, example) in node.get("x-examples").iter().flat_map(Node::members) {
        examples.push(example.value.get("value").unwrap_or(example.value).clone());
    }
    let media = |name: &String| Media { examples: examples.clone(), ..bare(name, schema.clone()) };
    let required = schemas.source.flag(node, "required").unwrap_or(false);
    Some(RequestBody { required, content: consumes.iter().map(media).collect() })
}

/// The body that Swagger's `formData` parameters make.
fn form_body(fields: &[Parameter], mut consumes: Vec<String>) -> RequestBody {
    let has_file =
        fields.iter().any(|f| Shape::new(&Map::new(), [&f.schema]).file_type().is_some());
    consumes
        .retain(|name| if has_file { media::kind(name) == Kind::Multipart } else { is_form(name) });
    if consumes.is_empty() {
        let fitting =
            if has_file { "multipart/form-data" } else { "application/x-www-form-urlencoded" };
        consumes.push(fitting.to_owned());
    }
    let properties: Map<_, _> = fields.iter().map(|f| (f.name.clone(), f.schema.clone())).collect();
    let required: Vec<_> = fields.iter().filter(|field| field.required).map(|f| &f.name).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    let encodings: IndexMap<_, _> =
        fields.iter().map(|f| (f.name.clone(), f.encoding.clone())).collect();
    let media =
        |name: &String| Media { encodings: encodings.clone(), ..bare(name, schema.clone()) };
    RequestBody { required: !required.is_empty(), content: consumes.iter().map(media).collect() }
}

pub(super) fn status(key: &str) -> Option<StatusRange> {
    let key = key.trim().to_ascii_lowercase();
    match key.strip_suffix("xx") {
        // Java annotations write the default response as code 0.
        _ if key == "default" || key == "0" => Some(StatusRange::Default),
        Some(class) => class.parse().ok().filter(|c| (1..=5).contains(c)).map(StatusRange::Class),
        None => key.parse().ok().filter(|code| (100..=999).contains(code)).map(StatusRange::Exact),
    }
}

pub(super) fn response<'a>(
    schemas: &mut Schemas<'a>,
    operation: &Node<'a>,
    node: &Node<'a>,
) -> Vec<Media> {
    let Some(schema) = node.get("schema").filter(|_| !node.has("content")) else {
        return read(schemas, node);
    };
    let schema = schemas.lower(&schema);
    let mut produces = inherited_types(&mut schemas.source, operation, "produces");
    if produces.is_empty() {
        produces.push("*/*".to_owned());
    }
    let types = Types::of(&Map::new(), &schema);
    let examples = node.get("examples");
    let media = |name: &String| {
        let fitting =
            examples.iter().flat_map(Node::members).filter(|(key, _)| media::covers(name, key));
        let examples = fitting.map(|(_, example)| types::sample(&example, types)).collect();
        Media { examples, ..bare(name, schema.clone()) }
    };
    produces.iter().map(media).collect()
}
