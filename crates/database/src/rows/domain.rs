//! The values that one table's rows may have: by the types of its columns, its checks and the app's entities.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};
use shakedown_model::pointer;
use shakedown_model::row::Engine;
use shakedown_schema::{Rng, ShapeId, Shapes, Style};

use crate::catalog::{Column, Kind, Mapping};
use crate::pattern::{Condition, Scene};
use crate::{Catalog, Record, Table, cell, sql};

/// New keys lie here, where the app's own counters will not come within one scenario.
const KEYS: std::ops::Range<i64> = 900_000_000..999_999_999;

pub struct Domain {
    pub table: Arc<Table>,
    pub checks: Condition,
    pub is_documents: bool,
    pub shapes: Shapes,
    /// By column.
    types: Vec<ShapeId>,
    /// By mapping.
    pub entities: Vec<Entity>,
}

pub struct Entity {
    /// Each column that it has a rule for: whether it needs a value, and the shape of that.
    pub rules: Vec<(String, bool, ShapeId)>,
    /// A document's shape has its own definitions.
    pub document: Option<(Shapes, ShapeId)>,
}

impl Domain {
    pub fn new(catalog: &Catalog, table: Arc<Table>) -> Self {
        let mut shapes = Shapes::new(&Map::new());
        let types = table.columns.iter().map(|column| shapes.compile(&schema(column))).collect();
        let entities =
            table.mappings.iter().map(|own| Entity::new(&table, own, &mut shapes)).collect();
        let (checks, is_documents) =
            (sql::checks(catalog, &table), catalog.engine == Engine::Mongodb);
        Self { table, checks, is_documents, shapes, types, entities }
    }

    /// A row with a value in nearly every column, and with no references yet.
    pub fn draft(&self, entity: Option<usize>, rng: &mut Rng) -> Record {
        if self.is_documents {
            let style = Style { optional: 1.0, ..Style::default() };
            let shape = entity.and_then(|own| self.entities[own].document.as_ref());
            let mut document = match shape.map(|(shapes, id)| shapes.generate(*id, &style, rng)) {
                Some(Value::Object(members)) => members,
                _ => Record::new(),
            };
            if document
                .get("_id")
                .is_none_or(|id| id.is_null() || id.is_string() || id["$oid"].is_string())
            {
                document.insert(
                    "_id".into(),
                    json!({"$oid": format!("{:024x}", rng.random::<u128>() >> 32)}),
                );
            }
            return document;
        }
        let value = |column: &Column| match column.kind {
            _ if self.is_reference(&column.name) => Some(Value::Null),
            Kind::Array | Kind::Other if column.default || !column.required => None,
            _ => Some(self.draw(&column.name, entity, rng)),
        };
        let values = Vec::from_iter(self.table.writable().map(value));
        let names = self.table.writable().map(|column| column.name.clone());
        names.zip(values).filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub fn draw(&self, name: &str, entity: Option<usize>, rng: &mut Rng) -> Value {
        let (Some(column), Some(shape)) = (self.table.column(name), self.shape(name, entity))
        else {
            return "shakedown".into();
        };
        let mut day = || {
            let [year, month, day] = [2005..2037, 1..13, 1..29].map(|own| rng.random_range(own));
            format!("{year}-{month:02}-{day:02}")
        };
        match column.kind {
            Kind::Integer if self.is_key(name) || column.counter.is_some() => {
                rng.random_range(keys(column)).into()
            }
            Kind::Date => day().into(),
            Kind::Timestamp => format!("{} 12:30:00", day()).into(),
            Kind::Time => "12:30:00".into(),
            Kind::Json | Kind::Array => "{}".into(),
            Kind::Binary => {
                let bytes = (0..column.length.unwrap_or(8).clamp(1, 16))
                    .map(|_| format!("{:02x}", rng.random::<u8>()));
                json!({"hex": String::from_iter(bytes)})
            }
            _ => {
                let style = Style { name: name.to_lowercase(), ..Style::default() };
                // A value that stands out can be recognized in what the app compares.
                let stands_out = |own: &Value| {
                    !own.is_null() && own.to_string().len() > if own.is_string() { 5 } else { 1 }
                };
                let mut tries =
                    Vec::from_iter((0..4).map(|_| self.shapes.generate(shape, &style, rng)));
                let best = tries
                    .iter()
                    .position(stands_out)
                    .filter(|_| self.shapes.get(shape).choices().is_empty());
                self.fit(
                    name,
                    tries.swap_remove(best.filter(|_| column.kind != Kind::Boolean).unwrap_or(0)),
                )
            }
        }
    }

    pub fn shape(&self, name: &str, entity: Option<usize>) -> Option<ShapeId> {
        let index = self.table.columns.iter().position(|column| column.name == name)?;
        Some(self.rule(name, entity).map_or(self.types[index], |rule| rule.2))
    }

    fn rule(&self, name: &str, entity: Option<usize>) -> Option<&(String, bool, ShapeId)> {
        self.entities[entity?].rules.iter().find(|rule| rule.0 == name)
    }

    pub fn is_required(&self, name: &str, entity: Option<usize>) -> bool {
        self.table.column(name).is_some_and(|column| column.required)
            || self.rule(name, entity).is_some_and(|rule| rule.1)
    }

    pub fn is_reference(&self, name: &str) -> bool {
        self.table.references.iter().any(|own| own.columns.iter().any(|column| column == name))
    }

    pub fn is_key(&self, name: &str) -> bool {
        self.is_reference(name) || self.table.key.iter().any(|column| column == name)
    }

    /// The value in the type of its column, if it can be spelt so.
    pub fn fit(&self, name: &str, value: Value) -> Value {
        let Some(column) = self.table.column(name).filter(|_| !value.is_null()) else {
            return value;
        };
        match (column.kind, cell::number(&value)) {
            (Kind::Integer, _) if value.is_i64() => value,
            (Kind::Integer | Kind::Float, Some(number)) => cell::from_number(number),
            (Kind::Decimal, Some(number)) => {
                let unit = 10_f64.powi(column.scale.unwrap_or(2).clamp(0, 6));
                cell::from_number((number * unit).round() / unit)
            }
            (Kind::Boolean, Some(number)) => (number != 0.0).into(),
            (Kind::Text, _) => pointer::plain(&value).into(),
            _ => value,
        }
    }

    /// Whether the database would take the row, and the entity could load it. References are not looked at.
    pub fn admits(&self, record: &Record, entity: Option<usize>) -> bool {
        if self.is_documents {
            let shape = entity.and_then(|own| self.entities[own].document.as_ref());
            let mut document = record.clone();
            document.remove("_id");
            return shape.is_none_or(|(shapes, id)| {
                // A text id is stored as an ObjectId if it spells one, so either may be what the class has.
                let with = |own: Option<Value>| {
                    let members =
                        document.clone().into_iter().chain(own.map(|own| ("_id".into(), own)));
                    shapes.admits(*id, &members.collect())
                };
                with(record.get("_id").cloned()) || with(record.get("_id").map(cell::bare))
            });
        }
        let fits = |(name, value): (&String, &Value)| match value {
            Value::Null => !self.is_required(name, entity),
            Value::String(text) if text.contains('\0') => false,
            _ => self.shape(name, entity).is_some_and(|shape| self.shapes.admits(shape, value)),
        };
        record.iter().all(fits)
            && self.checks.distance(Scene { rows: &[Some(record)], bound: &[] }, true) == 0.0
    }

    /// The key of a row that the app's own counter might run into, or be pushed to its end by.
    pub fn risky_key<'a>(&self, record: &'a Record) -> Option<&'a Value> {
        let column = self.table.serial()?;
        record
            .get(&column.name)
            .filter(|key| !key.as_i64().is_some_and(|own| keys(column).contains(&own)))
    }

    /// Whether two rows cannot both be in the table.
    pub fn clash(&self, one: &Record, other: &Record) -> bool {
        let same = |name: &String| {
            one.get(name).zip(other.get(name)).is_some_and(|(a, b)| cell::same(a, b))
        };
        let mut keys = self.table.unique.iter().chain([&self.table.key]);
        keys.any(|columns| !columns.is_empty() && columns.iter().all(same))
    }
}

impl Entity {
    fn new(table: &Table, mapping: &Mapping, shapes: &mut Shapes) -> Self {
        let rule = |(name, required, own): &(String, bool, Value)| {
            let column = table.column(name)?;
            let is_plain =
                matches!(column.kind, Kind::Integer | Kind::Decimal | Kind::Float | Kind::Text);
            let both = (is_plain && own.is_object())
                .then(|| shapes.compile(&json!({"allOf": [schema(column), own]})));
            // A class may store its field in a way that its schema does not tell.
            let mut rng = Rng::seed_from_u64(0);
            let is_possible = |id: &ShapeId| {
                (0..8)
                    .any(|_| shapes.admits(*id, &shapes.generate(*id, &Style::default(), &mut rng)))
            };
            let both = both.filter(is_possible);
            Some((name.clone(), *required, both.unwrap_or_else(|| shapes.compile(&schema(column)))))
        };
        let document = mapping.document.is_object().then(|| {
            let mut shapes =
                Shapes::new(mapping.document["$defs"].as_object().unwrap_or(&Map::new()));
            let id = shapes.compile(&mapping.document);
            (shapes, id)
        });
        Self { rules: mapping.fields.iter().filter_map(rule).collect(), document }
    }
}

fn highest(column: &Column) -> i64 {
    let bits = column.bits.unwrap_or(32) + u32::from(column.unsigned);
    i64::MAX >> 64_u32.saturating_sub(bits).min(62)
}

fn keys(column: &Column) -> std::ops::Range<i64> {
    let highest = highest(column);
    if highest > KEYS.end { KEYS } else { highest / 2..highest / 4 * 3 + 1 }
}

fn schema(column: &Column) -> Value {
    let longest = column.length.filter(|length| *length > 0).unwrap_or(10_000).min(10_000);
    match column.kind {
        _ if !column.values.is_empty() => json!({"enum": column.values}),
        Kind::Integer => {
            let lowest = if column.unsigned { 0 } else { -highest(column) };
            json!({"type": "integer", "minimum": lowest, "maximum": highest(column)})
        }
        Kind::Decimal | Kind::Float => {
            let digits =
                column.length.filter(|_| column.kind == Kind::Decimal).unwrap_or(15).min(30) as i32;
            let bound =
                10_f64.powi((digits - column.scale.unwrap_or(0).max(0)).clamp(0, 15)) - 0.51;
            json!({"type": "number", "minimum": if column.unsigned { 0.0 } else { -bound }, "maximum": bound})
        }
        Kind::Boolean => json!({"type": "boolean"}),
        Kind::Text => json!({"type": "string", "maxLength": longest}),
        Kind::Uuid => json!({"type": "string", "format": "uuid"}),
        Kind::Date | Kind::Timestamp => {
            json!({"type": "string", "pattern": r"^[12]\d{3}-\d\d-\d\d"})
        }
        Kind::Other => json!({"type": "string"}),
        Kind::Time | Kind::Json | Kind::Binary | Kind::Array => json!({}),
    }
}
