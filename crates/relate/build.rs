//! Embeds the library's declarations and the catalogue of relations.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// A Rust array with the name and the text of each `.smrl` file in a folder.
fn embed(folder: &Path, shown: &str) -> io::Result<String> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "smrl") {
            let name = format!("{shown}/{}", path.file_name().unwrap_or_default().display());
            files.push(format!("({name:?}, include_str!({path:?})),"));
        }
    }
    files.sort();
    Ok(files.concat())
}

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    let root = variable("CARGO_MANIFEST_DIR");
    let library = embed(&root.join("library"), "library")?;
    // The link puts the catalogue into a packaged crate. Git on Windows checks it out as a file.
    let catalogue = Some(root.join("relations")).filter(|link| link.is_dir());
    let relations = embed(&catalogue.unwrap_or_else(|| root.join("../../relations")), "relations")?;
    fs::write(variable("OUT_DIR").join("embedded.rs"), format!("[{library}{relations}]"))
}
