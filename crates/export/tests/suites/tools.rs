//! Whole suites under pytest, Maven, Hurl and bash.

use std::fs;
use std::path::Path;

use shakedown_export::{Format, Suite, export};

use crate::app::{self, App};
use crate::cases::{self, Cases, End};
use crate::{URL, assert_arrived, assert_fresh_signup, find, shell};

struct Written {
    format: Format,
    directory: tempfile::TempDir,
    run: String,
    cases: Cases,
}

impl Written {
    fn new(format: Format, cases: Cases) -> Self {
        let (findings, scenarios) = (&cases.findings, &cases.scenarios);
        let exported = export(
            format,
            &Suite {
                title: app::HOSTILE,
                url: URL,
                access: &cases::access(),
                upstreams: &cases.upstreams,
                reset: None,
                findings,
                scenarios,
            },
        );
        assert_eq!(exported.tests, cases.ends.len(), "{:#?}", exported.notes);
        let directory = tempfile::tempdir().unwrap();
        for file in exported.files {
            let path = directory.path().join(file.path);
            let text = String::from_utf8(file.content).unwrap();
            assert!(
                !text.contains(|c| c != '\n' && shakedown_model::text::is_unprintable(c)),
                "{path:?}"
            );
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let options = match format {
            Format::Pytest => " -rA",
            Format::Junit => " -B -Dmaven.compiler.failOnWarning=true",
            _ => "",
        };
        Self { format, directory, run: exported.run + options, cases }
    }

    /// Checks how each test ends, and returns the output.
    fn run(
        &self,
        url: &str,
        variables: &[(&str, &str)],
        expected: impl Fn([End; 2]) -> End,
    ) -> String {
        let directory = self.directory.path();
        let mut command = shell(&self.run, directory);
        command.envs([("BASE_URL", url), ("RESET_COMMAND", "touch was-reset"), ("COLUMNS", "400")]);
        let log = crate::relations::log_of(url);
        fs::write(&log, "").unwrap();
        command.env("LOG_FILES", log).env("PLAIN_URL", url.trim_end_matches("/v1"));
        command.env("CLOCK_COMMAND", "echo {seconds} >> clock");
        command.envs(
            ["command", "lines", "printer"]
                .map(|user| (format!("{}_TOKEN", user.to_uppercase()), format!("printed-{user}"))),
        );
        let proxy = App::start(true);
        command
            .env("http_proxy", proxy.url.trim_end_matches("/v1"))
            .env_remove("no_proxy")
            .env_remove("NO_PROXY");
        let done = command.envs(variables.iter().copied()).output().unwrap();
        let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        let ends = if self.format == Format::Junit {
            surefire_ends(directory)
        } else {
            printed_ends(&output)
        };
        let wrong: Vec<String> = self
            .cases
            .ends
            .iter()
            .filter_map(|(word, own)| {
                let end =
                    ends.iter().find(|(name, _)| name.contains(word.as_str())).map(|(_, end)| *end);
                (end != Some(expected(*own))).then(|| format!("{word}: {end:?}"))
            })
            .collect();
        assert!(wrong.is_empty(), "{output}\nwrong ends: {wrong:?}");
        assert_eq!(done.status.success(), ends.iter().all(|(_, end)| *end == End::Pass));
        assert!(!directory.join("canary").exists() && proxy.received().is_empty());
        assert!(!output.contains("\u{1b}[2J") && !output.contains("p&ss"), "{output}");
        output
    }
}

fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn printed_ends(output: &str) -> Vec<(String, End)> {
    let end = |line: &str| {
        let (word, rest) = line.split_once(' ')?;
        let end = match word {
            "PASSED" => End::Pass,
            "FAILED" if !rest.contains("SetupError") => End::Fail,
            "FAILED" | "ERROR" => End::Error,
            _ => return None,
        };
        Some((plain(rest.split(' ').next()?.rsplit(['/', ':']).next()?), end))
    };
    output.lines().filter_map(end).collect()
}

fn surefire_ends(directory: &Path) -> Vec<(String, End)> {
    let reports =
        fs::read_dir(directory.join("target/surefire-reports")).into_iter().flatten().flatten();
    let xml: String = reports.filter_map(|report| fs::read_to_string(report.path()).ok()).collect();
    let end = |case: &str| {
        let marks = [("<failure", End::Fail), ("<error", End::Error)];
        let end = marks
            .into_iter()
            .find(|(mark, _)| case.contains(mark))
            .map_or(End::Pass, |(_, end)| end);
        (plain(case.split('"').next().unwrap()), end)
    };
    xml.split("<testcase name=\"").skip(1).map(end).collect()
}

fn check(format: Format) -> Written {
    let suite = Written::new(format, Cases::all(format));
    let flawed = App::start(false);
    suite.run(&flawed.url, &[], |ends| ends[0]);
    for request in cases::exact_requests().iter().chain(&cases::bound_steps().1) {
        assert_arrived(&flawed, request);
    }
    assert_fresh_signup(&flawed);
    crate::mutants::assert_taken(&flawed);
    assert!(flawed.received().iter().all(|request| request.target != "/v1/followed"));
    if format != Format::Hurl {
        assert_eq!(find(&flawed, "/v1/whole").body, br#"{"owner":{"a":[1]}}"#);
        assert!(suite.directory.path().join("was-reset").exists());
        assert_eq!(
            fs::read_to_string(suite.directory.path().join("clock")).unwrap(),
            "3600\n-3600\n"
        );
    }

    let mut flaws = Cases::all(format);
    flaws.scenarios.clear();
    flaws.findings.retain(|finding| !finding.operation.contains("shows"));
    flaws.ends.retain(|(word, _)| {
        flaws.findings.iter().any(|own| own.operation == format!("GET /{word}"))
    });
    Written::new(format, flaws).run(&App::start(true).url, &[], |ends| ends[1]);

    let mut logins = Cases::all(format);
    logins.scenarios.clear();
    logins.findings.retain(|finding| finding.operation.contains("crash"));
    logins.ends.retain(|(word, _)| word.contains("crash"));
    let logins = Written::new(format, logins);
    let output =
        logins.run(&App::start(true).url, &[("PASSWORD", "wrong"), ("TOKEN", "")], |_| End::Error);
    assert!(output.contains("set the environment variable TOKEN"), "{output}");
    // The last finding has stopped this app.
    logins.run(&flawed.url, &[], |_| End::Error);
    suite
}

fn lint(suite: &Written, line: &str) {
    let done = shell(line, suite.directory.path()).output().unwrap();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
    );
}

#[test]
#[ignore = "needs pytest, requests, ruff and mypy"]
fn pytest_suites_run() {
    lint(&check(Format::Pytest), "ruff check . && mypy --strict .");
}

#[test]
#[ignore = "needs Maven"]
fn junit_suites_run() {
    check(Format::Junit);
}

#[test]
#[ignore = "needs Hurl, jq and ShellCheck"]
fn hurl_suites_run() {
    lint(&check(Format::Hurl), "shellcheck -x run.sh lib/*.sh");
}

#[test]
#[ignore = "needs bash, jq and ShellCheck"]
fn curl_suites_run() {
    lint(
        &check(Format::Curl),
        "shellcheck --severity=warning setup.sh run.sh lib/*.sh */test_*.sh",
    );
}
