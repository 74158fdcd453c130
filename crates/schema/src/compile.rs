//! Multiplies schemas out into shapes.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::{Map, Value};

use crate::choices::{Choices, among};
use crate::format::Hint;
use crate::host;
use crate::limits::{Kinds, Limits, Span};
use crate::node::{Node, NodeId, Nodes};
use crate::prepare::{Direction, prepare};
use crate::shape::{ENDLESS, Form, Member, Members, Shape, ShapeId, Shapes};

/// Alternatives past this many are not generated, though their values are admitted.
const MOST_FORMS: usize = 256;
/// Merging recursive schemas can give exponentially many shapes. Past this many for one schema,
/// a merge that is new keeps only its first part.
const MOST_MERGES: usize = 20_000;

impl Shapes {
    pub fn new(definitions: &Map<String, Value>) -> Self {
        let mut shapes = Self {
            definitions: definitions.clone(),
            prepared: HashSet::new(),
            nodes: Nodes::default(),
            shapes: Vec::new(),
            by_nodes: HashMap::new(),
            hints: Default::default(),
        };
        shapes.build(Vec::new());
        shapes
    }

    /// Compiles a schema and the definitions that it reaches. A broken keyword constrains nothing.
    pub fn compile(&mut self, schema: &Value) -> ShapeId {
        let prepared =
            prepare(schema, &self.definitions, Direction::Request, &mut self.prepared, &|_| {});
        let root = self.nodes.add(&prepared);
        self.build(vec![root])
    }

    fn build(&mut self, nodes: Vec<NodeId>) -> ShapeId {
        let first = self.shapes.len();
        let mut builder = Builder {
            nodes: &self.nodes,
            shapes: &mut self.shapes,
            known: &mut self.by_nodes,
            first,
        };
        let root = builder.intern(nodes);
        let mut next = first;
        while let Some(shape) = builder.shapes.get(next) {
            builder.shapes[next] = builder.shape(shape.nodes.clone());
            next += 1;
        }
        self.measure(first);
        let forms = self.shapes[first..].iter().flat_map(|shape| &shape.forms);
        let members = forms.flat_map(|form| &form.members);
        self.hints.extend(members.map(|(name, member)| (name.clone(), member.hint)));
        root
    }

    /// Lowers the heights of the new shapes until they settle. Required cycles stay endless.
    fn measure(&mut self, first: usize) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (first..self.shapes.len()).rev() {
                let measures: Vec<_> =
                    self.shapes[index].forms.iter().map(|form| self.measure_form(form)).collect();
                let shape = &mut self.shapes[index];
                for (form, measure) in shape.forms.iter_mut().zip(measures) {
                    changed |= (form.viable, form.height) != measure;
                    (form.viable, form.height) = measure;
                    shape.height = shape.height.min(form.height);
                }
            }
        }
    }

    fn measure_form(&self, form: &Form) -> (Kinds, u32) {
        if form.parts.iter().any(|part| self.nodes[*part].never) {
            return (Kinds::NONE, ENDLESS);
        }
        let heights = form.limits.kinds.each().map(|kind| (kind, self.height(form, kind)));
        let finite = heights.filter(|(_, height)| *height < ENDLESS);
        finite.fold((Kinds::NONE, ENDLESS), |(kinds, least), (kind, height)| {
            (kinds | kind, least.min(height))
        })
    }

    /// How deep the shallowest valid value of one kind nests.
    pub(crate) fn height(&self, form: &Form, kind: Kinds) -> u32 {
        let limits = &form.limits;
        let above = |shapes: &mut dyn Iterator<Item = ShapeId>| {
            shapes.map(|shape| self.get(shape).height).max().unwrap_or(0).saturating_add(1)
        };
        let open = |span: Span| span.min <= span.max;
        match kind {
            _ if limits.choices.is_some() => 0,
            Kinds::NULL | Kinds::BOOLEAN => 0,
            Kinds::INTEGER if limits.range.whole_low <= limits.range.whole_high => 0,
            Kinds::FRACTION if limits.range.low <= limits.range.high => 0,
            Kinds::STRING if open(limits.length) => 0,
            Kinds::ARRAY if open(limits.items) => {
                let needed = 0..limits.items.min.min(form.prefix.len() + 1);
                above(&mut needed.map(|index| form.item_shape(index)))
            }
            Kinds::OBJECT if open(limits.members) => {
                let needed = form.members.values().filter(|member| member.required);
                above(&mut needed.map(|member| member.shape))
            }
            _ => ENDLESS,
        }
    }
}

/// One way through a choice: the schemas to satisfy and those to fail.
#[derive(Clone)]
struct Branch {
    taken: Vec<NodeId>,
    rivals: Vec<NodeId>,
}

/// A form under way.
#[derive(Clone, Default)]
struct Draft {
    parts: Vec<NodeId>,
    rivals: Vec<NodeId>,
    /// The choices still to make, as a part and the index of its choice.
    open: VecDeque<(NodeId, usize)>,
}

impl Draft {
    fn take(&mut self, branch: Branch, nodes: &Nodes) {
        self.rivals.extend(branch.rivals);
        let mut pending: Vec<NodeId> = branch.taken.into_iter().rev().collect();
        while let Some(id) = pending.pop() {
            if !self.parts.contains(&id) {
                let node = &nodes[id];
                self.parts.push(id);
                self.rivals.extend(node.not);
                self.open.extend((0..2 + node.conditions.len()).map(|choice| (id, choice)));
                pending.extend(node.all_of.iter().rev());
            }
        }
    }

    /// The ways through a node's `anyOf` (choice 0), `oneOf` (1) or one of its conditions.
    fn branches(&self, node: &Node, choice: usize) -> Vec<Branch> {
        if let Some(condition) = choice.checked_sub(2).and_then(|index| node.conditions.get(index))
        {
            let test = vec![condition.test];
            return vec![
                Branch { taken: condition.otherwise.into_iter().collect(), rivals: test.clone() },
                Branch { taken: test.into_iter().chain(condition.then).collect(), rivals: vec![] },
            ];
        }
        let (list, exclusive) =
            if choice == 0 { (&node.any_of, false) } else { (&node.one_of, true) };
        // A subtype that extends the parent which lists it has made its choice already.
        let settled = list.iter().find(|id| self.parts.contains(id));
        let ways = list.iter().filter(|id| settled.is_none_or(|settled| settled == *id));
        ways.take(MOST_FORMS)
            .map(|id| Branch {
                taken: vec![*id],
                rivals: list.iter().copied().filter(|other| exclusive && other != id).collect(),
            })
            .collect()
    }
}

/// The alternatives of a conjunction. Those that leave the first branch least often come first, so
/// that every branch shows up before the limit cuts off their combinations.
fn drafts(roots: &[NodeId], nodes: &Nodes) -> Vec<Draft> {
    let mut start = Draft::default();
    start.take(Branch { taken: roots.to_vec(), rivals: Vec::new() }, nodes);
    let (mut queue, mut done) = (VecDeque::from([start]), Vec::new());
    while let Some(mut draft) = queue.pop_front() {
        while let Some((id, choice)) = draft.open.pop_front() {
            let mut branches = draft.branches(&nodes[id], choice).into_iter();
            let Some(first) = branches.next() else { continue };
            for branch in branches.take(MOST_FORMS.saturating_sub(done.len() + queue.len() + 1)) {
                let mut other = draft.clone();
                other.take(branch, nodes);
                queue.push_back(other);
            }
            draft.take(first, nodes);
        }
        done.push(draft);
    }
    done
}

struct Builder<'a> {
    nodes: &'a Nodes,
    shapes: &'a mut Vec<Shape>,
    known: &'a mut HashMap<Vec<NodeId>, ShapeId>,
    first: usize,
}

impl Builder<'_> {
    /// The shape of a conjunction. A new one is left for the caller's loop to fill.
    fn intern(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> ShapeId {
        let mut seen = HashSet::new();
        let mut nodes: Vec<NodeId> = nodes.into_iter().filter(|id| seen.insert(*id)).collect();
        if self.shapes.len() - self.first > MOST_MERGES && !self.known.contains_key(&nodes) {
            nodes.truncate(1);
        }
        *self.known.entry(nodes.clone()).or_insert_with(|| {
            self.shapes.push(Shape { nodes, ..Shape::default() });
            ShapeId(self.shapes.len() - 1)
        })
    }

    fn shape(&mut self, roots: Vec<NodeId>) -> Shape {
        let nodes = self.nodes;
        let forms =
            drafts(&roots, nodes).into_iter().map(|draft| self.form(draft, &roots)).collect();
        let mut shape = Shape { nodes: roots, forms, height: ENDLESS, ..Shape::default() };
        for form in &shape.forms {
            let Some(choices) = &form.limits.choices else { continue };
            let new: Vec<_> = choices.iter().filter(|choice| !shape.choices.has(choice)).collect();
            shape.choices.extend(new.into_iter().cloned());
        }
        let mut seen = HashSet::new();
        let parts = shape.forms.iter().flat_map(|form| &form.parts).filter(|id| seen.insert(**id));
        let parts: Vec<&Node> = parts.map(|id| &nodes[*id]).collect();
        let definition = parts.iter().find_map(|part| part.definition.clone());
        shape.title = definition.or_else(|| parts.iter().find_map(|part| part.title.clone()));
        shape.has_default = parts.iter().any(|part| part.has_default);
        let format = shape.forms.iter().find_map(|form| form.limits.format);
        for example in parts.iter().flat_map(|part| &part.examples) {
            let mut example = example.clone();
            if !shape.choices.has(&example) {
                host::defuse(&mut example);
                if let Value::String(text) = &mut example {
                    host::defuse_as(format, text);
                }
            }
            if nodes.all_hold(&shape.nodes, &example) && !among(&shape.examples, &example) {
                shape.examples.push(example);
            }
        }
        shape
    }

    fn form(&mut self, draft: Draft, roots: &[NodeId]) -> Form {
        let nodes = self.nodes;
        let parts: Vec<&Node> = draft.parts.iter().map(|id| &nodes[*id]).collect();
        let mut limits = Limits::default();
        parts.iter().for_each(|part| limits.meet(&part.limits));
        if let Some(choices) = &mut limits.choices {
            let valid = choices.iter().filter(|choice| nodes.all_hold(roots, choice));
            let valid: Choices = valid.cloned().collect();
            let kinds = valid.iter().fold(Kinds::NONE, |kinds, choice| kinds | Kinds::of(choice));
            limits.kinds = limits.kinds & kinds;
            // An enum that contradicts its own type still says best what the server expects.
            if !valid.is_empty() {
                *choices = valid;
            }
        }

        let each =
            |pick: fn(&Node) -> Option<NodeId>| parts.iter().filter_map(move |part| pick(part));
        let or_unevaluated = |own: Vec<NodeId>, rest: fn(&Node) -> Option<NodeId>| {
            if own.is_empty() { each(rest).collect() } else { own }
        };
        let items =
            or_unevaluated(each(|part| part.items).collect(), |part| part.unevaluated_items);
        let additional =
            or_unevaluated(each(|part| part.additional).collect(), |part| part.unevaluated);
        let tuple = parts.iter().map(|part| part.prefix.len()).max().unwrap_or(0);
        let at = |index| {
            parts.iter().filter_map(move |part| part.prefix.get(index).copied().or(part.items))
        };
        let contains = parts.iter().filter_map(|part| part.contains);
        let mut patterned = Vec::new();
        for (pattern, id) in parts.iter().flat_map(|part| &part.patterned) {
            let plain = parts.iter().filter(|part| part.patterned.is_empty());
            let others = plain.filter_map(|part| part.additional);
            patterned.push((pattern.clone(), self.intern(others.chain([*id]))));
        }
        let dependents: Vec<_> = parts.iter().flat_map(|part| part.dependents.clone()).collect();
        let mut form = Form {
            checked: !(draft.rivals.is_empty() && patterned.is_empty() && dependents.is_empty())
                || limits.unique
                || limits.members != Span::default()
                || parts.iter().any(|part| {
                    part.contains.is_some() || part.names.or(part.unevaluated).is_some()
                }),
            prefix: (0..tuple).map(|index| self.intern(at(index))).collect(),
            contained: contains
                .map(|(id, count)| (self.intern(items.iter().copied().chain([id])), count.min))
                .collect(),
            item: self.intern(items),
            members: self.members(&parts),
            additional: self.intern(additional),
            names: self.intern(each(|part| part.names)),
            patterned,
            dependents,
            likely: Kinds::NONE,
            viable: Kinds::NONE,
            height: ENDLESS,
            limits,
            parts: draft.parts,
            rivals: draft.rivals,
        };
        form.likely = likely(&form, &parts);
        form
    }

    fn members(&mut self, parts: &[&Node]) -> Members {
        let required: HashSet<&String> = parts.iter().flat_map(|part| &part.required).collect();
        let declared = parts.iter().flat_map(|part| part.properties.keys());
        let needed = parts.iter().flat_map(|part| {
            part.required.iter().chain(part.dependents.iter().map(|(_, need)| need))
        });
        let mut members = Members::default();
        for name in declared.chain(needed) {
            if !members.contains_key(name) {
                let nodes: Vec<NodeId> =
                    parts.iter().flat_map(|part| part.governing(name)).collect();
                let required = required.contains(name);
                let read_only = !required && nodes.iter().any(|id| self.nodes[*id].read_only);
                let member =
                    Member { shape: self.intern(nodes), required, read_only, hint: Hint::of(name) };
                members.insert(name.clone(), member);
            }
        }
        members
    }
}

fn likely(form: &Form, parts: &[&Node]) -> Kinds {
    let limits = &form.limits;
    if limits.kinds != Kinds::ALL {
        // Where the types contradict each other, the first is the best guess.
        let mut stated = parts.iter().map(|part| part.limits.kinds);
        return limits.kinds.or(stated.find(|kinds| *kinds != Kinds::ALL).unwrap_or_default());
    }
    let bounded = |span: Span| span != Span::default();
    let map =
        form.additional != ShapeId::ANY || form.names != ShapeId::ANY || !form.patterned.is_empty();
    let list = form.item != ShapeId::ANY || !form.prefix.is_empty() || !form.contained.is_empty();
    let signs = [
        (Kinds::OBJECT, map || !form.members.is_empty() || bounded(limits.members)),
        (Kinds::ARRAY, list || bounded(limits.items) || limits.unique),
        (
            Kinds::STRING,
            limits.format.is_some() || !limits.patterns.is_empty() || bounded(limits.length),
        ),
        (Kinds::NUMBER, limits.range.is_stated()),
        (Kinds::INTEGER, limits.range.whole_high < i128::MAX),
    ];
    let spoken = signs.into_iter().filter(|(_, sign)| *sign);
    spoken.fold(Kinds::NONE, |kinds, (kind, _)| kinds | kind).or(Kinds::ALL)
}
