//! Finds the login for a run whose configuration names users and no login.

use shakedown_model::{Access, Login, LoginKind, Target, User};
use shakedown_runner::Runner;
use url::Url;

use crate::document::is_url;
use crate::render::kind_name;
use crate::subject::{self, Pointer, Subject, origin_of};
use crate::{InitError, Voice, propose};

pub struct FoundLogin {
    pub login: Login,
    /// Such as "form, because the page /login has a login form".
    pub reason: String,
}

/// The first user with a password and no login to use it in.
pub fn lacks_login(access: &Access) -> Option<&User> {
    access.users.iter().find(|user| user.password.is_some() && access.login_of(user).is_none())
}

/// The login that lets the user of [`lacks_login`] in, found as `init` finds it. `named` is the document, or
/// any page of the app. It calls the reset hook first, which may be what creates the users.
pub async fn find_login(target: &Target, named: Option<&str>) -> Result<FoundLogin, InitError> {
    let pointer = match named {
        Some(url) if is_url(url) => Pointer::Page(url.to_owned()),
        Some(file) => Pointer::Document(file.to_owned()),
        None => Pointer::Nothing,
    };
    let access = Access { headers: target.access.headers.clone(), ..Access::default() };
    let visitor = Target { access, ..target.clone() };
    let runner = subject::connect(&visitor, &pointer).await?.ok_or(InitError::NoTarget)?;
    let found = async {
        let quiet = &mut Voice(&mut |_| ());
        let subject = Subject::examine(Some(&runner), target, &pointer, quiet).await?;
        runner.exclusive().await.reset().await;
        choose(&runner, &subject).await
    }
    .await;
    runner.shutdown().await;
    found
}

pub(crate) async fn choose(runner: &Runner, subject: &Subject) -> Result<FoundLogin, InitError> {
    let user = lacks_login(&subject.target.access);
    let (base, trial) = (Url::parse(&runner.url()).ok(), subject.trial(Some(runner)));
    let (Some(user), Some(base), Some(trial)) = (user, base, trial) else {
        return Err(InitError::NoLogin);
    };
    let mut proposals = subject.proposals(&base);
    proposals.retain(|own| own.login.kind != LoginKind::Header && own.login.client_id.is_none());
    let Some(likeliest) = proposals.first() else { return Err(InitError::NoLogin) };
    let sends = propose::token_uses(&subject.api, &subject.survey);
    let Some((mut proven, _)) = trial.choose(&proposals, &sends, |_| Some(user.clone())).await
    else {
        let (user, tried) = (user.name.clone(), likeliest.reason.clone());
        return Err(InitError::NotLetIn { user, tried });
    };
    // The run may have another port and another base path than this visit.
    let Login { path, kind, .. } = &mut proven.login;
    if let Some(rooted) = path.strip_prefix(origin_of(base.as_str())) {
        *path = rooted.to_owned();
    } else if path.starts_with('/') {
        path.insert_str(0, base.path().trim_end_matches('/'));
    }
    let reason = format!("{}, because {}", kind_name(*kind), proven.reason);
    Ok(FoundLogin { login: proven.login, reason })
}
