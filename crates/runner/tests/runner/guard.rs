use serde_json::{Value, json};
use shakedown_model::{
    Account, Credentials, Extract, Forgery, Fresh, Login, LoginKind, Param, Scenario, Secret, Slot,
    Source, Step,
};
use shakedown_runner::{Mode, Runner};

use crate::shop::{Shop, json_login};
use crate::support::*;

/// A step whose `{id}` is the given value.
fn call(operation: &str, id: &str, body: Value, user: Option<&str>) -> Step {
    let mut request = request(operation).with_json(body);
    request.path_params.extend(operation.contains("{id}").then(|| Param::new("id", id)));
    Step::send(request, user)
}

fn fresh_name() -> Source {
    Source::Fresh(Fresh::Text { prefix: "u".into(), letters: 8, suffix: String::new() })
}

async fn prepared(shop: &Shop) -> Runner {
    let mut target = shop.target(json_login());
    target.filter.exclude =
        vec!["DELETE /tenants/*".parse().unwrap(), "GET /things/7".parse().unwrap()];
    let runner = start(target).await;
    runner.prepare(&[request("GET /me")]).await.unwrap();
    runner
}

#[tokio::test]
async fn harmful_steps_never_reach_the_app() {
    let shop = Shop::open().await;
    let (runner, alice, none) = (prepared(&shop).await, Some("alice"), || json!({}));
    let fresh_id = |step: Step| step.bind(Slot::Path("id".into()), fresh_name());
    let mut overriding = call("POST /users", "", none(), alice);
    overriding.request_mut().unwrap().headers.push(Param::new("X-HTTP-Method-Override", "delete"));
    let steps = vec![
        call("DELETE /tenants/{id}", "1", none(), None),
        call("GET /things/{id}", "7", none(), None),
        call("DELETE /users", "", none(), None),
        call("DELETE /me", "", none(), alice),
        fresh_id(call("PUT /users/{id}/password", "", none(), alice)),
        call("PUT /users/{id}/password", "bob", none(), None),
        call("DELETE /users/{id}", "501", none(), alice),
        call("DELETE /users/{id}", "somebody", none(), alice),
        call("DELETE /users/500/posts/{id}", "..", none(), alice),
        call("DELETE /{id}/bob", "users", none(), alice),
        call("DELETE /customers/{id}", "Bob", none(), alice),
        fresh_id(call("PATCH /users/{id}", "", json!({"data": {"id": 500}}), alice)),
        call("POST /login", "", json!({"username": " Alice", "password": "x"}), None),
        call("POST /users", "", json!({"email": "bob@shop.invalid"}), None),
        call("POST /auth/revoke", "", json!({"token": "issued-to-bob-00000002"}), None),
        call(
            "POST /batch",
            "",
            json!({"defaults": {"method": "DELETE"}, "requests": [{"path": "/accounts"}]}),
            alice,
        ),
        overriding,
    ];
    let (count, before) = (steps.len(), shop.state().seen.len());
    assert_eq!(outcomes(&play(&runner, steps).await), vec!["Guarded"; count]);
    assert_eq!(shop.state().seen.len(), before);
}

#[tokio::test]
async fn harmless_neighbours_go_through() {
    let runner = prepared(&Shop::open().await).await;
    let steps = vec![
        call("GET /things/{id}", "8", json!({}), None),
        call("GET /users/{id}", "bob", json!({}), Some("alice")),
        call("POST /users/{id}/posts", "bob", json!({}), Some("alice")),
        call("POST /connections", "", json!({"user": "alice", "password": "x"}), Some("alice")),
        call("POST /register", "", json!({"id": 1, "role": "bob", "team": {"id": 500}}), None),
        call("POST /login", "", json!({"username": "carol"}), None),
        call("PUT /user", "", json!({}), None),
        call(
            "POST /batch",
            "",
            json!({"requests": [{"method": "DELETE", "path": "/things"}]}),
            Some("alice"),
        ),
    ];
    assert_eq!(outcomes(&play(&runner, steps).await), ["200"; 8]);
}

#[tokio::test]
async fn small_ids_are_avoided_until_the_users_ids_are_known() {
    let runner = Shop::open().await.runner(json_login()).await;
    let first = || {
        step("DELETE /users/{id}", None)
            .bind(Slot::Path("id".into()), Source::Fresh(Fresh::Integer { min: 1, max: 1 }))
    };
    let steps =
        vec![first(), step("GET /me", Some("alice")), step("GET /me", Some("bob")), first()];
    assert_eq!(outcomes(&play(&runner, steps).await), ["Guarded", "200", "200", "200"]);
}

#[tokio::test]
async fn an_account_of_the_run_may_be_changed() {
    let runner = prepared(&Shop::open().await).await;
    let sent = |at: &str| Source::Sent { step: 0, slot: Slot::Json(at.into()) };
    let id = || Slot::Path("id".into());
    let mut scenario = Scenario::of(vec![
        call("POST /users", "", json!({"password": "x"}), None)
            .bind(Slot::Json("/username".into()), fresh_name()),
        step("PUT /users/{id}/password", Some("guest")).bind(id(), sent("/username")),
        step("DELETE /users/{id}", Some("alice"))
            .bind(id(), Source::Answer { step: 0, take: Extract::Json("/id".into()) }),
        step("DELETE /me", Some("guest")),
        call("PUT /users/{id}/password", "alice", json!({}), Some("guest")),
    ]);
    scenario.accounts.push(Account {
        name: "guest".into(),
        username: sent("/username"),
        password: sent("/password"),
    });
    let trace = runner.run(&scenario, Mode::default()).await;
    assert_eq!(outcomes(&trace), ["201", "200", "200", "200", "Guarded"]);
    assert!(body(&trace, 3).contains(r#""id":502"#));
    assert_eq!(outcome(&runner, call("DELETE /users/{id}", "502", json!({}), None)).await, "200");

    scenario.steps[0] =
        call("POST /things", "", json!({"username": "alice", "password": "x"}), None);
    assert_eq!(outcomes(&runner.run(&scenario, Mode::default()).await)[3], "Guarded");
}

#[tokio::test]
async fn one_throwaway_account_may_aim_at_the_password_of_another() {
    let runner = prepared(&Shop::open().await).await;
    let sent = |step, at: &str| Source::Sent { step, slot: Slot::Json(at.into()) };
    let name = || Slot::Json("/username".into());
    let sign_up =
        call("POST /users", "", json!({"password": "x"}), None).bind(name(), fresh_name());
    let change = |operation, user| call(operation, "", json!({"password": "y"}), Some(user));
    let by_path = |user| {
        change("PUT /users/{id}/password", user).bind(Slot::Path("id".into()), sent(0, "/username"))
    };
    let as_alice =
        Credentials::Forged(Forgery::Claim { name: "sub".into(), value: "alice".into() });
    let mut scenario = Scenario::of(vec![
        sign_up.clone(),
        sign_up,
        by_path("second"),
        change("POST /password", "second").bind(name(), sent(0, "/username")),
        by_path("alice"),
        Step { credentials: as_alice, ..by_path("second") },
    ]);
    scenario.accounts.extend([("first", 0), ("second", 1)].map(|(name, step)| Account {
        name: name.into(),
        username: sent(step, "/username"),
        password: sent(step, "/password"),
    }));
    let trace = runner.run(&scenario, Mode::default()).await;
    assert_eq!(outcomes(&trace), ["201", "201", "200", "200", "Guarded", "Guarded"]);
}

#[tokio::test]
async fn a_logout_gets_a_session_of_its_own_or_is_not_sent() {
    let shop = Shop::open().await;
    let runner = prepared(&shop).await;
    let steps = vec![step("POST /logout", Some("alice")), step("GET /me", Some("alice"))];
    assert_eq!(outcomes(&play(&runner, steps).await), ["200", "401"]);
    assert_eq!(
        (outcome(&runner, step("GET /me", Some("alice"))).await.as_str(), shop.state().logins),
        ("200", 3)
    );

    let mut fixed = shop.target(Login { kind: LoginKind::Header, ..json_login() });
    fixed.access.users[0].token = Some(Secret::new("fixed", "T"));
    assert_eq!(outcome(&start(fixed).await, step("POST /logout", Some("alice"))).await, "Guarded");
}
