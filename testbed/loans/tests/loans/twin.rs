//! The repaired twin under bad requests and bad upstreams, and its traps.

use std::sync::{Arc, Mutex};

use practice_loans::{Flaws, Service, honest_use};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::stack::{Stack, User, credentials, encode, listen, start};

/// An upstream that gives the same bytes to every request; while they are empty, it stays silent.
pub struct Mock {
    pub url: String,
    state: Arc<Mutex<(String, Vec<String>)>>,
}

fn http(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

/// One answer that suits every call.
fn recorded() -> Value {
    json!({
        "access_token": "recorded", "username": "someone", "balance": 5, "score": 600,
        "approved": true, "booked": true, "lending_limit": 9000,
    })
}

impl Mock {
    pub async fn start() -> Self {
        let (listener, url) = listen().await;
        let mock = Self { url, state: Arc::default() };
        mock.set(&http(200, &recorded().to_string()));
        let state = mock.state.clone();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut request = [0; 4096];
                let length = stream.read(&mut request).await.unwrap();
                let request = String::from_utf8_lossy(&request[..length]);
                state.lock().unwrap().1.push(request.split(" HTTP/").next().unwrap().to_owned());
                let reply = state.lock().unwrap().0.clone();
                let _ = stream.write_all(reply.as_bytes()).await;
                let _ = stream.read_to_end(&mut Vec::new()).await;
            }
        });
        mock
    }

    fn set(&self, reply: &str) {
        reply.clone_into(&mut self.state.lock().unwrap().0);
    }

    pub fn calls(&self) -> Vec<String> {
        self.state.lock().unwrap().1.clone()
    }

    async fn behind(&self, service: Service) -> User {
        start(
            service,
            &[(Service::Accounts, &self.url), (Service::Credit, &self.url)],
            &Flaws::none(),
        )
        .await
    }
}

#[tokio::test]
async fn a_bad_upstream_gives_a_gateway_error_and_changes_nothing() {
    let all = |value: Value| {
        let mut body = recorded();
        body.as_object_mut().unwrap().values_mut().for_each(|member| *member = value.clone());
        (http(200, &body.to_string()), 502)
    };
    let replies = [
        all(Value::Null),
        all(json!([-1])),
        all(json!(-1.5)),
        all("x".repeat(300_000).into()),
        (http(200, "{}"), 502),
        (http(200, "[1"), 502),
        (http(404, &recorded().to_string()), 502),
        (http(500, &recorded().to_string()), 503),
        ("garbage\r\n\r\n".to_owned(), 503),
    ];
    let mock = Mock::start().await;
    let anyone = mock.behind(Service::Loans).await;
    let alice = anyone.log_in("alice").await;
    for (reply, status) in replies {
        mock.set(&http(200, &recorded().to_string()));
        let (pending, (paying, payout)) = (alice.apply("Piano").await, alice.ready_to_pay().await);
        mock.set(&reply);
        for (line, body) in [
            ("POST /login".to_owned(), credentials("bob")),
            ("POST /signup".to_owned(), credentials("bob")),
            ("GET /balance".to_owned(), Value::Null),
            (format!("GET {pending}/score"), Value::Null),
            (format!("POST {pending}/approval"), Value::Null),
            (format!("POST {paying}/payouts"), payout),
        ] {
            assert_eq!(alice.send(&line, body).await.status, status, "{line}: {reply:.80}");
        }
        assert_eq!(alice.call(&format!("GET {pending}")).await.json()["status"], "pending");
        assert_eq!(alice.call(&format!("GET {paying}")).await.json()["paid_out"], 0);
    }
    mock.set("");
    assert_eq!(alice.call("GET /balance").await.status, 504);
}

#[tokio::test]
async fn no_request_draws_a_server_error() {
    let stack = Stack::start(&Flaws::none()).await;
    let alice = stack.loans.log_in("alice").await;
    let (holder, client) = (stack.accounts.log_in("alice").await, stack.credit_client().await);
    let (paying, payout) = alice.ready_to_pay().await;
    let form = json!({ "purpose": "Piano", "notes": "None", "amount": 5, "customer": "bob", "reference": "r" });
    let newcomer = json!({ "username": "newcomer", "password": "long enough" });
    let query = json!({ "purpose": "a", "file": "a", "topic": "a", "amount": "5", "months": "0", "customer": "a" });
    let mut requests = vec![
        (&alice, "POST /login".to_owned(), &newcomer),
        (&alice, "POST /signup".to_owned(), &newcomer),
        (&alice, "POST /applications".to_owned(), &form),
        (&alice, "PATCH /applications/410001".to_owned(), &form),
        (&alice, format!("POST {paying}/payouts"), &payout),
        (&holder, "POST /transfers".to_owned(), &form),
        (&client, "POST /decisions".to_owned(), &form),
        (&client, "GET /scores".to_owned(), &query),
    ];
    requests.extend(
        ["search", "download", "help", "quote"]
            .map(|path| (&alice, format!("GET /{path}"), &query)),
    );
    let texts =
        ["", "'", "\0", "\r\n", "é%ff../", &"é".repeat(500), &"9".repeat(70_000)].map(Value::from);
    let others = [json!(null), json!(true), json!(-1), json!(u64::MAX), json!(1e308), json!([{}])];
    for (user, line, sample) in requests {
        for name in sample.as_object().unwrap().keys() {
            for value in texts.iter().chain(&others) {
                let answer = if line.starts_with("GET") {
                    let text = value.as_str().map_or_else(|| value.to_string(), encode);
                    user.call(&format!("{line}?amount=5&months=5&{name}={text}")).await
                } else {
                    let mut body = sample.clone();
                    body[name] = value.clone();
                    user.send(&line, body).await
                };
                assert!(answer.status < 500, "{line} {name}: {answer:?}");
            }
        }
    }
    assert_eq!(alice.raw("POST /applications", &"[".repeat(100_000)).await.status, 400);
    assert_eq!(alice.raw("POST /applications", &" ".repeat(5 << 20)).await.status, 413);
    assert_eq!(alice.call("GET /applications/99999999999999999999999").await.status, 404);
    assert_eq!(User { token: "x".repeat(1 << 20), ..alice }.call("GET /me").await.status, 431);
}

#[tokio::test]
async fn a_reset_lifts_a_lock_and_restores_the_data() {
    let stack = Stack::start(&Flaws::none()).await;
    honest_use(&stack.loans.url).await.unwrap();
    assert!(honest_use(&stack.loans.url).await.is_err());
    for _ in 0..5 {
        let wrong = json!({ "username": "root", "password": "wrong" });
        assert_eq!(stack.loans.send("POST /login", wrong).await.status, 401);
    }
    for service in [&stack.accounts, &stack.loans] {
        assert_eq!(stack.loans.send("POST /login", credentials("root")).await.status, 429);
        assert_eq!(service.call("POST /_reset").await.status, 204);
    }
    honest_use(&stack.loans.url).await.unwrap();
}

#[tokio::test]
async fn a_token_is_good_at_a_new_instance_of_its_own_service_only() {
    let mock = Mock::start().await;
    let token = mock.behind(Service::Loans).await.log_in("alice").await.token;
    let restarted = User { token: token.clone(), ..mock.behind(Service::Loans).await };
    assert_eq!(restarted.call("GET /me").await.json()["username"], "alice");
    let elsewhere = User { token, ..mock.behind(Service::Accounts).await };
    assert_eq!(elsewhere.call("GET /balance").await.status, 401);
    assert_eq!(mock.calls(), ["POST /login"]);
}

#[tokio::test]
async fn the_traps_are_harmless_with_every_flaw_on() {
    let anyone = Stack::start(&Flaws::all()).await.loans;
    let (alice, bob) = (anyone.log_in("alice").await, anyone.log_in("bob").await);
    for stranger in [&anyone, &bob] {
        let answer = stranger.call("GET /applications/410001/score").await;
        assert_eq!(
            (answer.status, answer.json()),
            (200, json!({ "ok": false, "message": "Access denied" }))
        );
    }
    let page = anyone.call("GET /help?topic=%22%3E%3Csvg%3E").await.body;
    assert!(page.contains("&quot;&gt;&lt;svg&gt;") && !page.contains("<svg"), "{page}");
    assert_ne!(alice.call("GET /me").await.body, alice.call("GET /me").await.body);
}
