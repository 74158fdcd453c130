//! The commands that turn a table's rows back into those that it had.

use indexmap::IndexMap;
use serde_json::{Value, json};
use shakedown_model::row::Engine;

use crate::command::chunks;
use crate::{Command, Table};

/// Deletions go to children first, and the rest to parents first.
#[derive(Default)]
pub struct Difference {
    pub deletions: Vec<Command>,
    pub insertions: Vec<Command>,
    pub updates: Vec<Command>,
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.deletions.is_empty() && self.insertions.is_empty() && self.updates.is_empty()
    }

    pub fn between(engine: Engine, table: &Table, now: Vec<Value>, then: Vec<Value>) -> Self {
        let columns = Vec::from_iter(table.writable());
        let places = Vec::from_iter(
            table.key.iter().filter_map(|name| columns.iter().position(|own| own.name == *name)),
        );
        let key = |row: &Value| match engine {
            Engine::Mongodb => vec![row["_id"].clone()],
            _ => places.iter().map(|place| row[*place].clone()).collect(),
        };
        if engine != Engine::Mongodb && (places.is_empty() || places.len() < table.key.len()) {
            let sorted = |rows: &[Value]| {
                let mut texts = Vec::from_iter(rows.iter().map(Value::to_string));
                texts.sort();
                texts
            };
            if sorted(&now) == sorted(&then) {
                return Self::default();
            }
            return Self {
                deletions: vec![empty(engine, table)],
                insertions: insert(engine, table, then),
                updates: Vec::new(),
            };
        }
        let mut missing =
            IndexMap::<_, _>::from_iter(then.into_iter().map(|row| (key(&row), Some(row))));
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for row in now {
            match missing.get_mut(&key(&row)) {
                Some(old) if old.as_ref() == Some(&row) => *old = None,
                Some(old) if engine != Engine::Mongodb => changed.extend(old.take()),
                _ => added.push(key(&row)),
            }
        }
        let insertions = insert(engine, table, missing.into_values().flatten().collect());
        if engine == Engine::Mongodb {
            let delete = |ids: Vec<Vec<Value>>| {
                delete_documents(table, json!({"_id": {"$in": ids.concat()}}))
            };
            return Self {
                deletions: chunks(added).into_iter().map(delete).collect(),
                insertions,
                updates: Vec::new(),
            };
        }
        let assigned = |places: &[usize], glue| {
            Vec::from_iter(
                places.iter().map(|own| format!("{} = ?", engine.quote(&columns[*own].name))),
            )
            .join(glue)
        };
        let rest = Vec::from_iter((0..columns.len()).filter(|own| {
            !places.contains(own) && columns[*own].counter.as_deref() != Some("always")
        }));
        let (table, filter) = (&table.id, assigned(&places, " AND "));
        let sets = changed
            .iter()
            .map(|row| rest.iter().chain(&places).map(|own| row[*own].clone()).collect());
        let mut updates = Command::each(
            &format!("UPDATE {table} SET {} WHERE {filter}", assigned(&rest, ", ")),
            sets.collect(),
        );
        updates.iter_mut().for_each(|update| update.must_match = true);
        // A later row may refer to an earlier one.
        added.reverse();
        Self {
            deletions: Command::each(&format!("DELETE FROM {table} WHERE {filter}"), added),
            insertions,
            updates,
        }
    }
}

pub fn empty(engine: Engine, table: &Table) -> Command {
    match engine {
        Engine::Mongodb => delete_documents(table, json!({})),
        _ => Command::sql(format!("DELETE FROM {}", table.id)),
    }
}

fn delete_documents(table: &Table, filter: Value) -> Command {
    Command::mongo(json!({"delete": table.name, "deletes": [{"q": filter, "limit": 0}]}))
}

pub fn insert(engine: Engine, table: &Table, rows: Vec<Value>) -> Vec<Command> {
    if engine == Engine::Mongodb {
        let insert =
            |documents| Command::mongo(json!({"insert": table.name, "documents": documents}));
        return chunks(rows).into_iter().map(insert).collect();
    }
    let text = engine.insert(
        &table.id,
        table.writable().map(|own| own.name.as_str()),
        table.needs_overriding(),
    );
    Command::each(
        &text,
        rows.into_iter().map(|row| serde_json::from_value(row).unwrap_or_default()).collect(),
    )
}
