//! The vault under the agent: each lock opens by its heuristic alone, and each fault is told apart.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::LazyLock;
use std::thread;

use serde_json::{Value, json};

use crate::jvm::{DOCUMENT, Elsewhere, SECRET, TESTBED, java};
use crate::support::{Project, Ran, operation};

/// Each lock's operation and heuristic.
fn locks() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("../../../../testbed/vault/locks.csv").lines().skip(1);
    rows.map(|row| row.split_once(',').unwrap())
}

fn fuzz(project: &Project, flags: &[&str], app: Vec<String>, requests: u64) -> Ran {
    let app = Vec::from_iter(app.iter().map(String::as_str));
    project.seeded(
        &[&["fuzz"], flags, &["--"], &app, &["--server.port={port}"]].concat(),
        1,
        requests,
    )
}

/// One run on the flawed app, which several tests read.
static RUN: LazyLock<(Project, Ran)> = LazyLock::new(|| {
    let project = Project::new();
    let ran = fuzz(&project, &[DOCUMENT], java("vault", &[], &[]), 8000).exits(1);
    (project, ran)
});

#[test]
#[ignore = "needs Java and the vault"]
fn every_lock_opens_with_only_a_command_line() {
    let opened = RUN.0.succeeded();
    assert_eq!(Vec::from_iter(locks().filter(|(lock, _)| !opened.contains(*lock))), []);
    assert!(RUN.1.err.contains("white-box (Java "), "{}", RUN.1.err);
}

#[test]
#[ignore = "needs Java and the vault"]
fn faults_that_look_alike_are_told_apart_by_exception_and_line() {
    assert_eq!(RUN.0.findings(), ["server-error POST /appraisals"; 3]);
    let sarif: Value = serde_json::from_str(&RUN.0.read("shakedown-out/report.sarif")).unwrap();
    let mut places = BTreeSet::new();
    for index in 0..3 {
        let finding = RUN.0.finding(index);
        let (file, line) =
            (finding["location"]["file"].as_str().unwrap(), &finding["location"]["line"]);
        let source =
            std::fs::read_to_string(format!("{TESTBED}/vault/src/main/java/{file}")).unwrap();
        let code = source.lines().nth(line.as_u64().unwrap() as usize - 1).unwrap();
        let is_division =
            finding["detail"].as_str().unwrap().contains("throws ArithmeticException");
        assert!(code.contains(if is_division { " / " } else { "substring" }), "{code}: {finding}");
        let place = &sarif["runs"][0]["results"][index]["locations"][0]["physicalLocation"];
        assert_eq!(
            (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
            (&json!(file), line)
        );
        places.insert(line.to_string());
    }
    assert_eq!(places.len(), 3);
}

#[test]
#[ignore = "needs Java and the vault"]
fn the_reports_have_the_coverage_and_the_gaps_in_the_document() {
    let (report, lcov) = (RUN.0.report(), RUN.0.read("shakedown-out/coverage.lcov"));
    let coverage = &report["coverage"];
    let count = |value: &Value| value.as_u64().unwrap();
    let sum = |prefix| {
        lcov.lines().filter_map(|own| own.strip_prefix(prefix)?.parse::<u64>().ok()).sum::<u64>()
    };
    assert_eq!(sum("BRH:"), count(&coverage["branches"]["covered"]));
    assert!(sum("LH:") * 10 > sum("LF:") * 8 && sum("LH:") < sum("LF:"));
    let classes = coverage["classes"].as_array().unwrap().iter();
    assert_eq!(
        classes.map(|own| count(&own["lines"]["covered"])).sum::<u64>(),
        count(&coverage["lines"]["covered"])
    );
    assert!(count(&coverage["startup_lines"]) > 0 && coverage["unflipped"][0]["line"].is_u64());
    assert_eq!(coverage["uninstrumented"], json!([]));
    assert_eq!(
        report["timeline"].as_array().unwrap().last().unwrap()["lines"],
        coverage["lines"]["covered"]
    );

    let gaps = report["document_gaps"].as_array().unwrap().iter();
    let named = |gap: &Value| {
        format!("{} {}", gap["operation"].as_str().unwrap(), gap["kind"].as_str().unwrap())
    };
    let expected = [
        "application rule",
        "hatch header",
        "hatch query",
        "parcel body",
        "pigeonholes field",
        "side-door header",
        "side-door query",
        "telegram body",
    ];
    assert_eq!(
        BTreeSet::from_iter(gaps.map(named)),
        expected.map(|own| format!("POST /locks/{own}")).into()
    );
}

#[test]
#[ignore = "needs Java and the vault"]
fn the_twin_draws_nothing_on_two_instances() {
    let project = Project::new();
    let flags =
        [DOCUMENT, "--instances", "2", "--fail-on", "info", "--include", "POST /appraisals"];
    fuzz(&project, &flags, java("vault", &[], &["--vault.flaws=none"]), 800).exits(0);
    let scenarios = project.files("shakedown-out/scenarios");
    assert!(scenarios.iter().any(|(_, text)| text.contains("unstamped bullion")), "{scenarios:?}");
}

/// The same within 5,000 requests and on ten seeds is `bench/ablation.py`.
#[test]
#[ignore = "needs Java and the vault"]
fn a_lock_stays_shut_without_its_heuristic_on_an_app_started_elsewhere() {
    let project = Project::new();
    let app = Elsewhere::start(&project, java("vault", &[], &[]), &["--without", "schedules"]);
    let run = |lock: &str, flags: &[&str], secret: &str| {
        Ran::of(app.fuzz(&project, flags, 150).args(["--include", lock]).env(SECRET.0, secret))
    };
    assert!(
        run("POST /locks/dial", &[], "another").exits(3).err.contains("refused the connection")
    );
    run("POST /locks/watchword", &[], SECRET.1).exits(0);
    assert_eq!(project.succeeded().len(), 1);
    // Without its cap, the sleep would take a minute.
    for (lock, heuristic) in locks().filter(|(_, heuristic)| *heuristic != "sleep-cap") {
        run(lock, &["--without", heuristic, "--disable", "all"], SECRET.1).exits(0);
        assert_eq!(project.succeeded(), BTreeSet::new(), "{lock} opened without {heuristic}");
    }
}

#[test]
#[ignore = "needs Java and the vault"]
fn an_app_that_runs_out_of_memory_is_explained() {
    let project = Project::new();
    let flags = ["http://127.0.0.1:{port}/hoard.yaml", "--timeout", "3s"];
    let ran = fuzz(&project, &flags, java("vault", &["-Xmx64m"], &["--vault.hoard=true"]), 25);
    assert!(ran.err.contains("ran out of memory") && ran.err.contains("-Xmx"), "{ran:?}");
    assert!(
        ran.err.contains("Its last output:\n  ") && ran.err.contains("OutOfMemoryError"),
        "{ran:?}"
    );
    assert_eq!(project.report()["status"], "complete");
}

#[test]
fn a_missing_java_is_named() {
    let project = Project::with_paths(json!({"/a": {"get": operation(json!({}))}}));
    let mut command = project.command(&["fuzz", "api.json", "--", "java", "-jar", "app.jar"]);
    let ran = Ran::of(command.env("PATH", "")).exits(2);
    assert!(ran.err.contains("cannot run `java`") && ran.err.contains("install Java"), "{ran:?}");
}

#[test]
fn what_is_no_agent_of_this_version_is_refused_with_the_fix() {
    let project = Project::with_paths(json!({"/a": {"get": operation(json!({}))}}));
    let app = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", app.local_addr().unwrap());
    let run = |agent: &str| {
        Ran::of(
            project.command(&["fuzz", "api.json", "--url", &url, "--agent", agent]).envs([SECRET]),
        )
    };
    for (answer, code, said) in [
        (
            "{\"protocol\": 2, \"error\": \"too old\"}\n",
            3,
            "speaks protocol 2, and this Shakedown speaks 1; restart",
        ),
        ("HTTP/1.1 400 Bad Request\r\n\r\n", 2, "is no agent"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream).read_line(&mut String::new()).unwrap();
            stream.write_all(answer.as_bytes()).unwrap();
        });
        let ran = run(&address).exits(code);
        assert!(ran.err.contains(said), "{ran:?}");
    }
    assert!(run("192.0.2.1:6480").exits(2).err.contains("loopback"));
}
