//! Why a configuration cannot be used.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {cause}{}", path.display(), advice(cause))]
    Unreadable { path: PathBuf, cause: io::Error },
    /// Displayed as several lines: the problem, the place, the line itself and the fix.
    #[error("{rendered}")]
    Invalid {
        /// From 1.
        line: u32,
        rendered: String,
    },
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::NotFound => "; check the path, or write the file with `shakedown init`",
        io::ErrorKind::IsADirectory => "; name the file itself, such as shakedown.toml",
        _ => "",
    }
}

/// The name that a mistyped one most likely means.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let typed = plain(&shakedown_model::text::clip(typed, 64));
    names
        .map(|name| {
            let known = plain(name);
            let contained = typed.len() > 2 && (known.contains(&typed) || typed.contains(&known));
            let likeness = strsim::normalized_damerau_levenshtein(&typed, &known);
            (if contained { likeness.max(0.6) } else { likeness }, name)
        })
        .filter(|(likeness, _)| *likeness >= 0.6)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, name)| name)
}
