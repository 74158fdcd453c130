//! Discriminators, rewritten as plain constraints on the property that they name.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};
use shakedown_model::pointer;

use super::{Form, Named, Schema, Schemas, allow_null, components, is_nullable};
use crate::source::{Node, NodeId};

/// How many `allOf` parts and ancestors of one schema are searched.
const MAX_ANCESTRY: usize = 64;

struct Discriminator<'a> {
    property: String,
    mapping: Vec<(String, Named<'a>)>,
    /// The schema for values that no other claims.
    fallback: Option<Named<'a>>,
}

/// What has been worked out about inheritance, only where a discriminator needed it.
#[derive(Default)]
pub(super) struct Families<'a> {
    discriminators: HashMap<NodeId, Option<Rc<Discriminator<'a>>>>,
    /// The named schemas that list each schema in their `allOf`.
    children: HashMap<NodeId, Vec<Named<'a>>>,
    searched: HashSet<NodeId>,
    searched_components: bool,
}

fn has_branches(node: &Node<'_>) -> bool {
    node.has("oneOf") || node.has("anyOf")
}

impl<'a> Schemas<'a> {
    /// The discriminator that a schema declares, itself or in an inline `allOf` part.
    fn discriminator(&mut self, node: &Node<'a>) -> Option<Rc<Discriminator<'a>>> {
        let declared = node.get("discriminator").or_else(|| {
            let parts = node.items_of("allOf");
            parts
                .iter()
                .filter(|part| !has_branches(part))
                .find_map(|part| part.get("discriminator"))
        })?;
        if let Some(known) = self.families.discriminators.get(&declared.id()) {
            return known.clone();
        }
        let discriminator = self.read_discriminator(&declared).map(Rc::new);
        self.families.discriminators.insert(declared.id(), discriminator.clone());
        discriminator
    }

    fn read_discriminator(&mut self, node: &Node<'a>) -> Option<Discriminator<'a>> {
        let Some(property) = node.value.as_str().or(node.str("propertyName")) else {
            self.source.warn(node, "this discriminator has no `propertyName`; it is ignored");
            return None;
        };
        let entries = self.source.members_of(node, "mapping");
        let mapping = entries
            .iter()
            .filter_map(|(value, target)| Some((value.to_string(), self.mapped(target)?)))
            .collect();
        let fallback = node.get("defaultMapping").and_then(|target| self.mapped(&target));
        Some(Discriminator { property: property.to_owned(), mapping, fallback })
    }

    /// The schema that a mapping names, by its name or by a reference.
    fn mapped(&mut self, entry: &Node<'a>) -> Option<Named<'a>> {
        let Some(text) = entry.value.as_str() else {
            self.source.expected(entry, "the name of a schema or a reference");
            return None;
        };
        let is_file = [".json", ".yaml", ".yml"].iter().any(|end| text.ends_with(end));
        let target = if is_file || text.contains(['#', '/']) {
            self.source.resolve(entry, text)
        } else if self.source.main.value.get("definitions").is_some() {
            self.source.resolve(entry, &format!("#/definitions/{text}"))
        } else {
            self.source.resolve(entry, &format!("#/components/schemas/{text}"))
        };
        self.follow(&target?)
    }

    fn referent(&mut self, node: &Node<'a>) -> Option<Named<'a>> {
        self.named(node, "$ref")
    }

    /// A schema, its `allOf` parts and all that they extend, nearest first.
    fn ancestry(&mut self, node: &Node<'a>) -> Vec<Node<'a>> {
        let mut found = vec![node.clone()];
        let mut next = 0;
        while let Some(current) = found.get(next).cloned().filter(|_| next < MAX_ANCESTRY) {
            let referent = self.referent(&current).map(|named| named.node);
            for part in current.items_of("allOf").into_iter().chain(referent).take(MAX_ANCESTRY) {
                if found.iter().all(|known| known.id() != part.id()) {
                    found.push(part);
                }
            }
            next += 1;
        }
        found
    }

    /// The named schemas that extend a parent directly: components, and the parent's neighbours in its file.
    fn children(&mut self, parent: &Node<'a>) -> Vec<Named<'a>> {
        let mut candidates = Vec::new();
        if !std::mem::replace(&mut self.families.searched_components, true) {
            candidates = components(&mut self.source);
        }
        let folder =
            pointer::split_last(&parent.pointer).and_then(|(at, _)| parent.document.at(at));
        if let Some(folder) = folder.filter(|folder| self.families.searched.insert(folder.id())) {
            candidates.extend(folder.members().filter(|(_, member)| member.has("allOf")));
        }
        for (_, candidate) in candidates {
            let Some(child) = self.follow(&candidate) else { continue };
            if self.families.searched.insert(child.node.id()) {
                for part in child.node.items_of("allOf") {
                    if let Some(extended) = self.referent(&part) {
                        let siblings = self.families.children.entry(extended.node.id());
                        siblings.or_default().push(child.clone());
                    }
                }
            }
        }
        self.families.children.get(&parent.id()).cloned().unwrap_or_default()
    }

    /// Whether `heir`, which extends `parent`, is one of the choices that `parent` stands for.
    pub(super) fn is_child(&mut self, heir: &Named<'a>, parent: &Named<'a>) -> bool {
        if !has_branches(&parent.node) {
            return heir.node.has("allOf") && self.discriminator(&parent.node).is_some();
        }
        let branches = [parent.node.items_of("oneOf"), parent.node.items_of("anyOf")].concat();
        branches.iter().any(|branch| self.extends(branch, &heir.node))
    }

    fn extends(&mut self, node: &Node<'a>, ancestor: &Node<'a>) -> bool {
        self.ancestry(node).iter().any(|part| part.id() == ancestor.id())
    }

    /// Whether a schema makes its own choice by the same property.
    fn chooses_by(&mut self, node: &Node<'a>, property: &str) -> bool {
        self.discriminator(node).is_some_and(|own| own.property == property)
    }

    /// A parent with a discriminator, as the choice among the schemas that extend it.
    pub(super) fn choice_of_children(&mut self, parent: &Named<'a>) -> Option<Value> {
        let discriminator =
            self.discriminator(&parent.node).filter(|_| !has_branches(&parent.node))?;
        let mut due = self.children(&parent.node);
        for named in
            discriminator.mapping.iter().map(|(_, named)| named).chain(&discriminator.fallback)
        {
            // A parent in the middle of a family often repeats the whole family's mapping.
            let is_relative = parent.node.has("allOf") && !self.extends(&named.node, &parent.node);
            due.extend((!is_relative).then(|| named.clone()));
        }
        let is_concrete =
            parent.node.has("allOf") && !due.is_empty() && discriminator.mapping.is_empty();
        due.extend(is_concrete.then(|| parent.clone()));

        let mut seen = HashSet::new();
        let mut branches = Vec::new();
        let mut next = 0;
        while let Some(child) = due.get(next).cloned() {
            next += 1;
            if !seen.insert(child.node.id()) {
                continue;
            }
            let same = self.chooses_by(&child.node, &discriminator.property);
            if same || self.discriminator(&child.node).is_none() {
                due.extend(self.children(&child.node));
            }
            let form = if same { Form::Base } else { Form::Whole };
            let reference = json!({"$ref": self.reference(&child, form)});
            branches.push(self.tagged(reference, &child.node, Some(&child), &discriminator));
        }
        if branches.is_empty() {
            return None;
        }
        let mut choice = Schema::new();
        self.annotations(&parent.node, &mut choice);
        choice.insert("anyOf".into(), branches.into());
        Some(if is_nullable(&parent.node) { allow_null(choice) } else { choice }.into())
    }

    /// The nearest discriminator that a schema has or inherits.
    fn inherited(&mut self, node: &Node<'a>) -> Option<Rc<Discriminator<'a>>> {
        self.ancestry(node).iter().find_map(|ancestor| self.discriminator(ancestor))
    }

    /// For a child used on its own: its discriminator value as an example, since nothing demands it there.
    pub(super) fn discriminator_hint(&mut self, child: &Named<'a>) -> Option<Value> {
        let parts = child.node.items_of("allOf");
        let discriminator = parts.iter().find_map(|part| {
            let parent = self
                .referent(part)
                .filter(|parent| !has_branches(&parent.node) || self.is_child(child, parent))?;
            self.inherited(&parent.node)
        })?;
        let values = self.values(&child.node, Some(child), &discriminator)?;
        (!values.is_empty())
            .then(|| json!({"properties": {&discriminator.property: {"examples": values}}}))
    }

    /// Lowers the branches of a `oneOf` or `anyOf`.
    pub(super) fn branches(&mut self, node: &Node<'a>, branches: &[Node<'a>]) -> Vec<Value> {
        let discriminator =
            self.discriminator(node).or_else(|| self.shared_discriminator(branches));
        let Some(discriminator) = discriminator else {
            return branches.iter().map(|branch| self.lower(branch)).collect();
        };
        let mut lowered = Vec::new();
        for branch in branches {
            // A reference may be wrapped in `allOf` to carry a description.
            let named = match branch.items_of("allOf").as_slice() {
                [only] => self.referent(only),
                _ => self.referent(branch),
            };
            let chooser =
                named.as_ref().filter(|n| self.chooses_by(&n.node, &discriminator.property));
            let schema = match chooser {
                Some(parent) => {
                    let stands_for_itself = parent.node.id() == node.id()
                        || (!has_branches(&parent.node) && self.children(&parent.node).is_empty())
                        || branches
                            .iter()
                            .any(|b| b.id() != branch.id() && self.extends(b, &parent.node));
                    if !stands_for_itself {
                        lowered.push(self.lower(branch));
                        continue;
                    }
                    json!({"$ref": self.reference(parent, Form::Base)})
                }
                None => self.lower(branch),
            };
            lowered.push(self.tagged(schema, branch, named.as_ref(), &discriminator));
        }
        lowered
    }

    /// The discriminator that all branches inherit: Java tools list the children and leave it on the parent.
    fn shared_discriminator(&mut self, branches: &[Node<'a>]) -> Option<Rc<Discriminator<'a>>> {
        let (first, others) = branches.split_first().filter(|(_, others)| !others.is_empty())?;
        let shared = self.inherited(first)?;
        let is_same = |own: Rc<Discriminator<'a>>| Rc::ptr_eq(&own, &shared);
        others.iter().all(|other| self.inherited(other).is_some_and(is_same)).then_some(shared)
    }

    /// A lowered branch that also demands its discriminator value.
    fn tagged(
        &mut self,
        schema: Value,
        node: &Node<'a>,
        named: Option<&Named<'a>>,
        discriminator: &Discriminator<'a>,
    ) -> Value {
        let values = self.values(node, named, discriminator).filter(|_| schema != true);
        let Some(values) = values else { return schema };
        let property = &discriminator.property;
        let mut tag = json!({"required": [property]});
        match values.as_slice() {
            [] => {}
            [value] => tag["properties"] = json!({property: {"const": value}}),
            _ => tag["properties"] = json!({property: {"enum": values}}),
        }
        json!({"allOf": [schema, tag]})
    }

    /// The values that select a branch. Empty if only the branch's own constraint can say, and `None`
    /// if the property cannot be demanded of it.
    fn values(
        &mut self,
        node: &Node<'a>,
        named: Option<&Named<'a>>,
        discriminator: &Discriminator<'a>,
    ) -> Option<Vec<Value>> {
        let ancestry = self.ancestry(node);
        let mut declarations = Vec::new();
        for part in &ancestry {
            if let Some(property) =
                part.get("properties").and_then(|p| p.get(&discriminator.property))
            {
                declarations.extend(self.ancestry(&property));
            }
        }
        let is_closed = ancestry.iter().any(|part| part.value["additionalProperties"] == false);
        if declarations.is_empty() && (is_closed || named.is_none()) {
            return None;
        }
        let Some(named) = named else { return Some(Vec::new()) };
        let is_this = |other: &Named<'a>| other.node.id() == named.node.id();
        if discriminator.fallback.as_ref().is_some_and(is_this) {
            return None;
        }
        let mapped = discriminator.mapping.iter().filter(|(_, target)| is_this(target));
        let mut names: Vec<String> = mapped.map(|(value, _)| value.clone()).collect();
        if names.is_empty() {
            let extensions = ["x-discriminator-value", "x-ms-discriminator-value"];
            let declared = extensions.iter().find_map(|key| named.node.text_of(key));
            names.push(declared.unwrap_or_else(|| named.name.clone()));
        }
        let allowed = declarations.iter().find_map(|d| d.get("const").or_else(|| d.get("enum")));
        if let Some(allowed) = allowed {
            let allowed: Vec<String> = allowed.items().iter().filter_map(Node::text).collect();
            let spelled = |name: &String| {
                let similar = || allowed.iter().find(|own| own.eq_ignore_ascii_case(name));
                allowed.iter().find(|own| *own == name).or_else(similar).cloned()
            };
            names = names.iter().filter_map(spelled).collect();
            if allowed.len() == 1 {
                names.clear();
            }
        }
        let is_text = declarations.iter().find_map(|d| d.str("type")).is_none_or(|t| t == "string");
        let typed = |name: String| match serde_json::from_str(&name) {
            Ok(value) if !is_text => value,
            _ => Value::String(name),
        };
        Some(names.into_iter().map(typed).collect())
    }
}
