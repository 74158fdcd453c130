//! Suites exported from recordings of the loan services, run with the front service alone.

use std::net::TcpListener;
use std::path::Path;

use practice_loans::{Flaws, Service, USERS, config, honest_use, serve};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::exported::{JUNIT, PYTEST, Runner};
use crate::serving::Serving;
use crate::support::{BINARY, Project};

/// The sessions of alice (two), bob, root and the newcomer.
const SESSIONS: usize = 5;

/// Services that run until it is dropped.
struct Cluster {
    runtime: Runtime,
    /// Where `accounts` and `credit` are called.
    ports: [u16; 2],
}

impl Cluster {
    fn new(ports: [u16; 2]) -> Self {
        Self { runtime: Runtime::new().unwrap(), ports }
    }

    fn start(&self, service: Service) -> String {
        let listener = self.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let urls = self.ports.map(|port| format!("http://127.0.0.1:{port}"));
        let upstreams = Vec::from_iter([Service::Accounts, Service::Credit].into_iter().zip(urls));
        self.runtime.spawn(async move { serve(service, listener, &upstreams, Flaws::all()).await });
        url
    }
}

/// A project with a recording of honest use. All three services have stopped when it returns.
fn recorded() -> (Project, [u16; 2]) {
    let probes = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let cluster = Cluster::new(probes.each_ref().map(|probe| probe.local_addr().unwrap().port()));
    let [loans, accounts, credit] = Service::ALL.map(|service| cluster.start(service));
    drop(probes);
    let project = Project::new();
    project.write("shakedown.toml", config(Service::Loans));
    let accounts = format!("accounts={accounts}@{}", cluster.ports[0]);
    let credit = format!("credit={credit}@{}", cluster.ports[1]);
    let arguments = ["record", "--url", &loans, "--service", &accounts, "--service", &credit];
    let mut record = Serving::start(&project, &arguments);
    cluster.runtime.block_on(honest_use(&record.word_after("BASE_URL="))).unwrap();
    record.interrupt().exits(0);
    (project, cluster.ports)
}

fn with_passwords(variables: &[(&str, String)]) -> Vec<(String, String)> {
    let passwords = USERS.iter().map(|(name, password, _)| {
        (format!("{}_PASSWORD", name.to_uppercase()), password.to_string())
    });
    passwords
        .chain(variables.iter().map(|(name, value)| (name.to_string(), value.clone())))
        .collect()
}

fn program() -> String {
    let program = Path::new(BINARY).with_file_name("examples").join("loans");
    assert!(program.exists(), "run `cargo build -p shakedown --example loans` first");
    program.to_str().unwrap().into()
}

fn started_by_the_suite(options: &str) -> Vec<(String, String)> {
    with_passwords(&[("APP_COMMAND", format!("'{}' loans --port {{port}} {options}", program()))])
}

fn check(runner: &Runner) {
    let (project, ports) = recorded();
    let suite = runner.export(&project);
    let alone = Cluster::new(ports);
    let variables = [
        ("BASE_URL", alone.start(Service::Loans)),
        ("MOCK_ACCOUNTS_PORT", ports[0].to_string()),
        ("MOCK_CREDIT_PORT", ports[1].to_string()),
    ];
    assert_eq!(runner.run_with(&suite, with_passwords(&variables)), (SESSIONS, 0));

    assert_eq!(runner.run_with(&suite, started_by_the_suite("")), (SESSIONS, 0));
    let log = suite.read("app.log");
    assert!(std::net::TcpStream::connect(log.trim().rsplit('/').next().unwrap()).is_err(), "{log}");
}

#[test]
#[ignore = "needs pytest and requests"]
fn a_recorded_pytest_suite_needs_no_other_service() {
    check(&PYTEST);
}

#[test]
#[ignore = "needs Maven"]
fn exhaustive_a_recorded_junit_suite_needs_no_other_service() {
    check(&JUNIT);
}

#[test]
#[ignore = "needs pytest and requests"]
fn mutants_fail_on_the_flawed_service_and_pass_on_the_twin() {
    let (project, _) = recorded();
    let command = json!([program(), "loans", "--port", "{port}"]);
    project.write("shakedown.toml", format!("{}command = {command}", config(Service::Loans)));
    project.seeded(&["mutate"], 1, 50_000).exits(1);
    let (suite, findings) = (PYTEST.export(&project), project.findings().len());
    assert!(findings >= 14 && !suite.read("README.md").contains("left out"));
    let (passed, failed) = PYTEST.run_with(&suite, started_by_the_suite(""));
    assert_eq!(failed, findings);
    assert_eq!(PYTEST.run_with(&suite, started_by_the_suite("--repaired")), (passed + failed, 0));
}
