//! A mock's port, which can refuse connections for a while and then listen again.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpSocket;

use super::{Shared, serve};
use crate::net::{Listener, Server};

pub(super) struct Port {
    number: u16,
    /// The index of its upstream.
    upstream: usize,
    state: State,
}

enum State {
    Listening(Server),
    Refusing { _reservation: Option<TcpSocket> },
    Lost,
}

impl Port {
    pub fn open(listener: Listener, upstream: usize, shared: &Arc<Shared>) -> Self {
        let (number, shared) = (listener.port, Arc::clone(shared));
        let server = listener.serve(move |tcp| serve::direct(tcp, upstream, Arc::clone(&shared)));
        Self { number, upstream, state: State::Listening(server) }
    }

    pub async fn refuse(&mut self) {
        if matches!(self.state, State::Refusing { .. }) {
            return;
        }
        if let State::Listening(server) = std::mem::replace(&mut self.state, State::Lost) {
            server.stop().await;
        }
        // On Linux a bound socket that does not listen keeps the port from being handed out as a free one.
        // On BSD and macOS it would leave callers waiting.
        let number = self.number;
        let reservation = if cfg!(target_os = "linux") {
            patiently(|| async move { reserve(number) }).await
        } else {
            None
        };
        self.state = State::Refusing { _reservation: reservation };
    }

    pub async fn listen(&mut self, shared: &Arc<Shared>) {
        if matches!(self.state, State::Listening(_)) {
            return;
        }
        self.state = State::Lost;
        let number = self.number;
        if let Some(listener) = patiently(|| Listener::bind(number, "a mock")).await {
            *self = Self::open(listener, self.upstream, shared);
        }
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.state, State::Lost)
    }
}

fn reserve(port: u16) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok(socket)
}

/// A child process holds copies of our sockets between its fork and its exec, so a port may be free a moment late.
async fn patiently<T, E, F: Future<Output = Result<T, E>>>(attempt: impl Fn() -> F) -> Option<T> {
    for _ in 0..100 {
        if let Ok(done) = attempt().await {
            return Some(done);
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    None
}
