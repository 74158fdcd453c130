//! The request schemas of public documents, from the folder that `SHAKEDOWN_CORPUS` names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rand::SeedableRng;
use serde_json::Value;
use shakedown_model::text;
use shakedown_schema::{Direction, Rng, Shapes, Style, Validator};

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_request_schema_gets_valid_and_invalid_values() {
    let corpus = PathBuf::from(std::env::var("SHAKEDOWN_CORPUS").unwrap());
    let listed = fs::read_to_string(corpus.join("openapi/expected.tsv")).unwrap();
    let documents =
        listed.lines().map(|line| corpus.join("openapi").join(line.split('\t').next().unwrap()));
    let cases = fs::read_dir(corpus.join("cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut failures = Vec::new();
    let schemas: usize =
        documents.chain(cases).map(|path| check_document(&path, &mut failures)).sum();
    println!("{schemas} schemas");
    assert!(schemas > 300, "{schemas}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Returns how many different schemas the document has.
fn check_document(path: &Path, failures: &mut Vec<String>) -> usize {
    let api = shakedown_openapi::load(&path.to_string_lossy(), &mut |location| fs::read(location))
        .expect("a readable document")
        .api;
    let mut shapes = Shapes::new(&api.definitions);
    let mut rng = Rng::seed_from_u64(1);
    let mut seen = HashSet::new();
    for operation in &api.operations {
        let parameters =
            operation.parameters.iter().map(|parameter| (&*parameter.name, &parameter.schema));
        let bodies =
            operation.body.iter().flat_map(|body| &body.content).map(|media| ("", &media.schema));
        for (name, schema) in parameters
            .chain(bodies)
            .filter(|(name, schema)| seen.insert(format!("{name} {schema}")))
        {
            let id = shapes.compile(schema);
            let validator = Validator::new(schema, &api.definitions, Direction::Request)
                .expect("a sound schema");
            let mut expect = |valid: bool, how: &str, value: &Value| {
                let written = value.to_string();
                if validator.is_valid(value) != valid || written.len() > 500_000 {
                    let breach = validator.breaches(value).pop().map(|breach| breach.message);
                    let place = format!("{} {} {name}", path.display(), operation.name());
                    failures.push(format!(
                        "{place}: {how} gave {}: {breach:?}",
                        text::clip(&written, 200)
                    ));
                }
            };
            for optional in [0.0, 0.5, 1.0] {
                let style = Style { optional, boundary: 0.0, examples: 0.2, name: name.to_owned() };
                let mut value = shapes.generate(id, &style, &mut rng);
                expect(true, "generate", &value);
                (0..3).for_each(|_| shapes.mutate(id, &mut value, 0.5, &mut rng));
                expect(true, "mutate", &value);
                let violation = shapes.violate(id, &mut value, false, &mut rng);
                if let Some(violation) = violation.filter(|violation| violation.definite) {
                    expect(false, &violation.description, &value);
                }
                expect(true, "boundary", &shapes.boundary(id, &mut rng));
            }
        }
    }
    seen.len()
}
