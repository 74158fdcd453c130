//! One Chromium for the whole run: started when it is first needed, and again after it has failed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::connection::{BROWSER, Connection};
use crate::events::auto_attach;
use crate::process::Process;
use crate::{BrowserError, Network, Page, find, lock};

const START_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Clone, Debug)]
pub struct Settings {
    /// A path, or a name on `PATH`. `SHAKEDOWN_CHROMIUM` beats it.
    pub program: Option<PathBuf>,
    /// A page that takes longer over one command counts as hung.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { program: None, timeout: Duration::from_secs(20) }
    }
}

/// Dropping it ends Chromium, and so does the death of this process.
pub struct Browser {
    settings: Settings,
    running: Mutex<Option<Running>>,
    /// Held while Chromium starts. It keeps why that failed, so that it is tried only once.
    starting: tokio::sync::Mutex<Option<BrowserError>>,
}

struct Running {
    connection: Arc<Connection>,
    process: Process,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.connection.close();
    }
}

impl Browser {
    /// Starts nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, running: Mutex::default(), starting: Default::default() }
    }

    /// The program that would be started.
    pub fn program(&self) -> Result<PathBuf, BrowserError> {
        find::find(self.settings.program.as_deref())
    }

    /// Of the running Chromium, and of its process group.
    pub fn process_id(&self) -> Option<u32> {
        lock(&self.running).as_ref().map(|running| running.process.id())
    }

    /// A blank page that shares no cookies or storage with any other.
    pub async fn open(&self, network: Network) -> Result<Page, BrowserError> {
        let connection = self.connection().await?;
        match Page::open(connection.clone(), network.clone()).await {
            Err(error) if error.is_fatal() => {
                lock(&self.running).take_if(|own| Arc::ptr_eq(&own.connection, &connection));
                Page::open(self.connection().await?, network).await
            }
            opened => opened,
        }
    }

    /// Ends Chromium and removes its profile. Its pages are lost.
    pub fn close(&self) {
        lock(&self.running).take();
    }

    async fn connection(&self) -> Result<Arc<Connection>, BrowserError> {
        let mut failure = self.starting.lock().await;
        if let Some(running) = &*lock(&self.running) {
            return Ok(running.connection.clone());
        }
        if let Some(error) = &*failure {
            return Err(error.clone());
        }
        let running = self.start().await.inspect_err(|error| *failure = Some(error.clone()))?;
        Ok(lock(&self.running).insert(running).connection.clone())
    }

    async fn start(&self) -> Result<Running, BrowserError> {
        let program = self.program()?;
        let failed = |problem| BrowserError::Launch { program: program.clone(), problem };
        let (process, input, output) =
            Process::start(&program).map_err(|error| failed(error.to_string()))?;
        let connection = Connection::open(input, output, self.settings.timeout);
        let running = Running { connection, process };
        let greeting = async {
            for (method, params) in
                [("Browser.getVersion", json!({})), ("Target.setAutoAttach", auto_attach())]
            {
                running.connection.call_within(START_TIMEOUT, BROWSER, method, params).await?;
            }
            Ok(())
        };
        match greeting.await {
            Ok(()) => Ok(running),
            Err(BrowserError::Crashed) => {
                Err(failed(running.process.last_words().unwrap_or("it ended at once".into())))
            }
            Err(error) => Err(failed(error.to_string())),
        }
    }
}
