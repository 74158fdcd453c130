//! Whether a value satisfies a schema as it is written.

use std::cell::Cell;

use serde_json::{Map, Value};

use crate::node::{Node, NodeId, Nodes};

/// Schemas can refer to each other so that a check takes exponential time. What lies past this many
/// subschemas in all or for one place in the value, or deeper than `DEEPEST`, passes.
const FUEL: u32 = 500_000;
const FUEL_IN_PLACE: u32 = 10_000;
const DEEPEST: u32 = 300;

impl Nodes {
    pub fn holds(&self, id: NodeId, value: &Value) -> bool {
        self.checker(FUEL)(id, value)
    }

    /// Like [`Nodes::holds`], for several checks that may apply only so many subschemas between them.
    pub fn checker(&self, fuel: u32) -> impl Fn(NodeId, &Value) -> bool {
        let check = Check { nodes: self, fuel: Cell::new(fuel), depth: Cell::new(0) };
        move |id, value| check.holds(id, value, None)
    }

    pub fn all_hold(&self, ids: &[NodeId], value: &Value) -> bool {
        ids.iter().all(|id| self.holds(*id, value))
    }
}

/// The schemas that are being applied to the current value, innermost first.
struct Trail<'a> {
    id: NodeId,
    outer: Option<&'a Trail<'a>>,
    fuel: &'a Cell<u32>,
}

struct Check<'a> {
    nodes: &'a Nodes,
    fuel: Cell<u32>,
    depth: Cell<u32>,
}

impl Check<'_> {
    fn holds(&self, id: NodeId, value: &Value, outer: Option<&Trail>) -> bool {
        // A parent that lists its subtypes, each of which extends it, comes back to itself.
        let circular =
            std::iter::successors(outer, |trail| trail.outer).any(|trail| trail.id == id);
        let full = Cell::new(FUEL_IN_PLACE);
        let fuel = outer.map_or(&full, |trail| trail.fuel);
        if circular || self.fuel.get().min(fuel.get()) == 0 || self.depth.get() > DEEPEST {
            return true;
        }
        fuel.update(|fuel| fuel - 1);
        self.fuel.update(|fuel| fuel - 1);
        self.depth.update(|depth| depth + 1);
        let node = &self.nodes[id];
        let holds = !node.never
            && node.limits.allow(value)
            && match value {
                Value::Array(items) => self.items_hold(node, items),
                Value::Object(members) => self.members_hold(id, members, value),
                _ => true,
            }
            && self.applicators_hold(node, value, &Trail { id, outer, fuel });
        self.depth.update(|depth| depth - 1);
        holds
    }

    fn applicators_hold(&self, node: &Node, value: &Value, trail: &Trail) -> bool {
        let holds = |id: &NodeId| self.holds(*id, value, Some(trail));
        node.all_of.iter().all(holds)
            && (node.any_of.is_empty() || node.any_of.iter().any(holds))
            && (node.one_of.is_empty()
                || node.one_of.iter().filter(|id| holds(id)).take(2).count() == 1)
            && !node.not.iter().any(holds)
            && node.conditions.iter().all(|condition| {
                let branch =
                    if holds(&condition.test) { condition.then } else { condition.otherwise };
                branch.iter().all(holds)
            })
    }

    fn items_hold(&self, node: &Node, items: &[Value]) -> bool {
        items.iter().enumerate().all(|(index, item)| {
            let id = node.prefix.get(index).copied().or(node.items);
            id.is_none_or(|id| self.holds(id, item, None))
        }) && node.contains.is_none_or(|(id, count)| {
            count.contains(items.iter().filter(|item| self.holds(id, item, None)).count())
        })
    }

    fn members_hold(&self, id: NodeId, members: &Map<String, Value>, whole: &Value) -> bool {
        let node = &self.nodes[id];
        let has = |name: &String| members.contains_key(name);
        node.required.iter().all(has)
            && node.dependents.iter().all(|(name, need)| !has(name) || has(need))
            && members.iter().all(|(key, member)| {
                node.governing(key).all(|id| self.holds(id, member, None))
                    && node.names.is_none_or(|id| self.holds(id, &key.as_str().into(), None))
                    && node.unevaluated.is_none_or(|rest| {
                        self.evaluates(id, key, whole) || self.holds(rest, member, None)
                    })
            })
    }

    /// Whether the schema, or one that it applies to the same object, speaks of the member.
    fn evaluates(&self, root: NodeId, key: &str, object: &Value) -> bool {
        let trail = Trail { id: root, outer: None, fuel: &Cell::new(FUEL_IN_PLACE) };
        let holds = |id: &NodeId| self.holds(*id, object, Some(&trail));
        let (mut pending, mut seen) = (vec![root], Vec::new());
        while let Some(id) = pending.pop() {
            let node = &self.nodes[id];
            if seen.contains(&id) {
                continue;
            }
            if node.governing(key).next().is_some() || (id != root && node.unevaluated.is_some()) {
                return true;
            }
            seen.push(id);
            pending.extend(&node.all_of);
            pending.extend(node.any_of.iter().chain(&node.one_of).filter(|id| holds(id)));
            for condition in &node.conditions {
                if holds(&condition.test) {
                    pending.push(condition.test);
                    pending.extend(condition.then);
                } else {
                    pending.extend(condition.otherwise);
                }
            }
        }
        false
    }
}
