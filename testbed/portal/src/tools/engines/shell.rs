//! A shell's quoting, separators and substitutions. Its commands only note what they were asked to do.

use super::expressions::evaluate;

const MAX_SLEEP_SECONDS: u64 = 3;

#[derive(Default)]
pub struct Effects {
    pub output: String,
    /// What `curl` was given.
    pub address: Option<String>,
    /// What `sleep` was given.
    pub seconds: u64,
}

/// A word that the shell takes as it stands.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\"'\"'"))
}

pub fn run(line: &str) -> Effects {
    let mut effects = Effects::default();
    match interpret(line, &mut effects) {
        Some(output) => Effects { output, ..effects },
        None => Effects { output: "sh: syntax error\n".into(), ..Effects::default() },
    }
}

/// The line's output; none if it does not parse.
fn interpret(line: &str, effects: &mut Effects) -> Option<String> {
    let (mut output, mut command, mut quote) = (String::new(), String::new(), None);
    let mut rest = line;
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match (quote, next) {
            (Some(open), _) if open == next => quote = None,
            (None, '\\') => {
                let escaped = rest.chars().next()?;
                command.push(escaped);
                rest = &rest[escaped.len_utf8()..];
            }
            (None, '\'' | '"') => quote = Some(next),
            (None | Some('"'), '$') if rest.starts_with("((") => {
                let (sum, after) = rest[2..].split_once("))")?;
                command += &evaluate(sum, false)?.to_string();
                rest = after;
            }
            (None | Some('"'), '$') if rest.starts_with('(') => {
                let (inner, after) = rest[1..].split_once(')')?;
                command += interpret(inner, effects)?.trim_end();
                rest = after;
            }
            (None, '(' | ')') => return None,
            (None, '#') if command.ends_with(' ') => break,
            (None, ';' | '|' | '&' | '\n') => {
                output += &execute(&std::mem::take(&mut command), effects)
            }
            _ => command.push(next),
        }
    }
    quote.is_none().then(|| output + &execute(&command, effects))
}

fn execute(command: &str, effects: &mut Effects) -> String {
    let (program, arguments) = command.trim().split_once(' ').unwrap_or_default();
    match program {
        "echo" => return format!("{arguments}\n"),
        "host" if arguments.ends_with(".test") => return format!("{arguments} is 192.0.2.7\n"),
        "host" => return format!("{arguments} is unknown\n"),
        "curl" => effects.address = arguments.rsplit(' ').next().map(str::to_owned),
        "sleep" => effects.seconds = arguments.parse().unwrap_or(0).min(MAX_SLEEP_SECONDS),
        _ => {}
    }
    String::new()
}
