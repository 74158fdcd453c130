//! File paths and URLs of documents.

use std::path::{Component, Path, PathBuf};

use shakedown_model::wire;
use url::Url;

/// The location as an http(s) URL, if it is one.
pub(crate) fn web(location: &str) -> Option<Url> {
    Url::parse(location).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// One spelling for each file.
pub(super) fn normalize(location: &str) -> String {
    match web(location) {
        Some(mut url) => {
            url.set_fragment(None);
            url.into()
        }
        None => tidy(Path::new(location)),
    }
}

fn tidy(path: &Path) -> String {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match (component, tidy.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy.to_string_lossy().into_owned()
}

/// The normalized location that a reference without a fragment names. `None` if it may not be read:
/// a document from the web reaches only the web, and no document reaches another scheme or a network share.
pub(crate) fn join(base: &str, reference: &str) -> Option<String> {
    if let Some(base) = web(base) {
        return web(base.join(reference).ok()?.as_str()).map(String::from);
    }
    let path = match Url::parse(reference) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Some(url.into()),
        Ok(url) if url.scheme() == "file" && url.host().is_none() => url.to_file_path().ok()?,
        // A scheme of one letter is a Windows drive.
        Ok(url) if url.scheme().len() > 1 => return None,
        _ => {
            let relative = wire::decode(reference).replace('\\', "/");
            if relative.starts_with("//") {
                return None;
            }
            Path::new(base).parent().unwrap_or(Path::new("")).join(relative)
        }
    };
    Some(tidy(&path))
}

/// The file's name without folder, query or extension.
pub(crate) fn stem(location: &str) -> &str {
    let path = location.split('?').next().unwrap_or_default();
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    [".json", ".yaml", ".yml"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}
