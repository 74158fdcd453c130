//! The segments of a path, and the words in them that speak of accounts.

use shakedown_model::access::is_password_name;
use shakedown_model::{Access, text};

/// Nouns that mean an account only where a password or the configured sign-up says so.
pub(super) const PEOPLE: &str = "admin administrator client customer employee identity member patient people person player \
    principal profile staff student teacher";
pub(super) const SELF: &str = "me self myself current whoami currentuser myaccount myprofile";
pub(super) const AUTH: &str = "auth authn authentication oauth oauth2 oidc sso jwt";
/// Sub-paths that are the account under another name.
pub(super) const ASPECTS: &str =
    "profile setting account security detail info preference auth user";
pub(super) const REMOVING: &str =
    "delete remove destroy deactivate disable lock ban block suspend close erase purge";
pub(super) const CHANGING: &str = "update edit change modify save set rename activate enable unlock unban unblock promote \
    demote merge anonymize restore";
const CREDENTIALS: &str = "credential role status state email username login permission privilege authority group \
    admin active enabled locked 2fa mfa otp totp factor authenticator";
pub(super) const SESSIONS: &str = "session token apikey jwt";
pub(super) const CREATING: &str = "create add new register signup invite import bulk batch";

pub(super) struct Segment<'a> {
    /// As in the path, with the braces of a variable.
    pub raw: &'a str,
    /// Singular; none for a variable.
    words: Vec<String>,
    pub joined: String,
    pub plural: bool,
}

pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

impl<'a> Segment<'a> {
    fn of(raw: &'a str, words: &[String]) -> Self {
        let singular: Vec<String> =
            words.iter().map(|word| text::singular(word).into_owned()).collect();
        Self {
            raw,
            joined: singular.concat(),
            plural: singular.last() != words.last(),
            words: singular,
        }
    }

    pub fn is_variable(&self) -> bool {
        self.raw.contains('{')
    }

    pub fn is(&self, list: &str) -> bool {
        listed(list, &self.joined)
    }

    pub fn has(&self, list: &str) -> bool {
        self.is(list) || self.words.iter().any(|word| listed(list, word))
    }

    pub fn is_account(&self) -> bool {
        match &self.words[..] {
            [.., last] if last == "user" => true,
            [kind, last] if last == "account" => listed("user service admin", kind),
            _ => self.is("account useraccount"),
        }
    }

    pub fn is_id(&self, access: &Access) -> bool {
        self.is_variable()
            || self.raw.contains('@')
            || (self.raw.contains(|c: char| c.is_ascii_digit()) && !self.has(CREDENTIALS))
            || access.users.iter().any(|user| user.login_name().eq_ignore_ascii_case(self.raw))
    }

    pub fn is_password(&self) -> bool {
        self.words.iter().any(|word| is_password_name(word) && word != "pass")
            && !self.has("policy rule strength")
    }

    pub fn is_logout(&self) -> bool {
        ["logout", "signout", "logoff"].iter().any(|word| self.joined.contains(word))
    }

    pub fn is_login(&self) -> bool {
        self.has("login signin logon authenticate") || self.joined.starts_with("signin")
    }

    pub fn is_sensitive(&self) -> bool {
        self.is_password() || self.has(CREDENTIALS) || self.has(REMOVING) || self.has(CHANGING)
    }
}

pub(super) fn segments(path: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    for raw in path.split('?').next().unwrap_or_default().split(['/', ':']) {
        let version = raw.strip_prefix(['v', 'V']).is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && (rest.len() <= 4 || rest.contains("beta"))
        });
        if raw.is_empty() || version || listed("api rest {version} {apiVersion}", raw) {
            continue;
        }
        let name = [".json", ".xml", ".php", ".{format}"]
            .iter()
            .find_map(|end| raw.strip_suffix(end))
            .unwrap_or(raw);
        let words = if name.contains('{') { Vec::new() } else { text::words(name) };
        // `deleteUser` and `users.update` read like `/user/delete` and `/users/update`.
        let is_verb =
            |word: &str| [REMOVING, CHANGING, CREATING].iter().any(|list| listed(list, word));
        let noun = words.iter().position(|word| listed("user users account accounts", word));
        match noun {
            Some(noun) if words.iter().any(|word| is_verb(word)) && noun <= 1 => {
                let mut rest = words;
                segments.push(Segment::of(name, &[rest.remove(noun)]));
                segments.push(Segment::of(name, &rest));
            }
            _ => segments.push(Segment::of(name, &words)),
        }
    }
    segments
}
