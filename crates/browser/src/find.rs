//! Where the browser is installed.

use std::env;
use std::path::{Path, PathBuf};

use crate::BrowserError;

const VARIABLE: &str = "SHAKEDOWN_CHROMIUM";
const KNOWN: [&str; 8] = [
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/// The program that the environment names, or else the configured one, or else the first known one.
pub(crate) fn find(configured: Option<&Path>) -> Result<PathBuf, BrowserError> {
    if !cfg!(unix) {
        return Err(BrowserError::Unsupported);
    }
    let named = env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from);
    match named.as_deref().or(configured) {
        Some(name) => locate(name).ok_or_else(|| BrowserError::NoSuchProgram(name.to_owned())),
        None => KNOWN.iter().find_map(|name| locate(Path::new(name))).ok_or(BrowserError::NotFound),
    }
}

fn locate(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return name.is_file().then(|| name.to_owned());
    }
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file())
}
