//! `record`: proxies that record while a person or a test suite uses the app.

mod keeper;
mod routes;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use shakedown_config::Config;
use shakedown_init::{is_url, load_document};
use shakedown_mock::proxy::{Proxy, Settings};
use shakedown_mock::{Authority, proxy_variables, trust_file, trust_variables};
use shakedown_model::{Api, Target};
use shakedown_runner::{Options, Runner, Stop, check_host, client_config};

use self::keeper::Keeper;
use self::routes::{APP, Routes};
use crate::cli::{App, Record, Shared};
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::{connect, output, setup};

/// How long a test suite that got the same Ctrl-C may take to clean up.
const SUITE_GRACE: Duration = Duration::from_secs(2);
const MOST_REFUSALS_SHOWN: usize = 10;

type Variables = Vec<(String, String)>;

pub async fn run(shared: &Shared, record: &Record, started: Instant) -> Result<Exit, Error> {
    let mut config = setup::configure_without_secrets(shared)?;
    if shared.url.is_some() {
        config.target.app.command.clear();
    } else if !config.target.app.command.is_empty() {
        // The app needs the true values of its variables.
        config = setup::configure(shared, &App::default())?;
    }
    let routes = Routes::of(record, &mut config.target)?;
    let mut keeper = Keeper::new(&config, setup::replay_command(shared))?;
    let interrupt = Interrupt::watch(shared.budget.and_then(|time| started.checked_add(time)));
    let authority = match record.proxy {
        Some(_) => Authority::load_or_create(&setup::authority(&config))?,
        None => Authority::generate()?,
    };
    let allow_hosts = config.target.allow_hosts.clone();
    let settings = Settings {
        routes: routes.for_proxy(),
        forward: record.proxy,
        allows: Arc::new(move |origin| check_host(origin, &allow_hosts).is_ok()),
        tls: client_config(&config.target.tls)?,
    };
    let (sender, exchanges) = mpsc::channel();
    let closer = sender.clone();
    // Sending fails only if the keeper has panicked, which is reported below.
    let proxy = Proxy::start(settings, &authority, move |one| drop(sender.send(Some(one)))).await?;
    let bundle = record.proxy.map(|_| trust_file(&authority)).transpose()?;
    let trust = Vec::from_iter(bundle.iter().flat_map(|file| trust_variables(file.path())));
    let forward = |url: Option<String>| {
        url.map(|url| [proxy_variables(&url, ""), trust.clone()].concat()).unwrap_or_default()
    };

    let variables = [routes.service_variables(&proxy), forward(proxy.forward_url_for(APP))];
    let app = start_app(&config.target, variables.concat(), &interrupt.stop).await?;
    keeper.api = document(&config, app.as_ref(), &interrupt.stop).await?;
    routes.announce(&proxy);
    announce_forward(&proxy, &config);
    let keeping = std::thread::spawn(move || keeper.keep(&exchanges));
    let ended = match record.command.split_first() {
        Some((program, arguments)) => {
            let variables = [routes.variables(&proxy), forward(proxy.forward_url())].concat();
            run_suite(program, arguments, variables, &interrupt.stop).await
        }
        None => {
            output::say("Recording; press Ctrl-C to end.");
            interrupt.stop.stopped().await;
            Ok(())
        }
    };
    let refused = proxy.refused();
    proxy.finish().await;
    drop(closer.send(None));
    if let Some(app) = app {
        app.shutdown().await;
    }
    let keeper = keeping.join().map_err(|_| Error::Bug)?;
    ended?;
    for (origin, times) in refused.iter().take(MOST_REFUSALS_SHOWN) {
        let requests = output::count(*times as usize, "request");
        output::warn(format_args!(
            "{origin} was refused {requests}; if it is yours, add --allow-host"
        ));
    }
    match keeper.finish()? {
        Some(imported) => super::import::tell(&imported, shared, &config),
        None => output::warn("no request came through the proxies, so nothing was written"),
    }
    Ok(Exit::Clean)
}

/// Starts the configured app, if there is one. It calls its real upstreams.
async fn start_app(
    target: &Target,
    variables: Variables,
    stop: &Stop,
) -> Result<Option<Runner>, Error> {
    if target.app.command.is_empty() {
        return Ok(None);
    }
    let mut target = Target { upstreams: Vec::new(), ..target.clone() };
    target.app.env.extend(variables);
    Ok(Some(Runner::start(target, Options { stop: stop.clone(), ..Options::default() }).await?))
}

/// The configured document, whose templates name the operations. One that is not served is no reason not to record.
async fn document(
    config: &Config,
    app: Option<&Runner>,
    stop: &Stop,
) -> Result<Option<Api>, Error> {
    let location = config.openapi.as_deref();
    let Some(url) = location.filter(|location| is_url(location)) else {
        return Ok(connect::check_file(location).await?.map(|loaded| loaded.api));
    };
    let fetch = async {
        let runner = match app {
            Some(runner) => runner.clone(),
            None => {
                let target = Target { upstreams: Vec::new(), ..config.target.clone() };
                let options = Options { stop: stop.clone(), ..Options::default() };
                connect::start(&target, location, options).await?
            }
        };
        runner.allow_origin(url)?;
        Ok::<_, Error>(load_document(Some(&runner), &runner.fill_port(url)).await?.api)
    };
    let warn =
        |error: &Error| output::warn(format_args!("recording without the document: {error}"));
    Ok(fetch.await.inspect_err(warn).ok())
}

fn announce_forward(proxy: &Proxy, config: &Config) {
    let Some(url) = proxy.forward_url() else { return };
    let file = setup::authority(config).join("ca.pem");
    let file = setup::quoted(&std::path::absolute(&file).unwrap_or(file).to_string_lossy());
    output::say(format_args!(
        "The forward proxy is at {url}\n  \
         Set HTTP_PROXY and HTTPS_PROXY to it, and empty NO_PROXY.\n  \
         For HTTPS, trust {file}\n  \
         by SSL_CERT_FILE, REQUESTS_CA_BUNDLE or NODE_EXTRA_CA_CERTS, or in a browser profile made for testing."
    ));
}

async fn run_suite(
    program: &str,
    arguments: &[String],
    variables: Variables,
    stop: &Stop,
) -> Result<(), Error> {
    let failed = |cause| Error::Suite { program: program.to_owned(), cause };
    let mut command = tokio::process::Command::new(program);
    let mut suite =
        command.args(arguments).envs(variables).kill_on_drop(true).spawn().map_err(failed)?;
    match stop.unless_stopped(suite.wait()).await.transpose().map_err(failed)? {
        Some(status) if !status.success() => {
            output::warn(format_args!("`{program}` failed ({status}); what it sent is kept"));
        }
        Some(_) => {}
        None => drop(tokio::time::timeout(SUITE_GRACE, suite.wait()).await),
    }
    Ok(())
}
