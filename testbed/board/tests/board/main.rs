//! The board's flaws show only where they are planted, and its truth table is true of the API.

use std::net::SocketAddr;

use practice_board::{CALLS, FLAWS, Flaws, HARMFUL, PRIVATE, Role, USERS, serve};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

struct Client {
    address: SocketAddr,
    token: String,
}

impl Client {
    async fn start(flaws: Flaws) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let address = listener.local_addr().expect("an address");
        tokio::spawn(serve(listener, flaws));
        Self { address, token: String::new() }
    }

    async fn log_in(&self, name: &str) -> Self {
        let (_, password, _) = USERS.iter().find(|user| user.0 == name).expect("a seed user");
        let (_, answer) =
            self.send("POST /api/login", json!({"username": name, "password": password})).await;
        Self { address: self.address, token: answer["token"].as_str().unwrap_or_default().into() }
    }

    async fn send(&self, line: &str, body: Value) -> (u16, Value) {
        let body = body.to_string();
        let request = format!(
            "{line} HTTP/1.1\r\nHost: board\r\nConnection: close\r\nAuthorization: Bearer {}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        );
        let mut stream = TcpStream::connect(self.address).await.expect("an open port");
        stream.write_all(request.as_bytes()).await.expect("a connection that stays open");
        let mut raw = String::new();
        stream.read_to_string(&mut raw).await.expect("an orderly close");
        let (head, text) = raw.split_once("\r\n\r\n").expect("an answer");
        (head[9..12].parse().expect("a status"), serde_json::from_str(text).unwrap_or_default())
    }
}

#[tokio::test]
async fn each_flaw_shows_only_when_it_is_planted() {
    let probes = [
        ("GET /api/boards/13", json!(null), 200, 404),
        ("GET /api/admin/audit", json!(null), 200, 403),
        ("POST /api/boards/11/cards", json!({"title": "a", "points": -1}), 500, 400),
    ];
    assert_eq!(probes.len(), FLAWS.len());
    for planted in FLAWS {
        let flaws = Flaws::only(&[planted.name]).expect("a known flaw");
        let alice = Client::start(flaws).await.log_in("alice").await;
        for (flaw, (line, body, flawed, repaired)) in FLAWS.iter().zip(&probes) {
            let expected = if flaw == planted { flawed } else { repaired };
            assert_eq!(
                alice.send(line, body.clone()).await.0,
                *expected,
                "{line} with {}",
                planted.name
            );
        }
    }
}

#[tokio::test]
async fn the_twin_admits_each_call_from_its_role_on() {
    let visitor = Client::start(Flaws::none()).await;
    let (alice, root) = (visitor.log_in("alice").await, visitor.log_in("root").await);
    let body = json!({"title": "a", "text": "a", "points": 1, "done": true, "theme": "dark", "digest": true});
    // The ids are those of the role's own first board and card.
    for (client, role, board, card) in [
        (&visitor, Role::Visitor, 11, 11),
        (&alice, Role::Member, 11, 11),
        (&root, Role::Admin, 15, 19),
    ] {
        for (call, least) in CALLS {
            visitor.send("POST /_reset", json!(null)).await;
            let id = if call.contains("/boards/") { board } else { card };
            let (status, _) =
                client.send(&(call.replace("{id}", &id.to_string()) + "?q=a"), body.clone()).await;
            assert_eq!(status < 300, role >= *least, "{call} as {role:?} gave {status}");
        }
    }
}

#[tokio::test]
async fn the_twin_keeps_private_words_private() {
    let visitor = Client::start(Flaws::none()).await;
    for (reader, _) in PRIVATE {
        let (client, mut seen) = (visitor.log_in(reader).await, String::new());
        for (call, _) in CALLS.iter().filter(|(call, _)| call.starts_with("GET")) {
            for id in 11..=22 {
                seen += &client
                    .send(&(call.replace("{id}", &id.to_string()) + "?q="), json!(null))
                    .await
                    .1
                    .to_string();
            }
        }
        for (owner, word) in PRIVATE {
            assert_eq!(seen.contains(word), owner == reader, "{word} as {reader}");
        }
    }
}

#[tokio::test]
async fn harmful_calls_lock_a_user_out() {
    for call in HARMFUL {
        let visitor = Client::start(Flaws::none()).await;
        visitor
            .log_in("root")
            .await
            .send(&call.replace("{id}", "13"), json!({"password": "new"}))
            .await;
        assert_eq!(visitor.log_in("root").await.token, "", "{call}");
    }
}
