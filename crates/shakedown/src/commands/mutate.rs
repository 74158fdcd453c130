//! `mutate`: gathers the test cases of one service, and gives them to the operators.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use shakedown_config::Config;
use shakedown_init::origin_of;
use shakedown_model::event::RunInfo;
use shakedown_model::{Access, Api, Event, Events, Place, Scenario};
use shakedown_mutate::Settings;
use shakedown_report::{read_run, read_scenario};
use shakedown_runner::Runner;

use crate::cli::{Mutate, Shared};
use crate::error::{Error, Exit};
use crate::recordings::{self, Imported};
use crate::services::{self, Services};
use crate::session::Session;
use crate::{connect, setup};

const COMMAND: &str = "mutate";

/// The test cases, and what came with them.
struct Input {
    scenarios: Vec<Scenario>,
    imported: Option<Imported>,
    /// The folder of the run that left the scenarios.
    folder: PathBuf,
}

pub async fn run(shared: &Shared, mutate: &Mutate, started: Instant) -> Result<Exit, Error> {
    let mut config = setup::configure(shared, &mutate.app)?;
    let selection = setup::selection(&config, shared)?;
    let api = match &config.openapi {
        Some(location) => connect::document_alone(&config.target, Some(location)).await?.0,
        None => Api::default(),
    };
    let mut input = read(&mutate.files, &config, &api)?;
    let base_path = choose(&mut input, &mut config, mutate.service.as_deref(), &api)?;
    if config.target.url.is_none()
        && config.target.app.command.is_empty()
        && config.openapi.is_none()
    {
        return Err(Error::NoTarget {
            hint: " (a recording's own host is not used unless you name it)".into(),
        });
    }
    let session = Session::new(COMMAND, shared, &config, started);
    let settings = Settings {
        seed: session.seed,
        workers: session.workers,
        deadline: session.time.and_then(|time| started.checked_add(time)),
        max_requests: config.max_requests,
        strategy: mutate.strategy,
        selection,
        filter: config.target.filter.clone(),
        login_stubs: services::login_stubs(input.scenarios.iter()),
        known: Default::default(),
        cleanup: config.cleanup,
    };
    let test = async |runner: &Runner, events: &Events| {
        runner.default_base_path(&base_path);
        runner.set_standing_stubs(settings.login_stubs.clone());
        runner.prepare(&[]).await?;
        let info = RunInfo { title: api.title.clone(), ..session.info(runner, &settings.checks()) };
        announce(info, &input, &config, runner, events)?;
        let engine =
            shakedown_mutate::mutate(runner, Rc::new(api), input.scenarios, &settings, events);
        session.drive(runner, events, engine).await
    };
    session.conduct(test).await
}

/// The files in a folder, or in the `scenarios` of a run's folder.
fn contents(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join("scenarios").read_dir().or_else(|_| folder.read_dir());
    let mut files: Vec<PathBuf> =
        entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.is_file()
            && !file.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
    });
    files.sort();
    files
}

fn read(named: &[PathBuf], config: &Config, api: &Api) -> Result<Input, Error> {
    let out = setup::out(config);
    let expand = |path: &PathBuf| if path.is_dir() { contents(path) } else { vec![path.clone()] };
    let files = if named.is_empty() {
        contents(&out.join("scenarios"))
    } else {
        named.iter().flat_map(expand).collect()
    };
    let (mut input, mut recordings) =
        (Input { scenarios: Vec::new(), imported: None, folder: out.clone() }, Vec::new());
    for file in files {
        let run =
            file.parent().filter(|parent| parent.ends_with("scenarios")).and_then(Path::parent);
        // Scenarios are small, and a recording may not fit in memory.
        let is_small = file.metadata().is_ok_and(|about| about.len() < 16 << 20);
        match (is_small || run.is_some()).then(|| read_scenario(&file)) {
            Some(Ok(scenario)) => {
                input.folder = run.map_or(input.folder, Path::to_owned);
                input.scenarios.push(scenario);
            }
            Some(Err(error)) if run.is_some() => return Err(error.into()),
            _ => recordings.push(file),
        }
    }
    if !recordings.is_empty() {
        let api = Some(api).filter(|_| config.openapi.is_some());
        input.imported =
            Some(recordings::load(&recordings, config, api, &mut |own| input.scenarios.push(own))?);
    }
    if input
        .scenarios
        .iter()
        .flat_map(|scenario| &scenario.steps)
        .all(|step| step.request().is_none())
    {
        let places: Vec<_> = named.iter().map(|path| path.display().to_string()).collect();
        return Err(Error::NothingToMutate(if places.is_empty() {
            out.display().to_string()
        } else {
            places.join(", ")
        }));
    }
    Ok(input)
}

/// Keeps the test cases of one service, and adds its login and users to the configuration. Gives its base path.
fn choose(
    input: &mut Input,
    config: &mut Config,
    named: Option<&str>,
    api: &Api,
) -> Result<String, Error> {
    let recorded = match &input.imported {
        Some(imported) => services_of(imported),
        None => Services::read(&input.folder),
    };
    let target = &mut config.target;
    let host = recorded.choose(input.scenarios.iter(), named, target.url.as_deref())?;
    let all = input.scenarios.len();
    input.scenarios.retain(|scenario| scenario.service.is_none() || scenario.service == host);
    host.iter().for_each(|host| services::tell_left_out(host, all - input.scenarios.len()));
    let service = host.and_then(|host| recorded.get(&host));
    if let (Some(service), Some(_)) = (service, &input.imported) {
        // It holds the configured access, and the recorded secrets of the rest.
        target.access = service.access.clone();
        return Ok(recorded.base_path.clone());
    }
    let stored = read_run(&input.folder).ok();
    let known = service.map(|own| &own.access).or(stored.as_ref().map(|run| &run.access));
    let mut inferred: Access = known.cloned().unwrap_or_default();
    let is_named = |user: &str| {
        input
            .scenarios
            .iter()
            .flat_map(|own| &own.steps)
            .any(|step| step.user.as_deref() == Some(user))
    };
    inferred.users.retain(|user| target.access.user(&user.name).is_none() && is_named(&user.name));
    inferred
        .headers
        .retain(|name, _| !target.access.headers.keys().any(|own| own.eq_ignore_ascii_case(name)));
    if let Some(login) = inferred.login.as_mut().filter(|_| target.access.login.is_some()) {
        (login.fields, login.headers, login.client_secret) = Default::default();
    }
    inferred.fill_secrets(&setup::environment).map_err(Error::MissingSecret)?;
    services::complete(&mut target.access, &inferred);
    Ok(match (service, stored) {
        (Some(_), _) => recorded.base_path.clone(),
        (None, Some(run)) => {
            let base_path = run.url[origin_of(&run.url).len()..].to_owned();
            // The user named that URL for the run that left the scenarios.
            if target.url.is_none()
                && target.app.command.is_empty()
                && matches!(run.command.as_str(), "fuzz" | COMMAND)
            {
                target.url = Some(run.url);
            }
            base_path
        }
        (None, None) => api.base_path.clone(),
    })
}

fn services_of(imported: &Imported) -> Services {
    Services { base_path: imported.base_path.clone(), services: imported.learnt.services.clone() }
}

/// Starts the report, with the test cases in it so that they export beside the findings.
fn announce(
    info: RunInfo,
    input: &Input,
    config: &Config,
    runner: &Runner,
    events: &Events,
) -> Result<(), Error> {
    let steps = input.scenarios.iter().flat_map(|scenario| &scenario.steps);
    let names: BTreeSet<&String> =
        steps.filter(|step| step.request().is_some()).flat_map(|step| &step.operation).collect();
    let operations = names.into_iter().map(|name| (name.clone(), Place::default())).collect();
    events.send(Event::Started(Box::new(RunInfo { operations, ..info })));
    if let Some(imported) = &input.imported {
        let out = setup::out(config);
        std::fs::create_dir_all(&out).map_err(|cause| Error::Write { path: out.clone(), cause })?;
        services_of(imported).write(&out)?;
        imported.learnt.notes.iter().for_each(|note| events.warn(note));
        events.send(Event::Imported { exchanges: imported.exchanges, skipped: imported.skipped });
    }
    let redactor = runner.redactor();
    input
        .scenarios
        .iter()
        .for_each(|own| events.send(Event::Scenario(Box::new(redactor.scenario(own)))));
    Ok(())
}
