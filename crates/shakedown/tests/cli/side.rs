//! Selenium IDE projects: their import, and their run against the single-page practice app.

use practice_board::Flaws;
use serde_json::{Value, json};

use crate::browse::{board, without_chromium};
use crate::support::Project;

const TRIP: &str = include_str!("../../../../testbed/board/trip.side");

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn the_corpus_imports() {
    let folder = std::path::Path::new(&std::env::var("SHAKEDOWN_CORPUS").unwrap()).join("side");
    let files = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert!(!files.is_empty());
    for file in files {
        let project = Project::new();
        project.run(&["import", file.to_str().unwrap()]).exits(0);
        let written: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let tests = written["tests"].as_array().unwrap().iter();
        let commands: usize = tests.map(|test| test["commands"].as_array().unwrap().len()).sum();
        assert_eq!(project.report()["imported"], json!({"exchanges": commands, "skipped": 0}));
        assert_eq!(project.files("shakedown-out/scripts").len(), 1);
    }
}

#[test]
fn an_import_names_what_is_not_supported_and_keeps_no_password() {
    let project = Project::new();
    project.write("trip.side", TRIP.replace("\"check\"", "\"teleport\""));
    let ran = project.run(&["import", "trip.side"]).exits(0);
    let said = ran.out + &ran.err;
    assert!(
        said.contains("`teleport`, command 16 of test \"plan a trip\", is not supported"),
        "{said}"
    );
    assert_eq!(project.report()["imported"], json!({"exchanges": 25, "skipped": 1}));
    assert!(project.read("shakedown-out/scripts/trip.side").contains("${password:alice}"));
    for (path, text) in project.files("shakedown-out") {
        assert!(!text.contains("not-the-configured-one"), "{path:?}");
    }
}

#[test]
fn a_broken_project_is_refused_before_anything_is_sent() {
    let project = Project::new();
    for (text, cause) in [
        (&TRIP[..900], "cut off or broken in line"),
        ("{\"tests\": 1}", "not a Selenium IDE project"),
    ] {
        project.write("bad.side", text);
        let ran = project.run(&["crawl", "http://127.0.0.1:0", "--script", "bad.side"]).exits(2);
        assert!(ran.err.contains("bad.side") && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_script_drives_the_target_after_a_login_in_the_browser_and_replays_without_one() {
    let project = Project::new();
    let (name, password, _) = practice_board::USERS[0];
    let config = format!(
        "url = '{}'\n[login]\nkind = 'browser'\npath = '/login'\n[crawl]\nmax_pages = 1\n\
         [[users]]\nname = '{name}'\npassword = '{password}'",
        board(Flaws::none())
    );
    project.write("shakedown.toml", config);
    project.write("trip.side", TRIP);
    project.run(&["import", "trip.side"]).exits(0);
    let ran = project.run(&["crawl"]).exits(0);
    assert!(!ran.err.contains("script \""), "{}", ran.err);

    let files = project.files("shakedown-out/scenarios");
    let (path, text) =
        files.iter().find(|(_, text)| text.contains("alice: Board: plan a trip")).unwrap();
    let scenario: Value = serde_json::from_str(text).unwrap();
    let steps = scenario["steps"].as_array().unwrap().iter();
    let writes =
        steps.filter_map(|step| step["operation"].as_str()).filter(|own| !own.starts_with("GET"));
    let card = "POST /api/boards/{id}/cards";
    let changes = ["PATCH /api/boards/{id}", "PATCH /api/cards/{id}", "DELETE /api/boards/{id}"];
    assert_eq!(Vec::from_iter(writes), [["POST /api/boards", card, card], changes].concat());

    // The board that the script made is gone, so only bound ids can replay.
    project.write(
        "shakedown.toml",
        project.read("shakedown.toml").replace("'browser'\npath = '", "'json'\npath = '/api"),
    );
    without_chromium(&project, &["replay", path.to_str().unwrap()]).exits(0);
}
