//! Each foreseen failure gives one message and its exit status, and leaves earlier results alone.

use serde_json::json;

use crate::stub::{Reply, Stub};
use crate::support::{Market, Project, operation};

fn project() -> Project {
    Project::with_paths(json!({"/a": {"get": operation(json!({}))}}))
}

#[track_caller]
fn check(project: &Project, arguments: &[&str], code: i32, says: &[&str]) -> String {
    let ran = project.run(arguments).exits(code);
    assert_eq!(ran.err.lines().filter(|line| line.starts_with("error")).count(), 1, "{}", ran.err);
    assert!(says.iter().all(|words| ran.err.contains(words)), "{}", ran.err);
    assert!(ran.out.is_empty() && !project.path("shakedown-out").exists(), "{}", ran.out);
    ran.err
}

/// An address on which nothing listens: no unprivileged process can open this port.
const CLOSED: &str = "http://127.0.0.1:1";

#[test]
fn a_missing_or_malformed_document() {
    let project = project();
    check(&project, &["fuzz", "nope.yaml", "--url", CLOSED], 2, &["nope.yaml"]);
    project.write("bad.json", "{\"openapi\": \"3.0.0\",\n  \"paths\": {]");
    check(&project, &["fuzz", "bad.json", "--url", CLOSED], 2, &["bad.json", "2"]);
    let server = Stub::start(|_| Reply::empty(404));
    check(&project, &["fuzz", &format!("{}/api.json", server.url)], 2, &["404"]);
    check(&project, &["fuzz"], 2, &["no OpenAPI document is named"]);
    check(&project, &["fuzz", "api.json"], 2, &["--url"]);
}

#[test]
fn a_missing_or_malformed_configuration() {
    let project = project();
    check(&project, &["fuzz", "--config", "nope.toml"], 2, &["nope.toml"]);
    project.write("shakedown.toml", "url = \"http://127.0.0.1:1\n");
    check(&project, &["fuzz"], 2, &["shakedown.toml:1"]);
    project.write("shakedown.toml", "opnapi = \"api.json\"\n");
    check(&project, &["fuzz"], 2, &["opnapi", "`openapi`"]);
}

#[test]
fn bad_flags() {
    let project = project();
    let server = Stub::start(|_| Reply::empty(200));
    let fuzz = |more: &[&'static str]| [&["fuzz", "api.json", "--url", &server.url], more].concat();
    check(&project, &fuzz(&["--budget", "soon"]), 2, &["--budget"]);
    check(&project, &fuzz(&["--disable", "hangs"]), 2, &["did you mean `hang`"]);
    check(&project, &fuzz(&["--include", "GET /b"]), 2, &["none of the 1 operations"]);
    check(&project, &fuzz(&["--baseline", "old.json"]), 2, &["old.json"]);
    assert!(!check(&project, &fuzz(&["-H", "Bearer s3cret-value"]), 2, &["-H"]).contains("s3cret"));
    check(&project, &["replay"], 2, &["shakedown-out"]);
}

#[test]
fn a_closed_port() {
    check(&project(), &["fuzz", "api.json", "--url", CLOSED], 3, &["127.0.0.1:1"]);
}

#[test]
fn an_app_that_exits_at_once() {
    check(
        &project(),
        &["fuzz", "api.json", "--", "sh", "-c", "echo no database >&2; exit 7"],
        3,
        &["no database"],
    );
}

#[test]
fn a_wrong_password() {
    let (project, market) = (project(), Market::start(true));
    project.write(
        "shakedown.toml",
        practice_market::config(&market.url)
            .replace(practice_market::USERS[1].1, "not-the-Passw0rd"),
    );
    assert!(!check(&project, &["fuzz"], 3, &["bob", "401"]).contains("not-the-Passw0rd"));
}

#[test]
fn a_failed_start_leaves_the_last_run_whole() {
    let (project, server) = (project(), Stub::start(|_| Reply::empty(500)));
    project.fuzz(&server.url, 100).exits(1);
    let before = project.files("shakedown-out");
    project.fuzz(CLOSED, 100).exits(3);
    assert_eq!(project.files("shakedown-out"), before);
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let (project, server) = (project(), Stub::start(|_| Reply::empty(200)));
    project.write(
        "shakedown.toml",
        format!("url = \"{}\"\nopenapi = \"api.json\"\nmax_requests = 50\nseed = 1\n", server.url),
    );
    let seed = |variable: Option<&str>, arguments: &[&str]| {
        crate::support::Ran::of(
            project.command(arguments).envs(variable.map(|value| ("SHAKEDOWN_SEED", value))),
        )
        .exits(0);
        project.report()["seed"].clone()
    };
    assert_eq!(
        [
            seed(None, &["fuzz"]),
            seed(Some("2"), &["fuzz"]),
            seed(Some("2"), &["fuzz", "--seed", "3"])
        ],
        [1, 2, 3]
    );
}
