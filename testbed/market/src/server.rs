//! Connections: accepting them, closing them politely, and losing them on purpose.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::flaws::Flaws;
use crate::reply::{Failure, Silence};
use crate::router::router;

const MAX_BODY_BYTES: usize = 256 * 1024;
const LINGER: Duration = Duration::from_secs(1);
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

/// Serves the market until the future is dropped.
///
/// When the `app-died` flaw is set off, the port and every connection close and this returns an error,
/// on which a program should exit. A listener that is not on loopback is refused.
pub async fn serve(listener: TcpListener, flaws: Flaws) -> io::Result<()> {
    if !listener.local_addr()?.ip().is_loopback() {
        return Err(io::Error::other("the practice market listens on loopback only"));
    }
    let router = router(flaws)?;
    let died = Arc::new(Notify::new());
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(converse(stream, router.clone(), died.clone()));
                }
                // A lack of file descriptors passes as connections close.
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
            Some(_) = connections.join_next() => {}
            () = died.notified() => break,
        }
    }
    // The port closes first, so that a client that loses its connection cannot open another.
    drop(listener);
    connections.shutdown().await;
    Err(io::Error::other("the market stopped on a fatal error"))
}

async fn converse(mut stream: TcpStream, router: Router, died: Arc<Notify>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| answer(request, &router, &died));
    // A failed exchange ends the connection, which is all that there is to do about it.
    let _ = http1::Builder::new()
        .auto_date_header(false)
        .serve_connection(TokioIo::new(&mut stream), service)
        .await;
    // Closing with input unread would reset the connection, and could cost the client its answer.
    stream.shutdown().await?;
    tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    Ok(())
}

async fn answer(
    request: Request<Incoming>,
    router: &TowerToHyperService<Router>,
    died: &Notify,
) -> io::Result<Response> {
    let (head, body) = request.into_parts();
    let body = match read_body(body).await {
        Ok(body) => body,
        Err(failure) => return Ok(failure.into_response()),
    };
    let Ok(response) = router.call(Request::from_parts(head, Body::from(body))).await;
    match response.extensions().get::<Silence>().copied() {
        None => Ok(response),
        Some(Silence::Drop) => Err(io::ErrorKind::ConnectionAborted.into()),
        // hyper drops this future when the client gives up.
        Some(Silence::Hang) => std::future::pending().await,
        Some(Silence::Exit) => {
            died.notify_one();
            std::future::pending().await
        }
    }
}

/// Reads even an oversized body to its end, so that the connection stays usable.
async fn read_body(mut body: Incoming) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Failure::bad_request("The body is cut short"))?;
        if let Some(data) = frame.data_ref().filter(|_| bytes.len() <= MAX_BODY_BYTES) {
            bytes.extend_from_slice(data);
        }
    }
    if bytes.len() > MAX_BODY_BYTES {
        return Err(Failure::new(hyper::StatusCode::PAYLOAD_TOO_LARGE, "The body is too large"));
    }
    Ok(bytes)
}
