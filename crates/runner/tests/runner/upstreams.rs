//! Stubs, the callback listener and the clock, with an app that fetches what it is asked to.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use serde_json::json;
use shakedown_model::{
    Action, Fault, Login, Reply, Request, Slot, Source, Step, Stub, Target, Trace, Upstream, wire,
};
use shakedown_runner::Runner;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

async fn fetch(url: &str) -> Option<String> {
    let (address, path) = url.strip_prefix("http://")?.split_once('/')?;
    let mut stream = TcpStream::connect(address).await.ok()?;
    let head = format!("GET /{path} HTTP/1.0\r\nX-Api-Key: the-apps-own-key\r\n\r\n");
    stream.write_all(head.as_bytes()).await.ok()?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.ok()?;
    Some(answer.split_once("\r\n\r\n")?.1.to_owned())
}

/// The app serves one request at a time. It answers with what its `url`, or else the same path of
/// `rates`, gives.
async fn app() -> Runner {
    let (rates, turn) = (Arc::new(OnceLock::new()), Arc::new(tokio::sync::Mutex::new(())));
    let base = rates.clone();
    let handler = move |uri: Uri| async move {
        let named = uri.query().and_then(|query| query.strip_prefix("url=")).map(wire::decode);
        let url = named.map_or_else(|| format!("{}{uri}", base.get().unwrap()), String::from);
        // In a task of its own, so that it goes on when its caller hangs up.
        let work = tokio::spawn(async move {
            let _turn = turn.lock().await;
            fetch(&url).await
        });
        work.await.unwrap().ok_or(StatusCode::BAD_GATEWAY)
    };
    let mut target = target(&serve(Router::new().fallback(handler)).await);
    let (env, host) = (Some("RATES_URL".into()), Some("rates.test:80".into()));
    target.upstreams.push(Upstream { name: "rates".into(), env, host, ..Upstream::default() });
    target.access.login = Some(Login { path: "/login".into(), ..Login::default() });
    target.access.users.push(user("alice"));
    let (runner, log) = start_logged(Target { timeout: Duration::from_secs(1), ..target }).await;
    let told = warnings(&log).remove(0);
    rates.set(told.split(['=', ';']).nth(1).unwrap().to_owned()).unwrap();
    runner
}

fn stub(path: &str, body: serde_json::Value) -> Stub {
    let reply =
        Reply { status: 200, body: Request::default().with_json(body).body, headers: vec![] };
    let (upstream, method) = ("rates.test:80".into(), "GET".into());
    Stub { upstream, method, path: path.into(), reply, calls: 1, ..Stub::default() }
}

fn stubbed(operation: &str, stubs: impl Into<Vec<Stub>>) -> Step {
    Step { stubs: stubs.into(), ..step(operation, None) }
}

fn answering(trace: &Trace) -> Vec<Vec<Option<usize>>> {
    trace.steps.iter().map(|step| step.calls.iter().map(|call| call.stub).collect()).collect()
}

#[tokio::test]
async fn each_step_has_its_own_stubs_and_calls() {
    let runner = app().await;
    let foreign = Stub {
        upstream: "other.test:80".into(),
        fault: Some(Fault::Refused),
        ..stub("/a", json!(0))
    };
    assert!(runner.has_upstream("rates") && !runner.has_upstream(&foreign.upstream));
    let steps = vec![
        stubbed("GET /a", [foreign, stub("/a", json!(1))]),
        step("GET /a", None),
        stubbed("GET /b", [stub("/c", json!(3))]),
        Step { together: true, ..stubbed("GET /c", [stub("/b", json!(2))]) },
    ];
    let trace = play(&runner, steps).await;
    assert_eq!([0, 2, 3].map(|index| body(&trace, index)), ["1", "2", "3"]);
    assert!(body(&trace, 1).contains("has no stub"));
    assert_eq!(answering(&trace), [[Some(1)], [None], [Some(0)], [Some(0)]]);
    let shown = serde_json::to_string(&runner.redactor().exchange(&trace.steps[0]).calls).unwrap();
    assert!(shown.contains("x-api-key") && !shown.contains("own-key"), "{shown}");
}

#[tokio::test]
async fn standing_stubs_answer_what_no_step_does() {
    let runner = app().await;
    let token = |text| stub("/login", json!({"token": text}));
    assert!(runner.prepare(&[]).await.is_err());
    runner.set_standing_stubs(vec![token("t"), stub("/a", json!(1)), stub("/a", json!(9))]);
    runner.prepare(&[]).await.unwrap();
    let steps = vec![
        stubbed("GET /a", [stub("/b", json!(2))]),
        stubbed("GET /a", [Stub { calls: 0, ..stub("/a", json!(3)) }]),
        Step { user: Some("alice".into()), stubs: vec![token("u")], ..Step::new(Action::Login {}) },
    ];
    let trace = play(&runner, steps).await;
    assert_eq!([0, 1].map(|index| body(&trace, index)), ["1", "3"]);
    assert_eq!(answering(&trace), [vec![], vec![Some(0)], vec![Some(0)]]);
}

#[tokio::test]
async fn a_fault_ends_with_its_step() {
    let runner = app().await;
    let faults =
        [Fault::Refused, Fault::Reset, Fault::Malformed, Fault::Slow { milliseconds: 600_000 }];
    let steps = faults.into_iter().flat_map(|fault| {
        [Some(fault), None].map(|fault| stubbed("GET /a", [Stub { fault, ..stub("/a", json!(1)) }]))
    });
    let trace = play(&runner, steps.collect()).await;
    assert_eq!(outcomes(&trace), ["502", "200", "502", "200", "502", "200", "Timeout", "200"]);
}

#[tokio::test]
async fn only_a_visit_of_its_own_url_counts_for_a_step() {
    let runner = app().await;
    let given = |name: &str| step("GET /a", None).bind(Slot::Query(name.into()), Source::Callback);
    let sent = Source::Sent { step: 2, slot: Slot::Query("kept".into()) };
    let later = step("GET /a", None).bind(Slot::Query("url".into()), sent);
    let trace = play(&runner, vec![given("url"), given("note"), given("kept"), later]).await;
    assert_eq!(
        Vec::from_iter(trace.steps.iter().map(|step| step.called_back)),
        [true, false, true, false]
    );
    assert!(!play(&runner, vec![given("note")]).await.steps[0].called_back);
}

#[cfg(unix)]
#[tokio::test]
async fn a_long_wait_moves_the_clock_until_the_scenario_ends() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = target(&serve(Router::new()).await);
    let waits =
        || [3_600_000, 1, 5001].map(|milliseconds| Step::new(Action::Wait { milliseconds }));
    assert_eq!(outcome(&start(target.clone()).await, waits()[0].clone()).await, "Unavailable");

    target.app.clock = Some(["sh", "-c", "echo {seconds} >>moves"].map(String::from).into());
    target.app.directory = Some(folder.path().into());
    assert_eq!(outcomes(&play(&start(target).await, waits().into()).await), ["Done"; 3]);
    assert_eq!(std::fs::read_to_string(folder.path().join("moves")).unwrap(), "3600\n6\n-3606\n");
}
