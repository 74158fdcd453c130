pub mod chromium;
pub mod sample;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::Value;
use shakedown_model::{Event, Finding, Severity};
use shakedown_report::{Options, ReportError, Reporter, Verdict};

#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A folder to report into, and the options of the next run.
pub struct Bench {
    pub options: Options,
    pub top: tempfile::TempDir,
}

pub struct Ran {
    pub verdict: Result<Verdict, ReportError>,
    pub stdout: String,
    pub stderr: String,
}

impl Bench {
    pub fn new() -> Self {
        let top = tempfile::tempdir().unwrap();
        let options = Options {
            out: top.path().join("out"),
            fail_on: Severity::Medium,
            baseline: None,
            accepted: Vec::new(),
            verbose: false,
            har: None,
            replay: "shakedown replay --out x".into(),
        };
        Self { options, top }
    }

    pub fn reporter(&self) -> Reporter {
        Reporter::new(self.options.clone()).unwrap()
    }

    pub fn feed(&self, events: Vec<Event>) -> Ran {
        let (out, err) = (Capture::default(), Capture::default());
        let verdict = self.reporter().with_output(out.clone(), err.clone()).consume(closed(events));
        Ran { verdict, stdout: out.text(), stderr: err.text() }
    }

    pub fn run(&self, findings: &[Finding]) -> Ran {
        self.feed(sample::run(sample::info(), findings))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.options.out.join(name)
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }
}

/// A channel that holds these events and has no sender left.
pub fn closed(events: Vec<Event>) -> mpsc::Receiver<Event> {
    let (sender, receiver) = mpsc::channel();
    events.into_iter().for_each(|event| sender.send(event).unwrap());
    receiver
}

/// The events with more of them just before the last.
pub fn with(mut events: Vec<Event>, more: impl IntoIterator<Item = Event>) -> Vec<Event> {
    let last = events.pop();
    events.into_iter().chain(more).chain(last).collect()
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// One member of each object in an array.
pub fn column(array: &Value, key: &str) -> Value {
    array.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}
