//! How a run repeats and how it ends.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::stub::{Reply, Seen, Stub};
use crate::support::{Market, Project, operation, parameter};

#[test]
fn a_seed_repeats_its_requests() {
    let requests = |seed| {
        let (project, market) = (Project::new(), Market::start(true));
        project.write(
            "shakedown.toml",
            practice_market::config(&market.url).replace("\"1s\"", "\"60s\""),
        );
        project.seeded(&["fuzz", "--har", "run.har"], seed, 2500).exits(0);
        let har: serde_json::Value = serde_json::from_str(&project.read("run.har")).unwrap();
        let entries = har["log"]["entries"].as_array().unwrap().iter();
        entries
            .map(|entry| entry["request"].to_string().replace(&market.url["http://".len()..], ""))
            .collect::<Vec<_>>()
    };
    let first = requests(5);
    assert!((2300..=2500).contains(&first.len()), "{}", first.len());
    assert!(first == requests(5));
    assert!(first != requests(6));
}

fn crashing() -> (Project, Stub) {
    let size = [parameter("query", "size", json!({"type": "integer"}))];
    let project =
        Project::with_paths(json!({"/a": {"get": operation(json!({"parameters": size}))}}));
    (
        project,
        Stub::start(|seen: &Seen| {
            Reply::empty(if seen.param("size").as_deref() == Some("0") { 500 } else { 200 })
        }),
    )
}

#[test]
fn a_time_budget_ends_the_run() {
    let (project, server) = crashing();
    let ran = project.run(&[
        "fuzz",
        "api.json",
        "--url",
        &server.url,
        "--budget",
        "3s",
        "--rate",
        "200",
        "--fail-on",
        "high",
    ]);
    ran.exits(0);
    assert_eq!(project.report()["status"], "complete");
    assert!(server.seen().len() <= 1000);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_what_was_found() {
    let (project, server) = crashing();
    let arguments = [
        "fuzz",
        "api.json",
        "--url",
        &server.url,
        "--seed",
        "1",
        "--max-requests",
        "200000",
        "--rate",
        "500",
        "--disable",
        "invalid-input-accepted",
    ];
    let mut child =
        project.command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while project.path("shakedown-out/findings").read_dir().map_or(0, Iterator::count) == 0
        && child.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(project.report()["status"], "interrupted");
    assert_eq!(project.findings(), ["server-error GET /a"]);
}

#[test]
fn an_app_that_dies_for_good_is_reported_as_lost() {
    let (project, market) = (Project::new(), Market::start(false));
    project.write("shakedown.toml", practice_market::config(&market.url));
    project
        .seeded(
            &["fuzz", "--disable", "all", "--enable", "app-died", "--exclude", "GET /shops"],
            1,
            40_000,
        )
        .exits(3);
    let report = project.report();
    assert_eq!(report["status"], "target-lost");
    assert_eq!(report["inconclusive"][0]["operation"], "PATCH /orders/{id}");
}

#[test]
fn an_accepted_finding_does_not_fail_the_run() {
    let (project, server) = crashing();
    project.fuzz(&server.url, 300).exits(1);
    let id = project.report()["findings"][0]["id"].clone();
    project
        .write("shakedown.toml", format!("[[accept]]\nid = {id}\nreason = \"Nobody sends 0\"\n"));
    project.fuzz(&server.url, 300).exits(0);
    assert!(project.read("shakedown-out/report.json").contains("Nobody sends 0"));
}

#[test]
fn lists_and_completions_print() {
    let (project, _) = crashing();
    assert_eq!(project.run(&["list", "operations", "api.json"]).exits(0).out, "GET /a\n");
    assert!(project.run(&["list", "checks"]).exits(0).out.contains("server-error"));
    assert!(project.run(&["completions", "bash"]).exits(0).out.contains("--max-requests"));
    assert!(project.run(&["fuzz", "--help"]).exits(0).out.contains("Examples:"));
}
