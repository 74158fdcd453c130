//! Builds objects, and repairs those that match a schema which they must not.

use rand::seq::SliceRandom;
use serde_json::{Map, Value, json};

use super::array::MOST_ITEMS;
use super::{Generator, Place};
use crate::dice::Dice;
use crate::format::Hint;
use crate::limits::{Limits, Span};
use crate::node::NodeId;
use crate::shape::{Form, ShapeId};
use crate::string;

type Members = Map<String, Value>;

impl Generator<'_> {
    pub(super) fn object(&mut self, form: &Form, place: Place) -> Members {
        let mut members = Map::new();
        if self.is_cut(form, place) {
            return members;
        }
        let count = form.limits.members;
        let required = form.members.values().filter(|member| member.required).count();
        let mut room = count.max.saturating_sub(required);
        for (name, member) in &form.members {
            let optional = !member.required;
            if optional && !(room > 0 && self.shapes.is_sendable(member) && self.wants_more(place))
            {
                continue;
            }
            room -= usize::from(optional);
            members
                .insert(name.clone(), self.value(member.shape, place.below(member.hint, optional)));
        }
        if self.shapes.is_map(form) && self.wants_more(place) {
            for _ in 0..self.rng.between(1, 3).min(room) {
                self.add_entry(form, &mut members, place);
            }
        }
        for _ in 0..4 * count.min.min(MOST_ITEMS) {
            if members.len() >= count.min || self.is_exhausted() {
                break;
            }
            if !self.add_declared(form, &mut members, place) {
                self.add_entry(form, &mut members, place);
            }
        }
        self.add_dependents(form, &mut members, place);
        members
    }

    /// Adds one of the declared members that the object lacks, if there is one.
    pub fn add_declared(&mut self, form: &Form, members: &mut Members, place: Place) -> bool {
        let lacking = form.members.iter().map(|(name, member)| {
            (
                (name, member),
                usize::from(!members.contains_key(name) && self.shapes.is_sendable(member)),
            )
        });
        let Some((name, member)) = self.rng.weighted(lacking) else { return false };
        members.insert(name.clone(), self.value(member.shape, place.below(member.hint, true)));
        true
    }

    /// Adds a member under a key of its own making, unless that turns out to be taken or forbidden.
    pub fn add_entry(&mut self, form: &Form, members: &mut Members, place: Place) -> bool {
        let key = self.key(form, place);
        let shape = form.member_shape(&key);
        let free = !members.contains_key(&key) && !form.members.contains_key(&key);
        let allowed = self.shapes.is_satisfiable(shape)
            && self.shapes.admits(form.names, &key.as_str().into());
        if free && allowed {
            members.insert(key, self.value(shape, place.below(Hint::default(), true)));
        }
        free && allowed
    }

    fn key(&mut self, form: &Form, place: Place) -> String {
        self.spent += 1;
        let names = self.form(self.shapes.get(form.names), place).map(|names| &names.limits);
        let unconstrained = Limits::default();
        let limits = names.unwrap_or(&unconstrained);
        if let Some(choices) = &limits.choices {
            return self.rng.pick(choices).and_then(Value::as_str).unwrap_or_default().to_owned();
        }
        let open = form.additional != ShapeId::ANY && self.shapes.is_satisfiable(form.additional);
        match self.rng.pick(&form.patterned).filter(|_| !(open && self.rng.chance(0.3))) {
            Some((pattern, _)) => {
                let mut limits = limits.clone();
                limits.patterns.push(pattern.clone());
                // A pattern that is only a prefix needs more text to give keys that differ.
                let longer =
                    Span { min: limits.length.nearest(self.rng.between(0, 8)), ..limits.length };
                let key = string::matching(&limits, longer, Hint::default(), self.rng);
                if limits.allow_text(&key) {
                    key
                } else {
                    string::plain(&limits, Hint::default(), self.rng)
                }
            }
            None if self.rng.chance(self.boundary) => {
                string::edge(limits, Hint::default(), self.rng)
            }
            None => string::plain(limits, Hint::default(), self.rng),
        }
    }

    pub fn add_dependents(&mut self, form: &Form, members: &mut Members, place: Place) {
        while let Some((_, need)) = form
            .dependents
            .iter()
            .find(|(name, need)| members.contains_key(name) && !members.contains_key(need))
        {
            let hint = form.members.get(need).map(|member| member.hint).unwrap_or_default();
            members.insert(
                need.clone(),
                self.value(form.member_shape(need), place.below(hint, false)),
            );
        }
    }

    /// Edits an object until it fails all the form's rivals. True if it is then valid.
    pub(super) fn repair(
        &mut self,
        id: ShapeId,
        form: &Form,
        value: &mut Value,
        place: Place,
    ) -> bool {
        if !value.is_object() {
            return false;
        }
        let mut edited = value.clone();
        for rival in &form.rivals {
            if self.shapes.nodes.holds(*rival, &edited) {
                match self.escape(*rival, form, &edited, place) {
                    Some(escaped) => edited = escaped,
                    None => return false,
                }
            }
        }
        let valid = self.shapes.admits(id, &edited);
        if valid {
            *value = edited;
        }
        valid
    }

    /// The object with one member dropped, added or changed so that it fails the rival.
    fn escape(
        &mut self,
        rival: NodeId,
        form: &Form,
        object: &Value,
        place: Place,
    ) -> Option<Value> {
        let nodes = &self.shapes.nodes;
        let members = object.as_object()?;
        let mut edits: Vec<(&String, Option<Value>)> =
            members.keys().filter(|key| !form.requires(key)).map(|key| (key, None)).collect();
        for (name, member) in
            form.members.iter().filter(|(_, member)| self.shapes.is_sendable(member)).take(32)
        {
            if !members.get(name).is_some_and(Value::is_object) {
                edits.push((name, Some(self.value(member.shape, place.below(member.hint, true)))));
            }
        }
        edits.shuffle(self.rng);
        // Where both are open and all their members optional, only a member of the rival's with a value
        // that it rejects tells them apart. Servers like that least, so it waits for other ways to fail.
        if self.wide {
            let parts = nodes[rival].all_of.iter().chain([&rival]);
            let foreign = parts.flat_map(|part| nodes[*part].properties.keys());
            for name in foreign.filter(|name| !form.members.contains_key(*name)).take(8) {
                let values = [Value::Null, json!(false), json!("x")].into_iter();
                let allowed =
                    values.filter(|value| self.shapes.admits(form.member_shape(name), value));
                edits.extend(allowed.map(|value| (name, Some(value))));
            }
        }
        edits.into_iter().find_map(|(name, member)| {
            self.spent += members.len();
            let mut edited = members.clone();
            match member {
                Some(member) => edited.insert(name.clone(), member),
                None => edited.shift_remove(name),
            };
            Some(Value::Object(edited)).filter(|edited| !nodes.holds(rival, edited))
        })
    }
}
