//! Reads files through the crate's public interface.
#![allow(clippy::unwrap_used)]

mod capture;
mod corpus;
mod csv;
mod damage;
mod har;
mod message;
mod packets;
mod postman;
mod tcpdump;

use std::io::Write;
use std::path::Path;

use shakedown_model::wire;
use shakedown_traffic::{Options, ReadError, Recorded, Summary, read};

struct Import {
    recorded: Vec<Recorded>,
    summary: Summary,
}

impl Import {
    /// Each exchange as `METHOD URL [body] -> status [body]`, with `…` after a truncated answer.
    fn lines(&self) -> Vec<String> {
        let line = |recorded: &Recorded| {
            let request = &recorded.request;
            let body = request.body.as_ref().map(|body| wire::body(body).1).unwrap_or_default();
            let answer = recorded.response.as_ref().map_or("none".to_owned(), |response| {
                format!(
                    "{} {}{}",
                    response.status,
                    response.text(),
                    if response.truncated { "…" } else { "" }
                )
            });
            let sent = format!(
                "{} {}{} {}",
                request.method,
                recorded.origin,
                wire::target(request),
                String::from_utf8_lossy(&body)
            );
            format!("{} -> {}", sent.trim_end(), answer.trim_end())
        };
        self.recorded.iter().map(line).collect()
    }

    fn skipped(&self) -> Vec<(&str, u64)> {
        self.summary
            .skipped
            .iter()
            .map(|(reason, skipped)| (reason.as_str(), skipped.count))
            .collect()
    }

    #[track_caller]
    fn assert_note(&self, part: &str) {
        assert!(
            self.summary.notes.iter().any(|note| note.contains(part)),
            "{:?}",
            self.summary.notes
        );
    }
}

fn import_path(path: &Path, options: &Options) -> Result<Import, ReadError> {
    let mut recorded = Vec::new();
    let summary = read(path, options, &mut |one| recorded.push(one))?;
    assert_eq!(summary.exchanges, recorded.len() as u64);
    Ok(Import { recorded, summary })
}

fn file(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn try_import(bytes: impl AsRef<[u8]>) -> Result<Import, ReadError> {
    import_path(file(bytes).path(), &Options::default())
}

fn import(bytes: impl AsRef<[u8]>) -> Import {
    try_import(bytes).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Asserts that a text gives the same exchanges and summary however it is saved.
fn assert_reads_alike_resaved(text: &str) {
    let windows = text.replace("\r\n", "\n").replace('\n', "\r\n");
    let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let copies = [
        format!("\u{feff}{text}").into_bytes(),
        [b"\xff\xfe", &little[..]].concat(),
        [b"\xfe\xff", &big[..]].concat(),
        gzip(&little),
        big,
        windows.into_bytes(),
    ];
    let clean = import(text);
    for (index, copy) in copies.iter().enumerate() {
        let copy = import(copy);
        assert_eq!(format!("{:?}", copy.recorded), format!("{:?}", clean.recorded), "copy {index}");
        assert_eq!(copy.summary, clean.summary, "copy {index}");
    }
}
