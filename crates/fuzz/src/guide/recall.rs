//! A call that names rows which the app came with. They are often related in ways that no short test would build, and
//! the rest of the search writes only to what it has made.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use shakedown_database::Survey;
use shakedown_model::Heuristic;
use shakedown_model::access::is_secret_name;
use shakedown_runner::Hazard;
use shakedown_schema::Rng;

use super::gene::Gene;
use super::observe::Seen;
use super::{Aim, Guide, aimed};
use crate::build::{Builder, Fill};
use crate::chance::Chance;
use crate::genome::{Call, Test, Who};
use crate::names::noun;

const VALUES_PER_COLUMN: usize = 50;
/// The most of the guide's turns. Such a test has one call or two, so its share of the requests is far smaller.
const SHARE: f64 = 0.3;
const ATTEMPTS: usize = 8;
const MOST_TESTS: usize = 20_000;

struct Column {
    /// Its own name's, after those of its table.
    words: Vec<String>,
    values: Vec<Value>,
}

/// The values of the first rows, by the last word of their column's name.
#[derive(Default)]
pub struct Stock {
    columns: HashMap<String, Vec<Column>>,
    /// How many databases it has taken in.
    known: usize,
    preludes: Vec<Call>,
    sent: HashSet<u64>,
    /// How many turns in a row have found nothing new to send.
    dry: u32,
}

impl Stock {
    fn add(&mut self, survey: &Survey) {
        for table in &survey.catalog.tables {
            let rows = survey.sample(table);
            let names = rows.first().into_iter().flat_map(|row| row.keys());
            for name in names.filter(|name| !is_secret_name(name)) {
                let cells = rows.iter().filter_map(|row| row.get(name)).filter(|own| {
                    own.is_number() || own.as_str().is_some_and(|text| text.len() <= 100)
                });
                let values = Vec::from_iter(cells.take(VALUES_PER_COLUMN).cloned());
                let words = [noun(&table.name), noun(name)].concat();
                if let Some(last) = words.last().filter(|_| !values.is_empty()) {
                    self.columns.entry(last.clone()).or_default().push(Column { words, values });
                }
            }
        }
        (self.known, self.dry) = (self.known + 1, 0);
    }

    /// Of the guide's turns. It dwindles while they bring nothing.
    fn share(&self) -> f64 {
        let is_spent = self.columns.is_empty() || self.sent.len() >= MOST_TESTS;
        if is_spent { 0.0 } else { SHARE / (1.0 + f64::from(self.dry) / 10.0) }
    }

    /// A value from a column that has every word of the field's name. Its other words had best be in the `route`.
    fn draw(&self, field: &str, route: &[String], rng: &mut Rng) -> Option<Value> {
        let wanted = noun(field);
        let fitting = self.columns.get(wanted.last()?)?.iter();
        let fitting = fitting.filter(|own| wanted.iter().all(|word| own.words.contains(word)));
        let column = rng.weighted(fitting.map(|own| {
            let others = own.words.iter().filter(|word| !wanted.contains(word));
            (own, others.map(|word| if route.contains(word) { 0.2 } else { 0.02 }).product())
        }))?;
        rng.pick(&column.values).cloned()
    }

    fn test(&mut self, builder: &mut Builder<'_>, op: usize) -> Option<Test> {
        let surface = builder.surface;
        let (who, fill) = (builder.choose_user(op), Fill::random(&mut builder.rng));
        let (mut call, route) = (builder.new_call(op, who, fill), &surface.ops[op].route);
        let (words, mut named) = (noun(route), Vec::new());
        for place in surface.places(&call).into_iter().filter(|own| own.present) {
            let value = self.draw(&place.name, &words, &mut builder.rng);
            let value = value.filter(|own| surface.shapes.admits(place.shape, own));
            named.extend(value.filter(|own| Gene::at(place.spot).set(&mut call, own.clone())));
        }
        call.borrowed = true;
        let nearness = |other: &Call| {
            let theirs = surface.ops[other.op].route.split('/');
            4_f64.powi(route.split('/').zip(theirs).take_while(|(a, b)| a == b).count() as i32)
        };
        let prelude = builder.rng.weighted(self.preludes.iter().map(nearness).enumerate());
        let prelude = prelude.filter(|_| builder.rng.chance(0.5));
        let key = xxhash_rust::xxh3::xxh3_64(format!("{op} {prelude:?} {named:?}").as_bytes());
        let before = prelude.map(|index| self.preludes[index].clone());
        let calls = before.into_iter().chain([aimed(call, Aim::default())]).collect();
        (!named.is_empty() && self.sent.insert(key)).then(|| Test { calls, ..Test::default() })
    }
}

impl Guide {
    /// A test that has not been sent yet. None unless every database is reset after it.
    pub(super) fn recalled(&mut self, builder: &mut Builder<'_>) -> Option<Test> {
        let (surface, surveys) = (builder.surface, &self.queries.feeder.surveys);
        let is_undone = !surveys.is_empty() && surveys.iter().all(|own| own.is_writable());
        if !is_undone || !self.uses(Heuristic::QUERIES) {
            return None;
        }
        surveys.iter().skip(self.stock.known).for_each(|survey| self.stock.add(survey));
        if !builder.rng.chance(self.stock.share()) {
            return None;
        }
        // The more names a path has, the less often the rest of the search gets them all right.
        let harmless = surface.tested().filter(|op| surface.ops[*op].hazard == Hazard::None);
        let weight = |op: usize| (1 + surface.ops[op].variables.len()).pow(2) as f64;
        let ops = Vec::from_iter(harmless.map(|op| (op, weight(op))));
        let test = (0..ATTEMPTS).find_map(|_| {
            let op = builder.rng.weighted(ops.iter().copied())?;
            self.stock.test(builder, op)
        });
        self.stock.dry = if test.is_some() { 0 } else { self.stock.dry.saturating_add(1) };
        test
    }

    /// Keeps a write that reached new code with no set-up. What it leaves behind may matter to its neighbours.
    pub(super) fn note_prelude(&mut self, seen: &Seen<'_>) {
        let (surface, call) = (seen.surface, seen.call());
        let is_alone =
            seen.test.rows.is_empty() && call.ties.iter().all(|tie| tie.origin.call().is_none());
        let is_write = !surface.is_safe(call.op) && surface.ops[call.op].hazard == Hazard::None;
        if is_alone && is_write && call.borrowed && call.who != Who::Guest {
            self.stock.preludes.push(Call { aim: None, ..call.clone() });
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use serde_json::json;
    use shakedown_database::Catalog;
    use shakedown_model::Target;
    use shakedown_model::row::Engine;

    use super::*;
    use crate::surface::Surface;

    #[test]
    fn each_row_is_named_once_alone_and_once_after_each_prelude() {
        let name = json!({"in": "query", "name": "name", "required": true, "schema": {}});
        let paths = json!({"/pets": {"get": {"parameters": [name]}, "post": {}}});
        let text = json!({"openapi": "3.0.3", "paths": paths}).to_string();
        let loaded = shakedown_openapi::load("api.json", &mut |_| Ok(text.clone().into_bytes()));
        let surface = Surface::new(loaded.unwrap().api.into(), &Target::default());
        let builder = &mut Builder::new(&surface, Rng::seed_from_u64(1));
        let column = Column { words: noun("name"), values: vec![json!("Rex"), json!("Tom")] };
        let mut stock = Stock {
            columns: [("name".to_owned(), vec![column])].into(),
            preludes: vec![Call::new(1, Who::Anonymous, vec![], None)],
            ..Stock::default()
        };
        let describe = |call: &Call| json!([call.op, call.params]).to_string();
        let tests = (0..100).filter_map(|_| stock.test(builder, 0));
        let mut sent =
            Vec::from_iter(tests.map(|own| String::from_iter(own.calls.iter().map(describe))));
        sent.sort();
        let expected =
            [r#"[0,["Rex"]]"#, r#"[0,["Tom"]]"#, r#"[1,[]][0,["Rex"]]"#, r#"[1,[]][0,["Tom"]]"#];
        assert_eq!(sent, expected);
    }

    #[test]
    fn a_field_gets_values_of_the_column_that_it_names_and_never_a_secret() {
        let rows =
            json!({"PETS": [{"NAME": "Rex"}], "pet_owner": [{"name": "Ada", "password": "x"}]});
        let schema = json!({"tables": [{"name": "PETS"}, {"name": "pet_owner"}]});
        let catalog = Catalog::read(Engine::Postgresql, schema, true).unwrap();
        let survey = Survey::new(Default::default(), catalog);
        for table in &survey.catalog.tables {
            survey.set_sample(table, serde_json::from_value(rows[&table.name].clone()).unwrap());
        }
        let (mut stock, rng) = (Stock::default(), &mut Rng::seed_from_u64(1));
        assert_eq!(stock.share(), 0.0);
        stock.add(&survey);
        assert_eq!(stock.share(), SHARE);
        let mut count = |field, route, value: &str| {
            (0..100).filter(|_| stock.draw(field, &noun(route), rng) == Some(value.into())).count()
        };
        assert_eq!(count("ownerName", "/pets", "Ada"), 100);
        assert!(count("petName", "/visits", "Rex") > 90 && count("name", "/pets/{}", "Rex") > 90);
        assert_eq!(count("password", "/owners", "x") + count("vetName", "/pets", "Rex"), 0);
    }
}
