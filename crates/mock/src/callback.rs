//! The listener that a request-forgery probe points the app at.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use http::{Request, StatusCode};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use shakedown_model::wire;
use tokio::net::TcpStream;

use crate::address::local_url;
use crate::messages::{self, Kept};
use crate::net::{Listener, Server, http_server};
use crate::{MockError, locked};

const PREFIX: &str = "/t-";
/// The tokens of one generation take about this many bytes.
const GENERATION_BYTES: usize = 4 << 20;

/// Answers 200 with a small JSON body to anything, and remembers the latest tokens that were called.
pub struct Callback {
    port: u16,
    called: Arc<Mutex<Called>>,
    _server: Server,
}

impl Callback {
    pub async fn start() -> Result<Self, MockError> {
        let listener = Listener::bind(0, "the callback listener").await?;
        let called = Arc::<Mutex<Called>>::default();
        let (port, shared) = (listener.port, Arc::clone(&called));
        let server = listener.serve(move |tcp| serve(tcp, Arc::clone(&shared)));
        Ok(Self { port, called, _server: server })
    }

    /// The token has a segment of its own, which is not the last. So it survives whatever the app appends,
    /// and the resolution of a relative URL.
    pub fn url(&self, token: &str) -> String {
        format!("{}{PREFIX}{}/hook", local_url(false, self.port), wire::encode(token))
    }

    pub fn was_called(&self, token: &str) -> bool {
        locked(&self.called).contains(token)
    }
}

async fn serve(tcp: TcpStream, called: Arc<Mutex<Called>>) {
    let service = service_fn(|request: Request<Incoming>| {
        if let Some(token) =
            request.uri().path().strip_prefix(PREFIX).and_then(|rest| rest.split('/').next())
        {
            locked(&called).add(&wire::decode(token));
        }
        async {
            Kept::read(request.into_body()).await;
            Ok::<_, Infallible>(messages::json(StatusCode::OK, &serde_json::json!({"ok": true})))
        }
    });
    // How a caller hangs up is of no interest.
    let _ = http_server().half_close(true).serve_connection(TokioIo::new(tcp), service).await;
}

/// Two generations of tokens; the older is forgotten when the newer is full.
#[derive(Default)]
struct Called {
    newer: HashSet<String>,
    older: HashSet<String>,
    newer_bytes: usize,
}

impl Called {
    fn add(&mut self, token: &str) {
        if self.newer_bytes >= GENERATION_BYTES {
            self.older = std::mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
        if self.newer.insert(token.to_owned()) {
            self.newer_bytes += token.len() + size_of::<String>();
        }
    }

    fn contains(&self, token: &str) -> bool {
        self.newer.contains(token) || self.older.contains(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_tokens_are_forgotten() {
        let token = |number: usize| format!("{number:01000}");
        let mut called = Called::default();
        (0..10_000).for_each(|number| called.add(&token(number)));
        assert!(!called.contains(&token(0)));
        assert!((6_000..10_000).all(|number| called.contains(&token(number))));
    }
}
