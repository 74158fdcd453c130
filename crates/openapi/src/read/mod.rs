//! Reads the parts of a document that describe requests and answers.

mod content;
mod fields;
mod links;
mod operations;
mod parameters;
mod security;
mod servers;
mod template;
mod version;

use shakedown_model::Api;

use crate::error::Problem;
use crate::lower::Schemas;
use crate::source::{self, Shelf, Source};
use crate::{Fetch, Loaded};
pub(crate) use version::Version;

pub(crate) fn document(location: &str, fetch: &mut Fetch<'_>) -> Result<Loaded, Problem> {
    let main = source::fetch_document(location, fetch)?;
    let root = main.root();
    let version = version::of(&root)?;
    let shelf = Shelf::new();
    let mut fetch = |location: &str| fetch(location);
    let mut schemas = Schemas::new(Source::new(&main, &shelf, &mut fetch), version);

    let source = &mut schemas.source;
    let servers = servers::of_document(source, &root);
    let mut api = Api {
        title: root.get("info").and_then(|info| info.text_of("title")).unwrap_or_default(),
        base_path: servers.first().map(|url| servers::base_path(url)).unwrap_or_default(),
        servers,
        security_schemes: security::schemes(source, &root),
        inferred: root.str("x-generator") == Some("Shakedown"),
        ..Api::default()
    };
    api.operations = operations::read(&mut schemas, &api);
    api.definitions = schemas.definitions();
    for operation in &mut api.operations {
        fields::settle(&api.definitions, operation);
    }
    Ok(Loaded { api, warnings: schemas.source.warnings })
}
