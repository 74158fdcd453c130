//! Paths and their operations.

use indexmap::IndexMap;
use shakedown_model::api::ResponseSpec;
use shakedown_model::{Api, Operation};

use super::links::{self, Pending};
use super::{Version, content, parameters, security, servers, template};
use crate::lower::Schemas;
use crate::source::{Node, Source};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// Reads every operation, given the API's base path and security schemes.
pub(super) fn read<'a>(schemas: &mut Schemas<'a>, api: &Api) -> Vec<Operation> {
    let root = schemas.source.main.root();
    if !root.has("paths") && schemas.version < Version::V31 {
        schemas.source.warn(&root, "the document has no `paths`, so it describes no operation");
    }
    let mut reader = Reader { schemas, api, operations: Vec::new(), links: Pending::default() };
    for (path, item) in reader.schemas.source.members_of(&root, "paths") {
        if path.starts_with("x-") || item.value.is_null() {
            continue;
        }
        let layers = layers(&mut reader.schemas.source, &item);
        for (method, node) in methods(&mut reader.schemas.source, &layers) {
            reader.operation(path, method, &node, &layers);
        }
    }
    let Reader { mut operations, links, .. } = reader;
    links::attach(&mut schemas.source, links, &mut operations);
    operations
}

/// A path item and those that it refers to, the farthest first. A broken reference leaves its siblings.
fn layers<'a>(source: &mut Source<'a>, item: &Node<'a>) -> Vec<Node<'a>> {
    source.object(item);
    let mut layers = source.chain(item, Node::is_reference).unwrap_or_else(|| vec![item.clone()]);
    layers.reverse();
    layers
}

fn methods<'a>(source: &mut Source<'a>, layers: &[Node<'a>]) -> IndexMap<String, Node<'a>> {
    let mut methods = IndexMap::new();
    for layer in layers {
        for (key, node) in layer.members() {
            if METHODS.iter().any(|method| method.eq_ignore_ascii_case(key)) {
                methods.insert(key.to_ascii_uppercase(), node);
            } else if node.has("responses") && !key.starts_with("x-") {
                source.warn(&node, format!("`{key}` is not a method of a path; it is ignored"));
            }
        }
        for (key, node) in source.members_of(layer, "additionalOperations") {
            let method = key.to_ascii_uppercase();
            if parameters::is_token(key) && !methods.contains_key(&method) {
                methods.insert(method, node);
            } else {
                source
                    .warn(&node, format!("`{key}` cannot be a further method here; it is ignored"));
            }
        }
    }
    methods
}

struct Reader<'r, 'a> {
    schemas: &'r mut Schemas<'a>,
    api: &'r Api,
    operations: Vec<Operation>,
    links: Pending<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn operation(&mut self, path: &str, method: String, entry: &Node<'a>, layers: &[Node<'a>]) {
        let found = self.schemas.source.object(entry);
        let is_broken = found.is_none();
        let node = found.unwrap_or_else(|| entry.clone());
        let owners: Vec<_> = layers.iter().chain([&node]).collect();
        let mut declared = parameters::read(self.schemas, &owners);
        declared.lost_some |= is_broken;
        let body = content::request_body(self.schemas, &node, &declared);
        let responses = self.responses(&node);

        let source = &mut self.schemas.source;
        let template = template::reconcile(source, path, &node, &mut declared);
        let server =
            owners.iter().rev().find_map(|owner| servers::listed(source, owner).into_iter().next());
        let base_path = server.map(|url| servers::base_path(&url));
        let security = node.get("security").or_else(|| source.main.root().get("security"));
        let schemes = &self.api.security_schemes;
        self.links.operations.entry(node.id()).or_insert(self.operations.len());
        self.operations.push(Operation {
            method,
            path: path.to_owned(),
            template,
            base_path: base_path.filter(|own| *own != self.api.base_path),
            id: node.text_of("operationId"),
            summary: node.text_of("summary"),
            parameters: declared.parameters.into_iter().map(|(parameter, _)| parameter).collect(),
            body,
            responses,
            is_for_admins: security::is_for_admins(&node, security.as_ref()),
            security: security
                .map(|list| security::requirements(source, &list, schemes))
                .unwrap_or_default(),
            place: node.place(),
        });
    }

    fn responses(&mut self, operation: &Node<'a>) -> Vec<ResponseSpec> {
        let mut responses = Vec::new();
        for (key, entry) in self.schemas.source.members_of(operation, "responses") {
            let Some(status) = content::status(key) else {
                if !key.starts_with("x-") {
                    let message = format!(
                        "`{key}` is not a status such as 200, 4XX or default; it is ignored"
                    );
                    self.schemas.source.warn(&entry, message);
                }
                continue;
            };
            let mut response = ResponseSpec { status, content: Vec::new(), links: Vec::new() };
            if !entry.value.is_null()
                && let Some(node) = self.schemas.source.object(&entry)
            {
                response.content = content::response(self.schemas, operation, &node);
                for key in ["links", "x-links"] {
                    for (_, link) in self.schemas.source.members_of(&node, key) {
                        self.links.links.push((self.operations.len(), responses.len(), link));
                    }
                }
            }
            responses.push(response);
        }
        responses
    }
}
