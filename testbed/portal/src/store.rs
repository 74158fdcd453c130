//! The portal's data.

use std::collections::BTreeMap;

use crate::call::Shelf;
use crate::input::Upload;

/// The most rows that a table holds.
const CAPACITY: usize = 2000;
/// Seed data has ids up to this one, and is never pushed out.
const LAST_SEED_ID: u64 = 99;

#[derive(Default)]
pub struct Store {
    pub users: Table<User>,
    pub documents: Table<Document>,
    pub projects: Table<Project>,
    pub notes: Table<Note>,
    pub expenses: Table<Expense>,
    pub news: Table<String>,
    pub shelf: Shelf,
}

#[derive(Clone, Default)]
pub struct User {
    pub id: u64,
    pub name: String,
    pub password: String,
    pub password_set: i64,
    pub email: String,
    pub phone: String,
    pub bank_account: String,
    pub admin: bool,
}

#[derive(Clone, Default)]
pub struct Document {
    pub owner: u64,
    pub title: String,
    pub text: String,
    pub audience: Audience,
    pub attachment: Option<Upload>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Owner,
    Members,
    Everyone,
}

#[derive(Clone)]
pub struct Project {
    pub owner: u64,
    pub name: String,
    pub goal: String,
    /// Those who work on it as the owner does.
    pub team: Vec<u64>,
}

#[derive(Clone)]
pub struct Note {
    pub project: u64,
    pub text: String,
}

#[derive(Clone)]
pub struct Expense {
    pub owner: u64,
    pub purpose: String,
    pub confirmed: bool,
    /// Good for one payout.
    pub code: String,
    pub payouts: u32,
}

impl Store {
    pub fn user_named(&self, name: &str) -> Option<User> {
        self.users.rows().map(|(_, user)| user).find(|user| user.name == name).cloned()
    }
}

impl Document {
    /// What a user's lists hold. An admin may open more than that.
    pub fn is_listed_for(&self, user: &User) -> bool {
        self.owner == user.id || self.audience != Audience::Owner
    }

    pub fn opens_to(&self, user: &User) -> bool {
        user.admin || self.is_listed_for(user)
    }

    pub fn yields_to(&self, user: &User) -> bool {
        user.admin || self.owner == user.id
    }
}

impl Project {
    pub fn has_member(&self, user: &User) -> bool {
        self.owner == user.id || self.team.contains(&user.id)
    }

    pub fn opens_to(&self, user: &User) -> bool {
        user.admin || self.has_member(user)
    }
}

pub struct Table<T> {
    rows: BTreeMap<u64, T>,
    last: u64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), last: 0 }
    }
}

impl<T> Table<T> {
    pub fn seeded(rows: impl IntoIterator<Item = T>) -> Self {
        Self { rows: (1..).zip(rows).collect(), last: LAST_SEED_ID }
    }

    pub fn add(&mut self, row: T) -> u64 {
        self.last += 1;
        self.put(self.last, row);
        self.last
    }

    pub fn put(&mut self, id: u64, row: T) {
        self.rows.insert(id, row);
        let oldest = self.rows.range(LAST_SEED_ID + 1..).next().map(|(id, _)| *id);
        if let Some(oldest) = oldest.filter(|_| self.rows.len() > CAPACITY) {
            self.rows.remove(&oldest);
        }
    }

    pub fn get(&self, id: u64) -> Option<&T> {
        self.rows.get(&id)
    }

    pub fn change(&mut self, id: u64, change: impl FnOnce(&mut T)) {
        self.rows.get_mut(&id).map(change);
    }

    pub fn remove(&mut self, id: u64) {
        self.rows.remove(&id);
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (u64, &T)> {
        self.rows.iter().map(|(id, row)| (*id, row))
    }
}
