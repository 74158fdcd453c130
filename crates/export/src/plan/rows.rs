//! The databases into which tests insert rows, and the tests that a format must do without.

use serde_json::Value;
use shakedown_model::access::variable_name;
use shakedown_model::row::Engine;
use shakedown_model::{Row, text};

use super::{Gap, Plan, Statement, Test, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Database {
    pub engine: Engine,
    pub name: String,
    /// It lived in the app's process when the rows were found.
    pub memory: bool,
    /// The start of its variables' names. It has the database's name in it, since a plain
    /// `DATABASE_URL` is often set already, to a database that no test should write to.
    pub prefix: String,
}

#[derive(Debug)]
pub struct Insert {
    /// The test's variable with the connection.
    pub connection: String,
    pub database: Database,
    pub row: Row,
}

impl Database {
    fn holds(&self, row: &Row) -> bool {
        (self.engine, &self.name, self.memory) == (row.engine, &row.database, row.memory)
    }

    pub fn url_variable(&self) -> String {
        format!("{}_URL", self.prefix)
    }

    /// What a test says beside the variable when that is not set.
    pub fn need(&self) -> String {
        if self.memory {
            format!(
                "rows in {self}, which was in the app's memory: start the app on one that other processes can reach"
            )
        } else {
            format!("rows in {self}")
        }
    }
}

impl std::fmt::Display for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = text::clip(&self.name, 80);
        write!(f, "the {} database {}", self.engine.name(), text::inert(&name))
    }
}

impl Insert {
    /// Why the row looks wrong, as one printable line.
    pub fn remark(&self) -> Option<String> {
        let rule = crate::source::message(self.row.breaks.as_ref()?);
        Some(format!("This row breaks a rule of the app's mapping on purpose: {rule}"))
    }

    /// Whether a test can find the row again. A document always has an id once it is inserted.
    fn is_identified(&self) -> bool {
        let Row { engine, values, key, .. } = &self.row;
        *engine == Engine::Mongodb
            || (!values.is_empty() && key.iter().all(|column| values.contains_key(column)))
    }
}

/// A column's value, as an SQL driver takes it.
pub enum Cell<'a> {
    /// Null, a boolean, a number or a text.
    Scalar(&'a Value),
    Bytes(Vec<u8>),
    /// An array or an object, as the text that a JSON column reads.
    Json(String),
}

impl<'a> Cell<'a> {
    pub fn of(value: &'a Value) -> Self {
        match value {
            Value::Array(_) | Value::Object(_) => {
                bytes(value).map_or_else(|| Self::Json(value.to_string()), Self::Bytes)
            }
            scalar => Self::Scalar(scalar),
        }
    }
}

fn bytes(value: &Value) -> Option<Vec<u8>> {
    let hex = value.as_object().filter(|members| members.len() == 1)?.get("hex")?.as_str()?;
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    (0..hex.len()).step_by(2).map(byte).collect()
}

pub fn inserts(statements: &[Statement]) -> impl Iterator<Item = &Insert> {
    statements.iter().filter_map(|statement| match statement {
        Statement::Insert(insert) => Some(&**insert),
        _ => None,
    })
}

impl Test {
    /// The first insert through each connection.
    pub fn connections(&self) -> Vec<&Insert> {
        let mut first: Vec<&Insert> = Vec::new();
        for insert in inserts(&self.statements) {
            if first.iter().all(|own| own.connection != insert.connection) {
                first.push(insert);
            }
        }
        first
    }

    /// Why a format with drivers for these engines cannot give the test its rows.
    fn gap_in_rows(&self, drivers: &[Engine]) -> Option<Gap> {
        let out_of_reach = inserts(&self.statements).find(|own| !drivers.contains(&own.row.engine));
        if let Some(Insert { database, .. }) = out_of_reach {
            let rows = inserts(&self.statements).filter(|own| own.database == *database);
            let mut tables: Vec<&str> = rows.map(|own| own.row.table.as_str()).collect();
            tables.sort_unstable();
            tables.dedup();
            return Some(Gap::NoDriver {
                rows: format!("{database} ({})", text::clip(&tables.join(", "), 200)),
                ways: match database.engine {
                    Engine::Other => "`shakedown replay` with the agent",
                    Engine::H2 => "the junit format, or `shakedown replay` with the agent",
                    _ => "the pytest or junit format, or `shakedown replay` with the agent",
                },
            });
        }
        let lost = inserts(&self.statements).find(|own| !own.is_identified())?;
        Some(Gap::NoKey(lost.row.table.clone()))
    }
}

impl Plan {
    pub(super) fn database_of(&mut self, row: &Row) -> Database {
        if let Some(known) = self.databases.iter().find(|own| own.holds(row)) {
            return known.clone();
        }
        let mut prefix = variable_name(&["database", &names::snake_case(&row.database, 4, "app")]);
        while self.databases.iter().any(|own| own.prefix == prefix) {
            prefix += "_TOO";
        }
        let (engine, name, memory) = (row.engine, row.database.clone(), row.memory);
        let database = Database { engine, name, memory, prefix };
        self.databases.push(database.clone());
        database
    }

    /// Leaves out the tests whose rows these drivers cannot insert, and the databases that no test then needs.
    pub fn keep_rows_within(&mut self, drivers: &[Engine]) {
        self.tests.retain(|test| {
            let gap = test.gap_in_rows(drivers);
            self.notes.extend(gap.iter().map(|gap| gap.note(&test.name)));
            gap.is_none()
        });
        let all = || self.tests.iter().flat_map(|test| inserts(&test.statements));
        self.databases.retain(|database| all().any(|own| own.database == *database));
        for database in self.databases.iter().filter(|own| own.memory) {
            let (need, variable) = (database.need(), database.url_variable());
            self.notes.push(format!(
                "some tests need {need}, and set {variable}; until then they are skipped"
            ));
        }
    }

    pub fn uses(&self, engine: Engine) -> bool {
        self.databases.iter().any(|database| database.engine == engine)
    }
}
