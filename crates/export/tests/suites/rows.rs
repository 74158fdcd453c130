//! How tests with rows read in each format, and what a format says when it cannot insert them.

use serde_json::{Value, json};
use shakedown_export::{Exported, Format, Suite, curl_command, export};
use shakedown_model::row::Engine;
use shakedown_model::{Access, Fact, Finding, Row};

use crate::URL;
use crate::cases::{self, expecting, get};
use crate::layout::file;

const TEST_FORMATS: [Format; 4] = [Format::Pytest, Format::Junit, Format::Hurl, Format::Curl];

pub fn row(engine: Engine, table: &str, values: Value) -> Row {
    let values = serde_json::from_value(values).unwrap();
    let (database, key) = ("depot".into(), vec!["id".into()]);
    Row { engine, database, table: table.into(), values, key, ..Row::default() }
}

/// A finding with a run for each list of rows.
fn crash(rows: &[&[Row]]) -> Finding {
    let steps = vec![expecting(get("/shelves", None), [Fact::status(500)])];
    let mut finding = cases::finding("GET /shelves", vec![steps; rows.len()]);
    for (run, rows) in finding.runs.iter_mut().zip(rows) {
        run.scenario.rows = rows.to_vec();
    }
    Finding {
        title: "An empty shelf crashes".into(),
        detail: String::new(),
        fix: String::new(),
        ..finding
    }
}

fn shelf(engine: Engine) -> [Row; 2] {
    [
        row(engine, "aisle", json!({"id": 7, "purpose": "quarantine"})),
        row(engine, "shelf", json!({"id": 9, "aisle_id": 7, "boxes": 0})),
    ]
}

fn exported(format: Format, finding: Finding) -> Exported {
    let (access, findings) = (&Access::default(), &[finding]);
    let (upstreams, scenarios) = (&[], &[]);
    export(
        format,
        &Suite { title: "Depot", url: URL, access, upstreams, reset: None, findings, scenarios },
    )
}

fn everything(exported: &Exported) -> String {
    exported.files.iter().map(|file| String::from_utf8_lossy(&file.content)).collect()
}

#[test]
fn rows_read_as_in_the_manual() {
    let manual = include_str!("../../../../docs/export.md");
    for (format, name, start) in [
        (Format::Pytest, "test_findings.py", "    with "),
        (Format::Junit, "FindingsTest.java", "        try ("),
    ] {
        let exported = exported(format, crash(&[&shelf(Engine::Postgresql)]));
        assert_eq!(exported.variables, ["DATABASE_DEPOT_URL"]);
        assert!(
            file(&exported, "README.md")
                .contains("| `DATABASE_DEPOT_URL` | Where the app's PostgreSQL")
        );
        let code = file(&exported, name);
        let code = &code[code.find(start).unwrap()..];
        let code = code.strip_suffix("    }\n}\n").unwrap_or(code);
        assert!(manual.contains(&format!("\n{code}```")), "docs/export.md lacks:\n{code}");
    }
}

#[test]
fn a_suite_has_the_drivers_of_its_rows_only() {
    let drivers = [
        (Engine::H2, None, "com.h2database"),
        (Engine::Postgresql, Some("psycopg"), "org.postgresql"),
        (Engine::Mysql, Some("PyMySQL"), "org.mariadb.jdbc"),
        (Engine::Mongodb, Some("pymongo"), "org.mongodb"),
    ];
    for (used, ..) in drivers {
        let [pytest, junit] =
            [Format::Pytest, Format::Junit].map(|own| exported(own, crash(&[&shelf(used)])));
        for (engine, package, group) in drivers {
            assert_eq!(file(&junit, "pom.xml").contains(group), engine == used);
            let listed = |package| file(&pytest, "requirements.txt").contains(package);
            assert!(package.is_none_or(|package| listed(package) == (engine == used)));
        }
    }
    for format in TEST_FORMATS {
        assert!(!everything(&exported(format, crash(&[&[]]))).to_lowercase().contains("database"));
    }
}

#[test]
fn each_run_has_only_its_own_rows() {
    let [aisle, shelf] = shelf(Engine::Mysql);
    let exported = exported(Format::Pytest, crash(&[&[shelf], &[], &[aisle]]));
    let lines = file(&exported, "test_findings.py").lines();
    let words = ["\"shelf\"", "\"aisle\"", "send(", "delete_rows"];
    let order: Vec<&str> =
        lines.filter_map(|line| words.into_iter().find(|word| line.contains(word))).collect();
    assert_eq!(order, ["\"shelf\"", "send(", "delete_rows", "send(", "\"aisle\"", "send("]);
}

#[test]
fn databases_of_one_name_have_a_variable_each() {
    let rows = [shelf(Engine::Postgresql), shelf(Engine::Mongodb)].concat();
    let variables = exported(Format::Junit, crash(&[&rows])).variables;
    assert_eq!(variables, ["DATABASE_DEPOT_TOO_URL", "DATABASE_DEPOT_URL"]);
}

#[test]
fn a_test_whose_rows_are_out_of_reach_is_left_out_with_what_it_needs() {
    for (format, engine, way) in [
        (Format::Hurl, Engine::Postgresql, "the pytest or junit format, or "),
        (Format::Curl, Engine::Mongodb, "the pytest or junit format, or "),
        (Format::Pytest, Engine::H2, "the junit format, or "),
        (Format::Junit, Engine::Other, ""),
    ] {
        let exported = exported(format, crash(&[&shelf(engine)]));
        let reason = format!(
            "cannot insert its rows into the {} database depot (aisle, shelf)",
            engine.name()
        );
        let note = format!(
            "get_shelves_does_not_answer_500: left out, because this format {reason}; it needs {way}`shakedown replay` with the agent"
        );
        assert_eq!((exported.tests, exported.variables.len()), (0, 0));
        assert!(file(&exported, "README.md").contains(&reason));
        assert_eq!(exported.notes, [note]);
    }
}

#[test]
fn a_row_that_could_not_be_found_again_is_not_inserted() {
    let empty = Row { key: Vec::new(), ..row(Engine::Postgresql, "aisle", json!({})) };
    for row in [empty, row(Engine::Postgresql, "aisle", json!({"purpose": "dry"}))] {
        let exported = exported(Format::Pytest, crash(&[&[row]]));
        assert_eq!(exported.tests, 0);
        assert!(exported.notes[0].contains("its row in `aisle` has no key"));
    }
}

#[test]
fn a_database_in_memory_must_be_moved_out_of_it() {
    let rows = shelf(Engine::H2).map(|row| Row { memory: true, ..row });
    let exported = exported(Format::Junit, crash(&[&rows]));
    assert_eq!(exported.tests, 1);
    for text in
        [&exported.notes[0], file(&exported, "README.md"), file(&exported, "FindingsTest.java")]
    {
        assert!(text.contains("in the app's memory") && text.contains("DATABASE_DEPOT"), "{text}");
    }
}

#[test]
fn a_printed_command_names_its_rows() {
    assert_eq!(
        curl_command(&crash(&[&shelf(Engine::H2)[..1]]), &Access::default(), URL),
        ": 'These lines insert no rows; shakedown replay does, with the agent.'\n\
         : 'In the H2 database depot, aisle needs {\"id\":7,\"purpose\":\"quarantine\"}'\n\
         curl -i http://127.0.0.1:1/v1/shelves"
    );
}

#[test]
fn a_finding_about_executed_sql_needs_the_agent() {
    let executes = Fact::Executes("OR 1=1".into());
    let finding = |fact| cases::finding("GET /a", vec![vec![expecting(get("/a", None), [fact])]]);
    for format in TEST_FORMATS {
        for fact in [executes.clone(), Fact::Not(executes.clone().into())] {
            let exported = exported(format, finding(fact));
            assert_eq!(exported.tests, 0);
            assert!(exported.notes[0].ends_with("it needs `shakedown replay` with the agent"));
        }
    }
    let command = curl_command(&finding(executes), &Access::default(), URL);
    assert!(command.ends_with("shakedown replay shows it, with the agent.'"), "{command}");
}
