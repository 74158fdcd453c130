//! Runs that released versions stored, under `tests/formats/NUMBER/`. They are never edited: each must open whole.

use std::fs;
use std::io::sink;
use std::path::{Path, PathBuf};

use serde_json::Value;
use shakedown_model::stored::FORMAT;
use shakedown_report::{Baseline, Past};

use crate::support::Bench;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
/// What a report says of the version that wrote it last.
const OF_THE_WRITER: [&str; 2] = ["/format", "/version"];

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The places where `new` lacks what `old` has.
fn losses(old: &Value, new: &Value) -> Vec<String> {
    let mut lost = Vec::new();
    shakedown_model::pointer::walk(old, &mut |at, value| {
        let is_leaf = !value.is_object() && !value.is_array();
        if is_leaf && new.pointer(at) != Some(value) && !OF_THE_WRITER.contains(&at) {
            lost.push(at.to_owned());
        }
    });
    lost
}

#[test]
fn every_stored_run_opens_whole() {
    for format in 1..=FORMAT {
        let runs = entries(&Path::new(FOLDER).join(format.to_string()));
        assert!(!runs.is_empty(), "format {format} has no samples");
        for run in runs {
            Baseline::read(&run).unwrap();
            let bench = Bench::new();
            bench.reporter().with_output(sink(), sink()).retell(Past::read(&run).unwrap()).unwrap();
            let folders = [run.clone(), run.join("findings"), run.join("scenarios")];
            for file in folders.iter().flat_map(|own| entries(own)).filter(|own| own.is_file()) {
                let (old, name) = (json(&file), file.strip_prefix(&run).unwrap());
                // A scenario is named by a hash of its text, which a new field changes.
                let copies = match name.starts_with("scenarios") {
                    true => entries(&bench.path("scenarios")),
                    false => vec![bench.options.out.join(name)],
                };
                let lost = copies.iter().map(|new| losses(&old, &json(new))).min_by_key(Vec::len);
                assert_eq!(lost, Some(Vec::new()), "{}", file.display());
            }
        }
    }
}
