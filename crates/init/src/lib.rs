//! The first run: finds an API's document, proposes a login, tries it, and writes `shakedown.toml`.
//!
//! Every request goes through the runner. Apart from logins, only GET requests are sent.

mod discover;
mod document;
mod draft;
mod error;
pub mod fields;
mod form;
mod operations;
mod propose;
mod render;
mod scout;
mod secrets;
mod site;
mod subject;
mod survey;
mod trial;
mod users;
mod wfc;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakedown_config::parse_url;
use shakedown_model::access::Setting;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Login, Target, User};

pub use discover::{find_base_path, find_document, find_document_from, is_site};
pub use document::{DocumentError, is_url, load_document};
pub use error::InitError;
pub use operations::{probes, says_login, says_logout};
pub use scout::{FoundLogin, find_login, lacks_login};
pub use subject::origin_of;

use crate::draft::Drafter;
use crate::subject::{Pointer, Subject};
use crate::trial::{Admission, Trial};
use crate::wfc::AuthFile;

#[derive(Clone, Default)]
pub struct Options {
    /// A site's URL, or a document's URL or file. Without it, a document in the folder of `path`, or else
    /// the app that `url` or `command` gives.
    pub target: Option<String>,
    pub url: Option<String>,
    /// The file to write.
    pub path: PathBuf,
    /// Names with passwords; without one, `NAME_PASSWORD` from the environment. Where the API takes
    /// fixed tokens or OAuth clients, the password is the token or the client's secret.
    pub users: Vec<(String, Option<String>)>,
    /// A Web Fuzzing Commons auth file, in YAML or JSON.
    pub auth_file: Option<PathBuf>,
    pub allow_hosts: Vec<String>,
    pub headers: Vec<(String, Setting)>,
    /// Starts the app.
    pub command: Vec<String>,
}

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Makes each line inert before the caller prints it.
struct Voice<'a>(&'a mut dyn FnMut(&str));

impl Voice<'_> {
    fn say(&mut self, line: &str) {
        (self.0)(&inert(&clip(line, 600)));
    }
}

/// Writes the file unless it exists, and tries its users. `say` gets one line at a time, without secrets.
/// A failed login is an error, but the file is written all the same.
pub async fn init(
    options: Options,
    env: &dyn Fn(&str) -> Option<String>,
    say: &mut dyn FnMut(&str),
) -> Result<(), InitError> {
    let voice = &mut Voice(say);
    let names = || options.users.iter().map(|(name, _)| name);
    if names()
        .any(|name| !users::is_name(name) || names().filter(|other| *other == name).count() > 1)
    {
        return Err(InitError::UserName);
    }
    let exists = options.path.symlink_metadata().is_ok();
    let (mut target, pointer) = if exists {
        voice.say(&format!(
            "{} exists and is left as it is; trying its logins.",
            options.path.display()
        ));
        let config = shakedown_config::load(&options.path, env)?;
        config.warnings.iter().for_each(|warning| voice.say(&format!("Warning: {warning}")));
        if config.target.access.users.is_empty() {
            voice.say("It has no users.");
            return Ok(());
        }
        let pointer = match (config.openapi, &config.target.url) {
            (Some(location), _) => Pointer::Document(location),
            (None, Some(_)) => Pointer::Nothing,
            (None, None) => Pointer::of_argument(options.target.as_deref(), folder(&options.path))?,
        };
        (config.target, pointer)
    } else {
        (Target::default(), Pointer::of_argument(options.target.as_deref(), folder(&options.path))?)
    };
    target.url = options.url.as_deref().map(parse_url).transpose()?.or(target.url);
    target.allow_hosts.extend(options.allow_hosts.iter().cloned());
    target.access.headers.extend(options.headers.iter().cloned());
    if !options.command.is_empty() {
        target.app.command = options.command.clone();
    }
    let auth_file =
        options.auth_file.as_deref().filter(|_| !exists).map(AuthFile::read).transpose()?;

    let runner = subject::connect(&target, &pointer).await?;
    let outcome = async {
        let runner = runner.as_ref();
        let subject = Subject::examine(runner, &target, &pointer, voice).await?;
        if !exists {
            let drafter = Drafter { options: &options, subject: &subject, runner, env };
            return write_new(&drafter, auth_file.as_ref(), voice).await;
        }
        let trial = subject.trial(runner).ok_or(InitError::NoUrl(options.path.clone()))?;
        let mut login = target.access.login.clone();
        if lacks_login(&target.access).is_some() {
            let found = scout::choose(trial.visitor, &subject).await?;
            voice.say(&format!("Login: {}.", found.reason));
            login = Some(found.login);
        }
        try_users(&trial, login.as_ref(), &target.access.users, &options.path, voice).await
    }
    .await;
    if let Some(runner) = runner {
        runner.shutdown().await;
    }
    outcome
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

async fn write_new(
    drafter: &Drafter<'_>,
    auth_file: Option<&AuthFile>,
    voice: &mut Voice<'_>,
) -> Result<(), InitError> {
    let path = &drafter.options.path;
    let draft = drafter.draft(auth_file, voice).await;
    let rendered = render::render(&draft);
    create(path, &rendered.text)?;
    let schema = folder(path).join(render::SCHEMA_FILE);
    if schema.symlink_metadata().is_err() {
        create(&schema, &shakedown_config::json_schema())?;
    }
    voice.say(&format!("Wrote {}, with {} for editors.", path.display(), render::SCHEMA_FILE));

    let mut outcome = Ok(());
    let has_users = draft.inactive.is_none() && !draft.users_are_placeholders;
    if let Some(trial) = drafter.subject.trial(drafter.runner).filter(|_| has_users) {
        outcome = try_users(&trial, Some(&draft.login.login), &draft.users, path, voice).await;
    }
    let mut steps = Vec::new();
    if draft.url.is_none() {
        steps.push("set `url`".to_owned());
    }
    if draft.inactive.is_none() && draft.users_are_placeholders {
        steps.push("put the names of real accounts under [[users]]".to_owned());
    }
    let unset: Vec<_> =
        rendered.variables.into_iter().filter(|name| (drafter.env)(name).is_none()).collect();
    if !unset.is_empty() {
        steps.push(format!(
            "set {} in the environment (the file holds no secrets)",
            unset.join(", ")
        ));
    }
    if outcome.is_ok() {
        let untried =
            draft.url.is_none() || draft.users.iter().any(|user| users::lacks(user).is_some());
        if draft.inactive.is_none() && untried {
            steps.push("run `shakedown init` again to try the logins".to_owned());
        }
        steps.push("run `shakedown scan`".to_owned());
    }
    steps.iter().for_each(|step| voice.say(&format!("Next: {step}.")));
    outcome
}

/// Fails rather than replace a file, and leaves no half of one.
fn create(path: &Path, text: &str) -> Result<(), InitError> {
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder(path))?;
        File::create_new(path)?
            .write_all(text.as_bytes())
            .inspect_err(|_| drop(fs::remove_file(path)))
    };
    write().map_err(|cause| InitError::Write { path: path.to_owned(), cause })
}

async fn try_users(
    trial: &Trial<'_>,
    login: Option<&Login>,
    users: &[User],
    path: &Path,
    voice: &mut Voice<'_>,
) -> Result<(), InitError> {
    let (mut failed, mut tried) = (0, 0);
    for user in users {
        let name = &user.name;
        if let Some(variable) = users::lacks(user) {
            voice.say(&format!("{name}: not tried, because {variable} has no value."));
            continue;
        }
        tried += 1;
        voice.say(&match trial.user(login, user).await {
            Ok(Admission { evidence: Some(shown), .. }) => format!("{name}: logged in; {shown}."),
            Ok(Admission { is_proven: true, .. }) => format!("{name}: logged in."),
            Ok(_) => format!(
                "{name}: not refused, but no request was found that tells a user from a visitor."
            ),
            Err(refusal) => {
                failed += 1;
                format!("{name}: failed: {refusal}")
            }
        });
    }
    if let Some(reset) = trial.reset.as_ref().filter(|_| failed > 0 && failed == tried) {
        voice.say(&format!(
            "If {reset} is what creates these users, call it first: a run calls its reset hook, but init does not."
        ));
    }
    if failed == 0 {
        Ok(())
    } else {
        Err(InitError::Logins { failed, tried, path: path.to_owned() })
    }
}
