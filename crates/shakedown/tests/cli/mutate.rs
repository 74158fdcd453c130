//! `mutate` on the practice loan services: recorded together, and then each tested alone behind mocks.

use std::collections::BTreeSet;
use std::net::TcpListener;

use practice_loans::{FLAWS, Flaws, Service};
use tokio::runtime::Runtime;

use crate::serving::Serving;
use crate::support::{Project, Ran};

const REQUESTS: u64 = 30_000;

/// The check under which each operator reports its planted flaw.
const CHECKS: [(&str, &str); 17] = [
    ("verb-change", "access-rule-bypass"),
    ("path-manipulation", "path-traversal"),
    ("session-management", "stale-session"),
    ("token-removal", "missing-authentication"),
    ("token-creation-removal", "workflow-bypass"),
    ("token-alteration", "forged-token"),
    ("identity-swap", "object-authorization"),
    ("cookie-manipulation", "trusted-cookie"),
    ("body-manipulation", "mass-assignment"),
    ("oversized-value", "server-error"),
    ("script-injection", "script-injection"),
    ("sql-injection", "sql-injection"),
    ("request-forgery", "request-forgery"),
    ("event-duplication", "reused-one-time-value"),
    ("dependency-failure", "fail-open"),
    ("login-repetition", "unlimited-logins"),
    ("flooding", "overload"),
];

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

fn runtime() -> Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

fn serve(
    on: &Runtime,
    service: Service,
    listener: TcpListener,
    upstreams: Vec<(Service, String)>,
    flaws: Flaws,
) {
    listener.set_nonblocking(true).unwrap();
    on.spawn(async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        practice_loans::serve(service, listener, &upstreams, flaws).await
    });
}

/// Records honest use of all three services, which are gone afterwards. Gives the recorded URL of one.
fn record(project: &Project, tested: Service) -> String {
    let sockets = Service::ALL.map(|service| (service, listen()));
    let url = |service| sockets.iter().find(|(own, _)| *own == service).unwrap().1.1.clone();
    let named = [Service::Accounts, Service::Credit]
        .map(|own| format!("--service={}={}", own.name(), url(own)));
    let mut recording =
        Serving::start(project, &["record", "--url", &url(Service::Loans), &named[0], &named[1]]);
    let proxies = Service::Loans
        .upstreams()
        .iter()
        .map(|(own, variable)| (*own, recording.word_after(&format!("{variable}="))));
    let (proxies, recorded, services) = (Vec::from_iter(proxies), url(tested), runtime());
    for (service, (listener, _)) in sockets {
        serve(&services, service, listener, proxies.clone(), Flaws::none());
    }
    services.block_on(practice_loans::honest_use(&recording.word_after("BASE_URL="))).unwrap();
    recording.interrupt().exits(0);
    recorded
}

/// Serves one service alone, and points the project's configuration at it and its mocks.
fn serve_alone(project: &Project, service: Service, flaws: Flaws) -> Runtime {
    let (listener, url) = listen();
    let mut config = format!("url = \"{url}\"\n{}", practice_loans::config(service));
    let free = service.upstreams().iter().map(|upstream| (upstream, listen()));
    let mocks = Vec::from_iter(free).into_iter().map(|((upstream, variable), (socket, url))| {
        let port = socket.local_addr().unwrap().port();
        config = config.replace(&format!("env = \"{variable}\""), &format!("port = {port}"));
        (*upstream, url)
    });
    let alone = runtime();
    serve(&alone, service, listener, mocks.collect(), flaws);
    project.write("shakedown.toml", config);
    alone
}

fn mutate(project: &Project, recorded: &str) -> Ran {
    let arguments = ["mutate", "--service", recorded, "--enable", "login-repetition,flooding"];
    project.seeded(&arguments, 1, REQUESTS)
}

fn finds_its_flaws_and_nothing_on_the_twin(service: Service) {
    let project = Project::new();
    project.write("shakedown.toml", practice_loans::config(service));
    let recorded = record(&project, service);

    let flawed = serve_alone(&project, service, Flaws::all());
    let ran = mutate(&project, &recorded).exits(1);
    let planted = FLAWS.iter().filter(|flaw| flaw.service == service);
    let check = |operator| CHECKS.iter().find(|(own, _)| *own == operator).unwrap().1;
    let expected =
        planted.clone().map(|flaw| format!("{} {}", check(flaw.operator), flaw.operation));
    assert_eq!(
        BTreeSet::from_iter(project.findings()),
        expected.collect(),
        "\n{}\n{}",
        ran.out,
        ran.err
    );
    let report = project.report();
    for flaw in planted {
        let tally = report["operators"]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["operator"] == flaw.operator);
        assert!(tally.unwrap()["fail"].as_u64() > Some(0), "{}\n{}", flaw.operator, ran.out);
    }
    let findings = project.findings().len();
    let replayed = project.run(&["replay"]).exits(1);
    // Whether the named request of a burst fails again depends on timing.
    let steady = |line: &&str| !line.contains("burst");
    let shown = replayed.out.lines().filter(steady).filter(|line| line.starts_with("still shows"));
    let expected = project.findings().iter().filter(|own| !own.starts_with("overload")).count();
    assert_eq!(shown.count(), expected, "{}", replayed.out);
    drop(flawed);

    let _twin = serve_alone(&project, service, Flaws::none());
    let replayed = project.run(&["replay"]).exits(0);
    assert!(replayed.out.contains(&format!("0 failing, {findings} passing")), "{}", replayed.out);
    let ran = mutate(&project, &recorded).exits(0);
    assert_eq!(project.findings(), [""; 0], "{}", ran.out);
    assert!(!format!("{}{}", ran.out, ran.err).contains("mutants left"), "{}", ran.err);
}

#[test]
fn the_front_service() {
    finds_its_flaws_and_nothing_on_the_twin(Service::Loans);
}

#[test]
fn the_service_in_the_middle() {
    finds_its_flaws_and_nothing_on_the_twin(Service::Credit);
}

#[test]
fn the_service_that_calls_nothing() {
    finds_its_flaws_and_nothing_on_the_twin(Service::Accounts);
}

#[test]
fn every_listed_operator_has_a_planted_flaw() {
    let listed = Project::new().run(&["list", "operators"]).exits(0).out;
    let listed: Vec<&str> = listed.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(listed, Vec::from_iter(FLAWS.iter().map(|flaw| flaw.operator)));
}

#[test]
fn with_nothing_to_mutate_it_says_what_makes_something() {
    let ran = Project::new().run(&["mutate", "--url", &listen().1]).exits(2);
    assert!(
        ran.err.contains("there is nothing to mutate in shakedown-out; name a recording"),
        "{}",
        ran.err
    );
}
