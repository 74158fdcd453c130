//! Findings and scenarios that use every feature, with how their tests must end.

use serde_json::{Value, json};
use shakedown_export::Format;
use shakedown_model::request::PartData;
use shakedown_model::{
    Access, Account, Action, Assertion, Body, Content, Credentials, Extract, Fact, Failure,
};
use shakedown_model::{
    Finding, Fresh, JsonFact, JsonType, Param, Part, Request, Role, Run, Scenario,
};
use shakedown_model::{Severity, Slot, Source, Step, pointer};

use crate::app::{self, HOSTILE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Pass,
    Fail,
    Error,
}

#[derive(Default)]
pub struct Cases {
    pub findings: Vec<Finding>,
    pub scenarios: Vec<Scenario>,
    pub upstreams: Vec<shakedown_model::Upstream>,
    /// A word in a test's name, and its end on the flawed and on the repaired app.
    pub ends: Vec<(String, [End; 2])>,
}

const USERS: [&str; 13] = [
    "alice", "bob", "header", "query", "cookie", "form", "basic", "token", "oauth", "machine",
    "command", "lines", "printer",
];

pub fn access() -> Access {
    let password = json!({"variable": "PASSWORD"});
    let with = |mut value: Value, more: Value| {
        value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        value
    };
    let common = json!({
        "path": "/login", "username_field": "/user/name", "fields": {"realm": "shop"},
        "token": {"json": "/data/token"}, "logout": {"method": "POST", "path": "/logout"},
    });
    let send = |place, name| json!({"place": place, "name": name, "prefix": ""});
    let oauth = json!({"kind": "oauth2", "path": "http://127.0.0.1:1/oauth/token", "client_id": "machine", "client_secret": password, "scope": "a b"});
    let command = |format: &str| {
        let script = format!(
            "test ${{#SHAKEDOWN_PASSWORD}} -gt 9 &&\nprintf '{format}\\n' \"$SHAKEDOWN_USER\""
        );
        json!({"kind": "command", "command": ["sh", "-c", script]})
    };
    let user = |name: &str| {
        let own = match name {
            "bob" => json!({"headers": {"X-Tenant": "b"}}),
            "header" => {
                json!({"login": with(common.clone(), json!({"token": {"header": "X-Token"}}))})
            }
            "query" => {
                json!({"login": with(common.clone(), json!({"send": send("query", "token")}))})
            }
            "cookie" => {
                json!({"login": with(common.clone(), json!({"path": "/login?plain", "token": {"json": ""}, "send": send("cookie", "sid")}))})
            }
            "form" => {
                json!({"login": {"kind": "form", "path": "/form", "username_field": "email", "fields": {"realm": "shop"}}})
            }
            "meta" => json!({"login": {"kind": "form", "path": "/enter"}}),
            "jwt" => json!({"login": {"path": "/jwt", "token": {"json": "/token"}}}),
            "basic" => json!({"login": {"kind": "basic"}}),
            "token" => json!({"login": {"kind": "header"}, "token": {"variable": "TOKEN"}}),
            "oauth" => json!({"login": oauth}),
            "machine" => json!({"login": oauth, "password": null}),
            "strict" => json!({"login": with(oauth.clone(), json!({"path": "/oauth/basic"}))}),
            "command" => json!({"login": command("printed-%s")}),
            "lines" => json!({"login": command("Authorization: Bearer printed-%s")}),
            "printer" => {
                json!({"login": with(command(r#"{"t":"printed-%s"}"#), json!({"token": {"json": "/t"}}))})
            }
            _ => json!({}),
        };
        with(json!({"name": name, "password": password}), own)
    };
    let access = json!({"login": common, "users": users().chain(["strict", "meta", "jwt"]).map(user).collect::<Vec<_>>(), "headers": {"X-Key": {"variable": "KEY"}}});
    serde_json::from_value(access).unwrap()
}

pub fn get(path: &str, user: Option<&str>) -> Step {
    Step::send(Request::new("GET", path), user)
}

pub fn post(path: &str, user: Option<&str>, body: Value) -> Step {
    Step::send(Request::new("POST", path).with_json(body), user)
}

pub fn expecting(step: Step, expect: impl Into<Vec<Fact>>) -> Step {
    Step { expect: expect.into(), ..step }
}

pub fn taken(step: usize, at: &str) -> Source {
    Source::Answer { step, take: Extract::Json(at.into()) }
}

pub fn equal(at: &str, value: impl Into<Value>) -> Fact {
    Fact::Json { at: at.into(), is: JsonFact::Equal(value.into()) }
}

fn action(action: Action, user: &str) -> Step {
    Step { user: Some(user.into()), ..Step::new(action) }
}

/// The last run is the follow-up, and the steps' expectations are the verdict.
pub fn finding(operation: &str, runs: Vec<Vec<Step>>) -> Finding {
    let mut verdict = Vec::new();
    for (run, steps) in runs.iter().enumerate() {
        for (step, own) in steps.iter().enumerate() {
            verdict.extend(own.expect.iter().map(|fact| Assertion {
                run,
                step,
                fact: fact.clone(),
            }));
        }
    }
    let roles = (1..runs.len()).map(|_| Role::Control).chain([Role::FollowUp]);
    let run = |(steps, role)| Run { role, scenario: Scenario::of(steps), evidence: Vec::new() };
    Finding {
        id: "0a1b2c3d".into(),
        check: "server-error".into(),
        title: HOSTILE.into(),
        severity: Severity::Medium,
        cwe: vec![248],
        owasp: None,
        operation: operation.into(),
        engine: "fuzz".into(),
        cause: HOSTILE.into(),
        detail: format!("{HOSTILE}\""),
        why: String::new(),
        fix: "\\".into(),
        location: None,
        runs: runs.into_iter().zip(roles).map(run).collect(),
        verdict,
        timeout: 2.0,
    }
}

/// Requests that must arrive as the model renders them.
pub fn exact_requests() -> Vec<Request> {
    let hostile = || Param::new(HOSTILE, HOSTILE);
    let raw = |name, value| Param { encoded: true, ..Param::new(name, value) };
    let part = |data| Part {
        name: HOSTILE.into(),
        filename: Some("a.bin".into()),
        media_type: None,
        data,
    };
    let varied: String = (0..30_000).map(|number| number.to_string()).collect();
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let bodies = [
        (
            "application/json",
            Content::Json(
                json!({HOSTILE: [HOSTILE, null, [null], -1.5, 1e14, u64::MAX, i64::MIN, {}]}),
            ),
        ),
        (
            "application/json",
            Content::Json(json!({"plain": "\"é\n", "n": [1e308, 1e-7, -0.0], "deep": deep})),
        ),
        (
            "application/merge-patch+json",
            Content::Json(json!({"long": "a&/".repeat(70_000), "varied": varied, "ok": "\"é\n"})),
        ),
        ("application/json", Content::Json(json!((0..20_000).collect::<Vec<_>>()))),
        ("application/json", Content::Json(Value::Null)),
        ("application/x-www-form-urlencoded", Content::Form(vec![hostile(), raw("r", "%zz")])),
        ("text/plain", Content::Text(HOSTILE.into())),
        ("text/xml", Content::Text("@canary".into())),
        ("text/plain", Content::Text(String::new())),
        ("application/octet-stream", Content::Binary((0..=255).collect())),
        (
            "multipart/form-data",
            Content::Multipart(vec![
                part(PartData::Binary(vec![b'a', 0xff, 0])),
                part(PartData::Text(HOSTILE.into())),
            ]),
        ),
    ];
    let mut requests: Vec<Request> = bodies
        .into_iter()
        .zip(["POST", "PUT", "PATCH", "DELETE", "GET"].into_iter().cycle())
        .map(|((media_type, content), method)| Request {
            body: Some(Body { media_type: media_type.into(), content }),
            ..Request::new(method, "")
        })
        .collect();
    requests.push(Request {
        path_params: vec![Param::new("a", HOSTILE), raw("b", "../%2e%2e/%zz;[1-2]'$x")],
        query: vec![hostile(), raw("q", "%7e[]+"), Param::new("", "flag"), Param::new("q", "")],
        headers: vec![
            Param::new("x-$'`#", HOSTILE),
            Param::new("x-two", "1"),
            Param::new("x-two", "2"),
            Param::new("x-empty", ""),
        ],
        cookies: vec![Param::new("a b", HOSTILE), Param::new("c", "1")],
        ..Request::new("PURGE", "/{a}/{b}//.")
    });
    requests.push(Request { base: Some("/v2/".into()), ..Request::new("HEAD", "") });
    requests.push(Request::new("POST", format!("/{}", HOSTILE.replace('{', "("))));
    for (index, request) in requests.iter_mut().enumerate() {
        request.path = format!("/exact{index}x{}", request.path);
    }
    requests
}

/// Steps whose last two requests are filled from every kind of source, and those requests once filled.
pub fn bound_steps() -> (Vec<Step>, Vec<Request>) {
    let answer = |step, take| Source::Answer { step, take };
    let name = || (taken(0, "/0/0/name"), json!(HOSTILE));
    let sent = |slot| Source::Sent { step: 2, slot };
    let at = |at: &str| Slot::Json(at.into());
    let json = [
        (Slot::Path("id".into()), (taken(0, "/id"), json!(7))),
        (Slot::Query("name".into()), name()),
        (Slot::Header("x-name".into()), name()),
        (Slot::Cookie("name".into()), name()),
        (at("/name"), name()),
        (at("/id"), (taken(0, "/id"), json!(7))),
        (at("/flags/0"), (taken(0, "/ok"), json!(true))),
        (at("/new/place"), (answer(0, Extract::LocationId), json!("a b+c"))),
        (at("/tag"), (answer(0, Extract::Header("ETag".into())), json!("W/\"7\""))),
        (at("/word"), (answer(1, Extract::Text), json!("two words"))),
        (at("/path"), (sent(Slot::Path("id".into())), json!("7"))),
        (at("/password"), (Source::Password { user: "bob".into() }, json!(app::PASSWORD))),
    ];
    let form = [
        (Slot::Field("name".into()), name()),
        (Slot::Field("id".into()), (sent(at("/id")), json!(7))),
    ];
    let form_body = Body {
        media_type: "application/x-www-form-urlencoded".into(),
        content: Content::Form(Vec::new()),
    };
    let samples = [
        (
            Request::new("PUT", "/bound/{id}")
                .with_json(json!({"{{": 0, "id": 1, "flags": [false]})),
            &json[..],
        ),
        (Request { body: Some(form_body), ..Request::new("POST", "/bound-form") }, &form[..]),
    ];
    let (mut steps, mut filled) =
        (vec![post("/things", None, json!({})), get("/word", None)], Vec::new());
    for (mut request, bindings) in samples {
        let mut step = expecting(Step::send(request.clone(), None), [Fact::SUCCESS]);
        for (slot, (source, value)) in bindings {
            step = step.bind(slot.clone(), source.clone());
            request.set(slot, value.clone());
        }
        steps.push(step);
        filled.push(request);
    }
    (steps, filled)
}

/// An account that signs up with fresh values and then asks who it is.
pub fn signed_up(mut last: Step) -> Scenario {
    let at = |at: &str| Slot::Json(at.into());
    let text = Fresh::Text { prefix: "u'\"".into(), letters: 8, suffix: "@x.invalid".into() };
    let signup = post("/signup", None, json!({}))
        .bind(at("/name"), Source::Fresh(text))
        .bind(at("/password"), Source::Fresh(Fresh::Uuid))
        .bind(at("/age"), Source::Fresh(Fresh::Integer { min: -9, max: -5 }));
    let sent = |slot| Source::Sent { step: 0, slot: at(slot) };
    let account =
        Account { name: "class".into(), username: sent("/name"), password: sent("/password") };
    last.user = Some(account.name.clone());
    Scenario { name: "account".into(), accounts: vec![account], ..Scenario::of(vec![signup, last]) }
}

pub fn asks_for_itself(user: &str) -> Step {
    expecting(get("/me", Some(user)), [Fact::status(200), equal("/name", user)])
}

pub fn users() -> impl Iterator<Item = &'static str> {
    USERS.into_iter()
}

fn facts() -> Vec<(&'static str, Fact)> {
    use JsonFact::*;
    use JsonType::*;
    let hostile = pointer::child("", HOSTILE);
    let json = [
        ("", OfType(Object)),
        ("", OfType(Array)),
        ("/empty", OfType(Array)),
        ("/empty", Without("a".into())),
        ("/none", OfType(Null)),
        ("/absent", OfType(Null)),
        ("/ok", OfType(Boolean)),
        ("/ok", OfType(Number)),
        ("/name", OfType(String)),
        ("/items/*/n", OfType(Fraction)),
        ("/items/0/n", OfType(Fraction)),
        ("/items/*/tags", OfType(Array)),
        ("/items/*", Without("tags".into())),
        ("/items", Without("n".into())),
        ("", With("none".into())),
        ("/items/*", With("x".into())),
        ("/7/a~1b", Equal(json!(1.0))),
        ("/ok", Equal(json!(1))),
        ("/items/1/tags", Equal(json!(["é😀"]))),
        (&hostile, Equal(json!(HOSTILE))),
        ("/items/*/n", Outside(vec![json!(1), json!(2.5)])),
        ("/items/*/n", Outside(vec![json!(1.0), json!(2.5), Value::Null])),
        ("/items/*/n", Below(1.5)),
        ("/items/*/n", Below(1.0)),
        ("/items/*/n", Above(2.0)),
        ("/name", Above(-1e300)),
        ("/items/*/tags/*", Shorter(3)),
        ("/empty", Shorter(3)),
        ("/items", Longer(2)),
        ("/name", Longer(3)),
        ("/name", NotMatching("^\\d+$".into())),
        ("/name", NotMatching("b".into())),
    ];
    let mut facts: Vec<_> =
        json.into_iter().map(|(at, is)| ("/document", Fact::Json { at: at.into(), is })).collect();
    for path in ["/document", "/garbage", "/moved"] {
        facts.extend(
            [
                Fact::NotJson {},
                Fact::MediaType("application/json".into()),
                Fact::BodyContains(HOSTILE.into()),
            ]
            .map(|fact| (path, fact)),
        );
    }
    facts.extend([("/moved", Fact::Status { min: 301, max: 303 }), ("/moved", Fact::SUCCESS)]);
    let header =
        |name: &str, text: &str| Fact::HeaderContains { name: name.into(), text: text.into() };
    for fact in
        [header("ETag", "\"7"), header("etag", "8"), header("absent", ""), Fact::status(201)]
    {
        facts.extend([("/things", Fact::Not(fact.clone().into())), ("/things", fact)]);
    }
    facts.extend([("/scalar", equal("", 42)), ("/garbage", equal("/a", 1))]);
    facts
}

impl Cases {
    /// `word` ends in a letter that sets it apart from longer words.
    pub fn flaw(&mut self, word: &str, runs: Vec<Vec<Step>>, ends: [End; 2]) {
        self.findings.push(finding(&format!("GET /{word}"), runs));
        self.ends.push((word.into(), ends));
    }

    pub fn behavior(&mut self, word: &str, scenario: Scenario, end: End) {
        self.scenarios.push(Scenario { name: format!("{word} {HOSTILE}"), ..scenario });
        self.ends.push((word.into(), [end; 2]));
    }

    pub fn all(format: Format) -> Self {
        let mut cases = Self::default();
        cases.add_flaws(format);
        cases.add_mutants(format);
        cases.add_relations(format);
        let passing = |cases: &mut Self, word: &str, steps| {
            cases.behavior(word, Scenario::of(steps), End::Pass)
        };
        for user in USERS {
            passing(&mut cases, &format!("user{user}x"), vec![asks_for_itself(user)]);
        }
        let me = |user, seen: Value, tenant: Value| {
            expecting(get("/me", user), [equal("/seen", seen), equal("/tenant", tenant)])
        };
        let alice = me(Some("alice"), json!("alice"), Value::Null);
        let dropped = expecting(
            Step { credentials: Credentials::Dropped, ..get("/me", Some("form")) },
            [Fact::status(401)],
        );
        let pause = Step::new(Action::Wait { milliseconds: 10 });
        let jars = vec![
            alice.clone(),
            me(Some("bob"), json!("bob"), json!("b")),
            asks_for_itself("form"),
            dropped,
            pause,
            alice,
        ];
        passing(&mut cases, "jars", jars);
        let visit = |fact| vec![get("/visit", None), expecting(get("/visited", None), [fact])];
        passing(&mut cases, "visitor", visit(equal("/0", "a=")));
        let mut replaced = asks_for_itself("alice");
        replaced.request_mut().unwrap().headers =
            vec![Param::new("authorization", "x"), Param::new("x-key", "x")];
        passing(&mut cases, "replaced", vec![replaced]);
        cases.behavior(
            "account",
            signed_up(expecting(get("/me", None), [Fact::SUCCESS])),
            End::Pass,
        );
        passing(&mut cases, "bound", bound_steps().0);
        let exact = exact_requests()
            .into_iter()
            .map(|request| expecting(Step::send(request, None), [Fact::status(204)]));
        passing(&mut cases, "exact", exact.collect());
        if format != Format::Hurl {
            let whole = post("/whole", None, json!({"owner": {}}))
                .bind(Slot::Json("/owner".into()), taken(1, "/owner"));
            let steps = vec![
                Step::new(Action::Reset {}),
                get("/things", None),
                expecting(whole, [Fact::SUCCESS]),
            ];
            passing(&mut cases, "reset", steps);
            passing(&mut cases, "csrf", visit(equal("/1", "a=")));
            passing(&mut cases, "strict", vec![asks_for_itself("strict")]);
        }
        for (index, (path, fact)) in facts().into_iter().enumerate() {
            let holds = fact.holds_of(&app::fixed(path));
            let ends = if holds { [End::Fail, End::Pass] } else { [End::Pass, End::Fail] };
            let steps = vec![expecting(get(path, None), [fact.clone()])];
            // Hurl cannot assert that a body is not JSON, and its own `jsonpath` refuses a byte order mark.
            if format != Format::Hurl || (fact != Fact::NotJson {} && path != "/scalar") {
                cases.behavior(&format!("holds{index}x"), Scenario::of(steps.clone()), ends[1]);
            }
            cases.flaw(&format!("shows{index}x"), vec![steps], [ends[0]; 2]);
        }
        cases
    }

    fn add_flaws(&mut self, format: Format) {
        let fixed = [End::Fail, End::Pass];
        let crash = |user| {
            expecting(get("/crash", user), [Fact::status(500), Fact::BodyContains("trace".into())])
        };
        for (word, failure) in
            [("die", Failure::Died), ("hang", Failure::Timeout), ("drop", Failure::Dropped)]
        {
            self.flaw(
                &format!("{word}x"),
                vec![vec![expecting(get(&format!("/{word}"), None), [Fact::NoAnswer(failure)])]],
                fixed,
            );
        }
        for user in ["alice", "form", "basic", "token"] {
            self.flaw(&format!("crash{user}"), vec![vec![crash(Some(user))]], fixed);
        }
        let order = |quantity, path, user, facts: &[Fact]| {
            let read =
                expecting(get(path, user), facts).bind(Slot::Path("id".into()), taken(0, "/id"));
            vec![post("/orders", Some("alice"), json!({"quantity": quantity})), read]
        };
        let stolen =
            || order(1, "/orders/{id}", Some("bob"), &[Fact::SUCCESS, equal("/owner", "alice")]);
        self.flaw(
            "stolen",
            vec![order(1, "/orders/{id}", None, &[Fact::status(401)]), stolen()],
            fixed,
        );
        self.flaw(
            "refused",
            vec![order(-1, "/orders/{id}?total", Some("alice"), &[Fact::status(500)])],
            fixed,
        );
        let lost = crash(None).bind(Slot::Query("id".into()), taken(0, "/id"));
        self.flaw("lost", vec![vec![post("/orders", None, json!({})), lost]], [End::Error; 2]);
        let stale = Step {
            credentials: Credentials::Stale,
            ..expecting(get("/me", Some("alice")), [Fact::SUCCESS])
        };
        self.flaw(
            "stale",
            vec![vec![
                action(Action::Login {}, "alice"),
                action(Action::Logout {}, "alice"),
                stale,
            ]],
            fixed,
        );
        if format != Format::Hurl {
            let racer = expecting(post("/race", Some("alice"), json!({})), [Fact::status(200)]);
            self.flaw("race", vec![vec![racer.clone(), Step { together: true, ..racer }]], fixed);
            let control = order(1, "/orders/{id}", None, &[Fact::status(404)]);
            self.flaw("unproved", vec![control, stolen()], [End::Error, End::Pass]);
        }
    }
}
