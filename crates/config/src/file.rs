//! The keys of the file. Each doc comment here is shown in editors and in the manual.
//!
//! `x-shown` marks the values that an error's excerpt may show; every other value is hidden.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) type Strings = IndexMap<String, String>;

/// The configuration of Shakedown.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "shakedown.toml")]
pub(crate) struct File {
    /// The base URL of the app. Without a path it takes the document's base path. `{port}` is a free
    /// port. Default: the origin that serves the document, or the port that `app.command` opens.
    #[schemars(extend("x-shown" = true))]
    pub url: Option<String>,
    /// The OpenAPI or Swagger document: a URL or a file.
    #[schemars(extend("x-shown" = true))]
    pub openapi: Option<String>,
    /// Hosts other than loopback that the run may send to. A run changes their data.
    #[schemars(extend("x-shown" = true))]
    pub allow_hosts: Vec<String>,
    /// Call only these operations, such as `"GET /pets*"`. `*` matches anything, slashes too.
    #[schemars(extend("x-shown" = true))]
    pub include: Vec<String>,
    /// Never call these operations, such as `"DELETE /tenants/*"`. It beats `include`.
    #[schemars(extend("x-shown" = true))]
    pub exclude: Vec<String>,
    /// Headers sent with every request.
    pub headers: Strings,
    /// The folder for reports, findings and scenarios. Default: `shakedown-out`.
    #[schemars(extend("x-shown" = true))]
    pub out: Option<String>,
    /// The time for the whole run, confirmation included, such as `"60s"` or `"1h30m"`.
    #[schemars(extend("x-shown" = true, "x-form" = "duration"))]
    pub budget: Option<String>,
    /// Stop after this many requests.
    #[schemars(range(min = 1), extend("x-shown" = true))]
    pub max_requests: Option<u64>,
    /// Fixes the random choices. With one worker and `max_requests`, a run repeats exactly.
    #[schemars(extend("x-shown" = true))]
    pub seed: Option<u64>,
    /// The most scenarios that run at once. Default: 8 at first, then what the app takes, up to 32.
    #[schemars(range(min = 1, max = 4096), extend("x-shown" = true))]
    pub workers: Option<usize>,
    /// At most this many requests a second. Default: no limit.
    #[schemars(extend("x-shown" = true, "minimum" = 0.001))]
    pub rate: Option<f64>,
    /// The time for one request and its answer. Default: `"10s"`.
    #[schemars(extend("x-shown" = true, "x-form" = "duration"))]
    pub timeout: Option<String>,
    /// Speak HTTP/2 even to a server that takes HTTP/1.1. Default: `false`.
    #[schemars(extend("x-shown" = true))]
    pub http2: bool,
    /// How much of an answer is read, after decompression. Default: `"4MiB"`.
    #[schemars(extend("x-shown" = true, "x-form" = "size"))]
    pub max_body_size: Option<String>,
    /// The lowest severity that makes the run exit with status 1. Default: `medium`.
    #[schemars(extend("x-shown" = true, "enum" = ["critical", "high", "medium", "low", "info"]))]
    pub fail_on: Option<String>,
    /// The `report.json` of an earlier run. Only findings that it lacks fail the run.
    #[schemars(extend("x-shown" = true))]
    pub baseline: Option<String>,
    /// Checks to switch on; `shakedown list checks` names them.
    #[schemars(extend("x-shown" = true))]
    pub enable: Vec<String>,
    /// Checks to switch off.
    #[schemars(extend("x-shown" = true))]
    pub disable: Vec<String>,
    /// Delete what the run created, where the API allows it. Default: `true`.
    #[schemars(extend("x-shown" = true))]
    pub cleanup: Option<bool>,
    /// Chromium or Chrome, for pages that need a browser: a path, or a name on `PATH`. The variable
    /// `SHAKEDOWN_CHROMIUM` beats it. Default: the first one on `PATH`.
    #[schemars(extend("x-shown" = true))]
    pub chromium: Option<String>,
    /// The app under test: how to start and reset it.
    pub app: App,
    /// White-box testing. A JVM that Shakedown starts gets the agent with no setting here.
    pub agent: crate::agent::AgentTable,
    /// Certificates for HTTPS, as PEM files.
    pub tls: Tls,
    /// How users log in. Cookies that a login sets are always kept.
    pub login: Option<Login>,
    /// The accounts that the run uses. They must exist, and the run leaves them usable.
    pub users: Vec<User>,
    /// How `crawl` and `scan` walk a web app.
    pub crawl: crate::Crawl,
    /// Your own relations, and what the built-in ones need declared.
    pub relate: crate::relate::RelateTable,
    /// Findings that the team has decided to live with. They are reported, but do not fail the run.
    pub accept: Vec<Accept>,
    /// The app's databases, which the agent finds by itself.
    pub database: Option<Database>,
    /// Services that the app calls. A mock stands in for each, and answers with the stubs of the running step.
    pub upstreams: Vec<Upstream>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct App {
    /// Starts the app, which Shakedown then watches and stops. `{port}` is a free port.
    #[schemars(extend("x-form" = "command"))]
    pub command: Vec<String>,
    /// Added to the environment of `command`. `{port}` works here too.
    pub env: Strings,
    /// Where the app, hooks and login commands run. Default: the folder of this file.
    #[schemars(extend("x-shown" = true))]
    pub directory: Option<String>,
    /// How long the app may take to start. Default: `"2m"`.
    #[schemars(extend("x-shown" = true, "x-form" = "duration"))]
    pub start_timeout: Option<String>,
    /// Puts the app's data back to a known state, at the start and before confirmations. It is never fuzzed.
    pub reset: Option<Hook>,
    /// The packages of the app's own code, which the agent measures. Default: found from the main class.
    #[schemars(extend("x-shown" = true))]
    pub packages: Vec<String>,
    /// A command that moves the app's clock by `{seconds}`, for waits longer than 5 s. When the scenario
    /// ends, it is called with a negative number.
    pub clock: Option<Hook>,
    /// The app's log files, which are searched for the users' passwords and tokens.
    #[schemars(extend("x-shown" = true))]
    pub logs: Vec<String>,
    /// The folder that the app serves files from. Relations ask the app for the files in it.
    #[schemars(extend("x-shown" = true))]
    pub files: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-form" = "hook"))]
pub(crate) struct Hook {
    /// A request to the app, such as `"POST /_reset"`.
    #[schemars(extend("x-shown" = true))]
    pub request: Option<String>,
    /// A program and its arguments.
    #[schemars(extend("x-form" = "command"))]
    pub command: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tls {
    /// Authorities to trust beside the system's.
    #[schemars(extend("x-shown" = true))]
    pub ca: Option<String>,
    /// The certificate that Shakedown presents.
    pub client_certificate: Option<String>,
    /// Its private key. Default: in the certificate's file.
    pub client_key: Option<String>,
    /// Accept any server certificate. Default: `false`.
    #[schemars(extend("x-shown" = true))]
    pub insecure: bool,
    /// A client certificate that has expired, with its key in the same file. The app must refuse it.
    pub expired_certificate: Option<String>,
    /// Where an app on https also takes plain HTTP, such as `"http://localhost:8080"`. It must serve
    /// no private data and take no login there.
    #[schemars(extend("x-shown" = true))]
    pub plain_url: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-form" = "login"))]
pub(crate) struct Login {
    /// `json` posts the name and password as JSON; `form` fills the page's form; `basic` is HTTP Basic;
    /// `header` sends each user's `token` or `headers`; `oauth2` uses the password grant, or client
    /// credentials for a user without a password; `command` runs a program; `browser` fills a form that
    /// script makes, in Chromium. Default: `command` with a `command`, `oauth2` with a `client_id`, `json` with a
    /// `path`, else `header`.
    #[schemars(extend(
        "x-shown" = true,
        "enum" = ["json", "form", "basic", "header", "oauth2", "command", "browser"]
    ))]
    pub kind: Option<String>,
    /// The login operation, the page with the form, or the token endpoint: a path under `url`, or a whole URL.
    #[schemars(extend("x-shown" = true))]
    pub path: Option<String>,
    /// The method of the login request. Default: `POST`.
    #[schemars(extend("x-shown" = true))]
    pub method: Option<String>,
    /// The field for the user's name; for `json` also a pointer such as `/user/email`. Default:
    /// `username`, or the form's own field.
    #[schemars(extend("x-shown" = true))]
    pub username_field: Option<String>,
    /// The field for the password, likewise. Default: `password`, or the form's own field.
    pub password_field: Option<String>,
    /// Further fields of the login request, sent as text. For `json`, a key may be a pointer.
    pub fields: Strings,
    /// Further headers of the login request.
    pub headers: Strings,
    /// Where the answer holds the token: a JSON pointer such as `/access_token`, or `""` for the whole body.
    pub token: Option<String>,
    /// The header of the answer that holds the token, instead of `token`.
    pub token_header: Option<String>,
    /// The header that carries the token in later requests. Default: `Authorization`.
    pub header: Option<String>,
    /// Text before the token. Default: `"Bearer "` in `Authorization`, else nothing.
    pub prefix: Option<String>,
    /// The query parameter that carries the token, instead of a header.
    pub query: Option<String>,
    /// The cookie that carries the token, instead of a header.
    pub cookie: Option<String>,
    /// For `oauth2`: the client's id.
    pub client_id: Option<String>,
    /// For `oauth2`: the client's secret.
    pub client_secret: Option<String>,
    /// For `oauth2`: the scopes to ask for, separated by spaces.
    #[schemars(extend("x-shown" = true))]
    pub scope: Option<String>,
    /// For `command`: a program that prints a token, header lines, or JSON that `token` points into. Its
    /// environment has `SHAKEDOWN_USER`, `SHAKEDOWN_PASSWORD` and `SHAKEDOWN_URL`.
    #[schemars(extend("x-form" = "command"))]
    pub command: Vec<String>,
    /// The operation that ends a session, such as `"POST /auth/logout"`.
    #[schemars(extend("x-shown" = true))]
    pub logout: Option<String>,
    /// The operation that registers an account, such as `"POST /auth/register"`.
    #[schemars(extend("x-shown" = true))]
    pub signup: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct User {
    /// What scenarios and reports call the user.
    #[schemars(extend("x-shown" = true))]
    pub name: String,
    /// What the user logs in with, such as a mail address. Default: `name`.
    pub username: Option<String>,
    /// The password, best as `"${VARIABLE}"`.
    pub password: Option<String>,
    /// A fixed token or API key, instead of a password.
    pub token: Option<String>,
    /// Headers sent with each request of this user.
    #[serde(default)]
    pub headers: Strings,
    /// The user may see and change what belongs to anyone. Default: `false`.
    #[serde(default)]
    #[schemars(extend("x-shown" = true))]
    pub admin: bool,
    /// The users whose data this user may see and change.
    #[serde(default)]
    #[schemars(extend("x-shown" = true))]
    pub supervises: Vec<String>,
    /// Replaces `[login]` for this user, and has the same keys.
    pub login: Option<Login>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Accept {
    /// The id of one finding. An entry needs `id` or `check`.
    #[schemars(extend("x-shown" = true))]
    pub id: Option<String>,
    /// Every finding of this check.
    #[schemars(extend("x-shown" = true))]
    pub check: Option<String>,
    /// Only in these operations, such as `"GET /legacy/*"`.
    #[schemars(extend("x-shown" = true))]
    pub operation: Option<String>,
    /// Why it is accepted; the reports show it.
    pub reason: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Database {
    /// Databases that the run may fill and reset, each as `NAME` or `HOST:PORT/NAME`. One in memory needs no entry.
    #[schemars(extend("x-shown" = true))]
    pub writable: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Upstream {
    /// What reports call the service.
    #[schemars(extend("x-shown" = true))]
    pub name: String,
    /// The variable that gives the app the mock's base URL.
    pub env: Option<String>,
    /// The `host:port` under which recordings know the service. Without `env` and `port`, the mock
    /// takes the calls to that address.
    #[schemars(extend("x-shown" = true))]
    pub host: Option<String>,
    /// The mock's loopback port, for an app that is started elsewhere. Default: a free one.
    #[schemars(range(min = 1, max = 65535), extend("x-shown" = true))]
    pub port: Option<u16>,
    /// The mock speaks HTTPS, with a certificate from a local authority.
    #[serde(default)]
    #[schemars(extend("x-shown" = true))]
    pub tls: bool,
    /// A document with the shapes of its answers.
    #[schemars(extend("x-shown" = true))]
    pub openapi: Option<String>,
    /// The URL of the real service, which is asked for sample answers. Its host must be allowed.
    #[schemars(extend("x-shown" = true))]
    pub harvest: Option<String>,
    /// Methods that are repeated there although they are not safe, such as `"POST"`.
    #[serde(default)]
    pub harvest_methods: Vec<String>,
    /// Which harvested answer a call gets: `"exact"`, `"closest"` or `"random"`. Default: `"closest"`.
    pub harvest_selection: Option<String>,
}
