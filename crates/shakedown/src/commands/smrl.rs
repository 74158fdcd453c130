//! `smrl check` and `smrl lsp`: help with writing relations.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_model::text::decode_file;
use shakedown_relate::{annotation_errors, builtin_sources};
use shakedown_smrl::lsp::{self, MAX_FILE_BYTES, Workspace};
use shakedown_smrl::{Diagnostic, Program, Source};

use crate::cli::Smrl;
use crate::error::{Error, Exit};
use crate::output::{self, count};

/// After so many in one file, the rest mostly follow from the first.
const SHOWN_A_FILE: usize = 20;

pub fn run(command: &Smrl) -> Result<Exit, Error> {
    match command {
        Smrl::Check { files, strict } => check(files, *strict),
        Smrl::Lsp { .. } => {
            let workspace = Workspace::new(builtin_sources(), decode_file, annotation_errors);
            let was_shut_down = lsp::serve(io::stdin().lock(), io::stdout().lock(), workspace)
                .map_err(Error::Editor)?;
            // The protocol asks for 1 if the editor left without a word.
            Ok(if was_shut_down { Exit::Clean } else { Exit::Findings })
        }
    }
}

fn check(paths: &[PathBuf], strict: bool) -> Result<Exit, Error> {
    let sources = read_sources(paths)?;
    let files = sources.len();
    let program = Program::load(builtin_sources().into_iter().chain(sources));
    let is_users = |file: usize| !program.sources()[file].builtin;
    let mut diagnostics = [program.diagnostics(), &annotation_errors(&program)].concat();
    // A user's function can break a built-in relation that calls it.
    diagnostics.retain(|found| is_users(found.span.file) || found.is_error());
    diagnostics.sort_by_key(|found| found.span);
    for of_file in diagnostics.chunk_by(|a, b| a.span.file == b.span.file) {
        for diagnostic in of_file.iter().take(SHOWN_A_FILE) {
            output::say(format_args!("{}\n", program.render(diagnostic)));
        }
        if of_file.len() > SHOWN_A_FILE {
            let name = &program.sources()[of_file[0].span.file].name;
            output::say(format_args!("... and {} more in {name}\n", of_file.len() - SHOWN_A_FILE));
        }
    }
    let relations =
        program.relations().iter().filter(|relation| is_users(relation.span.file)).count();
    let errors = diagnostics.iter().filter(|found| Diagnostic::is_error(found)).count();
    output::say(format_args!(
        "{} in {}: {}, {}",
        count(relations, "relation"),
        count(files, "file"),
        count(errors, "error"),
        count(diagnostics.len() - errors, "warning"),
    ));
    Ok(if errors > 0 || (strict && !diagnostics.is_empty()) { Exit::Findings } else { Exit::Clean })
}

/// The named files, and the `.smrl` files in the named folders, each once.
pub fn read_sources(paths: &[PathBuf]) -> Result<Vec<Source>, Error> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(if path.is_dir() { files_in(path)? } else { vec![path.clone()] });
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    files.iter().map(|file| read(file)).collect()
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Relations { path: path.to_owned(), cause }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut files =
        Vec::from_iter(entries.map_err(unreadable(folder))?.iter().map(fs::DirEntry::path));
    files.retain(|file| lsp::is_relations_file(file));
    files.sort();
    if files.is_empty() { Err(Error::NoRelations(folder.to_owned())) } else { Ok(files) }
}

fn read(file: &Path) -> Result<Source, Error> {
    let mut bytes = Vec::new();
    let opened = fs::File::open(file).map_err(unreadable(file))?;
    io::Read::read_to_end(&mut io::Read::take(opened, MAX_FILE_BYTES + 1), &mut bytes)
        .map_err(unreadable(file))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(unreadable(file)(io::Error::other("it is larger than 1 MiB")));
    }
    Ok(Source::new(file.display().to_string(), decode_file(&bytes)))
}
