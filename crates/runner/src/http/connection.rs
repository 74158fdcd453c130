//! One connection. The task that sends also drives it: over HTTP/1.1 there is no task to wake or to leak.
//!
//! It carries one request at a time over HTTP/2 as well, so that a dropped connection has one request to blame.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::future::Either;
use http::header::{HOST, HeaderValue};
use http::uri::{Scheme, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use shakedown_model::{Failure, Response};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout_at};

use super::{Fault, Message, after, decode, hoard};

/// A server may refuse a body of this size before it has read it all.
const LARGE_UPLOAD: usize = 16 << 10;
/// As much as hyper reads of an HTTP/1.1 head.
const MOST_HEADER_BYTES: u32 = 400 << 10;
/// An event stream never ends, so only its beginning is read.
const EVENT_STREAM_TIME: Duration = Duration::from_millis(500);

type Driver = Pin<Box<dyn Future<Output = hyper::Result<()>> + Send>>;

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    /// With the URL's scheme, which each request names.
    Http2(http2::SendRequest<Full<Bytes>>, Scheme),
}

impl Sender {
    fn send(
        &mut self,
        message: &Message,
    ) -> impl Future<Output = hyper::Result<http::Response<Incoming>>> {
        let mut request = http::Request::new(Full::new(message.body.clone()));
        *request.method_mut() = message.method.clone();
        *request.uri_mut() = message.target.clone();
        *request.headers_mut() = message.headers.clone();
        match self {
            Self::Http1(sender) => Either::Left(sender.send_request(request)),
            Self::Http2(sender, scheme) => {
                // A host that is no authority stays a header, for the server to refuse.
                let mut parts = message.target.clone().into_parts();
                let host = message.headers.get(HOST).map(HeaderValue::as_bytes);
                parts.authority = host.and_then(|host| host.try_into().ok());
                parts.scheme = Some(scheme.clone());
                if let Ok(whole) = Uri::from_parts(parts) {
                    *request.uri_mut() = whole;
                    request.headers_mut().remove(HOST);
                }
                Either::Right(sender.send_request(request))
            }
        }
    }
}

pub(super) struct Connection {
    sender: Sender,
    /// None once the connection has ended.
    driver: Option<Driver>,
    /// The last exchange ran to its end in both directions.
    clean: bool,
}

impl Connection {
    /// Speaks HTTP/2 if it is given the scheme for that.
    pub async fn open(
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        http2: Option<Scheme>,
    ) -> Result<Self, Fault> {
        let failed = |error: hyper::Error| Fault::caused(Failure::Unreachable, &error);
        if let Some(scheme) = http2 {
            let mut builder = http2::Builder::new(TokioExecutor::new());
            builder.max_header_list_size(MOST_HEADER_BYTES);
            let (sender, driver) = builder.handshake(TokioIo::new(io)).await.map_err(failed)?;
            let sender = Sender::Http2(sender, scheme);
            return Ok(Self { sender, driver: Some(Box::pin(driver)), clean: false });
        }
        let (sender, driver) = http1::Builder::new()
            .title_case_headers(true)
            .writev(false)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .handshake(TokioIo::new(io))
            .await
            .map_err(failed)?;
        Ok(Self { sender: Sender::Http1(sender), driver: Some(Box::pin(driver)), clean: false })
    }

    pub fn is_reusable(&self) -> bool {
        self.clean && self.driver.is_some()
    }

    /// Whether a kept connection can take a request now. This notices one that the server has closed.
    pub async fn is_ready(&mut self) -> bool {
        drive(&mut self.driver, async {}).await;
        self.driver.is_some()
            && match &self.sender {
                Sender::Http1(sender) => sender.is_ready(),
                Sender::Http2(sender, _) => sender.is_ready(),
            }
    }

    pub async fn exchange(
        &mut self,
        message: &Message,
        mut deadline: Instant,
        limit: usize,
    ) -> Result<Response, Fault> {
        self.clean = false;
        let sending = drive(&mut self.driver, self.sender.send(message));
        let (head, body) = match timeout_at(deadline, sending).await {
            Ok(Ok(answer)) => answer.into_parts(),
            Ok(Err(error)) => {
                return Err(Fault { stale: true, ..Fault::caused(Failure::Dropped, &error) });
            }
            Err(_) => return Err(Fault::new(Failure::Timeout)),
        };
        let headers = head.headers.iter().map(|(name, value)| {
            (name.as_str().to_owned(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let mut response = Response::new(head.status.as_u16(), headers.collect(), Bytes::new());
        if response.header("content-type").is_some_and(|kind| kind.starts_with("text/event-stream"))
        {
            deadline = deadline.min(after(EVENT_STREAM_TIME));
        }
        let refused_upload = message.body.len() >= LARGE_UPLOAD && response.status >= 400;
        let mut bytes = BytesMut::new();
        let reading = drive(&mut self.driver, read(body, &mut bytes, limit));
        let whole = match timeout_at(deadline, reading).await {
            Ok(Ok(whole)) => whole,
            Ok(Err(error)) if !refused_upload => {
                return Err(Fault::caused(Failure::Dropped, &error));
            }
            Ok(Err(_)) | Err(_) => false,
        };
        self.clean = whole && !refused_upload;
        response.body = bytes.freeze();
        response.truncated = !whole;
        decode::decompress(&mut response, limit);
        hoard::admit(&mut response, limit);
        Ok(response)
    }
}

async fn drive<T>(driver: &mut Option<Driver>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        // Its errors reach `work` through hyper's channels.
        driver.take_if(|driver| driver.as_mut().poll(context).is_ready());
        work.as_mut().poll(context)
    })
    .await
}

/// Whether the whole body fitted.
async fn read(mut body: Incoming, bytes: &mut BytesMut, limit: usize) -> hyper::Result<bool> {
    while let Some(frame) = body.frame().await {
        let Ok(mut data) = frame?.into_data() else { continue };
        let room = limit.saturating_sub(bytes.len());
        let fits = data.len() <= room;
        data.truncate(room);
        bytes.extend_from_slice(&data);
        if !fits {
            return Ok(false);
        }
    }
    Ok(true)
}
