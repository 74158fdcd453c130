//! The scenarios of one service that `mutate`, `relate` and `scan` are given: recordings, or what a run left.

use std::path::{Path, PathBuf};

use shakedown_config::Config;
use shakedown_init::origin_of;
use shakedown_model::event::RunInfo;
use shakedown_model::site::Site;
use shakedown_model::{Access, Api, Event, Events, Scenario};
use shakedown_report::{read_run, read_scenario, read_site};
use shakedown_runner::Runner;

use crate::error::Error;
use crate::recordings::{self, Imported};
use crate::services::{self, Services};
use crate::{connect, setup};

#[derive(Default)]
pub struct Input {
    pub scenarios: Vec<Scenario>,
    pub base_path: String,
    imported: Option<Imported>,
    /// The folder of the run that left the scenarios.
    folder: PathBuf,
}

impl Input {
    /// Reads the files, or else the scenarios under `--out`, and adds the login and users that they show to the
    /// configuration. The API is empty unless a document is configured.
    pub async fn gather(
        command: &str,
        files: &[PathBuf],
        service: Option<&str>,
        config: &mut Config,
    ) -> Result<(Self, Api), Error> {
        let api = match &config.openapi {
            Some(location) => connect::document_alone(&config.target, Some(location)).await?.0,
            None => Api::default(),
        };
        let mut input = read(command, files, config, &api)?;
        input.base_path = choose(&mut input, config, service, &api)?;
        if config.target.url.is_none()
            && config.target.app.command.is_empty()
            && config.openapi.is_none()
        {
            let hint = " (a recording's own host is not used unless you name it)".into();
            return Err(Error::NoTarget { hint });
        }
        Ok((input, api))
    }

    /// The map that a crawl left beside the scenarios.
    pub fn site(&self) -> Result<Option<Site>, Error> {
        Ok(read_site(&self.folder)?)
    }

    /// Deals the operations of the scenarios out among the shards.
    pub fn deal(&self, mut info: RunInfo) -> RunInfo {
        info.add_operations(&self.scenarios);
        info.dealt()
    }

    /// Starts the report, with the scenarios in it so that they export beside the findings. Gives what it announced.
    pub fn announce(
        &self,
        mut info: RunInfo,
        config: &Config,
        runner: &Runner,
        events: &Events,
    ) -> Result<RunInfo, Error> {
        info.add_operations(&self.scenarios);
        events.send(Event::Started(Box::new(info.clone())));
        if let Some(imported) = &self.imported {
            let out = setup::out(config);
            std::fs::create_dir_all(&out)
                .map_err(|cause| Error::Write { path: out.clone(), cause })?;
            services_of(imported).write(&out)?;
            imported.learnt.notes.iter().for_each(|note| events.warn(note));
            events
                .send(Event::Imported { exchanges: imported.exchanges, skipped: imported.skipped });
        }
        let redactor = runner.redactor();
        self.scenarios
            .iter()
            .for_each(|own| events.send(Event::Scenario(Box::new(redactor.scenario(own)))));
        Ok(info)
    }
}

/// The files in a folder, or in the `scenarios` of a run's folder.
pub fn contents(folder: &Path) -> Vec<PathBuf> {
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

fn read(command: &str, named: &[PathBuf], config: &Config, api: &Api) -> Result<Input, Error> {
    let out = setup::out(config);
    let expand = |path: &PathBuf| if path.is_dir() { contents(path) } else { vec![path.clone()] };
    let files = if named.is_empty() {
        contents(&out.join("scenarios"))
    } else {
        named.iter().flat_map(expand).collect()
    };
    let (mut input, mut recordings) =
        (Input { folder: out.clone(), ..Input::default() }, Vec::new());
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
        let place = if places.is_empty() { out.display().to_string() } else { places.join(", ") };
        return Err(Error::NoInputs { command: command.into(), place });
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
                && !matches!(run.command.as_str(), "import" | "record" | "demo")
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
