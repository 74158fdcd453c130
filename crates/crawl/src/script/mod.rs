//! Selenium IDE scripts, played in the browser against the target. Each gives a source input.

mod calls;
mod flow;
mod gestures;
mod player;
mod reading;
mod variables;

use std::time::Instant;

use shakedown_browser::BrowserError;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Events, LoginKind};
use shakedown_runner::{Runner, RunnerError};
use shakedown_traffic::side::{Project, Test};

use self::calls::Calls;
use self::player::Player;
use crate::infer::Inference;
use crate::{BrowserUse, Crawled, Settings};

/// Why a command did not go through.
#[derive(Debug, thiserror::Error)]
enum Halt {
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error("{0}")]
    Failed(String),
    #[error("the crawl was over")]
    Over,
}

/// Plays every test. One that fails is reported, and keeps the steps that it took until then.
pub(crate) async fn run(
    runner: &Runner,
    settings: &Settings,
    inference: &mut Inference,
    events: &Events,
) -> Crawled {
    let mut crawled = Crawled::default();
    if settings.browser == BrowserUse::Never && !settings.scripts.is_empty() {
        events.warn("the Selenium IDE scripts were not run: the browser is turned off");
        return crawled;
    }
    for project in &settings.scripts {
        let warn = |message: &str| {
            let name = inert(&clip(&project.name, 80)).into_owned();
            events.warn(runner.redactor().text(&format!("script \"{name}\": {message}")));
        };
        project.tests.iter().flat_map(Test::unsupported).for_each(|message| warn(&message));
        for tests in project.sessions() {
            match play(runner, project, &tests, settings.deadline, &warn).await {
                Ok(calls) => {
                    let names = Vec::from_iter(tests.iter().map(|test| test.name.as_str()));
                    let name = format!("{}: {}", project.name, names.join(", "));
                    crawled.merge(calls.finish(&clip(&name, 120), settings, inference));
                }
                Err(RunnerError::Browser(error)) if error.is_unavailable() => {
                    events.warn(format!("the Selenium IDE scripts were not run: {error}"));
                    return crawled;
                }
                Err(RunnerError::Stopped | RunnerError::OutOfRequests) => {
                    warn("the crawl was over before all of its tests had run.");
                    return crawled;
                }
                Err(error) => warn(&format!("{error}.")),
            }
        }
    }
    crawled
}

/// Tests that share a page.
async fn play(
    runner: &Runner,
    project: &Project,
    tests: &[&Test],
    deadline: Option<Instant>,
    warn: &(dyn Fn(&str) + Sync),
) -> Result<Calls, RunnerError> {
    if runner.is_over() || deadline.is_some_and(|end| Instant::now() >= end) {
        return Err(RunnerError::Stopped);
    }
    // Credentials that no page asks for are the runner's to add.
    let access = runner.access();
    let user = access.users.first().filter(|user| {
        let kind = access.login_of(user).map(|login| login.kind);
        matches!(kind, None | Some(LoginKind::Basic | LoginKind::Header | LoginKind::Command))
    });
    let user = user.map(|user| user.name.as_str());
    let page = runner.open_page(user).await?;
    let mut player = Player::new(runner, project, &page, user, deadline, warn);
    for test in tests {
        if let Err(failure) = player.play(test, 0).await {
            warn(&format!("{failure}.{}", player.variables.advice()));
        }
    }
    Ok(player.calls)
}
