//! The relations that need a clock, a log or TLS, against the practice portal on https.

use std::sync::LazyLock;

use practice_portal::{FLAWS, Flaws, Needs, PAGES, Role, USERS};
use serde_json::Value;
use shakedown_model::{Request, Scenario, Step};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::exported::{CURL, HURL, JUNIT, PYTEST, Runner};
use crate::support::{Project, Ran};

const CHECKS: [&str; 6] = [
    "stale-session",
    "password-ageing",
    "secret-in-log",
    "plain-http",
    "weak-cipher",
    "client-certificate",
];
/// A portal that does without a certificate cannot be blamed for taking an expired one, so it runs apart.
const APART: &str = "optional-certificate";

/// A portal, and a project that is configured for it.
pub struct Site {
    pub project: Project,
    url: String,
    plain_url: String,
    _runtime: Runtime,
}

fn planted() -> impl Iterator<Item = &'static practice_portal::Planted> {
    FLAWS.iter().filter(|flaw| matches!(flaw.needs, Needs::Clock | Needs::Logs | Needs::Https))
}

/// Writes one source input for each of these pages.
pub fn write_reads<'a>(project: &Project, user: &str, paths: impl IntoIterator<Item = &'a str>) {
    let read = |path| Step::send(Request::new("GET", path), Some(user));
    let scenario = Scenario::of(paths.into_iter().map(read).collect());
    project.write("reads.json", shakedown_report::scenario_file(&scenario).1);
}

/// The reason for which a check or a relation is listed as skipped.
pub fn skipped(project: &Project, name: &str) -> Option<String> {
    let report = project.report();
    let entry = report["skipped"].as_array()?.iter().find(|entry| entry["check"] == name)?;
    entry["reason"].as_str().map(str::to_owned)
}

impl Site {
    pub fn start(flaws: &[&str]) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let (project, runtime) =
            (Project::new(), builder.worker_threads(1).enable_all().build().unwrap());
        let listen = || runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (secure, plain) = (listen(), listen());
        let url = format!("https://{}", secure.local_addr().unwrap());
        let plain_url = format!("http://{}", plain.local_addr().unwrap());
        let (flaws, log) = (Flaws::only(flaws).unwrap(), project.path("app.log"));
        let serving =
            practice_portal::serve_tls(secure, plain, flaws, &project.path(""), Some(&log));
        runtime.spawn(serving.unwrap());

        let site = Self { project, url, plain_url, _runtime: runtime };
        let hooks = format!(
            "[app]\nlogs = [\"app.log\"]\nclock = {{ command = [\"sh\", \"-c\", {:?}] }}\n",
            site.clock()
        );
        let tls = format!(
            "[tls]\nca = \"ca.pem\"\nclient_certificate = \"client.pem\"\nexpired_certificate = \"expired.pem\"\n\
             plain_url = \"{}\"\n[relate.lists]\npassword_days = [\"180\"]\n",
            site.plain_url
        );
        let config = practice_portal::config(&site.url).replace("[app]\n", &hooks) + &tls;
        site.project.write("shakedown.toml", config);
        let pages = PAGES.iter().filter(|(_, role)| *role == Role::Member);
        let paths = pages.filter_map(|(page, _)| page.strip_prefix("GET "));
        let few = ["/documents", "/projects", "/gate"];
        let paths = paths.filter(|path| few.contains(path) || path.starts_with("/gate/"));
        write_reads(&site.project, USERS[0].0, paths);
        site
    }

    fn file(&self, name: &str) -> String {
        self.project.path(name).to_str().unwrap().to_owned()
    }

    fn clock(&self) -> String {
        let (ca, client) = (self.file("ca.pem"), self.file("client.pem"));
        let hook = format!("{}/_clock?seconds={{seconds}}", self.url);
        format!("curl -sf --noproxy '*' --cacert '{ca}' --cert '{client}' -X POST '{hook}'")
    }

    fn relate(&self, checks: &[&str]) -> Ran {
        let enable = checks.iter().flat_map(|check| ["--enable", check]);
        let arguments = ["relate", "reads.json", "--disable", "all"].into_iter().chain(enable);
        self.project.seeded(&Vec::from_iter(arguments), 1, 3000)
    }

    fn replay_on(&self, other: &Self) -> Ran {
        other.project.run(&["replay", "--out", &self.file("shakedown-out")])
    }

    /// How many tests of a suite pass and fail here.
    fn run(&self, runner: &Runner, suite: &Project) -> (usize, usize) {
        let (name, password, _) = USERS[0];
        let variables = [
            (format!("{}_PASSWORD", name.to_uppercase()), password.to_owned()),
            ("BASE_URL".into(), self.url.clone()),
            ("PLAIN_URL".into(), self.plain_url.clone()),
            ("CLOCK_COMMAND".into(), self.clock()),
            ("LOG_FILES".into(), self.file("app.log")),
            ("CA_CERTIFICATE".into(), self.file("ca.pem")),
            ("CLIENT_CERTIFICATE".into(), self.file("client.pem")),
            ("EXPIRED_CERTIFICATE".into(), self.file("expired.pem")),
        ];
        runner.run_with(suite, variables.into())
    }
}

fn together() -> Vec<&'static str> {
    planted().map(|flaw| flaw.name).filter(|name| *name != APART).collect()
}

/// The run that found all flaws but one.
static FOUND: LazyLock<Site> = LazyLock::new(|| {
    let site = Site::start(&together());
    site.relate(&CHECKS).exits(1);
    site
});

static FOUND_APART: LazyLock<Site> = LazyLock::new(|| {
    let site = Site::start(&[APART]);
    site.relate(&["client-certificate"]).exits(1);
    site
});

#[test]
fn each_flaw_is_found_once_and_replays_only_where_it_is_planted() {
    let twin = Site::start(&[]);
    for (site, names) in [(&*FOUND, together()), (&*FOUND_APART, vec![APART])] {
        let flaws = planted().filter(|flaw| names.contains(&flaw.name));
        let mut expected =
            Vec::from_iter(flaws.map(|own| format!("{} {}", own.check, own.operation)));
        expected.sort();
        assert_eq!(site.project.findings(), expected);
        let replayed = site.replay_on(&Site::start(&names)).exits(1);
        assert_eq!(replayed.out.matches("still shows").count(), names.len(), "{}", replayed.out);
        site.replay_on(&twin).exits(0);
        let secret = USERS[0].1;
        assert!(site.project.files("shakedown-out").iter().all(|(_, text)| !text.contains(secret)));
    }
}

#[test]
fn every_relation_runs_on_the_twin_and_finds_nothing() {
    let twin = Site::start(&[]);
    twin.relate(&CHECKS).exits(0);
    assert_eq!(twin.project.findings(), [""; 0]);
    let report = twin.project.report();
    let relations = report["relations"].as_array().unwrap();
    let passed = |own: &Value| own["pass"] == 1 && own["cases"] == 1;
    assert!(relations.len() == 9 && relations.iter().all(passed), "{relations:?}");
}

#[test]
fn a_relation_whose_need_is_unmet_is_listed_as_skipped() {
    let site = Site::start(&["pages-over-http", "login-over-http"]);
    site.project.write("shakedown.toml", practice_portal::config(&site.plain_url));
    site.relate(&CHECKS).exits(0);
    for (name, reason) in [
        ("password-ageing", "needs app.clock and relate.lists.password_days"),
        ("session_after_lifetime", "needs app.clock"),
        ("secret-in-log", "needs app.logs"),
        ("login_over_http", "needs an https URL and tls.plain_url"),
        ("weak-cipher", "needs an https URL"),
        ("absent_client_certificate", "needs an https URL and tls.client_certificate"),
    ] {
        assert_eq!(skipped(&site.project, name).as_deref(), Some(reason), "{name}");
    }
}

#[test]
fn an_age_that_is_no_number_is_explained() {
    let site = Site::start(&["ageless-password"]);
    let config = site.project.read("shakedown.toml").replace("\"180\"", "\"half a year\"");
    site.project.write("shakedown.toml", config);
    site.relate(&["password-ageing"]).exits(0);
    let reason = skipped(&site.project, "password-ageing").unwrap();
    assert!(reason.contains("relate.lists.password_days must hold one whole number"), "{reason}");
}

/// Gives the suite's README.
fn check_export(runner: &Runner, site: &Site, flaws: &[&str], tests: usize) -> String {
    let suite = runner.export(&site.project);
    assert_eq!(Site::start(flaws).run(runner, &suite), (0, tests));
    assert_eq!(Site::start(&[]).run(runner, &suite), (tests, 0));
    suite.read("README.md")
}

#[test]
#[ignore = "needs pytest and requests"]
fn pytest_fails_on_the_flaws_and_passes_on_the_twin() {
    check_export(&PYTEST, &FOUND, &together(), together().len());
    check_export(&PYTEST, &FOUND_APART, &[APART], 1);
}

#[test]
#[ignore = "needs Maven"]
fn exhaustive_junit_fails_on_the_flaws_and_passes_on_the_twin() {
    check_export(&JUNIT, &FOUND, &together(), together().len());
}

#[test]
#[ignore = "needs jq"]
fn exhaustive_curl_fails_on_the_flaws_and_passes_on_the_twin() {
    check_export(&CURL, &FOUND, &together(), together().len());
    check_export(&CURL, &FOUND_APART, &[APART], 1);
}

#[test]
#[ignore = "needs Hurl"]
fn hurl_tests_plain_http_and_says_why_it_leaves_out_the_rest() {
    let readme = check_export(&HURL, &FOUND, &together(), 2);
    assert_eq!(
        readme.matches("left out, because this format cannot").count(),
        together().len() - 2
    );
}
