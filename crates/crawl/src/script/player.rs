//! Plays a test's commands on a page.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde_json::Value;
use shakedown_browser::{DialogAnswer, Locator, Page, Resource};
use shakedown_model::gesture::{Gesture, GestureKind};
use shakedown_model::pointer;
use shakedown_model::text::{clip, inert};
use shakedown_runner::Runner;
use shakedown_traffic::side::{Command, Project, Purpose, Reply, Subject, Test, Verb};
use url::{Position, Url};

use super::Halt;
use super::calls::Calls;
use super::flow::Cursor;
use super::variables::Variables;

const DEEPEST_CALL: usize = 16;
/// Of one page's tests together, so that loops within loops end.
const MOST_COMMANDS: usize = 20_000;
/// The page settles after each command, so a pause has little left to wait for.
const LONGEST_PAUSE: u64 = 5000;

pub(super) struct Player<'a> {
    runner: &'a Runner,
    project: &'a Project,
    pub page: &'a Page,
    pub variables: Variables,
    pub calls: Calls,
    /// The messages of the dialogs that no command has looked at yet.
    pub dialogs: VecDeque<String>,
    /// The login name that was typed last.
    pub named: Option<String>,
    /// What the next requests come from.
    pub cause: Gesture,
    /// Why a request of the last gesture was not sent.
    refusal: Option<String>,
    played: usize,
    deadline: Option<Instant>,
    warn: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Player<'a> {
    pub fn new(
        runner: &'a Runner,
        project: &'a Project,
        page: &'a Page,
        user: Option<&str>,
        deadline: Option<Instant>,
        warn: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        let access = runner.access();
        let origin = Url::parse(&runner.url()).map(|url| url.origin().ascii_serialization());
        Self {
            runner,
            project,
            page,
            variables: Variables::new(access.users.clone()),
            calls: Calls::new(access, origin.unwrap_or_default(), user),
            dialogs: VecDeque::new(),
            named: None,
            cause: Gesture::default(),
            refusal: None,
            played: 0,
            deadline,
            warn,
        }
    }

    /// The error names the command that ended the test, and why.
    pub async fn play(&mut self, test: &'a Test, depth: usize) -> Result<(), String> {
        let mut cursor = Cursor::new(&test.commands);
        while let Some(command) = cursor.command() {
            let (index, verb) = (cursor.at, command.verb().unwrap_or(Verb::Cosmetic));
            self.played += 1;
            let outcome = match verb {
                _ if self.is_over() => Err(Halt::Over),
                _ if self.played > MOST_COMMANDS => {
                    Err(Halt::Failed("the test does not end".into()))
                }
                Verb::Flow(flow) => self.steer(&mut cursor, flow, command).await,
                Verb::Run => match self.project.test(&self.variables.text(&command.target)) {
                    Some(called) if depth < DEEPEST_CALL => {
                        Ok(Box::pin(self.play(called, depth + 1)).await?)
                    }
                    Some(_) => Err(Halt::Failed("the tests call each other without end".into())),
                    None => Err(Halt::Failed("the project has no test of that name".into())),
                },
                _ => self.perform(verb, command, cursor.following()).await,
            };
            self.collect();
            cursor.at += usize::from(!matches!(verb, Verb::Flow(_)));
            let Err(halt) = outcome else { continue };
            let refusal = self.refusal.as_deref().unwrap_or_default();
            let failure =
                format!("`{}`, {}, failed: {halt}{refusal}", command.word, test.place(index));
            match (verb, halt) {
                (Verb::Read(Purpose::Verify, ..), Halt::Failed(_)) => {
                    (self.warn)(&format!("{failure}."))
                }
                _ => return Err(failure),
            }
        }
        Ok(())
    }

    pub fn is_over(&self) -> bool {
        self.runner.is_over() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Takes note of what the page has done.
    pub fn collect(&mut self) {
        let seen = self.page.take();
        self.calls.add(&seen.exchanges, &self.cause);
        self.dialogs.extend(seen.dialogs.into_iter().map(|dialog| dialog.message));
        for exchange in seen.exchanges.iter().filter(|own| own.resource != Resource::Asset) {
            if let Err(why) = &exchange.answer {
                let (method, path) = (&exchange.request.method, clip(exchange.url.path(), 80));
                self.refusal = Some(format!("; before that, {method} {path} got no answer: {why}"));
            }
        }
    }

    async fn perform(
        &mut self,
        verb: Verb,
        command: &Command,
        next: &[Command],
    ) -> Result<(), Halt> {
        let target = self.variables.text(&command.target);
        if matches!(verb, Verb::Open | Verb::Gesture(_) | Verb::Execute) {
            self.prepare_for_dialog(next);
            self.dialogs.clear();
            self.refusal = None;
        }
        match verb {
            Verb::Open => self.open(&target).await?,
            Verb::Gesture(gesture) => self.gesture(gesture, command).await?,
            Verb::Read(purpose, subject, negated) => {
                self.read(purpose, subject, negated, command).await?
            }
            Verb::Store => self.variables.set(&command.value, target.into()),
            Verb::StoreJson => {
                let value = serde_json::from_str(&target);
                let value =
                    value.map_err(|error| Halt::Failed(format!("it is not JSON: {error}")))?;
                self.variables.set(&command.value, value);
            }
            Verb::StoreWindowHandle => {
                self.variables.set(&command.target, self.page.current_window().into())
            }
            Verb::Execute => self.execute(command).await?,
            Verb::Pause => {
                let written =
                    [&target, &command.value].iter().find_map(|own| own.trim().parse().ok());
                let pause = Duration::from_millis(LONGEST_PAUSE.min(written.unwrap_or(0)));
                tokio::time::sleep(pause).await;
                self.page.settle().await?;
            }
            Verb::SelectFrame => self.select_frame(&target, command).await?,
            Verb::SelectWindow => self.select_window(&target).await?,
            Verb::Close => self.page.close_window(&self.page.current_window().unwrap_or_default()),
            Verb::ForNextDialog(reply) => self.page.answer_next_dialog(answer(reply, target)),
            Verb::ForOpenDialog(_) | Verb::Cosmetic | Verb::Flow(_) | Verb::Run => {}
        }
        Ok(())
    }

    /// A dialog is closed as soon as it opens, so the command that says how is read ahead of time.
    fn prepare_for_dialog(&mut self, next: &[Command]) {
        for command in next {
            match command.verb() {
                Some(Verb::ForOpenDialog(reply)) => {
                    let text = self.variables.text(&command.target);
                    return self.page.answer_next_dialog(answer(reply, text));
                }
                None | Some(Verb::Read(_, Subject::Dialog, _) | Verb::Pause | Verb::Cosmetic) => {}
                Some(_) => return,
            }
        }
    }

    async fn open(&mut self, target: &str) -> Result<(), Halt> {
        let base = Url::parse(&self.runner.url()).map_err(|_| Halt::Over)?;
        let url = match self.project.place_of(target, base.path()) {
            Some(place) => Url::parse(&[&base[..Position::BeforePath], &place].concat()),
            // The relay refuses it, unless its origin was named.
            None => Url::parse(target),
        };
        let url = url.map_err(|error| Halt::Failed(format!("it is not a URL: {error}")))?;
        self.cause = Gesture { kind: GestureKind::Typed, ..Gesture::default() };
        Ok(self.page.go_to(&url).await?)
    }

    async fn execute(&mut self, command: &Command) -> Result<(), Halt> {
        let body = self.variables.script(&command.target);
        let value = self.page.evaluate(&format!("(async function () {{\n{body}\n}})()")).await?;
        if !command.value.is_empty() {
            self.variables.set(&command.value, value);
        }
        Ok(self.page.settle().await?)
    }

    async fn select_frame(&mut self, target: &str, command: &Command) -> Result<(), Halt> {
        let frame = match target.split_once('=') {
            Some(("relative", to)) => {
                self.page.leave_frames(if to == "top" { usize::MAX } else { 1 });
                return Ok(());
            }
            Some(("index", number)) if number.parse::<usize>().is_ok() => {
                Locator::Script(format!("document.querySelectorAll('iframe, frame')[{number}]"))
            }
            _ => self.locate(command).await?,
        };
        Ok(self.page.enter_frame(&frame).await?)
    }

    async fn select_window(&mut self, target: &str) -> Result<(), Halt> {
        let windows = self.page.windows();
        // Older files count the windows as they open.
        let handle = match target.strip_prefix("win_ser_") {
            Some("local") => windows.first(),
            Some(number) => {
                number.parse().ok().and_then(|own: usize| windows.get(own)).or(windows.last())
            }
            None => windows.iter().find(|own| Some(own.as_str()) == target.strip_prefix("handle=")),
        };
        if !handle.is_some_and(|handle| self.page.choose_window(handle)) {
            return Err(Halt::Failed(format!("no window is open as {}", shown(&target.into()))));
        }
        Ok(self.page.settle().await?)
    }
}

fn answer(reply: Reply, text: String) -> Option<DialogAnswer> {
    match reply {
        Reply::Accept => None,
        Reply::Dismiss => Some(DialogAnswer::Dismiss),
        Reply::Answer => Some(DialogAnswer::Text(text)),
    }
}

/// A value from a script or a page, for a message.
pub(super) fn shown(value: &Value) -> String {
    format!("\"{}\"", inert(&clip(&pointer::plain(value), 120)))
}
