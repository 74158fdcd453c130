//! Statements against a small shop's schema.
#![allow(clippy::unwrap_used)]

mod damage;
mod distances;
mod effects;
mod rows;

use std::collections::HashMap;

use serde_json::{Value, json};
use shakedown_database::{Catalog, Record, Survey};
use shakedown_model::database::Database;
use shakedown_model::row::Engine;
use shakedown_model::statement::{Miss, Statement};

fn survey(engine: Engine, schema: Value, rows: Value) -> Survey {
    let database = Database { engine, name: "shop".into(), ..Database::default() };
    let survey = Survey::new(database, Catalog::read(engine, schema, true).unwrap());
    survey.set_writable(true);
    for (name, rows) in serde_json::from_value::<HashMap<String, Vec<Record>>>(rows).unwrap() {
        survey.set_sample(&survey.catalog.table(None, &name).unwrap(), rows);
    }
    survey
}

fn shop() -> Survey {
    let id = json!({"name": "id", "type": "integer", "bits": 64, "required": true, "counter": "default"});
    let to = |table: &str| json!([{"columns": [format!("{table}_id")], "table": table, "to": ["id"], "cascades": table == "pet"}]);
    let schema = json!({
        "tables": [
            {"name": "visit", "key": ["id"], "references": to("pet"),
             "checks": ["fee between 7100 and 7102", "(code)::text ~~ 'VX-%'::text", "kind in ('jab', 'trim')"],
             "columns": [id, {"name": "pet_id", "type": "integer", "bits": 64, "required": true},
                         {"name": "fee", "type": "integer", "bits": 32, "required": true},
                         {"name": "code", "type": "text", "length": 6, "required": true},
                         {"name": "kind", "type": "text", "length": 9, "required": true}, {"name": "day", "type": "date"}]},
            {"name": "pet", "key": ["id"], "references": to("owner"),
             "columns": [id, {"name": "owner_id", "type": "integer", "bits": 64, "required": true},
                         {"name": "name", "type": "text", "length": 12}, {"name": "age", "type": "integer", "bits": 32}]},
            {"name": "owner", "key": ["id"], "unique": [["name"]],
             "columns": [id, {"name": "name", "type": "text", "length": 12, "required": true}]}
        ],
        "sequences": [{"name": "ticket_seq"}],
        "entities": [{"name": "Pet", "tables": ["pet"],
                      "fields": [{"columns": ["age"], "required": true, "schema": {"minimum": 3, "maximum": 30}}]}]
    });
    let rows = json!({"owner": [{"id": 1, "name": "Ada"}], "pet": [{"id": 1, "owner_id": 1, "name": "Rex", "age": 9}]});
    survey(Engine::Postgresql, schema, rows)
}

fn statement(survey: &Survey, text: &str, values: Value) -> Statement {
    let values = serde_json::from_value(values).unwrap();
    Statement {
        engine: survey.database.engine,
        text: text.into(),
        values,
        rows: Some(0),
        ..Statement::default()
    }
}

/// Against the survey's own rows and these.
fn miss(survey: &Survey, statement: &Statement, added: &[shakedown_model::Row]) -> Miss {
    let meaning = survey.meaning(statement);
    let rows = survey.reads(&meaning, statement).into_iter().map(|table| {
        let own = added.iter().filter(|row| row.table == table.name).map(|row| row.values.clone());
        (table.id.clone(), own.chain(survey.sample(&table).to_vec()).collect())
    });
    survey.miss(&meaning, statement, &rows.collect())
}
