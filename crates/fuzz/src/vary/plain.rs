//! The operators that keep no memory of what they have tried.

use serde_json::Value;
use shakedown_model::{Param, Slot, pointer};
use shakedown_runner::Hazard;

use super::{Change, choose_place};
use crate::build::{Builder, Fill};
use crate::chance::{Chance, glide};
use crate::edges::{EDGES, LITERALS, Raw};
use crate::genome::{Call, Test, Who};
use crate::surface::Place;

/// An operator that makes several changes stops once the call has more values than this.
const RICH: usize = 2000;

/// Hypermutation: about a quarter of the values at first, and one in the focused phase, each by its impact.
pub(super) fn nudge(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let is_gene = |call: &Call, place: &Place| {
        let untied = !call.ties.iter().any(|tie| tie.spot.within(&place.spot));
        untied
            && call.get(&place.spot).is_some_and(|value| {
                !value.is_object() || value.as_object().is_some_and(|members| members.len() < 2)
            })
    };
    let genes = places.iter().filter(|place| is_gene(call, place)).count();
    let count = 1 + builder.rng.below(glide(genes as f64 / 2.0, 1.0, builder.focus) as usize);
    let mut changed = false;
    for _ in 0..count {
        let Some(place) = choose_place(builder, call, places, |place| is_gene(call, place)) else {
            break;
        };
        if let Some(value) =
            call.root_mut(place.spot.root).and_then(|root| root.pointer_mut(&place.spot.pointer))
        {
            builder.surface.shapes.mutate_named(
                place.shape,
                &place.name,
                value,
                builder.focus,
                &mut builder.rng,
            );
            changed = true;
        }
        if count > 1 && call.size() > RICH {
            break;
        }
    }
    changed
}

fn add(
    builder: &mut Builder<'_>,
    test: &mut Test,
    call: &mut Call,
    place: &Place,
    fill: Fill,
) -> bool {
    let seen = if builder.rng.chance(0.3) {
        builder.pool.draw(&place.name, &mut builder.rng)
    } else {
        None
    };
    let seen = seen.filter(|seen| builder.surface.shapes.admits(place.shape, seen));
    call.borrowed |= seen.is_some();
    let value = seen.unwrap_or_else(|| builder.value(place.shape, &place.name, fill));
    let added = call.set(&place.spot, value);
    builder.tie_references(test, call, Some(&place.spot));
    added
}

pub(super) fn toggle(
    builder: &mut Builder<'_>,
    test: &mut Test,
    call: &mut Call,
    places: &[Place],
    change: &mut Change,
) -> bool {
    let optional: Vec<&Place> = places.iter().filter(|place| !place.required).collect();
    let Some(place) = builder
        .rng
        .weighted(optional.iter().map(|place| (*place, if place.present { 0.3 } else { 1.0 })))
    else {
        return false;
    };
    change.place = Some(place.clone());
    if place.present {
        call.remove(&place.spot)
    } else {
        add(builder, test, call, place, Fill { optional: 0.6, examples: 0.2, ..Fill::MINIMAL })
    }
}

pub(super) fn enrich(
    builder: &mut Builder<'_>,
    test: &mut Test,
    call: &mut Call,
    places: &[Place],
) -> bool {
    let fill = Fill {
        optional: 0.7,
        boundary: if builder.rng.chance(0.5) { 0.3 } else { 0.0 },
        examples: 0.1,
        pool: 0.0,
    };
    let share = [0.2, 0.5, 0.9][builder.rng.below(3)];
    let mut changed = false;
    for place in places.iter().filter(|place| !place.present) {
        if builder.rng.chance(share) {
            changed |= add(builder, test, call, place, fill);
            if call.size() > RICH {
                break;
            }
        }
    }
    call.honest &= !changed || fill.boundary == 0.0;
    changed
}

pub(super) fn orphan(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let refers = |place: &Place| call.tie_at(&place.spot).is_some_and(|tie| !tie.origin.is_new());
    let candidates: Vec<&Place> = places
        .iter()
        .filter(|place| {
            refers(place)
                || (!place.present
                    && builder.surface.shapes.get(place.shape).format() == Some("uuid"))
        })
        .collect();
    builder.rng.pick(&candidates).is_some_and(|place| builder.freshen(call, place))
}

pub(super) fn switch_user(builder: &mut Builder<'_>, call: &mut Call) -> bool {
    let users = builder.surface.access.users.len();
    let index = builder.rng.below(users + 1);
    let who = if index < users && builder.surface.ops[call.op].hazard != Hazard::OwnAccount {
        Who::User(index)
    } else {
        Who::Anonymous
    };
    std::mem::replace(&mut call.who, who) != who
}

pub(super) fn damage(builder: &mut Builder<'_>, call: &mut Call, places: &[Place]) -> bool {
    let surface = builder.surface;
    // The runner cannot see into a damaged request, so none goes where accounts are at stake.
    if !matches!(surface.ops[call.op].hazard, Hazard::None) {
        return false;
    }
    let place = choose_place(builder, call, places, |_| true);
    let slot = place.and_then(|place| place.spot.slot(surface, call.op, call.media()));
    let rng = &mut builder.rng;
    let odd = rng
        .pick(&EDGES)
        .filter(|edge| !edge.is_wildcard())
        .map(|edge| pointer::plain(&edge.value))
        .filter(|text| text.len() <= 20)
        .unwrap_or_default();
    call.raw = match slot {
        Some(Slot::Json(at)) if rng.chance(0.7) => {
            rng.pick(&LITERALS).map(|literal| Raw::Literal { at, literal })
        }
        Some(Slot::Query(name)) if rng.chance(0.4) => Some(Raw::ExtraQuery(Param::new(name, odd))),
        Some(Slot::Query(_)) if rng.chance(0.5) => Some(Raw::ExtraQuery(Param::new("extra", odd))),
        Some(slot @ (Slot::Path(_) | Slot::Query(_)))
            if place.is_some_and(|place| call.get(&place.spot).is_some_and(Value::is_string)) =>
        {
            Some(Raw::BadEscape(slot))
        }
        _ if call.body.is_some() => rng
            .pick(&[
                Raw::CutShort,
                Raw::EmptyBody,
                Raw::NotUtf8,
                Raw::DeepNesting,
                Raw::MediaType("text/plain"),
                Raw::MediaType("application/xml"),
            ])
            .cloned(),
        _ => None,
    };
    call.raw.is_some()
}
