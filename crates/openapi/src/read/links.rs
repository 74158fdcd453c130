//! Links from a response to the request of another operation.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::api::{Field, In, Link, LinkValue};
use shakedown_model::{Extract, Operation, pointer, wire};

use super::parameters::is_ignored_header;
use crate::source::{Node, NodeId, Source};

/// Links wait until every operation that they may name has been read.
#[derive(Default)]
pub(super) struct Pending<'a> {
    /// The index of the operation, the index of its response, and the link.
    pub links: Vec<(usize, usize, Node<'a>)>,
    pub operations: HashMap<NodeId, usize>,
}

pub(super) fn attach<'a>(
    source: &mut Source<'a>,
    pending: Pending<'a>,
    operations: &mut [Operation],
) {
    let mut by_id = HashMap::new();
    let mut by_reference = HashMap::new();
    for (index, operation) in operations.iter().enumerate().rev() {
        by_id.extend(operation.id.clone().map(|id| (id, index)));
        let item = pointer::child("#/paths", &operation.path);
        by_reference.insert(pointer::child(&item, &operation.method.to_ascii_lowercase()), index);
    }
    for (from, response, entry) in pending.links {
        let Some(node) = source.object(&entry) else { continue };
        let target = match node.str("operationRef") {
            Some(reference) => match by_reference.get(&*wire::decode(reference)) {
                Some(index) => Some(index),
                None => {
                    let Some(found) = source.target(&node, "operationRef") else { continue };
                    pending.operations.get(&found.id())
                }
            },
            None => node.text_of("operationId").and_then(|id| by_id.get(&id)),
        };
        let Some(&target) = target else {
            source.warn(&node, "this link names no operation of the document; it is ignored");
            continue;
        };
        let values = values(source, &node, &operations[from], &operations[target]);
        operations[from].responses[response].links.push(Link { operation: target, values });
    }
}

fn values<'a>(
    source: &mut Source<'a>,
    link: &Node<'a>,
    from: &Operation,
    to: &Operation,
) -> Vec<(Field, LinkValue)> {
    let mut wanted = Vec::new();
    for (name, node) in source.members_of(link, "parameters") {
        match find(to, None, name).or_else(|| qualified(to, name)) {
            Some(field) => wanted.push((field, node)),
            None if is_ignored_header(name.strip_prefix("header.").unwrap_or(name)) => {}
            None => source
                .warn(&node, format!("{} has no parameter `{name}`; it is ignored", to.name())),
        }
    }
    if let Some(body) = link.get("requestBody") {
        body_fields(body, String::new(), &mut wanted);
    }
    let mut values = Vec::new();
    for (field, node) in wanted {
        match value(from, node.value) {
            Some(value) => values.push((field, value)),
            None => {
                source.expected(&node, "a constant, or one value of this request or its response")
            }
        }
    }
    values
}

/// Splits an object that holds expressions into its members.
fn body_fields<'a>(node: Node<'a>, at: String, fields: &mut Vec<(Field, Node<'a>)>) {
    let mut has_expression = false;
    pointer::walk(node.value, &mut |_, value| has_expression |= expression(value).is_some());
    match node.value {
        Value::Object(_) if has_expression => {
            node.members()
                .for_each(|(key, member)| body_fields(member, pointer::child(&at, key), fields));
        }
        Value::Array(_) if has_expression => {
            for (index, item) in node.items().into_iter().enumerate() {
                body_fields(item, format!("{at}/{index}"), fields);
            }
        }
        _ => fields.push((Field::Body(at), node)),
    }
}

/// The text of a value that is or holds a runtime expression.
fn expression(value: &Value) -> Option<&str> {
    let text = value.as_str()?.trim();
    let starts = ["$request.", "$response.", "$url", "$method", "$statusCode"];
    (starts.iter().any(|start| text.starts_with(start)) || text.contains("{$")).then_some(text)
}

fn value(from: &Operation, value: &Value) -> Option<LinkValue> {
    let Some(text) = expression(value) else { return Some(LinkValue::Constant(value.clone())) };
    let embedded = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
    let text = embedded.filter(|inner| !inner.contains('}')).unwrap_or(text);
    if text == "$method" {
        return Some(LinkValue::Constant(from.method.clone().into()));
    }
    if let Some(part) = text.strip_prefix("$response.") {
        let header = part.strip_prefix("header.").map(|name| Extract::Header(name.to_owned()));
        return header.or_else(|| body_pointer(part).map(Extract::Json)).map(LinkValue::Answer);
    }
    let part = text.strip_prefix("$request.")?;
    body_pointer(part).map(Field::Body).or_else(|| qualified(from, part)).map(LinkValue::Sent)
}

/// The pointer in `body#/id`.
fn body_pointer(part: &str) -> Option<String> {
    match part.strip_prefix("body")? {
        "" | "#" | "#/" => Some(String::new()),
        rest => Some(format!("/{}", wire::decode(rest.strip_prefix('#')?.trim_start_matches('/')))),
    }
}

/// The parameter that a name such as `path.id` means.
fn qualified(operation: &Operation, name: &str) -> Option<Field> {
    let (place, name) = name.split_once('.')?;
    let location = match place {
        "path" => In::Path,
        "query" => In::Query,
        "header" => In::Header,
        "cookie" => In::Cookie,
        _ => return None,
    };
    find(operation, Some(location), name)
}

fn find(operation: &Operation, location: Option<In>, name: &str) -> Option<Field> {
    let found = operation.parameters.iter().position(|parameter| {
        let is_header = parameter.location == In::Header;
        location.is_none_or(|location| location == parameter.location)
            && (parameter.name == name || (is_header && parameter.name.eq_ignore_ascii_case(name)))
    });
    found.map(Field::Parameter)
}
