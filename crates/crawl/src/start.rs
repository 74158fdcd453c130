//! The addresses that a visitor types: the start pages, where the login leads, and the sitemaps.

use std::collections::VecDeque;

use shakedown_model::gesture::GestureKind;
use shakedown_model::{LoginKind, Scenario};
use shakedown_runner::{Mode, Runner};
use url::Url;

use crate::knowledge::Knowledge;
use crate::offers::{Link, listed_addresses};
use crate::plan::link_step;

/// How many sitemaps are read.
const MOST_MAPS: usize = 12;

/// `path` may also be a whole URL, which counts only at the target's origin.
fn typed(base: &Url, path: &str) -> Option<Link> {
    let url = base.join(path).ok().filter(|url| url.origin() == base.origin())?;
    Some(Link::new(url, GestureKind::Typed))
}

pub(crate) fn pages(runner: &Runner, knowledge: &Knowledge<'_>, user: Option<&str>) -> Vec<Link> {
    let Knowledge { base, access, settings, .. } = knowledge;
    let mut paths = settings.start.clone();
    if paths.is_empty() {
        let is_file = base
            .path()
            .rsplit('/')
            .next()
            .is_some_and(|last| last.is_empty() || last.contains('.'));
        paths.push([base.path(), if is_file { "" } else { "/" }].concat());
    }
    match user {
        Some(user) => paths.extend(runner.landing(user)),
        None => {
            let logins =
                access.login.iter().chain(access.users.iter().flat_map(|user| &user.login));
            let forms = logins.filter(|login| login.kind == LoginKind::Form);
            paths.extend(forms.map(|login| match login.path.contains("://") {
                true => login.path.clone(),
                false => format!(
                    "{}/{}",
                    base.path().trim_end_matches('/'),
                    login.path.trim_start_matches('/')
                ),
            }));
        }
    }
    paths.iter().filter_map(|path| typed(base, path)).collect()
}

/// The pages that the site lists for search engines.
pub(crate) async fn mapped(runner: &Runner, knowledge: &Knowledge<'_>) -> Vec<Link> {
    let usual = ["/robots.txt", "/sitemap.xml"].map(|path| typed(&knowledge.base, path));
    let mut maps: VecDeque<Url> = usual.into_iter().flatten().map(|link| link.url).collect();
    let (mut read, mut pages) = (Vec::new(), Vec::new());
    while let Some(url) = maps.pop_front().filter(|_| read.len() < MOST_MAPS) {
        let address = knowledge.address(&url);
        if read.contains(&url) || !knowledge.allows("GET", &address, true) {
            continue;
        }
        let step = link_step(&address, GestureKind::Typed, "", None);
        let trace = runner.run(&Scenario::of(vec![step]), Mode::default()).await;
        let answers = trace.steps.iter().filter_map(|ran| ran.response());
        for text in answers.filter(|answer| answer.is_success()).map(|answer| answer.text()) {
            let listed = listed_addresses(&text, &url);
            if text.contains("<urlset") {
                pages.extend(listed);
            } else {
                maps.extend(listed.into_iter().map(|link| link.url));
            }
        }
        read.push(url);
    }
    pages.retain(|link| knowledge.allows("GET", &knowledge.address(&link.url), false));
    pages
}
