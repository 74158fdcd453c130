//! The finding of every built-in relation as an exported test. `needs` has those with a clock, a log or TLS.

use std::fs;

use practice_portal::{Flaws, USERS};
use serde_json::json;

use crate::exported::{CURL, HURL, JUNIT, PYTEST, Runner};
use crate::relate::{FOUND, Portal};
use crate::support::Project;

/// The run with the findings of some checks, and without its source inputs, which would each be a test too.
fn findings_of(is_wanted: fn(&str) -> bool) -> Project {
    let (project, mut report) = (Project::new(), FOUND.report());
    report["findings"]
        .as_array_mut()
        .unwrap()
        .retain(|own| is_wanted(own["check"].as_str().unwrap()));
    fs::create_dir_all(project.path("shakedown-out/findings")).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let files = findings.map(|own| format!("shakedown-out/{}", own["scenario"].as_str().unwrap()));
    files.chain(["shakedown.toml".into()]).for_each(|file| project.write(&file, FOUND.read(&file)));
    report["scenarios"] = json!([]);
    project.write("shakedown-out/report.json", report.to_string());
    project
}

/// Each finding is a test that fails on the flaw and passes on the twin, or is left out for one of these reasons.
fn check(runner: &Runner, run: &Project, reasons: &[&str]) {
    let suite = runner.export(run);
    let readme = suite.read("README.md");
    let left_out = Vec::from_iter(readme.lines().filter(|line| line.contains("left out")));
    for line in &left_out {
        assert!(reasons.iter().any(|reason| line.contains(reason)), "{line}");
    }
    let tests = run.findings().len() - left_out.len();
    for (flaws, expected) in [(Flaws::all(), (0, tests)), (Flaws::none(), (tests, 0))] {
        let portal = Portal::start(flaws);
        let reset = format!("curl -sf --noproxy '*' -X POST {}/_reset", portal.url);
        let mut variables =
            vec![("BASE_URL".into(), portal.url.clone()), ("RESET_COMMAND".into(), reset)];
        for (name, password, _) in USERS {
            variables.push((format!("{}_PASSWORD", name.to_uppercase()), (*password).into()));
        }
        assert_eq!(runner.run_with(&suite, variables), expected);
    }
}

#[test]
#[ignore = "needs pytest and requests"]
fn pytest_has_every_finding() {
    check(&PYTEST, &findings_of(|_| true), &[]);
}

#[test]
#[ignore = "needs Maven"]
fn exhaustive_junit_has_every_finding() {
    check(&JUNIT, &findings_of(|_| true), &[]);
}

/// The scripts are slow, so they get only what asks for more than a request and a look at its answer.
#[test]
#[ignore = "needs jq and OpenSSL"]
fn exhaustive_curl_has_the_findings_about_credentials() {
    let is_wanted = |check: &str| {
        ["session", "cookie", "token", "key", "forgery"].iter().any(|word| check.contains(word))
    };
    check(&CURL, &findings_of(is_wanted), &["listen for a callback"]);
}

#[test]
#[ignore = "needs Hurl"]
fn exhaustive_hurl_has_every_finding_that_it_can_express() {
    check(&HURL, &findings_of(|_| true), &["callback", "cookie", "secret", "another logs in"]);
}
