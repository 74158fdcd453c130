//! `export`: writes a suite without ever losing a user's edits.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Component, Path};

use shakedown_export::{File, Suite};

use crate::cli::{Export, Shared};
use crate::error::{Error, Exit};
use crate::output::{self, count};
use crate::setup;

/// Lists each file that the last export wrote, after a hash of its content.
const MANIFEST: &str = ".shakedown-export";

pub fn run(shared: &Shared, export: &Export) -> Result<Exit, Error> {
    let out = setup::out(&setup::configure_without_secrets(shared)?);
    let mut stored = shakedown_report::read_run(&out)?;
    stored.missing.iter().for_each(|path| {
        output::warn(format_args!("{} is gone, and gets no test", path.display()))
    });
    let url = shared
        .url
        .as_deref()
        .map(shakedown_config::parse_url)
        .transpose()
        .map_err(|cause| Error::Flag { flag: "--url", cause })?;
    crate::services::narrow(&mut stored, &out, export.service.as_deref(), url.as_deref())?;
    let url = url.unwrap_or(stored.url);
    let suite = Suite {
        title: &stored.title,
        url: &url,
        access: &stored.access,
        findings: &stored.findings,
        scenarios: &stored.scenarios,
    };
    let exported = shakedown_export::export(export.format, &suite);
    write(&export.to, &exported.files, export.force)?;

    exported.notes.iter().for_each(output::warn);
    let to = setup::quoted(&export.to.to_string_lossy());
    output::say(format_args!(
        "Wrote {} to {to}, from {}.",
        count(exported.tests, "test"),
        count(stored.findings.len(), "finding")
            + " and "
            + &count(stored.scenarios.len(), "scenario")
    ));
    if !exported.variables.is_empty() {
        output::say(format_args!("They need these variables: {}", exported.variables.join(", ")));
    }
    output::say(format_args!(
        "Run them with: cd {to} && BASE_URL={} {}",
        setup::quoted(&url),
        exported.run
    ));
    Ok(Exit::Clean)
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
