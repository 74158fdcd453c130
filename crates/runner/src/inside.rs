//! The runner's end of the agent: finding it, staying connected over restarts, and reading it around each step.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use shakedown_agent::{AgentError, Ask, Atlas, Connection, Reading, jvm};
use shakedown_model::Target;
use shakedown_model::text::{clip, inert};

use crate::context::Context;
use crate::databases::{Cause, Databases};
use crate::upstreams::Upstreams;
use crate::{Options, RunnerError, lock};

const NOT_ATTACHED: &str = "no agent reported from the app, so this run is black-box; the JVM must run on this \
machine and inherit JAVA_TOOL_OPTIONS, or else be started with the flag from `shakedown agent jvm`";
const NO_CODE: &str = "the agent found none of the app's own code, so this run is black-box; \
name its packages in app.packages";

/// A long pause of the garbage collector costs the connection, and not the agent.
const RECONNECTIONS: u32 = 5;
const NO_EPOCH: u64 = u64::MAX;
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Inside {
    pub atlas: Arc<Mutex<Atlas>>,
    /// What the agent runs in and measures. It is set once one has attached.
    pub about: OnceLock<String>,
    /// With the epoch of the app in which it was opened, or in which that failed.
    pub line: tokio::sync::Mutex<(u64, Option<Connection>)>,
    pub databases: Databases,
    watched: Mutex<Vec<String>>,
    watch_is_new: AtomicBool,
    reconnections: AtomicU32,
    has_run_out_of_memory: AtomicBool,
}

impl Inside {
    /// For a copy of the app.
    pub fn beside(&self) -> Self {
        Self { atlas: self.atlas.clone(), databases: Databases::of_copy(), ..Self::default() }
    }

    pub fn is_attached(&self) -> bool {
        self.about.get().is_some()
    }

    /// Whether the user has yet to see what the app printed when it ran out of memory.
    pub fn is_first_exhaustion(&self) -> bool {
        !self.has_run_out_of_memory.swap(true, Relaxed)
    }

    pub fn watch(&self, texts: Vec<String>) {
        let mut watched = lock(&self.watched);
        if *watched != texts {
            *watched = texts;
            self.watch_is_new.store(true, Relaxed);
        }
    }
}

/// The agent's files, if the app is to be started with them. Any command may turn out to start a JVM.
pub(crate) fn kit(
    target: &Target,
    options: &Options,
    mocks: Option<serde_json::Value>,
) -> Option<jvm::Kit> {
    let Target { app, agent, .. } = target;
    if !options.measure || agent.black_box || agent.address.is_some() || app.command.is_empty() {
        return None;
    }
    let warn = |error: &AgentError| {
        if jvm::is_launcher(&app.command) {
            options.events.warn(format!("this run is black-box: {error}"));
        }
    };
    jvm::Kit::new(agent, mocks).inspect_err(warn).ok()
}

impl Context {
    /// Connects to the agent, if the app has one.
    pub async fn attach(&self) -> Result<(), RunnerError> {
        let Self { link, inside, target, .. } = self;
        if !link.options.measure || target.agent.black_box {
            return Ok(());
        }
        let connection = match self.connect().await {
            Ok(connection) => connection,
            Err(cause) => {
                let output = link.app.output(&link.secrets.redactor()).await;
                return Err(RunnerError::Agent { cause, output });
            }
        };
        let Some(mut connection) = connection else {
            if link.app.has_kit() && jvm::is_launcher(&target.app.command) {
                link.options.events.warn(NOT_ATTACHED);
            }
            return Ok(());
        };
        if lock(&inside.atlas).is_empty() {
            link.options.events.warn(NO_CODE);
            return Ok(());
        }
        let about = format!("{}, {}", connection.runtime, connection.packages.join(", "));
        inside.about.get_or_init(|| inert(&clip(&about, 200)).into_owned());
        let met = self.meet_databases(&mut connection).await;
        *inside.line.lock().await = (link.health.epoch(), Some(connection));
        met
    }

    pub async fn connect(&self) -> Result<Option<Connection>, AgentError> {
        let agent = &self.target.agent;
        let named = |address: SocketAddr| Ok((address, jvm::secret(address.port())?));
        let found = agent.address.map(named).transpose()?.or_else(|| self.link.app.agent());
        let Some((address, secret)) = found else { return Ok(None) };
        let atlas = self.inside.atlas.clone();
        let mocks = self.upstreams.as_ref().and_then(Upstreams::directions);
        let mut connection =
            Connection::open(address, &secret, &agent.without, mocks.as_ref(), atlas).await?;
        connection.patience = self.link.limits.time.max(LEAST_PATIENCE);
        Ok(Some(connection))
    }

    /// Keeps what logins and hooks did inside the app from being put down to the next step.
    pub async fn drain(&self) {
        let is_new = self.inside.watch_is_new.swap(false, Relaxed);
        let is_stale =
            || self.inside.line.try_lock().is_ok_and(|line| line.0 != self.link.health.epoch());
        if is_new || self.link.is_stirred() || is_stale() {
            let watch = is_new.then(|| lock(&self.inside.watched).clone());
            self.take(Ask { watch: watch.as_deref(), ..Ask::default() }, Cause::Aside).await;
        }
    }

    /// None while the app is down, or its agent does not answer.
    pub async fn take(&self, ask: Ask<'_>, cause: Cause) -> Option<Reading> {
        let (health, mut line) = (&self.link.health, self.inside.line.lock().await);
        if health.is_down() {
            return None;
        }
        if line.0 != health.epoch() {
            self.inside.databases.disconnect(line.0 != NO_EPOCH).await;
            let reopened = Box::pin(self.connect()).await;
            *line = (health.epoch(), reopened.inspect_err(|error| self.lose(error)).ok().flatten());
            self.inside.watch_is_new.store(true, Relaxed);
        }
        self.link.calm();
        let connection = line.1.as_mut()?;
        match connection.take(ask).await {
            Ok(mut reading) => {
                if reading.overflow
                    || !reading.sensed.statements.is_empty()
                    || !connection.databases.is_empty()
                {
                    Box::pin(self.digest(connection, &mut reading, ask.operation, cause)).await;
                }
                Some(reading)
            }
            Err(error) => {
                line.1 = None;
                // If the app has died, its restart brings a new agent.
                if !Box::pin(self.link.is_failing()).await {
                    if self.inside.reconnections.fetch_add(1, Relaxed) < RECONNECTIONS {
                        line.0 = NO_EPOCH;
                    } else {
                        self.lose(&error);
                    }
                }
                None
            }
        }
    }

    fn lose(&self, error: &AgentError) {
        if !self.link.is_over() {
            self.link.options.events.warn(format!("the run goes on black-box, since {error}"));
        }
    }

    pub async fn halt(&self) {
        if let Some(connection) = &mut self.inside.line.lock().await.1 {
            // The next reading meets the same failure, and deals with it.
            let _ = connection.halt().await;
        }
    }

    /// One huge allocation leaves the app well. If it cannot serve a harmless request either, it counts as dead.
    pub async fn ran_out_of_memory(&self, operation: &str) {
        let link = &self.link;
        if self.inside.is_first_exhaustion() {
            let output = link.app.output(&link.secrets.redactor()).await;
            link.options.events.warn(format!(
                "The app ran out of memory during {operation}; give it more (-Xmx), or exclude that operation{output}"
            ));
        }
        if !link.is_failing().await
            && self
                .take(Ask::default(), Cause::Step { distances: false })
                .await
                .is_some_and(|again| again.exhausted)
        {
            link.health.set_down();
        }
    }
}
