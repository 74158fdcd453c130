//! Schemas multiplied out into alternatives from which values can be built.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde_json::{Map, Value};
use shakedown_model::JsonType;

use crate::choices::Choices;
use crate::format::Hint;
use crate::limits::{Kinds, Limits};
use crate::node::{NodeId, Nodes};
use crate::pattern::Pattern;

/// Meaningful only to the [`Shapes`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(pub(crate) usize);

impl ShapeId {
    /// The shape that admits every value.
    pub const ANY: Self = Self(0);
}

/// The height of what no finite value satisfies.
pub(crate) const ENDLESS: u32 = u32::MAX;

/// Schemas compiled for requests: `readOnly` members are neither required nor generated.
#[derive(Debug)]
pub struct Shapes {
    pub(crate) definitions: Map<String, Value>,
    pub(crate) prepared: HashSet<String>,
    pub(crate) nodes: Nodes,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) by_nodes: HashMap<Vec<NodeId>, ShapeId>,
    /// Of every declared member, by its name.
    pub(crate) hints: foldhash::HashMap<String, Hint>,
}

/// All the schemas that apply at one place. Its answers look through alternatives, so that
/// `anyOf: [uuid, null]` answers like the uuid.
#[derive(Debug, Default)]
pub struct Shape {
    pub(crate) nodes: Vec<NodeId>,
    /// Never empty.
    pub(crate) forms: Vec<Form>,
    /// How deep the shallowest valid value nests.
    pub(crate) height: u32,
    pub(crate) choices: Choices,
    pub(crate) examples: Vec<Value>,
    pub(crate) title: Option<String>,
    pub(crate) has_default: bool,
}

pub(crate) type Members = IndexMap<String, Member, RandomState>;

/// One alternative of a shape: a branch of each `anyOf`, `oneOf` and `if`, merged with the rest.
#[derive(Debug)]
pub(crate) struct Form {
    pub parts: Vec<NodeId>,
    /// Schemas that a value must fail: `not`, the other branches of a `oneOf`, an `if` not taken.
    pub rivals: Vec<NodeId>,
    pub limits: Limits,
    /// The kinds that the keywords speak of; all allowed ones if `type` is given.
    pub likely: Kinds,
    /// The kinds of which a finite valid value may exist.
    pub viable: Kinds,
    pub height: u32,
    /// Valid pieces may add up to an invalid whole, so a value must be checked once it is built.
    pub checked: bool,

    pub prefix: Vec<ShapeId>,
    pub item: ShapeId,
    /// The shape of an item that satisfies a `contains`, and how many of them it takes.
    pub contained: Vec<(ShapeId, usize)>,

    pub members: Members,
    pub dependents: Vec<(String, String)>,
    pub patterned: Vec<(Arc<Pattern>, ShapeId)>,
    pub additional: ShapeId,
    pub names: ShapeId,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub shape: ShapeId,
    pub required: bool,
    pub read_only: bool,
    pub hint: Hint,
}

impl Form {
    pub fn item_shape(&self, index: usize) -> ShapeId {
        self.prefix.get(index).copied().unwrap_or(self.item)
    }

    pub fn member_shape(&self, key: &str) -> ShapeId {
        let declared = self.members.get(key).map(|member| member.shape);
        let patterned = || self.patterned.iter().find(|(pattern, _)| pattern.selects(key));
        declared.or_else(|| patterned().map(|(_, shape)| *shape)).unwrap_or(self.additional)
    }

    pub fn requires(&self, key: &str) -> bool {
        self.members.get(key).is_some_and(|member| member.required)
    }

    pub fn is_untyped(&self) -> bool {
        self.likely == Kinds::ALL && self.limits.choices.is_none()
    }
}

impl Shape {
    /// The kinds of the alternatives that can be satisfied, or of all if none can.
    fn kinds(&self, of: impl Fn(&Form) -> Kinds) -> Kinds {
        let forms =
            self.forms.iter().filter(|form| form.height < ENDLESS || self.height == ENDLESS);
        forms.fold(Kinds::NONE, |kinds, form| kinds | of(form))
    }

    pub(crate) fn allowed(&self) -> Kinds {
        self.kinds(|form| form.limits.kinds)
    }

    /// Whether the schema describes values of this type. One without `type` is taken at its keywords:
    /// if it only has `properties`, it allows only objects.
    pub fn allows(&self, kind: JsonType) -> bool {
        self.kinds(|form| form.likely).has(match kind {
            JsonType::Null => Kinds::NULL,
            JsonType::Boolean => Kinds::BOOLEAN,
            JsonType::Number => Kinds::NUMBER,
            JsonType::Fraction => Kinds::FRACTION,
            JsonType::String => Kinds::STRING,
            JsonType::Array => Kinds::ARRAY,
            JsonType::Object => Kinds::OBJECT,
        })
    }

    /// Whether it allows numbers, and only whole ones.
    pub fn is_integer(&self) -> bool {
        self.kinds(|form| form.likely) & Kinds::NUMBER == Kinds::INTEGER
    }

    /// Whether some alternative says nothing about the type.
    pub fn is_untyped(&self) -> bool {
        self.forms.iter().any(Form::is_untyped)
    }

    pub fn format(&self) -> Option<&str> {
        self.substantial().find_map(|form| form.limits.format_name.as_deref())
    }

    /// The values of `enum` and `const`.
    pub fn choices(&self) -> &[Value] {
        &self.choices
    }

    /// The highest or the lowest number that it allows, if it states that bound.
    pub fn extreme(&self, highest: bool) -> Option<Value> {
        let range = &self.substantial().next()?.limits.range;
        let bound = if highest { range.maximum } else { range.minimum }?;
        Some(if self.is_integer() {
            range.nearest_whole(bound as i128)
        } else {
            range.nearest(bound)
        })
    }

    pub fn has_pattern(&self) -> bool {
        self.substantial().any(|form| !form.limits.patterns.is_empty())
    }

    /// The name of the definition, else the `title`.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// The examples and defaults that are valid once defused.
    pub fn examples(&self) -> &[Value] {
        &self.examples
    }

    /// The alternatives that allow more than null.
    pub(crate) fn substantial(&self) -> impl Iterator<Item = &Form> {
        self.forms.iter().filter(|form| form.limits.kinds.without(Kinds::NULL) != Kinds::NONE)
    }
}

impl Shapes {
    pub fn get(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0]
    }

    /// Whether the value is valid in a request. Of the formats, only the well-known ones are checked.
    pub fn admits(&self, id: ShapeId, value: &Value) -> bool {
        self.nodes.all_hold(&self.get(id).nodes, value)
    }

    pub(crate) fn hint(&self, name: &str) -> Hint {
        self.hints.get(name).copied().unwrap_or_else(|| Hint::of(name))
    }

    pub(crate) fn is_satisfiable(&self, id: ShapeId) -> bool {
        self.get(id).height < ENDLESS
    }

    /// Whether a request may carry the member.
    pub(crate) fn is_sendable(&self, member: &Member) -> bool {
        !member.read_only && self.is_satisfiable(member.shape)
    }

    /// Whether objects of this form are meant to have members that it does not name.
    pub(crate) fn is_map(&self, form: &Form) -> bool {
        let open = form.members.is_empty() || !self.get(form.additional).is_untyped();
        !form.patterned.is_empty() || (open && self.is_satisfiable(form.additional))
    }

    /// The alternative that a value belongs to; for an invalid value, the one that it resembles most.
    pub(crate) fn form_of(&self, id: ShapeId, value: &Value) -> Option<&Form> {
        let kind = Kinds::of(value);
        let forms = self.get(id).forms.iter().filter(move |form| form.limits.kinds.has(kind));
        if forms.clone().nth(1).is_none() {
            return forms.clone().next();
        }
        let known = |form: &Form| {
            let members = value.as_object().into_iter().flatten();
            let declared =
                members.filter_map(|(key, member)| Some((form.members.get(key)?, member)));
            declared.filter(|(declared, member)| self.admits(declared.shape, member)).count()
        };
        // Hundreds of alternatives, each with dozens of rivals, must not each get the fuel of a whole check.
        let holds = self.nodes.checker(100_000);
        let fits = |form: &Form| {
            form.parts.iter().all(|part| holds(*part, value))
                && !form.rivals.iter().any(|rival| holds(*rival, value))
        };
        forms.rev().max_by_key(|form| (fits(form), known(form)))
    }
}
