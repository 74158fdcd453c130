use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use shakedown_init::{InitError, Options};
use shakedown_model::LoginKind;
use shakedown_model::access::{Setting, TokenSource};

use crate::app::{
    Answer, App, Asked, answer, bearer, document, html, object, ok, post, redirect, status,
};
use crate::{PASSWORD, Project, as_alice, at};

const BASIC: &str = "Basic YWxpY2U6czNjcmV0LVBhc3M=";
const TOKEN: &str = "token-0123456789abcdef";

/// Serves the document, `POST /auth/login`, and `GET /me` to those who send the header.
async fn api(document: Value, header: (&'static str, String), login: fn(&Asked) -> Answer) -> App {
    App::serve(move |asked| match &*asked.line {
        "GET /openapi.json" => ok(&document),
        "POST /auth/login" => login(asked),
        "GET /me" if asked.header(header.0) == header.1 => ok(&json!({})),
        "GET /me" => status(401),
        _ => status(404),
    })
    .await
}

async fn nested_api() -> App {
    let body = json!({"required": ["user", "realm"], "properties": {
        "user": {"allOf": [object(&["email"]), object(&["passwd"])]},
        "realm": {"type": "string", "enum": ["shop"]},
    }});
    let paths = json!({
        "/auth/password/reset": post(object(&["email", "password"]), json!({})),
        "/auth/register": post(object(&["email", "password"]), object(&["token"])),
        "/auth/login": post(body, json!({"properties": {"data": object(&["refreshToken", "accessToken"])}})),
        "/auth/logout": post(json!({}), json!({})),
        "/test/reset-db": {"get": {"summary": "Fills the database", "responses": {}}},
    });
    api(document(bearer(), paths), ("authorization", format!("Bearer {TOKEN}")), |asked| {
        let body = asked.json();
        let known = body["user"]["email"].as_str().is_some_and(|name| name != "carol");
        if known && body["user"]["passwd"] == PASSWORD && body["realm"] == "shop" {
            ok(&json!({"data": {"refreshToken": "other", "accessToken": TOKEN}}))
        } else {
            status(401)
        }
    })
    .await
}

#[tokio::test]
async fn the_file_works_with_only_passwords_added() {
    let (app, mut project) = (nested_api().await, Project::new());
    project.succeed(at(&app.url)).await;
    let login = project.login();
    assert_eq!(login.username_field.as_deref(), Some("/user/email"));
    assert_eq!(login.token, Some(TokenSource::Json("/data/accessToken".into())));
    assert_eq!(login.logout.unwrap().to_string(), "POST /auth/logout");
    assert_eq!(login.signup.unwrap().to_string(), "POST /auth/register");
    assert_eq!(project.config().target.access.users[0].login_name(), "alice@example.com");
    assert!(project.text().starts_with("#:schema ./shakedown.schema.json\n"));
    assert!(project.folder.path().join("shakedown.schema.json").is_file());
    assert!(project.text().contains("# reset = { request = \"GET /test/reset-db\" }"));
    assert!(app.asked().iter().all(|line| line.starts_with("GET")));

    let edited = project.text().replace("# reset", "reset");
    project.write("shakedown.toml", &edited);
    project.succeed(Options::default()).await;
    project.assert_said("exists and is left as it is");
    project.assert_said("bob: logged in; GET /me answers 200 instead of 401");
    assert_eq!(project.text(), edited);
    assert!(!app.asked().contains(&"GET /test/reset-db".to_owned()));
}

#[tokio::test]
async fn each_user_is_tried_and_a_failure_keeps_the_file() {
    let (app, mut project) = (nested_api().await, Project::new());
    let given = Some(PASSWORD.to_owned());
    let users =
        vec![("carol".into(), given.clone()), ("root".into(), given), ("dave".into(), None)];
    let error = project.init(Options { users, ..at(&app.url) }).await.unwrap_err();
    assert!(matches!(error, InitError::Logins { failed: 1, tried: 2, .. }) && !error.is_usage());
    for line in ["carol: failed", "root: logged in", "dave: not tried, because DAVE_PASSWORD"] {
        project.assert_said(line);
    }
    project.assert_said("set CAROL_PASSWORD, ROOT_PASSWORD, DAVE_PASSWORD in the environment");
    assert!(project.config().target.access.user("root").unwrap().admin);
}

#[tokio::test]
async fn what_the_document_gets_wrong_or_leaves_out_is_learnt_from_the_app() {
    let in_body: fn(&Asked) -> Answer =
        |_| ok(&json!({"csrf_token": "x", "result": {"key": TOKEN}}));
    let in_header: fn(&Asked) -> Answer = |_| answer(204, &[("x-auth-token", TOKEN)], "");
    let cases = [
        (in_body, TokenSource::Json("/result/key".into()), "Token "),
        (in_header, TokenSource::Header("x-auth-token".into()), ""),
        (|_| answer(200, &[], TOKEN), TokenSource::Json(String::new()), "Bearer "),
    ];
    for (login, source, prefix) in cases {
        let scheme = json!({"type": "apiKey", "in": "header", "name": "Authorization"});
        let paths =
            json!({"/auth/login": post(object(&["username", "password"]), object(&["token"]))});
        let app = api(
            document(Some(scheme), paths),
            ("authorization", format!("{prefix}{TOKEN}")),
            login,
        )
        .await;
        let mut project = Project::new();
        project.succeed(as_alice(&app.url)).await;
        project.assert_said("alice: logged in");
        assert_eq!((project.login().token, &*project.login().send.prefix), (Some(source), prefix));
        assert!(!project.said.contains(TOKEN));
    }
}

#[tokio::test]
async fn oauth2_and_keys_come_from_the_security_schemes() {
    let flows = json!({"password": {"tokenUrl": "auth/login", "scopes": {}}});
    let oauth = document(Some(json!({"type": "oauth2", "flows": flows})), json!({}));
    let app = api(oauth, ("authorization", format!("Bearer {TOKEN}")), |asked| {
        assert!(asked.body.contains("grant_type=password"));
        ok(&json!({"access_token": TOKEN}))
    })
    .await;
    let mut project = Project::new();
    project.succeed(as_alice(&app.url)).await;
    project.assert_said("alice: logged in");
    assert_eq!((project.login().kind, &*project.login().path), (LoginKind::Oauth2, "/auth/login"));

    let keyed =
        document(Some(json!({"type": "apiKey", "in": "header", "name": "X-Key"})), json!({}));
    let app = api(keyed, ("x-key", PASSWORD.into()), |_| status(404)).await;
    let mut project = Project::new();
    project.succeed(as_alice(&app.url)).await;
    project.assert_said("alice: logged in");
    assert!(project.text().contains("token = \"${ALICE_TOKEN}\""));

    let headers = vec![shakedown_config::parse_header(&format!("X-Key: {PASSWORD}")).unwrap()];
    let mut project = Project::new();
    project.succeed(Options { headers, ..at(&app.url) }).await;
    let access = project.config().target.access;
    assert!(access.users.is_empty() && matches!(access.headers["X-Key"], Setting::Secret(_)));
}

#[tokio::test]
async fn a_challenge_shows_basic_where_the_document_is_silent() {
    let app = App::serve(|asked| match (&*asked.line, asked.header("authorization")) {
        ("GET /openapi.json", _) => ok(&document(None, json!({}))),
        ("GET /me", BASIC) => ok(&json!({})),
        _ => answer(401, &[("www-authenticate", "Negotiate, Basic realm=\"a, b\"")], ""),
    })
    .await;
    let mut project = Project::new();
    project.succeed(as_alice(&app.url)).await;
    project.assert_said("alice: logged in");
    assert_eq!(project.login().kind, LoginKind::Basic);

    let users = vec![("alice".into(), Some("wrong".into()))];
    let error = Project::new().init(Options { users, ..at(&app.url) }).await.unwrap_err();
    assert!(matches!(error, InitError::Logins { .. }));
}

#[tokio::test]
async fn a_site_without_a_document_logs_in_through_its_form() {
    let form = "<form method=post><input type=hidden name=csrf value=c1>\
        <input name=who><input type=password name=pw></form>";
    let app = App::serve(move |asked| match &*asked.line {
        "GET /door" => html(form),
        "POST /door" if asked.body.contains("csrf=c1") && asked.body.contains(PASSWORD) => {
            answer(302, &[("location", "/"), ("set-cookie", "sid=0123456789")], "")
        }
        "GET /" if asked.header("cookie").contains("sid=0123456789") => html("<p>Welcome</p>"),
        "GET /" => redirect("/door?next=/"),
        _ => status(404),
    })
    .await;
    let mut project = Project::new();
    project.succeed(as_alice(&app.url)).await;
    project.assert_said("alice: logged in; GET / answers 200 instead of 302");
    assert_eq!((project.login().kind, &*project.login().path), (LoginKind::Form, "/door"));
    assert_eq!(project.config().openapi, None);
}

#[tokio::test]
async fn a_closed_port_writes_nothing() {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let mut project = Project::new();
    let error = project.init(at(&socket.local_addr().unwrap().to_string())).await.unwrap_err();
    assert!(!error.is_usage(), "{error}");
    assert_eq!(project.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_document_behind_the_login_is_found_without_hammering_a_wrong_password() {
    let wrong = std::sync::Arc::new(AtomicUsize::new(0));
    let count = wrong.clone();
    let app = App::serve(move |asked| match (&*asked.line, asked.header("authorization")) {
        ("GET /v3/api-docs", BASIC) => ok(&document(None, json!({}))),
        (_, BASIC) => status(404),
        (_, sent) => {
            count.fetch_add(usize::from(!sent.is_empty()), Ordering::Relaxed);
            answer(401, &[("www-authenticate", "Basic")], "")
        }
    })
    .await;
    let mut project = Project::new();
    project.succeed(as_alice(&app.url)).await;
    assert_eq!(project.config().openapi, Some(format!("{}/v3/api-docs", app.url)));
    project.succeed(Options::default()).await;
    project.assert_said("alice: logged in");

    let users = vec![("alice".into(), Some("wrong".into()))];
    assert!(Project::new().init(Options { users, ..at(&app.url) }).await.is_err());
    assert_eq!(wrong.load(Ordering::Relaxed), 2);
}
