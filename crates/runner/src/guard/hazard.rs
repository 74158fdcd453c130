//! What an operation could do to an account, judged by its method, path and field names alone.

use shakedown_model::access::{Endpoint, LoginKind, is_password_name};
use shakedown_model::request::is_safe_method;
use shakedown_model::{Access, Login, text};

use super::identity::is_name_field;
use super::segment::{
    ASPECTS, AUTH, CHANGING, CREATING, PEOPLE, REMOVING, SELF, SESSIONS, Segment, listed, segments,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    None,
    /// Creates an account. Fine for anyone, unless a value names a configured user.
    SignUp,
    /// Never sent with a configured user's name: wrong passwords lock accounts.
    Login,
    /// A logout, or a token's refresh or revocation. Only in a session that the scenario has to itself.
    OwnSession,
    /// Acts on the caller or sets a password; some apps ignore the name in the path and change the caller's.
    /// Only anonymously or as a scenario's account, and an account that it names is a [`Self::NamedAccount`].
    OwnAccount,
    /// Writes to the account that it names. Only for one that this run made.
    NamedAccount,
    /// Replaces or deletes the whole collection of accounts. Never sent.
    AllAccounts,
}

/// Classifies an operation. `field_names` are those of its body and query, at any depth.
pub fn hazard(
    method: &str,
    path_template: &str,
    field_names: &[String],
    access: &Access,
) -> Hazard {
    classify(method, path_template, &|test| field_names.iter().any(|name| test(name)), access).0
}

/// Whether any field's name passes a test. Most paths are settled without asking.
pub(super) type Fields<'a> = &'a dyn Fn(fn(&str) -> bool) -> bool;

/// Whether a configured path, which may include the base path or be a whole URL, is this one.
pub(super) fn same_path(configured: &str, path: &str) -> bool {
    let bare = |path| str::split(path, '?').next().unwrap_or_default().trim_matches('/');
    let (configured, path) = (bare(configured), bare(path));
    !path.is_empty()
        && configured.strip_suffix(path).is_some_and(|base| base.is_empty() || base.ends_with('/'))
}

pub(super) fn logins(access: &Access) -> impl Iterator<Item = &Login> {
    access.login.iter().chain(access.users.iter().flat_map(|user| &user.login))
}

fn configured(method: &str, path: &str, access: &Access) -> Option<Hazard> {
    let is = |endpoint: &Option<Endpoint>| {
        endpoint.as_ref().is_some_and(|own| own.method == method && same_path(&own.path, path))
    };
    logins(access).find_map(|login| {
        let exchanges = matches!(login.kind, LoginKind::Json | LoginKind::Form | LoginKind::Oauth2);
        let hazards = [
            (exchanges && login.method == method && same_path(&login.path, path), Hazard::Login),
            (is(&login.logout), Hazard::OwnSession),
            (is(&login.signup), Hazard::SignUp),
        ];
        hazards.into_iter().find_map(|(applies, hazard)| applies.then_some(hazard))
    })
}

/// The hazard, and the segment of the path that names an account.
pub(super) fn classify<'a>(
    method: &str,
    path: &'a str,
    fields: Fields<'_>,
    access: &Access,
) -> (Hazard, Option<&'a str>) {
    if access.users.is_empty() {
        return (Hazard::None, None);
    }
    if let Some(hazard) = configured(method, path, access) {
        return (hazard, None);
    }
    let segments = segments(path);
    let Some(last) = segments.last() else { return (Hazard::None, None) };
    let operation = Operation { method, segments: &segments, last, fields, access };
    if is_safe_method(method) && !segments.iter().rev().take(2).any(|segment| segment.is(REMOVING))
    {
        let session = operation.on_session().filter(|_| !matches!(method, "OPTIONS" | "TRACE"));
        // Some forms change a password by GET.
        let change = fields(is_new_password).then_some(Hazard::OwnAccount);
        return (session.or(change).unwrap_or(Hazard::None), None);
    }
    match operation.anchor() {
        Some((noun, tail)) => operation.on_account(noun, tail),
        None => (operation.on_session().unwrap_or_else(|| operation.elsewhere()), None),
    }
}

fn is_new_password(name: &str) -> bool {
    let is_new = |word: &String| word.starts_with("new") || word.starts_with("conf");
    is_password_name(name) && text::words(name).iter().any(is_new)
}

/// Whether an operation is there to set the caller's password, and to do nothing else to the account.
pub(super) fn sets_own_password(method: &str, path: &str, fields: Fields<'_>) -> bool {
    let segments = segments(path);
    let is_other = |segment: &Segment<'_>| segment.is_variable() || segment.has(REMOVING);
    method != "DELETE"
        && !segments.iter().any(is_other)
        && !fields(is_name_field)
        && (fields(is_new_password) || segments.iter().any(Segment::is_password))
}

/// Whether the path is of one person, such as a customer, who may or may not be an account.
pub(super) fn is_about_a_person(path: &str) -> bool {
    matches!(&segments(path)[..], [.., noun, id] if noun.is(PEOPLE) && id.is_variable())
}

struct Operation<'s, 'a> {
    method: &'s str,
    segments: &'s [Segment<'a>],
    last: &'s Segment<'a>,
    fields: Fields<'s>,
    access: &'s Access,
}

impl<'s, 'a> Operation<'s, 'a> {
    fn has_password(&self) -> bool {
        (self.fields)(is_password_name)
    }

    /// The last segment that means an account or the caller, and what follows it.
    fn anchor(&self) -> Option<(&'s Segment<'a>, &'s [Segment<'a>])> {
        (0..self.segments.len()).rev().find_map(|index| {
            let (before, rest) = self.segments.split_at(index);
            let (segment, tail) = rest.split_first()?;
            let nested = before.iter().any(Segment::is_variable);
            let named = tail.first().is_some_and(Segment::is_variable);
            let of_named_account =
                before.windows(2).any(|pair| pair[0].is_account() && pair[1].is_id(self.access));
            let anchors = if segment.is_account() {
                segment.plural || named || !of_named_account
            } else if segment.is("current") {
                before.last().is_some_and(Segment::is_account)
            } else if segment.is(AUTH) || (segment.is("profile") && !segment.plural) {
                // As in `/auth/group/{id}`, where `auth` is only the module that holds the groups.
                let of_groups = matches!(tail, [next, rest @ ..]
                    if next.is("group") || (next.is("role permission") && !rest.is_empty()));
                !(nested || named || of_groups && segment.is(AUTH))
            } else if segment.is(PEOPLE) && (segment.plural || segment.is("people staff") || named)
            {
                let own_tail =
                    tail.len() <= 1 && tail.first().is_none_or(|id| id.is_id(self.access));
                self.signs_up_in(segment)
                    || self.last.is_password()
                    || (own_tail && self.has_password())
            } else {
                segment.is(SELF)
            };
            anchors.then_some((segment, tail))
        })
    }

    fn signs_up_in(&self, collection: &Segment<'_>) -> bool {
        let mut signups = logins(self.access).flat_map(|login| &login.signup);
        signups.any(|signup| signup.path.split('/').any(|part| part == collection.raw))
    }

    fn on_account(&self, noun: &Segment<'a>, tail: &[Segment<'a>]) -> (Hazard, Option<&'a str>) {
        let collection = !noun.is(SELF) && !noun.is(AUTH);
        let post = self.method == "POST";
        let removes_or_replaces = !post && collection && noun.plural;
        let hazard = match tail {
            [] if removes_or_replaces => Hazard::AllAccounts,
            [] if post && collection && (self.fields)(selects_rows) => Hazard::AllAccounts,
            [all] if removes_or_replaces && all.is("all bulk batch *") => Hazard::AllAccounts,
            [all] if all.has("all") && all.has(REMOVING) => Hazard::AllAccounts,
            [] if post && noun.is(AUTH) => Hazard::Login,
            [] if post && collection && (noun.plural || !noun.is("account profile")) => {
                Hazard::SignUp
            }
            [] => Hazard::OwnAccount,
            [id, rest @ ..] if collection && id.is_id(self.access) => {
                return self.on_named(id, rest);
            }
            [by, id, rest @ ..]
                if collection && id.is_variable() && by.has("by id name uuid username email") =>
            {
                return self.on_named(id, rest);
            }
            [verb, id]
                if collection
                    && id.is_variable()
                    && (verb.is(REMOVING) || verb.is(CHANGING) || verb.is_password()) =>
            {
                return self.on_named(id, &tail[..1]);
            }
            [first, ..] => match self.on_session() {
                Some(hazard) => hazard,
                None if post
                    && tail.len() == 1
                    && first.has(CREATING)
                    && !first.is_sensitive()
                    && !noun.is(SELF) =>
                {
                    Hazard::SignUp
                }
                None if self.touches_account(tail, false) => Hazard::OwnAccount,
                None if noun.is(AUTH) && self.has_password() => Hazard::OwnAccount,
                None if removes_or_replaces && tail.len() == 1 && !first.is(ASPECTS) => {
                    return self.on_named(first, &[]);
                }
                None => Hazard::None,
            },
        };
        (hazard, None)
    }

    fn on_named(&self, id: &Segment<'a>, rest: &[Segment<'a>]) -> (Hazard, Option<&'a str>) {
        if !rest.is_empty() && !self.touches_account(rest, true) {
            return (Hazard::None, None);
        }
        let logs_in_by_mail = self.access.users.iter().any(|user| user.login_name().contains('@'));
        let sets_login = rest.iter().any(|segment| {
            segment.is_password()
                || segment.has("username")
                || (logs_in_by_mail && segment.has("email"))
        });
        let hazard = if sets_login || self.has_password() {
            Hazard::OwnAccount
        } else {
            Hazard::NamedAccount
        };
        (hazard, Some(id.raw))
    }

    /// Whether a sub-path is a part of the account itself, as opposed to something that it owns.
    fn touches_account(&self, tail: &[Segment<'_>], named: bool) -> bool {
        match tail
            .iter()
            .find(|segment| !segment.is(ASPECTS) || segment.is("account") && segment.plural)
        {
            Some(first) => {
                first.is_sensitive() || (named && (first.has(SESSIONS) || first.is_logout()))
            }
            None => self.method == "DELETE" || (self.fields)(is_login_field),
        }
    }

    fn on_session(&self) -> Option<Hazard> {
        let (last, safe) = (self.last, is_safe_method(self.method));
        let named = self.segments.iter().rev().filter(|segment| !segment.is_variable());
        let near: Vec<_> = named.take(if last.is_variable() { 1 } else { 2 }).collect();
        let about_auth = self.segments.iter().any(|segment| segment.is(AUTH) || segment.is(SELF));
        let about_session = near.iter().any(|segment| segment.has(SESSIONS) || segment.is_login());
        let ends = near.iter().any(|segment| {
            segment.has("refresh revoke revocation invalidate renew rotate regenerate blacklist")
        });
        let names_token =
            |name: &str| text::words(name).iter().any(|word| listed("token refresh", word));
        let is_session = self
            .segments
            .iter()
            .rev()
            .take(2)
            .any(|segment| segment.has(SESSIONS) || segment.is_login());
        // `/sessions/{id}` may be a talk at a conference.
        let some_session =
            last.is_variable() && !about_auth && near.iter().any(|segment| segment.has("session"));
        if near.iter().any(|segment| segment.is_logout())
            || (ends
                && (about_auth
                    || about_session
                    || self.segments.len() == 1
                    || (self.fields)(names_token)))
            || (self.method == "DELETE" && is_session && !some_session)
        {
            return Some(Hazard::OwnSession);
        }
        let issues = self.method == "POST"
            && last.has(SESSIONS)
            && (about_auth && !self.segments.iter().any(|s| s.is(SELF)) || self.has_password());
        (issues || (last.is_login() && (safe || self.method == "POST"))).then_some(Hazard::Login)
    }

    /// A write whose path names no account.
    fn elsewhere(&self) -> Hazard {
        let nested = self.segments.iter().any(Segment::is_variable);
        let registers =
            self.last.has("register registration signup") || self.last.joined.starts_with("signup");
        let proves_password = |name: &str| {
            let name = name.to_ascii_lowercase();
            (name.contains("old") || name.contains("current")) && name.contains("passw")
        };
        // A password below `/databases/{id}` is that thing's own, and `/passwords` is a vault.
        let mut own_password = self.segments.iter().take_while(|segment| !segment.is_variable());
        if self.method == "POST" && registers && (self.segments.len() == 1 || self.has_password()) {
            Hazard::SignUp
        } else if own_password.any(|segment| segment.is_password() && segment.raw != "passwords")
            || (!nested && (self.fields)(proves_password))
        {
            Hazard::OwnAccount
        } else {
            Hazard::None
        }
    }
}

/// A list page posts the ticked rows, with an action such as deleting them, to its own path.
fn selects_rows(name: &str) -> bool {
    let words = text::words(name).concat();
    listed("selectedaction selectedid selectedids selecteduser selectedusers selectacross", &words)
}

fn is_login_field(name: &str) -> bool {
    is_password_name(name)
        || text::words(name).last().is_some_and(|word| listed("email username login", word))
}

#[cfg(test)]
#[path = "hazard_tests.rs"]
mod tests;
