//! The planted flaws and their switches.

use crate::service::Service;

/// One flaw. It shows in one operation only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planted {
    pub name: &'static str,
    /// The mutation operator that should find it.
    pub operator: &'static str,
    pub service: Service,
    /// The method and the path of the honest request at which it shows.
    pub operation: &'static str,
    pub description: &'static str,
}

macro_rules! catalogue {
    ($($id:ident = $name:literal for $operator:literal in $service:ident $operation:literal: $text:literal)*) => {
        /// Every flaw that can be switched on: one for each operator.
        pub const FLAWS: &[Planted] = &[$($id),*];

        $(pub(crate) const $id: Planted = Planted {
            name: $name,
            operator: $operator,
            service: Service::$service,
            operation: $operation,
            description: $text,
        };)*
    };
}

catalogue! {
    GUARD_ONLY_ON_GET = "guard-only-on-get" for "verb-change" in Loans "GET /customers":
        "The access rule names GET, and the handler answers every method."
    DOCUMENT_TRAVERSAL = "document-traversal" for "path-manipulation" in Loans "GET /download":
        "Joins `file` to the documents' folder without checking where that leads."
    LOGOUT_IGNORED = "logout-ignored" for "session-management" in Loans "GET /payouts":
        "Checks the token's signature, but not whether it was logged out."
    OPTIONAL_TOKEN = "optional-token" for "token-removal" in Loans "GET /applications/{id}/schedule":
        "Checks the owner only if the request has a token."
    SKIPPED_OFFER = "skipped-offer" for "token-creation-removal" in Loans "POST /applications/{id}/acceptance":
        "Compares `confirmation_token` only if one was issued."
    UNSIGNED_TOKEN = "unsigned-token" for "token-alteration" in Loans "GET /applications":
        "Accepts a token with `alg: none`."
    FOREIGN_APPLICATION = "foreign-application" for "identity-swap" in Loans "GET /applications/{id}":
        "Shows any user's application to any other."
    TRUSTED_ROLE_COOKIE = "trusted-role-cookie" for "cookie-manipulation" in Loans "GET /queue":
        "Takes the role from the `role` cookie."
    SELF_APPROVAL = "self-approval" for "body-manipulation" in Loans "PATCH /applications/{id}":
        "Copies `approved` from the body."
    LONG_PURPOSE = "long-purpose" for "oversized-value" in Credit "POST /decisions":
        "Answers 500 to a `purpose` of more than 1,000 characters."
    RAW_STATEMENT = "raw-statement" for "script-injection" in Loans "GET /applications/{id}/statement":
        "Writes the stored `purpose` and `notes` into the page unescaped."
    SPLICED_SEARCH = "spliced-search" for "sql-injection" in Loans "GET /search":
        "Splices `purpose` into the SQL, and shows the database's errors."
    WEBHOOK_PING = "webhook-ping" for "request-forgery" in Loans "PUT /webhook":
        "Fetches a `url` on loopback."
    REUSABLE_CODE = "reusable-code" for "event-duplication" in Loans "POST /applications/{id}/payouts":
        "Never spends `one_time_code`, so it pays again."
    APPROVAL_FAILS_OPEN = "approval-fails-open" for "dependency-failure" in Loans "POST /applications/{id}/approval":
        "Approves when `credit` is down."
    UNLIMITED_GUESSES = "unlimited-guesses" for "login-repetition" in Accounts "POST /login":
        "Sets no limit on wrong passwords."
    EXHAUSTED_POOL = "exhausted-pool" for "flooding" in Loans "GET /quote":
        "Answers 500 to more than 16 requests at once."
}

/// A service ignores the flaws of the others.
pub type Flaws = practice_kit::Flaws<Planted>;

impl practice_kit::Flaw for Planted {
    fn all() -> &'static [Self] {
        FLAWS
    }

    fn name(&self) -> &'static str {
        self.name
    }
}
