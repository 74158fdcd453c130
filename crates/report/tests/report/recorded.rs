//! Runs that start from recordings: `import`, `record` and `mutate`.

use serde_json::json;
use shakedown_model::event::{OperatorTally, RunInfo, Status};
use shakedown_model::*;
use shakedown_report::read_run;

use crate::support::{Bench, column, names_in, sample, with};

fn info(command: &str) -> RunInfo {
    let stock = Upstream { name: "stock".into(), port: Some(9001), ..Upstream::default() };
    RunInfo { command: command.into(), upstreams: vec![stock], ..sample::info() }
}

fn stub(fault: Option<Fault>) -> Stub {
    let body = Request::new("", "").with_json(json!({"left": 3})).body;
    let reply = Reply { status: 200, body, ..Reply::default() };
    let (upstream, method, path) = ("stock".into(), "GET".into(), "/stock/{id}".into());
    Stub { upstream, method, path, reply, fault, calls: 1, ..Stub::default() }
}

/// A login and 39 requests, of which every third calls an upstream.
fn session(number: usize) -> Event {
    let login = Step { user: Some("alice".into()), ..Step::new(Action::Login {}) };
    let mut steps = vec![Step { labels: vec![Label::Login, Label::TokenCreation], ..login }];
    steps.extend((1..40).map(|index| Step {
        labels: vec![Label::Token],
        stubs: Vec::from_iter((index % 3 == 1).then(|| stub(None))),
        expect: vec![Fact::status(200)],
        ..Step::send(Request::new("GET", format!("/shelves/{}", number + index)), Some("alice"))
    }));
    let (name, service) = (format!("session {number}"), Some("shop.test:80".into()));
    Event::Scenario(Box::new(Scenario { name, service, ..Scenario::of(steps) }))
}

pub fn import(sessions: usize) -> Vec<Event> {
    let ends = [Event::Imported { exchanges: 57, skipped: 12 }, Event::Finished(Status::Complete)];
    let started = [Event::Started(Box::new(info("import")))];
    started.into_iter().chain((0..sessions).map(session)).chain(ends).collect()
}

pub fn mutate() -> Vec<Event> {
    let mut findings = sample::findings(1);
    for (run, fault) in findings[0].runs.iter_mut().zip([None, Some(Fault::Reset)]) {
        run.scenario.steps[1].stubs = vec![stub(fault)];
        let call = |path, stub| UpstreamCall {
            shapes: Vec::new(),
            upstream: "stock".into(),
            request: Request::new("GET", path),
            stub,
        };
        run.evidence[1].calls = vec![call("/stock/17", Some(0)), call("/prices", None)];
    }
    let tally = |operator: &str, pass, fail| OperatorTally {
        operator: operator.into(),
        mutants: pass + fail + 2,
        pass,
        fail,
        inconclusive: 2,
    };
    let operators = vec![tally("dependency-failure", 7, 1), tally("token-removal", 1200, 0)];
    let mut events = sample::run(info("mutate"), &findings);
    events.retain(|event| !matches!(event, Event::NeverSucceeded { .. }));
    with(
        events,
        [Event::Imported { exchanges: 57, skipped: 12 }, Event::Operators(operators), session(0)],
    )
}

#[test]
fn an_import_has_no_verdict_and_keeps_earlier_findings() {
    let bench = Bench::new();
    bench.run(&sample::findings(2));
    let ran = bench.feed(import(3));
    assert!(
        ran.stdout.starts_with("\nImported: 3 test cases from 57 exchanges, 12 skipped\n  Cases ")
    );
    assert_eq!(ran.stdout.lines().count(), 4, "{}", ran.stdout);
    assert!(ran.stderr.starts_with("Keeping 2 findings of") && ran.stderr.lines().count() == 1);
    let report = bench.json("report.json");
    assert_eq!(report["imported"], json!({"exchanges": 57, "skipped": 12}));
    assert_eq!(
        json!([report["verdict"], report["operations"], report["findings"]]),
        json!([null, [], []])
    );
    assert_eq!(names_in(&bench.path("findings")).len(), 2);
    assert_eq!(read_run(&bench.options.out).unwrap().upstreams, info("import").upstreams);
    bench.run(&[]);
    assert!(names_in(&bench.path("findings")).is_empty());
}

#[test]
fn a_mutate_run_has_a_table_of_operators_and_blames_no_operation_unasked() {
    let bench = Bench::new();
    let stdout = bench.feed(mutate()).stdout;
    let table = "\
Operator              mutants     pass     fail  inconclusive
  dependency-failure       10        7        1             2
  token-removal         1,202    1,200        0             2
  total                 1,212    1,207        1             4
";
    assert!(
        stdout.contains(table) && stdout.contains("Imported  57 exchanges, 12 skipped"),
        "{stdout}"
    );
    assert!(!stdout.contains("never succeeded"));
    assert!(bench.text("summary.md").contains("| dependency-failure | 10 | 7 | 1 | 2 |\n"));
    assert_eq!(column(&bench.json("report.json")["operators"], "fail"), json!([1, 0]));
}

#[test]
fn the_page_grows_little_with_each_test_case() {
    let sizes = [1, 301].map(|sessions| {
        let bench = Bench::new();
        bench.feed(import(sessions));
        bench.text("report.html").len()
    });
    assert!((100..1500).contains(&((sizes[1] - sizes[0]) / 300)), "{sizes:?}");
}
