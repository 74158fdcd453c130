//! The rows that a run needs before its first step.

use shakedown_model::Row;
use shakedown_model::row::Engine;

use super::Builder;
use crate::plan::{Database, Insert, Statement};

/// A test's connection to a database.
pub struct Connection {
    name: String,
    database: Database,
    has_rows: bool,
}

impl Builder<'_> {
    /// Each run of a finding was confirmed with its own rows only, so those of the run before go first.
    pub(super) fn replace_rows(&mut self, rows: &[Row]) {
        for connection in self.connections.iter_mut().rev().filter(|own| own.has_rows) {
            connection.has_rows = false;
            self.pending.push(Statement::DeleteRows { connection: connection.name.clone() });
        }
        for row in rows {
            let database = self.plan.database_of(row);
            let connection = self.connection_for_rows(&database);
            let insert = Insert { connection, database, row: row.clone() };
            self.pending.push(Statement::Insert(insert.into()));
        }
    }

    fn connection_for_rows(&mut self, database: &Database) -> String {
        if let Some(open) = self.connections.iter_mut().find(|own| own.database == *database) {
            open.has_rows = true;
            return open.name.clone();
        }
        let name = self.names.claim(match database.engine {
            Engine::H2 => "h2",
            Engine::Postgresql => "postgresql",
            Engine::Mysql => "mysql",
            Engine::Mongodb => "mongodb",
            Engine::Other => "database",
        });
        let database = database.clone();
        self.connections.push(Connection { name: name.clone(), database, has_rows: true });
        name
    }
}
