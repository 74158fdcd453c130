//! JUnit XML: a case for each finding and each operation. Its failures are the verdict's.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use shakedown_model::Finding;
use shakedown_model::event::Status;

use crate::report::{Entry, Operation, Report, View};
use crate::wording::{self, counted, line};

const COMMAND_LENGTH: usize = 10_000;

pub fn render(view: &View) -> String {
    let report = &view.report;
    let findings = view.findings().map(|(entry, finding)| finding_case(view, entry, finding));
    let judged = report.operations.iter().filter(|own| own.succeeded || own.reason.is_some());
    let operations = judged.map(|operation| operation_case(report, operation));
    let skipped_checks = report
        .skipped
        .iter()
        .map(|check| case("run", &format!("check {}", check.check), skipped(&check.reason)));
    let mut junit = quick_junit::Report::new("Shakedown");
    junit.set_time(Duration::try_from_secs_f64(report.seconds).unwrap_or_default());
    let suites: [(&str, Vec<TestCase>); 3] = [
        ("findings", findings.collect()),
        ("operations", operations.collect()),
        ("run", [run_case(report)].into_iter().chain(skipped_checks).collect()),
    ];
    for (name, cases) in suites.into_iter().filter(|(_, cases)| !cases.is_empty()) {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    // Only its writer can make serializing fail, and this one is memory.
    junit.to_string().unwrap_or_default()
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(line(name, 400), status);
    case.set_classname(format!("shakedown.{}", line(class, 100))).set_time(Duration::ZERO);
    case
}

fn skipped(reason: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(line(reason, 1000));
    status
}

/// Keeps a run that broke off from looking green.
fn run_case(report: &Report) -> TestCase {
    let mut status = TestCaseStatus::success();
    if report.status != Status::Complete {
        status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(wording::caveat(report).unwrap_or_default());
    }
    let mut case = case("run", "the run completes", status);
    case.set_system_out(
        report.verdict.map_or(wording::ground(report), |_| wording::effort(report)),
    );
    case
}

fn finding_case(view: &View, entry: &Entry, finding: &Finding) -> TestCase {
    let description = format!(
        "{}\n\nWhy it matters: {}\n\nHow to fix it: {}\n\n{}",
        line(&finding.detail, 2000),
        line(&finding.why, 2000),
        line(&finding.fix, 2000),
        view.command(finding, COMMAND_LENGTH)
    );
    let mut status = if entry.failing {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(line(&finding.detail, 300)).set_type(finding.severity.name());
        status
    } else {
        let below = || format!("{} is below --fail-on {}", entry.severity, view.report.fail_on);
        skipped(&wording::excuse(entry).unwrap_or_else(below))
    };
    status.set_description(description);
    // The id comes first, so that clipping cannot give two cases one name.
    let name = format!("[{}] {}: {}", finding.id, finding.operation, finding.title);
    case(&finding.check, &name, status)
}

fn operation_case(report: &Report, operation: &Operation) -> TestCase {
    let status = match &operation.reason {
        Some(reason) => skipped(&format!("never succeeded: {reason}")),
        None => TestCaseStatus::success(),
    };
    let mut case = case("operations", &operation.name, status);
    case.set_system_out(format!(
        "{}, {}\n{}",
        counted(operation.requests, "request"),
        counted(report.count(|entry| entry.operation == operation.name), "finding"),
        wording::statuses(operation, 20)
    ));
    case
}
