//! What lies under `--out`, during a run and after it.

use std::fs;
use std::io::sink;
use std::sync::mpsc;

use serde_json::json;
use shakedown_model::event::{Inconclusive, Status};
use shakedown_model::{Event, Request, Scenario, Step};
use shakedown_report::{ReportError, Reporter, read_finding, read_run, read_scenario};

use crate::support::{Bench, column, names_in, sample, with};

fn scenario(name: &str, path: &str) -> Scenario {
    Scenario {
        name: name.into(),
        ..Scenario::of(vec![Step::send(Request::new("GET", path), None)])
    }
}

fn keeping(scenarios: &[Scenario]) -> Vec<Event> {
    let kept = scenarios.iter().map(|scenario| Event::Scenario(Box::new(scenario.clone())));
    with(sample::run(sample::info(), &[]), kept)
}

#[test]
fn the_report_has_the_promised_fields() {
    let (bench, findings) = (Bench::new(), sample::findings(3));
    assert_eq!(bench.run(&findings).verdict.unwrap().failing, 2);
    let files = [
        "findings",
        "junit.xml",
        "report.html",
        "report.json",
        "report.sarif",
        "scenarios",
        "summary.md",
    ];
    assert_eq!(names_in(&bench.options.out), files);
    let report = bench.json("report.json");
    let expected = json!({
        "format": 1, "status": "complete", "verdict": "failed", "seed": u64::MAX, "requests": 119_520,
        "seconds": 60.0, "coverage": null, "imported": null,
        "skipped": [{"check": "password-ageing", "reason": "needs app.clock"}],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(report.get(key), Some(value), "{key}");
    }
    assert_eq!(column(&report["operations"], "name"), json!(sample::OPERATIONS));
    assert_eq!(report["operations"][4]["statuses"], json!({"403": 540}));
    assert!(report["operations"][4]["reason"].as_str().unwrap().contains("admin = true"));
    assert_eq!(column(&report["findings"], "severity"), json!(["high", "medium", "low"]));
    let stored = bench.path(report["findings"][0]["scenario"].as_str().unwrap());
    assert_eq!(read_finding(&stored).unwrap(), findings[2]);
    assert!(!bench.text("report.json").contains("hunter2"));
}

#[test]
fn the_manual_names_every_field() {
    let bench = Bench::new();
    bench.run(&sample::findings(1));
    let report = bench.json("report.json");
    let manual = include_str!("../../../../docs/reports.md");
    for object in
        [&report, &report["findings"][0], &report["operations"][0], &report["timeline"][0]]
    {
        for key in object.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "docs/reports.md lacks `{key}`");
        }
    }
}

#[test]
fn results_are_on_disk_while_the_run_goes_on() {
    let (bench, findings) = (Bench::new(), sample::findings(1));
    let reporter = bench.reporter().with_output(sink(), sink());
    // Without a buffer, a send returns only when the event before it has been dealt with.
    let (sender, receiver) = mpsc::sync_channel(0);
    let reader = std::thread::spawn(move || reporter.consume(receiver));
    sender.send(Event::Started(Box::new(sample::info()))).unwrap();
    sender.send(Event::Finding(Box::new(findings[0].clone()))).unwrap();
    sender.send(Event::Progress(sample::progress(1))).unwrap();
    assert_eq!(bench.json("report.json")["status"], "running");
    assert_eq!(read_run(&bench.options.out).unwrap().findings, findings);
    drop(sender);
    assert_eq!(reader.join().unwrap().unwrap().failing, 1);
    assert_eq!(bench.json("report.json")["status"], "interrupted");
}

#[test]
fn a_run_that_fails_to_start_touches_nothing() {
    let bench = Bench::new();
    let unstarted = || bench.feed(vec![Event::Finished(Status::TargetLost)]);
    assert_eq!(unstarted().stdout, "");
    assert!(names_in(bench.top.path()).is_empty());
    bench.run(&sample::findings(2));
    let before = bench.text("report.json");
    assert_eq!(unstarted().verdict.unwrap().failing, 0);
    assert_eq!(bench.text("report.json"), before);
    assert_eq!(names_in(&bench.path("findings")).len(), 2);
}

#[test]
fn a_run_replaces_only_its_own_files() {
    let (bench, findings) = (Bench::new(), sample::findings(2));
    bench.run(&findings);
    let first = bench.path(&format!("findings/{}.json", findings[0].id));
    fs::copy(first, bench.path("findings/copy.json")).unwrap();
    fs::write(bench.path("findings/0123abcd.json"), "{}").unwrap();
    fs::write(bench.path("junit.xml"), "<testsuites name=\"pytest\"/>").unwrap();
    let ran = bench.run(&[]);
    assert_eq!(names_in(&bench.path("findings")), ["0123abcd.json", "copy.json"]);
    assert!(bench.text("junit.kept.xml").contains("pytest"));
    assert_eq!(ran.stderr.matches(".kept.").count(), 1, "{}", ran.stderr);
}

#[test]
fn scenarios_add_up_but_a_run_reads_back_its_own() {
    let bench = Bench::new();
    let (a, b, c) = (scenario("../Get É pets", "/a"), scenario("", "/b"), scenario("", "/c"));
    bench.feed(keeping(&[a.clone(), b, a.clone()]));
    bench.feed(keeping(&[a.clone(), c.clone()]));
    let names = names_in(&bench.path("scenarios"));
    let stems: Vec<_> = names.iter().map(|name| name.rsplit_once('-').unwrap().0).collect();
    assert_eq!(stems, ["get-b", "get-c", "get-pets"]);
    let stored = read_run(&bench.options.out).unwrap();
    assert_eq!(stored.scenarios, [a.clone(), c.clone()]);
    assert_eq!((stored.title.as_str(), stored.access.users.len()), ("Shop API", 1));

    let path = bench.path("scenarios").join(&names[2]);
    assert_eq!(read_scenario(&path).unwrap(), a);
    fs::remove_file(&path).unwrap();
    let stored = read_run(&bench.options.out).unwrap();
    assert_eq!((stored.scenarios, stored.missing), (vec![c], vec![path]));
}

#[test]
fn later_news_of_an_id_replaces_the_earlier() {
    let (bench, mut finding) = (Bench::new(), sample::findings(1).remove(0));
    let (id, check, operation) =
        (finding.id.clone(), finding.check.clone(), finding.operation.clone());
    let mut events = sample::run(sample::info(), std::slice::from_ref(&finding));
    events.insert(
        1,
        Event::Inconclusive(Inconclusive { id, check, operation, reason: "flaky".into() }),
    );
    finding.detail = "shorter".into();
    bench.feed(with(events, [Event::Finding(Box::new(finding.clone()))]));
    assert_eq!(column(&bench.json("report.json")["inconclusive"], "check"), json!(["hang"]));
    assert_eq!(read_run(&bench.options.out).unwrap().findings, [finding]);
}

#[test]
fn the_timeline_stays_bounded_and_even() {
    let bench = Bench::new();
    let progress = (61..=5000).map(|second| Event::Progress(sample::progress(second)));
    bench.feed(with(sample::run(sample::info(), &[]), progress));
    let seconds = column(&bench.json("report.json")["timeline"], "seconds");
    let seconds: Vec<f64> = serde_json::from_value(seconds).unwrap();
    assert!((100..=240).contains(&seconds.len()));
    assert_eq!((seconds[0], seconds[seconds.len() - 1]), (0.0, 5000.0));
    assert!(seconds.windows(2).all(|pair| (0.1..100.0).contains(&(pair[1] - pair[0]))));
}

#[test]
fn an_out_that_cannot_be_written_is_refused_early() {
    let mut bench = Bench::new();
    fs::write(&bench.options.out, "a file").unwrap();
    bench.options.out.push("below");
    let error = Reporter::new(bench.options.clone()).err().unwrap().to_string();
    assert!(error.starts_with("cannot write") && error.contains("below"), "{error}");
}

#[test]
fn a_failed_write_costs_only_its_file() {
    let bench = Bench::new();
    fs::create_dir_all(bench.path("report.html/in-the-way")).unwrap();
    let ran = bench.run(&sample::findings(1));
    assert!(
        matches!(ran.verdict, Err(ReportError::Write { path, .. }) if path.ends_with("report.html"))
    );
    assert!(ran.stdout.contains("Failed: 1 finding") && !ran.stdout.contains("report.html"));
    assert_eq!(bench.json("report.json")["status"], "complete");
    assert!(names_in(&bench.options.out).iter().all(|name| !name.ends_with(".tmp")));
}

#[test]
fn reading_back_says_what_is_wrong() {
    let bench = Bench::new();
    let error = || read_run(&bench.options.out).unwrap_err().to_string();
    assert!(error().contains("run a scan first"));
    bench.run(&sample::findings(1));
    fs::write(bench.path("report.json"), bench.text("report.json").replace("findings/", "../"))
        .unwrap();
    assert!(error().contains("outside its folder"));
    let wrong = read_finding(&bench.path("report.json")).unwrap_err().to_string();
    assert!(wrong.contains("report.json as a finding"), "{wrong}");
}
