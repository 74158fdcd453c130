//! Makes a value invalid in one way at one place.

mod edits;

use std::fmt;

use rand::seq::SliceRandom;
use serde_json::Value;
use shakedown_model::pointer;

use crate::Rng;
use crate::shape::{ShapeId, Shapes};
use crate::sites::Site;
use edits::{Change, Spot};

/// In a large value, only so many places are tried for each rule.
const MOST_SITES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rule {
    Type,
    Null,
    Required,
    Enum,
    Minimum,
    Maximum,
    MultipleOf,
    MinLength,
    MaxLength,
    Pattern,
    Format,
    MinItems,
    MaxItems,
    UniqueItems,
    AdditionalProperty,
}

impl Rule {
    #[rustfmt::skip]
    pub const ALL: [Self; 15] = [
        Self::Type, Self::Null, Self::Required, Self::Enum, Self::Minimum, Self::Maximum,
        Self::MultipleOf, Self::MinLength, Self::MaxLength, Self::Pattern, Self::Format,
        Self::MinItems, Self::MaxItems, Self::UniqueItems, Self::AdditionalProperty,
    ];
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Type => "wrong type",
            Self::Null => "null not allowed",
            Self::Required => "required value missing",
            Self::Enum => "not among the allowed values",
            Self::Minimum => "below the minimum",
            Self::Maximum => "above the maximum",
            Self::MultipleOf => "not a multiple of the step",
            Self::MinLength => "too short",
            Self::MaxLength => "too long",
            Self::Pattern => "pattern not matched",
            Self::Format => "wrong format",
            Self::MinItems => "too few items",
            Self::MaxItems => "too many items",
            Self::UniqueItems => "duplicate items",
            Self::AdditionalProperty => "undeclared member",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// For a missing or an undeclared member, the pointer of that member.
    pub pointer: String,
    pub rule: Rule,
    /// A clause about the place, such as "is -1, below the minimum 0".
    pub description: String,
    /// Surely invalid under the whole schema, and not something that sound servers commonly coerce,
    /// clamp or ignore. Only such a violation shows that invalid input was accepted.
    pub definite: bool,
}

impl Shapes {
    /// Makes the value invalid in one way at one place; `None`, with the value untouched, if nothing can
    /// be. `textual` says that it travels as text, where a number in place of a string breaks nothing.
    pub fn violate(
        &self,
        id: ShapeId,
        value: &mut Value,
        textual: bool,
        rng: &mut Rng,
    ) -> Option<Violation> {
        self.violate_named(id, "", value, textual, rng)
    }

    /// Like [`Shapes::violate`], for a field whose name may tell that servers clamp it, such as `limit`.
    pub fn violate_named(
        &self,
        id: ShapeId,
        name: &str,
        value: &mut Value,
        textual: bool,
        rng: &mut Rng,
    ) -> Option<Violation> {
        let sites = self.sites(id, value);
        let mut present: Vec<&Site> = sites.iter().filter(|site| site.present).collect();
        present.shuffle(rng);
        let spots: Vec<Spot> = present
            .into_iter()
            .take(MOST_SITES)
            .filter_map(|site| {
                let value = pointer::get(value, &site.pointer)?;
                let form = self.form_of(site.shape, value)?;
                let name = if site.name.is_empty() { name } else { &site.name };
                Some(Spot { shapes: self, site, form, value, name, textual })
            })
            .collect();
        // The rule is drawn first, or the many places that can have a wrong type would drown the rest.
        let mut rules = Rule::ALL;
        rules.shuffle(rng);
        let mut tries =
            rules.into_iter().flat_map(|rule| spots.iter().map(move |spot| (rule, spot)));
        let (broken, violation) = tries.find_map(|(rule, spot)| {
            let edit = spot.edit(rule, rng)?;
            let mut broken = value.clone();
            let mut at = spot.site.pointer.clone();
            match edit.change {
                Change::Replace(new) => *broken.pointer_mut(&at)? = new,
                Change::Remove => drop(pointer::remove(&mut broken, &at)?),
                Change::Add(key, new) => {
                    at = pointer::child(&at, &key);
                    pointer::set(&mut broken, &at, new);
                }
            }
            // As text, an empty object is no value at all.
            let vanishes = textual && broken.as_object().is_some_and(|members| members.is_empty());
            let definite = edit.firm && !vanishes && self.is_unambiguous(&sites, value, &at);
            let violation =
                Violation { pointer: at, rule, description: edit.description, definite };
            (!self.admits(id, &broken)).then_some((broken, violation))
        })?;
        *value = broken;
        Some(violation)
    }

    /// Whether a server can read the way down to a place in only one way. Where it has a choice, it may
    /// coerce the value into another alternative; and it ignores what is `readOnly`.
    fn is_unambiguous(&self, sites: &[Site], root: &Value, at: &str) -> bool {
        let mut above = sites.iter().filter(|site| pointer::within(at, &site.pointer));
        above.all(|site| {
            let form =
                pointer::get(root, &site.pointer).and_then(|value| self.form_of(site.shape, value));
            let members = form.into_iter().flat_map(|form| &form.members);
            let on_the_way = |name: &str| pointer::within(at, &pointer::child(&site.pointer, name));
            let tagged = || {
                members.clone().any(|(name, member)| {
                    let tag = self.get(member.shape).choices();
                    let mut others = self.get(site.shape).substantial().filter(|other| {
                        other.members.get(name).is_none_or(|theirs| {
                            tag.iter().any(|tag| self.admits(theirs.shape, tag))
                        })
                    });
                    member.required
                        && !tag.is_empty()
                        && !on_the_way(name)
                        && others.nth(1).is_none()
                })
            };
            !members.clone().any(|(name, member)| member.read_only && on_the_way(name))
                && (self.get(site.shape).substantial().nth(1).is_none() || tagged())
        })
    }
}
