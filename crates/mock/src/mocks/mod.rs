//! Mock servers that stand in for the services that an app calls.

mod counts;
mod environment;
mod port;
mod script;
mod serve;
mod switchboard;

use std::sync::{Arc, Mutex};

use shakedown_model::stub::{Stub, Upstream, UpstreamCall};
use tempfile::NamedTempFile;

pub use self::counts::{Miscount, miscounts};
pub use self::environment::{proxy_variables, trust_file, trust_variables};
use self::port::Port;
use self::script::Script;
use self::switchboard::Switchboard;
use crate::address::{Address, local_url};
use crate::net::{Listener, Server};
use crate::{Authority, MockError, locked};

type Watcher = Arc<dyn Fn(&UpstreamCall) + Send + Sync>;

/// One mock for each upstream. Until the first [`arm`](Self::arm), every call is unmatched.
pub struct Mocks {
    shared: Arc<Shared>,
    /// In the order of the upstreams.
    ports: tokio::sync::Mutex<Vec<Port>>,
    environment: Vec<(String, String)>,
    proxy: Option<Server>,
    switchboard: Option<(u16, Arc<Switchboard>, Server)>,
    _trust_file: Option<NamedTempFile>,
}

/// What the connections need.
struct Shared {
    mocked: Vec<Mocked>,
    /// Other hosts that the app is to reach for real.
    unmocked: Vec<Address>,
    authority: Authority,
    script: Mutex<Script>,
    watchers: Mutex<Vec<Watcher>>,
}

struct Mocked {
    upstream: Upstream,
    host: Option<Address>,
    port: u16,
}

/// Whom a call is for.
enum Party {
    /// The index of an upstream.
    Named(usize),
    Other(Address),
    Proxy,
}

impl Party {
    fn is(&self, stub_upstream: &str, shared: &Shared) -> bool {
        match self {
            Self::Named(index) => shared.resolve(stub_upstream) == Some(*index),
            Self::Other(address) => {
                Address::parse(stub_upstream).is_some_and(|own| own.is_same(address))
            }
            Self::Proxy => false,
        }
    }

    fn name(&self, shared: &Shared) -> String {
        match self {
            Self::Named(index) => shared.mocked[*index].upstream.name.clone(),
            Self::Other(address) => address.to_string(),
            Self::Proxy => "the proxy".into(),
        }
    }
}

impl Mocks {
    /// An upstream that has nothing but a loopback `host` is mocked on that host's port, where the app calls it.
    pub async fn start(upstreams: &[Upstream], authority: &Authority) -> Result<Self, MockError> {
        Self::start_sparing(upstreams, authority, &[]).await
    }

    /// The same, with the hosts that a [switchboard](Self::open_switchboard) leaves alone.
    pub async fn start_sparing(
        upstreams: &[Upstream],
        authority: &Authority,
        unmocked: &[String],
    ) -> Result<Self, MockError> {
        let mut mocked: Vec<Mocked> = Vec::new();
        for upstream in upstreams {
            if mocked.iter().any(|other| other.upstream.name == upstream.name) {
                return Err(MockError::RepeatedName { name: upstream.name.clone() });
            }
            mocked.push(Mocked::new(upstream)?);
        }
        let wanted: Vec<_> = mocked.iter().map(|mock| (mock.port, mock.purpose())).collect();
        let listeners = Listener::bind_all(&wanted).await?;
        mocked.iter_mut().zip(&listeners).for_each(|(mock, listener)| mock.port = listener.port);
        let shared = Arc::new(Shared {
            mocked,
            unmocked: unmocked.iter().filter_map(|own| Address::parse(own)).collect(),
            authority: authority.clone(),
            script: Mutex::default(),
            watchers: Mutex::default(),
        });
        let ports = listeners.into_iter().enumerate();
        let ports = ports.map(|(index, listener)| Port::open(listener, index, &shared)).collect();

        let mut environment: Vec<_> = shared
            .mocked
            .iter()
            .filter_map(|mock| Some((mock.upstream.env.clone()?, mock.url())))
            .collect();
        let proxied: Vec<_> = shared.mocked.iter().filter_map(Mocked::proxied_host).collect();
        let mut proxy = None;
        if !proxied.is_empty() {
            let listener = Listener::bind(0, "the proxy of the mocks").await?;
            environment.extend(environment::proxy(listener.port, &proxied));
            let shared = Arc::clone(&shared);
            proxy = Some(listener.serve(move |tcp| serve::proxied(tcp, Arc::clone(&shared))));
        }
        let serves_tls = upstreams.iter().any(|upstream| upstream.tls)
            || proxied.iter().any(|host| host.port != Some(80));
        let trust_file = serves_tls.then(|| trust_file(authority)).transpose()?;
        environment.extend(trust_file.iter().flat_map(|file| trust_variables(file.path())));
        Ok(Self {
            shared,
            ports: tokio::sync::Mutex::new(ports),
            environment,
            proxy,
            switchboard: None,
            _trust_file: trust_file,
        })
    }

    /// Lets an agent lead the app's connections to any host here.
    pub async fn open_switchboard(&mut self) -> Result<(), MockError> {
        let listener = Listener::bind(0, "the switchboard of the mocks").await?;
        let (port, board) = (listener.port, Arc::new(Switchboard::new(self.shared.clone())));
        self.switchboard =
            Some((port, board.clone(), listener.serve(move |tcp| board.clone().converse(tcp))));
        Ok(())
    }

    /// What an agent needs to know of the switchboard.
    pub fn directions(&self) -> Option<serde_json::Value> {
        let (port, ..) = self.switchboard.as_ref()?;
        Some(
            serde_json::json!({"port": port, "authority": self.shared.authority.certificate_pem()}),
        )
    }

    /// The upstreams that an agent has led here.
    pub async fn redirected(&self) -> Vec<String> {
        match &self.switchboard {
            Some((_, board, _)) => board.hosts().await,
            None => Vec::new(),
        }
    }

    /// Whether a call to a `host:port` that no upstream has would land here: through the proxy, or through an agent.
    pub fn catches(&self, address: &str, has_agent: bool) -> bool {
        (self.proxy.is_some() || (has_agent && self.switchboard.is_some()))
            && Address::parse(address)
                .is_some_and(|own| own.port.is_some() && self.shared.would_mock(&own))
    }

    /// The base URL of the mock of that name, without a closing slash.
    pub fn url(&self, name: &str) -> Option<String> {
        self.shared.mocked.iter().find(|mock| mock.upstream.name == name).map(Mocked::url)
    }

    /// The variables that point an app at the mocks: each upstream's `env`; a forward proxy, which forwards
    /// nothing, for those that have only a remote `host`; and a file that trusts the authority, if TLS is served.
    pub fn environment(&self) -> Vec<(String, String)> {
        self.environment.clone()
    }

    /// The upstream that a [`Stub::upstream`] means: by name, by address, else the only one there is,
    /// unless that has another `host`.
    pub fn resolve(&self, stub_upstream: &str) -> Option<&Upstream> {
        let mock = self.shared.mocked.get(self.shared.resolve(stub_upstream)?)?;
        Some(&mock.upstream)
    }

    /// These stubs answer from now on, and the log starts anew. An upstream with a `Refused` stub closes its
    /// port and its connections until the next call of this.
    pub async fn arm(&self, stubs: &[Stub]) {
        self.arm_for(stubs, usize::MAX).await;
    }

    /// The same, but each stub answers only `spare` times beyond its calls. An app that asks for pages until they run
    /// out would otherwise never stop.
    pub async fn arm_for(&self, stubs: &[Stub], spare: usize) {
        let (mut ports, script) = (self.ports.lock().await, Script::new(stubs, spare));
        let is_down =
            |index| script.outage(&|own| Party::Named(index).is(own, &self.shared)).is_some();
        let refusing: Vec<_> = (0..ports.len()).map(is_down).collect();
        *locked(&self.shared.script) = script;
        for (port, refuses) in ports.iter_mut().zip(refusing) {
            if refuses {
                port.refuse().await;
            } else {
                port.listen(&self.shared).await;
            }
        }
    }

    /// The upstreams that the last [`arm`](Self::arm) could not bring back, because another program took
    /// their port while they refused connections. Each `arm` tries again.
    pub async fn lost(&self) -> Vec<&Upstream> {
        let ports = self.ports.lock().await;
        let all = self.shared.mocked.iter().zip(ports.iter());
        all.filter(|(_, port)| port.is_lost()).map(|(mock, _)| &mock.upstream).collect()
    }

    /// What was received since the last [`arm`](Self::arm). A call is here before it is answered. Of a flood,
    /// the later calls lack their contents, and the latest are left out.
    pub fn calls(&self) -> Vec<UpstreamCall> {
        locked(&self.shared.script).calls()
    }

    /// Tells of each call from now on, before it is answered.
    pub fn watch(&self, on_call: impl Fn(&UpstreamCall) + Send + Sync + 'static) {
        locked(&self.shared.watchers).push(Arc::new(on_call));
    }
}

impl Shared {
    fn resolve(&self, stub_upstream: &str) -> Option<usize> {
        let named = self.mocked.iter().position(|mock| mock.upstream.name == stub_upstream);
        named
            .or_else(|| self.at(&Address::parse(stub_upstream)?))
            .or(matches!(&self.mocked[..], [only] if only.host.is_none()).then_some(0))
    }

    fn party(&self, address: &Address) -> Party {
        self.at(address).map_or_else(|| Party::Other(address.clone()), Party::Named)
    }

    /// For a host that no upstream has.
    fn would_mock(&self, address: &Address) -> bool {
        let is_spared = |own: &Address| {
            own.host == address.host && own.port.is_none_or(|_| own.port == address.port)
        };
        !address.is_loopback() && !self.unmocked.iter().any(is_spared)
    }

    fn at(&self, address: &Address) -> Option<usize> {
        let known = |mock: &Mocked| mock.host.as_ref().is_some_and(|host| host.is_same(address));
        let listens = |mock: &Mocked| Address::loopback(mock.port).is_same(address);
        self.mocked.iter().position(known).or_else(|| self.mocked.iter().position(listens))
    }
}

impl Mocked {
    /// With the port that it wants, which may be 0.
    fn new(upstream: &Upstream) -> Result<Self, MockError> {
        let parse = |host: &String| {
            Address::parse(host).ok_or_else(|| MockError::BadHost {
                name: upstream.name.clone(),
                host: host.clone(),
            })
        };
        let host = upstream.host.as_ref().map(parse).transpose()?;
        let mut mock = Self { upstream: upstream.clone(), host, port: upstream.port.unwrap_or(0) };
        if let Some(host) = mock.only_host().filter(|host| host.is_loopback()) {
            mock.port = host.port.unwrap_or(if upstream.tls { 443 } else { 80 });
        }
        Ok(mock)
    }

    /// The host, if nothing else leads the app to the mock.
    fn only_host(&self) -> Option<&Address> {
        self.host.as_ref().filter(|_| self.upstream.env.is_none() && self.upstream.port.is_none())
    }

    fn proxied_host(&self) -> Option<&Address> {
        self.only_host().filter(|host| !host.is_loopback())
    }

    fn url(&self) -> String {
        local_url(self.upstream.tls, self.port)
    }

    fn purpose(&self) -> String {
        format!("the mock of {:?}", self.upstream.name)
    }
}
