//! Selenium IDE projects: `import` keeps them under `--out`, and `crawl` takes them from there.

use std::fs;
use std::path::{Path, PathBuf};

use shakedown_model::text::{inert, words};
use shakedown_model::{Request, Scenario, Step};
use shakedown_traffic::side::{self, Project};

use crate::error::Error;
use crate::output::{self, count};

const FOLDER: &str = "scripts";

/// The named files, or else those that were imported.
pub fn load(named: &[PathBuf], out: &Path) -> Result<Vec<Project>, Error> {
    let mut files = named.to_vec();
    if files.is_empty() {
        let entries = fs::read_dir(out.join(FOLDER)).into_iter().flatten().flatten();
        files.extend(entries.map(|entry| entry.path()));
        files.retain(|file| file.extension().is_some_and(|own| own == "side"));
        files.sort();
    }
    Ok(files.iter().map(|file| side::read(file)).collect::<Result<_, _>>()?)
}

/// Writes a project, which holds no password, in place of an earlier import of it.
pub fn keep(project: &Project, file: &Path, out: &Path) -> Result<(), Error> {
    let stem = words(&file.file_stem().unwrap_or_default().to_string_lossy()).join("-");
    let name = if stem.is_empty() { "script" } else { &stem };
    let folder = out.join(FOLDER);
    let (path, draft) = (folder.join(format!("{name}.side")), folder.join(format!(".{name}.tmp")));
    let written = fs::create_dir_all(&folder)
        .and_then(|()| fs::write(&draft, project.to_json()))
        .and_then(|()| fs::rename(&draft, &path));
    written.map_err(|cause| Error::Write { path, cause })
}

/// For each test, the pages that it opens by address. Only a browser can tell what else it sends.
pub fn openings(project: &Project, base_path: &str) -> Vec<Scenario> {
    let step = |place: &String| {
        let request = shakedown_traffic::message::request("GET", place, &[], &[]);
        Step { follow: true, ..Step::send(Request { base: Some(String::new()), ..request }, None) }
    };
    let scenarios = project.sessions().into_iter().flatten().map(|test| Scenario {
        name: format!("{}: {}", project.name, test.name),
        ..Scenario::of(project.opened_by(test, base_path).iter().map(step).collect())
    });
    scenarios.filter(|scenario| !scenario.steps.is_empty()).collect()
}

pub fn tell(project: &Project) {
    let (tests, commands) = (project.tests.len(), project.summary().exchanges as usize);
    let (tests, commands) = (count(tests, "test"), count(commands, "command"));
    output::say(format_args!("\nScript \"{}\": {tests}, {commands}", inert(&project.name)));
    for user in project.users() {
        output::say(format_args!(
            "  user    {}, whose password is taken from [[users]]",
            inert(user)
        ));
    }
}
