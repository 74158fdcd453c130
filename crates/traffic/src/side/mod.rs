//! Selenium IDE projects: tests as lists of commands for a browser.

mod address;
mod file;
mod secrets;
mod verb;

use std::path::Path;

use indexmap::IndexMap;
use shakedown_model::text::{clip, inert};

pub use self::secrets::PASSWORD_OF;
pub use self::verb::{Flow, Gesture, Purpose, Reply, Subject, Verb};
use crate::{Format, ReadError, Skipped, Summary};

const DISABLED: &str = "disabled command";
const UNSUPPORTED: &str = "unsupported command";
const MOST_NOTES: usize = 50;

/// It holds no password: each has become a reference to its user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    pub name: String,
    /// The base URL that it was recorded at, then the others that it has had.
    pub urls: Vec<String>,
    pub tests: Vec<Test>,
    pub suites: Vec<Suite>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Test {
    pub name: String,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suite {
    pub name: String,
    /// Indices into the project's tests.
    pub tests: Vec<usize>,
    /// Its tests share one browser session and their variables.
    pub persists: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// As the file has it. It is empty, or starts with `//`, if the command is disabled.
    pub word: String,
    pub target: String,
    pub value: String,
    /// Other locators that were recorded for the target.
    pub fallbacks: Vec<String>,
    /// The variable for the window that it opens.
    pub opens_window: Option<String>,
}

/// Reads a `.side` file, in any encoding that an editor may have left it in.
pub fn read(path: &Path) -> Result<Project, ReadError> {
    let mut project =
        file::read(path).map_err(|problem| ReadError { path: path.into(), problem })?;
    secrets::replace(&mut project);
    Ok(project)
}

impl Command {
    pub fn is_disabled(&self) -> bool {
        self.word.is_empty() || self.word.starts_with("//")
    }

    /// None if it is disabled or not supported.
    pub fn verb(&self) -> Option<Verb> {
        Verb::of(&self.word)
    }
}

impl Test {
    /// For messages.
    pub fn place(&self, index: usize) -> String {
        format!("command {} of test \"{}\"", index + 1, inert(&clip(&self.name, 80)))
    }

    /// A message for each command that cannot be run.
    pub fn unsupported(&self) -> impl Iterator<Item = String> {
        let commands = self.commands.iter().enumerate();
        commands.filter(|(_, own)| !own.is_disabled() && own.verb().is_none()).map(
            |(index, own)| {
                let word = inert(&clip(&own.word, 80)).into_owned();
                format!("`{word}`, {}, is not supported and is left out.", self.place(index))
            },
        )
    }
}

impl Project {
    pub fn test(&self, name: &str) -> Option<&Test> {
        self.tests.iter().find(|test| test.name == name)
    }

    /// The tests to run, in groups that share a session: those of the suites, and then each other test
    /// that is not merely called by another.
    pub fn sessions(&self) -> Vec<Vec<&Test>> {
        let mut sessions: Vec<Vec<usize>> = Vec::new();
        let (shared, apart): (Vec<_>, Vec<_>) = self.suites.iter().partition(|own| own.persists);
        sessions.extend(shared.iter().map(|suite| suite.tests.clone()));
        let commands = || self.tests.iter().flat_map(|test| &test.commands);
        let is_called = |index: &usize| {
            commands().any(|own| own.word == "run" && own.target == self.tests[*index].name)
        };
        let listed = apart.iter().flat_map(|suite| suite.tests.iter().copied());
        for index in listed.chain((0..self.tests.len()).filter(|index| !is_called(index))) {
            if !sessions.iter().flatten().any(|own| *own == index) {
                sessions.push(vec![index]);
            }
        }
        let tests =
            |indices: Vec<usize>| Vec::from_iter(indices.iter().map(|own| &self.tests[*own]));
        sessions.into_iter().map(tests).filter(|tests| !tests.is_empty()).collect()
    }

    /// Counts its commands as another format's entries are counted.
    pub fn summary(&self) -> Summary {
        let (mut exchanges, mut skipped) = (0, IndexMap::new());
        for test in &self.tests {
            for (index, command) in test.commands.iter().enumerate() {
                if command.verb().is_some() {
                    exchanges += 1;
                    continue;
                }
                let reason = if command.is_disabled() { DISABLED } else { UNSUPPORTED };
                let first = || Skipped { count: 0, first: test.place(index) };
                skipped.entry(reason.to_owned()).or_insert_with(first).count += 1;
            }
        }
        let notes = self.tests.iter().flat_map(Test::unsupported).take(MOST_NOTES).collect();
        Summary { format: Format::Side, exchanges, skipped, notes }
    }
}
