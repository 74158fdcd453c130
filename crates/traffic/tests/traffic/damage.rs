use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::packets::Saved;
use crate::{capture, csv, har, import_path, postman, try_import};

#[test]
fn a_file_of_another_kind_gets_its_own_advice() {
    for (text, advice) in [
        ("", "is empty"),
        ("\u{feff} \r\n", "is empty"),
        (r#"{"info": {}, "openapi": "3.1.0"}"#, "shakedown fuzz"),
        ("# Pets\nswagger: '2.0'\n", "shakedown fuzz"),
        (r#"{"format": 1, "steps": []}"#, "shakedown mutate"),
        (r#"{"id": "1", "order": [], "requests": []}"#, "Collection v2.1"),
        (r#"{"name": "dev", "values": []}"#, "together with its collection"),
        ("{\"log\": {\n\"vers", "broken in line 2"),
        ("PK\u{3}\u{4}", "ZIP archive"),
        ("name,age\nalice,3\n", "not a HAR file"),
        ("{}", "not a HAR file"),
    ] {
        let error = try_import(text).err().unwrap().to_string();
        assert!(error.contains(advice), "{text}: {error}");
    }
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("missing")] {
        let error = import_path(path, &Default::default()).err().unwrap().to_string();
        assert!(error.starts_with(&format!("{}: cannot read", path.display())), "{error}");
    }
}

#[test]
fn corrupted_files_never_panic_and_most_still_give_something() {
    let samples = [
        har::sample().into_bytes(),
        postman::sample().into_bytes(),
        csv::SAMPLE.into(),
        Saved::default().file(&capture::sample(false)),
        Saved { ng: true, ..Saved::default() }.file(&capture::sample(true)),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (index, sample) in samples.iter().enumerate() {
        let mut fruitful = 0;
        for _ in 0..400 {
            let mut bytes = sample.clone();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..bytes.len());
                let span = at..bytes.len().min(at + random.random_range(1..20));
                match random.random_range(0..8) {
                    0 => bytes.truncate(at + 1),
                    1 if at > 0 => drop(bytes.drain(span)),
                    2 => drop(bytes.splice(at..at, bytes[span].to_vec())),
                    3 => bytes[span].fill(0xff),
                    4 => bytes[at] = bytes[random.random_range(0..bytes.len())],
                    _ => bytes[at] = random.random(),
                }
            }
            fruitful += u32::from(try_import(bytes).is_ok_and(|found| found.summary.exchanges > 0));
        }
        assert!(fruitful > 100, "sample {index}: {fruitful}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let found =
        try_import(format!("{}{}", "{\"item\":[".repeat(50_000), "]}".repeat(50_000))).unwrap();
    assert_eq!(found.skipped(), [("broken entry", 1)]);
}
