//! Keeps the files under `--out` abreast of the traffic, so that little is lost however the recording ends.
//!
//! An exchange holds secrets, so it cannot be logged to disk; and a session has no known end until the
//! recording has. So the exchanges stay in memory, and the test cases are made anew from time to time.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io};

use shakedown_cases::host_of;
use shakedown_config::Config;
use shakedown_model::event::Status;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Api, Scenario};
use shakedown_report::scenario_file;
use shakedown_runner::Redactor;
use shakedown_traffic::{Recorded, reason_to_skip, weight};

use crate::commands::import;
use crate::error::Error;
use crate::recordings::{Imported, Importer};
use crate::{output, setup};

/// The least time between two saves. They also take no more than a fifth of the time.
const PAUSE: Duration = Duration::from_millis(500);
/// Beyond this, the test cases so far become final and the exchanges are let go.
const MOST_BYTES: usize = 256 << 20;

pub struct Keeper {
    pub api: Option<Api>,
    config: Config,
    replay: String,
    exchanges: Vec<Recorded>,
    bytes: usize,
    /// By reason: exchanges that were never held, or were let go.
    skipped: BTreeMap<String, u64>,
    /// How many of those that were let go are in test cases.
    kept_before: u64,
    /// The files that a later save may replace: no earlier run wrote them.
    drafts: HashSet<PathBuf>,
}

impl Keeper {
    /// Checks that the results can be written.
    pub fn new(config: &Config, replay: String) -> Result<Self, Error> {
        import::reporter(config, replay.clone())?;
        Ok(Self {
            api: None,
            config: config.clone(),
            replay,
            exchanges: Vec::new(),
            bytes: 0,
            skipped: BTreeMap::new(),
            kept_before: 0,
            drafts: HashSet::new(),
        })
    }

    /// Takes exchanges until none comes in place of one.
    pub fn keep(mut self, exchanges: &Receiver<Option<Recorded>>) -> Self {
        let (mut due, mut pause, mut has_warned) = (None, PAUSE, false);
        loop {
            match exchanges.recv_timeout(PAUSE / 4) {
                Ok(Some(recorded)) => {
                    self.take(recorded);
                    due.get_or_insert(Instant::now() + pause);
                }
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return self,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let start = Instant::now();
            if due.take_if(|due| *due <= start).is_some() {
                match self.save(Status::Running) {
                    Ok(imported) if self.bytes > MOST_BYTES => self.let_go(imported),
                    Err(error) if !std::mem::replace(&mut has_warned, true) => output::warn(error),
                    _ => {}
                }
                pause = PAUSE.max(start.elapsed() * 4);
            }
        }
    }

    /// None if nothing was recorded; the last run's results then stay.
    pub fn finish(mut self) -> Result<Option<Imported>, Error> {
        let is_empty =
            self.exchanges.is_empty() && self.skipped.is_empty() && self.kept_before == 0;
        (!is_empty).then(|| self.save(Status::Complete)).transpose()
    }

    fn take(&mut self, recorded: Recorded) {
        if let Some(reason) = reason_to_skip(&recorded) {
            *self.skipped.entry(reason.to_string()).or_default() += 1;
            return;
        }
        output::say(inert(&line(&recorded)));
        self.bytes += weight(&recorded);
        // An exchange arrives when it ends, and so after the calls that were made to answer it.
        let place = self.exchanges.partition_point(|earlier| earlier.started <= recorded.started);
        self.exchanges.insert(place, recorded);
    }

    fn save(&mut self, status: Status) -> Result<Imported, Error> {
        let (config, api, out) = (&self.config, self.api.as_ref(), setup::out(&self.config));
        let mut reporter = import::reporter(config, self.replay.clone())?;
        if status == Status::Running {
            reporter = reporter.with_output(io::sink(), io::sink());
        }
        let mut current = HashSet::new();
        let imported = import::write("record", reporter, status, config, api, &mut |sink| {
            let mut sink = |scenario: Scenario| {
                let path = out.join(scenario_file(&scenario).0);
                if !path.exists() {
                    self.drafts.insert(path.clone());
                }
                current.insert(path);
                sink(scenario);
            };
            let mut importer = Importer::new(&[], config, api);
            self.skipped.iter().for_each(|(reason, count)| importer.skip(reason, *count));
            self.exchanges.iter().for_each(|recorded| importer.push(recorded.clone(), &mut sink));
            let mut imported = importer.finish(Vec::new(), &mut sink);
            imported.exchanges += self.kept_before;
            Ok(imported)
        })?;
        // A draft that cannot be removed is a shorter test case, and is tried again at the next save.
        self.drafts.retain(|path| current.contains(path) || fs::remove_file(path).is_err());
        Ok(imported)
    }

    fn let_go(&mut self, saved: Imported) {
        output::warn(
            "the recording is too large to hold; sessions that are open now continue without their logins",
        );
        (self.kept_before, self.skipped) =
            (saved.exchanges, saved.learnt.skipped.into_iter().collect());
        (self.exchanges, self.bytes, self.drafts) = Default::default();
    }
}

/// Which values are secret is not known yet, so it has no query, and no segment that could be a token.
fn line(recorded: &Recorded) -> String {
    let path = Redactor::default().text(&recorded.request.path);
    let is_opaque = |part: &str| {
        part.len() >= 16 && part.contains(|c: char| c.is_ascii_digit() || c.is_uppercase())
    };
    let segments = path.split('/').map(|segment| if is_opaque(segment) { "…" } else { segment });
    let path = Vec::from_iter(segments).join("/");
    let status = recorded.response.as_ref().map(|response| response.status.to_string());
    let (method, host) = (&recorded.request.method, host_of(&recorded.origin));
    format!("{method} {host}{} -> {}", clip(&path, 120), status.as_deref().unwrap_or("no answer"))
}
