//! Turns the passwords that a project types into references to their users.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::text::words;
use url::Url;

use super::{Command, Gesture, Project, Test, Verb};

/// A variable of this name, followed by a login name, is that user's password.
pub const PASSWORD_OF: &str = "password:";
/// A shorter password may be an ordinary word elsewhere in the project.
const DISTINCTIVE: usize = 8;
const NOBODY: &str = "nobody";
const REFUSED: [&str; 8] =
    ["bad", "wrong", "invalid", "incorrect", "fail", "fails", "failed", "denied"];

/// A command whose text is a password.
struct Typed {
    test: usize,
    command: usize,
    user: String,
    password: String,
    /// Its test is about a login that fails, or it is another secret, such as a key.
    is_wrong: bool,
}

impl Project {
    /// The login names whose passwords it needs.
    pub fn users(&self) -> IndexSet<&str> {
        let commands = self.tests.iter().flat_map(|test| &test.commands);
        let variables =
            commands.flat_map(|own| [&own.target, &own.value]).flat_map(|own| own.split("${"));
        let names =
            variables.filter_map(|own| Some(own.strip_prefix(PASSWORD_OF)?.split_once('}')?.0));
        names.filter(|name| !name.ends_with(')')).collect()
    }
}

pub(super) fn replace(project: &mut Project) {
    let commands = || project.tests.iter().flat_map(|test| &test.commands);
    let secret_fields = commands().filter(|own| types(own) && is_secret_field(own));
    let variables = Vec::from_iter(secret_fields.map(|own| own.value.clone()));
    let tests = project.tests.iter().enumerate();
    let typed = Vec::from_iter(tests.flat_map(|(index, test)| find(index, test, &variables)));
    let references = references(&typed);
    for Typed { test, command, user, password, .. } in &typed {
        let text = text_of(&mut project.tests[*test].commands[*command]);
        *text = text.replacen(password, &references[&(user.as_str(), password.as_str())], 1);
    }
    for command in project.tests.iter_mut().flat_map(|test| &mut test.commands) {
        let is_distinctive =
            |own: &str| own.len() >= DISTINCTIVE && !own.chars().all(char::is_alphabetic);
        for ((_, password), reference) in
            references.iter().filter(|((_, own), _)| is_distinctive(own))
        {
            command.fallbacks.retain(|locator| !locator.contains(password));
            for text in [&mut command.target, &mut command.value] {
                *text = text.replace(password, reference);
            }
        }
        if word(command) == "open" {
            drop_credentials(&mut command.target);
        }
    }
    project.urls.iter_mut().for_each(drop_credentials);
}

/// A user's likeliest password is the user's own. Any other belongs to a user that does not exist.
fn references(typed: &[Typed]) -> IndexMap<(&str, &str), String> {
    let mut ranked = Vec::from_iter(typed);
    let uses = |one: &Typed| typed.iter().filter(|own| own.password == one.password).count();
    ranked.sort_by_cached_key(|one| (one.is_wrong, usize::MAX - uses(one)));
    let (mut references, mut counts) = (IndexMap::new(), HashMap::<&str, usize>::new());
    for Typed { user, password, is_wrong, .. } in ranked {
        references.entry((user.as_str(), password.as_str())).or_insert_with(|| {
            let count = counts.entry(user).or_insert(usize::from(*is_wrong));
            *count += 1;
            let other = if *count > 1 { format!(" ({count})") } else { String::new() };
            format!("${{{PASSWORD_OF}{user}{other}}}")
        });
    }
    references
}

/// `variables` are the texts that the project types into fields for passwords.
fn find(index: usize, test: &Test, variables: &[String]) -> Vec<Typed> {
    let is_wrong = words(&test.name).iter().any(|word| REFUSED.contains(&word.as_str()));
    let (mut found, mut stored) = (Vec::new(), HashMap::new());
    let (mut last, mut named) = (None, None);
    for (number, command) in test.commands.iter().enumerate() {
        let (text, label, is_secret) = match word(command) {
            "store" => {
                let variable = format!("${{{}}}", command.value);
                let is_typed = variables.iter().any(|own| own.contains(&variable));
                stored.insert(variable, command.target.as_str());
                (&command.target, &command.value, is_typed || is_secret_name(&command.value))
            }
            _ if types(command) => (&command.value, &command.target, is_secret_field(command)),
            _ => continue,
        };
        let literal = text.split("${").next().unwrap_or_default();
        if is_secret && !literal.is_empty() {
            let user: &str = named.or(last).unwrap_or(NOBODY);
            let (user, password) = (user.replace(['{', '}'], ""), literal.to_owned());
            let is_wrong = is_wrong || (is_secret_name(label) && !is_password_name(label));
            found.push(Typed { test: index, command: number, user, password, is_wrong });
        } else if !is_secret {
            let Some(text) =
                stored.get(text).copied().or(Some(literal)).filter(|own| !own.is_empty())
            else {
                continue;
            };
            last = Some(text);
            if ["user", "login", "mail"].iter().any(|word| label.to_lowercase().contains(word)) {
                named = Some(text);
            }
        }
    }
    found
}

/// A disabled command is stored too.
fn word(command: &Command) -> &str {
    command.word.trim_start_matches('/')
}

fn types(command: &Command) -> bool {
    matches!(Verb::of(word(command)), Some(Verb::Gesture(Gesture::Type | Gesture::SendKeys)))
}

fn text_of(command: &mut Command) -> &mut String {
    if word(command) == "store" { &mut command.target } else { &mut command.value }
}

fn is_secret_field(command: &Command) -> bool {
    let is_secret = |locator: &String| {
        // What comes before the last step of a locator names the form or the page.
        let last = locator.rsplit(['/', '>']).next().unwrap_or_default();
        let own = last.split_once('=').filter(|(kind, _)| matches!(*kind, "id" | "name"));
        is_password_name(last) || own.is_some_and(|(_, name)| is_secret_name(name) || name == "pw")
    };
    is_secret(&command.target) || command.fallbacks.iter().any(is_secret)
}

fn drop_credentials(text: &mut String) {
    if let Ok(mut url) = Url::parse(text)
        && url.password().is_some()
        && url.set_password(None).and(url.set_username("")).is_ok()
    {
        *text = url.into();
    }
}
