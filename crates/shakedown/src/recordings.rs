//! Reads recordings into test cases, for `import`, `record` and `mutate`.

use std::path::{Path, PathBuf};

use shakedown_cases::{Builder, Learnt, Options, names_host};
use shakedown_config::Config;
use shakedown_init::origin_of;
use shakedown_model::target::Hook;
use shakedown_model::{Api, Request, Scenario};
use shakedown_traffic::{Summary, is_postman_environment};

use crate::error::Error;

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
    let target = &config.target;
    let base_path = base_path(config, api);
    let mut builder = Builder::new(Options {
        access: &target.access,
        api,
        base_path: &base_path,
        services: choice.services,
        upstreams: &target.upstreams,
    });
    let (mut summaries, mut left_out) = (Vec::new(), Vec::new());
    for file in recordings {
        let summary =
            shakedown_traffic::read(&file, &reading, &mut |recorded| match reason_to_leave_out(
                &recorded.request,
                config,
                &base_path,
            ) {
                Some(reason) => match left_out.iter_mut().find(|(own, _)| *own == reason) {
                    Some((_, count)) => *count += 1,
                    None => left_out.push((reason, 1)),
                },
                None => builder.push(recorded, sink),
            })?;
        builder.end_recording(sink);
        summaries.push((file, summary));
    }
    let mut learnt = builder.finish(sink);
    for (file, summary) in &summaries {
        left_out.extend(
            summary.skipped.iter().map(|(reason, skipped)| (reason.as_str(), skipped.count)),
        );
        learnt.notes.extend(summary.notes.iter().map(|note| format!("{}: {note}", file.display())));
    }
    for (reason, count) in left_out {
        *learnt.skipped.entry(reason.to_owned()).or_default() += count;
    }
    if let Some(url) = &target.url {
        learnt.services.sort_by_key(|service| !names_host(url, &service.host));
    }
    let (exchanges, skipped) = (learnt.kept, learnt.skipped.values().sum());
    Ok(Imported { learnt, exchanges, skipped, base_path, files: summaries })
}

/// An environment is small, and telling one takes reading the file.
fn is_environment(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.is_file() && about.len() < 16 << 20)
        && is_postman_environment(file)
}

fn base_path(config: &Config, api: Option<&Api>) -> String {
    let own = config.target.url.as_deref().and_then(|url| url.strip_prefix(origin_of(url)));
    let own = own.map(|path| path.trim_end_matches('/')).filter(|path| !path.is_empty());
    own.or(api.map(|api| api.base_path.as_str())).unwrap_or_default().to_owned()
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
