//! `mock`: serves the stubs of a scenario or a finding, for an app that the user runs.

use std::path::Path;
use std::time::Instant;

use shakedown_mock::{Authority, Mocks, miscounts};
use shakedown_model::access::variable_name;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Fault, Role, Stub, Upstream, UpstreamCall};
use shakedown_report::{read_finding, read_scenario};
use shakedown_runner::Redactor;

use crate::cli::Shared;
use crate::error::{Error, Exit};
use crate::interrupt::Interrupt;
use crate::{output, setup};

pub async fn run(shared: &Shared, file: &Path, started: Instant) -> Result<Exit, Error> {
    let config = setup::configure_without_secrets(shared)?;
    let stubs = read(file)?;
    let interrupt = Interrupt::watch(shared.budget.and_then(|time| started.checked_add(time)));
    let upstreams = &config.target.upstreams;
    let authority = if upstreams.iter().any(|upstream| upstream.tls) {
        Authority::load_or_create(&setup::authority(&config))?
    } else {
        Authority::generate()?
    };
    let configured = Mocks::start(upstreams, &authority).await?;
    let (known, unknown): (Vec<_>, Vec<_>) =
        stubs.into_iter().partition(|stub| configured.resolve(&stub.upstream).is_some());
    let others = upstreams_of(&unknown);
    let improvised = Mocks::start(&others, &authority).await?;
    let groups = [(configured, upstreams, known), (improvised, &others, unknown)];

    for (mocks, upstreams, stubs) in &groups {
        mocks.arm(stubs).await;
        let watched = stubs.clone();
        mocks.watch(move |call| output::say(line(call, &watched)));
        for Upstream { name, .. } in *upstreams {
            let url = mocks.url(name).unwrap_or_default();
            output::say(format_args!("{} is mocked at {url}", inert(name)));
        }
    }
    let variables = groups.iter().flat_map(|(mocks, ..)| mocks.environment());
    for (index, (name, value)) in variables.enumerate() {
        let heading = if index == 0 { "Start the app with:\n" } else { "" };
        output::say(format_args!("{heading}  {name}={}", setup::quoted(&value)));
    }
    if !others.is_empty() {
        output::note("Where [[upstreams]] names no variable, the name shown is a guess.");
    }
    output::say("Serving; press Ctrl-C to end.");
    interrupt.stop.stopped().await;

    let wrong = groups.iter().flat_map(|(mocks, _, stubs)| miscounts(stubs, &mocks.calls()));
    let wrong = Vec::from_iter(wrong);
    if wrong.is_empty() {
        output::say("Every stub was called as often as expected.");
    }
    wrong.iter().for_each(|miscount| output::say(Redactor::default().text(&miscount.to_string())));
    Ok(Exit::Clean)
}

/// The stubs of all steps in their order; of a finding, those of the run that shows the flaw.
fn read(file: &Path) -> Result<Vec<Stub>, Error> {
    let scenario = match read_finding(file) {
        Ok(finding) => finding.run(Role::FollowUp).map(|run| run.scenario.clone()),
        Err(error) => Some(read_scenario(file).map_err(|_| error)?),
    };
    let steps = scenario.into_iter().flat_map(|scenario| scenario.steps);
    let mut stubs: Vec<Stub> = steps.flat_map(|step| step.stubs).collect();
    if stubs.is_empty() {
        return Err(Error::NoStubs(file.to_owned()));
    }
    // Nothing tells here when a step begins, and a closed port would silence the other steps' stubs.
    let answering = stubs.iter().filter(|stub| !stub.fault.is_some_and(Fault::is_down));
    let answering: Vec<String> = answering.map(|stub| stub.upstream.clone()).collect();
    for stub in &mut stubs {
        if stub.fault.is_some_and(Fault::is_down) && answering.contains(&stub.upstream) {
            stub.fault = Some(Fault::Reset);
        }
    }
    Ok(stubs)
}

/// One upstream for each that the stubs name, with a variable made from that name.
fn upstreams_of(stubs: &[Stub]) -> Vec<Upstream> {
    let mut upstreams: Vec<Upstream> = Vec::new();
    for Stub { upstream: name, .. } in stubs {
        if upstreams.iter().any(|known| known.name == *name) {
            continue;
        }
        let (host, port) = name.rsplit_once(':').unwrap_or((name, ""));
        let is_named = host.starts_with(char::is_alphabetic) && host != "localhost";
        let mut env = variable_name(&[host, "url"]);
        if !is_named || upstreams.iter().any(|known| known.env.as_ref() == Some(&env)) {
            env = variable_name(&[if is_named { host } else { "upstream" }, port, "url"]);
        }
        upstreams.push(Upstream { name: name.clone(), env: Some(env), ..Upstream::default() });
    }
    upstreams
}

fn line(call: &UpstreamCall, stubs: &[Stub]) -> String {
    let answer = match call.stub.and_then(|index| stubs.get(index)) {
        None => "no stub".to_owned(),
        Some(Stub { fault: None, reply, .. }) => reply.status.to_string(),
        Some(Stub { fault: Some(Fault::Slow { milliseconds }), reply, .. }) => {
            format!("{} after {milliseconds} ms", reply.status)
        }
        Some(Stub { fault: Some(Fault::Malformed), .. }) => "malformed".to_owned(),
        Some(_) => "reset".to_owned(),
    };
    let path = Redactor::default().text(&call.request.path);
    let line =
        format!("{} {} {} -> {answer}", call.upstream, call.request.method, clip(&path, 120));
    inert(&line).into_owned()
}
