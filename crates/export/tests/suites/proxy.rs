//! Suites whose stubs are for remote hosts, against the practice apps that call such hosts.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shakedown_export::{Exported, Format, Suite, export};
use shakedown_model::stub::{CONNECTION, Reply};
use shakedown_model::{
    Access, Body, Content, Exchange, Fact, Fault, Finding, Param, Scenario, Step, Stub, Upstream,
};

use crate::cases::{self, expecting, get};
use crate::layout::file;
use crate::shell;

fn stub(upstream: &str, call: &str, body: Value) -> Stub {
    let (method, path) = call.split_once(' ').unwrap_or((call, ""));
    let body = Some(Body { media_type: "application/json".into(), content: Content::Json(body) });
    let reply = Reply { status: 200, headers: vec![Param::new("X-Service-Tier", "express")], body };
    Stub {
        upstream: upstream.into(),
        method: method.into(),
        path: path.into(),
        reply,
        calls: 1,
        ..Stub::default()
    }
}

fn failing(stub: &Stub, fault: Fault) -> Stub {
    Stub { fault: Some(fault), ..stub.clone() }
}

fn step(path: &str, stubs: &[Stub], status: u16) -> Step {
    Step { stubs: stubs.to_vec(), ..expecting(get(path, None), [Fact::status(status)]) }
}

fn crash(path: &str, stub: Stub) -> Finding {
    cases::finding(
        &format!("GET {path}"),
        vec![vec![step(path, &[Stub { calls: 0, ..stub }], 500)]],
    )
}

fn exported(
    format: Format,
    upstreams: &[Upstream],
    findings: &[Finding],
    tests: Vec<Vec<Step>>,
) -> Exported {
    let scenarios: &[Scenario] = &Vec::from_iter(tests.into_iter().map(Scenario::of));
    let (url, access) = ("http://127.0.0.1:1", &Access::default());
    export(format, &Suite { title: "", url, access, upstreams, reset: None, findings, scenarios })
}

#[test]
fn a_bare_socket_is_left_out_but_an_outage_is_not() {
    let connection = |host| stub(host, CONNECTION, Value::Null);
    let tests = vec![
        vec![step("/print", &[connection("printer.test:9100")], 200)],
        vec![step("/rate", &[failing(&connection("rates.test:80"), Fault::Unresolved)], 503)],
        vec![step("/rate", &[stub("rates.test:80", "GET /rate", json!(1))], 200)],
        vec![step("/label", &[connection("localhost:9190")], 200)],
    ];
    let suite = exported(Format::Junit, &[], &[], tests.clone());
    assert_eq!(suite.tests, 3);
    assert_eq!(suite.mocks, ["rates.test:80", "localhost:9190"]);
    assert_eq!(
        suite.notes,
        [
            "get_print_answers_200: left out, because the app opens a bare socket to printer.test:9100, \
             which no proxy setting redirects; it needs `shakedown replay` with the agent",
            "a proxy cannot refuse a connection or leave a name unresolved, so in 1 of the tests it resets the connection",
        ]
    );
    assert!(file(&suite, "BehaviorTest.java").contains("Hosts.class"));
    assert!(file(&suite, "Settings.java").contains(r#".at("rates[.]test(:80)?")"#));

    let stubs = exported(Format::Wiremock, &[], &[], tests);
    assert_eq!((stubs.tests, stubs.notes.len()), (1, 3));
}

#[test]
fn an_upstream_with_a_variable_needs_no_proxy() {
    let (env, host) = (Some("RATES_URL".into()), Some("rates.test:80".into()));
    let upstreams = [Upstream { name: "rates".into(), env, host, ..Upstream::default() }];
    let tests = vec![vec![step("/rate", &[stub("rates.test:80", "GET /rate", json!(1))], 200)]];
    let suite = exported(Format::Junit, &upstreams, &[], tests);
    assert!(!file(&suite, "BehaviorTest.java").contains("Hosts.class"));
    assert!(!file(&suite, "README.md").contains("proxy"));
}

#[test]
fn a_deliberate_502_repairs_a_crash_that_a_stub_caused() {
    let mut finding = crash("/load", stub("fleet.test:80", "GET /fleet", json!({"vans": 0})));
    finding.verdict[0].fact = Fact::Status { min: 500, max: 599 };
    finding.runs[0].evidence = vec![Exchange { status: Some(500), ..Exchange::default() }];
    let code = |finding: &Finding| {
        file(
            &exported(Format::Pytest, &[], std::slice::from_ref(finding), vec![]),
            "test_findings.py",
        )
        .to_owned()
    };
    assert!(code(&finding).contains("if get_load.status == 500:"));
    finding.runs[0].scenario.steps[0].stubs.clear();
    assert!(code(&finding).contains("if 500 <= get_load.status <= 599:"));
}

fn testbed(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testbed").join(path)
}

/// Runs a suite, and checks how many of its tests fail and how many are skipped. The others must pass.
fn run(format: Format, suite: &Exported, app: &str, [failed, skipped]: [usize; 2]) -> String {
    let directory = tempfile::tempdir().unwrap();
    for file in &suite.files {
        let path = directory.path().join(&file.path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &file.content).unwrap();
    }
    let (line, summary) = if format == Format::Junit {
        let summary = format!(
            "Tests run: {}, Failures: {failed}, Errors: 0, Skipped: {skipped}\n",
            suite.tests
        );
        (format!("{} -B -Dmaven.compiler.failOnWarning=true", suite.run), summary)
    } else {
        let counts =
            [(failed, "failed"), (suite.tests - failed - skipped, "passed"), (skipped, "skipped")];
        let counts =
            counts.iter().filter(|own| own.0 > 0).map(|(count, end)| format!("{count} {end}"));
        (
            format!("ruff check . && {}", suite.run),
            format!("= {} in ", Vec::from_iter(counts).join(", ")),
        )
    };
    let done = shell(&line, directory.path()).env("APP_COMMAND", app).output().unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    assert!(
        output.contains(&summary) && !output.contains("SetupError"),
        "{output}\nexpected {summary}"
    );
    output
}

fn check_teller(format: Format) {
    let rates =
        Upstream { name: "rates".into(), env: Some("RATES_URL".into()), ..Upstream::default() };
    let branch = |city| stub("directory.test:443", "GET /branch", json!({"city": city}));
    let oslo = branch(json!("Oslo"));
    let mut tests = vec![
        vec![step("/branch", std::slice::from_ref(&oslo), 200), step("/branch", &[], 502)],
        vec![step("/market", &[stub("rates", "GET /market", json!({"open": true}))], 200)],
        vec![step(
            "/preview?url=https://203.0.113.7/a/1",
            &[stub("203.0.113.7:443", "GET /a/{id}", json!(1))],
            200,
        )],
        // The app makes this call, but its stub is for another host.
        vec![step(
            "/branch",
            &[stub("other.test:443", "GET /branch", json!({"city": "Oslo"}))],
            200,
        )],
    ];
    let faults = [Fault::Unresolved, Fault::Reset, Fault::Malformed];
    tests.push(faults.map(|fault| step("/branch", &[failing(&oslo, fault)], 502)).into());
    let suite = exported(format, &[rates], &[crash("/branch", branch(Value::Null))], tests);
    let app = format!("python3 '{}' --port {{port}}", testbed("teller/teller.py").display());
    let output = run(format, &suite, &app, [1, 1]);
    assert!(
        output.contains("other.test:443") && output.contains("came through the proxy"),
        "{output}"
    );
}

fn check_courier(format: Format) {
    let greeting = || json!("HELLO THERE!!!");
    let wanted = [
        ("auth0", "auth.test:6789", "POST /oauth/token", json!({"access_token": "t"})),
        ("url/http", "url.test:8123", "GET /greeting", greeting()),
        ("url/https", "secure-url.test:443", "GET /greeting", greeting()),
        ("okhttp2/http", "okhttp2.test:8123", "GET /greeting", greeting()),
        ("okhttp2/https", "secure-okhttp2.test:443", "GET /greeting", greeting()),
        ("okhttp3/http", "okhttp3.test:8123", "GET /greeting", greeting()),
        ("okhttp3/https", "secure-okhttp3.test:443", "GET /greeting", greeting()),
        ("jdk-client", "lockers.test:443", "GET /locker", json!({"state": "open"})),
        ("apache", "customs.test:443", "GET /clearance", json!({"cleared": true})),
        ("rest-template", "routes.test:80", "GET /route", json!({"stops": 41})),
        ("rest-client", "addresses.test:80", "GET /address", json!({"country": "Norway"})),
        ("web-client", "weather.test:443", "GET /today", json!({"sky": "clear"})),
        ("address", "203.0.113.7:8080", "GET /gate", json!({"open": true})),
        ("parcels/7", "tracking.test:80", "GET /parcels/{id}/state", json!({"state": "delivered"})),
        ("header", "accounts.test:80", "GET /account", json!({})),
    ];
    let tests = wanted.map(|(case, host, call, body)| {
        let (path, own) = (format!("/cases/{case}"), [stub(host, call, body)]);
        let down = [failing(&stub(host, CONNECTION, Value::Null), Fault::Refused)];
        vec![
            step(&path, &own, 200),
            step(&path, &[], 424),
            step(&path, &down, 503),
            step(&path, &own, 200),
        ]
    });
    let finding = crash("/load", stub("fleet.test:80", "GET /fleet", json!({"vans": 0})));
    let suite = exported(format, &[], &[finding], tests.into());
    let jar = testbed("courier/target/courier.jar");
    let app =
        format!("java -XX:TieredStopAtLevel=1 -jar '{}' --server.port={{port}}", jar.display());
    run(format, &suite, &app, [1, 0]);
    run(format, &suite, &format!("{app} --courier.flaws=none"), [0, 0]);
}

#[test]
#[ignore = "needs pytest, ruff and openssl"]
fn pytest_plays_the_hosts_of_the_teller() {
    check_teller(Format::Pytest);
}

#[test]
#[ignore = "needs Maven"]
fn exhaustive_junit_plays_the_hosts_of_the_teller() {
    check_teller(Format::Junit);
}

#[test]
#[ignore = "needs Maven and the courier's jar"]
fn exhaustive_junit_plays_the_hosts_of_every_jvm_client() {
    check_courier(Format::Junit);
}

#[test]
#[ignore = "needs pytest, ruff, openssl and the courier's jar"]
fn exhaustive_pytest_plays_the_hosts_of_every_jvm_client() {
    check_courier(Format::Pytest);
}
