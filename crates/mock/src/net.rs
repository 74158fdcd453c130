//! Listening on loopback.

use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::MockError;

/// For each listener. Further connections wait until one of these ends.
const MOST_CONNECTIONS: usize = 1024;
pub(crate) const MOST_HEADERS: usize = 256;

/// A connection, with or without TLS.
pub(crate) type Stream = Box<dyn Io>;

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {
    fn tcp(&self) -> &TcpStream;
}

impl Io for TcpStream {
    fn tcp(&self) -> &TcpStream {
        self
    }
}

impl Io for tokio_rustls::TlsStream<TcpStream> {
    fn tcp(&self) -> &TcpStream {
        self.get_ref().0
    }
}

/// A task that ends with its owner.
pub(crate) struct Task(JoinSet<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        let mut set = JoinSet::new();
        set.spawn(work);
        Self(set)
    }

    /// Returns once the task has let go of what it held.
    pub async fn stop(mut self) {
        self.0.shutdown().await;
    }
}

pub(crate) struct Listener {
    socket: TcpListener,
    pub port: u16,
}

impl Listener {
    /// Port 0 is a free one. `purpose` is the subject of the error's sentence.
    pub async fn bind(port: u16, purpose: &str) -> Result<Self, MockError> {
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AddrInUse => MockError::PortInUse { purpose: purpose.into(), port },
            _ => MockError::Listen { purpose: purpose.into(), port, cause },
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        Ok(Self { port: socket.local_addr().map_err(failed)?.port(), socket })
    }

    /// Binds each port for its purpose: the fixed ones first, so that no free one takes their place.
    pub async fn bind_all(wanted: &[(u16, String)]) -> Result<Vec<Self>, MockError> {
        let mut order: Vec<_> = wanted.iter().enumerate().collect();
        order.sort_by_key(|(_, (port, _))| *port == 0);
        let mut bound = BTreeMap::new();
        for (index, (port, purpose)) in order {
            bound.insert(index, Self::bind(*port, purpose).await?);
        }
        Ok(bound.into_values().collect())
    }

    /// Runs `handle` for each connection, until the server is dropped.
    pub fn serve<F>(self, handle: impl Fn(TcpStream) -> F + Send + 'static) -> Server
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let connections = Arc::new(tokio::sync::Mutex::new(JoinSet::new()));
        let open = Arc::clone(&connections);
        let accepting = Task::spawn(async move {
            let mut open = open.lock().await;
            loop {
                tokio::select! {
                    accepted = self.socket.accept(), if open.len() < MOST_CONNECTIONS => match accepted {
                        Ok((tcp, _)) => {
                            // It fails only on a connection that is gone, which the handler finds out.
                            let _ = tcp.set_nodelay(true);
                            open.spawn(handle(tcp));
                        }
                        // Out of file descriptors, as a rule; trying again at once would spin.
                        Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
                    },
                    Some(_) = open.join_next() => {}
                }
            }
        });
        Server { accepting, connections }
    }
}

pub(crate) struct Server {
    accepting: Task,
    connections: Arc<tokio::sync::Mutex<JoinSet<()>>>,
}

impl Server {
    /// Returns once the port and every connection are closed.
    pub async fn stop(self) {
        self.accepting.stop().await;
        self.connections.lock().await.shutdown().await;
    }
}

pub(crate) fn http_server() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.max_headers(MOST_HEADERS).title_case_headers(true);
    builder
}
