//! What a report says about each security check.

use shakedown_model::Severity;

use super::{About, CONSUMPTION, MISCONFIGURATION};

const OBJECTS: &str = "API1:2023 Broken Object Level Authorization";
const AUTHENTICATION: &str = "API2:2023 Broken Authentication";
const PROPERTIES: &str = "API3:2023 Broken Object Property Level Authorization";
const FUNCTIONS: &str = "API5:2023 Broken Function Level Authorization";
const FLOWS: &str = "API6:2023 Unrestricted Access to Sensitive Business Flows";
const FORGERY: &str = "API7:2023 Server Side Request Forgery";
const UPSTREAMS: &str = "API10:2023 Unsafe Consumption of APIs";

pub const SQL_INJECTION: About = About {
    name: "sql-injection",
    title: "A value is run as SQL",
    severity: Severity::Critical,
    cwe: 89,
    owasp: MISCONFIGURATION,
    finds: "A true and a false condition in one value give different answers, or a lone quote draws \
        a database error that a doubled quote cures. With the agent: a condition in a value becomes part of a statement.",
    why: "Whoever can send this value can read, and often change, everything that the app's \
        database user can.",
    fix: "Pass the value as a bound parameter, and never join it into the text of a statement.",
};

pub const FORGED_TOKEN: About = About {
    name: "forged-token",
    title: "A forged token is accepted",
    severity: Severity::Critical,
    cwe: 347,
    owasp: AUTHENTICATION,
    finds: "A token with a changed signature, no signature or edited claims gets what a request \
        without a token is refused.",
    why: "Anyone can write a token for any user.",
    fix: "Verify the signature with a fixed algorithm and key, and then the expiry, before reading \
        any claim.",
};

pub const MISSING_AUTHENTICATION: About = About {
    name: "missing-authentication",
    title: "Private data is open without a login",
    severity: Severity::High,
    cwe: 306,
    owasp: AUTHENTICATION,
    finds: "A request without credentials reads or changes a user's private object. Not what \
        visitors can list.",
    why: "No account is needed to reach users' data.",
    fix: "Refuse every request to this operation that has no valid credentials, then check who \
        owns the object.",
};

pub const OBJECT_AUTHORIZATION: About = About {
    name: "object-authorization",
    title: "One user reaches another's object",
    severity: Severity::High,
    cwe: 639,
    owasp: OBJECTS,
    finds: "A user reads another's private values, or changes another's object or password. Not what \
        that user can list, what was shared, or what a supervisor sees.",
    why: "Any user can reach every other user's data by changing an id.",
    fix: "Look the object up among those of the caller, or compare its owner with the caller, \
        before using it.",
};

pub const FUNCTION_AUTHORIZATION: About = About {
    name: "function-authorization",
    title: "A plain user reaches an admin operation",
    severity: Severity::High,
    cwe: 285,
    owasp: FUNCTIONS,
    finds: "A plain user reads or does what only a higher role is offered, or what names itself as one \
        for admins.",
    why: "Every account has an administrator's view.",
    fix: "Check the caller's role on the server for this operation.",
};

pub const ACCESS_RULE_BYPASS: About = About {
    name: "access-rule-bypass",
    title: "A detour gets round an access rule",
    severity: Severity::High,
    cwe: 288,
    owasp: FUNCTIONS,
    finds: "A request that is refused gets the protected answer with another method, another spelling \
        of its path, or a proxy's header.",
    why: "The access rule and the router disagree about which requests reach the handler.",
    fix: "Deny by default, apply the rule to every method and to the normalized path, and answer \
        405 to other methods.",
};

pub const PATH_TRAVERSAL: About = About {
    name: "path-traversal",
    title: "A value reads files outside its folder",
    severity: Severity::High,
    cwe: 22,
    owasp: MISCONFIGURATION,
    finds: "A value that climbs out of its folder gets the content of a well-known system file.",
    why: "The app's configuration, keys and source can be read the same way.",
    fix: "Look files up by an id, or resolve the path and refuse it unless it lies inside the \
        folder.",
};

pub const MASS_ASSIGNMENT: About = About {
    name: "mass-assignment",
    title: "A client sets a privileged field",
    severity: Severity::High,
    cwe: 915,
    owasp: PROPERTIES,
    finds: "A field such as `admin`, added to a plain user's request, reads back changed or opens an \
        operation. Not a field that the app only stores.",
    why: "Users can grant themselves rights or approvals.",
    fix: "Copy only the fields that a client may set, from a list of them.",
};

pub const TRUSTED_COOKIE: About = About {
    name: "trusted-cookie",
    title: "An edited cookie gives more access",
    severity: Severity::High,
    cwe: 565,
    owasp: FUNCTIONS,
    finds: "With a cookie edited, a refused request succeeds or other users' values show. Not a \
        preference.",
    why: "Users can change their own cookies, and so their own rights.",
    fix: "Keep roles and ids in the session on the server, or sign them.",
};

pub const SCRIPT_INJECTION: About = About {
    name: "script-injection",
    title: "A value becomes active content in a page",
    severity: Severity::High,
    cwe: 79,
    owasp: MISCONFIGURATION,
    finds: "Inert markup in a request or an upstream's answer parses as an event handler in an HTML \
        page, at once or later. Not escaped text, and not JSON.",
    why: "A script placed there runs in the session of whoever opens the page.",
    fix: "Escape the value for its place in the page, best through a template engine that does so \
        by default.",
};

pub const REQUEST_FORGERY: About = About {
    name: "request-forgery",
    title: "The app fetches a URL on its own loopback",
    severity: Severity::High,
    cwe: 918,
    owasp: FORGERY,
    finds: "The app calls a loopback URL that a request gave it.",
    why: "Clients can reach services that only the app's host should reach.",
    fix: "Allow only known hosts, or resolve the name and refuse loopback and private addresses, \
        also after redirects.",
};

pub const CHOSEN_HOST: About = About {
    name: "chosen-host",
    title: "A request chooses the host that the app calls",
    severity: Severity::Medium,
    cwe: 918,
    owasp: FORGERY,
    finds: "A mock gets a call for a made-up host that a request named. Not a subdomain of the app's own choice.",
    why: "Clients can send the app, with its keys and its place in the network, to a server of theirs.",
    fix: "Allow only known hosts. If any host is meant to work, as for webhooks, refuse private addresses and accept this finding.",
};

pub const WORKFLOW_BYPASS: About = About {
    name: "workflow-bypass",
    title: "A step works without the token that guards it",
    severity: Severity::High,
    cwe: 841,
    owasp: FLOWS,
    finds: "A write succeeds although its token is left out or was never issued, or a required step was skipped.",
    why: "A confirmation, a payment or a check against forged requests can be skipped.",
    fix: "Refuse the request unless a token was issued for it and the request carries that token.",
};

pub const REUSED_VALUE: About = About {
    name: "reused-one-time-value",
    title: "A one-time value works twice",
    severity: Severity::High,
    cwe: 294,
    owasp: FLOWS,
    finds: "A write with a one-time value takes effect again when it is repeated. Not a repeat that \
        only gets the same answer.",
    why: "Whoever has the request can repeat a payment or a confirmation.",
    fix: "Spend the value in the same transaction as its effect.",
};

pub const FAIL_OPEN: About = About {
    name: "fail-open",
    title: "A failed upstream counts as a yes",
    severity: Severity::High,
    cwe: 636,
    owasp: UPSTREAMS,
    finds: "A request succeeds while an upstream is down, although that upstream's no refuses it.",
    why: "An outage, or an attacker who causes one, switches the check off.",
    fix: "Answer 502, 503 or 504 when the upstream gives no clear yes.",
};

pub const LEAKED_PASSWORD: About = About {
    name: "leaked-password",
    title: "An answer holds a user's password",
    severity: Severity::High,
    cwe: 256,
    owasp: PROPERTIES,
    finds: "A JSON answer with the password of a configured user. Not one that the scenario sent.",
    why: "The app keeps passwords as they were typed, and gives them out.",
    fix: "Store only a slow, salted hash of each password, and leave even that out of answers.",
};

pub const STALE_SESSION: About = About {
    name: "stale-session",
    title: "A session outlives its end",
    severity: Severity::Medium,
    cwe: 613,
    owasp: AUTHENTICATION,
    finds: "Credentials still work after their logout, or a year later where there is a clock hook.",
    why: "A stolen token stays of use, and its owner cannot end it.",
    fix: "Revoke the token on the server at logout, and check revocation and expiry in every \
        operation.",
};

pub const UNLIMITED_LOGINS: About = About {
    name: "unlimited-logins",
    title: "Passwords can be guessed without limit",
    severity: Severity::Medium,
    cwe: 307,
    owasp: AUTHENTICATION,
    finds: "Opt-in. After 20 wrong passwords for a throwaway account, the right one logs in at once.",
    why: "Weak and reused passwords can be found by trying.",
    fix: "Slow down or lock the account after a few wrong passwords, and answer 429.",
};

pub const OVERLOAD: About = About {
    name: "overload",
    title: "A small burst makes requests fail",
    severity: Severity::Medium,
    cwe: 770,
    owasp: CONSUMPTION,
    finds: "Opt-in. Some of 48 reads that are sent at once fail, although one alone succeeds. Not a \
        429 or a 503.",
    why: "One client can make the service fail for everybody.",
    fix: "Queue the work or limit each client, and answer 429 beyond the limit.",
};
