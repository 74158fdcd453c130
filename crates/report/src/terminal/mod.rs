//! What a person sees: progress and warnings on stderr, the summary on stdout.
//!
//! Failures to print are ignored. A closed pipe must not cost the run its files or its exit status.

mod kin;
mod style;
mod summary;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use shakedown_model::Warning;
use shakedown_model::event::Logged;

use self::style::{Environment, Look};
use crate::error::ReportError;
use crate::folder::{self, FINDINGS, REPORT};
use crate::report::{Entry, State, View};
use crate::state::RunState;
use crate::wording::{counted, duration, line};

const LIVE_EVERY: Duration = Duration::from_millis(100);
const PLAIN_EVERY: Duration = Duration::from_secs(10);
const BAR_LENGTH: u64 = 1000;
/// How many lines a run may print for warnings about the document, for other warnings, and for
/// findings that do not fail it.
const DOCUMENT_WARNINGS: usize = 5;
const OUTPUT_LINES: usize = 20;
const OTHER_WARNINGS: usize = 30;
const MINOR_FINDINGS: usize = 10;

type Stream = Box<dyn Write + Send>;

pub struct Terminal {
    out: Stream,
    err: Stream,
    out_look: Look,
    look: Look,
    live: bool,
    bar: Option<ProgressBar>,
    shown_at: Instant,
    document_warnings: usize,
    other_warnings: usize,
    hidden_warnings: usize,
    minor_findings: usize,
}

impl Terminal {
    pub fn standard(verbose: bool) -> Self {
        let environment = Environment::read(|name| std::env::var(name).ok());
        let width = |term: console::Term| term.size_checked().map(|(_, columns)| columns.into());
        let (out, err) = (io::stdout(), io::stderr());
        Self {
            out_look: environment.look(out.is_terminal(), width(console::Term::stdout())),
            look: environment.look(err.is_terminal(), None),
            // Redrawing a bar under every request would slow a verbose run down.
            live: environment.is_live(err.is_terminal()) && !verbose,
            ..Self::plain(Box::new(out), Box::new(err))
        }
    }

    pub fn plain(out: Stream, err: Stream) -> Self {
        Self {
            out,
            err,
            out_look: Look::PLAIN,
            look: Look::PLAIN,
            live: false,
            bar: None,
            shown_at: Instant::now(),
            document_warnings: 0,
            other_warnings: 0,
            hidden_warnings: 0,
            minor_findings: 0,
        }
    }

    fn say(&mut self, text: &str) {
        let text = self.look.finish(text);
        let mut write = || drop(self.err.write_all(text.as_bytes()));
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn start(&mut self, state: &RunState) {
        self.count_hidden_warnings(Some(&state.options.out));
        let info = &state.info;
        let verb = if state.is_retold { "Results for" } else { "Testing" };
        let target = match line(&info.title, 80) {
            title if title.is_empty() => line(&info.url, 200),
            title => format!("{} at {}", self.look.bold(&title), line(&info.url, 200)),
        };
        let facts = [
            Some(info.operations.len()).filter(|known| *known > 0).map(|n| counted(n, "operation")),
            Some(info.access.users.len()).filter(|users| *users > 0).map(|n| counted(n, "user")),
            info.budget.map(|budget| format!("up to {}", duration(budget.as_secs_f64()))),
            info.max_requests.map(|limit| format!("up to {}", counted(limit, "request"))),
            Some(format!("seed {}", info.seed)),
            info.work.shard.map(|shard| format!("shard {shard}")),
            info.agent.as_ref().map(|agent| format!("white-box ({})", line(agent, 120))),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        self.say(&format!("{verb} {target}: {}", facts.join(", ")));
        self.shown_at = Instant::now();
        if self.live {
            let template = if self.look.color {
                "{bar:16.cyan/dim} {wide_msg}"
            } else {
                "{bar:16} {wide_msg}"
            };
            let marks = if self.look.color { "━━" } else { "#-" };
            self.bar = ProgressStyle::with_template(template)
                .ok()
                .map(|style| ProgressBar::new(BAR_LENGTH).with_style(style.progress_chars(marks)))
                .filter(|bar| !bar.is_hidden());
        }
    }

    /// For a run that tests nothing, whose report lists no findings.
    pub fn kept_findings(&mut self, out: &Path) {
        if let kept @ 1.. = folder::own_findings(out).len() {
            let place = line(&out.join(FINDINGS).to_string_lossy(), 400);
            self.say(&format!("Keeping {} of an earlier run in {place}", counted(kept, "finding")));
        }
    }

    pub fn tick(&mut self, state: &RunState) {
        if self.shown_at.elapsed() < if self.bar.is_some() { LIVE_EVERY } else { PLAIN_EVERY } {
            return;
        }
        self.shown_at = Instant::now();
        let now = state.now();
        // A crawl learns its operations only as it goes.
        let operations = match state.info.operations.len() {
            0 => String::new(),
            known => format!("{}/{known} operations ok, ", now.succeeded),
        };
        let lines = state.progress.code.map(|code| code.lines);
        let lines = lines.map(|own| format!("{}/{} lines, ", own.covered, own.total));
        let lines = lines.unwrap_or_default();
        let status = format!(
            "{}, {}, {operations}{lines}{} ({}/s)",
            duration(now.seconds),
            counted(now.findings, "finding"),
            counted(now.requests, "request"),
            HumanCount((now.requests as f64 / now.seconds.max(0.1)) as u64),
        );
        let Some(bar) = &self.bar else { return self.say(&status) };
        let by_time = state.info.budget.map_or(0.0, |budget| now.seconds / budget.as_secs_f64());
        let by_count = state.info.max_requests.map_or(0.0, |max| now.requests as f64 / max as f64);
        bar.set_position((by_time.max(by_count).min(1.0) * BAR_LENGTH as f64) as u64);
        bar.set_message(status);
    }

    pub fn stop(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    pub fn warning(&mut self, warning: &Warning) {
        let (count, limit) = match warning.place {
            Some(_) => (&mut self.document_warnings, DOCUMENT_WARNINGS),
            None => (&mut self.other_warnings, OTHER_WARNINGS),
        };
        *count += 1;
        if *count > limit {
            self.hidden_warnings += 1;
        } else {
            self.caution(&warning.to_string());
        }
    }

    pub fn problem(&mut self, error: &ReportError) {
        self.caution(&error.to_string());
    }

    fn caution(&mut self, text: &str) {
        // The further lines are an app's last output, which is indented.
        let mut lines = text.split("\n  ").map(|own| line(own, 600));
        let first = lines.next().unwrap_or_default();
        let rest = String::from_iter(lines.take(OUTPUT_LINES).map(|own| format!("\n  {own}")));
        self.say(&format!("{} {first}{rest}", self.look.caution("warning:")));
    }

    pub fn count_hidden_warnings(&mut self, out: Option<&Path>) {
        let hidden = std::mem::take(&mut self.hidden_warnings);
        if hidden > 0 {
            let place = out.map(|out| format!(", listed in {}", out.join(REPORT).display()));
            self.caution(&(counted(hidden, "more warning") + &place.unwrap_or_default()));
        }
    }

    pub fn finding(&mut self, entry: &Entry) {
        self.minor_findings += usize::from(!entry.failing && entry.state == State::New);
        if entry.failing || (entry.state == State::New && self.minor_findings <= MINOR_FINDINGS) {
            self.say(&format!(
                "  found {} {}  {}",
                self.look.severity(entry.severity),
                self.look.bold(&line(&entry.operation, 120)),
                line(&entry.title, 120),
            ));
        }
    }

    pub fn exchange(&mut self, logged: &Logged) {
        let exchange = &logged.exchange;
        let outcome = match exchange.status {
            Some(status) => status.to_string(),
            None => line(exchange.problem.as_deref().unwrap_or("no answer"), 100),
        };
        let user = logged.user.as_ref().map(|user| format!(" as {}", line(user, 40)));
        self.say(&format!(
            "{} {}{} -> {outcome} ({} ms)",
            line(&logged.method, 20),
            line(&logged.url, 400),
            user.unwrap_or_default(),
            exchange.milliseconds
        ));
    }

    pub fn logged(&mut self, har: &Path) {
        self.say(&format!("The requests are logged in {}", line(&har.to_string_lossy(), 400)));
    }

    /// `out` is the folder of the reports, if they could be written.
    pub fn summary(&mut self, view: &View, out: Option<&Path>) {
        self.count_hidden_warnings(out);
        let text = self.out_look.finish(&summary::render(view, out, self.out_look));
        let _ = self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush());
    }
}
