//! The open documents, and the files that are loaded together with each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use url::Url;

use crate::{Diagnostic, Program, Source};

/// The size of the largest file of relations that is read.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// What the language server knows besides the editor's documents.
pub struct Workspace {
    builtin: Vec<Source>,
    decode: fn(&[u8]) -> String,
    pub(super) review: fn(&Program) -> Vec<Diagnostic>,
    /// The texts in the editor, by URI.
    pub(super) open: BTreeMap<String, String>,
    /// Holds the built-in files that an editor has been sent to, since any editor can open a file.
    copies: Option<TempDir>,
}

impl Workspace {
    /// `decode` turns the bytes of a file on disk into text. `review` finds what only the host
    /// knows to be wrong.
    pub fn new(
        builtin: Vec<Source>,
        decode: fn(&[u8]) -> String,
        review: fn(&Program) -> Vec<Diagnostic>,
    ) -> Self {
        Self { builtin, decode, review, open: BTreeMap::new(), copies: None }
    }

    /// The built-in files with those of the document's folder, and the document's index in it.
    pub(super) fn load(&self, uri: &str) -> Option<(Program, usize)> {
        let text = self.open.get(uri)?;
        let path = path_of(uri);
        let folder = path.as_deref().and_then(Path::parent);
        if folder
            .zip(self.copies.as_ref())
            .is_some_and(|(folder, copies)| folder.starts_with(copies))
        {
            let program = Program::load(self.builtin.clone());
            let file = program.sources().iter().position(|source| source.text == *text)?;
            return Some((program, file));
        }
        let mut files: BTreeMap<PathBuf, Source> =
            folder.map(|folder| self.saved_in(folder)).unwrap_or_default();
        for (other, text) in &self.open {
            let other_path = path_of(other).unwrap_or_default();
            if other == uri || (folder.is_some() && other_path.parent() == folder) {
                files.insert(other_path, Source::new(other, text));
            }
        }
        let program = Program::load(self.builtin.iter().cloned().chain(files.into_values()));
        let file = program.sources().iter().position(|source| source.name == uri)?;
        Some((program, file))
    }

    fn saved_in(&self, folder: &Path) -> BTreeMap<PathBuf, Source> {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let wanted = paths.filter(|path| {
            is_relations_file(path)
                && fs::metadata(path).is_ok_and(|about| about.len() <= MAX_FILE_BYTES)
        });
        wanted
            .filter_map(|path| {
                let source = Source::new(
                    Url::from_file_path(&path).ok()?,
                    (self.decode)(&fs::read(&path).ok()?),
                );
                Some((path, source))
            })
            .collect()
    }

    /// Where an editor can open this source.
    pub(super) fn uri_of(&mut self, source: &Source) -> Option<String> {
        if !source.builtin {
            return Some(source.name.clone());
        }
        if self.copies.is_none() {
            self.copies = TempDir::with_prefix("shakedown-smrl-").ok();
        }
        let path = self.copies.as_ref()?.path().join(source.name.replace(['/', '\\', ':'], "-"));
        fs::write(&path, &source.text).ok()?;
        Url::from_file_path(path).ok().map(String::from)
    }
}

fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// Whether a file in a folder is loaded. Hidden ones are the leftovers of editors and archivers.
pub fn is_relations_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("smrl"))
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
        && path.is_file()
}
