use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;

use shakedown_model::access::Endpoint;
use shakedown_model::{
    Event, Events, Outcome, Request, Scenario, Secret, Step, Target, Trace, User,
};
use shakedown_runner::{Mode, Options, Runner, RunnerError};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::{TcpListener, TcpStream};

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub async fn serve(router: axum::Router) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

/// Serves each connection by hand, and counts them.
pub async fn raw<F>(handle: impl Fn(TcpStream) -> F + Send + 'static) -> (String, Arc<AtomicUsize>)
where
    F: Future<Output = ()> + Send + 'static,
{
    let (listener, url) = listen().await;
    let connections = Arc::new(AtomicUsize::new(0));
    let counter = connections.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            counter.fetch_add(1, Ordering::SeqCst);
            tokio::spawn(handle(stream));
        }
    });
    (url, connections)
}

pub async fn read_head(stream: &mut (impl AsyncRead + Unpin)) -> Option<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.ok()?);
    }
    String::from_utf8(head).ok()
}

pub fn answer(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head =
        format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n", body.as_ref().len());
    [head.as_bytes(), body.as_ref()].concat()
}

pub fn target(url: &str) -> Target {
    Target { url: Some(url.to_owned()), ..Target::default() }
}

pub fn user(name: &str) -> User {
    let password = Some(Secret::new(format!("{name}-Pass-1"), "PASSWORD"));
    User { name: name.into(), password, ..User::default() }
}

pub fn endpoint(operation: &str) -> Endpoint {
    let (method, path) = operation.split_once(' ').unwrap();
    Endpoint { method: method.into(), path: path.into() }
}

pub fn request(operation: &str) -> Request {
    let Endpoint { method, path } = endpoint(operation);
    Request::new(method, path)
}

pub fn step(operation: &str, user: Option<&str>) -> Step {
    Step::send(request(operation), user)
}

pub async fn start(target: Target) -> Runner {
    Runner::start(target, Options::default()).await.unwrap()
}

pub async fn start_logged(target: Target) -> (Runner, Receiver<Event>) {
    let (events, log) = Events::channel();
    let options = Options { events, log_exchanges: true, ..Options::default() };
    (Runner::start(target, options).await.unwrap(), log)
}

pub fn warnings(log: &Receiver<Event>) -> Vec<String> {
    let message =
        |event| if let Event::Warning(warning) = event { Some(warning.message) } else { None };
    log.try_iter().filter_map(message).collect()
}

pub async fn start_error(target: Target) -> RunnerError {
    Runner::start(target, Options::default()).await.err().unwrap()
}

pub async fn play(runner: &Runner, steps: Vec<Step>) -> Trace {
    runner.run(&Scenario::of(steps), Mode::default()).await
}

/// Each step's status, or what else became of it.
pub fn outcomes(trace: &Trace) -> Vec<String> {
    let word = |outcome: &Outcome| match outcome {
        Outcome::Answered(response) => response.status.to_string(),
        Outcome::Failed(failure) => format!("{failure:?}"),
        Outcome::Skipped(skip) => format!("{skip:?}").split('(').next().unwrap().to_owned(),
        Outcome::Done => "Done".to_owned(),
    };
    trace.steps.iter().map(|step| word(&step.outcome)).collect()
}

pub async fn outcome(runner: &Runner, step: Step) -> String {
    outcomes(&play(runner, vec![step]).await).remove(0)
}

pub fn body(trace: &Trace, index: usize) -> String {
    trace.steps[index].response().unwrap().text().into_owned()
}
