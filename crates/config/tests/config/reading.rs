use std::path::Path;
use std::time::Duration;

use shakedown_config::{Config, parse_duration, parse_header};
use shakedown_model::access::{Endpoint, Setting, TokenPlace, TokenSource};
use shakedown_model::target::Hook;
use shakedown_model::{LoginKind, Secret, Severity};

use crate::{FULL, SHORT, env, read};

fn reset_request() -> Option<Hook> {
    Some(Hook::Request(Endpoint { method: "POST".into(), path: "/_reset".into() }))
}

fn secret(value: &str, variable: &str) -> Setting {
    Setting::Secret(Secret::new(value, variable))
}

#[test]
fn a_full_file_is_read() {
    let config = read(FULL);
    let target = &config.target;
    assert_eq!(target.url.as_deref(), Some("http://127.0.0.1:{port}"));
    assert_eq!(config.openapi.as_deref(), Some("project/api/openapi.yaml"));
    assert!(target.filter.excludes("DELETE", "/tenants/{id}"));
    assert_eq!(target.app.directory.as_deref(), Some(Path::new("project")));
    assert_eq!(target.app.reset, reset_request());
    let login = target.access.login.as_ref().unwrap();
    assert_eq!(login.token, Some(TokenSource::Json("/access_token".into())));
    assert_eq!(login.signup.as_ref().unwrap().to_string(), "POST /auth/register");
    let root = target.access.user("root").unwrap();
    assert!(root.admin);
    assert_eq!(root.password, Some(Secret::new("${not expanded}", "ROOT_PASSWORD")));
    assert_eq!(config.warnings, []);
    assert_eq!(target.origins[0].harvest.as_deref(), Some("http://127.0.0.1:9000"));
    assert_eq!(target.agent.packages, ["com.example"]);
    assert_eq!(target.agent.permit.writable, ["shop_test"]);
    assert_eq!(target.app.clock.as_deref().unwrap(), ["./shift-clock", "{seconds}"]);
    assert_eq!(target.upstreams[0].env.as_deref(), Some("RATES_URL"));
}

#[test]
fn an_empty_file_gives_the_defaults() {
    let mut config = read("# nothing\n");
    config.target.app.directory = None;
    assert_eq!(format!("{config:?}"), format!("{:?}", Config::default()));
    assert!(config.cleanup);
}

#[test]
fn short_forms_are_spelt_out() {
    let config = read(SHORT);
    let target = &config.target;
    assert_eq!(target.url.as_deref(), Some("http://localhost:8080"));
    assert_eq!(config.budget, Some(Duration::from_secs(90)));
    assert_eq!((target.timeout.as_millis(), target.max_body_bytes), (1500, 65536));
    assert_eq!((config.workers, config.cleanup, &config.out), (Some(3), false, &None));
    assert!(target.filter.excludes("PUT", "/admin/x"));
    assert_eq!(config.baseline.as_deref(), Some(Path::new("/home/me/report.json")));
    let command = ["java", "-jar", "my app.jar", "--name=wonder land", "a b", "", "C:\\x"];
    assert_eq!(target.app.command, command);
    assert_eq!(target.app.reset, reset_request());
    assert_eq!(target.app.env, [("PORT".into(), "80".into()), ("DEBUG".into(), "true".into())]);
    let login = target.access.login.as_ref().unwrap();
    assert_eq!((login.kind, &*login.method, &*login.path), (LoginKind::Json, "PUT", "/session"));
    assert_eq!(login.token, Some(TokenSource::Json("/data/jwt".into())));
    assert_eq!(login.send.prefix, "Token ");
    assert_eq!(login.logout.as_ref().unwrap().to_string(), "POST /bye");
    assert_eq!(target.access.users[0].password, Some(Secret::new("1_000.50", "ALICE_PASSWORD")));
    let hook = read("app.reset = 'make reset'").target.app.reset;
    assert_eq!(hook, Some(Hook::Command(vec!["make".into(), "reset".into()])));
}

#[test]
fn secrets_are_told_by_name_or_origin() {
    let config = read(
        r#"
        [headers]
        Accept-Language = "de"
        X-Author = "me"
        X-Tenant = "${N}"
        X-Subscription-Key = "abc"
        Authorization = "Bearer ${KEY}"
        X-Price = "$5 $${N} ${EMPTY:-{port}}"
        "#,
    );
    let values: Vec<_> = config.target.access.headers.into_values().collect();
    let expected = [
        Setting::Plain("de".into()),
        Setting::Plain("me".into()),
        secret("3", "N"),
        secret("abc", "X_SUBSCRIPTION_KEY"),
        secret("Bearer k-123", "AUTHORIZATION"),
        secret("$5 ${N} {port}", "X_PRICE"),
    ];
    assert_eq!(values, expected);
}

#[test]
fn each_user_gets_a_login_that_fits() {
    let access = read(
        r#"
        login = { path = "/login", token_header = "X-Session", header = "X-Session" }
        [[users]]
        name = "alice"
        password = "${EMPTY}"
        supervises = "bob"
        [[users]]
        name = "bob"
        token = "${KEY}"
        [[users]]
        name = "service"
        [users.login]
        path = "https://id.test/token"
        client_id = "app"
        client_secret = "s"
        query = "access_token"
        "#,
    );
    assert!(access.warnings[0].message.contains("EMPTY is empty"));
    let access = access.target.access;
    let logins = access.users.iter().map(|user| access.login_of(user).unwrap());
    let found: Vec<_> = logins
        .map(|login| (login.kind, login.send.place, &*login.send.name, &*login.send.prefix))
        .collect();
    let expected = [
        (LoginKind::Json, TokenPlace::Header, "X-Session", ""),
        (LoginKind::Header, TokenPlace::Header, "X-Session", ""),
        (LoginKind::Oauth2, TokenPlace::Query, "access_token", ""),
    ];
    assert_eq!(found, expected);
    assert_eq!(access.users[1].token, Some(Secret::new("k-123", "KEY")));

    let login = read("[[users]]\nname = 'a'\ntoken = 't'").target.access.login.unwrap();
    assert_eq!((login.kind, &*login.send.prefix), (LoginKind::Header, "Bearer "));
}

#[test]
fn a_secret_in_a_login_command_gets_a_warning() {
    let config = read("login.command = ['get-token', '${ALICE_PASSWORD}', '${N}']");
    assert_eq!(config.warnings.len(), 1);
    assert!(config.warnings[0].message.contains("the value of ALICE_PASSWORD"));
}

#[test]
fn accepted_findings_keep_ids_that_look_like_numbers() {
    let config = read("fail_on = 'HIGH'\n[[accept]]\nid = 123456e7\nreason = 'known'");
    assert_eq!(config.fail_on, Some(Severity::High));
    assert_eq!(config.accepted[0].id.as_deref(), Some("123456e7"));
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shakedown.toml");
    let load = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        format!("{:?}", shakedown_config::load(&path, &env).unwrap())
    };
    let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(windows.as_bytes()), load(FULL.as_bytes()));
    assert_eq!(load(&wide), load(FULL.as_bytes()));
}

#[test]
fn durations() {
    let good = [
        ("90", 90_000),
        ("1.5m", 90_000),
        ("1h30m", 5_400_000),
        ("500ms", 500),
        ("2 min", 120_000),
    ];
    for (text, milliseconds) in good {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(milliseconds)), "{text}");
    }
    for text in ["", "0", "-1", "1h30", "1 30s", "s", "1,5m", "inf", "1e9", "99999999999h", "é1"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn header_flags() {
    assert_eq!(parse_header("X-A:  b:c "), Ok(("X-A".into(), Setting::Plain("b:c".into()))));
    assert_eq!(parse_header("X-Api-Key: k").unwrap().1, secret("k", "X_API_KEY"));
    for text in ["Bearer hunter2", "Bearer hunter2: x", ": hunter2", "A: hunter2\r\nB: c"] {
        assert!(!parse_header(text).unwrap_err().to_string().contains("hunter2"));
    }
}
