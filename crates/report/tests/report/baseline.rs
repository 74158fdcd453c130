//! Which findings fail a run, and which count as fixed.

use std::fs;

use serde_json::{Value, json};
use shakedown_model::event::{Inconclusive, RunInfo, Skipped, Status};
use shakedown_model::{Event, Finding, Severity};
use shakedown_report::{Accepted, Baseline};

use crate::support::{Bench, column, sample, with};

/// A bench whose next run has its own last report as its baseline.
fn after(findings: &[Finding]) -> Bench {
    let mut bench = Bench::new();
    bench.run(findings);
    bench.options.baseline = Some(Baseline::read(&bench.options.out).unwrap());
    bench
}

/// What becomes of a baseline's finding that a run does not make again.
fn fate(finding: &Finding, info: RunInfo, last: Option<Event>) -> Value {
    let bench = after(std::slice::from_ref(finding));
    bench.feed(with(sample::run(info, &[]), last));
    let report = bench.json("report.json");
    if report["fixed"][0]["id"] == finding.id {
        json!("fixed")
    } else {
        report["not_tested"][0]["reason"].clone()
    }
}

fn only_status(operation: &str, status: u16) -> Option<Event> {
    let mut progress = sample::progress(61);
    progress.operations.get_mut(operation).unwrap().statuses = [(status, 9)].into();
    Some(Event::Progress(progress))
}

#[test]
fn only_new_findings_fail() {
    let findings = sample::findings(4);
    let bench = after(&findings[..3]);
    assert_eq!(bench.run(&findings[..3]).verdict.unwrap().failing, 0);
    let ran = bench.run(&findings[1..]);
    assert_eq!(ran.verdict.unwrap().failing, 1);
    let report = bench.json("report.json");
    assert_eq!(column(&report["findings"], "state"), json!(["known", "new", "known"]));
    assert_eq!(column(&report["fixed"], "id"), json!([findings[0].id]));
    assert!(ran.stdout.contains("Failed: 1 new finding at or above medium"));
    assert!(ran.stdout.contains("Fixed since the baseline (1)"));
}

#[test]
fn a_finding_is_fixed_only_if_the_run_could_have_found_it() {
    let finding = &sample::findings(1)[0];
    let (check, operation, reason) =
        (finding.check.clone(), finding.operation.clone(), String::new());
    let skipped = Event::Skipped(Skipped { check: check.clone(), reason: reason.clone() });
    let suspect =
        Event::Inconclusive(Inconclusive { id: finding.id.clone(), check, operation, reason });
    let info = sample::info;
    let cases = [
        (info(), None, "fixed"),
        (info(), Some(Event::Finished(Status::Interrupted)), "the run did not complete"),
        (RunInfo { checks: vec![], ..info() }, None, "its check was off"),
        (info(), Some(skipped), "its check was skipped"),
        (info(), Some(suspect), "it was suspected again, but not confirmed"),
        (RunInfo { operations: vec![], ..info() }, None, "its operation was not part of this run"),
        (info(), only_status("POST /orders", 400), "its operation never succeeded"),
    ];
    for (info, last, expected) in cases {
        assert_eq!(fate(finding, info, last), expected);
    }
}

#[test]
fn an_operation_that_never_succeeded_before_needs_only_to_answer() {
    let operation = "POST /admin/refunds";
    let finding = sample::finding("server-error", Severity::Medium, operation, "");
    assert_eq!(fate(&finding, sample::info(), only_status(operation, 400)), "fixed");
    assert_eq!(
        fate(&finding, sample::info(), only_status(operation, 401)),
        "its operation never succeeded"
    );
}

#[test]
fn a_partial_run_that_replaces_its_baseline_forgets_nothing() {
    let findings = sample::findings(3);
    let mut bench = after(&findings);
    bench.feed(vec![Event::Started(Box::new(sample::info()))]);
    assert_eq!(bench.json("report.json")["verdict"], "incomplete");
    bench.options.baseline = Some(Baseline::read(&bench.path("report.json")).unwrap());
    assert_eq!(bench.run(&findings).verdict.unwrap().failing, 0);
}

#[test]
fn an_acceptance_needs_all_of_its_parts_to_match() {
    let findings = sample::findings(1);
    let failing = |id: Option<&str>, check: Option<&str>, operation: Option<&str>| {
        let mut bench = Bench::new();
        bench.options.accepted = vec![Accepted {
            id: id.map(Into::into),
            check: check.map(Into::into),
            operation: operation.map(|pattern| pattern.parse().unwrap()),
            reason: "goes away in v2".into(),
        }];
        let ran = bench.run(&findings);
        let failing = ran.verdict.unwrap().failing;
        assert_eq!(ran.stdout.contains("goes away in v2"), failing == 0);
        assert_eq!(ran.stdout.contains("matched no finding"), failing == 1);
        failing
    };
    assert_eq!(failing(Some(&findings[0].id.to_uppercase()), None, None), 0);
    assert_eq!(failing(None, Some("server-error"), Some("POST /ord*")), 0);
    assert_eq!(failing(None, Some("server-error"), Some("GET /ord*")), 1);
    assert_eq!(failing(None, None, None), 1);
}

#[test]
fn a_baseline_reads_however_it_was_saved() {
    let findings = sample::findings(1);
    let bench = after(&findings);
    let windows = format!("\u{feff}{}", bench.text("report.json").replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.clone().into_bytes(), utf16] {
        fs::write(bench.path("saved.json"), bytes).unwrap();
        assert!(Baseline::read(&bench.path("saved.json")).unwrap().contains(&findings[0].id));
    }
}

#[test]
fn a_wrong_baseline_is_refused_with_advice() {
    let findings = sample::findings(1);
    let bench = after(&findings);
    fs::write(bench.path("newer.json"), r#"{"format": 2}"#).unwrap();
    fs::write(bench.path("empty.json"), "").unwrap();
    let cases = [
        ("absent.json", "leave --baseline out"),
        ("scenarios", "does not exist"),
        ("newer.json", "upgrade Shakedown"),
        ("empty.json", "is not a Shakedown report"),
        ("report.sarif", "is not a Shakedown report"),
        (&format!("findings/{}.json", findings[0].id), "name the report.json"),
    ];
    for (name, advice) in cases {
        let error = Baseline::read(&bench.path(name)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(advice), "{error}");
    }
}
