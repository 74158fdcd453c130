//! The names of definitions.

use std::collections::{HashMap, HashSet};

use shakedown_model::{pointer, wire};

use crate::source::{Node, NodeId, location};

pub(super) struct Names {
    components: HashMap<NodeId, String>,
    /// Components that only refer to another file, by the location and pointer of their target.
    moved: HashMap<(String, String), String>,
    /// Keys kept for the components of these names.
    reserved: HashSet<String>,
    used: HashSet<String>,
    /// The last number that made each name unique.
    counters: HashMap<String, usize>,
}

impl Names {
    pub fn new(components: &[(&str, Node<'_>)]) -> Self {
        let moved = components.iter().filter_map(|(name, node)| {
            let reference = node.str("$ref").filter(|reference| !reference.starts_with('#'))?;
            let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
            let file = location::join(&node.document.location, file)?;
            Some(((file, wire::decode(fragment).into_owned()), name.to_string()))
        });
        Self {
            components: components
                .iter()
                .map(|(name, node)| (node.id(), name.to_string()))
                .collect(),
            moved: moved.collect(),
            reserved: components.iter().map(|(name, _)| name.to_string()).collect(),
            used: HashSet::new(),
            counters: HashMap::new(),
        }
    }

    fn component(&self, node: &Node<'_>) -> Option<&String> {
        let place = || (node.document.location.clone(), node.pointer.clone());
        self.components.get(&node.id()).or_else(|| self.moved.get(&place()))
    }

    /// The name of the schema that ends a chain of references: its component's, else its key's or file's.
    pub fn name(&self, chain: &[Node<'_>]) -> String {
        if let Some(name) = chain.iter().rev().find_map(|node| self.component(node)) {
            return name.clone();
        }
        let Some(node) = chain.last() else { return String::new() };
        let tells = |key: &String| {
            !matches!(key.as_str(), "schema" | "items" | "content" | "allOf" | "anyOf" | "oneOf")
                && !key.contains('/')
                && key.parse::<usize>().is_err()
        };
        let key = pointer::keys(&node.pointer).rfind(tells);
        key.unwrap_or_else(|| location::stem(&node.document.location).to_owned())
    }

    /// The key of a schema among the definitions. A component has first claim on its name.
    pub fn key(&mut self, name: &str, node: &Node<'_>) -> String {
        let is_own = self.component(node).is_some_and(|own| own == name) && safe(name) == name;
        if is_own && self.used.insert(name.to_owned()) {
            return name.to_owned();
        }
        self.unused_key(name)
    }

    pub fn unused_key(&mut self, name: &str) -> String {
        let name = safe(name);
        let mut key = name.clone();
        let counter = self.counters.entry(name.clone()).or_insert(1);
        while self.reserved.contains(&key) || !self.used.insert(key.clone()) {
            *counter += 1;
            key = format!("{name}_{counter}");
        }
        key
    }
}

/// `Page«Pet»` becomes `Page_Pet`.
fn safe(name: &str) -> String {
    let pieces = name.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    let safe = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("_");
    if safe.is_empty() { "Schema".to_owned() } else { safe }
}
