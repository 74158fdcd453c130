//! Connections, and the handling that every request gets.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::call::Call;
use super::random;
use super::reply::{Outcome, Refusal, no_content};

/// Generous, so that an oversized value reaches the handler that has to deal with it.
const MAX_BODY_BYTES: usize = 4 << 20;

pub trait App: Send + Sync + 'static {
    fn route(&self, call: &Call, path: &[&str]) -> impl Future<Output = Outcome> + Send;

    /// Restores the seed data. Tokens stay as valid or as revoked as they were.
    fn reset(&self);
}

pub async fn host(listener: TcpListener, app: impl App) -> io::Result<()> {
    if !listener.local_addr()?.ip().is_loopback() {
        return Err(io::Error::other("the practice services listen on loopback only"));
    }
    let app = Arc::new(app);
    // Dropping the set closes the connections.
    let mut open = JoinSet::new();
    loop {
        while open.try_join_next().is_some() {}
        match listener.accept().await {
            Ok((stream, _)) => drop(open.spawn(attend(stream, app.clone()))),
            // File descriptors come free as connections close.
            Err(_) => sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn attend(mut stream: TcpStream, app: Arc<impl App>) -> io::Result<u64> {
    stream.set_nodelay(true)?;
    let service = service_fn(|request| async {
        let mut response = dispatch(&*app, request).await.into_response();
        let headers = response.headers_mut();
        headers.insert("x-request-id", random().into());
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        Ok::<Response, Infallible>(response)
    });
    // hyper has already answered a message that it could not read.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service).await;
    stream.shutdown().await?;
    // Unread input would turn the close into a reset, which can overtake that answer.
    timeout(Duration::from_secs(1), copy(&mut stream, &mut sink())).await?
}

async fn dispatch(app: &impl App, request: Request<Incoming>) -> Outcome {
    let (head, mut incoming) = request.into_parts();
    let mut body = Some(Vec::new());
    while let Some(frame) = incoming.frame().await {
        let frame =
            frame.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "The body is broken"))?;
        let data = frame.into_data().unwrap_or_default();
        body = body.filter(|body| body.len() + data.len() <= MAX_BODY_BYTES);
        if let Some(body) = &mut body {
            body.extend(data);
        }
    }
    let body = body.ok_or(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "The body is too large"))?;
    let call = Call::new(head, body);
    let path: Vec<&str> = call.path().split('/').skip(1).collect();
    if path == ["_reset"] {
        call.allow("POST")?;
        app.reset();
        return no_content();
    }
    app.route(&call, &path).await
}
