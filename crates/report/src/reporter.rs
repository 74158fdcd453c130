//! The reader of the event stream: it decides when each file is written.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use shakedown_model::event::{RunInfo, Status};
use shakedown_model::{Event, Scenario, Severity, Warning, stored};

use crate::baseline::{Accepted, Baseline};
use crate::error::ReportError;
use crate::folder::{self, CHECKPOINT, COVERAGE, FINDINGS, Folder, INFERRED, REPORT, SITE};
use crate::formats;
use crate::har::Har;
use crate::past::Past;
use crate::report::{Imported, ShardRecord};
use crate::state::RunState;
use crate::terminal::Terminal;

/// The longest wait for an event before the display and `report.json` are looked after.
const TICK: Duration = Duration::from_millis(100);
/// How soon after its last write `report.json` takes in a finding, and mere progress.
const AFTER_FINDING: Duration = Duration::from_millis(250);
const AFTER_PROGRESS: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Options {
    pub out: PathBuf,
    pub fail_on: Severity,
    pub baseline: Option<Baseline>,
    pub accepted: Vec<Accepted>,
    /// Print a line to stderr for each `Event::Exchange`.
    pub verbose: bool,
    /// Where to log each `Event::Exchange`.
    pub har: Option<PathBuf>,
    /// What users type before a finding's id to replay it, such as `shakedown replay --out x`.
    pub replay: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Findings at or above `fail_on` that are neither in the baseline nor accepted.
    pub failing: usize,
}

pub struct Reporter {
    state: RunState,
    folder: Folder,
    terminal: Terminal,
    har: Option<Har>,
    started: bool,
    /// Findings and scenarios by path, from before the start or from a write that failed.
    unwritten: IndexMap<String, String>,
    /// When `report.json` was last written, and how long that took.
    saved: (Instant, Duration),
    has_news: bool,
    /// Whether each has changed since it was written.
    checkpoint_is_new: bool,
    coverage_is_new: bool,
    /// The first failure that a later write cannot make good.
    lost: Option<ReportError>,
    warned_of_writes: bool,
}

impl Reporter {
    /// Checks that the outputs can be written. No earlier result is touched until `Event::Started`.
    pub fn new(options: Options) -> Result<Self, ReportError> {
        Ok(Self {
            folder: Folder::check(&options.out)?,
            har: options.har.as_deref().map(Har::check).transpose()?,
            terminal: Terminal::standard(options.verbose),
            state: RunState::new(options),
            started: false,
            unwritten: IndexMap::new(),
            saved: (Instant::now(), Duration::ZERO),
            has_news: false,
            checkpoint_is_new: false,
            coverage_is_new: false,
            lost: None,
            warned_of_writes: false,
        })
    }

    /// Sends what would go to stdout and stderr to these instead, as plain lines.
    pub fn with_output(
        self,
        out: impl Write + Send + 'static,
        err: impl Write + Send + 'static,
    ) -> Self {
        Self { terminal: Terminal::plain(Box::new(out), Box::new(err)), ..self }
    }

    /// Starts from a stored run, or from several that were joined. Nothing of it is printed again as news.
    pub fn carrying(mut self, mut past: Past) -> Self {
        for scenario in std::mem::take(&mut past.scenarios) {
            self.keep(&scenario);
        }
        for finding in &past.findings {
            self.store(folder::finding_path(&finding.id), stored::to_json(finding));
        }
        past.site.iter().for_each(|site| self.store(SITE.into(), stored::to_json(site)));
        past.inferred.iter().for_each(|text| self.store(INFERRED.into(), text.clone()));
        (self.checkpoint_is_new, self.coverage_is_new) = (true, true);
        self.state.carry(past);
        self
    }

    /// Writes the reports of a stored run, or of several that were joined, under this reporter's options.
    pub fn retell(self, past: Past) -> Result<Verdict, ReportError> {
        let (info, status) = (past.info.clone(), past.status);
        let mut own = self.carrying(past);
        own.state.is_retold = true;
        own.start(info)?;
        own.finish(if status == Status::Running { Status::Interrupted } else { status })
    }

    /// Blocks until `Event::Finished`, or until the channel closes, which counts as an interruption.
    ///
    /// If the first `report.json` cannot be written, it ends at once and the earlier results stay. A later failure does
    /// not stop it: the summary is still printed, and the error comes last.
    pub fn consume(mut self, events: Receiver<Event>) -> Result<Verdict, ReportError> {
        loop {
            match events.recv_timeout(TICK) {
                Ok(Event::Finished(status)) => return self.finish(status),
                Err(RecvTimeoutError::Disconnected) => return self.finish(Status::Interrupted),
                Ok(event) => self.take(event)?,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.started {
                if self.state.is_test() {
                    self.terminal.tick(&self.state);
                }
                self.save_if_due();
            }
        }
    }

    fn take(&mut self, event: Event) -> Result<(), ReportError> {
        match event {
            Event::Started(info) => self.start(*info)?,
            Event::Finished(_) => {}
            Event::Warning(warning) => self.warn(&warning),
            Event::Progress(progress) => self.state.advance(progress),
            Event::Finding(finding) => {
                self.store(folder::finding_path(&finding.id), stored::to_json(&finding));
                if !self.state.findings.contains_key(&finding.id) {
                    self.terminal.finding(&self.state.entry(&finding));
                }
                self.state.findings.insert(finding.id.clone(), *finding);
                self.has_news = true;
            }
            Event::Superseded { id } => {
                let path = folder::finding_path(&id);
                self.unwritten.swap_remove(&path);
                if let Err(error) = self.folder.remove(&path) {
                    self.lose(error);
                }
                self.state.findings.shift_remove(&id);
                self.state.superseded.insert(id);
                self.has_news = true;
            }
            Event::Inconclusive(entry) => {
                self.state.inconclusive.insert(entry.id.clone(), entry);
            }
            Event::Skipped(skipped) => {
                if !self.state.skipped.contains(&skipped) {
                    self.state.skipped.push(skipped);
                }
            }
            Event::NeverSucceeded { operation, reason } => {
                self.state.reasons.insert(operation, reason);
            }
            Event::Scenario(scenario) => self.keep(&scenario),
            Event::Exchange(logged) => {
                if self.state.options.verbose {
                    self.terminal.exchange(&logged);
                }
                self.with_har(|har| har.log(&logged));
            }
            Event::Imported { exchanges, skipped } => {
                self.state.imported = Some(Imported { exchanges, skipped });
            }
            Event::Operators(operators) => self.state.operators = operators,
            Event::Relations(relations) => self.state.relations = relations,
            Event::Site(site) => {
                self.store_own(SITE, stored::to_json(&*site));
                self.state.site = Some(site);
            }
            Event::Inferred(document) => {
                self.store_own(INFERRED, document);
                self.state.inferred = true;
            }
            Event::Coverage(code) => {
                self.state.cover(&code);
                self.coverage_is_new = true;
            }
            Event::Checkpoint(scenarios) => {
                self.state.checkpoint.scenarios = scenarios;
                self.checkpoint_is_new = true;
            }
            Event::Tried(key) => {
                self.state.checkpoint.tried.push(key);
                self.checkpoint_is_new = true;
            }
            Event::Gap(gap) => drop(self.state.gaps.insert(gap)),
            Event::Databases(usages) => self.state.databases = usages,
            Event::Services(services) => self.state.services = services,
        }
        Ok(())
    }

    fn keep(&mut self, scenario: &Scenario) {
        let (path, json) = folder::scenario_file(scenario);
        if self.state.scenarios.insert(path.clone()) {
            self.state.trees.add_scenario(&path, scenario);
            self.store(path, json);
        }
    }

    fn start(&mut self, mut info: RunInfo) -> Result<(), ReportError> {
        if let Some(shard) = info.work.shard {
            info.operations.retain(|(name, _)| info.work.owns(name));
            self.state.shard = Some(ShardRecord { shard, deal: info.work.deal() });
        }
        self.state.info = info;
        if std::mem::replace(&mut self.started, true) {
            return Ok(());
        }
        let is_test = self.state.is_test();
        if !is_test {
            self.state.info.operations.clear();
            self.state.options.baseline = None;
            self.state.options.accepted.clear();
        }
        self.folder.make_room()?.iter().for_each(|kept| self.warn_of_renamed(kept));
        self.folder.write(REPORT, &stored::to_json(&self.state.view().report))?;
        let keeps = |name: &str| {
            (!is_test && name.starts_with(FINDINGS))
                || self.unwritten.contains_key(name)
                || (name == CHECKPOINT && self.checkpoint_is_new)
                || (name == COVERAGE && self.coverage_is_new)
        };
        if let Err(error) = self.folder.clear(keeps) {
            self.lose(error);
        }
        if is_test {
            self.terminal.start(&self.state);
        } else {
            self.terminal.kept_findings(&self.state.options.out);
        }
        self.with_har(Har::open);
        for (path, json) in std::mem::take(&mut self.unwritten) {
            self.store(path, json);
        }
        self.saved.0 = Instant::now();
        Ok(())
    }

    fn warn(&mut self, warning: &Warning) {
        if self.state.warn(warning) {
            self.terminal.warning(warning);
        }
    }

    fn warn_of_renamed(&mut self, kept: &Path) {
        let message = format!(
            "a file that Shakedown did not write had the name of a report; it is now {}",
            kept.display()
        );
        self.warn(&Warning { message, place: None });
    }

    /// A log with a hole in it is not valid, so the first failure ends it.
    fn with_har(&mut self, write: impl FnOnce(&mut Har) -> Result<(), ReportError>) {
        if let Some(Err(error)) = self.har.as_mut().map(write) {
            self.har = None;
            self.lose(error);
        }
    }

    fn lose(&mut self, error: ReportError) {
        self.terminal.problem(&error);
        self.lost.get_or_insert(error);
    }

    /// Writes a file that will be tried again at the end, so that a failure only earns a warning.
    fn try_write(&mut self, path: &str, content: &str) -> bool {
        let Err(error) = self.folder.write(path, content) else { return true };
        if !std::mem::replace(&mut self.warned_of_writes, true) {
            self.terminal.problem(&error);
        }
        false
    }

    fn store(&mut self, path: String, json: String) {
        if self.started && self.try_write(&path, &json) {
            self.unwritten.swap_remove(&path);
        } else {
            self.unwritten.insert(path, json);
        }
    }

    fn store_own(&mut self, name: &str, json: String) {
        match self.folder.make_way(name) {
            Ok(kept) => {
                kept.iter().for_each(|kept| self.warn_of_renamed(kept));
                self.store(name.to_owned(), json);
            }
            Err(error) => self.lose(error),
        }
    }

    fn save_if_due(&mut self) {
        let (at, cost) = self.saved;
        let pause = if self.has_news { AFTER_FINDING } else { AFTER_PROGRESS };
        // However large the report grows, rewriting it takes at most a tenth of the time.
        if at.elapsed() >= pause.max(cost.saturating_mul(10)) {
            self.save();
        }
    }

    fn save(&mut self) {
        let began = Instant::now();
        let json = stored::to_json(&self.state.view().report);
        self.try_write(REPORT, &json);
        if std::mem::take(&mut self.checkpoint_is_new) {
            self.try_write(CHECKPOINT, &stored::to_line(&self.state.checkpoint));
        }
        if std::mem::take(&mut self.coverage_is_new)
            && let Some(code) = self.state.code.as_deref().map(stored::to_line)
        {
            self.try_write(COVERAGE, &code);
        }
        self.has_news = false;
        self.saved = (Instant::now(), began.elapsed());
    }

    fn finish(mut self, status: Status) -> Result<Verdict, ReportError> {
        self.state.status = status;
        self.terminal.stop();
        match self.har.take().map_or(Ok(None), Har::close) {
            Ok(Some(path)) => self.terminal.logged(&path),
            Ok(None) => {}
            Err(error) => self.lose(error),
        }
        let view = self.state.view();
        let mut written = Ok(());
        if self.started {
            let files = self.unwritten.iter().map(|(path, json)| (path.as_str(), json.clone()));
            for (path, content) in files.chain(formats::all(&view)) {
                written = written.and(self.folder.write(path, &content));
            }
            written = written.and_then(|()| match status {
                Status::Complete => self.folder.remove(CHECKPOINT),
                _ => self.folder.write(CHECKPOINT, &stored::to_line(&self.state.checkpoint)),
            });
            let out = written.is_ok().then_some(self.state.options.out.as_path());
            self.terminal.summary(&view, out);
        } else {
            self.terminal.count_hidden_warnings(None);
        }
        written?;
        self.lost.map_or(Ok(Verdict { failing: view.report.failing }), Err)
    }
}
