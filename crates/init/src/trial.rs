//! Tries logins against the running app. It never calls the reset hook.

use shakedown_model::access::{TokenSource, TokenUse, is_secret_name};
use shakedown_model::{Access, Login, LoginKind, Request, Response, Target, User, pointer};
use shakedown_runner::{Runner, RunnerError};

use crate::propose::Proposal;
use crate::survey::Survey;
use crate::{fields, site};

/// Each proposal that is tried may cost the user a failed attempt, and apps lock accounts after a few.
const MAX_PROPOSALS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Login(#[from] RunnerError),
    #[error("{0} answers 401 with the credentials as without them")]
    Unauthorized(String),
}

/// How a login went.
pub(crate) enum Admission {
    /// With the request that was refused before and is not now.
    Shown(String),
    /// The login gave no error, but no request is known that tells a user from a visitor.
    Unshown,
}

pub(crate) struct Trial<'a> {
    /// It has no users, and keeps the app running.
    pub visitor: &'a Runner,
    /// With the URL that the app answers under, and without a command or a hook.
    pub target: &'a Target,
    pub survey: &'a Survey,
}

impl Trial<'_> {
    /// A runner for each attempt, since a runner's users are fixed and one failure ends its preparation.
    pub async fn user(&self, login: Option<&Login>, user: &User) -> Result<Admission, Refusal> {
        let users = vec![User { supervises: Vec::new(), ..user.clone() }];
        let access =
            Access { login: login.cloned(), users, headers: self.target.access.headers.clone() };
        let runner =
            Runner::start(Target { access, ..self.target.clone() }, Default::default()).await?;
        let outcome = self.enter(&runner, &user.name).await;
        runner.shutdown().await;
        outcome
    }

    async fn enter(&self, runner: &Runner, user: &str) -> Result<Admission, Refusal> {
        let probes: Vec<_> =
            self.survey.refused.iter().map(|(request, _)| request.clone()).collect();
        runner.prepare(&probes).await?;
        let mut unauthorized = None;
        for (request, before) in &self.survey.refused {
            let name = format!("{} {}", request.method, request.path);
            match site::send(runner, request.clone(), Some(user)).await {
                Some(answer) if answer.status == 401 => unauthorized = unauthorized.or(Some(name)),
                Some(answer)
                    if answer.status < 500 && (*before == 401 || !site::refuses(&answer)) =>
                {
                    let shown = format!("{name} answers {} instead of {before}", answer.status);
                    return Ok(Admission::Shown(shown));
                }
                _ => {}
            }
        }
        unauthorized.map_or(Ok(Admission::Unshown), |name| Err(Refusal::Unauthorized(name)))
    }

    /// The first proposal that lets a user in, corrected by what the app answered.
    /// `user_of` gives that user with the secret that a login needs, if it is known.
    pub async fn choose(
        &self,
        proposals: &[Proposal],
        sends: &[TokenUse],
        user_of: impl Fn(&Login) -> Option<User>,
    ) -> Option<Proposal> {
        let local = proposals.iter().filter(|proposal| !proposal.is_elsewhere);
        for proposal in local.take(MAX_PROPOSALS) {
            let Some(user) = user_of(&proposal.login) else { continue };
            let mut proposal = proposal.clone();
            if proposal.login.kind == LoginKind::Json
                && !self.find_token(&mut proposal, &user).await
            {
                continue;
            }
            // The password is known to be right by now, or is none, so further attempts lock nobody out.
            let may_vary = match proposal.login.kind {
                LoginKind::Json => proposal.login.token.is_some(),
                kind => kind == LoginKind::Header,
            };
            let mut uses = vec![proposal.login.send.clone()];
            let usual = ["Bearer ", "Token "]
                .map(|prefix| TokenUse { prefix: prefix.into(), ..TokenUse::default() });
            for send in sends.iter().chain(&usual).filter(|_| may_vary) {
                if uses.len() < 6 && !uses.contains(send) {
                    uses.push(send.clone());
                }
            }
            for send in uses {
                proposal.login.send = send;
                if self.user(Some(&proposal.login), &user).await.is_ok() {
                    return Some(proposal);
                }
            }
        }
        None
    }

    /// Sends the login by hand to see where its answer has the token. False if it gives no session.
    async fn find_token(&self, proposal: &mut Proposal, user: &User) -> bool {
        let answer = site::send(self.visitor, json_login(&proposal.login, user), None).await;
        let Some(answer) = answer.filter(|answer| answer.status < 400) else { return false };
        let documented = match &proposal.login.token {
            Some(TokenSource::Json(at)) => answer.json().and_then(|json| json.pointer(at)),
            _ => None,
        };
        if !documented.is_some_and(|token| token.is_string()) {
            proposal.login.token = token_in(&answer);
        }
        proposal.token_is_guess = false;
        proposal.login.token.is_some() || answer.header("set-cookie").is_some()
    }
}

fn json_login(login: &Login, user: &User) -> Request {
    let credentials = [
        (login.username_field.as_deref().unwrap_or("username"), user.login_name()),
        (
            login.password_field.as_deref().unwrap_or("password"),
            user.password.as_ref().map_or("", |password| password.expose()),
        ),
    ];
    let others = login.fields.iter().map(|(key, value)| (key.as_str(), value.expose()));
    let mut body = serde_json::json!({});
    for (key, value) in others.chain(credentials) {
        let at = if key.starts_with('/') { key.to_owned() } else { pointer::child("", key) };
        pointer::set(&mut body, &at, value.into());
    }
    Request::new(&login.method, &login.path).with_json(body)
}

fn token_in(answer: &Response) -> Option<TokenSource> {
    let body = answer.json().map(fields::of_value).unwrap_or_default();
    let in_body = fields::token(&body).map(|field| TokenSource::Json(field.pointer.clone()));
    let in_header = || {
        let other_use = |name: &str| {
            ["cookie", "csrf", "xsrf", "refresh"].iter().any(|word| name.contains(word))
        };
        let mut names = answer.headers.iter().map(|(name, _)| name);
        names
            .find(|name| is_secret_name(name) && !other_use(name))
            .cloned()
            .map(TokenSource::Header)
    };
    let whole_body = || {
        let text = answer.text();
        let word = text.trim().trim_matches('"');
        let is_token = word.len() >= 16
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=+/|".contains(c));
        is_token.then(|| TokenSource::Json(String::new()))
    };
    in_body.or_else(in_header).or_else(whole_body)
}
