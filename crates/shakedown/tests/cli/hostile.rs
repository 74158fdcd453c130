//! A target whose every word is hostile leaves the reports valid and inert, and the exported suites harmless.

use serde_json::json;

use crate::exported::{CURL, HURL, JUNIT, PYTEST, Runner};
use crate::stub::{Reply, Stub};
use crate::support::{Project, Ran, json_body, operation};

const TEXT: &str = "</script><img src=x onerror=alert(1)>]]>\u{1b}[2J\u{7}\"\"\" ''' ${touch} $(touch canary) `touch canary` {{x}} */ \\u0022 \0\u{202e}\n::error::x";

fn attacked() -> (Project, Stub, Ran) {
    let server = Stub::start(|seen| match seen.path() {
        "/crash" => Reply::raw(500, "text/html", [TEXT.as_bytes(), b"\xff\xfe"].concat())
            .with("X-Note", "<b>`touch canary`</b>"),
        "/typed" => Reply::raw(200, "text/x-$(touch canary)'\"", TEXT),
        "/shaped" => Reply::json(200, json!({TEXT: TEXT, "kind": TEXT})),
        "/echo" => Reply::json(200, seen.json()),
        _ => Reply::json(400, json!({"message": TEXT})),
    });
    let strict = json!({"type": "object", "additionalProperties": false, "properties": {"kind": {"enum": ["plain"]}}});
    let documented = json!({"responses": {"200": {"description": "", "content": {"application/json": {"schema": strict}}}}});
    let note =
        json!({"type": "object", "required": ["note"], "properties": {"note": {"enum": [TEXT]}}});
    let project = Project::with_paths(json!({
        "/crash": {"get": operation(json!({}))},
        "/typed": {"get": documented},
        "/shaped": {"get": documented},
        "/echo": {"post": operation(json!({"requestBody": json_body(note)}))},
        "/refuse'$(id)<b>": {"get": operation(json!({}))},
    }));
    let arguments = [
        "fuzz",
        "api.json",
        "--url",
        &server.url,
        "-v",
        "--har",
        "shakedown-out/run.har",
        "--disable",
        "invalid-input-accepted",
    ];
    let ran = project.seeded(&arguments, 1, 400).exits(1);
    assert_eq!(project.findings().len(), 4, "{}", ran.out);
    (project, server, ran)
}

#[test]
fn reports_stay_valid_and_inert() {
    let (project, _server, ran) = attacked();
    let terminal = [ran.out, ran.err, project.run(&["replay", "-v"]).exits(1).out].concat();
    assert!(
        !terminal.contains(['\u{1b}', '\u{7}', '\0', '\u{202e}'])
            && !terminal.contains("\n::error")
    );
    for (path, text) in project.files("shakedown-out") {
        assert!(!text.contains(['\u{1b}', '\0']), "{}", path.display());
        match path.extension().unwrap().to_str().unwrap() {
            "json" | "sarif" | "har" => {
                drop(serde_json::from_str::<serde_json::Value>(&text).unwrap())
            }
            "html" | "xml" => {
                assert!(!text.contains("<img") && !text.contains("<b>"), "{}", path.display())
            }
            _ => {}
        }
    }
}

fn check(runner: &Runner) {
    let (project, server, _) = attacked();
    let suite = runner.export(&project);
    let before = server.seen().len();
    assert_eq!(
        runner.run(&suite, &server.url),
        (project.files("shakedown-out/scenarios").len(), 4)
    );
    assert!(server.seen()[before..].iter().any(|seen| seen.json()["note"] == TEXT));
    assert!(suite.files("").iter().all(|(path, _)| !path.ends_with("canary")));
}

#[test]
#[ignore = "needs pytest, Maven, Hurl and jq"]
fn exported_suites_run_none_of_the_text() {
    [PYTEST, JUNIT, HURL, CURL].iter().for_each(check);
}
