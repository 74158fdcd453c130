//! The parts of a project that only tests with rows need: drivers, and the classes over them.

use serde_json::Value;
use shakedown_model::row::Engine;

use super::literals::{any_json, json, string, term};
use super::{chain, java};
use crate::File;
use crate::plan::{Cell, Insert, Json, Piece, Plan, Test, camel_case};
use crate::source::{enclose, indent};

/// Each with its group, artifact and version. MariaDB's driver speaks to MySQL too.
const DRIVERS: [(Engine, [&str; 3]); 4] = [
    (Engine::H2, ["com.h2database", "h2", "2.3.232"]),
    (Engine::Postgresql, ["org.postgresql", "postgresql", "42.7.11"]),
    (Engine::Mysql, ["org.mariadb.jdbc", "mariadb-java-client", "3.5.8"]),
    (Engine::Mongodb, ["org.mongodb", "mongodb-driver-sync", "5.5.2"]),
];

const DATABASE: &str = include_str!("../../assets/junit/Database.java");
const SQL: &str = include_str!("../../assets/junit/Sql.java");
const MONGODB: &str = include_str!("../../assets/junit/MongoDb.java");

pub fn dependencies(plan: &Plan) -> impl Iterator<Item = [&'static str; 3]> {
    DRIVERS.into_iter().filter(|(engine, _)| plan.uses(*engine)).map(|(_, driver)| driver)
}

pub fn files(plan: &Plan) -> Vec<File> {
    let has_sql = plan.databases.iter().any(|own| own.engine != Engine::Mongodb);
    let classes = [
        (!plan.databases.is_empty(), "Database", DATABASE),
        (has_sql, "Sql", SQL),
        (plan.uses(Engine::Mongodb), "MongoDb", MONGODB),
    ];
    let needed = classes.into_iter().filter(|(is_needed, ..)| *is_needed);
    needed.map(|(_, name, code)| java(name, code.into())).collect()
}

/// The body of a test inside its connections, which delete its rows however it ends.
pub fn connected(test: &Test, body: &str) -> String {
    let open = |Insert { connection, database, .. }: &Insert| {
        let constructor = match database.engine {
            Engine::H2 => "Sql.h2",
            Engine::Postgresql => "Sql.postgreSql",
            Engine::Mysql => "Sql.mySql",
            Engine::Mongodb => "new MongoDb",
            Engine::Other => return None,
        };
        let start = format!("var {} = {constructor}(", camel_case(connection));
        Some(enclose(&start, &[string(&database.prefix), string(&database.need())], ")"))
    };
    let connections: Vec<String> = test.connections().into_iter().filter_map(open).collect();
    if connections.is_empty() {
        return body.to_owned();
    }
    format!("try ({}) {{\n{}\n}}", connections.join(";\n        "), indent(body, 4))
}

pub fn insert(insert @ Insert { connection, row, .. }: &Insert) -> String {
    let connection = camel_case(connection);
    let code = if row.engine == Engine::Mongodb {
        let arguments = [string(&row.table), any_json(&row.values.clone().into())];
        enclose(&format!("{connection}.insert("), &arguments, ")")
    } else {
        let table: Vec<String> =
            row.schema.iter().chain([&row.table]).map(|own| string(own)).collect();
        let key: Vec<String> = row.key.iter().map(|column| string(column)).collect();
        let member = |(column, value): (&String, _)| format!("{}, {}", string(column), cell(value));
        let mut links = vec![format!(".into({})", table.join(", "))];
        links.extend(key.first().map(|_| format!(".key({})", key.join(", "))));
        links.extend(row.overriding.then(|| ".overriding()".into()));
        links.push(enclose(".insert(", &row.values.iter().map(member).collect::<Vec<_>>(), ")"));
        chain(&connection, &links)
    };
    // The compiler reads `\u` even in a comment, unless the backslash follows another.
    let remark = insert.remark().map(|remark| format!("// {}\n", remark.replace('\\', r"\\")));
    format!("{}{code};", remark.unwrap_or_default())
}

fn cell(value: &Value) -> String {
    match Cell::of(value) {
        Cell::Scalar(Value::Null) => "null".into(),
        Cell::Scalar(scalar) => json(&Json::Scalar(scalar.clone())),
        Cell::Bytes(bytes) => term(&Piece::Bytes(bytes)),
        Cell::Json(text) => string(&text),
    }
}
