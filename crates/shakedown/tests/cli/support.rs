//! Runs the binary in a temporary folder, and reads what it left.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_shakedown");

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.out, self.err);
        self
    }
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A project whose `api.json` has these paths.
    pub fn with_paths(paths: Value) -> Self {
        let project = Self::new();
        project.write("api.json", document(paths).to_string());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        std::env::vars().filter(|(name, _)| name.starts_with("SHAKEDOWN_")).for_each(
            |(name, _)| {
                command.env_remove(name);
            },
        );
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// A run that repeats exactly: seeded, with one worker, and bounded by requests.
    pub fn seeded(&self, arguments: &[&str], seed: u64, requests: u64) -> Ran {
        let (seed, requests) = (seed.to_string(), requests.to_string());
        self.run(
            &[&["--seed", &seed, "--workers", "1", "--max-requests", &requests], arguments]
                .concat(),
        )
    }

    pub fn fuzz(&self, url: &str, requests: u64) -> Ran {
        self.seeded(&["fuzz", "api.json", "--url", url], 1, requests)
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("shakedown-out/report.json")).unwrap()
    }

    /// Each finding as "check operation", sorted.
    pub fn findings(&self) -> Vec<String> {
        let name = |finding: &Value| {
            format!(
                "{} {}",
                finding["check"].as_str().unwrap(),
                finding["operation"].as_str().unwrap()
            )
        };
        let mut names: Vec<String> =
            self.report()["findings"].as_array().unwrap().iter().map(name).collect();
        names.sort();
        names
    }

    pub fn finding(&self, index: usize) -> Value {
        let file = self.report()["findings"][index]["scenario"].as_str().unwrap().to_owned();
        serde_json::from_str(&self.read(&format!("shakedown-out/{file}"))).unwrap()
    }

    pub fn succeeded(&self) -> BTreeSet<String> {
        let report = self.report();
        let has_2xx = |operation: &&Value| {
            operation["statuses"].as_object().unwrap().keys().any(|status| status.starts_with('2'))
        };
        report["operations"]
            .as_array()
            .unwrap()
            .iter()
            .filter(has_2xx)
            .map(|operation| operation["name"].as_str().unwrap().into())
            .collect()
    }

    /// Every file below a folder, with its text.
    pub fn files(&self, folder: &str) -> Vec<(PathBuf, String)> {
        fn collect(path: &Path, files: &mut Vec<(PathBuf, String)>) {
            match fs::read_dir(path) {
                Ok(entries) => entries.for_each(|entry| collect(&entry.unwrap().path(), files)),
                Err(_) => files.push((
                    path.into(),
                    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
                )),
            }
        }
        let mut files = Vec::new();
        collect(&self.path(folder), &mut files);
        files.sort();
        files
    }
}

pub fn document(paths: Value) -> Value {
    json!({"openapi": "3.0.3", "info": {"title": "Test", "version": "1"}, "paths": paths})
}

/// An operation that documents every status, with these members added.
pub fn operation(mut members: Value) -> Value {
    members["responses"] = json!({"default": {"description": "Anything"}});
    members
}

pub fn parameter(place: &str, name: &str, schema: Value) -> Value {
    json!({"in": place, "name": name, "required": true, "schema": schema})
}

pub fn json_body(schema: Value) -> Value {
    json!({"required": true, "content": {"application/json": {"schema": schema}}})
}

/// The practice app in a process of its own.
pub struct Market {
    pub url: String,
    child: Child,
}

impl Market {
    pub fn start(repaired: bool) -> Self {
        let mut command = Command::new(BINARY);
        command
            .args(["demo", "--app", "market", "--serve", "0"])
            .args(repaired.then_some("--repaired"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url: line.rsplit(' ').next().unwrap().into(), child }
    }

    /// The variables that hold the users' passwords.
    pub fn passwords() -> impl Iterator<Item = (String, &'static str)> {
        practice_market::USERS
            .iter()
            .map(|(name, password, _)| (format!("{}_PASSWORD", name.to_uppercase()), *password))
    }
}

impl Drop for Market {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
