//! Suites with rows, run against real database servers.
//!
//! The app has no database. A reset step stands in for its queries: the command behind it looks at
//! the tables in the middle of a test, and writes to them.

use std::fs;
use std::path::Path;

use serde_json::json;
use shakedown_export::{Format, Suite, export};
use shakedown_model::row::Engine;
use shakedown_model::{Action, Fact, Row, Scenario, Step};
use tempfile::TempDir;

use crate::app::{App, HOSTILE};
use crate::cases::{self, expecting, get};
use crate::rows::row;
use crate::{URL, shell};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/databases");
const ODD_NAME: &str = "a\"`%s?{b}";

struct Server {
    name: &'static str,
    folder: TempDir,
    url: String,
}

impl Server {
    fn start(name: &'static str) -> Self {
        let mut server = Self { name, folder: tempfile::tempdir().unwrap(), url: String::new() };
        server.url = server.ask("start", "").trim().to_owned();
        server
    }

    /// A shell line that takes its input from a variable.
    fn line(&self, command: &str, input: &str) -> String {
        let folder = self.folder.path().display();
        format!("printf '%s\\n' \"${input}\" | '{SCRIPT}' {command} {} '{folder}'", self.name)
    }

    fn ask(&self, command: &str, input: &str) -> String {
        let done = shell(&self.line(command, "INPUT"), Path::new("/"))
            .env("INPUT", input)
            .output()
            .unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = shell(&self.line("stop", "INPUT"), Path::new("/")).status();
    }
}

struct Case {
    setup: String,
    rows: Vec<Row>,
    /// What runs in the middle of a test, and a part of what it prints.
    midway: String,
    seen: String,
}

/// PostgreSQL stores no NUL.
fn hostile_text() -> String {
    format!("{}'); DELETE FROM aisle; -- %s ?", HOSTILE.replace('\0', ""))
}

fn sql_case(engine: Engine) -> Case {
    let (odd, is_postgresql) = (engine.quote(ODD_NAME), engine == Engine::Postgresql);
    let (identity, binary) =
        if is_postgresql { ("GENERATED ALWAYS AS IDENTITY", "BYTEA") } else { ("", "BLOB") };
    let hex = if is_postgresql {
        "upper(encode(convert_to(purpose, 'UTF8'), 'hex')), upper(encode(photo, 'hex'))"
    } else {
        "hex(purpose), hex(photo)"
    };
    let aisle = json!({
        "id": 7, "purpose": hostile_text(), "photo": {"hex": "00ff"}, "fee": "12.50", "built": "2024-01-31",
        "heated": true, "plan": "[1]", "closed": null,
    });
    let schema = is_postgresql.then(|| "public".into());
    let text: String = hostile_text().bytes().map(|byte| format!("{byte:02X}")).collect();
    Case {
        setup: format!(
            "CREATE TABLE aisle (id INT {identity} PRIMARY KEY, purpose TEXT, photo {binary}, fee DECIMAL(6, 2),
                 built DATE, heated BOOLEAN, plan JSON, closed DATE);
             CREATE TABLE shelf (id INT PRIMARY KEY, aisle INT, FOREIGN KEY (aisle) REFERENCES aisle (id));
             CREATE TABLE box (id INT PRIMARY KEY, shelf INT, inside INT,
                 FOREIGN KEY (shelf) REFERENCES shelf (id), FOREIGN KEY (inside) REFERENCES box (id));
             CREATE TABLE {odd} ({odd} INT, note TEXT);
             INSERT INTO {odd} VALUES (1, NULL);
             INSERT INTO shelf VALUES (1, NULL);
             INSERT INTO box VALUES (1, 1, NULL);"
        ),
        rows: vec![
            Row { schema, overriding: is_postgresql, ..row(engine, "aisle", aisle) },
            Row { breaks: Some(HOSTILE.into()), ..row(engine, "shelf", json!({"id": 9, "aisle": 7})) },
            Row { key: Vec::new(), ..row(engine, ODD_NAME, json!({ODD_NAME: 1, "note": null})) },
        ],
        midway: format!(
            "INSERT INTO box VALUES (2, 9, NULL), (3, NULL, 2);
             SELECT {hex}, fee, built, plan, (SELECT count(*) FROM {odd}) FROM aisle WHERE heated AND closed IS NULL;"
        ),
        seen: format!("{text}\t00FF\t12.50\t2024-01-31\t[1]\t2\n"),
    }
}

fn mongodb_case() -> Case {
    let id = json!({"$oid": "65b9a0000000000000000009"});
    let sent = json!({"$date": "2024-01-31T10:00:00Z"});
    let parcel =
        json!({"_id": id, "to": {"name": HOSTILE}, "sent": sent, "grams": {"$numberLong": "5"}});
    let filter = json!({"$or": [
        {"_id": id, "to.name": HOSTILE, "sent": sent, "grams": {"$type": "long"}},
        {"fee": {"$type": "double"}},
    ]});
    Case {
        setup: json!({"insert": "parcels", "documents": [{"_id": 1, "fee": 2}]}).to_string(),
        rows: [parcel, json!({"fee": 2.0})].map(|own| row(Engine::Mongodb, "parcels", own)).into(),
        midway: json!({"count": "parcels", "query": filter}).to_string(),
        seen: "\"n\": 2".into(),
    }
}

/// A suite of two tests with the same rows, of which the first fails.
fn write(format: Format, rows: &[Row]) -> (TempDir, String) {
    let scenarios = [418, 204].map(|status| Scenario {
        rows: rows.to_vec(),
        ..Scenario::of(vec![
            Step::new(Action::Reset {}),
            expecting(get("/a", None), [Fact::status(status)]),
        ])
    });
    let (access, scenarios, upstreams, findings) = (&cases::access(), &scenarios, &[], &[]);
    let exported = export(
        format,
        &Suite { title: "", url: URL, access, upstreams, reset: None, findings, scenarios },
    );
    let folder = tempfile::tempdir().unwrap();
    for file in exported.files {
        let path = folder.path().join(file.path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file.content).unwrap();
    }
    let options =
        if format == Format::Junit { " -B -Dmaven.compiler.failOnWarning=true" } else { "" };
    (folder, exported.run + options)
}

fn check(format: Format, server: &Server, case: &Case) {
    let (app, before) = (App::start(false), server.ask("dump", ""));
    let (suite, line) = write(format, &case.rows);
    let run = |suite: &TempDir, url: &str, [pytest, junit]: [&str; 2]| {
        let mut command = shell(&line, suite.path());
        command.envs([
            ("BASE_URL", app.url.as_str()),
            ("DATABASE_DEPOT_URL", url),
            ("MIDWAY", &case.midway),
        ]);
        command.envs([("DATABASE_DEPOT_USER", "depot"), ("DATABASE_DEPOT_PASSWORD", "depot")]);
        let done = command
            .env("RESET_COMMAND", server.line("sql", "MIDWAY") + " >> seen")
            .output()
            .unwrap();
        let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        assert!(output.contains(if format == Format::Junit { junit } else { pytest }), "{output}");
        assert_eq!(server.ask("dump", ""), before, "{output}");
        output
    };

    let output = run(&suite, "", ["2 skipped", "Failures: 0, Errors: 0, Skipped: 2"]);
    assert!(output.contains("database depot; set DATABASE_DEPOT_URL"), "{output}");
    assert!(app.received().is_empty());

    run(&suite, &server.url, ["1 failed, 1 passed in", "Failures: 1, Errors: 0, Skipped: 0"]);
    let seen = fs::read_to_string(suite.path().join("seen")).unwrap();
    assert_eq!(seen.matches(&case.seen).count(), 2, "{seen}");

    // The row that holds the key is not the test's to delete.
    let taken =
        if case.rows[0].engine == Engine::Mongodb { json!({"_id": 1}) } else { json!({"id": 1}) };
    let clash = row(case.rows[1].engine, &case.rows[1].table, taken);
    let (clashing, _) = write(format, &[case.rows[0].clone(), clash]);
    assert!(
        run(&clashing, &server.url, ["2 failed in", "Failures: 0, Errors: 2"])
            .contains("could not insert a")
    );

    assert!(!suite.path().join("canary").exists());
}

fn check_all(formats: &[Format], name: &'static str, case: &Case) {
    let server = Server::start(name);
    server.ask("sql", &case.setup);
    for format in formats {
        check(*format, &server, case);
    }
}

#[test]
#[ignore = "needs PostgreSQL, pytest and psycopg"]
fn pytest_rows_come_and_go_on_postgresql() {
    check_all(&[Format::Pytest], "postgresql", &sql_case(Engine::Postgresql));
}

#[test]
#[ignore = "needs PostgreSQL and Maven"]
fn exhaustive_junit_rows_come_and_go_on_postgresql() {
    check_all(&[Format::Junit], "postgresql", &sql_case(Engine::Postgresql));
}

#[test]
#[ignore = "needs MariaDB, pytest, PyMySQL and Maven"]
fn exhaustive_rows_come_and_go_on_mariadb() {
    check_all(&[Format::Pytest, Format::Junit], "mariadb", &sql_case(Engine::Mysql));
}

#[test]
#[ignore = "needs MongoDB, pytest, pymongo and Maven"]
fn exhaustive_documents_come_and_go_on_mongodb() {
    check_all(&[Format::Pytest, Format::Junit], "mongodb", &mongodb_case());
}

#[test]
#[ignore = "needs ruff, mypy and the drivers"]
fn exhaustive_pytest_suites_with_rows_pass_the_linters() {
    let rows =
        [sql_case(Engine::Postgresql), sql_case(Engine::Mysql), mongodb_case()].map(|own| own.rows);
    let (suite, _) = write(Format::Pytest, &rows.concat());
    let done = shell("ruff check . && mypy --strict .", suite.path()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
}
