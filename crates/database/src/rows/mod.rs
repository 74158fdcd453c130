//! Rows as genes: made to match a query, and then varied.

mod domain;
mod family;
mod solve;
mod vary;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use shakedown_model::Row;
use shakedown_model::sensed::Wish;
use shakedown_model::statement::Statement;
use shakedown_schema::Rng;

use self::domain::Domain;
use self::solve::{Draft, Solver};
pub use self::vary::Cell;
use crate::pattern::{Condition, Operator, Pattern, Term};
use crate::{Record, Survey, Table, cell};

const ATTEMPTS: usize = 24;
const ROUNDS: usize = 6;

/// Makes and changes rows for the databases of one app.
#[derive(Default)]
pub struct Feeder {
    /// By the number that statements give their database.
    pub surveys: Vec<Arc<Survey>>,
    domains: HashMap<(usize, String), Rc<Domain>>,
}

/// Rows for a query.
#[derive(Debug, Default)]
pub struct Fed {
    /// Parents first.
    pub rows: Vec<Row>,
    /// Where a row cannot hold a value of the request, the request should have the row's.
    pub wishes: Vec<Wish>,
}

/// One database, with the rows that a test has for it.
struct Store<'a> {
    number: usize,
    survey: &'a Survey,
    domains: &'a mut HashMap<(usize, String), Rc<Domain>>,
    rows: &'a [Row],
}

impl Feeder {
    pub fn survey(&self, statement: &Statement) -> Option<&Arc<Survey>> {
        self.surveys.get(statement.database)
    }

    fn store<'a>(&'a mut self, number: usize, rows: &'a [Row]) -> Option<Store<'a>> {
        let survey = self.surveys.get(number).filter(|own| own.is_writable())?;
        Some(Store { number, survey, domains: &mut self.domains, rows })
    }

    /// What to add to `rows` so that the statement matches. `is_sent` knows the values that came with the request.
    pub fn feed(
        &mut self,
        statement: &Statement,
        rows: &[Row],
        is_sent: &dyn Fn(&Value) -> bool,
        rng: &mut Rng,
    ) -> Option<Fed> {
        let mut store = self.store(statement.database, rows)?;
        let (survey, meaning) = (store.survey, store.survey.meaning(statement));
        let patterns = survey.patterns(&meaning, statement);
        (0..ATTEMPTS).find_map(|attempt| {
            let pattern = patterns.choose(rng)?;
            // The later attempts give up the request's values, more and more of them.
            let share = (3.0 * attempt as f64 / ATTEMPTS as f64 - 1.0).max(0.0);
            let mut is_loose =
                |value: &Value| is_sent(&cell::bare(value)) && rng.random::<f64>() < share;
            let condition = loosened(&pattern.condition, &statement.values, &mut is_loose);
            store.solve(pattern, condition, statement, is_sent, rng)
        })
    }
}

/// The condition without the tests of some constants.
fn loosened(
    condition: &Condition,
    bound: &[Value],
    is_loose: &mut dyn FnMut(&Value) -> bool,
) -> Condition {
    let constant = |term: &Term| match term {
        Term::Literal(value) => Some(value.clone()),
        _ => term.value(crate::pattern::Scene { rows: &[], bound }),
    };
    match condition {
        Condition::All(parts) => {
            Condition::All(parts.iter().map(|own| loosened(own, bound, is_loose)).collect())
        }
        Condition::Any(parts) => {
            Condition::Any(parts.iter().map(|own| loosened(own, bound, is_loose)).collect())
        }
        Condition::Compare(one, _, other) | Condition::Like(one, other, ..) => {
            let (stored, value) = if one.is_constant() { (other, one) } else { (one, other) };
            match constant(value).filter(|own| is_loose(own)) {
                Some(_) => Condition::Compare(
                    stored.clone(),
                    Operator::Equal,
                    Term::Literal(json!({"unknown": true})),
                ),
                None => condition.clone(),
            }
        }
        other => other.clone(),
    }
}

impl Store<'_> {
    fn domain(&mut self, table: &Arc<Table>) -> Rc<Domain> {
        let new = || Domain::new(&self.survey.catalog, table.clone()).into();
        self.domains.entry((self.number, table.id.clone())).or_insert_with(new).clone()
    }

    fn draft(&mut self, table: &Arc<Table>, mapped: Option<&str>, rng: &mut Rng) -> Draft {
        let named = table.mappings.iter().position(|own| Some(own.entity.as_str()) == mapped);
        let any = (!table.mappings.is_empty()).then(|| rng.random_range(0..table.mappings.len()));
        Draft::new(self.domain(table), named.or(any), rng)
    }

    fn is_in(&self, row: &Row, table: &Table) -> bool {
        row.database == self.survey.database.name
            && (&row.schema, &row.table) == (&table.schema, &table.name)
    }

    /// The rows that are known to be in a table when the test begins.
    fn existing(&self, table: &Table) -> Vec<Record> {
        let own =
            self.rows.iter().filter(|row| self.is_in(row, table)).map(|row| row.values.clone());
        own.chain(self.survey.sample(table).iter().cloned()).collect()
    }

    fn row(&self, draft: Draft) -> Row {
        let (database, table) = (&self.survey.database, &draft.domain.table);
        Row {
            engine: database.engine,
            database: database.name.clone(),
            memory: database.memory,
            schema: table.schema.clone(),
            table: table.name.clone(),
            key: table.key.clone(),
            overriding: table.needs_overriding(),
            values: draft.record,
            breaks: None,
        }
    }

    fn solve(
        &mut self,
        pattern: &Pattern,
        condition: Condition,
        statement: &Statement,
        is_sent: &dyn Fn(&Value) -> bool,
        rng: &mut Rng,
    ) -> Option<Fed> {
        let (mut all, mut absent) = (vec![condition], Vec::new());
        for (aliases, on) in &pattern.outer {
            if rng.random_bool(0.35) && !absent.iter().any(|own| on.needs(own)) {
                all.push(on.clone());
            } else {
                absent.push(aliases.clone());
            }
        }
        let (condition, mut drafts, mut aliases) = (Condition::All(all), Vec::new(), Vec::new());
        for (alias, table) in pattern.tables.iter().enumerate() {
            let is_there = !absent.iter().any(|own| own.contains(&alias));
            aliases.push(is_there.then_some(drafts.len()));
            drafts.extend(is_there.then(|| self.draft(table, statement.mapped.as_deref(), rng)));
        }
        let bound = &statement.values;
        for _ in 0..ROUNDS {
            Solver { drafts: &mut drafts, aliases: &aliases, bound, is_check: false, rng }
                .satisfy(&condition);
            drafts.iter_mut().for_each(|draft| draft.pass_checks(rng));
            self.unite(&mut drafts, &mut aliases);
        }
        let solver = Solver { drafts: &mut drafts, aliases: &aliases, bound, is_check: false, rng };
        let mut wishes = Vec::new();
        solver.look(|scene| pattern.condition.wishes(scene, &mut wishes));
        let is_solved = solver.holds(&condition);
        let used =
            drafts.into_iter().enumerate().filter(|(index, _)| aliases.contains(&Some(*index)));
        let drafts = Vec::from_iter(used.map(|(_, draft)| draft));
        // Only a key that the app's own code asks for is worth the risk.
        let is_risky = |own: &Draft| {
            let key = own.domain.risky_key(&own.record).filter(|key| !own.is_old && !key.is_null());
            key.is_some_and(|key| is_sent(key) || !own.is_pinned(&own.domain.table.key))
        };
        if !is_solved || drafts.iter().any(is_risky) {
            return None;
        }
        let rows =
            Vec::from_iter(self.with_parents(drafts, rng)?.into_iter().map(|own| self.row(own)));
        (!rows.is_empty() || !wishes.is_empty()).then_some(Fed { rows, wishes })
    }

    /// A draft with the key of another row is that row.
    fn unite(&self, drafts: &mut [Draft], aliases: &mut [Option<usize>]) {
        for index in 0..drafts.len() {
            let (earlier, [draft, ..]) = drafts.split_at_mut(index) else { continue };
            let domain = draft.domain.clone();
            let fixed = Record::from_iter(
                draft
                    .record
                    .clone()
                    .into_iter()
                    .filter(|own| draft.is_pinned(std::slice::from_ref(&own.0))),
            );
            let is_twin = |own: &Draft| {
                own.domain.table.id == domain.table.id && domain.clash(&own.record, &draft.record)
            };
            if let Some(twin) = earlier.iter().position(is_twin) {
                aliases
                    .iter_mut()
                    .filter(|own| **own == Some(index))
                    .for_each(|own| *own = Some(twin));
            } else if !draft.is_old
                && !fixed.is_empty()
                && let Some(old) =
                    self.existing(&domain.table).into_iter().find(|own| domain.clash(own, &fixed))
            {
                (draft.record, draft.is_old) = (old, true);
            }
        }
    }
}
