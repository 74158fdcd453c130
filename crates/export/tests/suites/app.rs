//! A small app on loopback with a flawed and a repaired mode, which records what it receives.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use shakedown_model::{Response, wire};

pub const PASSWORD: &str = "p&ss \"w'$(touch canary)é\\";
pub const TOKEN: &str = "fixed-token";
pub const KEY: &str = "common-key";
pub const HOSTILE: &str = "@-</script>\u{1b}[2J\"\"\"'''${canary}$(touch canary)`touch canary`{{x}}*/\\u000a\\\r\n\0\u{fffd}\u{202e}😀%zz# @cookie_storage_clear ;&=!\n";

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub target: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

#[derive(Default)]
struct State {
    received: Vec<Received>,
    /// Tokens and cookies, with their users.
    sessions: HashMap<String, String>,
    accounts: HashMap<String, String>,
    racers: usize,
    dead: bool,
}

pub struct App {
    pub url: String,
    repaired: bool,
    state: Mutex<State>,
    race: Condvar,
}

fn pair(text: &str, separator: &str, name: &str) -> Option<String> {
    let decode = |text: &str| wire::decode(&text.replace('+', " ")).into_owned();
    let pairs = text.split(separator).filter_map(|pair| pair.split_once('='));
    pairs.into_iter().find(|(own, _)| decode(own) == name).map(|(_, value)| decode(value))
}

pub fn answer(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Response {
    let headers = headers.iter().map(|(name, value)| ((*name).into(), (*value).into()));
    Response::new(status, headers.collect(), body.into())
}

fn json_answer(status: u16, body: &Value) -> Response {
    answer(status, &[("content-type", "Application/JSON; charset=utf-8")], body.to_string())
}

/// The answers that are the same in both modes.
pub fn fixed(path: &str) -> Response {
    match path {
        "/document" => json_answer(
            200,
            &json!({
                "items": [{"n": 1, "tags": []}, {"n": 2.5, "tags": ["é😀"]}, {"n": null}],
                "ok": true, "none": null, "name": "abc", "empty": {}, "7": {"a/b": 1}, HOSTILE: HOSTILE,
            }),
        ),
        "/scalar" => answer(200, &[], "\u{feff}42"),
        "/garbage" => answer(
            200,
            &[("content-type", "text/html")],
            [b"<b>\xff\xfe", HOSTILE.as_bytes()].concat(),
        ),
        "/moved" => answer(302, &[("location", "/v1/followed")], ""),
        "/things" => {
            let headers = [("location", "/v1/things/a%20b+c/?x=1"), ("etag", "W/\"7\"")];
            answer(
                201,
                &headers,
                json!({"id": 7, "ok": true, "0": [{"name": HOSTILE}], "owner": {"a": [1]}})
                    .to_string(),
            )
        }
        "/word" => answer(200, &[], " two words\n"),
        "/visit" => answer(204, &[("set-cookie", "XSRF-TOKEN=a%3D; Path=/")], ""),
        _ => answer(204, &[], ""),
    }
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn field(&self, name: &str) -> String {
        pair(&String::from_utf8_lossy(&self.body), "&", name).unwrap_or_default()
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        pair(self.header("cookie")?, "; ", name)
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
        let headers =
            headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect();
        let mut request =
            Self { method: words.next()?, target: words.next()?, headers, body: Vec::new() };
        request.body = vec![0; request.header("content-length").map_or(Ok(0), str::parse).ok()?];
        reader.read_exact(&mut request.body).ok()?;
        Some(request)
    }
}

impl App {
    pub fn start(repaired: bool) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let app = Arc::new(Self { url, repaired, state: Mutex::default(), race: Condvar::new() });
        let served = app.clone();
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !served.state.lock().unwrap().dead)
            {
                let app = served.clone();
                thread::spawn(move || app.serve(stream));
            }
        });
        app
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.lock().unwrap().received.clone()
    }

    fn serve(&self, mut stream: TcpStream) {
        let Some(request) = Received::read(&stream) else { return };
        self.state.lock().unwrap().received.push(request.clone());
        let response = match request.target.as_str() {
            "/v1/hang" if !self.repaired => return drop(stream.read(&mut [0])),
            "/v1/drop" if !self.repaired => return,
            "/v1/die" if !self.repaired => {
                self.state.lock().unwrap().dead = true;
                return drop(TcpStream::connect(stream.local_addr().unwrap()));
            }
            "/v1/race" => {
                let mut state = self.state.lock().unwrap();
                state.racers += 1;
                self.race.notify_all();
                let (_state, wait) = self
                    .race
                    .wait_timeout_while(state, Duration::from_secs(20), |state| {
                        state.racers % 2 == 1
                    })
                    .unwrap();
                answer(if wait.timed_out() || self.repaired { 409 } else { 200 }, &[], "")
            }
            _ => crate::mutants::route(&request, self.repaired)
                .or_else(|| crate::relations::route(&request, self.repaired))
                .unwrap_or_else(|| self.route(&request)),
        };
        let headers: String =
            response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!(
            "HTTP/1.1 {} X\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n",
            response.status,
            response.body.len()
        );
        let _ = stream.write_all(&[head.as_bytes(), &response.body].concat());
    }

    fn route(&self, request: &Received) -> Response {
        let mut state = self.state.lock().unwrap();
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let path = path.strip_prefix("/v1").unwrap_or(path);
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let text =
            |at: &str| body.pointer(at).and_then(Value::as_str).unwrap_or_default().to_owned();
        let authorization = request.header("authorization").unwrap_or_default();
        let bearer = authorization.strip_prefix("Bearer ").map(str::to_owned);
        let credential =
            bearer.or(pair(query, "&", "token")).or(request.cookie("sid")).unwrap_or_default();
        let basic_pair = authorization
            .strip_prefix("Basic ")
            .and_then(|pair| String::from_utf8(STANDARD.decode(pair).ok()?).ok());
        let user = match credential.strip_prefix("printed-") {
            _ if credential == TOKEN => Some("token".to_owned()),
            Some(name) => Some(name.to_owned()),
            None => basic_pair.as_ref().and_then(|pair| {
                Some(pair.strip_suffix(PASSWORD)?.trim_end_matches(':').to_owned())
            }),
        };
        let user = user.or(state.sessions.get(&credential).cloned());
        let mut open = |name: String, password: String, proper: bool| {
            let known = state.accounts.get(&name).map_or(PASSWORD, String::as_str);
            let token = format!("s/{}", state.received.len());
            (proper && password == known)
                .then(|| state.sessions.insert(token.clone(), name))
                .map(|_| token)
        };
        let denied = || json_answer(401, &json!({"error": HOSTILE}));
        let flaw =
            |flawed: Response, status| if self.repaired { answer(status, &[], "") } else { flawed };
        match (request.method.as_str(), path) {
            _ if request.header("x-key") != Some(KEY) => denied(),
            ("POST", "/login") => open(text("/user/name"), text("/password"), text("/realm") == "shop").map_or_else(denied, |token| {
                let headers = [("x-token", &*format!("Bearer {token}")), ("set-cookie", &format!("seen={}; Path=/", text("/user/name")))];
                answer(200, &headers, if query == "plain" { token.clone() } else { json!({"data": {"token": token}}).to_string() })
            }),
            ("GET", "/form") => answer(200, &[("content-type", "text/html"), ("set-cookie", "csrf=1; Path=/")], concat!(
                "<html><form action=/search><input name=q></form><form method=post action='form'><div>",
                "<input type=\"hidden\" name=\"_csrf\" value=\"a+b/=\"><input name=email type=email>",
                "<input type=password name=password></div></form></html>"
            )),
            ("POST", "/form") => {
                let proper = request.field("_csrf") == "a+b/=" && request.cookie("csrf").is_some() && request.field("realm") == "shop";
                match open(request.field("email"), request.field("password"), proper) {
                    Some(token) => answer(303, &[("location", "/v1/me"), ("set-cookie", &format!("sid={token}; Path=/; HttpOnly"))], ""),
                    None => answer(303, &[("location", "/v1/form?error")], ""),
                }
            }
            ("POST", "/oauth/token") => {
                let name = if request.field("grant_type") == "password" { request.field("username") } else { request.field("client_id") };
                let proper = request.field("scope") == "a b" && (name == "machine" || request.field("password") == PASSWORD);
                open(name, request.field("client_secret"), proper).map_or_else(denied, |token| json_answer(200, &json!({"access_token": token})))
            }
            ("POST", "/oauth/basic") => match basic_pair == Some(format!("machine:{}", wire::encode(PASSWORD))) {
true => json_answer(200, &json!({"access_token": "printed-strict"})),
false => denied(),
},
("POST", "/signup") if state.accounts.insert(text("/name"), text("/password")).is_some() => answer(409, &[], ""),
            (_, "/visited") => json_answer(200, &json!([request.cookie("XSRF-TOKEN"), request.header("x-xsrf-token")])),
("POST", "/logout") => {
                state.sessions.retain(|token, _| !self.repaired || *token != credential);
                fixed("")
            }
            (_, "/me") => user.map_or_else(denied, |name| {
                json_answer(200, &json!({"name": name, "seen": request.cookie("seen"), "tenant": request.header("x-tenant")}))
            }),
            (_, "/crash") if authorization.is_empty() || user.is_some() => flaw(json_answer(500, &json!({"trace": HOSTILE})), 400),
            (_, "/crash") => denied(),
            ("POST", "/orders") if self.repaired && body["quantity"] == -1 => answer(422, &[], ""),
            ("POST", "/orders") => user.map_or_else(denied, |name| json_answer(201, &json!({"id": format!("of {name}")}))),
            ("GET", "/orders/of%20alice") => match user.as_deref() {
                None => denied(),
                Some("alice") if query == "total" => answer(500, &[], ""),
                Some("alice") => json_answer(200, &json!({"owner": "alice"})),
                Some(_) => flaw(json_answer(200, &json!({"owner": "alice"})), 403),
            },
            _ => fixed(path),
        }
    }
}
