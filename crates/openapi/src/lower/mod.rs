//! Lowers the schemas of every version to JSON Schema 2020-12.

mod cycles;
mod discriminator;
mod keywords;
mod names;
pub(crate) mod pattern;
pub(crate) mod types;

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::read::Version;
use crate::source::{Node, NodeId, Source};
use names::Names;

type Schema = Map<String, Value>;

/// Keywords that say something about a value's use, and so stay outermost when a schema is wrapped.
const ANNOTATIONS: [&str; 6] = ["title", "default", "examples", "readOnly", "writeOnly", "xml"];

/// A polymorphic schema has two definitions, since it lists its children and they extend it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Whole,
    /// Without the choice among its children.
    Base,
}

/// A referenced schema, and the name by which discriminators know it.
#[derive(Clone)]
struct Named<'a> {
    name: String,
    node: Node<'a>,
}

pub(crate) struct Schemas<'a> {
    pub source: Source<'a>,
    pub version: Version,
    names: Names,
    /// Every definition that something refers to, in order. Working through this list, instead of
    /// recursing, keeps long chains of schemas off the stack.
    wanted: Vec<(String, Named<'a>, Form)>,
    keys: HashMap<(NodeId, Form), String>,
    families: discriminator::Families<'a>,
}

impl<'a> Schemas<'a> {
    pub fn new(mut source: Source<'a>, version: Version) -> Self {
        let names = Names::new(&components(&mut source));
        let families = discriminator::Families::default();
        Self { source, version, names, wanted: Vec::new(), keys: HashMap::new(), families }
    }

    /// Lowers a schema. A broken one becomes `true`.
    pub fn lower(&mut self, node: &Node<'a>) -> Value {
        self.schema(node, None, Form::Whole)
    }

    /// The definitions that the schemas lowered so far refer to.
    pub fn definitions(&mut self) -> Schema {
        let mut definitions = Map::new();
        while let Some((key, named, form)) = self.wanted.get(definitions.len()).cloned() {
            let schema = self.definition(&named, form);
            definitions.insert(key, schema);
        }
        for cut in cycles::cut(&mut definitions) {
            if let Some((_, named, _)) = self.wanted.get(cut) {
                let message = "this schema includes itself without a property or item between; \
                               that reference is ignored";
                self.source.warn(&named.node, message);
            }
        }
        definitions
    }

    fn definition(&mut self, named: &Named<'a>, form: Form) -> Value {
        if form == Form::Whole
            && let Some(choice) = self.choice_of_children(named)
        {
            return choice;
        }
        let mut schema = self.schema(&named.node, Some(named), form);
        if let Some(hint) = self.discriminator_hint(named)
            && let Some(parts) = schema.get_mut("allOf").and_then(Value::as_array_mut)
        {
            parts.push(hint);
        }
        schema
    }

    /// `heir` is the definition that this schema is, or is an `allOf` part of.
    fn schema(&mut self, node: &Node<'a>, heir: Option<&Named<'a>>, form: Form) -> Value {
        match node.value {
            Value::Object(_) => {}
            Value::Bool(_) => return node.value.clone(),
            Value::Null => return true.into(),
            Value::Array(items) if items.is_empty() => return true.into(),
            _ => {
                self.source.expected(node, "a schema");
                return true.into();
            }
        }
        let mut schema = Schema::new();
        let reference = ["$ref", "$dynamicRef", "$recursiveRef"]
            .into_iter()
            .find(|key| node.value.get(key).is_some());
        if let Some(target) = reference.and_then(|key| self.named(node, key)) {
            let extends = heir.is_some_and(|heir| self.is_child(heir, &target));
            let form = if extends { Form::Base } else { Form::Whole };
            schema.insert("$ref".into(), self.reference(&target, form).into());
        }
        if reference.is_none() || self.version >= Version::V31 {
            self.assertions(node, &mut schema);
            self.compositions(node, heir, form, &mut schema);
        }
        self.annotations(node, &mut schema);
        if is_nullable(node) {
            schema = allow_null(schema);
        }
        if schema.is_empty() { true.into() } else { schema.into() }
    }

    fn compositions(
        &mut self,
        node: &Node<'a>,
        heir: Option<&Named<'a>>,
        form: Form,
        schema: &mut Schema,
    ) {
        let parts = node.items_of("allOf");
        if !parts.is_empty() {
            let parts = parts.iter().map(|part| self.schema(part, heir, Form::Whole));
            schema.insert("allOf".into(), parts.collect());
        }
        for keyword in ["anyOf", "oneOf"] {
            let branches = node.items_of(keyword);
            if form == Form::Base || branches.is_empty() {
                continue;
            }
            let lowered = self.branches(node, &branches);
            // A branch that accepts anything, as a broken one does, would rule out all the others.
            let overlaps = lowered.contains(&Value::Bool(true))
                || node.get("discriminator").is_some_and(|d| d.has("defaultMapping"));
            let keyword = if overlaps { "anyOf" } else { keyword };
            schema.entry(keyword).or_insert(lowered.into());
        }
    }

    /// The schema that a reference leads to, past any that only refer on.
    fn named(&mut self, node: &Node<'a>, key: &str) -> Option<Named<'a>> {
        let first = self.source.target(node, key)?;
        self.follow(&first)
    }

    fn follow(&mut self, node: &Node<'a>) -> Option<Named<'a>> {
        let only_refers = |node: &Node<'_>| {
            let idle = |key: &String| {
                matches!(key.as_str(), "$ref" | "description" | "summary") || key.starts_with("x-")
            };
            node.is_reference()
                && !is_nullable(node)
                && node.value.as_object().is_some_and(|members| members.keys().all(idle))
        };
        let mut chain = self.source.chain(node, only_refers)?;
        let name = self.names.name(&chain);
        Some(Named { name, node: chain.pop()? })
    }

    /// The `$ref` text for a schema, which from now on has a definition.
    fn reference(&mut self, target: &Named<'a>, form: Form) -> String {
        let key = self.keys.entry((target.node.id(), form)).or_insert_with(|| {
            let key = match form {
                Form::Whole => self.names.key(&target.name, &target.node),
                Form::Base => self.names.unused_key(&format!("{}.base", target.name)),
            };
            self.wanted.push((key.clone(), target.clone(), form));
            key
        });
        format!("{}{key}", crate::shape::DEFINITIONS)
    }
}

/// The named schemas of the main document.
fn components<'a>(source: &mut Source<'a>) -> Vec<(&'a str, Node<'a>)> {
    let root = source.main.root();
    let mut schemas = source.members_of(&root, "definitions");
    if let Some(components) = source.object_of(&root, "components") {
        schemas.extend(source.members_of(&components, "schemas"));
    }
    schemas
}

fn is_nullable(node: &Node<'_>) -> bool {
    ["nullable", "x-nullable"]
        .iter()
        .any(|key| node.get(key).and_then(|n| n.boolean()) == Some(true))
}

fn allow_null(mut schema: Schema) -> Schema {
    let may_refuse_null = ["$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"];
    if may_refuse_null.iter().any(|keyword| schema.contains_key(*keyword)) {
        let mut outer: Schema =
            ANNOTATIONS.iter().filter_map(|keyword| schema.shift_remove_entry(*keyword)).collect();
        outer.insert("anyOf".into(), json!([schema, {"type": "null"}]));
        return outer;
    }
    for (keyword, added) in [("type", json!("null")), ("enum", Value::Null)] {
        match schema.get_mut(keyword) {
            Some(Value::Array(allowed)) if !allowed.contains(&added) => allowed.push(added),
            Some(single @ Value::String(_)) if *single != added => {
                *single = json!([single.take(), added]);
            }
            _ => {}
        }
    }
    schema
}
