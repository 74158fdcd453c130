//! Who sent a request, and in which session.

use std::cell::RefCell;
use std::rc::Rc;

use shakedown_model::access::{Setting, TokenPlace, TokenSource};
use shakedown_model::recording::Recorded;
use shakedown_model::{Account, Login, LoginKind, Request, Source};

use crate::carried::{Carried, carried, is_session_cookie, set_cookies};
use crate::cases::Cases;
use crate::login::Attempt;
use crate::names::{header, is_csrf};
use crate::recent::{Recent, key};
use crate::secrets::Secrets;
use crate::users::{Users, Variables, claimed_names};
use crate::values::{Kind, Values};

/// In seconds. A visitor whom no cookie identifies is another one after this pause.
const PAUSE: f64 = 120.0;

#[derive(Default)]
pub(crate) struct Session {
    pub user: Option<String>,
    pub account: Option<Rc<Account>>,
    /// Its latest step, and when that was sent.
    pub last: Option<(usize, f64)>,
    pub logout: Option<usize>,
    pub has_cookie: bool,
}

impl Session {
    pub fn of(account: Rc<Account>) -> Self {
        Self { user: Some(account.name.clone()), account: Some(account), ..Self::default() }
    }
}

pub(crate) type Shared = Rc<RefCell<Session>>;

/// An account that the recording signs up.
#[derive(Clone)]
struct SignedUp {
    account: Rc<Account>,
    password: u64,
}

pub(crate) struct Sessions {
    /// By credential, with its place in the login's answer.
    by_token: Recent<(Shared, Option<TokenSource>)>,
    /// Visitors by their address and program.
    by_client: Recent<Shared>,
    /// Who got a token, from whichever service.
    holders: Recent<String>,
    accounts: Recent<SignedUp>,
    /// How many accounts have been given a name.
    aliases: Recent<usize>,
    pub variables: Variables,
    /// The session of every request, where that is known.
    pub only: Option<Shared>,
}

/// What one request is read with.
pub(crate) struct Context<'a> {
    pub service: usize,
    pub recorded: &'a Recorded,
    pub users: &'a mut Users,
    pub secrets: &'a mut Secrets,
    pub values: &'a Values,
    pub cases: &'a Cases,
}

impl Sessions {
    pub fn new() -> Self {
        Self {
            by_token: Recent::new(50_000),
            by_client: Recent::new(10_000),
            holders: Recent::new(50_000),
            accounts: Recent::new(10_000),
            aliases: Recent::new(10_000),
            variables: Variables::default(),
            only: None,
        }
    }

    pub fn end_recording(&mut self) {
        *self = Self { variables: std::mem::take(&mut self.variables), ..Self::new() };
    }

    /// The session of a request, whose credentials are taken out of it. None if there are too many users.
    pub fn identify(&mut self, context: &mut Context<'_>, request: &mut Request) -> Option<Shared> {
        let service = context.service;
        let is_common = |carried: &Carried, users: &Users| {
            users.access.headers.keys().any(|name| name.eq_ignore_ascii_case(&carried.how.name))
        };
        let mut shown = carried(request);
        for carried in shown.extract_if(.., |carried| {
            carried.how.place == TokenPlace::Header && is_common(carried, context.users)
        }) {
            carried.remove_from(request);
        }
        shown.retain(|carried| {
            carried.evident || self.by_token.get(key(service, &carried.value)).is_some()
        });
        let (mut session, mut visitor) = (None, None);
        for carried in &shown {
            context.secrets.note_token(&carried.value);
            let known = self.by_token.get(key(service, &carried.value)).cloned();
            let issued =
                context.values.all(service, &carried.value).any(|origin| origin.kind != Kind::Name);
            match known {
                Some((own, _)) if own.borrow().user.is_none() => visitor = visitor.or(Some(own)),
                Some((own, source)) if session.is_none() => {
                    if let (Some(user), Some(source)) = (&own.borrow().user, &source) {
                        context.users.learn_token(user, source, &carried.how);
                    }
                    session = Some(own);
                }
                Some(_) => {}
                // An ordinary answer gave it, so it is bound like an id.
                None if issued && !carried.is_cookie() => continue,
                None if self.only.is_some() => {}
                None if session.is_some() => self.keep_for_all(context, carried),
                None if carried.is_cookie() && is_shut_out(context.recorded) => {
                    let own =
                        visitor.get_or_insert_with(|| self.visitor(service, context.recorded));
                    self.by_token.insert(key(service, &carried.value), (own.clone(), None));
                }
                None if is_refused(context.recorded) => {
                    // A stand-in is refused just the same, and locks nobody out.
                    carried
                        .basic()
                        .iter()
                        .for_each(|(_, password)| context.secrets.note_password(password));
                    continue;
                }
                None if carried.is_cookie() && visitor.is_some() => {}
                None => session = Some(self.stranger(context, carried)?),
            }
            carried.remove_from(request);
        }
        let jar = &context.users.jar_cookies;
        request.cookies.retain(|cookie| {
            !jar.contains(&cookie.name) && !is_csrf(&cookie.name) && cookie.value.len() < 16
        });
        let session = self.only.clone().or(session);
        Some(session.or(visitor).unwrap_or_else(|| self.visitor(service, context.recorded)))
    }

    /// A second credential beside the user's, such as an application's key, goes with every request.
    pub fn keep_for_all(&mut self, context: &mut Context<'_>, carried: &Carried) {
        if carried.how.place == TokenPlace::Header && context.users.common_headers().len() < 8 {
            let value = [carried.how.prefix.as_str(), &carried.value].concat();
            let secret = self.variables.secret(&[&carried.how.name], &value);
            context
                .users
                .common_headers()
                .entry(carried.how.name.clone())
                .or_insert(Setting::Secret(secret));
        }
    }

    /// The session of a credential that no recorded login of this service gave.
    fn stranger(&mut self, context: &mut Context<'_>, carried: &Carried) -> Option<Shared> {
        let session = match carried.basic() {
            Some((name, secret)) => {
                let login = Login { kind: LoginKind::Basic, ..Login::default() };
                self.open(
                    context,
                    Attempt { name, secret, name_slot: None, is_client: false, login },
                )?
            }
            None => {
                let names = claimed_names(&carried.value);
                let own = names
                    .iter()
                    .find_map(|name| self.account(context, name))
                    .filter(|_| context.users.has_password_login());
                let holder = self.holders.get(key(0, &carried.value)).map(String::as_str);
                let user = match &own {
                    Some(own) => own.account.name.clone(),
                    None => context.users.showing(carried, holder, &mut self.variables)?,
                };
                Session {
                    user: Some(user),
                    account: own.map(|own| own.account),
                    ..Session::default()
                }
            }
        };
        let session = Rc::new(RefCell::new(session));
        self.by_token.insert(key(context.service, &carried.value), (session.clone(), None));
        Some(session)
    }

    /// The last step of the visit that a login continues, and its time.
    pub fn before_login(&mut self, service: usize, recorded: &Recorded) -> Option<(usize, f64)> {
        let by_cookie = recorded
            .request
            .cookies
            .iter()
            .find_map(|cookie| self.by_token.get(key(service, &cookie.value)));
        let by_cookie =
            by_cookie.map(|(session, _)| session.clone()).filter(|own| own.borrow().user.is_none());
        let by_client = self.by_client.remove(client_key(service, recorded));
        let last = by_cookie.or(by_client)?.borrow().last;
        last.filter(|(_, time)| recorded.started - time <= PAUSE)
    }

    pub fn visitor(&mut self, service: usize, recorded: &Recorded) -> Shared {
        let is_same = |session: &&Shared| {
            let session = session.borrow();
            let gets_cookie = recorded
                .response
                .iter()
                .flat_map(set_cookies)
                .any(|(name, value)| is_session_cookie(name, value));
            !(session.has_cookie && gets_cookie)
                && session.last.is_none_or(|(_, time)| recorded.started - time <= PAUSE)
        };
        let session = self
            .by_client
            .get(client_key(service, recorded))
            .filter(is_same)
            .cloned()
            .unwrap_or_default();
        self.by_client.insert(client_key(service, recorded), session.clone());
        session
    }

    /// A new session of the account or user who logs in. None if there are too many users.
    pub fn open(&mut self, context: &mut Context<'_>, attempt: Attempt) -> Option<Session> {
        context.secrets.note_password(&attempt.secret);
        let Some(own) = self.account(context, &attempt.name) else {
            let user = context.users.logging_in(attempt, &mut self.variables)?;
            return Some(Session { user: Some(user), ..Session::default() });
        };
        context.users.adopt(attempt.login);
        let mut origins = context.values.all(context.service, &attempt.secret);
        let changed = origins.find(|origin| origin.meaning.property == "password");
        let Some(changed) = changed.filter(|_| own.password != key(0, &attempt.secret)) else {
            return Some(Session::of(own.account));
        };
        // An account has one password, so the same one with a new password is another.
        let sources = (own.account.username.clone(), changed.source.clone());
        let alias = context.users.free_name(&attempt.name);
        let account =
            self.sign_up(context.service, &alias, (&attempt.name, &attempt.secret), sources);
        let last = changed.source.step().map(|step| (step, context.recorded.started));
        Some(Session { last, ..Session::of(account) })
    }

    fn account(&self, context: &Context<'_>, login_name: &str) -> Option<SignedUp> {
        let own = self.accounts.get(key(context.service, &login_name.to_lowercase()))?;
        context.cases.node(own.account.username.step()?).map(|_| own.clone())
    }

    /// Notes that a name and a password, which these sources give, are an account. `alias` is what to call it.
    pub fn sign_up(
        &mut self,
        service: usize,
        alias: &str,
        (login_name, password): (&str, &str),
        sources: (Source, Source),
    ) -> Rc<Account> {
        let count = self.aliases.get(key(service, alias)).map_or(1, |count| count + 1);
        self.aliases.insert(key(service, alias), count);
        let name = if count == 1 { alias.to_owned() } else { format!("{alias}-{count}") };
        let account = Rc::new(Account { name, username: sources.0, password: sources.1 });
        let own = SignedUp { account: account.clone(), password: key(0, password) };
        self.accounts.insert(key(service, &login_name.to_lowercase()), own);
        account
    }

    /// The session that a token belongs to.
    pub fn holding(&self, service: usize, token: &str) -> Option<Shared> {
        self.by_token.get(key(service, token)).map(|(session, _)| session.clone())
    }

    /// From here on, these credentials mean the session.
    pub fn grant(
        &mut self,
        context: &mut Context<'_>,
        session: &Shared,
        tokens: Vec<(String, Option<TokenSource>)>,
    ) {
        for (token, source) in tokens {
            context.secrets.note_token(&token);
            session.borrow_mut().has_cookie |= source.is_none();
            if let Some(user) = &session.borrow().user {
                self.holders.insert(key(0, &token), user.clone());
            }
            self.by_token.insert(key(context.service, &token), (session.clone(), source));
        }
    }
}

fn client_key(service: usize, recorded: &Recorded) -> u64 {
    let agent = header(&recorded.request, "user-agent").unwrap_or_default();
    key(service, &format!("{} {agent}", recorded.client))
}

fn is_refused(recorded: &Recorded) -> bool {
    recorded.response.as_ref().is_some_and(|response| {
        response.status == 401
            || response.header("location").is_some_and(shakedown_init::says_login)
    })
}

/// Whether the sender is plainly not logged in.
fn is_shut_out(recorded: &Recorded) -> bool {
    is_refused(recorded) || shakedown_init::says_login(&recorded.request.path)
}
