//! A login as a function.

use shakedown_model::Extract;

use super::literals::{string, template};
use super::{arguments, keyword};
use crate::plan::{Encoding, Handshake, Login};
use crate::source::{enclose, indent};

pub fn login(login: &Login) -> String {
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
