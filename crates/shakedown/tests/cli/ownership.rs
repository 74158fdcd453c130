//! `mutate` and `relate` on a small API of notes and accounts: what is private, what is shared, and what is never sent.

use std::collections::HashMap;

use serde_json::{Value, json};
use shakedown_model::{Extract, Fact, Param, Request, Scenario, Slot, Source, Step, stored};

use crate::stub::{Reply, Seen, Stub};
use crate::support::Project;

const USERS: [(&str, &str); 3] =
    [("alice", "Fern-Quarry-1180"), ("bob", "Moss-Beacon-2291"), ("root", "Reed-Anvil-3302")];

struct App {
    flawed: bool,
    /// Each name's password, and whether it is an admin's.
    users: HashMap<String, (String, bool)>,
    /// Notes are private, and everyone may read and edit the pages of the wiki. Bob handles all claims, which no
    /// list of his shows.
    items: Vec<Value>,
}

impl App {
    fn start(flawed: bool) -> Stub {
        let users = USERS.map(|(name, password)| (name.into(), (password.into(), name == "root")));
        let mut app = Self {
            flawed,
            users: users.into(),
            items: vec![json!({"kind": "notes", "owner": "alice"})],
        };
        Stub::start(move |seen| {
            app.answer(seen)
                .map_or_else(|status| Reply::json(status, json!({})), |body| Reply::json(200, body))
        })
    }

    fn answer(&mut self, seen: &Seen) -> Result<Value, u16> {
        let (body, path) = (seen.json(), Vec::from_iter(seen.path().split('/').skip(1)));
        let text = |name: &str| body[name].as_str().map(str::to_owned).ok_or(400_u16);
        let token = seen.header("authorization").and_then(|own| own.strip_prefix("Bearer key-of-"));
        let user = token.filter(|name| self.users.contains_key(*name)).ok_or(401_u16);
        let is_admin = user.is_ok_and(|name| self.users[name].1);
        match (seen.method.as_str(), &path[..]) {
            ("POST", ["login"]) => {
                let (name, password) = (text("username")?, text("password")?);
                let is_right = self.users.get(&name).is_some_and(|own| own.0 == password);
                is_right.then(|| json!({"token": format!("key-of-{name}")})).ok_or(401)
            }
            ("POST", ["signup"]) => {
                self.users.insert(
                    text("username")?,
                    (text("password")?, self.flawed && body["is_admin"] == true),
                );
                Ok(json!({}))
            }
            ("PUT", ["users", name, "password"]) if user? == *name || self.flawed => {
                self.users.get_mut(*name).ok_or(404_u16)?.0 = text("password")?;
                Ok(json!({}))
            }
            ("GET", ["audit"]) if user.is_ok() && is_admin => {
                Ok(json!({"last": "quarterly review", "login": self.flawed.then_some(USERS[1].1)}))
            }
            ("GET", ["admin", "totals"]) if user.is_ok() && (is_admin || self.flawed) => {
                Ok(json!({"turnover": 48_113}))
            }
            ("POST", [kind @ ("notes" | "wiki" | "claims")]) => {
                self.items.push(json!({"id": self.items.len(), "kind": kind, "owner": user?, "text": text("text")?}));
                Ok(self.items[self.items.len() - 1].clone())
            }
            ("GET", [kind @ ("notes" | "wiki")]) => {
                let user = user?;
                let listed = self.items.iter().filter(|own| {
                    own["kind"] == *kind && (*kind == "wiki" || own["owner"] == user)
                });
                // The wiki's list has only a first page.
                let most = if *kind == "wiki" { 1 } else { usize::MAX };
                Ok(listed.take(most).map(|own| json!({"id": own["id"]})).collect())
            }
            (method @ ("GET" | "PATCH"), [kind @ ("notes" | "wiki" | "claims"), id]) => {
                let user = user?;
                let item = id
                    .parse()
                    .ok()
                    .and_then(|id: usize| self.items.get_mut(id))
                    .filter(|own| own["kind"] == *kind)
                    .ok_or(404_u16)?;
                if *kind == "notes"
                    && item["owner"] != user
                    && !is_admin
                    && !(self.flawed && method == "PATCH")
                {
                    return Err(403);
                }
                if *kind == "claims" && item["owner"] != user && user != "bob" && !is_admin {
                    return Err(403);
                }
                if method == "PATCH" {
                    item["text"] = text("text")?.into();
                }
                Ok(item.clone())
            }
            _ => Err(user.err().unwrap_or(403)),
        }
    }
}

fn step(user: &str, method: &str, path: &str, body: Value) -> Step {
    let mut request = Request::new(method, path);
    if path.contains("{id}") {
        request
            .path_params
            .push(Param::new("id", if path.starts_with("/users") { user } else { "0" }));
    }
    let request = if body.is_null() { request } else { request.with_json(body) };
    Step { expect: vec![Fact::SUCCESS], ..Step::send(request, Some(user)) }
}

fn honest_use() -> Scenario {
    let mut steps = Vec::new();
    for kind in ["/notes", "/wiki", "/claims"] {
        let (made, item) = (steps.len(), format!("{kind}/{{id}}"));
        let of_it = |step: Step| {
            step.bind(
                Slot::Path("id".into()),
                Source::Answer { step: made, take: Extract::Json("/id".into()) },
            )
        };
        steps.extend([
            step("alice", "POST", kind, json!({"text": "first draft"})),
            of_it(step("alice", "PATCH", &item, json!({"text": "second draft"}))),
            of_it(step("alice", "GET", &item, Value::Null)),
            of_it(step("root", "PATCH", &item, json!({"text": "checked draft"}))),
        ]);
    }
    steps.extend([
        step("alice", "DELETE", "/notes/{id}", Value::Null),
        step("alice", "PUT", "/users/{id}/password", json!({"password": "Another-One-4413"})),
        step("root", "GET", "/audit", Value::Null),
        step("root", "GET", "/admin/totals", Value::Null),
        Step {
            user: None,
            ..step(
                "",
                "POST",
                "/signup",
                json!({"username": "newcomer", "password": "Lime-Harbor-5524"}),
            )
        },
        step("bob", "GET", "/gone", Value::Null),
        step("bob", "GET", "/never", Value::Null),
    ]);
    Scenario { name: "honest".into(), ..Scenario::of(steps) }
}

fn run(command: &str, flawed: bool, code: i32) -> (Vec<String>, String, Vec<Seen>) {
    let (app, project) = (App::start(flawed), Project::new());
    let mut config = format!(
        "url = \"{}\"\n[login]\nkind = \"json\"\npath = \"/login\"\ntoken = \"/token\"\n",
        app.url
    );
    for (name, password) in USERS {
        config += &format!(
            "[[users]]\nname = \"{name}\"\npassword = \"{password}\"\nadmin = {}\n",
            name == "root"
        );
    }
    project.write("shakedown.toml", config);
    project.write("case.json", stored::to_json(&honest_use()));
    let ran = project.seeded(&[command, "case.json"], 1, 5000).exits(code);
    for (path, text) in project.files("shakedown-out") {
        assert!(USERS.iter().all(|(_, password)| !text.contains(password)), "{path:?}");
    }
    (project.findings(), ran.out + &ran.err, app.seen())
}

#[test]
fn flaws_of_ownership_are_proven_without_harm_to_the_users() {
    let (findings, said, seen) = run("mutate", true, 1);
    let expected = [
        "function-authorization GET /admin/totals",
        "leaked-password GET /audit",
        "mass-assignment POST /signup",
        "object-authorization PATCH /notes/{id}",
        "object-authorization PUT /users/{id}/password",
    ];
    assert_eq!(findings, expected, "{said}");
    let harms = |own: &&Seen| {
        own.method == "DELETE"
            || USERS.iter().any(|(name, _)| own.path().starts_with(&format!("/users/{name}/")))
    };
    assert_eq!(seen.iter().find(harms), None);
}

#[test]
fn the_twin_draws_nothing_and_a_failing_step_ends_its_test_case() {
    let (findings, said, seen) = run("mutate", false, 0);
    assert_eq!(findings, [""; 0], "{said}");
    assert!(said.contains("(GET /gone) answered 403"), "{said}");
    assert_eq!(seen.iter().filter(|own| own.path().contains("never")).count(), 1);
}

#[test]
fn the_relations_take_a_party_to_an_object_for_no_intruder() {
    let is_authorization = |own: &String| own.contains("-auth");
    let (findings, said, _) = run("relate", true, 1);
    assert!(findings.contains(&"object-authorization PATCH /notes/{id}".into()), "{said}");
    assert!(!findings.iter().any(|own| is_authorization(own) && own.contains("claims")), "{said}");
}
