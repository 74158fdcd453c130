//! Running services, and a client that writes its requests by hand.

use std::io::Write;

use practice_loans::{Flaws, Service, USERS, serve};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub async fn start(service: Service, upstreams: &[(Service, &str)], flaws: &Flaws) -> User {
    let (listener, url) = listen().await;
    let upstreams: Vec<_> =
        upstreams.iter().map(|&(service, url)| (service, url.to_owned())).collect();
    let flaws = flaws.clone();
    tokio::spawn(async move { serve(service, listener, &upstreams, flaws).await.unwrap() });
    User { url, ..User::default() }
}

/// An anonymous user of each service.
pub struct Stack {
    pub loans: User,
    pub accounts: User,
    pub credit: User,
}

impl Stack {
    pub async fn start(flaws: &Flaws) -> Self {
        let accounts = start(Service::Accounts, &[], flaws).await;
        let to_accounts = (Service::Accounts, accounts.url.as_str());
        let credit = start(Service::Credit, &[to_accounts], flaws).await;
        let loans =
            start(Service::Loans, &[to_accounts, (Service::Credit, &credit.url)], flaws).await;
        Self { loans, accounts, credit }
    }

    pub async fn credit_client(&self) -> User {
        let client = json!({ "username": "loans", "password": "Cobalt-Thistle-3907" });
        self.credit.log_in_at("POST /tokens", client).await
    }
}

#[derive(Clone, Default)]
pub struct User {
    pub url: String,
    pub token: String,
    pub cookie: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Answer {
    pub async fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).await.unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), body: body.to_owned() }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// Whether the flaw let `text` out. If not, the status must be `otherwise`.
    #[track_caller]
    pub fn shows(&self, text: &str, otherwise: u16) -> bool {
        let shown = self.status < 300 && self.body.contains(text);
        assert!(shown || self.status == otherwise, "{self:?}");
        shown
    }
}

pub fn credentials(name: &str) -> Value {
    json!({ "username": name, "password": USERS.iter().find(|user| user.0 == name).unwrap().1 })
}

pub fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

impl User {
    fn message(&self, line: &str, body: &str) -> String {
        let mut head = format!("{line} HTTP/1.1\r\nHost: practice\r\nConnection: close\r\n");
        for (prefix, value) in [("Authorization: Bearer", &self.token), ("Cookie:", &self.cookie)] {
            if !value.is_empty() {
                head += &format!("{prefix} {value}\r\n");
            }
        }
        format!("{head}Content-Length: {}\r\n\r\n{body}", body.len())
    }

    pub async fn raw(&self, line: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(&self.url["http://".len()..]).await.unwrap();
        let message = self.message(line, body);
        tokio::io::AsyncWriteExt::write_all(&mut stream, message.as_bytes()).await.unwrap();
        Answer::read(stream).await
    }

    pub async fn call(&self, line: &str) -> Answer {
        self.raw(line, "").await
    }

    pub async fn send(&self, line: &str, body: Value) -> Answer {
        self.raw(line, &body.to_string()).await
    }

    /// Blocks the test's one thread while it writes, so that the service finds all the requests waiting.
    pub async fn burst(&self, count: usize, line: &str, body: &str) -> Vec<u16> {
        let write = |_| {
            let mut stream = std::net::TcpStream::connect(&self.url["http://".len()..]).unwrap();
            stream.write_all(self.message(line, body).as_bytes()).unwrap();
            stream.set_nonblocking(true).unwrap();
            TcpStream::from_std(stream).unwrap()
        };
        let mut statuses = Vec::new();
        for stream in Vec::from_iter((0..count).map(write)) {
            statuses.push(Answer::read(stream).await.status);
        }
        statuses
    }

    async fn log_in_at(&self, line: &str, credentials: Value) -> Self {
        let grant = self.send(line, credentials).await.json();
        Self { token: grant["access_token"].as_str().unwrap().to_owned(), ..self.clone() }
    }

    pub async fn log_in(&self, name: &str) -> Self {
        self.log_in_at("POST /login", credentials(name)).await
    }

    /// Gives the path of a new application.
    pub async fn apply(&self, purpose: &str) -> String {
        let form = json!({ "purpose": purpose, "notes": "private words", "amount": 5000 });
        format!("/applications/{}", self.send("POST /applications", form).await.json()["id"])
    }

    pub async fn approved(&self) -> String {
        let path = self.apply("Piano").await;
        assert_eq!(self.call(&format!("POST {path}/approval")).await.status, 200);
        path
    }

    /// Gives an accepted application's path, and the body of a payout from it.
    pub async fn ready_to_pay(&self) -> (String, Value) {
        let path = self.approved().await;
        let offer = self.call(&format!("POST {path}/offer")).await.json();
        assert_eq!(self.send(&format!("POST {path}/acceptance"), offer).await.status, 200);
        let mut payout = self.call(&format!("POST {path}/payout-codes")).await.json();
        payout["amount"] = 100.into();
        (path, payout)
    }
}
