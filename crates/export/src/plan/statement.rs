//! What a test can do. Each format spells out the same statements.

use shakedown_model::{Channel, Extract, Fact, Forgery, Fresh, JsonType, Role};

use super::{Argument, Insert, Pairs, Request, Stub};

#[derive(Debug)]
pub enum Statement {
    /// Starts one of several runs.
    Heading(Role),
    /// Adds a row, which stays until the test ends.
    Insert(Box<Insert>),
    /// Deletes the rows that went through this connection so far.
    DeleteRows {
        connection: String,
    },
    Open(Session),
    /// Remembers a session's credentials under another name.
    Keep {
        name: String,
        session: String,
    },
    /// A copy of a session with a changed token or cookie.
    Alter {
        name: String,
        session: String,
        change: Change,
    },
    /// What the mocks answer from here on.
    Arm(Vec<Stub>),
    /// Checks that the app made the calls of the armed stubs and no others, and disarms them.
    VerifyCalls,
    /// How many calls the armed stub with this index has answered.
    Count {
        name: String,
        stub: usize,
    },
    /// A new URL on the suite's listener.
    Callback {
        name: String,
    },
    /// Moves the app's clock ahead, until the test ends.
    MoveClock {
        seconds: u64,
    },
    Fresh {
        name: String,
        fresh: Fresh,
    },
    /// Calls that go out at the same moment; nearly always one.
    Send(Vec<Call>),
    /// An error if the answer is a 401: the first proof of credentials that no login request checked.
    Admitted {
        answer: String,
    },
    /// Ends the test, passed, if the answer is a 400 or 422.
    PassIfRefused {
        answer: String,
    },
    /// `kind` is the type that the value had when it was recorded, as far as that is known.
    Take {
        name: String,
        answer: String,
        extract: Extract,
        kind: JsonType,
    },
    Wait {
        milliseconds: u64,
    },
    Reset,
    /// What the app logs from here on belongs to the next call that watches the logs.
    MarkLogs,
    /// A list of secrets, to be looked for.
    Secrets {
        name: String,
        secrets: Secrets,
    },
    Expect(Check),
    /// An error unless it holds.
    Require(Check),
    Verdict(Verdict),
}

#[derive(Debug)]
pub enum Change {
    Token(Forgery),
    Cookie {
        name: String,
        value: String,
    },
    BeforeLogin,
    /// With whether the request's method is safe, which lets `SameSite=Lax` cookies through.
    CrossSite {
        safe: bool,
    },
}

#[derive(Debug)]
pub enum Secrets {
    Password(Argument),
    /// Those of the session of this name.
    Tokens(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    No,
    /// It would follow a redirect, but followed none when it was recorded.
    Idly,
    Yes,
}

/// A user's headers and cookies.
#[derive(Clone, Debug)]
pub struct Session {
    pub name: String,
    pub headers: Pairs,
    pub sign_in: Option<SignIn>,
}

#[derive(Clone, Debug)]
pub struct SignIn {
    /// An index into [`Plan::logins`].
    pub login: usize,
    pub username: Argument,
    /// For a fixed token, the token.
    pub password: Argument,
}

#[derive(Debug)]
pub struct Call {
    pub answer: String,
    /// None sends neither credentials nor cookies.
    pub session: Option<String>,
    pub request: Request,
    /// Seconds. With a limit, a missing answer is a result to check; without, it is an error.
    pub within: Option<f64>,
    pub follow: Follow,
    pub channel: Channel,
    pub watches_logs: bool,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub answer: String,
    pub fact: Fact,
    /// The variable with the callback URL, the count of calls or the secrets that the fact is about, if any.
    pub subject: String,
}

#[derive(Debug)]
pub struct Verdict {
    pub decisive: Check,
    /// The other facts about the decisive answer. The test passes if one is false.
    pub symptoms: Vec<Check>,
    /// Facts about the set-up and the control, but for honest use. If the flaw shows and one is false, nothing is proved.
    pub premises: Vec<Check>,
    pub message: String,
}

impl Call {
    pub fn new(answer: String, session: Option<String>, request: Request) -> Self {
        let (follow, channel) = (Follow::No, Channel::Usual);
        Self { answer, session, request, within: None, follow, channel, watches_logs: false }
    }

    /// What every language calls the channel, unless it is the usual one.
    pub fn channel_name(&self) -> Option<&'static str> {
        match self.channel {
            Channel::Usual | Channel::WeakCiphers => None,
            Channel::Plain => Some("plain"),
            Channel::ExpiredCertificate => Some("expired-certificate"),
            Channel::NoCertificate => Some("no-certificate"),
        }
    }
}

impl Check {
    /// The same check of the fact inside a negation.
    pub fn of(&self, fact: &Fact) -> Self {
        Self { fact: fact.clone(), ..self.clone() }
    }
}

impl Verdict {
    /// The facts about the decisive answer, which together are the flaw.
    pub fn flaw(&self) -> impl Iterator<Item = &Check> {
        self.symptoms.iter().chain([&self.decisive])
    }
}
