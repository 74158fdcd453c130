//! What a page can do to the browser of a crawl, and through it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::stub::{Reply, Stub};
use crate::support::{Project, Ran};

/// Notes the id of each browser that the crawl starts, which is that of its process group too.
const LAUNCHER: &str = r#"#!/bin/sh
echo $$ >> "$(dirname "$0")/browsers"
exec "$(command -v chromium || command -v google-chrome || command -v chromium-browser)" "$@"
"#;

const WAYS_OUT: &str = r#"<a href=http://OUTSIDE/link>Link</a> <a href=/redirect>Redirect</a>
<form method=post action=http://OUTSIDE/post><button>Send</button></form>
<button onclick="window.open('//OUTSIDE' + '/popup')">Open</button> <p id=made></p>
<script>
fetch('http://OUTSIDE/fetch').catch(() => {});
new WebSocket('ws://OUTSIDE/socket');
for (const to of ['/fatal', '/redirect?again', '/after']) {
    made.append(Object.assign(document.createElement('a'), { href: to, text: to }));
}
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn nothing_leaves_the_scope_a_crash_costs_one_page_and_no_process_stays() {
    let project = Project::new();
    project.write("launcher", LAUNCHER);
    fs::set_permissions(project.path("launcher"), fs::Permissions::from_mode(0o755)).unwrap();
    let outside = Stub::start(|_| Reply::empty(200));
    let (away, browsers) = (outside.url.clone(), project.path("browsers"));
    let site = Stub::start(move |seen| match seen.path() {
        "/" => Reply::raw(200, "text/html", WAYS_OUT.replace("OUTSIDE", &away["http://".len()..])),
        "/redirect" => Reply::empty(302).with("Location", &away),
        "/fatal" => {
            let started = fs::read_to_string(&browsers).unwrap();
            let kill = ["-c", r#"kill -s KILL "$0""#, started.lines().last().unwrap()];
            assert!(Command::new("sh").args(kill).status().unwrap().success());
            Reply::empty(200)
        }
        "/after" => Reply::raw(200, "text/html", "<h1>Still crawling</h1>"),
        _ => Reply::empty(404),
    });
    let mut crawl = project.command(&["crawl", &site.url]);
    let ran = Ran::of(crawl.env("SHAKEDOWN_CHROMIUM", project.path("launcher"))).exits(0);

    for warning in
        ["on /fatal; the crawl goes on", "which is outside the scope", "asked for a WebSocket"]
    {
        assert!(ran.err.contains(warning), "{warning}: {}", ran.err);
    }
    assert!(site.seen().iter().any(|seen| seen.target == "/redirect?again"));
    assert!(project.read("shakedown-out/site.json").contains("Still crawling"));
    assert_eq!(outside.connections(), 0);

    let started = project.read("browsers");
    let groups: BTreeSet<&str> = started.lines().collect();
    let listed = Ran::of(Command::new("ps").args(["-A", "-o", "pgid=,stat="])).out;
    // An orphan may stay a zombie where no init reaps it.
    let living = listed.lines().filter_map(|line| line.trim().split_once(' '));
    let living = living.filter(|(group, state)| groups.contains(group) && !state.contains('Z'));
    assert!(groups.len() > 1);
    assert_eq!(Vec::from_iter(living), []);
}
