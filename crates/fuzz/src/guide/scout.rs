//! Calls that are sent to learn: with markers in their texts, and with decoys for what the document leaves out.

use serde_json::{Value, json};
use shakedown_model::sensed::{DECOY_HEADER, DECOY_MEMBER, DECOY_QUERY};
use shakedown_model::{Heuristic, JsonType};

use super::Guide;
use super::gene::{Gene, genes};
use crate::build::Builder;
use crate::chance::Chance;
use crate::genome::{Call, Extra, Spot};
use crate::surface::Surface;

/// So many texts of a call each get a variant in which only they are marked.
const MARKED_ALONE: usize = 8;

impl Guide {
    /// Variants of a call that has reached new code.
    pub(super) fn scouts(&mut self, builder: &mut Builder<'_>, call: &Call) -> Vec<Call> {
        let (surface, mut variants) = (builder.surface, Vec::new());
        let all = genes(surface, call);
        if self.uses(Heuristic::TAINT) {
            variants.extend(self.marked(builder, call, &all));
        }
        if self.uses(Heuristic::PARAMETERS) {
            let mut variant = call.clone();
            for extra in [Extra::Query(DECOY_QUERY.into()), Extra::Header(DECOY_HEADER.into())] {
                Gene::undeclared(extra, "").set(&mut variant, "1".into());
            }
            variants.push(variant);
        }
        if self.uses(Heuristic::UNTYPED_MAPS) {
            let mut variant = call.clone();
            let open = all.iter().filter(|gene| is_open_object(surface, call, gene));
            let planted = open.take(8).map(|gene| gene.child(DECOY_MEMBER)).filter(|decoy| {
                decoy.get(call).is_none()
                    && decoy.set(&mut variant, self.taint.marker(call.op, decoy))
            });
            let count = planted.count();
            variants.extend((count > 0).then_some(variant));
        }
        let lacks_body = surface.ops[call.op].bodies.is_empty()
            && matches!(surface.method(call.op), "POST" | "PUT" | "PATCH");
        let body = Gene::undeclared(Extra::Body, "");
        if self.uses(Heuristic::BODIES) && lacks_body && body.get(call).is_none() {
            variants.extend(body.variant(call, json!({})));
        }
        variants
    }

    /// One variant with every free text marked, absent ones too; and one for each text, with the others left as they
    /// are, since those may be what got the call this far.
    fn marked(&mut self, builder: &mut Builder<'_>, call: &Call, all: &[Gene]) -> Vec<Call> {
        let (surface, mut everywhere) = (builder.surface, call.clone());
        let is_free = |shape| {
            let shape = surface.shapes.get(shape);
            shape.choices().is_empty() && shape.format().is_none() && !shape.has_pattern()
        };
        let mut texts = Vec::from_iter(
            all.iter().filter(|own| own.get(call).is_some_and(|own| own.is_string())),
        );
        let absent = surface.places(call).into_iter().filter(|own| {
            !own.present
                && surface.shapes.get(own.shape).allows(JsonType::String)
                && is_free(own.shape)
        });
        let absent = Vec::from_iter(absent.map(|place| Gene::at(place.spot)));
        let free = texts.iter().copied().filter(|gene| gene.shape.is_none_or(is_free));
        let marks = free
            .chain(&absent)
            .filter(|gene| gene.set(&mut everywhere, self.taint.marker(call.op, gene)));
        let mut variants =
            Vec::from_iter((marks.count() > 1 || !absent.is_empty()).then_some(everywhere));
        for _ in 0..texts.len().min(MARKED_ALONE) {
            let gene = texts.swap_remove(builder.rng.below(texts.len()));
            let marker = self.taint.marker(call.op, gene);
            variants.extend(
                gene.get(call)
                    .filter(|own| *own != marker)
                    .and_then(|_| gene.variant(call, marker)),
            );
        }
        variants
    }

    /// Adds what the call's operation is known to take beyond its document, each with this chance. False if nothing.
    pub(super) fn furnish(
        &mut self,
        builder: &mut Builder<'_>,
        call: &mut Call,
        chance: f64,
    ) -> bool {
        let (surface, op, mut added) = (builder.surface, call.op, false);
        for extra in self.undeclared[op].names.clone() {
            let gene = Gene::undeclared(extra, "");
            if gene.get(call).is_none() && builder.rng.chance(chance) {
                let plain = builder.value(surface.text, "", crate::build::Fill::MINIMAL);
                let marks = self.uses(Heuristic::TAINT) && builder.rng.chance(chance);
                added |= gene.set(call, if marks { self.taint.marker(op, &gene) } else { plain });
            }
        }
        let Some(schema) = &self.undeclared[op].body else { return added };
        let value = self.schemas.draw(schema, &mut builder.rng);
        let body = match call.body {
            Some(_) => Gene::at(Spot::body("")),
            None if surface.ops[op].bodies.is_empty() => Gene::undeclared(Extra::Body, ""),
            None => return added,
        };
        match (value, body.get(call)) {
            (Value::Object(members), Some(Value::Object(present))) => {
                for (key, member) in
                    members.into_iter().filter(|(key, _)| !present.contains_key(key))
                {
                    added |= builder.rng.chance(chance) && body.child(&key).set(call, member);
                }
                added
            }
            (value, _) => added | (call.body.is_none() && body.set(call, value)),
        }
    }
}

/// An object for which the document names no members.
fn is_open_object(surface: &Surface, call: &Call, gene: &Gene) -> bool {
    gene.get(call).is_some_and(|own| own.is_object())
        && gene.shape.is_none_or(|shape| surface.shapes.sites(shape, &json!({})).len() == 1)
}
