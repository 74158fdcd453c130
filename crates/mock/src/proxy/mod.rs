//! Reverse and forward proxies that record what passes through them.

mod connection;
mod dial;
mod mapping;
mod record;
mod relay;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shakedown_model::recording::Recorded;
use shakedown_model::wire;
use tokio::sync::watch;
use tokio::time::timeout;

use self::dial::{Dialer, Target};
use self::mapping::Reverse;
use self::record::Recorder;
use crate::address::{LOOPBACK, local_url};
use crate::net::{Listener, Server};
use crate::{Authority, MockError, locked};

/// How long [`Proxy::finish`] waits for open exchanges, and then for their last bytes to be written.
const GRACE: Duration = Duration::from_secs(2);
const FLUSH: Duration = Duration::from_millis(250);
const MOST_REFUSED_ORIGINS: usize = 1000;

/// A reverse proxy in front of one service.
#[derive(Clone, Debug)]
pub struct Route {
    pub name: String,
    /// 0 is a free port.
    pub listen: u16,
    /// An origin, `http` or `https`.
    pub target: String,
    /// The proxy serves HTTPS.
    pub tls: bool,
}

#[derive(Clone)]
pub struct Settings {
    pub routes: Vec<Route>,
    /// The port of a forward proxy, if there is to be one; 0 is a free port. It reads what passes through a
    /// `CONNECT`, with the authority's certificates if that is TLS.
    pub forward: Option<u16>,
    /// The forward proxy neither looks up nor connects to any other origin. An origin comes without a default port.
    pub allows: Arc<dyn Fn(&str) -> bool + Send + Sync>,
    /// Towards targets.
    pub tls: Arc<rustls::ClientConfig>,
}

pub struct Proxy {
    shared: Arc<Shared>,
    forward_port: Option<u16>,
    servers: Vec<Server>,
}

/// What the connections need.
struct Shared {
    settings: Settings,
    routes: Vec<Reverse>,
    authority: Authority,
    dialer: Dialer,
    recorder: Arc<Recorder>,
    refused: Mutex<BTreeMap<String, u64>>,
    /// Turns true when connections are to end. Each holds a receiver.
    closing: watch::Sender<bool>,
}

impl Proxy {
    /// `sink` gets each exchange just before the last byte of its answer is passed on, so it should be quick.
    /// An exchange that got no answer comes without one, and one that broke off with a truncated one.
    pub async fn start(
        settings: Settings,
        authority: &Authority,
        sink: impl Fn(Recorded) + Send + Sync + 'static,
    ) -> Result<Self, MockError> {
        let route_ports = settings
            .routes
            .iter()
            .map(|route| (route.listen, format!("the proxy of {:?}", route.name)));
        let forward = settings.forward.map(|port| (port, "the forward proxy".to_owned()));
        let listeners = Listener::bind_all(&Vec::from_iter(route_ports.chain(forward))).await?;
        let ports: Vec<_> = listeners.iter().map(|listener| listener.port).collect();
        let forward_port = ports.get(settings.routes.len()).copied();
        let shared = Arc::new(Shared {
            routes: checked_routes(&settings.routes, &ports)?,
            authority: authority.clone(),
            dialer: Dialer::new(&settings.tls, ports),
            recorder: Arc::new(Recorder::new(sink)),
            refused: Mutex::default(),
            closing: watch::Sender::new(false),
            settings,
        });
        let serve = |(index, listener): (usize, Listener)| {
            let (route, shared) = (shared.routes.get(index).cloned(), Arc::clone(&shared));
            match route {
                Some(route) => listener
                    .serve(move |tcp| connection::reverse(tcp, route.clone(), Arc::clone(&shared))),
                None => listener.serve(move |tcp| connection::forward(tcp, Arc::clone(&shared))),
            }
        };
        let servers = listeners.into_iter().enumerate().map(serve).collect();
        Ok(Self { shared, forward_port, servers })
    }

    /// Each route's name, and the base URL at which it listens.
    pub fn route_urls(&self) -> Vec<(String, String)> {
        let routes = self.shared.routes.iter();
        routes.map(|route| (route.name.clone(), local_url(route.tls, route.port))).collect()
    }

    pub fn forward_url(&self) -> Option<String> {
        self.forward_port.map(|port| local_url(false, port))
    }

    /// The forward proxy's URL for a service whose calls are to be recorded under its name. It has a dummy
    /// password, without which some clients send no user name.
    pub fn forward_url_for(&self, client: &str) -> Option<String> {
        self.forward_port.map(|port| format!("http://{}:x@{LOOPBACK}:{port}", wire::encode(client)))
    }

    /// The origins that the forward proxy turned away, each with how often.
    pub fn refused(&self) -> Vec<(String, u64)> {
        locked(&self.shared.refused).clone().into_iter().collect()
    }

    /// Gives open exchanges a moment to end, and records those that don't as far as they came.
    /// The sink is not called after this returns.
    pub async fn finish(self) {
        // The ports stay open meanwhile, since an open exchange may have yet to make its nested calls.
        let _ = timeout(GRACE, self.shared.recorder.idle()).await;
        self.shared.closing.send_replace(true);
        let _ = timeout(FLUSH, self.shared.closing.closed()).await;
        for server in self.servers {
            server.stop().await;
        }
    }
}

impl Shared {
    /// Counts a refusal, and gives the advice for its answer.
    fn turn_away(&self, target: &Target) -> String {
        let mut refused = locked(&self.refused);
        if refused.len() < MOST_REFUSED_ORIGINS || refused.contains_key(&target.origin) {
            *refused.entry(target.origin.clone()).or_default() += 1;
        }
        format!(
            "Shakedown's proxy does not connect to {}; if it is yours to test, add --allow-host {}",
            target.origin, target.host
        )
    }
}

/// `ports` are all that the proxy listens on, those of the routes first.
fn checked_routes(routes: &[Route], ports: &[u16]) -> Result<Vec<Reverse>, MockError> {
    let mut checked: Vec<Reverse> = Vec::new();
    for (route, &port) in routes.iter().zip(ports) {
        let name = route.name.clone();
        if checked.iter().any(|other| other.name == name) {
            return Err(MockError::RepeatedName { name });
        }
        let Some(target) = Target::parse(&route.target) else {
            return Err(MockError::BadTarget { name, target: route.target.clone() });
        };
        if target.is_loopback() && ports.contains(&target.port) {
            return Err(MockError::OwnTarget { name, target: target.origin });
        }
        checked.push(Reverse { name, port, tls: route.tls, target });
    }
    Ok(checked)
}
