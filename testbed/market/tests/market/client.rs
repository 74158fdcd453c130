//! A market on a free port, and a client that sends exactly what it is given.

use std::net::SocketAddr;
use std::time::Duration;

use practice_market::{Flaws, USERS, serve};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data; boundary=B";

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    pub token: String,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// The method and the target that were sent.
    pub line: String,
    /// 0 if the connection closed without an answer.
    pub status: u16,
    pub head: String,
    pub text: String,
}

impl Client {
    /// Starts a market, and logs in to it as alice.
    pub async fn start(flaws: Flaws) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let address = listener.local_addr().expect("an address");
        tokio::spawn(serve(listener, flaws));
        Self { address, token: String::new() }.log_in("alice").await
    }

    pub async fn log_in(&self, name: &str) -> Self {
        let (_, password, _) = USERS.iter().find(|user| user.0 == name).expect("a seed user");
        self.log_in_with(name, password).await
    }

    pub async fn log_in_with(&self, name: &str, password: &str) -> Self {
        let credentials = json!({ "username": name, "password": password });
        let answer = self.json("POST /auth/login", credentials).await.json();
        self.with_token(answer["access_token"].as_str().expect("a token"))
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { address: self.address, token: token.into() }
    }

    pub async fn call(&self, line: &str) -> Answer {
        self.send(line, "", "").await
    }

    pub async fn json(&self, line: &str, body: Value) -> Answer {
        self.send(line, JSON, &body.to_string()).await
    }

    pub async fn upload(&self, line: &str, file: &str) -> Answer {
        let disposition = r#"Content-Disposition: form-data; name="file"; filename="a.gif""#;
        self.send(line, MULTIPART, &format!("--B\r\n{disposition}\r\n\r\n{file}\r\n--B--\r\n"))
            .await
    }

    /// Places order 5, for alice's own product 1.
    pub async fn order(&self) {
        let answer = self.json("POST /orders", json!({ "product_id": 1, "quantity": 2 })).await;
        assert_eq!(answer.json()["id"], 5);
    }

    pub async fn send(&self, line: &str, media_type: &str, body: &str) -> Answer {
        let mut request = format!("{line} HTTP/1.1\r\nHost: market\r\nConnection: close\r\n");
        if !media_type.is_empty() {
            request += &format!("Content-Type: {media_type}\r\n");
        }
        if !self.token.is_empty() {
            request += &format!("Authorization: Bearer {}\r\n", self.token);
        }
        request += &format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut stream = TcpStream::connect(self.address).await.expect("an open port");
        stream.write_all(request.as_bytes()).await.expect("a connection that stays open");
        let mut raw = String::new();
        stream.read_to_string(&mut raw).await.expect("an orderly close");
        let (head, text) = raw.split_once("\r\n\r\n").unwrap_or_default();
        let status = head.split(' ').nth(1).and_then(|code| code.parse().ok()).unwrap_or(0);
        Answer { line: line.into(), status, head: head.into(), text: text.into() }
    }

    /// Whether a request goes unanswered. The test's runtime has one thread and also runs the server,
    /// so a slow machine delays the rounds of waiting as much as the answer.
    pub async fn hangs(&self, line: &str) -> bool {
        let patience = async {
            for _ in 0..100 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        tokio::select! {
            _ = self.call(line) => false,
            () = patience => true,
        }
    }
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
