//! DevTools over a pipe: JSON messages, each ended by a zero byte.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

use crate::error::quoted;
use crate::events::{self, Routes};
use crate::{BrowserError, lock};

/// The session of the browser itself.
pub(crate) const BROWSER: &str = "";

pub(crate) struct Connection {
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    last_id: AtomicU64,
    /// Who waits for which reply; none once the pipe has closed.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>,
    pub routes: Mutex<Routes>,
    /// For one command.
    pub timeout: Duration,
}

impl Connection {
    pub fn open(mut input: ChildStdin, output: ChildStdout, timeout: Duration) -> Arc<Self> {
        let (outbox, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await
                && input.write_all(&message).await.is_ok()
            {}
        });
        let connection = Arc::new(Self {
            outbox,
            last_id: AtomicU64::new(0),
            waiting: Mutex::new(Some(HashMap::new())),
            routes: Mutex::default(),
            timeout,
        });
        tokio::spawn(connection.clone().listen(output));
        connection
    }

    async fn listen(self: Arc<Self>, output: ChildStdout) {
        let mut messages = BufReader::with_capacity(64 << 10, output).split(0);
        while let Ok(Some(bytes)) = messages.next_segment().await {
            let message = parse(&bytes);
            let Some(id) = message["id"].as_u64() else {
                events::handle(&self, &message);
                continue;
            };
            if let Some(waiter) = self.stop_waiting(id) {
                let _ = waiter.send(message);
            }
        }
        self.close();
    }

    /// Fails every command that waits and every page.
    pub fn close(&self) {
        lock(&self.waiting).take();
        std::mem::take(&mut *lock(&self.routes)).lose_all();
    }

    /// Sends a command whose reply is of no interest.
    pub fn post(&self, session: &str, method: &str, params: Value) {
        self.send(self.next_id(), session, method, params);
    }

    pub async fn call(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> Result<Value, BrowserError> {
        self.call_within(self.timeout, session, method, params).await
    }

    pub async fn call_within(
        &self,
        timeout: Duration,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> Result<Value, BrowserError> {
        let (id, (waiter, reply)) = (self.next_id(), oneshot::channel());
        lock(&self.waiting).as_mut().ok_or(BrowserError::Crashed)?.insert(id, waiter);
        self.send(id, session, method, params);
        let Ok(reply) = tokio::time::timeout(timeout, reply).await else {
            self.stop_waiting(id);
            return Err(BrowserError::Hung);
        };
        let mut reply = reply.map_err(|_| BrowserError::Crashed)?;
        match reply["error"]["message"].as_str() {
            Some("Target crashed") => Err(BrowserError::Crashed),
            Some(message) => Err(BrowserError::Refused { method, message: quoted(message) }),
            None => Ok(reply["result"].take()),
        }
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn stop_waiting(&self, id: u64) -> Option<oneshot::Sender<Value>> {
        lock(&self.waiting).as_mut()?.remove(&id)
    }

    fn send(&self, id: u64, session: &str, method: &str, params: Value) {
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if session != BROWSER {
            message["sessionId"] = session.into();
        }
        let mut bytes = message.to_string().into_bytes();
        bytes.push(0);
        let _ = self.outbox.send(bytes);
    }
}

/// A reply that cannot be read becomes an error, so that nobody waits for it in vain.
fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_else(|_| {
        let text = without_surrogates(&String::from_utf8_lossy(bytes));
        serde_json::from_str(&text).unwrap_or_else(|error| {
            let id = text.strip_prefix("{\"id\":").and_then(|rest| rest.split(',').next());
            let id = id.and_then(|id| id.parse::<u64>().ok());
            json!({"id": id, "error": {"message": error.to_string()}})
        })
    })
}

/// A page's strings may hold half of a surrogate pair, which Rust's cannot.
fn without_surrogates(json: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some((before, escape)) = rest.split_once('\\') {
        let unit = escape.strip_prefix('u').and_then(|digits| digits.get(..4));
        let unit = unit.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let (kept, length) = match unit {
            Some(0xd800..=0xdfff) => ("\\ufffd", 5),
            _ if escape.starts_with('\\') => ("\\\\", 1),
            _ => ("\\", 0),
        };
        plain.extend([before, kept]);
        rest = &escape[length..];
    }
    plain + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_reply_still_reaches_its_caller() {
        let halved = parse(br#"{"id":3,"result":"a\ud83d\n\\ud83d"}"#);
        assert_eq!(halved["result"], "a\u{fffd}\n\\ud83d");
        let deep = parse(format!("{{\"id\":4,\"result\":{}", "[".repeat(500)).as_bytes());
        assert_eq!(deep["id"], 4);
        assert!(deep["error"]["message"].is_string());
    }
}
