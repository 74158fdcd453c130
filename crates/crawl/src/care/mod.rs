//! What a link or a form would do, and so whether and when to send it.
//!
//! The runner's guard knows a request's method, path and fields. A crawl also sees the button, the kinds
//! of the fields and what is filled in, and so it refuses more.

use shakedown_model::Access;
use shakedown_model::access::is_password_name;
use shakedown_model::text::{singular, words};

use crate::address::Address;
use crate::form::Field;
use crate::words::{LOGIN, LOGOUT, Words, is_keyword, is_token};

const DELETING: &str = "delete del remove destroy erase purge trash wipe discard";
/// Only a form does these; a link of that name leads to a page.
const DELETING_BY_FORM: &str = "clear empty drop reset archive";
const WRITING: &str = "save update change add create send post upload submit sign";
const CREATING: &str = "add new create invite";
const SIGNING_UP: &str = "register registration signup join createaccount";
const EDITING: &str =
    "edit change update save set modify bulk batch action index list view manage do setting";
/// Users, and what gives them their rights.
const PEOPLE: &str = "user account member membership group role permission privilege staff team profile \
    people me administrator";
const STANDING: &str = "ban block disable deactivate lock suspend promote demote revoke grant toggle kick \
    leave regenerate rotate makeadmin";
const RIGHTS: &str = "role permission privilege isadmin isstaff superuser isactive admin";
const CREDENTIALS: &str =
    "email username login password 2fa mfa otp totp twofactor token key session status";
const PROVING: &str = "old current";
const IDENTITY: &str = "user username login email mail account uid member";

pub(crate) const SETS_PASSWORD: &str = "it could change a password";
const CHANGES_USER: &str = "it could change a configured user, or their rights";
const STOPS_APP: &str = "it could stop or reset the app, or switch the user";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Read,
    Write,
    Delete,
    Login,
    Signup,
    Logout,
    Never(&'static str),
}

/// Following a link, or pressing a form's button.
#[derive(Clone, Copy)]
pub(crate) struct Act<'a> {
    pub method: &'a str,
    pub address: &'a Address,
    /// Of the link or button.
    pub text: &'a str,
    pub fields: &'a [Field],
    /// It is about an object that the crawl itself created.
    pub own: bool,
}

pub(crate) struct Care {
    /// In lower case.
    names: Vec<String>,
    logouts: Vec<(String, String)>,
}

impl Care {
    pub fn new(access: &Access) -> Self {
        let names = access.users.iter().flat_map(|user| [user.name.as_str(), user.login_name()]);
        let logins = access.login.iter().chain(access.users.iter().flat_map(|user| &user.login));
        let logouts = logins.flat_map(|login| &login.logout);
        Self {
            names: names.map(str::to_lowercase).collect(),
            logouts: logouts
                .map(|own| (own.method.clone(), own.path.trim_end_matches('/').to_owned()))
                .collect(),
        }
    }

    pub fn judge(&self, act: &Act<'_>) -> Verdict {
        let verbs = act.verbs();
        let path = act.address.path().trim_end_matches('/');
        let is_logout = |(method, own): &(String, String)| {
            method == act.method && !own.is_empty() && path.ends_with(own)
        };
        if verbs.has(LOGOUT) || self.logouts.iter().any(is_logout) {
            return Verdict::Logout;
        }
        let resets =
            verbs.has("reset wipe drop truncate") && verbs.has("database db factory everything");
        if resets || verbs.has("shutdown reboot restart uninstall impersonate loginas switchuser") {
            return Verdict::Never(STOPS_APP);
        }
        let is_link = act.method == "GET" && act.fields.is_empty();
        let deletes = act.method == "DELETE"
            || verbs.has(DELETING)
            || (!is_link && verbs.has(DELETING_BY_FORM) && !verbs.has("password"));
        if let Some(verdict) = act.with_password(&verbs, deletes) {
            return verdict;
        }
        let reads = act.method == "GET" && !deletes && (is_link || !verbs.has(WRITING));
        if (!reads || verbs.has(STANDING)) && self.touches_user(act, &verbs, deletes) {
            return Verdict::Never(CHANGES_USER);
        }
        match (deletes, reads) {
            (true, _) => Verdict::Delete,
            (_, true) => Verdict::Read,
            _ => Verdict::Write,
        }
    }

    /// The fields of a form that only edits its sender's own account, without what names that account.
    pub fn own_account_fields(&self, act: &Act<'_>) -> Option<Vec<Field>> {
        let is_plain = |field: &Field| {
            let name = Words::of(&field.name);
            let picks = name.has("id") || name.has(IDENTITY) || self.is_named_in(field);
            is_token(&field.name) || !(name.has(RIGHTS) || (picks && !field.is_typed()))
        };
        let verbs = act.verbs();
        let is_own = self.judge(act) == Verdict::Never(CHANGES_USER)
            && act.method == "POST"
            && act.address.ids.is_empty()
            && act.address.choices().is_empty()
            && ![DELETING, DELETING_BY_FORM, STANDING, CREATING].iter().any(|list| verbs.has(list))
            && act.fields.iter().all(is_plain)
            && act.fields.iter().any(Field::is_typed);
        let blank = |field: &Field| {
            let names = self.is_named_in(field) || Words::of(&field.name).has(IDENTITY);
            let is_kept = !names || !field.is_typed();
            Field {
                value: if is_kept { field.value.clone() } else { String::new() },
                ..field.clone()
            }
        };
        is_own.then(|| act.fields.iter().map(blank).collect())
    }

    fn touches_user(&self, act: &Act<'_>, verbs: &Words, deletes: bool) -> bool {
        if self.names.is_empty() {
            return false;
        }
        let has_field = |list| {
            act.fields
                .iter()
                .any(|field| !is_token(&field.name) && Words::of(&field.name).has(list))
        };
        // Picked from a list or hidden in the form, an account is one that exists.
        let picks_user = act.fields.iter().any(|field| {
            let is_set = if field.is_choice() {
                !field.chosen().is_empty()
            } else {
                !field.value.is_empty()
            };
            is_set
                && !field.is_typed()
                && !is_token(&field.name)
                && Words::of(&field.name).has("user username member uid")
        });
        let names_user = picks_user || act.fields.iter().any(|field| self.is_named_in(field));
        let nouns = act.nouns();
        let is_people = |noun: &&str| Words::of(noun).has(PEOPLE);
        let is_sensitive =
            |words: &Words| [STANDING, RIGHTS, CREDENTIALS].iter().any(|list| words.has(list));
        let of_person = |part: &&str| {
            let is_collection = singular(part) != *part;
            is_sensitive(&Words::of(part))
                || (!is_collection && (deletes || has_field(RIGHTS) || has_field(CREDENTIALS)))
        };
        let mut button = Words::default();
        button.add_brief(act.text);
        let about_people = nouns.last().is_some_and(is_people)
            || (nouns.iter().any(is_people) && nouns.last().is_some_and(of_person))
            || (button.has(PEOPLE) && (deletes || button.has(STANDING) || button.has(EDITING)))
            || act
                .address
                .choices()
                .iter()
                .any(|param| is_keyword(&param.value) && is_people(&param.value.as_str()))
            || verbs.has("2fa mfa totp twofactor");
        if !about_people {
            let edits_login = act.fields.iter().any(|field| {
                field.is_typed() && Words::of(&field.name).has(IDENTITY) && self.is_named_in(field)
            });
            let shares = !act.own && verbs.has("share grant invite assign");
            return (edits_login && verbs.has(EDITING))
                || (names_user && (shares || has_field(RIGHTS) || verbs.has(STANDING)));
        }
        let has_ids = !act.address.ids.is_empty()
            || act.address.choices().iter().any(|param| Words::of(&param.name).has("id"));
        let types_name = act.fields.iter().any(|field| field.is_typed() && field.value.is_empty());
        let in_collection =
            nouns.last().is_some_and(|noun| singular(noun) != *noun) && !verbs.has(EDITING);
        let creates = (verbs.has(CREATING) || verbs.has(SIGNING_UP) || in_collection)
            && types_name
            && !(has_ids || deletes || verbs.has(STANDING));
        names_user || !(act.own || creates)
    }

    fn is_named_in(&self, field: &Field) -> bool {
        let is_name = |text: &str| {
            let text = text.trim().to_lowercase();
            let first = text.split(['@', ' ']).next().unwrap_or_default();
            self.names.iter().any(|name| *name == text || name == first)
        };
        // A user may be called admin, as a role is.
        !Words::of(&field.name).has("role group type permission")
            && (is_name(&field.value)
                || field.chosen().iter().any(|own| is_name(&own.value) || is_name(&own.text)))
    }
}

impl Act<'_> {
    /// Whether it takes a new password twice and nothing else, so that it can only be about the sender's own.
    pub fn only_sets_password(&self) -> bool {
        let is_plain =
            |field: &Field| field.is_password() || (field.is_hidden() && is_token(&field.name));
        let passwords = self.fields.iter().filter(|field| field.is_password());
        passwords.clone().count() == 2
            && !passwords.into_iter().any(|field| Words::of(&field.name).has(PROVING))
            && self.fields.iter().all(is_plain)
            && self.address.ids.is_empty()
            && self.address.choices().is_empty()
            && !self.verbs().has(DELETING)
    }

    fn verbs(&self) -> Words {
        let mut verbs = self.address.verbs();
        verbs.add_brief(self.text);
        for field in self.fields {
            if field.routes() {
                verbs.add_brief(&field.value);
            }
            if Words::of(&field.name).has("action op operation task do") {
                field.chosen().iter().for_each(|choice| verbs.add_brief(&choice.value));
            }
        }
        verbs
    }

    /// The path's segments but for those that are only a verb.
    fn nouns(&self) -> Vec<&str> {
        let is_verb = |word: &String| {
            [DELETING, CREATING, EDITING].iter().any(|list| Words::of(word).has(list))
        };
        self.address.literals().filter(|segment| !words(segment).iter().all(is_verb)).collect()
    }

    /// A password is only ever sent with a name that the crawl makes up.
    fn with_password(&self, verbs: &Words, deletes: bool) -> Option<Verdict> {
        let asks = |field: &&Field| {
            field.is_password() || (field.is_typed() && is_password_name(&field.name))
        };
        let passwords: Vec<&Field> = self.fields.iter().filter(asks).collect();
        if passwords.is_empty() {
            return None;
        }
        let mut others = self.fields.iter().filter(|field| field.is_typed() && !asks(field));
        let names_someone = others.clone().any(|field| field.value.is_empty());
        let is_blank =
            others.all(|field| field.value.is_empty() || !Words::of(&field.name).has(IDENTITY));
        let proves = passwords.iter().any(|field| Words::of(&field.name).has(PROVING));
        let edits = verbs.has("edit change update reset profile setting");
        // Any other form only asks for a secret, as a door does.
        let may_save = [WRITING, EDITING, PEOPLE, CREDENTIALS, "ok apply preference security"]
            .iter()
            .any(|list| verbs.has(list));
        Some(
            if !names_someone
                || !is_blank
                || proves
                || edits
                || deletes
                || !self.address.ids.is_empty()
            {
                Verdict::Never(SETS_PASSWORD)
            } else if Words::of(self.text).has(SIGNING_UP)
                || (verbs.has(SIGNING_UP) && !verbs.has(LOGIN))
            {
                Verdict::Signup
            } else if passwords.len() == 1
                && (verbs.has(LOGIN) || verbs.has("session auth") && !verbs.has(CREATING))
            {
                Verdict::Login
            } else if verbs.has(CREATING) || (passwords.len() == 1 && !may_save) {
                Verdict::Write
            } else {
                Verdict::Never(SETS_PASSWORD)
            },
        )
    }
}

#[cfg(test)]
mod tests;
