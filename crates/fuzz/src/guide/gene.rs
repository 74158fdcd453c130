//! The values of a call that the guided search may change, wherever they stand.

use std::hash::{Hash, Hasher};

use serde_json::Value;
use shakedown_model::pointer;
use shakedown_schema::ShapeId;
use xxhash_rust::xxh3::Xxh3Default;

use crate::genome::{Call, Extra, Root, Spot};
use crate::outside::reply;
use crate::surface::Surface;

/// A call with more values than this has the rest left to the black-box operators.
const MOST: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct Gene {
    holder: Holder,
    /// A place in the JSON that the holder's text spells.
    inner: Option<String>,
    /// None where the document says nothing of it.
    pub shape: Option<ShapeId>,
}

#[derive(Clone, Debug, PartialEq)]
enum Holder {
    Declared(Spot),
    Undeclared(Extra, String),
}

/// Containers come before their members. What is bound to another call is no gene.
pub fn genes(surface: &Surface, call: &Call) -> Vec<Gene> {
    let is_bound =
        |spot: &Spot| call.ties.iter().any(|tie| !tie.origin.is_new() && spot.within(&tie.spot));
    let places = surface.places(call).into_iter().filter(|own| own.present && !is_bound(&own.spot));
    let mut genes = Vec::from_iter(places.map(|place| Gene {
        shape: Some(place.shape).filter(|shape| !surface.shapes.get(*shape).is_untyped()),
        ..Gene::at(place.spot)
    }));
    for (extra, value) in &call.extras {
        pointer::walk(value, &mut |at, _| {
            let is_gene = !matches!(extra, Extra::Reply(_)) || reply::is_gene(at);
            genes.extend(is_gene.then(|| Gene::undeclared(extra.clone(), at)));
        });
    }
    let mut inner = Vec::new();
    for gene in &genes {
        let Some(json) = gene.outer(call).and_then(spelt) else { continue };
        pointer::walk(&json, &mut |at, _| {
            inner.push(Gene { holder: gene.holder.clone(), inner: Some(at.into()), shape: None })
        });
    }
    genes.extend(inner);
    genes.truncate(MOST);
    genes
}

fn spelt(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str().filter(|text| text.starts_with(['{', '[']))?).ok()
}

impl Gene {
    pub fn at(spot: Spot) -> Self {
        Self { holder: Holder::Declared(spot), inner: None, shape: None }
    }

    pub fn undeclared(extra: Extra, at: &str) -> Self {
        Self { holder: Holder::Undeclared(extra, at.into()), inner: None, shape: None }
    }

    /// A member of the object that this gene holds.
    pub fn child(&self, key: &str) -> Self {
        let mut child = Self { shape: None, ..self.clone() };
        let at = child.pointer_mut();
        *at = pointer::child(at, key);
        child
    }

    pub fn parent(&self) -> Option<Self> {
        let mut parent = Self { shape: None, ..self.clone() };
        let at = parent.pointer_mut();
        *at = pointer::split_last(at)?.0.to_owned();
        Some(parent)
    }

    fn pointer_mut(&mut self) -> &mut String {
        match (&mut self.inner, &mut self.holder) {
            (Some(at), _) | (None, Holder::Undeclared(_, at)) => at,
            (None, Holder::Declared(spot)) => &mut spot.pointer,
        }
    }

    /// Its pointer, if it is a plain place in the body.
    pub fn in_body(&self) -> Option<&str> {
        match &self.holder {
            _ if self.inner.is_some() => None,
            Holder::Declared(Spot { root: Root::Body, pointer: at })
            | Holder::Undeclared(Extra::Body, at) => Some(at),
            _ => None,
        }
    }

    /// Whether it may hold a value of any JSON type, and not only text.
    pub fn is_untyped(&self) -> bool {
        let in_answer = matches!(&self.holder, Holder::Undeclared(Extra::Reply(_), at) if pointer::within(at, "/body"));
        self.shape.is_none() && (self.inner.is_some() || self.in_body().is_some() || in_answer)
    }

    pub fn is_in_reply(&self) -> bool {
        matches!(self.holder, Holder::Undeclared(Extra::Reply(_), _))
    }

    /// The same for this field in every call of the operation.
    pub fn key(&self, op: usize) -> u64 {
        let mut hasher = Xxh3Default::new();
        match &self.holder {
            Holder::Declared(spot) => spot.pattern().hash(&mut hasher),
            Holder::Undeclared(extra, at) => (extra, at).hash(&mut hasher),
        }
        (op, &self.inner).hash(&mut hasher);
        hasher.finish()
    }

    fn outer<'a>(&self, call: &'a Call) -> Option<&'a Value> {
        match &self.holder {
            Holder::Declared(spot) => call.get(spot),
            Holder::Undeclared(extra, at) => {
                call.extras.iter().find(|(own, _)| own == extra)?.1.pointer(at)
            }
        }
    }

    pub fn get(&self, call: &Call) -> Option<Value> {
        let outer = self.outer(call)?;
        match &self.inner {
            Some(at) => spelt(outer)?.pointer_mut(at).map(Value::take),
            None => Some(outer.clone()),
        }
    }

    /// Writes a value. Much of what is written comes from the app's code, so any host in it is defused.
    pub fn set(&self, call: &mut Call, mut value: Value) -> bool {
        shakedown_schema::defuse(&mut value);
        if let Some(at) = &self.inner {
            let Some(mut json) = self.outer(call).and_then(spelt) else { return false };
            pointer::set(&mut json, at, value);
            value = json.to_string().into();
        }
        let (extra, at) = match &self.holder {
            Holder::Declared(spot) => return call.set(spot, value),
            Holder::Undeclared(extra, at) => (extra, at),
        };
        let index = call.extras.iter().position(|(own, _)| own == extra).unwrap_or_else(|| {
            call.extras.push((extra.clone(), Value::Object(serde_json::Map::new())));
            call.extras.len() - 1
        });
        pointer::set(&mut call.extras[index].1, at, value)
    }

    pub fn admits(&self, surface: &Surface, value: &Value) -> bool {
        self.shape.is_none_or(|shape| surface.shapes.admits(shape, value))
    }

    /// A copy of the call with this value here.
    pub fn variant(&self, call: &Call, value: Value) -> Option<Call> {
        let mut variant = call.clone();
        self.set(&mut variant, value).then_some(variant)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::genome::Who;

    #[test]
    fn json_inside_an_undeclared_text_is_changed_in_place_and_names_no_real_host() {
        let mut call = Call::new(0, Who::Anonymous, vec![], None);
        let text = Gene::undeclared(Extra::Query("q".into()), "");
        text.set(&mut call, json!(r#"{"a":1}"#));
        let inner = Gene { inner: Some(String::new()), ..text.clone() }.child("url");
        assert!(inner.set(&mut call, json!("http://shop.com/")));
        assert_eq!(text.get(&call), Some(json!(r#"{"a":1,"url":"http://shop.com.invalid/"}"#)));
    }
}
