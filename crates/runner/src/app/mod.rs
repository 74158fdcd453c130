//! The processes that the user configured: the app itself, and commands that run to their end.

mod process;
mod system;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shakedown_agent::jvm::{self, Kit};
use shakedown_model::target;
use tokio::time::{Instant, sleep};

use self::process::{POLL, Process, Tail};
use crate::error::{HookError, Output, RunnerError};
use crate::http::after;
use crate::lock;
use crate::redact::Redactor;

const PORT: &str = "{port}";

pub(crate) struct App {
    settings: target::App,
    /// What `{port}` stands for.
    port: Mutex<u16>,
    running: Mutex<Option<Arc<(Process, Tail)>>>,
    kit: Option<Kit>,
}

impl App {
    pub fn new(settings: target::App, kit: Option<Kit>) -> Result<Self, RunnerError> {
        if let Some(missing) = settings.directory.as_ref().filter(|directory| !directory.is_dir()) {
            return Err(RunnerError::NoDirectory(missing.clone()));
        }
        let free = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr();
        let port = if settings.command.is_empty() {
            0
        } else {
            free().map_err(RunnerError::NoFreePort)?.port()
        };
        Ok(Self { settings, port: Mutex::new(port), running: Mutex::default(), kit })
    }

    /// Whether the runner starts the app.
    pub fn is_ours(&self) -> bool {
        !self.settings.command.is_empty()
    }

    pub fn start_timeout(&self) -> Duration {
        self.settings.start_timeout
    }

    /// The free port, if the app is told about it.
    pub fn told_port(&self) -> Option<u16> {
        let values = self.settings.env.iter().map(|(_, value)| value);
        self.settings
            .command
            .iter()
            .chain(values)
            .any(|text| text.contains(PORT))
            .then(|| *lock(&self.port))
    }

    /// Makes `{port}` mean the port of an app that chose its own.
    pub fn adopt_port(&self, port: u16) {
        if self.told_port().is_none() {
            *lock(&self.port) = port;
        }
    }

    pub fn fill_port(&self, text: &str) -> String {
        text.replace(PORT, &lock(&self.port).to_string())
    }

    pub fn spawn(&self) -> Result<(), RunnerError> {
        let mut command = self.command(&self.settings.command);
        command.envs(self.settings.env.iter().map(|(name, value)| (name, self.fill_port(value))));
        if let Some(kit) = &self.kit {
            // Ours comes last: a coverage agent knows a class by its original bytes.
            let own = self.settings.env.iter().rfind(|(name, _)| name == jvm::OPTIONS);
            let before = own.map(|(_, value)| self.fill_port(value));
            let before = before.or_else(|| std::env::var(jvm::OPTIONS).ok()).unwrap_or_default();
            command.env(jvm::OPTIONS, format!("{before} {}", kit.options).trim_start());
        }
        let started = Tail::new().and_then(|(tail, pipe)| {
            command.stdout(pipe.try_clone()?).stderr(pipe);
            Ok((Process::spawn(command)?, tail))
        });
        let started = started.map_err(|source| spawn_error(&self.settings.command, source))?;
        *lock(&self.running) = Some(Arc::new(started));
        Ok(())
    }

    pub fn ended(&self) -> Option<ExitStatus> {
        self.running()?.0.ended()
    }

    pub fn listeners(&self) -> Vec<SocketAddr> {
        let mut all = self.running().map(|own| system::listeners(own.0.id)).unwrap_or_default();
        let agents = self.kit.as_ref().map(Kit::announced).unwrap_or_default();
        all.retain(|address| agents.iter().all(|(_, agent)| agent.port() != address.port()));
        all
    }

    pub fn has_kit(&self) -> bool {
        self.kit.is_some()
    }

    /// The address and the secret of the app's agent. A script may start several JVMs: the one that has the app's
    /// port counts, and where that is not known, the latest.
    pub fn agent(&self) -> Option<(SocketAddr, String)> {
        let (kit, port) = (self.kit.as_ref()?, *lock(&self.port));
        let mut agents = kit.announced();
        agents.retain(|(process, _)| system::exists(*process));
        let serving = agents.iter().find(|(process, _)| system::has_port(*process, port));
        Some((serving.or(agents.first())?.1, kit.secret.clone()))
    }

    /// Whether the end of the app's output has this text.
    pub async fn has_printed(&self, text: &str) -> bool {
        match self.running() {
            Some(running) => running.1.text().await.contains(text),
            None => false,
        }
    }

    /// How many bytes the app has printed.
    pub fn printed(&self) -> u64 {
        self.running().map_or(0, |running| running.1.written())
    }

    pub fn printed_since(&self, before: u64) -> String {
        self.running().map(|running| running.1.since(before)).unwrap_or_default()
    }

    pub async fn output(&self, redactor: &Redactor) -> Output {
        match self.running() {
            Some(running) => running.1.last_lines(redactor).await,
            None => Output::default(),
        }
    }

    pub async fn terminate(&self) {
        if let Some(running) = self.running() {
            running.0.terminate().await;
        }
    }

    /// Runs a command to its end, and gives what it printed.
    pub async fn call(
        &self,
        words: &[String],
        env: &[(&str, &str)],
        redactor: &Redactor,
    ) -> Result<Result<String, HookError>, RunnerError> {
        let mut command = self.command(words);
        command.envs(env.iter().copied());
        let start = || {
            let ((printed, out), (complaints, err)) = (Tail::new()?, Tail::new()?);
            command.stdout(out).stderr(err);
            Ok((Process::spawn(command)?, printed, complaints))
        };
        let (process, printed, complaints) =
            start().map_err(|source| spawn_error(words, source))?;
        let program = words.first().cloned().unwrap_or_default();
        let deadline = after(self.start_timeout());
        let status = loop {
            match process.status() {
                Some(status) => break status,
                None if Instant::now() < deadline => sleep(POLL).await,
                None => {
                    return Ok(Err(HookError::TooSlow {
                        program,
                        seconds: self.start_timeout().as_secs(),
                    }));
                }
            }
        };
        // A reset script may well restart a database and leave it running.
        process.release();
        if status.success() {
            return Ok(Ok(printed.text().await));
        }
        let output = complaints.last_lines(redactor).await;
        Ok(Err(HookError::Failed { program, status: status.to_string(), output }))
    }

    fn running(&self) -> Option<Arc<(Process, Tail)>> {
        lock(&self.running).clone()
    }

    fn command(&self, words: &[String]) -> Command {
        let mut words = words.iter().map(|word| self.fill_port(word));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        if let Some(directory) = &self.settings.directory {
            command.current_dir(directory);
        }
        command
    }
}

fn spawn_error(words: &[String], source: std::io::Error) -> RunnerError {
    RunnerError::Spawn { program: words.first().cloned().unwrap_or_default(), source }
}
