//! The binary, and the configuration for it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::client::Client;

const PROGRAM: &str = env!("CARGO_BIN_EXE_practice-market");

#[tokio::test]
async fn the_process_exits_on_its_fatal_flaw() {
    let mut command = Command::new(PROGRAM);
    command.args(["--port", "0"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let greeting = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = greeting.strip_prefix("listening on http://").unwrap().parse().unwrap();
    let alice = Client { address, token: String::new() }.log_in("alice").await;
    alice.order().await;
    if alice.json("PATCH /orders/5", json!({ "tip_percent": 100 })).await.status != 0 {
        child.kill().unwrap();
    }
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn an_unknown_flaw_is_refused_with_the_choices() {
    let output = Command::new(PROGRAM).args(["--flaws", "html-not-found,nope"]).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    assert!(message.contains("no flaw `nope`; choose from quote-division, "), "{message}");
}

#[tokio::test]
async fn the_configured_users_can_log_in() {
    let client = Client::start(practice_market::Flaws::none()).await;
    let url = format!("http://{}/", client.address);
    let config: serde_json::Value = toml::from_str(&practice_market::config(&url)).unwrap();
    assert_eq!(config["openapi"], format!("{url}openapi.json"));
    let users = config["users"].as_array().unwrap();
    assert_eq!(users.len(), 3);
    for user in users {
        let (name, password) = (user["name"].as_str().unwrap(), user["password"].as_str().unwrap());
        let me = client.log_in_with(name, password).await.call("GET /me").await.json();
        assert_eq!(me["admin"], user["admin"] == true);
    }
}
