//! The catalogue against the practice portal: each relation finds its flaw, and is silent on the twin.

use std::sync::LazyLock;

use practice_portal::{FLAWS, Flaws, Needs, USERS};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::support::{Project, Ran};

/// More than the relations need, so that they end by themselves.
const REQUESTS: u64 = 60_000;

pub struct Portal {
    pub url: String,
    _runtime: Runtime,
}

impl Portal {
    pub fn start(flaws: Flaws) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(practice_portal::serve(listener, flaws));
        Self { url, _runtime: runtime }
    }

    fn project(&self) -> Project {
        let files = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed/portal/webroot");
        let config = practice_portal::config(&self.url)
            .replace("[app]\n", &format!("[app]\nfiles = {files:?}\n"));
        let lists = "[relate.lists]\nrequired_steps = [\"POST /expenses/{id}/confirm\"]\n\
                     single_use = [\"POST /expenses/{id}/payout\"]\n";
        let project = Project::new();
        project.write("shakedown.toml", config + lists);
        project
    }

    fn relate(&self) -> (Project, Ran) {
        let (project, sources) = (self.project(), SOURCES.path("shakedown-out"));
        let opt_in = "timed-injection,exposed-information";
        let ran =
            project.seeded(&["relate", sources.to_str().unwrap(), "--enable", opt_in], 1, REQUESTS);
        (project, ran)
    }
}

/// What a search and a crawl of the twin left.
static SOURCES: LazyLock<Project> = LazyLock::new(|| {
    let twin = Portal::start(Flaws::none());
    let project = twin.project();
    project.seeded(&["fuzz"], 1, 2500).exits(0);
    project.seeded(&["crawl"], 1, REQUESTS).exits(0);
    project
});

/// The run that found every flaw which needs no clock, log or TLS.
pub static FOUND: LazyLock<Project> = LazyLock::new(|| {
    let (project, ran) = Portal::start(Flaws::all()).relate();
    ran.exits(1);
    project
});

/// Each as "check operation", with no names for the path's variables.
fn unnamed(findings: impl IntoIterator<Item = String>) -> Vec<String> {
    let bare = |part: &str| if part.starts_with('{') { "{}".to_owned() } else { part.to_owned() };
    let mut all = Vec::from_iter(
        findings.into_iter().map(|own| Vec::from_iter(own.split('/').map(bare)).join("/")),
    );
    all.sort();
    all
}

fn planted() -> Vec<String> {
    let flaws = FLAWS
        .iter()
        .filter(|flaw| !matches!(flaw.needs, Needs::Clock | Needs::Logs | Needs::Https));
    unnamed(flaws.map(|flaw| format!("{} {}", flaw.check, flaw.operation)))
}

/// The relations that ran, and for which a count of their tally is 0.
fn without(project: &Project, count: &str) -> Vec<Value> {
    let report = project.report();
    let tallies = report["relations"].as_array().unwrap();
    assert!(tallies.len() > 50);
    tallies.iter().filter(|own| own[count] == 0).map(|own| own["relation"].clone()).collect()
}

#[test]
fn each_relation_finds_a_flaw_and_each_flaw_is_found_once() {
    assert_eq!(unnamed(FOUND.findings()), planted());
    assert_eq!(without(&FOUND, "fail"), [""; 0]);
    for (path, text) in FOUND.files("shakedown-out") {
        assert!(
            USERS.iter().all(|(_, password, _)| !text.contains(password)),
            "{}",
            path.display()
        );
    }
}

#[test]
fn each_relation_passes_on_the_twin_with_its_traps() {
    let (project, ran) = Portal::start(Flaws::none()).relate();
    assert_eq!(project.findings(), [""; 0]);
    assert!(!ran.exits(0).err.contains("cases of relations left"));
    assert_eq!(without(&project, "pass"), [""; 0]);
}

#[test]
fn findings_replay_on_the_flaw_and_not_on_the_twin() {
    for (flaws, code, word) in [(Flaws::all(), 1, "still shows"), (Flaws::none(), 0, "fixed ")] {
        let portal = Portal::start(flaws);
        let out = FOUND.path("shakedown-out");
        let ran = portal.project().run(&["replay", "--out", out.to_str().unwrap()]).exits(code);
        assert_eq!(ran.out.matches(word).count(), planted().len(), "{}", ran.out);
    }
}
