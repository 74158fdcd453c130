//! Why the target could not be tested. No message holds a secret or a URL's user and password.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error("there is no target; give its base URL with --url, or the app's command after `--`")]
    NoTarget,
    #[error("`{url}` is not a usable URL ({problem}); write one like http://127.0.0.1:8080")]
    BadUrl { url: String, problem: String },
    #[error(
        "{host} is not this machine, and a run creates, changes and deletes data; \
         if it is a test environment of yours, pass --allow-host {host}"
    )]
    HostNotAllowed { host: String },
    #[error("{url} is outside the origins that you named, so it was not requested")]
    OutOfScope { url: String },
    #[error(
        "the header `{name}` cannot be sent; remove line breaks from it and spaces from its name"
    )]
    BadHeader { name: String },
    #[error("a request cannot be sent: {0}")]
    BadRequest(&'static str),
    #[error("cannot use {} as {role}: {problem}", path.display())]
    Pem { path: PathBuf, role: &'static str, problem: String },
    #[error("cannot run `{program}`: {source}; {}", spawn_advice(program))]
    Spawn { program: String, source: io::Error },
    #[error("the directory {} does not exist; correct app.directory", .0.display())]
    NoDirectory(PathBuf),
    #[error("{url} answered {status}; {}", document_advice(*status))]
    Document { url: String, status: u16 },
    #[error("cannot read {url}: {problem}; save the document to a file and name that")]
    DocumentUnreadable { url: String, problem: &'static str },
    #[error("the limit on requests was reached before the test could begin; raise --max-requests")]
    OutOfRequests,
    #[error("cannot reach {url}: {problem}; check that the app runs there")]
    Unreachable { url: String, problem: String },
    #[error(
        "TLS with {url} failed: {problem}; name a private authority in tls.ca or a client \
         certificate in tls.client_certificate, or use http:// if the app has no TLS"
    )]
    Tls { url: String, problem: String },
    #[error("{url} does not speak HTTP/2; leave out --http2 and `http2` in the configuration")]
    NoHttp2 { url: String },
    #[error("cannot find a free port: {0}")]
    NoFreePort(io::Error),
    #[error(
        "something listens on {url} before the app has started; \
         stop it, use {{port}} for a free port, or leave out the command"
    )]
    PortTaken { url: String },
    #[error("the app ended ({status}) before it answered; it must stay in the foreground{output}")]
    AppExited { status: String, output: Output },
    #[error(
        "the app did not answer HTTP on {place} within {seconds} s; \
         check --url, or raise app.start_timeout{output}"
    )]
    AppSilent { place: String, seconds: u64, output: Output },
    #[error(
        "{cause}\nWhile it started, mocks answered its calls to {hosts}; if it needs the real ones, list them in agent.unmocked"
    )]
    MockedAtStart { cause: Box<Self>, hosts: String },
    #[error("the reset hook failed: {0}")]
    Reset(HookError),
    #[error("the clock hook failed: {0}")]
    Clock(HookError),
    #[error(transparent)]
    Mock(#[from] shakedown_mock::MockError),
    #[error(transparent)]
    Browser(#[from] shakedown_browser::BrowserError),
    #[error("{cause}{output}")]
    Agent { cause: shakedown_agent::AgentError, output: Output },
    #[error(
        "--instances needs a command that starts the app on any port; put {{port}} in it, and in --url if you give one"
    )]
    NoCopies,
    #[error(
        "--instances needs a database for each copy, and they would share and reset {0}; use one in memory, or one instance"
    )]
    SharedDatabase(String),
    #[error(
        "an earlier run ended before it had put {database} back, and its snapshot is in {}; \
         pass `--snapshot restore` to go back to that, or `--snapshot discard` to keep the database as it is",
        file.display()
    )]
    Leftover { database: String, file: PathBuf },
    #[error("cannot fill and reset {database}: {problem}")]
    Database { database: String, problem: String },
    #[error("{user} could not log in: {cause}")]
    Login { user: String, cause: LoginError },
    #[error("the run was stopped")]
    Stopped,
}

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error("{request} answered {status}{said}; check the name and password")]
    Refused { request: String, status: u16, said: Said },
    #[error("{request} answered {status}; check login.path and login.method")]
    NoSuchPath { request: String, status: u16 },
    #[error(
        "{request} answered {status} with no token and no new cookie{said}; \
         check the name and password, or set login.token"
    )]
    NoCredentials { request: String, status: u16, said: Said },
    #[error(
        "the answer has no token at `{place}`{said}; check the name and password, and login.token"
    )]
    NoToken { place: String, said: Said },
    #[error("{request} showed the login form again; check the name and password")]
    FormAgain { request: String },
    #[error(
        "each page that asks for credentials answered 401, such as {request}; check the credentials"
    )]
    NotAccepted { request: String },
    #[error(
        "the browser found no login form at {page}; check login.path, or set login.password_field"
    )]
    NoForm { page: String },
    #[error("in the browser, {0}")]
    Page(String),
    #[error("{0} is not configured")]
    Missing(&'static str),
    #[error("{0}")]
    Command(HookError),
    #[error("the command printed no token, header line or JSON with a token")]
    NoOutput,
}

/// A reset request, or a command of the user's, did not go through.
#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("{request} answered {status}; check app.reset")]
    Answered { request: String, status: u16 },
    #[error("`{program}` failed ({status}){output}")]
    Failed { program: String, status: String, output: Output },
    #[error("`{program}` did not end within {seconds} s")]
    TooSlow { program: String, seconds: u64 },
}

/// The last lines that a process wrote, redacted and inert.
#[derive(Debug, Default)]
pub struct Output(pub(crate) String);

/// What the target said about a login, redacted and inert.
#[derive(Debug, Default)]
pub struct Said(pub(crate) String);

impl Output {
    /// Only the last line, as the end of a one-line message.
    pub(crate) fn last_line(&self) -> String {
        let last = self.0.lines().map(str::trim).rfind(|line| !line.is_empty());
        let clipped = last.map(|line| shakedown_model::text::clip(line, 160));
        clipped.map(|line| format!(". Its last output: {line}")).unwrap_or_default()
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.0.is_empty() {
            f.write_str(". Its last output:")?;
        }
        self.0.lines().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl std::fmt::Display for Said {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, " ({})", self.0) }
    }
}

fn spawn_advice(program: &str) -> &'static str {
    match program {
        "java" => "install Java and put it on the PATH, or give its whole path",
        _ => "check the command and its directory",
    }
}

fn document_advice(status: u16) -> &'static str {
    match status {
        401 | 403 => "configure a user who may read it, or pass a header with -H",
        500.. => "the app cannot serve its document",
        _ => "check the document's URL",
    }
}

impl RunnerError {
    /// Whether the command line, configuration or input is at fault (exit 2) and not the target (exit 3).
    pub fn is_usage(&self) -> bool {
        match self {
            Self::NoTarget
            | Self::BadUrl { .. }
            | Self::HostNotAllowed { .. }
            | Self::OutOfScope { .. }
            | Self::BadHeader { .. }
            | Self::BadRequest(_)
            | Self::Pem { .. }
            | Self::Spawn { .. }
            | Self::NoDirectory(_)
            | Self::DocumentUnreadable { .. }
            | Self::OutOfRequests
            | Self::Mock(_)
            | Self::NoCopies
            | Self::SharedDatabase(_)
            | Self::Leftover { .. }
            | Self::Login { cause: LoginError::Missing(_), .. } => true,
            Self::Browser(error) => error.is_unavailable(),
            Self::Agent { cause, .. } => cause.is_usage(),
            Self::Document { status, .. } => *status < 500,
            Self::Unreachable { .. }
            | Self::Tls { .. }
            | Self::NoHttp2 { .. }
            | Self::NoFreePort(_)
            | Self::PortTaken { .. }
            | Self::AppExited { .. }
            | Self::AppSilent { .. }
            | Self::MockedAtStart { .. }
            | Self::Reset(_)
            | Self::Database { .. }
            | Self::Clock(_)
            | Self::Login { .. }
            | Self::Stopped => false,
        }
    }
}
