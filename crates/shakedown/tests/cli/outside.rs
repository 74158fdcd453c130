//! The courier under the agent, and the teller without one: their upstreams are mocked, and the answers searched.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::jvm::{Elsewhere, TESTBED, java};
use crate::support::{Project, Ran};

fn table(text: &'static str) -> Vec<Vec<&'static str>> {
    text.lines().skip(1).map(|row| row.split(',').collect()).collect()
}

/// A real service on loopback, which serves the courier's payloads. Gives its port, and each connection's request line.
fn live() -> (u16, Arc<Mutex<Vec<String>>>) {
    let (listener, log) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (port, seen) = (listener.local_addr().unwrap().port(), log.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let line = Vec::from_iter(lines.take_while(|line| !line.is_empty()))
                .into_iter()
                .next()
                .unwrap_or_default();
            let file =
                format!("{TESTBED}/courier/live{}", line.split(' ').nth(1).unwrap_or_default());
            let body = std::fs::read_to_string(file).unwrap_or_default();
            seen.lock().unwrap().push(line);
            let head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close";
            let _ = write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    (port, log)
}

#[test]
#[ignore = "needs Java and the courier"]
fn each_case_is_covered_and_the_real_service_is_called_only_to_harvest() {
    let (project, (port, log)) = (Project::new(), live());
    let settings =
        [format!("--courier.local-port={port}"), format!("--courier.live=http://localhost:{port}")];
    let app = Elsewhere::start(&project, java("courier", &[], &[&settings[0], &settings[1]]), &[]);
    let cases = table(include_str!("../../../../testbed/courier/cases.csv"));
    let operations = |is_harvest: bool| {
        BTreeSet::from_iter(
            cases
                .iter()
                .filter(|row| (row[2] == "harvest") == is_harvest)
                .map(|row| row[0].to_owned()),
        )
    };
    let opened = || {
        BTreeSet::from_iter(project.succeeded().into_iter().filter(|own| own.contains("/cases/")))
    };
    let named = format!("[[upstreams]]\nname = \"live\"\nhost = \"localhost:{port}\"\n");
    project.write("shakedown.toml", &named);

    let ran = Ran::of(&mut app.fuzz(&project, &["--disable", "hang"], 4000)).exits(1);
    assert_eq!(opened(), operations(false), "{ran:?}");
    assert_eq!(*log.lock().unwrap(), [""; 0]);
    let report = project.report();
    for class in report["coverage"]["classes"].as_array().unwrap() {
        let is_case = cases.iter().any(|row| row[2] != "harvest" && class["name"] == row[1]);
        assert!(!is_case || class["lines"]["covered"] == class["lines"]["total"], "{class}");
    }
    let services = report["services"].to_string();
    assert!(
        services.contains("/oauth/token")
            && services.contains("vans")
            && services.contains("203.0.113.7")
    );
    assert_eq!(project.findings().len(), 1, "{ran:?}");
    assert!(project.finding(0)["detail"].as_str().unwrap().contains(" = 0"), "{ran:?}");
    assert!(Ran::of(&mut app.command(&project, &["replay"])).exits(1).out.contains("still shows"));

    project.write("shakedown.toml", format!("{named}harvest = \"http://127.0.0.1:{port}\"\n"));
    Ran::of(&mut app.fuzz(
        &project,
        &["--disable", "hang", "--include", "GET /cases/harvest/*"],
        150,
    ))
    .exits(0);
    assert_eq!(opened(), operations(true));
    let lines = std::mem::take(&mut *log.lock().unwrap());
    assert_eq!((lines.len(), BTreeSet::from_iter(&lines).len()), (4, 4), "{lines:?}");

    project.write("shakedown.toml", "");
    Ran::of(&mut app.fuzz(&project, &["--without", "mocks", "--include", "GET /cases/local"], 30))
        .exits(0);
    assert!(opened().is_empty() && !log.lock().unwrap().is_empty());
}

fn teller(project: &Project, arguments: &[&str], app: &[&str]) -> Ran {
    let config = format!("{TESTBED}/teller/shakedown.toml");
    let own = ["--config", &config, "--out", "shakedown-out", "--timeout", "2s", "--"];
    let program = format!("{TESTBED}/teller/teller.py");
    project.seeded(
        &[arguments, &own, &["python3", &program, "--port", "{port}"], app].concat(),
        1,
        1200,
    )
}

#[test]
fn without_an_agent_each_flaw_is_found_with_its_cause_and_is_gone_in_the_twin() {
    let project = Project::new();
    let ran = teller(&project, &["fuzz"], &[]).exits(1);
    let flaws = table(include_str!("../../../../testbed/teller/flaws.csv"));
    let expected = BTreeSet::from_iter(flaws.iter().map(|row| format!("{} {}", row[1], row[0])));
    assert_eq!(project.findings(), Vec::from_iter(expected), "{ran:?}");
    let details = String::from_iter(
        (0..flaws.len()).map(|index| project.finding(index)["detail"].to_string()),
    );
    for said in [
        "rates answers GET /closing/{currency} with field /rate = 0",
        "no field /daily_limit",
        "field /city = null",
    ] {
        assert!(details.contains(said), "{details}");
    }
    assert!(teller(&project, &["replay"], &[]).exits(1).out.contains(" 0 passing, 0 not tested"));
    teller(&project, &["replay"], &["--repaired"]).exits(0);
    teller(&project, &["fuzz", "--fail-on", "info"], &["--repaired"]).exits(0);
}

#[test]
fn the_harvester_needs_an_allowed_host() {
    let project = Project::new();
    project.write(
        "shakedown.toml",
        "[[upstreams]]\nname = \"a\"\nenv = \"A\"\nharvest = \"https://real.invalid\"\n",
    );
    let ran = project.run(&["fuzz", "--", "sleep", "9"]).exits(2);
    assert!(ran.err.contains("--allow-host real.invalid"), "{ran:?}");
}
