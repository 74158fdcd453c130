//! The words of paths, names and buttons, by which the crawl guesses what they are for.

use shakedown_model::text::{singular, words};

/// Starts every name that the crawl makes up, so that it knows its own objects on any page.
pub(crate) const MARK: &str = "shk";
pub(crate) const MARK_LETTERS: usize = 7;

pub(crate) const LOGIN: &str = "login signin logon authenticate";
pub(crate) const LOGOUT: &str = "logout signout logoff";

/// Singular and in lower case. Neighbours count joined too, so that "Sign out" has `signout`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words(Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut own = Self::default();
        own.add(text);
        own
    }

    pub fn add(&mut self, text: &str) {
        let plain = |word: &String| singular(word.trim_end_matches(char::is_numeric)).into_owned();
        let found: Vec<String> = words(text).iter().map(plain).collect();
        self.0.extend(found.windows(2).map(<[String]>::concat));
        self.0.extend(found);
    }

    /// Adds a command such as "Delete this order", but no headline, whose words say nothing of a link's effect.
    pub fn add_brief(&mut self, text: &str) {
        if words(text).len() <= 4 {
            self.add(text);
        }
    }

    /// Whether any word of a list, which spaces separate, is among them.
    pub fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| listed(list, word))
    }
}

pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub(crate) fn is_made_up(text: &str) -> bool {
    text.split(MARK)
        .skip(1)
        .any(|rest| rest.bytes().take_while(u8::is_ascii_lowercase).count() == MARK_LETTERS)
}

/// Whether a field or parameter holds a value that is only good for one session or one page.
pub(crate) fn is_token(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [
        "token",
        "csrf",
        "xsrf",
        "nonce",
        "sesskey",
        "sessid",
        "sessionid",
        "viewstate",
        "eventvalidation",
        "form_key",
    ]
    .iter()
    .any(|part| name.contains(part))
}

/// A value that chooses what a script does, as in `?action=edit`, as opposed to data.
pub(crate) fn is_keyword(value: &str) -> bool {
    (1..=32).contains(&value.len())
        && value.chars().all(|c| c.is_ascii_alphabetic() || "_-./".contains(c))
        && !is_made_up(value)
}
