//! A child process with everything that it starts, which never outlives this program.

use std::io::{self, PipeWriter, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use shakedown_model::text;
use tokio::time::{Instant, sleep};

use super::system::{self, Signal};
use crate::error::Output;
use crate::lock;
use crate::redact::Redactor;

const GRACE: Duration = Duration::from_secs(1);
pub(super) const POLL: Duration = Duration::from_millis(10);

pub(super) struct Process {
    pub id: u32,
    child: Mutex<Child>,
    /// None once there is nothing left to end.
    watch: Mutex<Option<Watch>>,
}

/// A shell that kills the group when its input closes, which happens however this program ends.
/// Where there is no shell, only an orderly end stops the group.
struct Watch(Option<Child>);

impl Watch {
    fn start() -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read -r group && { read -r _; kill -s KILL -- "-$group"; }"#]);
        system::own_group(&mut shell);
        Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = (shell.kill(), shell.wait());
        }
    }
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut watch = Watch::start();
        system::own_group(&mut command);
        let child = command.stdin(Stdio::null()).spawn()?;
        if let Some(input) = watch.0.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let _ = writeln!(input, "{}", child.id());
        }
        Ok(Self { id: child.id(), child: Mutex::new(child), watch: Mutex::new(Some(watch)) })
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        lock(&self.child).try_wait().ok().flatten()
    }

    /// Like [`Self::status`], but a launcher that ends well and leaves the server running does not count.
    pub fn ended(&self) -> Option<ExitStatus> {
        self.status().filter(|status| !status.success() || !system::any_alive(&[self.id]))
    }

    /// Asks every process to end, and kills what is left after a moment.
    pub async fn terminate(&self) {
        if lock(&self.watch).is_none() {
            return;
        }
        let groups = system::groups(self.id);
        for signal in [Signal::Terminate, Signal::Kill] {
            self.signal(&groups, signal);
            let deadline = Instant::now() + GRACE;
            while Instant::now() < deadline {
                if self.status().is_some() && !system::any_alive(&groups) {
                    return self.release();
                }
                sleep(POLL).await;
            }
        }
    }

    /// Leaves whatever still runs alone.
    pub fn release(&self) {
        lock(&self.watch).take();
    }

    fn signal(&self, groups: &[u32], signal: Signal) {
        system::signal(groups, signal);
        if signal == Signal::Kill {
            let _ = lock(&self.child).kill();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if lock(&self.watch).is_some() {
            self.signal(&system::groups(self.id), Signal::Kill);
            let _ = lock(&self.child).wait();
        }
    }
}

/// The end of what a process writes. A thread drains the pipe, so a busy runtime never blocks the writer.
pub(super) struct Tail {
    bytes: Arc<Mutex<Vec<u8>>>,
    written: Arc<AtomicU64>,
    reader: JoinHandle<()>,
}

impl Tail {
    const KEPT: usize = 64 << 10;
    const LINES: usize = 20;

    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (mut pipe, writer) = io::pipe()?;
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let written = Arc::new(AtomicU64::new(0));
        let (shared, counted) = (bytes.clone(), written.clone());
        let reader = std::thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; Self::KEPT];
            loop {
                let count = match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(count) => count,
                };
                let mut kept = lock(&shared);
                kept.extend_from_slice(&chunk[..count]);
                counted.fetch_add(count as u64, Ordering::Relaxed);
                if kept.len() > 2 * Self::KEPT {
                    let excess = kept.len() - Self::KEPT;
                    kept.drain(..excess);
                }
            }
        })?;
        Ok((Self { bytes, written, reader }, writer))
    }

    pub fn written(&self) -> u64 {
        self.written.load(Ordering::Relaxed)
    }

    /// What has come after so many bytes, as far as it is kept.
    pub fn since(&self, before: u64) -> String {
        let kept = lock(&self.bytes);
        let new = usize::try_from(self.written().saturating_sub(before)).unwrap_or(usize::MAX);
        String::from_utf8_lossy(&kept[kept.len().saturating_sub(new)..]).into_owned()
    }

    /// What was written, after a short wait for the pipe to run dry.
    pub async fn text(&self) -> String {
        for _ in 0..20 {
            if self.reader.is_finished() {
                break;
            }
            sleep(POLL).await;
        }
        text::decode_file(&lock(&self.bytes))
    }

    pub async fn last_lines(&self, redactor: &Redactor) -> Output {
        let all = redactor.evidence(&self.text().await).replace('\t', "    ");
        let lines = all.lines().rev().filter(|line| !line.trim().is_empty()).take(Self::LINES);
        let mut lines: Vec<_> =
            lines.map(|line| text::inert_lines(&text::clip(line, 300)).into_owned()).collect();
        lines.reverse();
        Output(lines.join("\n"))
    }
}
