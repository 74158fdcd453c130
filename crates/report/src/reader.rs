//! Reading a run back, for `replay` and `export`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use shakedown_model::event::Status;
use shakedown_model::site::Site;
use shakedown_model::{Access, Finding, Scenario, Upstream, stored, text};

use crate::error::ReportError;
use crate::folder::{self, REPORT};
use crate::report::is_test;

#[derive(Clone, Debug)]
pub struct Stored {
    /// The subcommand that made the run.
    pub command: String,
    pub url: String,
    pub title: String,
    /// Without secrets: each has only the name of its variable.
    pub access: Access,
    /// The services that mocks stand in for.
    pub upstreams: Vec<Upstream>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// Those of this run, which `report.json` lists.
    pub scenarios: Vec<Scenario>,
    /// Scenario files that the report lists and that have been deleted since.
    pub missing: Vec<PathBuf>,
}

impl Stored {
    /// Whether the run tested the app, which `import` and `record` do not.
    pub fn is_test(&self) -> bool {
        is_test(&self.command)
    }
}

#[derive(Deserialize)]
struct Index {
    status: Status,
    #[serde(default)]
    command: String,
    url: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    access: Access,
    #[serde(default)]
    upstreams: Vec<Upstream>,
    findings: Vec<Listed>,
    #[serde(default)]
    scenarios: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    scenario: String,
}

pub fn read_run(out: &Path) -> Result<Stored, ReportError> {
    let report = out.join(REPORT);
    let index: Index = read_stored(&report, "report").map_err(|error| {
        if error.is_not_found() { ReportError::NoRun { out: out.to_owned() } } else { error }
    })?;
    let resolve = |entry: &str| {
        if Path::new(entry).components().all(|part| matches!(part, Component::Normal(_))) {
            Ok(out.join(entry))
        } else {
            Err(ReportError::Outside { path: report.clone(), entry: text::inert(entry).into() })
        }
    };
    let listed = index.findings.iter().map(|finding| resolve(&finding.scenario));
    let mut findings = listed.collect::<Result<IndexSet<_>, _>>()?;
    if index.status == Status::Running && is_test(&index.command) {
        // A run that was killed may have stored findings since it last wrote its report.
        findings.extend(folder::own_findings(out));
    }
    let (mut scenarios, mut missing) = (Vec::new(), Vec::new());
    for entry in &index.scenarios {
        let path = resolve(entry)?;
        match read_scenario(&path) {
            Err(error) if error.is_not_found() => missing.push(path),
            read => scenarios.push(read?),
        }
    }
    Ok(Stored {
        command: index.command,
        url: index.url,
        title: index.title,
        access: index.access,
        upstreams: index.upstreams,
        findings: findings.iter().map(|path| read_finding(path)).collect::<Result<_, _>>()?,
        scenarios,
        missing,
    })
}

pub fn read_finding(path: &Path) -> Result<Finding, ReportError> {
    read_stored(path, "finding")
}

pub fn read_scenario(path: &Path) -> Result<Scenario, ReportError> {
    read_stored(path, "scenario")
}

/// What the last crawl under `--out` saw; none if there was no crawl.
pub fn read_site(out: &Path) -> Result<Option<Site>, ReportError> {
    read_if_there(&out.join(folder::SITE), "site map")
}

pub fn read_if_there<T: DeserializeOwned>(
    path: &Path,
    kind: &'static str,
) -> Result<Option<T>, ReportError> {
    match read_stored(path, kind) {
        Err(error) if error.is_not_found() => Ok(None),
        read => read.map(Some),
    }
}

pub fn read_stored<T: DeserializeOwned>(path: &Path, kind: &'static str) -> Result<T, ReportError> {
    let bytes = fs::read(path).map_err(|cause| ReportError::Read { path: path.into(), cause })?;
    stored::from_json(&bytes).map_err(|cause| ReportError::Malformed {
        path: path.into(),
        kind,
        cause,
    })
}
