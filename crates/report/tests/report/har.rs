//! The log of requests, on stderr and as HAR.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use shakedown_model::event::Logged;
use shakedown_model::{Body, Content, Event, Exchange, Param, Request};
use shakedown_report::Reporter;

use crate::support::{Bench, column, sample, with};

fn sent(status: Option<u16>, content: Content) -> Event {
    let body = Some(Body { media_type: "text/plain".into(), content });
    Event::Exchange(Box::new(Logged {
        started: UNIX_EPOCH + Duration::from_millis(1_700_000_000_123),
        user: Some("alice".into()),
        method: "PUT".into(),
        url: "http://127.0.0.1:8080/a?q=x%20y&flag".into(),
        request_headers: vec![("accept".into(), "*/*".into())],
        exchange: Exchange {
            request: Some(Request { body, ..Request::new("PUT", "/a") }),
            status,
            headers: vec![Param::new("content-type", "text/html")],
            problem: status.is_none().then(|| "the app died".into()),
            milliseconds: 7,
            ..Exchange::default()
        },
    }))
}

fn logging() -> Bench {
    let mut bench = Bench::new();
    bench.options.har = Some(bench.path("logs/run.har"));
    bench
}

#[test]
fn every_request_is_logged_from_before_the_start() {
    let mut bench = logging();
    bench.options.verbose = true;
    let mut events =
        with(sample::run(sample::info(), &[]), [sent(None, Content::Binary(vec![255]))]);
    events.insert(0, sent(Some(204), Content::Text("hi".into())));
    let stderr = bench.feed(events).stderr;
    assert!(
        stderr.starts_with("PUT http://127.0.0.1:8080/a?q=x%20y&flag as alice -> 204 (7 ms)\n")
    );
    assert!(stderr.contains("-> the app died (7 ms)\n"));
    let entries = &bench.json("logs/run.har")["log"]["entries"];
    assert_eq!(entries[0]["startedDateTime"], "2023-11-14T22:13:20.123Z");
    let query = json!([{"name": "q", "value": "x y"}, {"name": "flag", "value": ""}]);
    assert_eq!(entries[0]["request"]["queryString"], query);
    assert_eq!(column(&column(entries, "response"), "status"), json!([204, 0]));
    assert_eq!(
        column(&column(&column(entries, "request"), "postData"), "text"),
        json!(["hi", "/w=="])
    );
}

#[test]
fn a_run_that_fails_to_start_logs_beside_the_earlier_log() {
    let bench = logging();
    bench.run(&[]);
    let stderr = bench.feed(vec![sent(Some(401), Content::Text(String::new()))]).stderr;
    assert_eq!(bench.json("logs/run.har")["log"]["entries"], json!([]));
    assert_eq!(
        bench.json("logs/run.unstarted.har")["log"]["entries"][0]["response"]["status"],
        401
    );
    assert!(stderr.contains("run.unstarted.har") && !stderr.contains("PUT"));
}

#[test]
fn a_log_that_cannot_be_written_is_refused_early() {
    let mut bench = Bench::new();
    bench.options.har = Some(bench.top.path().to_owned());
    assert!(Reporter::new(bench.options.clone()).is_err());
}
