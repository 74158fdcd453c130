//! Reads recordings into test cases, for `import`, `record` and `mutate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shakedown_cases::{Builder, Learnt, Options, names_host};
use shakedown_config::Config;
use shakedown_init::origin_of;
use shakedown_model::target::Hook;
use shakedown_model::{Api, Request, Scenario};
use shakedown_traffic::side::{self, Project};
use shakedown_traffic::{Problem, ReadError, Recorded, Summary, is_postman_environment};

use crate::error::Error;
use crate::scripts;

/// What became of the recordings. `exchanges + skipped` is every entry read.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// The service at the configured URL comes first. Its `skipped` and `notes` include those of the readers.
    pub learnt: Learnt,
    pub exchanges: u64,
    pub skipped: u64,
    /// What the test cases' paths are relative to.
    pub base_path: String,
    pub files: Vec<(PathBuf, Summary)>,
    /// The Selenium IDE projects among the files. Each of their commands counts as an entry.
    pub scripts: Vec<(PathBuf, Project)>,
}

/// What the command line says about reading.
#[derive(Clone, Copy, Default)]
pub struct Choice<'a> {
    pub services: &'a [String],
    pub environments: &'a [PathBuf],
}

/// Streams the files' test cases to `sink`. Postman environments may be among the files.
pub fn load(
    files: &[PathBuf],
    config: &Config,
    api: Option<&Api>,
    sink: &mut dyn FnMut(Scenario),
) -> Result<Imported, Error> {
    load_chosen(files, Choice::default(), config, api, sink)
}

pub fn load_chosen(
    files: &[PathBuf],
    choice: Choice<'_>,
    config: &Config,
    api: Option<&Api>,
    sink: &mut dyn FnMut(Scenario),
) -> Result<Imported, Error> {
    let (mut environments, mut recordings): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|file| files.len() > 1 && is_environment(file));
    if recordings.is_empty() {
        // Reading one then says what it lacks.
        recordings.extend(environments.pop());
    }
    environments.extend_from_slice(choice.environments);
    let reading = shakedown_traffic::Options { environments };
    let mut importer = Importer::new(choice.services, config, api);
    let (mut summaries, mut scripts) = (Vec::new(), Vec::new());
    for file in recordings {
        let summary = match shakedown_traffic::read(&file, &reading, &mut |one| {
            importer.push(one, sink)
        }) {
            Err(ReadError { problem: Problem::Side, .. }) => {
                let project = side::read(&file)?;
                scripts::openings(&project, importer.base_path).into_iter().for_each(&mut *sink);
                let summary = project.summary();
                scripts.push((file.clone(), project));
                summary
            }
            read => read?,
        };
        importer.builder.end_recording(sink);
        summaries.push((file, summary));
    }
    let imported = importer.finish(summaries, sink);
    let commands: u64 = scripts.iter().map(|(_, project)| project.summary().exchanges).sum();
    Ok(Imported { exchanges: imported.exchanges + commands, scripts, ..imported })
}

/// Makes test cases of exchanges, which it takes in order of their start.
pub struct Importer<'a> {
    builder: Builder<'a>,
    config: &'a Config,
    base_path: &'a str,
    left_out: BTreeMap<String, u64>,
}

impl<'a> Importer<'a> {
    pub fn new(services: &'a [String], config: &'a Config, api: Option<&'a Api>) -> Self {
        let (target, base_path) = (&config.target, base_path(config, api));
        let (access, upstreams) = (&target.access, &target.upstreams);
        let builder = Builder::new(Options { access, api, base_path, services, upstreams });
        Self { builder, config, base_path, left_out: BTreeMap::new() }
    }

    pub fn push(&mut self, recorded: Recorded, sink: &mut dyn FnMut(Scenario)) {
        match reason_to_leave_out(&recorded.request, self.config, self.base_path) {
            Some(reason) => self.skip(reason, 1),
            None => self.builder.push(recorded, sink),
        }
    }

    /// Counts exchanges that were left out before they came here.
    pub fn skip(&mut self, reason: &str, count: u64) {
        *self.left_out.entry(reason.to_owned()).or_default() += count;
    }

    /// `files` are those that the exchanges were read from.
    pub fn finish(
        mut self,
        files: Vec<(PathBuf, Summary)>,
        sink: &mut dyn FnMut(Scenario),
    ) -> Imported {
        for (reason, skipped) in files.iter().flat_map(|(_, summary)| &summary.skipped) {
            self.skip(reason, skipped.count);
        }
        let mut learnt = self.builder.finish(sink);
        for (file, summary) in &files {
            learnt
                .notes
                .extend(summary.notes.iter().map(|note| format!("{}: {note}", file.display())));
        }
        for (reason, count) in self.left_out {
            *learnt.skipped.entry(reason).or_default() += count;
        }
        if let Some(url) = &self.config.target.url {
            learnt.services.sort_by_key(|service| !names_host(url, &service.host));
        }
        let (exchanges, skipped) = (learnt.kept, learnt.skipped.values().sum());
        let base_path = self.base_path.to_owned();
        Imported { learnt, exchanges, skipped, base_path, files, scripts: Vec::new() }
    }
}

/// An environment is small, and telling one takes reading the file.
fn is_environment(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.is_file() && about.len() < 16 << 20)
        && is_postman_environment(file)
}

fn base_path<'a>(config: &'a Config, api: Option<&'a Api>) -> &'a str {
    let own = config.target.url.as_deref().and_then(|url| url.strip_prefix(origin_of(url)));
    let own = own.map(|path| path.trim_end_matches('/')).filter(|path| !path.is_empty());
    own.or(api.map(|api| api.base_path.as_str())).unwrap_or_default()
}

/// What the runner would refuse to send.
fn reason_to_leave_out(
    request: &Request,
    config: &Config,
    base_path: &str,
) -> Option<&'static str> {
    let path = request.path.strip_prefix(base_path).unwrap_or(&request.path);
    match &config.target.app.reset {
        Some(Hook::Request(hook))
            if hook.method == request.method
                && [path, &request.path].contains(&hook.path.as_str()) =>
        {
            Some("reset hook")
        }
        _ => config.target.filter.excludes(&request.method, path).then_some("excluded operation"),
    }
}
