//! One Hurl file for each test, and a script that hands them secrets and fresh values.

mod file;
mod syntax;

use std::collections::BTreeSet;

use shakedown_model::Secret;
use shakedown_model::access::variable_name;

use crate::File;
use crate::plan::{Argument, Encoding, Gap, Handshake, Input, Plan, Statement, Test};
use crate::shell;
use file::Written;

/// Removes from the plan the tests that Hurl cannot express, and notes why.
pub fn write(plan: &mut Plan) -> Vec<File> {
    let mut files = shell::shared_files();
    files.push(File::text("lib/hurl.sh", include_str!("../../assets/shell/hurl.sh")));
    let mut run = String::from(
        "#!/usr/bin/env bash\n# Runs the tests whose paths contain the argument; without one, all.\n\
         cd \"$(dirname \"$0\")\" || exit\nsource lib/values.sh\nsource lib/runner.sh\nsource lib/hurl.sh\n",
    );
    run += &shell::base_url(plan);
    let mut notes = BTreeSet::new();
    let mut tests = std::mem::take(&mut plan.tests);
    let commands = replace_commands(plan);
    tests.retain_mut(|test| {
        match take_tokens_from_variables(test, &commands, &mut notes)
            .and_then(|()| file::write(plan, test))
        {
            Ok(written) => {
                let path = format!("{}/test_{}.hurl", test.group.name(), test.name);
                run += &function(plan, test, &path, &written);
                notes.extend(written.limits.iter().map(|limit| format!("{}: {limit}", test.name)));
                files.push(File::text(path, written.code));
                true
            }
            Err(gap) => {
                notes.insert(gap.note(&test.name));
                false
            }
        }
    });
    plan.tests = tests;
    plan.notes.extend(notes);
    files.push(File::text("run.sh", run + "\nsummarize\n"));
    files
}

/// Turns each login by command into one by a fixed token, and returns their indices.
fn replace_commands(plan: &mut Plan) -> Vec<usize> {
    let logins = plan.logins.iter_mut().enumerate();
    let commands = logins.filter(|(_, login)| matches!(login.handshake, Handshake::Command(_)));
    commands
        .map(|(index, login)| {
            login.handshake = Handshake::Token;
            index
        })
        .collect()
}

fn take_tokens_from_variables(
    test: &mut Test,
    commands: &[usize],
    notes: &mut BTreeSet<String>,
) -> Result<(), Gap> {
    for statement in &mut test.statements {
        if let Statement::Open(session) = statement
            && let Some(sign_in) =
                session.sign_in.as_mut().filter(|own| commands.contains(&own.login))
        {
            let Argument::Text(username) = &sign_in.username else {
                return Err(Gap::Unsupported("run a login command for a new account"));
            };
            let variable = variable_name(&[username, "token"]);
            notes.insert(format!(
                "{}: Hurl cannot run the login command, so the token comes from {variable}",
                test.name
            ));
            sign_in.password = Argument::Input(Input::secret(&Secret::new("", variable)));
        }
    }
    Ok(())
}

/// A Hurl variable holds its value encoded, because a placeholder takes no filter.
fn variant(name: &str, encoding: Encoding) -> String {
    match encoding {
        Encoding::Plain => name.to_owned(),
        Encoding::Json | Encoding::JsonString | Encoding::BetweenQuotes => {
            format!("{name}__in_json")
        }
        _ => format!("{name}__{}", encoding.helper()),
    }
}

/// The part of `run.sh` that runs one file.
fn function(plan: &Plan, test: &Test, path: &str, written: &Written) -> String {
    let mut lines: Vec<String> =
        plan.variables_of(test).iter().map(|name| format!("need {name}")).collect();
    for (name, encoding) in &written.secrets {
        let helper = match encoding {
            Encoding::Json | Encoding::JsonString => "between_quotes",
            other => other.helper(),
        };
        lines.push(format!(
            "hurl_secret {} \"$({helper} \"$(secret {name})\")\"",
            variant(name, *encoding)
        ));
    }
    for statement in &test.statements {
        if let Statement::Fresh { name, fresh } = statement {
            lines.push(format!("hurl_variable {name} \"$({})\"", shell::fresh(fresh)));
        }
    }
    let refusable: String = written.refusable.iter().map(|entry| format!(" {entry}")).collect();
    lines.push(format!("hurl_file {path}{refusable}"));
    format!("\ntest_{0}() {{\n  {1}\n}}\nrun_test {path} test_{0}\n", test.name, lines.join("\n  "))
}
