//! Reading what the app keeps on this machine: its logs, and the folder that it serves.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// So much of a file, or of what a log gained, is read.
const MOST_BYTES: u64 = 1 << 20;
const MOST_ENTRIES: usize = 2000;

/// Where each of the app's logs ended at some moment.
#[derive(Clone, Debug)]
pub struct LogMark(Vec<(PathBuf, u64)>);

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

fn read_from(path: &Path, start: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would block.
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl LogMark {
    pub(crate) fn now(logs: &[PathBuf]) -> Self {
        Self(logs.iter().map(|path| (path.clone(), length(path))).collect())
    }

    /// What the logs have gained, not redacted. The mark moves behind it.
    pub fn advance(&mut self) -> String {
        let mut gained = String::new();
        for (path, end) in &mut self.0 {
            // A log that shrank was rotated.
            let start = if length(path) < *end { 0 } else { *end };
            let bytes = read_from(path, start).unwrap_or_default();
            *end = start + bytes.len() as u64;
            gained += &String::from_utf8_lossy(&bytes);
        }
        gained
    }
}

/// The files under `app.files`. Links are not followed, so nothing outside it is read.
#[derive(Clone, Debug, Default)]
pub struct AppFiles {
    root: PathBuf,
    paths: Vec<String>,
}

impl AppFiles {
    pub(crate) fn list(root: &Path) -> Self {
        let (mut paths, mut folders) = (Vec::new(), VecDeque::from([String::new()]));
        let mut room = MOST_ENTRIES;
        while let Some(folder) = folders.pop_front() {
            let entries = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries.take(room).collect();
            room -= entries.len();
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                match (entry.file_type(), entry.file_name().to_str()) {
                    (Ok(kind), Some(name)) if kind.is_dir() => {
                        folders.push_back(format!("{folder}{name}/"));
                    }
                    (Ok(kind), Some(name)) if kind.is_file() => paths.push(folder.clone() + name),
                    _ => {}
                }
            }
        }
        Self { root: root.to_owned(), paths }
    }

    /// Relative to the folder and with `/`, the shallowest first.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// The start of one of the listed files.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let listed = self.paths.iter().find(|own| *own == path)?;
        read_from(&self.root.join(listed), 0).ok()
    }
}
