//! A pytest suite that uses `requests`.

mod literals;
mod login;
mod rows;

use shakedown_model::{Channel, Extract, Fact, Forgery, Fresh};

use crate::File;
use crate::plan::{self, Argument, Call, Change, Check, Encoding, Follow, Login, Mock, Pairs};
use crate::plan::{Plan, Request, Root, Secrets, Session, Statement, Stub, Test, Verdict};
use crate::source::{self, enclose, indent};
use literals::{any_json, bytes, json, string, template, terms};

const ASSETS: [(&str, &str); 12] = [
    ("support/authority.py", include_str!("../../assets/pytest/support/authority.py")),
    ("support/proxy.py", include_str!("../../assets/pytest/support/proxy.py")),
    ("support/leaks.py", include_str!("../../assets/pytest/support/leaks.py")),
    ("support/app.py", include_str!("../../assets/pytest/support/app.py")),
    ("support/mocks.py", include_str!("../../assets/pytest/support/mocks.py")),
    ("support/tokens.py", include_str!("../../assets/pytest/support/tokens.py")),
    ("support/__init__.py", include_str!("../../assets/pytest/support/__init__.py")),
    ("support/answer.py", include_str!("../../assets/pytest/support/answer.py")),
    ("support/forms.py", include_str!("../../assets/pytest/support/forms.py")),
    ("support/session.py", include_str!("../../assets/pytest/support/session.py")),
    ("support/transport.py", include_str!("../../assets/pytest/support/transport.py")),
    ("support/values.py", include_str!("../../assets/pytest/support/values.py")),
];

/// What `support` exports, in the order of an import.
const HELPERS: [&str; 38] = [
    "Session",
    "Stub",
    "Upstream",
    "anonymous",
    "arm",
    "as_text",
    "between_quotes",
    "callback_url",
    "calls_to",
    "configure",
    "forget_calls",
    "fresh_capitals",
    "fresh_integer",
    "fresh_text",
    "fresh_uuid",
    "from_base64",
    "from_json",
    "in_cookie",
    "in_header",
    "in_json",
    "in_json_string",
    "in_url",
    "mark_logs",
    "move_clock",
    "offer_weak_ciphers",
    "origin",
    "require",
    "reset_app",
    "restore_clock",
    "reveals",
    "run_command",
    "running",
    "secret",
    "skipping_if_bypassed",
    "together",
    "verify_calls",
    "wait",
    "was_visited",
];

/// A fixture could not turn a failure into a skip.
const SKIPPING: &str = "@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    with skipping_if_bypassed():
        yield";

pub fn write(plan: &Plan) -> Vec<File> {
    let mut files: Vec<File> = ASSETS.iter().map(|(path, code)| File::text(path, *code)).collect();
    files.extend(rows::files(plan));
    files.push(File::text("conftest.py", conftest(plan)));
    if !plan.logins.is_empty() {
        let logins: Vec<String> = plan.logins.iter().map(login::login).collect();
        files.push(File::text("logins.py", module("How the users log in.", &[], "", &logins)));
    }
    for (name, group, tests) in plan.files() {
        let drivers = rows::imports(tests);
        let tests: Vec<String> = tests.iter().map(|own| test(plan, own)).collect();
        files.push(File::text(
            format!("test_{name}.py"),
            module(group.summary(), &plan.logins, &drivers, &tests),
        ));
    }
    files
}

fn conftest(plan: &Plan) -> String {
    let mut settings = vec![format!("default_url={}", string(&plan.url))];
    settings.extend(keyword("headers", &plan.headers));
    let upstreams: Vec<String> = plan.mocks.iter().map(upstream).collect();
    let mut definitions = vec![
        enclose("configure(", &settings, ")"),
        format!(
            "@pytest.fixture(scope=\"session\", autouse=True)\ndef app() -> Iterator[None]:\n{}\n        yield",
            indent(&enclose("with running(", &upstreams, "):"), 4)
        ),
        "@pytest.fixture(autouse=True)\ndef isolation() -> Iterator[None]:\n    forget_calls()\n    yield\n    restore_clock()"
            .into(),
    ];
    let mut types = "Iterator";
    if plan.has_proxy() {
        types = "Generator, Iterator";
        definitions.push(SKIPPING.into());
    }
    let module = module(
        "Where the app and its mocks are, and what every request carries.",
        &[],
        "",
        &definitions,
    );
    module.replacen(
        "from support",
        &format!("from collections.abc import {types}\n\nimport pytest\n\nfrom support"),
        1,
    )
}

fn upstream(mock: &Mock) -> String {
    let mut arguments = vec![string(&mock.name), string(&mock.port_variable)];
    arguments.extend(mock.port.map(|port| format!("port={port}")));
    arguments.extend(mock.env.as_ref().map(|env| format!("env={}", string(env))));
    arguments.extend(mock.host.as_ref().map(|host| format!("host={}", string(host))));
    enclose("Upstream(", &arguments, ")")
}

fn stub(stub: &Stub) -> String {
    let head = [&stub.upstream, &stub.method, &stub.pattern()].map(|text| string(text));
    let mut arguments = vec![format!("{}, {}", head.join(", "), stub.status)];
    match stub.failure() {
        Some(fault) => arguments.push(format!("fault=\"{fault}\"")),
        None => {
            arguments.extend(keyword("headers", &stub.headers));
            arguments.extend(stub.body.first().map(|_| format!("body={}", bytes(&stub.body))));
        }
    }
    arguments.extend(stub.delay().map(|delay| format!("delay={delay}")));
    arguments.extend((stub.calls != 1).then(|| format!("calls={}", stub.calls)));
    enclose("Stub(", &arguments, ")")
}

fn altered(change: &Change) -> String {
    match change {
        Change::Token(Forgery::Signature) => "with_altered_token()".into(),
        Change::Token(Forgery::Unsigned) => "with_unsigned_token()".into(),
        Change::Token(Forgery::Signed { key }) => format!("with_token_signed_by({})", string(key)),
        Change::Token(Forgery::Claim { name, value }) => {
            format!("with_claim({}, {})", string(name), any_json(value))
        }
        Change::BeforeLogin => "before_login()".into(),
        Change::CrossSite { safe: true } => "from_another_site(safe_method=True)".into(),
        Change::CrossSite { safe: false } => "from_another_site()".into(),
        Change::Cookie { name, value } => {
            format!("with_cookie({}, {})", string(&Encoding::Cookie.apply(name)), string(value))
        }
    }
}

fn module(summary: &str, logins: &[Login], drivers: &str, definitions: &[String]) -> String {
    let code = definitions.join("\n\n\n");
    let import = |module: &str, names: Vec<&str>| {
        let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
        match enclose(&format!("from {module} import ("), &names, ")") {
            _ if names.is_empty() => String::new(),
            lines if lines.contains('\n') => lines.replace("\n)", ",\n)\n"),
            _ => format!("from {module} import {}\n", names.join(", ")),
        }
    };
    let mut logins = source::called(&code, logins.iter().map(|login| login.name.as_str()));
    logins.sort_unstable();
    let imports = import("logins", logins) + &import("support", source::called(&code, HELPERS));
    let gap = if code.starts_with("def ") { "\n\n" } else { "\n" };
    format!("\"\"\"{summary}\"\"\"\n\n{imports}{drivers}{gap}{code}\n")
}

fn test(plan: &Plan, test: &Test) -> String {
    let prose = source::prose(&test.description).join("\n").replace('\\', r"\\");
    let prose = if prose.contains("\"\"") || prose.ends_with('"') {
        prose.replace('"', "\\\"")
    } else {
        prose
    };
    let mut lines =
        vec![format!("\"\"\"{prose}{}\"\"\"", if prose.contains('\n') { "\n" } else { "" })];
    let body: Vec<String> = test.statements.iter().map(|own| statement(plan, test, own)).collect();
    lines.push(rows::connected(test, body.join("\n")));
    format!("def test_{}() -> None:\n{}", test.name, indent(&lines.join("\n"), 4))
}

fn statement(plan: &Plan, test: &Test, statement: &Statement) -> String {
    match statement {
        Statement::Heading(role) => format!("\n# {}", plan::heading(*role)),
        Statement::Insert(insert) => rows::insert(insert),
        Statement::DeleteRows { connection } => format!("{connection}.delete_rows()"),
        Statement::Open(session) => open(plan, test, session),
        Statement::Keep { name, session } => format!("{name} = {session}.copy()"),
        Statement::Alter { name, session, change } => {
            format!("{name} = {session}.{}", altered(change))
        }
        Statement::Arm(stubs) => enclose("arm(", &stubs.iter().map(stub).collect::<Vec<_>>(), ")"),
        Statement::VerifyCalls => "verify_calls()".into(),
        Statement::Count { name, stub } => format!("{name} = calls_to({stub})"),
        Statement::Callback { name } => format!("{name} = callback_url()"),
        Statement::MoveClock { seconds } => format!("move_clock(seconds={seconds})"),
        Statement::Fresh { name, fresh } => match fresh {
            Fresh::Text { prefix, letters, suffix } => {
                format!(
                    "{name} = fresh_text({}, {}, {})",
                    string(prefix),
                    letters.min(&4096),
                    string(suffix)
                )
            }
            Fresh::Capitals { letters } => {
                format!("{name} = fresh_capitals({})", letters.min(&4096))
            }
            Fresh::Uuid => format!("{name} = fresh_uuid()"),
            Fresh::Integer { min, max } => {
                format!("{name} = fresh_integer({min}, {})", max.max(min))
            }
        },
        Statement::Send(calls) => {
            let names: Vec<&str> = calls
                .iter()
                .map(|call| if test.reads(&call.answer) { &call.answer } else { "_" })
                .collect();
            let unread = names.iter().all(|name| *name == "_");
            let target = if unread { String::new() } else { format!("{} = ", names.join(", ")) };
            match calls.as_slice() {
                [call] if call.channel == Channel::WeakCiphers => enclose(
                    &format!("{target}offer_weak_ciphers("),
                    &[string(&plan.weak_hello())],
                    ")",
                ),
                [call] => send(&target, call),
                _ => {
                    let calls: Vec<String> =
                        calls.iter().map(|call| send("lambda: ", call)).collect();
                    enclose(&format!("{target}together("), &calls, ")")
                }
            }
        }
        Statement::Admitted { answer } => format!("{answer}.require_admitted()"),
        Statement::PassIfRefused { answer } => {
            format!(
                "if {answer}.refused:\n    return  # The app no longer accepts what the flaw builds on."
            )
        }
        Statement::Take { name, answer, extract, .. } => match extract {
            Extract::Json(at) => format!("{name} = {answer}.take({})", string(at)),
            Extract::Header(header) => format!("{name} = {answer}.take_header({})", string(header)),
            Extract::HtmlField(field) => format!("{name} = {answer}.take_field({})", string(field)),
            Extract::Cookie(cookie) => format!("{name} = {answer}.take_cookie({})", string(cookie)),
            Extract::Between { before, after } => {
                format!("{name} = {answer}.take_between({}, {})", string(before), string(after))
            }
            Extract::LocationId => format!("{name} = {answer}.take_location_id()"),
            Extract::LocationSegment(index) => {
                format!("{name} = {answer}.take_location_id(before_last={index})")
            }
            Extract::Text => format!("{name} = {answer}.take_text()"),
        },
        Statement::Wait { milliseconds } => format!("wait(milliseconds={milliseconds})"),
        Statement::MarkLogs => "mark_logs()".into(),
        Statement::Secrets { name, secrets } => match secrets {
            Secrets::Password(own) => {
                format!("{name} = [{}]", template(&own.encoded(Encoding::Plain)))
            }
            Secrets::Tokens(session) => format!("{name} = {session}.tokens()"),
        },
        Statement::Reset => "reset_app()".into(),
        Statement::Expect(check) => format!("assert {}, {}", condition(check), check.answer),
        Statement::Require(check) => require(check),
        Statement::Verdict(own) => verdict(own),
    }
}

fn open(plan: &Plan, test: &Test, session: &Session) -> String {
    let mut arguments = Vec::new();
    let function = session.sign_in.as_ref().map_or("Session", |sign_in| {
        let text = |argument: &Argument| template(&argument.encoded(Encoding::Plain));
        arguments.extend([text(&sign_in.username), text(&sign_in.password)]);
        &plan.logins[sign_in.login].name
    });
    arguments.extend(keyword("headers", &session.headers));
    let target =
        if test.uses(&session.name) { format!("{} = ", session.name) } else { String::new() };
    enclose(&format!("{target}{function}("), &arguments, ")")
}

fn send(start: &str, call: &Call) -> String {
    let mut arguments = arguments(&call.request);
    arguments.extend(call.within.map(|seconds| format!("within={seconds:?}")));
    arguments.extend((call.follow != Follow::No).then(|| "follow=True".into()));
    arguments.extend(call.channel_name().map(|name| format!("channel=\"{name}\"")));
    arguments.extend(call.watches_logs.then(|| "watch_logs=True".into()));
    enclose(
        &format!("{start}{}.send(", call.session.as_deref().unwrap_or("anonymous()")),
        &arguments,
        ")",
    )
}

fn arguments(request: &Request) -> Vec<String> {
    let root = if request.root == Root::Origin { "origin() + " } else { "" };
    let mut arguments =
        vec![string(&request.method), format!("{root}{}", template(&request.target))];
    arguments.extend(keyword("headers", &request.headers_beside_json()));
    arguments.extend(keyword("cookies", &request.cookies));
    arguments.extend(match (&request.json, &request.body) {
        (Some(tree), _) => Some(format!("json={}", json(tree))),
        (None, Some(body)) if body.is_binary() => Some(enclose("body=[", &terms(body), "]")),
        (None, body) => body.as_ref().map(|body| format!("body={}", template(body))),
    });
    arguments
}

/// Pairs as a dictionary, or as a list where a name repeats.
fn keyword(keyword: &str, pairs: &Pairs) -> Option<String> {
    pairs.first()?;
    let repeats =
        (1..pairs.len()).any(|index| pairs[..index].iter().any(|pair| pair.0 == pairs[index].0));
    let items = pairs.iter().map(|(name, value)| (string(name), template(value)));
    let item = |(name, value)| {
        if repeats { format!("({name}, {value})") } else { format!("{name}: {value}") }
    };
    let (open, close) = if repeats { ("[", "]") } else { ("{", "}") };
    Some(enclose(&format!("{keyword}={open}"), &items.map(item).collect::<Vec<_>>(), close))
}

fn require(check: &Check) -> String {
    let expected = string(&source::message(&check.fact.to_string()));
    enclose("require(", &[condition(check), expected, check.answer.clone()], ")")
}

fn verdict(verdict: &Verdict) -> String {
    let flaw = verdict.flaw().map(condition).collect::<Vec<_>>().join(" and ");
    let mut lines: Vec<String> = verdict.premises.iter().map(require).collect();
    let message = string(&source::message(&verdict.message));
    lines.push(enclose(&format!("{}.fail(", verdict.decisive.answer), &[message], ")"));
    format!("if {flaw}:\n{}", indent(&lines.join("\n"), 4))
}

fn condition(check @ Check { answer, fact, subject }: &Check) -> String {
    match fact {
        Fact::Status { min, max } if min == max => format!("{answer}.status == {min}"),
        Fact::Status { min, max } => format!("{min} <= {answer}.status <= {max}"),
        Fact::NoAnswer(_) => format!("{answer}.is_missing"),
        Fact::Not(fact) => format!("not ({answer}.is_missing or {})", condition(&check.of(fact))),
        Fact::HeaderContains { name, text } => {
            format!("{answer}.header_contains({}, {})", string(name), string(text))
        }
        Fact::CalledBack {} => format!("was_visited({subject})"),
        Fact::Calls { min, max, .. } if min == max => format!("{subject} == {min}"),
        Fact::Calls { min, max: usize::MAX, .. } => format!("{subject} >= {min}"),
        Fact::Calls { min, max, .. } => format!("{min} <= {subject} <= {max}"),
        Fact::MediaType(media_type) => format!("{answer}.media_type == {}", string(media_type)),
        Fact::BodyContains(needle) => format!("{} in {answer}.text", string(needle)),
        Fact::BodyMatches(pattern) => format!("{answer}.matches({})", string(pattern)),
        Fact::Reveals { place, .. } => {
            format!("reveals({answer}.{}, {subject})", plan::watched(*place))
        }
        Fact::Executes(_) => unreachable!("the plan leaves out what only the agent sees"),
        Fact::LogContains(needle) => format!("{} in {answer}.log", string(needle)),
        Fact::Slower { milliseconds } => format!("{answer}.milliseconds >= {milliseconds}"),
        Fact::WeakCipher {} => format!("{answer}.is_weak_handshake"),
        Fact::NotJson {} => format!("{answer}.is_not_json"),
        Fact::Json { at, is } => {
            let (helper, value) = plan::predicate(is);
            let value = any_json(&value);
            format!("{answer}.at({}).{helper}({value})", string(at))
        }
    }
}
