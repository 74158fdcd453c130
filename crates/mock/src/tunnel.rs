//! The start of a connection to a forward proxy: `CONNECT`, and what is spoken inside it.

use std::time::Duration;

use http::StatusCode;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::Authority;
use crate::address::Address;
use crate::net::{MOST_HEADERS, Stream};

const HEAD_LIMIT: usize = 32 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

pub(crate) enum Opening {
    /// Requests that name their whole URL follow.
    Requests(TcpStream),
    Tunnel(Tunnel),
}

/// A `CONNECT` that awaits its answer.
pub(crate) struct Tunnel {
    tcp: TcpStream,
    pub address: Address,
    /// The `Proxy-Authorization` header.
    pub credentials: Option<Vec<u8>>,
}

/// None if the client left or its `CONNECT` is unreadable.
pub(crate) async fn opening(mut tcp: TcpStream) -> Option<Opening> {
    if !starts_with(&tcp, b"CONNECT ").await? {
        return Some(Opening::Requests(tcp));
    }
    // Byte by byte, since what follows the head belongs to the tunnel.
    let mut head = Vec::new();
    while head.len() < HEAD_LIMIT && !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        head.push(tcp.read_u8().await.ok()?);
    }
    let Some((address, credentials)) = parse(&head) else {
        let error = serde_json::json!({"error": "CONNECT needs a host and a port"});
        refuse(tcp, StatusCode::BAD_REQUEST, &error).await;
        return None;
    };
    Some(Opening::Tunnel(Tunnel { tcp, address, credentials }))
}

fn parse(head: &[u8]) -> Option<(Address, Option<Vec<u8>>)> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(head).ok().filter(httparse::Status::is_complete)?;
    let address = Address::parse(request.path?).filter(|address| address.port.is_some())?;
    let credentials = request
        .headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case("proxy-authorization"));
    Some((address, credentials.map(|header| header.value.to_vec())))
}

pub(crate) async fn speaks_tls(tcp: &TcpStream) -> Option<bool> {
    starts_with(tcp, &[TLS_HANDSHAKE]).await
}

/// Looks at the next bytes without taking them; none if the client left or stalled among them.
async fn starts_with(tcp: &TcpStream, prefix: &[u8]) -> Option<bool> {
    let mut buffer = vec![0; prefix.len()];
    for _ in 0..500 {
        let count = tcp.peek(&mut buffer).await.ok().filter(|count| *count > 0)?;
        let agrees = prefix.starts_with(buffer.get(..count)?);
        if !agrees || count == prefix.len() {
            return Some(agrees);
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    None
}

async fn refuse(mut tcp: TcpStream, status: StatusCode, body: &Value) {
    let body = body.to_string();
    let answer = format!(
        "HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    // A client that has left needs no answer.
    let _ = tcp.write_all(answer.as_bytes()).await;
}

impl Tunnel {
    pub async fn refuse(self, status: StatusCode, body: &Value) {
        refuse(self.tcp, status, body).await;
    }

    /// Plays the host that the client asked for. Gives the plain text, and whether the client speaks TLS.
    pub async fn intercept(mut self, authority: &Authority) -> Option<(Stream, bool)> {
        self.tcp.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await.ok()?;
        let tls = speaks_tls(&self.tcp).await?;
        Some((authority.accept(self.tcp, tls, &self.address.host).await?, tls))
    }
}
