//! Breaks one rule of the document on purpose, and says so where accepting that would be a finding.

use shakedown_model::api::{In, Parameter};
use shakedown_model::media::{self, Kind};
use shakedown_model::{Slot, pointer};
use shakedown_oracle::Invalid;
use shakedown_schema::{Rule, Violation};

use crate::build::{Builder, Fill};
use crate::chance::Chance;
use crate::genome::{Call, Root, Spot};
use crate::novelty::Novelty;
use crate::surface::{Place, Surface};
use crate::vary::Change;

/// Prefers a rule that has not been broken in its place, and mostly fails once none turns up.
pub fn violate(
    builder: &mut Builder<'_>,
    novelty: &mut Novelty,
    call: &mut Call,
    places: &[Place],
    change: &mut Change,
) -> bool {
    let attempts = novelty.attempts(call.op, 8);
    let repeats = builder.rng.chance(0.3);
    if attempts == 1 && !repeats {
        return false;
    }
    let mut failures = 0;
    for attempt in (0..attempts).rev() {
        let mut broken = call.clone();
        // Only a value that is there can be wrong.
        let absent: Vec<&Place> =
            places.iter().filter(|place| !place.present && place.spot.root == Root::Body).collect();
        let added = builder.rng.pick(&absent).copied().filter(|_| builder.rng.chance(0.5));
        if let Some(place) = added {
            broken.set(&place.spot, builder.value(place.shape, &place.name, Fill::MINIMAL));
        }
        let Some((spot, rule)) = break_a_rule(builder, &mut broken) else {
            // Finding that no rule can be broken costs the most.
            failures += 1;
            if failures == 3 {
                break;
            }
            continue;
        };
        let choice = rule as u64 * 2 + u64::from(broken.invalid.is_some());
        let on_point = added.is_none_or(|place| spot.within(&place.spot));
        change.first = on_point.then(|| novelty.first(call.op, spot.pattern(), choice)).flatten();
        if change.first.is_some() || (attempt == 0 && repeats) {
            *call = broken;
            return true;
        }
    }
    false
}

fn break_a_rule(builder: &mut Builder<'_>, call: &mut Call) -> Option<(Spot, Rule)> {
    let surface = builder.surface;
    let (op, operation) = (&surface.ops[call.op], surface.operation(call.op));
    let params = (0..op.params.len()).map(|index| (Root::Param(index), 1.0));
    let root = builder
        .rng
        .weighted(params.chain(call.body.as_ref().map(|_| (Root::Body, 2.0 + op.room))))?;
    let (shape, textual, parameter) = match root {
        Root::Param(index) => (op.params[index], true, Some(&operation.parameters[index])),
        Root::Body => {
            let media = call.media()?;
            (
                op.bodies[media],
                media::kind(&operation.body.as_ref()?.content[media].media_type) != Kind::Json,
                None,
            )
        }
    };
    let whole = Spot::whole(root);
    if let Some(parameter) = parameter.filter(|parameter| {
        parameter.required && parameter.location == In::Query && builder.rng.chance(0.3)
    }) {
        let slot = Slot::Query(parameter.name.clone());
        if call.honest
            && parameter.schema.get("default").is_none()
            && whole.slot(surface, call.op, None).is_some()
        {
            let description = format!("the required {slot} is missing");
            call.invalid = Some(Box::new(Invalid {
                parameter: slot.to_string(),
                description,
                slot: Some(slot),
            }));
        }
        return call.remove(&whole).then_some((whole, Rule::Required));
    }
    let name = parameter.map_or("", |parameter| &parameter.name);
    let mut value =
        call.get(&whole).cloned().unwrap_or_else(|| builder.value(shape, name, Fill::MINIMAL));
    let violation =
        surface.shapes.violate_named(shape, name, &mut value, textual, &mut builder.rng)?;
    let spot = Spot { root, pointer: violation.pointer.clone() };
    let ties = std::mem::take(&mut call.ties);
    call.set(&whole, value);
    call.ties = ties;
    call.untie(&spot);
    call.invalid = charge(surface, call, &spot, &violation, textual, parameter).map(Box::new);
    Some((spot, violation.rule))
}

/// Only what reaches the app as it was made, and what no sound server lets pass, can be held against it.
fn charge(
    surface: &Surface,
    call: &Call,
    spot: &Spot,
    violation: &Violation,
    textual: bool,
    parameter: Option<&Parameter>,
) -> Option<Invalid> {
    let survives_encoding = call.get(spot).is_none_or(|sent| {
        let text = pointer::plain(sent);
        !textual
            || (!sent.is_array()
                && !sent.is_object()
                && !text.is_empty()
                && text.chars().all(|c| c.is_ascii_graphic()))
    });
    let method = surface.method(call.op);
    let partial = method == "PATCH" && violation.rule == Rule::Required;
    let unread = match parameter {
        Some(parameter) => matches!(parameter.location, In::Header | In::Cookie),
        None => matches!(method, "GET" | "HEAD" | "DELETE" | "OPTIONS"),
    };
    let slot = spot.slot(surface, call.op, call.media()).filter(|_| {
        violation.definite && call.honest && survives_encoding && !partial && !unread
    })?;
    let outermost = Spot {
        root: spot.root,
        pointer: spot.keys().first().map_or_else(String::new, |key| pointer::child("", key)),
    };
    let parameter =
        outermost.slot(surface, call.op, call.media()).unwrap_or_else(|| slot.clone()).to_string();
    Some(Invalid {
        parameter,
        description: format!("{slot} {}", violation.description),
        slot: Some(slot),
    })
}
