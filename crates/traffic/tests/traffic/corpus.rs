use std::path::PathBuf;

use crate::{assert_reads_alike_resaved, import};

/// Each file with the number of its entries, and of those that are kept.
const FILES: [(&str, u64, u64); 11] = [
    ("har/charles.har", 1, 1),
    ("har/chrome.har", 3, 1),
    ("har/firefox.har", 14, 5),
    ("har/insomnia.har", 1, 1),
    ("har/mitmproxy.har", 2, 2),
    ("postman/conduit.postman_collection.json", 32, 32),
    ("postman/inherited-entities.postman_collection.json", 8, 8),
    ("postman/sdk-example-v2.postman_collection.json", 7, 7),
    ("logs/S3-logsSession1.txt", 32, 32),
    ("logs/S4-logfile1.txt", 20, 20),
    ("logs/S4-logfile2.txt", 16, 16),
];

fn text(name: &str) -> String {
    let corpus =
        PathBuf::from(std::env::var_os("SHAKEDOWN_CORPUS").expect("SHAKEDOWN_CORPUS is set"));
    std::fs::read_to_string(corpus.join(name)).unwrap().trim_start_matches('\u{feff}').to_owned()
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_entry_is_kept_or_counted_however_the_file_is_saved() {
    for (name, entries, kept) in FILES {
        let summary = import(text(name)).summary;
        assert_eq!(
            (summary.exchanges + summary.skipped_count(), summary.exchanges),
            (entries, kept),
            "{name}"
        );
        assert_reads_alike_resaved(&text(name));
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn logs_read_alike_with_semicolons_and_a_header_row() {
    for (name, ..) in FILES.iter().filter(|(name, ..)| name.starts_with("logs")) {
        let clean = import(text(name)).lines();
        let header = "time;protocol;status;method;uri;srcport;dstport;body\n";
        let semicolons = text(name).replace("\",\"", "\";\"");
        assert_eq!(import(&semicolons).lines(), clean, "{name}");
        assert_eq!(import(header.to_owned() + &semicolons).lines(), clean, "{name}");
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn cut_off_copies_give_their_start() {
    for (name, entries, _) in FILES {
        let text = text(name);
        let found = import(&text.as_bytes()[..text.len() * 3 / 4]);
        found.assert_note("cut off in line");
        assert!(entries < 4 || found.summary.exchanges > 0, "{name}");
        let whole = import(&text).recorded;
        assert!(
            found.recorded.iter().all(|part| whole.iter().any(|own| own.request == part.request)),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn a_real_collection_passes_its_token_on() {
    let found = import(text("postman/conduit.postman_collection.json"));
    let gives: Vec<_> = found.recorded.iter().flat_map(|recorded| &recorded.gives).collect();
    assert_eq!(
        gives.iter().map(|(_, pointer)| pointer).collect::<Vec<_>>(),
        ["/user/token", "/article/slug", "/comment/id"]
    );
    let mut headers = found.recorded.iter().flat_map(|recorded| &recorded.request.headers);
    assert!(headers.any(|header| header.value == format!("Token {}", gives[0].0)));
}
