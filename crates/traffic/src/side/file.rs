//! A project as JSON, read leniently and written so that Selenium IDE can open it.

use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use shakedown_model::{pointer, text};

use super::{Command, Project, Suite, Test};
use crate::Problem;
use crate::source::{self, Content};

const LARGEST: u64 = 64 << 20;

pub(super) fn read(path: &Path) -> Result<Project, Problem> {
    let Content::Json(input) = source::open(path)?.content else { return Err(Problem::NotSide) };
    let mut bytes = Vec::new();
    input.take(LARGEST).read_to_end(&mut bytes)?;
    let root: Value = serde_json::from_str(&text::decode_file(&bytes))
        .map_err(|error| Problem::BrokenJson(error.line() as u64))?;
    let tests = root["tests"].as_array().ok_or(Problem::NotSide)?;
    if tests.iter().any(|test| !test["commands"].is_array()) {
        return Err(Problem::NotSide);
    }
    let suite = |suite: &Value| {
        let position = |listed: &Value| {
            // The oldest files list a test by its name.
            tests.iter().position(|test| test["id"] == *listed || test["name"] == *listed)
        };
        Suite {
            name: plain(&suite["name"]),
            tests: items(&suite["tests"]).filter_map(position).collect(),
            persists: suite["persistSession"] == true,
        }
    };
    let test = |test: &Value| Test {
        name: plain(&test["name"]),
        commands: items(&test["commands"]).map(command).collect(),
    };
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Project {
        name: Some(plain(&root["name"])).filter(|name| !name.is_empty()).unwrap_or_else(stem),
        urls: [&root["url"]].into_iter().chain(items(&root["urls"])).map(plain).collect(),
        tests: tests.iter().map(test).collect(),
        suites: items(&root["suites"]).map(suite).collect(),
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn plain(value: &Value) -> String {
    if value.is_null() { String::new() } else { pointer::plain(value) }
}

fn command(written: &Value) -> Command {
    let target = plain(&written["target"]);
    let recorded = items(&written["targets"]).chain(items(&written["fallbackTargets"]));
    let fallbacks = recorded.map(|own| plain(own.get(0).unwrap_or(own)));
    let disabled = if written["skip"] == true { "//" } else { "" };
    Command {
        word: [disabled, plain(&written["command"]).trim()].concat(),
        fallbacks: fallbacks.filter(|own| *own != target && !own.is_empty()).collect(),
        target,
        value: plain(&written["value"]),
        opens_window: (written["opensWindow"] == true).then(|| plain(&written["windowHandleName"])),
    }
}

impl Project {
    /// The text of a `.side` file.
    pub fn to_json(&self) -> String {
        let test_id = |index: &usize| format!("test-{index}");
        let tests = self.tests.iter().enumerate().map(|(index, test)| {
            let commands = test.commands.iter().enumerate().map(|(number, command)| {
                let mut written = json!({
                    "id": format!("command-{index}-{number}"),
                    "command": command.word,
                    "target": command.target,
                    "targets": Vec::from_iter(command.fallbacks.iter().map(|own| [own, "recorded"])),
                    "value": command.value,
                });
                if let Some(name) = &command.opens_window {
                    written["opensWindow"] = true.into();
                    written["windowHandleName"] = name.as_str().into();
                }
                written
            });
            json!({"id": test_id(&index), "name": test.name, "commands": Vec::from_iter(commands)})
        });
        let suites = self.suites.iter().enumerate().map(|(index, suite)| {
            json!({
                "id": format!("suite-{index}"),
                "name": suite.name,
                "persistSession": suite.persists,
                "tests": Vec::from_iter(suite.tests.iter().map(test_id)),
            })
        });
        let project = json!({
            "id": "project",
            "version": "2.0",
            "name": self.name,
            "url": self.urls.first(),
            "tests": Vec::from_iter(tests),
            "suites": Vec::from_iter(suites),
            "urls": self.urls.get(1..),
            "plugins": [],
        });
        format!("{project:#}\n")
    }
}
