//! Suites exported from the practice app, under the real test runners.

use std::process::Command;

use practice_market::FLAWS;

use crate::practice::DEMO;
use crate::support::{Market, Project, Ran};

pub struct Runner {
    pub format: &'static str,
    command: &'static [&'static str],
}

pub const PYTEST: Runner =
    Runner { format: "pytest", command: &["python3", "-m", "pytest", "-q", "--tb=line"] };
pub const JUNIT: Runner = Runner { format: "junit", command: &["mvn", "-B", "test"] };
pub const HURL: Runner = Runner { format: "hurl", command: &["bash", "run.sh"] };
pub const CURL: Runner = Runner { format: "curl", command: &["bash", "run.sh"] };

impl Runner {
    /// Exports the run of `from` into a project of its own.
    pub fn export(&self, from: &Project) -> Project {
        let suite = Project::new();
        from.run(&["export", "--format", self.format, "--to", suite.path("").to_str().unwrap()])
            .exits(0);
        suite
    }

    pub fn run(&self, suite: &Project, url: &str) -> (usize, usize) {
        let variables = Market::passwords().map(|(name, value)| (name, value.into()));
        self.run_with(suite, variables.chain([("BASE_URL".into(), url.into())]).collect())
    }

    /// How many tests passed and how many failed. A test that ends in an error fails this function.
    pub fn run_with(&self, suite: &Project, variables: Vec<(String, String)>) -> (usize, usize) {
        let mut command = Command::new(self.command[0]);
        let ran =
            Ran::of(command.args(&self.command[1..]).current_dir(suite.path("")).envs(variables));
        let is_total = |line: &&str| {
            line.contains("Tests run:") || line.contains(" passed") || line.contains(" failed")
        };
        let line = ran.out.lines().rfind(is_total).unwrap_or_else(|| panic!("{ran:?}"));
        let words: Vec<&str> = line.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let number = |word: &str, offset: isize| {
            let at = words.iter().position(|own| own.starts_with(word));
            at.and_then(|at| words[at.saturating_add_signed(offset)].parse::<usize>().ok())
                .unwrap_or(0)
        };
        assert_eq!(number("Errors:", 1) + number("error", -1), 0, "{}", ran.out);
        assert!(!ran.out.contains("SetupError"), "{}", ran.out);
        let failed = number("Failures:", 1) + number("failed", -1);
        assert_eq!(ran.code == 0, failed == 0, "{}", ran.out);
        (number("passed", -1) + number("run:", 1).saturating_sub(failed), failed)
    }

    fn check(&self, rounds: usize) {
        let suite = self.export(&DEMO.0);
        let scenarios = DEMO.0.files("shakedown-out/scenarios").len();
        for _ in 0..rounds {
            assert_eq!(self.run(&suite, &Market::start(false).url), (scenarios, FLAWS.len()));
        }
        assert_eq!(self.run(&suite, &Market::start(true).url), (scenarios + FLAWS.len(), 0));
    }
}

#[test]
#[ignore = "needs pytest and requests"]
fn pytest_fails_on_the_flaws_and_passes_on_the_twin() {
    PYTEST.check(1);
}

#[test]
#[ignore = "needs Maven"]
fn junit_fails_on_the_flaws_and_passes_on_the_twin() {
    JUNIT.check(1);
}

#[test]
#[ignore = "needs pytest, requests and Maven"]
fn exhaustive_suites_end_the_same_way_each_time() {
    PYTEST.check(3);
    JUNIT.check(3);
}

#[test]
#[ignore = "needs Hurl"]
fn exhaustive_hurl_fails_on_the_flaws_and_passes_on_the_twin() {
    HURL.check(3);
}

#[test]
#[ignore = "needs jq"]
fn exhaustive_curl_fails_on_the_flaws_and_passes_on_the_twin() {
    // The scripts are slow, so the regression tests run only once.
    let (suite, flawed) = (CURL.export(&DEMO.0), Market::start(false));
    let findings = Runner { command: &["bash", "run.sh", "findings/"], ..CURL };
    assert_eq!(findings.run(&suite, &flawed.url), (0, FLAWS.len() - 1));
    let fatal = Runner { command: &["bash", "run.sh", "stops_the_app/"], ..CURL };
    assert_eq!(fatal.run(&suite, &flawed.url), (0, 1));
    CURL.check(0);
}

#[test]
fn exporting_again_keeps_a_users_edits() {
    let suite = PYTEST.export(&DEMO.0);
    let folder = suite.path("");
    let again = ["export", "--format", "pytest", "--to", folder.to_str().unwrap()];
    DEMO.0.run(&again).exits(0);
    suite.write("README.md", "mine");
    assert!(DEMO.0.run(&again).exits(2).err.contains("README.md is there already"));
    assert_eq!(suite.read("README.md"), "mine");
    DEMO.0.run(&[&again[..], &["--force"]].concat()).exits(0);
    assert_ne!(suite.read("README.md"), "mine");
}
