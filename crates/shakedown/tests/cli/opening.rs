//! What every operation gets before the search proper. These are found with few requests, whatever the seed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::stub::{Reply, Seen, Stub};
use crate::support::{Project, json_body, operation, parameter};

fn taking(properties: Value) -> Value {
    let body = json_body(json!({"type": "object", "properties": properties}));
    operation(json!({"requestBody": body}))
}

/// `app` is told with which status to answer where its flaw is: 500, or 409 for the twin.
fn crashes<App>(paths: Value, requests: u64, app: impl Fn(u16) -> App, operation: &str)
where
    App: FnMut(&Seen) -> Reply + Send + 'static,
{
    for (seed, status) in [(1, 500), (2, 500), (3, 500), (1, 409)] {
        let (project, server) = (Project::with_paths(paths.clone()), Stub::start(app(status)));
        let fuzz =
            ["fuzz", "api.json", "--url", &server.url, "--disable", "invalid-input-accepted"];
        project.seeded(&fuzz, seed, requests);
        let expected = (status == 500).then(|| format!("server-error {operation}"));
        assert_eq!(project.findings(), Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn each_listed_value_is_sent() {
    let list = |name| json!({"enum": Vec::from_iter((0..7).map(|nth| format!("{name}{nth}")))});
    let fields = json!({"a": list("a"), "b": list("b"), "c": list("c"), "d": {"type": "string"}});
    let app = |status| {
        move |seen: &Seen| Reply::empty(if seen.json()["b"] == "b5" { status } else { 200 })
    };
    crashes(json!({"/jobs": {"put": taking(fields)}}), 30, app, "PUT /jobs");
}

#[test]
fn each_value_that_a_refusal_lists_is_sent() {
    const KINDS: [&str; 6] = ["barge", "ferry", "ketch", "punt", "sloop", "yawl"];
    let app = |status| {
        move |seen: &Seen| match seen.json()["kind"].as_str() {
            Some("punt") => Reply::empty(status),
            Some(kind) if KINDS.contains(&kind) => Reply::empty(200),
            _ => {
                let message = format!("kind must be one of: {}", KINDS.join(", "));
                Reply::json(400, json!({"message": message}))
            }
        }
    };
    let paths = json!({"/boats": {"put": taking(json!({"kind": {"type": "string"}}))}});
    crashes(paths, 40, app, "PUT /boats");
}

#[test]
fn a_pattern_without_an_anchor_gets_more_than_it_asks_for() {
    let limit = parameter("query", "limit", json!({"type": "string", "pattern": "[0-9]{3}"}));
    let app = |status| {
        move |seen: &Seen| match seen.param("limit").unwrap_or_default() {
            text if text.len() != 4 || text.parse::<u16>().is_ok() => Reply::empty(200),
            text if text.bytes().filter(u8::is_ascii_digit).count() == 3 => Reply::empty(status),
            _ => Reply::empty(400),
        }
    };
    let paths = json!({"/logs": {"get": operation(json!({"parameters": [limit]}))}});
    crashes(paths, 20, app, "GET /logs");
}

#[test]
fn a_post_is_sent_twice() {
    let app = |status| {
        let mut taken = BTreeSet::new();
        move |seen: &Seen| match seen.json()["name"].as_str().filter(|name| name.len() > 8) {
            Some(name) if name.is_ascii() && !taken.insert(name.to_owned()) => Reply::empty(status),
            _ => Reply::empty(201),
        }
    };
    let name = json!({"type": "string", "minLength": 9});
    let body = json!({"type": "object", "required": ["name"], "properties": {"name": name}});
    let paths = json!({"/tags": {"post": operation(json!({"requestBody": json_body(body)}))}});
    crashes(paths, 40, app, "POST /tags");
}

#[test]
fn an_amount_gets_its_bound_though_a_neighbour_closes_the_shared_item() {
    let id = [parameter("path", "id", json!({"type": "string"}))];
    let share = json!({"share_percent": {"type": "integer", "minimum": 0, "maximum": 7319}});
    let paths = json!({
        "/tabs": {"post": operation(json!({}))},
        "/tabs/{id}": {"parameters": id, "patch": taking(share)},
        "/tabs/{id}/closing": {"parameters": id, "post": operation(json!({}))},
    });
    let app = |status| {
        let mut open = BTreeMap::new();
        move |seen: &Seen| {
            let Some(id) = seen.path().split('/').nth(2) else {
                let id = format!("k{}zq", open.len() * 7919);
                open.insert(id.clone(), true);
                return Reply::json(201, json!({"id": id, "share_percent": 3}));
            };
            Reply::empty(match open.get_mut(id) {
                None => 404,
                Some(false) => 409,
                Some(is_open) if seen.method == "POST" => {
                    *is_open = false;
                    200
                }
                Some(_) if seen.json()["share_percent"] == 7319 => status,
                Some(_) => 200,
            })
        }
    };
    crashes(paths, 80, app, "PATCH /tabs/{id}");
}
