//! One connection to a proxy: where its requests may go, and who sends them.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{CONNECTION, HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Method, Request, StatusCode};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use super::Shared;
use super::dial::Target;
use super::mapping::{Mapping, Reverse};
use super::relay::{Answer, Switch, own_answer, relay};
use crate::address::LOOPBACK;
use crate::locked;
use crate::net::{Stream, http_server};
use crate::tunnel::{self, Opening, Tunnel};

/// What decides the target of a request.
enum Way {
    Route(Reverse),
    /// The `CONNECT` that it came through, whatever its own headers say.
    Tunnel {
        target: Target,
        client: Option<String>,
    },
    /// Its own URL.
    Url,
}

pub(super) async fn reverse(tcp: TcpStream, route: Reverse, shared: Arc<Shared>) {
    if let Some(stream) = shared.authority.accept(tcp, route.tls, LOOPBACK).await {
        converse(stream, &Way::Route(route), &shared).await;
    }
}

pub(super) async fn forward(tcp: TcpStream, shared: Arc<Shared>) {
    let opened = match tunnel::opening(tcp).await {
        Some(Opening::Requests(tcp)) => Some((Box::new(tcp) as Stream, Way::Url)),
        Some(Opening::Tunnel(tunnel)) => enter(tunnel, &shared).await,
        None => None,
    };
    if let Some((stream, way)) = opened {
        converse(stream, &way, &shared).await;
    }
}

/// The scheme shows only inside the tunnel, so either opens it, and each request is checked again.
async fn enter(tunnel: Tunnel, shared: &Shared) -> Option<(Stream, Way)> {
    let (plain, secure) = (Target::at(&tunnel.address, false)?, Target::at(&tunnel.address, true)?);
    if ![&secure, &plain].iter().any(|target| (shared.settings.allows)(&target.origin)) {
        let advice = shared.turn_away(if plain.port == 80 { &plain } else { &secure });
        tunnel.refuse(StatusCode::FORBIDDEN, &serde_json::json!({"error": advice})).await;
        return None;
    }
    let client = tunnel.credentials.as_deref().and_then(user_name);
    let (stream, tls) = tunnel.intercept(&shared.authority).await?;
    Some((stream, Way::Tunnel { target: if tls { secure } else { plain }, client }))
}

async fn converse(stream: Stream, way: &Way, shared: &Shared) {
    let mut closing = shared.closing.subscribe();
    let switch = Mutex::new(None);
    let service = service_fn(|request| async {
        let (answer, switched) = answer(request, way, shared).await;
        *locked(&switch) = switched;
        Ok::<_, Infallible>(answer)
    });
    let mut server = http_server();
    server.preserve_header_case(true).auto_date_header(false);
    let mut connection =
        pin!(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    // A client that hangs up or speaks no HTTP has been dealt with by the time the connection ends.
    let _ = tokio::select! {
        ended = connection.as_mut() => ended,
        () = async { drop(closing.wait_for(|closing| *closing).await) } => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    let switch = locked(&switch).take();
    if let Some(switch) = switch {
        switch.run().await;
    }
}

async fn answer(
    mut request: Request<Incoming>,
    way: &Way,
    shared: &Shared,
) -> (Answer, Option<Switch>) {
    if request.method() == Method::CONNECT {
        let advice = "CONNECT works only as the first request of a connection to the forward proxy";
        return refusal(StatusCode::METHOD_NOT_ALLOWED, advice);
    }
    let credentials = request.headers().get(PROXY_AUTHORIZATION);
    let named = credentials.and_then(|value| user_name(value.as_bytes()));
    let (target, client) = match way {
        Way::Route(route) => return routed(request, route, named, shared).await,
        Way::Tunnel { target, client } => (target.clone(), client.clone()),
        Way::Url => {
            let Some(target) = target_in(request.uri()) else {
                let advice = "this is Shakedown's forward proxy; name it in HTTP_PROXY and HTTPS_PROXY, and call the app's own URL";
                return refusal(StatusCode::BAD_REQUEST, advice);
            };
            request.headers_mut().remove(HOST);
            (target, named)
        }
    };
    if !(shared.settings.allows)(&target.origin) {
        return refusal(StatusCode::FORBIDDEN, &shared.turn_away(&target));
    }
    if let Ok(host) = HeaderValue::from_str(target.authority()) {
        request.headers_mut().entry(HOST).or_insert(host);
    }
    // A client that is given both kinds of proxy calls the reverse one through the forward one.
    match shared.routes.iter().find(|route| target.is_loopback() && route.port == target.port) {
        Some(route) => routed(request, route, client, shared).await,
        None => relay(request, &target, client.unwrap_or_default(), None, shared).await,
    }
}

async fn routed(
    request: Request<Incoming>,
    route: &Reverse,
    client: Option<String>,
    shared: &Shared,
) -> (Answer, Option<Switch>) {
    let mapping = Mapping::new(route, &shared.routes, request.headers());
    relay(request, &route.target, client.unwrap_or_default(), Some(mapping), shared).await
}

/// The request's body stays unread, so the connection cannot carry another.
fn refusal(status: StatusCode, advice: &str) -> (Answer, Option<Switch>) {
    let mut answer = own_answer(status, advice);
    answer.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    (answer, None)
}

fn target_in(uri: &http::Uri) -> Option<Target> {
    let scheme = match uri.scheme_str()? {
        "ws" => "http",
        "wss" => "https",
        other => other,
    };
    let without_user = uri.authority()?.as_str().rsplit('@').next()?;
    Target::parse(&format!("{scheme}://{without_user}"))
}

/// The user in Basic credentials.
fn user_name(credentials: &[u8]) -> Option<String> {
    let (scheme, encoded) = std::str::from_utf8(credentials).ok()?.trim().split_once(' ')?;
    let pair =
        STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8_lossy(&pair).split(':').next().map(str::to_owned)
}
