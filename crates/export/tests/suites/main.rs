//! Exports suites and commands, and runs them with the real tools against an app on loopback.
#![allow(clippy::unwrap_used)]

mod app;
mod cases;
mod commands;
mod databases;
mod layout;
mod mappings;
mod mutants;
mod proxy;
mod relations;
mod rows;
mod tools;

use std::path::Path;
use std::process::Command;

use shakedown_model::{Request, wire};

use app::{App, Received};

/// The default of `BASE_URL`, which every run overrides.
const URL: &str = "http://127.0.0.1:1/v1";

/// A shell line with the right secrets in its environment.
fn shell(line: &str, directory: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(directory);
    command.envs([("PASSWORD", app::PASSWORD), ("TOKEN", app::TOKEN), ("KEY", app::KEY)]);
    command
}

fn find(app: &App, start: &str) -> Received {
    let found = app.received().into_iter().find(|own| own.target.starts_with(start));
    found.unwrap_or_else(|| panic!("no request for {start} arrived"))
}

fn assert_arrived(app: &App, request: &Request) {
    let target = request.base.as_deref().unwrap_or("/v1").trim_end_matches('/').to_owned()
        + &wire::target(request);
    let got = app
        .received()
        .into_iter()
        .find(|own| own.method == request.method && own.target.get(..11) == target.get(..11));
    let got = got.unwrap_or_else(|| panic!("{target} did not arrive"));
    assert_eq!(got.target, target);
    let (media_type, body) = request.body.as_ref().map(wire::body).unzip();
    assert_eq!(got.header("content-type"), media_type.as_deref(), "{target}");
    let (body, shown) = (body.unwrap_or_default(), |body: &[u8]| {
        body[..body.len().min(900)].escape_ascii().to_string()
    });
    // Hurl writes the hex digits of an escape in capitals.
    let same = got.body == body
        || String::from_utf8_lossy(&got.body).replace("\\u001B", "\\u001b").as_bytes() == body;
    assert!(same, "{target}\n got {}\nwant {}", shown(&got.body), shown(&body));
    let cookies = Some(wire::cookies(&request.cookies)).filter(|cookies| !cookies.is_empty());
    assert_eq!(got.header("cookie"), cookies.as_deref(), "{target}");
    for header in &request.headers {
        let sent = (header.name.clone(), wire::header_value(&header.value).into_owned());
        assert!(got.headers.contains(&sent), "{sent:?} is not among {:?}", got.headers);
    }
}

fn assert_fresh_signup(app: &App) {
    let body: serde_json::Value = serde_json::from_slice(&find(app, "/v1/signup").body).unwrap();
    let letters = body["name"]
        .as_str()
        .unwrap()
        .strip_prefix("u'\"")
        .unwrap()
        .strip_suffix("@x.invalid")
        .unwrap();
    assert!(
        letters.len() == 8 && letters.bytes().all(|letter| letter.is_ascii_lowercase()),
        "{body}"
    );
    let groups: Vec<usize> = body["password"].as_str().unwrap().split('-').map(str::len).collect();
    assert_eq!(groups, [8, 4, 4, 4, 12]);
    assert!((-9..=-5).contains(&body["age"].as_i64().unwrap()), "{body}");
}
