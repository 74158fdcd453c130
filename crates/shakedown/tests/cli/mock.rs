use serde_json::{Value, json};

use crate::serving::{Serving, curl};
use crate::support::Project;

fn scenario(stubs: Value) -> String {
    let step = json!({"request": {"method": "GET", "path": "/"}, "stubs": stubs});
    json!({"format": 1, "steps": [step]}).to_string()
}

fn stub(upstream: &str, path: &str, text: &str) -> Value {
    let reply = json!({"status": 200, "body": {"media_type": "text/plain", "text": text}});
    json!({"upstream": upstream, "method": "GET", "path": path, "reply": reply, "calls": 1})
}

#[test]
fn stubs_are_served_in_order_and_counted() {
    let project = Project::new();
    let upstream = "[[upstreams]]\nname = 'rates'\nenv = 'FX'\nhost = 'rates.test:443'\ntls = true";
    project.write("shakedown.toml", upstream);
    let mut down = stub("127.0.0.1:9", "/down", "");
    down["fault"] = "refused".into();
    let stubs = json!([
        stub("rates.test:443", "/rates/{id}", "first"),
        stub("rates.test:443", "/rates/{id}", "second"),
        stub("127.0.0.1:9", "/up", "up"),
        down,
        stub("127.0.0.1:9", "/unused", ""),
    ]);
    project.write("case.json", scenario(stubs));
    let mut mock = Serving::start(&project, &["mock", "case.json"]);
    let (rates, other) = (mock.word_after("FX="), mock.word_after("UPSTREAM_9_URL="));
    let ca = project.path("shakedown-out/ca/ca.pem");
    let rate = || curl(&["--cacert", ca.to_str().unwrap(), &format!("{rates}/rates/7?key=hidden")]);
    assert_eq!([rate(), rate()], ["first", "second"]);
    assert_eq!(["up", "down"].map(|path| curl(&[&format!("{other}/{path}")])), ["up", ""]);
    assert!(curl(&[&format!("{other}/new")]).contains("has no stub"));

    let out = mock.interrupt().exits(0).out;
    for line in [
        "rates GET /rates/7 -> 200",
        "127.0.0.1:9 GET /down -> reset",
        "GET /unused of 127.0.0.1:9 was never called, but expected once",
        "GET /new of 127.0.0.1:9 was called once, but has no stub",
    ] {
        assert!(out.lines().any(|own| own == line), "{line}\n{out}");
    }
    assert!(!out.contains("hidden") && !out.contains("/rates/{id}"), "{out}");
}

#[test]
fn a_file_without_stubs_is_refused() {
    let project = Project::new();
    project.write("case.json", scenario(json!([])));
    assert!(project.run(&["mock", "case.json"]).exits(2).err.contains("case.json has no stubs"));
    assert!(project.run(&["mock", "none.json"]).exits(2).err.contains("none.json"));
}
