//! Tells an agent where each of the app's connections goes. `docs/agent-network.md` has the protocol.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use shakedown_model::stub::{CHOSEN_HOST, CONNECTION, UpstreamCall};
use shakedown_model::{Fault, Request};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{Party, Shared, serve};
use crate::address::Address;
use crate::locked;
use crate::net::{Listener, Server};

/// Databases, caches, brokers and directories.
const LEFT_ALONE: [u16; 27] = [
    389, 636, 1433, 1521, 1883, 2181, 2379, 3306, 4222, 5432, 5671, 5672, 5701, 6379, 6650, 7687,
    8883, 9042, 9092, 9093, 9200, 9300, 11211, 26257, 26379, 27017, 61616,
];
/// File transfer, shells and mail. No mock speaks these, and the real server must not be reached.
const REFUSED: [u16; 10] = [21, 22, 23, 25, 110, 143, 465, 587, 993, 995];
const MOST_HOSTS: usize = 200;
/// Hosts that came from generated values must leave room for the app's own.
const MOST_INVALID: usize = 32;
const LONGEST_LINE: u64 = 4 << 20;

pub(super) struct Switchboard {
    shared: Arc<Shared>,
    /// By address: the port that stands in for it.
    lines: tokio::sync::Mutex<IndexMap<String, (u16, Server)>>,
}

impl Switchboard {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, lines: Default::default() }
    }

    pub async fn hosts(&self) -> Vec<String> {
        let named = |own: &String| {
            Address::parse(own).map(|own| self.shared.party(&own).name(&self.shared))
        };
        self.lines.lock().await.keys().filter_map(named).collect()
    }

    pub async fn converse(self: Arc<Self>, tcp: TcpStream) {
        let (mut stream, mut line) = (BufReader::new(tcp), Vec::new());
        while (&mut stream).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok()
            && line.ends_with(b"\n")
        {
            let answer = self.answer(serde_json::from_slice(&line).unwrap_or_default()).await;
            if stream.write_all(format!("{answer}\n").as_bytes()).await.is_err() {
                return;
            }
            line.clear();
        }
    }

    async fn answer(&self, request: Value) -> Value {
        let host =
            request["host"].as_str().unwrap_or_default().trim_end_matches('.').to_lowercase();
        let port = request["port"].as_u64().and_then(|port| u16::try_from(port).ok());
        match request["op"].as_str() {
            Some("lookup") => self.lookup(&host),
            Some("connect") => self.connect(Address { host, port }).await,
            Some("decoded") => {
                locked(&self.shared.script).note_shape(request["schema"].clone());
                json!({})
            }
            _ => json!({}),
        }
    }

    fn lookup(&self, host: &str) -> Value {
        let shared = &self.shared;
        if shared.unmocked.iter().any(|own| own.host == host && own.port.is_none()) {
            return json!({"direct": true});
        }
        let address_of = |name: &str| {
            let named = shared.mocked.iter().find(|mock| mock.upstream.name == name);
            named.map_or_else(|| Address::parse(name), |mock| mock.host.clone())
        };
        let mut script = locked(&shared.script);
        let outage = script.outage(&|name| address_of(name).is_some_and(|own| own.host == host));
        let Some((index, stub)) = outage.filter(|(_, stub)| stub.fault == Some(Fault::Unresolved))
        else {
            return json!({});
        };
        let call = connection(stub.upstream.clone(), Some(index));
        script.log(&call, 0);
        json!({"unknown": true})
    }

    async fn connect(&self, address: Address) -> Value {
        let (shared, party) = (&self.shared, self.shared.party(&address));
        let has_port = |ports: &[u16]| address.port.is_some_and(|port| ports.contains(&port));
        let is_own_mock = address.is_loopback()
            && shared.mocked.iter().any(|mock| Some(mock.port) == address.port);
        match party {
            _ if is_own_mock => return json!({"direct": true}),
            Party::Named(_) => {}
            _ if !shared.would_mock(&address) || has_port(&LEFT_ALONE) => {
                return json!({"direct": true});
            }
            _ if has_port(&REFUSED) => return json!({}),
            _ => {}
        }
        let is_down = {
            let (mut script, is_meant) =
                (locked(&shared.script), |own: &str| party.is(own, shared));
            let outage = script.outage(&is_meant).map(|(index, _)| index);
            let mut call = connection(party.name(shared), outage);
            call.stub = outage.or_else(|| Some(script.take(&is_meant, &call.request)?.0));
            script.log(&call, 0);
            outage.is_some()
        };
        match self.line(address).await.filter(|_| !is_down) {
            Some(port) => json!({"port": port}),
            None => json!({}),
        }
    }

    async fn line(&self, address: Address) -> Option<u16> {
        let (mut lines, name) = (self.lines.lock().await, address.to_string());
        if let Some((port, _)) = lines.get(&name) {
            return Some(*port);
        }
        let is_invalid =
            |name: &&String| name.contains(".invalid:") && !name.starts_with(CHOSEN_HOST);
        if lines.len() >= MOST_HOSTS
            || (is_invalid(&&name) && lines.keys().filter(is_invalid).count() >= MOST_INVALID)
        {
            return None;
        }
        let (listener, shared) = (Listener::bind(0, "a mock").await.ok()?, self.shared.clone());
        let port = listener.port;
        lines.insert(
            name,
            (
                port,
                listener.serve(move |tcp| serve::redirected(tcp, address.clone(), shared.clone())),
            ),
        );
        Some(port)
    }
}

fn connection(upstream: String, stub: Option<usize>) -> UpstreamCall {
    UpstreamCall { upstream, request: Request::new(CONNECTION, ""), stub, shapes: Vec::new() }
}
