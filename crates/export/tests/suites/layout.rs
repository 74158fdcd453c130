//! How one ordinary finding reads in each format.

use serde_json::json;
use shakedown_export::{Exported, Format, Suite, curl_command, export};
use shakedown_model::{
    Access, Action, Exchange, Fact, Failure, Fault, Finding, Param, Scenario, Slot, Step,
};

use crate::URL;
use crate::cases::{self, expecting, get, post, taken};
use crate::mutants::stub;

fn access() -> Access {
    let alice = json!({"name": "alice", "password": {"variable": "ALICE_PASSWORD"}});
    serde_json::from_value(
        json!({"login": {"path": "/login", "token": {"json": "/token"}, "cookieless": true}, "users": [alice]}),
    )
    .unwrap()
}

fn crash() -> Finding {
    let read = expecting(get("/orders/{id}", Some("alice")), [Fact::status(500)]);
    let steps = vec![
        post("/orders", Some("alice"), json!({"quantity": -1})),
        read.bind(Slot::Path("id".into()), taken(0, "/id")),
    ];
    let (title, fix) = ("Reading an order crashes".into(), "Refuse negative quantities.".into());
    let mut finding = cases::finding("GET /orders/{id}", vec![steps]);
    finding.runs[0].evidence = vec![Exchange::default(); 2];
    Finding { title, fix, detail: String::new(), ..finding }
}

fn exported(format: Format, findings: &[Finding], scenarios: &[Scenario]) -> Exported {
    export(
        format,
        &Suite {
            title: "Shop",
            url: URL,
            access: &access(),
            upstreams: &[],
            reset: None,
            findings,
            scenarios,
        },
    )
}

pub fn file<'a>(exported: &'a Exported, name: &str) -> &'a str {
    let file = exported.files.iter().find(|file| file.path.ends_with(name)).unwrap();
    std::str::from_utf8(&file.content).unwrap()
}

#[test]
fn a_finding_reads_as_in_the_manual() {
    let manual = include_str!("../../../../docs/export.md");
    let files = [
        (Format::Pytest, "test_findings.py", "def test_"),
        (Format::Junit, "FindingsTest.java", "    @Test\n"),
        (Format::Hurl, "test_get_order_does_not_answer_500.hurl", "POST "),
        (Format::Curl, "test_get_order_does_not_answer_500.sh", "source "),
    ];
    let mut examples = vec![curl_command(&crash(), &access(), URL) + "\n"];
    for (format, name, start) in files {
        let exported = exported(format, &[crash()], &[]);
        assert_eq!(
            (exported.tests, &exported.variables[..]),
            (1, &["ALICE_PASSWORD".to_owned()][..])
        );
        let code = file(&exported, name);
        let code = &code[code.find(start).unwrap()..];
        examples.push(code.strip_suffix("\n}\n").map_or(code.into(), |code| format!("{code}\n")));
    }
    examples.retain(|code| !manual.contains(&format!("\n{code}```")));
    assert!(examples.is_empty(), "docs/export.md lacks:\n{}", examples.join("=====\n"));
}

#[test]
fn a_simple_finding_is_one_plain_curl() {
    let finding = cases::finding("GET /a", vec![vec![get("/a?b=1", None)]]);
    assert_eq!(curl_command(&finding, &access(), URL), "curl -i 'http://127.0.0.1:1/v1/a?b=1'");
}

#[test]
fn a_path_cannot_change_the_host() {
    let finding = cases::finding("GET /a", vec![vec![get("@other.invalid", None)]]);
    assert_eq!(
        curl_command(&finding, &access(), "http://app"),
        "curl -i http://app/@other.invalid"
    );
}

#[test]
fn the_order_of_findings_does_not_matter_and_fatal_ones_run_last() {
    let died = expecting(get("/a", None), [Fact::NoAnswer(Failure::Died)]);
    let mut findings = [cases::finding("GET /a", vec![vec![died]]), crash()];
    let first = exported(Format::Curl, &findings, &[]);
    findings.reverse();
    assert_eq!(first, exported(Format::Curl, &findings, &[]));
    assert!(
        file(&first, "run.sh")
            .lines()
            .rev()
            .nth(1)
            .unwrap()
            .contains("test_get_a_leaves_the_app_running")
    );
}

#[test]
fn what_cannot_be_written_is_left_out_with_its_reason() {
    let checked = |user| expecting(get("/a", user), [Fact::SUCCESS]);
    let scenarios = [
        vec![checked(Some("nobody"))],
        vec![checked(None).bind(Slot::Query("id".into()), taken(9, "/id"))],
        vec![Step::new(Action::Reset {}), checked(None)],
    ];
    let exported = exported(Format::Hurl, &[], &scenarios.map(Scenario::of));
    assert_eq!((exported.tests, exported.variables.len()), (0, 0));
    assert_eq!(
        exported.notes,
        [
            "get_a_answers_2xx: left out, because its user `nobody` is not configured",
            "get_a_answers_2xx_2: left out, because a value is bound from a step that does not provide it",
            "get_a_answers_2xx_3: left out, because this format cannot reset the app",
        ]
    );
    assert!(file(&exported, "README.md").contains("cannot reset the app"));
}

#[test]
fn an_unknown_format_lists_the_known_ones() {
    assert!(Format::ALL.iter().all(|format| format.to_string().parse().ok() == Some(*format)));
    let error = "jest".parse::<Format>().unwrap_err().to_string();
    assert_eq!(
        error,
        "`jest` is not a format; use pytest, junit, hurl, curl, wiremock or mockserver"
    );
}

#[test]
fn a_command_has_a_jar_only_if_a_cookie_was_set() {
    let mut finding = crash();
    assert!(!curl_command(&finding, &access(), URL).contains("jar"));
    finding.runs[0].evidence[0].headers.push(Param::new("set-cookie", "cart=1"));
    assert!(curl_command(&finding, &access(), URL).starts_with("alice_jar=$(mktemp)\n"));
}

#[test]
fn a_format_without_mocks_keeps_only_what_real_upstreams_would_answer() {
    let stubbed = |fault| {
        vec![Step {
            stubs: vec![stub("/s", "", 1, fault)],
            ..expecting(get("/a", None), [Fact::SUCCESS])
        }]
    };
    let findings = [
        cases::finding("GET /a", vec![stubbed(None)]),
        cases::finding("GET /b", vec![stubbed(Some(Fault::Reset))]),
    ];
    let exported = exported(Format::Curl, &findings, &[Scenario::of(stubbed(None))]);
    assert_eq!(
        exported.notes,
        [
            "get_b_passes_server_error_check: left out, because this format cannot start the mocks that it needs",
            "this format starts no mocks and counts no calls, so 2 of the tests need the app's upstreams",
        ]
    );
    assert!(
        curl_command(&findings[1], &access(), URL)
            .contains("Here stock.test:80 resets the connection for POST /s.")
    );
}
