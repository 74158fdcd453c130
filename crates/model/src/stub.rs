//! The calls that the app makes to other services while it handles a step, and what a mock answers to them.

use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::request::{Body, Param, Request};
use crate::scenario::Label;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stub {
    /// The name of an upstream, or the `host:port` under which it was recorded.
    pub upstream: String,
    pub method: String,
    /// Without a query. Each `{name}` matches any one segment, so that a new id does not lose the stub.
    pub path: String,
    pub reply: Reply,
    /// Happens instead of the reply, or for `Slow`, before it.
    #[serde(skip_serializing_if = "is_default")]
    pub fault: Option<Fault>,
    /// How often the app is expected to call it. Of several stubs that match a call, the first that has not
    /// had its calls answers, else the last.
    pub calls: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Vec<Label>,
    /// The search made it up, so the real service need not answer like this.
    #[serde(skip_serializing_if = "is_default")]
    pub invented: bool,
    /// What kind of odd answer the search meant it to be, such as `a null`. It tells crashes apart that look alike.
    #[serde(skip_serializing_if = "is_default")]
    pub oddity: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub status: u16,
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Body>,
}

/// A 5xx is no fault of this kind, but a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The upstream takes no connection.
    Refused,
    /// Its name does not resolve. Without an agent, this acts as `Refused`.
    Unresolved,
    /// It reads the request and resets the connection.
    Reset,
    Slow {
        milliseconds: u64,
    },
    /// It answers with bytes that are not HTTP.
    Malformed,
}

impl Fault {
    /// Whether no call gets as far as the upstream.
    pub fn is_down(self) -> bool {
        matches!(self, Self::Refused | Self::Unresolved)
    }
}

/// The method of a call or a stub that is only a connection, over which no HTTP request came. Its path is empty.
pub const CONNECTION: &str = "CONNECT";

/// The host that the search offers an app, to see whether a request can choose where it calls. It never resolves.
pub const CHOSEN_HOST: &str = "chosen.shakedown.invalid";

/// A call that a mock received.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UpstreamCall {
    pub upstream: String,
    pub request: Request,
    /// The index of the step's stub that answered; none if no stub matched.
    pub stub: Option<usize>,
    /// The schemas of the types that the agent saw the app parse the answer into.
    #[serde(skip)]
    pub shapes: Vec<serde_json::Value>,
}

/// A service that the app calls, and for which a mock stands in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Upstream {
    pub name: String,
    /// An app that Shakedown starts gets the mock's base URL in this variable.
    #[serde(skip_serializing_if = "is_default")]
    pub env: Option<String>,
    /// The `host:port` under which the app or a recording knows it.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<String>,
    /// The mock's loopback port, for an app that is started elsewhere; default: a free one.
    #[serde(skip_serializing_if = "is_default")]
    pub port: Option<u16>,
    /// The mock speaks HTTPS, with a certificate from the run's own authority.
    #[serde(skip_serializing_if = "is_default")]
    pub tls: bool,
}

/// Where the search gets an upstream's first answers.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// The upstream's name.
    pub upstream: String,
    pub openapi: Option<String>,
    /// The base URL of the real service.
    pub harvest: Option<String>,
    /// Those that are repeated there beside the safe ones.
    pub methods: Vec<String>,
    pub selection: Selection,
}

/// Which harvested answer a call gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// That to the same URL, if there is one.
    Exact,
    #[default]
    Closest,
    Random,
}

/// An outside service, as a run saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    /// Empty if the app called it only outside of the search's steps, as at its start.
    pub calls: Vec<Called>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Called {
    pub method: String,
    pub path: String,
    pub count: u64,
    /// The app's operations that made the call.
    pub operations: Vec<String>,
    /// A JSON Schema of the answer, as far as it was learnt.
    pub shape: Option<serde_json::Value>,
}

impl Stub {
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.upstream, &self.method, &self.path) == (&other.upstream, &other.method, &other.path)
    }
}

impl Upstream {
    /// Whether a stub that names this upstream, by name or by recorded host, is meant for it.
    pub fn is(&self, name: &str) -> bool {
        self.name == name || self.host.as_ref().is_some_and(|host| host.eq_ignore_ascii_case(name))
    }
}
