//! A login as a method.

use shakedown_model::Extract;

use super::literals::{string, template, text};
use super::{chain, links};
use crate::plan::{Handshake, Login, camel_case};
use crate::source::{enclose, indent};

pub fn login(login: &Login) -> String {
    let with_token_use = |start: &str, first: &[String]| {
        enclose(start, &[first, &login.token_use().map(|word| string(&word))].concat(), ");")
    };
    let use_token = |token: String| with_token_use("session.useToken(", &[token]);
    let finish = match &login.token {
        Some(Extract::Header(name)) => use_token(format!("answer.tokenInHeader({})", string(name))),
        Some(_) => use_token(format!("answer.token({})", string(login.output_pointer()))),
        None => "session.useCookies(answer);".into(),
    };
    let body = match &login.handshake {
        Handshake::Post(request) => {
            let send = |start, request| {
                chain(start, &[links(request, true), vec![".send()".into()]].concat()) + ";"
            };
            let mut lines = vec![send("Answer answer = session", request)];
            if let Some(retry) = &login.retry {
                let basic = enclose(
                    "client.useBasic(",
                    &[template(&retry.id), template(&retry.secret)],
                    ");",
                );
                let again = format!(
                    "Session client = session.copy();\n{basic}\n{}",
                    send("answer = client", &retry.request)
                );
                lines.push(format!("if (answer.statusIn(400, 403)) {{\n{}\n}}", indent(&again, 4)));
            }
            format!("{}\n{finish}", lines.join("\n"))
        }
        Handshake::Form(form) => {
            let mut links = [links(&form.request, true), vec![".loginForm()".into()]].concat();
            links.extend(
                form.username_field.iter().map(|name| format!(".usernameField({})", string(name))),
            );
            links.extend(
                form.password_field.iter().map(|name| format!(".passwordField({})", string(name))),
            );
            links.extend(
                form.fields
                    .iter()
                    .map(|(name, value)| format!(".field({}, {})", string(name), text(value))),
            );
            links.push(".submit(username, password)".into());
            format!("{};\n{finish}", chain("Answer answer = session", &links))
        }
        Handshake::Basic => "session.useBasic(username, password);".into(),
        Handshake::Token => use_token("password".into()),
        Handshake::Command(command) => {
            let mut run = vec!["username".to_owned(), "password".to_owned()];
            run.extend(command.iter().map(|word| string(word)));
            let output = with_token_use(
                "session.useOutput(",
                &["output".into(), string(login.output_pointer())],
            );
            format!("{}\n{output}", enclose("String output = runCommand(", &run, ");"))
        }
    };
    let name = camel_case(&login.name);
    format!(
        "static Session {name}(Session session, String username, String password) {{\n{}\n    return session;\n}}",
        indent(&body, 4)
    )
}
