//! The crawl in a browser, on the single-page practice app.

use std::collections::BTreeSet;

use practice_board::{CALLS, Flaws, HARMFUL, PRIVATE, ROUTES, Role, USERS};
use serde_json::Value;

use crate::support::{Project, Ran};

/// A second member would only make the test longer.
const LEFT_OUT: &str = "bob";

/// A fresh board, which lives as long as the tests.
pub fn board(flaws: Flaws) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            practice_board::serve(tokio::net::TcpListener::from_std(listener)?, flaws).await
        })
    });
    url
}

/// Without the reset hook, which would hide harm to the users.
fn project(url: &str) -> Project {
    let project = Project::new();
    let config = practice_board::config(url);
    let parts =
        config.split("\n\n").filter(|part| !part.contains("reset") && !part.contains(LEFT_OUT));
    project.write("shakedown.toml", Vec::from_iter(parts).join("\n"));
    project
}

pub fn without_chromium(project: &Project, arguments: &[&str]) -> Ran {
    Ran::of(project.command(arguments).env("PATH", project.path("none")))
}

fn operations(graph: &Value) -> BTreeSet<&str> {
    let all = ["states", "edges"].into_iter().flat_map(|part| graph[part].as_array().unwrap());
    all.map(|own| own["operation"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs Chromium"]
fn each_role_reaches_its_routes_and_calls_and_later_runs_need_no_browser() {
    let project = project(&board(Flaws::none()));
    let ran = project.run(&["crawl", "--budget", "9m"]).exits(0);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    let site: Value = serde_json::from_str(&project.read("shakedown-out/site.json")).unwrap();
    let recognized =
        ["login", "logout", "signup"].map(|what| site[what].as_str().unwrap_or_default());
    assert_eq!(recognized, ["POST /api/login", "POST /api/logout", "POST /api/signup"]);

    let users = USERS
        .iter()
        .filter(|(name, ..)| *name != LEFT_OUT)
        .map(|(name, _, admin)| (Some(*name), if *admin { Role::Admin } else { Role::Member }));
    let visitors: Vec<_> = [(None, Role::Visitor)].into_iter().chain(users).collect();
    assert_eq!(site["graphs"].as_array().unwrap().len(), visitors.len());
    for (graph, (user, role)) in site["graphs"].as_array().unwrap().iter().zip(visitors) {
        assert_eq!((graph["user"].as_str(), &graph["complete"]), (user, &Value::Bool(true)));
        let reached = operations(graph);
        // Only the anonymous visitor is offered these.
        let routes = ROUTES
            .iter()
            .filter(|(route, _)| user.is_none() || !["/login", "/signup"].contains(route));
        let routes = routes.map(|(route, least)| (format!("GET {route}"), least));
        for (operation, least) in
            routes.chain(CALLS.iter().map(|(call, least)| (call.to_string(), least)))
        {
            assert_eq!(
                reached.contains(&*operation),
                role >= *least,
                "{operation} as {user:?}: {reached:#?}"
            );
        }
        assert!(HARMFUL.iter().all(|call| !reached.contains(call)), "{reached:?}");
        for (owner, word) in PRIVATE {
            assert_eq!(graph.to_string().contains(word), user == Some(owner), "{word} as {user:?}");
        }
    }
    for (path, text) in project.files("shakedown-out") {
        assert!(USERS.iter().all(|(_, password, _)| !text.contains(password)), "{path:?}");
    }
    // Any run starts by logging every user in.
    without_chromium(&project, &["crawl", "--out", "again"]).exits(0);

    let flawed = board(Flaws::all());
    let replayed =
        without_chromium(&project, &["replay", "shakedown-out/scenarios", "--url", &flawed]);
    replayed.exits(0);
    let fuzz = ["fuzz", "shakedown-out/inferred-openapi.json", "--url", &flawed];
    let ran = project.seeded(&fuzz, 1, 2000).exits(1);
    assert_eq!(project.report()["warnings"], serde_json::json!([]), "{}", ran.err);
    assert_eq!(project.findings(), ["server-error POST /api/boards/{id}/cards"]);
}

#[test]
fn without_a_browser_the_crawl_says_what_it_may_have_missed() {
    let project = project(&board(Flaws::none()));
    let missed = "may have missed the links, forms and calls that scripts make on /: ";
    let ran = without_chromium(&project, &["crawl"]).exits(0);
    assert!(ran.err.contains(&format!("{missed}no Chromium")), "{}", ran.err);
    let ran = project.run(&["crawl", "--browser", "never"]).exits(0);
    assert!(ran.err.contains(&format!("{missed}the browser is turned off")), "{}", ran.err);
}
