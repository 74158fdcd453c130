//! What there is to scan: a document, a site, or both.

use std::path::Path;

use shakedown_config::{Config, parse_url};
use shakedown_init::{find_document_from, is_site, is_url, origin_of};
use shakedown_openapi::Loaded;
use shakedown_runner::Runner;

use crate::connect::{self, Document};
use crate::error::Error;

/// Where the command line and the configuration point.
pub struct Aim {
    /// A file or a URL. Without one, the app is asked for its document.
    document: Option<String>,
    /// The whole URL of a page of the app, which may also be its document or a viewer of that.
    page: Option<String>,
    local: Option<Loaded>,
}

pub struct Subject {
    pub document: Option<Document>,
    /// The path and query of the page to crawl from. None for an API that has no pages.
    pub start: Option<String>,
}

impl Aim {
    /// Puts the argument into the configuration, and fails on a broken file before an app is started.
    pub async fn take(config: &mut Config, argument: Option<&str>) -> Result<Self, Error> {
        let mut page = None;
        match argument {
            Some(document) if names_a_document(document) => config.openapi = Some(document.into()),
            Some(url) => {
                let url = parse_url(url).map_err(|cause| Error::Flag { flag: "TARGET", cause })?;
                let configured = config.target.url.as_deref().map(origin_of);
                if configured != Some(origin_of(&url)) {
                    config.target.url = Some(origin_of(&url).to_owned());
                }
                page = Some(url);
            }
            None => {}
        }
        let document = config.openapi.clone();
        if document.is_none() && config.target.url.is_none() && config.target.app.command.is_empty()
        {
            return Err(Error::NothingToScan);
        }
        let local = connect::check_file(document.as_deref()).await?;
        Ok(Self { document, page, local })
    }

    /// Where a login that is not configured is looked for.
    pub fn entrance(&self) -> Option<String> {
        self.document.clone().or(self.page.clone())
    }

    /// Finds the document and the first page, resets the app and logs the users in.
    pub async fn examine(self, runner: &Runner, config: &Config) -> Result<Subject, Error> {
        let own = runner.url();
        let page = self.page.map_or(own.clone(), |page| runner.fill_port(&page));
        let document =
            match &self.document {
                Some(named) => Some(connect::document(runner, Some(named), self.local).await?),
                None => find_document_from(runner, &page).await.map(|(location, loaded)| {
                    Document { location, api: loaded.api, warnings: loaded.warnings }
                }),
            };
        let Some(document) = document else {
            runner.default_base_path(folder_of(path_of(&page)));
            runner.prepare(&[]).await?;
            return Ok(Subject { document: None, start: Some(path_of(&page).to_owned()) });
        };
        if document.api.operations.is_empty() {
            return Err(Error::NoOperations(connect::shown(&document.location)));
        }
        connect::prepare(runner, &config.target, &document).await?;
        let root = format!("{}/", origin_of(&own));
        // An API under a base path may be one of several apps at its origin.
        let pages = [Some(&page), (own == origin_of(&own)).then_some(&root)];
        for page in pages.into_iter().flatten() {
            if is_site(runner, page).await {
                let start = Some(path_of(page).to_owned());
                return Ok(Subject { document: Some(document), start });
            }
        }
        Ok(Subject { document: Some(document), start: None })
    }
}

fn names_a_document(argument: &str) -> bool {
    let path = argument.split(['?', '#']).next().unwrap_or_default().to_lowercase();
    [".json", ".yaml", ".yml"].iter().any(|end| path.ends_with(end))
        || (!is_url(argument) && Path::new(argument).exists())
}

fn path_of(url: &str) -> &str {
    Some(&url[origin_of(url).len()..]).filter(|path| path.starts_with('/')).unwrap_or("/")
}

/// `/shop` of `/shop/`, `/shop` and `/shop/index.php?page=1`.
fn folder_of(path: &str) -> &str {
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.rsplit_once('/').filter(|(_, last)| last.contains('.')).map_or(path, |(folder, _)| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_a_document_or_a_page() {
        assert!(names_a_document("http://localhost/api.JSON?key=1"));
        assert!(
            names_a_document("missing.yaml") && !names_a_document("localhost:8080/v3/api-docs")
        );
        assert_eq!(folder_of(path_of("http://localhost/shop/index.php?a=b/c")), "/shop");
        assert_eq!(path_of("http://localhost"), "/");
    }
}
