//! `list operations` and `list checks`.

use shakedown_fuzz::selected;
use shakedown_model::target::App;
use shakedown_model::{Target, Warning};
use shakedown_oracle::Check;
use shakedown_runner::Options;

use crate::cli::{List, Shared};
use crate::error::{Error, Exit};
use crate::{connect, output, setup};

pub async fn run(shared: &Shared, list: List) -> Result<Exit, Error> {
    match list {
        List::Operations { openapi } => operations(shared, openapi).await?,
        List::Checks => {
            for about in Check::ALL.map(Check::about) {
                output::say(format_args!(
                    "{:<24} {:<7} CWE-{:<5} {}",
                    about.name, about.severity, about.cwe, about.title
                ));
            }
        }
    }
    Ok(Exit::Clean)
}

async fn operations(shared: &Shared, openapi: Option<String>) -> Result<(), Error> {
    let config = setup::configure_without_secrets(shared)?;
    let named = openapi.is_some();
    let location = openapi.or(config.openapi);
    let (api, warnings) = match connect::check_file(location.as_deref()).await? {
        Some(loaded) => (loaded.api, loaded.warnings),
        None => {
            // A document that is named on the command line has nothing to do with the configured app.
            let target = if named {
                Target {
                    url: None,
                    app: App::default(),
                    upstreams: vec![],
                    ..config.target.clone()
                }
            } else {
                config.target.clone()
            };
            let runner = connect::start(&target, location.as_deref(), Options::default()).await?;
            let document = connect::document(&runner, location.as_deref(), None).await;
            runner.shutdown().await;
            document.map(|document| (document.api, document.warnings))?
        }
    };
    for Warning { message, mut place } in warnings {
        place.iter_mut().for_each(|place| place.file = connect::shown(&place.file));
        output::warn(Warning { message, place });
    }
    selected(&api, &config.target.filter)
        .for_each(|operation| output::say(shakedown_model::text::inert(&operation.name())));
    Ok(())
}
