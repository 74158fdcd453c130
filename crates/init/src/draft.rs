//! Decides what the new file says.

use std::path::{Component, Path, PathBuf};

use shakedown_model::access::{Setting, TokenSource};
use shakedown_model::{Login, LoginKind};
use shakedown_runner::{Runner, shown_url};
use url::Url;

use crate::document::is_url;
use crate::propose::{self, Proposal};
use crate::render::{Draft, kind_name};
use crate::secrets::Variables;
use crate::subject::{Subject, origin_of};
use crate::wfc::AuthFile;
use crate::{Env, Options, Voice, operations, users};

pub(crate) struct Drafter<'a> {
    pub options: &'a Options,
    pub subject: &'a Subject,
    pub runner: Option<&'a Runner>,
    pub env: Env<'a>,
}

impl Drafter<'_> {
    pub async fn draft(&self, auth_file: Option<&AuthFile>, voice: &mut Voice<'_>) -> Draft {
        let Self { options, subject, .. } = self;
        let folder = options.path.parent().unwrap_or(Path::new(""));
        let mut variables = Variables::default();
        let headers = options.headers.iter().map(|(name, setting)| match setting {
            Setting::Plain(_) => (name.clone(), setting.clone()),
            Setting::Secret(secret) => (
                name.clone(),
                Setting::Secret(variables.secret(&[&secret.variable], secret.expose())),
            ),
        });
        let mut draft = Draft {
            url: subject.target.url.as_deref().map(|url| self.with_port(url)),
            server: subject.api.servers.iter().find(|server| server.starts_with("http")).cloned(),
            openapi: subject.location.as_deref().map(|location| match is_url(location) {
                true => self.with_port(location),
                false => relative(Path::new(location), folder),
            }),
            allow_hosts: options.allow_hosts.clone(),
            headers: headers.collect(),
            command: options.command.clone(),
            directory: Some(relative(Path::new("."), folder)).filter(|path| path != "."),
            ..Draft::default()
        };
        if let Some(operation) = operations::reset(&subject.api) {
            let summary =
                operation.summary.as_ref().map(|text| format!(": \"{text}\"")).unwrap_or_default();
            let reason = format!("{} looks like one{summary}.", operation.name());
            voice.say(&format!("Reset hook: {reason} It is written commented out."));
            draft.reset = Some((operations::endpoint(operation), reason));
        }
        self.access(&mut draft, auth_file, &mut variables, voice).await;
        match &draft.inactive {
            Some(why) => voice.say(&format!("Login: commented out, because {why}.")),
            None => {
                let Proposal { login, reason, .. } = &draft.login;
                voice.say(&format!("Login: {}, because {reason}.", kind_name(login.kind)));
            }
        }
        draft.login.doubts.iter().for_each(|doubt| voice.say(&format!("To check: {doubt}.")));
        draft
    }

    /// Puts `{port}` back where the app's port was chosen for this one start.
    fn with_port(&self, url: &str) -> String {
        let Self { options, subject, .. } = self;
        let mut given = options.command.iter().chain(&options.url).chain(&options.target);
        let own = subject
            .target
            .url
            .as_deref()
            .map(origin_of)
            .filter(|_| given.any(|text| text.contains("{port}")));
        let parts = own.and_then(|own| Some((own.rsplit_once(':')?.0, url.strip_prefix(own)?)));
        parts.map_or(url.to_owned(), |(host, rest)| format!("{host}:{{port}}{rest}"))
    }

    async fn access(
        &self,
        draft: &mut Draft,
        auth_file: Option<&AuthFile>,
        variables: &mut Variables,
        voice: &mut Voice<'_>,
    ) {
        let Self { options, subject, env, .. } = self;
        // Without an app, the reserved name stands for wherever it will be.
        let unknown = format!("{UNKNOWN_ORIGIN}{}", subject.api.base_path);
        let Ok(base) = Url::parse(subject.target.url.as_ref().unwrap_or(&unknown)) else { return };
        let mut proposal = None;
        if let Some(file) = auth_file {
            let (path, carried) = (file.path.display(), file.carry(&base, variables));
            carried.notes.iter().for_each(|note| voice.say(&format!("{path}: {note}.")));
            let fixed = Login { kind: LoginKind::Header, ..Login::default() };
            let login = carried.login.or((!carried.users.is_empty()).then_some(fixed));
            proposal = login.map(|login| Proposal::new(login, format!("{path} says so")));
            draft.users = carried.users;
        }
        if proposal.is_none() {
            proposal = self.propose(&base, draft, voice).await;
        }
        let has_own_header =
            draft.headers.values().any(|value| matches!(value, Setting::Secret(_)));
        let no_users = draft.users.is_empty() && options.users.is_empty();
        let is_open = |proposal: &Proposal| {
            no_users && auth_file.is_none() && !subject.asks_for_credentials(&proposal.login)
        };
        draft.inactive = match proposal.as_ref().filter(|proposal| !is_open(proposal)) {
            _ if has_own_header && no_users => Some("the given headers carry credentials".into()),
            None if subject.target.url.is_none() => {
                Some("the document asks for no credentials".into())
            }
            None => Some("the app asks for no credentials".into()),
            Some(proposal) if proposal.is_elsewhere => Some(format!(
                "it would send secrets to {}, which only the document names; uncomment it if that is your test server",
                origin_of(&proposal.login.path)
            )),
            Some(_) => None,
        };
        draft.login = proposal.unwrap_or_else(|| {
            let token = Some(TokenSource::Json("/access_token".into()));
            Proposal::new(Login { path: "/auth/login".into(), token, ..Login::default() }, "")
        });

        let mut given = options.users.clone();
        given.retain(|(name, _)| draft.users.iter().all(|user| user.name != *name));
        draft.users.extend(users::for_login(&draft.login.login, &given, *env, variables));
        if no_users {
            draft.users = users::placeholders(&draft.login.login);
            draft.users_are_placeholders = true;
        }
        let own_logins = draft.users.iter_mut().filter_map(|user| user.login.as_mut());
        for login in own_logins.chain([&mut draft.login.login]) {
            login.path = self.with_port(&login.path);
            if login.path.starts_with(UNKNOWN_ORIGIN) {
                draft.login.doubts.push("put the app's origin into the login's `path`".into());
            }
        }
    }

    /// The proposal that lets a given user in, else the likeliest.
    async fn propose(
        &self,
        base: &Url,
        draft: &mut Draft,
        voice: &mut Voice<'_>,
    ) -> Option<Proposal> {
        let Subject { api, survey, .. } = self.subject;
        let proposals = self.subject.proposals(base);
        let user_of = |login: &Login| {
            let all =
                users::for_login(login, &self.options.users, self.env, &mut Variables::default());
            all.into_iter().find(|user| users::lacks(user).is_none())
        };
        let sends = propose::token_uses(api, survey);
        if let Some(trial) = self.subject.trial(self.runner)
            && let Some((proven, user)) = trial.choose(&proposals, &sends, user_of).await
        {
            if draft.openapi.is_none()
                && let Some(url) = trial.document(&proven.login, &user).await
            {
                voice.say(&format!("Document: {}, which only users can read.", shown_url(&url)));
                draft.openapi = Some(self.with_port(&url));
            }
            return Some(proven);
        }
        proposals.into_iter().next()
    }
}

const UNKNOWN_ORIGIN: &str = "http://app.invalid";

/// A path as seen from a folder, so that the file still works in another checkout.
fn relative(path: &Path, folder: &Path) -> String {
    let whole = |path: &Path| {
        let path = Path::new(".").join(path);
        path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path)
    };
    let (path, folder) = (whole(path), whole(folder));
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let joined: PathBuf = up.chain(path.components().skip(shared)).collect();
    match joined.to_string_lossy() {
        _ if shared <= 1 => path.to_string_lossy().into_owned(),
        text if text.is_empty() => ".".to_owned(),
        text => text.into_owned(),
    }
}
