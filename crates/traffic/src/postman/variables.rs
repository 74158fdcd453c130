//! `{{variables}}`, in Postman's order of precedence.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

use super::{dynamic, pairs};
use crate::message::BODY_LIMIT;

/// These bound variables that name themselves or each other.
const DEEPEST: usize = 20;
const MOST_LOOKUPS: usize = 10_000;
/// The most that all values set by scripts may take.
const ASSIGNED_LIMIT: usize = 16 << 20;
const MOST_UNRESOLVED: usize = 100;

pub(super) const STAND_IN: &str = "postman-value-";

type Scope = HashMap<String, String>;

/// An environment or globals file.
pub(crate) struct Environment {
    is_globals: bool,
    values: Scope,
}

impl Environment {
    pub fn new(document: &Value) -> Self {
        Self {
            is_globals: document["_postman_variable_scope"] == "globals",
            values: pairs(&document["values"]).collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Variables {
    assigned: Scope,
    assigned_bytes: usize,
    environment: Scope,
    /// The collection's, then those of each open folder.
    nested: Vec<Scope>,
    globals: Scope,
    /// Makes each stand-in and each dynamic value differ from the last.
    serial: u64,
    /// The bytes that filling has given since the request began.
    spent: usize,
    pub unresolved: IndexSet<String>,
}

pub(super) fn is_stand_in(text: &str) -> bool {
    text.starts_with(STAND_IN)
}

/// The text before the first `{{name}}`, the name, and the text after it. Of `{{a{{b}}}}` it finds `b`.
pub(super) fn first_variable(text: &str) -> Option<(&str, &str, &str)> {
    let mut from = 0;
    loop {
        let open = from + text[from..].find("{{")?;
        let inner = &text[open + 2..];
        let (name, rest) = inner.split_at(inner.find(['{', '}'])?);
        match rest.strip_prefix("}}") {
            Some(after) if !name.is_empty() => return Some((&text[..open], name, after)),
            _ => from = open + 1,
        }
    }
}

impl Variables {
    pub fn new(environments: Vec<Environment>) -> Self {
        let mut variables = Self::default();
        for Environment { is_globals, values } in environments {
            if is_globals { &mut variables.globals } else { &mut variables.environment }
                .extend(values);
        }
        variables
    }

    pub fn enter(&mut self, list: &Value) {
        self.nested.push(pairs(list).collect());
    }

    pub fn leave(&mut self) {
        self.nested.pop();
    }

    /// False if there is no room for the value.
    pub fn set(&mut self, name: &str, value: String) -> bool {
        let total =
            self.assigned_bytes - self.assigned.get(name).map_or(0, String::len) + value.len();
        if total <= ASSIGNED_LIMIT {
            self.assigned_bytes = total;
            self.assigned.insert(name.to_owned(), value);
        }
        total <= ASSIGNED_LIMIT
    }

    /// A text that needs no escaping anywhere, and that is not part of any other stand-in.
    pub fn stand_in(&mut self, name: &str) -> String {
        self.serial += 1;
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        format!("{STAND_IN}{}-{name}", self.serial)
    }

    /// An empty value, which is how shared files leave out secrets, gives way to any other.
    pub fn get(&self, name: &str) -> Option<&str> {
        let scopes = [&self.assigned, &self.environment]
            .into_iter()
            .chain(self.nested.iter().rev())
            .chain([&self.globals]);
        scopes
            .filter_map(|scope| scope.get(name))
            .map(String::as_str)
            .min_by_key(|value| value.is_empty())
    }

    pub fn miss(&mut self, name: &str) {
        if self.unresolved.len() < MOST_UNRESOLVED {
            self.unresolved.insert(name.to_owned());
        }
    }

    pub fn start_request(&mut self) {
        self.spent = 0;
    }

    /// Whether the request has grown too large, so that [`Self::fill`] now gives nothing.
    pub fn overflowed(&self) -> bool {
        self.spent > BODY_LIMIT
    }

    /// The text with its variables replaced. One without a value stays as it is written.
    pub fn fill(&mut self, text: &str) -> String {
        if self.overflowed() {
            return String::new();
        }
        let mut text = text.to_owned();
        let mut lookups = 0;
        for _ in 0..DEEPEST {
            let filled = self.fill_once(&text, &mut lookups);
            if filled == text {
                break;
            }
            text = filled;
        }
        self.spent += text.len();
        let mut rest = text.as_str();
        while let Some((_, name, after)) = first_variable(rest) {
            self.miss(name);
            rest = after;
        }
        text
    }

    fn fill_once(&mut self, mut rest: &str, lookups: &mut usize) -> String {
        let mut filled = String::new();
        while *lookups < MOST_LOOKUPS
            && filled.len() + rest.len() <= BODY_LIMIT
            && let Some((before, name, after)) = first_variable(rest)
        {
            *lookups += 1;
            let value = self.get(name).map(str::to_owned).or_else(|| {
                let name = name.strip_prefix('$')?;
                self.serial += 1;
                Some(dynamic::value(name, self.serial))
            });
            filled.push_str(before);
            filled.push_str(&value.unwrap_or_else(|| format!("{{{{{name}}}}}")));
            rest = after;
        }
        filled + rest
    }

    /// Like [`Self::fill`], but a stand-in or an unresolved variable outside a string is put in quotes,
    /// so that `{"id": {{id}}}` stays JSON. The comments that Postman allows are dropped.
    pub fn fill_json(&mut self, text: &str) -> String {
        let filled = self.fill(text);
        let mut json = String::with_capacity(filled.len());
        for token in super::script::tokens(&filled) {
            match token {
                _ if token.starts_with("//") || token.starts_with("/*") => {}
                _ if is_stand_in(token) || token.starts_with("{{") => {
                    json.push_str(&Value::from(token).to_string())
                }
                _ => json.push_str(token),
            }
        }
        if serde_json::from_str::<Value>(&json).is_ok() { json } else { filled }
    }
}
