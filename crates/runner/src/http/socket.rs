//! The socket under a connection. It differs from a plain one in how it writes.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Counts the exchanges that are open with one server: each holds a clone.
#[derive(Clone, Default)]
pub(super) struct Traffic(Arc<()>);

pub(super) struct Socket {
    stream: TcpStream,
    traffic: Weak<()>,
    has_waited: bool,
}

impl Socket {
    pub fn new(stream: TcpStream, traffic: &Traffic) -> Self {
        Self { stream, traffic: Arc::downgrade(&traffic.0), has_waited: false }
    }

    /// One count is the server's own, and one is this exchange's.
    fn has_company(&self) -> bool {
        self.traffic.strong_count() > 2
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        // Waking a local server costs more than the write itself. So a request waits until the others that are ready
        // have been made too, and all leave in one burst.
        if self.has_company() && !std::mem::replace(&mut self.has_waited, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.has_waited = false;
        // A server that answers 413 and closes breaks the upload, and hyper would report that instead of the answer
        // that waits to be read. Reading tells of a real loss anyway.
        Pin::new(&mut self.stream).poll_write(context, bytes).map(|done| done.or(Ok(bytes.len())))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context).map(|_| Ok(()))
    }
}
