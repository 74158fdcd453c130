//! What the runner is told about the app under test.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::access::{Access, Endpoint};
use crate::filter::Filter;
use crate::heuristic::Heuristic;
use crate::stub::Upstream;

#[derive(Clone, Debug)]
pub struct Target {
    /// The base URL; `{port}` stands for a free port. Without it, the loopback port that the started app opens.
    pub url: Option<String>,
    /// Hosts other than loopback that the user allows.
    pub allow_hosts: Vec<String>,
    pub access: Access,
    pub filter: Filter,
    pub app: App,
    pub agent: Agent,
    /// The services that mocks stand in for.
    pub upstreams: Vec<Upstream>,
    /// The folder of the authority that mocks use for an app started elsewhere, which cannot be told a new one.
    pub authority: Option<PathBuf>,
    pub origins: Vec<crate::stub::Origins>,
    pub tls: Tls,
    /// Speak HTTP/2 even to a server that takes HTTP/1.1.
    pub http2: bool,
    /// For one request and its answer.
    pub timeout: Duration,
    /// Of one answer's body, after decompression.
    pub max_body_bytes: usize,
    /// Requests a second.
    pub rate: Option<f64>,
    /// The browser's path, or its name on `PATH`. Default: the first known one there.
    pub chromium: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct App {
    /// Started, watched and stopped by the runner; empty if the app runs already. `{port}` is the free port.
    pub command: Vec<String>,
    /// Added to the environment of `command`; `{port}` works here too.
    pub env: Vec<(String, String)>,
    /// Where the app, the reset hook and a login command run.
    pub directory: Option<PathBuf>,
    pub start_timeout: Duration,
    pub reset: Option<Hook>,
    /// A command that moves the app's clock by `{seconds}`, which is negative for the way back.
    pub clock: Option<Vec<String>>,
    pub logs: Vec<PathBuf>,
    /// The folder that the app serves files from.
    pub files: Option<PathBuf>,
}

/// How the app is measured from inside. An app that the runner starts gets the agent unasked.
#[derive(Clone, Debug, Default)]
pub struct Agent {
    pub black_box: bool,
    /// Where the agent of an app that was started elsewhere listens.
    pub address: Option<SocketAddr>,
    /// The app's own code. Empty: the agent finds it.
    pub packages: Vec<String>,
    pub without: Vec<Heuristic>,
    /// How many copies of the app the search uses beside the first.
    pub copies: usize,
    /// Hosts that the app reaches for real, each with or without a port.
    pub unmocked: Vec<String>,
    pub permit: crate::database::Permit,
}

impl Agent {
    pub fn uses(&self, heuristic: Heuristic) -> bool {
        !self.without.contains(&heuristic)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hook {
    Request(Endpoint),
    Command(Vec<String>),
}

/// The paths are of PEM files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tls {
    /// Trusted beside the system's authorities.
    pub ca: Option<PathBuf>,
    pub client_certificate: Option<PathBuf>,
    /// Default: in the certificate's file.
    pub client_key: Option<PathBuf>,
    /// Accept any server certificate.
    pub insecure: bool,
    /// A client certificate that has run out, with its key.
    pub expired_certificate: Option<PathBuf>,
    /// The origin at which the same app takes plain HTTP. Naming it brings it into scope.
    pub plain_url: Option<String>,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            url: None,
            allow_hosts: Vec::new(),
            access: Access::default(),
            filter: Filter::default(),
            app: App::default(),
            agent: Agent::default(),
            upstreams: Vec::new(),
            authority: None,
            origins: Vec::new(),
            tls: Tls::default(),
            http2: false,
            timeout: Duration::from_secs(10),
            max_body_bytes: 4 << 20,
            rate: None,
            chromium: None,
        }
    }
}

impl Default for App {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            env: Vec::new(),
            directory: None,
            start_timeout: Duration::from_secs(120),
            reset: None,
            clock: None,
            logs: Vec::new(),
            files: None,
        }
    }
}
