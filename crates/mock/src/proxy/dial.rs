//! Connecting to a target.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::{TlsConnector, TlsStream};
use url::Url;

use crate::address::{Address, LOOPBACK_NAMES, scheme};
use crate::net::Stream;

const CONNECT_LIMIT: Duration = Duration::from_secs(20);

/// An origin that requests are passed to.
#[derive(Clone, Debug)]
pub(super) struct Target {
    /// As a browser writes it.
    pub origin: String,
    pub host: String,
    pub port: u16,
    pub tls: bool,
}

impl Target {
    /// None unless the text is an HTTP origin and no more.
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let origin = url.origin().ascii_serialization();
        let is_origin = matches!(url.scheme(), "http" | "https")
            && url.as_str().strip_suffix('/') == Some(&origin);
        let Address { host, port } = Address::of(&url).filter(|_| is_origin)?;
        Some(Self { origin, host, port: port?, tls: url.scheme() == "https" })
    }

    pub fn at(address: &Address, tls: bool) -> Option<Self> {
        Self::parse(&format!("{}://{address}", scheme(tls)))
    }

    /// As in a `Host` header.
    pub fn authority(&self) -> &str {
        self.origin.split_once("://").map_or(&self.origin, |(_, authority)| authority)
    }

    pub fn is_loopback(&self) -> bool {
        LOOPBACK_NAMES.contains(&self.host.as_str())
    }
}

/// Why a target gave no answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unanswered {
    #[error("it is the proxy itself")]
    Loop,
    #[error("its name does not resolve ({0})")]
    Lookup(io::Error),
    #[error("it takes no connection ({0}); is it running?")]
    Connect(io::Error),
    #[error("it took no connection within {} seconds", CONNECT_LIMIT.as_secs())]
    Timeout,
    #[error("the TLS handshake failed ({0})")]
    Tls(io::Error),
    #[error("the exchange broke off ({0})")]
    Http(#[from] hyper::Error),
}

pub(super) struct Dialer {
    tls: TlsConnector,
    own_ports: Vec<u16>,
}

impl Dialer {
    pub fn new(tls: &ClientConfig, own_ports: Vec<u16>) -> Self {
        let mut tls = tls.clone();
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        Self { tls: Arc::new(tls).into(), own_ports }
    }

    pub async fn connect(&self, target: &Target) -> Result<Stream, Unanswered> {
        tokio::time::timeout(CONNECT_LIMIT, self.open(target))
            .await
            .map_err(|_| Unanswered::Timeout)?
    }

    async fn open(&self, target: &Target) -> Result<Stream, Unanswered> {
        let found = lookup_host((target.host.as_str(), target.port)).await;
        let addresses: Vec<_> = found.map_err(Unanswered::Lookup)?.collect();
        if addresses.iter().any(|address| self.is_own(address)) {
            return Err(Unanswered::Loop);
        }
        let tcp = TcpStream::connect(addresses.as_slice()).await.map_err(Unanswered::Connect)?;
        tcp.set_nodelay(true).map_err(Unanswered::Connect)?;
        if !target.tls {
            return Ok(Box::new(tcp));
        }
        let name = ServerName::try_from(target.host.clone())
            .map_err(|cause| Unanswered::Tls(io::Error::other(cause)))?;
        Ok(Box::new(TlsStream::from(self.tls.connect(name, tcp).await.map_err(Unanswered::Tls)?)))
    }

    fn is_own(&self, address: &SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        (ip == std::net::Ipv4Addr::LOCALHOST || ip.is_unspecified())
            && self.own_ports.contains(&address.port())
    }
}
