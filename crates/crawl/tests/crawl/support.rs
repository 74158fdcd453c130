//! Small sites that answer from a closure, and a crawl of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{Html, IntoResponse, Response};
use shakedown_crawl::{BrowserUse, Crawled, Settings, crawl};
use shakedown_model::site::Graph;
use shakedown_model::{Event, Events, Scenario};
use shakedown_runner::{Mode, Options, Runner};
use tokio::net::TcpListener;

/// Far above what any of these sites needs, so that a crawl which does not end by itself fails its test.
const MOST_REQUESTS: u64 = 3000;

pub struct Asked {
    /// Such as `GET /a?b=1`.
    pub line: String,
    pub cookie: String,
    pub body: String,
}

pub struct Site {
    pub url: String,
    log: Arc<Mutex<Vec<String>>>,
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

impl Site {
    pub async fn serve(answer: impl FnMut(&Asked) -> Response + Send + 'static) -> Self {
        let (listener, url) = listen().await;
        let (log, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(answer)));
        let own_log = log.clone();
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let cookie = headers.get("cookie").map_or("", |own| own.to_str().unwrap()).to_owned();
            let body = String::from_utf8_lossy(&body).into_owned();
            let asked = Asked { line: format!("{method} {uri}"), cookie, body };
            own_log.lock().unwrap().push(asked.line.clone());
            answer.lock().unwrap()(&asked)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, log }
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    pub fn count(&self, start: &str) -> usize {
        self.log().iter().filter(|line| line.starts_with(start)).count()
    }

    /// `more` follows the URL in the configuration.
    pub async fn runner(&self, more: &str) -> Runner {
        runner(&format!("url = \"{}\"\n{more}", self.url)).await
    }

    pub async fn crawl(&self, more: &str) -> Crawled {
        run(&self.runner(more).await, settings()).await.0
    }
}

pub fn html(body: impl Into<String>) -> Response {
    Html(body.into()).into_response()
}

pub fn missing() -> Response {
    axum::http::StatusCode::NOT_FOUND.into_response()
}

pub fn see_other(to: &str) -> Response {
    axum::response::Redirect::to(to).into_response()
}

pub async fn runner(config: &str) -> Runner {
    let config = shakedown_config::parse(config, Path::new("shakedown.toml"), &|_| None).unwrap();
    let options = Options { max_requests: Some(MOST_REQUESTS), ..Options::default() };
    let runner = Runner::start(config.target, options).await.unwrap();
    runner.prepare(&[]).await.unwrap();
    runner
}

pub fn settings() -> Settings {
    Settings { seed: 1, browser: BrowserUse::Never, ..Settings::default() }
}

/// The result, and each finding as "check operation".
pub async fn run(runner: &Runner, settings: Settings) -> (Crawled, Vec<String>) {
    let findings = Arc::new(Mutex::new(Vec::new()));
    let noted = findings.clone();
    let events = Events::from_fn(move |event| {
        if let Event::Finding(finding) = event {
            noted.lock().unwrap().push(format!("{} {}", finding.check, finding.operation));
        }
    });
    let crawled = crawl(runner, &settings, &events).await;
    let findings = findings.lock().unwrap().clone();
    (crawled, findings)
}

/// The operations that a visitor was served.
pub fn reached(graph: &Graph) -> BTreeSet<&str> {
    let served = graph.edges.iter().filter(|edge| graph.states[edge.to].status < 400);
    served.map(|edge| edge.operation.as_str()).collect()
}

/// The names of the scenarios that do not answer as they did in the crawl.
pub async fn failing(runner: &Runner, scenarios: &[Scenario]) -> Vec<String> {
    let mut failing = Vec::new();
    for (scenario, seed) in scenarios.iter().zip(0..) {
        let trace = runner.run(scenario, Mode { seed, ..Mode::default() }).await;
        let mut steps = scenario.steps.iter().zip(&trace.steps);
        if !steps.all(|(step, ran)| step.expect.iter().all(|fact| fact.holds_at(ran))) {
            failing.push(scenario.name.clone());
        }
    }
    failing
}
