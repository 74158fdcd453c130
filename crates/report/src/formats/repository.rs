//! Files as code scanning names them: by a URI relative to the root of the repository.

use std::path::{Component, Path, PathBuf};

use shakedown_model::wire;

/// Where a source file that is named by its package, such as `com/example/Pets.java`, usually lies.
const SOURCE_ROOTS: [&str; 4] = ["", "src/main/java", "src/main/kotlin", "src"];
const CONFIGURATION: &str = "shakedown.toml";

pub struct Repository {
    /// What relative paths start from.
    here: PathBuf,
    root: PathBuf,
}

impl Repository {
    /// The checkout around a folder, or else the folder itself.
    pub fn around(folder: &Path) -> Self {
        let here = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let root = here.ancestors().find(|path| path.join(".git").exists()).unwrap_or(&here);
        Self { root: root.to_owned(), here }
    }

    /// None for a URL, a missing file, and a file outside the repository.
    pub fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        let path = self.here.join(path).canonicalize().ok().filter(|path| path.is_file())?;
        path.strip_prefix(&self.root).ok().map(uri)
    }

    /// A file that the app named. If it cannot be found, its own name still tells a reader most.
    pub fn source(&self, path: &str) -> Option<String> {
        let found = SOURCE_ROOTS.iter().find_map(|root| self.file(Path::new(root).join(path)));
        found.or_else(|| Some(uri(Path::new(path)))).filter(|uri| !uri.is_empty())
    }

    /// The file that carries results which have no place of their own.
    pub fn fallback(&self) -> String {
        [self.here.join(CONFIGURATION), self.root.join(CONFIGURATION), self.root.join("README.md")]
            .iter()
            .find_map(|path| self.file(path))
            .unwrap_or_else(|| CONFIGURATION.to_owned())
    }
}

fn uri(path: &Path) -> String {
    let segments = path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(wire::encode(&name.to_string_lossy()).into_owned()),
        _ => None,
    });
    segments.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_to_the_checkout_and_never_leave_it() {
        let top = tempfile::tempdir().unwrap();
        for file in [
            "outside.yaml",
            "repo/.git",
            "repo/README.md",
            "repo/app/my api.yaml",
            "repo/app/src/main/java/a/B.java",
        ] {
            let path = top.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let repository = Repository::around(&top.path().join("repo/app"));
        assert_eq!(repository.file("./my api.yaml").unwrap(), "app/my%20api.yaml");
        assert_eq!(repository.file(top.path().join("repo/README.md")).unwrap(), "README.md");
        assert_eq!(repository.file("../../outside.yaml"), None);
        assert_eq!(repository.file("http://127.0.0.1/openapi.json"), None);
        assert_eq!(repository.source("a/B.java").unwrap(), "app/src/main/java/a/B.java");
        assert_eq!(repository.source("/../x:y/C.java").unwrap(), "x%3Ay/C.java");
        assert_eq!(repository.fallback(), "README.md");
    }
}
