//! The data of `loans`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::service::USERS;
use crate::web::MAX_ROWS;
use crate::web::reply::Refusal;

/// Ids are long enough not to be taken for any other number in a recording.
const FIRST_ID: u64 = 410_001;
const SEEDS: [(&str, &str, &str, u64); 2] = [
    ("alice", "Cargo bicycle", "Paid monthly by the Quillfeather bindery", 3_200),
    ("bob", "Dental implant", "Still owes the Marrowgate clinic", 4_700),
];

pub struct Store {
    pub applications: BTreeMap<u64, Application>,
    /// URLs by user.
    pub webhooks: BTreeMap<String, String>,
    next_id: u64,
}

#[derive(Clone, Default)]
pub struct Application {
    pub id: u64,
    pub owner: String,
    pub purpose: String,
    pub notes: String,
    pub amount: u64,
    pub stage: Stage,
    pub confirmation_token: Option<String>,
    pub one_time_code: Option<String>,
    /// Amounts by the payout's id.
    pub payouts: BTreeMap<u64, u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Pending,
    Declined,
    Approved,
    Accepted,
}

/// `loans` keeps its own list of officers, so that no answer of an upstream can promote anyone.
pub fn is_officer(user: &str) -> bool {
    USERS.iter().any(|&(name, _, officer)| officer && name == user)
}

impl Store {
    pub fn seeded() -> Self {
        let mut store =
            Self { applications: BTreeMap::new(), webhooks: BTreeMap::new(), next_id: FIRST_ID };
        for (owner, purpose, notes, amount) in SEEDS {
            store.add(owner, purpose, notes, amount);
        }
        store
    }

    pub fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// A full table loses its oldest row that is not seed data.
    pub fn add(&mut self, owner: &str, purpose: &str, notes: &str, amount: u64) -> &Application {
        if self.applications.len() >= MAX_ROWS
            && let Some(&oldest) = self.applications.keys().nth(SEEDS.len())
        {
            self.applications.remove(&oldest);
        }
        let id = self.new_id();
        let [owner, purpose, notes] = [owner, purpose, notes].map(str::to_owned);
        let application =
            Application { id, owner, purpose, notes, amount, ..Application::default() };
        self.applications.entry(id).or_insert(application)
    }

    /// Checks nobody's rights.
    pub fn any(&mut self, id: &str) -> Result<&mut Application, Refusal> {
        id.parse().ok().and_then(|id| self.applications.get_mut(&id)).ok_or_else(Refusal::not_found)
    }

    /// For the owner and for officers.
    pub fn readable(&mut self, id: &str, user: &str) -> Result<&mut Application, Refusal> {
        if is_officer(user) { self.any(id) } else { self.owned(id, user) }
    }

    pub fn owned(&mut self, id: &str, user: &str) -> Result<&mut Application, Refusal> {
        let application = self.any(id)?;
        if application.owner == user { Ok(application) } else { Err(Refusal::forbidden()) }
    }

    pub fn of(&self, user: &str) -> impl Iterator<Item = &Application> {
        self.applications.values().filter(move |application| application.owner == user)
    }
}

impl Application {
    pub fn status(&self) -> &'static str {
        match self.stage {
            Stage::Pending => "pending",
            Stage::Declined => "declined",
            Stage::Approved => "approved",
            Stage::Accepted => "accepted",
        }
    }

    pub fn require(&self, stage: Stage) -> Result<(), Refusal> {
        if self.stage == stage {
            return Ok(());
        }
        Err(Refusal::conflict(&format!("The application is {}", self.status())))
    }

    pub fn paid_out(&self) -> u64 {
        self.payouts.values().sum()
    }

    pub fn view(&self) -> Value {
        json!({
            "id": self.id,
            "owner": self.owner,
            "purpose": self.purpose,
            "notes": self.notes,
            "amount": self.amount,
            "approved": matches!(self.stage, Stage::Approved | Stage::Accepted),
            "status": self.status(),
            "paid_out": self.paid_out(),
        })
    }
}
