//! Honest use of the front service: the traffic to record.
//!
//! No session needs what another made, so each replays alone after a reset.

use std::io;
use std::time::Duration;

use hyper::header;
use serde_json::{Value, json};

use crate::service::USERS;
use crate::web::client::Peer;

const PATIENCE: Duration = Duration::from_secs(10);

/// Uses the app as alice, bob and root, one request at a time, and fails on the first unexpected answer.
///
/// It signs a user up, so `accounts` must be newly started or reset.
pub async fn honest_use(loans_url: &str) -> io::Result<()> {
    let peer = Peer::at(loans_url).ok_or_else(|| {
        io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("{loans_url} is not an http:// URL on loopback"),
        )
    })?;
    let mut visitor = Visitor { peer, token: None, cookies: String::new() };
    borrow(&mut visitor).await?;
    look_around(&mut visitor).await?;
    be_declined(&mut visitor).await?;
    supervise(&mut visitor).await?;
    let newcomer = json!({ "username": "newcomer", "password": "Amber-Pebble-6415" });
    visitor.send("POST /signup", newcomer, 201, "newcomer").await?;
    visitor.get("/rates", "yearly_percent").await
}

async fn borrow(alice: &mut Visitor) -> io::Result<()> {
    alice.log_in("alice").await?;
    let application =
        alice.apply("Slate roof", "Inherits the Larkspur cottage in spring", 9_000).await?;
    let notes = json!({ "notes": "Her aunt in Thistledown stands surety" });
    alice.send(&format!("PATCH {application}"), notes, 200, "Thistledown").await?;
    alice.get(&application, r#""approved":false"#).await?;
    alice.get("/applications", "Slate roof").await?;
    alice.get("/search?purpose=Slate+roof", "Thistledown").await?;
    alice.get(&format!("{application}/schedule"), "Thistledown").await?;
    alice.get(&format!("{application}/statement"), "<dd>Slate roof</dd>").await?;
    alice.get(&format!("{application}/score"), r#""ok":true"#).await?;

    let post = |step: &str| format!("POST {application}/{step}");
    alice.send(&post("approval"), Value::Null, 200, r#""approved":true"#).await?;
    let offer = alice.send(&post("offer"), Value::Null, 201, "confirmation_token").await?;
    let confirmation = json!({ "confirmation_token": offer["confirmation_token"] });
    alice.send(&post("acceptance"), confirmation, 200, "accepted").await?;
    let code = alice.send(&post("payout-codes"), Value::Null, 201, "one_time_code").await?;
    let payout = json!({ "one_time_code": code["one_time_code"], "amount": 1_500 });
    alice.send(&post("payouts"), payout, 201, r#""paid_out":1500"#).await?;
    alice.get(&application, r#""paid_out":1500"#).await?;
    alice.get("/payouts", "Slate roof").await?;
    alice.get("/balance", r#""balance":1750"#).await?;
    alice.log_out().await
}

async fn look_around(alice: &mut Visitor) -> io::Result<()> {
    alice.log_in("alice").await?;
    alice.get("/me", "alice").await?;
    alice.get("/rates", "Welcome back").await?;
    alice.get("/quote?amount=12000&months=24", "instalment").await?;
    alice.get("/help?topic=early+repayment", "about early repayment").await?;
    alice.read_shared("terms.txt", "Instalments").await?;
    for _ in 0..2 {
        let setting = json!({ "url": "https://hooks.invalid/loans" });
        alice.send("PUT /webhook", setting, 200, "hooks.invalid").await?;
    }
    alice.get("/webhook", "hooks.invalid").await?;
    alice.get("/queue", "Quillfeather").await?;
    alice.send("GET /queue?scope=all", Value::Null, 403, "denied").await?;
    alice.log_out().await
}

async fn be_declined(bob: &mut Visitor) -> io::Result<()> {
    let mistyped = json!({ "username": "bob", "password": "Sliver-Orchid-2476" });
    bob.send("POST /login", mistyped, 401, "Wrong").await?;
    bob.log_in("bob").await?;
    bob.get("/me", "bob").await?;
    bob.read_shared("fees.txt", "reminder").await?;
    let application =
        bob.apply("Sailing boat", "Left the Hollowmere shipyard in May", 48_000).await?;
    bob.send(&format!("POST {application}/approval"), Value::Null, 422, "declined").await?;
    bob.get(&application, r#""status":"declined""#).await?;
    bob.get("/applications", "Sailing boat").await?;
    bob.get("/queue", "Marrowgate").await?;
    bob.get("/balance", r#""balance":250"#).await?;
    bob.log_out().await
}

async fn supervise(root: &mut Visitor) -> io::Result<()> {
    root.log_in("root").await?;
    root.get("/me", "admin").await?;
    root.get("/queue", "Quillfeather").await?;
    root.get("/queue?scope=all", "Marrowgate").await?;
    root.get("/customers", "bob").await?;
    root.log_out().await
}

/// A client that keeps its token and cookies.
struct Visitor {
    peer: Peer,
    token: Option<String>,
    cookies: String,
}

impl Visitor {
    /// Expects an answer with `status` that holds `text`, and gives its JSON, if any.
    async fn send(
        &mut self,
        line: &str,
        body: Value,
        status: u16,
        text: &str,
    ) -> io::Result<Value> {
        let mut request = self.peer.request(line, self.token.as_deref());
        if !self.cookies.is_empty() {
            request = request.header(header::COOKIE, &self.cookies);
        }
        let response = self.peer.send(request, &body, PATIENCE).await;
        let response =
            response.map_err(|trouble| io::Error::other(format!("{line}: {trouble}")))?;
        let (got, answer) = (response.status(), String::from_utf8_lossy(response.body()));
        if got != status || !answer.contains(text) {
            let message =
                format!("{line}: expected {status} with `{text}`, but got {got}: {answer}");
            return Err(io::Error::other(message));
        }
        let set = response.headers().get_all(header::SET_COOKIE).iter();
        let pairs: Vec<_> =
            set.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()).collect();
        if !pairs.is_empty() {
            self.cookies = pairs.join("; ");
        }
        Ok(serde_json::from_str(&answer).unwrap_or_default())
    }

    async fn get(&mut self, path: &str, text: &str) -> io::Result<()> {
        self.send(&format!("GET {path}"), Value::Null, 200, text).await.map(drop)
    }

    async fn log_in(&mut self, name: &str) -> io::Result<()> {
        let password = USERS.iter().find(|user| user.0 == name).map(|user| user.1);
        let credentials = json!({ "username": name, "password": password });
        let grant = self.send("POST /login", credentials, 200, "access_token").await?;
        self.token = grant["access_token"].as_str().map(str::to_owned);
        Ok(())
    }

    async fn log_out(&mut self) -> io::Result<()> {
        self.send("POST /logout", Value::Null, 204, "").await?;
        self.token = None;
        self.cookies.clear();
        Ok(())
    }

    /// Gives the new application's path.
    async fn apply(&mut self, purpose: &str, notes: &str, amount: u64) -> io::Result<String> {
        let form = json!({ "purpose": purpose, "notes": notes, "amount": amount });
        let application = self.send("POST /applications", form, 201, notes).await?;
        Ok(format!("/applications/{}", application["id"]))
    }

    async fn read_shared(&mut self, file: &str, text: &str) -> io::Result<()> {
        let index = self.send("GET /documents", Value::Null, 200, file).await?;
        self.get(&format!("/download?file={file}"), text).await?;
        let notice = index["notices"][0]["id"].as_str().unwrap_or_default();
        self.get(&format!("/notices/{notice}"), "Branches close").await
    }
}
