//! The relations about sessions, on kinds of login that the practice portal does not have.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use serde_json::json;

use crate::needs::{skipped, write_reads};
use crate::stub::{Reply, Seen, Stub};
use crate::support::{Project, Ran};

const USER: &str = "[[users]]\nname = \"ann\"\npassword = \"plum-Orchard-77\"\n";
const CHECKS: [&str; 6] = [
    "stale-session",
    "forged-token",
    "weak-signing-key",
    "session-fixation",
    "password-ageing",
    "secret-in-log",
];
const DAY: i64 = 24 * 3600;

fn relate(project: &Project, app: &Stub, login: &str) -> Ran {
    let clock = format!("{}/clock?seconds={{seconds}}", app.url);
    let hooks = format!(
        "[app]\nlogs = [\"app.log\"]\nclock = {{ command = [\"curl\", \"-sf\", \"--noproxy\", \"*\", \"{clock}\"] }}\n\
         [relate.lists]\npassword_days = [\"90\"]\n"
    );
    project
        .write("shakedown.toml", format!("url = \"{}\"\n{hooks}[login]\n{login}\n{USER}", app.url));
    write_reads(project, "ann", ["/me", "/notes", "/about"]);
    let enable = CHECKS.iter().flat_map(|check| ["--enable", check]);
    let arguments = ["relate", "reads.json", "--disable", "all"].into_iter().chain(enable);
    project.seeded(&Vec::from_iter(arguments), 1, 1000)
}

/// `/about` is public, and tells a visitor less.
fn pages(request: &Seen, user: Option<&str>) -> Reply {
    match (request.path(), user) {
        ("/about", _) => Reply::json(200, json!({"name": "The notebook", "caller": user})),
        ("/me", Some(user)) => Reply::json(200, json!({"mail": format!("{user}@example.com")})),
        ("/notes", Some(user)) => {
            Reply::json(200, json!([{"text": format!("The diary of {user}")}]))
        }
        _ => Reply::json(401, json!({"error": "Log in first"})),
    }
}

fn is_anns_login(request: &Seen) -> bool {
    request.json() == json!({"username": "ann", "password": "plum-Orchard-77"})
}

fn with_bearer_tokens(project: &Project, flawed: bool) -> Stub {
    let mut log = File::create(project.path("app.log")).unwrap();
    let (mut now, mut issued, mut tokens) = (0, 0, HashMap::new());
    Stub::start(move |request| {
        let token = request.header("authorization").unwrap_or_default().replace("Bearer ", "");
        writeln!(log, "{} {}", request.path(), if flawed { &token } else { "-" }).unwrap();
        match request.path() {
            "/clock" => now += request.param("seconds").unwrap().parse::<i64>().unwrap(),
            "/logout" if flawed => {}
            "/logout" => drop(tokens.remove(&token)),
            "/login" if is_anns_login(request) && (flawed || now < 90 * DAY) => {
                issued += 1;
                let token = format!("{issued:08}-d41d8cd98f00b204e9800998");
                tokens.insert(token.clone(), now + DAY);
                return Reply::json(200, json!({"token": token}));
            }
            _ => {
                let is_valid = |(own, end): (&String, &i64)| match flawed {
                    true => own.get(..8) == token.get(..8),
                    false => *own == token && now < *end,
                };
                return pages(request, tokens.iter().any(is_valid).then_some("ann"));
            }
        }
        Reply::empty(204)
    })
}

#[test]
fn a_flaw_that_every_operation_has_is_one_finding() {
    let login = "path = \"/login\"\ntoken = \"/token\"\nlogout = \"POST /logout\"";
    let project = Project::new();
    relate(&project, &with_bearer_tokens(&project, true), login).exits(1);
    let expected = [
        "forged-token POST /login",
        "password-ageing POST /login",
        "secret-in-log POST /login",
        "stale-session POST /login",
        "stale-session POST /logout",
    ];
    assert_eq!(project.findings(), expected);
    relate(&project, &with_bearer_tokens(&project, false), login).exits(0);
    assert_eq!(skipped(&project, "weak-signing-key").unwrap(), "the login gives no JSON Web Token");
}

/// Every visitor gets a session. A login or a sign-up at `keeping` leaves it its id.
fn with_cookies(keeping: &'static str) -> Stub {
    let (mut issued, mut sessions) = (0, HashMap::new());
    Stub::start(move |request| {
        issued += 1;
        let new = format!("sid={issued:032}");
        let known = request.header("cookie").filter(|own| sessions.contains_key(*own));
        let enters = request.path() == "/signup" || is_anns_login(request);
        let id = known.filter(|_| !enters || request.path() == keeping).map_or(new, str::to_owned);
        let user: &mut Option<String> = sessions.entry(id.clone()).or_default();
        let reply = if enters {
            *user = request.json()["username"].as_str().map(str::to_owned);
            Reply::json(201, json!({}))
        } else {
            pages(request, user.as_deref())
        };
        reply.with("Set-Cookie", format!("{id}; Path=/"))
    })
}

#[test]
fn a_visitors_session_id_must_survive_neither_a_login_nor_a_sign_up() {
    for keeping in ["/login", "/signup", ""] {
        let project = Project::new();
        let app = with_cookies(keeping);
        let login = "path = \"/login\"\nsignup = \"POST /signup\"";
        project.write("shakedown.toml", format!("url = \"{}\"\n[login]\n{login}\n{USER}", app.url));
        write_reads(&project, "ann", ["/me", "/about"]);
        let only = ["relate", "reads.json", "--disable", "all", "--enable", "session-fixation"];
        project.seeded(&only, 1, 500).exits((!keeping.is_empty()).into());
        let expected = (!keeping.is_empty()).then(|| format!("session-fixation POST {keeping}"));
        assert_eq!(project.findings(), Vec::from_iter(expected));
        assert_eq!(skipped(&project, "session-fixation"), None);
    }
}

#[test]
fn http_basic_is_no_session_and_is_never_sent_with_a_wrong_password() {
    const ANN: &str = "Basic YW5uOnBsdW0tT3JjaGFyZC03Nw==";
    let project = Project::new();
    project.write("app.log", "");
    let app = Stub::start(|request| match request.path() {
        "/clock" => Reply::empty(204),
        _ => pages(request, (request.header("authorization") == Some(ANN)).then_some("ann")),
    });
    relate(&project, &app, "kind = \"basic\"").exits(1);
    assert_eq!(project.findings(), ["password-ageing GET /"]);
    assert!(skipped(&project, "forged_token").unwrap().starts_with("HTTP Basic has no token"));
    assert!(skipped(&project, "session_after_lifetime").unwrap().ends_with("no session to end"));
    assert!(
        app.seen().iter().all(|seen| seen.header("authorization").is_none_or(|own| own == ANN))
    );
}
