//! The pages that a project opens, moved from where it was recorded to the target.

use url::{Position, Url};

use super::{Project, Test, Verb};

/// Stands in for the base URL of a project that has none.
const NOWHERE: &str = "http://recorded.invalid/";
const DEEPEST_CALL: usize = 8;
const MOST_COMMANDS: usize = 10_000;

impl Project {
    /// What an `open` means at a target with this base path: a path from the origin's root, with its
    /// query and fragment. None if it names a site that the project was never recorded at.
    pub fn place_of(&self, opened: &str, base_path: &str) -> Option<String> {
        let base = self.urls.first().and_then(|url| Url::parse(url).ok()).filter(Url::has_host);
        let base = base.or_else(|| Url::parse(NOWHERE).ok())?;
        let url = base.join(opened.trim()).ok()?;
        let opens = self
            .tests
            .iter()
            .filter_map(|test| test.commands.iter().find(|own| own.word == "open"));
        let known = self.urls.iter().chain(opens.map(|open| &open.target));
        let mut known = known.filter_map(|own| Url::parse(own).ok()).chain([base.clone()]);
        known.find(|own| own.origin() == url.origin())?;
        let place = &url[Position::BeforePath..];
        let below = |folder: &str| {
            let rest = place.strip_prefix(folder.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with(['/', '?', '#'])).then_some(rest)
        };
        Some(match below(base.path()) {
            Some(rest) if below(base_path).is_none() => {
                [base_path.trim_end_matches('/'), rest].concat()
            }
            _ => place.to_owned(),
        })
    }

    /// The places that a test and the tests that it calls open, as far as no variable decides them.
    pub fn opened_by(&self, test: &Test, base_path: &str) -> Vec<String> {
        let mut places = Vec::new();
        let mut calls = vec![test.commands.iter()];
        for _ in 0..MOST_COMMANDS {
            let Some(commands) = calls.last_mut() else { break };
            match commands.next().map(|own| (own.verb(), &own.target)) {
                Some((Some(Verb::Open), target)) if !target.contains("${") => {
                    places.extend(self.place_of(target, base_path));
                }
                Some((Some(Verb::Run), name)) if calls.len() < DEEPEST_CALL => {
                    calls.extend(self.test(name).map(|called| called.commands.iter()));
                }
                Some(_) => {}
                None => drop(calls.pop()),
            }
        }
        places
    }
}
