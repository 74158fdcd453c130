//! One login of each kind, from a name and a password to a session.

mod exchange;
mod page;
pub(crate) mod replica;
pub(crate) mod token;

use std::time::Duration;

use serde_json::Value;
use shakedown_model::access::{TokenSource, is_secret_name};
use shakedown_model::{Login, LoginKind, Response, Secret, Slot, User, pointer};

use crate::error::{LoginError, RunnerError};
use crate::http::after;
use crate::link::Link;
use crate::session::{Jar, Session, basic};

pub(crate) struct LoggedIn {
    pub session: Session,
    /// The login, with what it turned out to need filled in.
    pub learnt: Login,
    /// JSON that describes the user: the answer, and the token's claims.
    pub about: Vec<Value>,
}

/// Whether the credentials of this kind are the same at every login.
pub(crate) fn is_fixed(kind: LoginKind) -> bool {
    matches!(kind, LoginKind::Basic | LoginKind::Header)
}

/// Shortly before a token expires, if it or its answer says when.
pub(crate) fn renewal(token: &str, answer: Option<&Value>) -> Option<tokio::time::Instant> {
    let margin = |span: Duration| (span / 10).min(Duration::from_secs(30));
    token::lifetime(token, answer).map(|span| after(span - margin(span)))
}

/// A login that needs no browser.
pub(crate) async fn log_in(
    link: &Link,
    user: &User,
    login: &Login,
) -> Result<LoggedIn, RunnerError> {
    let mut session = Session { user: Some(user.name.clone()), ..Session::default() };
    session.add_headers(&user.headers)?;
    let mut sender = session.clone();
    sender.add_headers(&login.headers)?;
    let done = LoggedIn { session, learnt: login.clone(), about: Vec::new() };
    let mut attempt = Attempt { link, user, login, sender, jar: Jar::default(), done };
    match login.kind {
        LoginKind::Basic => {
            let header = basic(user.login_name(), attempt.password()?);
            attempt.done.session.add_header("authorization", &header, true)?;
        }
        LoginKind::Header => match &user.token {
            Some(token) => attempt.use_token(token.expose(), None)?,
            None if user.headers.is_empty() => {
                return Err(attempt.fail(LoginError::Missing("a token or a header")));
            }
            None => {}
        },
        LoginKind::Command => attempt.command().await?,
        LoginKind::Browser => return Err(attempt.fail(LoginError::Missing("a browser"))),
        LoginKind::Json | LoginKind::Form | LoginKind::Oauth2 => attempt.exchange().await?,
    }
    attempt.done.learnt.cookieless = attempt.jar.is_empty();
    attempt.done.session.jar = attempt.jar;
    Ok(attempt.done)
}

struct Attempt<'a> {
    link: &'a Link,
    user: &'a User,
    login: &'a Login,
    /// The headers of the login's own requests.
    sender: Session,
    jar: Jar,
    done: LoggedIn,
}

impl<'a> Attempt<'a> {
    fn fail(&self, cause: LoginError) -> RunnerError {
        RunnerError::Login { user: self.user.name.clone(), cause }
    }

    fn password(&self) -> Result<&'a str, RunnerError> {
        let password = self.user.password.as_ref().map(Secret::expose);
        password.ok_or_else(|| self.fail(LoginError::Missing("a password")))
    }

    fn use_token(&mut self, token: &str, answer: Option<&Value>) -> Result<(), RunnerError> {
        self.link.secrets.note(token);
        self.done.session.add_token(token, &self.login.send)?;
        self.done.about.extend(token::claims(token));
        if !is_fixed(self.login.kind) {
            self.done.session.renew_at = renewal(token, answer);
        }
        Ok(())
    }

    /// Takes the token from where the configuration says, or else from where one seems to be.
    fn take_token(&mut self, answer: &Response) -> Result<bool, RunnerError> {
        if let Some(json) = answer.json() {
            self.done.about.push(json.clone());
            pointer::walk(json, &mut |at, value| {
                if let Some(text) = value.as_str().filter(|text| text.len() >= 8)
                    && is_secret_name(&Slot::Json(at.to_owned()).name())
                {
                    self.link.secrets.note(text);
                }
            });
        }
        let Some(source) = self.login.token.clone().or_else(|| token::locate(answer)) else {
            return Ok(false);
        };
        let Some(token) = token::read(answer, &source) else {
            let (TokenSource::Json(place) | TokenSource::Header(place)) = source;
            let said = token::said(answer, &self.link.secrets.redactor());
            return Err(self.fail(LoginError::NoToken { place, said }));
        };
        self.done.learnt.token = Some(source);
        self.use_token(&token, answer.json()).map(|()| true)
    }

    async fn command(&mut self) -> Result<(), RunnerError> {
        let url = self.link.url();
        let env = [
            ("SHAKEDOWN_USER", self.user.login_name()),
            ("SHAKEDOWN_PASSWORD", self.password().unwrap_or_default()),
            ("SHAKEDOWN_URL", &url),
        ];
        let printed =
            self.link.app.call(&self.login.command, &env, &self.link.secrets.redactor()).await?;
        let printed = printed.map_err(|error| self.fail(LoginError::Command(error)))?;
        let answer = Response::new(200, Vec::new(), printed.clone());
        if answer.json().is_some_and(|json| json.is_object() || json.is_string()) {
            return if self.take_token(&answer)? {
                Ok(())
            } else {
                Err(self.fail(LoginError::NoOutput))
            };
        }
        let lines: Vec<&str> =
            printed.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let headers: Option<Vec<_>> = lines
            .iter()
            .map(|line| line.split_once(": ").filter(|(name, _)| !name.contains(' ')))
            .collect();
        match (headers, lines.last()) {
            (Some(headers), Some(_)) => headers.into_iter().try_for_each(|(name, value)| {
                self.done.about.extend(token::claims(value));
                self.done.session.add_header(name, value, is_secret_name(name) || value.len() >= 16)
            }),
            // Tools may print notices before the token.
            (_, Some(token)) if token.split(' ').count() <= 2 => self.use_token(token, None),
            _ => Err(self.fail(LoginError::NoOutput)),
        }
    }
}
