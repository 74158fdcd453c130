//! What recordings and their mutants need: pages, forged credentials, callbacks, the clock and mocks.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use shakedown_export::Format;
use shakedown_model::*;

use crate::app::{App, HOSTILE, Received, answer};
use crate::cases::{Cases, End, equal, expecting, get, post};

const SIGNATURE: &str = "c2lnbmF0dXJl";
const PAGE: &str = "<html><head><meta name=\"t'1\" content=\"m\"></head><body><form>\
    <input type=\"hidden\" name=\"code\" value=\"a&amp;b c\"></form><p>id: [7\"x] [8]</p></body></html>";

fn jwt() -> String {
    let [head, claims] = [json!({"alg": "HS256"}), json!({"sub": "jwt?>>>"})]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    format!("{head}.{claims}.{SIGNATURE}")
}

/// What becomes of a call: its status and body, or the way in which it fails.
pub fn call(port: u16, line: &str, patience: Duration) -> String {
    let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) else { return "refused".into() };
    stream.set_read_timeout(Some(patience)).unwrap();
    let request = format!(
        "{line} HTTP/1.1\r\nhost: mock\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{{}}"
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut bytes = Vec::new();
    match stream.read_to_end(&mut bytes).map_err(|error| error.kind()) {
        Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => "slow".into(),
        _ if bytes.is_empty() => "reset".into(),
        _ if !bytes.starts_with(b"HTTP/1.") => "malformed".into(),
        _ => {
            let text = String::from_utf8_lossy(&bytes);
            let tagged = text.to_lowercase().contains("\r\nx-tag: t\r\n");
            let replies = ["first é", "second", "other"]
                .into_iter()
                .filter(|own| tagged && text.contains(own));
            [&text[9..12]].into_iter().chain(replies).collect::<Vec<_>>().join(" ")
        }
    }
}

pub fn route(request: &Received, repaired: bool) -> Option<Response> {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let html = |status, headers: &[(&str, &str)], page: &str| {
        answer(status, &[headers, &[("content-type", "text/html")]].concat(), page)
    };
    let meta = |token| format!("<html><head><meta name=\"csrf-token\" content=\"{token}\"></head>");
    let csrf = request.header("x-csrf-token");
    Some(match (request.method.as_str(), request.target.strip_prefix("/v1")?) {
        (_, "/page") => {
            html(200, &[("set-cookie", "xpick=no"), ("set-cookie", "pick=p1; Path=/")], PAGE)
        }
        ("GET", "/enter") => html(302, &[("location", "gate")], ""),
        ("GET", "/gate") => html(
            200,
            &[],
            &(meta("before")
                + "<form><input name=username><input type=password name=password></form>"),
        ),
        ("POST", "/gate") if csrf == Some("before") && request.field("username") == "meta" => {
            html(303, &[("location", "/v1/hall"), ("set-cookie", "sid=meta; Path=/")], "")
        }
        (_, "/hall") => html(200, &[], &meta("after")),
        (_, "/inside") => answer(if csrf == Some("after") { 200 } else { 403 }, &[], ""),
        (_, "/jwt") => {
            answer(200, &[("set-cookie", "role=user; Path=/")], json!({"token": jwt()}).to_string())
        }
        (_, "/claims") => {
            let token = request.header("authorization")?.strip_prefix("Bearer ")?;
            let [head, claims, signature] = token.split('.').collect::<Vec<_>>()[..] else {
                return None;
            };
            let [head, claims] = [head, claims].map(|part| {
                serde_json::from_slice::<Value>(&URL_SAFE_NO_PAD.decode(part).unwrap()).unwrap()
            });
            let signature = match signature {
                SIGNATURE => "intact",
                "" => "none",
                _ => "altered",
            };
            let seen = json!([head["alg"], claims["sub"], claims["exp"], signature]);
            answer(200, &[], json!({"token": seen, "role": request.cookie("role")}).to_string())
        }
        (_, "/hook") => {
            let (port, path) =
                body["url"].as_str()?.strip_prefix("http://127.0.0.1:")?.split_once('/')?;
            if !repaired {
                call(port.parse().ok()?, &format!("GET /{path}"), Duration::from_secs(20));
            }
            answer(200, &[], "")
        }
        (_, "/ask") => {
            let port = u16::try_from(body["port"].as_u64()?).ok()?;
            let patience = Duration::from_millis(body["patience"].as_u64()?);
            let lines =
                body["calls"].as_array()?.iter().take(if repaired { 1 } else { usize::MAX });
            let got: Value =
                lines.map(|line| call(port, line.as_str().unwrap(), patience)).collect();
            answer(200, &[], got.to_string())
        }
        _ => return None,
    })
}

/// The last step is filled from a page, a cookie and fresh capitals, with text around the values.
pub fn taking_steps() -> Vec<Step> {
    let from_page = |take| Source::Answer { step: 0, take };
    let between = || from_page(Extract::Between { before: "id: [".into(), after: "]".into() });
    let around = |into, from| Binding {
        prefix: "<\"".into(),
        suffix: "\">".into(),
        ..Binding::new(into, from)
    };
    let at = |at: &str| Slot::Json(at.into());
    let mut step = post("/taken", None, json!({}))
        .bind(at("/input"), from_page(Extract::HtmlField("code".into())))
        .bind(at("/cookie"), from_page(Extract::Cookie("pick".into())));
    step.bindings.extend([
        around(at("/between"), between()),
        around(at("/capitals"), Source::Fresh(Fresh::Capitals { letters: 3 })),
        around(Slot::Query("q".into()), between()),
    ]);
    vec![get("/page", None), expecting(step, [Fact::SUCCESS])]
}

pub fn assert_taken(app: &App) {
    let got = crate::find(app, "/v1/taken");
    assert_eq!(got.target, "/v1/taken?q=%3C%227%22x%22%3E");
    let mut body: Value = serde_json::from_slice(&got.body).unwrap();
    let capitals = body["capitals"].take();
    let letters =
        capitals.as_str().unwrap().strip_prefix("<\"").unwrap().strip_suffix("\">").unwrap();
    assert!(letters.len() == 3 && letters.bytes().all(|letter| letter.is_ascii_uppercase()));
    assert_eq!(
        body,
        json!({"input": "a&b c", "cookie": "p1", "between": "<\"7\"x\">", "capitals": null})
    );
}

/// Each alteration with a word for it, and what the app must then see at a pointer.
pub fn alterations() -> [(&'static str, Step, &'static str, Value); 4] {
    let step = |credentials| Step { credentials, ..get("/claims", Some("jwt")) };
    let forged = |forgery| step(Credentials::Forged(forgery));
    let cookie = step(Credentials::Cookie { name: "role".into(), value: "an admin".into() });
    let claim = forged(Forgery::Claim { name: "exp".into(), value: json!(1) });
    [
        (
            "signature",
            forged(Forgery::Signature),
            "/token",
            json!(["HS256", "jwt?>>>", null, "altered"]),
        ),
        ("unsigned", forged(Forgery::Unsigned), "/token", json!(["none", "jwt?>>>", null, "none"])),
        ("claim", claim, "/token", json!(["HS256", "jwt?>>>", 1, "intact"])),
        ("rolecookie", cookie, "/role", json!("an admin")),
    ]
}

pub fn stub(path: &str, text: &str, calls: usize, fault: Option<Fault>) -> Stub {
    let content = Content::Text(format!("{text} {HOSTILE}"));
    let body = Some(Body { media_type: "text/plain".into(), content });
    let headers = vec![Param::new("x-tag", "t"), Param::new("Content-Length", "1")];
    let reply = Reply { status: 201, headers, body };
    Stub {
        upstream: "stock.test:80".into(),
        method: "POST".into(),
        path: path.into(),
        reply,
        fault,
        calls,
        ..Stub::default()
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Stubs, calls to them, and what must become of those.
pub fn sequence() -> (Vec<Stub>, [&'static str; 4], [&'static str; 4]) {
    let stubs = vec![
        stub("/a/{id}", "first é", 2, None),
        stub("/a/{id}", "second", 1, None),
        stub("/a@b.c", "other", 1, None),
    ];
    let calls = ["POST /a/1", "POST /a%40b.c?x=1", "POST /a/2", "POST /a/3"];
    (stubs, calls, ["201 first é", "201 other", "201 first é", "201 second"])
}

pub const FAULTS: [(&str, Fault); 4] = [
    ("refused", Fault::Refused),
    ("reset", Fault::Reset),
    ("malformed", Fault::Malformed),
    ("slow", Fault::Slow { milliseconds: 5000 }),
];

impl Cases {
    pub fn add_mutants(&mut self, format: Format) {
        let is_hurl = format == Format::Hurl;
        self.behavior("pagevalues", Scenario::of(taking_steps()), End::Pass);
        for (word, step, at, seen) in alterations().into_iter().take(if is_hurl { 2 } else { 4 }) {
            let intact = expecting(
                get("/claims", Some("jwt")),
                [equal("/token/3", "intact"), equal("/role", "user")],
            );
            self.behavior(
                word,
                Scenario::of(vec![expecting(step, [equal(at, seen)]), intact]),
                End::Pass,
            );
        }
        let asks =
            |path, text: &str| vec![expecting(get(path, None), [Fact::BodyContains(text.into())])];
        self.flaw(
            "outdated",
            vec![asks("/word", "three"), asks("/page", "three")],
            [End::Error; 2],
        );
        self.findings.last_mut().unwrap().runs[0].role = Role::Source;
        if !is_hurl {
            let inside = expecting(get("/inside", Some("meta")), [Fact::SUCCESS]);
            let hour = Step::new(Action::Wait { milliseconds: 3_600_000 });
            self.behavior("metalogin", Scenario::of(vec![hour, inside]), End::Pass);
        }
        if matches!(format, Format::Pytest | Format::Junit) {
            self.add_mocked();
        }
    }

    fn add_mocked(&mut self) {
        let hook = post("/hook", None, json!({})).bind(Slot::Json("/url".into()), Source::Callback);
        self.flaw(
            "hookx",
            vec![vec![expecting(hook, [Fact::CalledBack {}])]],
            [End::Fail, End::Pass],
        );

        let port = free_port();
        let host = Some("stock.test:80".into());
        self.upstreams.push(Upstream {
            name: "stock".into(),
            host,
            port: Some(port),
            ..Upstream::default()
        });
        let ask = |stubs: Vec<Stub>, calls: &[&str], fact| {
            let is_slow = stubs.iter().any(|stub| matches!(stub.fault, Some(Fault::Slow { .. })));
            let body = json!({"port": port, "calls": calls, "patience": if is_slow { 300 } else { 20_000 }});
            Step { stubs, ..expecting(post("/ask", None, body), [fact]) }
        };
        let (stubs, calls, replies) = sequence();
        let in_turn = ask(stubs.clone(), &calls, equal("", json!(replies)));
        let mut steps = vec![in_turn.clone()];
        steps.extend(FAULTS.map(|(word, fault)| {
            ask(vec![stub("/f", "", 1, Some(fault))], &["POST /f"], equal("/0", word))
        }));
        steps.push(in_turn);
        self.behavior("mocked", Scenario::of(steps), End::Pass);
        let unstubbed = [&calls[..], &["GET /a/1"]].concat();
        for (word, calls) in [
            ("toofew", &calls[1..]),
            ("toomany", &[&calls[..], &calls[..1]].concat()),
            ("unstubbed", &unstubbed),
        ] {
            self.behavior(
                word,
                Scenario::of(vec![ask(stubs.clone(), calls, Fact::SUCCESS)]),
                End::Fail,
            );
        }
        let twice =
            ask(stubs, &["POST /a@b.c"; 2], Fact::Calls { stub: 2, min: 2, max: usize::MAX });
        self.flaw("twicex", vec![vec![twice]], [End::Fail, End::Pass]);
    }
}
