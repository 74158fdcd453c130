//! Guesses from names and paths which answer can fill which place.

use serde_json::Value;
use shakedown_model::JsonType;

use super::{Need, Output, Take};
use crate::names::{self, Noun, is_envelope, is_handle, likeness};
use crate::surface::{Place, Surface};

/// What a place refers to, going by its name and its path.
pub(super) fn describe(surface: &Surface, op: usize, place: &Place) -> Option<Need> {
    let shape = surface.shapes.get(place.shape);
    let scalar = shape.allows(JsonType::String) || shape.allows(JsonType::Number);
    if !scalar || !shape.choices().is_empty() {
        return None;
    }
    let name = names::noun(&place.name);
    let handle = name.last().filter(|last| is_handle(last)).cloned();
    let stem = name[..name.len() - usize::from(handle.is_some())].to_vec();
    let own = &surface.ops[op];
    let variable = own.variables.iter().find(|variable| place.spot == variable.spot());
    let mut entities: Vec<Noun> = Vec::from_iter(Some(stem).filter(|stem| !stem.is_empty()));
    if let Some(variable) = variable {
        // In `/flows/name/{name}` the nearest segment only says which handle follows.
        entities.extend(
            variable
                .after
                .iter()
                .find(|segment| !segment.last().is_some_and(|word| is_handle(word)))
                .cloned(),
        );
        // In `/deployments/{flow_name}/{name}` the first parameter is no deployment.
        if entities.len() == 2
            && handle.is_some()
            && surface
                .ops
                .iter()
                .any(|other| other.nouns.iter().any(|(noun, _)| *noun == entities[0]))
        {
            entities.truncate(1);
        }
    } else if entities.is_empty() {
        let mut keys = place.spot.keys();
        keys.pop();
        let owner = keys.iter().rev().map(|key| names::noun(key)).find(|key| !is_envelope(key));
        let names_own_item = own.item().is_none()
            && (surface.method(op) != "POST" || own.nouns.len() > 1)
            && handle.as_deref() == Some("id");
        entities.extend(
            owner.or_else(|| {
                own.nouns.last().filter(|_| names_own_item).map(|(noun, _)| noun.clone())
            }),
        );
    }
    let prefix = variable.map(|variable| variable.prefix.clone());
    (prefix.is_some() || !entities.is_empty()).then_some(Need {
        name,
        handle,
        entities,
        prefix,
        shape: place.shape,
        edges: Vec::new(),
    })
}

/// How likely an output is to fill a need; 0 if it cannot.
pub(super) fn score(surface: &Surface, need: &Need, output: &Output) -> f64 {
    let last = output.name.last().map(String::as_str);
    if output.name != need.name
        && last.is_some_and(|last| !is_handle(last) && !last.ends_with("name"))
    {
        return 0.0;
    }
    let op = &surface.ops[output.op];
    let is_entity =
        |noun: &Noun| need.entities.iter().map(|entity| likeness(entity, noun)).fold(0.0, f64::max);
    let on_path = need
        .prefix
        .as_deref()
        .is_some_and(|prefix| prefix == op.route || prefix.strip_suffix("/{}") == Some(&op.route));
    let by_name =
        op.nouns.iter().map(|(noun, certainty)| is_entity(noun) * certainty).fold(0.0, f64::max);
    let about_own = output.owner.is_empty()
        || op.nouns.iter().any(|(noun, _)| likeness(noun, &output.owner) > 0.0);
    let about = if !about_own {
        0.3 * is_entity(&output.owner)
    } else if on_path {
        1.4
    } else {
        by_name
    };

    let stem = &output.name[..output.name.len().saturating_sub(1)];
    let bare = stem.is_empty() || is_entity(&stem.to_vec()) >= 0.5;
    let fit = match last {
        _ if output.name == need.name => 3.0,
        Some(last) if bare && need.handle.as_deref() == Some(last) => 3.0,
        None if on_path || by_name == 1.0 => 2.2,
        Some("id" | "uuid" | "guid" | "pk") if bare && need.handle.is_none() => 2.0,
        Some(_) if bare && (need.prefix.is_some() || need.handle.is_none()) => {
            if need.handle.is_none() { 1.5 } else { 0.7 }
        }
        _ => 0.0,
    };
    // Any answer that has a `flow_id` shows a flow's id, whatever else it is about.
    let specific = need.name.len() > 1 || (need.handle.is_none() && need.prefix.is_some());
    // A number with no word for a handle in its name, such as `tip_percent`, is an amount.
    let is_amount = need.handle.is_none() && need.prefix.is_none() && output.sample.is_number();
    let is_shown = output.name == need.name && matches!(output.take, Take::Answer(_));
    let mention = if specific && is_shown && !is_amount { 0.6 } else { 0.0 };
    let source = match (&output.take, output.made) {
        (Take::Answer(_), true) => 1.0,
        (Take::Sent(_), _) => 0.85,
        (Take::Answer(_), false) => 0.35,
    };
    let prior = f64::max(fit * about * source, mention);
    if prior >= 0.3 && fits(surface, need, &output.sample) { prior } else { 0.0 }
}

fn fits(surface: &Surface, need: &Need, sample: &Value) -> bool {
    let admits = |value: &Value| surface.shapes.admits(need.shape, value);
    let converted = || match sample {
        Value::String(text) => text.parse::<i64>().ok().map(Value::from),
        other => Some(other.to_string().into()),
    };
    admits(sample) || (need.prefix.is_some() && converted().is_some_and(|value| admits(&value)))
}
