//! Copies a schema and the definitions that it reaches, as they apply in one direction.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};

pub(crate) const DEFINITIONS: &str = "#/$defs/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// `readOnly` members are not required.
    Request,
    /// `writeOnly` members are not required.
    Response,
}

type Names<'a> = BTreeSet<&'a str>;
type Keywords = Map<String, Value>;

pub(crate) struct Prepared {
    pub root: Value,
    /// A definition that requires a member which the schema around it hides gets a copy of its own,
    /// under `NAME+SUFFIX`.
    pub definitions: Keywords,
    /// A reference that leads nowhere. It constrains nothing.
    pub missing: Option<String>,
}

/// Definitions whose keys are in `known` are left out, and the others added to it. `adjust` gets the
/// last word on each subschema.
pub(crate) fn prepare(
    schema: &Value,
    source: &Keywords,
    direction: Direction,
    known: &mut HashSet<String>,
    adjust: &dyn Fn(&mut Keywords),
) -> Prepared {
    let marker = match direction {
        Direction::Request => "readOnly",
        Direction::Response => "writeOnly",
    };
    let mut copier = Copier { source, marker, known, adjust, pending: Vec::new(), missing: None };
    let root = copier.copy(schema, &Names::new());
    let mut definitions = Map::new();
    while let Some((key, definition, hidden)) = copier.pending.pop() {
        definitions.insert(key, copier.copy(definition, &hidden));
    }
    Prepared { root, definitions, missing: copier.missing }
}

struct Copier<'a, 'b> {
    source: &'a Keywords,
    /// The annotation that hides a member in this direction.
    marker: &'static str,
    known: &'b mut HashSet<String>,
    adjust: &'b dyn Fn(&mut Keywords),
    pending: Vec<(String, &'a Value, Names<'a>)>,
    missing: Option<String>,
}

impl<'a> Copier<'a, '_> {
    /// `inherited` holds the members that the schemas around this one, for the same value, hide.
    fn copy(&mut self, schema: &'a Value, inherited: &Names<'a>) -> Value {
        let Some(keywords) = schema.as_object() else {
            return Value::Bool(schema.as_bool().unwrap_or(true));
        };
        let none = Names::new();
        let mut hidden = inherited.clone();
        if keywords.len() > 1 || !keywords.contains_key("$ref") {
            hidden.extend(self.hidden(schema, false));
        }
        let mut copy = Map::new();
        for (keyword, value) in keywords {
            let value = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => match self.refer(reference, &hidden) {
                    Some(reference) => reference.into(),
                    None => continue,
                },
                ("required", Value::Array(names)) => {
                    let in_branches = self.hidden(schema, true);
                    let mut seen = HashSet::new();
                    let names = names.iter().filter_map(Value::as_str);
                    names
                        .filter(|name| !hidden.contains(name) && !in_branches.contains(name))
                        .filter(|name| seen.insert(*name))
                        .collect()
                }
                ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => {
                    parts.iter().map(|part| self.copy(part, &hidden)).collect()
                }
                ("prefixItems", Value::Array(items)) => {
                    items.iter().map(|item| self.copy(item, &none)).collect()
                }
                ("then" | "else", _) => self.copy(value, &hidden),
                ("properties", Value::Object(members)) => {
                    members.iter().map(|(name, member)| (name, self.member(member))).collect()
                }
                ("patternProperties" | "dependentSchemas", Value::Object(members)) => {
                    members.iter().map(|(name, member)| (name, self.copy(member, &none))).collect()
                }
                ("not" | "if" | "items" | "contains" | "propertyNames", _)
                | ("additionalProperties" | "unevaluatedProperties" | "unevaluatedItems", _) => {
                    self.copy(value, &none)
                }
                ("description" | "xml" | "$defs" | "$id" | "$schema" | "$anchor", _) => continue,
                _ => value.clone(),
            };
            copy.insert(keyword.clone(), value);
        }
        (self.adjust)(&mut copy);
        Value::Object(copy)
    }

    /// A member's schema, with the marker lifted to its top.
    fn member(&mut self, schema: &'a Value) -> Value {
        let mut copy = self.copy(schema, &Names::new());
        if let Some(keywords) = copy.as_object_mut().filter(|_| self.is_marked(schema)) {
            keywords.insert(self.marker.into(), true.into());
        }
        copy
    }

    fn refer(&mut self, reference: &str, hidden: &Names<'a>) -> Option<String> {
        let Some((name, definition)) = self.resolve(reference) else {
            self.missing = Some(reference.to_owned());
            return None;
        };
        let mut lifted = Names::new();
        if !hidden.is_empty() {
            let own = self.hidden(definition, false);
            let lists = self.in_place(definition, true).into_iter();
            let required = lists.filter_map(|part| part.get("required")?.as_array()).flatten();
            let required = required.filter_map(Value::as_str);
            lifted.extend(required.filter(|name| hidden.contains(name) && !own.contains(name)));
        }
        let mut key = name.clone();
        for member in &lifted {
            key.push('+');
            key.extend(member.bytes().map(|byte| format!("{byte:02x}")));
        }
        if self.known.insert(key.clone()) {
            self.pending.push((key.clone(), definition, lifted));
        }
        Some(format!("{DEFINITIONS}{key}"))
    }

    fn resolve(&self, reference: &str) -> Option<(&'a String, &'a Value)> {
        self.source.get_key_value(reference.strip_prefix(DEFINITIONS)?)
    }

    fn hidden(&self, schema: &'a Value, branches: bool) -> Names<'a> {
        let parts = self.in_place(schema, branches).into_iter();
        let members = parts.filter_map(|part| part.get("properties")?.as_object()).flatten();
        members.filter(|(_, member)| self.is_marked(member)).map(|(name, _)| &**name).collect()
    }

    fn is_marked(&self, schema: &'a Value) -> bool {
        let parts = self.in_place(schema, true);
        parts.iter().any(|part| part.get(self.marker) == Some(&Value::Bool(true)))
    }

    /// The schema and all that apply to the same value; with `branches`, also those that only may.
    fn in_place(&self, schema: &'a Value, branches: bool) -> Vec<&'a Value> {
        let mut parts = vec![schema];
        let mut followed = Names::new();
        let mut next = 0;
        while let Some(part) = parts.get(next).copied() {
            next += 1;
            for (keyword, value) in part.as_object().into_iter().flatten() {
                match (keyword.as_str(), value) {
                    ("$ref", Value::String(reference)) if followed.insert(reference) => {
                        parts.extend(self.resolve(reference).map(|(_, definition)| definition));
                    }
                    ("allOf", Value::Array(list)) => parts.extend(list),
                    ("anyOf" | "oneOf", Value::Array(list)) if branches => parts.extend(list),
                    ("then" | "else", _) if branches => parts.push(value),
                    _ => {}
                }
            }
        }
        parts
    }
}
