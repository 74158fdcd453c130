//! `replay`: sends stored findings and scenarios again, and says what still holds. It writes no file.

use std::collections::HashSet;
use std::path::Path;

use shakedown_config::Config;
use shakedown_init::origin_of;
use shakedown_model::text::{clip, inert};
use shakedown_model::{
    Access, Event, Events, Fact, Failure, Finding, Outcome, Scenario, Source, Step, Stub, Trace,
    wire,
};
use shakedown_oracle::Replayed;
use shakedown_report::{ReportError, Stored, read_finding, read_run, read_scenario};
use shakedown_runner::{Mode, Options, Runner};

use crate::cli::{Replay, Shared};
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::services::{self, Services};
use crate::{connect, output, setup};

enum Item {
    Finding(Box<Finding>),
    Scenario(Scenario),
}

impl Item {
    fn scenario(&self) -> Option<&Scenario> {
        match self {
            Self::Scenario(scenario) => Some(scenario),
            Self::Finding(_) => None,
        }
    }

    fn needs_agent(&self) -> bool {
        matches!(self, Self::Finding(finding) if finding.is_seen_inside())
            || self.scenarios().iter().any(|own| {
                !own.rows.is_empty() || own.steps.iter().any(|step| !step.stubs.is_empty())
            })
    }

    fn scenarios(&self) -> Vec<&Scenario> {
        match self {
            Self::Scenario(scenario) => vec![scenario],
            Self::Finding(finding) => finding.runs.iter().map(|run| &run.scenario).collect(),
        }
    }
}

pub async fn run(shared: &Shared, replay: &Replay) -> Result<Exit, Error> {
    let mut config = setup::configure(shared, &replay.app)?;
    let out = setup::out(&config);
    let stored = read_run(&out);
    let what = expand(&replay.what)?;
    let (mut items, stored, folder) = match what.first() {
        Some(first) if what.iter().all(|name| Path::new(name).is_file()) => {
            // A file that lies in a run's folder belongs to that run.
            let folder = Path::new(first).parent().and_then(Path::parent);
            let own_run = folder.and_then(|folder| Some((read_run(folder).ok()?, folder)));
            let (own_run, folder) = own_run.unzip();
            (select(&what, &[], &out)?, own_run.or(stored.ok()), folder.unwrap_or(&out))
        }
        _ => {
            let stored = stored?;
            (select(&what, &stored.findings, &out)?, Some(stored), out.as_path())
        }
    };
    let stored = of_one_service(&mut items, stored, &Services::read(folder), &config, replay)?;
    if items.is_empty() {
        output::say(format_args!("{} holds no findings.", out.display()));
        return Ok(Exit::Clean);
    }
    // What kills the app goes last, in case nothing restarts it.
    items.sort_by_key(|item| matches!(item, Item::Finding(finding) if finding.decisive().is_some_and(|last| last.fact == Fact::NoAnswer(Failure::Died))));
    if let Some(stored) = &stored {
        config = inherit(config, stored, shared, replay)?;
    }

    let interrupt = Interrupt::watch(None);
    let (events, receiver) = Events::channel();
    std::thread::spawn(move || {
        for event in receiver {
            if let Event::Warning(warning) = event {
                output::warn(warning);
            }
        }
    });
    let options = Options {
        events,
        stop: interrupt.stop.clone(),
        max_requests: None,
        log_exchanges: false,
        // Only an agent can restore a snapshot.
        measure: items.iter().any(Item::needs_agent) || shared.snapshot.is_some(),
        ..Options::default()
    };
    let runner = connect::start(
        &config.target,
        config.openapi.as_deref().filter(|location| shakedown_init::is_url(location)),
        options,
    )
    .await;
    let runner = runner.map_err(|error| {
        if matches!(error, Error::NoDocument) {
            Error::NoTarget { hint: String::new() }
        } else {
            error
        }
    });
    let exit = match runner {
        Ok(runner) => {
            stored.iter().for_each(|stored| {
                runner.default_base_path(&stored.url[origin_of(&stored.url).len()..])
            });
            let known = stored.iter().flat_map(|stored| &stored.scenarios);
            let logins = services::login_stubs(items.iter().flat_map(Item::scenarios).chain(known));
            let exit = send(&runner, &items, &logins, shared).await;
            runner.shutdown().await;
            exit
        }
        Err(error) => Err(error),
    };
    if interrupt.signalled() { Err(Error::Interrupted) } else { exit }
}

/// The names, with each folder replaced by the JSON files in it.
fn expand(names: &[String]) -> Result<Vec<String>, Error> {
    let mut expanded = Vec::new();
    for name in names {
        let run = Path::new(name).join("scenarios");
        let Ok(entries) = run.read_dir().or_else(|_| Path::new(name).read_dir()) else {
            expanded.push(name.clone());
            continue;
        };
        let paths = entries.flatten().map(|entry| entry.path().to_string_lossy().into_owned());
        let mut files: Vec<String> = paths.filter(|path| path.ends_with(".json")).collect();
        if files.is_empty() {
            return Err(Error::EmptyFolder(name.into()));
        }
        files.sort();
        expanded.extend(files);
    }
    Ok(expanded)
}

/// Keeps the scenarios of one recorded service, and gives the run with that service's URL and those users
/// whom the scenarios name.
fn of_one_service(
    items: &mut Vec<Item>,
    mut stored: Option<Stored>,
    recorded: &Services,
    config: &Config,
    replay: &Replay,
) -> Result<Option<Stored>, Error> {
    let scenarios = items.iter().filter_map(Item::scenario);
    let chosen =
        recorded.choose(scenarios, replay.service.as_deref(), config.target.url.as_deref())?;
    let Some(host) = chosen else { return Ok(stored) };
    let all = items.len();
    items.retain(|item| {
        item.scenario().and_then(|own| own.service.as_ref()).is_none_or(|own| *own == host)
    });
    services::tell_left_out(&host, all - items.len());
    if let (Some(stored), Some(service)) = (&mut stored, recorded.get(&host)) {
        let mut access = service.access.clone();
        let written = items.iter().flat_map(Item::scenarios).flat_map(|scenario| &scenario.steps);
        let named: HashSet<&str> = written.flat_map(users_of).collect();
        services::complete(
            &mut access,
            &Access { users: stored.access.users.clone(), ..Access::default() },
        );
        access.users.retain(|user| named.contains(user.name.as_str()));
        (stored.url, stored.access) = (recorded.url(service), access);
    }
    Ok(stored)
}

fn users_of(step: &Step) -> impl Iterator<Item = &str> {
    let lenders = step.bindings.iter().filter_map(|binding| match &binding.from {
        Source::Password { user } => Some(user.as_str()),
        _ => None,
    });
    step.user.as_deref().into_iter().chain(lenders)
}

fn select(names: &[String], findings: &[Finding], out: &Path) -> Result<Vec<Item>, Error> {
    let stored = |finding: &Finding| Item::Finding(Box::new(finding.clone()));
    if names.is_empty() {
        return Ok(findings.iter().map(stored).collect());
    }
    let item = |name: &String| match findings.iter().find(|finding| finding.id == *name) {
        Some(finding) => Ok(stored(finding)),
        None if Path::new(name).is_file() => Ok(read(Path::new(name))?),
        None => Err(Error::NoSuchFinding { name: name.clone(), out: out.to_owned() }),
    };
    names.iter().map(item).collect()
}

fn read(path: &Path) -> Result<Item, ReportError> {
    read_finding(path)
        .map(|finding| Item::Finding(Box::new(finding)))
        .or_else(|error| read_scenario(path).map(Item::Scenario).map_err(|_| error))
}

/// Fills what the configuration leaves open from the run that is replayed.
fn inherit(
    mut config: Config,
    stored: &Stored,
    shared: &Shared,
    replay: &Replay,
) -> Result<Config, Error> {
    let configured = setup::config_file(shared).is_some();
    if stored.command == super::demo::COMMAND && !configured {
        let mut demo = super::demo::configure(shared, super::demo::app_of(&stored.access), false)?;
        if shared.url.is_some() || !replay.app.command.is_empty() {
            (demo.target.url, demo.target.app.command, demo.openapi) =
                (config.target.url, config.target.app.command, None);
        }
        return Ok(demo);
    }
    let target = &mut config.target;
    if target.url.is_none() && target.app.command.is_empty() {
        target.url = Some(stored.url.clone());
    }
    if !configured {
        let given = std::mem::take(&mut target.access.headers);
        target.access = Access { headers: stored.access.headers.clone(), ..stored.access.clone() };
        target
            .access
            .headers
            .retain(|name, _| !given.keys().any(|own| own.eq_ignore_ascii_case(name)));
        target.access.fill_secrets(&setup::environment).map_err(Error::MissingSecret)?;
        target.access.headers.extend(given);
    } else if !matches!(stored.command.as_str(), "fuzz" | super::demo::COMMAND) {
        // A recording may have shown a login and users that the configuration lacks.
        let (own, mut inferred) = (&mut target.access, stored.access.clone());
        inferred.users.retain(|user| own.user(&user.name).is_none());
        inferred.headers.retain(|name, _| !own.headers.contains_key(name));
        if let Some(login) = inferred.login.as_mut().filter(|_| own.login.is_some()) {
            (login.fields, login.headers, login.client_secret) = Default::default();
        }
        inferred.fill_secrets(&setup::environment).map_err(Error::MissingSecret)?;
        services::complete(own, &inferred);
    }
    Ok(config)
}

async fn send(
    runner: &Runner,
    items: &[Item],
    logins: &[Stub],
    shared: &Shared,
) -> Result<Exit, Error> {
    runner.set_standing_stubs(logins.to_vec());
    runner.prepare(&[]).await?;
    let (mut failing, mut untested) = (0, 0);
    for item in items {
        runner.set_standing_stubs(
            [&services::login_stubs(item.scenarios().into_iter()), logins].concat(),
        );
        // The other engines' runs build on each other.
        runner.isolate(!matches!(item, Item::Finding(finding) if finding.engine != "fuzz"));
        let seed = shared.seed.unwrap_or_else(setup::random_seed);
        let (verdict, line, traces) = match item {
            Item::Finding(finding) => {
                let (verdict, traces) = shakedown_oracle::replay(runner, finding, seed).await;
                let word = match verdict {
                    Replayed::Shows => "still shows",
                    Replayed::Fixed => "fixed",
                    Replayed::Untested(_) => "not tested",
                };
                (
                    verdict,
                    format!(
                        "{word:<12} {}  {:<7} {}  {}",
                        finding.id, finding.severity, finding.operation, finding.title
                    ),
                    traces,
                )
            }
            Item::Scenario(scenario) => {
                let trace = runner
                    .run(
                        scenario,
                        Mode { seed, fresh_sessions: true, timeout: None, ..Mode::default() },
                    )
                    .await;
                let (verdict, line) = match broken_expectation(scenario, &trace) {
                    Some(broken) => {
                        (Replayed::Shows, format!("{:<12} {}: {broken}", "changed", scenario.name))
                    }
                    None => (Replayed::Fixed, format!("{:<12} {}", "as before", scenario.name)),
                };
                (verdict, line, vec![trace])
            }
        };
        output::say(inert(&line));
        match verdict {
            Replayed::Shows => failing += 1,
            Replayed::Untested(reason) => {
                untested += 1;
                output::say(format_args!("{:<12} {}", "", inert(&reason)));
            }
            Replayed::Fixed => {}
        }
        if shared.verbose || items.len() == 1 {
            traces.iter().for_each(|trace| show(runner, trace));
        }
    }
    output::say(format_args!(
        "Replayed {}: {failing} failing, {} passing, {untested} not tested.",
        items.len(),
        items.len() - failing - untested
    ));
    Ok(match (failing, untested) {
        (0, 0) => Exit::Clean,
        (0, _) => Exit::Untestable,
        _ => Exit::Findings,
    })
}

fn broken_expectation(scenario: &Scenario, trace: &Trace) -> Option<String> {
    scenario.steps.iter().zip(&trace.steps).zip(1..).find_map(|((step, ran), number)| {
        match &ran.outcome {
            Outcome::Failed(failure) => Some(format!("step {number}: {failure}")),
            Outcome::Skipped(skip) => Some(format!("step {number} was not sent: {skip}")),
            _ => step
                .expect
                .iter()
                .find(|fact| !fact.holds_at(ran))
                .map(|fact| format!("at step {number} it no longer holds that {fact}")),
        }
    })
}

fn show(runner: &Runner, trace: &Trace) {
    let redactor = runner.redactor();
    for exchange in trace.steps.iter().map(|step| redactor.exchange(step)) {
        let Some(request) = &exchange.request else { continue };
        let body = request
            .body
            .as_ref()
            .map(|body| String::from_utf8_lossy(&wire::body(body).1).into_owned())
            .unwrap_or_default();
        let answer = exchange.status.map_or(exchange.problem.unwrap_or_default(), |status| {
            format!("{status} {}", exchange.body)
        });
        output::say(format_args!(
            "  > {} {} {}",
            request.method,
            clip(&wire::target(request), 200),
            inert(&clip(&body, 300))
        ));
        output::say(format_args!("  < {}", inert(&clip(&answer, 300))));
    }
}
