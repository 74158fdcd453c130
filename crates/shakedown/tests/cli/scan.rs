//! `scan`: what it finds out by itself, and how the engines' results join.

use practice_portal::{Flaws, USERS};

use crate::relate::Portal;
use crate::support::Project;

fn users() -> String {
    let user = |(name, password, admin): &(&str, &str, bool)| {
        format!("[[users]]\nname = \"{name}\"\npassword = \"{password}\"\nadmin = {admin}\n")
    };
    USERS.iter().map(user).collect()
}

#[test]
fn a_url_and_users_are_enough_for_pages_and_api_and_a_cause_is_one_finding() {
    let flaws = ["foreign-project", "open-staff-list", "self-made-admin"];
    let (portal, project) = (Portal::start(Flaws::only(&flaws).unwrap()), Project::new());
    project.write("shakedown.toml", users());
    let checks = "object-authorization,function-authorization,mass-assignment";
    let arguments =
        ["scan", &portal.url, "--exclude", "/tools*", "--disable", "all", "--enable", checks];
    let ran = project.seeded(&arguments, 1, 5000).exits(1);
    assert!(ran.err.contains("Login: form"), "{}", ran.err);
    let expected = [
        "function-authorization GET /admin/staff",
        "mass-assignment POST /api/signup",
        "object-authorization GET /api/projects/{id}",
    ];
    assert_eq!(project.findings(), expected);
    let report = project.report();
    assert!(report["requests"].as_u64().unwrap() <= 5000);
    assert!(
        ["relations", "operators", "crawled"].iter().all(|part| report[part][0].is_object()),
        "{report:#}"
    );
    project.run(&["replay", "--url", &portal.url]).exits(1);
}

#[test]
fn without_users_it_tests_what_a_visitor_reaches_and_says_what_users_would_add() {
    let (portal, project) = (Portal::start(Flaws::none()), Project::new());
    let ran = project.seeded(&["scan", &portal.url], 1, 600).exits(0);
    assert!(ran.err.contains("no users are configured"), "{}", ran.err);
    assert!(project.succeeded().contains("GET /help"));
    assert!(crate::needs::skipped(&project, "foreign_read").is_some());
}

#[test]
fn with_nothing_to_aim_at_it_says_what_to_give() {
    assert!(Project::new().run(&["scan"]).exits(2).err.contains("give the app's URL"));
}
