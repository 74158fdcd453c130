//! A part of a document that knows its place.

use serde_json::Value;
use shakedown_model::{Place, pointer};

use super::ids::Ids;
use crate::syntax::Index;

pub(crate) struct Document {
    /// As shown to the user.
    pub name: String,
    /// Normalized, so that each file has one.
    pub location: String,
    pub value: Value,
    pub index: Index,
    pub ids: Ids,
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        Node { document: self, value: &self.value, pointer: String::new() }
    }

    pub fn at(&self, pointer: &str) -> Option<Node<'_>> {
        Some(Node { document: self, value: self.value.pointer(pointer)?, pointer: pointer.into() })
    }
}

/// The identity of a part: its address, which is fixed while its document is loaded.
pub(crate) type NodeId = *const Value;

#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub document: &'a Document,
    pub value: &'a Value,
    pub pointer: String,
}

impl<'a> Node<'a> {
    pub fn id(&self) -> NodeId {
        self.value
    }

    pub fn child(&self, key: &str, value: &'a Value) -> Self {
        Self { document: self.document, value, pointer: pointer::child(&self.pointer, key) }
    }

    /// A member. Null counts as absent, since a YAML key with nothing after it gives null.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.value.get(key).filter(|value| !value.is_null()).map(|value| self.child(key, value))
    }

    pub fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some_and(|value| !value.is_null())
    }

    /// A member that is a string.
    pub fn str(&self, key: &str) -> Option<&'a str> {
        self.value.get(key)?.as_str()
    }

    /// A scalar as it was written.
    pub fn text(&self) -> Option<String> {
        match self.value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => {
                let spelling = self.document.index.spelling(&self.pointer);
                Some(spelling.map_or_else(|| self.value.to_string(), str::to_owned))
            }
            _ => None,
        }
    }

    pub fn text_of(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    /// A boolean, or a word that means one in YAML 1.1.
    pub fn boolean(&self) -> Option<bool> {
        match self.value {
            Value::Bool(flag) => Some(*flag),
            Value::String(word) => match word.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" => Some(true),
                "false" | "no" | "off" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    /// The members of an object; nothing for any other value.
    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(|(key, value)| (key.as_str(), self.child(key, value)))
    }

    /// The items of a list. Any other value counts as a list of itself.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(at, item)| self.child(&at.to_string(), item))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn items_of(&self, key: &str) -> Vec<Self> {
        self.get(key).map(|list| list.items()).unwrap_or_default()
    }

    /// Whether this is a reference, as opposed to a map of properties of which one is named `$ref`.
    pub fn is_reference(&self) -> bool {
        self.value.get("$ref").is_some_and(|target| !target.is_object())
    }

    pub fn place(&self) -> Place {
        Place {
            file: self.document.name.clone(),
            pointer: self.pointer.clone(),
            line: self.document.index.line(&self.pointer),
        }
    }
}
