//! What the agent is asked to run, and what it answers.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use shakedown_model::Row;
use shakedown_model::row::Engine;

use crate::Table;

/// The agent takes lines of 4 MiB.
const LARGEST: usize = 1 << 20;

/// A row by its columns, or a document.
pub type Record = Map<String, Value>;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Command {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sets: Vec<Vec<Value>>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub command: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Its failure does no harm.
    #[serde(skip)]
    pub(crate) is_optional: bool,
    /// Each set must find its row.
    #[serde(skip)]
    pub(crate) must_match: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub error: Option<String>,
    count: Option<i64>,
    columns: Vec<String>,
    /// As text, which takes a tenth of the memory.
    #[serde(alias = "documents")]
    pub(crate) rows: Option<Box<RawValue>>,
    pub(crate) reply: Value,
}

impl Command {
    pub(crate) fn sql(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn optional(text: impl Into<String>) -> Self {
        Self { is_optional: true, ..Self::sql(text) }
    }

    pub(crate) fn mongo(command: Value) -> Self {
        Self { command, ..Self::default() }
    }

    /// One statement for all these sets, in as many commands as their size needs.
    pub(crate) fn each(text: &str, sets: Vec<Vec<Value>>) -> Vec<Self> {
        chunks(sets).into_iter().map(|sets| Self { sets, ..Self::sql(text) }).collect()
    }

    /// Reads a table's columns that can be written, up to `limit` rows.
    pub fn read(engine: Engine, table: &Table, limit: Option<usize>) -> Self {
        if engine == Engine::Mongodb {
            let find = json!({"find": table.name, "limit": limit.unwrap_or(0)});
            return Self { limit, ..Self::mongo(find) };
        }
        let columns = Vec::from_iter(table.writable().map(|column| engine.quote(&column.name)));
        let bound = limit.filter(|_| engine != Engine::Other).map(|rows| format!(" LIMIT {rows}"));
        let text =
            format!("SELECT {} FROM {}{}", columns.join(", "), table.id, bound.unwrap_or_default());
        Self { limit, ..Self::sql(text) }
    }

    /// Adds a scenario's row to the table that its names stand for here.
    pub fn insert(engine: Engine, table: &Table, row: &Row) -> Self {
        if engine == Engine::Mongodb {
            return Self::mongo(json!({"insert": table.name, "documents": [row.values]}));
        }
        let names = row.values.keys().map(|name| table.column(name).map_or(name, |own| &own.name));
        let text = engine.insert(&table.id, names.map(String::as_str), table.needs_overriding());
        Self { sets: vec![row.values.values().cloned().collect()], ..Self::sql(text) }
    }

    /// Runs of commands that each fit in one message.
    pub fn batches(commands: &[Self]) -> Vec<Vec<&Self>> {
        chunks(commands.iter().collect())
    }

    /// Why it did not do its job.
    pub fn failure(&self, reply: &Reply) -> Option<String> {
        let found = reply.count.and_then(|count| usize::try_from(count).ok());
        let is_short = self.must_match && found.is_some_and(|count| count < self.sets.len());
        let error = reply.error.clone().or_else(|| is_short.then(|| "a row is gone".into()));
        error.filter(|_| !self.is_optional)
    }
}

impl Reply {
    pub fn records(&self) -> Vec<Record> {
        let record = |row: Value| match row {
            Value::Array(cells) => self.columns.iter().cloned().zip(cells).collect(),
            Value::Object(document) => document,
            _ => Record::new(),
        };
        self.values().into_iter().map(record).collect()
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        self.rows
            .as_ref()
            .and_then(|rows| serde_json::from_str(rows.get()).ok())
            .unwrap_or_default()
    }
}

pub(crate) fn chunks<T: Serialize>(items: Vec<T>) -> Vec<Vec<T>> {
    let (mut found, mut size) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let own = serde_json::to_vec(&item).map_or(0, |text| text.len());
        size += own;
        match found.last_mut().filter(|_| size <= LARGEST) {
            Some(last) => last.push(item),
            None => {
                found.push(vec![item]);
                size = own;
            }
        }
    }
    found
}
