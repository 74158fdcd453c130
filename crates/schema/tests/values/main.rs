//! Seeded tests of the public interface. `Validator` is the judge of what `Shapes` makes.

mod breaches;
mod catalogue;
mod corpus;
mod damage;
mod invalid;
mod safety;
mod valid;
mod variety;

use rand::SeedableRng;
use serde_json::Value;
use shakedown_schema::{Direction, Rng, ShapeId, Shapes, Style, Validator};

/// A schema, with its definitions under `$defs`, compiled both ways.
struct Subject {
    shapes: Shapes,
    id: ShapeId,
    validator: Validator,
    rng: Rng,
}

impl Subject {
    fn new(schema: &Value) -> Self {
        let definitions = schema["$defs"].as_object().cloned().unwrap_or_default();
        let mut shapes = Shapes::new(&definitions);
        let id = shapes.compile(schema);
        Self {
            shapes,
            id,
            validator: validator(schema, Direction::Request),
            rng: Rng::seed_from_u64(1),
        }
    }

    fn generate(&mut self, style: &Style) -> Value {
        self.shapes.generate(self.id, style, &mut self.rng)
    }

    fn sample(&mut self, count: usize, style: &Style) -> Vec<Value> {
        (0..count).map(|_| self.generate(style)).collect()
    }

    fn boundaries(&mut self, count: usize) -> Vec<Value> {
        (0..count).map(|_| self.shapes.boundary(self.id, &mut self.rng)).collect()
    }

    /// A value and each of its descendants by mutation.
    fn lineage(&mut self, mut value: Value, count: usize, focus: f64) -> Vec<Value> {
        let mut values = vec![value.clone()];
        for _ in 0..count {
            self.shapes.mutate(self.id, &mut value, focus, &mut self.rng);
            values.push(value.clone());
        }
        values
    }
}

fn validator(schema: &Value, direction: Direction) -> Validator {
    let definitions = schema["$defs"].as_object().cloned().unwrap_or_default();
    Validator::new(schema, &definitions, direction).expect("a sound schema")
}

fn optional(optional: f64) -> Style {
    Style { optional, ..Style::default() }
}
