use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use shakedown_model::{
    Credential, Credentials, Fact, Login, LoginKind, Param, Slot, Source, Step, Watch,
};

use crate::shop::{Shop, json_login};
use crate::support::*;

fn form_login() -> Login {
    Login { kind: LoginKind::Form, path: "/signin".into(), ..Login::default() }
}

fn sent_with(credentials: Credentials, user: Option<&str>) -> Step {
    Step { credentials, ..step("POST /echo", user) }
}

#[tokio::test]
async fn a_step_sends_only_the_cookies_that_it_names() {
    let shop = Shop::open().await;
    let runner = shop.runner(form_login()).await;
    let steps = vec![
        Step { keep: Some("dark".into()), ..step("GET /cookie", Some("alice")) },
        sent_with(Credentials::Intact, Some("alice")),
        sent_with(Credentials::CrossSite, Some("alice")),
        sent_with(Credentials::BeforeLogin, Some("alice")),
        sent_with(Credentials::Kept("dark".into()), Some("bob")),
    ];
    let trace = play(&runner, steps).await;
    let carried = |index| {
        ["x-csrftoken", "csrftoken=", "sid=issued-to-alice", "theme=dark"]
            .map(|part| u8::from(body(&trace, index).contains(part)))
    };
    assert_eq!([1, 2, 3, 4].map(carried), [[1, 1, 1, 1], [0, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1]]);
    let unkept = sent_with(Credentials::Kept("other".into()), None);
    assert_eq!(outcome(&runner, unkept).await, "Unavailable");
}

#[tokio::test]
async fn secrets_are_found_in_any_encoding_and_never_stored() {
    let shop = Shop::open().await;
    let mut log = tempfile::NamedTempFile::new().unwrap();
    writeln!(log, "an old line with alice-Pass-1").unwrap();
    let mut target = shop.target(json_login());
    target.app.logs = vec![log.path().into()];
    let runner = start(target).await;
    let reveals = |secret, place| Fact::Reveals { secret, place };
    for before in ["", "a", "ab"] {
        let encoded = STANDARD.encode(format!("{before}alice-Pass-1;"));
        let mut echo = step("POST /echo", Some("alice"));
        echo.watch = vec![Watch::Body, Watch::Log];
        echo.request_mut().unwrap().headers.push(Param::new("x-note", &encoded));
        let trace = play(&runner, vec![echo]).await;
        let step = &trace.steps[0];
        assert!(reveals(Credential::Password, Watch::Body).holds_at(step));
        assert!(reveals(Credential::Token, Watch::Body).holds_at(step));
        assert!(!reveals(Credential::Password, Watch::Log).holds_at(step));
        assert!(!runner.redactor().exchange(step).body.contains(&encoded));
    }
    let mut mark = runner.log_mark().unwrap();
    writeln!(log, "new").unwrap();
    assert_eq!((mark.advance().as_str(), mark.advance().as_str()), ("new\n", ""));
}

#[tokio::test]
async fn a_login_is_sent_as_steps_only_with_the_right_password() {
    let shop = Shop::open().await;
    let runner = shop.runner(json_login()).await;
    let login = runner.holdings("alice").await.unwrap().login.unwrap();
    assert!(!serde_json::to_string(&login.scenario).unwrap().contains("Pass-1"));
    let mut steps = login.scenario.steps;
    steps.push(step("DELETE /me", None));
    let trace = play(&runner, steps.clone()).await;
    assert_eq!(outcomes(&trace), ["200", "Guarded"]);
    assert!(login.gives_token.unwrap().holds_at(&trace.steps[0]));
    steps[0].bindings[0].suffix = "x".into();
    assert_eq!(outcome(&runner, steps.remove(0)).await, "Guarded");
}

#[tokio::test]
async fn a_user_may_set_only_the_password_that_they_have() {
    let shop = Shop::open().await;
    let runner = shop.runner(json_login()).await;
    for (operation, body, owner, expected) in [
        ("POST /me/password", json!({"csrf": "1"}), "alice", "200"),
        ("POST /me/password", json!({}), "bob", "Guarded"),
        ("POST /me/password", json!({"confirm_password": "x"}), "alice", "Guarded"),
        ("POST /me/password", json!({"email": "x@y.invalid"}), "alice", "Guarded"),
        ("POST /me/delete", json!({}), "alice", "Guarded"),
    ] {
        let change = Step::send(request(operation).with_json(body), Some("alice"))
            .bind(Slot::Json("/new_password".into()), Source::Password { user: owner.into() });
        assert_eq!(outcome(&runner, change).await, expected, "{operation}");
    }
    let mut by_link = step("GET /settings/", Some("alice"));
    by_link.request_mut().unwrap().query.push(Param::new("password_new", "x"));
    assert_eq!(outcome(&runner, by_link).await, "Guarded");
}

#[cfg(unix)]
#[tokio::test]
async fn only_files_inside_the_folder_are_listed() {
    let (folder, shop) = (tempfile::tempdir().unwrap(), Shop::open().await);
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir_all(path("www/a")).unwrap();
    for name in ["outside", "www/z", "www/a/b"] {
        std::fs::write(path(name), name).unwrap();
    }
    std::os::unix::fs::symlink(path("outside"), path("www/link")).unwrap();
    let mut target = target(&shop.url);
    target.app.files = Some(path("www"));
    let files = start(target).await.app_files().unwrap();
    assert_eq!(files.paths(), ["z", "a/b"]);
    assert_eq!((files.read("a/b"), files.read("../outside")), (Some(b"www/a/b".into()), None));
}
