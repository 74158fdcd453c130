//! Files whose content proves that they were read.

use shakedown_oracle::probe::traversal;

use crate::host::*;

/// How much of an app's file a finding may quote, and how little would be found by chance.
const OPENING: std::ops::RangeInclusive<usize> = 8..=24;

pub(super) struct File {
    /// What leads from some folder to the one from which `path` starts.
    pub route: String,
    pub path: String,
    pub content: Option<String>,
}

impl Thing for File {
    const TYPE: &'static str = "File";
}

pub(super) fn of_system() -> Vec<File> {
    let file = |(route, (path, content)): (String, (&str, &str))| File {
        route,
        path: path.into(),
        content: Some(content.into()),
    };
    traversal::routes().into_iter().map(file).collect()
}

/// Only the files that `wanted` accepts are read.
pub(super) fn of_app(cx: &Cx<'_>, wanted: &regex::Regex) -> Vec<File> {
    let Some(files) = cx.runner().app_files() else { return Vec::new() };
    let file = |path: &String| File {
        route: "/".into(),
        path: path.clone(),
        content: files.read(path).and_then(|bytes| opening(&bytes)),
    };
    files.paths().iter().filter(|path| wanted.is_match(path)).map(file).collect()
}

/// The first characters, up to the first value that a setting may have.
fn opening(bytes: &[u8]) -> Option<String> {
    let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let mut text = String::new();
    for &byte in bytes.iter().take_while(is_text).take(*OPENING.end()) {
        text.push(byte.into());
        if matches!(byte, b'=' | b':') {
            break;
        }
    }
    OPENING.contains(&text.trim().len()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opening_holds_no_value_and_is_long_enough_to_tell() {
        assert_eq!(opening(b"DB_PASSWORD=hunter2\n").as_deref(), Some("DB_PASSWORD="));
        assert_eq!(opening(b"SQLite format 3\0\x10").as_deref(), Some("SQLite format 3"));
        assert_eq!(opening(b"\x89PNG and more text"), None);
        assert_eq!(opening(b"a=1"), None);
    }
}
