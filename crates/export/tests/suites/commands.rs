//! The commands that reports print, run by `sh`.

use shakedown_export::curl_command;
use shakedown_model::request::PartData;
use shakedown_model::{
    Action, Body, Content, Credentials, Fact, Part, Request, Scenario, Step, text, wire,
};

use crate::app::App;
use crate::cases::{self, expecting, get, post};
use crate::{URL, assert_arrived, assert_fresh_signup, find, mutants, relations, shell};

/// What the commands for a scenario print.
fn run(app: &App, scenario: Scenario) -> String {
    let mut finding = cases::finding("GET /", vec![scenario.steps.clone()]);
    finding.runs[0].scenario = scenario;
    let access = serde_json::to_string(&cases::access()).unwrap();
    let access = access.replace(URL.trim_end_matches("/v1"), app.url.trim_end_matches("/v1"));
    let script = curl_command(&finding, &serde_json::from_str(&access).unwrap(), &app.url);
    assert_eq!(text::inert_lines(&script), script);
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("pasted"), &script).unwrap();
    let done = shell("sh pasted", directory.path())
        .env("TMPDIR", directory.path())
        .env("no_proxy", "*")
        .output()
        .unwrap();
    assert!(done.status.success(), "{script}\n{}", String::from_utf8_lossy(&done.stderr));
    assert!(!directory.path().join("canary").exists());
    format!("{}\n{script}", String::from_utf8_lossy(&done.stdout))
}

#[test]
fn hostile_requests_arrive_unchanged() {
    let app = App::start(false);
    for request in cases::exact_requests() {
        assert!(
            run(&app, Scenario::of(vec![Step::send(request.clone(), None)]))
                .starts_with("HTTP/1.1 204")
        );
        assert_arrived(&app, &request);
    }
}

#[test]
#[ignore = "needs jq"]
fn every_login_works() {
    let app = App::start(false);
    for user in cases::users() {
        let output = run(&app, Scenario::of(vec![cases::asks_for_itself(user)]));
        assert!(output.contains(&format!("\r\n\r\n{{\"name\":\"{user}\"")), "{output}");
    }
    assert!(run(&app, cases::signed_up(get("/me", None))).starts_with("HTTP/1.1 200"));
    assert_fresh_signup(&app);
}

#[test]
#[ignore = "needs jq"]
fn values_are_taken_from_answers() {
    let (app, (steps, filled)) = (App::start(false), cases::bound_steps());
    run(&app, Scenario::of(steps));
    // Older versions of jq leave these five characters unescaped, which means the same in a URL.
    let same = |text: &[u8]| {
        let escape = |text: String, c: char| text.replace(c, &format!("%{:02X}", u32::from(c)));
        "!*'()".chars().fold(String::from_utf8_lossy(text).into_owned(), escape)
    };
    for (got, request) in app.received()[2..].iter().zip(&filled) {
        assert_eq!(
            same(got.target.as_bytes()),
            format!("/v1{}", shakedown_model::wire::target(request))
        );
        assert_eq!(
            same(&got.body),
            same(&shakedown_model::wire::body(request.body.as_ref().unwrap()).1)
        );
    }
    assert_eq!(app.received().len(), 4);
}

#[test]
#[ignore = "needs jq"]
fn stale_credentials_and_races_are_reproduced() {
    let logout = Step { user: Some("alice".into()), ..Step::new(Action::Logout {}) };
    let stale = Scenario::of(vec![
        logout,
        Step { credentials: Credentials::Stale, ..get("/me", Some("alice")) },
    ]);
    assert!(run(&App::start(false), stale.clone()).starts_with("HTTP/1.1 200"));
    assert!(run(&App::start(true), stale).starts_with("HTTP/1.1 401"));
    let racer = expecting(post("/race", None, serde_json::json!({})), [Fact::SUCCESS]);
    let output = run(
        &App::start(false),
        Scenario::of(vec![racer.clone(), Step { together: true, ..racer }]),
    );
    assert_eq!(output.matches("HTTP/1.1 200").count(), 2, "{output}");
}

#[test]
#[ignore = "needs jq"]
fn pages_are_read_and_credentials_altered() {
    let app = App::start(false);
    run(&app, Scenario::of(mutants::taking_steps()));
    mutants::assert_taken(&app);
    for (_, step, at, seen) in mutants::alterations() {
        let output = run(&app, Scenario::of(vec![step]));
        assert!(output.contains(&format!("\"{}\":{seen}", &at[1..])), "{output}");
    }
}

#[test]
#[ignore = "needs jq and OpenSSL"]
fn redirects_are_followed_and_tokens_signed() {
    let app = App::start(false);
    let early = relations::carried(Credentials::BeforeLogin, &[]);
    for (steps, shown) in [
        (vec![relations::redirected_twice()], r#""method":"GET","hop":"1""#),
        (relations::noting_steps(), r#""method":"GET""#),
        (vec![relations::signed_weakly()], "HTTP/1.1 200"),
        (vec![early], r#""csrf":"1","home":null,"session":false"#),
    ] {
        let output = run(&app, Scenario::of(steps));
        assert!(output.contains(shown), "{output}");
    }
}

#[test]
fn a_simple_multipart_body_is_left_to_curl() {
    let part = |name: &str, text: &str, file: Option<(&str, &str)>| Part {
        name: name.into(),
        filename: file.map(|own| own.0.into()),
        media_type: file.map(|own| own.1.into()),
        data: PartData::Text(text.into()),
    };
    let parts = vec![
        part("note", "@canary; \"a\\", None),
        part("none", "", None),
        part("file", "hi", Some(("a.txt", "text/csv"))),
    ];
    let body =
        Body { media_type: "multipart/form-data".into(), content: Content::Multipart(parts) };
    let app = App::start(false);
    let upload = Request { body: Some(body.clone()), ..Request::new("POST", "/upload") };
    let output = run(&app, Scenario::of(vec![Step::send(upload, None)]));
    assert!(output.ends_with(" -F 'file=hi;filename=a.txt;type=text/csv'"), "{output}");
    let unbounded = |media_type: &str, bytes: &[u8]| {
        String::from_utf8_lossy(bytes).replace(media_type.split_once("boundary=").unwrap().1, "")
    };
    let (got, (media_type, bytes)) = (find(&app, "/v1/upload"), wire::body(&body));
    assert_eq!(
        unbounded(got.header("content-type").unwrap(), &got.body),
        unbounded(&media_type, &bytes)
    );
}
