//! `export`: writes a suite without ever losing a user's edits.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Component, Path};

use shakedown_cases::names_host;
use shakedown_config::Config;
use shakedown_export::{File, Suite};
use shakedown_model::target::Hook;
use shakedown_model::text::inert;
use shakedown_report::Stored;

use crate::cli::{Export, Shared};
use crate::error::{Error, Exit};
use crate::output::{self, count};
use crate::{services, setup};

/// Lists each file that the last export wrote, after a hash of its content.
const MANIFEST: &str = ".shakedown-export";
/// Where a suite looks for an app whose test instance nobody has named.
const LOCAL_ORIGIN: &str = "http://127.0.0.1:8080";

pub fn run(shared: &Shared, export: &Export) -> Result<Exit, Error> {
    let config = setup::configure_without_secrets(shared)?;
    let stored = chosen(shared, &config, export.service.as_deref())?;
    stored.missing.iter().for_each(|path| {
        output::warn(format_args!("{} is gone, and gets no test", path.display()))
    });
    let suite = Suite {
        title: &stored.title,
        url: &stored.url,
        access: &stored.access,
        upstreams: &stored.upstreams,
        reset: match &config.target.app.reset {
            Some(Hook::Request(endpoint)) if export.service.is_none() => Some(endpoint),
            _ => None,
        },
        findings: &stored.findings,
        scenarios: &stored.scenarios,
    };
    let exported = shakedown_export::export(export.format, &suite);
    write(&export.to, &exported.files, export.force)?;

    exported.notes.iter().for_each(output::warn);
    let to = setup::quoted(&export.to.to_string_lossy());
    output::say(format_args!(
        "Wrote {}{} to {to}, from {} and {}.",
        if export.format.has_tests() { "" } else { "the stubs of " },
        count(exported.tests, "test"),
        count(stored.findings.len(), "finding"),
        count(stored.scenarios.len(), "scenario")
    ));
    if !export.format.has_tests() {
        if exported.tests > 0 {
            output::say(format_args!("Serve an upstream with: cd {to} && {}", exported.run));
        }
        return Ok(Exit::Clean);
    }
    if !exported.variables.is_empty() {
        output::say(format_args!("They need these variables: {}", exported.variables.join(", ")));
    }
    if !exported.mocks.is_empty() {
        output::say(format_args!(
            "They start mocks of {}; README.md says how the app finds them.",
            inert(&exported.mocks.join(", "))
        ));
    }
    output::say(format_args!(
        "Run them with: cd {to} && BASE_URL={} {}",
        setup::quoted(&stored.url),
        exported.run
    ));
    Ok(Exit::Clean)
}

/// The run under `--out`, narrowed to one service, and aimed at where its tests should go.
fn chosen(shared: &Shared, config: &Config, service: Option<&str>) -> Result<Stored, Error> {
    let out = setup::out(config);
    let mut stored = shakedown_report::read_run(&out)?;
    let given = shared.url.as_deref().map(shakedown_config::parse_url).transpose();
    let given = given.map_err(|cause| Error::Flag { flag: "--url", cause })?;
    let tested = stored.is_test().then(|| (stored.url.clone(), stored.access.clone()));
    services::narrow(&mut stored, &out, service, given.as_deref())?;
    let host = stored.scenarios.iter().find_map(|scenario| scenario.service.clone());
    match tested {
        // A run that tests has one service, and knows its address and users better than the recording.
        Some(tested) => (stored.url, stored.access) = tested,
        None => {
            let origin = stored.url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
            let is_named = config.target.url.as_ref() == Some(&stored.url);
            // A recording's host may be production, and the tests change data.
            if origin.contains("{port}")
                || !(is_named || names_host("localhost", authority(&origin)))
            {
                stored.url = stored.url.replacen(&origin, LOCAL_ORIGIN, 1);
            }
        }
    }
    stored.url = given.unwrap_or(stored.url);
    // Upstreams are often configured only after a first import has shown which there are.
    if let Some(host) = host {
        let configured = &config.target.upstreams;
        stored.upstreams.retain(|old| configured.iter().all(|new| new.name != old.name));
        stored.upstreams.extend_from_slice(configured);
        stored.upstreams.retain(|upstream| !upstream.is(&host));
    }
    Ok(stored)
}

fn authority(origin: &str) -> &str {
    origin.split_once("://").map_or(origin, |(_, authority)| authority)
}

fn hash(content: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(content))
}

/// Replaces what an earlier export left untouched, and removes those of its files that are no longer made.
fn write(folder: &Path, files: &[File], force: bool) -> Result<(), Error> {
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let listed = manifest
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(hash, path)| (Path::new(path), hash));
    let earlier: BTreeMap<&Path, &str> = listed
        .filter(|(path, _)| path.components().all(|part| matches!(part, Component::Normal(_))))
        .collect();
    let untouched = |path: &Path, content: &[u8]| {
        earlier.get(path).is_some_and(|known| *known == hash(content))
    };
    for file in files.iter().filter(|_| !force) {
        if fs::read(folder.join(&file.path))
            .is_ok_and(|content| content != file.content && !untouched(&file.path, &content))
        {
            return Err(Error::WouldOverwrite(folder.join(&file.path)));
        }
    }
    let mut manifest = String::new();
    for file in files {
        put(&folder.join(&file.path), &file.content, file.executable)?;
        manifest += &format!("{} {}\n", hash(&file.content), file.path.display());
    }
    for path in earlier.keys().filter(|path| files.iter().all(|file| file.path != **path)) {
        let stale = folder.join(path);
        if fs::read(&stale).is_ok_and(|content| untouched(path, &content)) {
            fs::remove_file(&stale).map_err(|cause| Error::Write { path: stale, cause })?;
        }
    }
    put(&folder.join(MANIFEST), manifest.as_bytes(), false)
}

fn put(path: &Path, content: &[u8], executable: bool) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)?;
        #[cfg(unix)]
        if executable {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(())
    };
    write().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}
