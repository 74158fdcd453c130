//! The folder `--out`: the names of its files, and writing them without losing anything.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use shakedown_model::{Scenario, stored, text};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::ReportError;
use crate::reader::read_stored;

pub const REPORT: &str = "report.json";
pub const HTML: &str = "report.html";
pub const SARIF: &str = "report.sarif";
pub const JUNIT: &str = "junit.xml";
pub const MARKDOWN: &str = "summary.md";
pub const LCOV: &str = "coverage.lcov";
pub const COVERAGE: &str = "coverage.units.json";
pub const CHECKPOINT: &str = "checkpoint.json";
pub const SITE: &str = "site.json";
pub const INFERRED: &str = "inferred-openapi.json";
pub const FINDINGS: &str = "findings";
pub const SCENARIOS: &str = "scenarios";

/// Each report, and the text near its start by which a later run knows it from a user's own file.
const REPORTS: [(&str, &str); 8] = [
    (REPORT, r#""tool": "Shakedown""#),
    (HTML, r#"<meta name="generator" content="Shakedown">"#),
    (SARIF, r#""name": "Shakedown""#),
    (JUNIT, r#"<testsuites name="Shakedown""#),
    (MARKDOWN, "<!-- Shakedown summary -->"),
    (LCOV, "TN:Shakedown\n"),
    (COVERAGE, r#","units":["#),
    (CHECKPOINT, r#","tried":["#),
];

/// A disk with less room than this would take the earlier results away, and have none for the new ones.
const ROOM: usize = 1 << 20;

/// The same for what a crawl leaves. Later runs read these, so only another crawl replaces them.
const CRAWLED: [(&str, &str); 2] =
    [(SITE, r#""graphs": ["#), (INFERRED, r#""x-generator": "Shakedown""#)];

/// The id if it is safe as a file's name and as a word of a command, else its hash.
pub fn finding_stem(id: &str) -> Cow<'_, str> {
    if (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        id.into()
    } else {
        format!("{:016x}", xxh3_64(id.as_bytes())).into()
    }
}

pub fn finding_path(id: &str) -> String {
    format!("{FINDINGS}/{}.json", finding_stem(id))
}

/// The path and the content of a scenario's file. Equal scenarios share a path.
pub fn scenario_file(scenario: &Scenario) -> (String, String) {
    let json = stored::to_json(scenario);
    let last_operation = scenario.steps.iter().rev().find_map(|step| step.operation.as_deref());
    let name = Some(scenario.name.as_str()).filter(|name| !name.is_empty()).or(last_operation);
    let mut words = text::words(name.unwrap_or_default());
    words.retain(|word| word.is_ascii());
    let slug: String = words.join("-").chars().take(60).collect();
    let slug = if slug.is_empty() { "scenario" } else { slug.trim_end_matches('-') };
    (format!("{SCENARIOS}/{slug}-{:012x}.json", xxh3_64(json.as_bytes()) >> 16), json)
}

/// The finding files that a run wrote. A copy under another name is the user's.
pub fn own_findings(out: &Path) -> Vec<PathBuf> {
    #[derive(Deserialize)]
    struct Head {
        id: String,
        #[serde(rename = "verdict")]
        _verdict: IgnoredAny,
    }
    let is_own = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "json")
            && path.is_file()
            && read_stored::<Head>(path, "finding")
                .is_ok_and(|head| path.ends_with(finding_path(&head.id)))
    };
    let entries = fs::read_dir(out.join(FINDINGS)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_own).collect();
    paths.sort();
    paths
}

/// Proves that files can be made in a folder, or that it can be created, and leaves no trace.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(Path::new(".").join(folder))?;
    let existing = folder.ancestors().find(|path| path.symlink_metadata().is_ok());
    let probe = temporary(&existing.unwrap_or(&folder).join("probe"));
    let written = fs::write(&probe, vec![b'.'; ROOM]);
    let removed = fs::remove_file(&probe);
    written.and(removed)
}

/// The first of `name.TAG.ext`, `name.TAG-2.ext` and so on that does not exist.
pub fn free_name(path: &Path, tag: &str) -> PathBuf {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let mut candidate = path.with_extension(format!("{tag}.{extension}"));
    let mut number = 1_u64;
    while candidate.symlink_metadata().is_ok() {
        number += 1;
        candidate = path.with_extension(format!("{tag}-{number}.{extension}"));
    }
    candidate
}

fn temporary(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.{}.tmp", std::process::id()))
}

fn is_draft(name: &str) -> bool {
    let stem = name.strip_prefix('.').and_then(|name| name.strip_suffix(".tmp")?.rsplit_once('.'));
    stem.is_some_and(|(name, id)| name.ends_with(".json") && id.parse::<u32>().is_ok())
}

pub struct Folder {
    root: PathBuf,
}

impl Folder {
    pub fn check(root: &Path) -> Result<Self, ReportError> {
        for folder in [root.to_owned(), root.join(FINDINGS), root.join(SCENARIOS)] {
            check_writable(&folder).map_err(ReportError::writing(&folder))?;
        }
        Ok(Self { root: root.to_owned() })
    }

    /// Renames each stranger's file that has a report's name; returns those new names.
    pub fn make_room(&self) -> Result<Vec<PathBuf>, ReportError> {
        for folder in [FINDINGS, SCENARIOS].map(|name| self.root.join(name)) {
            fs::create_dir_all(&folder).map_err(ReportError::writing(&folder))?;
        }
        let paths = REPORTS.into_iter().map(|(name, mark)| (self.root.join(name), mark));
        let strangers =
            paths.filter(|(path, mark)| path.is_file() && !starts_with_mark(path, mark));
        strangers.map(|(path, _)| keep_aside(&path)).collect()
    }

    /// Removes the last run's files, and the drafts that a killed one left. Those that `keeps` names stay.
    pub fn clear(&self, keeps: impl Fn(&str) -> bool) -> Result<(), ReportError> {
        let file_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let findings = own_findings(&self.root).into_iter();
        let findings = findings.map(|path| format!("{FINDINGS}/{}", file_name(&path)));
        let reports = REPORTS.into_iter().map(|(name, _)| name.to_owned());
        let mut stale = reports.chain(findings).filter(|name| name != REPORT && !keeps(name));
        stale.try_for_each(|name| self.remove(&name))?;
        let folders = ["", FINDINGS, SCENARIOS].map(|name| fs::read_dir(self.root.join(name)));
        let files = folders.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
        files
            .filter(|path| is_draft(&file_name(path)))
            .for_each(|path| drop(fs::remove_file(path)));
        Ok(())
    }

    /// Renames a stranger's file that has the name of one of a crawl's; returns its new name.
    pub fn make_way(&self, name: &str) -> Result<Option<PathBuf>, ReportError> {
        let path = self.root.join(name);
        let is_own = |(own, mark): &(&str, &str)| *own == name && starts_with_mark(&path, mark);
        (path.is_file() && !CRAWLED.iter().any(is_own)).then(|| keep_aside(&path)).transpose()
    }

    pub fn remove(&self, name: &str) -> Result<(), ReportError> {
        let path = self.root.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(ReportError::writing(&path)),
        }
    }

    /// A reader sees the old content or the new, never a part.
    pub fn write(&self, name: &str, content: &str) -> Result<(), ReportError> {
        let path = self.root.join(name);
        let draft = temporary(&path);
        let result = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&draft, content))
            .and_then(|()| fs::rename(&draft, &path));
        if result.is_err() {
            let _ = fs::remove_file(&draft);
        }
        result.map_err(ReportError::writing(&path))
    }
}

fn keep_aside(path: &Path) -> Result<PathBuf, ReportError> {
    let kept = free_name(path, "kept");
    fs::rename(path, &kept).map_err(ReportError::writing(&kept))?;
    Ok(kept)
}

fn starts_with_mark(path: &Path, mark: &str) -> bool {
    let mut head = Vec::new();
    fs::File::open(path).and_then(|file| file.take(1024).read_to_end(&mut head)).is_ok()
        && text::decode_file(&head).contains(mark)
}
