//! `crawl`: walks the site as each user, and leaves the source inputs and the site map.

use std::time::{Duration, Instant};

use shakedown_config::{Config, parse_url};
use shakedown_crawl::{BrowserUse, Crawled, Settings};
use shakedown_init::origin_of;
use shakedown_model::text::inert;
use shakedown_model::{Event, Events};
use shakedown_mutate::Selection;
use shakedown_oracle::Engine;
use shakedown_oracle::page::PageNoise;
use shakedown_runner::Runner;

use crate::cli::{Crawl, Shared};
use crate::error::{Error, Exit};
use crate::session::Session;
use crate::{output, scripts, setup};

/// A crawl ends by itself, so this only bounds one of a very large site.
const BUDGET: Duration = Duration::from_secs(600);
/// How many of the operations that were not sent are listed without `--verbose`.
const LISTED: usize = 12;

pub async fn run(shared: &Shared, crawl: &Crawl, started: Instant) -> Result<Exit, Error> {
    let mut config = setup::configure(shared, &crawl.app)?;
    config.crawl.browser = crawl.browser.clone().or(config.crawl.browser);
    config.crawl.scripts.extend(crawl.scripts.iter().cloned());
    config.budget = config.budget.or(config.max_requests.is_none().then_some(BUDGET));
    let first = crawl.page.as_deref().map(|url| aim(&mut config, url)).transpose()?;
    if config.target.url.is_none()
        && config.target.app.command.is_empty()
        && config.openapi.is_none()
    {
        return Err(Error::NoTarget { hint: String::new() });
    }
    let session = Session::new("crawl", shared, &config, started)?;
    let mut settings = settings(&session, &setup::selection(&config, shared)?)?;
    if let Some(first) = first {
        settings.start[0] = first;
    }
    let mut crawled = Crawled::default();
    let test = async |runner: &Runner, events: &Events| {
        runner.prepare(&[]).await?;
        let mut info = session.info(runner, &settings.checks);
        events.send(Event::Started(Box::new(info.clone())));
        let engine = async {
            crawled = shakedown_crawl::crawl(runner, &settings, events).await;
            info.add_operations(&crawled.scenarios);
            events.send(Event::Started(Box::new(info)));
        };
        session.drive(runner, events, engine).await
    };
    let exit = session.conduct(test).await?;
    summarize(&crawled, shared);
    let mut states = crawled.site.graphs.iter().flat_map(|graph| &graph.states);
    if exit == Exit::Clean && !session.is_over() && !states.any(|state| state.status < 400) {
        return Err(Error::NoPage(inert(&settings.start[0]).into_owned()));
    }
    Ok(exit)
}

/// The first of the pages to start on is that of the configured URL.
pub fn settings(session: &Session<'_>, selection: &Selection) -> Result<Settings, Error> {
    let (config, defaults) = (session.config, Settings::default());
    let first = config.target.url.as_deref().map_or("/".to_owned(), page_of);
    Ok(Settings {
        seed: session.seed,
        workers: session.workers,
        deadline: session.deadline(),
        max_requests: config.max_requests,
        filter: config.target.filter.clone(),
        work: session.work.clone(),
        start: std::iter::once(first).chain(config.crawl.start.iter().cloned()).collect(),
        values: config.crawl.values.clone(),
        noise: PageNoise::new(&config.crawl.noise)?,
        sample: config.crawl.sample.unwrap_or(defaults.sample),
        max_pages: config.crawl.max_pages.unwrap_or(defaults.max_pages),
        keep_data: config.crawl.keep_data,
        browser: match config.crawl.browser.as_deref() {
            Some("always") => BrowserUse::Always,
            Some("never") => BrowserUse::Never,
            _ => BrowserUse::Auto,
        },
        scripts: scripts::load(&config.crawl.scripts, &setup::out(config))?,
        // The failures that need neither a document nor a probe are those that both other engines look for.
        checks: selection.checks.of(Engine::Fuzz).of(Engine::Mutate),
    })
}

/// Makes the folder of a page's URL the target, unless that is at the same origin already. Gives the page's path.
pub fn aim(config: &mut Config, url: &str) -> Result<String, Error> {
    let url = parse_url(url).map_err(|cause| Error::Flag { flag: "URL", cause })?;
    let bare = url.split(['?', '#']).next().unwrap_or_default();
    let origin = origin_of(bare);
    if config.target.url.as_deref().is_none_or(|own| origin_of(own) != origin) {
        let file = bare[origin.len()..].rsplit('/').next().filter(|last| last.contains('.'));
        config.target.url = Some(bare[..bare.len() - file.map_or(0, str::len)].to_owned());
    }
    Ok(page_of(&url))
}

fn page_of(url: &str) -> String {
    let origin = origin_of(url.split(['?', '#']).next().unwrap_or_default());
    format!("/{}", url[origin.len()..].trim_start_matches('/'))
}

fn summarize(crawled: &Crawled, shared: &Shared) {
    let site = &crawled.site;
    let known = [("login", &site.login), ("logout", &site.logout), ("sign-up", &site.signup)];
    let known = known
        .iter()
        .filter_map(|(what, operation)| Some(format!("{what} {}", inert(operation.as_ref()?))));
    let known = known.collect::<Vec<_>>().join(", ");
    if !known.is_empty() {
        output::say(format_args!("Recognized: {known}"));
    }
    if !crawled.spared.is_empty() {
        output::say("Offered, and not sent:");
    }
    let listed = if shared.verbose { usize::MAX } else { LISTED };
    for (operation, reason) in crawled.spared.iter().take(listed) {
        output::say(format_args!("  {}: {reason}", inert(operation)));
    }
    if let Some(more @ 1..) = crawled.spared.len().checked_sub(listed) {
        output::say(format_args!("  and {more} more; --verbose lists them"));
    }
    if !crawled.scenarios.is_empty() {
        let inputs = output::count(crawled.scenarios.len(), "source input");
        output::say(format_args!("Wrote {inputs}. Next: `shakedown relate` tests them."));
    }
}
