//! `loans`: the front service. Each handler makes its own access checks, so that each flaw stays in one operation.

mod applications;
mod documents;
mod lending;
mod office;
mod pages;
mod pricing;
mod search;
mod store;
mod users;
mod webhook;

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Semaphore;

use crate::flaws::Flaws;
use crate::web::call::Call;
use crate::web::client::Peer;
use crate::web::lock;
use crate::web::reply::{Outcome, Refusal};
use crate::web::server::App;
use crate::web::throttle::Throttle;
use crate::web::tokens::Tokens;
use store::Store;

pub struct Loans {
    flaws: Flaws,
    tokens: Tokens,
    throttle: Throttle,
    store: Mutex<Store>,
    pricing_pool: Semaphore,
    accounts: Peer,
    credit: Peer,
}

impl Loans {
    pub fn new(flaws: Flaws, accounts: Peer, credit: Peer) -> Self {
        Self {
            flaws,
            tokens: Tokens::new("practice key of loans: 29be74f0a6c15d83", 3600),
            throttle: Throttle::default(),
            store: Mutex::new(Store::seeded()),
            pricing_pool: Semaphore::new(pricing::POOL_SIZE),
            accounts,
            credit,
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }
}

impl App for Loans {
    async fn route(&self, call: &Call, path: &[&str]) -> Outcome {
        let (get, post) = (|| call.allow("GET"), || call.allow("POST"));
        match *path {
            ["login"] => self.log_in(post()?).await,
            ["logout"] => self.tokens.log_out(post()?),
            ["signup"] => self.sign_up(post()?).await,
            ["me"] => self.me(get()?),
            ["balance"] => self.balance(get()?).await,
            ["applications"] if call.method() == "POST" => self.apply(call),
            ["applications"] => self.list(get()?),
            ["applications", id] if call.method() == "PATCH" => self.change(call, id),
            ["applications", id] => self.read(get()?, id),
            ["applications", id, "schedule"] => self.schedule(get()?, id),
            ["applications", id, "statement"] => self.statement(get()?, id),
            ["applications", id, "score"] => self.score(get()?, id).await,
            ["applications", id, "approval"] => self.approve(post()?, id).await,
            ["applications", id, "offer"] => self.offer(post()?, id),
            ["applications", id, "acceptance"] => self.accept(post()?, id),
            ["applications", id, "payout-codes"] => self.issue_code(post()?, id),
            ["applications", id, "payouts"] => self.pay_out(post()?, id).await,
            ["payouts"] => self.payouts(get()?),
            ["search"] => self.search(get()?),
            ["documents"] => self.documents(get()?),
            ["download"] => self.download(get()?),
            ["notices", id] => self.notice(get()?, id),
            ["webhook"] if call.method() == "PUT" => self.set_webhook(call).await,
            ["webhook"] => self.webhook(get()?),
            ["queue"] => self.queue(get()?),
            ["customers"] => self.customers(call),
            ["quote"] => self.quote(get()?).await,
            ["rates"] => self.rates(get()?),
            ["help"] => pages::help(get()?),
            _ => Err(Refusal::not_found()),
        }
    }

    fn reset(&self) {
        *self.store() = Store::seeded();
        self.throttle.clear();
    }
}
