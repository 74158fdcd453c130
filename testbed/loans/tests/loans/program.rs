//! The binary, and the configuration for it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use practice_loans::{Flaws, Service, config};
use serde_json::{Value, json};

use crate::stack::{Stack, User};

fn program(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_practice-loans"));
    command.args(arguments.split(' ')).env_clear();
    command
}

#[tokio::test]
async fn the_binary_serves_the_chosen_twin() {
    for (arguments, status) in [("accounts", 401), ("accounts --port 0 --repaired", 429)] {
        let mut child = program(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let anyone = User { url: line.trim().replace("listening on ", ""), ..User::default() };
        let statuses = anyone.burst(6, "POST /login", r#"{"username":"bob","password":"x"}"#).await;
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(statuses.iter().max(), Some(&status));
    }
}

#[test]
fn bad_usage_names_the_cause() {
    for (arguments, url, cause) in [
        ("accounts --flaws nope", "", "no flaw `nope`; choose from guard-only-on-get, "),
        ("loans", "http://localhost:8081", "CREDIT_URL must be"),
        ("credit", "http://accounts.invalid", "ACCOUNTS_URL must be"),
    ] {
        let output = program(arguments).env("ACCOUNTS_URL", url).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[tokio::test]
async fn each_configuration_logs_its_users_in() {
    let Stack { loans, accounts, credit } = Stack::start(&Flaws::none()).await;
    for (service, anyone) in Service::ALL.into_iter().zip([loans, accounts, credit]) {
        let config: Value = toml::from_str(&config(service)).unwrap();
        assert_eq!(config["upstreams"].as_array().map_or(0, Vec::len), service.upstreams().len());
        assert_eq!(
            anyone.call(config["app"]["reset"]["request"].as_str().unwrap()).await.status,
            204
        );
        let line = format!("POST {}", config["login"]["path"].as_str().unwrap());
        for user in config["users"].as_array().unwrap() {
            let body = json!({ "username": user["name"], "password": user["password"] });
            let grant = anyone.send(&line, body).await.json();
            assert!(grant.pointer(config["login"]["token"].as_str().unwrap()).is_some(), "{grant}");
        }
    }
}
