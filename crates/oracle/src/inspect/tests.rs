use serde_json::json;
use shakedown_model::api::{Media, ResponseSpec};
use shakedown_model::{Param, Step, StepTrace};

use super::*;

const JSON: &str = "application/json";

fn inspector() -> Inspector {
    let schema = json!({"type": "object", "required": ["size"], "properties": {"size": {"type": "integer"}}});
    let content = vec![Media { media_type: JSON.into(), schema, ..Media::default() }];
    let spec = |status, content| ResponseSpec {
        status: StatusRange::Exact(status),
        content,
        links: vec![],
    };
    let responses = vec![spec(200, content), spec(404, vec![]), spec(504, vec![])];
    let operation = Operation {
        method: "GET".into(),
        path: "/boxes/{id}".into(),
        responses,
        ..Operation::default()
    };
    Inspector::new(
        Rc::new(Api { operations: vec![operation], ..Api::default() }),
        Checks::default(),
    )
}

fn request(method: &str, id: &str) -> Request {
    Request { path_params: vec![Param::new("id", id)], ..Request::new(method, "/boxes/{id}") }
}

fn with_query(name: &str, value: &str) -> Request {
    Request { query: vec![Param::new(name, value)], ..request("GET", "1") }
}

fn answer(status: u16, media_type: &str, body: &str) -> Outcome {
    Outcome::Answered(Response::new(
        status,
        vec![("content-type".into(), media_type.into())],
        body.to_owned(),
    ))
}

/// The checks that the last of these exchanges draws.
fn check(exchanges: Vec<(Request, Outcome)>) -> Vec<&'static str> {
    let scenario = Scenario::of(
        exchanges.iter().map(|(request, _)| Step::send(request.clone(), None)).collect(),
    );
    let ran = |(request, outcome)| StepTrace { request: Some(request), ..StepTrace::new(outcome) };
    let trace = Trace { steps: exchanges.into_iter().map(ran).collect() };
    let symptoms = inspector().inspect(&scenario, &trace, trace.steps.len() - 1, None);
    for symptom in &symptoms {
        assert!(symptom.fact.holds(&trace.steps[symptom.step].outcome), "{symptom:?}");
    }
    symptoms.iter().map(|symptom| symptom.check.name()).collect()
}

fn get(outcome: Outcome) -> Vec<&'static str> {
    check(vec![(request("GET", "1"), outcome)])
}

#[test]
fn answers_are_held_to_the_document() {
    assert!(get(answer(200, JSON, "\u{feff}{\"size\":1}")).is_empty());
    assert!(get(answer(404, "text/html", "<p>no</p>")).is_empty());
    assert_eq!(get(answer(200, JSON, r#"{"size":"1"}"#)), ["response-schema"]);
    assert_eq!(get(answer(200, JSON, "{size")), ["response-schema"]);
    assert_eq!(get(answer(200, "text/plain", "1")), ["undocumented-media-type"]);
    assert_eq!(get(answer(409, JSON, "{}")), ["undocumented-status"]);
}

#[test]
fn the_routers_answers_are_not_the_operations() {
    assert!(check(vec![(request("GET", "a/b"), answer(405, JSON, "{}"))]).is_empty());
    assert!(get(answer(414, JSON, "{}")).is_empty());
}

#[test]
fn deliberate_5xx_answers_are_no_crash() {
    assert_eq!(get(answer(500, JSON, "{}")), ["server-error"]);
    assert_eq!(get(answer(502, "text/html", "Bad Gateway")), ["server-error"]);
    assert!(get(answer(503, JSON, r#"{"error":"maintenance"}"#)).is_empty());
    assert!(get(answer(504, "text/html", "")).is_empty());
    assert!(check(vec![(with_query("status_code", "500"), answer(500, JSON, ""))]).is_empty());
    assert_eq!(check(vec![(with_query("limit", "500"), answer(500, JSON, ""))]), ["server-error"]);
}

#[test]
fn silence_counts_unless_it_was_asked_for() {
    assert_eq!(get(Outcome::Failed(Failure::Timeout)), ["hang"]);
    assert_eq!(get(Outcome::Failed(Failure::Dropped)), ["dropped-connection"]);
    assert_eq!(get(Outcome::Failed(Failure::Died)), ["app-died"]);
    assert!(get(Outcome::Failed(Failure::Unreachable)).is_empty());
    assert!(
        check(vec![(with_query("waitSeconds", "60"), Outcome::Failed(Failure::Timeout))])
            .is_empty()
    );
    assert!(
        check(vec![(with_query("q", &"a".repeat(9000)), Outcome::Failed(Failure::Dropped))])
            .is_empty()
    );
}

#[test]
fn an_echoed_trace_is_no_leak() {
    let trace = "at a.B.run(B.java:4) at a.C.run(C.java:9)";
    assert_eq!(get(answer(404, "text/plain", trace)), ["stack-trace"]);
    assert!(check(vec![(with_query("q", trace), answer(404, "text/plain", trace))]).is_empty());
}

#[test]
fn only_the_deleted_resource_must_be_gone() {
    let after = |id, status| {
        check(vec![
            (request("DELETE", id), answer(status, JSON, "")),
            (request("GET", "1"), answer(200, JSON, r#"{"size":1}"#)),
        ])
    };
    assert_eq!(after("1", 204), ["deleted-resource"]);
    assert!(after("2", 204).is_empty());
    assert!(after("1", 202).is_empty());
    assert!(after("1", 403).is_empty());
}
