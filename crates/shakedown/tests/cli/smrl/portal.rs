//! The manual's examples and other relations of a user's, against the practice portal and its twin.

use std::process::Command;

use practice_portal::Flaws;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use super::{relate, visit};
use crate::needs::Site;
use crate::support::{BINARY, Project, Ran};

const TUTORIAL: &str = include_str!("../../../../../docs/smrl-tutorial.md");
const REFERENCE: &str = include_str!("../../../../../docs/smrl.md");

/// A page's examples in one language.
fn blocks<'p>(page: &'p str, language: &str) -> impl Iterator<Item = &'p str> {
    page.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn examples(page: &str) -> Vec<&str> {
    blocks(page, "smrl").collect()
}

fn portal(flaws: &[&str]) -> (Project, Runtime) {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let (project, url) = (Project::new(), format!("http://{}", listener.local_addr().unwrap()));
    project.write("shakedown.toml", practice_portal::config(&url));
    runtime.spawn(practice_portal::serve(listener, Flaws::only(flaws).unwrap()));
    (project, runtime)
}

/// The relations find just these with the flaws, and nothing on the twin, where they do not replay.
#[track_caller]
fn check(flaws: &[&str], findings: &[&str], run: impl Fn(&Project) -> i32) {
    let ((flawed, _serving), (twin, _serving_too)) = (portal(flaws), portal(&[]));
    assert_eq!(
        (run(&flawed), flawed.findings()),
        (1, findings.iter().map(|&own| own.into()).collect())
    );
    assert_eq!((run(&twin), twin.findings()), (0, Vec::new()));
    assert_eq!(twin.report()["relations"][0]["pass"].as_u64().map(|count| count > 0), Some(true));
    let replayed = flawed.run(&["replay"]).exits(1);
    assert_eq!(replayed.out.matches("still shows").count(), findings.len(), "{}", replayed.out);
    twin.run(&["replay", "--out", flawed.path("shakedown-out").to_str().unwrap()]).exits(0);
}

#[test]
fn every_example_passes_a_strict_check() {
    let (project, all) = (Project::new(), [examples(TUTORIAL), examples(REFERENCE)].concat());
    assert_eq!(all.len(), 3);
    for example in all {
        project.write("example.smrl", example);
        project.run(&["smrl", "check", "--strict", "example.smrl"]).exits(0);
    }
}

#[test]
fn the_tutorial_finds_its_flaw() {
    let script = String::from_iter(blocks(TUTORIAL, "sh"));
    check(&["payslip-by-name"], &["private_payslips GET /me/payslip"], |project| {
        project.write("payslips.smrl", examples(TUTORIAL)[0]);
        let url = project.read("shakedown.toml").lines().next().unwrap().to_owned();
        let (_, config) = blocks(TUTORIAL, "toml").next().unwrap().split_once('\n').unwrap();
        project.write("shakedown.toml", format!("{url}\n{config}"));
        let script = format!(
            "shakedown() {{ \"$0\" --seed 1 --workers 1 --max-requests 500 \"$@\"; }}\n{script}"
        );
        Ran::of(Command::new("sh").args(["-ec", &script, BINARY]).current_dir(project.path("")))
            .code
    });
}

#[test]
fn the_published_vocabulary_finds_flaws_that_replay() {
    let findings = [
        "own_downloads GET /documents/1/download",
        "own_markup GET /tools/glossary",
        "own_queries GET /tools/staff",
    ];
    check(&["foreign-download", "raw-term", "spliced-name"], &findings, |project| {
        let alice = |path, query| vec![visit(Some("alice"), path, query)];
        let inputs = vec![
            alice("/documents/1/download", &[]),
            alice("/tools/glossary", &[("term", "berth")]),
            alice("/tools/staff", &[("name", "nobody")]),
        ];
        project.write(
            "shakedown.toml",
            project.read("shakedown.toml") + "[relate]\nerror_pattern = 'SQLite error'\n",
        );
        relate(project, &[examples(REFERENCE)[1], include_str!("injections.smrl")].concat(), inputs)
            .code
    });
}

#[test]
fn the_published_vocabulary_reaches_other_channels_and_the_clock() {
    let run = |flaws| {
        let site = Site::start(flaws);
        relate(
            &site.project,
            include_str!("needs.smrl"),
            vec![vec![visit(Some("alice"), "/documents", &[])]],
        );
        let report = site.project.report();
        let verdict = |own: &Value| {
            format!("{} {}/{}", own["relation"].as_str().unwrap(), own["fail"], own["cases"])
        };
        Vec::from_iter(report["relations"].as_array().unwrap().iter().map(verdict))
    };
    let flaws = ["pages-over-http", "triple-des", "undated-certificate"];
    assert_eq!(
        run(&flaws),
        ["own_plain 1/1", "own_weak 1/1", "own_expired 1/1", "own_waiting 0/1"]
    );
    assert_eq!(run(&[]), ["own_plain 0/1", "own_weak 0/1", "own_expired 0/1", "own_waiting 0/1"]);
}
