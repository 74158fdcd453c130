//! `merge`: one report of the results of several shards.

use std::path::{Path, PathBuf};

use shakedown_model::Shard;
use shakedown_model::event::Status;
use shakedown_report::{Past, ReportError, ShardRecord};

use super::scan::collate;
use crate::cli::Shared;
use crate::error::{Error, Exit};
use crate::services::Services;
use crate::{output, session, setup};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(
        "none of these folders holds a report.json; name the --out of each shard, or the folder around them"
    )]
    Nothing,
    #[error("{} is one of the folders to merge, and would be replaced; name another with --out", .0.display())]
    IntoItself(PathBuf),
    #[error("{} and {} {problem}; merge the shards of one run, each once", one.display(), other.display())]
    Unlike { one: PathBuf, other: PathBuf, problem: String },
    #[error(
        "the merged report is incomplete: {0}. Run each such shard again with --resume, and merge again"
    )]
    Incomplete(String),
}

pub fn run(shared: &Shared, named: &[PathBuf]) -> Result<Exit, Error> {
    let config = setup::configure_without_secrets(shared)?;
    let out = setup::out(&config);
    let mut runs = read(named, &out)?;
    runs.sort_by_key(|(_, run)| shard(run).map(|own| own.index));
    runs.windows(2).try_for_each(|pair| check_alike(&pair[0], &pair[1]))?;
    let count = runs.iter().find_map(|(_, run)| shard(run)).map_or(0, |own| own.count);
    let has =
        |index: &u32| runs.iter().any(|(_, run)| shard(run).is_some_and(|own| own.index == *index));
    let missing = Vec::from_iter((1..=count).filter(|index| !has(index)));
    let mut gaps =
        Vec::from_iter(missing.iter().map(|index| format!("shard {index}/{count} is missing")));
    for (folder, run) in runs.iter().filter(|(_, run)| run.status != Status::Complete) {
        let name = shard(run).map_or("the run".into(), |shard| format!("shard {shard}"));
        let fate = if run.status == Status::TargetLost { "lost its app" } else { "did not end" };
        gaps.push(format!("{name} in {} {fate}", folder.display()));
    }
    let services = runs.first().map(|(folder, _)| Services::read(folder)).unwrap_or_default();
    let mut all =
        runs.into_iter().map(|(_, run)| run).reduce(Past::join).ok_or(MergeError::Nothing)?;
    if !missing.is_empty() && all.status == Status::Complete {
        all.status = Status::Interrupted;
    }
    (all.shard, all.missing_shards) = (None, missing);
    if matches!(all.info.command.as_str(), "scan" | super::demo::COMMAND) {
        all.findings = collate::causes(all.findings);
    }
    let verdict = session::reporter(shared, &config)?.retell(all)?;
    if !services.services.is_empty() {
        services.write(&out)?;
    }
    if !gaps.is_empty() {
        return Err(MergeError::Incomplete(gaps.join(", ")).into());
    }
    Ok(Exit::of(Status::Complete, verdict))
}

fn shard(run: &Past) -> Option<Shard> {
    run.shard.as_ref().map(|own| own.shard)
}

/// A folder without a run may hold several, as CI servers hand artifacts over.
fn read(named: &[PathBuf], out: &Path) -> Result<Vec<(PathBuf, Past)>, Error> {
    let is_out = |folder: &Path| {
        folder.canonicalize().is_ok_and(|own| out.canonicalize().is_ok_and(|out| out == own))
    };
    let mut runs = Vec::new();
    for name in named {
        let folder = name.parent().filter(|_| name.ends_with("report.json")).unwrap_or(name);
        if let Some(run) = read_one(folder)? {
            if is_out(folder) {
                return Err(MergeError::IntoItself(folder.to_owned()).into());
            }
            runs.push((folder.to_owned(), run));
            continue;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut inner = Vec::from_iter(entries.filter(|own| own.is_dir() && !is_out(own)));
        inner.sort();
        let before = runs.len();
        for folder in inner {
            runs.extend(read_one(&folder)?.map(|run| (folder, run)));
        }
        if runs.len() == before {
            output::warn(format_args!("{} holds no run", folder.display()));
        }
    }
    Ok(runs)
}

fn read_one(folder: &Path) -> Result<Option<Past>, ReportError> {
    match Past::read(folder) {
        Err(ReportError::NoRun { .. }) => Ok(None),
        read => read.map(Some),
    }
}

fn check_alike(
    (one, ours): &(PathBuf, Past),
    (other, theirs): &(PathBuf, Past),
) -> Result<(), MergeError> {
    let problem = match (&ours.shard, &theirs.shard) {
        (None, None) => return Ok(()),
        (
            Some(ShardRecord { shard: a, deal: first }),
            Some(ShardRecord { shard: b, deal: second }),
        ) => {
            if a == b {
                format!("are both shard {a}")
            } else if a.count != b.count {
                format!("are shards {a} and {b}")
            } else if first != second || ours.info.command != theirs.info.command {
                "split different work, so their commands, documents or filters differ".into()
            } else {
                return Ok(());
            }
        }
        _ => "are a whole run and a shard".into(),
    };
    Err(MergeError::Unlike { one: one.clone(), other: other.clone(), problem })
}
