//! The names and ids by which the app knows the configured users, and those of accounts that the run made.

use indexmap::IndexSet;
use serde_json::{Map, Value};
use shakedown_model::{Access, Extract, Response, pointer, text};

use super::segment::listed;

const MOST_CREATED: usize = 8192;
const MOST_LEARNT: usize = 1024;
/// Seeded users get the first numbers. Until every user's id is known, any of these may be one.
const FIRST_IDS: std::ops::RangeInclusive<f64> = 1.0..=100.0;

#[derive(Default)]
pub(super) struct Identities {
    /// Each user's login name in lower case, and whether an id of theirs is known.
    users: Vec<(String, bool)>,
    names: IndexSet<String>,
    ids: IndexSet<String>,
    created: IndexSet<String>,
}

/// A value as lenient servers compare it.
pub(super) fn canonical(value: &str) -> String {
    let value = value.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    match value.parse::<f64>() {
        Ok(number) if number.abs() < 1e15 => number.to_string(),
        _ => value.to_lowercase(),
    }
}

/// Whether a field of this name holds the id of the account that the request or object is about.
pub(super) fn is_id_name(name: &str) -> bool {
    let joined = text::words(name).concat();
    listed(
        "id uid uuid guid pk sub userid useruuid accountid",
        joined.strip_suffix('s').unwrap_or(&joined),
    )
}

pub(super) fn is_name_field(name: &str) -> bool {
    listed(
        "name username login email mail handle user preferredusername",
        &text::words(name).concat(),
    )
}

/// The object that an answer is about, and those inside wrappers such as `data`.
fn subjects(json: &Value) -> Vec<&Map<String, Value>> {
    let (mut found, mut open) = (Vec::new(), vec![json]);
    while let Some(value) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items.iter().take(100)),
            Value::Object(members) => {
                found.push(members);
                let wraps = |key: &str| {
                    listed(
                        "data user account result item record profile attribute",
                        &text::singular(key),
                    )
                };
                open.extend(members.iter().filter(|(key, _)| wraps(key)).map(|(_, inner)| inner));
            }
            _ => {}
        }
    }
    found
}

fn scalars<'a>(
    members: &'a Map<String, Value>,
    named: fn(&str) -> bool,
) -> impl Iterator<Item = String> + 'a {
    let values = members
        .iter()
        .filter(move |(key, value)| (value.is_string() || value.is_number()) && named(key));
    values.map(|(_, value)| canonical(&pointer::plain(value))).filter(|value| !value.is_empty())
}

impl Identities {
    pub fn new(access: &Access) -> Self {
        let users: Vec<_> =
            access.users.iter().map(|user| (canonical(user.login_name()), false)).collect();
        Self {
            names: users.iter().map(|(name, _)| name.clone()).collect(),
            users,
            ..Self::default()
        }
    }

    pub fn knows_all(&self) -> bool {
        self.users.iter().all(|(_, known)| *known)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.iter()
    }

    /// Also in the form `account:alice`.
    pub fn is_name(&self, value: &str) -> bool {
        let value = canonical(value);
        self.names.contains(&value)
            || value.split_once(':').is_some_and(|(_, name)| self.names.contains(name))
    }

    pub fn is_user(&self, value: &str) -> bool {
        self.is_name(value) || self.ids.contains(&canonical(value))
    }

    pub fn may_be_user(&self, id: &str) -> bool {
        !self.knows_all()
            && !self.is_created(id)
            && id.trim().parse().is_ok_and(|number| FIRST_IDS.contains(&number))
    }

    pub fn is_created(&self, id: &str) -> bool {
        self.created.contains(&canonical(id))
    }

    /// Learns from JSON that is about the user of this login name.
    pub fn learn_own(&mut self, login_name: &str, json: &Value) {
        subjects(json).into_iter().for_each(|members| self.learn(&canonical(login_name), members));
    }

    /// Learns from each object in the JSON that holds a user's login name.
    pub fn learn_any(&mut self, json: &Value) {
        for members in subjects(json) {
            let mut values = scalars(members, |key| is_name_field(key) || is_id_name(key));
            if let Some(name) =
                values.find(|value| self.users.iter().any(|(name, _)| name == value))
                && !scalars(members, is_id_name).any(|id| self.created.contains(&id))
            {
                self.learn(&name, members);
            }
        }
    }

    fn learn(&mut self, name: &str, members: &Map<String, Value>) {
        if self.names.len() + self.ids.len() >= MOST_LEARNT {
            return;
        }
        self.names.extend(scalars(members, |key| key != "name" && is_name_field(key)));
        for id in scalars(members, is_id_name) {
            // A token's subject is often just the name, which leaves a numeric id unknown.
            let is_new = !self.names.contains(&id);
            self.users
                .iter_mut()
                .filter(|(own, _)| own == name)
                .for_each(|(_, known)| *known |= is_new);
            self.ids.insert(id);
        }
    }

    /// Remembers an account that the run has made, by the names that it sent and the ids in the answer.
    pub fn created(&mut self, sent: impl Iterator<Item = String>, response: &Response) {
        self.created.extend(sent.map(|name| canonical(&name)));
        self.created.extend(
            response.extract(&Extract::LocationId).map(|id| canonical(&pointer::plain(&id))),
        );
        for members in response.json().map(subjects).unwrap_or_default() {
            self.created.extend(scalars(members, is_id_name));
        }
        if self.created.len() > MOST_CREATED {
            self.created.drain(..self.created.len() - MOST_CREATED / 2);
        }
    }

    /// After a reset, the app hands out the same ids again.
    pub fn forget_created(&mut self) {
        self.created.clear();
    }
}
