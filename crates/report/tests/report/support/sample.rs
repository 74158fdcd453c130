//! A made-up run against a shop, as events.

use std::time::Duration;

use serde_json::json;
use shakedown_model::event::{Inconclusive, Progress, RunInfo, Skipped, Status, Tally};
use shakedown_model::finding::finding_id;
use shakedown_model::*;

pub const OPERATIONS: [&str; 5] = [
    "GET /orders/{id}",
    "POST /orders",
    "GET /products",
    "DELETE /orders/{id}",
    "POST /admin/refunds",
];

pub fn info() -> RunInfo {
    let password = Some(Secret::new("hunter2", "ALICE_PASSWORD"));
    let login = Login { kind: LoginKind::Basic, ..Login::default() };
    RunInfo {
        command: "fuzz".into(),
        url: "http://127.0.0.1:8080".into(),
        title: "Shop API".into(),
        seed: u64::MAX,
        budget: Some(Duration::from_secs(60)),
        operations: OPERATIONS.map(|name| (name.to_owned(), Place::default())).into(),
        checks: ["server-error", "response-schema", "stack-trace"].map(String::from).into(),
        access: Access {
            login: Some(login),
            users: vec![User { name: "alice".into(), password, ..User::default() }],
            ..Access::default()
        },
        ..RunInfo::default()
    }
}

/// The totals after some seconds. The last operation only ever gets 403.
pub fn progress(seconds: u64) -> Progress {
    let tallies = OPERATIONS.iter().zip(0..).map(|(name, index)| {
        let statuses: &[(u16, u64)] = match index {
            4 => &[(403, 9)],
            _ if seconds < index * index => &[(400, 50)],
            1 => &[(201, 310), (400, 205), (500, 4)],
            _ => &[(200, 380), (401, 12), (404, 96)],
        };
        let statuses = statuses.iter().map(|(status, rate)| (*status, rate * seconds));
        let requests = statuses.clone().map(|(_, count)| count).sum();
        (name.to_string(), Tally { requests, statuses: statuses.collect() })
    });
    Progress {
        code: None,
        elapsed: Duration::from_secs(seconds),
        requests: tallies.clone().map(|(_, tally)| tally.requests).sum(),
        operations: tallies.collect(),
    }
}

fn order(role: Role, quantity: i64, status: u16, body: serde_json::Value) -> Run {
    let answer = |request: &Request, status, body: serde_json::Value| Exchange {
        request: Some(request.clone()),
        status: Some(status),
        headers: vec![
            Param::new("content-type", "application/json"),
            Param::new("x-request-id", format!("r{quantity}")),
        ],
        body: body.to_string(),
        ..Exchange::default()
    };
    let list = Request::new("GET", "/products");
    let order =
        Request::new("POST", "/orders").with_json(json!({"product": 17, "quantity": quantity}));
    let evidence = vec![
        answer(&list, 200, json!([{"id": 17, "name": "Kettle"}])),
        answer(&order, status, body),
    ];
    let id = Source::Answer { step: 0, take: Extract::Json("/0/id".into()) };
    let order = Step::send(order, Some("alice")).bind(Slot::Json("/product".into()), id);
    Run { role, scenario: Scenario::of(vec![Step::send(list, None), order]), evidence }
}

pub fn finding(check: &str, severity: Severity, operation: &str, cause: &str) -> Finding {
    let error = json!({"error": "ArithmeticException: / by zero", "path": "/orders"});
    Finding {
        id: finding_id(check, operation, cause),
        check: check.into(),
        title: match check {
            "server-error" => "The server fails on a request",
            "stack-trace" => "An answer leaks a stack trace",
            _ => "An answer breaks its schema",
        }
        .into(),
        severity,
        cwe: vec![248],
        owasp: Some("API8:2023 Security Misconfiguration".into()),
        operation: operation.into(),
        engine: "fuzz".into(),
        cause: cause.into(),
        detail: format!("The answer is 500 when body field /{cause} is 0, and 201 when it is 1."),
        why: "An unhandled error can leave data half written, and anyone can cause it.".into(),
        fix: "Validate the value, and answer 400 when it cannot be used.".into(),
        location: None,
        runs: vec![
            order(Role::Control, 1, 201, json!({"id": 5, "total": 24.5, "path": "/orders"})),
            order(Role::FollowUp, 0, 500, error),
        ],
        verdict: vec![
            Assertion { run: 0, step: 1, fact: Fact::SUCCESS },
            Assertion { run: 1, step: 1, fact: Fact::status(500) },
        ],
        timeout: 10.0,
    }
}

/// Distinct findings that are in turn medium, low and high.
pub fn findings(count: usize) -> Vec<Finding> {
    let kinds = [
        ("server-error", Severity::Medium, "POST /orders"),
        ("response-schema", Severity::Low, "GET /products"),
        ("stack-trace", Severity::High, "GET /orders/{id}"),
    ];
    let numbered = kinds.into_iter().cycle().zip(0..count);
    numbered
        .map(|((check, severity, operation), n)| {
            finding(check, severity, operation, &format!("quantity{n}"))
        })
        .collect()
}

/// A complete run of a minute that makes these findings.
pub fn run(info: RunInfo, findings: &[Finding]) -> Vec<Event> {
    let mut events = vec![Event::Started(Box::new(info))];
    let mut findings = findings.chunks(findings.len() / 20 + 1);
    for second in 1..=60 {
        let found = findings.next().unwrap_or_default();
        events.extend(found.iter().map(|finding| Event::Finding(Box::new(finding.clone()))));
        events.push(Event::Progress(progress(second)));
    }
    events.extend([
        Event::NeverSucceeded {
            operation: "POST /admin/refunds".into(),
            reason: "every answer was 403; add a user with admin = true".into(),
        },
        Event::Skipped(Skipped {
            check: "password-ageing".into(),
            reason: "needs app.clock".into(),
        }),
        Event::Inconclusive(Inconclusive {
            id: finding_id("hang", "GET /products", ""),
            check: "hang".into(),
            operation: "GET /products".into(),
            reason: "it answered in time when it was sent again".into(),
        }),
        Event::Finished(Status::Complete),
    ]);
    events
}
