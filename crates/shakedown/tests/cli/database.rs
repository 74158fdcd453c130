//! The depot on each database: rows open its locks, and a run leaves the database as it found it.

use std::collections::BTreeSet;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use tempfile::TempDir;

use crate::jvm::{DOCUMENT, Elsewhere, java};
use crate::support::{Project, Ran};

const DATABASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/databases");
const WRITABLE: &str = "[database]\nwritable = [\"depot\"]\n";
const SEEDED: &str = "GET /locks/seeded";
const LOCKS: [&str; 2] = ["--include", "GET /locks/*"];

fn locks(database: &str) -> BTreeSet<String> {
    let rows = include_str!("../../../../testbed/depot/locks.csv").lines();
    let rows = rows.map(|row| Vec::from_iter(row.split(',')));
    rows.filter(|row| row[1] == database).map(|row| row[0].to_owned()).collect()
}

fn opened(project: &Project) -> BTreeSet<String> {
    project.succeeded().into_iter().filter(|own| own.contains("/locks/")).collect()
}

struct Server {
    engine: &'static str,
    folder: TempDir,
    url: String,
}

impl Server {
    fn start(engine: &'static str) -> Self {
        let mut server = Self { engine, folder: TempDir::new().unwrap(), url: String::new() };
        server.url = server.call("start").exits(0).out.trim().into();
        server
    }

    fn call(&self, command: &str) -> Ran {
        Ran::of(Command::new(DATABASES).args([command, self.engine]).arg(self.folder.path()))
    }

    fn dump(&self) -> String {
        self.call("dump").exits(0).out
    }

    /// Sends a run a signal at a moment when it has changed the database.
    fn interrupt(&self, mut run: Child, before: &str, signal: &str) -> Option<i32> {
        let id = run.id();
        let send = |signal: &str| {
            Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {id}")]))
        };
        loop {
            sleep(Duration::from_millis(700));
            assert!(run.try_wait().unwrap().is_none(), "the run ended before it wrote");
            send("STOP");
            if self.dump() != before {
                break;
            }
            send("CONT");
        }
        [signal, "CONT"].into_iter().for_each(|signal| drop(send(signal)));
        run.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.call("stop");
    }
}

fn quietly(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// `writes` are the operations that change the database.
fn check_server(engine: &'static str, kind: &str, writes: &str) {
    let (server, project) = (Server::start(engine), Project::new());
    let settings = [&format!("--depot.database={}", server.url), "--depot.flaws=none"];
    let app = Elsewhere::start(&project, java("depot", &[], &settings), &[]);
    let (before, all) = (server.dump(), locks(kind));
    let without_rows = BTreeSet::from_iter(all.get(SEEDED).cloned());

    let ran = Ran::of(&mut app.fuzz(&project, &LOCKS, 150)).exits(0);
    assert_eq!(opened(&project), without_rows);
    assert!(ran.out.contains("database.writable"), "{ran:?}");
    assert_eq!(project.report()["databases"][0]["writable"], false);

    project.write("shakedown.toml", WRITABLE);
    Ran::of(&mut app.fuzz(&project, &[&LOCKS[..], &["--without", "inserts"]].concat(), 150))
        .exits(0);
    assert_eq!(opened(&project), without_rows);
    let ran = Ran::of(&mut app.fuzz(&project, &[], 700)).exits(0);
    assert_eq!(opened(&project), all, "{ran:?}");
    assert!(project.succeeded().iter().any(|own| own.starts_with("DELETE")));
    assert_eq!(server.dump(), before);

    let writing = ["--include", writes];
    server.interrupt(quietly(app.fuzz(&project, &writing, 50_000)), &before, "KILL");
    let offer = Ran::of(&mut app.fuzz(&project, &LOCKS, 20)).exits(2);
    assert!(offer.err.contains("--snapshot restore"), "{offer:?}");
    assert_ne!(server.dump(), before);
    Ran::of(&mut app.fuzz(&project, &[&LOCKS[..], &["--snapshot", "restore"]].concat(), 20))
        .exits(0);
    assert_eq!(server.dump(), before);
    drop(app);

    let mut started = project.command(&["fuzz", DOCUMENT, "--max-requests", "50000"]);
    started.args(writing).arg("--").args(java("depot", &[], &settings)).arg("--server.port={port}");
    assert_eq!(server.interrupt(quietly(started), &before, "INT"), Some(130));
    assert_eq!(server.dump(), before);
    assert!(project.files("cache").iter().all(|(_, text)| !text.contains("\"state\"")));
}

#[test]
#[ignore = "needs Java, the depot and PostgreSQL"]
fn postgresql_is_filled_and_given_back() {
    check_server("postgresql", "sql", "* /crates*");
}

#[test]
#[ignore = "needs Java, the depot and MariaDB"]
fn mariadb_is_filled_and_given_back() {
    check_server("mariadb", "sql", "* /crates*");
}

#[test]
#[ignore = "needs Java, the depot and MongoDB"]
fn mongodb_is_filled_and_given_back() {
    check_server("mongodb", "mongodb", "* /notes*");
}

#[test]
#[ignore = "needs Java and the depot"]
fn in_memory_the_locks_open_and_the_flaws_come_with_their_fewest_rows() {
    let project = Project::new();
    let app = Elsewhere::start(&project, java("depot", &[], &[]), &[]);
    for (without, expected) in
        [("inserts", &[SEEDED][..]), ("inserts,queries", &[]), ("database", &[])]
    {
        Ran::of(&mut app.fuzz(&project, &[&LOCKS[..], &["--without", without]].concat(), 150))
            .exits(0);
        assert_eq!(Vec::from_iter(opened(&project)), expected, "without {without}");
    }
    Ran::of(&mut app.fuzz(
        &project,
        &["--include", "GET /locks/entity", "--without", "entities"],
        100,
    ));
    assert_eq!(opened(&project), BTreeSet::new());

    Ran::of(&mut app.fuzz(&project, &[], 1500)).exits(1);
    assert_eq!(opened(&project), locks("sql"));
    let findings =
        Vec::from_iter((0..project.findings().len()).map(|index| project.finding(index)));
    let (spoilt, serious): (Vec<_>, Vec<_>) =
        findings.iter().partition(|own| own["severity"] == "low");
    let [injection, crash] = serious[..] else { panic!("{:?}", project.findings()) };
    let detail = |finding: &serde_json::Value| finding["detail"].as_str().unwrap().to_owned();
    assert_eq!(injection["check"], "sql-injection");
    assert!(
        detail(injection).contains("query parameter label") && detail(injection).contains("SELECT")
    );
    assert_eq!(injection["location"]["file"], "dev/shakedown/depot/sql/Search.java");
    let rows = crash["runs"][0]["scenario"]["rows"].as_array().unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["table"])), ["AISLE", "SHELF"]);
    assert!(!spoilt.is_empty());
    for finding in spoilt {
        assert_eq!(finding["operation"], "GET /locks/entity");
        assert!(detail(finding).contains("would not write"), "{finding}");
    }

    let replayed = Ran::of(&mut app.command(&project, &["replay"])).exits(1);
    assert!(replayed.out.contains(" 0 passing, 0 not tested"), "{replayed:?}");
    Ran::of(&mut app.command(&project, &["replay", "shakedown-out/scenarios"])).exits(0);
    let blind = project.run(&["replay"]).exits(3);
    assert!(
        blind.out.contains("need the agent") && blind.out.contains("only the agent can see it"),
        "{blind:?}"
    );
    drop(app);

    let twin = Elsewhere::start(&project, java("depot", &[], &["--depot.flaws=none"]), &[]);
    let ids = [injection, crash].map(|own| own["id"].as_str().unwrap());
    Ran::of(&mut twin.command(&project, &[&["replay"], &ids[..]].concat())).exits(0);
    let flawed = ["--include", "GET /search", "--include", "GET /shelves*", "--fail-on", "info"];
    Ran::of(&mut twin.fuzz(&project, &flawed, 400)).exits(0);
}
