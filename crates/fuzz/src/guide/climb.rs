//! Mutation towards one goal. Genes are chosen by how often they have moved its score.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::Heuristic;
use shakedown_schema::{Rng, ShapeId};

use super::gene::{Gene, genes};
use super::goals::Rank;
use super::number::Number;
use super::schemas::fit;
use super::stride::Stride;
use super::{Aim, Guide};
use crate::build::{Builder, Fill};
use crate::chance::{Chance, Odds, glide};
use crate::edges::EDGES;
use crate::genome::Call;

#[derive(Clone, Copy)]
enum Move {
    /// A step through numbers, which may be followed up.
    Stride,
    /// A number that is special, or made from the old one.
    Reshape,
    /// One letter changed, added or dropped.
    Edit,
    /// The value of another gene.
    Mirror,
    /// What the app has asked of this field.
    Adopt,
    Mark,
    /// A neighbour or a new value, by the schema.
    Renew,
    Edge,
}

/// What a climb knows of its goal.
pub struct Slope<'a> {
    pub rank: Rank,
    pub impact: &'a HashMap<u64, Odds>,
}

impl Guide {
    /// Hypermutation: often one gene, and before the focused phase up to half of them. False if none changed.
    pub(super) fn climb(
        &mut self,
        builder: &mut Builder<'_>,
        call: &mut Call,
        slope: &Slope<'_>,
        aim: &mut Aim,
    ) -> bool {
        let (surface, op) = (builder.surface, call.op);
        let weighed = Vec::from_iter(genes(surface, call).into_iter().filter_map(|gene| {
            let value = gene.get(call)?;
            let odds = slope.impact.get(&gene.key(op)).copied().unwrap_or_default();
            let weight = if value.is_object() || value.is_array() { 0.3 } else { 1.0 };
            Some((gene, value, weight * (0.03 + odds.rate())))
        }));
        let choose = |rng: &mut Rng, wanted: &dyn Fn(&Value) -> bool| {
            rng.weighted(weighed.iter().filter(|own| wanted(&own.1)).map(|own| (own, own.2)))
        };
        let most = glide(weighed.len() as f64 / 2.0 + 1.0, 2.0, builder.focus) as usize;
        let count = if builder.rng.chance(0.7) { 1 } else { 1 + builder.rng.below(most) };
        for _ in 0..count * 4 {
            let Some((gene, old, _)) = choose(&mut builder.rng, &|_| true) else { break };
            let is_like = |other: &Value| other != old && other.is_number() == old.is_number();
            let new = match self.choose_move(builder, old) {
                Move::Stride => {
                    let mut legs = vec![gene];
                    while legs.len() < 3 && builder.rng.chance(0.3) {
                        let other = choose(&mut builder.rng, &|own| Number::of(own).is_some());
                        legs.extend(other.map(|own| &own.0));
                    }
                    let from = (slope.rank, builder.focus);
                    let stride = Stride::random(surface, call, &legs, from, &mut builder.rng);
                    if let Some(stride) = stride.filter(|stride| stride.take(call)) {
                        aim.genes.extend(legs.iter().map(|leg| leg.key(op)));
                        aim.stride = Some(stride).filter(|_| count == 1);
                    }
                    None
                }
                Move::Adopt => {
                    let Self { taint, schemas, .. } = self;
                    let adopted = taint.adopt(surface, schemas, call, gene, &mut builder.rng);
                    aim.genes.extend(adopted.then(|| gene.key(op)));
                    None
                }
                Move::Mark => Some(self.taint.marker(op, gene)),
                Move::Reshape => reshaped(old, &mut builder.rng),
                Move::Edit => {
                    old.as_str().map(|text| edited(text, builder.focus, &mut builder.rng).into())
                }
                Move::Mirror => choose(&mut builder.rng, &is_like).map(|other| other.1.clone()),
                Move::Renew => Some(renewed(builder, gene, old)),
                Move::Edge => {
                    let edge = builder.rng.pick(&EDGES).filter(|edge| !edge.is_wildcard());
                    edge.map(|edge| fit(gene, old, edge.value.clone(), &mut builder.rng))
                }
            };
            // A framework mostly refuses what the schema forbids, but not every document is true.
            let new = new.filter(|new| {
                new != old && (gene.admits(surface, new) || builder.rng.chance(0.15))
            });
            aim.genes.extend(new.is_some_and(|new| gene.set(call, new)).then(|| gene.key(op)));
            if aim.genes.len() >= count {
                break;
            }
        }
        !aim.genes.is_empty()
    }

    fn choose_move(&self, builder: &mut Builder<'_>, old: &Value) -> Move {
        let (number, text) = (f64::from(Number::of(old).is_some()), f64::from(old.is_string()));
        let marks = f64::from(self.uses(Heuristic::TAINT)) * (1.0 - builder.focus);
        let moves = [
            (Move::Stride, 8.0 * number),
            (Move::Reshape, 2.0 * number),
            (Move::Edit, text * (6.0 - 5.0 * number)),
            (Move::Mirror, number.max(text) * 0.7),
            (Move::Adopt, number.max(text) * 2.0),
            (Move::Mark, text * marks),
            (Move::Renew, 1.5),
            (Move::Edge, 0.3),
        ];
        builder.rng.weighted(moves).unwrap_or(Move::Renew)
    }
}

fn reshaped(old: &Value, rng: &mut Rng) -> Option<Value> {
    let number = Number::of(old)?;
    let (real, whole) = (number.real(), matches!(number, Number::Whole(_)));
    let scale = 10_f64.powi(1 + rng.below(30) as i32);
    let new = match rng.below(9) {
        0 | 1 => rng.below(5) as f64 - 1.0,
        2 => -real,
        3 => real / 2.0,
        4 => real * 2.0,
        5 => real.round(),
        6 => rng.below(100) as f64,
        7 => real / scale,
        _ => real * if whole { 10.0 } else { scale },
    };
    Some(Number::Whole(0).plus(new, whole).like(old))
}

fn edited(text: &str, focus: f64, rng: &mut Rng) -> String {
    let mut letters = Vec::from_iter(text.chars());
    let any = char::from(b' ' + rng.below(95) as u8);
    let at = rng.below(letters.len());
    match rng.below(20) {
        _ if letters.is_empty() => letters.push(any),
        0..=2 => letters.push(any),
        3 => letters.insert(at, any),
        4 | 5 => letters.truncate(letters.len() - 1),
        6 => drop(letters.remove(at)),
        7 | 8 => letters[at] = any,
        _ => {
            let step = 1 << rng.below(glide(6.0, 4.0, focus) as usize);
            let code = u32::from(letters[at]);
            let code = if rng.chance(0.5) { code + step } else { code.saturating_sub(step) };
            letters[at] = char::from_u32(code).filter(|new| !new.is_control()).unwrap_or(any);
        }
    }
    String::from_iter(letters)
}

fn renewed(builder: &mut Builder<'_>, gene: &Gene, old: &Value) -> Value {
    let surface = builder.surface;
    let shape = gene.shape.unwrap_or(if old.is_string() { surface.text } else { ShapeId::ANY });
    if gene.shape.is_some() && builder.rng.chance(0.4) {
        let fill = Fill::random(&mut builder.rng);
        return builder.value(shape, "", fill);
    }
    let mut new = old.clone();
    surface.shapes.mutate(shape, &mut new, builder.focus, &mut builder.rng);
    new
}
