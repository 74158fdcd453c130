//! Schemas as they are written, parsed into a graph.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::limits::{Limits, Span};
use crate::pattern::Pattern;
use crate::prepare::{DEFINITIONS, Prepared};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

#[derive(Debug)]
pub(crate) struct Condition {
    pub test: NodeId,
    pub then: Option<NodeId>,
    pub otherwise: Option<NodeId>,
}

#[derive(Debug, Default)]
pub(crate) struct Node {
    /// The schema `false`.
    pub never: bool,
    pub limits: Limits,

    /// `$ref` and `allOf`.
    pub all_of: Vec<NodeId>,
    pub any_of: Vec<NodeId>,
    pub one_of: Vec<NodeId>,
    pub not: Option<NodeId>,
    /// `if` and `dependentSchemas`.
    pub conditions: Vec<Condition>,

    pub prefix: Vec<NodeId>,
    pub items: Option<NodeId>,
    pub unevaluated_items: Option<NodeId>,
    pub contains: Option<(NodeId, Span)>,

    pub properties: IndexMap<String, NodeId>,
    pub required: Vec<String>,
    /// Each pair is a member and one that it needs.
    pub dependents: Vec<(String, String)>,
    pub patterned: Vec<(Arc<Pattern>, NodeId)>,
    pub additional: Option<NodeId>,
    pub unevaluated: Option<NodeId>,
    pub names: Option<NodeId>,

    pub definition: Option<String>,
    pub title: Option<String>,
    pub read_only: bool,
    pub has_default: bool,
    /// The examples, then the default.
    pub examples: Vec<Value>,
}

impl Node {
    /// The schemas that this one puts on a member.
    pub fn governing<'a>(&'a self, key: &'a str) -> impl Iterator<Item = NodeId> + 'a {
        let patterned = self.patterned.iter().filter(|(pattern, _)| pattern.selects(key));
        let declared = self.properties.get(key).copied().into_iter();
        let mut named = declared.chain(patterned.map(|(_, id)| *id)).peekable();
        // A pattern that cannot be read may have been meant for this key.
        let rest = self.additional.filter(|_| {
            named.peek().is_none() && self.patterned.iter().all(|(pattern, _)| pattern.is_usable())
        });
        named.chain(rest)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Nodes {
    nodes: Vec<Node>,
    definitions: HashMap<String, NodeId>,
    patterns: HashMap<String, Arc<Pattern>>,
}

impl Index<NodeId> for Nodes {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Nodes {
    /// Adds a schema with its new definitions, and returns its root.
    pub fn add(&mut self, prepared: &Prepared) -> NodeId {
        let first = self.nodes.len();
        for key in prepared.definitions.keys() {
            let id = self.push(Node::default());
            self.definitions.insert(key.clone(), id);
        }
        for (offset, (key, schema)) in prepared.definitions.iter().enumerate() {
            let definition = key.split('+').next().map(str::to_owned);
            self.nodes[first + offset] = Node { definition, ..self.parse(schema) };
        }
        self.child(&prepared.root)
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    fn target(&self, keywords: &Map<String, Value>) -> Option<NodeId> {
        self.definitions.get(keywords.get("$ref")?.as_str()?.strip_prefix(DEFINITIONS)?).copied()
    }

    fn child(&mut self, schema: &Value) -> NodeId {
        let bare = schema.as_object().filter(|keywords| keywords.len() == 1);
        bare.and_then(|keywords| self.target(keywords)).unwrap_or_else(|| {
            let node = self.parse(schema);
            self.push(node)
        })
    }

    fn pattern(&mut self, source: &str) -> Arc<Pattern> {
        let entry = self.patterns.entry(source.to_owned());
        entry.or_insert_with(|| Arc::new(Pattern::new(source))).clone()
    }

    fn parse(&mut self, schema: &Value) -> Node {
        let Some(keywords) = schema.as_object() else {
            return Node { never: schema == false, ..Node::default() };
        };
        let list = |keyword| keywords.get(keyword).and_then(Value::as_array).into_iter().flatten();
        let map = |keyword| keywords.get(keyword).and_then(Value::as_object).into_iter().flatten();
        let text = |keyword| keywords.get(keyword).and_then(Value::as_str);
        let pattern = text("pattern").map(|source| self.pattern(source));
        let mut node = Node {
            limits: Limits::read(keywords, pattern),
            required: list("required").filter_map(Value::as_str).map(str::to_owned).collect(),
            title: text("title").map(str::to_owned),
            read_only: keywords.get("readOnly") == Some(&Value::Bool(true)),
            has_default: keywords.contains_key("default"),
            examples: list("examples").chain(keywords.get("default")).cloned().collect(),
            ..Node::default()
        };

        let mut one = |keyword| keywords.get(keyword).map(|schema| self.child(schema));
        node.not = one("not");
        node.items = one("items");
        node.unevaluated_items = one("unevaluatedItems");
        node.additional = one("additionalProperties");
        node.unevaluated = one("unevaluatedProperties");
        node.names = one("propertyNames");
        node.contains = one("contains").map(|id| {
            let count = Span::read(keywords, "minContains", "maxContains");
            (
                id,
                if keywords.contains_key("minContains") { count } else { Span { min: 1, ..count } },
            )
        });
        if let Some(test) = one("if") {
            node.conditions.push(Condition { test, then: one("then"), otherwise: one("else") });
        }

        node.all_of.extend(self.target(keywords));
        let mut many = |keyword| list(keyword).map(|schema| self.child(schema)).collect::<Vec<_>>();
        node.all_of.extend(many("allOf"));
        node.any_of = many("anyOf");
        node.one_of = many("oneOf");
        node.prefix = many("prefixItems");

        for (name, schema) in map("properties") {
            node.properties.insert(name.clone(), self.child(schema));
        }
        for (source, schema) in map("patternProperties") {
            node.patterned.push((self.pattern(source), self.child(schema)));
        }
        for (name, needs) in map("dependentRequired") {
            let needs = needs.as_array().into_iter().flatten().filter_map(Value::as_str);
            node.dependents.extend(needs.map(|need| (name.clone(), need.to_owned())));
        }
        for (name, schema) in map("dependentSchemas") {
            let test = self.child(&serde_json::json!({"type": "object", "required": [name]}));
            node.conditions.push(Condition {
                test,
                then: Some(self.child(schema)),
                otherwise: None,
            });
        }
        node
    }
}
