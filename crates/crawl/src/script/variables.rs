//! A script's variables, and the references to passwords that look like them.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use shakedown_model::text::{clip, inert};
use shakedown_model::{User, pointer};
use shakedown_traffic::side::PASSWORD_OF;

/// For a user who is not configured, as when the script signs one up.
const MADE_UP_PASSWORD: &str = "Sample-Passw0rd-made-up!";

pub(super) struct Variables {
    users: Vec<User>,
    values: HashMap<String, Value>,
    strangers: BTreeSet<String>,
}

impl Variables {
    pub fn new(users: Vec<User>) -> Self {
        Self { users, values: HashMap::new(), strangers: BTreeSet::new() }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.values.insert(name.to_owned(), value);
    }

    /// A name may go on into the value, as in `order.id`.
    pub fn get(&mut self, name: &str) -> Option<Value> {
        if let Some(login) = name.strip_prefix(PASSWORD_OF) {
            let user = self.users.iter().find(|own| own.login_name() == login || own.name == login);
            let password = user.and_then(|user| user.password.as_ref());
            // A number marks one of a user's wrong passwords.
            if password.is_none() && !login.ends_with(')') {
                self.strangers.insert(inert(&clip(login, 80)).into_owned());
            }
            return Some(password.map_or(MADE_UP_PASSWORD, |own| own.expose()).into());
        }
        if let Some(value) = self.values.get(name) {
            return Some(value.clone());
        }
        let (root, path) = name.split_once('.')?;
        self.values.get(root)?.pointer(&format!("/{}", path.replace('.', "/"))).cloned()
    }

    /// The user whose password a text is. Several may share one, so `named` is the last name typed.
    pub fn owner_of(&self, text: &str, named: Option<&str>) -> Option<&str> {
        let has_it = |user: &&User| user.password.as_ref().is_some_and(|own| own.expose() == text);
        let owners = || self.users.iter().filter(has_it);
        let owner = owners().find(|user| Some(user.login_name()) == named).or(owners().next());
        owner.map(|user| user.name.as_str())
    }

    pub fn is_login_name(&self, text: &str) -> bool {
        self.users.iter().any(|user| user.login_name() == text)
    }

    /// A text with its variables filled in. One that is not set stays as it is written.
    pub fn text(&mut self, written: &str) -> String {
        self.fill(written, |name, value, _| {
            value.map_or_else(|| format!("${{{name}}}"), |value| pointer::plain(&value))
        })
    }

    /// A script with its variables as values, or as text where they stand between quotes.
    pub fn script(&mut self, written: &str) -> String {
        self.fill(written, |name, value, before| {
            let is_quoted =
                ['"', '\'', '`'].iter().any(|own| before.matches(*own).count() % 2 == 1);
            match value {
                Some(value) if is_quoted => escaped(&pointer::plain(&value)),
                Some(value) => format!("({value})"),
                // It may belong to a template of the script's own.
                None if is_quoted => format!("${{{name}}}"),
                None => "undefined".to_owned(),
            }
        })
    }

    fn fill(
        &mut self,
        written: &str,
        show: impl Fn(&str, Option<Value>, &str) -> String,
    ) -> String {
        let (mut filled, mut rest) = (String::new(), written);
        while let Some((before, after)) = rest.split_once("${")
            && let Some((name, after)) = after.split_once('}')
        {
            let so_far = &written[..written.len() - rest.len() + before.len()];
            filled.extend([before, &show(name, self.get(name), so_far)]);
            rest = after;
        }
        filled + rest
    }

    /// What to add to a failure that a missing user may have caused.
    pub fn advice(&self) -> String {
        let advise = |name| format!(" It types a password for {name}, who is not under [[users]].");
        self.strangers.first().map(advise).unwrap_or_default()
    }
}

/// Text that cannot end the string of a script that it stands in.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\0'..' ' | '"' | '\'' | '`' | '\\' | '$' => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_from_a_page_stays_data_in_a_script() {
        let mut variables = Variables::new(Vec::new());
        variables.set("row", json!({"id": 7, "name": "a'); b('"}));
        assert_eq!(variables.text("/rows/${row.id}/${other}${"), "/rows/7/${other}${");
        assert_eq!(
            variables.script("f(${row.name}, 'x${row.name}', ${other})"),
            r#"f(("a'); b('"), 'xa\x27); b(\x27', undefined)"#
        );
    }
}
