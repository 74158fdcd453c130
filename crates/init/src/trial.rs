//! Tries logins against the running app. It never calls the reset hook.

use shakedown_model::access::{TokenSource, TokenUse};
use shakedown_model::{Access, Login, LoginKind, Target, User};
use shakedown_runner::{LoginError, Runner, RunnerError};

use crate::propose::Proposal;
use crate::survey::Survey;
use crate::{find_document, site};

/// Each proposal that is tried may cost the user a failed attempt, and apps lock accounts after a few.
const MAX_PROPOSALS: usize = 3;
const MAX_TOKEN_USES: usize = 6;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{}", without_user(.0))]
    Login(#[from] RunnerError),
    #[error(
        "{0} answers 401 even after the login; check login.token, login.header and login.prefix"
    )]
    Unauthorized(String),
}

fn without_user(error: &RunnerError) -> String {
    match error {
        RunnerError::Login { cause, .. } => cause.to_string(),
        other => other.to_string(),
    }
}

impl Refusal {
    fn cause(&self) -> Option<&LoginError> {
        match self {
            Self::Login(RunnerError::Login { cause, .. }) => Some(cause),
            _ => None,
        }
    }

    /// The credentials may be right, and only sent in the wrong way.
    fn is_about_sending(&self) -> bool {
        matches!(self, Self::Unauthorized(_))
            || matches!(self.cause(), Some(LoginError::NotAccepted { .. }))
    }
}

/// A login that was not refused.
pub(crate) struct Admission {
    /// A request that was refused before and is not now.
    pub evidence: Option<String>,
    /// False if the credentials are fixed and nothing has shown that the app reads them.
    pub is_proven: bool,
    /// Where the answer had the token.
    token: Option<TokenSource>,
}

pub(crate) struct Trial<'a> {
    /// It keeps the app running.
    pub visitor: &'a Runner,
    /// With the URL that the app answers under, and without a command or a hook.
    pub target: &'a Target,
    pub survey: &'a Survey,
    /// An operation that looks like a reset hook.
    pub reset: Option<String>,
}

impl Trial<'_> {
    /// A runner for each attempt, since a runner's users are fixed and one failure ends its preparation.
    async fn runner(&self, login: Option<&Login>, user: &User) -> Result<Runner, RunnerError> {
        let mut login = user.login.as_ref().or(login).cloned();
        login.iter_mut().for_each(|login| login.path = self.visitor.fill_port(&login.path));
        let users = vec![User { supervises: Vec::new(), login: None, ..user.clone() }];
        let access = Access { login, users, headers: self.target.access.headers.clone() };
        Runner::start(Target { access, ..self.target.clone() }, Default::default()).await
    }

    pub async fn user(&self, login: Option<&Login>, user: &User) -> Result<Admission, Refusal> {
        let runner = self.runner(login, user).await?;
        let evidence = self.enter(&runner, &user.name).await;
        runner.shutdown().await;
        let (evidence, learnt) = (evidence?, runner.access().login.unwrap_or_default());
        let is_fixed =
            matches!(learnt.kind, LoginKind::Basic | LoginKind::Header | LoginKind::Command);
        Ok(Admission { is_proven: evidence.is_some() || !is_fixed, evidence, token: learnt.token })
    }

    async fn enter(&self, runner: &Runner, user: &str) -> Result<Option<String>, Refusal> {
        let probes: Vec<_> = self.survey.refused.iter().map(|(probe, _)| probe.clone()).collect();
        runner.prepare(&probes).await?;
        let mut unauthorized = None;
        for (request, before) in &self.survey.refused {
            let name = format!("{} {}", request.method, request.path);
            let Some(answer) = site::send(runner, request.clone(), Some(user)).await else {
                continue;
            };
            let after = answer.status;
            if after == 401 {
                unauthorized.get_or_insert(name);
            } else if after != *before && after < 500 && (*before == 401 || !site::refuses(&answer))
            {
                return Ok(Some(format!("{name} answers {after} instead of {before}")));
            }
        }
        unauthorized.map_or(Ok(None), |name| Err(Refusal::Unauthorized(name)))
    }

    /// The URL of a document that only users may read.
    pub async fn document(&self, login: &Login, user: &User) -> Option<String> {
        let runner = self.runner(Some(login), user).await.ok()?;
        let found = find_document(&runner).await;
        runner.shutdown().await;
        found.map(|(url, _)| url)
    }

    /// The first proposal that lets a user in, corrected by what the app answered, and that user.
    /// `user_of` gives the user with the secret that a login needs, if it is known.
    pub async fn choose(
        &self,
        proposals: &[Proposal],
        sends: &[TokenUse],
        user_of: impl Fn(&Login) -> Option<User>,
    ) -> Option<(Proposal, User)> {
        for proposal in
            proposals.iter().filter(|proposal| !proposal.is_elsewhere).take(MAX_PROPOSALS)
        {
            let Some(user) = user_of(&proposal.login) else { continue };
            let mut proposal = proposal.clone();
            if self.correct(&mut proposal.login, &user, sends).await {
                return Some((proposal, user));
            }
        }
        None
    }

    /// Varies where the token is read and how it is sent, until the login is proven. It stops at a wrong password.
    async fn correct(&self, login: &mut Login, user: &User, sends: &[TokenUse]) -> bool {
        let usual = ["Bearer ", "Token "]
            .map(|prefix| TokenUse { prefix: prefix.into(), ..TokenUse::default() });
        let mut tried = Vec::new();
        loop {
            match self.user(Some(login), user).await {
                Ok(admission) => {
                    login.token = admission.token;
                    return admission.is_proven;
                }
                Err(refusal) if matches!(refusal.cause(), Some(LoginError::NoToken { .. })) => {
                    if login.token.take().is_none() {
                        return false;
                    }
                }
                Err(refusal) if refusal.is_about_sending() && login.kind != LoginKind::Basic => {
                    tried.push(login.send.clone());
                    match sends.iter().chain(&usual).find(|send| !tried.contains(*send)) {
                        Some(send) if tried.len() < MAX_TOKEN_USES => login.send = send.clone(),
                        _ => return false,
                    }
                }
                Err(_) => return false,
            }
        }
    }
}
