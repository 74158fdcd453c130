//! Queries that found nothing. The request moves towards the rows that there are, another operation writes one, or
//! one is inserted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value, json};
use shakedown_database::{Cell, Feeder, Survey};
use shakedown_model::sensed::{Hint, Sensed, Wish};
use shakedown_model::statement::Statement;
use shakedown_model::{Heuristic, Row, Trace, pointer};
use shakedown_schema::Rng;

use super::goals::Key;
use super::observe::Seen;
use super::{Aim, Guide, MOST_QUEUED, aimed, copy, mirror};
use crate::build::{Builder, LONGEST};
use crate::chance::Chance;
use crate::genome::Test;

const MOST_KNOWN: usize = 50_000;
const MOST_ROWS: usize = 24;
/// Rows that answer one query lead to the next, so many times over.
const LONGEST_CHAIN: usize = 6;
const FED_PER_CALL: usize = 3;
const MOST_CELLS: usize = 4;
const FIRST_STRAINS: usize = 16;
const LATER_STRAINS: usize = 4;

#[derive(Default)]
pub struct Queries {
    pub feeder: Feeder,
    known: HashMap<u64, Query>,
    /// By table, the operations that have written it.
    writers: HashMap<String, IndexSet<usize>>,
}

#[derive(Default)]
struct Query {
    misses: u32,
    has_matched: bool,
    /// It has matched rows that were made for it.
    was_fed: bool,
}

/// What a test has sent so far.
struct Sent(HashSet<String>);

impl Sent {
    fn of(seen: &Seen<'_>) -> Self {
        let requests = seen.trace.steps[..=seen.index].iter().flat_map(|step| &step.request);
        let values =
            requests.flat_map(|sent| sent.slots().into_iter().filter_map(|slot| sent.get(&slot)));
        Self(values.map(|value| Self::spell(&value)).collect())
    }

    fn spell(value: &Value) -> String {
        pointer::plain(value).trim_matches(['%', ' ']).to_lowercase()
    }

    fn has(&self, value: &Value) -> bool {
        self.0.contains(&Self::spell(value))
    }
}

impl Guide {
    pub fn meet(&mut self, surveys: Vec<Arc<Survey>>) {
        self.queries.feeder.surveys = surveys;
    }

    /// Drops the rows in tables that the test never read.
    pub(super) fn prune(&mut self, test: &mut Test, trace: &Trace) {
        let (feeder, mut read) = (&mut self.queries.feeder, HashSet::new());
        for statement in
            trace.steps.iter().flat_map(|own| &own.sensed).flat_map(|own| &own.statements)
        {
            let Some(survey) = feeder.survey(statement) else { return };
            let meaning = survey.meaning(statement);
            // A write may need a parent, or collide with a row.
            if !meaning.is_parsed || !meaning.effect.tables.is_empty() {
                return;
            }
            read.extend(
                survey.reads(&meaning, statement).into_iter().map(|table| table.id.clone()),
            );
        }
        test.rows = feeder.needed(&test.rows, |table| read.contains(&table.id));
    }

    pub(super) fn note_statements(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        sensed: &Sensed,
    ) {
        let (call, mut done, mut fed) = (seen.call(), Vec::new(), 0);
        let chain = call.aim.as_ref().map_or(&[][..], |aim| &aim.fed);
        for statement in &sensed.statements {
            let Some(survey) = self.queries.feeder.survey(statement).cloned() else { continue };
            let meaning = survey.meaning(statement);
            let identity = meaning.identity(&seen.surface.ops[call.op].name, statement);
            if seen.trace.steps[seen.index].succeeded() && seen.surface.method(call.op) != "DELETE"
            {
                for (table, _) in meaning.effect.tables.iter().take(8) {
                    self.queries.writers.entry(table.id.clone()).or_default().insert(call.op);
                }
            }
            if self.queries.known.len() >= MOST_KNOWN || done.contains(&identity) {
                continue;
            }
            let query = self.queries.known.entry(identity).or_default();
            if meaning.has_matched(statement) {
                query.has_matched = true;
                self.goals.close(Key::Query(identity));
                if chain.last() == Some(&identity) {
                    let is_first = !std::mem::replace(&mut query.was_fed, true);
                    if is_first || builder.rng.chance(0.1 * (1.0 - builder.focus)) {
                        let count = if is_first { FIRST_STRAINS } else { LATER_STRAINS };
                        self.strain(seen, count, &mut builder.rng);
                    }
                }
            }
            if !meaning.may_have_missed(statement) {
                continue;
            }
            done.push(identity);
            let query = self.queries.known.entry(identity).or_default();
            query.misses += 1;
            let (is_open, is_due) = (!query.has_matched, query.misses.is_power_of_two());
            if is_open && self.uses(Heuristic::QUERIES) {
                self.approach(builder, seen, statement, identity);
                if is_due {
                    let tables = survey.reads(&meaning, statement);
                    let writers =
                        tables.iter().filter_map(|table| self.queries.writers.get(&table.id));
                    let writers = Vec::from_iter(writers.flatten().copied());
                    self.after_writer(builder, seen, &writers, identity);
                }
            }
            let chance = if chain.is_empty() { 0.01 } else { 0.5 };
            let is_hungry = is_due || !sensed.fresh.is_empty() || builder.rng.chance(chance);
            if is_hungry
                && fed < FED_PER_CALL
                && chain.len() < LONGEST_CHAIN
                && !chain.contains(&identity)
            {
                fed += usize::from(
                    self.feed(builder, seen, statement, [chain, &[identity]].concat()).is_some(),
                );
            }
        }
    }

    /// Makes the query a goal, if a value of the request stands between it and a row.
    fn approach(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        statement: &Statement,
        identity: u64,
    ) {
        let Some(miss) = statement.miss.as_ref().filter(|miss| !miss.wishes.is_empty()) else {
            return;
        };
        for Wish { had, wanted } in &miss.wishes {
            let schema = Some(json!({"enum": [wanted]}));
            self.taint.learn(&Hint { value: pointer::plain(had), schema, ..Hint::default() });
        }
        let sent = Sent::of(seen);
        let own = Vec::from_iter(miss.wishes.iter().filter(|wish| sent.has(&wish.had)));
        let wish = builder.rng.pick(&own).copied().or(builder.rng.pick(&miss.wishes));
        self.offer(builder, seen, Key::Query(identity), miss.score, wish);
    }

    /// Tries the call after one of the operations that write the query's tables.
    fn after_writer(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        writers: &[usize],
        identity: u64,
    ) {
        let Some(&writer) = builder.rng.pick(writers) else { return };
        let mut test = Test::clone(&seen.individual());
        if let Some(last) = test.calls.pop().filter(|_| test.calls.len() < LONGEST) {
            let who = builder.user_for(writer, last.who);
            builder.push_likely(&mut test, writer, who, true);
            test.calls.push(last);
            self.queue_whole(test, Aim { goal: Some(Key::Query(identity)), ..Aim::default() });
        }
    }

    /// Queues the test with rows that the statement would find.
    fn feed(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        statement: &Statement,
        fed: Vec<u64>,
    ) -> Option<()> {
        let is_writable = self.queries.feeder.survey(statement)?.is_writable();
        if !self.uses(Heuristic::INSERTS) || !is_writable || seen.test.rows.len() >= MOST_ROWS {
            return None;
        }
        let sent = Sent::of(seen);
        let food = self.queries.feeder.feed(
            statement,
            &seen.test.rows,
            &|own| sent.has(own),
            &mut builder.rng,
        )?;
        let mut test = Test::clone(&seen.individual());
        test.rows.extend(food.rows);
        // The rows hold what was sent this time.
        mirror::freeze(seen.surface, &mut test);
        if !food.wishes.is_empty() {
            // An id that came from an earlier answer must give way to the row's too.
            let (last, ran) =
                (test.calls.last_mut()?, seen.trace.steps[seen.index].request.as_ref()?);
            for tie in last.ties.clone() {
                let had = tie
                    .spot
                    .slot(seen.surface, last.op, last.media())
                    .and_then(|slot| ran.get(&slot));
                let wish = food.wishes.iter().find(|wish| {
                    had.as_ref().is_some_and(|had| Sent::spell(had) == Sent::spell(&wish.had))
                });
                if let Some(wish) = wish {
                    last.set(&tie.spot, wish.had.clone());
                }
            }
        }
        for wish in &food.wishes {
            let variants =
                copy::variants(seen.surface, &mut self.schemas, &test, wish, &mut builder.rng);
            variants.into_iter().take(1).for_each(|(index, call)| test.calls[index] = call);
        }
        self.queue_whole(test, Aim { fed, ..Aim::default() });
        Some(())
    }

    /// Queues the test with so many edge values in its rows, and as many that the app's entities do not allow.
    fn strain(&mut self, seen: &Seen<'_>, count: usize, rng: &mut Rng) {
        for rows in self.queries.feeder.edges(&seen.test.rows, count, rng) {
            self.queue_whole(Test { rows, ..Test::clone(&seen.individual()) }, Aim::default());
        }
        for _ in 0..count {
            let Some(rows) = self.queries.feeder.spoil(&seen.test.rows, rng) else { return };
            self.queue_whole(Test { rows, ..Test::clone(&seen.individual()) }, Aim::default());
        }
    }

    /// Where a compared value is seen to come from one of the test's rows, the other side is written there.
    pub(super) fn copy_into_rows(&mut self, test: &Test, wish: &Wish, aim: &Aim, rng: &mut Rng) {
        let sides = copy::sides(&mut self.schemas, wish, rng);
        let mut found: Vec<(f64, Cell, Value)> = Vec::new();
        for cell in Cell::all(&test.rows) {
            let new = sides.iter().flat_map(|(from, to)| copy::rewrites(&cell.value, from, to));
            found.extend(
                new.map(|(doubt, new)| (doubt + rng.below(100) as f64 / 100.0, cell.clone(), new)),
            );
        }
        found.sort_by(|one, other| one.0.total_cmp(&other.0));
        let feeder = &mut self.queries.feeder;
        let changed = found
            .into_iter()
            .take(4 * MOST_CELLS)
            .filter_map(|(_, cell, new)| feeder.with(&test.rows, &cell, new, rng));
        for rows in Vec::<Vec<Row>>::from_iter(changed.take(MOST_CELLS)) {
            self.queue_whole(Test { rows, ..test.clone() }, aim.clone());
        }
    }

    fn queue_whole(&mut self, mut test: Test, aim: Aim) {
        if let Some(last) = test.calls.pop().filter(|_| self.ready.len() < MOST_QUEUED) {
            test.calls.push(aimed(last, aim));
            self.ready.push_back(test);
        }
    }
}
