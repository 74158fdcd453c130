//! `import`: turns recordings into scenarios. It sends nothing.

use std::sync::mpsc;

use shakedown_cases::Service;
use shakedown_config::Config;
use shakedown_init::{is_url, load_document};
use shakedown_model::access::Setting;
use shakedown_model::event::{RunInfo, Status};
use shakedown_model::text::inert;
use shakedown_model::{Access, Api, Event, Login, LoginKind, Scenario, Severity, Warning};
use shakedown_report::Reporter;

use crate::cli::{Import, Shared};
use crate::error::{Error, Exit};
use crate::output::{self, count};
use crate::recordings::{self, Choice, Imported};
use crate::services::Services;
use crate::{scripts, setup};

/// The last run's reports stay until so many scenarios wait to be written, or the recordings have been read.
const MOST_HELD: usize = 64;
const MOST_USERS_SHOWN: usize = 10;

pub async fn run(shared: &Shared, import: &Import) -> Result<Exit, Error> {
    let config = setup::configure_without_secrets(shared)?;
    let api = match config.openapi.as_deref() {
        Some(url) if is_url(url) => {
            output::warn(
                "an import sends nothing, so `openapi` is not fetched; name a file to use its path templates",
            );
            None
        }
        Some(file) => Some(load_document(None, file).await?.api),
        None => None,
    };
    let choice = Choice { services: &import.services, environments: &import.environments };
    let (files, api) = (&import.files, api.as_ref());
    let reporter = reporter(&config, setup::replay_command(shared))?;
    let imported = write("import", reporter, Status::Complete, &config, api, &mut |sink| {
        if choice.services.is_empty() && choice.environments.is_empty() {
            recordings::load(files, &config, api, sink)
        } else {
            recordings::load_chosen(files, choice, &config, api, sink)
        }
    })?;
    for (file, project) in &imported.scripts {
        scripts::keep(project, file, &setup::out(&config))?;
    }
    tell(&imported, shared, &config);
    Ok(Exit::Clean)
}

/// `replay` is what users type to replay a scenario.
pub fn reporter(config: &Config, replay: String) -> Result<Reporter, Error> {
    Ok(Reporter::new(shakedown_report::Options {
        out: setup::out(config),
        fail_on: Severity::Medium,
        baseline: None,
        accepted: Vec::new(),
        verbose: false,
        har: None,
        replay,
    })?)
}

/// Gives its test cases to a sink.
type Load<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Scenario)) -> Result<Imported, Error>;

/// Writes test cases and the reports under `--out`. `command` and `status` are for the report.
pub fn write(
    command: &str,
    reporter: Reporter,
    status: Status,
    config: &Config,
    api: Option<&Api>,
    load: Load<'_>,
) -> Result<Imported, Error> {
    // Scenarios are large, so few may wait for the disk.
    let (sender, receiver) = mpsc::sync_channel(4);
    let reporting = std::thread::spawn(move || reporter.consume(receiver));
    // A reporter that has stopped gives its own error.
    let send = |event| drop(sender.send(event));
    let start = |url: String, access: Access| {
        send(Event::Started(Box::new(RunInfo {
            command: command.to_owned(),
            url: config.target.url.clone().unwrap_or(url),
            title: api.map(|api| api.title.clone()).unwrap_or_default(),
            access,
            upstreams: config.target.upstreams.clone(),
            ..RunInfo::default()
        })));
    };
    config.warnings.iter().for_each(|warning| send(Event::Warning(warning.clone())));
    let mut made = 0;
    let mut sink = |scenario: Scenario| {
        made += 1;
        if made == MOST_HELD {
            start(String::new(), config.target.access.clone());
        }
        send(Event::Scenario(Box::new(scenario)));
    };
    let imported = load(&mut sink);
    if let Ok(Imported { learnt, exchanges, skipped, base_path, .. }) = &imported {
        let front = learnt.services.first();
        let url = front.map(|front| [front.origin.as_str(), base_path].concat());
        start(
            url.unwrap_or_default(),
            front.map_or(&config.target.access, |front| &front.access).clone(),
        );
        for note in &learnt.notes {
            send(Event::Warning(Warning { message: note.clone(), place: None }));
        }
        send(Event::Imported { exchanges: *exchanges, skipped: *skipped });
    }
    send(Event::Finished(if imported.is_ok() { status } else { Status::Interrupted }));
    let reported = reporting.join().map_err(|_| Error::Bug)?;
    let imported = imported?;
    reported?;
    Services { base_path: imported.base_path.clone(), services: imported.learnt.services.clone() }
        .write(&setup::out(config))?;
    Ok(imported)
}

pub fn tell(imported: &Imported, shared: &Shared, config: &Config) {
    let learnt = &imported.learnt;
    learnt.services.iter().for_each(tell_service);
    imported.scripts.iter().for_each(|(_, project)| scripts::tell(project));
    if !learnt.skipped.is_empty() {
        output::say("\nSkipped");
    }
    for (reason, number) in &learnt.skipped {
        let first = imported.files.iter().find_map(|(file, summary)| {
            let place = &summary.skipped.get(reason)?.first;
            Some(format!(" (first: {place} of {})", file.file_name()?.display()))
        });
        output::say(format_args!("  {number:>6}  {reason}{}", first.unwrap_or_default()));
    }
    let Some(front) = learnt.services.first() else {
        return output::say(match imported.scripts[..] {
            [] => {
                "\nNo test case was made: the recordings hold no request to a service that is tested."
            }
            _ => {
                "\nNext, `shakedown crawl URL` plays the scripts in a browser against the app at that URL."
            }
        });
    };
    let mut flags = String::new();
    if config.target.url.is_none() && config.target.app.command.is_empty() {
        // A recording's host may be production, so only loopback is offered as it stands.
        let is_local = shakedown_cases::names_host("localhost", &front.host);
        let origin = if is_local { front.origin.as_str() } else { "http://localhost:PORT" };
        flags = format!(" --url {}", setup::quoted(&[origin, &imported.base_path].concat()));
    }
    if learnt.services.len() > 1 {
        flags += &format!(" --service {}", setup::quoted(&front.host));
    }
    let variables = if front.access.users.len() > config.target.access.users.len() {
        "set the variables above, and "
    } else {
        ""
    };
    let scenarios = setup::quoted(&setup::out(config).join("scenarios").to_string_lossy());
    output::say(format_args!(
        "\nNext, {variables}check that the test cases pass on a test instance:\n  {} {scenarios}{}",
        setup::replay_command(shared),
        inert(&flags)
    ));
}

fn tell_service(service: &Service) {
    let Service { origin, access, calls, cases, steps, stubs, .. } = service;
    let line = |label: &str, text: &str| output::say(format_args!("  {label:<7} {}", inert(text)));
    output::say(format_args!(
        "\n{}: {}, {}",
        inert(origin),
        count(*cases as usize, "test case"),
        count(*steps as usize, "step")
    ));
    if !calls.is_empty() {
        line("calls", &format!("{} ({})", calls.join(", "), count(*stubs as usize, "stub")));
    }
    if let Some(login) = &access.login {
        line("login", &describe(login));
    }
    for user in access.users.iter().take(MOST_USERS_SHOWN) {
        let secrets = [("password", &user.password), ("token", &user.token)];
        let held = secrets.iter().filter_map(|(what, secret)| {
            Some(format!(", {what} in {}", secret.as_ref()?.variable))
        });
        let own = user.login.as_ref().map(|login| format!(" ({})", describe(login)));
        line(
            "user",
            &format!("{}{}{}", user.name, held.collect::<String>(), own.unwrap_or_default()),
        );
    }
    if let Some(more @ 1..) = access.users.len().checked_sub(MOST_USERS_SHOWN) {
        line("", &format!("and {more} more, which services.json lists"));
    }
    let login = access.login.iter();
    for (name, setting) in
        access.headers.iter().chain(login.clone().flat_map(|login| &login.fields))
    {
        if let Setting::Secret(secret) = setting {
            line("secret", &format!("{name} in {}", secret.variable));
        }
    }
    for secret in login.flat_map(|login| &login.client_secret) {
        line("secret", &format!("client_secret in {}", secret.variable));
    }
}

fn describe(login: &Login) -> String {
    let at = |kind: &str| format!("{kind} at {} {}", login.method, login.path);
    let how = match login.kind {
        LoginKind::Json => at("JSON"),
        LoginKind::Form => at("form"),
        LoginKind::Oauth2 => at("OAuth 2"),
        LoginKind::Basic => "HTTP Basic".to_owned(),
        LoginKind::Header => format!("none recorded; a fixed token in {}", login.send.name),
        LoginKind::Command => "command".to_owned(),
        LoginKind::Browser => format!("in a browser, at {}", login.path),
    };
    let ends = [("logout", &login.logout), ("sign-up", &login.signup)];
    let ends = ends
        .iter()
        .filter_map(|(what, endpoint)| Some(format!("; {what} at {}", endpoint.as_ref()?)));
    how + &ends.collect::<String>()
}
