//! Parameters, and how their values are flattened.

use indexmap::IndexMap;
use serde_json::{Value, json};
use shakedown_model::api::{Encoding, In, Parameter, Style};

use super::{Version, content};
use crate::lower::Schemas;
use crate::source::{Node, Source};

/// Headers that other parts of the document, or the HTTP client, decide.
const IGNORED_HEADERS: [&str; 7] = [
    "accept",
    "content-type",
    "authorization",
    "content-length",
    "host",
    "transfer-encoding",
    "connection",
];

/// What the `parameters` of an operation and its path declare.
#[derive(Default)]
pub(super) struct Declared<'a> {
    pub parameters: Vec<(Parameter, Node<'a>)>,
    /// Swagger's `in: body`.
    pub body: Option<Node<'a>>,
    /// Swagger's `in: formData`, read like query parameters.
    pub form: Vec<Parameter>,
    /// Whether a broken one was left out, which may explain a path variable without a parameter.
    pub lost_some: bool,
}

pub(super) fn is_ignored_header(name: &str) -> bool {
    IGNORED_HEADERS.iter().any(|ignored| ignored.eq_ignore_ascii_case(name))
}

/// Whether a text can be the name of a header or a method.
pub(super) fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// Reads the lists of the owners in turn; a later owner's parameter replaces an earlier one's.
pub(super) fn read<'a>(schemas: &mut Schemas<'a>, owners: &[&Node<'a>]) -> Declared<'a> {
    let mut declared = Declared::default();
    let mut merged = IndexMap::new();
    for (level, owner) in owners.iter().enumerate() {
        let source = &mut schemas.source;
        let list = owner.get("parameters").map(|list| source.chain(&list, Node::is_reference));
        declared.lost_some |= matches!(list, Some(None));
        let list = list.flatten().and_then(|mut chain| chain.pop());
        for entry in list.filter(|list| *list.value != json!({})).iter().flat_map(Node::items) {
            let Some((place, name, node)) = identify(source, &entry) else {
                declared.lost_some = true;
                continue;
            };
            let key = match place.as_str() {
                "header" => name.to_ascii_lowercase(),
                "body" => String::new(),
                _ => name.clone(),
            };
            if merged.insert((place, key), (level, name, node)).is_some_and(|old| old.0 == level) {
                source.warn(&entry, "this parameter is listed twice; only the last one is used");
            }
        }
    }
    for ((place, _), (_, name, node)) in merged {
        let location = match place.as_str() {
            "body" => {
                declared.body = Some(node);
                continue;
            }
            "formdata" => {
                declared.form.push(parameter(schemas, &node, name, In::Query));
                continue;
            }
            "header" if is_ignored_header(&name) => continue,
            "header" if !is_token(&name) => {
                schemas.source.warn(&node, format!("`{name}` cannot name a header; it is ignored"));
                continue;
            }
            "header" => In::Header,
            "path" => In::Path,
            "query" => In::Query,
            "querystring" => In::QueryString,
            "cookie" => In::Cookie,
            _ => {
                let message =
                    "this parameter's `in` is not path, query, header or cookie; it is ignored";
                schemas.source.warn(&node, message);
                declared.lost_some = true;
                continue;
            }
        };
        declared.parameters.push((parameter(schemas, &node, name, location), node));
    }
    declared
}

/// The `in` of a parameter in lower case, its name, and the parameter itself.
fn identify<'a>(source: &mut Source<'a>, entry: &Node<'a>) -> Option<(String, String, Node<'a>)> {
    let node = source.object(entry)?;
    let place = node.str("in").unwrap_or_default().trim().to_ascii_lowercase();
    let name = node.text_of("name").unwrap_or_default();
    if name.is_empty() && place != "body" && place != "querystring" {
        source.warn(&node, "this parameter has no `name`; it is ignored");
        return None;
    }
    Some((place, name, node))
}

fn parameter<'a>(
    schemas: &mut Schemas<'a>,
    node: &Node<'a>,
    name: String,
    location: In,
) -> Parameter {
    let mut encoding = if schemas.version == Version::V2 {
        collection_format(&mut schemas.source, node, location)
    } else {
        encoding(&mut schemas.source, node, location)
    };
    let mut examples = Vec::new();
    let schema = if let Some(media) = content::read(schemas, node).into_iter().next() {
        encoding.media_type = Some(media.media_type);
        examples = media.examples;
        media.schema
    } else if let Some(schema) = node.get("schema") {
        schemas.lower(&schema)
    } else if ["type", "enum", "items"].iter().any(|keyword| node.has(keyword)) {
        schemas.lower(node)
    } else {
        json!({"type": "string"})
    };
    examples.extend(content::examples(schemas, node, &schema));
    let required = schemas.source.flag(node, "required").unwrap_or(false) || location == In::Path;
    Parameter { name, location, required, encoding, schema, examples }
}

pub(super) fn default_encoding(location: In) -> Encoding {
    let style = if matches!(location, In::Path | In::Header) { Style::Simple } else { Style::Form };
    Encoding { style, explode: style == Style::Form, allow_reserved: false, media_type: None }
}

/// The `style`, `explode` and `allowReserved` of a parameter or a form field.
pub(super) fn encoding<'a>(source: &mut Source<'a>, node: &Node<'a>, location: In) -> Encoding {
    let mut style = default_encoding(location).style;
    if let Some(written) = node.get("style") {
        match (written.value.as_str().unwrap_or_default(), location) {
            ("simple", In::Path | In::Header) | ("form", In::Query | In::Cookie) => {}
            ("cookie", In::Cookie) => {}
            ("label", In::Path) => style = Style::Label,
            ("matrix", In::Path) => style = Style::Matrix,
            ("spaceDelimited", In::Query) => style = Style::SpaceDelimited,
            ("pipeDelimited", In::Query) => style = Style::PipeDelimited,
            ("deepObject", In::Query) => style = Style::DeepObject,
            // Not allowed here, but its author means a list with commas.
            ("simple", In::Query) => style = Style::Simple,
            _ => source.expected(&written, "a style that fits the parameter's location"),
        }
    }
    Encoding {
        style,
        explode: source
            .flag(node, "explode")
            .unwrap_or(matches!(style, Style::Form | Style::DeepObject)),
        allow_reserved: source.flag(node, "allowReserved").unwrap_or(false),
        media_type: None,
    }
}

fn collection_format<'a>(source: &mut Source<'a>, node: &Node<'a>, location: In) -> Encoding {
    let mut encoding = default_encoding(location);
    let is_list = [Some(node.value), node.value.get("schema")]
        .into_iter()
        .flatten()
        .any(|schema: &Value| schema["type"] == "array");
    encoding.explode &= !is_list;
    if let Some(format) = node.get("collectionFormat") {
        match format.value.as_str().unwrap_or_default() {
            "csv" => {}
            "ssv" => encoding.style = Style::SpaceDelimited,
            "tsv" => encoding.style = Style::TabDelimited,
            "pipes" => encoding.style = Style::PipeDelimited,
            "multi" => encoding.explode = encoding.style == Style::Form,
            _ => source.expected(&format, "csv, ssv, tsv, pipes or multi"),
        }
    }
    encoding
}
