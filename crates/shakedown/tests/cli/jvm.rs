//! The practice apps on the JVM.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Project, Ran};

pub const TESTBED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed");
pub const DOCUMENT: &str = "http://127.0.0.1:{port}/openapi.yaml";
pub const SECRET: (&str, &str) = ("SHAKEDOWN_AGENT_SECRET", "a secret for one test");

pub fn java(app: &str, options: &[&str], settings: &[&str]) -> Vec<String> {
    let jar = format!("{TESTBED}/{app}/target/{app}.jar");
    assert!(std::path::Path::new(&jar).is_file(), "run `mvn package` in testbed/{app} first");
    let quick = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
    [&quick, options, &["-jar", &jar], settings].concat().into_iter().map(String::from).collect()
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// An app that the test has started, with the agent.
pub struct Elsewhere {
    app: Child,
    url: String,
    agent: String,
}

impl Elsewhere {
    /// `flags` are for `agent jvm`.
    pub fn start(project: &Project, words: Vec<String>, flags: &[&str]) -> Self {
        let (port, agent) = (free_port(), free_port().to_string());
        let mut install =
            project.command(&["agent", "jvm", "--port", &agent, "--to", "agent's files"]);
        let flag = Ran::of(install.args(flags).envs([SECRET])).exits(0).out;
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .arg(format!("--server.port={port}"))
            .env("JAVA_TOOL_OPTIONS", flag.trim());
        let app = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut started = Self { app, url: format!("http://127.0.0.1:{port}"), agent };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(started.app.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(100));
        }
        started
    }

    pub fn command(&self, project: &Project, arguments: &[&str]) -> Command {
        let mut command = project.command(arguments);
        command.args(["--url", &self.url, "--agent", &self.agent]).envs([SECRET]);
        command
    }

    pub fn fuzz(&self, project: &Project, flags: &[&str], requests: u64) -> Command {
        let mut command = self.command(project, &["fuzz", &format!("{}/openapi.yaml", self.url)]);
        command.args(["--seed", "1", "--workers", "1", "--max-requests", &requests.to_string()]);
        command.args(flags);
        command
    }
}

impl Drop for Elsewhere {
    fn drop(&mut self) {
        let _ = (self.app.kill(), self.app.wait());
    }
}
