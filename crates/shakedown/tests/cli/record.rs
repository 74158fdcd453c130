use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};

use crate::serving::{Serving, curl};
use crate::stub::{Reply, Stub};
use crate::support::{Project, Ran};

const PASSWORD: &str = "alice-Secret-77";
const TOKEN: &str = "7c1d9e4b2a6f8053c7d1";

/// An app with a login, whose `/price` asks the service at `rates`.
fn shop(rates: Arc<OnceLock<String>>) -> Stub {
    Stub::start(move |seen| match seen.path() {
        "/login" if seen.json()["password"] == PASSWORD => {
            Reply::json(200, json!({"token": TOKEN}))
        }
        "/logo.png" => Reply::raw(200, "image/png", "x"),
        _ if seen.header("authorization") != Some(&format!("Bearer {TOKEN}")) => Reply::empty(401),
        "/price" => {
            let rate = curl(&["-A", "shop", &format!("{}/rate", rates.get().unwrap())]);
            Reply::raw(if rate.contains("1.5") { 200 } else { 502 }, "application/json", rate)
        }
        _ => Reply::json(200, json!([])),
    })
}

fn log_in(url: &str) {
    let body = json!({"username": "alice", "password": PASSWORD}).to_string();
    let json = "Content-Type: application/json";
    assert!(curl(&["-H", json, "-d", &body, &format!("{url}/login")]).contains(TOKEN));
}

fn get(url: &str, path: &str) -> String {
    curl(&["-H", &format!("Authorization: Bearer {TOKEN}"), &format!("{url}{path}")])
}

fn scenarios(project: &Project) -> Vec<Value> {
    let files = project.files("shakedown-out/scenarios");
    files.iter().map(|(_, text)| serde_json::from_str(text).unwrap()).collect()
}

fn await_exchanges(project: &Project, count: u64) {
    let is_saved = || {
        project.path("shakedown-out/services.json").exists()
            && project.report()["imported"]["exchanges"] == count
    };
    let mut tries = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(tries.any(|_| is_saved()), "{count} exchanges were never saved");
}

fn replay(project: &Project) -> Ran {
    let mut command = project.command(&["replay", "shakedown-out/scenarios"]);
    Ran::of(command.env("ALICE_PASSWORD", PASSWORD))
}

#[test]
fn a_recorded_service_replays_behind_the_mock_of_its_upstream() {
    let (project, rates_url) = (Project::new(), Arc::new(OnceLock::new()));
    let (app, rates) =
        (shop(rates_url.clone()), Stub::start(|_| Reply::json(200, json!({"rate": 1.5}))));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let upstream = format!("[[upstreams]]\nname = 'rates'\nenv = 'FX'\nport = {port}");
    project.write("shakedown.toml", format!("url = '{}'\n{upstream}", app.url));
    let service = format!("rates={}@{port}", rates.url);
    let mut record = Serving::start(&project, &["record", "--service", &service]);
    rates_url.set(record.word_after("FX=")).unwrap();
    let url = record.word_after("BASE_URL=");
    log_in(&url);
    get(&url, "/logo.png");
    await_exchanges(&project, 1);
    assert!(get(&url, "/price").contains("1.5"));

    let ran = record.interrupt().exits(0);
    assert!(ran.out.contains("/price -> 200"), "{ran:?}");
    assert_eq!(project.report()["imported"], json!({"exchanges": 3, "skipped": 1}));
    assert_eq!(project.report()["status"], "complete");
    let written = format!("{ran:?} {:?}", project.files("shakedown-out"));
    assert!(!written.contains(PASSWORD) && !written.contains(TOKEN));
    // One for each service: the draft with the login alone is gone.
    assert_eq!(scenarios(&project).len(), 2);

    let replayed = replay(&project).exits(0);
    assert!(replayed.err.contains(&format!("FX=http://127.0.0.1:{port}")), "{replayed:?}");
    assert_eq!(
        (app.seen().iter().filter(|seen| seen.path() == "/price").count(), rates.seen().len()),
        (2, 1)
    );
}

#[test]
fn a_killed_recording_still_replays() {
    let (project, app) = (Project::new(), shop(Arc::default()));
    let record = Serving::start(&project, &["record", "--url", &app.url]);
    let url = record.word_after("BASE_URL=");
    log_in(&url);
    get(&url, "/orders");
    await_exchanges(&project, 2);
    drop(record);
    assert_eq!(project.report()["status"], "running");
    replay(&project).exits(0);
    assert_eq!(app.seen().iter().filter(|seen| seen.path() == "/orders").count(), 2);
}

#[test]
fn a_suite_runs_through_both_proxies_and_ends_the_recording() {
    let answer = || Stub::start(|_| Reply::json(200, json!({})));
    let (project, app, other) = (Project::new(), answer(), answer());
    let suite = format!("curl -s $BASE_URL/a {}/b; exit 4", other.url);
    let url = format!("{}/v1", app.url);
    let ran = project.run(&["record", "--url", &url, "--proxy", "--", "sh", "-c", &suite]).exits(0);
    assert!(ran.err.contains("`sh` failed"), "{ran:?}");
    assert_eq!((app.seen()[0].path(), other.seen()[0].path()), ("/v1/a", "/b"));
    assert_eq!(project.report()["imported"], json!({"exchanges": 2, "skipped": 0}));
}

#[test]
fn https_is_read_through_the_authority_under_out() {
    let (project, server) = (Project::new(), Project::new());
    let reply = json!({"status": 200, "body": {"media_type": "text/plain", "text": "secure"}});
    let stub = json!({"upstream": "api", "method": "GET", "path": "/a", "reply": reply});
    let step = json!({"request": {"method": "GET", "path": "/"}, "stubs": [stub]});
    server.write("case.json", json!({"format": 1, "steps": [step]}).to_string());
    server.write("shakedown.toml", "[[upstreams]]\nname = 'api'\nenv = 'API'\ntls = true");
    let mock = Serving::start(&server, &["mock", "case.json"]);
    project
        .write("shakedown.toml", format!("tls.ca = {:?}", server.path("shakedown-out/ca/ca.pem")));

    let mut record = Serving::start(&project, &["record", "--proxy"]);
    let (proxy, ca) = (record.word_after("proxy is at "), record.word_after("trust "));
    let url = format!("{}/a", mock.word_after("API="));
    assert_eq!(curl(&["--proxy", &proxy, "--cacert", &ca, &url]), "secure");
    record.interrupt().exits(0);
    assert_eq!(scenarios(&project)[0]["steps"][0]["operation"], "GET /a");
}

/// An address of the test's own server that does not count as loopback.
fn as_remote(server: &Stub) -> String {
    server.url.replace("127.0.0.1", "0.0.0.0")
}

#[test]
fn a_host_that_is_not_allowed_is_turned_away() {
    let (project, server) = (Project::new(), Stub::start(|_| Reply::empty(200)));
    let mut record = Serving::start(&project, &["record", "--proxy"]);
    let proxy = record.word_after("proxy is at ");
    assert!(curl(&["--proxy", &proxy, &as_remote(&server)]).contains("--allow-host 0.0.0.0"));
    assert!(record.interrupt().exits(0).err.contains("was refused 1 request"));
    assert_eq!(server.connections(), 0);
    assert!(!project.path("shakedown-out/report.json").exists());
}

#[test]
fn what_cannot_be_recorded_is_explained() {
    let (project, app) = (Project::new(), Stub::start(|_| Reply::empty(200)));
    let remote = as_remote(&app);
    let taken = app.url.rsplit(':').next().unwrap();
    for (arguments, message) in [
        (vec![], "give --url"),
        (vec!["--url", &remote], "--allow-host 0.0.0.0"),
        (vec!["--service", &format!("a={remote}")], "--allow-host 0.0.0.0"),
        (vec!["--service", &app.url], "write a name, a URL"),
        (vec!["--url", &app.url, "--listen", taken], "in use"),
        (vec!["--url", &app.url, "--", "./no-such-suite"], "cannot run `./no-such-suite`"),
    ] {
        let ran = project.run(&[&["record"], &arguments[..]].concat()).exits(2);
        assert!(ran.err.contains(message), "{ran:?}");
    }
    let ran = project.run(&["record", "--url", &app.url, "--budget", "100ms"]).exits(0);
    assert!(ran.err.contains("nothing was written"), "{ran:?}");
}

#[test]
fn the_configured_app_is_started_and_stopped() {
    let project = Project::new();
    let command = json!([crate::support::BINARY, "demo", "--app", "market", "--serve", "{port}"]);
    project.write("shakedown.toml", format!("app.command = {command}"));
    let ran =
        project.run(&["record", "--", "sh", "-c", "curl -s --noproxy '*' $BASE_URL/none"]).exits(0);
    assert!(ran.out.contains("/none -> 404"), "{ran:?}");
    let address = scenarios(&project)[0]["service"].as_str().unwrap().to_owned();
    Ran::of(Command::new("curl").args(["-s", "--noproxy", "*", &address])).exits(7);
}
