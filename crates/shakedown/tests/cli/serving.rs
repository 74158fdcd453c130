//! A command that listens until it is interrupted.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::support::{Project, Ran};

pub struct Serving {
    child: Child,
    stdout: BufReader<ChildStdout>,
    out: String,
}

impl Serving {
    /// Returns when the command says that it is ready.
    pub fn start(project: &Project, arguments: &[&str]) -> Self {
        let mut command = project.command(arguments);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut serving = Self { child, stdout, out: String::new() };
        serving.await_text("Ctrl-C");
        serving
    }

    fn await_text(&mut self, text: &str) {
        while !self.out.contains(text) {
            if self.stdout.read_line(&mut self.out).unwrap() == 0 {
                panic!("{text} never came: {:?}", self.end());
            }
        }
    }

    pub fn word_after(&self, text: &str) -> String {
        let rest = self.out.split_once(text).unwrap_or_else(|| panic!("{text} in {}", self.out)).1;
        rest.split_whitespace().next().unwrap().to_owned()
    }

    pub fn interrupt(&mut self) -> Ran {
        let kill = format!("kill -INT {}", self.child.id());
        Ran::of(Command::new("sh").args(["-c", &kill])).exits(0);
        self.end()
    }

    fn end(&mut self) -> Ran {
        let mut err = String::new();
        self.stdout.read_to_string(&mut self.out).unwrap();
        self.child.stderr.take().unwrap().read_to_string(&mut err).unwrap();
        Ran { code: self.child.wait().unwrap().code().unwrap_or(-1), out: self.out.clone(), err }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// The body of the answer. Only a proxy among the arguments is used.
pub fn curl(arguments: &[&str]) -> String {
    let mut command = Command::new("curl");
    command.args(["-s", "--max-time", "20", "--proxy", "", "--noproxy", ""]).args(arguments);
    Ran::of(&mut command).out
}
