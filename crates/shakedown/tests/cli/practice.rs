//! The practice app: each planted flaw is found, nothing else is, and the twin draws nothing.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use practice_market::{FLAWS, USERS};

use crate::support::{Market, Project, Ran};

pub const REQUESTS: u64 = 25_000;

/// One run on the flawed app, which several tests read and none changes.
pub static DEMO: LazyLock<(Project, Ran)> = LazyLock::new(|| {
    let project = Project::new();
    let ran = project.seeded(&["demo", "--app", "market"], 1, REQUESTS).exits(1);
    (project, ran)
});

fn ids(project: &Project) -> BTreeSet<String> {
    project.report()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["id"].to_string())
        .collect()
}

#[test]
fn the_demo_finds_each_planted_flaw_once() {
    let mut planted: Vec<String> =
        FLAWS.iter().map(|flaw| format!("{} {}", flaw.check, flaw.operation)).collect();
    planted.sort();
    assert_eq!(DEMO.0.findings(), planted);
    let report = DEMO.0.report();
    assert_eq!(report["status"], "complete");
    assert!(report["requests"].as_u64().unwrap() <= REQUESTS);
}

#[test]
fn the_repaired_twin_draws_nothing_and_every_operation_is_reached() {
    let project = Project::new();
    project
        .seeded(&["demo", "--app", "market", "--repaired", "--fail-on", "info"], 2, 10_000)
        .exits(0);
    assert_eq!(project.findings(), [""; 0]);
    assert_eq!(project.succeeded().len(), project.report()["operations"].as_array().unwrap().len());
}

#[test]
fn another_seed_gives_the_same_ids_and_passes_under_the_baseline() {
    let project = Project::new();
    let baseline = DEMO.0.path("shakedown-out/report.json");
    project
        .seeded(
            &[
                "demo",
                "--app",
                "market",
                "--fail-on",
                "low",
                "--baseline",
                baseline.to_str().unwrap(),
            ],
            3,
            REQUESTS,
        )
        .exits(0);
    assert_eq!(ids(&project), ids(&DEMO.0));
}

#[test]
fn findings_replay_on_the_flaw_and_not_on_the_twin() {
    let before = DEMO.0.files("shakedown-out");
    let flawed = DEMO.0.run(&["replay"]).exits(1);
    assert_eq!(flawed.out.matches("still shows").count(), FLAWS.len(), "{}", flawed.out);
    let twin = Market::start(true);
    let repaired = DEMO.0.run(&["replay", "--url", &twin.url]).exits(0);
    assert_eq!(repaired.out.matches("fixed ").count(), FLAWS.len(), "{}", repaired.out);
    assert_eq!(DEMO.0.files("shakedown-out"), before);
}

#[test]
fn kept_scenarios_replay_on_a_fresh_instance() {
    let files: Vec<String> = DEMO
        .0
        .files("shakedown-out/scenarios")
        .into_iter()
        .map(|(path, _)| path.display().to_string())
        .collect();
    assert!(files.len() > 30);
    let arguments: Vec<&str> =
        std::iter::once("replay").chain(files.iter().map(String::as_str)).collect();
    DEMO.0.run(&arguments).exits(0);
}

#[test]
fn findings_are_shrunk() {
    for index in 0..FLAWS.len() {
        let finding = DEMO.0.finding(index);
        let follow_up = finding["runs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|run| run["role"] == "follow-up")
            .unwrap();
        let steps = follow_up["scenario"]["steps"].as_array().unwrap();
        assert!(steps.len() <= 5, "{finding:#}");
        if finding["check"] == "hang" {
            assert_eq!(
                steps[0]["request"]["query"],
                serde_json::json!([{"name": "per_page", "value": "0"}])
            );
        }
    }
}

#[test]
fn no_password_reaches_any_output() {
    let (project, ran) = &*DEMO;
    let terminal = [("stdout".into(), ran.out.clone()), ("stderr".into(), ran.err.clone())];
    for (path, text) in project.files("shakedown-out").into_iter().chain(terminal) {
        assert!(
            USERS.iter().all(|(_, password, _)| !text.contains(password)),
            "{}",
            path.display()
        );
    }
}

#[test]
#[ignore = "needs jq"]
fn the_printed_curl_commands_reproduce_the_crashes() {
    let market = Market::start(false);
    let stored = shakedown_report::read_run(&DEMO.0.path("shakedown-out")).unwrap();
    for finding in stored.findings.iter().filter(|finding| finding.check == "server-error") {
        let printed = shakedown_export::curl_command(finding, &stored.access, &stored.url);
        // The terminal has `replay` in the place of a long command.
        let is_shown = printed.lines().all(|line| DEMO.1.out.contains(line));
        assert_eq!(is_shown, printed.len() <= 1000, "{printed}\n{}", DEMO.1.out);
        let script = printed.replace(&stored.url, &market.url);
        let ran = Ran::of(
            Command::new("sh").args(["-c", &script]).envs(Market::passwords()).env("no_proxy", "*"),
        );
        assert!(ran.out.contains("HTTP/1.1 500"), "{script}\n{ran:?}");
    }
}

#[test]
fn init_then_fuzz_reaches_logged_in_operations() {
    let (project, market) = (Project::new(), Market::start(true));
    Ran::of(project.command(&["init", &market.url, "--user", "alice"]).envs(Market::passwords()))
        .exits(0);
    Ran::of(
        project
            .command(&["fuzz", "--seed", "1", "--max-requests", "1500"])
            .envs(Market::passwords()),
    )
    .exits(0);
    assert!(
        project.succeeded().contains("GET /me") && project.succeeded().contains("POST /orders")
    );
}
