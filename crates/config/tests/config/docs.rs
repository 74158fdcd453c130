use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{FULL, SHORT, parse, read};

fn doc(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

fn keep_fresh(path: &Path, wanted: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, wanted).unwrap();
    }
    let stale = fs::read_to_string(path).unwrap() != wanted;
    assert!(!stale, "{} is stale; run this test with UPDATE_DOCS=1", path.display());
}

#[test]
fn the_published_schema_is_fresh() {
    keep_fresh(&doc("shakedown.schema.json"), &shakedown_config::json_schema());
}

#[test]
fn the_manual_is_fresh_and_its_examples_are_true() {
    let path = doc("configuration.md");
    let text = fs::read_to_string(&path).unwrap();
    let (prose, _) = text.split_once(" -->\n").unwrap();
    keep_fresh(&path, &format!("{prose} -->\n\n{}", shakedown_config::reference()));

    let block = |language: &str| prose.split_once(language).unwrap().1.split_once("```").unwrap().0;
    assert_eq!(read(block("```toml\n")).accepted.len(), 1);
    let error = parse("[[users]]\nname = 'a'\npasword = 'x'").unwrap_err().to_string();
    assert_eq!(error.replace("project/", ""), block("```text\n").trim_end());
}

#[test]
fn editors_accept_what_the_reader_accepts() {
    let schema = serde_json::from_str(&shakedown_config::json_schema()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let valid = |text: &str| validator.is_valid(&toml::from_str::<Value>(text).unwrap());
    assert!(valid(FULL) && valid(SHORT) && valid("fail_on = '${LEVEL}'"));
    for bad in ["ulr = 'x'", "workers = 'many'", "[login]\nkind = 'jsn'", "[[accept]]\nid = 'a'"] {
        assert!(!valid(bad) && parse(bad).is_err(), "{bad}");
    }
}
