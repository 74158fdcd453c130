//! Every word of the published vocabulary, against a small app that records what it is sent.

use std::collections::BTreeSet;
use std::fs::OpenOptions;
use std::io::Write;

use serde_json::Value;
use shakedown_model::request::PartData;
use shakedown_model::{Body, Content, Param, Part, Request, Step};
use shakedown_smrl::{Program, Source};

use super::{relate, visit};
use crate::stub::{Reply, Seen, Stub, pairs};
use crate::support::Project;

const RELATIONS: &str = include_str!("vocabulary.smrl");
const CONFIG: &str = r#"
app = { logs = ["app.log"], reset = { request = "POST /reset" } }
login = { kind = "form", path = "/login", logout = "GET /logout", signup = "POST /signup" }
users = [
  { name = "alice", password = "Alice-Secret-1" },
  { name = "bob", password = "Bob-Secret-22", supervises = ["alice"] },
]
[relate]
error_pattern = "(?i)oops"
lists = { file_paths = ["a.ini"], admin_file_paths = ["b.ini"], weak_passwords = ["weak"] }
"#;

fn answer(seen: &Seen) -> Reply {
    let page = |text: &str| Reply::raw(200, "text/html", text);
    let to = |path| Reply::empty(303).with("Location", path);
    let user = seen.header("cookie").and_then(|all| all.split_once("sid=")?.1.split('-').next());
    match (&*seen.method, seen.path(), user) {
        ("GET", "/login", _) => page(
            "<form method=post><input name=username><input type=password name=password></form>",
        ),
        ("POST", "/login", _) => match &pairs(&seen.text())[..] {
            [(_, name), (_, password)] if password.contains("Secret") => {
                to("/about").with("Set-Cookie", format!("sid={name}-0123456789abcdef; Max-Age=600"))
            }
            _ => Reply::empty(401),
        },
        (_, "/about" | "/signup" | "/reset", _) => {
            page("Welcome").with("Strict-Transport-Security", "max-age=1")
        }
        (.., None) => Reply::empty(401),
        (_, "/logout", _) => page("Bye").with("Set-Cookie", "sid=; Max-Age=0"),
        ("GET", "/notes", Some("alice")) => page(&format!(
            "Quartz jackdaws vex <select id=sort><option>new<option>old</select> {}",
            seen.param("owner").unwrap_or_default()
        )),
        (_, "/export", _) => {
            Reply::empty(200).with("Content-Disposition", "attachment; filename=notes.csv")
        }
        (_, "/old", _) => to("/about"),
        (_, "/broken", _) => page("OOPS"),
        _ => page("Fine"),
    }
}

fn post(user: Option<&str>, path: &str, media_type: &str, content: Content) -> Step {
    let body = Some(Body { media_type: media_type.into(), content });
    Step::send(Request { body, ..Request::new("POST", path) }, user)
}

/// Alice's is the one that the relations look at. With her login before the third step, it has 10 actions.
fn inputs() -> Vec<Vec<Step>> {
    let alice = Some("alice");
    let form = |user, path, fields: &[(&str, &str)]| {
        let fields = fields.iter().map(|(name, value)| Param::new(*name, *value));
        post(user, path, "application/x-www-form-urlencoded", Content::Form(fields.collect()))
    };
    let part = |name: &str, filename: Option<&str>| Part {
        name: name.into(),
        filename: filename.map(Into::into),
        media_type: None,
        data: PartData::Text("plan".into()),
    };
    let upload = Content::Multipart(vec![part("title", None), part("scan", Some("plan.txt"))]);
    let hers = vec![
        visit(None, "/about", &[]),
        form(None, "/signup", &[("username", "carol"), ("password", "Carol-Word-3")]),
        visit(alice, "/notes", &[("owner", "ann"), ("empty", ""), ("username", "al")]),
        post(alice, "/notes", "multipart/form-data", upload),
        visit(alice, "/export", &[]),
        visit(alice, "/old", &[]),
        visit(alice, "/broken", &[]),
        form(None, "/password/reset", &[("code", "7")]),
        visit(alice, "/logout", &[]),
    ];
    vec![hers, vec![visit(Some("bob"), "/notes", &[("owner", "ben")])]]
}

/// What the app was sent, the run's warnings, and its table of relations.
fn run(relations: &str, more_config: &str) -> (Vec<Seen>, BTreeSet<String>, Value) {
    let project = Project::new();
    let mut log =
        OpenOptions::new().create(true).append(true).open(project.path("app.log")).unwrap();
    let app = Stub::start(move |seen| {
        writeln!(log, "{} {}", seen.method, seen.path()).unwrap();
        answer(seen)
    });
    project.write("shakedown.toml", format!("url = \"{}\"{CONFIG}{more_config}", app.url));
    let ran = relate(&project, relations, inputs()).exits(0);
    let warnings =
        ran.err.lines().chain(ran.out.lines()).filter_map(|line| line.split_once("warning: "));
    let ours = warnings.map(|(_, text)| text.to_owned()).filter(|text| text.contains("own_"));
    (app.seen(), ours.collect(), project.report()["relations"].take())
}

#[test]
fn the_relations_of_this_test_use_every_word() {
    let mut library = shakedown_relate::builtin_sources();
    library.retain(|source| source.name.ends_with("published.smrl"));
    let declared = Program::load(library).host_names();
    let sources =
        shakedown_relate::builtin_sources().into_iter().chain([Source::new("own.smrl", RELATIONS)]);
    let program = Program::load(sources);
    let own = program.relations().iter().filter(|relation| !relation.builtin);
    let used = BTreeSet::from_iter(own.flat_map(|relation| &relation.uses));
    assert!(declared.len() > 100);
    assert_eq!(Vec::from_iter(declared.iter().filter(|name| !used.contains(name))), [""; 0]);
}

#[test]
fn each_word_does_what_the_manual_says() {
    let (seen, printed, tallies) = run(RELATIONS, "");
    let names = RELATIONS.split("MR ").skip(1).map(|rest| rest.split(' ').next().unwrap());
    assert_eq!(printed, names.map(|name| format!("{name} prints: done")).collect());
    let texts = tallies.as_array().unwrap().iter().find(|own| own["relation"] == "own_texts");
    assert_eq!(texts.unwrap()["repeats"], 2);
    for (request, part) in [
        ("GET /notes?owner=a%26b&empty=&username=bob&owner=again", ""),
        ("POST /notes", "filename=\"shakedown-entity.xml\""),
        ("POST /notes", "<!ENTITY"),
        ("OPTIONS /export", ""),
        ("GET /elsewhere/../a?b=c", ""),
        ("GET /with-cookie", "theme=dark"),
        ("POST /signup", "username=dora&password=weak"),
    ] {
        let mut sent =
            seen.iter().filter(|own| format!("{} {}", own.method, own.target) == request);
        let has_part =
            |own: &Seen| (own.text() + own.header("cookie").unwrap_or("")).contains(part);
        assert!(sent.any(has_part), "no {request} with {part}");
    }
}

#[test]
fn a_relation_that_errs_or_strays_is_inconclusive() {
    let outside = Stub::start(|_| Reply::empty(200));
    let relations = format!(
        "package own {{
           MR own_loop {{{{ while (true) {{}} }}}}
           MR own_change {{{{ Input(1).actions.head.setUrl('/a') }}}}
           MR own_stray {{{{ Output(Input(RequestUrlAction('{0}/'))) System.out.println('sent') }}}}
           MR own_aim {{{{
             CREATE(Input(2), Input(1))
             System.out.println(Input(2).actions.last.setUrl('{0}/'))
             Input(2).actions.last.setUrl('{1}/')
             Output(Input(2))
           }}}}
           MR own_secret {{{{ System.out.println(User().password.length > 0 ? User().password : '') }}}}
         }}",
        outside.url,
        outside.url.trim_start_matches("http:"),
    );
    let (_, warnings, _) = run(&relations, "");
    let starts = [
        "a case of own_change is inconclusive: a source input cannot change; CREATE",
        "a case of own_loop is inconclusive: the relation took more than 2000000 steps",
        "own_aim prints: false",
        "own_secret prints: [",
    ];
    assert_eq!(warnings.len(), starts.len(), "{warnings:#?}");
    assert!(
        starts.iter().all(|start| warnings.iter().any(|own| own.contains(start))),
        "{warnings:#?}"
    );
    assert_eq!(outside.connections(), 0);
}

#[test]
fn a_case_ends_at_its_time_limit() {
    let waits = "package own { MR own_wait {{ while (true) Output(Input(Wait(30))) }} }";
    let (_, warnings, _) = run(waits, "case_timeout = \"50ms\"\n");
    assert!(
        warnings.iter().any(|own| own.contains("the relation took more than 50ms")),
        "{warnings:?}"
    );
}
