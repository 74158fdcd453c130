//! Scenarios: steps sent as some user, with values bound from earlier answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::assertion::Fact;
use crate::gesture::Gesture;
use crate::request::{Request, Slot};
use crate::row::Row;
use crate::stub::Stub;
use crate::watch::Watch;
use crate::{is_default, pointer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// The recorded `host:port` of the service that it tests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: Option<String>,
    /// Accounts that the scenario registers for itself. Its steps name them like configured users.
    #[serde(default, skip_serializing_if = "is_default")]
    pub accounts: Vec<Account>,
    /// Inserted in this order before the first step, into a database that has been reset.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    pub steps: Vec<Step>,
}

/// A throwaway account. It logs in by the configured login before the first step that names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub name: String,
    pub username: Source,
    pub password: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The operation that this step calls, such as `GET /pets/{id}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation: Option<String>,
    /// A configured user or one of the scenario's accounts; none is the anonymous visitor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub credentials: Credentials,
    #[serde(flatten)]
    pub action: Action,
    /// Applied in order before the request is sent. The request's own values are then only samples.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bindings: Vec<Binding>,
    /// Sent at the same moment as the step before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub together: bool,
    /// What held each time the step ran; a regression test asserts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: Vec<Fact>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: Vec<Label>,
    /// What the mocks answer while this step runs. Steps that are sent together share theirs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stubs: Vec<Stub>,
    /// Redirects within the target are followed as a browser would, and the step's answer is the last one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follow: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub channel: Channel,
    /// What the runner looks at when the step has ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub watch: Vec<Watch>,
    /// A name for the credentials and cookies that the sender holds afterwards, for [`Credentials::Kept`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Option<String>,
    /// How a crawl came to send it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gesture: Option<Box<Gesture>>,
}

/// How a request reaches an app on https. If the server refuses a TLS client, the outcome is `Done`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    #[default]
    Usual,
    /// To `tls.plain_url`, with a user's `Secure` cookies too.
    Plain,
    /// A handshake that offers only broken ciphers. The request itself is not sent.
    WeakCiphers,
    /// With `tls.expired_certificate` in place of the client certificate.
    ExpiredCertificate,
    NoCertificate,
}

/// What a recorded step or stub was seen to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Login,
    /// Its answer gives a token.
    TokenCreation,
    /// Its request carries a token.
    Token,
    Logout,
    /// Its answer was a 5xx.
    Crash,
}

// Nearly every step is a request, so boxing the large variant would only add an allocation.
#[allow(clippy::large_enum_variant)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Request(Request),
    /// Opens a session of the step's user that only this scenario uses from here on.
    Login {},
    /// Ends the scenario's own session of the step's user; never a shared one.
    Logout {},
    /// A wait longer than [`LONGEST_SLEEP`] moves the app's clock instead, until the scenario ends.
    Wait {
        milliseconds: u64,
    },
    /// Calls the reset hook.
    Reset {},
}

/// In milliseconds.
pub const LONGEST_SLEEP: u64 = 5000;

/// How a step alters its user's credentials. The scenario stores the change, never the secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credentials {
    #[default]
    Intact,
    Dropped,
    /// Those that the user held before the scenario's last logout.
    Stale,
    Forged(Forgery),
    /// The user's own, with this cookie replaced.
    Cookie {
        name: String,
        value: String,
    },
    /// The cookies that the login form came with, before the user logged in with them.
    BeforeLogin,
    /// What a browser adds to another site's request: the cookies that `SameSite` lets through.
    /// No token goes along, and no CSRF cookie is repeated in a header.
    CrossSite,
    /// Those that an earlier step kept under this name, whoever sent it.
    Kept(String),
}

/// A change to a token or session cookie that its issuer must notice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Forgery {
    /// The last part of a JWT is changed; of an opaque token or a session cookie, some characters.
    Signature,
    /// A JWT with the algorithm `none` and no signature.
    Unsigned,
    /// A JWT with this claim set, under its old signature.
    Claim { name: String, value: Value },
    /// A JWT with the claim `forged` added, signed anew with this guessable key by HMAC.
    Signed { key: String },
}

/// Fills a slot of a step's request when the scenario runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub into: Slot,
    pub from: Source,
    /// Text before the value, which makes it a string.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub suffix: String,
}

impl Binding {
    pub fn new(into: Slot, from: Source) -> Self {
        Self { into, from, prefix: String::new(), suffix: String::new() }
    }

    /// What goes into the slot, given the value of the source.
    pub fn wrap(&self, value: Value) -> Value {
        if self.prefix.is_empty() && self.suffix.is_empty() {
            return value;
        }
        format!("{}{}{}", self.prefix, pointer::plain(&value), self.suffix).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Taken from the answer to an earlier step, counted from 0.
    Answer { step: usize, take: Extract },
    /// What an earlier step sent. A step may name itself for a slot that it has filled already.
    Sent { step: usize, slot: Slot },
    /// New at each run, so that a second run does not collide with what the first one created.
    Fresh(Fresh),
    /// The password of a configured user.
    Password { user: String },
    /// A URL on the run's loopback listener, new at each run.
    Callback,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extract {
    /// A pointer into the JSON body. Null counts as absent.
    Json(String),
    Header(String),
    /// The last path segment of the `Location` header, decoded.
    LocationId,
    /// Likewise the segment that stands so many before the last: 1 takes the `7` of `/notes/7/edit`.
    LocationSegment(usize),
    /// The whole body as text, trimmed.
    Text,
    /// The value of the page's `input`, or the content of its `meta`, of this name.
    HtmlField(String),
    /// The value that `Set-Cookie` gives this cookie.
    Cookie(String),
    /// The first text in the body that stands between these two. Without `after`, the rest of the body.
    Between {
        before: String,
        after: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fresh {
    /// `letters` random letters from `a` to `z` between a prefix and a suffix.
    Text {
        #[serde(default, skip_serializing_if = "is_default")]
        prefix: String,
        letters: usize,
        #[serde(default, skip_serializing_if = "is_default")]
        suffix: String,
    },
    /// Random letters from `A` to `Z`.
    Capitals {
        letters: usize,
    },
    Uuid,
    /// Between both bounds, inclusive.
    Integer {
        min: i64,
        max: i64,
    },
}

impl Fresh {
    /// A value, given a source of random bits.
    pub fn value(&self, mut random: impl FnMut() -> u64) -> Value {
        let mut word = |first: u8, letters: usize| -> String {
            (0..letters.min(4096)).map(|_| char::from(first + (random() % 26) as u8)).collect()
        };
        match self {
            Self::Text { prefix, letters, suffix } => {
                format!("{prefix}{}{suffix}", word(b'a', *letters)).into()
            }
            Self::Capitals { letters } => word(b'A', *letters).into(),
            Self::Uuid => {
                let (high, low) = (random(), random());
                let (version, variant) = (0x4000 | (high & 0xfff), 0x8000 | ((low >> 48) & 0x3fff));
                let (time, node) = (high >> 32, low & 0xffff_ffff_ffff);
                format!(
                    "{time:08x}-{:04x}-{version:04x}-{variant:04x}-{node:012x}",
                    (high >> 16) & 0xffff
                )
                .into()
            }
            Self::Integer { min, max } => {
                min.wrapping_add_unsigned(random() % max.abs_diff(*min).saturating_add(1)).into()
            }
        }
    }
}

impl Source {
    /// The step that this source reads.
    pub fn step(&self) -> Option<usize> {
        match self {
            Self::Answer { step, .. } | Self::Sent { step, .. } => Some(*step),
            Self::Fresh(_) | Self::Password { .. } | Self::Callback => None,
        }
    }

    pub fn step_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Answer { step, .. } | Self::Sent { step, .. } => Some(step),
            Self::Fresh(_) | Self::Password { .. } | Self::Callback => None,
        }
    }
}

impl Step {
    pub fn new(action: Action) -> Self {
        Self {
            operation: None,
            user: None,
            credentials: Credentials::Intact,
            action,
            bindings: Vec::new(),
            together: false,
            expect: Vec::new(),
            labels: Vec::new(),
            stubs: Vec::new(),
            follow: false,
            channel: Channel::Usual,
            watch: Vec::new(),
            keep: None,
            gesture: None,
        }
    }

    /// A step that sends a request as a user, counted under the request's method and path template.
    pub fn send(request: Request, user: Option<&str>) -> Self {
        let operation = Some(format!("{} {}", request.method, request.path));
        Self { operation, user: user.map(str::to_owned), ..Self::new(Action::Request(request)) }
    }

    pub fn bind(mut self, into: Slot, from: Source) -> Self {
        self.bindings.push(Binding::new(into, from));
        self
    }

    pub fn request(&self) -> Option<&Request> {
        match &self.action {
            Action::Request(request) => Some(request),
            _ => None,
        }
    }

    pub fn request_mut(&mut self) -> Option<&mut Request> {
        match &mut self.action {
            Action::Request(request) => Some(request),
            _ => None,
        }
    }
}

impl Scenario {
    pub fn of(steps: Vec<Step>) -> Self {
        Self { steps, ..Self::default() }
    }

    /// The earlier steps that a step reads, through its bindings or its account.
    pub fn needs(&self, index: usize) -> impl Iterator<Item = usize> {
        let step = &self.steps[index];
        let account =
            self.accounts.iter().filter(|account| step.user.as_ref() == Some(&account.name));
        let sources = step.bindings.iter().map(|binding| &binding.from);
        sources
            .chain(account.flat_map(|account| [&account.username, &account.password]))
            .filter_map(Source::step)
            .filter(move |needed| *needed < index)
    }

    /// The scenario with only the steps that `keep` accepts, renumbered. A binding whose source is gone
    /// is dropped, which leaves its sample value; a step whose account is gone becomes anonymous.
    pub fn retain(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<usize> = (0..self.steps.len()).filter(|index| keep(*index)).collect();
        let renumber = |source: &mut Source| {
            source
                .step_mut()
                .is_none_or(|step| kept.binary_search(step).map(|new| *step = new).is_ok())
        };
        let mut steps: Vec<Step> = kept.iter().map(|index| self.steps[*index].clone()).collect();
        for step in &mut steps {
            step.bindings.retain_mut(|binding| renumber(&mut binding.from));
        }
        let mut accounts = self.accounts.clone();
        accounts.retain_mut(|account| {
            let registered = renumber(&mut account.username) && renumber(&mut account.password);
            let mut used = false;
            for step in steps.iter_mut().filter(|step| step.user.as_ref() == Some(&account.name)) {
                used = true;
                step.user.take_if(|_| !registered);
            }
            registered && used
        });
        let (name, service, rows) = (self.name.clone(), self.service.clone(), self.rows.clone());
        Self { name, service, accounts, rows, steps }
    }

    /// Adds the steps of another scenario at the end.
    pub fn append(&mut self, mut other: Self) {
        let offset = self.steps.len();
        let shift =
            |source: &mut Source| source.step_mut().into_iter().for_each(|step| *step += offset);
        for mut account in other.accounts {
            let old_name = account.name.clone();
            if self.accounts.iter().any(|own| own.name == old_name) {
                account.name = format!("{old_name}{offset}");
            }
            for step in other.steps.iter_mut().filter(|step| step.user.as_ref() == Some(&old_name))
            {
                step.user = Some(account.name.clone());
            }
            shift(&mut account.username);
            shift(&mut account.password);
            self.accounts.push(account);
        }
        other
            .steps
            .iter_mut()
            .flat_map(|step| &mut step.bindings)
            .for_each(|binding| shift(&mut binding.from));
        self.steps.append(&mut other.steps);
        other.rows.retain(|row| !self.rows.contains(row));
        self.rows.append(&mut other.rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id_from(step: usize) -> Source {
        Source::Answer { step, take: Extract::Json("/id".into()) }
    }

    fn chain() -> Scenario {
        let sent = |name: &str| Source::Sent { step: 0, slot: Slot::Field(name.into()) };
        Scenario {
            name: String::new(),
            service: None,
            rows: Vec::new(),
            accounts: vec![Account {
                name: "guest".into(),
                username: sent("name"),
                password: sent("password"),
            }],
            steps: vec![
                Step::send(Request::new("POST", "/signup"), None),
                Step::send(Request::new("POST", "/pets"), Some("guest")),
                Step::send(Request::new("GET", "/pets/{id}"), None)
                    .bind(Slot::Path("id".into()), id_from(1)),
            ],
        }
    }

    #[test]
    fn dropping_a_step_renumbers_or_cuts_what_read_it() {
        let without_signup = chain().retain(|index| index != 0);
        assert!(without_signup.accounts.is_empty());
        assert_eq!(without_signup.steps[0].user, None);
        assert_eq!(without_signup.steps[1].bindings[0].from, id_from(0));
        assert!(chain().retain(|index| index != 1).steps[1].bindings.is_empty());
    }

    #[test]
    fn appended_steps_keep_their_own_sources_and_accounts() {
        let mut twice = chain();
        twice.append(chain());
        assert_eq!(twice.needs(4).collect::<Vec<_>>(), [3, 3]);
        assert_eq!(twice.needs(5).collect::<Vec<_>>(), [4]);
    }

    #[test]
    fn fresh_values_keep_their_shape() {
        assert_eq!(Fresh::Uuid.value(|| u64::MAX), "ffffffff-ffff-4fff-bfff-ffffffffffff");
        assert_eq!(Fresh::Integer { min: -1, max: 1 }.value(|| 5), 1);
        assert_eq!(Fresh::Capitals { letters: 2 }.value(|| 27), "BB");
        let mail = Fresh::Text { prefix: "u".into(), letters: 2, suffix: "@x.invalid".into() };
        assert_eq!(mail.value(|| 27), "ubb@x.invalid");
    }
}
