//! What a test can do. Each format spells out the same statements.

use shakedown_model::{Extract, Fact, Forgery, Fresh, JsonType, Role};

use super::{Argument, Pairs, Request, Stub};

#[derive(Debug)]
pub enum Statement {
    /// Starts one of several runs.
    Heading(Role),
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
    Expect(Check),
    /// An error unless it holds.
    Require(Check),
    Verdict(Verdict),
}

#[derive(Debug)]
pub enum Change {
    Token(Forgery),
    Cookie { name: String, value: String },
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
}

#[derive(Clone, Debug)]
pub struct Check {
    pub answer: String,
    pub fact: Fact,
    /// The variable with the callback URL or the count of calls that the fact is about, if any.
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
