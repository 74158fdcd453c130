//! Which statements the app has run, and how near those that found nothing came to a row.

use std::collections::HashMap;
use std::sync::Arc;

use shakedown_database::restore::Line;
use shakedown_database::{Command, Meaning, SAMPLE};
use shakedown_model::database::Usage;
use shakedown_model::statement::{Miss, Statement};

use super::keeper::Keeper;
use super::line::Lent;

const MOST_KNOWN: usize = 50_000;
/// An operation's query is measured so many times, and from then on once in as many.
const MEASURED: u32 = 32;

#[derive(Default)]
pub struct Queries {
    /// By [`Meaning::key`]: whether it was parsed, and whether it has found rows, if it is known to look for any.
    statements: HashMap<u64, (bool, Option<bool>)>,
    /// By [`Meaning::identity`]: how often it has missed; none once it has matched.
    misses: HashMap<u64, Option<u32>>,
}

impl Queries {
    /// Whether the statement's distance is worth measuring, given that the search `wants` it.
    pub fn note(
        &mut self,
        meaning: &Meaning,
        statement: &Statement,
        operation: &str,
        wants: bool,
    ) -> bool {
        if self.statements.len().max(self.misses.len()) >= MOST_KNOWN {
            return false;
        }
        let has_matched = meaning.has_matched(statement);
        let (_, found) = self
            .statements
            .entry(meaning.key)
            .or_insert((meaning.is_parsed || statement.failed, None));
        *found = (*found).max((has_matched || statement.rows == Some(0)).then_some(has_matched));
        let misses = self.misses.entry(meaning.identity(operation, statement)).or_insert(Some(0));
        misses.take_if(|_| has_matched);
        misses.as_mut().filter(|_| meaning.may_have_missed(statement)).is_some_and(|count| {
            *count = count.wrapping_add(1);
            wants || *count <= MEASURED || count.is_multiple_of(MEASURED)
        })
    }

    pub fn count(&self, usage: Usage) -> Usage {
        let all = || self.statements.values();
        Usage {
            statements: all().count(),
            unparsed: all().filter(|(is_parsed, _)| !is_parsed).count(),
            unmatched: all().filter(|(_, found)| *found == Some(false)).count(),
            ..usage
        }
    }
}

impl Keeper {
    /// Only the tables that have been written are read again.
    pub async fn measure(
        &self,
        meaning: &Meaning,
        statement: &Statement,
        line: &mut Lent<'_>,
    ) -> Option<Miss> {
        let (survey, engine) = (&self.survey, self.survey.database.engine);
        let (written, same): (Vec<_>, Vec<_>) =
            survey.reads(meaning, statement).into_iter().partition(|table| self.dirt.has(table));
        let mut rows =
            HashMap::from_iter(same.iter().map(|table| (table.id.clone(), survey.sample(table))));
        let commands =
            Vec::from_iter(written.iter().map(|table| Command::read(engine, table, Some(SAMPLE))));
        for (table, reply) in written.iter().zip(line.run(&commands).await.ok()?) {
            rows.insert(table.id.clone(), Arc::from(reply.records()));
        }
        Some(survey.miss(meaning, statement, &rows))
    }
}
