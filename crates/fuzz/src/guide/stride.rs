//! Steps through numbers. Two points tell the slope of a comparison, and so where its sides should meet.

use shakedown_schema::Rng;

use super::gene::Gene;
use super::goals::Rank;
use super::number::Number;
use crate::chance::{Chance, glide};
use crate::genome::Call;
use crate::surface::Surface;

/// The most steps that follow from one.
const LONGEST_WALK: u8 = 24;

/// A step that a mutant took from its parent.
#[derive(Clone, Debug)]
pub struct Stride {
    legs: Vec<Leg>,
    length: f64,
    from: Rank,
    steps: u8,
}

#[derive(Clone, Debug)]
struct Leg {
    gene: Gene,
    /// How far it moves for each unit of the length.
    share: f64,
    whole: bool,
}

impl Stride {
    /// Several genes move together, which keeps an equality or a sum between them that an earlier condition asks for.
    pub fn random(
        surface: &Surface,
        call: &Call,
        genes: &[&Gene],
        (from, focus): (Rank, f64),
        rng: &mut Rng,
    ) -> Option<Self> {
        let mut legs: Vec<Leg> = Vec::new();
        for gene in genes {
            let number = Number::of(&gene.get(call)?)?;
            let whole = match gene.shape.map(|shape| surface.shapes.get(shape)) {
                Some(shape) if gene.get(call)?.is_number() => shape.is_integer(),
                _ => matches!(number, Number::Whole(_)),
            };
            let shares = [(1.0, 5.0), (-1.0, 4.0), (2.0, 0.3), (-2.0, 0.5), (-3.0, 0.3)];
            let share = if genes.len() > 1 { rng.weighted(shares)? } else { 1.0 };
            if legs.iter().all(|leg| leg.gene != **gene) {
                legs.push(Leg { gene: (*gene).clone(), share, whole });
            }
        }
        let widest = if rng.chance(0.5) { 5.0 } else { glide(30.0, 12.0, focus) };
        let mut length = 2_f64.powi(rng.below(widest as usize) as i32);
        if legs.iter().all(|leg| !leg.whole) && rng.chance(0.5) {
            length = rng.below(1000) as f64 / 10_f64.powi(2 + rng.below(6) as i32);
        }
        Some(Self { legs, length: if rng.chance(0.5) { length } else { -length }, from, steps: 0 })
    }

    pub fn take(&self, call: &mut Call) -> bool {
        let mut moved = false;
        for Leg { gene, share, whole } in &self.legs {
            let Some(old) = gene.get(call) else { continue };
            let new = Number::of(&old).map(|own| own.plus(self.length * share, *whole).like(&old));
            moved |= new.filter(|new| *new != old).is_some_and(|new| gene.set(call, new));
        }
        moved
    }

    /// The steps to take from where this one led. Only the first is followed further.
    pub fn sequels(&self, reached: Rank) -> Vec<Self> {
        let improved = reached.beats(self.from);
        let overshot = self.from.gap.zip(reached.gap).is_some_and(|(old, new)| old * new < 0.0);
        if self.steps >= LONGEST_WALK || (self.steps > 0 && !improved && !overshot) {
            return Vec::new();
        }
        let is_whole = self.legs.iter().any(|leg| leg.whole);
        let lengths = match self.from.gap.zip(reached.gap).filter(|(old, new)| old != new) {
            Some((old, new)) => {
                let length = self.length * new / (old - new);
                // An order is met only past the point where its sides are equal.
                let past = if is_whole { 1.0 } else { length.abs() * 0.01 + 1e-9 };
                let length = if is_whole { length.round() } else { length };
                vec![length, length + past, length - past]
            }
            None if improved => vec![self.length * 2.0],
            None => Vec::new(),
        };
        let useful = lengths.into_iter().filter(|length| length.is_finite() && *length != 0.0);
        let sequel = |(index, length)| Self {
            legs: self.legs.clone(),
            length,
            from: reached,
            steps: if index == 0 { self.steps + 1 } else { LONGEST_WALK },
        };
        useful.enumerate().map(sequel).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use shakedown_model::sensed::Wish;

    use super::*;
    use crate::genome::{Root, Spot, Who};

    /// How many steps it takes from 0 until a function of the parameter meets a number.
    fn steps(function: fn(i64) -> i64, wanted: i64) -> Option<usize> {
        let gene = Gene::at(Spot::whole(Root::Param(0)));
        let mut call = Call::new(0, Who::Anonymous, vec![Some(json!(0))], None);
        let had = |call: &Call| function(gene.get(call).unwrap().as_i64().unwrap());
        let rank = |had| Rank::new(0.2, Some(&Wish { had: json!(had), wanted: json!(wanted) }));
        let legs = vec![Leg { gene: gene.clone(), share: 1.0, whole: true }];
        let mut stride = Stride { legs, length: 64.0, from: rank(had(&call)), steps: 0 };
        for count in 1.. {
            stride.take(&mut call);
            if had(&call) == wanted {
                return Some(count);
            }
            stride = stride.sequels(rank(had(&call))).into_iter().next()?;
        }
        None
    }

    #[test]
    fn the_slope_leads_to_the_solution() {
        assert_eq!(steps(|x| 7 * x + 3, 7 * 123_456_789 + 3), Some(2));
        assert!(steps(|x| x * x, 90 * 90).is_some_and(|count| count < 10));
        assert_eq!(steps(|_| 1, 2), None);
    }
}
