//! `import`, and replaying what it wrote with no configuration.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::stub::{Reply, Stub};
use crate::support::{Project, Ran};

const PASSWORD: &str = "Walnut-Lantern-5182";
const TOKEN: &str = "recorded-token-0123456789";

fn entry(second: u32, line: &str, body: Value, status: u16, answer: Value) -> Value {
    let (method, url) = line.split_once(' ').unwrap();
    let token = json!({"name": "Authorization", "value": format!("Bearer {TOKEN}")});
    let headers = if url.contains("/notes") { vec![token] } else { vec![] };
    let content =
        |value: &Value| json!({"mimeType": "application/json", "text": value.to_string()});
    let mut request = json!({"method": method, "url": url, "headers": headers});
    if !body.is_null() {
        request["postData"] = content(&body);
    }
    let started = format!("2024-01-01T00:00:{second:02}Z");
    json!({"startedDateTime": started, "time": 5, "request": request, "response": {"status": status, "content": content(&answer)}})
}

/// A project with a recording of two services, an asset and a tracker.
fn recorded() -> Project {
    let none = || Value::Null;
    let credentials = json!({"email": "alice@corp.test", "password": PASSWORD});
    let entries = [
        entry(
            1,
            "POST http://127.0.0.1:1/session",
            credentials,
            200,
            json!({"data": {"jwt": TOKEN}}),
        ),
        entry(2, "POST http://127.0.0.1:1/notes", json!({"title": "Plan"}), 201, json!({"id": 1})),
        entry(3, "GET http://127.0.0.1:1/notes/1", none(), 200, json!({"id": 1})),
        entry(4, "GET http://127.0.0.1:2/health", none(), 200, json!({})),
        entry(5, "GET https://tracker.example/hit", none(), 200, json!({})),
        entry(6, "GET data:text/plain,a", none(), 200, json!({})),
    ];
    let project = Project::new();
    project.write("a.har", json!({"log": {"entries": entries}}).to_string());
    project
}

/// The recorded app with other ids and tokens. Titles are unique.
fn notes() -> Stub {
    let mut titles = Vec::new();
    Stub::start(move |seen| match (seen.method.as_str(), seen.path()) {
        ("GET", "/health") => Reply::empty(200),
        ("POST", "/session")
            if seen.json() == json!({"email": "alice@corp.test", "password": PASSWORD}) =>
        {
            Reply::json(200, json!({"data": {"jwt": "a-new-token"}}))
        }
        _ if seen.header("authorization") != Some("Bearer a-new-token") => Reply::empty(401),
        ("POST", "/notes") if !titles.contains(&seen.json()) => {
            titles.push(seen.json());
            Reply::json(201, json!({"id": 40 + titles.len()}))
        }
        ("GET", path) if path == format!("/notes/{}", 40 + titles.len()) => {
            Reply::json(200, json!({}))
        }
        _ => Reply::empty(409),
    })
}

fn output(project: &Project, ran: &Ran) -> String {
    let files = project.files("shakedown-out").into_iter().map(|(_, text)| text);
    files.chain([ran.out.clone(), ran.err.clone()]).collect()
}

#[test]
fn an_import_replays_twice_on_an_instance_with_other_ids() {
    let project = recorded();
    let ran = project.run(&["import", "a.har"]).exits(0);
    for said in [
        "alice, password in ALICE_PASSWORD",
        "1  third party",
        "JSON at POST /session",
        "shakedown replay shakedown-out/scenarios",
    ] {
        assert!(ran.out.contains(said), "{said} in {}", ran.out);
    }
    assert_eq!(project.report()["imported"], json!({"exchanges": 4, "skipped": 2}));
    assert!(![PASSWORD, TOKEN].iter().any(|secret| output(&project, &ran).contains(secret)));

    let app = notes();
    let replay = ["replay", "shakedown-out/scenarios", "--url", &app.url];
    assert!(project.run(&replay).exits(2).err.contains("ALICE_PASSWORD"));
    for _ in 0..2 {
        let ran = Ran::of(project.command(&replay).env("ALICE_PASSWORD", PASSWORD)).exits(0);
        assert!(
            ran.out.contains("0 failing, 1 passing") && ran.err.contains("leaving out 1 scenario")
        );
    }
    let read: Vec<_> = app
        .seen()
        .into_iter()
        .filter(|seen| seen.method == "GET")
        .map(|seen| seen.target)
        .collect();
    assert_eq!(read, ["/notes/41", "/notes/42"]);
}

#[test]
fn another_service_is_picked_by_name_and_needs_only_its_own_users() {
    let (project, app) = (recorded(), notes());
    project.run(&["import", "a.har"]).exits(0);
    let replay = |service| {
        project.run(&["replay", "shakedown-out", "--url", &app.url, "--service", service])
    };
    replay("localhost:2").exits(0);
    assert_eq!(
        app.seen().iter().map(|seen| seen.path().to_owned()).collect::<Vec<_>>(),
        ["/health"]
    );
    assert!(replay("3").exits(2).err.contains("127.0.0.1:1, 127.0.0.1:2"));
    let exported =
        project.run(&["export", "--format", "curl", "--to", "t", "--service", "2"]).exits(0);
    assert!(exported.out.contains("Wrote 1 test") && !exported.out.contains("ALICE"));
}

#[test]
fn a_configuration_names_the_users_and_the_import_sends_nothing() {
    let (project, app) = (recorded(), notes());
    let login = "[login]\npath = \"/session\"\nusername_field = \"email\"\n";
    let user =
        "[[users]]\nname = \"owner\"\nusername = \"alice@corp.test\"\npassword = \"${PW}\"\n";
    project.write(
        "shakedown.toml",
        format!("url = \"{}\"\nexclude = [\"GET /health\"]\n{login}{user}", app.url),
    );
    let ran = project.run(&["import", "a.har"]).exits(0);
    assert!(ran.out.contains("owner, password in PW") && ran.out.contains("1  excluded operation"));
    assert_eq!(app.connections(), 0);
    Ran::of(project.command(&["replay", "shakedown-out/scenarios"]).env("PW", PASSWORD)).exits(0);
}

#[test]
fn a_file_that_is_no_recording_leaves_the_last_import_alone() {
    let project = recorded();
    project.run(&["import", "a.har"]).exits(0);
    let before = project.files("shakedown-out");
    project.write("b.txt", "hello");
    assert!(
        project
            .run(&["import", "a.har", "b.txt"])
            .exits(2)
            .err
            .contains("b.txt: this is not a HAR file")
    );
    assert_eq!(project.files("shakedown-out"), before);
}

/// How many entries a file has, counted without the readers.
fn entries(text: &str) -> u64 {
    fn requests(item: &Value) -> u64 {
        item["item"].as_array().map_or(1, |items| items.iter().map(requests).sum())
    }
    match serde_json::from_str::<Value>(text) {
        Ok(json) => json["log"]["entries"]
            .as_array()
            .map_or_else(|| requests(&json), |all| all.len() as u64),
        Err(_) => text
            .lines()
            .filter(|row| row.split("\",\"").nth(3).is_some_and(|method| !method.is_empty()))
            .count() as u64,
    }
}

/// The JWTs in a file, and its cookies, credential headers and saved passwords.
fn secrets(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let mut found: BTreeSet<String> =
        words.filter(|word| word.starts_with("eyJ")).map(Into::into).collect();
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    shakedown_model::pointer::walk(&json, &mut |at, value| {
        let name = value["name"].as_str().or(value["key"].as_str()).unwrap_or_default();
        let is_secret = shakedown_model::access::is_secret_name;
        if is_secret(name) || at.contains("/cookies/") {
            found.extend(value["value"].as_str().map(Into::into));
        } else if is_secret(at.rsplit('/').next().unwrap()) {
            found.extend(value.as_str().map(Into::into));
        }
    });
    // Words such as `password` are in every report.
    found.retain(|secret| secret.len() >= 6 && !secret.contains("{{") && secret != "password");
    found
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_corpus_recording_imports_whole_and_without_its_secrets() {
    let corpus = PathBuf::from(std::env::var("SHAKEDOWN_CORPUS").unwrap());
    let mut checked = 0;
    for file in
        ["har", "postman", "logs"].iter().flat_map(|folder| corpus.join(folder).read_dir().unwrap())
    {
        let (project, path) = (Project::new(), file.unwrap().path());
        let text = shakedown_model::text::decode_file(&std::fs::read(&path).unwrap());
        let ran = project.run(&["import", path.to_str().unwrap()]).exits(0);
        let count = |what: &str| project.report()["imported"][what].as_u64().unwrap();
        assert_eq!(count("exchanges") + count("skipped"), entries(&text), "{path:?}");
        assert!(!project.files("shakedown-out/scenarios").is_empty(), "{path:?}");
        let output = output(&project, &ran);
        for secret in secrets(&text) {
            assert!(!output.contains(&secret), "{secret} of {path:?}");
            checked += 1;
        }
    }
    assert!(checked >= 5, "only {checked} secrets were looked for");
}
