//! The places of a value, each with the shape that governs it.

use serde_json::Value;
use shakedown_model::pointer;

use crate::shape::{Form, ShapeId, Shapes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub pointer: String,
    /// The nearest member name; empty at the root.
    pub name: String,
    pub shape: ShapeId,
    /// Whether its container must have it. True of the root.
    pub required: bool,
    pub present: bool,
}

impl Shapes {
    /// Every place in a value, parents first, and the declared members that its objects lack.
    pub fn sites(&self, id: ShapeId, value: &Value) -> Vec<Site> {
        let root = Site {
            pointer: String::new(),
            name: String::new(),
            shape: id,
            required: true,
            present: true,
        };
        let mut sites = Vec::with_capacity(16);
        self.collect_sites(root, value, &mut sites);
        sites
    }

    fn collect_sites(&self, site: Site, value: &Value, sites: &mut Vec<Site>) {
        let (at, id) = (sites.len(), site.shape);
        sites.push(site);
        match value {
            Value::Array(items) => {
                let form = self.form_of(id, value);
                for (index, item) in items.iter().enumerate() {
                    let site = Site {
                        pointer: format!("{}/{index}", sites[at].pointer),
                        name: sites[at].name.clone(),
                        shape: form.map_or(ShapeId::ANY, |form| form.item_shape(index)),
                        required: form.is_some_and(|form| index < form.limits.items.min),
                        present: true,
                    };
                    self.collect_sites(site, item, sites);
                }
            }
            Value::Object(members) => {
                let form = self.form_of(id, value);
                for (key, member) in members {
                    let site = member_site(&sites[at], form, key, true);
                    self.collect_sites(site, member, sites);
                }
                for (name, member) in form.into_iter().flat_map(|form| &form.members) {
                    if self.is_sendable(member) && pointer::member(members, name).is_none() {
                        sites.push(member_site(&sites[at], form, name, false));
                    }
                }
            }
            _ => {}
        }
    }

    /// Removes the `readOnly` members, which examples shared with responses often have.
    pub fn drop_read_only(&self, id: ShapeId, value: &mut Value) {
        let Some(form) = self.form_of(id, value) else { return };
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.drop_read_only(form.item_shape(index), item);
                }
            }
            Value::Object(members) => members.retain(|key, member| {
                self.drop_read_only(form.member_shape(key), member);
                !form.members.get(key).is_some_and(|member| member.read_only)
            }),
            _ => {}
        }
    }
}

fn member_site(parent: &Site, form: Option<&Form>, key: &str, present: bool) -> Site {
    Site {
        pointer: pointer::child(&parent.pointer, key),
        name: key.to_owned(),
        shape: form.map_or(ShapeId::ANY, |form| form.member_shape(key)),
        required: form.is_some_and(|form| form.requires(key)),
        present,
    }
}
