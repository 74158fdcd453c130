//! What the search reaches and what the oracle believes, on small apps that each have one trait.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::stub::{Reply, Stub};
use crate::support::{Project, json_body, operation, parameter};

fn object(required: &[&str], properties: Value) -> Value {
    json_body(json!({"type": "object", "required": required, "properties": properties}))
}

/// `/bins` and `/bins/{binId}`, with ids that cannot be guessed.
fn bins() -> Project {
    let id = [parameter("path", "binId", json!({"type": "string"}))];
    Project::with_paths(json!({
        "/bins": {"post": operation(json!({})), "get": operation(json!({}))},
        "/bins/{binId}": {"parameters": id, "get": operation(json!({})), "delete": operation(json!({}))},
    }))
}

/// Serves [`bins`]. `gone` answers a GET for a deleted bin, and `unknown` one for a bin that never was.
fn serve_bins(
    gone: fn(&str) -> Reply,
    unknown: fn(&str) -> Reply,
) -> (Stub, Arc<Mutex<BTreeSet<String>>>) {
    let live = Arc::new(Mutex::new(BTreeSet::from(["seed".to_owned()])));
    let (shared, mut made) = (live.clone(), BTreeSet::new());
    let stub = Stub::start(move |seen| {
        let mut live = shared.lock().unwrap();
        match (seen.method.as_str(), seen.path().strip_prefix("/bins/")) {
            ("POST", _) => {
                let id = format!("k{}zq", made.len() * 7919 + 104_729);
                made.insert(id.clone());
                live.insert(id.clone());
                Reply::empty(201).with("Location", format!("/bins/{id}"))
            }
            ("GET", None) => {
                Reply::json(200, live.iter().rev().map(|id| json!({"id": id})).collect())
            }
            ("GET", Some(id)) if live.contains(id) => shown(id),
            ("GET", Some(id)) if made.contains(id) => gone(id),
            ("GET", Some(id)) => unknown(id),
            (_, id) => Reply::empty(if live.remove(id.unwrap_or_default()) { 204 } else { 404 }),
        }
    });
    (stub, live)
}

fn shown(id: &str) -> Reply {
    Reply::json(200, json!({"id": id, "state": "open"}))
}

fn missing(_: &str) -> Reply {
    Reply::empty(404)
}

#[test]
fn ids_come_from_answers_and_what_was_created_is_deleted() {
    let (project, (server, live)) = (bins(), serve_bins(missing, missing));
    project.fuzz(&server.url, 1500).exits(0);
    assert_eq!(project.succeeded().len(), 4);
    assert_eq!(*live.lock().unwrap(), BTreeSet::from(["seed".to_owned()]));
}

#[test]
fn what_a_reset_took_away_is_not_deleted_afterwards() {
    let (project, mut made, mut is_stale) = (bins(), 0, Vec::new());
    project.write("shakedown.toml", "[app]\nreset = { request = \"POST /_reset\" }\n");
    let server = Stub::start(move |seen| match (seen.method.as_str(), seen.path()) {
        (_, "/_reset") => {
            is_stale.fill(true);
            Reply::empty(204)
        }
        ("POST", _) => {
            made += 1;
            is_stale.push(false);
            Reply::empty(201).with("Location", format!("/bins/k{}", made - 1))
        }
        // Its confirmation brings a reset, by when a few bins wait for their DELETE.
        ("GET", "/bins") => Reply::empty(if made > 20 { 500 } else { 200 }),
        (_, path) => {
            let nth = path.strip_prefix("/bins/k").and_then(|nth| nth.parse::<usize>().ok());
            Reply::empty(if nth.and_then(|nth| is_stale.get(nth)) == Some(&true) {
                410
            } else {
                404
            })
        }
    });
    project.fuzz(&server.url, 1500);
    let seen = server.seen();
    assert!(seen.iter().filter(|own| own.path() == "/_reset").count() > 2);
    let operations = project.report()["operations"].clone();
    let is_delete = |own: &&Value| own["name"] == "DELETE /bins/{binId}";
    let statuses = &operations.as_array().unwrap().iter().find(is_delete).unwrap()["statuses"];
    assert!(statuses["404"].as_u64() > Some(48) && statuses["410"].is_null(), "{statuses}");
}

#[test]
fn a_deleted_resource_is_a_finding_only_against_its_controls() {
    let findings = |gone, unknown| {
        let project = bins();
        project.fuzz(&serve_bins(gone, unknown).0.url, 600);
        project.findings()
    };
    assert_eq!(findings(shown, missing), ["deleted-resource GET /bins/{binId}"]);
    assert_eq!(
        findings(|id| Reply::json(200, json!({"id": id, "state": "deleted"})), missing),
        [""; 0]
    );
    assert_eq!(findings(shown, shown), [""; 0]);
}

#[test]
fn a_reference_in_a_body_and_a_link_are_followed() {
    let mut create = json!({"responses": {"201": {"description": "Made"}}});
    create["responses"]["201"]["links"] = json!({"Track": {"operationId": "track", "parameters": {"t": "$response.body#/meta/ticket"}}});
    let project = Project::with_paths(json!({
        "/depots": {"post": create},
        "/vans": {"post": operation(json!({"requestBody": object(&["home_depot_id"], json!({"home_depot_id": {"type": "integer"}}))}))},
        "/tracking": {"get": operation(json!({"operationId": "track", "parameters": [parameter("query", "t", json!({"type": "string"}))]}))},
    }));
    let server = Stub::start(|seen| match seen.path() {
        "/depots" => Reply::json(201, json!({"id": 7_340_033, "meta": {"ticket": "zq-81"}})),
        _ if seen.json()["home_depot_id"] == 7_340_033
            || seen.param("t").as_deref() == Some("zq-81") =>
        {
            Reply::empty(200)
        }
        _ => Reply::empty(404),
    });
    project.fuzz(&server.url, 100).exits(0);
    assert_eq!(project.succeeded().len(), 3);
}

#[test]
fn requests_are_repaired_from_what_a_refusal_says() {
    let project = Project::with_paths(
        json!({"/trips": {"post": operation(json!({"requestBody": object(&[], json!({}))}))}}),
    );
    let server = Stub::start(|seen| {
        let body = seen.json();
        let complaint = match (&body["mode"], &body["seats"], body["day"].as_str()) {
            (Value::Null, ..) => "'mode' is a required property",
            (mode, ..) if mode != "funicular" && mode != "zeppelin" => {
                "mode must be one of: funicular, zeppelin"
            }
            (_, Value::Null, _) => "seats is required",
            (_, seats, _) if !seats.is_i64() => "seats must be an integer",
            (_, seats, _) if seats.as_i64() < Some(4100) => "seats must be at least 4100",
            (.., day) if day.is_none_or(|day| day.len() != 10 || day.as_bytes()[4] != b'-') => {
                return Reply::json(
                    422,
                    json!({"errors": [{"field": "day", "message": "must be a date like YYYY-MM-DD"}]}),
                );
            }
            _ => return Reply::empty(201),
        };
        Reply::json(400, json!({"message": complaint}))
    });
    project.fuzz(&server.url, 150).exits(0);
    assert_eq!(project.succeeded().len(), 1);
}

#[test]
fn two_crashes_of_one_operation_are_two_findings_each_shrunk_with_a_control() {
    let fields = json!({"name": {"type": "string"}, "size": {"type": "integer"}, "note": {"type": "string"}});
    let project = Project::with_paths(
        json!({"/jobs": {"post": operation(json!({"requestBody": object(&[], fields)}))}}),
    );
    let server = Stub::start(|seen| match seen.json() {
        body if body["size"].as_i64().is_some_and(|size| size < 0) => Reply::json(
            500,
            json!({"error": format!("NegativeArraySizeException: {}", body["size"])}),
        ),
        body if body["name"].as_str().is_some_and(|name| name.contains('\0')) => {
            Reply::json(500, json!({"error": "DataError"}))
        }
        _ => Reply::empty(200),
    });
    project.write("shakedown.toml", "disable = [\"invalid-input-accepted\"]\n");
    project.fuzz(&server.url, 1200).exits(1);
    assert_eq!(project.findings().len(), 2);
    let bodies: BTreeSet<String> = (0..2)
        .map(|index| {
            project.finding(index)["runs"][0]["scenario"]["steps"][0]["request"]["body"]["json"]
                .to_string()
        })
        .collect();
    assert_eq!(
        bodies,
        BTreeSet::from([r#"{"name":"\u0000"}"#.to_owned(), r#"{"size":-1}"#.to_owned()])
    );
    assert_eq!(project.finding(0)["runs"][1]["evidence"][0]["status"], 200);
}

#[test]
fn a_crash_that_does_not_replay_is_inconclusive() {
    let project = Project::with_paths(json!({"/a": {"get": operation(json!({}))}}));
    let mut count = 0;
    let server = Stub::start(move |_| {
        count += 1;
        Reply::empty(if count == 20 { 500 } else { 200 })
    });
    project.fuzz(&server.url, 200).exits(0);
    assert_eq!(project.report()["inconclusive"][0]["check"], "server-error");
}

#[test]
fn an_operation_that_never_succeeds_gets_its_reason() {
    let project = Project::with_paths(
        json!({"/locked": {"get": operation(json!({}))}, "/open": {"get": operation(json!({}))}}),
    );
    let server = Stub::start(|seen| Reply::empty(if seen.path() == "/locked" { 401 } else { 200 }));
    let ran = project.fuzz(&server.url, 100).exits(0);
    assert!(ran.out.contains("GET /locked") && ran.out.contains("it needs a login"), "{}", ran.out);
}
