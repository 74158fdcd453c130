//! The log of every request, streamed as HAR 1.2 so that a long run needs no memory for it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use shakedown_model::event::Logged;
use shakedown_model::{Body, wire};

use crate::error::ReportError;
use crate::{folder, wording};

/// Before a run starts it only logs in and fetches documents, so this is ample.
const MAX_HELD: usize = 1000;

pub struct Har {
    path: PathBuf,
    /// Entries from before the start, when an earlier log may not be touched yet.
    held: Vec<Value>,
    file: Option<BufWriter<File>>,
    separator: &'static str,
}

impl Har {
    pub fn check(path: &Path) -> Result<Self, ReportError> {
        let checked = match fs::metadata(path) {
            // Opening a pipe would wait for its reader, and closing it would end its stream.
            Ok(found) if !found.is_file() && !found.is_dir() => Ok(()),
            Ok(_) => File::options().append(true).open(path).map(drop),
            Err(_) => folder::check_writable(path.parent().unwrap_or(path)),
        };
        checked.map_err(ReportError::writing(path))?;
        Ok(Self { path: path.to_owned(), held: Vec::new(), file: None, separator: "" })
    }

    pub fn open(&mut self) -> Result<(), ReportError> {
        let create = || -> io::Result<_> {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = BufWriter::new(File::create(&self.path)?);
            let creator = json!({"name": "Shakedown", "version": env!("CARGO_PKG_VERSION")});
            write!(file, r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#)?;
            Ok(file)
        };
        self.file = Some(create().map_err(ReportError::writing(&self.path))?);
        std::mem::take(&mut self.held).into_iter().try_for_each(|entry| self.append(entry))
    }

    pub fn log(&mut self, logged: &Logged) -> Result<(), ReportError> {
        self.append(entry(logged))
    }

    fn append(&mut self, entry: Value) -> Result<(), ReportError> {
        match &mut self.file {
            Some(file) => {
                let separator = std::mem::replace(&mut self.separator, ",");
                write!(file, "{separator}\n{entry}").map_err(ReportError::writing(&self.path))?;
            }
            None if self.held.len() < MAX_HELD => self.held.push(entry),
            None => {}
        }
        Ok(())
    }

    /// Completes the log, and says where it is. The requests of a run that failed to start explain
    /// the failure, so they are kept too, but beside an earlier log and not over it.
    pub fn close(mut self) -> Result<Option<PathBuf>, ReportError> {
        if !self.held.is_empty() {
            if self.path.is_file() {
                self.path = folder::free_name(&self.path, "unstarted");
            }
            self.open()?;
        }
        let Some(mut file) = self.file else { return Ok(None) };
        let closed = file.write_all(b"\n]}}\n").and_then(|()| file.flush());
        closed.map_err(ReportError::writing(&self.path))?;
        Ok(Some(self.path))
    }
}

fn pairs<N: AsRef<str>, V: AsRef<str>>(pairs: impl Iterator<Item = (N, V)>) -> Value {
    pairs.map(|(name, value)| json!({"name": name.as_ref(), "value": value.as_ref()})).collect()
}

fn entry(logged: &Logged) -> Value {
    let exchange = &logged.exchange;
    let header = |name: &str| {
        let found = exchange.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map_or("", |header| &header.value)
    };
    let query = logged.url.split_once('?').map_or("", |(_, query)| query);
    let query = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        (wire::decode(name), wire::decode(value))
    });
    let mut entry = json!({
        "startedDateTime": wording::timestamp(logged.started),
        "time": exchange.milliseconds,
        "request": {
            "method": logged.method,
            "url": logged.url,
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(logged.request_headers.iter().map(|(name, value)| (name, value))),
            "queryString": pairs(query),
            "headersSize": -1,
            "bodySize": 0,
        },
        "response": {
            "status": exchange.status.unwrap_or(0),
            "statusText": "",
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(exchange.headers.iter().map(|header| (&header.name, &header.value))),
            "content": {
                "size": exchange.body.len(),
                "mimeType": header("content-type"),
                "text": exchange.body,
            },
            "redirectURL": header("location"),
            "headersSize": -1,
            "bodySize": -1,
        },
        "cache": {},
        "timings": {"send": 0, "wait": exchange.milliseconds, "receive": 0},
    });
    if let Some(body) = exchange.request.as_ref().and_then(|request| request.body.as_ref()) {
        (entry["request"]["bodySize"], entry["request"]["postData"]) = post_data(body);
    }
    if let Some(user) = &logged.user {
        entry["_user"] = json!(user);
    }
    if let Some(problem) = &exchange.problem {
        entry["response"]["_error"] = json!(problem);
    }
    if exchange.truncated {
        entry["response"]["content"]["comment"] = json!("truncated");
    }
    entry
}

/// The size and the `postData` of a body.
fn post_data(body: &Body) -> (Value, Value) {
    let (media_type, bytes) = wire::body(body);
    let data = match std::str::from_utf8(&bytes) {
        Ok(text) => json!({"mimeType": media_type, "text": text}),
        Err(_) => {
            json!({"mimeType": media_type, "text": STANDARD.encode(&bytes), "_encoding": "base64"})
        }
    };
    (bytes.len().into(), data)
}
