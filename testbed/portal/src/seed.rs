//! The data that the portal starts with.

use crate::call::{EPOCH, digest};
use crate::store::{Audience, Document, Expense, Note, Project, Store, Table, User};

/// Name, password, and whether the user is an admin.
pub const USERS: &[(&str, &str, bool)] = &[
    ("alice", "Tulip-Harbor-7391", false),
    ("bob", "Copper-Meadow-4628", false),
    ("root", "Granite-Falcon-9054", true),
];

const ALICE: u64 = 1;
const BOB: u64 = 2;
const ROOT: u64 = 3;

pub(crate) fn store() -> Store {
    Store {
        users: Table::seeded((1..).zip(USERS).map(|(id, (name, password, admin))| User {
            admin: *admin,
            ..user(id, name, password, &format!("{name}@harbour.invalid"))
        })),
        documents: Table::seeded(documents()),
        projects: Table::seeded([
            project(ALICE, "Lighthouse", "Replace the night shift's paper rota", &[]),
            project(BOB, "Driftwood", "Find a cheaper supplier of rope", &[]),
            project(ALICE, "Summer party", "Feed ninety people on the pier", &[BOB, ROOT]),
            project(ROOT, "Undertow", "Merge the two warehouses by spring", &[]),
        ]),
        notes: Table::seeded(
            [
                (1, "Marta objects to the Sunday shifts"),
                (2, "The second quote came in a fifth lower"),
                (3, "The brass band wants a deposit"),
                (4, "The lease on the north shed ends in March"),
            ]
            .map(|(project, text)| Note { project, text: text.into() }),
        ),
        expenses: Table::seeded(
            [(ALICE, "Train to the trade fair"), (BOB, "New safety boots"), (ROOT, "Board dinner")]
                .map(|(owner, purpose)| Expense {
                    owner,
                    purpose: purpose.into(),
                    confirmed: true,
                    code: digest(purpose),
                    payouts: 1,
                }),
        ),
        news: Table::seeded((1..=42).map(|week| format!("Week {week}: all berths were in use"))),
        ..Store::default()
    }
}

pub(crate) fn user(id: u64, name: &str, password: &str, email: &str) -> User {
    User {
        id,
        name: name.into(),
        password: password.into(),
        password_set: EPOCH,
        email: email.into(),
        phone: format!("555-01{:02}", id % 100),
        bank_account: format!("HB{}", digest(name)[..14].to_uppercase()),
        admin: false,
    }
}

fn documents() -> [Document; 5] {
    [
        (
            ALICE,
            "Appraisal draft",
            "I would like to lead the customs desk next year",
            Audience::Owner,
        ),
        (BOB, "Letter to the doctor", "My knee has been worse since October", Audience::Owner),
        (ROOT, "Succession plan", "Two directors retire within eighteen months", Audience::Owner),
        (ALICE, "Style guide", "Write dates with the month spelled out", Audience::Members),
        (ROOT, "Visitor rules", "Wear a helmet beyond the yellow line", Audience::Everyone),
    ]
    .map(|(owner, title, text, audience)| Document {
        owner,
        title: title.into(),
        text: text.into(),
        audience,
        attachment: None,
    })
}

fn project(owner: u64, name: &str, goal: &str, team: &[u64]) -> Project {
    Project { owner, name: name.into(), goal: goal.into(), team: team.into() }
}
