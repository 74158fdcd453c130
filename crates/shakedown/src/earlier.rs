//! What a run takes over from earlier ones: `--resume` and `--start-from`.

use std::path::Path;

use shakedown_model::{Role, Scenario};
use shakedown_report::{Past, ReportError, read_run, read_scenario};

use crate::cli::Shared;
use crate::error::Error;
use crate::{inputs, output};

/// The run under `out` to go on with. A job can pass `--resume` on its first attempt too, so there need be none.
pub fn resumed(command: &str, shared: &Shared, out: &Path) -> Result<Option<Past>, Error> {
    if !shared.resume {
        return Ok(None);
    }
    let past = match Past::read(out) {
        Err(ReportError::NoRun { .. }) => {
            output::note(format_args!(
                "There is no run to resume under {}, so a new one starts.",
                out.display()
            ));
            return Ok(None);
        }
        read => read?,
    };
    let describe = |command: &str, shard: Option<shakedown_model::Shard>| match shard {
        Some(shard) => format!("{command} --shard {shard}"),
        None => command.to_owned(),
    };
    let was = describe(&past.info.command, past.shard.as_ref().map(|own| own.shard));
    if was != describe(command, shared.shard) {
        return Err(Error::OtherRun { out: out.to_owned(), was });
    }
    Ok(Some(past))
}

/// The scenarios of a run's folder and those that showed its findings, or else the scenario files in a folder.
pub fn scenarios(folder: &Path) -> Result<Vec<Scenario>, Error> {
    match read_run(folder) {
        Ok(run) => {
            let runs = run.findings.iter().filter_map(|finding| finding.run(Role::FollowUp));
            Ok([run.scenarios, runs.map(|own| own.scenario.clone()).collect()].concat())
        }
        Err(ReportError::NoRun { .. }) => {
            let files = inputs::contents(folder);
            // The first of a series of nightly runs has nothing before it.
            if files.is_empty() {
                output::warn(format_args!(
                    "{} holds no earlier run, so the search starts afresh",
                    folder.display()
                ));
            }
            Ok(files.iter().map(|file| read_scenario(file)).collect::<Result<_, _>>()?)
        }
        Err(error) => Err(error.into()),
    }
}
