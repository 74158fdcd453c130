//! `--shard` and `merge`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::practice::{DEMO, REQUESTS};
use crate::stub::{Reply, Stub};
use crate::support::{Project, Ran, operation};

fn report(project: &Project, folder: &str) -> Value {
    serde_json::from_str(&project.read(&format!("{folder}/report.json"))).unwrap()
}

fn column(report: &Value, list: &str, field: &str) -> Vec<String> {
    let rows = report[list].as_array().unwrap().iter();
    let mut values = Vec::from_iter(rows.map(|row| row[field].to_string()));
    values.sort();
    values
}

#[test]
fn four_shards_merge_to_the_findings_of_a_whole_run() {
    let (project, whole) = (Project::new(), DEMO.0.report());
    let (mut operations, mut requests) = (Vec::new(), 0);
    for index in 1..=4 {
        let (shard, out) = (format!("{index}/4"), format!("shards/{index}"));
        let arguments = ["demo", "--app", "market", "--shard", &shard, "--out", &out];
        assert!(project.seeded(&arguments, 1, REQUESTS * 3 / 10).code <= 1);
        let own = report(&project, &out);
        let sent = own["requests"].as_u64().unwrap();
        assert!(sent * 10 <= whole["requests"].as_u64().unwrap() * 4);
        operations.extend(column(&own, "operations", "name"));
        requests += sent;
    }
    operations.sort();
    assert_eq!(operations, column(&whole, "operations", "name"));

    project.run(&["merge", "shards"]).exits(1);
    let merged = project.report();
    assert_eq!(project.findings(), DEMO.0.findings());
    assert_eq!(column(&merged, "findings", "id"), column(&whole, "findings", "id"));
    assert_eq!(column(&merged, "operations", "name"), operations);
    assert_eq!((&merged["status"], &merged["requests"]), (&json!("complete"), &json!(requests)));
    let scenarios =
        |folder: &str| project.files(&format!("{folder}/scenarios")).into_iter().map(|own| own.1);
    let of_shards = (1..=4).flat_map(|index| scenarios(&format!("shards/{index}")));
    assert_eq!(BTreeSet::from_iter(scenarios("shakedown-out")), of_shards.collect());
    assert!(!project.run(&["replay"]).exits(1).out.contains("fixed "));
}

/// Two shards over two resources, of which `/b` crashes.
fn two_shards() -> (Project, Stub) {
    let read = json!({"get": operation(json!({}))});
    let project = Project::with_paths(json!({"/a": read, "/b": read}));
    let server = Stub::start(|seen| Reply::empty(if seen.path() == "/b" { 500 } else { 200 }));
    for (index, out) in [("0", "one"), ("1", "two")] {
        let mut command = project.command(&["fuzz", "api.json", "--url", &server.url]);
        command.args(["--shard", "auto/2", "--max-requests", "200", "--out", out]);
        assert!(Ran::of(command.env("JOB_COMPLETION_INDEX", index)).code <= 1);
    }
    (project, server)
}

#[test]
fn a_missing_shard_is_named_and_what_is_there_is_still_joined() {
    let (project, _server) = two_shards();
    let ran = project.run(&["merge", "two", "never-made"]).exits(2);
    assert!(ran.err.contains("shard 1/2 is missing"), "{ran:?}");
    assert_eq!(project.report()["missing_shards"], json!([1]));
    assert_eq!(project.report()["status"], "interrupted");
    assert_eq!(project.findings(), ["server-error GET /b"]);

    project.run(&["merge", "one", "two", "--baseline", "two"]).exits(0);
    assert_eq!(project.report()["findings"][0]["state"], "known");
    assert_eq!(project.report()["missing_shards"], json!([]));
}

#[test]
fn runs_that_do_not_belong_together_are_refused() {
    let (project, server) = two_shards();
    let refusal = |arguments: &[&str]| project.run(&[&["merge"], arguments].concat()).exits(2).err;
    assert!(refusal(&["one", "one"]).contains("are both shard 1/2"));
    assert!(refusal(&["one", "two", "--out", "one"]).contains("would be replaced"));
    assert!(refusal(&["nowhere"]).contains("none of these folders"));
    let narrower = ["--shard", "1/2", "--exclude", "/b", "--out", "one"];
    project.seeded(&[&["fuzz", "api.json", "--url", &server.url], &narrower[..]].concat(), 1, 50);
    assert!(refusal(&["one", "two"]).contains("split different work"));
    assert!(!project.path("shakedown-out").exists());
}

#[test]
fn the_finite_engines_try_each_case_in_one_shard() {
    let market = crate::support::Market::start(true);
    let project = Project::new();
    project.write("shakedown.toml", practice_market::config(&market.url));
    project.seeded(&["fuzz", "--include", "GET /*", "--out", "source"], 1, 400).exits(0);
    for (command, list, count, only) in [
        ("mutate", "operators", "mutants", "sql-injection"),
        ("relate", "relations", "cases", "sql-injection"),
    ] {
        let total = |flags: &[&str]| -> u64 {
            let own = [command, "source", "--disable", "all", "--enable", only];
            project.seeded(&[&own, flags].concat(), 1, 20_000).exits(0);
            column(&project.report(), list, count)
                .iter()
                .map(|own| own.parse::<u64>().unwrap())
                .sum()
        };
        let [whole, first, second] = [&[][..], &["--shard", "1/2"], &["--shard", "2/2"]].map(total);
        assert!(
            first > 0 && second > 0 && first + second == whole,
            "{first} + {second} of {whole}"
        );
    }
}
