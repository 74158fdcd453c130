use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use futures_util::future::join_all;
use shakedown_model::{Param, Step, Target};
use shakedown_runner::{Options, Runner, Stop};
use tokio::io::AsyncWriteExt;

use crate::shop::Shop;
use crate::support::*;

/// Answers every request on a connection with the same bytes.
async fn always(bytes: Vec<u8>) -> (String, Arc<AtomicUsize>) {
    raw(move |mut stream| {
        let bytes = bytes.clone();
        async move {
            while read_head(&mut stream).await.is_some() && stream.write_all(&bytes).await.is_ok() {
            }
        }
    })
    .await
}

/// Writes these bytes after a request's head, and then keeps the connection open or closes it.
async fn once(bytes: &'static [u8], hold: bool) -> String {
    let handle = move |mut stream| async move {
        if read_head(&mut stream).await.is_some()
            && AsyncWriteExt::write_all(&mut stream, bytes).await.is_ok()
            && hold
        {
            std::future::pending::<()>().await;
        }
    };
    raw(handle).await.0
}

#[tokio::test]
async fn one_connection_carries_many_requests() {
    let (url, connections) = always(answer(200, "", "ok")).await;
    let runner = start(target(&url)).await;
    assert_eq!(outcomes(&play(&runner, vec![step("GET /a", None); 300]).await), ["200"; 300]);
    assert_eq!(
        connections.load(SeqCst),
        2,
        "one to see that the port is open, and one for the requests"
    );
    assert_eq!((runner.requests(), runner.tallies()["GET /a"].statuses[&200]), (300, 300));
}

#[tokio::test]
async fn a_stale_connection_is_no_failure() {
    let (url, _) = raw(|mut stream| async move {
        read_head(&mut stream).await;
        let _ = stream.write_all(&answer(200, "", "")).await;
        read_head(&mut stream).await;
    })
    .await;
    let runner = start(target(&url)).await;
    assert_eq!(outcomes(&play(&runner, vec![step("POST /a", None); 4]).await), ["200"; 4]);
}

#[tokio::test]
async fn a_missing_broken_or_halved_answer_is_dropped() {
    for bytes in
        [&b""[..], b"not HTTP\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"]
    {
        let runner = start(target(&once(bytes, false).await)).await;
        assert_eq!(outcomes(&play(&runner, vec![step("GET /", None); 4]).await), ["Dropped"; 4]);
    }
}

#[tokio::test]
async fn the_time_limit_fails_a_missing_head_and_cuts_a_slow_body() {
    let limited =
        |url: String| start(Target { timeout: Duration::from_millis(700), ..target(&url) });
    assert_eq!(
        outcome(&limited(once(b"", true).await).await, step("GET /", None)).await,
        "Timeout"
    );
    let runner = limited(once(b"HTTP/1.1 200 OK\r\n\r\ndrip", true).await).await;
    let trace = play(&runner, vec![step("GET /", None)]).await;
    assert!(trace.steps[0].response().unwrap().truncated && body(&trace, 0) == "drip");
}

#[tokio::test]
async fn bodies_are_decompressed_up_to_the_limit() {
    fn packed<W: Write>(
        mut encoder: W,
        text: &str,
        finish: fn(W) -> std::io::Result<Vec<u8>>,
    ) -> Vec<u8> {
        encoder.write_all(text.as_bytes()).unwrap();
        finish(encoder).unwrap()
    }
    let (level, large) = (Compression::fast(), "a".repeat(100_000));
    let gzip = |text| packed(GzEncoder::new(Vec::new(), level), text, GzEncoder::finish);
    for (coding, bytes, expected) in [
        ("gzip", gzip("hello"), "hello"),
        (
            "deflate",
            packed(ZlibEncoder::new(Vec::new(), level), "hello", ZlibEncoder::finish),
            "hello",
        ),
        (
            "deflate",
            packed(DeflateEncoder::new(Vec::new(), level), "hello", DeflateEncoder::finish),
            "hello",
        ),
        ("br", b"\x0b\x02\x80hello\x03".to_vec(), "hello"),
        ("gzip", b"not gzip".to_vec(), "not gzip"),
        ("gzip", gzip(&large), &large[..5000]),
        ("identity", large.clone().into_bytes(), &large[..5000]),
    ] {
        let (url, _) = always(answer(200, &format!("Content-Encoding: {coding}\r\n"), bytes)).await;
        let trace = play(
            &start(Target { max_body_bytes: 5000, ..target(&url) }).await,
            vec![step("GET /", None)],
        )
        .await;
        assert_eq!(body(&trace, 0), expected, "{coding}");
        assert_eq!(trace.steps[0].response().unwrap().truncated, expected.len() == 5000);
    }
}

#[tokio::test]
async fn an_early_answer_to_an_upload_is_an_answer() {
    let runner =
        start(target(&once(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", false).await))
            .await;
    let upload = Step::send(request("POST /").with_json("a".repeat(8 << 20).into()), None);
    assert_eq!(outcomes(&play(&runner, vec![upload; 2]).await), ["413"; 2]);
}

#[tokio::test]
async fn a_step_sets_headers_but_not_the_framing() {
    let runner = start(target(&Shop::open().await.url)).await;
    let mut own = request("POST /echo").with_json(7.into());
    own.headers = vec![Param::new("Accept", "a/b\r\nX: y"), Param::new("Content-Length", "99")];
    let mut broken = request("GET /echo");
    broken.headers.push(Param::new("no name", ""));
    let trace = play(&runner, vec![Step::send(own, None), Step::send(broken, None)]).await;
    assert_eq!(outcomes(&trace), ["200", "Unavailable"]);
    for part in
        [r#""accept": "a/b%0D%0AX: y""#, r#""content-length": "1""#, r#""user-agent": "shakedown/"#]
    {
        assert!(body(&trace, 0).contains(part), "{part}");
    }
}

#[tokio::test]
async fn a_limited_request_is_retried_a_few_times() {
    let limits = Arc::new(AtomicUsize::new(0));
    let handler = move |uri: axum::http::Uri| async move {
        let limited = uri.path() == "/always" || limits.fetch_add(1, SeqCst) < 2;
        let status = if limited {
            axum::http::StatusCode::TOO_MANY_REQUESTS
        } else {
            axum::http::StatusCode::OK
        };
        (status, [("retry-after", "0")])
    };
    let runner = start(target(&serve(axum::Router::new().fallback(handler)).await)).await;
    assert_eq!(
        (outcome(&runner, step("GET /twice", None)).await.as_str(), runner.requests()),
        ("200", 3)
    );
    assert_eq!(outcomes(&play(&runner, vec![step("GET /always", None); 50]).await), ["429"; 50]);
    assert_eq!(runner.tallies()["GET /always"].requests, 53);
}

#[tokio::test]
async fn the_limit_on_requests_holds_across_workers() {
    let shop = Shop::open().await;
    let options = Options { max_requests: Some(25), ..Options::default() };
    let runner = Runner::start(shop.target(crate::shop::json_login()), options).await.unwrap();
    let traces =
        join_all((0..16).map(|_| play(&runner, vec![step("GET /me", Some("alice")); 3]))).await;
    assert_eq!((shop.state().seen.len(), runner.requests()), (25, 25));
    assert!(runner.is_over() && traces.iter().any(|trace| trace.stopped()));
}

#[tokio::test]
async fn a_stop_ends_a_request_in_flight() {
    let stop = Stop::default();
    let on_request = stop.clone();
    let (url, _) = raw(move |mut stream| {
        let stop = on_request.clone();
        async move {
            read_head(&mut stream).await.inspect(|_| stop.stop());
            std::future::pending().await
        }
    })
    .await;
    let runner = Runner::start(target(&url), Options { stop, ..Options::default() }).await.unwrap();
    // Spawned, which also shows that a run can move between threads.
    let running = tokio::spawn(async move { play(&runner, vec![step("GET /", None); 2]).await });
    assert_eq!(outcomes(&running.await.unwrap()), ["Stopped"; 2]);
}
