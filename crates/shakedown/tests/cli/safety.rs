//! Requests stay in scope, users stay usable, and secrets stay out of what is written.

use serde_json::json;

use crate::stub::{Reply, Stub};
use crate::support::{Market, Project, document, json_body, operation, parameter};

#[test]
fn servers_redirects_and_references_do_not_lead_out_of_scope() {
    let outside = Stub::start(|_| Reply::json(200, json!({"type": "string"})));
    let body = json_body(json!({"$ref": format!("{}/schema.json", outside.url)}));
    let mut api = document(json!({
        "/away": {"get": operation(json!({"servers": [{"url": outside.url}]}))},
        "/notes": {"post": operation(json!({"requestBody": body}))},
    }));
    api["servers"] = json!([{"url": outside.url}]);
    let away = format!("{}/api.json", outside.url);
    let target = Stub::start(move |seen| match seen.path() {
        "/api.json" => Reply::json(200, api.clone()),
        _ => Reply::empty(302).with("Location", &away),
    });
    let project = Project::new();
    let ran = project.seeded(&["fuzz", &format!("{}/api.json", target.url)], 1, 200).exits(0);
    assert!(ran.err.contains("schema.json"), "{}", ran.err);
    assert!(
        ["/away", "/notes"]
            .iter()
            .all(|path| target.seen().iter().any(|seen| seen.path() == *path))
    );
    project.run(&["fuzz", &format!("{}/moved.json", target.url)]).exits(2);
    assert_eq!(outside.connections(), 0);
}

#[test]
fn a_host_other_than_loopback_must_be_allowed() {
    let project = Project::with_paths(json!({"/a": {"get": operation(json!({}))}}));
    let ran = project.fuzz("http://staging.invalid", 10).exits(2);
    assert!(ran.err.contains("--allow-host") && ran.err.contains("data"), "{}", ran.err);
}

#[test]
fn excluded_operations_and_the_reset_hook_are_never_fuzzed() {
    let id = [parameter("path", "id", json!({"type": "integer"}))];
    let project = Project::with_paths(json!({
        "/tenants": {"post": operation(json!({}))},
        "/tenants/{id}": {"parameters": id, "get": operation(json!({})), "delete": operation(json!({}))},
        "/wipe": {"post": operation(json!({"parameters": [parameter("query", "all", json!({"type": "boolean"}))]}))},
    }));
    project.write(
        "shakedown.toml",
        "exclude = [\"DELETE /tenants/*\"]\n[app]\nreset = { request = \"POST /wipe\" }\n",
    );
    let server = Stub::start(|_| Reply::json(201, json!({"id": 5})));
    project.fuzz(&server.url, 400).exits(0);
    let seen = server.seen();
    assert_eq!(seen[0].target, "/wipe");
    assert!(seen.iter().all(|seen| seen.method != "DELETE" && !seen.target.starts_with("/wipe?")));
}

#[test]
fn the_users_can_still_log_in_without_a_reset_hook() {
    let (project, market) = (Project::new(), Market::start(true));
    let config =
        practice_market::config(&market.url).replace("reset = { request = \"POST /_reset\" }", "");
    project.write("shakedown.toml", config);
    project.seeded(&["fuzz", "--exclude", "POST /_reset"], 1, 5000).exits(0);
    assert!(
        ["DELETE /me", "DELETE /users/{id}"].iter().all(|name| project.succeeded().contains(*name))
    );
    assert_eq!(project.run(&["init"]).exits(0).out.matches("logged in").count(), 3);
}

#[test]
fn secrets_that_the_app_repeats_are_redacted_everywhere() {
    const SECRETS: [&str; 4] =
        ["pa55-w0rd-of-al", "t0ken-issued-to-al", "c00kie-issued-to-al", "key-from-the-flag"];
    let server = Stub::start(|seen| match seen.path() {
        "/login" => Reply::json(200, json!({"token": SECRETS[1]}))
            .with("Set-Cookie", format!("sid={}", SECRETS[2])),
        "/crash" => {
            Reply::json(500, json!({"message": format!("{:?} {}", seen.headers, SECRETS[0])}))
        }
        "/refuse" => Reply::json(400, json!({"message": format!("bad {SECRETS:?}")})),
        _ => Reply::json(200, json!({"note": SECRETS[0], "label": SECRETS[1]})),
    });
    let text = json!({"type": "string"});
    let project = Project::with_paths(json!({
        "/crash": {"get": operation(json!({}))},
        "/refuse": {"get": operation(json!({}))},
        "/echo": {"get": operation(json!({"parameters": [parameter("query", "note", text.clone()), parameter("query", "label", text)]}))},
    }));
    project.write("shakedown.toml", format!("[login]\nkind = \"json\"\npath = \"/login\"\n[[users]]\nname = \"al\"\npassword = \"{}\"\n", SECRETS[0]));
    let key = format!("X-Api-Key: {}", SECRETS[3]);
    let ran = project
        .seeded(
            &[
                "fuzz",
                "api.json",
                "--url",
                &server.url,
                "-H",
                &key,
                "-v",
                "--har",
                "shakedown-out/run.har",
            ],
            1,
            600,
        )
        .exits(1);
    let replayed = project.run(&["replay", "-v", "-H", &key]).exits(1);
    project.run(&["export", "--format", "pytest", "--to", "shakedown-out/tests"]).exits(0);
    let terminal = ("terminal".into(), [ran.out, ran.err, replayed.out, replayed.err].concat());
    for (path, text) in project.files("shakedown-out").into_iter().chain([terminal]) {
        for secret in SECRETS {
            assert!(!text.contains(secret), "{secret} in {}", path.display());
        }
    }
    assert!(
        server
            .seen()
            .iter()
            .any(|seen| seen.header("authorization") == Some(&format!("Bearer {}", SECRETS[1])))
    );
}
