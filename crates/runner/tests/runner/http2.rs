use ::http::{Request, Response};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;
use shakedown_model::{Step, Target};
use shakedown_runner::RunnerError;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::support::*;

/// Speaks only HTTP/2, and repeats each request. `/refuse` and `/break` reset their streams.
pub async fn echo(io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {
    let answer = async |request: Request<Incoming>| {
        let line = format!("{:?} {} ", request.version(), request.uri());
        match request.uri().path() {
            "/refuse" => return Err(h2::Error::from(h2::Reason::ENHANCE_YOUR_CALM)),
            "/break" => return Err(h2::Error::from(h2::Reason::INTERNAL_ERROR)),
            _ => {}
        }
        let body = request.into_body().collect().await.unwrap().to_bytes();
        Ok(Response::new(Full::new(Bytes::from([line.as_bytes(), &body].concat()))))
    };
    let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
    let _ = server.serve_connection(TokioIo::new(io), service_fn(answer)).await;
}

#[tokio::test]
async fn it_is_spoken_when_asked_for_and_to_a_server_that_takes_nothing_else() {
    let (url, connections) = raw(echo).await;
    for http2 in [true, false] {
        let runner = start(Target { http2, ..target(&url) }).await;
        let post = Step::send(request("POST /a/../b").with_json(json!([1])), None);
        let trace = play(&runner, vec![post; 20]).await;
        assert_eq!(outcomes(&trace), ["200"; 20], "asked for: {http2}");
        assert_eq!(body(&trace, 19), format!("HTTP/2.0 {url}/a/../b [1]"));
    }
    assert!(connections.load(std::sync::atomic::Ordering::SeqCst) < 10);
}

#[tokio::test]
async fn a_refused_stream_is_no_failure_and_a_broken_one_is() {
    let runner = start(Target { http2: true, ..target(&raw(echo).await.0) }).await;
    let steps = ["GET /refuse", "GET /break", "GET /"].map(|operation| step(operation, None));
    assert_eq!(outcomes(&play(&runner, steps.into()).await), ["Unavailable", "Dropped", "200"]);
}

#[tokio::test]
async fn a_server_without_it_is_named() {
    let (url, _) = raw(async |mut stream| {
        use tokio::io::AsyncWriteExt;
        read_head(&mut stream).await;
        let _ = stream.write_all(&answer(400, "", "")).await;
        let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
    })
    .await;
    let error = start_error(Target { http2: true, ..target(&url) }).await;
    assert!(matches!(error, RunnerError::NoHttp2 { .. }), "{error}");
}
