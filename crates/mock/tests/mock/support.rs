use std::io::Write;
use std::net::SocketAddr;

use serde_json::Value;
use shakedown_mock::{Authority, Mocks};
use shakedown_model::stub::{Reply, Stub, Upstream};
use shakedown_model::{Body, Content};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub errors: String,
}

/// Runs a client with no proxy or trust settings but those given.
pub async fn run(program: &str, arguments: &[&str], environment: &[(String, String)]) -> Ran {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH" || name == "HOME"));
    let output = command.args(arguments).envs(environment.to_vec()).output().await.unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        code: output.status.code().unwrap(),
        out: text(&output.stdout),
        errors: text(&output.stderr),
    }
}

pub async fn curl_in(environment: &[(String, String)], arguments: &[&str]) -> Ran {
    run("curl", &[&["-q", "-sS", "--max-time", "60"], arguments].concat(), environment).await
}

pub async fn curl(arguments: &[&str]) -> Ran {
    curl_in(&[], arguments).await
}

pub fn upstream(name: &str) -> Upstream {
    Upstream { name: name.into(), ..Upstream::default() }
}

pub fn stub(upstream: &str, call: &str, body: Value) -> Stub {
    let (method, path) = call.split_once(' ').unwrap();
    let body = Body { media_type: "application/json".into(), content: Content::Json(body) };
    let reply = Reply { status: 200, headers: Vec::new(), body: Some(body) };
    Stub {
        upstream: upstream.into(),
        method: method.into(),
        path: path.into(),
        reply,
        fault: None,
        calls: 1,
        ..Stub::default()
    }
}

/// One mock, named `api`, that answers `GET /` with 7; and its URL.
pub async fn seven(tls: bool, authority: &Authority) -> (Mocks, String) {
    let api = Upstream { tls, ..upstream("api") };
    let mocks = Mocks::start(&[api], authority).await.unwrap();
    mocks.arm(&[stub("api", "GET /", 7.into())]).await;
    let url = mocks.url("api").unwrap();
    (mocks, url)
}

pub fn pem_file(authority: &Authority) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(authority.certificate_pem().as_bytes()).unwrap();
    file
}

pub fn address(url: &str) -> SocketAddr {
    url.split_once("://").unwrap().1.parse().unwrap()
}

/// A listener that the test drives by hand, and its URL.
pub async fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub fn saw_no_connection(listener: TcpListener) -> bool {
    let accepted = listener.into_std().unwrap().accept();
    accepted.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

pub async fn send(url: &str, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address(url)).await.unwrap();
    write(&mut stream, text).await;
    stream
}

pub async fn write(stream: &mut TcpStream, text: &str) {
    stream.write_all(text.as_bytes()).await.unwrap();
}

pub async fn read_until(stream: &mut TcpStream, end: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end.as_bytes()) {
        bytes.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8(bytes).unwrap()
}

pub async fn read_head(stream: &mut TcpStream) -> String {
    read_until(stream, "\r\n\r\n").await
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
