//! What the search can know of the upstreams' answers beforehand.

use shakedown_config::Config;
use shakedown_fuzz::Known;
use shakedown_init::{is_url, load_document};
use shakedown_model::{Scenario, Stub};
use shakedown_report::read_scenario;
use shakedown_runner::Runner;

use crate::error::Error;
use crate::{inputs, setup};

/// The configured documents, and the stubs of the `given` scenarios and of the recorded ones under `--out`.
pub async fn known(runner: &Runner, config: &Config, given: &[Scenario]) -> Result<Known, Error> {
    let mut known = Known::default();
    if !runner.has_mocks() {
        return Ok(known);
    }
    for origins in &config.target.origins {
        let Some(location) = &origins.openapi else { continue };
        if is_url(location) {
            runner.allow_origin(location)?;
        }
        known
            .documents
            .push((origins.upstream.clone(), load_document(Some(runner), location).await?.api));
    }
    // Only a recording names its service. What a search has left is no sample of a real answer.
    let files = inputs::contents(&setup::out(config).join("scenarios"));
    let stored = Vec::from_iter(
        files.iter().flat_map(|file| read_scenario(file)).filter(|own| own.service.is_some()),
    );
    for stub in given.iter().chain(&stored).flat_map(|own| &own.steps).flat_map(|step| &step.stubs)
    {
        let named = config.target.upstreams.iter().find(|own| own.is(&stub.upstream));
        known.recorded.push(Stub {
            upstream: named.map_or(&stub.upstream, |own| &own.name).clone(),
            ..stub.clone()
        });
    }
    Ok(known)
}
