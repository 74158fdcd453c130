//! Public documents, from the folder that `SHAKEDOWN_CORPUS` names.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

fn folder(name: &str) -> PathBuf {
    Path::new(&std::env::var("SHAKEDOWN_CORPUS").unwrap()).join(name)
}

fn compiled(path: &Path) -> Loaded {
    let loaded = load(path.to_str().unwrap(), &mut |location| fs::read(location)).unwrap();
    validator(&loaded.api, &all_schemas(&loaded.api));
    loaded
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_document_lists_its_operations_and_compiles() {
    let expected = fs::read_to_string(folder("openapi/expected.tsv")).unwrap();
    assert!(!expected.is_empty());
    for (file, count) in expected.lines().map(|line| line.split_once('\t').unwrap()) {
        let api = compiled(&folder("openapi").join(file)).api;
        assert_eq!(api.operations.len().to_string(), count, "{file}");
        assert!(api.operations.iter().all(|operation| operation.place.line.is_some()), "{file}");
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_case_loads_without_a_warning() {
    for entry in fs::read_dir(folder("cases")).unwrap() {
        let loaded = compiled(&entry.unwrap().path());
        assert_eq!(loaded.warnings, []);
        assert!(!loaded.api.operations.is_empty());
    }
}
