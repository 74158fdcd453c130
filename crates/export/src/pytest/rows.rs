//! The parts of a suite that only tests with rows need: drivers, and the modules over them.

use shakedown_model::row::Engine;

use super::literals::{any_json, binary, json, string};
use crate::File;
use crate::plan::{Cell, Insert, Json, Plan, Test};
use crate::source::{enclose, indent};

struct Driver {
    engine: Engine,
    module: &'static str,
    class: &'static str,
    requirement: &'static str,
    code: &'static str,
}

/// In the order of an import.
const DRIVERS: [Driver; 3] = [
    Driver {
        engine: Engine::Mongodb,
        module: "mongodb",
        class: "MongoDb",
        requirement: "pymongo>=4.6\n",
        code: include_str!("../../assets/pytest/support/mongodb.py"),
    },
    Driver {
        engine: Engine::Mysql,
        module: "mysql",
        class: "MySql",
        requirement: "PyMySQL[rsa]>=1.1.1\n",
        code: include_str!("../../assets/pytest/support/mysql.py"),
    },
    Driver {
        engine: Engine::Postgresql,
        module: "postgresql",
        class: "PostgreSql",
        requirement: "psycopg[binary]>=3.1\n",
        code: include_str!("../../assets/pytest/support/postgresql.py"),
    },
];

const SETTINGS: &str = include_str!("../../assets/pytest/pytest.ini");
const REQUIREMENTS: &str = include_str!("../../assets/pytest/requirements.txt");
const DATABASE: &str = include_str!("../../assets/pytest/support/database.py");
const SQL: &str = include_str!("../../assets/pytest/support/sql.py");

pub fn files(plan: &Plan) -> Vec<File> {
    let drivers: Vec<&Driver> = DRIVERS.iter().filter(|own| plan.uses(own.engine)).collect();
    let requirements: String = drivers.iter().map(|own| own.requirement).collect();
    let mut files = vec![File::text("requirements.txt", [REQUIREMENTS, &requirements].concat())];
    // By default pytest does not say why it skipped a test.
    let options = if drivers.is_empty() { "addopts =" } else { "addopts = -rfEs" };
    files.push(File::text("pytest.ini", SETTINGS.replace("addopts =", options)));
    files.extend(drivers.first().map(|_| File::text("support/database.py", DATABASE)));
    if drivers.iter().any(|own| own.engine != Engine::Mongodb) {
        files.push(File::text("support/sql.py", SQL));
    }
    files.extend(
        drivers.iter().map(|own| File::text(format!("support/{}.py", own.module), own.code)),
    );
    files
}

pub fn imports(tests: &[Test]) -> String {
    let connections: Vec<&Insert> = tests.iter().flat_map(Test::connections).collect();
    let used = |driver: &&Driver| connections.iter().any(|own| own.row.engine == driver.engine);
    let import = |own: &Driver| format!("from support.{} import {}\n", own.module, own.class);
    DRIVERS.iter().filter(used).map(import).collect()
}

/// The body of a test inside its connections, which delete its rows however it ends.
pub fn connected(test: &Test, body: String) -> String {
    let open = |Insert { connection, database, .. }: &Insert| {
        let class = DRIVERS.iter().find(|own| own.engine == database.engine)?.class;
        let arguments = [string(&database.prefix), format!("needs={}", string(&database.need()))];
        Some(enclose(&format!("{class}("), &arguments, &format!(") as {connection}")))
    };
    let connections: Vec<String> = test.connections().into_iter().filter_map(open).collect();
    if connections.is_empty() {
        return body;
    }
    format!("with {}:\n{}", connections.join(", "), indent(body.trim_start(), 4))
}

pub fn insert(insert @ Insert { connection, row, .. }: &Insert) -> String {
    let mut arguments = vec![string(&row.table)];
    if row.engine == Engine::Mongodb {
        arguments.push(any_json(&row.values.clone().into()));
    } else {
        let member = |(column, value): (&String, _)| format!("{}: {}", string(column), cell(value));
        arguments.push(enclose("{", &row.values.iter().map(member).collect::<Vec<_>>(), "}"));
        let key: Vec<String> = row.key.iter().map(|column| string(column)).collect();
        arguments.extend(key.first().map(|_| enclose("key=[", &key, "]")));
        arguments.extend(row.schema.as_ref().map(|schema| format!("schema={}", string(schema))));
        arguments.extend(row.overriding.then(|| "overriding=True".into()));
    }
    let remark = insert.remark().map(|remark| format!("# {remark}\n")).unwrap_or_default();
    remark + &enclose(&format!("{connection}.insert("), &arguments, ")")
}

fn cell(value: &serde_json::Value) -> String {
    match Cell::of(value) {
        Cell::Scalar(scalar) => json(&Json::Scalar(scalar.clone())),
        Cell::Bytes(bytes) => binary(&bytes),
        Cell::Json(text) => string(&text),
    }
}
