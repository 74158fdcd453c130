//! Whose credentials a step carries: a shared session, one of the scenario's own, or none.

use std::sync::Arc;

use shakedown_model::access::is_password_name;
use shakedown_model::{
    Account, Channel, Credentials, Forgery, Login, LoginKind, Param, Request, Secret, Skip, Source,
    Step, User, pointer, wire,
};

use super::Run;
use crate::alter;
use crate::guard::{Hazard, NAMES_USER};
use crate::members::Member;
use crate::session::{Jar, Session};

const FIXED_TOKEN: &str = "it could revoke a token that cannot be renewed";
const SHARED_TOKEN: &str = "it could end a session that other scenarios use";

/// A user, an account or the anonymous visitor within one scenario.
#[derive(Default)]
pub(super) struct Actor<'a> {
    name: Option<&'a str>,
    /// The cookies that it has picked up.
    jar: Arc<Jar>,
    own: Option<Arc<Session>>,
    /// What it held before its last logout.
    stale: Option<Session>,
    /// An account's name and password, which stay the same when it logs in again.
    account: Option<User>,
    /// Why its login failed; it is not tried again before a login step.
    refused: Option<Skip>,
}

#[derive(Clone)]
pub(super) enum Identity<'a> {
    Nobody,
    Shared(&'a Member, Arc<Session>),
    /// Never renewed: the scenario is to see what becomes of it.
    Own(Arc<Session>),
}

impl Identity<'_> {
    pub fn session(&self) -> Option<&Arc<Session>> {
        match self {
            Self::Nobody => None,
            Self::Shared(_, session) | Self::Own(session) => Some(session),
        }
    }
}

#[derive(Clone, Copy)]
enum Who<'a> {
    Account(&'a Account),
    Member(&'a Member),
}

fn unavailable(reason: &str) -> Skip {
    Skip::Unavailable(reason.to_owned())
}

impl<'a> Run<'a> {
    fn actor(&mut self, step: &'a Step) -> &mut Actor<'a> {
        let name = step.user.as_deref();
        let index = self.actors.iter().position(|actor| actor.name == name).unwrap_or_else(|| {
            self.actors.push(Actor { name, ..Actor::default() });
            self.actors.len() - 1
        });
        &mut self.actors[index]
    }

    fn who(&self, step: &Step) -> Result<Who<'a>, Skip> {
        let name = step.user.as_deref().ok_or_else(|| unavailable("it names no user"))?;
        let account = self.scenario.accounts.iter().find(|account| account.name == name);
        let who = account.map(Who::Account).or(self.context.member(name).map(Who::Member));
        who.ok_or_else(|| Skip::Unavailable(format!("the user {name} is not configured")))
    }

    fn login_of(&self, who: Who<'a>) -> Result<&'a Login, Skip> {
        if let Who::Member(member) = who {
            return Ok(&member.login);
        }
        let members = self.context.members.iter().map(|member| &member.login);
        let mut logins = self.context.target.access.login.iter().chain(members);
        logins
            .find(|login| login.kind != LoginKind::Header)
            .ok_or_else(|| unavailable("no login with a password is configured"))
    }

    /// Credentials among the common headers make even the visitor somebody.
    fn is_visitor_somebody(&self) -> bool {
        self.context.link.common.headers.contains_key(http::header::AUTHORIZATION)
    }

    pub(super) fn is_as_configured_user(&self, step: &Step) -> bool {
        match step.user.as_ref().filter(|_| step.credentials != Credentials::Dropped) {
            // Any step may have bound the token of that login, or carry its cookies.
            _ if self.has_logged_in_by_hand => true,
            // An app that believes a changed claim or cookie may take the caller for anybody.
            _ if matches!(
                step.credentials,
                Credentials::Forged(Forgery::Claim { .. })
                    | Credentials::Cookie { .. }
                    | Credentials::Kept(_)
            ) =>
            {
                true
            }
            Some(name) => !self.scenario.accounts.iter().any(|account| account.name == *name),
            None => self.is_visitor_somebody(),
        }
    }

    pub(super) async fn identity(
        &mut self,
        step: &'a Step,
        request: &Request,
        hazard: Hazard,
    ) -> Result<(Identity<'a>, Option<Arc<Jar>>), Skip> {
        let ends_session = hazard == Hazard::OwnSession;
        if ends_session && self.holds_shared_secret(request) {
            return Err(Skip::Guarded(SHARED_TOKEN));
        }
        let jar = Some(self.actor(step).jar.clone());
        match (&step.user, &step.credentials) {
            (None, _) | (_, Credentials::Dropped) if ends_session && self.is_visitor_somebody() => {
                return Err(Skip::Guarded(FIXED_TOKEN));
            }
            (_, Credentials::Dropped) => return Ok((Identity::Nobody, None)),
            (_, Credentials::Kept(name)) => {
                let (_, kept) = (self.kept.iter().rfind(|(own, _)| own == name))
                    .ok_or_else(|| unavailable("no step before it kept these credentials"))?;
                let is_fixed = |member: &Member| {
                    kept.user.as_ref() == Some(&member.user.name)
                        && matches!(member.login.kind, LoginKind::Header | LoginKind::Command)
                };
                if ends_session && self.context.members.iter().any(is_fixed) {
                    return Err(Skip::Guarded(FIXED_TOKEN));
                }
                return Ok((Identity::Own(Arc::new(kept.clone())), None));
            }
            (None, _) => return Ok((Identity::Nobody, jar)),
            (_, Credentials::Stale) => {
                let stale = self
                    .actor(step)
                    .stale
                    .clone()
                    .ok_or_else(|| unavailable("no logout came before it"))?;
                return Ok((Identity::Own(Arc::new(stale)), None));
            }
            _ => {}
        }
        let who = self.who(step)?;
        // What a step keeps may be used to log in or out later.
        let keeps = self.scenario.steps.iter().any(|step| step.keep.is_some());
        if let Who::Member(member) = who
            && !ends_session
            && self.actor(step).own.is_none()
            && (!(self.mode.fresh_sessions || keeps) || member.is_fixed())
        {
            let shared = self.context.session_for_step(member).await?;
            // Logging in or signing up within a cookie session can hand that session to the other account.
            if !matches!(hazard, Hazard::Login | Hazard::SignUp) || shared.jar.is_empty() {
                return Ok((Identity::Shared(member, shared), jar));
            }
        }
        let own = self.own_session(step, who).await?;
        if ends_session {
            self.before_logout(step, who, &own)?;
        }
        Ok((Identity::Own(own), jar))
    }

    /// Applies the step's change to the credentials. Whatever the answer sets is then thrown away.
    pub(super) fn altered(
        &self,
        step: &Step,
        request: &Request,
        identity: Identity<'a>,
        jar: Option<Arc<Jar>>,
    ) -> Result<(Identity<'a>, Option<Arc<Jar>>), Skip> {
        let parts = || match &identity {
            Identity::Nobody => (Arc::default(), jar.clone().unwrap_or_default()),
            Identity::Shared(_, own) | Identity::Own(own) => {
                (own.clone(), jar.clone().unwrap_or_default())
            }
        };
        let session = match &step.credentials {
            Credentials::Forged(forgery) => {
                let (session, picked_up) = parts();
                let forged = alter::forged(&session, &picked_up, forgery)
                    .ok_or_else(|| unavailable("its user has no token that can be so forged"))?;
                // A forged token still shows most of the real one.
                forged.secrets().iter().for_each(|secret| self.context.link.secrets.note(secret));
                forged
            }
            Credentials::Cookie { name, value } => {
                let (session, picked_up) = parts();
                alter::with_cookie(&session, &picked_up, request, Param::new(name, value))
                    .ok_or_else(|| unavailable("its user has no cookie of that name"))?
            }
            Credentials::BeforeLogin => alter::before_login(&parts().0)
                .ok_or_else(|| unavailable("its user had no cookie before the login"))?,
            Credentials::CrossSite => {
                let (session, picked_up) = parts();
                alter::cross_site(&session, &picked_up, request)
            }
            // A visitor keeps what the answer sets, so that a login over plain HTTP can show.
            _ if step.channel == Channel::Plain && identity.session().is_some() => {
                let (session, picked_up) = parts();
                alter::flattened(&session, &picked_up)
            }
            _ => return Ok((identity, jar)),
        };
        Ok((Identity::Own(Arc::new(session)), None))
    }

    /// The session of a step's sender, with the cookies that the scenario has picked up for it.
    pub(super) fn holdings(&mut self, step: &'a Step, sent_in: Option<&Session>) -> Session {
        let actor = self.actor(step);
        let is_own = step.credentials == Credentials::Intact;
        let held = sent_in.or(actor.own.as_deref().filter(|_| is_own)).cloned().unwrap_or_default();
        if is_own {
            held.jar.fill_from(&actor.jar);
        }
        held
    }

    pub(super) fn password_of(&mut self, step: &'a Step) -> Option<String> {
        let member = step.user.as_deref().and_then(|name| self.context.member(name));
        let user = self.actor(step).account.as_ref().or(member.map(|member| &member.user))?;
        Some(user.password.as_ref()?.expose().to_owned())
    }

    /// A login with a configured user's right password locks nobody out. Gives the request
    /// without the user's name, for the guard to judge the rest.
    pub(super) fn as_stranger(&self, step: &Step, request: &Request) -> Option<Request> {
        let user = step.bindings.iter().find_map(|binding| {
            let Source::Password { user } = &binding.from else { return None };
            let user = &self.context.member(user)?.user;
            let is_right = request.get(&binding.into)? == user.password.as_ref()?.expose();
            (is_right && is_password_name(&binding.into.name())).then_some(user)
        });
        let name = user.filter(|_| step.user.is_none())?.login_name();
        let mut nameless = request.clone();
        for slot in request.slots() {
            if request.get(&slot).is_some_and(|value| value == name) {
                nameless.remove(&slot);
            }
        }
        Some(nameless)
    }

    fn holds_shared_secret(&self, request: &Request) -> bool {
        let sessions = self.context.members.iter().filter_map(Member::current);
        let written = serde_json::to_string(request).unwrap_or_default();
        let mut secrets = sessions.flat_map(|session| session.secrets());
        secrets.any(|secret| {
            secret.len() >= 8
                && (written.contains(&secret) || written.contains(&*wire::encode(&secret)))
        })
    }

    async fn own_session(&mut self, step: &'a Step, who: Who<'a>) -> Result<Arc<Session>, Skip> {
        let actor = self.actor(step);
        if let Some(known) = actor.own.clone().map(Ok).or(actor.refused.clone().map(Err)) {
            return known;
        }
        let opened = match who {
            Who::Account(account) => Box::pin(self.open_account(step, account)).await,
            Who::Member(member) => self
                .context
                .open_session(member)
                .await
                .map_err(|error| self.context.skip_for(&error)),
        };
        let (opened, actor) = (opened.map(Arc::new), self.actor(step));
        (actor.own, actor.refused) = (opened.clone().ok(), opened.clone().err());
        opened
    }

    async fn open_account(
        &mut self,
        step: &'a Step,
        account: &'a Account,
    ) -> Result<Session, Skip> {
        let login = self.login_of(Who::Account(account))?;
        let user = match self.actor(step).account.clone() {
            Some(user) => user,
            None => User {
                name: account.name.clone(),
                username: Some(pointer::plain(&self.value(&account.username)?)),
                password: Some(Secret::new(pointer::plain(&self.value(&account.password)?), "")),
                ..User::default()
            },
        };
        self.actor(step).account = Some(user.clone());
        if self.context.guard.is_user(user.login_name()) {
            return Err(Skip::Guarded(NAMES_USER));
        }
        let link = &self.context.link;
        let session = self
            .context
            .log_in(&user, login)
            .await
            .map_err(|error| self.context.skip_for(&error))?
            .session;
        session.secrets().iter().for_each(|secret| link.secrets.note(secret));
        // A login command may ignore the name that it is given.
        if self.twins(&session).next().is_some() {
            return Err(unavailable(
                "the login gave the account the credentials of a configured user",
            ));
        }
        Ok(session)
    }

    /// The users whose shared session has the very same credentials.
    fn twins(&self, session: &Session) -> impl Iterator<Item = &'a Member> {
        let members = self.context.members.iter();
        members.filter(|member| {
            member.current().is_some_and(|shared| shared.same_credentials(session))
        })
    }

    /// Some apps give every login of a user the same token, so ending one session ends the shared one too.
    pub(super) fn renew_twins(&self, ended: &Session) {
        self.twins(ended).for_each(Member::forget_session);
    }

    fn before_logout(
        &mut self,
        step: &'a Step,
        who: Who<'a>,
        session: &Session,
    ) -> Result<(), Skip> {
        if let Who::Member(member) = who {
            let printed_again = member.login.kind == LoginKind::Command
                && (member.current().is_none() || self.twins(session).next().is_some());
            if member.login.kind == LoginKind::Header || printed_again {
                return Err(Skip::Guarded(FIXED_TOKEN));
            }
        }
        self.actor(step).stale = Some(session.clone());
        Ok(())
    }

    pub(super) async fn log_in(&mut self, step: &'a Step) -> Result<(), Skip> {
        let who = self.who(step)?;
        let actor = self.actor(step);
        (actor.own, actor.refused, actor.jar) = (None, None, Arc::default());
        self.own_session(step, who).await.map(drop)
    }

    pub(super) async fn log_out(&mut self, step: &'a Step) -> Result<(), Skip> {
        let who = self.who(step)?;
        let logout = self
            .login_of(who)?
            .logout
            .as_ref()
            .ok_or_else(|| unavailable("it needs login.logout"))?;
        let session = self.own_session(step, who).await?;
        self.before_logout(step, who, &session)?;
        let before = Session::clone(&session);
        let answer = self.context.call_endpoint(logout, Some(&session)).await;
        self.renew_twins(&before);
        let actor = self.actor(step);
        (actor.own, actor.jar) = (None, Arc::default());
        // After a logout that failed, they are still rightly valid.
        actor.stale.take_if(|_| !answer.as_ref().is_ok_and(|answer| answer.status < 400));
        match answer.map_err(|error| self.context.skip_for(&error))?.status {
            status @ 400.. => Err(Skip::Unavailable(format!("the logout answered {status}"))),
            _ => Ok(()),
        }
    }

    /// For a logout that was a request step, and failed.
    pub(super) fn forget_stale(&mut self, step: &'a Step) {
        self.actor(step).stale = None;
    }

    /// After a reset or a restart, the app knows none of the scenario's sessions.
    pub(super) fn forget_sessions(&mut self) {
        for actor in &mut self.actors {
            (actor.own, actor.refused) = (None, None);
        }
        self.made.clear();
        self.sign_ups.clear();
    }
}
