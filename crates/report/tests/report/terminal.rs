//! What a person reads.

use shakedown_model::event::Status;
use shakedown_model::{Event, Place, Severity, Warning};

use crate::support::{Bench, closed, sample, with};

#[test]
fn the_summary_goes_from_findings_to_gaps_to_the_verdict() {
    let (bench, findings) = (Bench::new(), sample::findings(3));
    let ran = bench.run(&findings);
    let parts = [
        &format!(
            "HIGH     An answer leaks a stack trace  [{}]\n  GET /orders/{{id}}\n",
            findings[2].id
        ),
        "body field /quantity2 is 0",
        "curl ",
        "MEDIUM ",
        "LOW ",
        "POST /admin/refunds (403 ×540): every answer was 403",
        "password-ageing: needs app.clock",
        "hang in GET /products",
        "Failed: 2 findings at or above medium\n  Findings  1 high, 1 medium, 1 low\n",
        "4 of 5 operations succeeded; 119,520 requests in 60 s",
        &format!("shakedown replay --out x {}", findings[2].id),
        "report.html\n",
    ];
    let rest = parts.iter().fold(ran.stdout.as_str(), |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{rest}")).1
    });
    assert_eq!(rest, "");
    assert_eq!(ran.stderr.matches("  found ").count(), 3);
}

#[test]
fn many_minor_findings_take_few_lines() {
    let minor = |n: usize| {
        sample::finding("response-schema", Severity::Low, sample::OPERATIONS[n % 5], &n.to_string())
    };
    let ran = Bench::new().run(&(0..200).map(minor).collect::<Vec<_>>());
    assert!(
        ran.stdout.contains("response-schema ×200") && ran.stdout.contains("3 other operations")
    );
    assert!(ran.stdout.contains("Passed: no findings at or above medium"));
    assert!(ran.stdout.lines().count() < 25 && ran.stderr.lines().count() < 15);
}

#[test]
fn many_document_warnings_point_to_the_report_and_hide_no_other() {
    let warning = |message: &str, line: Option<u32>| {
        let place = line.map(|_| Place { file: "api.yaml".into(), line, ..Place::default() });
        Event::Warning(Warning { message: message.into(), place })
    };
    let mut events: Vec<_> = (1..=40).map(|line| warning("bad $ref", Some(line))).collect();
    events.extend([warning("the app restarted", None), warning("the app restarted", None)]);
    events.extend(sample::run(sample::info(), &[]));
    let bench = Bench::new();
    let stderr = bench.feed(events).stderr;
    assert_eq!(stderr.matches("warning: api.yaml:").count(), 5);
    assert_eq!(stderr.matches("the app restarted").count(), 1);
    assert!(
        stderr.contains(&format!(
            "35 more warnings, listed in {}",
            bench.path("report.json").display()
        ))
    );
    assert_eq!(bench.json("report.json")["warnings"].as_array().unwrap().len(), 41);
}

#[test]
fn a_run_that_broke_off_does_not_pass() {
    let events = with(sample::run(sample::info(), &[]), [Event::Finished(Status::TargetLost)]);
    let stdout = Bench::new().feed(events).stdout;
    assert!(stdout.contains("Incomplete: ") && stdout.contains("The target stopped answering"));
}

#[test]
fn closed_pipes_cost_neither_files_nor_verdict() {
    let bench = Bench::new();
    let broken = || std::io::pipe().unwrap().1;
    let events = closed(sample::run(sample::info(), &sample::findings(1)));
    let verdict = bench.reporter().with_output(broken(), broken()).consume(events);
    assert_eq!(verdict.unwrap().failing, 1);
    assert_eq!(bench.json("report.json")["status"], "complete");
}

#[test]
fn one_bug_in_ten_operations_is_shown_once() {
    let summary = |count: usize| {
        let finding = |n: usize| {
            let mut finding =
                sample::finding("server-error", Severity::Medium, &format!("PUT /r{n}"), "x");
            let when = if n == 0 { "the id is 0" } else { "the body is cut short" };
            finding.detail = format!("PUT /r{n} answers 500 when {when}. It says: \"at {n}\"");
            finding
        };
        let findings: Vec<_> = (0..=count).map(finding).collect();
        (Bench::new().run(&findings).stdout, findings)
    };
    assert_eq!(summary(9).0.matches("\n  Answers 500 when ").count(), 10);
    let (stdout, findings) = summary(10);
    assert_eq!(stdout.matches("\n  Answers 500 when ").count(), 2);
    assert_eq!(stdout.matches("PUT /r1\n").count() + stdout.matches("PUT /r1 ").count(), 1);
    assert!(stdout.contains("The same in 9 other operations:"));
    assert!(stdout.contains(&format!("    [{}] PUT /r9\n", findings[9].id)));
}
