//! What relations need: redirects, earlier cookies, signed tokens, logs and plain HTTP.

use std::io::Write;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::hmac;
use serde_json::json;
use shakedown_export::Format;
use shakedown_model::*;

use crate::app::{PASSWORD, Received, answer};
use crate::cases::{Cases, End, equal, expecting, get, post};

const WEAK_KEY: &str = "it's weak";

/// Suites that run side by side each have a log of their own, named by the app's port.
pub fn log_of(address: &str) -> PathBuf {
    let port = address.trim_end_matches("/v1").rsplit(':').next().unwrap();
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("app-{port}.log"))
}

fn is_signed_weakly(jwt: &str) -> Option<bool> {
    let (content, tag) = jwt.rsplit_once('.')?;
    let key = hmac::Key::new(hmac::HMAC_SHA256, WEAK_KEY.as_bytes());
    Some(hmac::verify(&key, content.as_bytes(), &URL_SAFE_NO_PAD.decode(tag).ok()?).is_ok())
}

pub fn route(request: &Received, repaired: bool) -> Option<Response> {
    let bearer = || request.header("authorization")?.strip_prefix("Bearer ");
    let to = |status, location: &str, cookie| {
        answer(status, &[("location", location), ("set-cookie", cookie)], "")
    };
    let hidden = || if repaired { String::new() } else { STANDARD.encode(format!("u:{PASSWORD}")) };
    Some(match request.target.strip_prefix("/v1")? {
        "/made/first" => to(307, "second", "hop=1; Path=/"),
        "/made/second" if request.body == b"[1]" => to(303, "../notes/7/edit", "last=2; Path=/"),
        "/made/note" => to(302, "/v1/notes/7/edit", "hop=1; Path=/"),
        "/away" => to(302, &format!("https://{}/v1/followed", request.header("host")?), "a=1"),
        "/strict" => answer(200, &[("set-cookie", "home=1; Path=/; SameSite=Lax")], ""),
        "/notes/7/edit" | "/carried" => {
            let [hop, sid, csrf, home] =
                ["hop", "sid", "csrf", "home"].map(|own| request.cookie(own));
            let seen = json!({
                "method": request.method, "hop": hop, "csrf": csrf, "home": home,
                "session": sid.is_some(), "echo": request.header("x-xsrf-token"),
            });
            answer(200, &[], seen.to_string())
        }
        "/signed" => {
            answer(if !repaired && is_signed_weakly(bearer()?)? { 200 } else { 401 }, &[], "")
        }
        "/tells" => answer(200, &[("set-cookie", &format!("me={}", hidden()))], hidden()),
        "/logs" => {
            let mut options = std::fs::File::options();
            let mut log = options.append(true).open(log_of(request.header("host")?)).ok()?;
            let token = if repaired { "-" } else { bearer()? };
            writeln!(log, "GET /logs {}", wire::encode(token)).ok()?;
            answer(200, &[], "")
        }
        _ => return None,
    })
}

fn following(step: Step) -> Step {
    Step { follow: true, ..step }
}

/// The last step names the note that the first one made.
pub fn noting_steps() -> Vec<Step> {
    let made = expecting(following(post("/made/note", None, json!([]))), [equal("/hop", "1")]);
    let id = Source::Answer { step: 0, take: Extract::LocationSegment(1) };
    let read = expecting(get("/notes/{id}/edit", None), [equal("/method", "GET")]);
    vec![made, read.bind(Slot::Path("id".into()), id)]
}

pub fn redirected_twice() -> Step {
    let step = following(post("/made/first", None, json!([1])));
    expecting(step, [equal("/method", "GET"), equal("/hop", "1")])
}

pub fn signed_weakly() -> Step {
    let credentials = Credentials::Forged(Forgery::Signed { key: WEAK_KEY.into() });
    expecting(Step { credentials, ..get("/signed", Some("jwt")) }, [Fact::SUCCESS])
}

pub fn carried(credentials: Credentials, expect: &[Fact]) -> Step {
    expecting(Step { credentials, ..post("/carried", Some("form"), json!({})) }, expect)
}

impl Cases {
    pub fn add_relations(&mut self, format: Format) {
        let mut passing = |word, steps| self.behavior(word, Scenario::of(steps), End::Pass);
        let leaves = expecting(following(get("/away", None)), [Fact::status(302)]);
        let plain = Step { channel: Channel::Plain, ..get("/carried", None) };
        let (matches, slow) = (Fact::BodyMatches, Fact::Slower { milliseconds: 600_000 });
        let facts = [
            matches(r#"(?i)"METHOD":\s*"G[A-Z]+""#.into()),
            Fact::Not(matches(r"^\d+$".into()).into()),
            Fact::Not(slow.into()),
            Fact::Slower { milliseconds: 0 },
        ];
        passing("twohops", vec![redirected_twice(), leaves, expecting(plain, facts)]);
        passing("noting", noting_steps());
        let (session, none) = (|is| equal("/session", is), |at| equal(at, json!(null)));
        let mut steps = vec![get("/visit", Some("form"))];
        steps.push(carried(Credentials::CrossSite, &[session(true), none("/echo")]));
        if format == Format::Hurl {
            return passing("crosssite", steps);
        }
        let cookie = Fact::HeaderContains { name: "set-cookie".into(), text: "hop=".into() };
        steps.extend([
            Step { keep: Some("early".into()), ..get("/strict", Some("form")) },
            expecting(following(get("/made/note", Some("form"))), [cookie, equal("/home", "1")]),
            carried(Credentials::CrossSite, &[equal("/hop", "1"), none("/home")]),
            carried(Credentials::Kept("early".into()), &[equal("/home", "1"), none("/hop")]),
            carried(Credentials::BeforeLogin, &[session(false), equal("/csrf", "1")]),
        ]);
        passing("crosssite", steps);
        let watching = |path, secret, place| {
            let step = Step { watch: vec![place], ..get(path, Some("jwt")) };
            expecting(step, [Fact::Reveals { secret, place }])
        };
        let mut logged = watching("/logs", Credential::Token, Watch::Log);
        logged.expect.insert(0, Fact::LogContains("GET /logs".into()));
        for (word, step) in [
            ("weakkey", signed_weakly()),
            ("inbody", watching("/tells", Credential::Password, Watch::Body)),
            ("incookie", watching("/tells", Credential::Password, Watch::Cookies)),
            ("inlog", logged),
        ] {
            self.flaw(word, vec![vec![step]], [End::Fail, End::Pass]);
        }
    }
}
