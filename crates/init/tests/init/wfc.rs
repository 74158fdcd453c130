use serde_json::json;
use shakedown_init::Options;
use shakedown_model::LoginKind;
use shakedown_model::access::{Setting, TokenPlace, TokenSource};

use crate::app::{App, bearer, document, ok, status};
use crate::{PASSWORD, Project, at};

fn with_file(project: &Project, text: impl AsRef<[u8]>, target: &str) -> Options {
    Options { auth_file: Some(project.write("auth.yaml", text).into()), ..at(target) }
}

#[tokio::test]
async fn templates_payloads_and_tokens_are_carried_over() {
    let app = App::serve(|asked| match &*asked.line {
        "GET /openapi.json" => {
            let mut document = document(bearer(), json!({}));
            document["servers"] = json!([{"url": "/v1"}]);
            ok(&document)
        }
        "POST /v1/signin" if ["007", PASSWORD].contains(&asked.json()["pwd"].as_str().unwrap()) => {
            ok(&json!({"jwt": "0123456789"}))
        }
        "GET /v1/me" if asked.header("x-auth") == "JWT 0123456789" => ok(&json!({})),
        _ => status(401),
    })
    .await;
    let file = format!(
        r#"
auth:
  - name: first
    loginEndpointAuth:
      payloadUserPwd: {{username: a@b.test, password: 007, usernameField: mail, passwordField: pwd}}
  - name: second
    loginEndpointAuth:
      payloadRaw: '{{"mail": "second", "pwd": "{PASSWORD}", "remember": true}}'
  - name: made
    createUsers: {{endpoint: /v1/join, verb: POST, generators: [{{placeHolder: "{{$name}}"}}]}}
    loginEndpointAuth:
      payloadRaw: '{{"mail": "{{$name}}", "pwd": "x"}}'
authTemplate:
  loginEndpointAuth:
    endpoint: /v1/signin
    verb: POST
    contentType: application/json
    token: {{extractFrom: body, extractSelector: /jwt, sendIn: header, sendName: X-Auth, sendTemplate: "JWT {{token}}"}}
configs: {{depth: "3"}}
"#
    );
    let mut project = Project::new();
    let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    project.succeed(with_file(&project, windows, &app.url)).await;
    for line in [
        "first: logged in",
        "second: logged in",
        "made: left out",
        "field remember is left out",
        "key /configs has",
    ] {
        project.assert_said(line);
    }
    let access = project.config().target.access;
    assert_eq!(
        access.users.iter().map(|user| user.login_name()).collect::<Vec<_>>(),
        ["a@b.test", "second"]
    );
    assert!(access.users.iter().all(|user| user.login.is_none()));
    assert_eq!(project.login().path, "/signin");
    assert_eq!(project.login().signup.unwrap().to_string(), "POST /join");
}

#[tokio::test]
async fn fixed_headers_forms_and_cookies_are_carried_over() {
    let form = |token| {
        json!({
            "endpoint": "/login",
            "contentType": "application/x-www-form-urlencoded",
            "payloadRaw": format!("j_username=a%40b&j_password={PASSWORD}&client_secret={PASSWORD}&realm=r"),
            "token": token,
        })
    };
    let file = json!({"auth": [
        {"name": "basic", "fixedHeaders": [{"name": "Authorization", "value": "Basic YWxpY2U6czNjcmV0LVBhc3M="}]},
        {"name": "keyed", "fixedHeaders": [{"name": "X-User", "value": PASSWORD}], "requireMockHandling": true},
        {"name": "cookie", "loginEndpointAuth": form(json!(null))},
        {"name": "query", "loginEndpointAuth": form(json!({
            "extractFrom": "header", "extractSelector": "X-Token", "sendIn": "query", "sendName": "t",
        }))},
        {"name": "odd", "loginEndpointAuth": form(json!({"extractSelector": "/t", "sendTemplate": "{token}!"}))},
    ]});
    let mut project = Project::new();
    let api = project.write("api.json", document(None, json!({})).to_string());
    project.succeed(with_file(&project, file.to_string(), &api)).await;
    project.assert_said("odd: left out, because its sendTemplate");
    project.assert_said("keyed: requireMockHandling is not carried over");
    let access = project.config().target.access;
    let logins: Vec<_> = access.users.iter().map(|user| access.login_of(user).unwrap()).collect();
    let kinds: Vec<_> = logins.iter().map(|login| login.kind).collect();
    assert_eq!(kinds, [LoginKind::Basic, LoginKind::Header, LoginKind::Form, LoginKind::Form]);
    assert_eq!((access.users[0].login_name(), access.users[2].login_name()), ("alice", "a@b"));
    assert_eq!(access.users[1].headers["X-User"].expose(), "KEYED_X_USER");
    assert_eq!(
        (&logins[2].token, &logins[2].fields["realm"]),
        (&None, &Setting::Plain("r".into()))
    );
    assert_eq!(logins[3].token, Some(TokenSource::Header("X-Token".into())));
    assert_eq!(logins[3].send.place, TokenPlace::Query);
}

#[tokio::test]
async fn a_broken_file_gives_its_line_and_none_of_its_text() {
    let cases = [
        (
            format!("auth:\n  - name: a\n    password: {PASSWORD}: x\n"),
            "auth.yaml:3: this is not valid YAML",
        ),
        (format!("auth:\n  - fixedHeaders: {PASSWORD}\n"), "auth.yaml:2: this does not fit"),
        (String::new(), "auth.yaml:1: this does not fit"),
    ];
    for (text, expected) in cases {
        let mut project = Project::new();
        let error = project.init(with_file(&project, text, "api.json")).await.unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(expected), "{error}");
    }
}
