//! Finds the app and its document, and gets both ready for an engine.

use futures_util::future::try_join_all;
use shakedown_init::{
    find_base_path, find_document, find_login, is_url, lacks_login, load_document, origin_of,
    probes,
};
use shakedown_model::text::inert;
use shakedown_model::{Api, Events, Target, Warning};
use shakedown_openapi::Loaded;
use shakedown_runner::{Options, Runner, RunnerError};

use crate::error::Error;
use crate::output;

pub struct Document {
    pub location: String,
    pub api: Api,
    pub warnings: Vec<Warning>,
}

/// Starts the runner, and the app if there is a command. Without a URL, the target is the origin that serves the document.
/// Users without a login get the one that is found in the app.
pub async fn start(
    target: &Target,
    openapi: Option<&str>,
    options: Options,
) -> Result<Runner, Error> {
    let mut target = target.clone();
    let document_url = openapi.filter(|location| is_url(location));
    target.url = target.url.or(document_url.map(|url| origin_of(url).to_owned()));
    if target.url.is_none() && target.app.command.is_empty() {
        return Err(no_target(openapi).await);
    }
    if lacks_login(&target.access).is_some() {
        let finding = Box::pin(find_login(&target, openapi));
        let found = options.stop.unless_stopped(finding).await.ok_or(RunnerError::Stopped)??;
        output::note(format_args!("Login: {}.", inert(&found.reason)));
        target.access.login = Some(found.login);
    }
    Ok(Runner::start(target, options).await?)
}

/// The document's own server is never used unasked, but it is worth naming.
async fn no_target(openapi: Option<&str>) -> Error {
    let Some(location) = openapi else { return Error::NoDocument };
    match load_document(None, location).await {
        Ok(Loaded { api, .. }) => {
            let server =
                api.servers.into_iter().find(|server| is_url(server) && !server.contains('@'));
            Error::NoTarget {
                hint: server
                    .map(|url| {
                        format!(" (the document names {url}, which is not used unless you name it)")
                    })
                    .unwrap_or_default(),
            }
        }
        Err(error) => error.into(),
    }
}

/// Fails on a broken file before an app is started or a port is tried.
pub async fn check_file(openapi: Option<&str>) -> Result<Option<Loaded>, Error> {
    match openapi.filter(|location| !is_url(location)) {
        Some(file) => Ok(Some(load_document(None, file).await?)),
        None => Ok(None),
    }
}

/// The named document, or else the one that the app serves. `local` is what [`check_file`] read.
pub async fn document(
    runner: &Runner,
    openapi: Option<&str>,
    local: Option<Loaded>,
) -> Result<Document, Error> {
    let (location, Loaded { api, warnings }) =
        match (openapi.map(|location| runner.fill_port(location)), local) {
            // A warning may be about a reference to a URL, which can be fetched now.
            (Some(file), Some(loaded))
                if !loaded.warnings.iter().any(|warning| warning.message.contains("://")) =>
            {
                (file, loaded)
            }
            (Some(location), _) => {
                if is_url(&location) {
                    runner.allow_origin(&location)?;
                }
                let is_site =
                    is_url(&location) && location.trim_end_matches('/') == origin_of(&location);
                match load_document(Some(runner), &location).await {
                    Err(error) if is_site => find_document(runner).await.ok_or(error)?,
                    loaded => (location, loaded?),
                }
            }
            (None, _) => {
                find_document(runner).await.ok_or_else(|| Error::DocumentNotFound(runner.url()))?
            }
        };
    Ok(Document { location, api, warnings })
}

/// The document before any run: a file as it is, else from an app that is started for just that.
pub async fn document_alone(
    target: &Target,
    openapi: Option<&str>,
) -> Result<(Api, Vec<Warning>), Error> {
    if let Some(loaded) = check_file(openapi).await? {
        return Ok((loaded.api, loaded.warnings));
    }
    let runner = start(target, openapi, Options::default()).await?;
    let document = document(&runner, openapi, None).await;
    runner.shutdown().await;
    document.map(|document| (document.api, document.warnings))
}

/// Settles the base path, resets the app and logs the users in.
pub async fn prepare(runner: &Runner, target: &Target, document: &Document) -> Result<(), Error> {
    let Document { location, api, .. } = document;
    let has_path = origin_of(&runner.url()) != runner.url();
    if !has_path {
        // Only a document that the app serves can tell where the app is mounted.
        let base_path = if is_url(location) {
            find_base_path(runner, location, api).await
        } else {
            api.base_path.clone()
        };
        runner.default_base_path(&base_path);
    }
    let mut probes = probes(api);
    probes.retain(|probe| target.filter.allows(&probe.method, &probe.path));
    Ok(runner.prepare(&probes).await?)
}

/// Starts the further instances that a white-box search is to use.
pub async fn copies(
    runner: &Runner,
    target: &Target,
    events: &Events,
) -> Result<Vec<Runner>, Error> {
    if runner.agent().is_none() {
        if target.agent.copies > 0 {
            events.warn("only a white-box search uses --instances; a black-box one has --workers");
        }
        return Ok(Vec::new());
    }
    Ok(try_join_all((0..target.agent.copies).map(|_| runner.copy())).await?)
}

/// A document's location without what may be a key: a URL's user and query.
pub fn shown(location: &str) -> String {
    if !is_url(location) {
        return location.to_owned();
    }
    let url = location.split(['?', '#']).next().unwrap_or_default();
    match (url.split_once("://"), origin_of(url).rsplit_once('@')) {
        (Some((scheme, _)), Some((before, _))) => {
            format!("{scheme}://{}", &url[before.len() + 1..])
        }
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_shown_without_its_secrets() {
        assert_eq!(shown("http://al:pw@localhost:1/a@b.json?key=k"), "http://localhost:1/a@b.json");
        assert_eq!(shown("what?.yaml"), "what?.yaml");
    }
}
