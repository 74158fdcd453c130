use futures_util::future::join_all;
use shakedown_model::access::{Setting, TokenPlace, TokenSource, TokenUse};
use shakedown_model::{Login, LoginKind, Param, Secret, Step, Target};

use crate::shop::{Shop, json_login};
use crate::support::*;

fn of_kind(kind: LoginKind, path: &str) -> Login {
    Login { kind, path: path.into(), ..Login::default() }
}

fn oauth2() -> Login {
    let client_secret = Some(Secret::new("client-secret-1", "SECRET"));
    Login { client_id: Some("app".into()), client_secret, ..of_kind(LoginKind::Oauth2, "/token") }
}

fn command(script: &str) -> Login {
    Login {
        command: ["sh", "-c", script].map(String::from).into(),
        ..of_kind(LoginKind::Command, "")
    }
}

fn with_passwords() -> [Login; 4] {
    [json_login(), of_kind(LoginKind::Form, "/signin"), of_kind(LoginKind::Basic, ""), oauth2()]
}

async fn who_is(target: Target, name: &str) -> String {
    let runner = start(target).await;
    runner.prepare(&[request("GET /me")]).await.unwrap();
    let trace = play(&runner, vec![step("GET /me", Some(name))]).await;
    trace.steps[0].response().unwrap().json().unwrap()["username"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn each_kind_logs_in_and_no_secret_is_logged() {
    for login in with_passwords() {
        let shop = Shop::open().await;
        let (runner, log) = start_logged(shop.target(login)).await;
        runner.prepare(&[request("GET /me")]).await.unwrap();
        let trace =
            play(&runner, vec![step("GET /me", Some("bob")), step("GET /echo", Some("alice"))])
                .await;
        assert!(
            body(&trace, 0).contains("bob") && runner.redactor().holds_secret(&body(&trace, 1))
        );
        let events: Vec<_> = log.try_iter().collect();
        assert_eq!(events.len(), shop.state().seen.len());
        for secret in ["Pass-1", "issued-to", "client-secret", "YWxpY2U6", "YXBwOmNs"] {
            assert!(!format!("{events:?}").contains(secret), "{secret} in {events:?}");
        }
    }
}

#[tokio::test]
async fn a_wrong_password_fails_each_kind_without_showing() {
    for login in with_passwords() {
        let mut target = Shop::open().await.target(login);
        target.access.users[1].password = Some(Secret::new("not-the-Pass", "P"));
        let error = start(target)
            .await
            .prepare(&[request("GET /echo"), request("GET /me")])
            .await
            .unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with("bob could not log in: ") && !message.contains("not-the"),
            "{message}"
        );
        assert!(!error.is_usage());
    }
}

#[tokio::test]
async fn probes_that_show_nothing_fail_nobody() {
    let runner = start(Shop::open().await.target(of_kind(LoginKind::Basic, ""))).await;
    runner.prepare(&[request("GET /echo")]).await.unwrap();
    runner.prepare(&[request("GET /never"), request("GET /private")]).await.unwrap();
}

#[tokio::test]
async fn a_client_logs_in_without_a_password() {
    let mut target = Shop::open().await.target(oauth2());
    target.access.users[0].password = None;
    assert_eq!(who_is(target, "alice").await, "bob");
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_prints_a_token_headers_or_json() {
    let shop = Shop::open().await;
    shop.state().sessions.insert("alice:alice-Pass-1".into(), "alice".into());
    for format in [
        "notice\\n%s",
        "X-A: 1\\nAuthorization: Bearer %s",
        "Cookie: sid=%s",
        r#"{"accessToken": "%s"}"#,
    ] {
        let login =
            command(&format!(r#"printf '{format}\n' "$SHAKEDOWN_USER:$SHAKEDOWN_PASSWORD""#));
        assert_eq!(who_is(shop.target(login), "alice").await, "alice", "{format}");
    }
    let failing = start(shop.target(command("echo no $SHAKEDOWN_PASSWORD >&2; exit 4"))).await;
    assert!(failing.prepare(&[]).await.unwrap_err().to_string().ends_with("\n  no [redacted]"));
}

#[tokio::test]
async fn a_fixed_token_goes_where_it_is_told_and_beats_the_step() {
    let shop = Shop::open().await;
    let mut own = request("GET /echo");
    (own.headers, own.query) = (vec![Param::new("k", "own")], vec![Param::new("k", "own")]);
    own.cookies = vec![Param::new("k", "own"), Param::new("extra", "1")];
    for (place, expected) in [
        (TokenPlace::Header, r#""k": "fixed""#),
        (TokenPlace::Query, "/echo?k=fixed "),
        (TokenPlace::Cookie, r#""k=fixed; extra=1; common=2""#),
    ] {
        let send = TokenUse { place, name: "k".into(), prefix: String::new() };
        let mut target = shop.target(Login { send, ..of_kind(LoginKind::Header, "") });
        target.access.users[0].token = Some(Secret::new("fixed", "T"));
        target.access.headers.insert("Cookie".into(), Setting::Plain("common=2".into()));
        let echo = body(
            &play(&start(target).await, vec![Step::send(own.clone(), Some("alice"))]).await,
            0,
        );
        assert!(echo.contains(expected), "{echo}");
    }
}

#[tokio::test]
async fn what_a_login_showed_is_passed_on() {
    let shop = Shop::open().await;
    let learnt = shop.runner(of_kind(LoginKind::Form, "/signin")).await.access().login.unwrap();
    assert_eq!(
        (learnt.username_field.unwrap(), learnt.password_field.unwrap()),
        ("who".into(), "pw".into())
    );

    let runner = start(shop.target(json_login())).await;
    runner.default_base_path("/api");
    runner.prepare(&[]).await.unwrap();
    let learnt = runner.access().login.unwrap();
    assert_eq!(
        (learnt.token, learnt.path),
        (Some(TokenSource::Json("/data/key".into())), format!("{}/login", shop.url))
    );
    assert_eq!(
        (shop.count("POST /api/login"), runner.tallies()["POST /login"].statuses[&200]),
        (2, 2)
    );
}

#[tokio::test]
async fn a_revoked_session_is_renewed_once_for_all_workers() {
    for (refusal, login) in
        [(401, json_login()), (403, json_login()), (302, of_kind(LoginKind::Form, "/signin"))]
    {
        let shop = Shop::open().await;
        shop.state().refusal = refusal;
        let runner = shop.runner(login).await;
        play(&runner, vec![step("GET /echo", Some("alice")), step("GET /me", Some("alice"))]).await;
        for round in 1..=3 {
            shop.state().sessions.clear();
            let answers =
                join_all((0..16).map(|_| outcome(&runner, step("POST /private", Some("alice")))))
                    .await;
            assert_eq!(answers, ["200"; 16], "{refusal}");
            assert_eq!(shop.state().logins, 2 + round, "{refusal}");
        }
    }
}

#[tokio::test]
async fn an_operation_that_refuses_everyone_costs_few_logins() {
    for (probes, most_logins) in [(vec![request("GET /me")], 0), (vec![], 5)] {
        let shop = Shop::open().await;
        let runner = start(shop.target(json_login())).await;
        runner.prepare(&probes).await.unwrap();
        assert_eq!(
            outcomes(&play(&runner, vec![step("GET /never", Some("alice")); 200]).await),
            ["401"; 200]
        );
        assert!(shop.state().logins - 2 <= most_logins && runner.requests() < 220);
        shop.state().sessions.clear();
        assert_eq!(outcome(&runner, step("GET /me", Some("alice"))).await, "200");
    }
}

#[tokio::test]
async fn a_token_is_renewed_before_it_says_that_it_expires() {
    let issue = || async { axum::Json(serde_json::json!({"token": "t-1", "expires_in": 1})) };
    let url = serve(axum::Router::new().fallback(issue)).await;
    let runner = start(Target { url: Some(url), ..Shop::open().await.target(json_login()) }).await;
    let wait = Step::new(shakedown_model::Action::Wait { milliseconds: 1000 });
    play(&runner, vec![step("GET /a", Some("alice")), wait, step("GET /a", Some("alice"))]).await;
    assert_eq!(runner.tallies()["POST /login"].requests, 2);
}

#[tokio::test]
async fn a_user_who_is_locked_out_gets_one_warning_and_few_tries() {
    let shop = Shop::open().await;
    let (runner, log) = start_logged(shop.target(json_login())).await;
    shop.state().accounts.clear();
    assert_eq!(
        outcomes(&play(&runner, vec![step("GET /me", Some("alice")); 100]).await),
        ["Unavailable"; 100]
    );
    assert_eq!((shop.state().logins, warnings(&log).len()), (4, 1));
}
