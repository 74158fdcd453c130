use serde_json::json;
use shakedown_model::{Access, Secret, Slot, User};

use super::*;

const JWT_SHAPED: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln";

fn secrets(name: &str, password: &str) -> Secrets {
    let user =
        User { name: name.into(), password: Some(Secret::new(password, "P")), ..User::default() };
    Secrets::new(&Access { users: vec![user], ..Access::default() })
}

fn answered(headers: &[(&str, &str)], body: &str) -> StepTrace {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    let response = Response::new(200, headers.collect(), body.to_owned());
    StepTrace::new(Outcome::Answered(response))
}

#[test]
fn a_secret_is_found_in_each_encoding() {
    let redactor = secrets("al", "p\"ä ss/w&rd").redactor();
    for form in [
        "p\"ä ss/w&rd",
        "p%22%C3%A4%20ss%2Fw%26rd",
        "p%22%C3%A4+ss%2Fw%26rd",
        r#"p\"\u00e4 ss/w&rd"#,
        "YWw6cCLDpCBzcy93JnJk",
    ] {
        assert_eq!(redactor.text(&format!("x{form}y")), "x[redacted]y");
        assert!(redactor.holds_secret(form));
    }
    assert!(!redactor.holds_secret("password"));
}

#[test]
fn weak_passwords_mangle_nothing_else() {
    let check = |name, password, kept: &[&str], hidden: &[&str]| {
        let redactor = secrets(name, password).redactor();
        kept.iter().for_each(|text| assert_eq!(redactor.text(text), *text));
        hidden.iter().for_each(|text| assert!(redactor.text(text).contains(REDACTED), "{text}"));
    };
    check(
        "admin",
        "admin",
        &["admin could not log in", "/admin/x", r#"{"user": "admin"}"#],
        &["admin:admin", "pwd=admin"],
    );
    check(
        "al",
        "password",
        &[r#"{"password": 1}"#, "/me/password", "wrong password"],
        &[r#"{"password": "password"}"#],
    );
    check(
        "al",
        "1234",
        &["51234", "/a/1234", r#"{"id": 1234}"#, "ab-1234-cd", "0.1234"],
        &["tried 1234.", r#"{"pass": 1234}"#],
    );
    check("al", "letmein", &["letmeinside", r#"{"letmein": 1}"#], &["'letmein' is wrong"]);
    check("al", "pass1", &["bypass1", "pass12"], &["x%20pass1", "/a/pass1"]);
}

#[test]
fn evidence_loses_what_only_looks_secret() {
    let headers = [
        ("set-cookie", "sid=abc; HttpOnly"),
        ("x-api-key", "k"),
        ("access-control-allow-credentials", "true"),
    ];
    let body = format!(
        r#"{{"a": {{"api_key": "x\"y", "n": "{JWT_SHAPED}"}}, "token_type": "t", "u": "/p?token=z&q=1", "secret": "cut"#
    );
    let exchange = Redactor::default().exchange(&answered(&headers, &body));
    let values: Vec<_> = exchange.headers.iter().map(|header| header.value.as_str()).collect();
    assert_eq!(values, ["sid=[redacted]; HttpOnly", REDACTED, "true"]);
    let expected = r#"{"a": {"api_key": "*", "n": "*"}, "token_type": "t", "u": "/p?token=*&q=1", "secret": "*""#;
    assert_eq!(exchange.body.replace(REDACTED, "*"), expected);
    assert_eq!(
        named_values("<u><password>x</password></u>"),
        "<u><password>[redacted]</password></u>"
    );
}

#[test]
fn clipping_leaves_no_half_of_a_secret() {
    let body = format!(
        "{}correct-horse-battery{}",
        "é".repeat(EVIDENCE_BYTES / 2 - 4),
        "é".repeat(SEARCHED_BYTES)
    );
    let exchange =
        secrets("al", "correct-horse-battery").redactor().exchange(&answered(&[], &body));
    assert!(
        exchange.truncated
            && exchange.body.len() == EVIDENCE_BYTES
            && exchange.body.ends_with("é[redacte")
    );
}

#[test]
fn a_password_in_a_scenario_becomes_a_binding() {
    let secrets = secrets("admin", "admin");
    secrets.note("issued-token-123");
    let body = json!({"username": "admin", "password": "admin", "note": "issued-token-123", "new_password": "made-up"});
    let scenario = Scenario::of(vec![Step::send(Request::new("POST", "/x").with_json(body), None)]);
    let clean = json!({"username": "admin", "password": REDACTED, "note": REDACTED, "new_password": "made-up"});
    let expected = Step::send(Request::new("POST", "/x").with_json(clean), None)
        .bind(Slot::Json("/password".into()), Source::Password { user: "admin".into() });
    let stored = secrets.redactor().scenario(&scenario);
    assert_eq!(stored.steps, [expected]);
    assert_eq!(secrets.redactor().scenario(&stored), stored);
}

#[test]
fn passing_tokens_are_forgotten_before_shared_ones() {
    let secrets = Secrets::default();
    secrets.hold("shared-session-token");
    (0..1000).for_each(|index| secrets.note(&format!("passing-token-{index:04}")));
    let known = ["shared-session-token", "passing-token-0999", "passing-token-0000"];
    assert_eq!(known.map(|token| secrets.redactor().holds_secret(token)), [true, true, false]);
}

#[test]
fn a_token_from_a_stub_gets_one_stand_in_everywhere() {
    use shakedown_model::{Reply, Stub};
    let (hex, jwt) =
        ("9f8e7d6c-5b4a-3928", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbCJ9.Sig-Nature_9xyz");
    let given = Request::default().with_json(json!({"refresh_token": hex, "id": jwt, "n": "kept"}));
    let headers = vec![Param::new("Set-Cookie", format!("sid={hex}; Path=/"))];
    let reply = Reply { status: 200, headers, body: given.body };
    let mut step = Step::send(Request::new("POST", "/a").with_json(json!([hex, jwt])), None);
    step.stubs.push(Stub { path: format!("/tokens/{hex}"), reply, ..Stub::default() });
    let clean = Redactor::default().scenario(&Scenario::of(vec![step]));

    let written = serde_json::to_string(&clean).unwrap();
    assert!(!written.contains(hex) && !written.contains("Nature") && written.contains("kept"));
    assert_eq!([hex, jwt].map(|token| written.matches(&stand_in(token)).count()), [3, 2]);
    assert_eq!(clean.steps[0].stubs[0].path, "/tokens/{secret}");
    assert!(stand_in(jwt).starts_with("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbCJ9.Aaa-Aaa"));
    assert!(pattern("^0a0a0a[0-9a-f]{2}(-[0-9a-f]{4}){2}$").is_match(&stand_in(hex)));
    assert_eq!(Redactor::default().scenario(&clean), clean);
}
