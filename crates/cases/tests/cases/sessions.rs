//! Logins, users, and which steps share a test case.

use serde_json::json;
use shakedown_model::scenario::Label;
use shakedown_model::{Access, Fact, Secret, User};

use crate::support::{build, build_with, entry, login, options};

#[test]
fn sessions_are_apart_until_one_uses_what_another_made() {
    let made = build([
        login("alice"),
        login("bob"),
        login("root"),
        entry("POST /notes", 201, r#"{"id":5}"#).by("alice"),
        entry("GET /me", 500, "{}").by("root"),
        entry("GET /notes/5", 403, "{}").by("bob"),
        entry("POST /logout", 204, "").by("bob"),
        entry("GET /me", 401, "{}").by("bob"),
    ]);
    let shared = [
        "alice login",
        "bob login",
        "alice POST /notes",
        "bob GET /notes/{id} id=2:/id",
        "bob logout",
        "bob stale GET /me",
    ];
    assert_eq!(made.lines(), [&shared[..], &["root login", "root GET /me"]]);
    let labels: Vec<_> = made.scenarios[1].steps.iter().map(|step| &step.labels[..]).collect();
    assert_eq!(labels, [[Label::Login, Label::TokenCreation], [Label::Token, Label::Crash]]);
    let access = made.access();
    assert_eq!(access["login"]["token"], json!({"json": "/access_token"}));
    assert_eq!(access["login"]["logout"], json!({"method": "POST", "path": "/logout"}));
    assert_eq!(
        access["users"][1],
        json!({"name": "bob", "password": {"variable": "BOB_PASSWORD"}})
    );
    assert_eq!(
        made.learnt.services[0].access.users[1].password.as_ref().unwrap().expose(),
        "bob-Pass-1234"
    );
}

#[test]
fn a_later_case_brings_along_the_steps_that_made_and_changed_its_things() {
    let made = build([
        login("alice"),
        entry("POST /notes", 201, r#"{"id":5}"#).by("alice"),
        entry("GET /notes/5", 200, "{}").by("alice"),
        entry("PATCH /notes/5 {\"public\":true}", 200, "{}").by("alice"),
        login("bob").during(9000.0, 9000.0),
        entry("GET /notes/5", 200, "{}").by("bob"),
    ]);
    let later = [
        "alice POST /notes",
        "alice PATCH /notes/{id} id=0:/id",
        "bob login",
        "bob GET /notes/{id} id=0:/id",
    ];
    assert_eq!(made.lines()[1], later);
}

#[test]
fn visitors_are_told_apart_by_client_cookie_and_pause() {
    let made = build([
        entry("GET /a", 200, "{}").from("10.0.0.1"),
        entry("GET /b", 200, "{}").from("10.0.0.2").giving("set-cookie", "sid=first-visitor"),
        entry("GET /c", 200, "{}").from("10.0.0.2").giving("set-cookie", "sid=other-visitor"),
        entry("GET /d", 200, "{}").from("10.0.0.2").with("Cookie", "sid=first-visitor"),
        entry("GET /e", 200, "{}").from("10.0.0.1"),
        entry("GET /f", 200, "{}").from("10.0.0.1").during(500.0, 500.0),
    ]);
    assert_eq!(
        made.lines(),
        [&["- GET /a", "- GET /e"][..], &["- GET /b", "- GET /d"], &["- GET /c"], &["- GET /f"]]
    );
}

#[test]
fn an_endless_session_is_cut_into_cases_that_stand_alone() {
    let reads = (0..1200).map(|_| entry("GET /notes/5", 200, "{}").by("alice"));
    let made = build(
        [login("alice"), entry("POST /notes", 201, r#"{"id":5}"#).by("alice")]
            .into_iter()
            .chain(reads),
    );
    let lines = made.lines();
    assert_eq!(lines.iter().map(Vec::len).collect::<Vec<_>>(), [500, 501, 203]);
    assert_eq!(lines[2][..2], ["alice POST /notes", "alice GET /notes/{id} id=0:/id"]);
}

#[test]
fn a_form_login_may_keep_its_cookie_and_a_refused_one_names_nobody() {
    let page = r#"<input name="csrf" value="a1b2c3d4e5"><input type="password" name="pw">"#;
    let with_cookie = |line: &str, status, answer| {
        entry(line, status, answer).with("Cookie", "PHPSESSID=0a1b2c3d4e5f; theme=dark")
    };
    let made = build([
        with_cookie("GET /login.php", 200, page),
        with_cookie("POST /login.php csrf=a1b2c3d4e5&mail=ann@corp.de&pw=wrong", 200, page),
        with_cookie("POST /login.php csrf=a1b2c3d4e5&mail=ann@corp.de&pw=right", 302, "")
            .giving("location", "/home"),
        with_cookie("GET /home", 200, "<p>"),
    ]);
    let refused = "- POST /login.php csrf=0:HtmlField(csrf) pw=fresh mail=fresh";
    assert_eq!(made.lines(), [["- GET /login.php", refused, "ann login", "ann GET /home"]]);
    assert!(!serde_json::to_string(&made.scenarios).unwrap().contains("corp.de"));
    assert!(!made.written().contains("wrong"));
    assert_eq!(made.scenarios[0].steps[3].request().unwrap().cookies.len(), 1);
    let access = made.access();
    assert_eq!([&access["login"]["kind"], &access["login"]["username_field"]], ["form", "mail"]);
    assert_eq!(
        access["users"],
        json!([{"name": "ann", "username": "ann@corp.de", "password": {"variable": "ANN_PASSWORD"}}])
    );
}

#[test]
fn oauth_renewals_are_logins_of_the_same_user() {
    let grant = |number| {
        format!(r#"{{"access_token":"access-{number}0","refresh_token":"refresh-{number}0"}}"#)
    };
    let made = build([
        entry(
            "POST /oauth/token grant_type=password&username=ann&password=p&client_id=web&client_secret=s3",
            200,
            &grant(1),
        ),
        entry(
            "POST /oauth/token grant_type=refresh_token&refresh_token=refresh-10",
            200,
            &grant(2),
        ),
        entry("GET /me", 200, "{}").with("Authorization", "Bearer access-20"),
    ]);
    assert_eq!(made.lines(), [["ann login", "ann login", "ann GET /me"]]);
    let login = &made.access()["login"];
    assert_eq!(
        [&login["kind"], &login["client_id"], &login["client_secret"]["variable"]],
        ["oauth2", "web", "CLIENT_SECRET"]
    );
}

#[test]
fn credentials_without_a_login_go_to_configured_users_or_else_to_new_ones() {
    let user = User {
        name: "boss".into(),
        username: Some("Ann".into()),
        password: Some(Secret::new("other", "BOSS")),
        ..User::default()
    };
    let access = Access { users: vec![user], ..Access::default() };
    let made = build_with(
        options(&access),
        [
            entry("GET /a", 200, "{}").with("Authorization", "Basic YW5uOnB3"),
            entry("GET /b", 200, "{}").with("X-API-Key", "k-123456"),
            entry("POST /logout", 200, "{}").with("X-API-Key", "k-123456"),
            entry("GET /c", 401, "{}").with("Authorization", "Basic YW5uOmJhZA=="),
        ],
    );
    assert_eq!(made.lines(), [["boss GET /a"], ["user1 GET /b"], ["- GET /c"]]);
    assert_eq!(made.learnt.skipped["logout of a token whose login was not recorded"], 1);
    assert!(!made.written().contains("YW5u"));
    let access = made.access();
    assert_eq!(
        [&access["login"]["kind"], &access["users"][1]["login"]["send"]["name"]],
        ["basic", "X-API-Key"]
    );
}

#[test]
fn an_account_of_the_recording_may_change_but_a_user_may_not() {
    let change = |name: &str| {
        let body =
            format!(r#"{{"old_password":"{name}-Pass-1234","new_password":"Next-Pass-5678"}}"#);
        entry(&format!("PUT /users/{name}/password {body}"), 204, "").by(name)
    };
    let made = build([
        login("alice"),
        change("alice"),
        entry(r#"POST /login {"username":"alice","password":"typo"}"#, 401, "{}"),
        entry(
            r#"POST /signup {"username":"carol","password":"carol-Pass-1234","password2":"carol-Pass-1234"}"#,
            201,
            "{}",
        ),
        login("carol"),
        change("carol"),
        entry(
            r#"POST /login {"username":"carol","password":"Next-Pass-5678"}"#,
            200,
            r#"{"token":"third-token"}"#,
        ),
    ]);
    let own = [
        "- POST /login password=fresh username=fresh",
        "- POST /signup username=fresh password=fresh password2=sent1:password",
        "carol login",
        "carol PUT /users/{id}/password id=sent1:username old_password=sent1:password new_password=fresh",
        "carol-2 login",
    ];
    assert_eq!(made.lines(), [&["alice login"][..], &own]);
    assert_eq!(made.scenarios[1].steps[0].expect, [Fact::Status { min: 400, max: 499 }]);
    assert_eq!(made.scenarios[1].accounts[1].password.step(), Some(3));
    assert_eq!(made.learnt.skipped["change to an account that the recording did not sign up"], 1);
    assert_eq!(made.access()["users"].as_array().unwrap().len(), 1);
}

#[test]
fn a_token_from_an_ordinary_answer_is_a_binding() {
    let made = build([
        entry("POST /guests", 201, r#"{"token":"guest-8841-aa"}"#),
        entry("GET /cart", 200, "{}").with("Authorization", "Token guest-8841-aa"),
    ]);
    assert_eq!(made.lines(), [["- POST /guests", "- GET /cart Authorization=Token 0:/token"]]);
    let labels: Vec<_> = made.scenarios[0].steps.iter().map(|step| &step.labels[..]).collect();
    assert_eq!(labels, [[Label::TokenCreation], [Label::Token]]);
    assert!(!made.written().contains("guest-8841-aa"));
}
