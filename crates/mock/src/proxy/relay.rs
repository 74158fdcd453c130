//! Passing one request to its target, and the answer back.

use bytes::Bytes;
use http::header::{
    ACCEPT_ENCODING, CONNECTION, CONTENT_LENGTH, EXPECT, TRANSFER_ENCODING, UPGRADE,
};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, Uri, Version};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use super::Shared;
use super::dial::{Target, Unanswered};
use super::mapping::Mapping;
use super::record::{Download, Upload};
use crate::messages::{self, HOP_BY_HOP};
use crate::net::{MOST_HEADERS, Stream, Task};

/// What a recording can undo.
const READABLE_CODINGS: [&str; 4] = ["gzip", "deflate", "br", "identity"];

/// The target's answer, or our own.
pub(super) type Answer = Response<Either<Download, Full<Bytes>>>;

/// The two ends of a connection that goes on in another protocol, such as WebSocket.
pub(super) struct Switch {
    client: OnUpgrade,
    target: hyper::upgrade::Upgraded,
}

impl Switch {
    /// Passes bytes both ways, unrecorded, until either end is done.
    pub async fn run(self) {
        if let Ok(client) = self.client.await {
            let (mut client, mut target) = (TokioIo::new(client), TokioIo::new(self.target));
            let _ = tokio::io::copy_bidirectional(&mut client, &mut target).await;
        }
    }
}

pub(super) fn own_answer(status: StatusCode, error: &str) -> Answer {
    messages::json(status, &serde_json::json!({"error": error})).map(Either::Right)
}

pub(super) async fn relay(
    mut request: Request<Incoming>,
    target: &Target,
    client: String,
    mut mapping: Option<Mapping<'_>>,
    shared: &Shared,
) -> (Answer, Option<Switch>) {
    let client_end = hyper::upgrade::on(&mut request);
    let (mut head, body) = request.into_parts();
    let is_chunked = head.headers.contains_key(TRANSFER_ENCODING);
    // An offer of HTTP/2, which Java's client makes unasked, would take the whole connection out of the recording.
    let protocol = strip_hop_by_hop(&mut head.headers).filter(|protocol| protocol != "h2c");
    let swaps = mapping.as_ref().map(Mapping::for_recording).unwrap_or_default();
    let draft = shared.recorder.begin(&head, &target.origin, client, swaps);

    if let Some(mapping) = &mut mapping {
        mapping.request(&mut head.headers);
    }
    prepare(&mut head, is_chunked);
    offer(&mut head.headers, protocol);
    let stream = match shared.dialer.connect(target).await {
        Ok(stream) => stream,
        Err(cause) => {
            match cause {
                Unanswered::Loop => draft.discard(),
                _ => draft.unsent(body).await,
            }
            return (failure(target, &cause), None);
        }
    };
    let (mut response, connection) =
        match send(stream, Request::from_parts(head, draft.upload(body))).await {
            Ok(sent) => sent,
            Err(cause) => return (failure(target, &cause.into()), None),
        };

    let mut switch = None;
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        match hyper::upgrade::on(&mut response).await {
            Ok(target) => switch = Some(Switch { client: client_end, target }),
            Err(cause) => return (failure(target, &cause.into()), None),
        }
    }
    let (mut head, body) = response.into_parts();
    let protocol = strip_hop_by_hop(&mut head.headers).filter(|_| switch.is_some());
    let body = draft.download(&head, body, connection);
    if let Some(mapping) = &mapping {
        mapping.response(&mut head.headers);
    }
    offer(&mut head.headers, protocol);
    head.version = Version::HTTP_11;
    (Response::from_parts(head, Either::Left(body)), switch)
}

/// Each request has a connection of its own: one that the target has closed meanwhile would fail a request
/// that cannot be sent again.
async fn send(
    stream: Stream,
    request: Request<Upload>,
) -> hyper::Result<(Response<Incoming>, Task)> {
    let (mut sender, connection) = http1::Builder::new()
        .preserve_header_case(true)
        .title_case_headers(true)
        .max_headers(MOST_HEADERS)
        .allow_obsolete_multiline_headers_in_responses(true)
        .allow_spaces_after_header_name_in_responses(true)
        .handshake(TokioIo::new(stream))
        .await?;
    // Its failures also reach the answer or its body.
    let connection = Task::spawn(async { drop(connection.with_upgrades().await) });
    Ok((sender.send_request(request).await?, connection))
}

fn failure(target: &Target, cause: &Unanswered) -> Answer {
    let status = match cause {
        Unanswered::Loop => StatusCode::LOOP_DETECTED,
        _ => StatusCode::BAD_GATEWAY,
    };
    own_answer(status, &format!("Shakedown's proxy got no answer from {}: {cause}", target.origin))
}

/// Makes a request to a proxy one to a server.
fn prepare(head: &mut http::request::Parts, is_chunked: bool) {
    head.version = Version::HTTP_11;
    if let Ok(uri) = Uri::try_from(messages::target(&head.uri)) {
        head.uri = uri;
    }
    // The client is told to continue as soon as its body is read.
    head.headers.remove(EXPECT);
    if is_chunked {
        head.headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
    }
    let offered = items(&head.headers, &ACCEPT_ENCODING);
    let is_readable =
        |item: &&str| READABLE_CODINGS.contains(&item.split(';').next().unwrap_or(item).trim());
    let readable: Vec<_> = offered.iter().map(String::as_str).filter(is_readable).collect();
    if readable.len() < offered.len() {
        let codings = if readable.is_empty() { "identity".into() } else { readable.join(", ") };
        head.headers.extend(HeaderValue::try_from(codings).map(|value| (ACCEPT_ENCODING, value)));
    }
}

/// The members of a header that is a list, in lower case.
fn items(headers: &HeaderMap, name: &http::HeaderName) -> Vec<String> {
    let lines = headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(|item| item.trim().to_ascii_lowercase()).collect()
}

/// Gives the protocol that the message wants to switch to.
fn strip_hop_by_hop(headers: &mut HeaderMap) -> Option<HeaderValue> {
    let named = items(headers, &CONNECTION);
    let protocol =
        headers.get(UPGRADE).filter(|_| named.iter().any(|name| name == "upgrade")).cloned();
    if headers.contains_key(TRANSFER_ENCODING) {
        headers.remove(CONTENT_LENGTH);
    }
    for name in named.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
    protocol
}

fn offer(headers: &mut HeaderMap, protocol: Option<HeaderValue>) {
    if let Some(protocol) = protocol {
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(UPGRADE, protocol);
    }
}
