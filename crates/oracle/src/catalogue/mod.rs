//! The checks, and what a report says about each.

mod security;

use shakedown_model::Severity;
use shakedown_model::text::glob_matches;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Check {
    AppDied,
    ServerError,
    Hang,
    DroppedConnection,
    StackTrace,
    DeletedResource,
    ResponseSchema,
    InvalidInputAccepted,
    UndocumentedStatus,
    UndocumentedMediaType,
    SqlInjection,
    ForgedToken,
    MissingAuthentication,
    ObjectAuthorization,
    FunctionAuthorization,
    AccessRuleBypass,
    PathTraversal,
    MassAssignment,
    TrustedCookie,
    ScriptInjection,
    RequestForgery,
    ChosenHost,
    WorkflowBypass,
    ReusedValue,
    FailOpen,
    LeakedPassword,
    StaleSession,
    UnlimitedLogins,
    Overload,
    /// One that a relation defines. See [`Check::define`].
    Defined {
        about: &'static About,
        opt_in: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Fuzz,
    Mutate,
    Relate,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub severity: Severity,
    pub cwe: u32,
    pub owasp: &'static str,
    /// What the check reports, and what it leaves alone.
    pub finds: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
}

/// What a relation says of its check, as in [`About`]. A `cwe` of 0 and an empty `owasp` stand for none.
pub struct Definition<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub severity: Severity,
    pub cwe: u32,
    pub owasp: &'a str,
    pub finds: &'a str,
    pub why: &'a str,
    pub fix: &'a str,
    pub opt_in: bool,
}

const CONSUMPTION: &str = "API4:2023 Unrestricted Resource Consumption";
const MISCONFIGURATION: &str = "API8:2023 Security Misconfiguration";
const INVENTORY: &str = "API9:2023 Improper Inventory Management";

impl Check {
    pub const ALL: [Self; 29] = [
        Self::AppDied,
        Self::ServerError,
        Self::Hang,
        Self::DroppedConnection,
        Self::StackTrace,
        Self::DeletedResource,
        Self::ResponseSchema,
        Self::InvalidInputAccepted,
        Self::UndocumentedStatus,
        Self::UndocumentedMediaType,
        Self::SqlInjection,
        Self::ForgedToken,
        Self::MissingAuthentication,
        Self::ObjectAuthorization,
        Self::FunctionAuthorization,
        Self::AccessRuleBypass,
        Self::PathTraversal,
        Self::MassAssignment,
        Self::TrustedCookie,
        Self::ScriptInjection,
        Self::RequestForgery,
        Self::ChosenHost,
        Self::WorkflowBypass,
        Self::ReusedValue,
        Self::FailOpen,
        Self::LeakedPassword,
        Self::StaleSession,
        Self::UnlimitedLogins,
        Self::Overload,
    ];

    /// A check whose texts are known only at run time. They stay in memory to the end of the process, which
    /// keeps every check `Copy`; so define each once.
    pub fn define(definition: Definition<'_>) -> Self {
        let keep = |text: &str| &*text.to_owned().leak();
        let about = Box::leak(Box::new(About {
            name: keep(definition.name),
            title: keep(definition.title),
            severity: definition.severity,
            cwe: definition.cwe,
            owasp: keep(definition.owasp),
            finds: keep(definition.finds),
            why: keep(definition.why),
            fix: keep(definition.fix),
        }));
        Self::Defined { about, opt_in: definition.opt_in }
    }

    pub fn name(self) -> &'static str {
        self.about().name
    }

    pub fn severity(self) -> Severity {
        self.about().severity
    }

    /// It locks accounts or sends bursts, so it runs only when it is named.
    pub fn is_opt_in(self) -> bool {
        matches!(self, Self::UnlimitedLogins | Self::Overload | Self::Defined { opt_in: true, .. })
    }

    pub fn runs_in(self, engine: Engine) -> bool {
        match self {
            Self::AppDied
            | Self::ServerError
            | Self::Hang
            | Self::DroppedConnection
            | Self::StackTrace => true,
            Self::DeletedResource
            | Self::ResponseSchema
            | Self::InvalidInputAccepted
            | Self::UndocumentedStatus
            | Self::UndocumentedMediaType => engine == Engine::Fuzz,
            Self::Defined { .. } => engine == Engine::Relate,
            // The search adds it where there are mocks.
            Self::ChosenHost => false,
            Self::LeakedPassword => engine != Engine::Fuzz,
            // A relation may report these too; the catalogue of relations knows which.
            _ => engine == Engine::Mutate,
        }
    }

    pub fn about(self) -> &'static About {
        match self {
            Self::Defined { about, .. } => about,
            Self::SqlInjection => &security::SQL_INJECTION,
            Self::ForgedToken => &security::FORGED_TOKEN,
            Self::MissingAuthentication => &security::MISSING_AUTHENTICATION,
            Self::ObjectAuthorization => &security::OBJECT_AUTHORIZATION,
            Self::FunctionAuthorization => &security::FUNCTION_AUTHORIZATION,
            Self::AccessRuleBypass => &security::ACCESS_RULE_BYPASS,
            Self::PathTraversal => &security::PATH_TRAVERSAL,
            Self::MassAssignment => &security::MASS_ASSIGNMENT,
            Self::TrustedCookie => &security::TRUSTED_COOKIE,
            Self::ScriptInjection => &security::SCRIPT_INJECTION,
            Self::RequestForgery => &security::REQUEST_FORGERY,
            Self::ChosenHost => &security::CHOSEN_HOST,
            Self::WorkflowBypass => &security::WORKFLOW_BYPASS,
            Self::ReusedValue => &security::REUSED_VALUE,
            Self::FailOpen => &security::FAIL_OPEN,
            Self::LeakedPassword => &security::LEAKED_PASSWORD,
            Self::StaleSession => &security::STALE_SESSION,
            Self::UnlimitedLogins => &security::UNLIMITED_LOGINS,
            Self::Overload => &security::OVERLOAD,
            Self::AppDied => &About {
                name: "app-died",
                title: "A request kills the app",
                severity: Severity::High,
                cwe: 248,
                owasp: CONSUMPTION,
                finds: "The app exits or stops listening. Confirming it needs an app that comes back: one that Shakedown \
                        started, or one under a supervisor.",
                why: "Anyone who can send this request can take the service down for everybody, as often as they like.",
                fix: "Find the exit or the unhandled error in the app's last output. Refuse the input with a 4xx, and make \
                      sure that an error in one request cannot end the process.",
            },
            Self::ServerError => &About {
                name: "server-error",
                title: "The server fails with a 5xx",
                severity: Severity::Medium,
                cwe: 248,
                owasp: MISCONFIGURATION,
                finds: "A 5xx answer. Not a documented 501, not a status that the request itself asked for, and not a \
                        deliberate 502, 503 or 504: one that is documented, has `Retry-After` or has a JSON body.",
                why: "The request reached code that did not expect it. The work may be left half done, clients will retry \
                      in vain, and such gaps are where attackers start.",
                fix: "Replay the request and read the exception in the app's log. Refuse the input with a 4xx that says \
                      what is wrong, or handle the case.",
            },
            Self::Hang => &About {
                name: "hang",
                title: "A request is never answered",
                severity: Severity::Medium,
                cwe: 400,
                owasp: CONSUMPTION,
                finds: "No answer within `timeout`, while other requests are served. Not a request that asks to wait, such \
                        as a long poll.",
                why: "Each such request holds a connection, and often a thread. A handful of them can starve the service.",
                fix: "Look for a loop, lock or outgoing call without a bound on this path. Limit the input that drives it, \
                      and give the work a deadline.",
            },
            Self::DroppedConnection => &About {
                name: "dropped-connection",
                title: "The connection is dropped without an answer",
                severity: Severity::Medium,
                cwe: 248,
                owasp: MISCONFIGURATION,
                finds: "The connection ends before the answer does. Not an idle connection that the server closed, and not \
                        an oversized request that it cut off.",
                why: "A handler or worker crashed. The client cannot tell whether the request took effect.",
                fix: "Read the app's log for a panic or a killed worker. Handle the case, and turn unexpected errors into \
                      an answer.",
            },
            Self::StackTrace => &About {
                name: "stack-trace",
                title: "An answer leaks a stack trace",
                severity: Severity::Medium,
                cwe: 209,
                owasp: MISCONFIGURATION,
                finds: "Stack frames of the JVM, Python, Node, .NET, Go, PHP, Ruby or Rust in an error answer. Not text \
                        that the request sent.",
                why: "A trace tells an attacker the app's libraries, file layout and inner workings.",
                fix: "Turn debug output off, log the trace on the server, and answer with a short message and a reference.",
            },
            Self::DeletedResource => &About {
                name: "deleted-resource",
                title: "A deleted resource still answers",
                severity: Severity::Medium,
                cwe: 672,
                owasp: "API1:2023 Broken Object Level Authorization",
                finds: "After a successful DELETE, a GET gives the resource unchanged. Not a 202, a resource that is marked \
                        as deleted, or an operation that also answers for ids that never existed.",
                why: "Users believe that the data is gone while it can still be read.",
                fix: "Remove the record, or filter deleted ones out of every read, and clear any cache that holds it.",
            },
            Self::ResponseSchema => &About {
                name: "response-schema",
                title: "An answer breaks its schema",
                severity: Severity::Low,
                cwe: 1286,
                owasp: INVENTORY,
                finds: "A JSON answer that the documented schema for its status does not allow.",
                why: "Clients that were generated from the document fail on this answer, or misread it.",
                fix: "Correct the answer, or the schema if the answer is the intended one.",
            },
            Self::InvalidInputAccepted => &About {
                name: "invalid-input-accepted",
                title: "Invalid input is accepted",
                severity: Severity::Low,
                cwe: 20,
                owasp: MISCONFIGURATION,
                finds: "A 2xx for a request that breaks one rule of the document. Not what servers commonly convert or \
                        ignore, such as `\"12\"` for a number or an unknown member.",
                why: "Data that the rest of the system takes to be impossible can get in.",
                fix: "Enforce the rule on the server, or take it out of the document.",
            },
            Self::UndocumentedStatus => &About {
                name: "undocumented-status",
                title: "A status is missing from the document",
                severity: Severity::Low,
                cwe: 1059,
                owasp: INVENTORY,
                finds: "A status below 500 that the operation does not list. Not 408, 413, 414, 429 or 431, which servers \
                        and proxies give for any operation.",
                why: "Clients that follow the document are not ready for this answer.",
                fix: "Add the status to the operation's responses, or answer with one that is listed.",
            },
            Self::UndocumentedMediaType => &About {
                name: "undocumented-media-type",
                title: "A media type is missing from the document",
                severity: Severity::Low,
                cwe: 1059,
                owasp: INVENTORY,
                finds: "A body whose `Content-Type` is not among those documented for its status.",
                why: "Clients choose their parser from the document, and fail on this answer.",
                fix: "Send the documented type, or add this one to the response.",
            },
        }
    }
}

/// The checks that are on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checks(Vec<Check>);

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no check `{name}`; did you mean `{nearest}`? `shakedown list checks` shows them all"
)]
pub struct UnknownCheck {
    name: String,
    nearest: &'static str,
}

impl Default for Checks {
    fn default() -> Self {
        Self(Check::ALL.into_iter().filter(|check| !check.is_opt_in()).collect())
    }
}

impl Checks {
    /// Turns off what `disable` names, then turns on what `enable` names. A name may hold `*`; `all` is every check.
    /// An opt-in check is turned on only by its own name.
    pub fn adjust(&mut self, disable: &[String], enable: &[String]) -> Result<(), UnknownCheck> {
        let (off, mut on) = (named(disable)?, named(enable)?);
        on.retain(|check| !check.is_opt_in() || enable.iter().any(|name| name == check.name()));
        self.switch(&off, &on);
        Ok(())
    }

    pub fn switch(&mut self, off: &[Check], on: &[Check]) {
        self.0.retain(|check| !off.contains(check));
        self.0.extend(on);
        self.0.sort();
        self.0.dedup();
    }

    /// Those of them that an engine runs.
    pub fn of(&self, engine: Engine) -> Self {
        Self(self.iter().filter(|check| check.runs_in(engine)).collect())
    }

    pub fn has(&self, check: Check) -> bool {
        self.0.contains(&check)
    }

    pub fn iter(&self) -> impl Iterator<Item = Check> {
        self.0.iter().copied()
    }
}

fn named(patterns: &[String]) -> Result<Vec<Check>, UnknownCheck> {
    let mut checks = Vec::new();
    for pattern in patterns {
        let before = checks.len();
        checks.extend(
            Check::ALL
                .into_iter()
                .filter(|check| pattern == "all" || glob_matches(pattern, check.name())),
        );
        if checks.len() == before {
            let nearest = Check::ALL
                .map(Check::name)
                .into_iter()
                .min_by_key(|name| strsim::levenshtein(name, pattern));
            return Err(UnknownCheck {
                name: pattern.clone(),
                nearest: nearest.unwrap_or_default(),
            });
        }
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enabling_beats_disabling() {
        let mut checks = Checks::default();
        checks.adjust(&["all".into()], &["undocumented-*".into()]).unwrap();
        assert_eq!(
            checks.iter().collect::<Vec<_>>(),
            [Check::UndocumentedStatus, Check::UndocumentedMediaType]
        );
    }

    #[test]
    fn an_opt_in_check_needs_its_own_name() {
        let mut checks = Checks::default();
        checks.adjust(&[], &["all".into(), "overload".into()]).unwrap();
        assert!(checks.has(Check::Overload) && !checks.has(Check::UnlimitedLogins));
        assert!(!checks.of(Engine::Fuzz).has(Check::Overload));
    }

    #[test]
    fn a_misspelt_check_gets_a_hint() {
        let error = Checks::default().adjust(&["server-eror".into()], &[]).unwrap_err();
        assert!(error.to_string().contains("did you mean `server-error`?"));
    }
}
