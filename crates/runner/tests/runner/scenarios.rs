use std::sync::Arc;

use serde_json::json;
use shakedown_model::target::Hook;
use shakedown_model::{
    Action, Credentials, Extract, Fresh, Login, LoginKind, Scenario, Slot, Source, Step,
};
use shakedown_runner::{Mode, RunnerError};

use crate::shop::{Shop, json_login};
use crate::support::*;

fn as_alice(action: Action) -> Step {
    Step { user: Some("alice".into()), ..Step::new(action) }
}

#[tokio::test]
async fn bindings_fill_requests_and_a_missing_value_costs_one_step() {
    let runner = Shop::open().await.runner(json_login()).await;
    let (id, json_at) = (|| Slot::Path("id".into()), |at: &str| Slot::Json(at.into()));
    let answer = |step| Source::Answer { step, take: Extract::Json("/id".into()) };
    let scenario = Scenario::of(vec![
        step("GET /me", Some("bob")),
        step("GET /things/{id}", None).bind(id(), answer(0)),
        step("GET /things/{id}", None).bind(id(), answer(9)),
        Step::send(request("POST /things").with_json(json!({})), None)
            .bind(json_at("/a"), Source::Fresh(Fresh::Uuid))
            .bind(json_at("/b"), Source::Sent { step: 3, slot: json_at("/a") })
            .bind(json_at("/c"), Source::Password { user: "bob".into() }),
        step("GET /me", Some("nobody")),
    ]);
    let mut sent = Vec::new();
    for seed in [1, 1, 2] {
        let trace = runner.run(&scenario, Mode { seed, ..Mode::default() }).await;
        assert_eq!(outcomes(&trace), ["200", "200", "Unbound", "200", "Unavailable"]);
        assert!(body(&trace, 1).starts_with("/things/501 ") && trace.steps[2].request.is_none());
        sent.push(trace.steps[3].request.as_ref().unwrap().get(&json_at("")).unwrap());
    }
    assert!(sent[0] == sent[1] && sent[0] != sent[2]);
    assert!(sent[0]["a"] == sent[0]["b"] && sent[0]["c"] == "bob-Pass-1");
}

#[tokio::test]
async fn cookies_that_are_no_credentials_stay_in_their_scenario() {
    let runner = Shop::open()
        .await
        .runner(Login { kind: LoginKind::Form, path: "/signin".into(), ..json_login() })
        .await;
    for user in [None, Some("alice")] {
        let trace = play(
            &runner,
            vec![
                step("GET /cookie", user),
                step("GET /echo", user),
                step("GET /echo", Some("bob")),
            ],
        )
        .await;
        assert!(body(&trace, 1).contains("theme=dark") && !body(&trace, 2).contains("theme"));
        assert!(!body(&play(&runner, vec![step("GET /echo", user)]).await, 0).contains("theme"));
    }
}

#[tokio::test]
async fn a_logout_ends_only_the_scenarios_own_session() {
    for (kind, path) in [(LoginKind::Json, "/login"), (LoginKind::Form, "/signin")] {
        let shop = Shop::open().await;
        let runner = shop.runner(Login { kind, path: path.into(), ..json_login() }).await;
        let altered =
            |operation, credentials| Step { credentials, ..step(operation, Some("alice")) };
        let trace = play(
            &runner,
            vec![
                altered("GET /me", Credentials::Stale),
                as_alice(Action::Login {}),
                altered("GET /me", Credentials::Dropped),
                as_alice(Action::Logout {}),
                altered("GET /me", Credentials::Stale),
                altered("GET /echo", Credentials::Stale),
                altered("GET /me", Credentials::Intact),
            ],
        )
        .await;
        assert_eq!(outcomes(&trace), ["Unavailable", "Done", "401", "Done", "401", "200", "200"]);
        assert!(body(&trace, 5).contains("issued-to-alice-00000003"));
        assert_eq!((shop.state().logins, runner.tallies()["POST /logout"].requests), (3, 1));
    }
}

#[tokio::test]
async fn fresh_sessions_log_in_once_a_scenario() {
    let shop = Shop::open().await;
    let scenario = Scenario::of(vec![step("GET /echo", Some("alice")); 2]);
    let trace = shop
        .runner(json_login())
        .await
        .run(&scenario, Mode { fresh_sessions: true, ..Mode::default() })
        .await;
    assert!(body(&trace, 1).contains("issued-to-alice-00000003"));
}

#[tokio::test]
async fn steps_sent_together_are_open_at_once() {
    let all_three = Arc::new(tokio::sync::Barrier::new(3));
    let meet = move || async move { all_three.wait().await.is_leader().to_string() };
    let runner = start(target(&serve(axum::Router::new().fallback(meet)).await)).await;
    let steps = vec![Step { together: true, ..step("POST /a", None) }; 3];
    assert_eq!(outcomes(&play(&runner, steps).await), ["200"; 3]);
}

#[tokio::test]
async fn the_reset_hook_runs_first_and_alone_and_sessions_follow() {
    let shop = Shop::open().await;
    let mut target = shop.target(json_login());
    target.app.reset = Some(Hook::Request(endpoint("POST /_reset")));
    let runner = start(target).await;
    runner.prepare(&[]).await.unwrap();
    assert_eq!(
        std::mem::take(&mut shop.state().seen),
        ["POST /_reset", "POST /login", "POST /login"]
    );

    let alone = async {
        let exclusive = runner.exclusive().await;
        assert!(exclusive.reset().await);
        exclusive.run(&Scenario::of(vec![step("GET /me", Some("bob"))]), Mode::default()).await
    };
    let before = play(&runner, vec![step("GET /before", None); 2]);
    let after = play(&runner, vec![Step::new(Action::Reset {}), step("POST /_reset/", None)]);
    let (_, alone, after) = tokio::join!(biased; before, alone, after);
    assert_eq!([outcomes(&alone), outcomes(&after)].concat(), ["200", "Done", "Guarded"]);
    assert_eq!(
        shop.state().seen,
        ["GET /before", "GET /before", "POST /_reset", "POST /login", "GET /me", "POST /_reset"]
    );
}

#[tokio::test]
async fn a_reset_hook_may_need_a_user_or_fail() {
    let shop = Shop::open().await;
    let mut target = shop.target(json_login());
    assert!(!start(target.clone()).await.exclusive().await.reset().await);
    target.app.reset = Some(Hook::Request(endpoint("POST /private")));
    start(target.clone()).await.prepare(&[]).await.unwrap();
    target.app.reset = Some(Hook::Request(endpoint("POST /missing")));
    assert!(matches!(start(target).await.prepare(&[]).await, Err(RunnerError::Reset(_))));
}
