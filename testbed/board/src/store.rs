//! The app's data, and its seed.

use std::collections::BTreeMap;

use crate::truth::{PRIVATE, USERS};

/// Of each kind. Beyond it the oldest row that is not seed data goes.
const MOST_ROWS: usize = 500;
/// The seed's ids lie below it.
const FIRST_NEW_ID: u64 = 1000;

#[derive(Clone)]
pub struct User {
    pub name: String,
    pub password: String,
    pub admin: bool,
    pub theme: String,
    pub digest: bool,
}

impl User {
    pub fn new(name: &str, password: &str, admin: bool) -> Self {
        Self {
            name: name.into(),
            password: password.into(),
            admin,
            theme: "light".into(),
            digest: false,
        }
    }
}

pub struct Board {
    pub owner: u64,
    pub title: String,
}

pub struct Card {
    pub board: u64,
    pub title: String,
    pub points: u64,
    pub done: bool,
}

pub struct Table<Row> {
    pub rows: BTreeMap<u64, Row>,
    next: u64,
}

impl<Row> Table<Row> {
    fn seeded(rows: impl IntoIterator<Item = Row>) -> Self {
        Self { rows: (11..).zip(rows).collect(), next: FIRST_NEW_ID }
    }

    pub fn add(&mut self, row: Row) -> u64 {
        let oldest = self.rows.range(FIRST_NEW_ID..).next().map(|(id, _)| *id);
        if let Some(oldest) = oldest.filter(|_| self.rows.len() >= MOST_ROWS) {
            self.rows.remove(&oldest);
        }
        self.next += 1;
        self.rows.insert(self.next, row);
        self.next
    }
}

pub struct Store {
    pub users: Table<User>,
    pub boards: Table<Board>,
    pub cards: Table<Card>,
    pub news: Table<String>,
    /// Each token, and its user. They outlast a reset.
    pub sessions: Table<(String, u64)>,
}

impl Store {
    pub fn new() -> Self {
        let users = Table::seeded(
            USERS.iter().map(|(name, password, admin)| User::new(name, password, *admin)),
        );
        let boards =
            Table::seeded(users.rows.keys().zip(PRIVATE).flat_map(|(owner, (_, word))| {
                ["launch", "budget"]
                    .map(|topic| Board { owner: *owner, title: format!("{word} {topic}") })
            }));
        let cards = Table::seeded(boards.rows.iter().flat_map(|(id, board)| {
            [("Draft", 3), ("Review", 5)].map(|(verb, points)| Card {
                board: *id,
                title: format!("{verb} the {}", board.title),
                points,
                done: false,
            })
        }));
        let news = Table::seeded(["Cards now have a history.".to_owned()]);
        Self { users, boards, cards, news, sessions: Table::seeded([]) }
    }

    pub fn reset(&mut self) {
        let mut sessions = std::mem::replace(self, Self::new()).sessions;
        sessions.rows.retain(|_, (_, user)| *user < FIRST_NEW_ID);
        self.sessions = sessions;
    }

    pub fn owns(&self, user: u64, board: u64) -> bool {
        self.boards.rows.get(&board).is_some_and(|board| board.owner == user)
    }
}
