//! Outgoing requests. They all start from a `Peer`, which cannot name anything but loopback.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::http::request::Builder;
use hyper::{Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;
use url::{Host, Url};

use super::reply::Refusal;

pub const TIME_LIMIT: Duration = Duration::from_millis(500);
const MAX_ANSWER_BYTES: usize = 1 << 20;
const MAX_TOKEN_BYTES: usize = 1024;

/// An HTTP server on loopback.
#[derive(Clone)]
pub struct Peer {
    address: SocketAddr,
    base_path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    #[error("The service is not available")]
    Down,
    #[error("The service took too long")]
    Slow,
    #[error("The service gave an unexpected answer")]
    Unexpected,
}

impl From<Trouble> for Refusal {
    fn from(trouble: Trouble) -> Self {
        let status = match trouble {
            Trouble::Down => StatusCode::SERVICE_UNAVAILABLE,
            Trouble::Slow => StatusCode::GATEWAY_TIMEOUT,
            Trouble::Unexpected => StatusCode::BAD_GATEWAY,
        };
        Self::new(status, trouble.to_string())
    }
}

/// What another service answered.
pub struct Answer {
    pub status: u16,
    body: Value,
}

impl Peer {
    /// None unless `url` is plain HTTP on loopback. No name is ever looked up.
    pub fn at(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "http")?;
        let ip: IpAddr = match url.host()? {
            Host::Domain("localhost") => Ipv4Addr::LOCALHOST.into(),
            Host::Domain(_) => return None,
            Host::Ipv4(ip) => ip.into(),
            Host::Ipv6(ip) => ip.into(),
        };
        let address = SocketAddr::new(ip, url.port_or_known_default()?);
        let base_path = url.path().trim_end_matches('/').to_owned();
        ip.is_loopback().then_some(Self { address, base_path })
    }

    /// Starts a request from a line such as `GET /balance`.
    pub fn request(&self, line: &str, token: Option<&str>) -> Builder {
        let (method, path) = line.split_once(' ').unwrap_or((line, ""));
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.base_path))
            .header(header::HOST, self.address.to_string());
        match token {
            Some(token) => request.header(header::AUTHORIZATION, format!("Bearer {token}")),
            None => request,
        }
    }

    /// One exchange on a connection of its own. A null `body` sends none. Redirects are not followed.
    pub async fn send(
        &self,
        request: Builder,
        body: &Value,
        limit: Duration,
    ) -> Result<Response<Bytes>, Trouble> {
        let request = match body {
            Value::Null => request.body(Full::<Bytes>::default()),
            _ => request
                .header(header::CONTENT_TYPE, "application/json")
                .body(body.to_string().into()),
        };
        let request = request.map_err(|_| Trouble::Unexpected)?;
        tokio::time::timeout(limit, self.exchange(request)).await.map_err(|_| Trouble::Slow)?
    }

    async fn exchange(&self, request: Request<Full<Bytes>>) -> Result<Response<Bytes>, Trouble> {
        let stream = TcpStream::connect(self.address).await.map_err(|_| Trouble::Down)?;
        stream.set_nodelay(true).map_err(|_| Trouble::Down)?;
        let (mut sender, connection) =
            http1::handshake(TokioIo::new(stream)).await.map_err(|_| Trouble::Down)?;
        // The connection ends once this drops the sender.
        let talk = async move {
            let response = sender.send_request(request).await.map_err(|_| Trouble::Down)?;
            let (head, body) = response.into_parts();
            let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await;
            Ok(Response::from_parts(head, body.map_err(|_| Trouble::Unexpected)?.to_bytes()))
        };
        tokio::join!(talk, connection).0
    }

    /// Calls another service's JSON API.
    pub async fn ask(
        &self,
        line: &str,
        token: Option<&str>,
        body: Value,
    ) -> Result<Answer, Trouble> {
        let response = self.send(self.request(line, token), &body, TIME_LIMIT).await?;
        if response.status().is_server_error() {
            return Err(Trouble::Down);
        }
        let body = serde_json::from_slice(response.body()).unwrap_or_default();
        Ok(Answer { status: response.status().as_u16(), body })
    }
}

impl Answer {
    /// A member of a successful answer, if `read` takes it.
    pub fn member<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T, Trouble> {
        let member = self.body.get(name).filter(|_| (200..300).contains(&self.status));
        member.and_then(read).ok_or(Trouble::Unexpected)
    }

    pub fn access_token(&self) -> Result<&str, Trouble> {
        let fits = |token: &&str| {
            (1..=MAX_TOKEN_BYTES).contains(&token.len()) && !token.contains(char::is_control)
        };
        self.member("access_token", |token| token.as_str().filter(fits))
    }
}
