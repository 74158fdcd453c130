//! A pytest suite that uses `requests`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use shakedown_model::{Extract, Fact, Fresh, text};

use crate::File;
use crate::plan::{
    self, Argument, Call, Check, Encoding, Handshake, Input, Json, Login, Pairs, Piece,
};
use crate::plan::{Plan, Request, Root, Session, Statement, Template, Test, Verdict};
use crate::source::{self, enclose, indent};

const ASSETS: [(&str, &str); 8] = [
    ("pytest.ini", include_str!("../assets/pytest/pytest.ini")),
    ("requirements.txt", include_str!("../assets/pytest/requirements.txt")),
    ("support/__init__.py", include_str!("../assets/pytest/support/__init__.py")),
    ("support/answer.py", include_str!("../assets/pytest/support/answer.py")),
    ("support/forms.py", include_str!("../assets/pytest/support/forms.py")),
    ("support/session.py", include_str!("../assets/pytest/support/session.py")),
    ("support/transport.py", include_str!("../assets/pytest/support/transport.py")),
    ("support/values.py", include_str!("../assets/pytest/support/values.py")),
];

/// What `support` exports, in the order of an import.
const HELPERS: [&str; 21] = [
    "Session",
    "anonymous",
    "as_text",
    "configure",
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
    "origin",
    "require",
    "reset_app",
    "run_command",
    "secret",
    "together",
    "wait",
];

pub fn write(plan: &Plan) -> Vec<File> {
    let mut files: Vec<File> = ASSETS.iter().map(|(path, code)| File::text(path, *code)).collect();
    let mut settings = vec![format!("default_url={}", string(&plan.url))];
    settings.extend(keyword("headers", &plan.headers));
    let conftest = enclose("configure(", &settings, ")");
    files.push(File::text(
        "conftest.py",
        module("Where the app is, and what every request carries.", &[], &[conftest]),
    ));
    if !plan.logins.is_empty() {
        let logins: Vec<String> = plan.logins.iter().map(login).collect();
        files.push(File::text("logins.py", module("How the users log in.", &[], &logins)));
    }
    for (name, group, tests) in plan.files() {
        let tests: Vec<String> = tests.iter().map(|own| test(plan, own)).collect();
        files.push(File::text(
            format!("test_{name}.py"),
            module(group.summary(), &plan.logins, &tests),
        ));
    }
    files
}

fn module(summary: &str, logins: &[Login], definitions: &[String]) -> String {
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
    format!("\"\"\"{summary}\"\"\"\n\n{imports}{gap}{code}\n")
}

fn login(login: &Login) -> String {
    let token_use = login.token_use().map(|word| string(&word));
    let use_token =
        |token: String| enclose("session.use_token(", &[&[token], &token_use[..]].concat(), ")");
    let finish = match &login.token {
        Some(Extract::Header(name)) => {
            use_token(format!("answer.token_in_header({})", string(name)))
        }
        Some(_) => use_token(format!("answer.token({})", string(login.output_pointer()))),
        None => "session.use_cookies(answer)".into(),
    };
    let body = match &login.handshake {
        Handshake::Post(request) => {
            let mut lines = vec![enclose("answer = session.send(", &arguments(request), ")")];
            if let Some(retry) = &login.retry {
                let basic = enclose(
                    "client.use_basic(",
                    &[template(&retry.id), template(&retry.secret)],
                    ")",
                );
                let send = enclose("answer = client.send(", &arguments(&retry.request), ")");
                lines.push("if answer.status in (400, 401, 403):".into());
                lines.push(indent(&format!("client = session.copy()\n{basic}\n{send}"), 4));
            }
            format!("{}\n{finish}", lines.join("\n"))
        }
        Handshake::Form(form) => {
            let mut arguments = arguments(&form.request);
            let names = [
                ("username_field", &form.username_field),
                ("password_field", &form.password_field),
            ];
            arguments.push("credentials=(username, password)".into());
            arguments.extend(
                names
                    .iter()
                    .filter_map(|(key, name)| Some(format!("{key}={}", string(name.as_ref()?)))),
            );
            let fields = form
                .fields
                .iter()
                .map(|(name, value)| (name.clone(), value.encoded(Encoding::Plain)));
            arguments.extend(keyword("fields", &fields.collect()));
            format!("{}\n{finish}", enclose("answer = session.submit_form(", &arguments, ")"))
        }
        Handshake::Basic => "session.use_basic(username, password)".into(),
        Handshake::Token => use_token("password".into()),
        Handshake::Command(command) => {
            let command: Vec<String> = command.iter().map(|word| string(word)).collect();
            let run = [enclose("[", &command, "]"), "username".into(), "password".into()];
            let output =
                [&["output".into(), string(login.output_pointer())], &token_use[..]].concat();
            format!(
                "{}\n{}",
                enclose("output = run_command(", &run, ")"),
                enclose("session.use_output(", &output, ")")
            )
        }
    };
    let parameters = ["username: str", "password: str", "headers: dict[str, str] | None = None"];
    let head =
        enclose(&format!("def {}(", login.name), &parameters.map(str::to_owned), ") -> Session:");
    format!("{head}\n{}", indent(&format!("session = Session(headers)\n{body}\nreturn session"), 4))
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
    lines.extend(test.statements.iter().map(|own| statement(plan, test, own)));
    format!("def test_{}() -> None:\n{}", test.name, indent(&lines.join("\n"), 4))
}

fn statement(plan: &Plan, test: &Test, statement: &Statement) -> String {
    match statement {
        Statement::Heading(role) => format!("\n# {}", plan::heading(*role)),
        Statement::Open(session) => open(plan, session),
        Statement::Keep { name, session } => format!("{name} = {session}.copy()"),
        Statement::Fresh { name, fresh } => match fresh {
            Fresh::Text { prefix, letters, suffix } => {
                format!(
                    "{name} = fresh_text({}, {}, {})",
                    string(prefix),
                    letters.min(&4096),
                    string(suffix)
                )
            }
            Fresh::Capitals { .. } => unreachable!("the plan refuses it"),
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
            Extract::HtmlField(_) | Extract::Cookie(_) | Extract::Between { .. } => {
                unreachable!("the plan refuses it")
            }
            Extract::LocationId => format!("{name} = {answer}.take_location_id()"),
            Extract::Text => format!("{name} = {answer}.take_text()"),
        },
        Statement::Wait { milliseconds } => format!("wait(milliseconds={milliseconds})"),
        Statement::Reset => "reset_app()".into(),
        Statement::Expect(check) => format!("assert {}, {}", condition(check), check.answer),
        Statement::Verdict(own) => verdict(own),
    }
}

fn open(plan: &Plan, session: &Session) -> String {
    let mut arguments = Vec::new();
    let function = session.sign_in.as_ref().map_or("Session", |sign_in| {
        let text = |argument: &Argument| template(&argument.encoded(Encoding::Plain));
        arguments.extend([text(&sign_in.username), text(&sign_in.password)]);
        &plan.logins[sign_in.login].name
    });
    arguments.extend(keyword("headers", &session.headers));
    enclose(&format!("{} = {function}(", session.name), &arguments, ")")
}

fn send(start: &str, call: &Call) -> String {
    let mut arguments = arguments(&call.request);
    arguments.extend(call.within.map(|seconds| format!("within={seconds:?}")));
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

fn verdict(verdict: &Verdict) -> String {
    let flaw = verdict.flaw().map(condition).collect::<Vec<_>>().join(" and ");
    let mut lines: Vec<String> = verdict
        .premises
        .iter()
        .map(|check| {
            let expected = string(&source::message(&check.fact.to_string()));
            enclose("require(", &[condition(check), expected, check.answer.clone()], ")")
        })
        .collect();
    let message = string(&source::message(&verdict.message));
    lines.push(enclose(&format!("{}.fail(", verdict.decisive.answer), &[message], ")"));
    format!("if {flaw}:\n{}", indent(&lines.join("\n"), 4))
}

fn condition(Check { answer, fact }: &Check) -> String {
    match fact {
        Fact::Status { min, max } if min == max => format!("{answer}.status == {min}"),
        Fact::Status { min, max } => format!("{min} <= {answer}.status <= {max}"),
        Fact::NoAnswer(_) => format!("{answer}.is_missing"),
        Fact::Not(_) | Fact::HeaderContains { .. } | Fact::CalledBack {} | Fact::Calls { .. } => {
            unreachable!("the plan refuses it")
        }
        Fact::MediaType(media_type) => format!("{answer}.media_type == {}", string(media_type)),
        Fact::BodyContains(needle) => format!("{} in {answer}.text", string(needle)),
        Fact::NotJson {} => format!("{answer}.is_not_json"),
        Fact::Json { at, is } => {
            let (helper, value) = plan::predicate(is);
            let parsed = || format!("from_json({})", string(&value.to_string()));
            let value = Json::of(&value).map_or_else(parsed, |tree| json(&tree));
            format!("{answer}.at({}).{helper}({value})", string(at))
        }
    }
}

fn json(tree: &Json) -> String {
    match tree {
        Json::Scalar(Value::Null) => "None".into(),
        Json::Scalar(Value::Bool(value)) => if *value { "True" } else { "False" }.into(),
        Json::Scalar(Value::String(text)) => string(text),
        Json::Scalar(number) => number.to_string(),
        Json::Hole(input, Encoding::Json) => value(input),
        Json::Hole(input, _) => format!("as_text({})", value(input)),
        Json::Array(items) => enclose("[", &items.iter().map(json).collect::<Vec<_>>(), "]"),
        Json::Object(members) => {
            let member =
                |(key, member): &(String, Json)| format!("{}: {}", string(key), json(member));
            enclose("{", &members.iter().map(member).collect::<Vec<_>>(), "}")
        }
    }
}

fn value(input: &Input) -> String {
    match input {
        Input::Variable(name) | Input::Random(name) => name.clone(),
        Input::Secret(name) => format!("secret(\"{name}\")"),
    }
}

fn terms(template: &Template) -> Vec<String> {
    let term = |piece: &Piece| match piece {
        Piece::Text(text) => string(text),
        Piece::Bytes(bytes) => format!("from_base64({})", string(&STANDARD.encode(bytes))),
        Piece::Hole(input @ Input::Secret(_), Encoding::Plain) => value(input),
        Piece::Hole(input, encoding) => format!("{}({})", encoding.helper(), value(input)),
    };
    template.0.iter().map(term).collect()
}

fn template(template: &Template) -> String {
    sum(&terms(template))
}

fn sum(terms: &[String]) -> String {
    match terms.len() {
        0 => "\"\"".into(),
        1..=8 => terms.join(" + "),
        // A very long sum overflows the stack of Python's compiler.
        _ => enclose("\"\".join([", terms, "])"),
    }
}

fn string(text: &str) -> String {
    let run = |(unit, count)| {
        if count == 1 { literal(unit) } else { format!("{} * {count}", literal(unit)) }
    };
    sum(&source::runs(text).into_iter().map(run).collect::<Vec<_>>())
}

fn literal(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let escape = |c: char| match c {
        '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c == quote => format!("\\{c}"),
        _ if text::is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_escaped_and_long_runs_multiplied() {
        assert_eq!(string("\"\"\"'\\u\0\n"), r#""\"\"\"'\\u\u0000\n""#);
        assert_eq!(string(&format!("{{\"{}", "ab".repeat(500))), r#"'{"' + "ab" * 500"#);
    }
}
