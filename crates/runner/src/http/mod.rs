//! HTTP to one origin, over a pool of connections.

mod connection;
mod decode;
mod fault;
mod hoard;
mod socket;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::uri::Scheme;
use http::{HeaderMap, HeaderValue, Method, Uri};
use rustls::pki_types::ServerName;
use shakedown_model::{Failure, Response, hello};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;
use url::{Host, Position, Url};

use self::connection::Connection;
pub(crate) use self::fault::{Cause, Fault};
use self::socket::{Socket, Traffic};
use crate::lock;
use crate::scope::is_loopback;

/// A request ready for the wire. Its target is only ever a path, so it cannot choose the origin.
pub(crate) struct Message {
    pub method: Method,
    pub target: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub time: Duration,
    pub body_bytes: usize,
}

pub(crate) struct Peer {
    /// Scheme, host and port, as a URL starts.
    pub origin: String,
    /// The value of the `Host` header.
    pub authority: HeaderValue,
    /// The `Authorization` header for a user and password in the URL.
    pub login: Option<String>,
    /// The server ought to refuse this client, so a failure says nothing of the app's health.
    pub is_intruder: bool,
    host: Host,
    port: u16,
    tls: Option<TlsConnector>,
    /// The address of the host that took the first connection; tried first from then on.
    favourite: OnceLock<SocketAddr>,
    /// Unset until the server has shown which version it takes.
    http2: OnceLock<bool>,
    idle: Mutex<Vec<Connection>>,
    traffic: Traffic,
}

impl Peer {
    pub fn new(
        url: &Url,
        host: Host,
        tls: Option<TlsConnector>,
        login: Option<String>,
        http2: bool,
    ) -> Self {
        // A parsed URL is printable ASCII.
        let authority = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]);
        Self {
            origin: url.origin().ascii_serialization(),
            authority: authority.unwrap_or(HeaderValue::from_static("")),
            login,
            is_intruder: false,
            host,
            port: url.port_or_known_default().unwrap_or_default(),
            tls,
            favourite: OnceLock::new(),
            http2: if http2 { OnceLock::from(true) } else { OnceLock::new() },
            idle: Mutex::default(),
            traffic: Traffic::default(),
        }
    }

    pub fn is_local(&self) -> bool {
        is_loopback(&self.host)
    }

    pub fn is_secure(&self) -> bool {
        self.tls.is_some()
    }

    pub fn speaks_http2(&self) -> bool {
        self.http2.get() == Some(&true)
    }

    /// Sends the message once: on a kept connection if `reuse` allows it and there is one. A server that turns
    /// its first request away for being HTTP/1.1 gets HTTP/2 from then on.
    pub async fn send(
        &self,
        message: &Message,
        limits: Limits,
        reuse: bool,
    ) -> Result<Response, Fault> {
        let (deadline, known) = (after(limits.time), self.http2.get().copied());
        let bounds = (deadline, limits.body_bytes);
        let result = self.send_by(known == Some(true), message, bounds, reuse).await;
        match &result {
            Ok(_) => drop(self.http2.set(false)),
            // Some such servers just hang up. One of HTTP/1.1 finds no request in the second attempt.
            Err(fault)
                if known.is_none()
                    && (fault.cause == Cause::NotHttp1
                        || (fault.failure == Failure::Dropped && !self.is_secure())) =>
            {
                let second = Box::pin(self.send_by(true, message, bounds, false)).await;
                if second.as_ref().err().is_none_or(|fault| fault.cause == Cause::NotHttp2) {
                    let _ = self.http2.set(second.is_ok());
                }
                return second.or(result);
            }
            Err(_) => {}
        }
        result
    }

    async fn send_by(
        &self,
        http2: bool,
        message: &Message,
        (deadline, body_bytes): (Instant, usize),
        reuse: bool,
    ) -> Result<Response, Fault> {
        let _counted = self.traffic.clone();
        let kept = if reuse { self.kept().await } else { None };
        let reused = kept.is_some();
        let mut connection = match kept {
            Some(connection) => connection,
            // Boxed, since a TLS handshake would make the future of every request kilobytes large.
            None => timeout_at(deadline, Box::pin(self.connect(http2)))
                .await
                .map_err(|_| Fault::new(Failure::Unreachable))??,
        };
        let result = connection.exchange(message, deadline, body_bytes).await;
        if connection.is_reusable() {
            lock(&self.idle).push(connection);
        }
        result.map_err(|fault| Fault { stale: fault.stale && reused, ..fault })
    }

    /// Whether the port takes a connection. A full backlog gives [`Failure::Timeout`], not a refusal.
    pub async fn knock(&self, patience: Duration) -> Result<(), Fault> {
        match timeout_at(after(patience), self.dial()).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(Fault::caused(Failure::Unreachable, &error)),
            Err(_) => Err(Fault::new(Failure::Timeout)),
        }
    }

    /// Starts a handshake that offers only weak ciphers, and gives the one that the server agrees to.
    pub async fn weak_cipher(&self, patience: Duration) -> io::Result<Option<&'static str>> {
        let name = if let Host::Domain(name) = &self.host { Some(name.as_str()) } else { None };
        let greet = async {
            let (mut stream, mut reply) = (self.dial().await?, Vec::with_capacity(512));
            stream.write_all(&hello::offer(name)).await?;
            // Some servers refuse by resetting the connection.
            while hello::is_partial(&reply) && stream.read_buf(&mut reply).await.unwrap_or(0) > 0 {}
            Ok(hello::chosen(&reply))
        };
        timeout_at(after(patience), greet).await?
    }

    /// Opens a connection for the next request, if the server has closed the last.
    pub async fn warm(&self, patience: Duration) {
        if lock(&self.idle).is_empty()
            && let Ok(Ok(connection)) =
                timeout_at(after(patience), Box::pin(self.connect(self.speaks_http2()))).await
        {
            lock(&self.idle).push(connection);
        }
    }

    pub fn close_idle(&self) {
        lock(&self.idle).clear();
    }

    async fn kept(&self) -> Option<Connection> {
        loop {
            let mut connection = lock(&self.idle).pop()?;
            if connection.is_ready().await {
                return Some(connection);
            }
        }
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        let port = self.port;
        let mut addresses: Vec<SocketAddr> = match &self.host {
            Host::Ipv4(address) => vec![(*address, port).into()],
            Host::Ipv6(address) => vec![(*address, port).into()],
            // These names need no permission, so no resolver may point them elsewhere.
            Host::Domain(_) if self.is_local() => {
                vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
            }
            Host::Domain(name) => tokio::net::lookup_host((name.as_str(), port)).await?.collect(),
        };
        addresses.sort_by_key(|address| Some(address) != self.favourite.get());
        let mut first_error = None;
        for address in addresses {
            match TcpStream::connect(address).await {
                // Dialling a closed local port over and over ends in a socket connected to itself.
                Ok(stream) if stream.local_addr().ok() == Some(address) => {}
                Ok(stream) => {
                    let _ = self.favourite.set(address);
                    return Ok(stream);
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| io::ErrorKind::ConnectionRefused.into()))
    }

    async fn connect(&self, http2: bool) -> Result<Connection, Fault> {
        let unreachable = |error: io::Error| Fault::caused(Failure::Unreachable, &error);
        let stream = self.dial().await.map_err(unreachable)?;
        stream.set_nodelay(true).map_err(unreachable)?;
        let stream = Socket::new(stream, &self.traffic);
        let Some(tls) = &self.tls else {
            return Connection::open(stream, http2.then_some(Scheme::HTTP)).await;
        };
        let refused = |error: io::Error| unreachable(error).in_handshake(http2);
        let name = match &self.host {
            Host::Domain(name) => ServerName::try_from(name.clone())
                .map_err(|error| refused(io::Error::other(error)))?,
            Host::Ipv4(address) => ServerName::from(*address),
            Host::Ipv6(address) => ServerName::from(*address),
        };
        let protocol = if http2 { "h2" } else { "http/1.1" };
        let handshake = tls.with_alpn(vec![protocol.into()]).connect(name, stream);
        Connection::open(handshake.await.map_err(refused)?, http2.then_some(Scheme::HTTPS)).await
    }
}

/// The moment when a span from now has passed, however absurd the span.
pub(crate) fn after(span: Duration) -> Instant {
    Instant::now() + span.min(Duration::from_secs(365 * 24 * 3600))
}
