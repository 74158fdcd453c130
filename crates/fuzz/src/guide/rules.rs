//! The rules that the app's own validation holds a request to, and requests that keep them.

use std::collections::HashMap;

use serde_json::{Value, json};
use shakedown_model::coverage::GapKind;
use shakedown_model::sensed::Rule;
use shakedown_model::{JsonType, pointer};

use super::gene::Gene;
use super::schemas::Schemas;
use super::undeclared::Found;
use crate::build::{Builder, Fill};
use crate::genome::{Call, Extra, Root, Spot};
use crate::surface::{Place, Surface};

const MOST_RULES: usize = 8;
const ATTEMPTS: usize = 12;

/// Of one operation, by pointer without array indexes.
#[derive(Default)]
pub struct Rules(HashMap<u64, Vec<Value>>);

impl Rules {
    /// False if the rule is known.
    pub fn learn(&mut self, rule: &Rule) -> bool {
        let known = self.0.entry(Spot::body(&rule.pointer).pattern()).or_default();
        let is_news = known.len() < MOST_RULES && !known.contains(&rule.schema);
        known.extend(is_news.then(|| rule.schema.clone()));
        is_news
    }

    /// Gives the place that broke a rule a value that keeps all of its known rules.
    pub fn mend(
        &self,
        builder: &mut Builder<'_>,
        schemas: &mut Schemas,
        call: &mut Call,
        rule: &Rule,
    ) {
        let rules = self.0.get(&Spot::body(&rule.pointer).pattern()).cloned().unwrap_or_default();
        let place = declared(builder.surface, call, &rule.pointer);
        let gene = match &place {
            Some(place) => Gene::at(place.spot.clone()),
            None if call.body.is_some() => Gene::at(Spot::body(&rule.pointer)),
            None => Gene::undeclared(Extra::Body, &rule.pointer),
        };
        let sample = |builder: &mut Builder<'_>| {
            place.as_ref().map(|place| builder.value(place.shape, &place.name, Fill::FULL))
        };
        let like = gene.get(call).filter(|own| !own.is_null()).or_else(|| sample(builder));
        let mut schema = json!({"allOf": rules});
        if let Some(like) = &like {
            schema["type"] = type_name(like).into();
        }
        for attempt in (0..ATTEMPTS).rev() {
            let by_document = sample(builder).filter(|_| attempt % 2 == 1);
            let mut value = by_document.unwrap_or_else(|| schemas.draw(&schema, &mut builder.rng));
            // A rule for a list says how long it is, and nothing of its items.
            if let (Value::Array(items), Some(Value::Array(old))) = (&mut value, &like)
                && !old.is_empty()
            {
                *items = old.iter().cycle().take(items.len()).cloned().collect();
            }
            let fits =
                place.as_ref().is_none_or(|own| builder.surface.shapes.admits(own.shape, &value));
            if attempt == 0 || (fits && schemas.admits(&schema, &value)) {
                gene.set(call, value);
                return;
            }
        }
    }
}

/// The rule as a gap, if the document allows what broke it.
pub fn gap(surface: &Surface, call: &Call, rule: &Rule) -> Option<Found> {
    let place = declared(surface, call, &rule.pointer)?;
    let allowed = match call.get(&place.spot) {
        Some(value) => surface.shapes.admits(place.shape, value),
        None => !place.required,
    };
    let name =
        Some(place.spot.keys().join(".")).filter(|own| !own.is_empty()).unwrap_or(place.name);
    let says_something = rule.schema.as_object().is_some_and(|own| !own.is_empty());
    let detail = if says_something && place.present {
        rule.schema.to_string()
    } else {
        "a valid value".into()
    };
    (allowed && call.raw.is_none()).then_some((GapKind::Rule, name, detail))
}

/// The place in the body, or else the parameter of that name.
fn declared(surface: &Surface, call: &Call, at: &str) -> Option<Place> {
    let (places, spot) = (surface.places(call), Spot::body(at));
    let name = pointer::keys(at).next_back()?;
    let named = || places.iter().find(|own| own.spot.root != Root::Body && own.name == name);
    places.iter().find(|own| own.spot == spot).or_else(named).cloned()
}

fn type_name(value: &Value) -> &'static str {
    match JsonType::of(value) {
        JsonType::Number | JsonType::Fraction if value.is_f64() => "number",
        JsonType::Number | JsonType::Fraction => "integer",
        JsonType::Boolean => "boolean",
        JsonType::Array => "array",
        JsonType::Object => "object",
        JsonType::String | JsonType::Null => "string",
    }
}
