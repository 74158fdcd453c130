//! Drives headless Chromium over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only keeps a broken browser from hanging the caller.
const PATIENCE: Duration = Duration::from_secs(180);

/// Chromium reads commands from descriptor 3 and answers on 4. It refuses its sandbox as root.
const LAUNCH: &str = r#"
browser=$(command -v chromium || command -v chromium-browser || command -v google-chrome) || exit
[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec "$browser" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
  --disable-background-networking --disable-component-update --remote-debugging-pipe "$@" \
  3<&0 4>&1 </dev/null >/dev/null 2>&1
"#;

pub struct Chromium {
    process: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    session: Option<Value>,
    /// Every notification so far.
    pub events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Chromium {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().expect("a temporary folder");
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh", &format!("--user-data-dir={}", profile.path().display())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("sh starts");
        let (commands, output) = process.stdin.take().zip(process.stdout.take()).expect("pipes");
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            for bytes in BufReader::new(output).split(0).map_while(Result::ok) {
                let _ = sender.send(serde_json::from_slice(&bytes).expect("DevTools speaks JSON"));
            }
        });
        let mut browser =
            Self { process, commands, messages, session: None, events: vec![], _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        browser.call("Page.enable", json!({}));
        browser
    }

    fn receive(&mut self) -> Value {
        self.messages.recv_timeout(PATIENCE).expect("Chromium is on PATH, and answers")
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut command = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.commands, "{command}\0").expect("Chromium is on PATH, and listens");
        loop {
            let mut message = self.receive();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Returns the milliseconds from the start of the navigation until the finished page was painted.
    pub fn open(&mut self, file: &Path) -> f64 {
        let seen = self.events.len();
        self.call("Page.navigate", json!({"url": format!("file://{}", file.display())}));
        while !self.events[seen..].iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        // That event may still have been the blank page's.
        self.evaluate("document.readyState === 'complete' || new Promise((done) => addEventListener('load', () => done()))");
        self.settle()
    }

    /// Waits for two frames, and returns the page's clock.
    pub fn settle(&mut self) -> f64 {
        let frames = "new Promise((done) => requestAnimationFrame(() => \
                      requestAnimationFrame(() => done(performance.now()))))";
        self.evaluate(frames).as_f64().expect("a time")
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true,
        });
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // An orderly exit also ends the browser's other processes, and frees its profile.
        let _ = write!(self.commands, "{}\0", json!({"id": 2, "method": "Browser.close"}));
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
