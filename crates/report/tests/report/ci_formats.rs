//! SARIF, JUnit XML and Markdown.

use std::path::Path;

use serde_json::json;
use shakedown_model::event::Status;
use shakedown_model::finding::Location;
use shakedown_model::{Event, Place};
use shakedown_report::{Accepted, Baseline};

use crate::hostile;
use crate::support::{Bench, column, sample, with};

/// An accepted high finding with a source line, a new and a known medium one, and a new low one.
pub fn mixed() -> Bench {
    let (mut bench, mut findings) = (Bench::new(), sample::findings(4));
    bench.run(&findings[..1]);
    bench.options.baseline = Some(Baseline::read(&bench.options.out).unwrap());
    let check = Some("stack-trace".into());
    bench.options.accepted =
        vec![Accepted { check, reason: "debug build".into(), ..Accepted::default() }];
    findings[2].location = Some(Location { file: "com/example/Orders.java".into(), line: 41 });
    let mut info = sample::info();
    // Any file of the checkout can stand for the document.
    info.operations[1].1 = Place { file: "./Cargo.toml".into(), line: Some(7), ..Place::default() };
    info.operations[2].1.file = "http://127.0.0.1:8080/openapi.json".into();
    bench.feed(sample::run(info, &findings));
    bench
}

#[test]
fn sarif_gives_code_scanning_what_it_needs() {
    let bench = mixed();
    let run = &bench.json("report.sarif")["runs"][0];
    let results = &run["results"];
    let place = |index: usize| {
        let place = &results[index]["locations"][0]["physicalLocation"];
        format!(
            "{}:{}",
            place["artifactLocation"]["uri"].as_str().unwrap(),
            place["region"]["startLine"]
        )
    };
    assert_eq!(place(0), "com/example/Orders.java:41");
    assert!(place(1).ends_with("Cargo.toml:7") && !place(1).starts_with(['/', '.']));
    assert!(["README.md:1", "shakedown.toml:1"].contains(&place(3).as_str()));
    assert_eq!(column(results, "baselineState"), json!(["new", "new", "unchanged", "new"]));
    assert_eq!(column(results, "ruleIndex"), json!([0, 1, 1, 2]));
    assert_eq!(results[0]["suppressions"][0]["justification"], "debug build");
    assert_eq!(results[1]["suppressions"], json!([]));
    let ids = column(&bench.json("report.json")["findings"], "id");
    assert_eq!(column(&column(results, "partialFingerprints"), "shakedownId/v1"), ids);
    let rule = &run["tool"]["driver"]["rules"][1];
    assert_eq!(rule["id"], "server-error");
    assert_eq!(rule["properties"]["security-severity"], "5.5");
    assert_eq!(rule["properties"]["tags"], json!(["security", "external/cwe/cwe-248"]));
    assert!(rule["help"]["text"].as_str().unwrap().contains("Validate the value"));
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn sarif_is_valid_by_the_corpus_schema() {
    let corpus = std::env::var("SHAKEDOWN_CORPUS").unwrap();
    let schema = std::fs::read(Path::new(&corpus).join("schemas/sarif-schema-2.1.0.json")).unwrap();
    let schema = serde_json::from_slice(&schema).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let empty = Bench::new();
    empty.run(&[]);
    for bench in [mixed(), hostile::run().0, empty] {
        let mut log = bench.json("report.sarif");
        let errors: Vec<_> = validator.iter_errors(&log).map(|error| error.to_string()).collect();
        assert!(errors.is_empty(), "{errors:#?}");
        log["runs"][0]["results"] = json!([{}]);
        assert!(!validator.is_valid(&log));
    }
}

#[test]
fn junit_fails_only_as_the_verdict_does() {
    let xml = mixed().text("junit.xml");
    let count = |tag| xml.matches(tag).count();
    // Four findings, five operations, the run, and its skipped check.
    assert_eq!((count("<testcase "), count("<failure "), count("<error ")), (11, 1, 0));
    for reason in
        ["accepted: debug build", "known from the baseline", "low is below", "never succeeded"]
    {
        assert!(xml.contains(&format!("<skipped message=\"{reason}")), "{reason}");
    }
    let lost = Bench::new();
    lost.feed(with(sample::run(sample::info(), &[]), [Event::Finished(Status::TargetLost)]));
    assert!(lost.text("junit.xml").contains("<error message=\"The target stopped"));
}

#[test]
fn markdown_leads_with_the_verdict_and_fits_a_comment() {
    let summary = mixed().text("summary.md");
    assert!(summary.contains("## Shakedown: failed, 1 new finding at or above medium\n"));
    assert_eq!(summary.matches("\n### ").count(), 1);
    assert!(summary.contains("Findings that do not fail the run (3)"));

    let bench = Bench::new();
    bench.run(&sample::findings(450));
    let summary = bench.text("summary.md");
    let left_out = 300 - summary.matches("\n### ").count();
    assert!(summary.len() < 65_536 && summary.contains(&format!("And {left_out} more")));
}
