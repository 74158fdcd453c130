//! One connection to a mock: its requests, their answers, and the faults that end it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use shakedown_model::stub::{Fault, Reply, UpstreamCall};
use shakedown_model::{Content, wire};
use shakedown_traffic::message;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::{Party, Shared};
use crate::address::{Address, LOOPBACK};
use crate::locked;
use crate::messages::{self, HOP_BY_HOP, Kept};
use crate::net::{Stream, http_server};
use crate::tunnel::{self, Opening};

/// It ends in an empty line, so that no client waits for the rest of a head.
const NOT_HTTP: &[u8] = b"\x00\xff\xfe this is not HTTP\r\n\r\n";

const SILENCE: Duration = Duration::from_secs(2);

/// Whom the requests of a connection are for.
enum Callee {
    Upstream(usize),
    /// The far end of a tunnel.
    Host(Address),
    /// Each request names its own.
    InUrl,
}

/// How a connection ends in place of an answer.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Ending {
    #[error("the stub resets the connection")]
    Reset,
    #[error("the stub answers with bytes that are not HTTP")]
    Malformed,
}

pub(super) async fn direct(tcp: TcpStream, upstream: usize, shared: Arc<Shared>) {
    let tls = shared.mocked.get(upstream).is_some_and(|mock| mock.upstream.tls);
    if let Some(stream) = shared.authority.accept(tcp, tls, LOOPBACK).await {
        converse(stream, &Callee::Upstream(upstream), &shared).await;
    }
}

/// A connection to the forward proxy, which plays every host and connects to none.
pub(super) async fn proxied(tcp: TcpStream, shared: Arc<Shared>) {
    match tunnel::opening(tcp).await {
        Some(Opening::Requests(tcp)) => converse(Box::new(tcp), &Callee::InUrl, &shared).await,
        Some(Opening::Tunnel(tunnel)) => {
            let address = tunnel.address.clone();
            if locked(&shared.script)
                .outage(&|own| shared.party(&address).is(own, &shared))
                .is_some()
            {
                let error = json!({"error": format!("{address} refuses connections")});
                tunnel.refuse(StatusCode::BAD_GATEWAY, &error).await;
            } else if let Some((stream, _)) = tunnel.intercept(&shared.authority).await {
                converse(stream, &Callee::Host(address), &shared).await;
            }
        }
        None => {}
    }
}

/// A connection that the agent has led here in place of `address`.
pub(super) async fn redirected(tcp: TcpStream, address: Address, shared: Arc<Shared>) {
    // In a protocol that is not HTTP, the app may wait for a greeting.
    let Ok(Some(tls)) = tokio::time::timeout(SILENCE, tunnel::speaks_tls(&tcp)).await else {
        return;
    };
    if let Some(stream) = shared.authority.accept(tcp, tls, &address.host).await {
        converse(stream, &Callee::Host(address), &shared).await;
    }
}

/// Failures to write are ignored throughout: they mean that the app has hung up, which it is free to do.
async fn converse(mut stream: Stream, callee: &Callee, shared: &Shared) {
    let ending = OnceLock::new();
    let service = service_fn(|request| async {
        answer(request, callee, shared).await.map_err(|fault| *ending.get_or_init(|| fault))
    });
    let _ = http_server().serve_connection(TokioIo::new(&mut stream), service).await;
    match ending.get() {
        Some(Ending::Reset) => {
            let _ = stream.tcp().set_zero_linger();
        }
        Some(Ending::Malformed) => {
            let _ = stream.write_all(NOT_HTTP).await;
            let _ = stream.shutdown().await;
        }
        None => {}
    }
}

async fn answer(
    request: Request<Incoming>,
    callee: &Callee,
    shared: &Shared,
) -> Result<Response<Full<Bytes>>, Ending> {
    let (head, body) = request.into_parts();
    let body = Kept::read(body).await.bytes;
    let (target, headers) = (messages::target(&head.uri), messages::pairs(&head.headers));
    let size = body.len()
        + target.len()
        + headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
    let request = message::request(head.method.as_str(), &target, &headers, &body);
    let party = identify(callee, &head.uri, shared);

    let (call, stub) = {
        let (mut script, is_meant) = (locked(&shared.script), |own: &str| party.is(own, shared));
        // A connection that is open, or the proxy's, can come no nearer to being refused than by a reset.
        let outage = script.outage(&is_meant).map(|(index, stub)| (index, stub.clone()));
        let (index, stub) = outage.or_else(|| script.take(&is_meant, &request)).unzip();
        let call =
            UpstreamCall { upstream: party.name(shared), request, stub: index, shapes: Vec::new() };
        script.log(&call, size);
        (call, stub)
    };
    let watchers = locked(&shared.watchers).clone();
    watchers.iter().for_each(|watcher| watcher(&call));

    let Some(stub) = stub else { return Ok(unmatched(&call, shared)) };
    match stub.fault {
        Some(Fault::Refused | Fault::Unresolved | Fault::Reset) => return Err(Ending::Reset),
        Some(Fault::Malformed) => return Err(Ending::Malformed),
        Some(Fault::Slow { milliseconds }) => {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await
        }
        None => {}
    }
    Ok(render(&stub.reply))
}

fn identify(callee: &Callee, uri: &http::Uri, shared: &Shared) -> Party {
    match callee {
        Callee::Upstream(index) => Party::Named(*index),
        Callee::Host(address) => shared.party(address),
        Callee::InUrl => {
            let address = uri.host().and_then(|_| Address::parse(&uri.to_string()));
            address.map_or(Party::Proxy, |address| shared.party(&address))
        }
    }
}

fn unmatched(call: &UpstreamCall, shared: &Shared) -> Response<Full<Bytes>> {
    let stubs: indexmap::IndexSet<_> = locked(&shared.script)
        .stubs()
        .map(|stub| format!("{} {} of {}", stub.method, stub.path, stub.upstream))
        .collect();
    let error = format!("Shakedown's mock of {} has no stub for this call", call.upstream);
    messages::json(StatusCode::NOT_FOUND, &json!({"error": error, "stubs": Vec::from_iter(stubs)}))
}

/// A reply without a status is a 200, and one whose status cannot end an exchange is a 500.
fn render(reply: &Reply) -> Response<Full<Bytes>> {
    let mut response = Response::<Full<Bytes>>::default();
    if reply.status != 0 {
        let status =
            StatusCode::from_u16(reply.status).ok().filter(|status| !status.is_informational());
        *response.status_mut() = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    }
    let value = |text: &str| HeaderValue::from_str(&wire::header_value(text)).ok();
    // A recording's framing no longer fits the body, and only opaque bytes can still be compressed.
    let is_opaque =
        reply.body.as_ref().is_some_and(|body| matches!(body.content, Content::Binary(_)));
    let fits = |name: &HeaderName| {
        !HOP_BY_HOP.contains(&name.as_str())
            && name != CONTENT_LENGTH
            && (is_opaque || name != CONTENT_ENCODING)
    };
    for header in reply.headers.iter().take(crate::net::MOST_HEADERS) {
        let name = HeaderName::try_from(&header.name).ok().filter(fits);
        if let Some((name, value)) = name.zip(value(&header.value)) {
            response.headers_mut().append(name, value);
        }
    }
    if let Some(body) = &reply.body {
        let (media_type, bytes) = wire::body(body);
        if let Some(media_type) = value(&media_type).filter(|value| !value.is_empty()) {
            response.headers_mut().insert(CONTENT_TYPE, media_type);
        }
        *response.body_mut() = bytes.into();
    }
    response
}
