//! No secret of a recording is stored, and no recording is too odd.

use crate::support::{build, entry, login};

const JWT: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJlLW9mLWFubg";

#[test]
fn secrets_are_replaced_wherever_they_stand() {
    let grant = format!(
        r#"{{"jwt":"{JWT}","user":{{"password":"hash$1"}},"link":"/in?t=token-of-alice-42"}}"#
    );
    let made = build([
        login("alice").during(1.0, 3.0),
        entry("POST http://localhost:9/check", 200, &grant)
            .giving("set-cookie", "sid=inner-cookie-77; Path=/")
            .during(2.0, 2.5),
        entry("GET /feed/token-of-alice-42.xml?back=%2Fa%3Ft%3Dtoken-of-alice-42", 200, "{}")
            .during(4.0, 4.0)
            .by("alice"),
        entry("GET /a", 200, "{}")
            .by("alice")
            .with("Referer", "http://localhost:8080/?t=token-of-alice-42"),
        entry(
            r#"POST /confirm {"password":"alice-Pass-1234","note":"it is alice-Pass-1234."}"#,
            200,
            "{}",
        )
        .by("alice"),
        entry(r#"POST /graphql {"query":"mutation { link(password: \"gql pass\") }"}"#, 200, "{}")
            .by("alice"),
        entry("POST /soap <a><wsse:Password>soap-pass</wsse:Password></a>", 200, "{}").by("alice"),
        entry("POST /hooks {\"signing_secret\":\"whsec_12ab34cd\"}", 200, "{}")
            .by("alice")
            .with("X-Api-Key", "app-key-991"),
    ]);
    let written = made.written();
    let secrets = [
        JWT,
        "hash$1",
        "token-of-alice",
        "inner-cookie",
        "alice-Pass",
        "gql pass",
        "soap-pass",
        "whsec_12ab34cd",
        "app-key-991",
    ];
    for secret in secrets {
        assert!(!written.contains(secret), "{secret} in {written}");
    }
    assert!(written.contains(&JWT[..JWT.rfind('.').unwrap()]), "a stand-in keeps the claims");
    assert!(made.lines()[0].contains(&"alice POST /confirm password=password:alice".to_owned()));
    assert_eq!(made.access()["headers"]["X-Api-Key"]["variable"], "X_API_KEY");
}

#[test]
fn odd_text_in_any_place_gives_scenarios_whose_bindings_point_back() {
    let odd = [
        "",
        "{",
        "}{id}",
        "é",
        "%ff",
        "..",
        "/",
        "@",
        "💥-12345678",
        "=",
        "1",
        "İİİİİİİİ11",
        "eyJ..",
    ];
    let mut entries = Vec::new();
    for (one, other) in odd.iter().flat_map(|one| odd.map(|other| (*one, other))) {
        let body = format!(
            r#"{{"name":"{one}","password":"{other}","{one}":"{other}","id":"{one}{other}"}}"#
        );
        let page = format!("<a href='/users/{one}{other}'>{other}");
        for (path, answer) in [("users", &body), ("login", &body), ("things", &page)] {
            let made = entry(&format!("POST /{path} {body}"), 201, answer).giving("location", one);
            entries.push(made.giving("set-cookie", &format!("sid{one}={other}")));
        }
        let used = entry(
            &format!("GET http://{one}x:1/users/{one}{other}/{other}?{one}={other}"),
            200,
            &page,
        );
        entries.push(
            used.with("Authorization", &format!("Basic {one}"))
                .with("Cookie", &format!("sid={other}"))
                .from(other),
        );
    }
    let made = build(entries);
    assert!(made.learnt.kept > 400);
    for (index, step) in
        made.scenarios.iter().flat_map(|scenario| scenario.steps.iter().enumerate())
    {
        assert!(step.bindings.iter().all(|binding| binding.from.step() <= Some(index)));
    }
}
