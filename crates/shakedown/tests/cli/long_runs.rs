//! `--resume`, `--start-from`, and a disk without room.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::stub::{Reply, Stub};
use crate::support::{BINARY, Market, Project, Ran, document, operation, parameter};

const CODE: &str = "zebra-7731-quartz";

/// The only way to the vault's phrase is the document's example.
fn describe(project: &Project, example: Option<&str>) {
    let read = |name, schema| json!({"get": operation(json!({"parameters": [parameter("query", name, schema)]}))});
    let phrase = json!({"type": "string", "examples": Vec::from_iter(example)});
    let paths =
        json!({"/a": read("size", json!({"type": "integer"})), "/vault": read("phrase", phrase)});
    project.write("api.json", document(paths).to_string());
}

/// `/a` crashes on a size of 0.
fn vault() -> (Project, Stub) {
    let project = Project::new();
    describe(&project, Some(CODE));
    let server = Stub::start(|seen| match seen.path() {
        "/a" if seen.param("size").as_deref() == Some("0") => Reply::empty(500),
        "/vault" if seen.param("phrase").as_deref() != Some(CODE) => Reply::empty(403),
        _ => Reply::empty(200),
    });
    (project, server)
}

/// Kills a run once a file of its is as wanted.
fn kill_when(project: &Project, arguments: &[&str], file: &str, is_due: impl Fn(&Value) -> bool) {
    let mut child =
        project.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let read = || serde_json::from_slice(&std::fs::read(project.path(file)).ok()?).ok();
    while !read().is_some_and(|content: Value| is_due(&content)) {
        assert!(child.try_wait().unwrap().is_none(), "the run ended first");
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_killed_search_goes_on_with_its_findings_its_reach_and_its_budget() {
    let (project, server) = vault();
    let fuzz = ["fuzz", "api.json", "--url", &server.url, "--resume", "--workers", "1"];
    let first = [&fuzz[..], &["--seed", "1", "--max-requests", "15000", "--rate", "500"]].concat();
    kill_when(&project, &first, "shakedown-out/checkpoint.json", |own| {
        own.to_string().contains(CODE)
    });
    let killed = project.report();
    assert_eq!(killed["status"], "running");
    assert!(
        project
            .run(&["scan", "--resume", "--url", &server.url])
            .exits(2)
            .err
            .contains("was `shakedown fuzz`")
    );

    describe(&project, None);
    let (before, most) = (server.seen().len(), killed["requests"].as_u64().unwrap() + 300);
    let rest = [&fuzz[..], &["--max-requests"]].concat();
    project.run(&[&rest[..], &[&most.to_string()]].concat()).exits(1);
    let (report, after) = (project.report(), server.seen());
    assert!(project.findings().contains(&"server-error GET /a".into()));
    assert_eq!((&report["status"], &report["seed"]), (&json!("complete"), &json!(1)));
    assert_eq!(report["started"], killed["started"]);
    assert!((100..=301).contains(&(after.len() - before)));
    assert!(after[before..].iter().any(|seen| seen.param("phrase").as_deref() == Some(CODE)));
    assert!(!project.path("shakedown-out/checkpoint.json").exists());

    assert!(project.run(&fuzz).exits(1).err.contains("nothing is sent"));
    assert_eq!((server.seen().len(), project.report()), (after.len(), report));
}

#[test]
fn resumed_relations_leave_out_the_cases_that_they_tried() {
    let (market, project) = (Market::start(true), Project::new());
    project.write("shakedown.toml", practice_market::config(&market.url));
    project.seeded(&["fuzz", "--include", "GET /*", "--out", "source"], 1, 400).exits(0);
    let relate = ["relate", "source", "--seed", "1", "--workers", "1", "--max-requests", "50000"];
    let requests = || project.report()["requests"].as_u64().unwrap();
    project.run(&relate).exits(0);
    let whole = requests();
    let (rate, slow) = ((whole / 8).to_string(), [&relate[..], &["--rate"]].concat());
    let has_tried = |own: &Value| own["tried"].as_array().is_some_and(|tried| tried.len() > 20);
    kill_when(
        &project,
        &[&slow[..], &[&rate]].concat(),
        "shakedown-out/checkpoint.json",
        has_tried,
    );
    let before = requests();
    project.run(&[&relate[..], &["--resume"]].concat()).exits(0);
    assert!(requests() - before < whole - 20, "{before} and then {} of {whole}", requests());
}

#[test]
fn a_new_run_starts_from_what_an_earlier_one_reached() {
    let (project, server) = vault();
    let fuzz = ["fuzz", "api.json", "--url", &server.url, "--start-from"];
    let first = project.seeded(&[&fuzz[..], &["monday", "--out", "monday"]].concat(), 1, 1500);
    assert!(first.exits(1).err.contains("holds no earlier run"));
    describe(&project, None);
    for (earlier, reaches) in [("nowhere", false), ("monday", true)] {
        project.seeded(&[&fuzz[..], &[earlier]].concat(), 2, 300).exits(1);
        assert_eq!(project.succeeded().contains("GET /vault"), reaches);
    }
}

#[cfg(unix)]
#[test]
fn without_room_on_the_disk_the_earlier_results_stay_whole() {
    let (project, server) = vault();
    project.fuzz(&server.url, 300).exits(1);
    let (before, sent) = (project.files("shakedown-out"), server.seen().len());
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh", BINARY]);
    limited.args(["fuzz", "api.json", "--url", &server.url]).current_dir(project.path(""));
    assert!(Ran::of(&mut limited).exits(2).err.contains("cannot write shakedown-out"));
    assert_eq!((project.files("shakedown-out"), server.seen().len()), (before, sent));
}
