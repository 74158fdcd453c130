//! Who sends a step: sessions, logouts and altered credentials.

use shakedown_model::{self as model, Channel, Credential, Credentials, Fact, Source, Step};

use super::{Builder, Run, Sent};
use crate::plan::{Call, Change, Check, Gap, Secrets, Session, SignIn, Statement, login, names};

impl Builder<'_> {
    /// The name of the session from which a step goes out.
    pub(super) fn sender(
        &mut self,
        run: &mut Run<'_>,
        step: &Step,
        request: &model::Request,
    ) -> Result<Option<String>, Gap> {
        let session = match (&step.user, &step.credentials) {
            (_, Credentials::Dropped) => None,
            _ if step.channel == Channel::WeakCiphers => None,
            (_, Credentials::Kept(name)) => {
                Some(run.kept.get(name).ok_or(Gap::NothingKept)?.clone())
            }
            (None, _) => self.visitor(run),
            (Some(user), Credentials::Stale) => {
                Some(run.stale.get(user).ok_or(Gap::NothingStale)?.clone())
            }
            (Some(user), _) => Some(self.session(run, user)?),
        };
        let (change, word) = match step.credentials.clone() {
            Credentials::Forged(forgery) => (Change::Token(forgery), "forged"),
            Credentials::Cookie { name, value } => (Change::Cookie { name, value }, "with_cookie"),
            Credentials::BeforeLogin => (Change::BeforeLogin, "before_login"),
            Credentials::CrossSite => (Change::CrossSite { safe: request.is_safe() }, "cross_site"),
            _ => return Ok(session),
        };
        let session = session.unwrap_or_else(|| self.open_visitor());
        let name = self.names.claim(&format!("{session}_{word}"));
        self.pending.push(Statement::Alter { name: name.clone(), session, change });
        Ok(Some(name))
    }

    /// The statement that keeps a session's credentials, if the step asks for that.
    pub(super) fn keep(
        &mut self,
        run: &mut Run<'_>,
        step: &Step,
        session: Option<&String>,
    ) -> Option<Statement> {
        let label = step.keep.as_ref()?;
        let kept = Credentials::Kept(label.clone());
        run.scenario.steps.iter().find(|step| step.credentials == kept)?;
        let session = session.cloned().unwrap_or_else(|| self.open_visitor());
        let name = self.names.claim(&format!("{session}_{}", names::snake_case(label, 3, "kept")));
        run.kept.insert(label.clone(), name.clone());
        Some(Statement::Keep { name, session })
    }

    /// The variable with the secrets of the user who sent a step.
    pub(super) fn secrets(&mut self, sent: &Sent, secret: Credential) -> Result<String, Gap> {
        let session = sent.session.as_ref().ok_or(Gap::NoSubject)?;
        let secrets = match secret {
            Credential::Token => Secrets::Tokens(session.clone()),
            Credential::Password => {
                let mut earlier = self.blocks.iter().flat_map(|block| &block.before);
                let sign_in = earlier.find_map(|statement| match statement {
                    Statement::Open(own) if own.name == *session => own.sign_in.as_ref(),
                    _ => None,
                });
                Secrets::Password(sign_in.ok_or(Gap::NoSubject)?.password.clone())
            }
        };
        let name = self.names.claim(&format!("{secret}_to_find"));
        self.blocks[sent.block].after.push(Statement::Secrets { name: name.clone(), secrets });
        Ok(name)
    }

    fn open_visitor(&mut self) -> String {
        let name = self.names.claim("as_visitor");
        let session = Session { name: name.clone(), headers: Vec::new(), sign_in: None };
        self.pending.push(Statement::Open(session));
        name
    }

    /// A visitor who makes a single request needs no session.
    fn visitor(&mut self, run: &mut Run<'_>) -> Option<String> {
        let anonymous = |step: &&Step| step.user.is_none() && step.request().is_some();
        if run.visitor.is_none() && run.scenario.steps.iter().filter(anonymous).count() > 1 {
            run.visitor = Some(self.open_visitor());
        }
        run.visitor.clone()
    }

    /// The name of a user's session, which is opened if need be.
    pub(super) fn session(&mut self, run: &mut Run<'_>, user: &str) -> Result<String, Gap> {
        if let Some(name) = self.sessions.get(user) {
            return Ok(name.clone());
        }
        let (headers, sign_in) = match run.scenario.accounts.iter().find(|own| own.name == user) {
            Some(account) => {
                let mut argument = |source: &Source, label| {
                    source.step().into_iter().for_each(|step| self.pass_if_refused(run, step));
                    self.value(run, source, label, None)
                        .and_then(|value| run.markers.argument(&value))
                };
                let username = argument(&account.username, "username")?;
                let password = argument(&account.password, "password")?;
                let login = login::of(self.access, user)
                    .map(|login| self.plan.login(login, None, true))
                    .transpose()?;
                (Vec::new(), login.map(|login| SignIn { login, username, password }))
            }
            None => {
                let user = self.access.user(user).ok_or_else(|| Gap::UnknownUser(user.into()))?;
                (login::headers(&user.headers), self.plan.sign_in(self.access, user)?)
            }
        };
        let name = self.names.claim(&format!("as_{}", names::snake_case(user, 3, "user")));
        if sign_in.as_ref().is_none_or(|sign_in| !self.plan.logins[sign_in.login].asks_the_app()) {
            self.untried.push(name.clone());
        }
        self.pending.push(Statement::Open(Session { name: name.clone(), headers, sign_in }));
        self.sessions.insert(user.to_owned(), name.clone());
        Ok(name)
    }

    /// Keeps the session's credentials, if a step uses them once they are stale.
    pub(super) fn before_logout(&mut self, run: &mut Run<'_>, user: &str, session: &str) {
        let is_stale = |step: &Step| {
            step.credentials == Credentials::Stale && step.user.as_deref() == Some(user)
        };
        if run.scenario.steps.iter().any(is_stale) {
            let name = self.names.claim(&format!("{session}_before_logout"));
            run.stale.insert(user.to_owned(), name.clone());
            self.pending.push(Statement::Keep { name, session: session.to_owned() });
        }
    }

    pub(super) fn log_out(&mut self, run: &mut Run<'_>, user: &str) -> Result<(), Gap> {
        let session = self.session(run, user)?;
        let endpoint = login::of(self.access, user).and_then(|login| login.logout.as_ref());
        let endpoint = endpoint.ok_or(Gap::NoLogout)?;
        let request = self
            .plan
            .located(&model::Request::new(&endpoint.method, &endpoint.path), &run.markers)?;
        self.before_logout(run, user, &session);
        let answer = self.names.claim("log_out");
        let fact = Fact::Status { min: 200, max: 399 };
        let went_through =
            Statement::Expect(Check { answer: answer.clone(), fact, subject: String::new() });
        self.send(Call::new(answer, Some(session), request), vec![went_through], false);
        self.sessions.remove(user);
        Ok(())
    }
}
