//! `list operations`, `list checks`, `list operators` and `list relations`.

use shakedown_fuzz::selected;
use shakedown_model::target::App;
use shakedown_model::text::inert;
use shakedown_model::{Target, Warning};
use shakedown_oracle::Check;
use shakedown_relate::{Catalogue, Entry};

use crate::cli::{List, Shared};
use crate::error::{Error, Exit};
use crate::{connect, output, setup};

pub async fn run(shared: &Shared, list: List) -> Result<Exit, Error> {
    match list {
        List::Operations { openapi } => operations(shared, openapi).await?,
        List::Operators => {
            for operator in shakedown_mutate::OPERATORS {
                let opt_in = if operator.is_opt_in() { " (opt-in)" } else { "" };
                output::say(format_args!("{:<24} {}{opt_in}", operator.name, operator.change));
            }
        }
        List::Relations => catalogue(shared)?.entries().iter().for_each(describe),
        List::Checks => {
            for about in setup::defaults(&catalogue(shared)?).known().into_iter().map(Check::about)
            {
                output::say(format_args!(
                    "{:<28} {:<8} CWE-{:<5} {}",
                    about.name, about.severity, about.cwe, about.title
                ));
            }
        }
    }
    Ok(Exit::Clean)
}

fn catalogue(shared: &Shared) -> Result<Catalogue, Error> {
    setup::catalogue(&setup::configure_without_secrets(shared)?)
}

fn describe(entry: &Entry) {
    let opt_in = if entry.is_opt_in() { " (opt-in)" } else { "" };
    output::say(format_args!("{:<32} {}{opt_in}", entry.name(), inert(&entry.summary())));
    let cwes = Vec::from_iter(entry.cwes().iter().map(|id| format!("CWE-{id}")));
    let rows = [
        ("check", entry.check.name().to_owned()),
        ("cwe", cwes.join(", ")),
        ("needs", entry.relation.texts("needs").join(", ")),
        ("covers", entry.relation.texts("covers").join(", ")),
    ];
    for (label, text) in rows.iter().filter(|(_, text)| !text.is_empty()) {
        output::say(format_args!("  {label:<7} {}", inert(text)));
    }
}

async fn operations(shared: &Shared, openapi: Option<String>) -> Result<(), Error> {
    let config = setup::configure_without_secrets(shared)?;
    let named = openapi.is_some();
    let location = openapi.or(config.openapi);
    // A document that is named on the command line has nothing to do with the configured app.
    let target = if named {
        Target { url: None, app: App::default(), upstreams: vec![], ..config.target.clone() }
    } else {
        config.target.clone()
    };
    let (api, warnings) = connect::document_alone(&target, location.as_deref()).await?;
    for Warning { message, mut place } in warnings {
        place.iter_mut().for_each(|place| place.file = connect::shown(&place.file));
        output::warn(Warning { message, place });
    }
    selected(&api, &config.target.filter)
        .for_each(|operation| output::say(inert(&operation.name())));
    Ok(())
}
