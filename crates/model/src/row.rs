//! The database rows that a scenario needs before its first step.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::is_default;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    H2,
    Postgresql,
    /// MariaDB too.
    Mysql,
    Mongodb,
    /// Its statements are read, and nothing is written to it.
    #[default]
    #[serde(other)]
    Other,
}

/// A row of a table, or a document of a collection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub engine: Engine,
    pub database: String,
    /// The database lived inside the app's process, where only the agent can reach it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub schema: Option<String>,
    pub table: String,
    /// By column: null, a boolean, a number, `{"hex": ...}`, or a text that the database converts to the column's type.
    /// For MongoDB it is the document, in relaxed Extended JSON.
    pub values: Map<String, Value>,
    /// The columns that tell it from other rows. Without any, all of them do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Vec<String>,
    /// It fills an identity column that is `GENERATED ALWAYS`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overriding: bool,
    /// The rule of the app's own mapping that it breaks on purpose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub breaks: Option<String>,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::H2 => "H2",
            Self::Postgresql => "PostgreSQL",
            Self::Mysql => "MySQL or MariaDB",
            Self::Mongodb => "MongoDB",
            Self::Other => "SQL",
        }
    }

    /// An identifier that stays one, whatever it holds.
    pub fn quote(self, name: &str) -> String {
        let mark = if self == Self::Mysql { "`" } else { "\"" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    pub fn qualify(self, schema: Option<&str>, name: &str) -> String {
        Vec::from_iter(schema.into_iter().chain([name]).map(|part| self.quote(part))).join(".")
    }

    /// An `INSERT` into a qualified table, with `?` for each value.
    pub fn insert<'a>(
        self,
        table: &str,
        columns: impl Iterator<Item = &'a str>,
        overriding: bool,
    ) -> String {
        let columns = Vec::from_iter(columns.map(|name| self.quote(name)));
        let overriding = if overriding { " OVERRIDING SYSTEM VALUE" } else { "" };
        let marks = vec!["?"; columns.len()].join(", ");
        format!("INSERT INTO {table} ({}){overriding} VALUES ({marks})", columns.join(", "))
    }
}

/// The table and the values, as a reader needs them.
impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let cell = |(name, value): (&String, &Value)| {
            format!("{name} = {}", crate::text::clip(&value.to_string(), 120))
        };
        write!(f, "{}: {}", self.table, Vec::from_iter(self.values.iter().map(cell)).join(", "))
    }
}

impl Row {
    /// The statement that adds it, with a `?` for each of its values.
    pub fn insert(&self) -> String {
        let table = self.engine.qualify(self.schema.as_deref(), &self.table);
        self.engine.insert(&table, self.values.keys().map(String::as_str), self.overriding)
    }
}
