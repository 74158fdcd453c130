//! `accounts`: users, passwords, balances and transfers. It calls nothing.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::json;

use crate::flaws::{Flaws, UNLIMITED_GUESSES};
use crate::service::USERS;
use crate::web::call::{AMOUNT, Call, NAME};
use crate::web::reply::{Outcome, Refusal, created, ok};
use crate::web::server::App;
use crate::web::throttle::Throttle;
use crate::web::tokens::Tokens;
use crate::web::{MAX_ROWS, lock};

const OPENING_BALANCE: u64 = 250;
const LENDING_LIMIT: u64 = 60_000;

pub struct Accounts {
    flaws: Flaws,
    tokens: Tokens,
    throttle: Throttle,
    users: Mutex<BTreeMap<String, Account>>,
}

struct Account {
    password: String,
    /// Amounts by their reference.
    transfers: BTreeMap<String, u64>,
}

impl Account {
    fn new(password: &str) -> Self {
        Self { password: password.to_owned(), transfers: BTreeMap::new() }
    }
}

fn seed() -> BTreeMap<String, Account> {
    USERS.iter().map(|&(name, password, _)| (name.to_owned(), Account::new(password))).collect()
}

impl App for Accounts {
    async fn route(&self, call: &Call, path: &[&str]) -> Outcome {
        match path {
            ["login"] => self.log_in(call.allow("POST")?),
            ["logout"] => self.tokens.log_out(call.allow("POST")?),
            ["signup"] => self.sign_up(call.allow("POST")?),
            ["balance"] => self.balance(call.allow("GET")?),
            ["transfers"] => self.transfer(call.allow("POST")?),
            ["policy"] => call.allow("GET").and(ok(json!({ "lending_limit": LENDING_LIMIT }))),
            _ => Err(Refusal::not_found()),
        }
    }

    fn reset(&self) {
        *lock(&self.users) = seed();
        self.throttle.clear();
    }
}

impl Accounts {
    pub fn new(flaws: Flaws) -> Self {
        let tokens = Tokens::new("practice key of accounts: 6f1d0b7c94e2a358", 7200);
        Self { flaws, tokens, throttle: Throttle::default(), users: Mutex::new(seed()) }
    }

    fn log_in(&self, call: &Call) -> Outcome {
        let body = call.json()?;
        let (name, password) = body.credentials()?;
        if !self.flaws.has(&UNLIMITED_GUESSES) {
            self.throttle.admit(name)?;
        }
        let right = lock(&self.users).get(name).is_some_and(|user| user.password == password);
        self.throttle.settle(name, right)?;
        self.tokens.grant(name, None)
    }

    fn sign_up(&self, call: &Call) -> Outcome {
        let body = call.json()?;
        let (name, password) = body.new_credentials()?;
        let mut users = lock(&self.users);
        if users.contains_key(name) {
            return Err(Refusal::conflict("The name is taken"));
        }
        if users.len() >= MAX_ROWS {
            return Err(Refusal::too_many());
        }
        users.insert(name.to_owned(), Account::new(password));
        created(json!({ "username": name }))
    }

    fn balance(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let users = lock(&self.users);
        let received: u64 =
            users.get(&user).ok_or_else(Refusal::unauthorized)?.transfers.values().sum();
        ok(json!({ "username": user, "balance": OPENING_BALANCE + received }))
    }

    /// Moves a part of a loan to the user's account. A repeated reference changes nothing.
    fn transfer(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let body = call.json()?;
        let (reference, amount) = (body.text("reference", NAME)?, body.number("amount", AMOUNT)?);
        let mut users = lock(&self.users);
        let transfers = &mut users.get_mut(&user).ok_or_else(Refusal::unauthorized)?.transfers;
        if transfers.len() >= MAX_ROWS {
            return Err(Refusal::too_many());
        }
        let amount = *transfers.entry(reference.to_owned()).or_insert(amount);
        ok(json!({ "username": user, "reference": reference, "amount": amount, "booked": true }))
    }
}
