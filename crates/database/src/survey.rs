//! One database as the runner and the search share it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shakedown_model::database::Database;
use shakedown_model::row::Engine;
use shakedown_model::statement::{Miss, Statement, pieces};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::pattern::Pattern;
use crate::{Catalog, Effect, Record, Table, distance, mongo, sql};

/// So many rows of a table are compared with queries, and serve as parents.
pub const SAMPLE: usize = 200;
const MOST_MEANINGS: usize = 5000;

pub struct Survey {
    pub database: Database,
    pub catalog: Catalog,
    /// Rows may be inserted, and tables reset.
    is_writable: AtomicBool,
    /// By table: the first rows of the state that resets lead to.
    samples: Mutex<HashMap<String, Arc<[Record]>>>,
    meanings: Mutex<HashMap<Arc<str>, Arc<Meaning>>>,
}

/// What a statement's text says.
#[derive(Debug, Default)]
pub struct Meaning {
    /// The same for statements that differ only in their literals.
    pub key: u64,
    pub effect: Effect,
    pub is_parsed: bool,
    is_aggregate: bool,
    patterns: Vec<Pattern>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Survey {
    pub fn new(database: Database, catalog: Catalog) -> Self {
        let (is_writable, samples, meanings) = Default::default();
        Self { database, catalog, is_writable, samples, meanings }
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Relaxed)
    }

    pub fn set_writable(&self, is_writable: bool) {
        self.is_writable.store(is_writable, Relaxed);
    }

    pub fn sample(&self, table: &Table) -> Arc<[Record]> {
        lock(&self.samples).get(&table.id).cloned().unwrap_or_default()
    }

    pub fn set_sample(&self, table: &Table, rows: Vec<Record>) {
        lock(&self.samples).insert(table.id.clone(), rows.into());
    }

    pub fn meaning(&self, statement: &Statement) -> Arc<Meaning> {
        let mut known = lock(&self.meanings);
        if let Some(meaning) = known.get(&statement.text) {
            return meaning.clone();
        }
        if known.len() >= MOST_MEANINGS {
            known.clear();
        }
        known.entry(statement.text.clone()).or_insert(self.read(&statement.text).into()).clone()
    }

    fn read(&self, text: &str) -> Meaning {
        let (engine, effect) = (self.catalog.engine, Effect::of(&self.catalog, text));
        let code = pieces(text, engine)
            .into_iter()
            .filter(|(is_code, piece)| *is_code || !piece.starts_with('\''));
        let parts = code.flat_map(|(_, piece)| piece.split(|own: char| own.is_ascii_digit()));
        let key = parts
            .filter(|part| !part.is_empty())
            .fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash));
        let start = text.trim_start().get(..4).unwrap_or_default().to_lowercase();
        if engine == Engine::Mongodb
            || ["inse", "call", "merg", "set ", "{cal", "{?=c"].contains(&start.as_str())
        {
            return Meaning {
                key,
                effect,
                is_parsed: true,
                is_aggregate: start == "coun",
                patterns: Vec::new(),
            };
        }
        let lowered = sql::lower(&self.catalog, text);
        let is_parsed = lowered.is_some();
        let sql::Lowered { patterns, is_aggregate } = lowered.unwrap_or_default();
        Meaning { key, effect, is_parsed, is_aggregate, patterns }
    }

    pub(crate) fn patterns<'a>(
        &self,
        meaning: &'a Meaning,
        statement: &Statement,
    ) -> Cow<'a, [Pattern]> {
        match statement.values.first().filter(|_| self.catalog.engine == Engine::Mongodb) {
            Some(command) => {
                Vec::from_iter(mongo::pattern(&self.catalog, &statement.text, command)).into()
            }
            None => meaning.patterns.as_slice().into(),
        }
    }

    /// The tables in which a statement looks for rows.
    pub fn reads(&self, meaning: &Meaning, statement: &Statement) -> Vec<Arc<Table>> {
        let mut tables = Vec::from_iter(
            self.patterns(meaning, statement).iter().flat_map(|own| own.tables.clone()),
        );
        tables.sort_by(|one, other| one.id.cmp(&other.id));
        tables.dedup_by(|one, other| one.id == other.id);
        tables
    }

    /// How near a statement came to the rows of the tables that it [reads](Self::reads), given by their ids.
    pub fn miss(
        &self,
        meaning: &Meaning,
        statement: &Statement,
        rows: &HashMap<String, Arc<[Record]>>,
    ) -> Miss {
        let rows_of = |_, table: &Table| rows.get(&table.id).map_or(&[][..], |own| own);
        let patterns = self.patterns(meaning, statement);
        let each =
            patterns.iter().filter_map(|own| distance::nearest(own, &statement.values, &rows_of));
        each.max_by(|one, other| one.score.total_cmp(&other.score)).unwrap_or_default()
    }
}

impl Meaning {
    /// Tells one query of an operation from its others. For MongoDB, the text alone would not.
    pub fn identity(&self, operation: &str, statement: &Statement) -> u64 {
        let line = statement.location.as_ref().map_or(0, |own| own.line);
        xxh3_64_with_seed(operation.as_bytes(), self.key.wrapping_add(line.into()))
    }

    /// Whether the statement is known to have found a row.
    pub fn has_matched(&self, statement: &Statement) -> bool {
        statement.rows.is_some_and(|rows| rows > 0) && !self.is_aggregate
    }

    /// Whether the statement may have found nothing. A count does not show that.
    pub fn may_have_missed(&self, statement: &Statement) -> bool {
        !statement.failed && (statement.rows == Some(0) || self.is_aggregate)
    }
}
