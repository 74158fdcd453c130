//! Joins flags, environment and file into one configuration, in that order of strength.

use std::path::{Path, PathBuf};

use shakedown_config::{Config, parse_header, parse_url};
use shakedown_model::access::Setting;
use shakedown_model::database::Leftover;
use shakedown_mutate::{RelationSwitch, Selection};
use shakedown_relate::Catalogue;

use crate::cli::{App, Shared};
use crate::commands::smrl::read_sources;
use crate::error::Error;

pub const CONFIG_FILE: &str = "shakedown.toml";
const OUT: &str = "shakedown-out";

pub fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The file to read, if there is one. The default one need not exist.
pub fn config_file(shared: &Shared) -> Option<&Path> {
    shared.config.as_deref().or_else(|| Some(Path::new(CONFIG_FILE)).filter(|path| path.exists()))
}

pub fn configure(shared: &Shared, app: &App) -> Result<Config, Error> {
    configure_with(shared, app, &environment)
}

/// For commands that log nobody in, and so need none of the variables that the file names.
pub fn configure_without_secrets(shared: &Shared) -> Result<Config, Error> {
    configure(shared, &App::default()).or_else(|error| {
        configure_with(shared, &App::default(), &|name| environment(name).or(Some("unset".into())))
            .map_err(|_| error)
    })
}

fn configure_with(
    shared: &Shared,
    app: &App,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Config, Error> {
    let file = config_file(shared).map(|path| shakedown_config::load(path, env)).transpose()?;
    overlay(file.unwrap_or_default(), shared, app)
}

pub fn overlay(mut config: Config, shared: &Shared, app: &App) -> Result<Config, Error> {
    let target = &mut config.target;
    if let Some(url) = &shared.url {
        target.url = Some(parse_url(url).map_err(|cause| Error::Flag { flag: "--url", cause })?);
    }
    for (name, value) in headers(shared)? {
        target.access.headers.retain(|known, _| !known.eq_ignore_ascii_case(&name));
        target.access.headers.insert(name, value);
    }
    if !app.command.is_empty() {
        // A command from the command line runs where it was typed.
        (target.app.command, target.app.directory) = (app.command.clone(), None);
    }
    if !shared.include.is_empty() {
        target.filter.include.clone_from(&shared.include);
    }
    // What the file excludes stays excluded: it may be there for safety.
    target.filter.exclude.extend(shared.exclude.iter().cloned());
    target.allow_hosts.extend(shared.allow_hosts.iter().cloned());
    let agent = &mut target.agent;
    agent.address = shared.agent.or(agent.address);
    agent.black_box = shared.black_box || (agent.black_box && shared.agent.is_none());
    agent.without.extend(&shared.without);
    agent.copies = shared.instances.map_or(agent.copies, |count| usize::from(count) - 1);
    agent.permit.snapshot = shared.snapshot.map(|action| match action {
        crate::cli::Snapshot::Restore => Leftover::Restore,
        crate::cli::Snapshot::Discard => Leftover::Discard,
    });
    target.http2 |= shared.http2;
    target.rate = shared.rate.or(target.rate);
    target.timeout = shared.timeout.unwrap_or(target.timeout);
    config.out = shared.out.clone().or(config.out);
    config.budget = shared.budget.or(config.budget);
    config.max_requests = shared.max_requests.map(u64::from).or(config.max_requests);
    config.seed = shared.seed.or(config.seed);
    config.workers = shared.workers.map(|workers| usize::from(workers.get())).or(config.workers);
    config.fail_on = shared.fail_on.or(config.fail_on);
    config.baseline = shared.baseline.clone().or(config.baseline);
    config.cleanup &= !shared.no_cleanup;
    config.target.authority = Some(authority(&config));
    Ok(config)
}

pub fn headers(shared: &Shared) -> Result<Vec<(String, Setting)>, Error> {
    shared
        .headers
        .iter()
        .map(|header| parse_header(header).map_err(|cause| Error::Flag { flag: "-H", cause }))
        .collect()
}

/// The built-in relations and the configured ones.
pub fn catalogue(config: &Config) -> Result<Catalogue, Error> {
    Ok(Catalogue::load(read_sources(&config.relate.relations)?)?)
}

/// What is on by default, of the checks, the operators and these relations.
pub fn defaults(catalogue: &Catalogue) -> Selection {
    Selection::with(catalogue.entries().iter().map(|entry| RelationSwitch {
        name: entry.name().to_owned(),
        check: entry.check,
        opt_in: entry.is_opt_in(),
    }))
}

/// Every command knows the names of the relations, since they share one configuration.
pub fn selection(config: &Config, shared: &Shared) -> Result<Selection, Error> {
    Ok(catalogue_and_selection(config, shared)?.1)
}

/// Each catalogue defines its checks anew, so a selection fits only the one that it came with.
pub fn catalogue_and_selection(
    config: &Config,
    shared: &Shared,
) -> Result<(Catalogue, Selection), Error> {
    let catalogue = catalogue(config)?;
    let mut selection = defaults(&catalogue);
    let accepted: Vec<String> =
        config.accepted.iter().filter_map(|accepted| accepted.check.clone()).collect();
    selection.clone().adjust(&accepted, &[])?;
    selection.adjust(&config.disable, &config.enable)?;
    selection.adjust(&shared.disable, &shared.enable)?;
    Ok((catalogue, selection))
}

pub fn out(config: &Config) -> PathBuf {
    config.out.clone().unwrap_or_else(|| OUT.into())
}

/// The folder of the local certificate authority.
pub fn authority(config: &Config) -> PathBuf {
    out(config).join("ca")
}

/// What to type to replay a finding of this run.
pub fn replay_command(shared: &Shared) -> String {
    let mut words = vec!["shakedown".to_owned(), "replay".to_owned()];
    for (flag, path) in [("--config", &shared.config), ("--out", &shared.out)] {
        words.extend(
            path.iter().flat_map(|path| [flag.to_owned(), quoted(&path.to_string_lossy())]),
        );
    }
    words.extend(
        shared.allow_hosts.iter().flat_map(|host| ["--allow-host".to_owned(), quoted(host)]),
    );
    words.join(" ")
}

pub fn quoted(word: &str) -> String {
    let plain = !word.is_empty()
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A seed that is short enough to type, and exact in any JSON reader.
pub fn random_seed() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(0_u8) % 1_000_000_000
}
