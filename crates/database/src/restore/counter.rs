//! Sequences, and the counters behind identity columns.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shakedown_model::row::Engine;

use crate::{Catalog, Command, Reply, cell};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counter {
    pub schema: Option<String>,
    /// Of the sequence, or of the column's table.
    pub name: String,
    pub column: Option<String>,
    pub next: i64,
    /// On PostgreSQL: `next` has been handed out already.
    pub is_called: bool,
    pub step: i64,
}

/// Each gives rows of a schema, a name, a column, the next value, whether that was called, and the step.
pub fn queries(catalog: &Catalog) -> Vec<Command> {
    let engine = catalog.engine;
    let of_sequences = |rest: &'static str| {
        catalog.sequences.iter().map(move |own| {
            let name = engine.qualify(own.schema.as_deref(), &own.name);
            let mut set = vec![own.schema.clone().into(), own.name.clone().into()];
            set.extend((engine == Engine::Postgresql).then(|| name.clone().into()));
            Command { sets: vec![set], ..Command::sql(format!("SELECT {rest} FROM {name}")) }
        })
    };
    match engine {
        Engine::Postgresql => of_sequences(
            "?::text, ?::text, NULL, last_value, is_called, (SELECT seqincrement FROM pg_sequence WHERE seqrelid = ?::regclass)",
        )
        .collect(),
        Engine::Mysql => {
            let columns = "SELECT NULL, table_name, '', auto_increment, 0, 1 FROM information_schema.tables \
                WHERE table_schema = DATABASE() AND auto_increment IS NOT NULL ORDER BY table_name";
            let own = [Command::optional("SET information_schema_stats_expiry = 0"), Command::sql(columns)];
            own.into_iter().chain(of_sequences("?, ?, NULL, next_not_cached_value, 0, increment")).collect()
        }
        // The first two are for H2 2, and the last for H2 1.4.
        Engine::H2 => [
            "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, IDENTITY_BASE, FALSE, 1 FROM INFORMATION_SCHEMA.COLUMNS WHERE IS_IDENTITY = 'YES'",
            "SELECT SEQUENCE_SCHEMA, SEQUENCE_NAME, NULL, BASE_VALUE, FALSE, INCREMENT FROM INFORMATION_SCHEMA.SEQUENCES",
            "SELECT S.SEQUENCE_SCHEMA, COALESCE(C.TABLE_NAME, S.SEQUENCE_NAME), C.COLUMN_NAME, S.CURRENT_VALUE + S.INCREMENT, FALSE, \
             S.INCREMENT FROM INFORMATION_SCHEMA.SEQUENCES S LEFT JOIN INFORMATION_SCHEMA.COLUMNS C \
             ON S.IS_GENERATED AND C.SEQUENCE_NAME = S.SEQUENCE_NAME",
        ]
        .map(Command::optional)
        .into(),
        Engine::Mongodb | Engine::Other => Vec::new(),
    }
}

pub fn read(replies: &[Reply]) -> Vec<Counter> {
    let counter = |row: Value| {
        let text = |index: usize| row[index].as_str().map(str::to_owned);
        let whole =
            |index: usize| row[index].as_i64().or_else(|| row[index].as_str()?.parse().ok());
        let is_called = cell::number(&row[4]) == Some(1.0);
        Some(Counter {
            schema: text(0),
            name: text(1)?,
            column: text(2),
            next: whole(3)?,
            is_called,
            step: whole(5)?,
        })
    };
    replies.iter().flat_map(Reply::values).filter_map(counter).collect()
}

pub fn restore(engine: Engine, counters: &[&Counter]) -> Vec<Command> {
    let name = |own: &Counter| engine.qualify(own.schema.as_deref(), &own.name);
    if engine == Engine::Postgresql {
        let together = |some: &[&Counter]| {
            let rows = vec!["(?::regclass, ?::bigint, ?::boolean)"; some.len()].join(", ");
            let set = some
                .iter()
                .flat_map(|own| [name(own).into(), own.next.into(), own.is_called.into()]);
            let text = format!("SELECT count(setval(n, v, c)) FROM (VALUES {rows}) t (n, v, c)");
            Command { sets: vec![set.collect()], ..Command::optional(text) }
        };
        return counters.chunks(1000).map(together).collect();
    }
    let alter = |own: &&Counter| {
        let (name, next) = (name(own), own.next);
        Command::optional(match &own.column {
            None => format!("ALTER SEQUENCE {name} RESTART WITH {next}"),
            Some(_) if engine == Engine::Mysql => {
                format!("ALTER TABLE {name} AUTO_INCREMENT = {next}")
            }
            Some(column) => format!(
                "ALTER TABLE {name} ALTER COLUMN {} RESTART WITH {next}",
                engine.quote(column)
            ),
        })
    };
    counters.iter().map(alter).collect()
}
