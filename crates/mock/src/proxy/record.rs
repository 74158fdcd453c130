//! The copy of an exchange that is made while its bodies stream through.

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::{Instant, SystemTime};

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use shakedown_model::Response;
use shakedown_model::recording::Recorded;
use shakedown_traffic::message;
use tokio::sync::watch;

use super::mapping::Swaps;
use crate::locked;
use crate::messages::{self, Kept};
use crate::net::Task;

pub(super) struct Recorder {
    sink: Box<dyn Fn(Recorded) + Send + Sync>,
    /// The wall clock is read once, so that setting it cannot reorder calls.
    epoch_seconds: f64,
    since: Instant,
    count: AtomicU64,
    /// Each open exchange holds a receiver.
    open: watch::Sender<()>,
}

impl Recorder {
    pub fn new(sink: impl Fn(Recorded) + Send + Sync + 'static) -> Self {
        Self {
            sink: Box::new(sink),
            epoch_seconds: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            since: Instant::now(),
            count: AtomicU64::new(0),
            open: watch::Sender::new(()),
        }
    }

    /// Returns when no exchange is open.
    pub async fn idle(&self) {
        self.open.closed().await;
    }

    fn now(&self) -> f64 {
        self.epoch_seconds + self.since.elapsed().as_secs_f64()
    }

    pub fn begin(
        self: &Arc<Self>,
        head: &http::request::Parts,
        origin: &str,
        client: String,
        swaps: Swaps,
    ) -> Draft {
        Draft {
            started: self.now(),
            number: self.count.fetch_add(1, Ordering::Relaxed) + 1,
            client,
            origin: origin.to_owned(),
            method: head.method.clone(),
            target: messages::target(&head.uri),
            headers: messages::pairs(&head.headers),
            upload: Arc::default(),
            answer: None,
            download: Kept::default(),
            is_whole: false,
            is_discarded: false,
            swaps,
            recorder: Arc::clone(self),
            _open: self.open.subscribe(),
        }
    }
}

/// An open exchange. It is recorded when dropped, so that it is not lost however it ends.
pub(super) struct Draft {
    started: f64,
    number: u64,
    client: String,
    origin: String,
    method: http::Method,
    target: String,
    headers: Vec<(String, String)>,
    upload: Arc<Mutex<Kept>>,
    answer: Option<(u16, Vec<(String, String)>)>,
    download: Kept,
    is_whole: bool,
    is_discarded: bool,
    swaps: Swaps,
    recorder: Arc<Recorder>,
    _open: watch::Receiver<()>,
}

impl Draft {
    pub fn upload(&self, body: Incoming) -> Upload {
        Upload { body, kept: Arc::clone(&self.upload) }
    }

    /// `connection` feeds the body, and lives as long as it does.
    pub fn download(
        mut self,
        head: &http::response::Parts,
        body: Incoming,
        connection: Task,
    ) -> Download {
        self.answer = Some((head.status.as_u16(), messages::pairs(&head.headers)));
        let is_empty = body.is_end_stream();
        let mut download = Download { body, draft: Some(self), _connection: connection };
        if is_empty {
            download.complete();
        }
        download
    }

    /// Records an exchange that never reached its target, with the body that it would have sent.
    pub async fn unsent(self, body: Incoming) {
        let kept = Kept::read(body).await;
        *locked(&self.upload) = kept;
    }

    pub fn discard(mut self) {
        self.is_discarded = true;
    }

    fn swapped_headers(&self, headers: &[(String, String)]) -> Vec<(String, String)> {
        headers.iter().map(|(name, value)| (name.clone(), self.swaps.apply(value).into())).collect()
    }

    /// None if the body stays as it is.
    fn swapped_body(&self, body: &[u8]) -> Option<Vec<u8>> {
        match self.swaps.apply(std::str::from_utf8(body).ok()?) {
            Cow::Owned(text) => Some(text.into_bytes()),
            Cow::Borrowed(_) => None,
        }
    }

    fn response(&mut self) -> Option<Response> {
        let (status, headers) = self.answer.take()?;
        let body = std::mem::take(&mut self.download.bytes);
        let mut response = message::response(status, self.swapped_headers(&headers), body);
        response.truncated |= self.download.cut || !self.is_whole;
        if let Some(body) = self.swapped_body(&response.body) {
            response.headers.retain(|(name, _)| name != "content-length");
            response.body = body.into();
        }
        Some(response)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.is_discarded {
            return;
        }
        let ended = self.recorder.now();
        let body = std::mem::take(&mut locked(&self.upload).bytes);
        let request = message::request(
            self.method.as_str(),
            &self.swaps.apply(&self.target),
            &self.swapped_headers(&self.headers),
            &self.swapped_body(&body).unwrap_or(body),
        );
        let recorded = Recorded {
            place: format!("exchange {}", self.number),
            started: self.started,
            ended,
            client: std::mem::take(&mut self.client),
            origin: std::mem::take(&mut self.origin),
            request,
            response: self.response(),
            ..Recorded::default()
        };
        (self.recorder.sink)(recorded);
    }
}

type Polled = Poll<Option<Result<Frame<Bytes>, hyper::Error>>>;

fn data(frame: &Option<Result<Frame<Bytes>, hyper::Error>>) -> &[u8] {
    frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()).map_or(&[], |data| data)
}

/// A request's body on its way to the target.
pub(super) struct Upload {
    body: Incoming,
    kept: Arc<Mutex<Kept>>,
}

impl Body for Upload {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        locked(&self.kept).add(data(&frame));
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// An answer's body on its way to the client.
pub(super) struct Download {
    body: Incoming,
    draft: Option<Draft>,
    _connection: Task,
}

impl Download {
    fn complete(&mut self) {
        if let Some(mut draft) = self.draft.take() {
            draft.is_whole = true;
        }
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(draft) = &mut self.draft {
            draft.download.add(data(&frame));
        }
        // Before the last bytes go on: a caller that has them may end at once, and must end after its nested call.
        match &frame {
            Some(Err(_)) => self.draft = None,
            Some(Ok(frame)) if frame.is_data() && !self.body.is_end_stream() => {}
            _ => self.complete(),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
